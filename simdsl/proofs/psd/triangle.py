"""Tactics for the triangle inequality.

Sums, maxima, p-norms and subadditive functions keep it. It holds for the root of a cnd kernel, and for the
angle of a psd one. The terms of a reduction are treated like formulas, at one position.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from simdsl.checker import logic, metrics
from simdsl.checker.goals import Goal
from simdsl.ir.functions import FUNCTIONS, SQRT, Function
from simdsl.ir.logic import eq, le, no, on_identical, reductions_in
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import DIST, INF, ONE, PI, TWO, ZERO, N, X, Y, swapped
from simdsl.ir.sympy_form import NoValue
from simdsl.ir.tree import Node, substitute, walk
from simdsl.proofs.falsify.sampler import Sample, close
from simdsl.proofs.falsify.trials import assignments, columns, vectors
from simdsl.proofs.numeric import slopes
from simdsl.proofs.numeric.common_basis import CommonBasis, expanded
from simdsl.proofs.numeric.common_core import as_function_of
from simdsl.proofs.numeric.transforms import ROUND_ENDS, S, applied
from simdsl.proofs.prover import Way, by, prove, tactic
from simdsl.proofs.psd.angles import as_angle
from simdsl.proofs.psd.embedding import cnd_square
from simdsl.proofs.psd.parts import Parts, with_parts

_MANHATTAN = Node(Op.SUM, abs(X - Y))
_BOUNDS = (INF, *ROUND_ENDS[1:])


@tactic("three sides", cost=20)
@with_parts
def on_any_objects(parts: Parts) -> Iterator[Way]:
    yield from parts.closed(lambda _, keep: by(metrics.any_objects, keep=keep))


def seems_to_obey(parts: Parts, term: Node) -> bool:
    entries, times = vectors(parts.setting.domain, 3, 900, False)
    known = {node: np.resize(u, len(times)) for node, u in columns(assignments(parts.setting)).items()}
    samples = [Sample(entries[:, i], entries[:, j], times, known) for i, j in ((0, 2), (0, 1), (1, 2))]
    value = parts.plain(term)
    kept = np.all([u.where(parts.given) & u.is_reliable(value) for u in samples], axis=0)
    xz, xy, yz = (sample(value) for sample in samples)
    with np.errstate(invalid="ignore"):
        fails = np.isnan(xz) | ((xz > xy + yz + 1e-7) & ~close(xz, xy + yz))
    return not (fails & (times > 0))[kept].any()


@tactic("triangle", cost=20)
@with_parts
def by_closure(parts: Parts) -> Iterator[Way]:
    tree = parts.tree
    if tree.reads <= {"n"}:
        yield by(metrics.narrow_range, least=parts.goal.term)
    elif seems_to_obey(parts, parts.goal.term):
        layers = parts.layers()
        if (found := match(abs(U - V), parts.goal.term)) and found[V] is swapped(found[U]):
            yield by(metrics.on_a_line, feature=found[V if "y" in found[U].reads else U])
        yield from _from_terms(parts)
        for core, function in dict.fromkeys([*layers[1:], *parts.layers(tree)[1:]]):  # Or with its guards.
            yield from composed(parts, function, parts.term(core))
        yield from as_angle(parts)
        yield from _at_three_entries(parts) if tree.is_vector else _norm_or_root(parts)
        if not tree.is_vector:
            for function, inner in _implicit(parts, layers):
                yield from composed(parts, function, inner)
            yield from _quotient(parts)
            yield from _at_three_entries(parts)
            yield from _by_exponent(parts)


def _by_exponent(parts: Parts) -> Iterator[Way]:
    """A sum of powers obeys it up to the exponent 1, and its root from there on."""
    for node in reductions_in(parts.tree):
        test = le(1, found[V]) if (found := match(Node(Op.SUM, U**V), node)) else ONE
        if not (test.reads or parts.seems(test) or parts.seems(no(test))):
            yield by(logic.cases, test=test)


def composed(parts: Parts, function: Node, inner: Node, bounds: Iterable[Node] = _BOUNDS) -> Iterator[Way]:
    """As a function of an inner term that obeys it, and that lies between 0 and one of the bounds."""
    goal, value = parts.goal, parts.plain(inner)
    if inner is goal.term or not (parts.seems(le(0, value)) and parts.seems_to_be(applied(function, inner))):
        return
    if not seems_to_obey(parts, inner):
        return
    if simplify(function, parts.facts) is S:
        yield by(logic.equals, old=goal.term, new=inner)
        return
    likely = [bound for bound in bounds if parts.seems(le(value, bound))]
    for most in dict.fromkeys([*likely[:2], *(bound for bound in likely if bound is ONE)]):
        for shape in _shapes(function, most, goal.domain):
            arguments = {**parts.of_letter(function), "inner": inner, "most": most, "shape": shape}
            premises = list(metrics.subadditive(goal, **arguments))  # type: ignore[arg-type]
            if all(map(_seems_of_numbers, premises[: 1 if shape in ("any", "shares") else 2])):
                if not prove(goal.that("triangle", inner)):
                    return
                yield by(metrics.subadditive, **arguments)


def _shapes(function: Node, most: Node, domain: str) -> list[str]:
    """From the likely easiest. It takes a second derivative to get rid of a logarithm."""
    calls = (u for u in walk(function) if isinstance(u.op, Function) and u.op is not SQRT)
    is_algebraic = not any(S.value in u.reads for u in calls)
    by_slope = ["falling ratio", "concave"][:: 1 if is_algebraic else -1]
    direct = ["any"] if most is INF else ["shares", "any"]
    if domain == "binary":  # The direct claim about three rows comes later anyway.
        direct = direct[:1] if is_algebraic else []
    return by_slope + direct


def _seems_of_numbers(premise: object) -> bool:
    assert isinstance(premise, Goal)
    return premise.term is not ZERO and slopes.seems(premise.term, slopes.points_of(premise))


def _implicit(parts: Parts, layers: list[tuple[Node, Node]]) -> Iterator[tuple[Node, Node]]:
    """Through metrics that the formula does not spell out: roots of its parts, and standard ones."""
    core, function = layers[-1]
    if (found := match(Node(Op.SUM, U**V), core)) and (power := found[V]) is not TWO:
        yield applied(function, S**power), parts.term(core ** (ONE / power))
    for part, around in reversed(layers):
        if part.op is FUNCTIONS["asin"]:
            yield applied(around, PI / 2 - S), parts.term(Node(FUNCTIONS["acos"], *part.args))
        elif not any(node.op is SQRT for node in (part, *part.args)) or part is core:
            yield applied(around, S**2), parts.term(Node(SQRT, part))
    if parts.goal.domain != "binary":
        for metric in (_MANHATTAN / N, DIST, *map(_steinhaus, (_MANHATTAN, DIST))):
            if step := as_function_of(metric, core, parts.setting):
                yield applied(function, step), metric


def _steinhaus(norm: Node) -> Node:
    size = substitute(norm, {X - Y: X})
    return Node(Op.IF, eq(norm, 0), ZERO, norm / (norm + (size + swapped(size)) - ZERO))


def _quotient(parts: Parts) -> Iterator[Way]:
    """Steinhaus's transform. The divisor on identical objects is twice the size."""
    for norm in (_MANHATTAN, DIST):
        if parts.goal.term is _steinhaus(norm):
            yield by(metrics.steinhaus, distance=norm, size=substitute(norm, {X - Y: X}), rest=ZERO)
    if (
        parts.goal.domain == "binary"
        or parts.tree.op is not Op.DIV
        or not parts.tree.args[1].reads >= {"x", "y"}
    ):
        return
    of_sums = all(u.op is Op.SUM for u in parts.tree.args)
    top, bottom = (parts.plain(parts.term(u.args[0] if of_sums else u)) for u in parts.tree.args)
    basis = CommonBasis.guessing(parts.setting, "as written")
    with suppress(NoValue):
        size = on_identical(bottom) / TWO
        size = size if of_sums else basis.tree(expanded(basis(simplify(size, parts.facts))))
        rest = top + size + swapped(size) - bottom
        rest = rest if of_sums else basis.tree(expanded(basis(rest)))
        distance, size, rest = (Node(Op.SUM, u) if of_sums else u for u in (top, size, rest))
        if all(seems_to_obey(parts, u) for u in (distance, rest)):
            yield by(metrics.steinhaus, distance=distance, size=size, rest=rest)


def _from_terms(parts: Parts) -> Iterator[Way]:
    """A sum or maximum, of formulas or over the entries."""
    tree = parts.tree
    if found := match(-Node(Op.MINIMUM, U), tree):
        tree = Node(Op.MAXIMUM, -found[U])
    if tree.op in (Op.ADD, Op.MAX) or (tree.op in (Op.SUM, Op.MAXIMUM) and parts.goal.domain != "binary"):
        whole = tree.with_args(*map(parts.term, tree.args))
        if all(seems_to_obey(parts, term) for term in whole.args) and parts.seems_to_be(whole):
            yield by(metrics.sum_or_maximum, whole=whole)


def _norm_or_root(parts: Parts) -> Iterator[Way]:
    tree, total = parts.tree, Node(Op.SUM, U)
    found = match(Node(SQRT, total), tree) or match(total**V, tree)
    if found and parts.goal.domain != "binary":
        term, inverse = found[U], found.get(V, ONE / TWO)
        power = TWO if tree.op is SQRT else term.args[1] if term.op is Op.POW else ONE / inverse
        is_power = term.op is Op.POW and term.args[1] is power
        base = term.args[0] if is_power else term ** (ONE / power)
        size = parts.term(abs(base) if is_power and base.op is not Op.ABS else base)
        is_norm = parts.seems(le(1, power)) and parts.seems(eq(power * inverse, 1))
        if is_norm and seems_to_obey(parts, size):
            yield by(metrics.minkowski, total=Node(Op.SUM, size), exponent=power)
    if square := cnd_square(parts):
        yield by(metrics.schoenberg, square=square)


def _at_three_entries(parts: Parts) -> Iterator[Way]:
    """Each part that reads a whole row, and only one, is a further number for each of the three."""

    def is_feature(node: Node) -> bool:
        reads_row = node in (X, Y) or any(u.op in (*REDUCTIONS, *SCANS) for u in walk(node))
        return node.op is not Op.NEG and len(node.reads & {"x", "y"}) == 1 and reads_row

    found = filter(is_feature, walk(parts.goal.term, lambda u: is_feature(u) or u.op in REDUCTIONS))
    if features := list(dict.fromkeys(swapped(u) if "y" in u.reads else u for u in found)):
        sizes = [u for u in features if parts.seems(le(0, parts.plain(u)))]
        yield by(metrics.three_entries, features=features, sizes=sizes)
