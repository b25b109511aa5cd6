"""Trees over the extended reals, as SMT-LIB text.

A value is a real and two flags. An infinite value keeps its sign in the real. Rational operations and roots
are encoded exactly. Reductions, other functions and other powers are uninterpreted, so the encoding is an
over-approximation: "unsat" is a proof, and a model may be spurious.
"""

from collections.abc import Collection
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from simdsl.ir.facts import ANY, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import ONE
from simdsl.ir.tree import Node, Operation, number

_TRUE, _FALSE = "true", "false"
_HIGHEST_DEGREE = 12
_SIGNS = {-1: "<", 0: "=", 1: ">"}


class Extended(NamedTuple):
    real: str
    infinite: str = _FALSE
    undefined: str = _FALSE
    truth: str = ""
    """That it is not 0, where there is a shorter way to say so than by the real."""


def smt_number(value: Fraction) -> str:
    size = f"{abs(value.numerator)}.0"
    size = f"(/ {size} {value.denominator}.0)" if value.denominator > 1 else size
    return f"(- {size})" if value < 0 else size


def has_sign(real: str, signs: Collection[int]) -> str:
    return _or(*(f"({_SIGNS[sign]} {real} 0.0)" for sign in sorted(signs)))


def _connect(op: str, neutral: str, decisive: str, claims: tuple[str, ...]) -> str:
    kept = [claim for claim in claims if claim != neutral]
    if decisive in kept:
        return decisive
    return f"({op} {' '.join(kept)})" if len(kept) > 1 else kept[0] if kept else neutral


def _and(*claims: str) -> str:
    return _connect("and", _TRUE, _FALSE, claims)


def _or(*claims: str) -> str:
    return _connect("or", _FALSE, _TRUE, claims)


def _not(claim: str) -> str:
    return {_TRUE: _FALSE, _FALSE: _TRUE}.get(claim) or f"(not {claim})"


def _if(condition: str, then: str, otherwise: str) -> str:
    if condition in (_TRUE, _FALSE) or then == otherwise:
        return then if condition == _TRUE else otherwise
    return f"(ite {condition} {then} {otherwise})"


def _less(u: Extended, v: Extended) -> str:
    """Given that both are defined."""
    low, high = f"(< {u.real} 0.0)", f"(> {v.real} 0.0)"
    finite = f"(< {u.real} {v.real})"
    return _if(u.infinite, _and(low, _or(_not(v.infinite), high)), _if(v.infinite, high, finite))


def _compared(op: Operation, u: Extended, v: Extended) -> str:
    u, v = (v, u) if op in (Op.GT, Op.GE) else (u, v)
    has_values = _not(_or(u.undefined, v.undefined))
    if op in (Op.EQ, Op.NE):
        same = _and(_not(_less(u, v)), _not(_less(v, u)))
        same = _TRUE if u == v else _if(_or(u.infinite, v.infinite), same, f"(= {u.real} {v.real})")
        return _and(has_values, same) if op is Op.EQ else _not(_and(has_values, same))
    return _and(has_values, _less(u, v) if op in (Op.LT, Op.GT) else _not(_less(v, u)))


def _is_true(u: Extended) -> str:
    return u.truth or _or(u.undefined, f"(not (= {u.real} 0.0))")


def _is_algebraic_power(node: Node) -> bool:
    if node.op is not Op.POW or node.args[1].op is not Op.NUMBER:
        return False
    return bool(max(map(abs, node.args[1].value.as_integer_ratio())) <= _HIGHEST_DEGREE)


class Encoding(Arithmetic[Extended]):
    """A script of declarations and assertions. The caller vouches that the nodes in `finite` are finite.

    Those in `opaque` are unknown numbers, as reductions are.
    """

    def __init__(self, facts: Facts, finite: Collection[Node] = (), opaque: Collection[Node] = ()) -> None:
        super().__init__()
        self._facts, self._finite, self._opaque = facts, finite, opaque
        self.lines: list[str] = []
        self.unknowns: dict[Node, Extended] = {}

    def require(self, claim: Node, switch: str = _TRUE) -> None:
        if (text := _or(_not(switch), _is_true(self(claim)))) != _TRUE:
            self.require_text(text)

    def require_text(self, text: str) -> None:
        self.lines.append(f"(assert {text})")

    def declare(self, sort: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {sort})")
        return name

    def _named(self, text: str, sort: str) -> str:
        if not text.startswith("("):
            return text
        name = f"v{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {sort} {text})")
        return name

    def _shared(self, u: Extended) -> Extended:
        return Extended(*map(self._named, u, ("Real", "Bool", "Bool", "Bool")))

    def _sign_is(self, node: Node, sign: int) -> str:
        """The formula for "it has this sign, if defined", or false where the facts exclude that."""
        return has_sign(self(node).real, self._facts(node).signs & {sign})

    def is_opaque(self, node: Node) -> bool:
        return node.op in REDUCTIONS or node.op in SCANS or node in self._opaque

    def operands(self, node: Node) -> tuple[Node, ...]:
        if self.is_opaque(node):
            return ()
        if _is_algebraic_power(node):
            base, (times, degree) = node.args[0], node.args[1].value.as_integer_ratio()
            if times < 0:
                return (ONE / base ** number(Fraction(-times, degree)),)
            return (base ** number(Fraction(1, degree)) if times > 1 and degree > 1 else base,)
        return node.args

    def apply(self, node: Node, args: list[Extended]) -> Extended:
        op = node.op
        if self.is_opaque(node):
            return self._unknown(node, args)
        if op in COMPARISONS:
            truth = _compared(op, *args)
        elif op in LOGIC:
            truths = map(_is_true, args)
            truth = _and(*truths) if op is Op.AND else _or(*truths) if op is Op.OR else _not(*truths)
        else:
            u = self._number(node, args)
            return self._shared(Extended(u.real) if node in self._finite else u)
        truth = self._named(truth, "Bool")
        return Extended(_if(truth, "1.0", "0.0"), truth=truth)

    def _number(self, node: Node, args: list[Extended]) -> Extended:
        op = node.op
        if op is Op.NUMBER:
            return Extended(smt_number(node.value), truth=_TRUE if node.value else _FALSE)
        if op in (Op.INF, Op.NAN):
            return Extended("1.0", _TRUE, _TRUE if op is Op.NAN else _FALSE)
        if op is SQRT:
            return self._root(args[0], self._sign_is(node.args[0], -1), 2)
        if _is_algebraic_power(node):
            return self._power(node, args[0])
        if not args or isinstance(op, Function) or op is Op.POW:
            return self._unknown(node, args)
        if op in CHOICES:
            condition, arms = _is_true(args[0]), zip(args[1][:3], args[2][:3], strict=True)
            return Extended(*(_if(condition, *fields) for fields in arms))
        if op is Op.DIV:
            return self._quotient(*node.args)
        if op in (Op.ADD, Op.MUL, Op.MIN, Op.MAX):
            return reduce(lambda u, v: self._shared(_combine(op, u, v)), args)
        [(real, infinite, undefined, _)] = args
        negative, negated = self._sign_is(node.args[0], -1), f"(- {real})"
        if op is Op.SIGN:
            return Extended(_if(negative, "(- 1.0)", _if(f"(> {real} 0.0)", "1.0", "0.0")), _FALSE, undefined)
        return Extended({Op.NEG: negated, Op.ABS: _if(negative, negated, real)}[op], infinite, undefined)

    def _unknown(self, node: Node, args: list[Extended]) -> Extended:
        fact = self._facts(node)
        is_finite = node in self._finite or (not self.is_opaque(node) and self._is_regular(node, args))
        flags = (fact.may_be_infinite, fact.may_be_undefined)
        u = Extended(
            self.declare("Real"),
            *(self.declare("Bool") if can and not is_finite else _FALSE for can in flags),
        )
        if fact.signs != ANY and not args:
            self.require_text(_or(u.undefined, has_sign(u.real, fact.signs)))
        self.require_text(_or(_not(u.infinite), f"(not (= {u.real} 0.0))"))
        self.unknowns[node] = u
        return u

    def _is_regular(self, node: Node, args: list[Extended]) -> bool:
        """Whether a function or power is finite, as its arguments are finite and avoid its singularities."""
        if any(_or(arg.infinite, arg.undefined) != _FALSE for arg in args):
            return False
        stand_ins = [Node(Op.PARAMETER, value=place) for place in range(len(node.args))]
        signs = {stand_in: self._facts(arg).signs for stand_in, arg in zip(stand_ins, node.args, strict=True)}
        return Facts(signs, overflow=False)(node.with_args(*stand_ins)).is_finite

    def _quotient(self, top: Node, bottom: Node) -> Extended:
        u, v = self(top), self(bottom)
        if bottom.op is Op.NUMBER and bottom.value:
            return Extended(f"(* {smt_number(1 / bottom.value)} {u.real})", u.infinite, u.undefined)
        ratio, pole = self.declare("Real"), self._sign_is(bottom, 0)
        # u/0 has the sign of u, but `Facts` gives it the opposite sign if the divisor is never positive.
        # The two must not contradict each other, so there the sign is left open.
        at_pole = u.real
        if 1 not in self._facts(bottom).signs:
            at_pole = _if(self.declare("Bool"), u.real, f"(- {u.real})")
        exact = _if(pole, f"(= {ratio} {at_pole})", f"(= (* {ratio} {v.real}) {u.real})")
        self.require_text(_or(v.undefined, _if(v.infinite, f"(= {ratio} 0.0)", exact)))
        indeterminate = _or(_and(u.infinite, v.infinite), _and(pole, self._sign_is(top, 0)))
        return Extended(ratio, _or(u.infinite, pole), _or(u.undefined, v.undefined, indeterminate))

    def _root(self, u: Extended, is_negative: str, degree: int) -> Extended:
        root, undefined = self.declare("Real"), _or(u.undefined, is_negative)
        self.require_text(
            _and(f"(>= {root} 0.0)", _or(undefined, f"(= (* {' '.join([root] * degree)}) {u.real})"))
        )
        return Extended(root, u.infinite, undefined)

    def _power(self, node: Node, u: Extended) -> Extended:
        """Given the value of the tree that `operands` chose."""
        times, degree = node.args[1].value.as_integer_ratio()
        if times <= 0:
            return u if times else Extended("1.0", _FALSE, u.undefined)
        if times == 1 and degree > 1:  # Unlike sqrt, a power takes -inf to inf.
            is_negative = _and(_not(u.infinite), self._sign_is(node.args[0], -1))
            return self._root(u._replace(real=_if(u.infinite, "1.0", u.real)), is_negative, degree)
        return Extended(f"(* 1.0 {' '.join([u.real] * times)})", u.infinite, u.undefined)


def _combine(op: Operation, u: Extended, v: Extended) -> Extended:
    infinite, undefined = _or(u.infinite, v.infinite), _or(u.undefined, v.undefined)
    if op is Op.ADD:
        clash = _and(u.infinite, v.infinite, f"(not (= (> {u.real} 0.0) (> {v.real} 0.0)))")
        total = _if(u.infinite, u.real, _if(v.infinite, v.real, f"(+ {u.real} {v.real})"))
        return Extended(total, infinite, _or(undefined, clash))
    if op is Op.MUL:
        clash = _or(_and(u.infinite, f"(= {v.real} 0.0)"), _and(v.infinite, f"(= {u.real} 0.0)"))
        return Extended(f"(* {u.real} {v.real})", infinite, _or(undefined, clash))
    first = _less(u, v) if op is Op.MIN else _less(v, u)
    return Extended(_if(first, u.real, v.real), _if(first, u.infinite, v.infinite), undefined)
