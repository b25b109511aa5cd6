"""Arithmetic on measures. The result is a measure whose text says the same."""

from __future__ import annotations

from itertools import count, filterfalse
from numbers import Number
from typing import Self

from simdsl.api.definition import Definition, implied, value_tree, with_values
from simdsl.entries.library import builtin
from simdsl.errors import FormulaError
from simdsl.ir.constants import approximate
from simdsl.ir.ops import Op
from simdsl.ir.tree import NAN, Node
from simdsl.language.entry import Kind
from simdsl.language.syntax import parse

_TERMS = ("number", "group", "name", "call", "power", "product", "term")
_OPPOSITE: dict[Kind | None, Kind] = {"similarity": "distance", "distance": "similarity"}


class Algebra(Definition):
    __array_ufunc__ = None  # So that a NumPy number on the left defers to us.

    def __add__(self, other: Operand) -> Self:
        return self._combine(self, "+", other)

    def __radd__(self, other: Operand) -> Self:
        return self._combine(other, "+", self)

    def __sub__(self, other: Operand) -> Self:
        return self._combine(self, "-", other)

    def __rsub__(self, other: Operand) -> Self:
        return self._combine(other, "-", self)

    def __mul__(self, other: Operand) -> Self:
        return self._combine(self, "*", other)

    def __rmul__(self, other: Operand) -> Self:
        return self._combine(other, "*", self)

    def __truediv__(self, other: Operand) -> Self:
        return self._combine(self, "/", other)

    def __rtruediv__(self, other: Operand) -> Self:
        return self._combine(other, "/", self)

    def __pow__(self, other: Operand) -> Self:
        return self._combine(self, "^", other)

    def __rpow__(self, other: Operand) -> Self:
        return self._combine(other, "^", self)

    def __neg__(self) -> Self:
        return self._applied("-({})", _OPPOSITE.get(self.stated_kind))

    def __abs__(self) -> Self:
        return self._applied("abs({})", None)

    def _applied(self, template: str, kind: Kind | None) -> Self:
        undefined = self.undefined if self.allows_nan else None
        return type(self)(
            template.format(_text(self, {})), self.values, implied(kind), undefined, self.library, self.fits
        )

    def _combine(self, first: Operand, sign: str, second: Operand) -> Self:
        if not all(isinstance(operand, Definition | str | Number) for operand in (first, second)):
            return NotImplemented  # type: ignore[no-any-return]
        left, right = self._operand(first), self._operand(second)
        libraries = {left.library, right.library} - {builtin()}
        if len(libraries) > 1:
            raise FormulaError("These measures come from different libraries. Put their entries in one file.")
        values: dict[str, Node] = {}
        texts = []
        for own, other in ((left, right), (right, left)):
            # A value stays a parameter unless its name means something else on the other side.
            elsewhere = other.parameters.keys() | own.library.names.keys() | other.library.names.keys()
            clashing = {
                k: v for k, v in own.values.items() if k in elsewhere and other.values.get(k) is not v
            }
            values |= {name: value for name, value in own.values.items() if name not in clashing}
            for name, value in clashing.items():
                if value.op is Op.ARRAY:  # It has no text, so it takes a new name.
                    taken = {*values, *own.parameters, *elsewhere}
                    new = next(filterfalse(taken.__contains__, (f"w{k}" for k in count(1))))
                    values[new] = clashing[name] = value_tree(new, value, own.library)
            texts.append(_text(own, clashing))
        if sign in "+-":
            text = f"{_bracketed(texts[0], (*_TERMS, Op.SUM))} {sign} {_bracketed(texts[1], _TERMS)}"
        else:
            text = sign.join(map(_factor, (left, right), texts))
        undefined = float("nan") if left.allows_nan or right.allows_nan else None
        library, fits = next(iter(libraries), None), left.fits + right.fits
        return type(self)(text, values, implied(_kind(left, sign, right)), undefined, library, fits)

    def _operand(self, operand: Operand) -> Definition:
        if isinstance(operand, Definition):
            return operand
        text = operand if isinstance(operand, str) else str(value_tree("the operand", operand, self.library))
        return Definition(text, {}, library=self.library)


Operand = Definition | str | float


def _text(measure: Definition, inlined: dict[str, Node]) -> str:
    """Text that means the same inside a larger formula."""
    text, entry = measure.text.strip(), measure.formula.entry
    if entry and len(text) < 3:
        text = entry.name if len(entry.name) >= 3 else f"({entry.formula})"
    text = with_values(text, inlined)
    if measure.undefined is None or measure.allows_nan:
        return text
    fill = measure.tree.args[1]
    return f"defined({text})" if fill is NAN else f"defined({_bracketed(text, _TERMS)}, {fill})"


def _bracketed(text: str, bare: tuple[str, ...]) -> str:
    return text if parse(text).kind in bare else f"({text})"


def _factor(measure: Definition, text: str) -> str:
    # Other names and calls can be products, such as `ab` and `a(b + c)`.
    return _bracketed(
        text, ("number", "group", "name", "call") if measure.formula.entry else ("number", "group")
    )


def _kind(left: Definition, sign: str, right: Definition) -> Kind | None:
    """The direction, where arithmetic keeps a stated one. Otherwise it is inferred from the new formula."""
    first, second = left.stated_kind, right.stated_kind
    constants = approximate(left.tree), approximate(right.tree)
    if sign in "+-":
        second = _OPPOSITE.get(second) if sign == "-" else second
        return (
            first
            if constants[1] is not None or first == second
            else second
            if constants[0] is not None
            else None
        )
    kind, factor = (second, constants[0]) if sign == "*" and constants[0] else (first, constants[1])
    return None if sign == "^" or not factor else kind if factor > 0 else _OPPOSITE.get(kind)
