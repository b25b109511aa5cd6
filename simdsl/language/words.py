"""The words that the language itself knows, and how names are spelt."""

import re

from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DIST, DOT, INF, PI, A, B, C, D, N, X, Y
from simdsl.ir.tree import Operation
from simdsl.language.syntax import plain_letters

_SPELT = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau"
    " upsilon phi chi psi omega"
)
_SMALL = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _SPELT.split(), strict=True))
GREEK = _SMALL | {letter.upper(): name.title() for letter, name in _SMALL.items()}

_NOTATIONS = ("a b c d", "tp fp fn tn", "TP FP FN TN", "ef ep nf np", "CP PA AP CA")
VARIABLES = {"n": N, "x": X, "y": Y} | {
    name: count for notation in _NOTATIONS for name, count in zip(notation.split(), (A, B, C, D), strict=True)
}
VEGAN_VARIABLES = {"J": A, "A": A + B, "B": A + C, "P": N}
VALUES = {"pi": PI, "inf": INF, "Inf": INF, "dist": DIST, "dot": DOT}

UNARY: dict[str, Operation] = {name: row for row in FUNCTIONS.values() for name in (row.name, *row.aliases)}
UNARY |= {"abs": Op.ABS, "sign": Op.SIGN}

_GREEK_NAME = "|".join(GREEK.values())
_SUFFIX = r"([0-9]*|_[A-Za-z0-9]+)'*"


def canonical(name: str) -> str:
    """One spelling for α, 𝛼 and alpha."""
    plain = plain_letters(name).replace("′", "'")
    return GREEK.get(plain[:1], plain[:1]) + plain[1:]


def is_greek(name: str) -> bool:
    return re.fullmatch(f"({_GREEK_NAME}){_SUFFIX}", name) is not None


def is_letter(name: str) -> bool:
    """Whether it looks like a mathematician's parameter, rather than a misspelt word."""
    return re.fullmatch(f"([A-Za-z]|{_GREEK_NAME}){_SUFFIX}", name) is not None


def is_product_word(name: str) -> bool:
    return len(name) > 1 and (set(name) <= set("abcdn") or set(name) <= set("xy"))
