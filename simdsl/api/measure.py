"""`Measure`: the public face of a formula. Each method checks its arguments and calls one stage."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf, nan
from numbers import Number
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simdsl.analysis.assumptions import Assumptions, setting_of
from simdsl.analysis.kinds import inferred, kind_of, require_kind
from simdsl.analysis.worker import DEFAULT_TIMEOUT
from simdsl.data.dataset import Dataset
from simdsl.data.foreign import is_a
from simdsl.data.inputs import as_dataset, as_row
from simdsl.errors import DataError, FormulaError
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain, Kind
from simdsl.language.sympy_output import sympy_of
from simdsl.measures.composition import U, V, combined
from simdsl.measures.definition import (
    KINDS,
    Definition,
    LibrarySource,
    MeasureLike,
    Undefined,
    as_definition,
    text_of,
    value_tree,
)
from simdsl.measures.storage import read_measure, write_measure
from simdsl.present.render.latex_formula import format_latex_tree
from simdsl.runtime import evaluation, exports
from simdsl.runtime.matrix import Progress, require_apart

if TYPE_CHECKING:
    import pandas as pd

    from simdsl.present.results.of_calculus import Discrimination, Limit, Singularities
    from simdsl.present.results.of_explain import Explanation, Identification
    from simdsl.present.results.of_proofs import Range, Verdict

Operand = MeasureLike | float
Operator = Callable[["Measure", Operand], "Measure"]


def _operators(template: Node) -> tuple[Operator, Operator]:
    """The method for a measure on the left, and the one for a measure on the right."""
    return lambda m, other: _arithmetic(template, m, other), lambda m, other: _arithmetic(template, other, m)


class Measure(Definition):
    """A formula with its parameters. It is immutable, hashable and picklable. `sd.measure` makes one."""

    @cached_property
    def kind(self) -> Kind | None:
        """For like objects a "similarity" is high and a "distance" low. None if that is not clear."""
        return kind_of(self)

    @property
    def kind_is_guessed(self) -> bool:
        """Whether `kind` rests on a trial of the formula, being neither stated nor proved."""
        return not self.stated_kind and inferred(self).is_guessed

    def fit(
        self, X: object, *, refit: bool = True, threads: int | None = None, universe: int | None = None
    ) -> Self:
        """A new measure, whose views have learnt their scales, categories and columns from the rows of X.

        With `refit=False`, only the views that have no fit yet learn. A measure without views stays as it is.

        >>> import simdsl as sd
        >>> m = sd.measure("ranged(manhattan)").fit([[0, 0], [10, 4]])
        >>> m([0, 0], [5, 1])
        0.75
        """
        return evaluation.fitted(self, X, refit=refit, threads=threads, universe=universe)

    @property
    def needs_fit(self) -> bool:
        """Whether it has no values until `fit` has given it reference data."""
        return evaluation.needs_fit(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the measure, with its parameters and fits, as JSON. `sd.load` gives the same values."""
        write_measure(self, path)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Definition):
            return NotImplemented
        return self.meaning == other.meaning and self.kind == kind_of(other)

    __hash__ = Definition.__hash__

    # Values

    def __call__(self, x: object, y: object, *, universe: int | None = None) -> float:
        """The value for one pair.

        >>> import simdsl as sd
        >>> sd.measure("a/(a+b+c)")([0, 0, 1, 1, 1], [0, 1, 1, 0, 1])
        0.5
        """
        if type(x) is np.ndarray and x.ndim == 1 and x.size and universe is None and not self.is_composed:
            # The kernels check their input, and answer NaN to anything that needs a closer look.
            value = self._single_on_counts(x, y) if x.item(0) in (0, 1) else nan
            if value != value:
                value = self._single_on_vectors(x, y)
            if value == value:
                return value
        rows = as_row(x, source="x", universe=universe), as_row(y, source="y", universe=universe)
        return evaluation.pair_value(self, *rows)

    @cached_property
    def _single_on_counts(self) -> Callable[[object, object], float]:
        return evaluation.pair_kernel(self, counts=True)

    @cached_property
    def _single_on_vectors(self) -> Callable[[object, object], float]:
        return evaluation.pair_kernel(self, counts=False)

    def from_counts(self, a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike | None = None) -> Any:
        """The value for these counts: numbers, or arrays that broadcast. Leave d out if it does not matter.

        >>> import simdsl as sd
        >>> sd.measure("phi").from_counts(a=6, b=0, c=0, d=[0, 4]).tolist()
        [1.0, 1.0]
        """
        return evaluation.from_counts(self, a, b, c, d)

    def pairwise(
        self,
        X: object,
        Y: object = None,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> NDArray[Any] | pd.DataFrame:
        """Every row of X against every row of Y, or of X. Labelled rows give a DataFrame, except with `out`.

        If either is a Dask array, so is the result, and nothing is computed yet.

        >>> import simdsl as sd
        >>> sd.measure("dist").pairwise([[0, 0], [3, 4]]).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        """
        Y = None if Y is X else Y
        if is_a(X, "dask.array", "Array") or is_a(Y, "dask.array", "Array"):
            if out is not None or progress:
                raise DataError(
                    "A Dask result is lazy, so it takes no out= or progress=. Use dask.array.store."
                )
            return evaluation.lazy_matrix(
                self, X, Y, dtype=dtype, threads=threads, engine=engine, universe=universe
            )
        x, y = _tables(X, Y, universe)
        require_apart(out, x, y)
        matrix = evaluation.matrix_of(self, x, y, engine, threads, progress)
        values = evaluation.whole_matrix(self, matrix, out, dtype, is_square=y is None)
        return values if out is not None else _labelled(values, x, x if y is None else y)

    def bands(
        self,
        X: object,
        Y: object = None,
        *,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> Iterator[NDArray[Any]]:
        """The rows of `pairwise` from the top, a few at a time, so that the matrix is never held whole."""
        return evaluation.matrix_of(self, *_tables(X, Y, universe), engine, threads, progress).bands(dtype)

    def pdist(
        self,
        X: object,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
        kind: Kind | None = None,
    ) -> NDArray[Any]:
        """Row i against row j for all i < j, in SciPy's condensed order.

        SciPy takes such a vector for distances, and calls some distances by the names of our similarities.
        So a similarity is an error, unless `kind="similarity"` confirms it, here or in `sd.measure`.
        """
        _require_distances(self, kind)
        x = as_dataset(X, universe=universe)
        require_apart(out, x)
        matrix = evaluation.matrix_of(self, x, None, engine, threads, progress, len(x) ** 2 // 2)
        return matrix.pdist(out, dtype)

    def paired(
        self,
        X: object,
        Y: object,
        *,
        out: NDArray[Any] | None = None,
        dtype: DTypeLike | None = None,
        threads: int | None = None,
        engine: str = "auto",
        progress: Progress = None,
        universe: int | None = None,
    ) -> NDArray[Any]:
        """Each row of X against the row of Y at the same position."""
        x, y = as_dataset(X, source="X", universe=universe), as_dataset(Y, source="Y", universe=universe)
        require_apart(out, x, y)
        return evaluation.matrix_of(self, x, y, engine, threads, progress, len(x)).paired(out, dtype)

    # Exports

    def to_sympy(self) -> Any:
        """The formula over plain symbols, with its 0/0 unresolved. `sd.measure` reads it back.

        >>> import simdsl as sd
        >>> sd.measure("tversky(alpha, 1/2)").to_sympy()
        a/(a + alpha*b + c/2)
        """
        return sympy_of(self.tree, self.library)

    def latex(self) -> str:
        """The formula as written, for a paper. `sd.measure` reads it back."""
        return format_latex_tree(self.tree)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"

    def to_numpy(self) -> Callable[..., Any]:
        """f(a, b, c, d), or f(x, y) over the last axis. Arguments broadcast, and forms are resolved."""
        return exports.numpy_function(self)

    def source(self) -> str:
        """The text of a module that needs only NumPy, and defines the function of `to_numpy` as `measure`."""
        return exports.source_of(self)

    # Analysis. The provers are slow to import, so each method imports its own stage. At the timeout, a method
    # returns what it has found, marked `timed_out`, or else raises SimdslError.

    def check(
        self,
        name: str,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        defined_only: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Verdict:
        """Whether the formula, as written, has a property.

        The names are those of `sd.catalog.properties`, such as symmetric, monotone, metric and psd, and those
        of the measure's `library`.

        >>> import simdsl as sd
        >>> sd.measure("1 - a/(a + theta*(b + c))").check("metric").condition
        theta >= 1
        """
        from simdsl.analysis import verdicts
        from simdsl.present.results.of_proofs import Verdict

        verdicts.require_property(name, rows := self.library.properties)
        setting = setting_of([self], assume, domain, defined_only)
        return Verdict.of(verdicts.check(self, rows[name], self.library, setting, timeout))

    def range(
        self,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        defined_only: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Range:
        """Proved bounds on the values, and whether each is known to be the best.

        >>> import simdsl as sd
        >>> sd.measure("phi").range()
        [-1, 1]
        """
        from simdsl.analysis.verdicts import value_range
        from simdsl.present.results.of_proofs import Range

        return Range.of(value_range(self, setting_of([self], assume, domain, defined_only), timeout))

    def singularities(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Singularities:
        """A Limit for each place where the formula, as written, divides by 0 or takes the logarithm of 0.

        >>> import simdsl as sd
        >>> [(place.where, place.value, place.exists) for place in sd.measure("jaccard").singularities()]
        [('a = b = c = 0', 1, False)]
        """
        from simdsl.analysis.descriptions import singularities_of
        from simdsl.present.results.of_calculus import Singularities

        return Singularities.of(singularities_of(self, setting_of([self], assume, domain), timeout))

    def limit(
        self,
        /,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        **point: object,
    ) -> Limit:
        """The value where the named counts or parameters have these values, and how it behaves nearby.

        A numeric formula takes x=0, y=0, or the variable of its `discrimination`, such as dist=sympy.oo.

        >>> import simdsl as sd
        >>> sd.measure("kulczynski_2").limit(a=0, b=0).bounds
        (0, 1/2)
        """
        from simdsl.analysis.descriptions import limit_of
        from simdsl.present.results.of_calculus import Limit

        if not point:
            raise FormulaError("Name the point, as in limit(a=0, b=0) or limit(d=sympy.oo).")
        return Limit.of(limit_of(self, point, setting_of([self], assume, domain), timeout))

    def discrimination(
        self,
        *,
        n: int | None = 100,
        assume: Assumptions = None,
        domain: Domain | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Discrimination:
        """The gradient, the profile in an angle, a distance or a dot product, and where that is steepest.

        `n` is the size of the tables, for a binary measure that depends on it. With None it stays a symbol.

        >>> import simdsl as sd
        >>> sd.measure("gaussian_kernel").discrimination().peaks
        [sigma]
        """
        from simdsl.analysis.descriptions import discrimination_of
        from simdsl.present.results.of_calculus import Discrimination

        return Discrimination.of(discrimination_of(self, setting_of([self], assume, domain), timeout, n))

    def severity(
        self, level: object = 0.5, *, assume: Assumptions = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Any:
        """The least a/M that reaches the level when b = c, with M = (|X| + |Y|)/2, as a SymPy form.

        A distance reaches a level from above. It is nan if no overlap is enough. The direction is stated
        or proved, for each value of the parameters, and never guessed.

        >>> import simdsl as sd
        >>> sd.measure("jaccard").severity(), sd.measure("dice").severity()
        (2/3, 1/2)
        """
        from simdsl.analysis.descriptions import severity_of

        return severity_of(self, level, setting_of([self], assume, "binary"), timeout)

    def identify(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Identification:
        """The catalogue entries that are proved to equal this measure, or to rank alike or oppositely.

        >>> import simdsl as sd
        >>> sd.measure("a/(a + (b + c)/2)").identify()["jaccard"].link
        s/(2 - s)
        """
        from simdsl.analysis.descriptions import identify
        from simdsl.present.results.of_explain import Identification

        setting = setting_of([self], assume, domain)
        return Identification.of(identify(self, domain is None, inf, setting, timeout))

    def explain(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Explanation:
        """Every analysis at once, led by what follows for a user. The timeout is for all of them together."""
        from simdsl.analysis.explanation import explain
        from simdsl.present.results.of_explain import Explanation

        setting = setting_of([self], assume, domain)
        return Explanation.of(explain(self, setting, domain is None, timeout, format_latex_tree))

    # New measures

    def to_distance(self) -> Measure:
        """A distance that puts the same pairs first. A distance stays as it is.

        For a similarity S it is the first of these that algebra proves to be never negative: -S, 1 - S,
        1/(1 + S), or else 1 - S up to S = 0 and 1/(1 + S) from there on. Of exp(u) it takes u for S, so
        that far pairs do not all round to 1. For an entry that takes only non-negative data, the bounds and
        the order are those on such data.

        >>> import simdsl as sd
        >>> print(sd.measure("jaccard").to_distance())
        1 - jaccard
        >>> print(sd.measure("a/(b + c)").to_distance())
        1/(1 + a/(b + c))
        """
        from simdsl.analysis.distance import to_distance

        return self if require_kind(self) == "distance" else as_measure(to_distance(self))

    __array_ufunc__ = None  # So that a NumPy number on the left defers to us.

    __add__, __radd__ = _operators(U + V)
    __sub__, __rsub__ = _operators(U - V)
    __mul__, __rmul__ = _operators(U * V)
    __truediv__, __rtruediv__ = _operators(U / V)
    __pow__, __rpow__ = _operators(U**V)

    def __neg__(self) -> Measure:
        return as_measure(combined(-U, self))

    def __abs__(self) -> Measure:
        return as_measure(combined(abs(U), self))


def measure(
    formula: MeasureLike,
    /,
    *,
    kind: Kind | None = None,
    undefined: Undefined = None,
    library: LibrarySource = None,
    **parameters: object,
) -> Measure:
    """Read a formula, as text or a SymPy expression, or the name of a catalogue entry.

    `kind` is "similarity" or "distance". `undefined` is a number, NaN or "raise", and replaces the limits
    that otherwise resolve 0/0. `library` is a TOML file of your own entries.

    >>> m = measure("a/(a + alpha*b + beta*c)", alpha=0.9, beta=0.1)
    >>> m.from_counts(a=3, b=1, c=1)
    0.75
    """
    if not isinstance(formula, Definition):
        return Measure(text_of(formula, library), parameters, kind, undefined, library)
    options = {"given_kind": kind, "undefined": undefined, "library": library}
    if changes := {name: value for name, value in options.items() if value is not None}:
        formula = formula.changed(**changes, is_kind_implied=formula.is_kind_implied and kind is None)
    return as_measure(formula.bind(**parameters) if parameters else formula)


def load(path: str | os.PathLike[str]) -> Measure:
    """The measure that `Measure.save` wrote, with its parameters and fits."""
    return as_measure(read_measure(path))


def as_measure(given: MeasureLike) -> Measure:
    """A definition gets the public methods without its formula being read again."""
    if isinstance(given, Measure):
        return given
    public = object.__new__(Measure)
    vars(public).update(vars(as_definition(given)))
    return public


def _require_distances(subject: Measure, kind: Kind | None = None) -> None:
    """Refuse a similarity, unless the user has named that kind, here or in `sd.measure`."""
    subject.require_values()
    if kind is not None and (kind not in KINDS or subject.kind not in (kind, None)):
        raise FormulaError(f"kind={kind!r} does not describe {subject}, whose kind is {subject.kind!r}.")
    if kind is None and not subject.is_kind_confirmed and subject.kind == "similarity":
        raise FormulaError(
            f"{subject} is a similarity, but linkage and the like take what pdist returns for distances, "
            "and would join the least alike rows first. For distances, call to_distance().pdist(X). "
            'For the similarities themselves, give kind="similarity".'
        )


def _arithmetic(template: Node, *operands: Operand) -> Measure:
    if not all(isinstance(u, Definition | str | Number) or is_a(u, "sympy", "Expr") for u in operands):
        return NotImplemented  # type: ignore[no-any-return]
    library = next(operand.library for operand in operands if isinstance(operand, Definition))

    def read(operand: Operand) -> Definition:
        if isinstance(operand, Definition):
            return operand
        given: Any = (
            str(value_tree("the operand", operand, library)) if isinstance(operand, Number) else operand
        )
        return as_definition(given, library)

    return as_measure(combined(template, *map(read, operands)))


def _tables(X: object, Y: object, universe: int | None) -> tuple[Dataset, Dataset | None]:
    if Y is None:
        return as_dataset(X, universe=universe), None
    return as_dataset(X, source="X", universe=universe), as_dataset(Y, source="Y", universe=universe)


def _labelled(values: NDArray[Any], x: Dataset, y: Dataset) -> NDArray[Any] | pd.DataFrame:
    if x.labels is None and y.labels is None:
        return values
    import pandas as pd

    index, columns = (None if t.labels is None else pd.Index(t.labels, name=t.label_name) for t in (x, y))
    return pd.DataFrame(values, index=index, columns=columns, copy=False)
