"""The words that the language itself knows, and how names are spelt."""

import re
import unicodedata
from functools import lru_cache

from simdsl.ir.functions import EXP, FUNCTIONS
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DIST, DOT, INF, ONE, PI, A, B, C, D, N, X, Y
from simdsl.ir.tree import Node, Operation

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

ALIASES = {"sgn": "sign", "Abs": "abs", "Min": "min", "Max": "max", "Cov": "cov", "Var": "var"}
ALIASES |= {"Log": "log", "Ln": "ln", "Exp": "exp", "Sqrt": "sqrt", "Sum": "sum", "MIN": "min", "MAX": "max"}
ALIASES |= {f"{area}{name}": f"a{name}" for name in ("sinh", "cosh", "tanh") for area in ("ar", "arg")}
"""Other names of functions. They count only where they are applied, and reserve nothing."""

E = Node(EXP, ONE)
_COUNTS = {"11": A, "10": B, "01": C, "00": D}
PAPER_NAMES = {f"{n}{joint}{cell}": u for n in "nNMf" for joint in ("", "_") for cell, u in _COUNTS.items()}
PAPER_NAMES |= {"TPR": A / (A + C), "TNR": D / (B + D), "FPR": B / (B + D), "FNR": C / (A + C)}
PAPER_NAMES |= {"PPV": A / (A + B), "NPV": D / (C + D), "N": N, "e": E, "oo": INF}
"""What papers mean by these names. Unlike the variables, they may be an entry's parameters."""

CELL = "[nNMf]_?[01]{2}"
CELLS = re.compile(f"[nN]?({CELL})+")
"""A product of counts that the lexer takes for one word."""

SUMS = ("∑", "Σ")
REDUCTION = re.compile(r"(∑|Σ|sum|max|min)(?:_([A-Za-z](?:_[0-9]+)?))?")
"""A sign or word that reduces what follows it, and its index."""

_GREEK_NAME = "|".join(GREEK.values())
_LIKE_NOTATION = re.compile(rf"[A-Za-z]_?[ijk]|[xypq]_.*|[ABXYT]|log_[0-9]+|(sum|max|min)_.*|{CELLS.pattern}")
_UNDERSCORED = str.maketrans({"ᵢ": "_i", "ⱼ": "_j", "ₖ": "_k", "′": "'"})
_SUFFIX = r"([0-9]*|_[A-Za-z0-9]+)'*"


def plain_letters(text: str, *, keeps_subscripts: bool = False) -> str:
    """Italic, full-width and subscript characters as their plain twins, each in its own place."""
    if text.isascii():
        return text
    kept = ("<super>", "<sub>") if keeps_subscripts else ("<super>",)
    plain = (unicodedata.normalize("NFKC", letter) for letter in text)
    return "".join(
        new if len(new) == 1 and not unicodedata.decomposition(old).startswith(kept) else old
        for old, new in zip(text, plain, strict=True)
    )


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """One spelling for α, 𝛼 and alpha."""
    plain = plain_letters(name).replace("′", "'").strip("`").replace("\\_", "_")
    return GREEK.get(plain[:1], plain[:1]) + plain[1:]


def is_greek(name: str) -> bool:
    return re.fullmatch(f"({_GREEK_NAME}){_SUFFIX}", name) is not None


def is_letter(name: str) -> bool:
    """Whether it looks like a mathematician's parameter, rather than a misspelt word."""
    return re.fullmatch(f"([A-Za-z]|{_GREEK_NAME}){_SUFFIX}", name) is not None


def spelt(name: str, *, is_taken: bool = False) -> str:
    """A parameter's name, in backticks if alone it could mean something else."""
    return f"`{name}`" if is_taken or name in PAPER_NAMES or _LIKE_NOTATION.fullmatch(name) else name


def underscored(word: str) -> str:
    """xᵢ as x_i. As a parameter it is xi, which is also what Python makes of the keyword."""
    return word.translate(_UNDERSCORED)


def is_product_word(name: str) -> bool:
    return len(name) > 1 and (set(name) <= set("abcdn") or set(name) <= set("xy"))
