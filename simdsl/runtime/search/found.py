"""What a search asks for, what it finds, and how partial results are merged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple

import numpy as np

from simdsl.runtime.array_types import Floats, Indices


@dataclass(frozen=True)
class Request:
    k: int | None
    threshold: float | None
    sign: float
    """-1 for a similarity and 1 for a distance. A score times this is a cost, of which less is better."""
    rounding: Callable[[Floats], Floats] | None = None
    """What is done to each score before it is ranked. It must be monotone and odd."""

    def rounded(self, scores: Floats) -> Floats:
        return self.rounding(scores) if self.rounding else scores

    @property
    def bar(self) -> float:
        """The greatest cost of a hit."""
        return inf if self.threshold is None else self.sign * self.threshold


class Found(NamedTuple):
    """Pairs and their scores. Hits are in order of query, then from the best score, then by row."""

    queries: Indices
    rows: Indices
    scores: Floats

    def take(self, chosen: object) -> "Found":
        return Found(*(column[chosen] for column in self))  # type: ignore[call-overload]


NOTHING = Found(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


def concatenated(parts: Sequence[Found]) -> Found:
    if len(parts) == 1:
        return parts[0]
    return Found(*map(np.concatenate, zip(NOTHING, *parts, strict=True)))


def merge(parts: Sequence[Found], request: Request) -> Found:
    """The hits among all these pairs, which may come in any order. No pair may come twice."""
    found = concatenated(parts)
    found = found.take(found.scores * request.sign <= request.bar)
    if not len(found.rows):
        return NOTHING
    # Three sorts on one key each take a third of the time of np.lexsort. Narrow integers are sorted by radix.
    _, ranks = np.unique(found.scores * request.sign, return_inverse=True)
    order = np.argsort(ranks * (found.rows.max() + 1) + found.rows)
    order = order[found.queries[order].astype(np.min_scalar_type(found.queries.max())).argsort(kind="stable")]
    return found.take(order[_among_first(found.queries[order], request.k)])


def merge_by_keys(found: Found, keys: Floats, request: Request) -> Found:
    """As `merge`, for pairs that reach the threshold. Equal scores go by these keys before their rows."""
    order = np.lexsort((found.rows, keys, found.scores * request.sign, found.queries))
    return found.take(order[_among_first(found.queries[order], request.k)])


def first(hits: Found, k: int | None) -> Found:
    return hits.take(_among_first(hits.queries, k))


def _among_first(queries: Indices, k: int | None) -> Any:
    return (
        slice(None)
        if k is None or k >= len(queries)
        else np.r_[np.ones(k, bool), queries[k:] != queries[:-k]]
    )
