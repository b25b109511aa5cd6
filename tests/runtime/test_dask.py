"""Lazy matrices, and search on a cluster of processes on loopback."""

import os
import signal
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from typer.testing import CliRunner

import simdsl as sd
from simdsl.cli.app import build
from simdsl.runtime import dask_matrix as lazy
from simdsl.runtime.search import cluster
from tests.runtime.search.reference import fingerprints, listed, measurements, sorted_hits

BITS, NUMBERS = fingerprints(0, 300, 64), measurements(1, 300, 7)
MOLECULES = Path(__file__).parents[2] / "examples" / "data" / "nci_200.fps"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Even without a dashboard, the scheduler would ask for port 8787.
    web = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with (
        LocalCluster(**options, **web, local_directory=str(tmp_path_factory.mktemp("dask"))) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(cluster, "_LEAST_SHARD_ROWS", 16)
    monkeypatch.setattr(cluster, "_MOST_QUERIES", 128)
    monkeypatch.setattr(lazy, "_MOST_ROWS", 90)


def test_shards_agree_on_the_order_of_scores_that_underflow(client):
    rows = np.random.default_rng(0).integers(0, 200, (150, 3))
    rows[100:] = rows[:50]
    squares, index = ((rows[:, None] - rows) ** 2).sum(axis=2), sd.Index(rows)
    for k, threshold in [(4, None), (None, 0)]:
        hits = index.graph("exp(-dist^2)", k=k, threshold=threshold, client=client)
        assert [rows for rows, _ in listed(hits)] == [
            rows for rows, _ in sorted_hits(squares, "distance", k, graph=True)
        ]


@pytest.mark.parametrize(
    "text, rows",
    [("tversky(0.9, 0.1)", BITS), ("phi", BITS), ("cosine", NUMBERS), ("standardized(manhattan)", NUMBERS)],
)
def test_the_lazy_matrix_is_the_eager_one(text, rows):
    measure, chunked = sd.measure(text).fit(rows), da.from_array(rows, chunks=((200, 0, 100), 3))
    expected = measure.pairwise(rows)
    result = measure.pairwise(chunked)
    assert isinstance(result, da.Array) and max(map(max, result.chunks)) == 90
    found = result.compute()
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert np.array_equal(found, found.T) == ("tversky" not in text)
    np.testing.assert_allclose(measure.pairwise(rows[:100], chunked).compute(), expected[:100], rtol=1e-12)
    narrow = measure.pairwise(chunked, pd.DataFrame(rows[:5]), dtype="float32")
    assert narrow.dtype == narrow.compute().dtype == np.float32 and narrow.shape == (300, 5)


def test_only_the_blocks_that_are_asked_for_are_read():
    read = []

    def chunk(block_id=None):
        read.append(block_id[0])
        return NUMBERS[:50] + block_id[0]

    rows = da.map_blocks(chunk, chunks=((50,) * 100, (7,)), meta=NUMBERS[:0])
    result = sd.measure("dist").pairwise(rows)
    assert result.shape == (5000, 5000) and not read
    assert result[100, 4950].compute() == pytest.approx(97 * 7**0.5) and sorted(read) == [2, 99]


def test_two_lazy_measures_do_not_share_their_blocks():
    rows, measures = da.from_array(BITS[:40], 20), [sd.measure("tversky", alpha=t, beta=1) for t in (0, 2)]
    for measure, found in zip(measures, da.compute(*(m.pairwise(rows) for m in measures)), strict=True):
        assert np.array_equal(found, measure.pairwise(BITS[:40]))


def test_lazy_errors_come_early_or_name_the_row_of_the_whole():
    rows = da.from_array(np.where(np.arange(300)[:, None] == 234, np.nan, NUMBERS), 100)
    for text, other, words in [("dist", NUMBERS[:, :3], "7.*3"), ("standardized(dist)", None, "fit")]:
        with pytest.raises(sd.SimdslError, match=words):
            sd.measure(text).pairwise(rows, other)
    with pytest.raises(sd.DataError, match="compute_chunk_sizes"):
        sd.measure("dist").pairwise(rows[rows[:, 0] > 0.5])
    with pytest.raises(sd.DataError, match="lazy"):
        sd.measure("dist").pairwise(rows, out=np.empty((300, 300)))
    with pytest.raises(sd.DataError, match="row 234"):
        sd.measure("dist").pairwise(rows).compute()


def test_the_lazy_matrix_is_computed_on_a_cluster(client):
    measure = sd.measure("tversky(0.9, 0.1)")
    found = client.compute(measure.pairwise(da.from_array(BITS, 100))).result()
    assert np.array_equal(found, measure.pairwise(BITS))


@pytest.mark.parametrize("k, threshold", [(5, None), (None, 0.5), (3, 0.6), (1000, None)])
def test_the_hits_of_a_cluster_are_the_sorted_matrix(client, k, threshold):
    measure, index, options = (
        sd.measure("tversky(0.9, 0.1)"),
        sd.Index(BITS),
        {"k": k, "threshold": threshold},
    )
    matrix = measure.pairwise(BITS)
    hits = index.search(BITS[::-1], measure, client=client, **options)
    assert listed(hits) == sorted_hits(matrix[::-1], "similarity", k, threshold)
    hits = index.graph(measure, client=client, **options)
    assert listed(hits) == sorted_hits(matrix, "similarity", k, threshold, graph=True)


MIXED = pd.DataFrame({"size": NUMBERS[:, 0], "colour": [f"c{i // 40}" for i in range(300)]})
SETS = [set(np.flatnonzero(row).tolist()) for row in BITS]


@pytest.mark.parametrize(
    "text, rows, queries",
    [
        ("dist", NUMBERS, NUMBERS[:9]),
        ("dist", sparse.csr_array(NUMBERS), NUMBERS[:9]),
        ("standardized(dist)", pd.DataFrame(NUMBERS), pd.DataFrame(NUMBERS * 3).iloc[:9, ::-1]),
        ("gower", MIXED, MIXED[::7].replace("c1", "new")),
        ("jaccard", SETS, [{1, 2, "unseen"}, set(), SETS[5]]),
        ("jaccard", fingerprints(2, 5000, 64), BITS),
        ("dist", NUMBERS, NUMBERS[:0]),
    ],
    ids=["dense", "sparse", "fitted", "mixed", "sets", "bit columns", "no queries"],
)
def test_every_kind_of_data_gives_the_same_hits(client, text, rows, queries):
    index = sd.Index(rows)
    found, expected = (index.search(queries, text, k=4, client=where) for where in (client, None))
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), check_exact=True)


def test_batches_shrink_when_they_have_too_many_hits(client, monkeypatch):
    monkeypatch.setattr(cluster, "MAX_PAIRS", 10_000)
    batches = list(sd.Index(BITS).stream(None, "jaccard", threshold=0, client=client))
    assert max(len(batch.rows) for batch in batches) <= 10_000
    assert np.array_equal(np.concatenate([batch.queries for batch in batches]), np.arange(300).repeat(299))


def test_errors_on_a_cluster_are_those_of_one_machine(client):
    table = pd.DataFrame(NUMBERS).rename(index="r{}".format)
    table.iloc[250] = -9
    for measure in (sd.measure("sqrt(sum(x + y))", kind="distance"), sd.measure("jaccard")):
        messages = set()
        for where in (client, None):
            with pytest.raises(sd.SimdslError) as error:
                sd.Index(table).graph(measure, client=where)
            messages.add((error.type, str(error.value)))
        assert len(messages) == 1
    with pytest.raises(sd.DataError, match="Client"):
        sd.Index(BITS).graph("jaccard", client="somewhere")


def test_the_command_searches_on_a_scheduler(client):
    def run(*more):
        return CliRunner().invoke(build(), ["search", "jaccard", str(MOLECULES), "--self", "-k", "3", *more])

    def tasks_done():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    before = tasks_done()
    assert run("--scheduler", client.scheduler.address).stdout == run().stdout != ""
    assert tasks_done() > before
    refused = run("--scheduler", "nonsense://127.0.0.1")
    assert refused.exit_code == 2 and "No Dask scheduler" in refused.stderr


def test_the_hits_are_the_same_when_a_worker_is_killed(client, monkeypatch):
    monkeypatch.setattr(cluster, "_MOST_QUERIES", 10)
    processes, killed = client.run(os.getpid), []

    def kill_a_holder_of_rows(done, total):
        if not killed:
            held = client.has_what()
            killed.append(processes[max(held, key=lambda worker: len(held[worker]))])
            assert done < total / 10
            os.kill(killed[0], signal.SIGKILL)

    # Dask would call the dead worker for 30 s. A call to a live one that times out is tried again.
    impatient = {"distributed.comm.timeouts.connect": "2s"}
    client.run(lambda: bool(dask.config.set(impatient)))
    with dask.config.set(impatient):
        hits = sd.Index(BITS).graph("jaccard", k=5, client=client, progress=kill_a_holder_of_rows)
    assert listed(hits) == sorted_hits(sd.measure("jaccard").pairwise(BITS), "similarity", 5, graph=True)
    assert killed[0] not in client.run(os.getpid).values()
