"""A family's parameters in terms of a formula's, by comparing coefficients.

Which coefficient answers to which is read from fitted values. So the result is a conjecture, to be proved.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import chain, islice, permutations, product
from math import isclose, isfinite, nan

import sympy
from sympy import S

from simdsl.analysis.calculus.conditions import plain, symbols
from simdsl.analysis.calculus.factoring import factored
from simdsl.analysis.calculus.shortening import for_users, length
from simdsl.analysis.calculus.slopes import shortest_form
from simdsl.ir.closures import inlined
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.sympy_form import Expr, NoValue, form_of, from_sympy
from simdsl.ir.tree import Node, parameter, parameters_of, walk
from simdsl.proofs.common.setting import Setting

_MOST_COEFFICIENTS, _LARGEST_DENOMINATOR, _TOLERANCE = 150, 10_000, 1e-8

Values = Mapping[Node, float]


class _Coefficients:
    """What the data do not enter: parameters, exponents, constant factors, and ratios within each sum."""

    def __init__(self, tree: Node, setting: Setting) -> None:
        self._generic = symbols(setting)
        self.parameters = {node: self._generic(node) for node in map(parameter, parameters_of(tree))}
        self._terms: list[Expr] = []
        forms = [form_of(inlined(tree), cache(self._leaf)), *self._terms]
        found = (coefficient for form in forms for coefficient in self._of(form))
        self.found = list(dict.fromkeys([*self.parameters.values(), *islice(found, _MOST_COEFFICIENTS)]))

    def _leaf(self, node: Node) -> Expr:
        if node.op not in REDUCTIONS:
            return self._generic(node)
        self._terms.append(term := form_of(node.args[0], self._leaf))
        return self._split(factored(term))[0] * self._generic(node)

    def _split(self, form: Expr) -> tuple[Expr, Expr]:
        """Its factors without data, and those with."""
        return tuple(form.as_independent(*form.free_symbols - set(self.parameters.values()), as_Add=False))

    def _of(self, form: Expr) -> Iterator[Expr]:
        if not isinstance(form, sympy.Expr):
            yield from (found for arg in form.args for found in self._of(arg))
            return
        scale, rest = self._split(factored(form))
        yield scale
        for base, exponent in rest.as_powers_dict().items() if rest != 1 else ():
            is_exponential = self._split(base)[1] == 1
            yield from self._of(exponent * sympy.log(base) if is_exponential else S(exponent))
            if not is_exponential:
                yield from self._of_sum(base) if base.is_Add else chain(*map(self._of, base.args))

    def _of_sum(self, total: Expr) -> Iterator[Expr]:
        gathered: dict[Expr, Expr] = defaultdict(int)
        for scale, rest in map(self._split, total.args):
            gathered[rest] += scale
        yield from (one / other for one, other in permutations(dict.fromkeys(gathered.values()), 2))
        yield from (found for form in gathered if not form.is_Atom for found in self._of(form))

    def at(self, form: Expr, values: Values) -> float:
        numbers = {symbol: sympy.Float(values[node]) for node, symbol in self.parameters.items()}
        with suppress(TypeError):
            return float(form.xreplace(numbers))
        return nan


_coefficients = cache(_Coefficients)


def solved(
    family: Node, own: Setting, fits: Sequence[Values], tree: Node, setting: Setting, trials: Sequence[Values]
) -> dict[Node, Node]:
    """The family's unknowns, which have the values `fits` where the tree's have `trials`. Raises NoValue."""
    left, right = _coefficients(family, own), _coefficients(tree, setting)
    given = {form: [right.at(form, trial) for trial in trials] for form in (S.One, sympy.pi, *right.found)}
    fitted = {form: [left.at(form, fit) for fit in fits] for form in left.found if form.free_symbols}
    equations = []
    for (form, values), (other, others) in product(fitted.items(), given.items()):
        if (ratio := _ratio(values, others)) is not None:
            # Many long fractions are near any number, so the plainest equation is the likeliest.
            doubt = 0 if abs(ratio) == 1 else 2 * length(ratio)
            equations.append((doubt + (0 if form.is_Symbol else 3), length(other), form, ratio * other))
    equations.sort(key=lambda equation: equation[:2])
    goals = {symbol: fits[0][node] for node, symbol in left.parameters.items()}
    found: dict[Expr, Expr] = {}
    while goals.keys() - found.keys():
        roots = (
            (unknown, root.xreplace(found))
            for *_, form, value in equations
            for unknown in form.free_symbols - found.keys()
            if form.free_symbols - found.keys() == {unknown}
            for root in _roots(form, unknown, value)
        )
        near = (pair for pair in roots if _is_near(right.at(pair[1], trials[0]), goals[pair[0]]))
        if not (pair := next(near, None)):
            raise NoValue
        found[pair[0]] = pair[1]
    return {node: _as_tree(found[symbol], tree, setting) for node, symbol in left.parameters.items()}


def _is_near(first: float, second: float) -> bool:
    return isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**1.5)


def _ratio(values: Sequence[float], others: Sequence[float]) -> Expr | None:
    """The fraction that takes each of the others to its value, if there is one."""
    if not (others[0] and isfinite(ratio := values[0] / others[0])):
        return None
    fraction = Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR)
    fits = all(_is_near(value, float(fraction) * other) for value, other in zip(values, others, strict=True))
    return S(fraction) if fits else None


def _roots(form: Expr, unknown: Expr, value: Expr) -> list[Expr]:
    if form == unknown:
        return [value]
    with suppress(NotImplementedError):
        roots = sympy.solve(form - (level := sympy.Dummy()), unknown, check=False, simplify=False)
        return [root.xreplace({level: value}) for root in roots]
    return []


def _as_tree(value: Expr, tree: Node, setting: Setting) -> Node:
    """Its sums are spelt as the formula spells them."""
    own = (node for node in walk(tree) if node.op in (Op.ADD, Op.PARAMETER) and not node.reads)
    forms = {plain(form_of(node, symbols(setting))): node for node in own}
    leaves = {form: node for form, node in forms.items() if form.is_Add or node.op is Op.PARAMETER}

    def spellings(form: Expr) -> Iterator[Node]:
        yield from_sympy(for_users(shortest_form(form)), leaves)
        top, bottom = sympy.fraction(for_users(factored(form)))
        for sign in (1, -1) if bottom != 1 else ():
            yield from_sympy(sign * top, leaves) / from_sympy(sign * bottom, leaves)

    found = list(spellings(value))
    is_root = any(power.exp.is_Rational and power.exp.q == 2 for power in value.atoms(sympy.Pow))
    if is_root and not value.is_negative:
        found += [1 / Node(SQRT, square) for square in spellings(value**-2)]
        found += [Node(SQRT, square) for square in spellings(value**2)]
    return min(found, key=lambda node: len(text := str(node)) + 3 * text.count("/") + text.count("."))
