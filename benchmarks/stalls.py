"""Formulas with very many cases of 0/0: python benchmarks/stalls.py

Each is timed in a fresh process, from the formula's text to its result, against the time that it may take.
"""

import subprocess
import sys
from pathlib import Path

SETUP = """
import time
import numpy as np
import simdsl as sd
from tests.long_formulas import CHAO, EIGHT_ENTRIES, continued_fraction, sum_of_ratios
random = np.random.default_rng(0)
positive = random.random((20, 30)) + 0.1
sites = random.poisson(3, (20, 30)) * (random.random((20, 30)) < 0.2) + np.eye(20, 30)
bits = np.vstack([sites > 0, np.zeros(30, bool)])
EIGHT = " + ".join(EIGHT_ENTRIES)
start = time.perf_counter()
"""
CASES = {
    "6 ratios of sums": ("sd.measure(sum_of_ratios(6)).pairwise(positive)", 2),
    "50 ratios of sums": ("sd.measure(sum_of_ratios(50)).pairwise(positive)", 5),
    "Chao's index": ("sd.measure(CHAO).pairwise(sites)", 2),
    "A fraction 90 deep": ("sd.measure(continued_fraction(90)).pairwise(bits)", 5),
    "source() of Chao's index": ("sd.measure(CHAO).source()", 10),
    "source() of eight entries": ("sd.measure(EIGHT).source()", 10),
    "Chao's index <= 1/2": ("assert sd.prove(f'({CHAO}) <= 1/2', domain='nonnegative').is_decided", 10),
    "Eight entries are symmetric": ("assert sd.measure(EIGHT).check('symmetric').is_decided", 10),
    "Eight entries are positive": ("assert sd.measure(EIGHT).check('positive').is_decided", 10),
}


def seconds(statement):
    command = [sys.executable, "-c", f"{SETUP}{statement}\nprint(time.perf_counter() - start)"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, check=False)
    return float(done.stdout or "inf")


def main():
    missed = False
    for name, (statement, limit) in CASES.items():
        taken = seconds(statement)
        print(f"{name:32}{taken:6.2f} s of {limit} s{'  MISSED' if taken > limit else ''}")
        missed |= taken > limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
