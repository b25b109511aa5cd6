"""Arithmetic in one case. A value is a quotient of polynomials, or one of inf, -inf and nan."""

import operator
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from math import ceil, floor, inf, isclose, isfinite, isinf, nan, pi, prod
from typing import cast

from simdsl.checker.budget import spend
from simdsl.checker.cases import Atom, Case, Unclear
from simdsl.checker.polynomials import Ratio
from simdsl.ir.function_trees import TREES, is_logarithm
from simdsl.ir.functions import COS, EXP, LOG, SIN, SQRT, Function
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.symbols import PI, X
from simdsl.ir.tree import Node, Operation, fold, number

Value = Ratio | float
HIGHEST_ROOT = 20


def is_nan(value: Value) -> bool:
    return value != value


class Numbers(Case):
    """Each divisor and each argument is looked at before it is used, so no cancellation hides a 0/0."""

    def signum(self, value: Value, strict: bool = True) -> int:
        return self.sign(value, strict) if isinstance(value, Ratio) else (value > 0) - (value < 0)

    def is_true(self, value: Value) -> bool:
        return isinstance(value, float) or self.sign(value) != 0

    def holds(self, comparison: Operation, u: Value, v: Value) -> bool:
        assert isinstance(comparison, Op) and comparison.meaning
        if isinstance(u, float) or isinstance(v, float):
            return bool(comparison.meaning(*(w if isinstance(w, float) else 0 for w in (u, v))))
        if comparison in (Op.EQ, Op.NE):
            return (self.sign(u - v) == 0) == (comparison is Op.EQ)
        excess = u - v if comparison in (Op.GE, Op.LT) else v - u
        return (self.sign(excess, False) >= 0 or not self.sign(excess)) == (comparison in (Op.GE, Op.LE))

    def apply(self, op: Operation, *args: Value) -> Value:
        if op in COMPARISONS:
            return Ratio(self.holds(op, *args))
        if any(map(is_nan, args)):
            return nan
        value = self._call(op, *args) if isinstance(op, Function) else self._arithmetic(op, *args)
        return self.reduced(value) if isinstance(value, Ratio) else value

    def _arithmetic(self, op: Op, *args: Value) -> Value:
        infinite = [u for u in args if isinstance(u, float)]
        match op, args:
            case Op.INF | Op.NAN, []:
                return float(op)
            case Op.PI, []:
                return self._atom(PI, Atom("pi", Ratio(0), self.next_variable))
            case Op.ADD, _:
                return sum(infinite) if infinite else reduce(operator.add, args, Ratio(0))
            case Op.MUL, _:
                return prod(map(self.signum, args)) * inf if infinite else reduce(operator.mul, args)
            case Op.NEG, [u]:
                return -u
            case Op.ABS, [u]:
                return u * self.signum(u, False)
            case Op.SIGN, [u]:
                return Ratio(self.signum(u))
            case Op.MIN | Op.MAX, _:
                return reduce(lambda u, v: u if self._is_below(u, v) == (op is Op.MIN) else v, args)
            case Op.DIV, [u, float()]:
                return nan if isinstance(u, float) else Ratio(0)
            case Op.DIV, [u, Ratio() as v]:
                return self.apply(Op.MUL, u, v**-1 if self.sign(v) else inf)
            case Op.POW, [u, v]:
                return self._power(u, v)
        raise Unclear(f"The checker cannot compute {op}.")

    def _is_below(self, u: Value, v: Value) -> bool:
        """Either answer will do if they are equal."""
        if isinstance(u, Ratio) and isinstance(v, Ratio):
            return self.sign(v - u, False) >= 0
        return self.holds(Op.LT, u, v)

    def _power(self, base: Value, exponent: Value) -> Value:
        if isinstance(exponent, float):
            excess = self.apply(Op.ADD, self.apply(Op.ABS, base), Ratio(-1))
            growth = self.signum(excess) * self.signum(exponent)
            return inf if growth > 0 else Ratio(growth == 0)
        fixed = exponent.constant
        if fixed is not None and fixed.denominator <= HIGHEST_ROOT and isinstance(base, Ratio):
            if fixed < 0 and not self.sign(base):
                return inf
            if fixed.denominator > 1 and self.holds(Op.LT, base, Ratio(0)):
                return nan
            return reduce(self.root, _primes(fixed.denominator), base) ** fixed.numerator
        if (sign := self.signum(base)) < 0:
            if fixed is None or (base == -inf and fixed % 1):
                raise Unclear("A negative number has a power only where the exponent is whole.")
            parity = Ratio(1 - fixed % 2 * 2)
            return nan if fixed % 1 else self.apply(Op.MUL, parity, self._power(inf, exponent))
        if isinstance(base, float) or not sign:
            growth = self.sign(exponent) * (sign or -1)
            return inf if growth > 0 else Ratio(growth == 0)
        # Factor by factor, and with the whole part of the exponent apart, so that like powers cancel.
        is_polynomial = exponent.scale % 1 == 0 and min(exponent.factors.values(), default=0) >= 0
        whole = exponent.numerator.terms.get(0, 0) if is_polynomial else 0
        result: Value = base**whole
        for factor, k in self._factors(base):
            root = next((u for u in self.atoms.values() if u.degree and not (u.value - factor).scale), None)
            logarithm = self.apply(LOG, self.apply(Op.ABS, root.argument if root else factor))
            logarithm = self.apply(Op.DIV, logarithm, Ratio(root.degree if root else 1))
            share = self.apply(EXP, self.apply(Op.MUL, logarithm, exponent - whole))
            result = self.apply(Op.MUL, result, self._power(share, Ratio(k)))
        return result

    def _factors(self, value: Ratio) -> Iterator[tuple[Ratio, int]]:
        """Their powers multiply to it, or to its negative."""
        value = self.factored(value)
        for whole, direction in ((abs(value.scale.numerator), 1), (value.scale.denominator, -1)):
            primes = _primes(whole)
            yield from ((Ratio(prime), direction * primes.count(prime)) for prime in dict.fromkeys(primes))
        yield from ((Ratio(1, {factor: 1}), k) for factor, k in value.factors.items())

    def root(self, value: Ratio, degree: int) -> Ratio:
        """Of a value that is not negative: the product of the roots of the sizes of its factors."""
        result = Ratio(int(value.scale != 0))
        for factor, k in self._factors(value) if value.scale else ():
            outside = int(Fraction(k, degree))
            size = factor * (self.sign(factor, False) or 1) if k % (2 * degree) else factor
            result *= size**outside
            if inside := k - outside * degree:
                radicand = size.tree(self.names)
                name = Node(SQRT, radicand) if degree == 2 else radicand ** number(Fraction(1, degree))
                result *= self._atom(name, Atom("root", size, self.next_variable, degree)) ** inside
        return self.reduced(result)

    def log(self, whole: int) -> Ratio:
        return self._function(LOG, Ratio(whole))

    def _call(self, row: Function, u: Value) -> Value:
        if row is SQRT:
            return nan if u == -inf else self._power(u, Ratio(Fraction(1, 2)))
        if isinstance(u, float):
            if tail := row.tails[u > 0]:
                return self._number(tail.limit)
            if isfinite(row.domain[u > 0]) or row in (SIN, COS) or row.inner_poles:
                return nan
            raise Unclear(f"The value of {row} at infinity is not known.")
        for end, inward in zip(row.domain, (1, -1), strict=True):
            if isfinite(end) and self.holds(Op.LT, (u - Fraction(end)) * inward, Ratio(0)):
                return nan
            if end in row.poles and not self.sign(u - Fraction(end)):
                return -inward * row.slope * inf
        for inner, argument, value, *_ in list(self.atoms.values()):  # As in cos(acos(v)), exp(k*log(v)).
            times = (u * value**-1).constant if _undoes(row, inner) else None
            if times and (times == 1 or (row is EXP and times.denominator <= HIGHEST_ROOT)):
                return self._power(argument, Ratio(times))
            for k in (1, -1) if row is COS and _undoes(SIN, inner) else ():
                if not (value * k + u - cast(Ratio, self._number(pi / 2))).scale:
                    return argument * k
        if row.inner_poles and not self.is_true(self._at(row.inner_poles(TREES, X), u)):
            raise Unclear(f"{row} is at a pole.")
        if row is SIN or (row.definition and (row.inner_poles or is_logarithm(row) or row.slope < 0)):
            return self._at(row.definition(TREES, X) if row.definition else Node(COS, PI / 2 - X), u)
        if row.parity and self.sign(u, False) < 0:
            return self._call(row, -u) * (1 if row.parity == "even" else -1)
        return self._function(row, u)

    def _function(self, row: Function, u: Ratio) -> Ratio:
        """At an argument inside its domain."""
        known = [*row.values, *([(0, 0)] if row.parity == "odd" else [])]
        known += [(end, tail.limit) for end, tail in zip((-inf, inf), row.tails, strict=True) if tail]
        marks = [(self._number(p), v) for p, value in known if isinstance(v := self._number(value), Ratio)]
        for place, value in marks:
            if isinstance(place, Ratio) and not self.reduced(u - place).scale:
                return value
        if row is LOG and u.constant and (parts := list(self._factors(u))) and u.scale != parts[0][0].scale:
            return sum((self._function(LOG, prime) * k for prime, k in parts), Ratio(0))
        slope = row.slope or -(row is COS and self._is_below(u, self._number(pi)))  # There u is not negative.
        zero = next((place for place, value in marks if isinstance(place, Ratio) and not value.scale), None)
        # The variable is the size of the value, or else its height above a bound.
        if row.slope and zero:
            scale, shift = (self.sign(u - zero, False) or 1) * slope, 0
        elif isinf(row.image[0]):
            raise Unclear(f"The sign of {row} is not known.")
        else:
            shift = floor(row.image[0])
            scale = 1 if isinf(row.image[1]) else ceil(row.image[1]) - shift
        name = Node(row, u.tree(self.names))
        name = name + -shift if shift else name
        name = -name if scale < 0 else name / scale if scale > 1 else name
        return self._atom(name, Atom(row, u, self.next_variable * scale + shift, 0, slope, marks))

    def _atom(self, name: Node, new: Atom) -> Ratio:
        for old in (u for u in self.atoms.values() if (u.kind, u.degree) == (new.kind, new.degree)):
            k = Fraction(new.argument.scale, old.argument.scale) if new.kind is EXP else Fraction(1)
            is_small = max(abs(k.numerator), k.denominator) <= HIGHEST_ROOT
            if is_small and not self.reduced(old.argument * k - new.argument).scale:
                return reduce(self.root, _primes(k.denominator), old.value) ** k.numerator
        return self.add(name, new)

    def _at(self, formula: Node, u: Ratio) -> Value:
        def step(node: Node, args: list[Value]) -> Value:
            if node.op is Op.NUMBER:
                return Ratio(node.value)
            return u if node is X else self.apply(node.op, *args)

        return fold(formula, step)

    def _number(self, value: float) -> Value:
        """From the table of functions, where a float stands for k*pi/12 or for a root of k/12."""
        if isinf(value) or value == int(value):
            return value if isinf(value) else Ratio(int(value))
        if isclose(turns := 12 * value / pi, round(turns)):
            return self.apply(Op.PI) * Fraction(round(turns), 12)
        if isclose(square := 12 * value**2, round(square)):
            return self.root(Ratio(Fraction(round(square), 12)), 2) * self.signum(value)
        raise Unclear("The table of functions has a number that is not exact.")


def _undoes(outer: Function, inner: object) -> bool:
    inverse = inner.inverse if isinstance(inner, Function) and inner.slope else None
    return bool(inverse and inverse(TREES, X) is Node(outer, X))


def _primes(whole: int) -> list[int]:
    """Its small prime factors with their repeats, and then the rest."""
    found, prime = [], 2
    while prime < 2000 and prime * prime <= whole:
        spend(1 + whole.bit_length() // 300)
        if whole % prime:
            prime += 1
        else:
            found.append(prime)
            whole //= prime
    return [*found, whole] if whole > 1 else found
