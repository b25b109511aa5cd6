"""What a measure is: its text, the values of its parameters, its options and its fits."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import count
from numbers import Number, Real
from types import MappingProxyType
from typing import Any, Literal, Protocol, Self

import numpy as np

from simdsl.data.checks import refuse_masked
from simdsl.data.foreign import is_a
from simdsl.entries.library import Library, load_library
from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import INF, NAN
from simdsl.ir.tree import Node, parameter, parameters_of, substitute
from simdsl.language.arrays import Array, Names
from simdsl.language.entry import Entry, Kind
from simdsl.language.expansion import expand, is_reserved
from simdsl.language.fits import Fits, fits_of, fits_that_hold, with_fits
from simdsl.language.formula import Formula
from simdsl.language.requirements import Need, needs_of
from simdsl.language.views import has_views
from simdsl.language.words import VARIABLES, canonical, spelt
from simdsl.limits.chance import without_chance
from simdsl.views.parts import plain_form
from simdsl.views.scales import check_matrices

Undefined = float | Literal["raise"] | None
LibrarySource = str | os.PathLike[str] | Library | None

KINDS = ("similarity", "distance")
_ARGUMENTS = ("text", "values", "given_kind", "undefined", "library", "fits", "is_kind_implied")


class Definition:
    """An immutable record. Every stage below api/ takes one, and `Measure` adds the public methods to it."""

    text: str
    values: Mapping[str, Node]
    """The values that the user gave to parameters."""
    given_kind: Kind | None
    undefined: Undefined
    library: Library
    fits: Fits
    """What each view has learnt from reference data, if anything."""
    is_kind_implied: bool
    """Whether `given_kind` was worked out, as from the operands of a sum, and so is not the user's word."""
    formula: Formula
    tree: Node
    """The expanded formula, with the fits and `undefined=` written into it."""
    is_composed: bool
    """Whether the tree has views or scans, and so is run in parts, on the rows themselves."""
    needs: tuple[Need, ...]
    """What its entries require of the data, each with the fitted views around that entry."""

    def __init__(
        self,
        text: str,
        values: Mapping[str, object],
        given_kind: Kind | None = None,
        undefined: Undefined = None,
        library: LibrarySource = None,
        fits: Fits = (),
        is_kind_implied: bool = False,
    ) -> None:
        if given_kind not in (*KINDS, None):
            hint = did_you_mean(str(given_kind), KINDS)
            raise FormulaError(f"kind must be 'similarity' or 'distance', not {given_kind!r}.{hint}")
        if not (undefined is None or isinstance(undefined, Real) or undefined == "raise"):
            raise FormulaError(f"undefined must be a number, NaN or 'raise', not {undefined!r}.")
        entries = load_library(library)
        trees = {canonical(name): value_tree(name, value, entries) for name, value in values.items()}
        formula = written_out(expand(text, entries, trees), takes_limits=undefined is None)
        tree, is_composed = formula.tree, has_views(formula.tree) or has_scans(formula.tree)
        needs = needs_of(with_fits(formula.guarded, fits)) if is_composed else formula.needs
        if is_composed:
            fitted = with_fits(tree, fits)
            fits, tree = fits_of(fitted), plain_form(fitted)
            is_composed = tree is fitted
            formula = formula if is_composed else replace(formula, tree=tree)
            check_matrices(tree)
        elif (plain := plain_form(tree)) is not tree:
            formula, tree = replace(formula, tree=plain), plain
        if undefined is not None:
            is_number = undefined != "raise" and undefined == undefined
            tree = Node(Op.DEFINED, tree, value_tree("undefined", undefined, entries) if is_number else NAN)
        arguments = text, MappingProxyType(trees), given_kind, undefined, entries, fits, is_kind_implied
        vars(self).update(zip(_ARGUMENTS, arguments, strict=True))
        vars(self).update(formula=formula, tree=tree, is_composed=is_composed, needs=needs)

    def changed(self, **arguments: Any) -> Self:
        """As `dataclasses.replace`, for the arguments of the constructor."""
        return type(self)(**{name: getattr(self, name) for name in _ARGUMENTS} | arguments)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value, or None while it is free. A value that depends on the data is a formula."""
        bound = {name: _plain_value(value) for name, value in self.formula.bound.items()}
        return {**bound, **dict.fromkeys(self.formula.free)}

    def bind(self, /, **values: object) -> Self:
        """The same measure with these values for its parameters. It keeps the fits that they cannot affect.

        >>> import simdsl as sd
        >>> sd.measure("tversky").bind(alpha=1, beta=0).from_counts(a=1, b=3, c=9)
        0.25
        """
        merged = {**self.values, **{canonical(name): value for name, value in values.items()}}
        bound = self.changed(values=merged, fits=())
        if not any(self.fits):
            return bound
        return bound.changed(fits=fits_that_hold(with_fits(self.formula.tree, self.fits), bound.formula.tree))

    def in_plain_words(self) -> Self:
        """With a text that can stand inside a longer one. In paper notation, a letter binds the whole."""
        if self.formula.is_plain:
            return self
        formula = with_names_kept(self.text, self.values, self.library)
        names = {
            k: spelt(k, is_taken=k in self.library or is_reserved(k)) for k in parameters_of(formula.tree)
        }
        text = str(substitute(formula.guarded, {parameter(k): parameter(names[k]) for k in names}))
        values = {name: value for name, value in self.values.items() if name in names}
        is_implied = self.is_kind_implied or self.given_kind is None
        return self.changed(text=text, values=values, given_kind=self.stated_kind, is_kind_implied=is_implied)

    def require_values(self) -> None:
        self.formula.require_values(self.library)

    @property
    def allows_nan(self) -> bool:
        return self.undefined != self.undefined

    @property
    def stated_kind(self) -> Kind | None:
        """The given kind, or that of its entry. analysis/kinds.py infers the others."""
        return self.given_kind or self.formula.kind

    @property
    def is_kind_confirmed(self) -> bool:
        return self.given_kind is not None and not self.is_kind_implied

    @property
    def reads_objects(self) -> bool:
        return bool(self.tree.reads - {"n"})

    @property
    def meaning(self) -> tuple[object, ...]:
        """All that decides its values, and the data that it takes."""
        return self.tree, self.allows_nan, {(need.domain, need.views) for need in self.needs}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Definition):
            return NotImplemented
        return self.meaning == other.meaning and self.stated_kind == other.stated_kind

    def __hash__(self) -> int:
        return hash(self.tree)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A measure cannot be changed. bind() makes a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, dict(self.values), *(getattr(self, name) for name in _ARGUMENTS[2:]))

    def __str__(self) -> str:
        plain = self.in_plain_words() if self.values else self
        return format_with_values(plain.text.strip(), plain.values)

    def __repr__(self) -> str:
        options = {name: v.value if v.op is Op.ARRAY else _plain_value(v) for name, v in self.values.items()}
        options |= {"kind": self.given_kind, "undefined": self.undefined}
        keywords = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
        return f"measure({self.text!r}{keywords})" + (".fit(...)" if any(self.fits) else "")


class SympyExpression(Protocol):
    """SymPy is slow to import, so its expressions are known here by a method."""

    def xreplace(self, rule: Any) -> Any: ...


MeasureLike = str | Definition | Entry | SympyExpression
Measures = MeasureLike | Iterable[MeasureLike] | Mapping[Any, MeasureLike]
"""One measure, several, or a dict that names them."""


def written_out(formula: Formula, *, takes_limits: bool = True) -> Formula:
    """With closed forms or sums for `expected` and `adjusted`. Its `guarded` tree keeps them as written."""
    tree = without_chance(formula.tree, takes_limits)
    return formula if tree is formula.tree else replace(formula, tree=tree)


def text_of(formula: object, library: LibrarySource = None) -> str:
    if is_a(formula, "sympy", "Basic"):
        from simdsl.language.sympy_input import text_of_sympy

        return text_of_sympy(formula, load_library(library))
    if not isinstance(formula, str | Entry):
        raise FormulaError(
            f"A measure is written as text, such as 'a/(a+b+c)', not as a {type(formula).__name__}."
        )
    return formula if isinstance(formula, str) else formula.name


def as_definition(given: MeasureLike, library: LibrarySource = None) -> Definition:
    return (
        given if isinstance(given, Definition) else Definition(text_of(given, library), {}, library=library)
    )


def value_tree(name: str, value: object, library: Library) -> Node:
    """A number is read as its shortest decimal, and text as a formula."""
    if isinstance(value, Node):
        return value_tree(name, value.value, library) if value.op is Op.ARRAY else value
    if isinstance(value, Array | list | tuple | range | Mapping) or getattr(value, "ndim", 0) > 0:
        return Node(Op.ARRAY, value=as_array(canonical(name), value))
    refuse_masked(f"The value of {name}", value, FormulaError)
    is_sympy = is_a(value, "sympy", "Basic")
    if (
        not (is_sympy or getattr(value, "ndim", None) == 0 or isinstance(value, str | Number))
        or value != value
    ):
        raise FormulaError(
            f"The value of {name} must be a number, or a formula such as 'pi/4', not {value!r:.60}."
        )
    try:
        text = text_of(value, library) if is_sympy else _text_of_value(value)
        formula = expand(text, library)
        formula.require_values(library)
    except FormulaError as error:
        raise FormulaError(f"In the value of {name}: {error.cause}", error.text, error.span) from None
    return formula.guarded


def _text_of_value(value: object) -> str:
    text = str(Decimal(value) if type(value) is int else value)  # str() refuses very long integers.
    return {"True": "1", "False": "0", "Infinity": "inf"}.get(text, text)


def with_names_kept(text: str, values: Mapping[str, Node], library: Library) -> Formula:
    """Numbers and arrays keep their names, so that they can be bound anew, unless a count has the name."""
    named = {
        name: value
        if value.reads or has_views(value) or value is INF or name in VARIABLES
        else parameter(name)
        for name, value in values.items()
    }
    with suppress(FormulaError):
        return expand(text, library, named)
    return expand(text, library, values)  # The columns of `on` cannot be left open.


def format_with_values(text: str, values: Mapping[str, Node]) -> str:
    """One formula that holds the values too. An array has no text, and goes by its name."""
    values = {name: value for name, value in values.items() if value.op is not Op.ARRAY or str(value) != name}
    if not values:
        return text
    definitions = ", ".join(f"{name} = {value}" for name, value in values.items())
    return f"({text}) where {definitions}" if "where" in text else f"{text} where {definitions}"


def _plain_value(value: Node) -> Any:
    if value.op is Op.ARRAY:
        return value.value.numbers if value.value.numbers.size else list(value.value.columns)
    number = approximate(value)
    return str(value) if number is None else number


def as_array(name: str, value: Any) -> Array:
    """A Series, a dict or a DataFrame names the columns that its numbers are for."""
    if isinstance(value, Array):
        return value if value.name == name else replace(value, name=name)
    columns: Names = None
    if is_a(value, "pandas", "DataFrame"):
        columns = _names(name, value.columns.tolist())
        rows = _names(name, value.index.tolist())
        rows = None if rows == tuple(range(len(value))) and set(rows or ()) != set(columns or ()) else rows
        if rows and set(rows) != set(columns or ()):
            raise FormulaError(f"The rows and the columns of {name} must have the same names.")
        value = value.loc[list(columns)] if rows and columns else value
    elif isinstance(value, Mapping) or is_a(value, "pandas", "Series"):
        columns, value = _names(name, list(value.keys())), [number for _, number in value.items()]
    refuse_masked(f"The value of {name}", value, FormulaError)
    try:
        numbers = np.array(value)
    except ValueError:
        numbers = np.array(None)
    if numbers.ndim == 1 and any(isinstance(item, str) for item in value):
        return Array(name, np.empty(0), _column_list(name, list(value)))
    is_shaped = numbers.size and numbers.ndim in (1, 2) and len(set(numbers.shape)) == 1
    if not (is_shaped and numbers.dtype.kind in "biuf" and np.isfinite(numbers).all()):
        raise FormulaError(
            f"The value of {name} must be a number, or a vector or square matrix of finite numbers, "
            f"not {value!r:.60}."
        )
    is_mask, numbers = numbers.dtype.kind == "b", np.ascontiguousarray(numbers, np.float64)
    numbers.flags.writeable = False
    return Array(name, numbers, columns, is_mask)


def _column_list(name: str, items: list[Any]) -> Names:
    if not all(isinstance(item, str) for item in items):
        raise FormulaError(f"The value of {name} mixes text with other things: {items!r:.60}.")
    return _names(name, list(map(str, items)))


def _names(name: str, labels: list[Any]) -> Names:
    if len(set(labels)) < len(labels):
        raise FormulaError(f"A column is named twice in {name}.")
    return tuple(labels)


def by_name(measures: Measures, library: LibrarySource = None) -> dict[str, Definition]:
    """One that is listed twice counts once. Different ones with one text, as by their fits, are numbered."""
    is_one = isinstance(measures, str) or not isinstance(measures, Iterable)
    listed: Any = [measures] if is_one else measures
    named: dict[str, Definition] = {}
    for key, given in listed.items() if isinstance(listed, Mapping) else ((None, item) for item in listed):
        measure, numbers = as_definition(given, library), count(2)
        name = stem = " ".join(str(measure).split()) if key is None else str(key)
        while named.get(name, measure) != measure:
            name = f"{stem} ({next(numbers)})"
        named[name] = measure
    return named
