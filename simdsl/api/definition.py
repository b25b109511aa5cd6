"""What a measure is: its text, the values of its parameters, and its options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from numbers import Number, Real
from types import MappingProxyType
from typing import Any, Literal, Self, cast

from simdsl.api.array_parameters import as_array, is_array
from simdsl.data.checks import refuse_masked
from simdsl.entries.library import Library, load_library
from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.ops import Op
from simdsl.ir.tree import NAN, Node
from simdsl.language.entry import Kind
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula
from simdsl.language.requirements import Need, needs_of
from simdsl.language.views import has_views
from simdsl.language.words import canonical
from simdsl.views.fits import Fits, fits_of, fits_that_hold, with_fits
from simdsl.views.parts import plain_form
from simdsl.views.scales import check_matrices

Undefined = float | Literal["raise"] | None
LibrarySource = str | os.PathLike[str] | Library | None

_KINDS = ("similarity", "distance")


class _Implied(str):
    """A kind that was worked out, as from the operands of a sum. It does not count as the user's word."""


def implied(kind: Kind | None) -> Kind | None:
    return kind and cast(Kind, _Implied(kind))


class Definition:
    text: str
    values: Mapping[str, Node]
    """The values that the user gave to parameters."""
    given_kind: Kind | None
    undefined: Undefined
    library: Library
    formula: Formula
    fits: Fits
    """What each view has learnt from reference data, if anything."""
    tree: Node
    """The expanded formula, with the fits and `undefined=` written into it."""
    is_composed: bool
    """Whether the tree has views."""
    needs: tuple[Need, ...]
    """The domains of its entries, each with the fitted views that the entry sees the rows through."""

    def __init__(
        self,
        text: str,
        values: Mapping[str, object],
        kind: Kind | None = None,
        undefined: Undefined = None,
        library: LibrarySource = None,
        fits: Fits = (),
    ) -> None:
        if kind not in (*_KINDS, None):
            raise FormulaError(
                f"kind must be 'similarity' or 'distance', not {kind!r}.{did_you_mean(str(kind), _KINDS)}"
            )
        if not (undefined is None or isinstance(undefined, Real) or undefined == "raise"):
            raise FormulaError(f"undefined must be a number, NaN or 'raise', not {undefined!r}.")
        entries = load_library(library)
        trees = {canonical(name): value_tree(name, value, entries) for name, value in values.items()}
        formula = expand(text, entries, trees)
        tree, is_composed = formula.tree, has_views(formula.tree)
        needs = needs_of(with_fits(formula.guarded, fits)) if is_composed else formula.needs
        if is_composed:
            fitted = with_fits(tree, fits)
            fits, tree = fits_of(fitted), plain_form(fitted)
            is_composed = tree is fitted
            formula = formula if is_composed else replace(formula, tree=tree)
            check_matrices(tree)
        if undefined is not None:
            is_number = undefined != "raise" and undefined == undefined
            tree = Node(Op.DEFINED, tree, value_tree("undefined", undefined, entries) if is_number else NAN)
        vars(self).update(text=text, values=MappingProxyType(trees), given_kind=kind, undefined=undefined)
        vars(self).update(library=entries, formula=formula, fits=fits, tree=tree, is_composed=is_composed)
        vars(self).update(needs=needs)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each parameter's value, or None while it is free. A value that depends on the data is a formula."""
        bound = {name: _plain(value) for name, value in self.formula.bound.items()}
        return {**bound, **dict.fromkeys(self.formula.free)}

    @property
    def allows_nan(self) -> bool:
        return self.undefined != self.undefined

    @property
    def stated_kind(self) -> Kind | None:
        return self.given_kind or self.formula.kind

    @cached_property
    def kind(self) -> Kind | None:
        """For like objects a "similarity" is high and a "distance" low. None if that is not clear."""
        from simdsl.api.kinds import inferred

        return self.stated_kind or inferred(self).kind

    @property
    def kind_is_guessed(self) -> bool:
        """Whether `kind` rests on a trial of the formula, being neither stated nor proved."""
        from simdsl.api.kinds import inferred

        return not self.stated_kind and inferred(self).is_guessed

    def require_kind(self) -> Kind:
        if self.kind is None:
            raise FormulaError(
                f"It is not clear whether high or low values of {self} mean alike. "
                'Say so with kind="similarity" or kind="distance" (--kind).'
            )
        return self.kind

    @property
    def is_kind_confirmed(self) -> bool:
        return self.given_kind is not None and not isinstance(self.given_kind, _Implied)

    def require_distances(self, kind: Kind | None = None) -> None:
        """For a result that others take for distances, unless `kind` or the user's own confirms it."""
        self.formula.require_values(self.library)
        if kind is not None and (kind not in _KINDS or self.kind not in (kind, None)):
            raise FormulaError(f"kind={kind!r} does not describe {self}, whose kind is {self.kind!r}.")
        if kind is None and not self.is_kind_confirmed and self.kind == "similarity":
            raise FormulaError(
                f"{self} is a similarity, but linkage and the like take what pdist returns for distances, "
                "and would join the least alike rows first. For distances, call to_distance().pdist(X). "
                'For the similarities themselves, give kind="similarity".'
            )

    def bind(self, /, **values: object) -> Self:
        """The same measure with these values for its parameters. It keeps the fits that they cannot affect.

        >>> import simdsl as sd
        >>> sd.measure("tversky").bind(alpha=1, beta=0).from_counts(a=1, b=3, c=9)
        0.25
        """
        merged = {**self.values, **{canonical(name): value for name, value in values.items()}}
        definition = self.text, merged, self.given_kind, self.undefined, self.library
        bound = type(self)(*definition)
        if not any(self.fits):
            return bound
        fitted = with_fits(self.formula.tree, self.fits)
        return type(self)(*definition, fits_that_hold(fitted, bound.formula.tree))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A measure cannot be changed. bind() makes a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        options = self.given_kind, self.undefined, self.library, self.fits
        return type(self), (self.text, dict(self.values), *options)

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Definition) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.tree)

    def _identity(self) -> tuple[object, ...]:
        return self.tree, self.allows_nan, self.kind, {(need.domain, need.views) for need in self.needs}

    def __str__(self) -> str:
        return with_values(self.text.strip(), self.values)

    def __repr__(self) -> str:
        options = {name: v.value if v.op is Op.ARRAY else _plain(v) for name, v in self.values.items()}
        options |= {"kind": self.given_kind, "undefined": self.undefined}
        shown = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
        return f"measure({self.text!r}{shown})" + (".fit(...)" if any(self.fits) else "")


def value_tree(name: str, value: object, library: Library) -> Node:
    """A number is read as its shortest decimal, and text as a formula."""
    if isinstance(value, Node):
        return value_tree(name, value.value, library) if value.op is Op.ARRAY else value
    if is_array(value):
        return Node(Op.ARRAY, value=as_array(canonical(name), value))
    refuse_masked(f"The value of {name}", value, FormulaError)
    is_scalar = getattr(value, "ndim", None) == 0 or getattr(value, "is_number", False)
    if not (is_scalar or isinstance(value, str | Number)) or value != value:
        raise FormulaError(
            f"The value of {name} must be a number, or a formula such as 'pi/4', not {value!r:.60}."
        )
    text = {"True": "1", "False": "0", "Infinity": "inf"}.get(
        written := str(Decimal(value) if type(value) is int else value), written
    )
    try:
        formula = expand(text, library, is_printed=not isinstance(value, str))
        formula.require_values(library)
    except FormulaError as error:
        raise FormulaError(f"In the value of {name}: {error.cause}", error.text, error.span) from None
    return formula.guarded


def with_values(text: str, values: Mapping[str, Node]) -> str:
    """One formula that holds the values too. An array has no text, and goes by its name."""
    values = {name: value for name, value in values.items() if value.op is not Op.ARRAY or str(value) != name}
    if not values:
        return text
    definitions = ", ".join(f"{name} = {value}" for name, value in values.items())
    return f"({text}) where {definitions}" if "where" in text else f"{text} where {definitions}"


def _plain(value: Node) -> Any:
    if value.op is Op.ARRAY:
        return value.value.numbers
    number = approximate(value)
    return str(value) if number is None else number
