"""The search kernels on processors other than this one."""

import numpy as np
import pytest

import simdsl as sd
from simdsl.backends.llvm.dense.column_counts import column_matrix_kernel, list_kernel, total_kernel
from simdsl.backends.llvm.search.column_search import column_search_kernel, table_kernel
from simdsl.backends.llvm.search.screen import float32_kernel, screen_kernel
from simdsl.backends.llvm.search.top_pairs import drain_kernel, sift_kernel
from simdsl.lower.plan import make_plan
from simdsl.lower.screening import make_screen
from simdsl.runtime import kernel_cache as kernels
from simdsl.runtime.dense import tile_scorer as scorer
from simdsl.runtime.evaluation import program_of
from simdsl.runtime.search import by_columns, by_products
from tests.backends.test_targets import TARGETS, assembly
from tests.runtime.search.reference import assert_search_sorts, fingerprints, measurements, pair_by_pair


@pytest.mark.parametrize(("name", "vector"), [("vpopcnt", "zmm"), ("neon", ".2d")])
def test_the_kernels_compile_to_vector_code(name, vector):
    target, jaccard = TARGETS[name], program_of(sd.measure("jaccard"), counts=True)
    screen = make_screen(make_plan(program_of(sd.measure("dist"), counts=False), False), 1)
    for write in (list_kernel, total_kernel, drain_kernel):
        assert assembly(write(target), target)
    for code in [
        column_search_kernel(7, name == "neon", target),
        column_matrix_kernel(jaccard, 7, target),
        table_kernel(jaccard, target),
        sift_kernel(target),
        float32_kernel(target),
        screen_kernel(screen, target),
    ]:
        assert any(vector in line for line in assembly(code, target))


@pytest.mark.parametrize("name", ["vpopcnt", "neon"])
def test_their_layouts_give_the_same_hits(name, monkeypatch):
    # Their IR names no instruction, so it can be compiled for this processor and run.
    for module in (kernels, scorer, by_columns):
        monkeypatch.setattr(module, "host", lambda: TARGETS[name])
    monkeypatch.setattr(by_products, "_MIN_ENTRIES", 0)
    rows, measure = fingerprints(0, 2101, 700, 0.03), sd.measure("jaccard")
    scores = measure.pairwise(rows[:131], rows, engine="numpy")
    assert np.array_equal(measure.pairwise(rows[:131], rows, engine="native"), scores)
    assert_search_sorts(scores[:40], sd.Index(rows), rows[:40], measure)
    rows, measure = measurements(0, 501, 17), sd.measure("dist")
    assert_search_sorts(pair_by_pair(measure, rows[:19], rows), sd.Index(rows), rows[:19], measure)
