import _thread
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial import distance
from threadpoolctl import threadpool_info, threadpool_limits

import simdsl as sd
from simdsl.errors import DataError
from simdsl.ir.functions import SQRT
from simdsl.ir.symbols import DOT, A, B, D, N, X, Y
from simdsl.ir.tree import Node
from simdsl.runtime.dense.dense_task import choose_scorer
from simdsl.runtime.dense.numpy_scorer import NumpyScorer
from simdsl.runtime.task import Scorer
from tests.backends.drivers import bands, native, paired, pairwise, pdist
from tests.backends.programs import (
    COSINE,
    DISTANCE,
    JACCARD,
    binary_rows,
    bits,
    interpret_matrix,
    numeric_rows,
    total,
)


class Positions(Scorer):
    """Scores a pair as 1000 x + y, or as NaN where 7 divides x + y. It is slow, so its blocks are small."""

    pair_cost = 1e6

    def __init__(self):
        self.scored = []

    def __call__(self, x, y):
        self.x, self.y, self.shape = x, y, (len(x), len(y))
        return self

    def block(self, rows, columns, out):
        out[...] = self.pairs(np.arange(len(self.x))[rows, None], columns)
        self.scored.append(out.size)
        return True

    def pairs(self, i, j):
        u, v = self.x[i], self.y[j]
        return np.where((u + v) % 7 == 0, np.nan, 1000 * u + v)


ROWS = np.arange(23.0)
FULL = Positions()(ROWS, ROWS).pairs(np.arange(23)[:, None], slice(None))
FILLED = np.where(np.isnan(FULL), -(1000 * ROWS[:, None] + ROWS), FULL)
DRIVERS = {
    "pairwise": (lambda s, **options: pairwise(s, ROWS, ROWS[:17], **options), lambda m: m[:, :17]),
    "mirrored": (
        lambda s, **options: pairwise(s, ROWS, symmetric=True, **options),
        lambda m: np.triu(m) + np.triu(m, 1).T,
    ),
    "two_tables": (lambda s, **options: pairwise(s, ROWS, ROWS, symmetric=True, **options), lambda m: m),
    "pdist": (lambda s, **options: pdist(s, ROWS, **options), lambda m: m[np.triu_indices(23, 1)]),
    "paired": (lambda s, **options: paired(s, ROWS, ROWS, **options), np.diagonal),
    "bands": (lambda s, **options: np.vstack(list(bands(s, ROWS, **options))), lambda m: m),
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", DRIVERS)
def test_each_value_lands_in_its_place(name, dtype):
    run, part = DRIVERS[name]
    assert_array_equal(run(Positions(), dtype=dtype), part(FULL).astype(dtype), strict=True)
    assert_array_equal(run(Positions(), dtype=dtype, on_nan=lambda i, j: -(1000 * i + j)), part(FILLED))


@pytest.mark.parametrize("name", DRIVERS)
def test_callbacks_come_in_one_order_on_the_callers_thread(name):
    def calls(threads):
        log = []

        def note(*arguments):
            assert threading.current_thread() is caller
            log.append(arguments)
            return 0.0

        DRIVERS[name][0](
            Positions(), threads=threads, on_nan=note, progress=lambda *both: note("done", *both)
        )
        return log

    caller = threading.current_thread()
    log = calls(1)
    assert log == calls(3)
    assert len(set(log)) == len(log)
    done = [call[1] for call in log if call[0] == "done"]
    assert len(done) > 1 and done == sorted(done) and done[-1] == log[-1][2]


@pytest.mark.parametrize("name", [name for name in DRIVERS if name != "bands"])
@pytest.mark.parametrize("kind", ["memory map", "float32", "strided"])
def test_out(name, kind, tmp_path):
    run, part = DRIVERS[name]
    shape = part(FULL).shape
    out = {
        "memory map": np.lib.format.open_memmap(tmp_path / "out.npy", "w+", float, shape),
        "float32": np.zeros(shape, np.float32),
        "strided": np.zeros((*shape, 2))[..., 0],
    }[kind]
    assert run(Positions(), out=out) is out
    assert_array_equal(out, part(FULL))


def test_symmetry_halves_the_work():
    scorer = Positions()
    pairwise(scorer, np.arange(100.0), symmetric=True)
    assert 5050 <= sum(scorer.scored) < 5500


def test_bands_are_a_small_part_of_a_large_matrix():
    x, scorer = numeric_rows(1, 3000, 2), native(DISTANCE)
    pieces = list(bands(scorer, x, on_nan=lambda i, j: 0))
    assert len(pieces) > 2
    assert_array_equal(np.vstack(pieces), pairwise(scorer, x))


@pytest.mark.parametrize("width", [5, 40, 1030])
def test_distances_agree_with_scipy_on_any_number_of_threads(width):
    x, scorer = numeric_rows(1, 530, width), native(DISTANCE)
    square = pairwise(scorer, x, symmetric=True, threads=1)
    assert_allclose(distance.squareform(square), distance.pdist(x), rtol=1e-12)  # Checks symmetry and zeros.
    assert_array_equal(pairwise(scorer, x, symmetric=True, threads=3), square)
    assert_array_equal(pdist(scorer, x, threads=2), distance.squareform(square))


def test_blas_gets_its_threads_back():
    x = numeric_rows(1, 900, 1024)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        found = pairwise(native(DOT), x, threads=3)
        assert threadpool_info() == before
    assert_allclose(found, x @ x.T, rtol=1e-13)


def test_the_diagonal_is_computed():
    x = binary_rows(1, 9, 20)
    assert_array_equal(pairwise(native(D / N), bits(x), symmetric=True).diagonal(), (~x).sum(axis=1) / 20)


@pytest.mark.parametrize("program", [A / B, Node(SQRT, total(X - Y))], ids=["counts", "vectors"])
def test_every_nan_is_reported(program):
    x, y = binary_rows(1, 250, 12), binary_rows(2, 501, 12)
    rows = [bits(side) if program is A / B else side.astype(float) for side in (x, y)]
    expected = interpret_matrix(program, x, y)
    assert np.isnan(expected).any()
    found = pairwise(native(program), *rows, on_nan=lambda i, j: -1)
    assert_array_equal(found, np.where(np.isnan(expected), -1, expected))


def test_no_rows():
    scorer, none, some = native(DISTANCE), np.empty((0, 3)), np.ones((2, 3))
    assert pairwise(scorer, none, some).shape == (0, 2)
    assert pairwise(scorer, some, none).shape == (2, 0)
    assert pairwise(scorer, none, symmetric=True).shape == (0, 0)
    assert (
        pdist(scorer, some[:1]).shape == pdist(scorer, none).shape == paired(scorer, none, none).shape == (0,)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": [[0.0] * 3] * 3}, "NumPy array"),
        ({"out": np.zeros((3, 2))}, r"\(3, 2\).*\(3, 3\)"),
        ({"out": np.zeros((3, 3), int)}, "float64 or float32, not int64"),
        ({"out": np.broadcast_to(0.0, (3, 3))}, "read-only"),
        ({"out": np.zeros((3, 3)), "dtype": np.float32}, "only one"),
        ({"dtype": "flaot"}, "'flaot'"),
        ({"dtype": np.float16}, "not float16"),
        ({"threads": 0}, "at least 1"),
        ({"threads": 1.5}, "whole number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(DataError, match=message):
        pairwise(native(DISTANCE), np.eye(3), **options)


@pytest.mark.parametrize("text", ["dist", "jaccard", "dist + presence(jaccard)", "standardized(dist)"])
@pytest.mark.parametrize("kind", ["float64", "float32", "transposed", "sparse"])
def test_out_never_overwrites_the_data(text, kind):
    cells = np.ones((3, 3), np.float32 if kind == "float32" else np.float64)
    x = cells.T if kind == "transposed" else cells
    if kind == "sparse":
        x = csr_array((cells.ravel(), [0, 1, 2] * 3, [0, 3, 6, 9]))
    measure, other = sd.measure(text, kind="distance").fit(np.eye(3)), np.eye(3)
    for run in (
        lambda: measure.pairwise(x, out=cells),
        lambda: measure.pairwise(other, x, out=cells),
        lambda: measure.pdist(x, out=cells[0]),
        lambda: measure.paired(other, x, out=cells[0]),
    ):
        with pytest.raises(DataError, match="overwrite"):
            run()
    assert (cells == 1).all()


@pytest.mark.parametrize("name", DRIVERS)
def test_a_mended_value_beyond_float32_is_infinite_without_a_warning(name):
    run, part = DRIVERS[name]
    found = run(Positions(), dtype=np.float32, on_nan=lambda i, j: 1e300)
    assert_array_equal(found, part(np.nan_to_num(FULL, nan=np.inf)))


def test_other_refusals():
    scorer, x = native(DISTANCE), np.eye(3)
    with pytest.raises(DataError, match="3 and 2"):
        paired(scorer, x, x[:2])
    with pytest.raises(DataError, match="Did you mean 'native'"):
        choose_scorer(DISTANCE, x, x, "nativ", 1)
    with pytest.raises(DataError, match=r"4,000,000 x 4,000,000 values needs 128,000\.0 GB"):
        pairwise(native(DISTANCE), np.zeros((4_000_000, 1)))


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_the_work(threads, request):
    # A job in the background of a script starts with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    scorer, before = Positions(), threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        pairwise(scorer, np.arange(500.0), threads=threads, progress=lambda *_: _thread.interrupt_main())
    assert sum(scorer.scored) < 1000
    assert threading.active_count() == before


def test_large_data_is_not_copied():
    x, y, scorer = np.ones((2, 128)), np.zeros((100_000, 128)), native(DOT)
    tracemalloc.start()
    pairwise(scorer, x, y, threads=1), pairwise(scorer, y, x, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 2


def test_threads_may_ask_for_a_new_kernel_at_once():
    x = numeric_rows(1, 30, 4)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: pairwise(native(DOT + 41), x), range(8)):
            assert_array_equal(found, interpret_matrix(DOT + 41, x, x))


def test_auto_weighs_compiling_against_the_work():
    program, x = DOT + 42, np.eye(10)
    assert isinstance(choose_scorer(program, x, x, "auto", 100), NumpyScorer)
    assert not isinstance(choose_scorer(program, x, x, "auto", 10**8), NumpyScorer)
    assert not isinstance(choose_scorer(program, x, x, "auto", 100), NumpyScorer)


@pytest.mark.parametrize("program", [JACCARD, DISTANCE, COSINE], ids=["jaccard", "distance", "cosine"])
def test_the_numpy_engine(program):
    x, y = binary_rows(1, 31, 70), binary_rows(2, 1100, 70)
    rows = [bits(side) if program is JACCARD else side.astype(float) for side in (x, y)]
    scorer, expected = lambda x, y: choose_scorer(program, x, y, "numpy", 0), interpret_matrix(program, x, y)
    assert_allclose(pairwise(scorer, *rows), expected, rtol=1e-14)
    assert_allclose(paired(scorer, rows[0], rows[1][:31]), expected.diagonal(), rtol=1e-14)
