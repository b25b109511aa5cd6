"""The value of a resolved tree in one case: a fraction of polynomials, an infinity, or nan.

It agrees with `exact.apply` at each step. Each divisor and each function's argument is checked before it is
used, so no cancellation can hide a point without a value.
"""

import math
from fractions import Fraction

from flint import fmpz

from simdsl.ir.function_trees import TREES, domain_ends, is_logarithm
from simdsl.ir.functions import COS, EXP, LOG, SIN, SQRT, Function
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.ops import Op
from simdsl.ir.ordered import Ordered
from simdsl.ir.polynomials import Poly, Term, TooHard, members, to_flint, to_fraction, variables
from simdsl.ir.symbols import PI
from simdsl.ir.tree import Node, Operation, number
from simdsl.proofs.common import exact
from simdsl.proofs.signs.atoms import Atom
from simdsl.proofs.signs.case import Case, Split
from simdsl.proofs.smt.axioms import Branch, branch_of, landmarks, undoes

Value = Term | float

_HIGHEST_ROOT = 20
_LARGEST_FACTORED = 10**30


class CaseValues(Ordered[Value]):
    """It asks the case for a strict sign only where that matters, as each such question may split it."""

    def __init__(self, case: Case) -> None:
        super().__init__(case.region.values)
        self.case, self.atoms, self.region = case, case.atoms, case.region

    def constant(self, value: Fraction | int) -> Term:
        return Term(self.region.ring.constant(to_flint(value)))

    def is_undefined(self, value: Value) -> bool:
        return isinstance(value, float) and math.isnan(value)

    def sign(self, value: Value) -> int:
        return self.case.sign(value) if isinstance(value, Term) else exact.sign(value)

    def side(self, value: Value) -> int:
        return self.case.side(value) if isinstance(value, Term) else exact.sign(value)

    def compare(self, left: Value, right: Value) -> int:
        if isinstance(left, Term) and isinstance(right, Term):
            return -self.case.side(right - left)
        return 1 if self.holds(Op.GT, left, right) else -1

    def holds(self, comparison: Operation, left: Value, right: Value) -> bool:
        if isinstance(left, float) or isinstance(right, float):
            return bool(by_meaning(comparison, [u if isinstance(u, float) else 0 for u in (left, right)]))
        if comparison in (Op.EQ, Op.NE):
            return (left is right or self.case.sign(left - right) == 0) == (comparison is Op.EQ)
        excess = left - right if comparison in (Op.GE, Op.LT) else right - left
        return self.case.is_nonnegative(excess) == (comparison in (Op.GE, Op.LE))

    def smooth(self, node: Node, args: list[Value]) -> Value:
        terms = [arg for arg in args if isinstance(arg, Term)]
        value = self._operation(node, terms) if len(terms) == len(args) else self._infinite(node.op, args)
        return value if isinstance(value, float) else self.atoms.simplified(value)

    def _operation(self, node: Node, args: list[Term]) -> Value:
        match node.op:
            case Op.NUMBER:
                return self.constant(node.value)
            case Op.ADD | Op.MUL | Op.NEG:
                return by_meaning(node.op, args)  # type: ignore[no-any-return]
            case Op.DIV:
                return args[0] / args[1] if self.case.sign(args[1]) else self.case.sign(args[0]) * math.inf
            case Op.POW:
                return self._power(*args)
            case Op.INF | Op.NAN:
                return float(node.op)
            case Op.PI:
                return self._atom(Atom("pi", self.constant(0), PI))
            case Function() as row:
                if row.inner_poles and self.is_zero(self(row.inner_poles(TREES, *node.args))):
                    raise TooHard
                if row.definition and (row.inner_poles or is_logarithm(row)):
                    return self(row.definition(TREES, *node.args))
                if row is SQRT:
                    return self._power(args[0], self.constant(Fraction(1, 2)))
                return self._sine(args[0]) if row is SIN else self._call(row, args[0])
        raise TooHard

    def _infinite(self, op: Operation, args: list[Value]) -> Value:
        """With an infinite operand, only the signs of the others matter, and whether a base exceeds 1."""
        if op is Op.ADD:
            return sum(arg for arg in args if isinstance(arg, float))
        if op is Op.NEG:
            return -args[0]
        if op is Op.DIV and isinstance(args[0], Term):
            return self.constant(0)
        stand_ins: list[exact.Value] = []
        for place, arg in enumerate(args):
            if isinstance(arg, float) or arg.constant is not None:
                stand_ins.append(arg if isinstance(arg, float) else arg.constant or Fraction(0))
            elif op is Op.POW and (args[0] == -math.inf or (place == 0 and self.case.side(arg) < 0)):
                raise TooHard
            elif op is Op.POW and place == 0:
                stand_ins.append(Fraction(2) ** self.case.sign(arg - 1))
            else:
                stand_ins.append(Fraction(self.case.sign(arg)))
        return self(exact.as_tree(exact.apply(op, *stand_ins)))

    def _power(self, base: Term, exponent: Term) -> Value:
        fixed = exponent.constant
        if fixed is not None and fixed.denominator <= _HIGHEST_ROOT:
            if fixed < 0 and not self.case.sign(base):
                return math.inf
            if fixed.denominator > 1 and not self.case.is_nonnegative(base):
                return math.nan
            for prime, repeats in fmpz(fixed.denominator).factor():
                for _ in range(repeats):
                    base = self._root(base, int(prime))
            return base**fixed.numerator
        if not (sign := self.case.sign(base)):
            growth = self.case.sign(exponent)
            return math.inf if growth < 0 else self.constant(growth == 0)
        if sign < 0:
            if fixed is None:
                raise TooHard  # It has a value only where the exponent is whole.
            return math.nan
        # Factor by factor, and with the whole part of the exponent apart, so that like powers cancel.
        origin = [0] * self.region.ring.nvars()
        whole = int(to_fraction(exponent.top(*origin))) if exponent.bottom.is_one() else 0
        result = base**whole
        for poly, direction in ((base.top, 1), (base.bottom, -1)):
            for factor, repeats in self._factors(poly):
                logarithm = self._call(LOG, Term(factor * self.case.side(Term(factor))))
                share = self._call(EXP, _finite(logarithm) * (exponent - whole))
                result *= _finite(share) ** (direction * repeats)
        return result

    def _factors(self, poly: Poly) -> list[tuple[Poly, int]]:
        """Primes and irreducible polynomials, whose powers multiply to it or to its negative."""
        scale, factors = poly.factor()
        for whole, direction in ((abs(scale.p), 1), (scale.q, -1)):
            primes = whole.factor() if whole < _LARGEST_FACTORED else [(whole, 1)]
            factors += [(self.region.ring.constant(prime), direction * k) for prime, k in primes]
        return [(factor, int(repeats)) for factor, repeats in factors]

    def _root(self, term: Term, degree: int) -> Term:
        """Of a term that is not negative: the product of the roots of its factors' sizes."""
        if not term.top:
            return term
        top, bottom = (self._poly_root(poly, degree) for poly in (term.top, term.bottom))
        return self.atoms.simplified(top / bottom)

    def _poly_root(self, poly: Poly, degree: int) -> Term:
        result = self.constant(1)
        for factor, exponent in self._factors(poly):
            outside, inside = divmod(exponent, degree)
            if inside or outside % 2:
                factor = factor * (self.case.side(Term(factor)) or 1)
            result *= Term(factor) ** outside
            if inside:
                result *= self._irreducible_root(factor, degree) ** inside
        return result

    def _irreducible_root(self, poly: Poly, degree: int) -> Term:
        if self.case.may_split and len(poly) == 1 and variables(poly) > self.atoms.mask:
            raise Split(self.region.as_power(members(variables(poly))[0], degree))
        radicand = self.atoms.tree(poly)
        tree = Node(SQRT, radicand) if degree == 2 else radicand ** number(Fraction(1, degree))
        return self._atom(Atom("root", Term(poly), tree, degree))

    def _call(self, row: Function, u: Term) -> Value:
        for end, inward, is_pole in domain_ends(row):
            if not self.case.is_nonnegative((u - end.value) * inward):
                return math.nan
            if is_pole and not self.case.sign(u - end.value):
                return self(exact.as_tree(exact.apply(row, end.value)))
        for index in self.atoms.occurring_in(u.top):
            inner = self.atoms.by_index[index]
            is_undone = isinstance(inner.function, Function) and undoes(row, inner.function)
            if is_undone and u == self.atoms.value(index):
                return inner.argument
        if row.parity == "even":
            u *= self.case.side(u)
        pairs = [(self(place), self(value)) for place, value in landmarks(row)]
        marks = tuple((place, value) for place, value in pairs if isinstance(value, Term))
        for place, value in marks:
            if isinstance(place, Term) and not (u - place).top:
                return value
        branch = branch_of(row)
        slope = branch.slope if branch and (row.slope or self._is_on(branch, u)) else 0
        # An atom is never negative, so it stands for abs(f), or else for f minus a lower bound of the image.
        zeros = [place for place, value in marks if isinstance(place, Term) and not value.top]
        low, high = row.image
        if row.slope and zeros:
            scale, shift = (self.case.side(u - zeros[0]) or 1) * slope, 0
        elif math.isfinite(low):
            shift = math.floor(low)
            scale = math.ceil(high) - shift if math.isfinite(high) else 1
        else:
            raise TooHard
        tree = Node(row, self.atoms.tree(u))
        tree = tree - shift if shift > 0 else tree + abs(shift) if shift else tree
        tree = -tree if scale < 0 else tree / scale if scale > 1 else tree
        return self._atom(Atom(row, u, tree, 0, scale, shift, slope, marks if slope else ()))

    def _is_on(self, branch: Branch, u: Term) -> bool:
        return self.compare(self(branch.low), u) <= 0 and self.compare(u, self(branch.high)) <= 0

    def _sine(self, angle: Term) -> Value:
        side, pi = self.case.side(angle), _finite(self(PI))
        if self.case.side(pi - angle * side) < 0:
            return self._call(COS, angle - pi / 2)
        return self._root(-(_finite(self._call(COS, angle)) ** 2) + 1, 2) * side

    def _atom(self, atom: Atom) -> Term:
        index = self.atoms.add(atom)
        self.case.live |= 1 << index
        return self.atoms.value(index)


def _finite(value: Value) -> Term:
    if isinstance(value, float):
        raise TooHard  # Only in a case that is empty.
    return value
