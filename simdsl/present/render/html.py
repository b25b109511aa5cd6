"""A document as HTML. All text passes through `Markup`, which escapes it."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from markupsafe import Markup

from simdsl.present.document import (
    Block,
    Equation,
    Folded,
    Illustration,
    Inline,
    Items,
    Listing,
    Paragraph,
    Phrase,
    Section,
    Table,
    filled,
)
from simdsl.present.render.mathml import format_mathml, tag
from simdsl.present.render.plain_text import format_inline

_LONGEST_TITLE = 80


def format_html(document: Block) -> str:
    """A fragment for a notebook. Formulas stay text, as a viewer that strips MathML would garble them."""
    return str(tag("div", _Writer(is_page=False).block(document, 3)))


def format_page(document: Section, title: str) -> str:
    """A whole page, which needs no network and no script."""
    page, style = (
        Markup(files(__package__).joinpath(name).read_text()) for name in ("page.html", "page.css")
    )
    title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 3]}..."
    return str(page.format(title=title, style=style, body=_Writer(is_page=True).contents(document, 1)))


@dataclass(frozen=True)
class _Writer:
    is_page: bool

    def contents(self, section: Section, level: int) -> Markup:
        heading = tag(f"h{level}", self.inline(section.title)) if section.title else Markup()
        return heading + self.blocks(section.blocks, level + 1)

    def blocks(self, blocks: Sequence[Block | None], level: int) -> Markup:
        return Markup("\n").join(self.block(block, level) for block in filled(blocks))

    def block(self, block: Block, level: int) -> Markup:
        match block:
            case Section(Phrase(role="headline") as headline, blocks) if not self.is_page:
                return tag("p", self.inline(headline)) + self.blocks(blocks, level + 1)
            case Section():
                return tag("section", self.contents(block, level), role=block.role)
            case Folded(summary, blocks):
                return tag("details", tag("summary", self.inline(summary)), self.blocks(blocks, level))
            case Paragraph(text, is_aside):
                return tag("p", self.inline(text), role="aside" if is_aside else "")
            case Items(items, is_numbered):
                return tag("ol" if is_numbered else "ul", *(tag("li", self.inline(item)) for item in items))
            case Table(rows, heading):
                head = tag("thead", self._row("th", heading)) if heading else ""
                table = tag("table", head, *(self._row("td", row) for row in rows))
                return Markup('<div class="wide" tabindex="0">{}</div>').format(table)
            case Listing(lines):
                return tag("pre", "\n".join(lines))
            case Equation(source):
                return tag("div", self.inline(Phrase("formula", source)), role="formula wide")
            case Illustration(caption, svg, is_large):
                # As an image rather than inline, an SVG can run nothing, and keeps its styles to itself.
                address = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
                image = Markup('<img src="{}" alt="{}">').format(address, caption)
                return tag("figure", image, tag("figcaption", caption), role="large" if is_large else "")

    def _row(self, kind: str, cells: Iterable[Inline]) -> Markup:
        cell = Markup('<{0} style="text-align: left">{1}</{0}>')
        return tag("tr", *(cell.format(kind, self.inline(text)) for text in cells))

    def inline(self, text: Inline) -> str:
        match text:
            case str():
                return text
            case tuple():
                return Markup().join(map(self.inline, text))
            case Phrase("code", code):
                return tag("code", code)
            case Phrase("headline", headline):
                return tag("strong", headline)
            case Phrase("badge", word):
                return tag("span", word, role=f"badge {word}")
            case Phrase("prose", prose):
                return _with_code(prose)
        if self.is_page:
            return format_mathml(text.text if isinstance(text, Phrase) else text)
        return format_inline(text)


def _with_code(prose: str) -> Markup:
    parts = re.split("`([^`]*)`", prose)
    return Markup().join(tag("code", part) if place % 2 else part for place, part in enumerate(parts))
