"""Code for processors other than this one."""

import re

import llvmlite.binding as llvm
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simdsl.backends.llvm.dense.listed_pairs import pair_kernel, row_kernel
from simdsl.backends.llvm.dense.popcount import popcount_kernel
from simdsl.backends.llvm.dense.tiles import tile_kernel
from simdsl.backends.llvm.target import Target, host
from simdsl.lower.plan import count_plan, make_plan
from simdsl.runtime import kernel_cache as kernels
from simdsl.runtime.dense import tile_scorer as scorer
from tests.backends.drivers import native, pairwise
from tests.backends.programs import (
    COUNT_PROGRAMS,
    JACCARD,
    VECTOR_PROGRAMS,
    binary_rows,
    bits,
    interpret_matrix,
    numeric_rows,
)

_X86, _AVX512 = "x86_64-unknown-linux-gnu", {"avx2", "fma", "avx512f", "avx512bw", "avx512dq", "avx512vl"}
TARGETS = {
    "sse2": Target(_X86, "x86-64", frozenset({"sse2"})),
    "avx2": Target(_X86, "haswell", frozenset({"avx2", "fma"})),
    "avx512": Target(_X86, "skylake-avx512", frozenset(_AVX512)),
    "vpopcnt": Target(_X86, "icelake-server", frozenset({*_AVX512, "avx512vpopcntdq"})),
    "neon": Target("aarch64-unknown-linux-gnu", "neoverse-n1", frozenset({"neon"})),
}


def assembly(code, target):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    sources = [llvm.parse_assembly(str(code.module)) for _ in range(2)]
    for module in sources:
        module.triple = target.triple
        module.verify()
    assert target.machine().emit_object(sources[0]).startswith(b"\x7fELF")
    return target.machine().emit_assembly(sources[1]).splitlines()


@pytest.mark.parametrize(
    ("name", "register", "popcount", "product"),
    [
        ("sse2", "xmm", "psrlw", "mulpd"),
        ("avx2", "ymm", "vpshufb", "vfmadd"),
        ("avx512", "zmm", "vpshufb", "vfmadd"),
        ("vpopcnt", "zmm", "vpopcntq", "vfmadd"),
        ("neon", "v", "cnt", "fmla"),
    ],
)
def test_each_target_gets_its_own_vector_instructions(name, register, popcount, product):
    target, program = TARGETS[name], VECTOR_PROGRAMS["gaussian"]
    plan = make_plan(program, True)
    for code, instruction in [
        (popcount_kernel(count_plan(JACCARD), target), popcount),
        (tile_kernel(plan, target), product),
        (row_kernel(plan.x, True, target), product),
        (pair_kernel(program, target), product),
    ]:
        assert any(instruction in line and register in line for line in assembly(code, target))


@pytest.mark.parametrize("name", ["sse2", "vpopcnt", "neon"])
def test_other_targets_layouts_give_the_same_values(name, monkeypatch):
    # Their IR names no instruction, so it can be compiled for this processor and run.
    for module in (kernels, scorer):
        monkeypatch.setattr(module, "host", lambda: TARGETS[name])
    x, y, program = binary_rows(1, 11, 4100), binary_rows(2, 53, 4100), COUNT_PROGRAMS["each_count"]
    found = pairwise(native(program), bits(x), bits(y))
    assert_array_equal(found, interpret_matrix(program, x, y))
    x, y = numeric_rows(1, 11, 40), numeric_rows(2, 53, 40)
    for program in map(VECTOR_PROGRAMS.get, ["cosine", "nested", "jensen_shannon"]):
        found = pairwise(native(program), x, y)
        assert_allclose(found, interpret_matrix(program, x, y), rtol=1e-12)


def test_features_that_a_virtual_machine_hides_are_not_used(monkeypatch):
    hidden = dict.fromkeys(_AVX512, False) | {"avx2": True, "fma": True}
    monkeypatch.setattr(llvm, "get_process_triple", lambda: _X86)
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: "skylake-avx512")
    monkeypatch.setattr(llvm, "get_host_cpu_features", lambda: hidden)
    target = host.__wrapped__()
    # Only AVX-512 has masks, broadcast operands and more than 16 vector registers.
    newer = re.compile(r"zmm|%k\d|\{1to|mm(1[6-9]|[23]\d)")
    code = tile_kernel(make_plan(VECTOR_PROGRAMS["gaussian"], True), target)
    assert not any(map(newer.search, assembly(code, target)))
    assert any(map(newer.search, assembly(code, target._replace(lacks=frozenset()))))
