"""Bars round a whole vector may be its length or its total. In these places, papers mean the length."""

from collections.abc import Iterator

from simdsl.language.prefixes import BRACKETED, bare, is_dot, is_transposed, word_of
from simdsl.language.syntax import Syntax


def lengths_in(syntax: Syntax) -> Iterator[Syntax]:
    """The bars of |u|², and the two of u·v/(|u||v|)."""
    parts = syntax.parts
    match syntax.kind:
        case "power" if parts[0].kind == "bars" and (parts[1].text == "²" or word_of(parts[1]) == "2"):
            yield parts[0]
        case "fraction" | "ratio":
            top, bottom = (part for part in parts if part.parts)
            yield from _under((top,), bottom)
        case "term":
            for place in (place for place, part in enumerate(parts) if part.kind == "OVER"):
                yield from _under(parts[max(0, place - 3) : place], parts[place + 1])


def _under(top: tuple[Syntax, ...], bottom: Syntax) -> list[Syntax]:
    bottom = bare(bottom, BRACKETED)
    factors = [part for part in bottom.parts if part.kind != "TIMES"]
    if bottom.kind not in ("product", "term") or [factor.kind for factor in factors] != ["bars", "bars"]:
        return []
    last = bare(top[-1], BRACKETED)
    items = (*top, last, *(last.parts if last.kind in ("product", "term") else ()))
    is_inner = any(item.kind == "inner" or is_dot(item) or is_transposed(item) for item in items)
    return factors if is_inner else []
