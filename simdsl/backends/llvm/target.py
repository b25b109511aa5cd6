"""The processor that kernels are compiled for, and the compiler."""

from __future__ import annotations

import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple

import llvmlite.binding as llvm

from simdsl.processes import command_for, hold_across_fork

# LLVM cannot be interrupted. It takes about 0.15 s for this many characters of IR, and more than that is
# compiled by a process that can be killed.
_MOST_IN_PROCESS = 2**18
_POLL_SECONDS = 0.02

# llvmlite takes this lock around every call, among them those that free an object, on any thread.
_llvm_lock = llvm.ffi.lib._lock._lock
hold_across_fork(_llvm_lock, innermost=True)


class Target(NamedTuple):
    triple: str
    cpu: str
    features: frozenset[str]
    lacks: frozenset[str] = frozenset()
    """LLVM would assume all that the `cpu` is known for, but a virtual machine may hide some of it."""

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
        features = ",".join(
            [*map("+{}".format, sorted(self.features)), *map("-{}".format, sorted(self.lacks))]
        )
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(cpu=self.cpu, features=features, opt=2, jit=True)


@cache
def host() -> Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features()
    present = frozenset(filter(features.get, features))
    return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), present, frozenset(features) - present)


def load(source: str, prototype: Any) -> Any:
    """Compile LLVM IR for the host, and wrap its function `kernel` in a ctypes prototype.

    The IR is emitted vectorised and free of repeats, so no time is spent on LLVM's optimiser.
    """
    target, is_long = host(), len(source) > _MOST_IN_PROCESS
    engine = llvm.create_mcjit_compiler(_module("" if is_long else source, target), target.machine())
    if is_long:
        engine.add_object_file(llvm.ObjectFileRef.from_data(_compile_apart(source, target)))
    engine.finalize_object()
    function = prototype(engine.get_function_address("kernel"))
    function.engine = engine  # The machine code lives as long as its engine.
    return function


def _module(source: str, target: Target) -> Any:
    module = llvm.parse_assembly(source)
    module.triple = target.triple
    return module


def _compile_apart(source: str, target: Target) -> bytes:
    with _llvm_lock:  # A fork just now would copy the child's ends of the pipes, and hold them open.
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command_for(__name__, "compile_input"), stdin=pipe, stdout=pipe, stderr=pipe
        )
    try:
        assert process.stdin
        with suppress(OSError):  # If it has died, it is reported below.
            pickle.dump((source, target), process.stdin)
        while True:
            # Ctrl-C reaches another thread, or any on Windows, only between two waits.
            with suppress(subprocess.TimeoutExpired):
                code, errors = process.communicate(timeout=_POLL_SECONDS)
                break
    finally:
        process.kill()
        with suppress(OSError), process:
            pass
    if process.returncode:
        raise RuntimeError(
            f"The compiler ended with status {process.returncode}. {errors.decode(errors='replace')}"
        )
    return code


def compile_input() -> None:
    """The other process's side."""
    source, target = pickle.load(sys.stdin.buffer)
    host()
    machine, module = target.machine(), _module(source, target)
    module.data_layout = str(machine.target_data)
    sys.stdout.buffer.write(machine.emit_object(module))
