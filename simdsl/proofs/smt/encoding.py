"""Trees over the extended reals, as SMT-LIB text.

Each value is a real and two flags. An infinite value keeps its sign in the real. Rational operations and
roots are encoded exactly. Reductions, other functions and other powers are unknowns, so every true
assignment is a model, and only "no model" means anything.
"""

from collections.abc import Collection
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from simdsl.checker.exact import smt_number
from simdsl.ir.facts import ANY, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, REDUCTIONS, TRUTHS, Op
from simdsl.ir.tree import ONE, Node, Operation, number

_TRUE, _FALSE = "true", "false"
_HIGHEST_DEGREE = 12
_SIGNS = {-1: "<", 0: "=", 1: ">"}


class Extended(NamedTuple):
    real: str
    infinite: str = _FALSE
    undefined: str = _FALSE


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


def is_algebraic_power(node: Node) -> bool:
    exponent = node.args[1]
    return exponent.op is Op.NUMBER and max(map(abs, exponent.value.as_integer_ratio())) <= _HIGHEST_DEGREE


class Encoding:
    def __init__(self, facts: Facts, finite: Collection[Node]) -> None:
        self._facts, self._finite = facts, finite
        self._values: dict[Node, Extended] = {}
        self._truths: dict[Node, str] = {}
        self.lines: list[str] = []
        self.unknowns: dict[Node, Extended] = {}

    def require(self, claim: Node) -> None:
        self._assert(self._truth(claim))

    def _assert(self, text: str) -> None:
        self.lines.append(f"(assert {text})")

    def _declare(self, sort: str) -> str:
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
        return Extended(*map(self._named, u, ("Real", "Bool", "Bool")))

    def _truth(self, node: Node) -> str:
        if node not in self._truths:
            self._truths[node] = self._named(self._derive_truth(node), "Bool")
        return self._truths[node]

    def _derive_truth(self, node: Node) -> str:
        if node.op in LOGIC:
            return {Op.AND: _and, Op.OR: _or, Op.NOT: _not}[node.op](*map(self._truth, node.args))  # type: ignore[operator,no-any-return]
        if node.op is Op.NUMBER:
            return _TRUE if node.value else _FALSE
        if node.op not in COMPARISONS:
            u = self.value(node)
            return _or(u.undefined, f"(not (= {u.real} 0.0))")
        u, v = map(self.value, node.args[::-1] if node.op in (Op.GT, Op.GE) else node.args)
        has_values = _not(_or(u.undefined, v.undefined))
        if node.op in (Op.EQ, Op.NE):
            same = _and(_not(_less(u, v)), _not(_less(v, u)))
            same = _TRUE if u == v else _if(_or(u.infinite, v.infinite), same, f"(= {u.real} {v.real})")
            return _and(has_values, same) if node.op is Op.EQ else _not(_and(has_values, same))
        return _and(has_values, _less(u, v) if node.op in (Op.LT, Op.GT) else _not(_less(v, u)))

    def value(self, node: Node) -> Extended:
        if node not in self._values:
            u = self._derive(node)
            self._values[node] = self._shared(Extended(u.real) if node in self._finite else u)
        return self._values[node]

    def _can(self, node: Node, sign: int) -> str:
        """Whether a defined value has this sign."""
        is_possible = sign in self._facts(node).signs
        return f"({_SIGNS[sign]} {self.value(node).real} 0.0)" if is_possible else _FALSE

    def _derive(self, node: Node) -> Extended:
        op = node.op
        if op is Op.NUMBER:
            return Extended(smt_number(node.value))
        if op in (Op.INF, Op.NAN):
            return Extended("1.0", _TRUE, _TRUE if op is Op.NAN else _FALSE)
        if op in TRUTHS:
            return Extended(_if(self._truth(node), "1.0", "0.0"))
        if op in CHOICES:
            condition, arms = self._truth(node.args[0]), map(self.value, node.args[1:])
            return Extended(*(_if(condition, *fields) for fields in zip(*arms, strict=True)))
        if op is SQRT:
            return self._root(self.value(node.args[0]), self._can(node.args[0], -1), 2)
        if op is Op.POW and is_algebraic_power(node):
            return self._power(*node.args)
        if not node.args or op in REDUCTIONS or isinstance(op, Function) or op is Op.POW:
            return self._unknown(node)
        if op is Op.DIV:
            return self._quotient(*node.args)
        args = [self.value(arg) for arg in node.args]
        if op in (Op.ADD, Op.MUL, Op.MIN, Op.MAX):
            return reduce(lambda u, v: self._shared(_combine(op, u, v)), args)
        [u] = args
        negative, negated = self._can(node.args[0], -1), f"(- {u.real})"
        if op is Op.SIGN:
            return Extended(
                _if(negative, "(- 1.0)", _if(f"(> {u.real} 0.0)", "1.0", "0.0")), _FALSE, u.undefined
            )
        return u._replace(real={Op.NEG: negated, Op.ABS: _if(negative, negated, u.real)}[op])

    def _unknown(self, node: Node) -> Extended:
        fact = self._facts(node)
        is_finite = node in self._finite or (node.op not in REDUCTIONS and self._is_regular(node))
        flags = (fact.may_be_infinite, fact.may_be_undefined)
        u = Extended(
            self._declare("Real"),
            *(self._declare("Bool") if can and not is_finite else _FALSE for can in flags),
        )
        if fact.signs != ANY and (node.op in REDUCTIONS or not node.args):
            self._assert(_or(u.undefined, *(f"({_SIGNS[sign]} {u.real} 0.0)" for sign in sorted(fact.signs))))
        self._assert(_or(_not(u.infinite), f"(not (= {u.real} 0.0))"))
        self.unknowns[node] = u
        return u

    def _is_regular(self, node: Node) -> bool:
        """Whether a function or power is finite, because its arguments are and stay clear of its faults."""
        if any(self.value(arg)[1:] != (_FALSE, _FALSE) for arg in node.args):
            return False
        stand_ins = [Node(Op.PARAMETER, value=place) for place in range(len(node.args))]
        signs = {stand_in: self._facts(arg).signs for stand_in, arg in zip(stand_ins, node.args, strict=True)}
        return Facts(signs, overflow=False)(node.with_args(*stand_ins)).is_finite

    def _quotient(self, top: Node, bottom: Node) -> Extended:
        u, v = self.value(top), self.value(bottom)
        if bottom.op is Op.NUMBER and bottom.value:
            return u._replace(real=f"(* {smt_number(1 / bottom.value)} {u.real})")
        ratio, pole = self._declare("Real"), self._can(bottom, 0)
        # u/0 has the sign of u. The facts give it the other for a divisor that is never positive, and a
        # formula must not change its value with what is known of its parts, so there it may have either.
        at_pole = u.real
        if 1 not in self._facts(bottom).signs:
            at_pole = _if(self._declare("Bool"), u.real, f"(- {u.real})")
        exact = _if(pole, f"(= {ratio} {at_pole})", f"(= (* {ratio} {v.real}) {u.real})")
        self._assert(_or(v.undefined, _if(v.infinite, f"(= {ratio} 0.0)", exact)))
        indeterminate = _or(_and(u.infinite, v.infinite), _and(pole, self._can(top, 0)))
        return Extended(ratio, _or(u.infinite, pole), _or(u.undefined, v.undefined, indeterminate))

    def _root(self, u: Extended, is_negative: str, degree: int) -> Extended:
        root, undefined = self._declare("Real"), _or(u.undefined, is_negative)
        self._assert(
            _and(f"(>= {root} 0.0)", _or(undefined, f"(= (* {' '.join([root] * degree)}) {u.real})"))
        )
        return Extended(root, u.infinite, undefined)

    def _power(self, base: Node, exponent: Node) -> Extended:
        times, degree = exponent.value.as_integer_ratio()
        if times < 0:
            return self.value(ONE / base ** number(-exponent.value))
        if times == 0:
            return Extended("1.0", _FALSE, self.value(base).undefined)
        u = self.value(base)
        if degree > 1 and times > 1:
            u = self.value(base ** number(Fraction(1, degree)))
        elif degree > 1:  # Unlike sqrt, a power takes -inf to inf.
            is_negative = _and(_not(u.infinite), self._can(base, -1))
            u = self._root(u._replace(real=_if(u.infinite, "1.0", u.real)), is_negative, degree)
        return u._replace(real=f"(* 1.0 {' '.join([u.real] * times)})")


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
