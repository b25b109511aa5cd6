"""Matrices under `expected` and `adjusted` against the plain measure's, on one thread.

    python benchmarks/by_chance.py

The first matrix of a width also sums the means, so its time is given apart.
"""

import sys
import time
from functools import partial

import numpy as np
from timing import Report, best_times

import simdsl as sd

ROWS = 3000
FINGERPRINTS = ((166, 0.1, 0.5), (1024, 0.02, 0.3), (2048, 0.01, 0.04), (2047, 0, 1))
"""The bits, and the least and the greatest share of 1s in a row."""
MEASURES = {"expected(jaccard)": "jaccard", "adjusted(jaccard)": "jaccard", "adjusted(dice)": "dice"}


def main():
    random, report = np.random.default_rng(0), Report()
    columns = "Bits", "Share of 1s", "Measure", "Seconds", "Plain", "Ratio", "Target", "First call"
    report.table(f"The matrix of {ROWS:,} fingerprints", *columns)
    for bits, least, most in FINGERPRINTS:
        X = random.random((ROWS, bits)) < random.uniform(least, most, (ROWS, 1))
        for text, plain_text in MEASURES.items():
            runs = [partial(sd.measure(u).pairwise, X, threads=1) for u in (text, plain_text)]
            start = time.perf_counter()
            runs[0]()
            first, (ours, plain) = time.perf_counter() - start, best_times(*runs)
            target = report.at_most(f"{text} at {bits} bits", ours / plain, 1.5)
            report.row(bits, f"{least} to {most}", f"`{text}`", ours, plain, ours / plain, target, first)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
