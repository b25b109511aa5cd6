"""Abstract interpretation of a tree: the signs that it can have, and whether it is finite and defined."""

from collections.abc import Mapping
from functools import reduce
from itertools import product
from math import inf
from typing import NamedTuple

from simdsl.ir.constants import approximate
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.means import summand
from simdsl.ir.ops import CHOICES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.symbols import COUNTS, NAN, ZERO, uses_vectors
from simdsl.ir.tree import Node

Signs = frozenset[int]
ANY, POSITIVE, NONNEGATIVE, NONZERO = map(frozenset, ({-1, 0, 1}, {1}, {0, 1}, {-1, 1}))
NULL = frozenset({0})


class Fact(NamedTuple):
    signs: Signs
    """The signs that the exact value can have, where it has one."""
    may_be_infinite: bool = False
    may_be_undefined: bool = False

    @property
    def is_finite(self) -> bool:
        return not (self.may_be_infinite or self.may_be_undefined)


class Facts(Arithmetic[Fact]):
    """`known` gives the signs of some parts. With `overflow`, what may overflow float64 may be inf."""

    def __init__(self, known: Mapping[Node, Signs] | None = None, *, overflow: bool = True) -> None:
        super().__init__()
        self.known, self.overflow = known or {}, overflow

    def given(self, known: Mapping[Node, Signs]) -> "Facts":
        return Facts({**self.known, **known}, overflow=self.overflow)

    def apply(self, node: Node, args: list[Fact]) -> Fact:
        fact = self._derive(node, args)
        return fact._replace(signs=self.known[node]) if node in self.known else fact

    def _derive(self, node: Node, args: list[Fact]) -> Fact:
        if not args or node.op in (Op.DEFERRED, Op.AT):
            return _leaf(node)
        if node.op is Op.MEAN:
            return self._of_mean(node)
        if node.op in TRUTHS:
            return Fact(NONNEGATIVE)
        if node.op in CHOICES:
            condition, _, otherwise = node.args
            if condition.op is Op.EQ and condition.args == (otherwise, ZERO):
                args[2] = args[2]._replace(signs=args[2].signs - NULL)
            arms = [fact.signs for arm, fact in zip(node.args[1:], args[1:], strict=True) if arm is not NAN]
            infinite = any(fact.may_be_infinite for fact in args[1:])
            undefined = any(fact.may_be_undefined for fact in args[1:])
            return Fact(frozenset().union(*arms) or ANY, infinite, undefined)
        signs, infinite, undefined = _operation(node, args)
        is_fast_function = isinstance(node.op, Function) and node.op.may_overflow
        grows = is_fast_function or (
            node.op in (Op.POW, Op.MUL, Op.DIV) and (uses_vectors(node) or _is_high_power(node))
        )
        infinite |= self.overflow and grows
        # A real number can lie on an inner pole, such as pi/2, which every float misses.
        undefined |= not self.overflow and isinstance(node.op, Function) and bool(node.op.inner_poles)
        # Rounding can flip the sign of a compound constant, so exact facts trust floats only for f(number).
        is_constant = not node.reads and len(signs) > 1 and (self.overflow or _is_call_on_number(node))
        if is_constant and (value := approximate(node)) and 1e-6 < abs(value) < 1e6:
            signs = frozenset({1 if value > 0 else -1})
        return Fact(signs, infinite, undefined or any(arg.may_be_undefined for arg in args))

    def _of_mean(self, node: Node) -> Fact:
        """Its terms may be limits. Totals that no table has leave it without a value."""
        known = {part: signs for part, signs in self.known.items() if part.op is Op.PARAMETER}
        term = Facts(known, overflow=self.overflow)(summand(node))
        signs = term.signs if term.is_finite else term.signs | NULL
        return Fact(_sum_signs(signs, signs), not term.is_finite, may_be_undefined=True)


def whole_exponent(node: Node) -> int | None:
    """k, if the node is u^k for a whole number k."""
    is_whole = node.op is Op.POW and node.args[1].op is Op.NUMBER and node.args[1].value.denominator == 1
    return int(node.args[1].value) if is_whole else None


def _leaf(node: Node) -> Fact:
    match node.op:
        case Op.NUMBER:
            return Fact(frozenset({(node.value > 0) - (node.value < 0)}))
        case Op.VARIABLE if node.value in COUNTS:
            return Fact(NONNEGATIVE)
        case Op.PART | Op.DEFERRED | Op.CASES | Op.AT | Op.BODY:
            return Fact(ANY, may_be_infinite=True, may_be_undefined=True)
        case Op.VARIABLE | Op.PARAMETER:
            return Fact(POSITIVE if node.reads == {"n"} else ANY)
    return Fact(ANY, may_be_undefined=True) if node.op is Op.NAN else Fact(POSITIVE, node.op is Op.INF)


def _is_call_on_number(node: Node) -> bool:
    return isinstance(node.op, Function) and node.args[0].op is Op.NUMBER and abs(node.args[0].value) < 1e6


def _is_high_power(node: Node) -> bool:
    return node.op is Op.POW and (node.args[1].op is not Op.NUMBER or abs(node.args[1].value) > 8)


def _sum_signs(u: Signs, v: Signs) -> Signs:
    pairs = list(product(u, v))
    return ANY if any(p * q < 0 for p, q in pairs) else frozenset(p or q for p, q in pairs)


def _operation(node: Node, args: list[Fact]) -> Fact:
    """Its signs, and the infinities and undefined values that the operation itself can add."""
    signs = [arg.signs for arg in args]
    unbounded = [arg for arg in args if arg.may_be_infinite]
    infinite = bool(unbounded)
    has_both_infinities = frozenset().union(*(arg.signs for arg in unbounded)) >= NONZERO
    match node.op:
        case Op.ADD:
            return Fact(reduce(_sum_signs, signs), infinite, has_both_infinities and len(unbounded) > 1)
        case Op.SUM:
            return Fact(reduce(_sum_signs, signs * 2), infinite, has_both_infinities)
        case Op.CUMSUM:
            return Fact(reduce(_sum_signs, signs * 2), may_be_undefined=infinite)
        case Op.RANK:
            return Fact(POSITIVE)
        case Op.MUL:
            times = reduce(lambda u, v: frozenset(p * q for p, q in product(u, v)), signs)
            pairs = (
                (u, v) for i, u in enumerate(args) if u.may_be_infinite for v in args[:i] + args[i + 1 :]
            )
            return Fact(times, infinite, any(0 in v.signs for _, v in pairs))
        case Op.DIV:
            top, bottom = args
            over = frozenset(p * q for p, q in product(top.signs, bottom.signs) if q) or ANY
            over |= NULL if bottom.may_be_infinite else frozenset()
            return Fact(
                over, top.may_be_infinite or 0 in bottom.signs, 0 in bottom.signs or len(unbounded) > 1
            )
        case Op.POW:
            return _power(node, *args)
        case Op.NEG | Op.ABS:
            return Fact(frozenset(-p if node.op is Op.NEG else abs(p) for p in signs[0]), infinite)
        case Op.MIN | Op.MAX:
            choose = min if node.op is Op.MIN else max
            chosen = reduce(lambda u, v: frozenset(choose(p, q) for p, q in product(u, v)), signs)
            return Fact(chosen, infinite)
        case Op.SIGN:
            return Fact(signs[0])
        case Function() as op:
            return _function(op, args[0])
    assert node.op in (*REDUCTIONS, Op.DEFINED, Op.HELD), node.op
    return Fact(frozenset().union(*signs), infinite, node.op is Op.DEFINED)


def _power(node: Node, base: Fact, exponent: Fact) -> Fact:
    whole = whole_exponent(node)
    signs = base.signs if whole and whole % 2 else frozenset(map(abs, base.signs))
    if -1 in base.signs and node.args[1].op is not Op.NUMBER:
        signs |= NONZERO
    infinite = base.may_be_infinite or exponent.may_be_infinite
    if exponent.signs != POSITIVE or exponent.may_be_infinite:
        signs |= NONNEGATIVE if infinite else POSITIVE
    pole = 0 in base.signs and -1 in exponent.signs
    return Fact(signs, infinite or pole, pole or (-1 in base.signs and whole is None))


def _function(row: Function, arg: Fact) -> Fact:
    low, high = row.domain
    outside = high < inf or low > 0 or (low > -inf and -1 in arg.signs)
    pole = any((end > 0) - (end < 0) in arg.signs for end in row.poles)
    signs = POSITIVE if row.image[0] > 0 else NONNEGATIVE if row.image[0] == 0 else ANY
    if row.slope == 1 and approximate(Node(row, ZERO)) == 0:
        signs &= arg.signs
    elif row.slope == 1 and row.image[0] == 0 and low == -inf and not arg.may_be_infinite:
        signs = POSITIVE
    oscillates = arg.may_be_infinite and not row.slope and None in row.tails
    infinite = not row.is_bounded and (arg.may_be_infinite or pole)
    return Fact(signs or ANY, infinite, outside or pole or oscillates)
