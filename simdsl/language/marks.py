"""Tokens, as the passes between the lexer and the parser hand them on. Each keeps its place in the text."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from simdsl.errors import FormulaError, Span

OPENERS = frozenset({"OPEN", "OPEN_SQUARE", "OPEN_BRACE", "OPEN_CURLY", "CASES"})
CLOSERS = frozenset({"CLOSE", "CLOSE_SQUARE", "CLOSE_BRACE", "CLOSE_CURLY", "END_CASES"})
NAMES = frozenset({"NAME", "BOLD"})


class Mark(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end

    def become(self, kind: str, text: str | None = None) -> "Mark":
        return Mark(kind, self.text if text is None else text, self.start, self.end)

    def touches(self, following: "Mark") -> bool:
        return self.end == following.start

    def refuse(self, cause: str) -> NoReturn:
        raise FormulaError(cause, "", self.span)


NOTHING = Mark("", "", -1, -1)


def mark_at(marks: Sequence[Mark], place: int) -> Mark:
    return marks[place] if 0 <= place < len(marks) else NOTHING


def partners(marks: list[Mark]) -> dict[int, int]:
    """For the place of each opening bracket that is closed, the place of its closing one."""
    opened, pairs = [], {}
    for place, mark in enumerate(marks):
        if mark.kind in OPENERS:
            opened.append(place)
        elif mark.kind in CLOSERS and opened:
            pairs[opened.pop()] = place
    return pairs


def braced(marks: list[Mark], whole: Mark, kind: str = "BRACE") -> list[Mark]:
    opener = Mark(f"OPEN_{kind}", "{", whole.start, whole.start + 1)
    return [opener, *marks, Mark(f"CLOSE_{kind}", "}", whole.end - 1, whole.end)]
