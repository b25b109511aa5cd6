"""`sd.compare` without its proofs, against SciPy's Kendall tau on the same queries, on one thread.

python benchmarks/comparing.py [--rows 50000] [--queries 50]
"""

import argparse
from functools import partial
from itertools import combinations

import numpy as np
from scipy.stats import kendalltau
from timing import Report, best_times, extra_megabytes

import simdsl as sd

NO_PROOFS = 1e-9
CASES = {
    "1,024 bits": (
        ["jaccard", "ochiai", "hamming", "russell_rao"],
        "sd.Bits(np.bitwise_and(*np.random.default_rng(0).integers(0, 256, (2, {}, 128), np.uint8)), 1024)",
    ),
    "32 floats": (
        ["euclidean", "manhattan", "cosine", "chebyshev"],
        "np.random.default_rng(0).random(({}, 32))",
    ),
}


def with_scipy(measures: list[str], data: object, queries: int) -> None:
    """It gives the agreement alone, and takes its scores from simdsl."""
    scores = [sd.measure(text).pairwise(data[:queries], data, threads=1) for text in measures]
    for one, other in combinations(scores, 2):
        for u, v in zip(one, other, strict=True):
            kendalltau(u, v)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--queries", type=int, default=50)
    arguments, report = parser.parse_args(), Report()
    title = f"4 measures, {arguments.queries} queries, {arguments.rows:,} rows"
    report.table(title, "Rows", "simdsl, s", "SciPy, s", "Times as fast", "Extra memory, MB")
    options = {"queries": arguments.queries, "threads": 1, "timeout": NO_PROOFS}
    for name, (measures, template) in CASES.items():
        data = eval(source := template.format(arguments.rows), {"sd": sd, "np": np})
        runs = (
            partial(sd.compare, measures, data, **options),
            partial(with_scipy, measures, data, arguments.queries),
        )
        ours, theirs = best_times(*runs, repeats=2)
        warm_up = f"sd.compare({measures}, data[:500], **{options})"
        setup = f"import numpy as np, simdsl as sd\ndata = {source}\n{warm_up}"
        memory = extra_megabytes(setup, f"sd.compare({measures}, data, **{options})")
        report.row(name, ours, theirs, theirs / ours, memory)


if __name__ == "__main__":
    main()
