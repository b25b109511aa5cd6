"""Exact search, from typed formulas, against peers in the same run. Each side has one thread.

    python benchmarks/search.py [FINGERPRINTS.fps] [--baskets FILE] [--only sparse dense matrix ...]

The targets were set on 93,127 Morgan fingerprints of 2,048 bits and on 15,729 baskets; without files, seeded
random data of those sizes stands in. The exit status is 1 if a target is missed. It needs the
`benchmark` extra.
"""

import argparse
import gzip
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import faiss
import numkong
import numpy as np
from FPSim2 import FPSim2Engine
from FPSim2.io import create_db_file
from FPSim2.io.chem import process_fp
from rdkit import DataStructs
from scipy.sparse import csr_matrix
from sklearn.neighbors import NearestNeighbors
from timing import Report, best_times

import simdsl as sd

JACCARD = "a/(a+b+c)"
RISING = {
    "Tversky": "a/(a + 0.9b + 0.1c)",
    "Phi": "(ad - bc)/sqrt((a+b)(a+c)(b+d)(c+d))",
    "Baroni-Urbani-Buser": "(sqrt(ad) + a)/(sqrt(ad) + a + b + c)",
    "Fermi-Dirac": "fermi_dirac",
}
QUERIES, K = 1000, 10
# FPSim2 takes one query at a time, so a part of them shows its time.
FPSIM2_QUERIES = 100
COLUMNS = ("Task", "Ours", "Peer", "Its time", "Times as fast", "Target")


def random_fingerprints(folder: Path) -> Path:
    """Unions of common and rare fragments, so that some bits are frequent and rows have near relatives."""
    random, path = np.random.default_rng(0), folder / "random.fps.gz"
    fragments = np.zeros((3000, 2048), bool)
    np.put_along_axis(fragments, (2048 * random.random((3000, 12)) ** 3).astype(int), True, axis=1)
    chosen = (3000 * random.random((93_127, 4)) ** 4).astype(int)
    rows = np.bitwise_or.reduce(np.packbits(fragments, axis=1, bitorder="little")[chosen], axis=1)
    lines = (f"{row.tobytes().hex()}\t{number}\n" for number, row in enumerate(rows))
    path.write_bytes(gzip.compress(f"#FPS1\n#num_bits=2048\n{''.join(lines)}".encode(), 4))
    return path


def sample(rows: sd.Bits) -> sd.Bits:
    return rows[np.random.default_rng(0).permutation(len(rows))[:QUERIES]]


def search(index: sd.Index, queries: object, formula: str, **options: float) -> Callable[[], sd.Hits]:
    return partial(index.search, queries, sd.measure(formula), threads=1, **options)


def scores(hits: sd.Hits) -> np.ndarray:
    return np.array([one.scores for one in hits])


def compare(report: Report, task: str, ours: float, peer: str, theirs: float, target: float) -> None:
    verdict = report.at_least(f"{task}, against {peer}", theirs / ours, target)
    report.row(task, ours, peer, theirs, theirs / ours, verdict)


def faiss_search(index: sd.Index, queries: sd.Bits) -> Callable[[], object]:
    flat = faiss.IndexBinaryFlat(8 * queries.packed.shape[1])
    flat.add(index.data.values.packed)
    np.testing.assert_array_equal(
        scores(search(index, queries[:50], "b + c", k=K)()), flat.search(queries.packed[:50], K)[0]
    )
    return partial(flat.search, queries.packed, K)


def rdkit_vectors(rows: sd.Bits) -> list:
    """Padded to whole words, as FPSim2 needs."""
    padded = np.pad(rows.packed, ((0, 0), (0, -rows.packed.shape[1] % 8)))
    return [DataStructs.CreateFromFPSText(row.tobytes().hex()) for row in padded]


def fpsim2_engine(rows: sd.Bits, folder: Path) -> FPSim2Engine:
    """It makes its files only from molecules, so one of a single molecule is opened and then refilled."""
    path = str(folder / "one.h5")
    create_db_file([["C", 0]], path, "smiles", "Morgan", {"radius": 2, "fpSize": 64})
    engine = FPSim2Engine(path)
    fps = np.array(
        [process_fp(vector, number) for number, vector in enumerate(rdkit_vectors(rows))], np.uint64
    )
    engine.storage.fps = fps = fps[fps[:, -1].argsort(kind="stable")]
    engine.storage.popcnt_bins = engine.storage.calc_popcnt_bins(fps)
    return engine


def sparse(report: Report, rows: sd.Bits, folder: Path) -> None:
    index, queries, engine = sd.Index(rows), sample(rows), fpsim2_engine(rows, folder)
    vectors, jaccard = rdkit_vectors(queries[:FPSIM2_QUERIES]), sd.measure(JACCARD)
    singles = [queries[i] for i in range(len(vectors))]
    best, near = search(index, queries, JACCARD, k=K), search(index, queries, JACCARD, threshold=0.7)

    def one_at_a_time() -> list:
        return [index.search(query, jaccard, k=K, threads=1) for query in singles]

    def top_k() -> list:
        return [engine.top_k(vector, K, 0.0) for vector in vectors]

    def similarity() -> list:
        return [engine.similarity(vector, 0.7) for vector in vectors]

    for ours, theirs in ((best, top_k), (near, similarity)):
        for one, other in zip(ours(), theirs(), strict=False):
            np.testing.assert_allclose(one.scores, other["coeff"], rtol=1e-6)
    times = (
        np.array(
            best_times(best, near, faiss_search(index, queries), one_at_a_time, top_k, similarity, repeats=3)
        )
        * 1e6
    )
    (ours, ours_near, flat), (single, theirs, theirs_near) = (
        times[:3] / len(queries),
        times[3:] / len(vectors),
    )
    report.table(f"{len(queries):,} queries in {len(rows):,} x {rows.n_bits:,} bits, in µs a query", *COLUMNS)
    compare(report, "k = 10", ours, "faiss", flat, 20)
    compare(report, "k = 10", ours, "FPSim2", theirs, 50)
    compare(report, "Threshold 0.7", ours_near, "FPSim2", theirs_near, 100)
    compare(report, "k = 10, one query at a time", single, "FPSim2", theirs, 10)

    report.table(
        "Other formulas, k = 10, in µs a query", "Formula", "Its time", "Jaccard's", "Ratio", "Target"
    )
    for name, formula in RISING.items():
        other, base = (
            np.array(best_times(search(index, queries, formula, k=K), best, repeats=9)) * 1e6 / len(queries)
        )
        report.row(name, other, base, other / base, report.at_most(name, other / base, 2))


def dense(report: Report) -> None:
    random = np.random.default_rng(0)
    report.table("1,000 queries in 100,000 random dense fingerprints, k = 10, in µs a query", *COLUMNS)
    # Each MACCS key has a frequency of its own, and about three in ten are set.
    for task, shares in [
        ("166 bits, as MACCS", random.beta(0.7, 1.6, 166)),
        ("1,024 bits, half full", np.full(1024, 0.5)),
    ]:
        rows = sd.Bits.from_dense(random.random((100_000 + QUERIES, len(shares)), np.float32) < shares)
        index, queries = sd.Index(rows[QUERIES:]), rows[:QUERIES]
        ours, theirs = best_times(
            search(index, queries, JACCARD, k=K), faiss_search(index, queries), repeats=3
        )
        compare(report, task, 1e6 * ours / QUERIES, "faiss", 1e6 * theirs / QUERIES, 1)


def matrix(report: Report, rows: sd.Bits) -> None:
    half = min(4000, len(rows) // 2)
    x, y = rows[:half], rows[half : 2 * half]
    pairwise = partial(sd.measure(JACCARD).pairwise, x, y, threads=1)

    def peer() -> object:
        return numkong.jaccards_packed(x.packed, numkong.hammings_pack(y.packed, dtype="uint1"))

    np.testing.assert_allclose(pairwise(), 1 - np.asarray(peer()), atol=1e-6)
    ours, theirs = np.array(best_times(pairwise, peer)) * 1e9 / half**2
    report.table(f"The matrix of {half:,} x {half:,} fingerprints, in ns a pair", *COLUMNS)
    compare(report, "Jaccard", ours, "NumKong", theirs, 2)


def numeric(report: Report) -> None:
    random = np.random.default_rng(0)
    rows, queries = random.random((50_000, 128)), random.random((QUERIES, 128))
    index = sd.Index(rows)
    report.table("1,000 queries in 50,000 rows of 128 float64, k = 10, in ns a pair", *COLUMNS)
    for metric, formula, target, peer_queries in [
        ("euclidean", "dist", 1.1, QUERIES),
        ("cosine", "1 - dot/(norm(x)*norm(y))", 1, QUERIES),
        ("manhattan", "sum(abs(x - y))", 4, 256),
    ]:
        peer = NearestNeighbors(n_neighbors=K, algorithm="brute", metric=metric).fit(rows)
        runs = search(index, queries, formula, k=K), partial(peer.kneighbors, queries[:peer_queries])
        np.testing.assert_allclose(scores(runs[0]())[:50], peer.kneighbors(queries[:50])[0], rtol=1e-9)
        ours, theirs = np.array(best_times(*runs, repeats=3)) * 1e9 / len(rows)
        compare(report, metric.title(), ours / QUERIES, "scikit-learn", theirs / peer_queries, target)


def baskets(report: Report, path: str | None) -> None:
    random = np.random.default_rng(0)
    sets = ({int(936 * u**2) for u in random.random(size)} for size in random.geometric(0.6, 15_729))
    index = sd.Index(sd.read(path) if path else list(sets))
    peer = NearestNeighbors(n_neighbors=K, algorithm="brute", metric="cosine").fit(
        csr_matrix(index.data.values)
    )
    graph = partial(index.graph, sd.measure("cosine"), k=K, threads=1)
    np.testing.assert_allclose(1 - scores(graph()), peer.kneighbors()[0], atol=1e-12)
    ours, theirs = best_times(graph, peer.kneighbors, repeats=1)
    report.table(f"The k = 10 graph of {len(index):,} baskets, in seconds", *COLUMNS)
    compare(report, "Cosine", ours, "scikit-learn", theirs, 1)


def megabytes(run: Callable[[], object]) -> tuple[float, float]:
    """What its result holds, and the most that it held at once."""
    tracemalloc.start()
    result = run()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return kept / 1e6, peak / 1e6


def indexing(report: Report, path: Path, folder: Path) -> None:
    def decode() -> list:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            return [bytes.fromhex(line.partition("\t")[0]) for line in lines if not line.startswith("#")]

    def build() -> sd.Index:
        return sd.Index(sd.read(path))

    def row(name: str, ours: float, base: str, theirs: float, target: float) -> None:
        report.row(name, ours, base, theirs, ours / theirs, report.at_most(name, ours / theirs, target))

    report.table("Indexing", "What", "Ours", "Compared with", "That", "Ratio", "Target")
    ours, theirs = best_times(build, decode)
    row("Reading and indexing, s", ours, "decoding in plain Python", theirs, 3)
    index = build()
    index.save(folder / "index")
    rows = index.data.values
    row(
        "The file, with labels, MB",
        (folder / "index").stat().st_size / 1e6,
        "the packed bits",
        rows.packed.nbytes / 1e6,
        2.5,
    )
    writable = sd.Bits(rows.packed.copy(), rows.n_bits)
    row(
        "The index in memory, MB",
        megabytes(partial(sd.Index, writable))[0],
        "the packed bits",
        rows.packed.nbytes / 1e6,
        2.5,
    )

    # Nine copies with their bytes rotated are like the rows, but are not near them.
    tenfold = np.vstack([np.roll(rows.packed[:, : rows.n_bits // 8], turn, axis=1) for turn in range(10)])
    large = sd.Bits(tenfold, 8 * tenfold.shape[1])
    small = large[: len(rows)]
    builds = [partial(sd.Index, bits) for bits in (large, small)]
    searches = [
        search(build(), sample(bits), JACCARD, k=K)
        for build, bits in zip(builds, (large, small), strict=True)
    ]
    for name, runs in [("indexing", builds), ("1,000 queries", searches)]:
        ours, theirs = best_times(*runs, repeats=3)
        row(f"Ten times the rows: {name}, s", ours, "the rows once", theirs, 12)
        ours, theirs = (megabytes(run)[1] for run in runs)
        row(f"Ten times the rows: {name}, peak MB", ours, "the rows once", theirs, 12)


def main() -> int:
    names = ["sparse", "dense", "matrix", "numeric", "baskets", "indexing"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fps", nargs="?", type=Path, help="an FPS file of sparse fingerprints")
    parser.add_argument("--baskets", help="a basket file")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments, report = parser.parse_args(), Report()
    faiss.omp_set_num_threads(1)
    with TemporaryDirectory() as name:
        folder = Path(name)
        path = arguments.fps or random_fingerprints(folder)
        rows = sd.read(path).values
        parts = {
            "sparse": partial(sparse, report, rows, folder),
            "dense": partial(dense, report),
            "matrix": partial(matrix, report, rows),
            "numeric": partial(numeric, report),
            "baskets": partial(baskets, report, arguments.baskets),
            "indexing": partial(indexing, report, path, folder),
        }
        for part in arguments.only:
            parts[part]()
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
