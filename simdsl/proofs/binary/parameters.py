"""Conditions on free parameters: values that meet them, and their shortest form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import permutations, starmap
from random import Random
from typing import Any

import sympy

from simdsl.checker.polynomials import Poly, powers
from simdsl.checker.regions import Region
from simdsl.checker.signs import Leaf
from simdsl.ir.facts import ANY, NULL, Signs
from simdsl.ir.logic import eq, every, gt, implies, some
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.symbols import ONE, ZERO, N
from simdsl.ir.sympy_form import from_sympy, to_sympy
from simdsl.ir.tree import Node, number, parameter, parameters_of, substitute, variable
from simdsl.proofs.common.exact import Undecided
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.replay import evaluate, is_true
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.signs.unknowns import EFFORT, Unknowns, cases, is_proved, is_rational, point_in

Cube = dict[Node, Signs]
"""A conjunction: the signs that each of some expressions in the parameters may have."""

LARGE = variable("m")

_PLAIN = tuple(map(Fraction, ("2", "1/2", "3", "1", "1/3", "5", "1/4", "3/2")))
_EXTREME = (*_PLAIN[:4], *map(Fraction, ("1/1000", "1/20", "20", "1000")))
_SAMPLES = 6
_EFFORT = 400
_MOST_CUBES = 60
_LARGEST_ELIMINATED = 80
_RELATIONS = {(-1,): Op.LT, (0,): Op.EQ, (1,): Op.GT, (-1, 0): Op.LE, (0, 1): Op.GE, (-1, 1): Op.NE}


def with_large(unknowns: Unknowns) -> Unknowns:
    """These parameters, and the count LARGE, which is taken to exceed every expression in them."""
    return replace(unknowns, counts=(LARGE,), nonempty=((LARGE,),), large=LARGE)


def _premise(condition: Node, setting: Setting) -> Node:
    """True where a condition on the parameters has a value, and holds."""
    resolved = Setting(positive=setting.positive).resolved(condition)
    # The rule for 0/0 tests which counts are 0. Any table will do here.
    return gt(substitute(resolved, dict.fromkeys(CELLS, ONE) | {N: number(len(CELLS))}), 0)


def premises(setting: Setting) -> Node:
    return every(*(_premise(condition, setting) for condition in setting.conditions))


def always(claim: Node, setting: Setting, unknowns: Unknowns, effort: int = EFFORT) -> bool:
    """Whether it is proved for all parameters that meet the conditions."""
    return is_proved(implies(premises(setting), claim), unknowns, effort)


@lru_cache(maxsize=256)
def samples(setting: Setting, unknowns: Unknowns) -> Sequence[Mapping[str, Fraction]]:
    """Some rational values that meet the conditions, plain ones first."""
    if not unknowns.all:
        return [{}]
    allowed, random, regions = premises(setting), Random(0), list[Region]()
    with suppress(TooHard):
        signs = (some(gt(u, 0), eq(u, 0), gt(0, u)) for u in unknowns.signed)  # So that each sign is tried.
        leaves = cases(every(*signs, allowed), unknowns, effort=_EFFORT)
        regions = [leaf.terms.numbers.region for leaf in leaves if leaf.holds]
    found: list[Mapping[str, Fraction]] = []
    for turn in range(10 * _SAMPLES if regions else 0):
        region = regions[turn % len(regions)]
        sizes = [random.choice(_EXTREME if len(found) > 2 else _PLAIN) for _ in region.values]
        values = {u: value for u, value in point_in(region, sizes).items() if u in unknowns.all}
        sample = {unknown.value: value for unknown, value in values.items()}
        with suppress(Undecided):
            if len(found) < _SAMPLES and sample not in found and is_true(evaluate(allowed, values)):
                found.append(sample)
    return found


def where_true(claim: Node, unknowns: Unknowns) -> list[Cube]:
    """The parameters for which a claim holds, as a disjunction. It may raise `TooHard`."""
    return [_cube(leaf) for leaf in cases(claim, unknowns, may_cut=False, effort=_EFFORT) if leaf.holds]


def _cube(leaf: Leaf) -> Cube:
    case = leaf.terms.numbers

    def literal(poly: Poly, signs: tuple[int, ...]) -> tuple[Node, Signs]:
        """With the term of the first letter positive."""
        first = max(poly.terms, key=lambda u: [powers(u).get(index, 0) for index in poly.variables])
        side = 1 if poly.terms[first] > 0 else -1
        return (poly * side).tree(case.names), frozenset(side * sign for sign in signs)

    return dict(starmap(literal, case.assumed.items()))


def as_claim(cubes: Iterable[Cube]) -> Node:
    return some(*(every(*starmap(_literal, cube.items())) for cube in cubes))


def _literal(expr: Node, signs: Signs) -> Node:
    return Node(_RELATIONS[tuple(sorted(signs))], expr, ZERO)


def shortest(needed: Node, setting: Setting, unknowns: Unknowns) -> Node:
    """A short equivalent in disjunctive normal form. It may raise `TooHard`.

    As in two-level logic minimisation: try the supercube, expand each cube, and drop the redundant ones.
    """

    def follows(cubes: list[Cube], conclusion: Node) -> bool:
        return always(implies(as_claim(cubes), conclusion), setting, unknowns, _EFFORT)

    cubes = where_true(needed, unknowns)
    if len(cubes) > _MOST_CUBES:
        raise TooHard
    if not (cubes := [cube for cube in cubes if not follows([cube], ZERO)]):
        return ZERO
    exact = as_claim(cubes)

    def hull_over(exprs: Iterable[Node]) -> Cube:
        signs = {e: frozenset(s for s in ANY if not follows(cubes, _literal(e, ANY - {s}))) for e in exprs}
        return {expr: possible for expr, possible in signs.items() if possible and possible != ANY}

    hull = hull_over({expr: None for cube in cubes for expr in cube})
    hull |= hull_over({expr: None for expr in _eliminated(hull) if expr not in hull})
    hull = dict(sorted(hull.items(), key=lambda literal: (len(parameters_of(literal[0])), literal[0].size)))
    if follows([hull], exact):
        cubes = [hull]
    for cube in cubes:
        for expr in reversed(list(cube)):
            wider = [{k: v for k, v in cube.items() if k is not expr}]
            if len(cubes) > 1:
                wider += [{**cube, expr: cube[expr] | {s}} for s in (0, 1, -1) if cube[expr] | {s} != ANY]
            widest = next((one for one in wider if one != cube and follows([one], exact)), dict(cube))
            cube.clear()
            cube.update(widest)
    for cube in reversed(list(cubes)):
        if (others := [other for other in cubes if other is not cube]) and follows([cube], as_claim(others)):
            cubes = others
    if not is_rational(condition := as_claim(cubes)) and not follows(cubes, _premise(condition, setting)):
        raise TooHard  # One disjunct is undefined where another holds, and so would be the whole.
    return condition


def _eliminated(cube: Cube) -> Iterator[Node]:
    """The factors of the resultants of each equation with the other polynomials. They may be simpler."""
    polys = {node: to_sympy(node) for node in cube if is_rational(node) and node.size < _LARGEST_ELIMINATED}
    leaves = {symbol: parameter(symbol.name) for poly in polys.values() for symbol in poly.free_symbols}
    for equation, other in permutations(polys, 2):
        shared = sorted(polys[equation].free_symbols & polys[other].free_symbols, key=str)
        if cube[equation] == NULL and shared:
            resultant = sympy.resultant(polys[equation], polys[other], shared[-1])
            yield from (from_sympy(factor, leaves) for factor, _ in sympy.factor_list(resultant)[1])


def solved(condition: Node) -> Node:
    """2*p - 1 == 0 as p == 1/2, in which form a proof can write the number for the parameter."""
    if condition.op is Op.AND:
        return every(*map(solved, condition.args))
    if condition.op is Op.EQ and (form := as_sympy(condition)).lhs.is_Symbol and form.rhs.is_Rational:
        return eq(parameter(form.lhs.name), from_sympy(form.rhs, {}))
    return condition


def as_sympy(condition: Node) -> Any:
    """With positive terms on both sides of each comparison, or solved for its one parameter."""
    if condition.op in (Op.AND, Op.OR):
        return (sympy.And if condition.op is Op.AND else sympy.Or)(*map(as_sympy, condition.args))
    if not condition.args:
        return sympy.true if condition.value else sympy.false
    expr, relation = to_sympy(condition.args[0]), getattr(sympy, str(condition.op).title())
    constant, moving = expr.as_independent(*expr.free_symbols, as_Add=True)
    falling = -sympy.Add(*(term for term in sympy.Add.make_args(moving) if term.could_extract_minus_sign()))
    rising = moving + falling
    if rising != 0 and falling != 0:
        left, right = (rising, falling - constant) if constant < 0 else (rising + constant, falling)
        return relation(left, right, evaluate=False)
    scale, rest = moving.as_content_primitive()
    if rising == 0:
        return relation(constant / scale, -rest, evaluate=False).reversed
    return relation(rest, -constant / scale, evaluate=False)
