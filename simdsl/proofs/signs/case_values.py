"""The value of a resolved tree in one case: a fraction of polynomials, an infinity, or nan.

It follows `exact.apply` step by step. Each divisor and each function's argument is checked before it is
used, so no cancellation can hide a point without a value.
"""

import math
import operator
from fractions import Fraction
from functools import reduce

from flint import fmpz

from simdsl.checker import exact
from simdsl.ir import functions
from simdsl.ir.functions import COS, EXP, LOG, LOG2, LOG10, SQRT, Function
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.polynomials import Poly, Term, TooHard, members, to_flint, to_fraction, variables
from simdsl.ir.tree import PI, Node, Operation, number
from simdsl.proofs.signs.atoms import Atom, Landmark
from simdsl.proofs.signs.case import Case, Split

Value = Term | float

_HIGHEST_ROOT = 20
_LARGEST_FACTORED = 10**30
_LOG_BASES = {LOG2: 2, LOG10: 10}


class Values:
    def __init__(self, case: Case) -> None:
        self.case, self.atoms, self.region = case, case.atoms, case.region
        self.known: dict[Node, Value] = dict(case.region.values)

    def __call__(self, node: Node) -> Value:
        if node not in self.known:
            value = self._step(node)
            self.known[node] = value if isinstance(value, float) else self.atoms.simplified(value)
        return self.known[node]

    def is_true(self, claim: Node) -> bool:
        """As in IEEE 754, all but 0 is true."""
        return self._sign(self(claim)) != 0

    def _constant(self, value: Fraction | int) -> Term:
        return Term(self.region.ring.constant(to_flint(value)))

    def _sign(self, value: Value) -> int:
        return self.case.sign(value) if isinstance(value, Term) else -1 if value < 0 else 1

    def _step(self, node: Node) -> Value:
        match node.op:
            case Op.NUMBER:
                return self._constant(node.value)
            case Op.INF | Op.NAN:
                return float(node.op)
            case Op.PI:
                return self._atom(Atom("pi", self._constant(0), PI))
            case Op.IF | Op.RARE:
                return self(node.args[1 if self.is_true(node.args[0]) else 2])
            case Op.AND | Op.OR:
                return self._constant((all if node.op is Op.AND else any)(map(self.is_true, node.args)))
            case Op.NOT:
                return self._constant(not self.is_true(node.args[0]))
        args = [self(arg) for arg in node.args]
        if node.op in COMPARISONS:
            return self._constant(self._holds(node.op, *args))
        if any(arg != arg for arg in args):
            return math.nan
        if node.op in (Op.MIN, Op.MAX):
            wanted = 1 if node.op is Op.MAX else -1
            return reduce(lambda u, v: u if self._order(u, v) * wanted >= 0 else v, args)
        terms = [arg for arg in args if isinstance(arg, Term)]
        return self._operation(node.op, *terms) if len(terms) == len(args) else self._infinite(node.op, args)

    def _holds(self, op: Operation, left: Value, right: Value) -> bool:
        if isinstance(left, float) or isinstance(right, float):
            return bool(
                getattr(operator, str(op))(*(u if isinstance(u, float) else 0 for u in (left, right)))
            )
        if op in (Op.EQ, Op.NE):
            return (left is right or self.case.sign(left - right) == 0) == (op is Op.EQ)
        excess = left - right if op in (Op.GE, Op.LT) else right - left
        return self.case.is_nonnegative(excess) == (op in (Op.GE, Op.LE))

    def _order(self, left: Value, right: Value) -> int:
        if isinstance(left, Term) and isinstance(right, Term):
            return self.case.side(left - right)
        return 1 if self._holds(Op.GE, left, right) else -1

    def _infinite(self, op: Operation, args: list[Value]) -> Value:
        """Beside an infinity, a finite number counts only by its sign, or a base by its side of 1."""
        if op is Op.ADD:
            return sum(arg for arg in args if isinstance(arg, float))
        if op is Op.NEG:
            return -args[0]
        if op is Op.DIV and isinstance(args[0], Term):
            return self._constant(0)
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

    def _operation(self, op: Operation, *args: Term) -> Value:
        first = args[0]
        match op:
            case Op.ADD | Op.MUL:
                return reduce(getattr(operator, op), args)
            case Op.NEG:
                return -first
            case Op.ABS:
                return first * self.case.side(first)
            case Op.SIGN:
                return self._constant(self.case.sign(first))
            case Op.DIV:
                return first / args[1] if self.case.sign(args[1]) else self.case.sign(first) * math.inf
            case Op.POW:
                return self._power(first, args[1])
            case functions.SQRT:
                return self._power(first, self._constant(Fraction(1, 2)))
            case functions.COS:
                return self._cosine(first)
            case functions.SIN:
                return self._sine(first)
            case functions.TAN:
                if not self.case.sign(cosine := self._cosine(first)):
                    raise TooHard
                return self._sine(first) / cosine
            case functions.LOG2 | functions.LOG10:
                size, unit = (
                    self._monotone(LOG, first),
                    self._monotone(LOG, self._constant(_LOG_BASES[op])),
                )
                return size / unit if isinstance(size, Term) and isinstance(unit, Term) else size
        return self._monotone(op, first)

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
            return math.inf if growth < 0 else self._constant(growth == 0)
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
                logarithm = self._monotone(LOG, Term(factor * self.case.side(Term(factor))))
                share = self._monotone(EXP, _finite(logarithm) * (exponent - whole))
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
        result = self._constant(1)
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

    def _monotone(self, row: Operation, argument: Term) -> Value:
        if not isinstance(row, Function) or not row.slope:
            raise TooHard
        for end, side in zip(row.domain, (1, -1), strict=True):
            if math.isfinite(end) and not self.case.is_nonnegative((argument - Fraction(end)) * side):
                return math.nan
        if row.pole_at_zero and not self.case.sign(argument):
            return self(exact.as_tree(exact.apply(row, Fraction(0))))
        landmarks = self._landmarks(row)
        scale = 1
        for place, value in landmarks:
            if isinstance(place, Term) and not (argument - place).top:
                return value
            if isinstance(place, Term) and not value.top:
                scale = (self.case.side(argument - place) or 1) * row.slope
        if row.image[0] < 0 and not any(isinstance(at, Term) and not value.top for at, value in landmarks):
            raise TooHard
        tree = Node(row, self.atoms.tree(argument))
        return self._atom(
            Atom(row, argument, tree if scale > 0 else -tree, 0, scale, 0, row.slope, landmarks)
        )

    def _landmarks(self, row: Function) -> tuple[Landmark, ...]:
        """Where the function is a rational number, or a multiple of pi."""
        found: list[Landmark] = []
        for place in (-math.inf, Fraction(-1), Fraction(0), Fraction(1), math.inf):
            value = exact.apply(row, place)
            tree = exact.multiple_of_pi(value) if isinstance(value, Node) else exact.as_tree(value)
            if tree and isinstance(term := self(tree), Term):
                found.append((place if isinstance(place, float) else self._constant(place), term))
        return tuple(found)

    def _cosine(self, angle: Term) -> Term:
        angle, pi = angle * self.case.side(angle), self._pi()
        landmarks = tuple((pi * Fraction(k, 2), self._constant(1 - k)) for k in range(3))
        for place, value in landmarks:
            if not (angle - place).top:
                return value
        tree = (Node(COS, self.atoms.tree(angle)) + 1) / 2
        falls = self.case.side(pi - angle) >= 0
        return self._atom(Atom(COS, angle, tree, 0, 2, -1, -falls, landmarks * falls))

    def _sine(self, angle: Term) -> Term:
        side, pi = self.case.side(angle), self._pi()
        if self.case.side(pi - angle * side) < 0:
            return self._cosine(angle - pi / 2)
        return self._root(-(self._cosine(angle) ** 2) + 1, 2) * side

    def _pi(self) -> Term:
        return _finite(self(PI))

    def _atom(self, atom: Atom) -> Term:
        index = self.atoms.add(atom)
        self.case.live |= 1 << index
        return self.atoms.value(index)


def _finite(value: Value) -> Term:
    if isinstance(value, float):
        raise TooHard  # Only in a case that is empty.
    return value
