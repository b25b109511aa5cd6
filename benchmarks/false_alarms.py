"""How often reading asks about a clean file, and how often it finds bookkeeping that was put in.

    python benchmarks/false_alarms.py [TABLE.csv ...] [BASKETS.basket ...] [--files 1000] [--seed 0]

Each file that is given is read whole and in random parts. Tables have a header, and labels in their first
column. The exit status is 1 if clean files of any kind are asked about more than once in a hundred.
"""

import argparse
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Report

import simdsl as sd

Random = np.random.Generator
Shape = tuple[int, int]


def abundances(rng: Random, shape: Shape) -> np.ndarray:
    """Sites and species both differ by factors."""
    return rng.poisson(rng.lognormal(0, 0.7, (shape[0], 1)) * rng.lognormal(0.5, 1.3, shape[1]))


def ratings(rng: Random, shape: Shape) -> np.ndarray:
    return (3 + rng.normal(0, 0.8, (shape[0], 1)) + rng.normal(0, 0.8, shape)).round().clip(1, 5)


def measurements(rng: Random, shape: Shape) -> np.ndarray:
    scales = 10 ** rng.uniform(0, 3, shape[1])
    values = scales * rng.normal(1, 0.2, shape)
    return np.where(rng.random(shape[1]) < 0.5, values.round(), values.round(1))


CELLS: dict[str, Callable[[Random, Shape], np.ndarray]] = {
    "0/1": lambda rng, shape: rng.random(shape) < rng.uniform(0.1, 0.9),
    "Counts": lambda rng, shape: rng.poisson(rng.choice([0.3, 1, 3, 20]), shape),
    "Whole, uniform": lambda rng, shape: rng.integers(0, rng.choice([3, 5, 10, 100]), shape),
    "Abundances": abundances,
    "Ratings": ratings,
    "Measurements": measurements,
    "Fractions": lambda rng, shape: rng.random(shape).round(rng.choice([1, 2, 4])),
    "Normal": lambda rng, shape: rng.normal(size=shape).round(rng.choice([1, 6])),
}
SIZES = {"3 to 6 x 2 to 6": ((3, 2), (7, 7)), "7 to 60 x 3 to 40": ((7, 3), (61, 41))}


def as_csv(values: np.ndarray, has_header: bool, has_labels: bool) -> str:
    lines = [[f"{value:.10g}" for value in row] for row in values.astype(float).tolist()]
    if has_labels:
        lines = [[f"r{i}", *line] for i, line in enumerate(lines)]
    header = [[f"c{j}" for j in range(len(lines[0]))]] if has_header else []
    return "".join(",".join(line) + "\n" for line in header + lines)


def is_asked(text: str, **options: object) -> bool:
    try:
        sd.read(io.BytesIO(text.encode()), **options)
    except sd.DataError:
        return True
    return False


def share(make: Callable[[Random], str], rng: Random, files: int, **options: object) -> float:
    return 100 * sum(is_asked(make(rng), **options) for _ in range(files)) / files


def clean_table(cells: str, size: str, rng: Random) -> str:
    return as_csv(CELLS[cells](rng, tuple(rng.integers(*SIZES[size]))), *(rng.random(2) < 0.5))


def clean_baskets(rng: Random) -> str:
    n_items, n_baskets = rng.choice([5, 20, 200]), rng.choice([4, 10, 50])
    popularity, spelling = rng.dirichlet(np.ones(n_items)), rng.choice(["{}", "item {}"])
    sizes = np.minimum(1 + rng.poisson(rng.choice([1, 4]), n_baskets), n_items)
    baskets = (rng.choice(n_items, size, replace=False, p=popularity) for size in sizes)
    return "".join(",".join(map(spelling.format, basket)) + "\n" for basket in baskets)


def part_of_table(table: pd.DataFrame, rng: Random) -> str:
    rows, columns = (np.sort(rng.choice(n, rng.integers(3, n + 1), replace=False)) for n in table.shape)
    part = table.iloc[rows[: rng.choice([5, 20, 200])], columns[: rng.choice([5, 20, 200])]]
    return as_csv((part if rng.random() < 0.7 else part.T).to_numpy(), *(rng.random(2) < 0.5))


def part_of_baskets(lines: list[str], rng: Random) -> str:
    start = rng.integers(len(lines) - 200)
    return "".join(lines[start : start + rng.choice([5, 20, 200])])


def with_bookkeeping(kind: str, size: str, rng: Random) -> str:
    """Nothing is named Total or id."""
    cells = rng.choice(["Counts", "Abundances", "Measurements", "Fractions"])
    values = CELLS[cells](rng, tuple(rng.integers(*SIZES[size]) + 1)).astype(float)
    if kind == "Header of numbers":
        names = np.sort(rng.choice(60, values.shape[1], replace=False)) + rng.choice([1, 100, 1980])
        return f"k0,{','.join(map(str, names))}\n{as_csv(values, False, True)}"
    axis = int("column" in kind)
    if kind.startswith("Serial"):
        extra = rng.choice([1, 1001]) + np.arange(len(values))
    else:
        extra = (values.sum if kind.startswith("Total") else values.mean)(1 if axis else 0).round(2)
    place = rng.choice([0, rng.integers(values.shape[axis]), values.shape[axis]])
    return as_csv(np.insert(values, place, extra, axis), True, True)


def given_files(paths: list[Path]) -> Iterator[tuple[str, bool, Callable[[Random], str], dict[str, str]]]:
    for path in paths:
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".basket":
            parts = partial(part_of_baskets, text.splitlines(keepends=True))
            yield path.name, is_asked(text, format="basket"), parts, {"format": "basket"}
        else:
            numbers = pd.read_csv(path, index_col=0).select_dtypes("number").fillna(0)
            yield path.name, is_asked(text, labels=0), partial(part_of_table, numbers), {}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="*", type=Path, help="clean tables and baskets")
    parser.add_argument("--files", type=int, default=1000, help="for each figure")
    parser.add_argument("--seed", type=int, default=0)
    arguments, report = parser.parse_args(), Report()
    rng, files = np.random.default_rng(arguments.seed), arguments.files

    report.table("Clean random files that are asked about, %", "Cells", *SIZES, "Target")
    for cells in CELLS:
        shares = [share(partial(clean_table, cells, size), rng, files) for size in SIZES]
        report.row(cells, *shares, report.at_most(cells, max(shares), 1))
    baskets = share(clean_baskets, rng, files, format="basket")
    report.row("Baskets, 4 to 50", "", baskets, report.at_most("baskets", baskets, 1))

    report.table("Clean real files that are asked about", "File", "Whole", "Random parts, %", "Target")
    for name, is_whole_asked, parts, options in given_files(arguments.paths):
        asked = share(parts, rng, files, **options)
        verdict = report.at_most(name, 100 if is_whole_asked else asked, 1)
        report.row(name, "yes" if is_whole_asked else "no", asked, verdict)

    report.table("Bookkeeping that is found, in tables one row and column larger, %", "Put in", *SIZES)
    for kind in (
        "Total row",
        "Total column",
        "Mean row",
        "Mean column",
        "Serial column",
        "Header of numbers",
    ):
        report.row(kind, *(share(partial(with_bookkeeping, kind, size), rng, files // 4) for size in SIZES))
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
