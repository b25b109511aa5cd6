"""Names that papers give a meaning, such as N and e, still take values from every interface."""

import numpy as np
import pytest

import simdsl as sd
from simdsl.sklearn import KernelTransformer

ROWS = np.random.default_rng(0).random((30, 9)) < 0.5


@pytest.mark.parametrize("name", ["N", "e", "n11"])
def test_a_grid_and_an_estimator_give_them_values(name):
    text, plain = f"a/(a + {name}*b + c)", "a/(a + k*b + c)"
    found, expected = (
        sd.select(ROWS, ROWS[:, 0], formula, grid={key: [2, 3]}).best
        for formula, key in ((text, name), (plain, "k"))
    )
    assert found.tree is expected.tree
    transformer = KernelTransformer(f"a/(a + {name}*(b + c))").set_params(**{f"measure__{name}": 2})
    np.testing.assert_array_equal(
        transformer.fit_transform(ROWS), sd.measure("sokal_sneath_2").pairwise(ROWS)
    )


def test_an_assumption_on_e_is_not_taken_for_one_on_a_constant():
    with pytest.raises(sd.FormulaError, match="write `e`"):
        sd.prove("a/(a + e*(b + c)) <= jaccard", assume="e > 0")
    assert sd.prove("a/(a + `e`*(b + c)) <= jaccard", assume="e > 0").status == "conditional"
