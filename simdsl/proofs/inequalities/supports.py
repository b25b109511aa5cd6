"""A supporting line for a claim about sums, which is Jensen's inequality in general form.

The claim is solved for one sum, as P >= f(U, V, ...). The tangent to f at the sums' own values is linear in
them, so it may hold term by term. Its constant is spread over sums of known size, as sum(x) == 1, or over n.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.ir.symbols import N, X, Y
from simdsl.ir.sympy_form import Expr
from simdsl.ir.tree import Node
from simdsl.proofs.falsify.sampler import Array
from simdsl.proofs.inequalities.entries import form_at
from simdsl.proofs.inequalities.letters import Letters, by_calls, calls_in, collected, solutions, value_at

_SHARES = sorted(
    {Fraction(k, m) for m in range(1, 13) for k in range(-2 * m, 3 * m)}, key=lambda u: u.denominator
)
_WEIGHTS = [Fraction(k, 2) for k in (0, 2, -2, 1, -1, 4, -4)]
_MOST_PARTS, _PLACES = 4, 200
_RATIOS = np.exp(np.concatenate([side * np.geomspace(0.004, 14, 60) for side in (1, -1)]))


class Bound(NamedTuple):
    """That side*(total - value) is not negative."""

    total: Expr
    side: int
    value: Expr


def bounds(margin: Expr, totals: list[Expr], pairs: Letters) -> list[Bound]:
    """The claim solved for each sum that occurs once. Those with the simplest tangents come first."""
    found = []
    for total in totals:
        for value in solutions(margin, sympy.S.Zero, total):
            value = sympy.expand_power_base(value)
            if not value.has(sympy.I, sympy.zoo, sympy.nan) and (side := pairs.sign(total - value)):
                found.append(Bound(total, side, value))

    def cost(bound: Bound) -> tuple[int, ...]:
        slopes = sympy.Tuple(*(bound.value.diff(u) for u in totals))
        roots = sum(not u.exp.is_Integer for u in slopes.atoms(sympy.Pow) if u.free_symbols)
        return len(calls_in(slopes)), roots, len(slopes.free_symbols), sympy.count_ops(slopes)

    return sorted(found, key=cost)


def tangent(bound: Bound, totals: list[Expr]) -> tuple[dict[Expr, Expr], Expr]:
    """Weights for the sums, and a constant: the bound says that the weighted sums add up to at least that."""
    slopes = {u: collected(bound.value.diff(u)) for u in totals if u != bound.total}
    constant = collected(bound.value - sum(k * u for u, k in slopes.items()))
    weights = {bound.total: sympy.S.One} | {u: -k for u, k in slopes.items() if k != 0}
    return {u: bound.side * k for u, k in weights.items()}, bound.side * constant


def spreads(
    terms: Mapping[Node, Expr], constant: Expr, masses: Mapping[Node, Expr], letters: Letters
) -> Iterator[dict[Node, Expr]]:
    """Multiples of x, y or 1 whose sums add up to the constant, and that the weighted terms seem to exceed.

    `masses` has the known values of sum(x) and sum(y), and that of n.
    """
    if X in masses and Y in masses:
        yield from _on_both(terms, constant, masses, letters)
    for unit in (u for u in (X, Y, N) if u in masses):
        share = collected(constant / masses[unit])
        term = 1 if unit is N else letters.symbols[unit]
        if letters.seems_nonnegative(_inside(terms, letters) - share * term):
            yield {unit: share}


def _inside(terms: Mapping[Node, Expr], letters: Letters, *zeros: Node) -> Expr:
    return sum(k * form_at(term, letters.symbols, *zeros) for term, k in terms.items())


def _on_both(
    terms: Mapping[Node, Expr], constant: Expr, masses: Mapping[Node, Expr], letters: Letters
) -> Iterator[dict[Node, Expr]]:
    """A multiple of x - y sums to 0. In the ratio t = x/y, it is the slope of a line below a curve."""
    x, y = letters.symbols[X], letters.symbols[Y]
    scaled = {x: x * masses[X], y: y * masses[Y]}
    curve = _inside(terms, letters).xreplace(scaled) - constant * y
    places = {u: values[:_PLACES, None] for u, values in letters.points.items()}
    with np.errstate(all="ignore"):
        heights = value_at(curve, places | {x: _RATIOS / (1 + _RATIOS), y: 1 / (1 + _RATIOS)})
        chords = np.atleast_2d(heights * (1 + _RATIOS) / (_RATIOS - 1))
    least, most = chords[:, _RATIOS < 1].max(axis=1), chords[:, _RATIOS > 1].min(axis=1)
    least, most = least - 1e-7 * (1 + abs(least)), most + 1e-7 * (1 + abs(most))
    if not (least <= most).all():
        return

    def fitting(base: Expr, parts: list[Expr], weights: Sequence[Sequence[Fraction | int]]) -> Iterator[Expr]:
        values: Array = np.array([(1, *row) for row in weights], float) @ [
            letters(u)[:_PLACES] for u in (base, *parts)
        ]
        fits = ((least <= values) & (values <= most)).all(axis=1)
        for place in np.flatnonzero(fits)[:1]:
            yield base + sum(sympy.Rational(k) * u for k, u in zip(weights[place], parts, strict=True))

    def slopes() -> Iterator[Expr]:
        touching = curve.diff(x).xreplace({x: y}).subs(y, 1)
        at_x, at_y = (_inside(terms, letters, v).xreplace(scaled).subs({x: 1, y: 1}) for v in (Y, X))
        ends = [u for u in (at_x, constant - at_y) if not u.has(sympy.oo, -sympy.oo, sympy.nan)]
        edges = [u for end in ends for u in fitting(end, [constant], [(0,)])]
        plain = by_calls(constant).get(sympy.S.One, sympy.S.Zero)
        parts = [plain, *(k for k in terms.values() if k.free_symbols), sympy.S.One][:_MOST_PARTS]
        mixtures = sorted(product(_WEIGHTS, repeat=len(parts)), key=lambda row: sum(map(bool, row)))
        shares = [(k,) for k in _SHARES]
        if calls_in(constant):  # Its logarithms are easiest to handle if they all go to x, or all to y.
            yield from edges
            yield from (
                u for k in (1, 0) for u in fitting(touching + k * (constant - plain), parts, mixtures)
            )
        yield from fitting(touching, [constant], shares)
        yield from edges
        yield from fitting(touching + (constant - plain) / 2, parts, mixtures)

    for slope in dict.fromkeys(map(collected, slopes())):
        yield {X: collected(slope / masses[X]), Y: collected((constant - slope) / masses[Y])}
