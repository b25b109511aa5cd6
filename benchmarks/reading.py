"""Reading files, against pandas and plain Python in the same run.

    python benchmarks/reading.py [FINGERPRINTS.fps.gz] [--rows 100000]

The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from timing import Report, best_times

import simdsl as sd

COLUMNS = 200


def tables(rows: int) -> Iterator[tuple[str, np.ndarray, str]]:
    rng, shape = np.random.default_rng(0), (rows, COLUMNS)
    yield "0/1", rng.integers(0, 2, shape), "r{}"
    yield "0/1, labels in quotes", rng.integers(0, 2, shape), '"r{}"'
    yield "counts", rng.poisson(20, shape), "r{}"
    yield "4 decimals", rng.random(shape).round(4), "r{}"
    yield "17 digits", rng.normal(size=shape), "r{}"
    yield "counts, but 100 x 20,000", rng.poisson(20, (100, 20_000)), "r{}"


def csv(report: Report, folder: Path, rows: int) -> None:
    report.table(
        f"CSV of {rows:,} x {COLUMNS}", "Cells", "MB", "simdsl, s", "pandas, s", "Time ratio", "Target"
    )
    path = folder / "table.csv"
    for name, values, label in tables(rows):
        with path.open("w") as file:
            print("name", *(f"c{j}" for j in range(values.shape[1])), sep=",", file=file)
            for i, row in enumerate(values):
                print(label.format(i), ",".join(map(repr, row.tolist())), sep=",", file=file)
        assert np.array_equal(sd.read(path).values, values)
        # With its defaults pandas parses on several threads, and so does simdsl.
        ours, theirs = best_times(partial(sd.read, path), partial(pd.read_csv, path), repeats=3)
        target = report.at_most(name, ours / theirs, 2) if values.shape[1] == COLUMNS else ""
        report.row(name, path.stat().st_size / 1e6, ours, theirs, ours / theirs, target)


def plain_fps(path: Path) -> list[bytes]:
    content = path.read_bytes()
    lines = (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()
    return [bytes.fromhex(line.partition("\t")[0]) for line in lines if not line.startswith("#")]


def fps(report: Report, folder: Path, rows: int, path: Path | None) -> None:
    if path is None:
        path, rng = folder / "random.fps.gz", np.random.default_rng(0)
        with gzip.open(path, "wt", compresslevel=6) as file:
            for i in range(rows):
                print(np.packbits(rng.random(2048) < 0.02).tobytes().hex(), i, sep="\t", file=file)
    data = sd.read(path)
    assert data.values.packed.tobytes() == b"".join(plain_fps(path))
    ours, theirs = best_times(partial(sd.read, path), partial(plain_fps, path))
    report.table(f"FPS of {len(data):,} x {data.width:,}", "simdsl, s", "gunzip and hex, s", "Time ratio")
    report.row(ours, theirs, ours / theirs)


def others(report: Report, folder: Path, rows: int) -> None:
    rng, vectors, records, pairs = (
        np.random.default_rng(0),
        folder / "v.parquet",
        folder / "l.csv",
        folder / "p",
    )
    cells = pa.FixedSizeListArray.from_arrays(rng.random(rows * COLUMNS, np.float32), COLUMNS)
    pq.write_table(pa.table({"id": np.arange(rows), "vector": cells}), vectors)
    counts = sparse.random_array((rows, 5000), density=0.002, rng=rng, format="csr")
    pd.DataFrame(dict(zip(("site", "species", "cover"), sparse.find(counts), strict=True))).to_csv(
        records, index=False
    )
    dump_svmlight_file(counts, np.ones(rows), str(pairs))
    report.table(f"Other files of {rows:,} rows", "File", "Peer", "simdsl, s", "Peer, s", "Time ratio")
    for name, read, peer in (
        ("Parquet, a column of vectors", partial(sd.read, vectors), partial(pq.read_table, vectors)),
        (
            "Long CSV",
            partial(sd.read, records, long=("site", "species", "cover")),
            partial(pd.read_csv, records),
        ),
        ("libsvm", partial(sd.read, pairs), partial(load_svmlight_file, str(pairs))),
    ):
        ours, theirs = best_times(read, peer, repeats=3)
        report.row(name, peer.func.__name__, ours, theirs, ours / theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "fps", nargs="?", type=Path, help="an FPS file; by default, seeded random fingerprints"
    )
    parser.add_argument("--rows", type=int, default=100_000)
    arguments, report = parser.parse_args(), Report()
    with tempfile.TemporaryDirectory() as folder:
        csv(report, Path(folder), arguments.rows)
        fps(report, Path(folder), arguments.rows, arguments.fps)
        others(report, Path(folder), arguments.rows)
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
