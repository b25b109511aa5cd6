"""Sum signs and functions that stand before their operand without brackets, with their scripts."""

import re
from functools import lru_cache
from typing import NamedTuple

from simdsl.language.syntax import Syntax
from simdsl.language.words import ALIASES, REDUCTION, SUMS, UNARY, canonical, is_letter

BRACKETED = ("group", "braces")

_INDEX, _LENGTH = r"(?P<index>[A-Za-z](?:_[0-9]+)?)", "(?P<length>[A-Za-z])"
_WHOLE_RANGES = (
    f"{_INDEX}(?:=(?P<first>[01]))?|1",
    f"(?:1<=)?{_INDEX}<={_LENGTH}",
    rf"{_INDEX}[=∈]\[?1(?:,2)?(?:,?\.\.+,?|:|,(?=.\])){_LENGTH}\]?",
    rf"{_INDEX}∈(?:\[{_LENGTH}\]|(?P<all>[A-Z]))",
)


class Limits(NamedTuple):
    index: str | None  # type: ignore[assignment]
    length: str | None


class Prefix(NamedTuple):
    word: str
    """The call that it stands for."""
    name: str
    """As written, with a plain subscript. A parameter of this name hides it."""
    lower: str
    upper: Syntax | None

    @property
    def reduces(self) -> bool:
        return self.word not in UNARY

    @property
    def is_sign(self) -> bool:
        """Whether it cannot be meant as a parameter."""
        return self.name[0] in SUMS or re.fullmatch("log_[0-9]+", self.name) is not None

    def limits(self) -> Limits | None:
        """None unless they cover every entry."""
        ranges = (re.fullmatch(form, self.lower or "1") for form in _WHOLE_RANGES)
        if not (found := next((match.groupdict() for match in ranges if match), None)):
            return None
        index, length, upper = found["index"], found.get("length"), self.upper and bare(self.upper)
        if found.get("all") not in (None, (index or "").upper()):
            return None
        if found.get("first") == "0":
            parts = upper.parts if upper and upper.kind == "sum" else ()
            if len(parts) != 3 or parts[1].text == "+" or word_of(parts[2]) != "1":
                return None
            upper = parts[0]
        if upper is None:
            return Limits(index, length)
        name = word_of(upper)
        return Limits(index, name) if name.isalpha() and len(name) == 1 and not length else None


def prefix_of(syntax: Syntax) -> Prefix | None:
    upper, lower = None, ""
    if syntax.kind == "power":
        syntax, upper = syntax.parts
    if syntax.kind == "indexed":
        syntax, lower = syntax.parts[0], syntax.parts[1].text
    if syntax.kind != "name":
        return None
    name = syntax.parts[0].text
    word, subscript = _word_for(name), name.partition("_")[2]
    return Prefix(word, name, lower or subscript, upper) if word and not (lower and subscript) else None


@lru_cache(maxsize=4096)
def _word_for(name: str) -> str | None:
    stem, _, subscript = name.partition("_")
    word = "sum" if stem in SUMS else ALIASES.get(stem, stem)
    is_logarithm = word == "log" and (subscript.isdigit() or is_letter(canonical(subscript)))
    is_prefix = stem in SUMS or is_logarithm or REDUCTION.fullmatch(name) or (word in UNARY and name == stem)
    return word if is_prefix else None


def bare(syntax: Syntax, wrappers: tuple[str, ...] = ("braces",)) -> Syntax:
    """Without the braces round it, which do not show."""
    while syntax.kind in wrappers:
        syntax = syntax.parts[1]
    return syntax


def word_of(syntax: Syntax) -> str:
    """The text of a lone name or number, else nothing."""
    syntax = bare(syntax)
    return syntax.parts[0].text if syntax.kind in ("name", "number") else ""


def is_transposed(syntax: Syntax) -> bool:
    return syntax.kind == "power" and word_of(syntax.parts[1]) in ("T", "⊤")


def is_dot(syntax: Syntax) -> bool:
    return syntax.kind == "TIMES" and syntax.text in "·⋅"
