"""One test for every entry of the catalogue."""

from zlib import crc32

import numpy as np
import pytest

import simdsl as sd
from simdsl.entries.library import builtin
from tests.laws.laws import WITH_SIGNS, WITH_ZEROS, Laws, every_table

CATALOGUE = builtin()
# The oracle knows no views; tests/views holds the laws of the entries that use them.
PLAIN = [name for name in CATALOGUE if not sd.measure(name).fits]
VALUES = {"alpha": 0.3, "beta": 2, "p": 1.5, "sigma": 2, "gamma": 1.5, "offset": 1, "degree": 2}
VALUES |= {"low": 1, "high": 4, "z": "manhattan"}
# On both sides of the sizes of words, vector registers and tiles.
BIT_WIDTHS = (7, 63, 64, 65, 129, 511, 513, 1031)
WIDTHS = (3, 5, 8, 9, 15, 17, 33)
HEIGHTS = (1, 2, 3, 5, 7, 9, 17, 33)


def with_values(entry):
    given = [f"{p.name}={VALUES[p.name]}" for p in entry.parameters if p.default is None]
    return f"{entry.name}({', '.join(given)})" if given else entry.name


def random_rows(entry, random):
    """A few different rows, of an awkward width, whose sums round."""
    if entry.domain is None:
        return 1.0 * (random.random((4, random.choice(BIT_WIDTHS))) < [[0.1], [0.4], [0.6], [0.9]])
    shape = 3, random.choice(WIDTHS)
    return random.normal(size=shape) if entry.domain == "real" else random.gamma(2, 2, shape)


@pytest.mark.parametrize("name", PLAIN)
def test_laws(name):
    entry, random = CATALOGUE[name], np.random.default_rng(crc32(name.encode()))
    measure = sd.measure(with_values(entry))
    # Typed out, a formula takes the rows below, which are neither proportions nor counts.
    laws = Laws(sd.measure(str(measure.tree)) if measure.formula.narrower else measure)
    for X, Y in every_table(6):
        laws.agree(X, Y)
    if entry.domain or entry.kind == "transfer":
        laws.agree(WITH_ZEROS, WITH_ZEROS)
    if entry.domain == "real":
        laws.agree(WITH_SIGNS, WITH_SIGNS)
    rows = random_rows(entry, random)
    laws.agree(*(random.choice(rows, height) for height in random.choice(HEIGHTS, 2)))
    laws.hold_on_one_table(np.vstack([rows, np.zeros_like(rows[0]), random.choice(rows, 6)]))
    assert not laws.undecided
