"""Plain terms as SymPy's forms in some letters, with sample values that guide the search."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import sympy

from simdsl.ir.logic import every
from simdsl.ir.sympy_form import FORMS, Expr, NoValue, form_of, from_sympy, is_leaf, row_of
from simdsl.ir.tree import Node, walk
from simdsl.proofs.falsify.sampler import Array, Sample

POINTS = 1500
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Letters:
    symbols: Mapping[Node, Expr]
    points: Mapping[Expr, Array]
    given: tuple[Node, ...] = ()
    """What is assumed of the letters. The points meet it."""

    @classmethod
    def random(cls, symbols: Mapping[Node, Expr], given: Iterable[Node]) -> Letters:
        random, points = np.random.default_rng(0), {}
        for symbol in symbols.values():
            spread = random.normal(size=POINTS) * random.choice((0.3, 1, 2.5), POINTS)
            points[symbol] = np.exp(spread) if symbol.is_nonnegative else spread
        return cls(symbols, points).assuming(*given)

    def assuming(self, *claims: Node) -> Letters:
        kept = self.where(every(*claims))
        points = {symbol: values[kept] for symbol, values in self.points.items()}
        return replace(self, points=points, given=tuple(dict.fromkeys((*self.given, *claims))))

    def only(self, symbols: Collection[Expr]) -> Letters:
        """With fresh points, which meet only the hypotheses about these."""
        others = {node for node, symbol in self.symbols.items() if symbol not in symbols}
        return Letters.random(self.symbols, [u for u in self.given if others.isdisjoint(walk(u))])

    def where(self, claim: Node) -> Array:
        return Sample.at({node: self.points[u] for node, u in self.symbols.items()}).where(claim)

    @property
    def count(self) -> int:
        return len(next(iter(self.points.values())))

    def tree(self, form: Expr) -> Node:
        return from_sympy(form, {symbol: node for node, symbol in self.symbols.items()})

    def __call__(self, form: Expr) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(value_at(form, self.points), self.count)

    def seems_nonnegative(self, form: Expr, signs: Array | int = 1) -> bool:
        """At each point, times the sign that is given for it. Points that overflow are left out."""
        with np.errstate(all="ignore"):
            terms = np.array([self(term) for term in sympy.Add.make_args(form)])
            slack = signs * terms.sum(axis=0) + _ROUNDING * np.abs(terms).sum(axis=0)
        return bool(np.isfinite(slack).mean() > 0.9 and not (slack < 0).any())

    def sign(self, form: Expr) -> int:
        """The weak sign that it seems to have, or 0."""
        return next((sign for sign in (1, -1) if self.seems_nonnegative(form, sign)), 0)


def form_in(tree: Node, symbols: Mapping[Node, Expr]) -> Expr:
    """With abs as its only kink. It raises `NoValue` if the tree has a jump or an unknown leaf."""
    if any(is_leaf(u) and u not in symbols for u in walk(tree, is_leaf)):
        raise NoValue
    form = form_of(tree, symbols.__getitem__)
    for extreme, sign in ((sympy.Max, 1), (sympy.Min, -1)):
        form = form.replace(
            extreme, lambda *us, k=sign: reduce(lambda u, v: (u + v + k * abs(u - v)) / 2, us)
        )
    if form.has(sympy.Piecewise, sympy.sign, sympy.zoo):
        raise NoValue
    return form


def value_at(form: Expr, points: Mapping[Expr, Any]) -> Any:
    if form.is_Symbol:
        return points[form]
    if form.is_Atom:
        return np.float64(form) if form.is_extended_real else np.nan
    args = [value_at(arg, points) for arg in form.args]
    if form.is_Add or form.is_Mul or form.is_Pow:
        return reduce(np.add if form.is_Add else np.multiply if form.is_Mul else np.power, args)
    if not ((row := row_of(form)) or form.func is sympy.Abs):
        raise NoValue
    return row.on_arrays(*args) if row else np.abs(*args)


def calls_in(form: Expr) -> list[Expr]:
    """Its logarithms and other transcendental parts that are no constants."""
    parts = (u for u in sympy.preorder_traversal(form) if row_of(u) or (u.is_Pow and not u.exp.is_Rational))
    return [u for u in dict.fromkeys(parts) if u.free_symbols]


def by_calls(form: Expr) -> dict[Expr, Expr]:
    """The form as a sum of products of calls, each with its algebraic coefficient."""
    names = {call: sympy.Dummy() for call in calls_in(form)}
    products: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(_distributed(form.xreplace(names), set(names.values()))):
        coefficient, product = term.as_independent(*names.values(), as_Add=False)
        products[product] = products.get(product, 0) + coefficient
    back = {name: call for call, name in names.items()}
    factored = ((product.xreplace(back), sympy.factor(k)) for product, k in products.items())
    return {product: k for product, k in factored if k != 0}


def _distributed(form: Expr, names: set[Expr]) -> Expr:
    if not (form.free_symbols & names and (form.is_Add or form.is_Mul)):
        return form
    parts = [_distributed(arg, names) for arg in form.args]
    if form.is_Add:
        return sympy.Add(*parts)
    products = [sympy.S.One]
    for part in parts:
        terms = sympy.Add.make_args(part) if part.free_symbols & names else [part]
        products = [u * v for u in products for v in terms]
    return sympy.Add(*products)


def collected(form: Expr) -> Expr:
    return sympy.Add(*(k * product for product, k in by_calls(form).items()))


def solutions(left: Expr, right: Expr, symbol: Expr) -> Iterator[Expr]:
    """The symbol's value where the sides are equal, if it occurs once. Of two roots it is the larger."""
    if left == symbol:
        yield right
    elif left.is_Add or left.is_Mul:
        others, part = left.as_independent(symbol, as_Add=left.is_Add)
        if part != left:
            yield from solutions(part, right - others if left.is_Add else right / others, symbol)
    elif left.is_Pow and not left.exp.has(symbol):
        yield from solutions(left.base, right ** (1 / left.exp), symbol)
    elif left.is_Pow and not left.base.has(symbol):
        yield from solutions(left.exp, sympy.log(right) / sympy.log(left.base), symbol)
    elif (row := row_of(left)) and row.slope and row.inverse:
        yield from solutions(left.args[0], row.inverse(FORMS, right), symbol)
