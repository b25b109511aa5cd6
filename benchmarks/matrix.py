"""Matrices, first results, single pairs and memory, from typed formulas, against peers in the same run.

    python benchmarks/matrix.py [FINGERPRINTS.fps] [--only binary numeric first small memory]

The exit status is 1 if a target is missed. It needs the `benchmark` extra.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numkong
import numpy as np
from scipy.spatial import distance
from sklearn.metrics import pairwise
from timing import Report, best_times, extra_megabytes, in_fresh_process

import simdsl as sd

JACCARD = "a/(a+b+c)"
PHI = "(ad - bc)/sqrt((a+b)(a+c)(b+d)(c+d))"
FERMI_DIRAC = (
    "(1/(1 + exp(8*(t - pi/4))) - least)/(1/(1 + exp(-2*pi)) - least)"
    " where t = atan((b + c)/a), least = 1/(1 + exp(2*pi))"
)
ALGEBRAIC = {
    "Tversky": "a/(a + 0.9b + 0.1c)",
    "Simpson": "a/min(a+b, a+c)",
    "Kulczynski": "(a/(a+b) + a/(a+c))/2",
    "Ochiai": "a/sqrt((a+b)(a+c))",
    "Phi": PHI,
    "Yule's Y": "(sqrt(ad) - sqrt(bc))/(sqrt(ad) + sqrt(bc))",
    "Baroni-Urbani-Buser": "(sqrt(ad) + a)/(sqrt(ad) + a + b + c)",
}
COSINE, MANHATTAN = "dot/(norm(x)*norm(y))", "sum(abs(x - y))"
JENSEN_SHANNON = "sqrt(sum(x*log(2*x/(x + y)) + y*log(2*y/(x + y)))/2)"


def scipy_peer(metric: str, **options: float) -> tuple[str, Callable]:
    return "SciPy", partial(distance.cdist, metric=metric, **options)


# A name, its formula, the peer, and how many times as fast as the peer it is to be.
NUMERIC = [
    ("Euclidean", "dist", ("scikit-learn", pairwise.euclidean_distances), 1.2),
    ("Cosine", COSINE, ("scikit-learn", pairwise.cosine_similarity), 1.2),
    ("Gaussian kernel", "exp(-dist^2/128)", ("scikit-learn", pairwise.rbf_kernel), 1.2),
    ("Manhattan", MANHATTAN, scipy_peer("cityblock"), 4),
    ("Bray-Curtis", "sum(abs(x - y))/sum(x + y)", scipy_peer("braycurtis"), 4),
    ("Chebyshev", "max(abs(x - y))", scipy_peer("chebyshev"), 3),
    ("Canberra", "sum(abs(x - y)/(abs(x) + abs(y)))", scipy_peer("canberra"), 1.2),
    ("Minkowski 3", "sum(abs(x - y)^3)^(1/3)", scipy_peer("minkowski", p=3), 50),
    ("Jensen-Shannon", JENSEN_SHANNON, scipy_peer("jensenshannon"), 5),
]
# SciPy takes 20 s a run on these, at a cost a pair that does not depend on the number of rows.
SLOW_PEER_ROWS = {"Minkowski 3": 300, "Jensen-Shannon": 300}

# Programs that make data in a fresh process. Every 50th row is empty.
BINARY_DATA = """
import numpy as np
rows = np.random.default_rng(0).integers(0, 256, (2, {rows}, 256), dtype=np.uint8)
rows[:, ::50] = 0
import simdsl as sd
X, Y = (sd.Bits(side, 2048) for side in rows)
"""
NUMERIC_DATA = """
import numpy as np
X, Y = np.random.default_rng(0).random((2, {rows}, 128))
X[::50] = Y[::50] = 0
import simdsl as sd
"""
TIMED = """
import time
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def matrix(formula: str, x: object, y: object, threads: int) -> Callable[[], np.ndarray]:
    return lambda: sd.measure(formula).pairwise(x, y, threads=threads)


def fingerprints(path: str | None) -> tuple[sd.Bits, sd.Bits]:
    if path is None:
        rows = sd.Bits.from_dense(np.random.default_rng(0).random((8000, 2048)) < 45 / 2048)
    else:
        rows = sd.read(path).values[:8000]
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def binary(report: Report, path: str | None) -> None:
    x, y = fingerprints(path)
    scale = 1e9 / (len(x) * len(y))

    def peer() -> object:
        return numkong.jaccards_packed(x.packed, numkong.hammings_pack(y.packed, dtype="uint1"))

    jaccard = matrix(JACCARD, x, y, 1)
    np.testing.assert_allclose(jaccard(), 1 - np.asarray(peer()), atol=1e-6)
    title = f"{len(x):,} x {len(y):,} fingerprints of {x.n_bits:,} bits, in ns a pair"
    report.table(
        title, "Formula", "One thread", "Two threads", "Compared with", "Its time", "Ratio", "Target"
    )
    one, two, theirs = (scale * time for time in best_times(jaccard, matrix(JACCARD, x, y, 2), peer))
    verdict = report.at_least("Jaccard", theirs / one, 1.2)
    report.row("Jaccard", one, two, "NumKong", theirs, f"{theirs / one:.2f}x as fast", verdict)
    for name, formula in {**ALGEBRAIC, "Fermi-Dirac": FERMI_DIRAC}.items():
        times = best_times(matrix(formula, x, y, 1), matrix(formula, x, y, 2), jaccard)
        one, two, base = (scale * time for time in times)
        verdict = report.at_most(name, one / base, 1.6 if name in ALGEBRAIC else 4)
        report.row(name, one, two, "our Jaccard", base, f"{one / base:.2f}x the time", verdict)


def numeric(report: Report) -> None:
    title = "3,000 x 3,000 rows of 128 float64, in ns a pair"
    report.table(title, "Formula", "One thread", "Two threads", "Peer", "Its time", "Times as fast", "Target")
    for name, formula, (library, peer), target in NUMERIC:
        x, y = tables = np.random.default_rng(0).random((2, 3000, 128))
        if formula is JENSEN_SHANNON:
            tables /= tables.sum(axis=-1, keepdims=True)
        np.testing.assert_allclose(matrix(formula, x[:300], y, 1)(), peer(x[:300], y), rtol=1e-9)
        fewer = x[: SLOW_PEER_ROWS.get(name)]
        runs = matrix(formula, x, y, 1), matrix(formula, x, y, 2), partial(peer, fewer, y)
        one, two, theirs = np.array(best_times(*runs, repeats=3 if library == "SciPy" else 9)) * 1e9 / len(y)
        one, two, theirs = one / len(x), two / len(x), theirs / len(fewer)
        report.row(name, one, two, library, theirs, theirs / one, report.at_least(name, theirs / one, target))


def first_results(report: Report) -> None:
    title = "A new formula's first result on the native engine, with empty rows, in seconds"
    report.table(title, "Formula", "First in its process, with imports", "After another", "Target")
    cases = [
        (name, formula, BINARY_DATA)
        for name, formula in [("Jaccard", JACCARD), ("Phi", PHI), ("Fermi-Dirac", FERMI_DIRAC)]
    ]
    for name, formula, data in cases + [(name, formula, NUMERIC_DATA) for name, formula, *_ in NUMERIC]:
        call = "sd.measure({!r}).pairwise(X, Y, engine='native', threads=1)"
        timed = TIMED.format(call.format(formula))
        cold, warm = (
            min(float(in_fresh_process(f"{data.format(rows=200)}{before}\n{timed}")) for _ in range(2))
            for before in ("", call.format("sum(x)/(1 + sum(y))"))
        )
        report.row(name, cold, warm, report.at_most(f"first {name}", cold, 1))


def small_calls(report: Report) -> None:
    report.table(
        "A warm call on two rows of 100 entries, in µs", "Formula", "Ours", "SciPy", "Ratio", "Target"
    )
    numbers = np.random.default_rng(0).random((2, 100))
    for formula, peer, (x, y) in [
        ("dist", distance.euclidean, numbers),
        (MANHATTAN, distance.cityblock, numbers),
        (f"1 - {COSINE}", distance.cosine, numbers),
        (f"1 - {JACCARD}", distance.jaccard, numbers < 0.5),
    ]:
        measure = sd.measure(formula)
        np.testing.assert_allclose(measure(x, y), peer(x, y), rtol=1e-12)
        ours, theirs = best_times(*(partial(repeat, function, x, y) for function in (measure, peer)))
        verdict = report.at_most(f"single {formula}", ours / theirs, 3)
        report.row(f"`{formula}`", 1e3 * ours, 1e3 * theirs, ours / theirs, verdict)

    report.table("Heavy imports", "Command", "Of SymPy, LLVM and pandas", "Target")
    heavy = in_fresh_process("""
import atexit, sys
atexit.register(lambda: print(len({"sympy", "llvmlite", "pandas"} & set(sys.modules))))
sys.argv = ["simdsl", "--help"]
from simdsl.cli import main
main()
""")
    report.row("`simdsl --help`", heavy, report.at_most("imports", int(heavy), 0))


def repeat(function: Callable, x: np.ndarray, y: np.ndarray) -> None:
    for _ in range(1000):
        function(x, y)


def memory(report: Report) -> None:
    title = "Peak memory beyond input and output at ten times the pairs, on two threads, in MB"
    report.table(title, "Call", "Rows", "Memory, with the imports", "Target")
    for formula, method, data, rows in [
        (JACCARD, "pairwise(X, Y", BINARY_DATA, 12_650),
        (FERMI_DIRAC, "pairwise(X, Y", BINARY_DATA, 12_650),
        ("dist", "pairwise(X, Y", NUMERIC_DATA, 9_490),
        (COSINE, "pairwise(X, dtype='float32'", NUMERIC_DATA, 9_490),
        (MANHATTAN, "pdist(X", NUMERIC_DATA, 13_420),
    ]:
        used = extra_megabytes(data.format(rows=rows), f"sd.measure({formula!r}).{method}, threads=2)")
        name = f"{'Fermi-Dirac' if formula is FERMI_DIRAC else f'`{formula}`'}, `{method})`"
        report.row(name, f"{rows:,}", used, report.at_most(f"memory of {name}", used, 200))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fps", nargs="?", help="an FPS file; by default, seeded random fingerprints")
    parser.add_argument("--only", nargs="+", choices=["binary", "numeric", "first", "small", "memory"])
    arguments, report = parser.parse_args(), Report()
    parts = {
        "binary": partial(binary, path=arguments.fps),
        "numeric": numeric,
        "first": first_results,
        "small": small_calls,
        "memory": memory,
    }
    for name in arguments.only or parts:
        parts[name](report)
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
