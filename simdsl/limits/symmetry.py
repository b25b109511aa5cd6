"""Whether two trees have the same values, by comparing normal forms. False means "not shown".

A normal form is a polynomial over atoms, which stand for the operations that are not polynomial. Nothing
cancels between a divisor and the rest, so equal forms are also defined at the same points.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from math import prod
from typing import NamedTuple

from simdsl.ir.closures import has_closures, inlined
from simdsl.ir.facts import NONZERO, Facts, whole_exponent
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import CHOICES, COMPARISONS, CONVERSES, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.polynomials import Term, TooHard, members, polynomial_ring, to_flint, variables
from simdsl.ir.rewriter import Rules, U
from simdsl.ir.simplify import simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import IDENTICAL, NAN, ZERO, X, Y, at_entry, swapped, uses_vectors
from simdsl.ir.tree import Node, Operation, parameters_of, substitute, walk
from simdsl.limits.resolution import AHEAD, resolve_plainly

_MOST_TERMS = 256
_MOST_STEPS = 20_000
_RING_SIZES = [32 * 2**k for k in range(9)]
# Stand-ins for two entries that are not 0, and differ.
_U, _V = Node(Op.HELD, X), Node(Op.HELD, Y)
_ENTRIES = ((ZERO, ZERO), (ZERO, _V), (_U, ZERO), (_U, _U), (_U, _V))
_DIFFERENT = {Node(Op.EQ, _U, _V): ZERO, Node(Op.EQ, _V, _U): ZERO}
_WITHOUT_ROOTS = Rules((Node(Op.EQ, Node(SQRT, U), ZERO), Node(Op.EQ, U, ZERO)))
"""So that a norm and its sum are 0 in the same cases."""
_UNKNOWN = (Op.DEFERRED, Op.MEAN, Op.PART)
"""They may be infinite or undefined."""
_COMMUTING = frozenset({Op.ADD, Op.MUL, Op.MIN, Op.MAX, Op.AND, Op.OR, Op.EQ, Op.NE})


def is_symmetric(tree: Node) -> bool:
    """Whether a formula stays the same with the objects exchanged, wherever it takes no limit."""
    tree = inlined(tree)
    return _have_one_form(tree, swapped(tree), most_steps=0)


def are_mirror_images(first: Node, second: Node) -> bool:
    """Whether one resolved tree gives what the other does with the objects exchanged."""
    if first is second:  # Identical objects are the same pair either way round.
        first = second = substitute(first, {IDENTICAL: ZERO})
    return are_equal(first, swapped(second))


def are_equal(first: Node, second: Node) -> bool:
    """For resolved trees."""
    return _have_one_form(_WITHOUT_ROOTS.rewrite(first), _WITHOUT_ROOTS.rewrite(second), _MOST_STEPS)


def _have_one_form(first: Node, second: Node, most_steps: int) -> bool:
    """Where the forms differ, it splits cases on a condition, until the steps are spent."""
    make_room_for(max(first.depth, second.depth))
    least = len(set(walk(first)))
    for atoms in (_AtomTable(size) for size in _RING_SIZES if size >= min(least, _RING_SIZES[-1])):
        cases: list[tuple[dict[Term, bool], int]] = [({}, 0)]
        with suppress(TooHard):  # The ring is too small.
            while cases:
                assumed, needed = cases.pop()
                atoms.keep(needed)
                normal = _NormalForms(atoms, assumed)
                if normal(first) != normal(second):
                    if normal.open_condition is None or atoms.steps > most_steps:
                        return False
                    condition, needed = normal.open_condition
                    cases += (({**assumed, condition: holds}, needed) for holds in (True, False))
            return True
    return False


class _Form(NamedTuple):
    value: Term
    partial: frozenset[Term] = frozenset()
    """The parts that can be undefined: u - u is 0 only where u has a value."""
    is_finite: bool = True
    """Products do not distribute over sums of infinities."""

    @property
    def constant(self) -> Fraction | None:
        return None if self.partial or len(self.value.top) > 1 else self.value.constant


def _key(op: Operation, args: Sequence[object]) -> tuple[object, ...]:
    return op, frozenset((arg, args.count(arg)) for arg in args) if op in _COMMUTING else tuple(args)


def _unsigned(u: Term) -> tuple[int, Term]:
    return (-1, -u) if u.top.leading_coefficient() < 0 else (1, u)


@lru_cache(maxsize=256)
def _terms_by_case(reduction: Node) -> tuple[Node, ...]:
    """A term with guards, specialised to each pattern of zero and equal entries that they test."""
    if not any(part.op is Op.RARE and part.is_vector for part in walk(reduction)):
        return reduction.args
    facts = Facts({_U: NONZERO, _V: NONZERO}, overflow=False)
    terms = (substitute(at_entry(reduction.args[0], *entries), _DIFFERENT) for entries in _ENTRIES)
    return tuple(simplify(term, facts) for term in terms)


class _AtomTable:
    """A variable for each key. A ring has a fixed number of them, and all its operations pay for each."""

    def __init__(self, size: int) -> None:
        self.ring = ring = polynomial_ring(size)
        self.steps = 0
        # Every case meets the same terms, and a new one takes time in proportion to the ring to hash.
        self.constant = cache(lambda value: Term(ring.constant(to_flint(value))))
        self.variable = cache(lambda index: Term(ring.gen(index)))
        self.combined: Callable[..., Term] = cache(lambda op, *terms: by_meaning(op, terms))
        self.known: dict[tuple[object, ...], Term] = {}
        self.vectors = 0
        self.zero_tests: dict[Term, _Form] = {}
        """The atom of each comparison `u == 0`, with u."""

    def __call__(self, *key: object, vector: bool = False) -> Term:
        if key not in self.known:
            if (index := len(self.known)) == self.ring.nvars():
                raise TooHard
            self.known[key] = self.variable(index)
            if vector:
                self.vectors |= 1 << index
        return self.known[key]

    def keep(self, count: int) -> None:
        """Free all but the first variables, for the next case."""
        self.known = dict(islice(self.known.items(), count))
        self.vectors &= (1 << count) - 1
        kept = set(self.known.values())
        self.zero_tests = {atom: form for atom, form in self.zero_tests.items() if atom in kept}


class _NormalForms(Arithmetic[_Form]):
    def __init__(self, atoms: _AtomTable, assumed: Mapping[Term, bool]) -> None:
        super().__init__()
        self._atom, self._assumed = atoms, assumed
        self._zeros = [form for claim, form in atoms.zero_tests.items() if assumed.get(claim)]
        self.open_condition: tuple[Term, int] | None = None
        """The first undecided comparison that a branch hangs on, and the number of atoms up to it."""

    def _constant(self, value: Fraction | int) -> _Form:
        return _Form(self._atom.constant(value))

    def operands(self, node: Node) -> tuple[Node, ...]:
        if node.op in CHOICES:
            if (truth := self(node.args[0]).constant) is not None:
                return (node.args[1 if truth else 2],)
            if self.open_condition is None and not node.args[0].is_vector:
                claims = walk(node.args[0], stop=lambda part: part.op not in LOGIC)
                forms = (self(claim) for claim in claims if claim.op in COMPARISONS)
                undecided = ((u.value, len(self._atom.known)) for u in forms if u.constant is None)
                self.open_condition = next(undecided, None)
        return _terms_by_case(node) if node.op in REDUCTIONS else node.args

    def apply(self, node: Node, args: list[_Form]) -> _Form:
        self._atom.steps += 1
        if node.op in CHOICES:
            return args[0] if len(args) == 1 else self._opaque(node, args, Op.IF)
        if len(args) != len(node.args):
            form = self._opaque(node, args)
        else:
            form = self._claim(node, args) if node.op in TRUTHS else self._arithmetic(node, args)
        if node.op in COMPARISONS and form.value in self._assumed:
            return self._constant(self._assumed[form.value])
        return self._constant(0) if form in self._zeros else form

    def _claim(self, node: Node, args: list[_Form]) -> _Form:
        op, values = node.op, [arg.constant for arg in args]
        if None not in values:
            return self._constant(by_meaning(op, values))
        if op in (Op.AND, Op.OR):
            if any(value is not None and bool(value) == (op is Op.OR) for value in values):
                partial = frozenset().union(*(arg.partial for arg in args))
                return self._constant(op is Op.OR)._replace(partial=partial)
            args = [arg for arg, value in zip(args, values, strict=True) if value is None]
        if op in (Op.EQ, Op.NE) and args[0] == args[1] and not args[0].partial:
            return self._constant(op is Op.EQ)
        if op in (Op.GT, Op.GE):
            return self._opaque(node, args[::-1], CONVERSES[op])
        form = self._opaque(node, args)
        if op is Op.EQ and 0 in values:
            self._atom.zero_tests[form.value] = args[values.index(None)]
        return form

    def _opaque(self, node: Node, args: list[_Form], op: Operation | None = None) -> _Form:
        atom = self._atom(node.value, *_key(op or node.op, args), vector=node.is_vector)
        is_partial = node.op in (Op.NAN, *_UNKNOWN) or any(arg.partial for arg in args)
        is_finite = node.op not in (Op.INF, *_UNKNOWN) and all(arg.is_finite for arg in args)
        return _Form(atom, frozenset([atom] if is_partial else []), is_finite)

    def _arithmetic(self, node: Node, args: list[_Form]) -> _Form:
        op = node.op
        if not all(arg.is_finite for arg in args):
            form = self._opaque(node, args)
            return form._replace(partial=frozenset([form.value]))
        if op is Op.NUMBER:
            return self._constant(node.value)
        if not args or op in (Op.DEFINED, Op.DEFERRED, Op.MEAN, Op.VIEW):
            return self._opaque(node, args)
        value = self._value(node, [arg.value for arg in args])
        partial = {part for arg in args for part in arg.partial}
        if op is Op.DIV:
            partial.update(self._factors(node.args[1]))
        elif isinstance(op, Function) or (op is Op.POW and (whole_exponent(node) or 0) <= 0):
            partial.add(_unsigned(value)[1])
            if isinstance(op, Function) and is_logarithm(op):
                partial.update(self._factors(node.args[0]))
        return _Form(value, frozenset(partial))

    def _factors(self, node: Node) -> list[Term]:
        if node.op in (Op.MUL, Op.DIV):
            return [factor for arg in node.args for factor in self._factors(arg)]
        return [] if self(node).constant else [_unsigned(self(node).value)[1]]

    def _value(self, node: Node, args: list[Term]) -> Term:
        op, vector = node.op, node.is_vector
        match op:
            case Op.ADD | Op.NEG:
                return self._atom.combined(op, *args)
            case Op.MUL:
                return self._product(args, vector)
            case Op.DIV if self(node.args[1]).constant:
                return self._atom.combined(op, *args)
            case Op.DIV:
                sign, divisor = _unsigned(args[1])
                inverse = self._atom("inverse", divisor, vector=node.args[1].is_vector)
                return self._product([args[0], inverse, self._atom.constant(sign)], vector)
            case Op.POW if (power := whole_exponent(node) or 0) > 0:
                if power <= 4:
                    return self._product([args[0]] * power, vector)
                sign, base = _unsigned(args[0])
                return self._atom(op, base, power, vector=vector) * int(sign**power)
            case Op.SUM:
                return self._summed(args[0])
            case Op.CUMSUM:
                sign, term = _unsigned(args[0])
                return self._atom(op, term, vector=True) * sign
            case Op.MIN | Op.MAX:
                return self._atom(*_key(op, args), vector=vector)
            case Function() if is_logarithm(op) and node.args[0].op is Op.DIV:
                top, bottom = (self(arg).value for arg in node.args[0].args)
                return self._atom(op, frozenset([top, bottom]), vector=vector) * _unsigned(top - bottom)[0]
        if op is Op.ABS or (isinstance(op, Function) and op.parity == "even"):
            return self._atom(op, _unsigned(args[0])[1], vector=vector)
        return self._atom(op, node.value, *args, vector=vector)

    def _product(self, factors: list[Term], vector: bool) -> Term:
        if prod(len(factor.top) for factor in factors) <= _MOST_TERMS:
            return self._atom.combined(Op.MUL, *factors)
        signs, unsigned = zip(*map(_unsigned, factors), strict=True)
        return self._atom(*_key(Op.MUL, unsigned), vector=vector) * int(prod(signs))

    def _summed(self, term: Term) -> Term:
        """Each monomial's factors that are the same at every entry go outside its sum."""
        total, used, ring = term.top * 0, variables(term.top), self._atom.ring
        vectors, scalars = members(used & self._atom.vectors), members(used & ~self._atom.vectors)
        for powers, coefficient in term.top.terms():
            inside = self._atom(Op.SUM, tuple((index, powers[index]) for index in vectors if powers[index]))
            total += coefficient * inside.top * prod(ring.gen(index) ** powers[index] for index in scalars)
        return Term(total)


@lru_cache(maxsize=512)
def mirrors(tree: Node) -> bool:
    """Whether a formula is shown to be symmetric on all pairs, those at which it takes a limit included."""
    takes_no_limit = tree.op is Op.DEFINED and not tree.args[1].reads
    # Limits over counts send b and c to 0 together, so they keep the symmetry.
    is_as_written = (takes_no_limit or not uses_vectors(tree)) and not has_closures(tree)
    if is_as_written or not is_symmetric(tree):
        return is_symmetric(tree)
    resolved = resolve_plainly(tree, AHEAD)
    return not _is_open(resolved) and are_mirror_images(resolved, resolved)


@lru_cache(maxsize=512)
def inlined_if_equal(tree: Node) -> Node:
    """The formula without `at`, if that is shown to have the same values, limits included."""
    if (plain := inlined(tree)) is tree:
        return tree
    own, other = resolve_plainly(tree, AHEAD), resolve_plainly(plain, AHEAD)
    return plain if not _is_open(own) and (own is other or are_equal(own, other)) else tree


def _is_open(resolved: Node) -> bool:
    """A limit that is nan for a free parameter may get a value, and a one-sided one, once that is bound."""
    lacks_limit = (node.op is Op.RARE and NAN in walk(node) for node in walk(resolved))
    return bool(parameters_of(resolved)) and any(lacks_limit)
