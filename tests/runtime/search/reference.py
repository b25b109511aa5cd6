"""What a search must give: each row of the matrix, sorted."""

from math import isnan

import numpy as np


def sorted_hits(matrix, kind, k=None, threshold=None, graph=False):
    """The positions and scores of each query's hits."""
    sign, hits = -1 if kind == "similarity" else 1, []
    for query, scores in enumerate(np.asarray(matrix)):
        order = np.argsort(sign * scores, kind="stable")
        kept = ~np.isnan(scores[order]) & ((order != query) | (not graph))
        if threshold is not None:
            kept &= sign * scores[order] <= sign * threshold
        order = order[kept][:k]
        hits.append((order.tolist(), scores[order].tolist()))
    return hits


def listed(hits):
    return [(one.indices.tolist(), one.scores.tolist()) for one in hits]


def pair_by_pair(measure, queries, rows):
    return np.array([[measure(x, y) for y in rows] for x in queries])


def requests(matrix, kind, random):
    """Values of k and thresholds. The thresholds are scores that occur, or the next floats."""
    scores = sorted(
        (s for s in np.asarray(matrix).ravel().tolist() if not isnan(s)), reverse=kind == "similarity"
    )
    strict, loose = (scores[int(random.integers(1 + len(scores) // n))] if scores else 0.0 for n in (200, 2))
    yield from [(1, None), (7, None), (None, strict), (5, strict), (40, loose), (None, loose)]
    yield from [(None, np.nextafter(strict, end)) for end in (-np.inf, np.inf)]
    yield matrix.shape[1] + 3, None


def assert_search_sorts(matrix, index, queries, measure, seed=0):
    for k, threshold in requests(matrix, measure.kind, np.random.default_rng(seed)):
        options = {"k": k, "threshold": threshold}
        hits = (
            index.graph(measure, **options) if queries is None else index.search(queries, measure, **options)
        )
        assert listed(hits) == sorted_hits(matrix, measure.kind, k, threshold, queries is None), options


def fingerprints(seed, rows, width, density=0.1):
    """Relatives of a few parents, with duplicates, empty rows and full ones."""
    random = np.random.default_rng(seed)
    parents = np.random.default_rng(width).random((20, width)) < density * np.linspace(0.2, 1.8, width)
    table = parents[random.integers(20, size=rows)] ^ (random.random((rows, width)) < density / 4)
    table[random.integers(rows, size=rows // 8)] = table[random.integers(rows, size=rows // 8)]
    table[random.choice(rows, 4, replace=False)] = np.array([[False], [False], [True], [True]])
    return table


def measurements(seed, rows, width):
    """Rows that are not negative, with zeros, duplicates, near duplicates and multiples."""
    random = np.random.default_rng(seed)
    table = random.random((rows, width)) * (random.random((rows, width)) < 0.8)
    for factor in (1, 1, 1 + 1e-9, 3):
        table[random.integers(rows, size=rows // 12)] = factor * table[random.integers(rows, size=rows // 12)]
    return table
