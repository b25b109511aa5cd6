"""Equivalence from a link: S2 = f(S1) on every table, and f is strictly monotone wherever S1 can be.

f may depend on n and on the fixed object's size, which the pairs that are compared share. This needs one
table where the direct claim needs two.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simdsl.checker.setting import Fixed, Setting
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import Expr, to_sympy
from simdsl.ir.tree import (
    INF,
    ONE,
    ZERO,
    N,
    Node,
    substitute,
    variable,
    without_defined,
)
from simdsl.proofs.binary import rankings
from simdsl.proofs.binary.layouts import PAIR, XY
from simdsl.proofs.binary.links import SIZE, S, find_link, on_table
from simdsl.proofs.binary.parameters import every, premises, samples
from simdsl.proofs.binary.statement import Part, Statement
from simdsl.proofs.numeric.inverse import link_between
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import S as CORE
from simdsl.proofs.numeric.transforms import cores, enclosure
from simdsl.proofs.signs.proof import implies, is_proved
from simdsl.proofs.signs.region import Unknowns

BY_LINK = "Let f(s) = "

_RANGES = ((ZERO, ONE), (-ONE, ONE), (ZERO, N), (ZERO, INF), (-INF, INF))
_EFFORT = 600


def through_link(
    first: Node, second: Node, link: Node, fixed: Fixed, direction: int, setting: Setting
) -> list[str] | None:
    identity = _identity(first, second, link, fixed)
    one, given = identity.parts[0], identity.parameters(setting)
    if (ends := _likely_range(first, setting, given)) is None:
        return None
    low, high = (substitute(end, PAIR.table(XY)) for end in ends)
    inside = [
        Node(Op.LE, low, one.symbol),
        Node(Op.LE, one.symbol, high),
        Node(Op.LT, Node(Op.ABS, one.symbol), INF),
    ]
    claim = replace(identity, relation=every([identity.relation, *inside])).claim(setting)
    if not (
        _is_monotone(link, *ends, direction, setting, given)
        and is_proved(claim, identity.unknowns(setting), _EFFORT)
    ):
        return None
    forms = "" if setting.defined_only else ", resolved forms included"
    span = f"{'(' if ends[0] is -INF else '['}{ends[0]}, {ends[1]}{')' if ends[1] is INF else ']'}"
    return [
        f"{BY_LINK}{link}. On every table{forms}, the second formula less f of the first cancels to 0.",
        f"The first lies in {span}, and there f {'rises' if direction > 0 else 'falls'} strictly: "
        "f(s2) - f(s) has that one sign for all s < s2.",
    ]


def proved_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Expr | None:
    """The second formula as a function of the first, wherever that is finite, if one is found and proved."""
    for link in _guesses(first, second, fixed, setting, given):
        if _holds(_identity(first, second, link, fixed), 0, setting):
            return to_sympy(link)
    # exp(log(1 + u)) does not cancel to 1 + u. But the first may be a function of the second, to be undone.
    for back in _guesses(second, first, fixed, setting, given):
        if _holds(_identity(second, first, back, fixed), 1, setting):
            pairs = LemmaProver.of(setting, value := setting.resolved(second))
            undone = link_between(substitute(back, {S: CORE}), CORE, enclosure(pairs, value), pairs)
            if undone is not None:
                return undone
    return None


def _guesses(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Node]:
    """The second guess keeps the second formula's functions as written, so that they cancel in a proof."""
    if link := find_link(first, second, fixed, setting, given):
        yield link
    if (core := cores(second)[-1]) is not second and (inner := find_link(first, core, fixed, setting, given)):
        yield without_defined(substitute(second, {core: inner}))


def _holds(identity: Statement, finite_part: int, setting: Setting) -> bool:
    finite = [Node(Op.LT, Node(Op.ABS, identity.parts[finite_part].symbol), INF)]
    claim = replace(identity, relation=implies(finite, identity.relation)).claim(setting)
    return is_proved(claim, identity.unknowns(setting), _EFFORT)


def _identity(first: Node, second: Node, link: Node, fixed: Fixed) -> Statement:
    one, other = Part("S1", first), Part("S2", second)
    linked = substitute(substitute(on_table(link, fixed), PAIR.table(XY)), {S: one.symbol})
    return Statement(PAIR, (one, other), Node(Op.EQ, other.symbol, linked), "")


def _likely_range(tree: Node, setting: Setting, given: Unknowns) -> tuple[Node, Node] | None:
    rows = rankings.standard_tables()
    for values in samples(setting, given)[:1]:
        scores = rankings.on_tables(tree, rows, setting, values)
        for ends in _RANGES:
            low, high = (rankings.on_tables(end, rows, Setting(), {}) for end in ends)
            if not (np.isinf(scores) | (scores < low - 1e-9) | (scores > high + 1e-9)).any():
                return ends
    return None


def _is_monotone(
    link: Node, low: Node, high: Node, direction: int, setting: Setting, given: Unknowns
) -> bool:
    """Two points cut the range into lengths u, v > 0 and w."""
    amounts = u, v, w = tuple(map(variable, "uvw"))
    rest = variable("rest")
    if high is INF:
        points = [u - w, u + v - w] if low is -INF else [low + u, low + u + v]
    else:
        points = [low + (high - low) * part / (u + v + w) for part in (u, u + v)]
    before, after = (substitute(substitute(link, {S: point}), {N: SIZE + rest}) for point in points)
    unknowns = replace(given, counts=(SIZE, rest), amounts=amounts, nonempty=((v,), (SIZE, rest)))
    claim = Node(Op.LT if direction > 0 else Op.GT, before, after)
    return is_proved(implies(premises(setting), claim), unknowns, _EFFORT)
