"""A fit belongs to the type of fingerprint that it learnt from."""

import io

import pytest

import simdsl as sd


def fingerprints(kind):
    return sd.read(io.StringIO(f"#FPS1\n#num_bits=8\n#type={kind}\n0f\ta\n35\tb\nc1\tc\n"))


@pytest.mark.parametrize("formula", ["standardized(dist)", "on(jaccard, 0, 1, 2)"])
def test_another_type_is_refused_also_after_saving(formula, tmp_path):
    fitted = sd.measure(formula).fit(fingerprints("Morgan"))
    fitted.save(tmp_path / "m.json")
    for measure in (fitted, sd.load(tmp_path / "m.json")):
        assert measure.pairwise(fingerprints("Morgan")).shape == (3, 3)
        with pytest.raises(sd.DataError, match="different types"):
            measure.pairwise(fingerprints("MACCS"))
