"""The processor that kernels are compiled for, and the compiler."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal, NamedTuple

import llvmlite.binding as llvm


class Target(NamedTuple):
    triple: str
    cpu: str
    features: frozenset[str]

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def lanes(self) -> int:
        """The float64 values in one vector. On NEON that is two registers, as it has 32 of them."""
        return 8 if "avx512f" in self.features else 4

    @property
    def has_fma(self) -> bool:
        return self.is_arm or "fma" in self.features

    @property
    def popcount(self) -> Literal["words", "nibbles", "bytes"]:
        """The widest unit whose bits one vector instruction counts."""
        if "avx512vpopcntdq" in self.features:
            return "words"
        lookup = "avx512bw" if self.lanes == 8 else "avx2"
        return "nibbles" if lookup in self.features else "bytes"

    def machine(self) -> Any:
        features = ",".join(f"+{name}" for name in sorted(self.features))
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(cpu=self.cpu, features=features, opt=2, jit=True)


@cache
def host() -> Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features()
    return Target(
        llvm.get_process_triple(), llvm.get_host_cpu_name(), frozenset(filter(features.get, features))
    )


def load(source: str, prototype: Any) -> Any:
    """Compile LLVM IR for the host, and wrap its function `kernel` in a ctypes prototype.

    The IR is emitted vectorised and free of repeats, so no time is spent on LLVM's optimiser.
    """
    machine = host().machine()
    module = llvm.parse_assembly(source)
    module.triple = host().triple
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    function = prototype(engine.get_function_address("kernel"))
    function.engine = engine  # The machine code lives as long as its engine.
    return function
