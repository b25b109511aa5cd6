"""The lexer's tokens, one at a time, to those of the grammar: one spelling for each sign."""

import re
import unicodedata
from collections.abc import Iterator

from simdsl.language.marks import NOTHING, Mark, braced, mark_at
from simdsl.language.signs import SIGNS
from simdsl.language.words import GREEK, SUMS

_DISPLAYS = {"equation", "displaymath", "math", "align", "aligned", "gather", "eqnarray", "split", "multline"}
_CASES = {"cases", "dcases", "array", "matrix"}
_PIECES = re.compile(
    r"(?P<NUMBER>[0-9]*\.?[0-9]+)|(?P<SUB>_)|(?P<PRIME>['′]+)|(?P<NAME>[^\W\d_]\w*['′]*)|(?P<SIGN>[-+])"
)
REDUCING = (*SUMS, "sum", "max", "min")


def is_latex(marks: list[Mark]) -> bool:
    return any(
        (mark.kind in ("COMMAND", "ENVIRONMENT") and len(mark.text.strip()) > 1)
        or mark.text == "$"
        or (mark.text == "{" and before.text.endswith(("^", "_")))
        for before, mark in zip([NOTHING, *marks], marks, strict=False)
    )


def respelt(marks: list[Mark], in_latex: bool) -> Iterator[Mark]:
    for place, mark in enumerate(marks):
        before, after = mark_at(marks, place - 1), mark_at(marks, place + 1)
        match mark.kind:
            case "SYMBOL" if mark.text == "~" and not in_latex:
                yield mark.become("UNKNOWN")
            case "COMMAND" | "SYMBOL":
                yield from _sign(mark)
            case "ENVIRONMENT":
                side, name = re.findall("[A-Za-z]+", mark.text)[:2]
                cases = "CASES" if side == "begin" else "END_CASES"
                yield mark.become("MATH" if name in _DISPLAYS else cases if name in _CASES else "UNKNOWN")
            case "FLAT_SUM":
                index = re.findall(r"([ijk])\s*=", mark.text)[0]
                (length,) = re.findall("[A-Za-z]", re.sub(r"[ijk]\s*=|to", "", mark.text))
                yield from (mark.become("NAME", "∑"), mark.become("SUBSCRIPT", f"{index}=1"))
                yield from (mark.become("_POWER", "^"), mark.become("NAME", length))
            case "RAISED":
                letter = unicodedata.normalize("NFKC", mark.text)
                yield from (mark.become("_POWER", "^"), *braced([mark.become("NAME", letter)], mark))
            case "BARRED":
                yield mark.become("NAME", unicodedata.normalize("NFD", mark.text)[0])
                yield mark.become("MACRON")
            case "NAME":
                yield from _name(mark, before, after, in_latex)
            case _:
                yield mark


def _sign(mark: Mark) -> Iterator[Mark]:
    if row := SIGNS.get(mark.text[:2] if mark.text.startswith("\\\\") else mark.text):
        if row[0] != "SPACE":
            yield mark.become(*row)
    elif re.fullmatch(r"\\[A-Z]", mark.text):  # As in A\B.
        yield Mark("SET", "∖", mark.start, mark.start + 1)
        yield Mark("NAME", mark.text[1], mark.start + 1, mark.end)
    else:
        yield mark.become("BLANK" if mark.text.strip() == "\\" else "UNKNOWN")


def _name(mark: Mark, before: Mark, after: Mark, in_latex: bool) -> Iterator[Mark]:
    """An underscore at either end of it may start a subscript."""
    follows_value = before.kind in ("COMMAND", "SYMBOL", "NAME", "NUMBER", "CLOSE", "SUPERSCRIPT", "RAISED")
    if "\\_" in mark.text:
        yield mark.become("NAME", mark.text.replace("\\_", "_"))
    elif mark.text[0] == "_" and (in_latex or (follows_value and before.touches(mark))):
        for piece in pieces(mark, 0):
            yield from _name(piece, NOTHING, after, in_latex) if piece.kind == "NAME" else [piece]
    elif mark.text[-1] == "_" and (
        after.kind == "COMMAND"
        or after.text == "{"
        or (mark.touches(after) and (after.text[0] in GREEK or mark.text[:-1] in REDUCING))
    ):
        if mark.text != "_":
            yield Mark("NAME", mark.text[:-1], mark.start, mark.end - 1)
        yield Mark("SUB", "_", mark.end - 1, mark.end)
    else:
        yield mark


def pieces(mark: Mark, skipped: int) -> list[Mark]:
    """The tokens of what is left of a word or a number."""
    found = _PIECES.finditer(mark.text, skipped)
    return [Mark(m.lastgroup or "", m[0], mark.start + m.start(), mark.start + m.end()) for m in found]
