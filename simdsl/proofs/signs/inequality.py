"""A deterministic proof that a formula is never negative, on counts or on vectors.

It counts its steps and calls no solver, so its answer is the same on every machine and under any load, and a
formula may be chosen by it. Unlike `proof`, it never splits a region, and so it finds no strict signs.

The formula becomes a `Term`. Each part that is not algebraic is abstracted to a new variable, parametrised so
that it stays within its known bounds. A polynomial then shows its sign by its coefficients, by its factors,
by squaring a root away, or entry by entry if its variables are sums.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import chain

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.function_trees import domain_ends, image_of
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import CHOICES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.polynomials import (
    Poly,
    Term,
    TooHard,
    coefficients,
    common_sign,
    members,
    polynomial_ring,
    term_tree,
    to_flint,
    to_fraction,
    variables,
)
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.simplify import build, simplify, with_n_as_total
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import NAN, ONE, PI, ZERO, N, X, at_entry, uses_counts
from simdsl.ir.tree import Node, number, parameter, substitute, walk

Bounds = tuple[Node | None, Node | None]
Side = int | None
"""1 if it is never negative, -1 if never positive, 0 if both, and None if neither is shown."""

_MOST_STEPS, _MOST_VARIABLES, _MOST_TERMS, _HIGHEST_POWER = 2000, 64, 500, 8
_ENTRIES = [(parameter(f"x·{k}"), parameter(f"y·{k}")) for k in range(2)]
_ALGEBRAIC = (Op.ADD, Op.MUL, Op.DIV, Op.NEG, Op.ABS, SQRT)
_LOWERED = Rules(
    (
        (Op.ADD, Op.MUL, Op.MIN, Op.MAX),
        lambda node: reduce(node.with_args, node.args) if node.args[2:] else None,
    ),
    (Node(Op.MIN, U, V), (U + V - abs(U - V)) / 2),
    (Node(Op.MAX, U, V), (U + V + abs(U - V)) / 2),
)


def is_never_negative(tree: Node, facts: Facts, most_steps: int = _MOST_STEPS) -> bool:
    """Wherever a tree without views has a value as written, or as a limit over positive counts.

    False means "not shown". The facts give the signs of x, y and the parameters.
    """
    make_room_for(4 * tree.depth)
    tree = with_n_as_total(tree) if uses_counts(tree) else tree
    entries = {entry: facts(X).signs for pair in _ENTRIES for entry in pair}
    try:
        return _Abstraction(facts.given(entries), iter(range(most_steps))).holds(tree)
    except TooHard:
        return False


def between(low: Node, high: Node, name: object) -> Node:
    """A rational parametrisation of the interval from low to high."""
    return (low + high * slack(name)) / (ONE + slack(name))


def slack(name: object) -> Node:
    """A slack variable: any number that is not negative."""
    return abs(Node(Op.PARAMETER, value=(name,)))


def _product(sides: Iterable[Side]) -> Side:
    """It stops at the first that is not shown."""
    product = 1
    for side in sides:
        if side is None:
            return None
        product *= side
    return product


@cache
def _lower_bound(row: Function) -> Node | None:
    """A lower bound on f(U), from a pair in the row's `bounds` that is linear in f."""
    (u, f), ends = polynomial_ring(2).gens(), domain_ends(row)
    for low, high in row.bounds(u, f) if row.bounds and ends else ():
        parts, (end, inward, _) = coefficients(high - low, 1), ends[0]
        if list(parts) == [0, 1] and common_sign(parts[1].compose(to_flint(end.value) + inward * u, f)) > 0:
            return term_tree(Term(-parts[0], parts[1]), [U])
    return None


class _Abstraction(Arithmetic[Term]):
    def __init__(self, facts: Facts, steps: Iterator[int], is_at_entries: bool = False) -> None:
        super().__init__()
        self._facts, self._steps, self._is_at_entries = facts, steps, is_at_entries
        self._ring = polynomial_ring(_MOST_VARIABLES)
        # Later variables take lower indices, and so lead in a division.
        self._unused = list(range(_MOST_VARIABLES))
        self._signed: list[int] = []
        self._radicands: dict[int, Poly] = {}
        self._summands: dict[int, Node] = {}

    def holds(self, tree: Node) -> bool:
        self._count_step()
        tree = simplify(tree, self._facts)
        if tree is NAN or self._facts(tree).signs <= NONNEGATIVE:
            return True
        for node in reversed(list(walk(tree, stop=lambda node: node.op in REDUCTIONS))):
            if node.op in (*CHOICES, Op.DEFINED):
                then, otherwise = (substitute(tree, {node: arm}) for arm in node.args[-2:])
                cases = [then] if node.op is Op.DEFINED else self._given(node.args[0], then)
                return all(self._afresh().holds(case) for case in chain([otherwise], cases))
        term = self(tree)
        return _product(map(self._side, (term.top, term.bottom))) in (0, 1)

    def _given(self, condition: Node, tree: Node) -> Iterator[Node]:
        """For each disjunct of the condition: the tree, with 0 for the parts that then vanish."""
        for way in condition.args if condition.op is Op.OR else [condition]:
            is_guard = way.op is Op.EQ and way.args[1] is ZERO and not uses_counts(tree)
            zeros = self._vanishing(way.args[0]) if is_guard else []
            yield substitute(tree, dict.fromkeys(zeros, ZERO))

    def _vanishing(self, node: Node) -> list[Node]:
        """What is 0, at every entry, if this is 0."""
        is_positive_power = node.op is Op.POW and self._facts(node.args[1]).signs == {1}
        if node.op in (SQRT, Op.ABS) or is_positive_power or (node.op, len({*node.args})) == (Op.MUL, 1):
            parts = [node.args[0]]
        elif node.op in (Op.ADD, Op.MAX, Op.SUM, Op.MAXIMUM) and all(map(self._holds_for_term, node.args)):
            parts = list(node.args)
        else:
            sums = [part for part in node.args if part.op is Op.SUM]
            parts = [part for part in sums if self.holds(part) and self.holds(node * 4 - part)]
        return [node, *(zero for part in parts for zero in self._vanishing(part))]

    def _holds_for_term(self, term: Node) -> bool:
        return self._afresh().holds(at_entry(term, *_ENTRIES[0]))

    def _count_step(self) -> None:
        if next(self._steps, None) is None:
            raise TooHard

    def _afresh(self, *, at_entries: bool = False) -> "_Abstraction":
        return _Abstraction(self._facts, self._steps, self._is_at_entries or at_entries)

    def _new_variable(self) -> int:
        if not self._unused:
            raise TooHard
        return self._unused.pop()

    def operands(self, node: Node) -> tuple[Node, ...]:
        """A node that is abstracted has none."""
        if (lowered := _LOWERED.apply(node)) is not node:
            return (lowered,)
        if node.op is Op.POW and self._is_algebraic(*node.args):
            return (node.args[0] if node.args[1].value.denominator == 1 else Node(SQRT, node.args[0]),)
        is_slack = node.op is Op.ABS and isinstance(node.args[0].value, tuple)
        return node.args if node.op in _ALGEBRAIC and not is_slack else ()

    def apply(self, node: Node, args: list[Term]) -> Term:
        term = self._algebraic(node, *args) if args else self._abstracted(node)
        if max(len(term.top), len(term.bottom)) > _MOST_TERMS:
            raise TooHard
        return term

    def _algebraic(self, node: Node, u: Term, *others: Term) -> Term:
        if node.op in (Op.MIN, Op.MAX):
            return u
        if node.op is Op.ABS:
            return Term(self._size(u.top), self._size(u.bottom))
        if node.op is SQRT:
            return Term(self._root(u.top * u.bottom), self._size(u.bottom))
        if node.op is Op.POW:
            times: int = node.args[1].value.numerator
            if max(len(u.top), len(u.bottom)) ** min(abs(times), 3) > _MOST_TERMS * _HIGHEST_POWER:
                raise TooHard
            return u**times
        return by_meaning(node.op, [u, *others])  # type: ignore[no-any-return]

    def _abstracted(self, node: Node) -> Term:
        if node.op is Op.NUMBER:
            return Term(self._ring.constant(to_flint(node.value)))
        low, high = self._bounds(node)
        if high is not None:
            return self(high - slack(node) if low is None else between(low, high, node))
        if low not in (None, ZERO):
            return self(low + slack(node))
        index = self._new_variable()
        if low is None:
            self._signed.append(index)
        if node.op is Op.SUM or node is N:
            self._summands[index] = node.args[0] if node.args else ONE
        return Term(self._ring.gen(index))

    def _is_algebraic(self, base: Node, exponent: Node) -> bool:
        """Whether it is a small power of the base or its root. Unlike sqrt, a power takes -inf to inf."""
        if exponent.op is not Op.NUMBER or exponent.value * 2 not in range(-16, 17):
            return False
        return exponent.value % 1 == 0 or not self._facts(base).may_be_infinite or self.holds(base)

    def _size(self, poly: Poly) -> Poly:
        side = self._side(poly)
        return self._root(poly**2) if side is None else side * poly

    def _root(self, radicand: Poly) -> Poly:
        index = next((index for index, known in self._radicands.items() if known == radicand), None)
        if index is None:
            self._radicands[index := self._new_variable()] = radicand
        return self._ring.gen(index)

    def _bounds(self, node: Node) -> Bounds:
        if node.op in TRUTHS | {Op.SIGN}:
            return ZERO if -1 not in self._facts(node).signs else -ONE, ONE
        if node is PI:
            return number(3), number(4)
        if isinstance(node.op, Function) or node.op is Op.POW:
            return self._monotone_bounds(node)
        is_reduced = node.op in REDUCTIONS and self._holds_for_term(node.args[0])
        return ZERO if is_reduced or -1 not in self._facts(node).signs else None, None

    def _monotone_bounds(self, node: Node) -> Bounds:
        """A rising function lies between its values at other arguments: those met so far, and 0 and 1."""
        argument, *rest = node.args
        if node.op is Op.POW:
            rises = self._facts(rest[0]).signs == {1} and self.holds(argument)
            low, high = ZERO if rises or -1 not in self._facts(node).signs else None, None
        else:
            rises, (low, high) = node.function.slope == 1, image_of(node.function)
        if not rises:
            return low, high
        if low is None and (bound := _lower_bound(node.function)):
            low = substitute(bound, {U: argument})
        alike = [met for met in self.values if (met.op, [*met.args[1:]]) == (node.op, rest)]
        # A power rises only from 0 up.
        marks = [(met.args[0], met) for met in alike if node.op is not Op.POW or self.holds(met.args[0])]
        for point in (ZERO, ONE):
            if (value := build(node.op, point, *rest, facts=self._facts)).op is Op.NUMBER:
                marks.append((point, value))
        return (
            next((value for point, value in marks if self.holds(argument - point)), low),
            next((value for point, value in marks if self.holds(point - argument)), high),
        )

    def _side(self, poly: Poly) -> Side:
        self._count_step()
        for index in sorted(self._radicands):
            poly %= self._ring.gen(index) ** 2 - self._radicands[index]
        if not poly or len(poly) > _MOST_TERMS:
            return None if poly else 0
        side = common_sign(poly)
        if side and not any(monomial[index] % 2 for monomial in poly.monoms() for index in self._signed):
            return side
        scale, factors = poly.factor()
        odd = (self._side(factor) for factor, times in factors if times % 2)
        if sum(times for _, times in factors) > 1 and (product := _product(odd)) is not None:
            return product if scale > 0 else -product
        used = members(variables(poly))
        if roots := [index for index in used if index in self._radicands]:
            return self._side_with_root(poly, roots[0])
        return self._side_of_sums(poly, used) or self._side_of_parabola(poly, used)

    def _side_with_root(self, poly: Poly, index: int) -> Side:
        """u + v*root has the sign of the term with the larger square."""
        u, v = poly.subs({index: 0}), poly.derivative(index)
        first, second = self._side(u), self._side(v)
        if first == second:
            return first
        larger = self._side(u**2 - v**2 * self._radicands[index])
        return first if larger == 1 else second if larger == -1 else None

    def _side_of_sums(self, poly: Poly, used: list[int]) -> Side:
        """A linear form in sums is one sum over the entries, and a quadratic form one over pairs of them."""
        monomials = [([i for i in used for _ in range(powers[i])], k) for powers, k in poly.terms()]
        degrees = {len(indices) for indices, _ in monomials}
        if self._is_at_entries or not self._summands.keys() >= set(used) or degrees not in ({1}, {2}):
            return None
        term = ZERO
        for indices, coefficient in monomials:
            for order in (indices, indices[::-1]):
                factors = (at_entry(self._summands[i], *at) for i, at in zip(order, _ENTRIES, strict=False))
                term += Node(Op.MUL, number(to_fraction(coefficient)), *factors)
        return next((side for side in (1, -1) if self._afresh(at_entries=True).holds(term * side)), None)

    def _side_of_parabola(self, poly: Poly, used: list[int]) -> Side:
        """A quadratic in two variables whose discriminant is never positive."""
        if len(used) != 2 or poly.total_degree() != 2:
            return None
        slope = poly.derivative(used[0])
        bend = slope.derivative(used[0])
        return self._side(bend) if bend and self._side(slope**2 - 2 * bend * poly) == -1 else None
