"""Paths through the forest, against the values of the measures that they join."""

from itertools import product

import pytest
import sympy

from simdsl.analysis.rank_classes.forest import Edge, Forest, S

FOREST = Forest(
    dice=Edge("jaccard", up=S / (2 - S), down=2 * S / (1 + S)),
    far=Edge("dice", reversed=True, up="1 - s", down="1 - s"),
    log=Edge("dice", up=sympy.exp(S), down=sympy.log(S)),
    odds=Edge("jaccard", defined_only=True, up=S / (1 + S), down=S / (1 - S)),
    unlinked=Edge("odds", reversed=True),
)


def values(a, b):
    dice = sympy.Rational(2 * a, 2 * a + b)
    return {"jaccard": a / (a + b), "dice": dice, "far": 1 - dice, "log": sympy.log(dice), "odds": a / b}


def test_a_path_converts_values_and_keeps_track_of_the_order():
    low, high = values(3, 4), values(5, 2)
    for first, second in product(low, repeat=2):
        path = FOREST.conversion(first, second)
        assert float(path.link.subs(S, low[first])) == pytest.approx(float(low[second]))
        assert path.reversed == (bool(low[first] < high[first]) != bool(low[second] < high[second]))
        assert path.defined_only == ((first == "odds") != (second == "odds"))


def test_a_path_claims_no_more_than_its_edges():
    assert FOREST.conversion("far", "unlinked") == (False, True, None)
    assert FOREST.conversion("odds", "unlinked") == (True, False, None)
    assert FOREST.conversion("dice", "ochiai") is None
    assert [FOREST.head("unlinked", flag) for flag in (False, True)] == [("odds", True), ("jaccard", True)]
