"""Composed measures against their peers, on one thread: python benchmarks/composing.py"""

import sys

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import nan_euclidean_distances
from timing import Report, best_times, extra_megabytes

import simdsl as sd

ROWS, WIDTH = 2000, 64
# SciPy takes microseconds for each Mahalanobis pair, so it gets only this many rows of X.
SLOW_ROWS = 100


def matrix(measure, X, Y):
    return lambda: measure.pairwise(X, Y, threads=1)


def main():
    random, report = np.random.default_rng(0), Report()
    X, Y = random.random((2, ROWS, WIDTH))
    holed_x, holed_y = (np.where(random.random(rows.shape) < 0.1, np.nan, rows) for rows in (X, Y))
    w, inverse = random.random(WIDTH), np.linalg.inv(np.cov(X.T))

    def compare(name, ours, peer_name, peer, least=None, share=1.0):
        own, other = best_times(ours, peer)
        ratio = other / share / own
        target = report.at_least(name, ratio, least) if least else ""
        report.row(f"`{name}`", own / ROWS**2 * 1e9, peer_name, other / share / ROWS**2 * 1e9, ratio, target)

    report.table(
        f"{ROWS:,} x {ROWS:,} rows of {WIDTH}",
        "Measure",
        "ns a pair",
        "Peer",
        "ns a pair",
        "Speed-up",
        "Target",
    )
    compare(
        "mahalanobis",
        lambda: sd.measure("mahalanobis").fit(X).pairwise(X, Y, threads=1),
        "SciPy `cdist`, given the inverse",
        lambda: cdist(X[:SLOW_ROWS], Y, "mahalanobis", VI=inverse),
        least=100,
        share=SLOW_ROWS / ROWS,
    )
    compare(
        "skip_missing(dist)",
        matrix(sd.measure("skip_missing(dist)"), holed_x, holed_y),
        "scikit-learn `nan_euclidean_distances`",
        lambda: nan_euclidean_distances(holed_x, holed_y),
        least=1,
    )
    manhattan = matrix(sd.measure("manhattan"), X, Y)
    fuzzy = matrix(sd.measure("fuzzy(jaccard)"), X, Y)
    compare("fuzzy(jaccard)", fuzzy, "our `manhattan`", manhattan, least=1 / 1.5)
    compare(
        "weighted(dist, w)",
        matrix(sd.measure("weighted(dist, w)", w=w), X, Y),
        "SciPy `cdist`",
        lambda: cdist(X[: 5 * SLOW_ROWS], Y, w=w),
        share=5 * SLOW_ROWS / ROWS,
    )
    for text, x, y in (
        ("gower", holed_x, holed_y),
        ("skip_missing(presence(jaccard))", holed_x - 0.5, holed_y - 0.5),
        ("0.7*presence(jaccard) + 0.3*gaussian(standardized(dist), 8, 2)", X - 0.5, Y - 0.5),
    ):
        compare(text, matrix(sd.measure(text).fit(x), x, y), "our `manhattan`", manhattan)

    report.table(
        "Fitting `rescale(dist)` on 20,000 rows of 16", "Extra memory, MB", "The matrix, MB", "Target"
    )
    setup = (
        "import numpy as np, simdsl as sd; X = np.random.default_rng(0).random((20_000, 16));"
        "m = sd.measure('rescale(dist)'); m.fit(X[:2000], threads=1)"
    )
    megabytes = extra_megabytes(setup, "m.fit(X, threads=1)")
    report.row(megabytes, 8 * 20_000**2 / 1e6, report.at_most("rescale's memory", megabytes, 100))
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
