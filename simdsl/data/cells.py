"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"])
WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
LETTERS = {"t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0}
SIGNS = frozenset("+-")
REAL = r"[-+]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+|(?ai:nan|inf(?:inity)?+))"
"""A number as programs write it: with a decimal point, and no grouping."""

CellKind = Literal["missing", "value", "letter", "text"]


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping} '\xa0\u202f]\d{{3}})+"
    return re.compile(
        rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?(?ai:inf(?:inity)?)"
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN_COLUMN = re.compile(r"(?:-?+(?:0|[1-9][0-9]*+)(?:[.,][0-9]++)?+(?:e[-+][0-9]++)?+\0)++")
_PLAIN = {
    mark: str.maketrans({"−": "-", mark: ".", **dict.fromkeys(f"{grouping} '\xa0\u202f")})
    for mark, grouping in (".,", ",.")
}


def tidy(text: str) -> str:
    """Stripped, in Unicode's NFC, and with plain spaces, so that text that looks equal is equal."""
    text = text.strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " "))


def misspelt(texts: Iterable[str], code_length: int) -> Iterator[tuple[str, str]]:
    """Pairs such as Oak and oak. Up to `code_length`, case has meaning, as in the genotypes Aa and aa."""
    first_spelling: dict[str, str] = {}
    for text in texts:
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        is_word = len(key) > code_length and any(map(str.isalpha, key))
        if is_word and first_spelling.setdefault(key, text) != text:
            yield first_spelling[key], text


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a number, with or without grouped thousands, or of true, false, yes or no."""
    if _NUMBER[decimal].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal]))
    return WORDS.get(cell.lower())


def flag_or_number(cell: str) -> float | None:
    """As `number`, in a column where t, f, y and n are known to be flags."""
    return LETTERS.get(cell.lower(), number(cell))


@lru_cache(maxsize=4096)
def kind(cell: str) -> CellKind:
    """A letter (t, f, y, n, + or -) is a kind apart: only its column shows if it is a flag."""
    if cell in MISSING:
        return "missing"
    lower = cell.lower()
    if cell.isdecimal() or _NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell) or lower in WORDS:
        return "value"
    return "letter" if lower in LETTERS or cell in SIGNS else "text"


def are_plain(column: Iterable[str]) -> bool:
    """A quick test that each cell is a value and none has a leading zero, for very wide tables."""
    return _PLAIN_COLUMN.fullmatch("\0".join(column) + "\0") is not None


def is_too_large(cell: str) -> bool:
    """Whether this is a whole number that float64 would round."""
    return len(cell) > 15 and cell.isdecimal() and (len(cell) > 400 or int(cell) > 2**53)


def is_code(cell: str) -> bool:
    """Digits with a leading zero, such as 007: a number among values, but a sign of labels."""
    return len(cell) > 1 and cell[0] == "0" and cell.isdecimal()


def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most cells demand, if any do; and a cell such as 1,234 that either would fit."""
    votes, doubtful = {".": 0, ",": 0}, None
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks:
                doubtful = doubtful or cell
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), doubtful
