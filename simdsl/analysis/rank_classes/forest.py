"""A union-find whose edges are proofs. Paths are never compressed: their links are chained instead."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import sympy

from simdsl.ir.sympy_text import format_expr

S = sympy.Symbol("s")


class Edge(NamedTuple):
    """That a measure ranks as its parent does, or oppositely."""

    parent: str
    reversed: bool = False
    defined_only: bool = False
    """Whether it is proved only where both are defined as written."""
    up: Any = None
    down: Any = None
    """The links to the parent and from it, if found: SymPy forms in `s`, or their text from the atlas."""


class Conversion(NamedTuple):
    """What the path between two measures of one class proves."""

    reversed: bool
    defined_only: bool
    """Whether it is proved only where both, and the formulas between them, are defined."""
    link: Any
    """The second measure as a SymPy function of the first, `s`, if it was found."""


class Forest(dict[str, Edge]):
    """Each measure's edge, by a key of the caller's choice. The head of a class has none."""

    def head(self, key: str, defined_only: bool = True) -> tuple[str, bool]:
        """And whether their orders are opposite. Without `defined_only`, it follows only full proofs."""
        opposite = False
        while (edge := self.get(key)) and (defined_only or not edge.defined_only):
            key, opposite = edge.parent, opposite ^ edge.reversed
        return key, opposite

    def conversion(self, first: str, second: str) -> Conversion | None:
        """None for measures of different classes."""
        up, down = self._ancestry(first), self._ancestry(second)
        if (meeting := next((key for key in up if key in down), None)) is None:
            return None
        rising, falling = ([self[key] for key in keys[: keys.index(meeting)]] for keys in (up, down))
        return Conversion(
            sum(edge.reversed for edge in rising + falling) % 2 == 1,
            any(edge.defined_only for edge in rising + falling),
            chained([edge.up for edge in rising] + [edge.down for edge in reversed(falling)]),
        )

    def _ancestry(self, key: str) -> list[str]:
        return [key, *self._ancestry(self[key].parent)] if key in self else [key]


def chained(links: Iterable[Any]) -> Any:
    """Their composition, with the first applied first. None if one is missing."""
    whole = S
    for link in links:
        if link is None:
            return None
        form = _read(link) if isinstance(link, str) else link
        # Links from different proofs make different assumptions about symbols of one name.
        plain = {old: whole if old.name == S.name else sympy.Symbol(old.name) for old in form.free_symbols}
        whole = _shortened(form.xreplace(plain))
    return whole


def _shortened(link: Any) -> Any:
    """Each fraction in a link as one, with a denominator that starts positive: (1 - s)/(1 + s)."""
    if not link.args or link.is_Piecewise:
        return link
    if not link.is_rational_function() or link.atoms(sympy.Function, sympy.NumberSymbol):
        return link.func(*map(_shortened, link.args))
    if link.is_polynomial():
        return min(link.expand(), link.factor(), key=lambda form: len(format_expr(form)))
    over, under = sympy.fraction(sympy.cancel(link))
    sign = -1 if under.as_ordered_terms()[-1].could_extract_minus_sign() else 1
    return (sign * over).expand() / (sign * under).expand()


@cache
def _read(link: str) -> Any:
    """The text is SymPy's own print of a link between built-in entries, never a user's."""
    names = set(re.findall(r"\b[^\W\d]\w*\b(?!\()", link)) - {"pi", "E", "oo", "True", "False"}
    return sympy.parse_expr(link, {name: sympy.Symbol(name) for name in names})
