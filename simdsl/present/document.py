"""The document model: what a result says, apart from the medium. All text in it is literal, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from simdsl.ir.tree import Node
from simdsl.language.entry import Entry

if TYPE_CHECKING:
    import sympy

_LONGEST_EXPANDED = 120


@dataclass
class Phrase:
    """Inline text with a role.

    A "headline" is bold and stays on one line. A "formula" is in the language, and is typeset where the
    medium allows. In "prose", backticks mark code. A "badge" is a verdict's status, or a word in its place.
    """

    role: Literal["code", "headline", "formula", "prose", "badge", "aside"]
    text: str


Inline: TypeAlias = "str | Phrase | Node | sympy.Basic | tuple[Any, ...]"
"""A tuple is a run of inlines. Documents without SymPy forms are rendered without SymPy."""


@dataclass
class Items:
    items: Sequence[Inline]
    is_numbered: bool = False


@dataclass
class Outline:
    """The numbered lines of a proof, each with its depth."""

    lines: Sequence[tuple[int, Inline]]


@dataclass
class Listing:
    lines: Sequence[str]


@dataclass
class Table:
    rows: Sequence[Sequence[Inline]]
    heading: Sequence[str] = ()
    wraps: bool = True
    """Whether cells are wrapped to fit the width of a text."""


@dataclass
class Equation:
    """A measure's formula on a line of its own."""

    source: str
    latex: str | None


@dataclass
class Image:
    caption: str
    svg: bytes
    is_large: bool


@dataclass
class Section:
    """It drops its empty blocks, so a builder need not test each. Only HTML has those that are "folded"."""

    title: Inline
    blocks: Sequence["Block"]
    role: Literal["", "lead", "warning", "figures", "folded"] = ""

    def __post_init__(self) -> None:
        self.blocks = list(filter(_has_content, self.blocks))


Block: TypeAlias = (
    str | Phrase | tuple[Any, ...] | Items | Outline | Listing | Table | Equation | Image | Section
)
"""Text that stands alone is a paragraph."""


def _has_content(block: Block) -> bool:
    match block:
        case Section(_, _, "folded"):
            return True
        case Items(parts) | Outline(parts) | Listing(parts) | Table(parts) | Section(_, parts):
            return bool(parts)
    return bool(block)


def folded(badge: str, summary: str, blocks: Sequence[Block]) -> Section:
    return Section((Phrase("badge", badge), " ", summary), blocks, "folded")


def abridged(cell: Inline, longest: int, stand_in: str = "(a long formula)") -> Inline:
    """A SymPy form whose text is too long for a table gives way to the stand-in."""
    return stand_in if is_form(cell) and len(format_form(cell)) > longest else cell


def is_form(text: Inline) -> bool:
    return not isinstance(text, str | Phrase | Node | tuple)


def format_form(form: Any) -> str:
    from simdsl.ir.sympy_text import format_expr

    return format_expr(form)


def legible_formula(text: str, expanded: str, entry: Entry | None) -> str:
    """Written out; but a long formula reads better with its parts named."""
    return expanded if len(expanded) <= _LONGEST_EXPANDED else entry.formula if entry else text
