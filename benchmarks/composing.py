"""Composed measures and sparse rows against their peers, on one thread.

    python benchmarks/composing.py [--baskets FILE] [--only views transforms baskets wide]

The target for baskets was set on 15,729 of them, out of 936 items.
Without a file, seeded random ones stand in.
"""

import argparse
import sys
from functools import partial
from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import rankdata, spearmanr, wasserstein_distance
from sklearn.metrics.pairwise import cosine_similarity, nan_euclidean_distances
from timing import Report, best_times, extra_megabytes

import simdsl as sd

ROWS, WIDTH = 2000, 64
# SciPy takes microseconds for each Mahalanobis pair, so it gets only this many rows of X.
SLOW_ROWS = 100
TRANSFORMED_ROWS = 3000
TRANSFORMED = {
    "each(bray_curtis, sqrt(x))": "bray_curtis",
    "each(dist, clr(x + 1))": "dist",
    "each(jaccard, x > 0.5)": "jaccard",
    "spearman": "correlation",
    "wasserstein": "manhattan",
    "sum(x*rank(y))": "dot",
}
BINARY = ("ochiai", "jaccard", "tversky(0.9, 0.1)", "simple_matching", "phi", "yule_y", "fermi_dirac")
WIDE = (
    "cosine",
    "dist",
    "canberra",
    "correlation",
    "presence(phi)",
    "fuzzy(jaccard)",
    "standardized_euclidean",
    "gower",
)
WIDE_ROWS = """
import numpy as np, scipy.sparse, simdsl as sd
random = np.random.default_rng(0)
places = np.arange(100_000) // 50, random.integers(0, 10**6, 100_000)
X = scipy.sparse.csr_array((random.random(100_000), places), shape=(2000, 10**6))
"""


def matrix(measure, X, Y):
    return lambda: measure.pairwise(X, Y, threads=1)


def views(report):
    random = np.random.default_rng(0)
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
    for text, plain in (("soft(phi)", "dot"), ("at(cosine, x=sqrt(x))", "cosine")):
        compare(
            text,
            matrix(sd.measure(text), X, Y),
            f"our `{plain}`",
            matrix(sd.measure(plain), X, Y),
            least=1 / 2,
        )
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


def transforms(report):
    random = np.random.default_rng(0)
    title = f"{TRANSFORMED_ROWS:,} x {TRANSFORMED_ROWS:,} rows under a transform, in milliseconds"
    report.table(title, "Measure", "Columns", "Ours", "Without it", "Ratio", "Target")
    for width, (text, plain) in product((4, 64, 512), TRANSFORMED.items()):
        X, Y = random.random((2, TRANSFORMED_ROWS, width))
        given = (X.round(), Y.round()) if plain == "jaccard" else (X, Y)
        ours, base = best_times(matrix(sd.measure(text), X, Y), matrix(sd.measure(plain), *given))
        target = report.at_most(f"{text} on {width} columns", ours / base, 1.5)
        report.row(f"`{text}`", width, ours * 1e3, base * 1e3, ours / base, target)

    X, places = random.random((ROWS, WIDTH)), np.arange(WIDTH)

    def by_running_sums():
        sums = np.cumsum(X / X.sum(axis=1, keepdims=True), axis=1)
        return cdist(sums, sums, "cityblock")

    def pair_by_pair():
        return [[wasserstein_distance(places, places, x, y) for y in X] for x in X[:2]]

    report.table(
        f"{ROWS:,} rows of {WIDTH}, in ns a pair", "Measure", "Ours", "SciPy", "Theirs", "Speed-up", "Target"
    )
    for text, name, peer in (
        ("spearman", "`spearmanr`", lambda: spearmanr(X, axis=1).statistic),
        ("spearman", "`rankdata`, then `corrcoef`", lambda: np.corrcoef(rankdata(X, axis=1))),
        ("wasserstein", "`wasserstein_distance`", pair_by_pair),
        ("wasserstein", "`cumsum`, then `cdist`", by_running_sums),
    ):
        run, expected = matrix(sd.measure(text), X, None), np.array(peer())
        np.testing.assert_allclose(run()[: len(expected)], expected, atol=1e-12)
        ours, theirs = np.array(best_times(run, peer)) / [ROWS**2, expected.size] * 1e9
        report.row(f"`{text}`", ours, name, theirs, theirs / ours, report.at_least(text, theirs / ours, 1))


def baskets(report, path):
    random = np.random.default_rng(0)
    sets = [{int(936 * u**2) for u in random.random(size)} for size in random.geometric(0.6, 15_729)]
    data = sd.read(path).values if path else sd.Index(sets).data.values
    X = csr_array(data, dtype=np.float64)
    np.testing.assert_allclose(sd.measure("ochiai").pairwise(X[:500], X), cosine_similarity(X[:500], X))
    title = f"The matrix of {X.shape[0]:,} baskets of {X.shape[1]:,} items, in seconds"
    report.table(title, "Formula", "Ours", "scikit-learn's cosine", "Ratio", "Target")
    for text in BINARY:
        ours, theirs = best_times(matrix(sd.measure(text), X, None), partial(cosine_similarity, X))
        report.row(f"`{text}`", ours, theirs, ours / theirs, report.at_most(text, ours / theirs, 1.5))


def wide(report):
    made = {}
    exec(WIDE_ROWS, made)
    X = made["X"]
    title = "2,000 rows of a million columns, with 50 entries each"
    report.table(
        title, "Measure", "Seconds", "scikit-learn's cosine", "MB, with imports and result", "Target"
    )
    for text in WIDE:
        ours, theirs = best_times(matrix(sd.measure(text).fit(X), X, None), partial(cosine_similarity, X))
        megabytes = peak_megabytes(f"{WIDE_ROWS}sd.measure({text!r}).fit(X).pairwise(X, threads=1)")
        report.row(f"`{text}`", ours, theirs, megabytes, report.at_most(f"{text}'s memory", megabytes, 500))


def peak_megabytes(program):
    """What it adds to a bare interpreter: the imports, the data, the work and the result."""
    return extra_megabytes("", f"exec({program!r}, {{}})")


def main():
    names = ["views", "transforms", "baskets", "wide"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--baskets", help="a basket file")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments, report = parser.parse_args(), Report()
    parts = {
        "views": views,
        "transforms": transforms,
        "baskets": partial(baskets, path=arguments.baskets),
        "wide": wide,
    }
    for part in arguments.only:
        parts[part](report)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
