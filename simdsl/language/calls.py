"""The built-in calls, as trees."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from simdsl.errors import FormulaError
from simdsl.ir.functions import LOG, SQRT
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.symbols import NAN, N
from simdsl.ir.tree import Node, Operation
from simdsl.language.by_chance import make_chance
from simdsl.language.elsewhere import make_at, make_repeated
from simdsl.language.requirements import make_requires
from simdsl.language.row_terms import make_each, make_scan
from simdsl.language.views import USAGES, has_views, make_view
from simdsl.language.words import UNARY


class Builtin(NamedTuple):
    usage: str
    counts: range
    """How many arguments it takes."""
    build: Callable[..., Node]
    takes_names: bool = False
    """After its first argument come `variable = tree`, which `build` is given as one mapping."""


def _reduce(op: Operation, term: Node) -> Node:
    if not term.is_vector:
        raise FormulaError("There is nothing to reduce: this needs a term in x or y, such as abs(x - y).")
    if has_views(term):
        raise FormulaError("A view gives one value for a pair, so it cannot stand inside a sum over entries.")
    return Node(op, term)


def _extreme(reduction: Op) -> Callable[..., Node]:
    return lambda *args: Node(REDUCTIONS[reduction], *args) if len(args) > 1 else _reduce(reduction, *args)


def _norm(vector: Node) -> Node:
    return Node(SQRT, _reduce(Op.SUM, vector**2))


def _mean(term: Node) -> Node:
    return _reduce(Op.SUM, term) / N


def _variance(u: Node) -> Node:
    return _mean((u - _mean(u)) ** 2)


def _covariance(u: Node, v: Node) -> Node:
    return _mean((u - _mean(u)) * (v - _mean(v)))


def _centred_log_ratio(u: Node) -> Node:
    return Node(LOG, u) - _mean(Node(LOG, u))


def _of_two_vectors(build: Callable[[Node, Node], Node]) -> Callable[[Node, Node], Node]:
    def checked(u: Node, v: Node) -> Node:
        if not (u.is_vector and v.is_vector):
            raise FormulaError("Both arguments must be vectors, written with x or y.")
        return build(u, v)

    return checked


def _defined(formula: Node, fill: Node = NAN) -> Node:
    return Node(Op.DEFINED, formula, fill)


def _wisconsin(inner: Node) -> Node:
    return make_view("max_scaled", make_view("proportions", inner))


def _unary(name: str, op: Operation) -> Builtin:
    return Builtin(f"{name}(u)", _ONE, lambda u: Node(op, u))


_ONE, _TWO, _MANY = range(1, 2), range(2, 3), 100_000

BUILTINS = {name: _unary(name, op) for name, op in UNARY.items()} | {
    "sum": Builtin("sum(term)", _ONE, lambda term: _reduce(Op.SUM, term)),
    "mean": Builtin("mean(term)", _ONE, _mean),
    "var": Builtin("var(term)", _ONE, _variance),
    "std": Builtin("std(term)", _ONE, lambda term: Node(SQRT, _variance(term))),
    "cov": Builtin("cov(u, v)", _TWO, _of_two_vectors(_covariance)),
    "clr": Builtin("clr(term)", _ONE, _centred_log_ratio),
    "min": Builtin("min(term) or min(u, v, ...)", range(1, _MANY), _extreme(Op.MINIMUM)),
    "max": Builtin("max(term) or max(u, v, ...)", range(1, _MANY), _extreme(Op.MAXIMUM)),
    "pmin": Builtin("pmin(u, v, ...)", range(2, _MANY), _extreme(Op.MINIMUM)),
    "pmax": Builtin("pmax(u, v, ...)", range(2, _MANY), _extreme(Op.MAXIMUM)),
    "norm": Builtin("norm(u)", _ONE, _norm),
    "dist": Builtin("dist or dist(u, v)", _TWO, _of_two_vectors(lambda u, v: _norm(u - v))),
    "dot": Builtin("dot or dot(u, v)", _TWO, _of_two_vectors(lambda u, v: Node(Op.SUM, u * v))),
    "rank": Builtin("rank(term)", _ONE, partial(make_scan, Op.RANK)),
    "cumsum": Builtin("cumsum(term)", _ONE, partial(make_scan, Op.CUMSUM)),
    "each": Builtin("each(S, term)", _TWO, make_each),
    "expected": Builtin("expected(S)", _ONE, partial(make_chance, Op.EXPECTED)),
    "adjusted": Builtin("adjusted(S)", _ONE, partial(make_chance, Op.ADJUSTED)),
    "defined": Builtin("defined(S) or defined(S, value)", range(1, 3), _defined),
    "requires": Builtin('requires(S, "domain")', _TWO, make_requires),
    "wisconsin": Builtin("wisconsin(S)", _ONE, _wisconsin),
    "at": Builtin("at(S, a=d, d=a) or at(S, x=2*x)", range(2, 6), make_at, takes_names=True),
    "repeated": Builtin("repeated(S, k)", _TWO, make_repeated),
    "vegan": Builtin("vegan(S)", _ONE, lambda formula: formula),
}
AVERAGES = frozenset({"mean", "var", "std", "cov", "clr"})
"""The calls that read n by themselves."""
_VIEW_COUNTS = {"weighted": _TWO, "bilinear": _TWO, "on": range(2, _MANY)}
BUILTINS |= {
    name: Builtin(usage, _VIEW_COUNTS.get(name, _ONE), partial(make_view, name))
    for name, usage in USAGES.items()
}
