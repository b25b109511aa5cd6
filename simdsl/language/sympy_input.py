"""A SymPy expression as text of the language. Only its structure is read, and never its printed form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from simdsl.ir.constants import checked_number, literal
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import joined
from simdsl.ir.ops import Op
from simdsl.ir.printing import format_column
from simdsl.ir.size_limits import MAX_LEVELS, MAX_NODES, make_room_for
from simdsl.ir.symbols import COUNTS, INF, NO_VALUE, ONE, PI, ZERO, N, X, Y
from simdsl.ir.tree import Node
from simdsl.language.calls import BUILTINS
from simdsl.language.entry import Namespace
from simdsl.language.expansion import is_reserved
from simdsl.language.suggestions import hint_for
from simdsl.language.sympy_operations import NAMES, applied, grouped, refuse, text_within_limit, verbatim
from simdsl.language.words import (
    PAPER_NAMES,
    VARIABLES,
    E,
    canonical,
    is_greek,
    spelt,
)

Expr = Any

_CONSTANTS = {"Pi": PI, "Exp1": E, "Infinity": INF, "NegativeInfinity": -INF}
_CONSTANTS |= {"BooleanTrue": ONE, "BooleanFalse": ZERO}
_VECTORS = {"x": X, "y": Y, "p": X, "q": Y}
_NAME = r"[A-Za-z_][A-Za-z0-9_]*'*"
_MOST_FACTORS = 20


def text_of_sympy(expr: Expr, namespace: Namespace) -> str:
    make_room_for(MAX_LEVELS)
    reader = _SympyReader(namespace)
    tree = reader.read(expr, _Place())
    # Only now is it known which symbol the sums take for the length.
    if reader.length not in (None, "n"):
        tree = _SympyReader(namespace, reader.length).read(expr, _Place())
    return text_within_limit(tree)


@dataclass(frozen=True)
class _Place:
    index: str | None = None
    """That of the innermost reduction round this place."""
    outer: frozenset[str] = frozenset()
    """The indices of all the reductions round it."""

    def under(self, index: str) -> "_Place":
        return _Place(index, self.outer | {index})


class _SympyReader:
    """It makes a tree only to print it."""

    def __init__(self, namespace: Namespace, length: str | None = None) -> None:
        self._namespace, self.length = namespace, length
        self._known: dict[tuple[int, _Place], tuple[Expr, Node]] = {}
        self._dummies: dict[str, Expr] = {}
        self._vectors: set[str] = set()
        self._levels = 0

    def read(self, expr: Expr, place: _Place) -> Node:
        # By identity, as SymPy's own hash recurses without a limit.
        if (key := (id(expr), place)) not in self._known:
            self._levels += 1
            if self._levels > 2 * MAX_LEVELS:  # A quotient takes two of SymPy's levels.
                refuse(f"it is nested too deeply; the limit is {MAX_LEVELS} levels")
            self._known[key] = expr, self._node(expr, place)
            self._levels -= 1
            if self._known[key][1].size > MAX_NODES:
                refuse(f"it is too large; the limit is {MAX_NODES:,} nodes")
        return self._known[key][1]

    def _node(self, expr: Expr, place: _Place) -> Node:
        name = type(expr).__name__
        if isinstance(expr, AppliedUndef) or name == "defined":
            return self._call(name, expr.args, place)
        match expr:
            case sympy.Rational():
                return checked_number(Fraction(expr.p, expr.q))
            case sympy.Float():
                is_double = expr._prec == 53 and 1e-308 < abs(expr) < 1e308
                return literal(repr(float(expr)) if is_double else str(expr))
            case sympy.Symbol() | sympy.Idx():
                return self._symbol(expr, place)
            case sympy.Indexed():
                return self._entry(expr, place)
            case sympy.Sum():
                return self._sum(expr.function, expr.limits, place)
            case sympy.Mul():
                return self._product(expr.args, place)
            case sympy.Pow() if _is_reciprocal(expr):
                return self._product([expr], place)
            case sympy.Pow():
                return _power(self.read(expr.base, place), self.read(expr.exp, place))
            case sympy.Piecewise():
                return self._cases(expr.args, place)
            case sympy.binomial() if expr.args[1].is_Integer and 0 < expr.args[1] <= _MOST_FACTORS:
                top, count = self.read(expr.args[0], place), int(expr.args[1])
                factors = [top, *(top - k for k in range(1, count))]
                return joined(Op.MUL, factors, ONE) / int(sympy.factorial(count))
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name not in NAMES:
            refuse(_unknown(expr))
        return applied(name, [self._arm(arg, place, name == "Heaviside") for arg in expr.args])

    def _arm(self, expr: Expr, place: _Place, may_lack_value: bool = True) -> Node:
        return NO_VALUE if may_lack_value and expr is sympy.nan else self.read(expr, place)

    def _cases(self, pairs: Sequence[Expr], place: _Place) -> Node:
        rest = NO_VALUE
        for value, claim in reversed(pairs):
            then = self._arm(value, place)
            if claim is sympy.true:
                rest = then
            else:
                condition = self.read(claim, place)
                is_truth = (then, rest) == (ONE, ZERO) and not claim.is_Symbol
                rest = condition if is_truth else Node(Op.IF, condition, then, rest)
        return rest

    def _product(self, factors: Sequence[Expr], place: _Place) -> Node:
        """One fraction, with the factors in SymPy's order."""
        top, bottom = [], []
        coefficient = self.read(factors[0], place).value if factors[0].is_Rational else None
        if coefficient is not None:
            factors, size = factors[1:], abs(coefficient)
            parts = (size.numerator, size.denominator) if size.denominator < 1000 else (size, 1)
            top, bottom = ([checked_number(Fraction(part))] if part != 1 else [] for part in parts)
        for factor in factors:
            if _is_reciprocal(factor):
                bottom.append(_power(self.read(factor.base, place), self.read(-factor.exp, place)))
            else:
                top.append(self.read(factor, place))
        whole = grouped(joined(Op.MUL, top, ONE))
        whole = whole / joined(Op.MUL, bottom, ONE) if bottom else whole
        return -whole if coefficient is not None and coefficient < 0 else whole

    def _symbol(self, symbol: Expr, place: _Place) -> Node:
        if symbol.name in place.outer:
            refuse(f"the index {symbol.name} may only be a subscript, as in x[{symbol.name}]")
        if symbol.is_Dummy and self._dummies.setdefault(symbol.name, symbol) != symbol:
            refuse(f"two different symbols are named {symbol.name!r}")
        name = _plain_name(symbol.name)
        if name == self.length:
            return N
        if name == "n" and self.length:
            refuse(f"n is the length, but a sum has {self.length} terms")
        if place.index and name in (f"{vector}_{place.index}" for vector in _VECTORS):
            return _VECTORS[name[0]]
        if name in (*VARIABLES, "dist", "dot") or (
            "`" not in symbol.name and is_claimed(name, self._namespace)
        ):
            return verbatim(name)
        if not re.fullmatch(_NAME, name) or (is_reserved(name) and name not in BUILTINS):
            refuse(f"{symbol.name!r:.60} cannot be the name of a parameter, and a name is never a formula")
        is_taken = name in BUILTINS or name.lower() in (*self._namespace.names, *self._namespace.ambiguous)
        return verbatim(spelt(name, is_taken=is_taken))

    def _entry(self, indexed: Expr, place: _Place) -> Node:
        name = indexed.base.name
        self._vectors.add(name)
        if not (self._vectors <= {"x", "y"} or self._vectors <= {"p", "q"}):
            refuse(f"the vectors are x and y, or p and q, and not {name!r:.60}. Weights go in weighted(S, w)")
        if [getattr(index, "name", None) for index in indexed.indices] != [place.index or ""]:
            refuse(
                f"a subscript of {name} must be the index of the nearest sum round it, "
                f"as in Sum({name}[i], (i, 1, n))"
            )
        return _VECTORS[name]

    def _sum(self, term: Expr, limits: Sequence[Expr], place: _Place) -> Node:
        *inner, (index, *ends) = limits
        length = ends[1] + 1 - ends[0] if len(ends) == 2 and ends[0] in (0, 1) else None
        if not isinstance(length, sympy.Symbol) or length.name in (*COUNTS[:3], *_VECTORS):
            refuse("a sum must run over all the entries, from 1 to n or from 0 to n - 1")
        if self.length not in (None, _plain_name(length.name)):
            refuse(f"one sum has {self.length} terms and another {length.name:.60}, but there is one length")
        self.length = _plain_name(length.name)
        place = place.under(index.name)
        node = self._sum(term, inner, place) if inner else self.read(term, place)
        return Node(Op.SUM, node) if node.is_vector else N * node

    def _call(self, name: str, args: Sequence[Expr], place: _Place) -> Node:
        if (found := re.fullmatch(r"(max|min)_([a-z]_?[0-9]*)", name)) and len(args) == 1:
            term = self.read(args[0], place.under(found[2]))
            return Node(Op.MAXIMUM if found[1] == "max" else Op.MINIMUM, term) if term.is_vector else term
        known = [*BUILTINS, *self._namespace.names, *self._namespace.ambiguous]
        if name not in BUILTINS and name.lower() not in known:
            refuse(f"{name!r:.60} is no function, view or entry", hint_for(name, known))
        arguments: list[str] = []
        operands = []
        for arg in args:
            if arguments and name in ("on", "requires"):
                arguments.append(format_column(_column(arg)))
            elif arguments and name == "at" and isinstance(arg, sympy.Eq):
                arguments.append(" = ".join(text_within_limit(self.read(side, place)) for side in arg.args))
            else:
                operands.append(self.read(arg, place))
                arguments.append(text_within_limit(operands[-1]))
        return verbatim(f"{name}({', '.join(arguments)})", *operands)


def is_claimed(name: str, namespace: Namespace) -> bool:
    """Whether a symbol of this name is a count or an entry, as in text, and so not a parameter."""
    if name in PAPER_NAMES:
        return name not in ("e", "oo")
    return len(name) > 2 and name.lower() in namespace.names and not is_greek(name)


def _plain_name(name: str) -> str:
    r"""In notebooks, symbols have names such as \alpha_{1}."""
    found = re.fullmatch(r"\\?(\w+_)\{(\w+)\}|\\(\w+'*)", name)
    return canonical("".join(filter(None, found.groups())) if found else name)


def _is_reciprocal(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Number and expr.exp.is_negative)


def _power(base: Node, exponent: Node) -> Node:
    if exponent.op is Op.NUMBER and exponent.value == Fraction(1, 2):
        return Node(SQRT, base)
    return base if exponent is ONE else base**exponent


def _column(expr: Expr) -> Any:
    if isinstance(expr, AppliedUndef) and expr.name == "columns" and len(expr.args) == 2:
        return tuple(None if end is sympy.oo else _column(end) for end in expr.args)
    if expr.is_Integer and 0 <= expr < 1e18:
        return int(expr)
    if not isinstance(expr, sympy.Symbol):
        refuse("a column is a symbol with its name, or a position from 0")
    if '"' in expr.name and "'" in expr.name:
        refuse(f"the column {expr.name!r:.60} has both kinds of quotation mark. Give its position")
    return expr.name


def _unknown(expr: Expr) -> str:
    if expr is sympy.nan or expr is sympy.zoo:
        return f"it holds {expr}, which SymPy makes of a division by 0, and which is not a value"
    if expr is sympy.I:
        return "it holds the imaginary unit, and measures are real"
    if isinstance(expr, sympy.Derivative | sympy.Integral | sympy.Limit | sympy.Subs):
        return f"it holds a {type(expr).__name__} that is not worked out. Call doit() first"
    return f"the language has nothing for {type(expr).__name__}"
