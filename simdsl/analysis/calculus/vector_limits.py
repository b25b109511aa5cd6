"""Where a numeric formula is indeterminate, and its limits on whole vectors."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.conditions import Outcome, SolverCase, as_claims, cases, following, symbols
from simdsl.analysis.calculus.germs import Move
from simdsl.analysis.calculus.paths import Behaviour, Route, along, confinement, is_between, judge
from simdsl.analysis.calculus.point_behaviour import (
    DEFINED_THERE,
    FILLED_IN,
    Limit,
    Place,
    Targets,
    format_fault,
    format_point,
    with_value,
)
from simdsl.analysis.calculus.term_limits import (
    further_conditions,
    has_no_value,
    inner_places,
    singular_zeros,
    term_places,
)
from simdsl.checker.values import Run
from simdsl.errors import SimdslError
from simdsl.ir.closures import has_closures, inlined
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.logic import defined, eq, every, implies, outer_reductions, reductions_in, some
from simdsl.ir.ops import JUMPS, REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import NAN, ZERO, N, X, Y
from simdsl.ir.sympy_form import Expr, Leaves, NoValue
from simdsl.ir.tree import Node, fold, parameter, substitute, walk
from simdsl.limits.series import Scale
from simdsl.proofs import questions
from simdsl.proofs.common.setting import Setting, as_written
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.small_t import unrolled

Vector = tuple[int, ...]

_OWN_LIMITS = "Inside at, each and soft a measure takes its own limits. Ask about that measure."
_LEVEL = Node(Op.VARIABLE, value="level")
_STILL, _FLAT, _SOME, _OTHER = (0, 0, 0), (2, 2, 2), (1, 2, 4), (3, 1, 2)
_DIRECTIONS = (_SOME, (1, 0, 0), (0, 0, 1), (-1, -2, -4), (2, -1, 0), _OTHER)


class Situation(NamedTuple):
    where: str
    meaning: str
    entries: Mapping[Node, Node]
    """What x and y are there."""
    example: tuple[Vector, Vector]

    @property
    def condition(self) -> Node:
        """The same, as a claim about the pair."""
        return every(
            *(
                eq(Node(Op.MAXIMUM, vector), Node(Op.MINIMUM, vector))
                if entry is _LEVEL
                else eq(Node(Op.MAXIMUM, Node(Op.ABS, vector - entry)), 0)
                for vector, entry in self.entries.items()
            )
        )


SITUATIONS = {
    "x": Situation("x = 0", "one zero vector", {X: ZERO}, (_STILL, _SOME)),
    "y": Situation("y = 0", "one zero vector", {Y: ZERO}, (_SOME, _STILL)),
    "xy": Situation("x = y = 0", "two zero vectors", {X: ZERO, Y: ZERO}, (_STILL, _STILL)),
    "same": Situation("x = y", "identical", {Y: X}, (_SOME, _SOME)),
    "flat x": Situation("x is constant", "", {X: _LEVEL}, (_FLAT, _SOME)),
    "flat y": Situation("y is constant", "", {Y: _LEVEL}, (_SOME, _FLAT)),
}


def vector_places(tree: Node, setting: Setting) -> list[Place]:
    given = as_claims(setting.conditions, symbols(setting))
    reductions = reductions_in(plain := inlined(tree))
    terms = {node: term_places(tree, node.args[0], setting, given) for node in reductions}
    in_terms = [place for at_points, beyond in terms.values() for place in at_points + beyond]
    if plain is not tree and any(place.limit.value is not nan for place in in_terms):
        raise SimdslError(_OWN_LIMITS)
    # A term's singularities are listed once, so the situations see it resolved.
    mended = {node: node.with_args(setting.resolved(node.args[0])) for node in reductions if terms[node][0]}
    written = substitute(plain, mended)
    singular = [kind for kind in SITUATIONS.values() if _is_singular(written, kind, setting, given)]
    # These pairs need no further place.
    listed = some(*(kind.condition for kind in singular), defined(setting.resolved(as_written(tree))))
    return [
        *in_terms,
        *(place for node in reductions for place in inner_places(tree, node.args[0], listed, setting, given)),
        *(situation_place(tree, situation, setting) for situation in singular),
        *_reduction_places(tree, listed, setting, given),
    ]


class _Reductions:
    """The values of reductions in one situation. One that is not a constant is a symbol, and is not 0."""

    def __init__(self, situation: Situation, setting: Setting, given: Sequence[Expr]) -> None:
        self._entries, self._setting, self._given = situation.entries, setting, given
        self._generic = symbols(setting)
        self._symbols: dict[object, Expr] = {}
        self._free: Any = next((vector for vector in (X, Y) if vector not in self._entries), None)
        self.leaf = cache(self._leaf)
        self.assumed: dict[str, None] = {}
        """What the values so far take for granted, in words."""

    def _leaf(self, node: Node) -> Expr:
        if node.op not in REDUCTIONS:
            entry = self._entries.get(node, node)
            if entry is _LEVEL:
                sign = "nonzero" if self._setting.domain == "real" else "positive"
                return sympy.Symbol("level", **{sign: True})
            return S.Zero if entry is ZERO else self._generic(entry)
        terms = self._terms(node.args[0], self.leaf)
        first = terms[0].result
        is_uniform = all(term == first for _, term in terms)
        is_constant = is_uniform and not first.has(self._generic(X), self._generic(Y))
        if at_zeros := self._free and self._at_zeros(node.args[0], terms):
            other, *more = at_zeros
            if is_constant and node.op is Op.SUM and not more and first.is_finite and other.is_finite:
                nonzeros = sympy.Symbol(f"sum({self._free} != 0)", positive=True)
                return first * nonzeros + other * (self._generic(N) - nonzeros)
            self.assumed[f"no entry of {self._free} is 0"] = None
        if is_constant:
            return first * self._generic(N) if node.op is Op.SUM else first
        terms = (Outcome((), first),) if is_uniform else terms
        name = _format_tree(simplify(substitute(node, self._entries), self._setting.facts))
        sign = "positive" if self._setting.facts(node).signs <= NONNEGATIVE else "nonzero"
        symbol = self._symbols.setdefault((node.op, terms), sympy.Symbol(name, **{sign: True}))
        self.assumed[f"{symbol} is not 0"] = None
        return symbol

    def _terms(self, term: Node, leaves: Leaves) -> tuple[Outcome[Expr], ...]:
        outcomes = cases(following(term, leaves), self._given)
        return tuple(Outcome(conditions, sympy.expand(result)) for conditions, result in outcomes)

    def _at_zeros(self, term: Node, general: tuple[Outcome[Expr], ...]) -> set[Expr]:
        """The term's values at an entry 0 of the vector that is left free, unless its formula gives them."""

        def leaf(node: Node) -> Expr:
            return S.Zero if self._entries.get(node, node) is self._free else self.leaf(node)

        values = {result for _, result in self._terms(term, leaf)}
        expected = {result.subs(self._generic(self._free), 0) for _, result in general}
        return set() if values == expected else values


def _is_singular(written: Node, situation: Situation, setting: Setting, given: Sequence[Expr]) -> bool:
    return has_no_value(written, _Reductions(situation, setting, given).leaf, given)


def situation_place(tree: Node, situation: Situation, setting: Setting) -> Place:
    """Concrete vectors give the paths that refute a limit."""
    held = symbols(setting)
    given = as_claims(setting.conditions, held)
    values, resolved = _Reductions(situation, setting, given), setting.resolved(tree)
    leaves, value, plain = values.leaf, following(resolved, values.leaf), inlined(tree)

    def near(case: SolverCase) -> Behaviour:
        moving = [node for node in outer_reductions(plain) if node.reads & set(map(str, situation.entries))]
        # The limits that a measure takes inside `at` need not be among those of the plain substitution.
        is_plain = plain is tree or not _is_singular(plain, situation, setting, given)
        if is_plain and _are_continuous(moving, setting):
            found = _if_confined(plain, value(case), {u: leaves(u) for u in moving}, leaves, setting, case)
            if found.exists:
                return found
        spelt = unrolled(resolved, [Run(_entry(X, k), _entry(Y, k)) for k in range(len(_STILL))], setting)
        limits = ((route.words, along(spelt, route, held, case)) for route in _rays(situation, setting))
        return judge(limits, lambda ends: len(ends) > 1 and _span_range(tree, ends, setting, case), case)

    with suppress(NoValue):
        cases(value, given)  # Only what the value needs is said to be assumed.
    assumed, both_empty = tuple(values.assumed), situation is SITUATIONS["xy"]
    named = Limit(situation.where, meaning=situation.meaning, assumes=assumed, both_empty=both_empty)
    reason = DEFINED_THERE, ""
    if _is_singular(plain, situation, setting, given):
        reason = format_fault(plain, leaves, given) or "A term is indeterminate", _rule(tree)
    return Place(with_value(named, *reason, value, given), near, given)


def _are_continuous(reductions: Sequence[Node], setting: Setting) -> bool:
    return all(setting.facts(u).is_finite and not any(v.op in JUMPS for v in walk(u)) for u in reductions)


def _if_confined(
    tree: Node, end: Expr, targets: Targets, held: Leaves, setting: Setting, case: SolverCase
) -> Behaviour:
    """The limit exists if the tree tends to this end however the reductions move, each on its own.

    This over-approximates the paths of vectors, so it can prove a limit and never refute one.
    """
    moves = {
        node: Move(target, (1, 0) if target == 0 and setting.facts(node).signs <= NONNEGATIVE else (1, -1, 0))
        for node, target in targets.items()
    }
    exists = end is not nan and confinement(tree, moves, held, case)([end])
    return Behaviour(True, (end, end)) if exists else Behaviour()


def _span_range(tree: Node, values: Sequence[Expr], setting: Setting, case: SolverCase) -> bool:
    """No limit lies outside the range of the measure itself."""
    ends = _range(tree, setting)
    return all(end.is_number for end in ends) and is_between([Outcome((), end) for end in ends], values, case)


@cache
def _range(tree: Node, setting: Setting) -> tuple[Expr, ...]:
    return tuple(questions.bounds(tree, setting))


def _entry(vector: Node, place: int) -> Node:
    return parameter(f"{vector.value}[{place}]")


def _rays(situation: Situation, setting: Setting) -> Iterator[Route]:
    scale = Scale()
    directions = [step for step in _DIRECTIONS if setting.domain == "real" or min(step) >= 0]
    if len(situation.entries) == 2:
        steps = [(_SOME, step) for step in directions] + [((1, 0, 0), (0, 0, 1)), (_SOME, _STILL)]
    else:
        steps = [(step, _STILL) if X in situation.entries else (_STILL, step) for step in directions]
    for pair in steps:
        rows = list(zip((X, Y), situation.example, pair, strict=True))
        values = {
            _entry(vector, place): start[place] + step[place] * scale.symbol
            for vector, start, step in rows
            for place in range(len(start))
        }
        words = ", ".join(f"{vector} = {_format_ray(start, step)}" for vector, start, step in rows)
        yield Route(f"{words} as t falls to 0", values, (scale,))


def _format_ray(start: Vector, step: Vector) -> str:
    return str(start) if not any(step) else f"{start} + t*{step}" if any(start) else f"t*{step}"


def _reduction_places(tree: Node, listed: Node, setting: Setting, given: Sequence[Expr]) -> Iterator[Place]:
    """The singularities outside the reductions that no situation covers."""
    plain = setting.resolved(tree.args[0] if tree.op is Op.DEFINED else tree)
    outermost = walk(plain, stop=lambda node: node.op is Op.RARE or node.op in REDUCTIONS)
    for guarded in (node for node in outermost if node.op is Op.RARE):
        singular, _, written = guarded.args
        for zeros in singular_zeros(singular, outer_reductions(written), listed, setting):
            found = _reduction_place(tree, written, dict.fromkeys(zeros, S.Zero), setting, given)
            yield (
                found if guarded is plain and not has_closures(tree) else Place(found.limit)
            )  # It is only a part, as of a comparison.
        for further, where in further_conditions(singular, symbols(setting), given):
            limit = _reduction_place(tree, written, {}, setting, [*given, further]).limit
            if has_closures(tree) and limit.value is nan:
                # Soft counts are not negative, which their sums do not show. So no pair may be like this.
                parts = (*listed.args, listed) if listed.op is Op.OR else (listed,)
                if any(LemmaProver(setting).holds(implies(singular, part)) for part in parts):
                    continue
                raise SimdslError(_OWN_LIMITS)
            yield Place(replace(limit, where=where))


def _reduction_place(
    tree: Node, written: Node, zeros: Targets, setting: Setting, given: Sequence[Expr]
) -> Place:
    leaves = symbols(setting, zeros)
    value, fault = following(setting.resolved(tree), leaves), format_fault(written, leaves, given)
    limit = with_value(Limit(format_point(zeros)), fault, _rule(tree), value, given)
    if not _are_continuous(outer_reductions(written), setting):
        return Place(limit)
    held = symbols(setting)
    return Place(limit, lambda case: _if_confined(written, value(case), zeros, held, setting, case), given)


def _rule(tree: Node) -> str:
    limit = "the value is its limit as the reductions that are 0 fall to 0"
    return FILLED_IN if tree.op is Op.DEFINED else limit


def _format_tree(tree: Node) -> str:
    """A resolved tree, much as it was written."""

    def step(node: Node, args: list[Node]) -> Node:
        is_guard = node.op is Op.RARE or (node.op is Op.IF and NAN in walk(args[1]))
        return args[2] if is_guard else args[0] if node.op is Op.DEFINED else node.with_args(*args)

    return str(fold(tree, step)).replace("·", "")
