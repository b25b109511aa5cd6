"""A spelling from a paper is read rightly, or refused with a caret in the user's own text."""

import pytest

import simdsl as sd
from tests.language.spellings import REFUSED

BITS = [1] * 8 + [0] * 9, [1] * 5 + [0] * 3 + [1] * 2 + [0] * 7
AMOUNTS = [0.3, 1.2, 2.5, 0.9, 4.0], [1.1, 1.2, 0.4, 3.0, 2.2]


@pytest.mark.parametrize(("text", "marked", "cause"), REFUSED)
def test_a_spelling_is_refused_in_its_place(text, marked, cause):
    with pytest.raises(sd.FormulaError) as caught:
        sd.measure(text)
    assert cause in caught.value.cause
    assert (caught.value.text, text[slice(*caught.value.span)]) == (text, marked)
