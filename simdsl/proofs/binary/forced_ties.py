"""What the parameters of two equivalent formulas must meet, where no finite set of tables can show it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from simdsl.checker.setting import Fixed, Setting
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import Poly, Term, TooHard, coefficients, members
from simdsl.ir.tree import INF, ONE, ZERO, A, B, C, D, N, Node, number, substitute, variable
from simdsl.proofs.binary.derivatives import derivative, kinks
from simdsl.proofs.binary.layouts import ANY_LENGTHS, PAIR, XY, ZT
from simdsl.proofs.binary.parameters import every, premises, samples
from simdsl.proofs.binary.points import small_points
from simdsl.proofs.binary.rankings import on_tables, ordered_alike
from simdsl.proofs.binary.statement import Need
from simdsl.proofs.signs.proof import cases, implies, is_proved, is_rational
from simdsl.proofs.signs.region import Unknowns

_TRADES = {None: ((A, D), (B, D), (C, D)), "x": ((A, B), (C, D)), "y": ((A, C), (B, D))}
"""One count may grow at another's cost, and the pair stays comparable."""
_POINTS = ((2, 3, 5, 7), (7, 5, 1, 3), (3, 1, 11, 2))
_RESTS = (((1, 0), (0, 1)), ((1, 2), (2, 1)), ((1, 0), (2, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 3)))
_SIZE, _RATIO = variable("m"), variable("u")


def gradient_needs(
    trees: tuple[Node, Node], fixed: Fixed, setting: Setting, given: Unknowns
) -> Iterator[Need]:
    """Their gradients must be parallel, if doubling all counts changes neither's order.

    Otherwise one rises and the other falls between two nearby real tables. These can be chosen with
    denominators that are powers of 2, and doubling then makes them whole.
    """
    written = [_as_written(tree, setting) for tree in trees]
    if any(_seems_to_mind_doubling(tree, setting, given) for tree in trees):
        return
    if not all(_ignores_doubling(tree, setting, given) for tree in written):
        return
    slopes = [[derivative(tree, {up: 1, down: -1}) for tree in written] for up, down in _TRADES[fixed]]
    parallel = [Node(Op.EQ, u[0] * v[1], u[1] * v[0]) for u, v in combinations(slopes, 2)]
    sizes = [Node(Op.ABS, kink) for tree in written for kink in kinks(tree)]
    smooth = [Node(Op.LT, Node(Op.ABS, size), INF) for size in (*written, *sizes, *chain(*slopes))]
    claim = implies([*smooth, *(Node(Op.GT, size, ZERO) for size in sizes)], every(parallel))
    for point in _POINTS:
        reason = (
            f"near large multiples of the table {point}. Doubling all counts changes neither order, and "
            "unless the two gradients are parallel there, one formula rises where the other falls"
        )
        yield Need(substitute(claim, dict(zip(PAIR.counts, map(number, point), strict=True))), reason)


def _as_written(tree: Node, setting: Setting) -> Node:
    return substitute(replace(setting, defined_only=True).resolved(tree), {N: Node(Op.ADD, A, B, C, D)})


def _seems_to_mind_doubling(tree: Node, setting: Setting, given: Unknowns) -> bool:
    rows = small_points(4) + 1
    for values in samples(setting, given)[:2]:
        plain, doubled = (
            on_tables(tree, rows * k, replace(setting, defined_only=True), values) for k in (1, 2)
        )
        ordered = doubled[np.argsort(plain)]
        if (np.diff(ordered[np.isfinite(ordered)]) < -1e-6).any():
            return True
    return False


def _ignores_doubling(written: Node, setting: Setting, given: Unknowns) -> bool:
    tables = [{count: ANY_LENGTHS.table(pair)[count] for count in PAIR.counts} for pair in (XY, ZT)]
    plain = [substitute(written, table) for table in tables]
    doubled = [substitute(written, {count: cell * 2 for count, cell in table.items()}) for table in tables]
    conclusion = every([*(Node(Op.EQ, value, value) for value in doubled), ordered_alike(*plain, *doubled)])
    cells = ANY_LENGTHS.counts
    unknowns = replace(given, amounts=cells, nonempty=tuple((cell,) for cell in cells))
    return is_proved(implies([*premises(setting), *(Node(Op.EQ, u, u) for u in plain)], conclusion), unknowns)


def tie_needs(trees: tuple[Node, Node], fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Need]:
    """Two rational formulas must change their minds at the same place, as two large counts trade.

    One table shares m between two counts in the ratio u, another equally, and the rest are small. For large
    m, each formula orders the two by the sign of a polynomial in u. If these differ strictly at some u, they
    do at a rational u too, and some large m makes the tables whole. The u to try lies between their roots.
    """
    unknowns = replace(given, amounts=(_SIZE, _RATIO), nonempty=((_SIZE,), (_RATIO,)))
    written = [_as_written(tree, setting) for tree in trees]
    for up, down in _TRADES[fixed] if all(map(is_rational, written)) else ():
        rest = [count for count in PAIR.counts if count not in (up, down)]
        for small, other in _RESTS:
            if fixed and sum(small) != sum(other):
                continue
            first = {
                up: _SIZE * _RATIO / (_RATIO + 1),
                down: _SIZE / (_RATIO + 1) + (sum(other) - sum(small)),
            }
            first |= dict(zip(rest, map(number, small), strict=True))
            second = {up: _SIZE / 2, down: _SIZE / 2} | dict(zip(rest, map(number, other), strict=True))
            gaps = [substitute(tree, first) - substitute(tree, second) for tree in written]
            with suppress(TooHard):
                places = f"({rest[0]}, {rest[1]}) = {small} against {other}"
                yield Need(
                    _no_inversion(gaps, unknowns), f"for {places}, in every ratio of large {up} and {down}"
                )


def _no_inversion(gaps: list[Node], unknowns: Unknowns) -> Node:
    leaf, *others = cases(every(Node(Op.EQ, gap, gap) for gap in gaps), unknowns, may_split=False, effort=10)
    if others or leaf.case.live or leaf.assumptions:
        raise TooHard
    [size], [ratio] = (members(leaf.case.region.mask([unknown])) for unknown in (_SIZE, _RATIO))
    leading: list[Poly] = []
    for value in map(leaf.values, gaps):
        if not isinstance(value, Term) or not value.top:
            raise TooHard
        top, bottom = (list(coefficients(poly, size).values())[-1] for poly in (value.top, value.bottom))
        leading.append(top * bottom)
    product = leading[0] * leading[1]
    lines = [coefficients(factor, ratio) for factor, _ in product.factor()[1] if factor.degrees()[ratio] == 1]
    roots = [leaf.case.atoms.tree(Term(-line[0], line[1])) for line in lines if 0 in line]
    sign = leaf.case.atoms.tree(Term(product))
    inverted = Node(Op.AND, Node(Op.LT, ZERO, _RATIO), Node(Op.LT, _RATIO, INF), Node(Op.LT, sign, ZERO))
    trials = [ONE, *((one + other) / 2 for one, other in combinations(roots, 2))]
    return every(Node(Op.NOT, substitute(inverted, {_RATIO: trial})) for trial in trials)
