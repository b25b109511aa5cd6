"""What a search asks for, what it finds, and how partial results are merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from simdsl.compute.arrays import Floats, Indices


@dataclass(frozen=True)
class Request:
    k: int | None
    threshold: float | None
    sign: float
    """-1 for a similarity and 1 for a distance. A score times this is a cost, of which less is better."""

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
    if request.k is not None and request.k < len(order):
        queries = found.queries[order]
        order = order[np.r_[np.ones(request.k, bool), queries[request.k :] != queries[: -request.k]]]
    return found.take(order)
