"""What the parameters must meet for two formulas to rank alike.

That may need infinitely many tables. Gradients and ties then give it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from simdsl.ir.logic import defined, eq, every, gt, implies, lt, no
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import Poly, Term, TooHard, coefficients, members
from simdsl.ir.symbols import INF, ONE, A, B, C, D, N
from simdsl.ir.tree import Node, number, substitute, variable
from simdsl.proofs.binary.derivatives import derivative, kinks
from simdsl.proofs.binary.layouts import ANY_LENGTHS, PAIR
from simdsl.proofs.binary.parameters import always
from simdsl.proofs.binary.problem import CountProblem, Necessity
from simdsl.proofs.claims import SameOrder, ordered_alike
from simdsl.proofs.common.claim import XY, ZT
from simdsl.proofs.common.example import Example
from simdsl.proofs.falsify.trials import on_tables, small_points
from simdsl.proofs.signs.proof import cases, is_rational
from simdsl.proofs.signs.region import Unknowns

_TRADES = {None: ((A, D), (B, D), (C, D)), "x": ((A, B), (C, D)), "y": ((A, C), (B, D))}
"""Directions between tables that are compared: one count rises as another falls."""
_POINTS = ((2, 3, 5, 7), (7, 5, 1, 3), (3, 1, 11, 2))
_RESTS = (((1, 0), (0, 1)), ((1, 2), (2, 1)), ((1, 0), (2, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 3)))
"""Values of the two small counts, in one table and in the other."""
_SIZE, _RATIO = variable("m"), variable("u")


class OrderConditions(CountProblem[SameOrder]):
    def necessary_conditions(self, example: Example, turn: int) -> Iterator[Necessity]:
        at_example = super().necessary_conditions(example, turn - 1)
        if all(self.refuted_by(replace(example, parameters=values)) for values in self.samples):
            yield from at_example  # It may rule out all parameters at once.
        if not self.setting.pair_conditions and turn < 2:
            yield from self._shared_ties() if turn else self._parallel_gradients()
        yield from at_example

    @cached_property
    def _written(self) -> list[Node]:
        """The two formulas in a, b, c and d, and nan wherever they would take a limit."""
        resolved = replace(self.setting, defined_only=True).resolved
        return [substitute(resolved(tree), {N: Node(Op.ADD, A, B, C, D)}) for tree in self.claim.measures]

    def _parallel_gradients(self) -> Iterator[Necessity]:
        """The gradients must be parallel, if doubling all counts changes neither order.

        Otherwise one rises and the other falls between two nearby real tables. These can be chosen dyadic,
        and doubling then makes them whole.
        """
        written, trades = self._written, _TRADES[self.claim.fixed]
        if any(map(self._seems_reordered, self.claim.measures)) or not all(map(self._keeps_order, written)):
            return
        slopes = [[derivative(tree, {up: 1, down: -1}) for tree in written] for up, down in trades]
        parallel = [eq(u[0] * v[1], u[1] * v[0]) for u, v in combinations(slopes, 2)]
        sizes = [abs(kink) for tree in written for kink in kinks(tree)]
        smooth = [lt(abs(size), INF) for size in (*written, *sizes, *chain(*slopes))]
        needed = implies(every(*smooth, *(gt(size, 0) for size in sizes)), every(*parallel))
        for point in _POINTS:
            reason = (
                f"near large multiples of the table {point}. Doubling all counts changes neither order, and "
                "unless the two gradients are parallel there, one formula rises where the other falls"
            )
            yield substitute(needed, dict(zip(PAIR.counts, map(number, point), strict=True))), reason

    def _seems_reordered(self, tree: Node) -> bool:
        """Whether doubling all counts seems to change its order."""
        rows, written = small_points(4) + 1, replace(self.setting, defined_only=True)
        for values in self.samples[:2]:
            plain, doubled = (on_tables(tree, rows * k, written, values) for k in (1, 2))
            ordered = doubled[np.argsort(plain)]
            if (np.diff(ordered[np.isfinite(ordered)]) < -1e-6).any():
                return True
        return False

    def _keeps_order(self, written: Node) -> bool:
        """Whether doubling all counts is proved to keep its order."""
        tables = [{count: ANY_LENGTHS.table(pair)[count] for count in PAIR.counts} for pair in (XY, ZT)]
        plain = [substitute(written, table) for table in tables]
        doubled = [substitute(written, {u: cell * 2 for u, cell in table.items()}) for table in tables]
        conclusion = every(*map(defined, doubled), ordered_alike(*plain, *doubled))
        cells = ANY_LENGTHS.counts
        unknowns = replace(self.parameters, amounts=cells, nonempty=tuple((cell,) for cell in cells))
        return always(implies(every(*map(defined, plain)), conclusion), self.setting, unknowns)

    def _shared_ties(self) -> Iterator[Necessity]:
        """Two rational formulas must reverse an order at the same ratio, as two large counts trade.

        One table shares m between two counts in the ratio u, another equally, and the rest are small. For
        large m, each formula orders the two by the sign of a polynomial in u. If these signs are opposite at
        some u, they are at a rational u, and some m makes the tables whole. Try each u between two roots.
        """
        unknowns = replace(self.parameters, amounts=(_SIZE, _RATIO), nonempty=((_SIZE,), (_RATIO,)))
        written, fixed = self._written, self.claim.fixed
        for up, down in _TRADES[fixed] if all(map(is_rational, written)) else ():
            rest = [count for count in PAIR.counts if count not in (up, down)]
            for small, other in _RESTS:
                if fixed and sum(small) != sum(other):
                    continue
                extra = sum(other) - sum(small)
                first = {up: _SIZE * _RATIO / (_RATIO + 1), down: _SIZE / (_RATIO + 1) + extra}
                first |= dict(zip(rest, map(number, small), strict=True))
                second = {up: _SIZE / 2, down: _SIZE / 2} | dict(zip(rest, map(number, other), strict=True))
                gaps = [substitute(tree, first) - substitute(tree, second) for tree in written]
                places = f"({rest[0]}, {rest[1]}) = {small} against {other}"
                reason = f"for {places}, in every ratio of large {up} and {down}"
                with suppress(TooHard):
                    yield _no_inversion(gaps, unknowns), reason


def _no_inversion(gaps: list[Node], unknowns: Unknowns) -> Node:
    """That the two differences do not have opposite signs for large m, at the trial ratios."""
    leaf, *others = cases(every(*map(defined, gaps)), unknowns, may_split=False, effort=10)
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
    inverted = every(lt(0, _RATIO), lt(_RATIO, INF), lt(sign, 0))
    trials = [ONE, *((one + other) / 2 for one, other in combinations(roots, 2))]
    return every(*(no(substitute(inverted, {_RATIO: trial})) for trial in trials))
