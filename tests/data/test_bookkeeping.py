"""Totals, means, serial numbers and headers of numbers are found by their structure, and clean files pass."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simdsl.data.reading import read
from simdsl.errors import DataError


def table(values, header=True, labelled=True, /, **options):
    frame = pd.DataFrame(values).rename(index="r{}".format, columns="c{}".format).rename_axis("k")
    return read(io.BytesIO(frame.to_csv(header=header, index=labelled).encode()), **options)


def doubted(values, **options):
    """The columns and rows, by position, that the message would leave out."""
    with pytest.raises(DataError, match="not data") as error:
        table(values, **options)
    found = (re.search(rf"--{option} (\S+)", str(error.value)) for option in ("drop", "skip-lines"))
    columns, lines = (list(map(int, re.findall(r"\d+", option[1]))) if option else [] for option in found)
    return columns, [line - 2 for line in lines]


def holed(rng, shape):
    return np.where(rng.random(shape) < 0.15, np.nan, rng.poisson(30, shape))


CELLS = {
    "counts": lambda rng, shape: rng.poisson(6, shape),
    "sparse": lambda rng, shape: rng.poisson(9, shape) * (rng.random(shape) < 0.4),
    "flags": lambda rng, shape: rng.integers(0, 2, shape),
    "signed": lambda rng, shape: rng.normal(size=shape).round(3),
    "holes": holed,
}


@pytest.mark.parametrize("cells", CELLS)
@pytest.mark.parametrize("summary", [np.nansum, np.nanmean])
@pytest.mark.parametrize("shape, place", [((12, 9), 0), ((12, 9), 4), ((12, 9), 9), ((70, 120), 60)])
def test_a_summary_is_found_in_any_place(cells, summary, shape, place):
    values = CELLS[cells](np.random.default_rng(0), shape).astype(float)
    whole = np.insert(values, place, summary(values, axis=1).round(2), axis=1)
    assert doubted(whole) == ([place], [])
    assert doubted(whole.T) == ([], [place])


@pytest.mark.parametrize("scale, decimals", [(1, 1), (1, 2), (40, 0)])
def test_totals_of_rounded_values(scale, decimals):
    values = scale * np.random.default_rng(0).random((10, 7))
    assert doubted(np.c_[values, values.sum(axis=1)].round(decimals)) == ([7], [])
    assert doubted(np.c_[values, values.mean(axis=1)].round(decimals)) == ([7], [])
    shares = 100 * values / values.sum(axis=1, keepdims=True)
    assert doubted(np.c_[shares.round(decimals), [100] * 10]) == ([7], [])


def test_totals_among_other_columns():
    rng = np.random.default_rng(0)
    values, depth = rng.poisson(5, (16, 6)), rng.random((16, 2)).round(2)
    total = values.sum(axis=1)
    assert doubted(np.c_[depth, values, total]) == ([8], [])
    assert doubted(np.c_[values, depth[:, 0], total]) == ([7], [])
    few = values * (values > 4)
    assert doubted(np.c_[few, (few > 0).sum(axis=1), few.sum(axis=1)]) == ([6, 7], [])
    assert doubted(np.vstack([values, values.mean(axis=0), values.std(axis=0)])) == ([], [16, 17])
    assert doubted(np.vstack([[2019] * 3 + [2020] * 3, values])) == ([], [0])
    assert doubted(
        np.c_[values[:, :3], values[:, :3].sum(axis=1), values[:, 3:], values[:, 3:].sum(axis=1), total]
    ) == ([3, 7, 8], [])
    assert doubted(np.c_[values, total + 10 * (np.arange(16) == 3)]) == ([6], [])
    assert doubted(np.c_[values, total], transpose=True) == ([6], [])


def test_a_row_named_total_may_hold_a_mean():
    with pytest.raises(DataError, match="--skip-lines 5"):
        read(io.BytesIO(b"k,p,q,pH\na,1,0,6\nb,0,2,7\nc,4,1,5\nTotal,5,3,6\n"))


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(12),
        np.arange(112, 100, -1),
        np.arange(10, 130, 10),
        np.random.default_rng(0).permutation(12) + 1,
        np.delete(np.arange(1, 17), [2, 3, 9, 13]),
        np.sort(np.random.default_rng(0).choice(900, 12, replace=False)) + 40_000,
        np.random.default_rng(0).integers(10**6, 10**7, 12),
    ],
)
@pytest.mark.parametrize("place", [0, 2, 5])
def test_serial_numbers_in_any_place(numbers, place):
    values = np.insert(np.random.default_rng(0).poisson(3, (12, 5)), place, numbers, axis=1)
    assert doubted(values) == doubted(values, labels="k") == ([place], [])
    assert_array_equal(table(values, keep=f"c{place}").values, values)
    assert_array_equal(table(values, keep=True).values, values)


@pytest.mark.parametrize(
    "names, scale",
    [
        ([31, 27, 40, 52], 1),
        ([2004, 1998, 2011, 2007], 1),
        ([1, 2, 3, 4], 300),
        ([1, 2, 3, 4], 1),
        ([400.5, 401.2, 402.7, 403.1], 0.01),
        ([3, 1, 7, 4], 1.01),
    ],
)
@pytest.mark.parametrize("labelled", [True, False])
def test_a_header_of_numbers(names, scale, labelled):
    values = np.vstack([names, scale * np.random.default_rng(0).poisson(3, (10, 4))])
    with pytest.raises(DataError, match="could be the header"):
        table(values, False, labelled)
    assert_array_equal(table(values, False, labelled, header=True).values, values[1:])


def test_serial_numbers_beside_categories():
    with pytest.raises(DataError, match="--labels transect"):
        read(io.BytesIO(b"transect,soil\n1,clay\n2,peat\n3,clay\n4,clay\n"))


def test_clean_tables_are_seldom_asked_about():
    rng, asked = np.random.default_rng(0), 0
    for _ in range(400):
        shape = rng.integers(3, rng.choice([6, 20]), 2)
        try:
            table(CELLS[rng.choice(list(CELLS))](rng, tuple(shape)), *(rng.random(2) < 0.5).tolist())
        except DataError:
            asked += 1
    assert asked < 4


@pytest.mark.parametrize(
    "values",
    [
        np.eye(6),
        np.ones((6, 6)),
        np.arange(25).reshape(5, 5) * 1.5,
        np.c_[[3, 0, 8, 5, 9, 2], [3, 0, 8, 5, 9, 2], np.zeros(6)],
        np.array([np.random.default_rng(i).permutation(10) + 1 for i in range(6)]).T,
        np.r_[np.eye(30) * 4, np.zeros((1, 30))],
    ],
    ids=["identity", "constant", "series", "twins", "ranks", "an empty site"],
)
def test_regular_tables_are_data(values):
    assert_array_equal(table(values).values, values)


def test_queries_follow_what_was_settled_for_the_data():
    values = np.c_[np.random.default_rng(0).poisson(3, (8, 3)), 1:9]
    assert_array_equal(table(values, like=table(values, keep="c3")).values, values)


def test_a_word_for_one():
    content = b"k,p,q,soil\na,seen,none,clay\nb,none,none,peat\nc,seen,,clay\n"
    data = read(io.BytesIO(content), ones="seen")
    assert_array_equal(data.values[:, :2], [[1, 0], [0, 0], [1, np.nan]])
    assert data.categories == {2: ("clay", "peat")}
    with pytest.raises(DataError, match="No column"):
        read(io.BytesIO(content), ones="sen")


@pytest.mark.parametrize("seed", range(3))
def test_means_of_small_counts_rounded_to_whole_numbers(seed):
    values = np.random.default_rng(seed).poisson(3, (30, 8))
    assert doubted(np.c_[values, values.mean(axis=1).round()]) == ([8], [])


def test_a_named_mean_that_is_rounded_to_one_value():
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(-0.5, 1.6, 225), (50, 225))
    frame = pd.DataFrame(values).add_prefix("c").join(pd.Series(values.mean(axis=1).round(), name="Mean"))
    with pytest.raises(DataError, match="--drop Mean "):
        read(io.BytesIO(frame.to_csv(index=False).encode()))


@pytest.mark.parametrize("is_above", [False, True])
@pytest.mark.parametrize("sizes", [(20, 20, 20, 20), (100, 7, 300), (5,) * 30])
def test_subtotals_far_from_the_edges(sizes, is_above):
    rng, rows, places = np.random.default_rng(0), [], []
    for size in sizes:
        group = rng.poisson(6, (size, 7))
        places.append(len(rows) + (0 if is_above else size))
        rows += [group.sum(axis=0), *group] if is_above else [*group, group.sum(axis=0)]
    assert doubted(np.array(rows)) == ([], places)


def test_serial_numbers_of_two_files_that_were_joined():
    values = np.random.default_rng(0).poisson(3, (300, 5))
    assert doubted(np.insert(values, 2, np.r_[1:151, 1:151], axis=1)) == ([2], [])


def test_one_name_that_comes_twice_makes_no_long_table():
    rows = "".join(f"n{min(i, 18)},{'xyz'[i % 3]},{i * i % 7}\n" for i in range(20))
    assert read(io.StringIO("name,kind,score\n" + rows)).shape == (20, 2)


def test_a_late_number_past_64_bits_is_not_rounded():
    with pytest.raises(DataError, match="line 202"):
        read(io.StringIO("p,q\n" + "3,1\n" * 200 + f"{10**20 + 1},1\n"))


@pytest.mark.parametrize("summary", [np.sum, np.mean])
@pytest.mark.parametrize("is_parquet", [False, True])
def test_leaving_out_a_part_does_not_hide_its_total(summary, is_parquet):
    values = np.random.default_rng(0).poisson([9, 400, 5, 20, 7, 3], (12, 6))
    whole = np.c_[values, summary(values, axis=1).round(2)]

    def saved(cells):
        frame = pd.DataFrame(cells).add_prefix("c")
        return io.BytesIO(frame.to_parquet() if is_parquet else frame.to_csv(index=False).encode())

    with pytest.raises(DataError, match="--drop c6 "):
        read(saved(whole), drop="c1")
    assert read(saved(whole), drop=["c1", "c6"]).shape == (12, 5)
    first = 1 if is_parquet else 2
    with pytest.raises(DataError, match=f"--skip-lines {first + 6} "):
        read(saved(whole.T), skip_lines=[first + 1])
    assert read(saved(whole.T), skip_lines=[first + 1, first + 6]).shape == (5, 12)


def test_a_total_is_data_once_its_parts_are_dropped():
    values = np.random.default_rng(0).poisson(9, (12, 6))
    assert table(np.c_[values, values[:, 3:].sum(axis=1)], drop=["c3", "c4", "c5"]).shape == (12, 4)


def test_a_named_total_of_more_than_the_table_holds():
    text = "k,p,q,r,{}\na,1,0,6,31\nb,0,2,7,12\nc,4,1,5,58\nd,2,2,0,9\n"
    with pytest.raises(DataError, match="--drop Total "):
        read(io.StringIO(text.format("Total")))
    assert read(io.StringIO(text.format("Total nitrogen"))).shape == (4, 4)


def test_the_mean_of_very_small_numbers():
    values = np.random.default_rng(0).poisson(20, (12, 6)) * 1e-9
    assert doubted(np.c_[values, values.mean(axis=1)]) == ([6], [])


def test_ranks_with_ties_are_data():
    rng = np.random.default_rng(0)
    ranks = pd.DataFrame(np.c_[rng.poisson(1, (24, 8)), rng.random((24, 2))]).rank().to_numpy()
    assert_array_equal(table(ranks).values, ranks)
