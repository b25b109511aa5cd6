"""A syntax tree to a typed tree: operators, and products written without a sign."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NoReturn

from simdsl.errors import FormulaError, Span
from simdsl.ir.constants import checked_number, literal, rational_value
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.printing import looks_like_fraction
from simdsl.ir.size_limits import MAX_LEVELS, MAX_NODES, make_room_for
from simdsl.ir.tree import Node, Operation
from simdsl.language.prefixes import bare
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax, superscript_value
from simdsl.language.typesetting import TOO_DEEP

_COMPARISONS = {"<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE, "==": Op.EQ, "!=": Op.NE}
_COMPARISONS |= {"≤": Op.LE, "≥": Op.GE, "≠": Op.NE}
_NESTING = {"group", "call", "signed", "negation", "root", "power", "conditional"}
_NESTING |= {"braces", "fraction", "radical", "overline", "bars", "norm", "inner", "cases"}
_NESTING |= {"applied", "transposed"}
_LONGEST_QUOTED = 80

Factors = list[tuple[Node, int]]
"""Factors written side by side, each with the place where it starts."""


class OperatorReader(ABC):
    """Reads everything but names, whose meaning a subclass gives."""

    def __init__(self, is_printed: bool) -> None:
        self._levels, self._is_printed = 0, is_printed

    @abstractmethod
    def named_factors(self, syntax: Syntax, scope: Scope) -> Factors:
        """What a name, a call or a `where` stands for."""

    def read(self, syntax: Syntax, scope: Scope) -> Node:
        factors = self._factors(syntax, scope)
        if len(factors) == 1:
            return factors[0][0]
        with self.at(syntax.span, scope):
            return self._make(Op.MUL, *(node for node, _ in factors))

    @contextmanager
    def at(self, span: Span, scope: Scope) -> Iterator[None]:
        """Give a place to the errors that have none."""
        try:
            yield
        except FormulaError as error:
            raise scope.placed(error, span) from None

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._levels >= MAX_LEVELS:
            raise FormulaError(TOO_DEEP)
        self._levels += 1
        make_room_for(self._levels)
        try:
            yield
        finally:
            self._levels -= 1

    def checked(self, node: Node) -> Node:
        for array in (part.value for part in (node, *node.args) if part.op is Op.ARRAY):
            view = "bilinear" if array.numbers.ndim > 1 else "weighted" if array.numbers.size else "on"
            use = f"{view}(S, {array.name})"
            raise FormulaError(f"The value of {array.name} must be a number here. An array goes in {use}.")
        if node.depth > MAX_LEVELS + 1:
            raise FormulaError(TOO_DEEP)
        if node.size > MAX_NODES:
            raise FormulaError(f"The formula is too large once expanded; the limit is {MAX_NODES:,} nodes.")
        value = rational_value(node)
        return node if value is None else checked_number(value)

    def _make(self, op: Operation, *args: Node) -> Node:
        return self.checked(Node(op, *args))

    def _joined(self, op: Operation, args: list[Node]) -> Node:
        return args[0] if len(args) == 1 else self._make(op, *args)

    def _factors(self, syntax: Syntax, scope: Scope) -> Factors:
        try:  # As `at` does, at a fraction of its cost.
            with self.nested() if syntax.kind in _NESTING else nullcontext():
                return self._unnested(syntax, scope)
        except FormulaError as error:
            raise scope.placed(error, syntax.span) from None

    def _unnested(self, syntax: Syntax, scope: Scope) -> Factors:
        match syntax.kind:
            case "name" | "call" | "where":
                return self.named_factors(syntax, scope)
            case "product":
                return self._product(syntax, scope)
            case "power":
                *others, (base, start) = self._factors(syntax.parts[0], scope)
                return [*others, (self._raised(base, syntax, scope), start)]
        return [(self._operation(syntax, scope), syntax.span[0])]

    def _raised(self, base: Node, power: Syntax, scope: Scope) -> Node:
        return self._make(Op.POW, base, self._exponent(power, scope))

    def _operation(self, syntax: Syntax, scope: Scope) -> Node:
        parts = syntax.parts
        match syntax.kind:
            case "number":
                return literal(parts[0].text)
            case "group":
                return self.read(parts[1], scope)
            case "signed":
                return self._signed(parts[0], self.read(parts[1], scope))
            case "negation":
                return self._make(Op.NOT, self.read(parts[1], scope))
            case "root":
                return self._make(SQRT, self._one_factor(parts[1], syntax.span[0], scope))
            case "conditional":
                then, condition, otherwise = (self.read(part, scope) for part in parts)
                return self._make(Op.IF, condition, then, otherwise)
            case "conjunction" | "disjunction":
                op = Op.AND if syntax.kind == "conjunction" else Op.OR
                return self._make(op, *(self.read(part, scope) for part in parts))
            case "comparison":
                sides = [self.read(part, scope) for part in parts[::2]]
                ops = [_COMPARISONS[part.text] for part in parts[1::2]]
                return self._joined(Op.AND, list(map(self._make, ops, sides, sides[1:])))
            case "sum":
                first, *rest = (self.read(part, scope) for part in parts[::2])
                return self._make(Op.ADD, first, *map(self._signed, parts[1::2], rest))
            case "term":
                return self._term(syntax, scope)
            case "columns":
                raise FormulaError("A colon only makes a range of columns, as in on(jaccard, 2:5).")
        raise FormulaError('Quoted text only names a column, as in on(jaccard, "hair").')

    def _signed(self, sign: Syntax, operand: Node) -> Node:
        return operand if sign.text == "+" else self._make(Op.NEG, operand)

    def _term(self, syntax: Syntax, scope: Scope) -> Node:
        factors = [self.read(syntax.parts[0], scope)]
        for end in range(3, len(syntax.parts) + 1, 2):
            *_, before, sign, operand = latest = syntax.parts[max(0, end - 4) : end]
            if sign.kind == "TIMES":
                self._times(factors, latest, self.read(operand, scope), scope)
            else:
                divisor = self._one_factor(operand, syntax.span[0], scope)
                if not self._is_printed:
                    self._refuse_fraction(before, operand, scope)
                factors = [self._make(Op.DIV, self._joined(Op.MUL, factors), divisor)]
        return self._joined(Op.MUL, factors)

    def _times(self, factors: list[Node], latest: tuple[Syntax, ...], right: Node, scope: Scope) -> None:
        """Add a factor to those of a term. `latest` are the term's last parts, up to that factor."""
        factors.append(right)

    def _refuse_fraction(self, before: Syntax, divisor: Syntax, scope: Scope) -> None:
        """For a division that may follow a power, as in u^1/2."""
        power = None
        while before.kind in ("signed", "product", "root", "power", "read", "reduced"):
            power, before = before if before.kind == "power" else power, before.parts[-1]
        if power is None or before.kind != "number" or bare(power.parts[1], ("signed",)) != before:
            return
        below = bare(divisor, ("signed",)).written
        value = literal(below.parts[0].text).value if below.kind == "number" else None
        if looks_like_fraction(literal(before.parts[0].text).value, value):
            text, (start, end) = scope.text, power.parts[1].span
            base, top, bottom = text[power.span[0] : start], text[start:end], text[slice(*divisor.span)]
            base = base if len(base) <= _LONGEST_QUOTED else "(...)^"
            readings = f"{base}({top}/{bottom}) or ({base}{top})/{bottom}"
            scope.fail(f"This power has two readings. Write {readings}.", (start, divisor.span[1]))

    def _exponent(self, power: Syntax, scope: Scope) -> Node:
        exponent = power.parts[1]
        if exponent.kind == "SUPERSCRIPT":
            return literal(superscript_value(exponent.text))
        return self._one_factor(exponent, power.span[0], scope)

    def _product(self, syntax: Syntax, scope: Scope) -> Factors:
        text = scope.text
        for before, part in zip(syntax.parts, syntax.parts[1:], strict=False):
            if before.written.kind == "root" and part.written.kind != "root":
                radicand = before.written.parts[1]
                self._refuse_product(before.span[0], radicand.span[0], part.span[0], syntax.span[1], scope)
            if text[part.span[0]] in "0123456789." and not _may_follow(before, part, scope):
                scope.fail("A number cannot follow a value directly. Put * or ^ before it.", part.span)
        return [factor for part in syntax.parts for factor in self._factors(part, scope)]

    def _one_factor(self, syntax: Syntax, start: int, scope: Scope) -> Node:
        """The operand of /, √ or ^, whose operation begins at `start`."""
        if syntax.kind == "signed":
            with self.nested():
                return self._signed(syntax.parts[0], self._one_factor(syntax.parts[1], start, scope))
        (node, first), *others = self._factors(syntax, scope)
        if others:
            self._refuse_product(start, first, others[0][1], syntax.span[1], scope)
        return node

    def _refuse_product(self, start: int, first: int, second: int, end: int, scope: Scope) -> NoReturn:
        text = scope.text
        before, head, tail = text[start:first], text[first:second].strip(), text[second:end]
        readings = f"{before}({head}*{tail}) or ({before}{head})*{tail}"
        scope.fail(f"This product has two readings. Write {readings}.", (first, end))


def _may_follow(before: Syntax, number: Syntax, scope: Scope) -> bool:
    """Whether a factor that starts with a number may follow another without a sign, as in SymPy's a 2^{b}."""
    is_apart = before.span[1] < number.span[0] and not scope.text[before.span[1] - 1].isdigit()
    return scope.glossary.is_latex and number.written.kind == "power" and is_apart
