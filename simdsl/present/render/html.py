"""A document as HTML. All text passes through `Markup`, which escapes it."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from importlib.resources import files

from markupsafe import Markup

from simdsl.data.atomic import atomic_write
from simdsl.ir.tree import Node
from simdsl.present.document import (
    Block,
    Equation,
    Image,
    Inline,
    Items,
    Listing,
    Outline,
    Phrase,
    Section,
    Table,
)
from simdsl.present.render.mathml import format_mathml, format_mathml_equation, tag
from simdsl.present.render.plain_text import DEEPEST, format_inline

_LONGEST_TITLE = 80
_TAGS = {"code": "code", "headline": "strong", "aside": "small"}


def format_html(document: Block, *, is_page: bool = False) -> str:
    """A fragment for a notebook. Formulas stay text, as a viewer that strips MathML would garble them."""
    return str(tag("div", _block(document, 3, is_page)))


def format_page(document: Section, title: str, path: str | os.PathLike[str] | None = None) -> str:
    """A whole page, which needs no network and no script. It is also written to `path`."""
    page, style = (Markup((files(__package__) / f"page.{end}").read_text("utf-8")) for end in ("html", "css"))
    title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 3]}..."
    text = str(page.format(title=title, style=style, body=_contents(document, 1, is_page=True)))
    if path is not None:
        with atomic_write(path) as stream:
            stream.write(text.encode(errors="replace"))
    return text


def _contents(section: Section, level: int, is_page: bool) -> Markup:
    is_headline = isinstance(section.title, Phrase) and section.title.role == "headline"
    heading = "summary" if section.role == "folded" else "p" if is_headline else f"h{level}"
    title = tag(heading, _inline(section.title, is_page)) if section.title else Markup()
    return title + Markup("\n").join(_block(block, level + 1, is_page) for block in section.blocks)


def _block(block: Block, level: int, is_page: bool) -> Markup:
    def each(name: str, texts: Iterable[Inline], style: str = "") -> Markup:
        return Markup().join(tag(name, _inline(text, is_page), style=style) for text in texts)

    match block:
        case Section(role=role):
            name = "details" if role == "folded" else "section"
            return tag(name, _contents(block, level, is_page), class_=role)
        case Items(items, is_numbered):
            return tag("ol" if is_numbered else "ul", each("li", items))
        case Outline(lines):
            indents = (f"padding-left: {min(depth, DEEPEST)}em" for depth, _ in lines)
            return tag("ol", *(each("li", [line], u) for (_, line), u in zip(lines, indents, strict=True)))
        case Table(rows, heading):
            left = "text-align: left"  # Notebooks align cells to the right.
            head = tag("thead", tag("tr", each("th", heading, left))) if heading else ""
            table = tag("table", head, *(tag("tr", each("td", row, left)) for row in rows))
            return tag("div", table, class_="wide", tabindex="0")
        case Listing(lines):
            return tag("pre", "\n".join(lines))
        case Equation(source, latex):
            shown = (
                format_mathml_equation(source, latex) if is_page else format_inline(Phrase("formula", source))
            )
            return tag("div", shown, class_="formula wide")
        case Image(caption, svg, is_large):
            # As an image rather than inline, an SVG can run nothing, and keeps its styles to itself.
            address = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
            image = Markup('<img src="{}" alt="{}">').format(address, caption)
            return tag("figure", image, tag("figcaption", caption), class_="large" if is_large else "")
    return each("p", [block])


def _inline(text: Inline, is_page: bool) -> str:
    match text:
        case str():
            return text
        case tuple():
            return Markup().join(_inline(part, is_page) for part in text)
        case Phrase(role, words) if role in _TAGS:
            return tag(_TAGS[role], words)
        case Node():
            return _inline(Phrase("formula", str(text)), is_page)
        case Phrase("badge", word):
            return tag("span", word, class_=f"badge {word}")
        case Phrase("prose", prose):
            parts = enumerate(re.split("`([^`]*)`", prose))
            return Markup().join(tag("code", part) if place % 2 else part for place, part in parts)
    return format_mathml(text.text if isinstance(text, Phrase) else text) if is_page else format_inline(text)
