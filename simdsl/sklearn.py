"""Any measure in scikit-learn, as a transformer in front of an estimator that takes "precomputed"."""

from __future__ import annotations

from contextlib import suppress
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

try:
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_array, check_is_fitted
except ImportError as error:
    raise ImportError("simdsl.sklearn needs simdsl's 'sklearn' extra: pip install scikit-learn") from error

from simdsl.analysis.kinds import require_kind
from simdsl.api.index import Index
from simdsl.api.measure import Measure, as_measure
from simdsl.data.dataset import Dataset, Sparse
from simdsl.data.inputs import as_dataset
from simdsl.errors import DataError, FormulaError, SimdslError, whole_number
from simdsl.language.views import view_names
from simdsl.runtime.evaluation import task_of

__all__ = ["KernelTransformer", "NeighborsTransformer"]

_NESTED = "measure__"
_DEFAULT_NEIGHBORS = 5
# scikit-learn refuses inf, and TSNE squares its distances in float32.
_FAR = 1e19
_ROUNDING = 1e-12
_SYMMETRY_SAMPLE = 256


class _MeasureTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scores rows, as x, against the training rows, as y. The formula's `alpha` is `measure__alpha`."""

    measure: Measure | str
    n_jobs: int | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        if deep:
            with suppress(SimdslError):  # Only fit may refuse a parameter.
                params |= {_NESTED + k: v for k, v in as_measure(self.measure).parameters.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{key: value for key, value in params.items() if not key.startswith(_NESTED)})
        if nested := {k.removeprefix(_NESTED): v for k, v in params.items() if k.startswith(_NESTED)}:
            measure = as_measure(self.measure)
            # get_params shows pi/4 as a float and a free parameter as None, which must not replace them.
            current = measure.parameters
            new = {k: v for k, v in nested.items() if k not in current or not _is_same(current[k], v)}
            self.measure = measure.bind(**new) if new else self.measure
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        with suppress(SimdslError):
            tags.input_tags.allow_nan = "skip_missing" in view_names(as_measure(self.measure).tree)
        return tags

    def _fit_rows(self, X: object, measure: Measure) -> tuple[Index, Measure]:
        """Any earlier fit of the measure is replaced, as it may have seen the rows that are held out."""
        index = Index(_as_table(X, "the training data"))
        rows = index.data
        measure = measure.fit(rows, threads=self._threads)
        task_of(measure, rows, None, engine="numpy", n_pairs=0)  # Checks the values.
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if not rows.sets:
            self.n_features_in_ = rows.width
            if rows.columns and all(isinstance(name, str) for name in rows.columns):
                self.feature_names_in_ = np.array(rows.columns, object)
        self.n_samples_fit_ = self._n_features_out = len(rows)
        return index, measure

    def _queries(self, X: object) -> Dataset:
        check_is_fitted(self, "index_")
        rows = _as_table(X, "X")
        expected = getattr(self, "n_features_in_", rows.width)
        if rows.columns is None and rows.width != expected:
            raise DataError(
                f"X has {rows.width} features, but {type(self).__name__} is expecting {expected} features "
                "as input."
            )
        return rows

    @property
    def _threads(self) -> int:
        return int(effective_n_jobs(self.n_jobs))


class NeighborsTransformer(_MeasureTransformer):
    """The sparse graph of each row's nearest training rows, for `metric="precomputed"`.

    It holds `n_neighbors` + 1 distances a row, since a training row finds itself; with `radius`, those of at
    most that much. With neither, `n_neighbors` is 5. A similarity becomes `measure.to_distance()`.

    After `fit`, `distance_` is the distance in use, and `index_` holds the training rows.
    """

    def __init__(
        self,
        measure: Measure | str = "euclidean",
        *,
        n_neighbors: int | None = None,
        radius: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.measure, self.n_neighbors, self.radius, self.n_jobs = measure, n_neighbors, radius, n_jobs

    def fit(self, X: object, y: object = None) -> Self:
        k, radius = self.n_neighbors, self.radius
        if k is not None:
            whole_number("n_neighbors", k, 1)
        if radius is not None and not (isinstance(radius, Real) and radius >= 0):
            raise DataError(f"radius must be a distance of at least 0, not {radius!r}.")
        measure = as_measure(self.measure)
        measure.require_values()
        self.index_, self.distance_ = self._fit_rows(X, measure.to_distance())
        return self

    def transform(self, X: object) -> Sparse:
        """Rows of X by training rows. Each row is stored from the nearest, and a distance of 0 is stored."""
        queries = self._queries(X)
        k = self.n_neighbors or (_DEFAULT_NEIGHBORS if self.radius is None else None)
        graph = self.index_.search(
            queries, self.distance_, k=k and k + 1, threshold=self.radius, threads=self._threads
        ).to_sparse()
        if graph.data.min(initial=0) < -_ROUNDING:
            at = int(graph.data.argmin())
            raise DataError(
                f"{self.distance_} is {graph.data[at]:.6g} for "
                f"{queries.place(int(graph.indptr.searchsorted(at, 'right')) - 1)}, and scikit-learn takes "
                "no negative distance. Check that the data suits the measure, or pass the similarity "
                f"-({self.distance_.text})."
            )
        graph.data = graph.data.clip(0, graph.data.max(initial=_FAR, where=np.isfinite(graph.data)))
        return graph


class KernelTransformer(_MeasureTransformer):
    """The matrix of similarities to the training rows, for `kernel="precomputed"`.

    It refuses a distance, and a measure that it finds asymmetric. `measure.check("psd")` tells whether it is
    a kernel in the strict sense. After `fit`, `measure_` is the fitted measure.
    """

    def __init__(self, measure: Measure | str = "rbf_kernel", *, n_jobs: int | None = None) -> None:
        self.measure, self.n_jobs = measure, n_jobs

    def fit(self, X: object, y: object = None) -> Self:
        measure = as_measure(self.measure)
        measure.require_values()
        if require_kind(measure) == "distance":
            raise FormulaError(
                f"{measure} is a distance, and a kernel is a similarity. Write one of it, such as "
                f"exp(-gamma*({measure.text}))."
            )
        index, measure = self._fit_rows(X, measure)
        sample = index.data.numbered()[:: -(-len(index) // _SYMMETRY_SAMPLE)]
        values = np.asarray(measure.pairwise(sample, threads=self._threads))
        size = np.abs(values).max(initial=0, where=np.isfinite(values))
        if (differs := ~np.isclose(values, values.T, 1e-9, 1e-9 * size, equal_nan=True)).any():
            i, j = np.argwhere(differs)[0]
            raise FormulaError(
                f"A kernel is symmetric, but {measure} is {values[i, j]:.6g} for {sample.place(i)} against "
                f"{sample.place(j)}, and {values[j, i]:.6g} the other way round. Take the mean of both, "
                "(S + swap(S))/2."
            )
        self.index_, self.measure_ = index, measure
        return self

    def transform(self, X: object) -> NDArray[np.float64]:
        """Rows of X by training rows."""
        queries = self._queries(X)
        return _as_array(self.measure_.pairwise(queries, self.index_.data, threads=self._threads))

    def fit_transform(self, X: object, y: object = None) -> NDArray[np.float64]:
        """The Gram matrix, which is exactly symmetric and takes half the work."""
        return _as_array(self.fit(X).measure_.pairwise(self.index_.data, threads=self._threads))


def _as_table(X: object, source: str) -> Dataset:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biufc":
        # For the shapes and types that both refuse, scikit-learn's users know its words.
        check_array(np.asarray(X), dtype=None, ensure_all_finite=False)
    rows = as_dataset(X, source=source)
    if not len(rows):
        raise DataError(f"There are no rows in {source}.")
    return rows


def _as_array(values: Any) -> NDArray[np.float64]:
    """pandas lends its array read-only, and estimators such as KernelPCA work in place."""
    return values if isinstance(values, np.ndarray) else np.array(values, order="C")


def _is_same(current: object, value: object) -> bool:
    return current is value or (
        type(current) is type(value) and not isinstance(value, np.ndarray) and current == value
    )
