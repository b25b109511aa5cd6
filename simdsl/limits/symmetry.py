"""Whether two trees have the same values, as their normal forms show. False may mean "not shown"."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

from simdsl.ir import functions
from simdsl.ir.facts import NONZERO, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import (
    IDENTICAL,
    NAN,
    ZERO,
    Node,
    X,
    Y,
    at_entry,
    fold,
    parameters_of,
    substitute,
    swapped,
    uses_vectors,
    walk,
)
from simdsl.limits.resolution import AHEAD, resolve_plainly

Monomial = tuple[int, ...]
"""Numbered atoms, sorted, with repeats."""
Term = tuple[Monomial, Fraction | int]
Polynomial = tuple[Term, ...]

_MOST_TERMS = 256
_MOST_STEPS = 20_000
_MIRRORED = {Op.GT: Op.LT, Op.GE: Op.LE}
# Stand-ins for two entries that are not 0, and differ.
_U, _V = Node(Op.HELD, X), Node(Op.HELD, Y)
_ENTRIES = ((ZERO, ZERO), (ZERO, _V), (_U, ZERO), (_U, _U), (_U, _V))
_DIFFERENT = {Node(Op.EQ, _U, _V): ZERO, Node(Op.EQ, _V, _U): ZERO}


class _Form(NamedTuple):
    value: Polynomial
    partial: frozenset[Polynomial] = frozenset()
    """The parts that can be undefined: u - u is 0 only where u has a value."""
    is_finite: bool = True
    """Products do not distribute over sums of infinities."""


def is_symmetric(tree: Node) -> bool:
    """Whether a formula stays the same with the objects exchanged, wherever it takes no limit."""
    make_room_for(tree.depth)
    normal = _NormalForms(_Atoms(), {})
    return normal.of(tree) == normal.of(swapped(tree))


def are_mirror_images(first: Node, second: Node) -> bool:
    """Whether one resolved tree gives what the other does with the objects exchanged."""
    if first is second:  # Identical objects are the same pair either way round.
        first = second = substitute(first, {IDENTICAL: ZERO})
    return are_equal(first, swapped(second))


def are_equal(first: Node, second: Node) -> bool:
    """For resolved trees. Where their forms differ, it splits cases on a condition."""
    make_room_for(max(first.depth, second.depth))
    atoms, first, second = _Atoms(), fold(first, _without_root), fold(second, _without_root)
    cases: list[dict[Polynomial, bool]] = [{}]
    while cases:
        normal = _NormalForms(atoms, assumed := cases.pop())
        if normal.of(first) != normal.of(second):
            if normal.open_condition is None or atoms.steps > _MOST_STEPS:
                return False
            cases += ({**assumed, normal.open_condition: holds} for holds in (True, False))
    return True


def _without_root(node: Node, args: list[Node]) -> Node:
    """So that a norm and its sum are 0 in the same cases."""
    if node.op is Op.EQ and args[0].op is SQRT and args[1] is ZERO:
        args[0] = args[0].args[0]
    return node.with_args(*args)


def _polynomial(terms: Iterable[Term]) -> Polynomial:
    """Whole coefficients are ints, since polynomials are keys and a Fraction is slow to hash."""
    total: dict[Monomial, Fraction | int] = defaultdict(int)
    for monomial, coefficient in terms:
        total[monomial] += coefficient
    return tuple(sorted((m, c.numerator if c.denominator == 1 else c) for m, c in total.items() if c))


def _constant(value: Fraction | int) -> Polynomial:
    return _polynomial([((), value)])


def _value_of(form: _Form) -> Fraction | None:
    if form.partial or any(monomial for monomial, _ in form.value):
        return None
    return Fraction(form.value[0][1] if form.value else 0)


def _scaled(u: Polynomial, factor: Fraction | int) -> Polynomial:
    return _polynomial((monomial, coefficient * factor) for monomial, coefficient in u)


def _unsigned(u: Polynomial) -> tuple[int, Polynomial]:
    return (-1, _scaled(u, -1)) if u and u[0][1] < 0 else (1, u)


class _Atoms:
    def __init__(self) -> None:
        self.numbers: dict[tuple[object, ...], int] = {}
        self.vectors: set[int] = set()
        self.steps = 0

    def __call__(self, *key: object, vector: bool = False) -> Polynomial:
        atom = self.numbers.setdefault(key, len(self.numbers))
        if vector:
            self.vectors.add(atom)
        return (((atom,), 1),)


class _NormalForms:
    """Polynomials over atoms. Nothing cancels between a divisor and the rest, so domains are kept."""

    def __init__(self, atoms: _Atoms, assumed: Mapping[Polynomial, bool]) -> None:
        self._atom, self._assumed = atoms, assumed
        self.of = cache(self._of)
        self.open_condition: Polynomial | None = None
        """The first comparison that a branch hangs on, and that is not assumed."""

    def _of(self, node: Node) -> _Form:
        self._atom.steps += 1
        if node.op in CHOICES:
            return self._chosen(node)
        if node.op in REDUCTIONS and any(part.op is Op.RARE and part.is_vector for part in walk(node)):
            facts = Facts({_U: NONZERO, _V: NONZERO}, overflow=False)
            terms = (substitute(at_entry(node.args[0], *entries), _DIFFERENT) for entries in _ENTRIES)
            form = self._opaque(node, [self.of(simplify(term, facts)) for term in terms])
        elif node.op in TRUTHS:
            form = self._claim(node, list(map(self.of, node.args)))
        else:
            form = self._arithmetic(node, list(map(self.of, node.args)))
        if form.value in self._assumed:
            return _Form(_constant(self._assumed[form.value]))
        is_zero = self._assumed.get(self._claim(Node(Op.EQ), [form, _Form(())]).value)
        return _Form(()) if is_zero else form

    def _chosen(self, node: Node) -> _Form:
        condition = self.of(node.args[0])
        if (truth := _value_of(condition)) is not None:
            return self.of(node.args[1 if truth else 2])
        if self.open_condition is None and not node.args[0].is_vector:
            claims = walk(node.args[0], stop=lambda part: part.op not in LOGIC)
            forms = (self.of(claim) for claim in claims if claim.op in COMPARISONS)
            self.open_condition = next((u.value for u in forms if _value_of(u) is None), None)
        return self._opaque(node, [condition, *map(self.of, node.args[1:])])

    def _claim(self, node: Node, args: list[_Form]) -> _Form:
        values = list(map(_value_of, args))
        if None not in values:
            return _Form(_constant(by_meaning(node.op, values)))
        if node.op in (Op.AND, Op.OR):
            if any(value is not None and bool(value) == (node.op is Op.OR) for value in values):
                return _Form(_constant(node.op is Op.OR), frozenset().union(*(arg.partial for arg in args)))
            args = [arg for arg, value in zip(args, values, strict=True) if value is None]
        if node.op in (Op.EQ, Op.NE) and args[0] == args[1] and not args[0].partial:
            return _Form(_constant(node.op is Op.EQ))
        if node.op in _MIRRORED:
            return self._opaque(Node(_MIRRORED[node.op], *node.args), args[::-1])
        return self._opaque(node, args, commutes=node.op in (Op.AND, Op.OR, Op.EQ, Op.NE))

    def _opaque(self, node: Node, args: list[_Form], *, commutes: bool = False) -> _Form:
        key = frozenset((arg, args.count(arg)) for arg in args) if commutes else tuple(args)
        atom = self._atom(Op.IF if node.op is Op.RARE else node.op, node.value, key, vector=node.is_vector)
        is_partial = node.op in (Op.NAN, Op.DEFERRED, Op.PART) or any(arg.partial for arg in args)
        is_finite = node.op not in (Op.INF, Op.DEFERRED, Op.PART) and all(arg.is_finite for arg in args)
        return _Form(atom, frozenset([atom] if is_partial else []), is_finite)

    def _arithmetic(self, node: Node, args: list[_Form]) -> _Form:
        if not all(arg.is_finite for arg in args):
            form = self._opaque(node, args, commutes=node.op in (Op.ADD, Op.MUL, Op.MIN, Op.MAX))
            return form._replace(partial=frozenset([form.value]))
        if node.op is Op.NUMBER:
            return _Form(_constant(node.value))
        if not args or node.op in (Op.DEFINED, Op.DEFERRED, Op.VIEW):
            return self._opaque(node, args)
        value = self._value(node, [arg.value for arg in args])
        partial = {part for arg in args for part in arg.partial}
        if node.op is Op.DIV:
            partial.update(self._factors(node.args[1]))
        elif isinstance(node.op, Function) or (node.op is Op.POW and not _is_natural(node.args[1])):
            partial.add(_unsigned(value)[1])
            if isinstance(node.op, Function) and node.op.pole_at_zero:
                partial.update(self._factors(node.args[0]))
        return _Form(value, frozenset(partial))

    def _factors(self, node: Node) -> list[Polynomial]:
        if node.op in (Op.MUL, Op.DIV):
            return [factor for arg in node.args for factor in self._factors(arg)]
        return [] if _value_of(self.of(node)) else [_unsigned(self.of(node).value)[1]]

    def _value(self, node: Node, args: list[Polynomial]) -> Polynomial:
        op, vector = node.op, node.is_vector
        match op:
            case Op.ADD:
                return _polynomial(term for arg in args for term in arg)
            case Op.NEG:
                return _scaled(args[0], -1)
            case Op.MUL:
                return self._product(args, vector)
            case Op.DIV if divisor := _value_of(self.of(node.args[1])):
                return _scaled(args[0], 1 / divisor)
            case Op.DIV:
                sign, unsigned = _unsigned(args[1])
                inverse = self._atom("inverse", unsigned, vector=node.args[1].is_vector)
                return self._product([args[0], _scaled(inverse, sign)], vector)
            case Op.POW if _is_natural(node.args[1]):
                sign, base = _unsigned(args[0])
                power = int(node.args[1].value)
                whole = (
                    self._product([base] * power, vector)
                    if power <= 4
                    else self._atom(op, base, power, vector=vector)
                )
                return _scaled(whole, sign**power)
            case Op.SUM:
                return _polynomial(self._summed(monomial, coefficient) for monomial, coefficient in args[0])
            case Op.ABS | functions.COS:
                args = [_unsigned(args[0])[1]]
            case functions.LOG | functions.LOG2 | functions.LOG10 if node.args[0].op is Op.DIV:
                top, bottom = (self.of(arg).value for arg in node.args[0].args)
                atom = self._atom(op, "ratio", *sorted([top, bottom]), vector=vector)
                return _scaled(atom, (top > bottom) - (top < bottom)) or atom
            case Op.MIN | Op.MAX:
                args = sorted(args)
        return self._atom(op, node.value, *args, vector=vector)

    def _product(self, factors: list[Polynomial], vector: bool) -> Polynomial:
        if prod(map(len, factors)) > _MOST_TERMS:
            signs, unsigned = zip(*map(_unsigned, factors), strict=True)
            return _scaled(self._atom(Op.MUL, *sorted(unsigned), vector=vector), prod(signs))
        result = _constant(1)
        for factor in factors:
            result = _polynomial((tuple(sorted(m + k)), c * d) for m, c in result for k, d in factor)
        return result

    def _summed(self, monomial: Monomial, coefficient: Fraction | int) -> Term:
        vectors = self._atom.vectors
        (((total,), _),) = self._atom(Op.SUM, tuple(atom for atom in monomial if atom in vectors))
        return tuple(sorted([total, *(atom for atom in monomial if atom not in vectors)])), coefficient


def _is_natural(node: Node) -> bool:
    return bool(node.op is Op.NUMBER and node.value.denominator == 1 and node.value > 0)


@lru_cache(maxsize=512)
def mirrors(tree: Node) -> bool:
    """Whether it is shown to be symmetric at its limits too."""
    if not (is_symmetric(tree) and uses_vectors(tree)):
        # Of the counts, b and c fall in the same place of the order, unless the objects are identical.
        return is_symmetric(tree)
    if tree.op is Op.DEFINED and not tree.args[1].reads:
        return True  # It takes no limit.
    resolved = resolve_plainly(tree, AHEAD)
    # With a free parameter, a form may be left without the value that it has once that is bound.
    is_open = parameters_of(tree) and any(node.op is Op.RARE and NAN in walk(node) for node in walk(resolved))
    return not is_open and are_mirror_images(resolved, resolved)
