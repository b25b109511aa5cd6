"""The document model: what a result says, apart from the medium. All text in it is literal, never markup."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import sympy

from simdsl.ir.sympy_text import format_expr


@dataclass(frozen=True)
class Phrase:
    """Inline text with a role.

    A "headline" is bold and stays on one line. A "formula" is in the language, and is typeset where the
    medium allows. In "prose", backticks mark code. A "badge" is a verdict's status, or a word in its place.
    """

    role: Literal["code", "headline", "formula", "prose", "badge"]
    text: str


Inline: TypeAlias = str | Phrase | sympy.Basic | tuple[Any, ...]
"""A tuple is a run of inlines."""


@dataclass(frozen=True)
class Paragraph:
    text: Inline
    is_aside: bool = False


@dataclass(frozen=True)
class Items:
    items: Sequence[Inline]
    is_numbered: bool = False


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[Inline]]
    heading: Sequence[str] = ()
    wraps: bool = True
    """Whether cells are wrapped to fit the width of a text."""


@dataclass(frozen=True)
class Listing:
    lines: Sequence[str]


@dataclass(frozen=True)
class Equation:
    """A measure's formula on a line of its own."""

    source: str
    latex: str | None


@dataclass(frozen=True)
class Illustration:
    caption: str
    svg: bytes
    is_large: bool


@dataclass(frozen=True)
class Section:
    """With a title and nothing in it, it is left out of the section around it."""

    title: Inline
    blocks: Sequence[Block | None]
    role: Literal["", "lead", "warning", "figures"] = ""


@dataclass(frozen=True)
class Folded:
    """Details that open on a click, so only HTML has them."""

    summary: Inline
    blocks: Sequence[Block | None]


Block = Paragraph | Items | Table | Listing | Equation | Illustration | Section | Folded


def filled(blocks: Sequence[Block | None]) -> list[Block]:
    """Those that have content, so that a builder need not test each part."""
    return [block for block in blocks if block and _has_content(block)]


def _has_content(block: Block) -> bool:
    match block:
        case Items(parts) | Table(parts) | Listing(parts):
            return bool(parts)
        case Section():
            return bool(filled(block.blocks))
    return True


def abridged(cell: Inline, longest: int, stand_in: str = "(a long formula)") -> Inline:
    """A SymPy form whose text is too long for a table gives way to the stand-in."""
    return stand_in if isinstance(cell, sympy.Basic) and len(format_expr(cell)) > longest else cell
