"""A thin layer over llvmlite's builder, so that kernels read as arithmetic and loops."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from simdsl.backends.llvm.target import load

# These get their operands after they are inserted, so they must stay objects.
_OPEN = ir.PhiInstr, ir.Terminator
FLOAT, INT, INT32, BYTE, BIT = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.IntType(8), ir.IntType(1)
POINTER, VOID = ir.PointerType(), ir.VoidType()
ARRAY = "ndarray"
"""A parameter that takes an ndarray. The kernel reads its address itself, as `.ctypes.data` is slow."""
TWO_52_BITS = 0x4330000000000000
"""The bits of 2^52. With a smaller integer added, they are those of the sum."""

_C_TYPES = {
    FLOAT: ctypes.c_double,
    INT: ctypes.c_int64,
    POINTER: ctypes.c_void_p,
    ARRAY: ctypes.py_object,
    VOID: None,
}


class _TextBuilder(ir.IRBuilder):  # type: ignore[misc]
    """Keeps instructions as text. Ctrl-C could not stop the collection of a million objects in cycles."""

    def _insert(self, instruction: Any) -> None:
        if isinstance(instruction, _OPEN):
            super()._insert(instruction)
        else:
            super()._insert(str(instruction))
            instruction.operands = ()


def vector(element: Any, lanes: int) -> Any:
    return element if lanes == 1 else ir.VectorType(element, lanes)


def _operator(on_floats: str, on_integers: str, reflected: bool = False) -> Callable[[Value, Any], Value]:
    def apply(self: Value, other: Value | float) -> Value:
        operands = [self.ir, self.like(other).ir]
        build = getattr(self.code.builder, on_floats if self.element == FLOAT else on_integers)
        return Value(self.code, build(*(operands[::-1] if reflected else operands)))

    return apply


def _comparison(sign: str) -> Callable[[Value, Any], Value]:
    def apply(self: Value, other: Value | float) -> Value:
        builder = self.code.builder
        on_floats = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        build = on_floats if self.element == FLOAT else builder.icmp_signed
        return Value(self.code, build(sign, self.ir, self.like(other).ir))

    return apply


class Value:
    """A scalar, vector or pointer in the kernel being written. Its operators emit instructions."""

    def __init__(self, code: Code, value: Any) -> None:
        self.code, self.ir, self.type = code, value, value.type
        self.lanes: int = getattr(self.type, "count", 1)
        self.element = getattr(self.type, "element", self.type)

    __add__, __radd__ = _operator("fadd", "add"), _operator("fadd", "add", reflected=True)
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", reflected=True)
    __mul__, __rmul__ = _operator("fmul", "mul"), _operator("fmul", "mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", reflected=True)
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "lshr")
    __lt__, __le__, __gt__, __ge__, eq, ne = map(_comparison, ("<", "<=", ">", ">=", "==", "!="))

    def __neg__(self) -> Value:
        return Value(self.code, self.code.builder.fneg(self.ir))

    def __invert__(self) -> Value:
        return self ^ -1

    def __abs__(self) -> Value:
        return self.intrinsic("fabs")

    def like(self, other: Value | float) -> Value:
        return other if isinstance(other, Value) else self.code.constant(other, self.element, self.lanes)

    def intrinsic(self, name: str, *others: Value | float) -> Value:
        return self.code.call(f"llvm.{name}.{_suffix(self.type)}", self.type, self, *map(self.like, others))

    def times_plus(self, factor: Value | float, addend: Value | float) -> Value:
        """With one rounding on processors that can, else with two."""
        return self.intrinsic("fmuladd", factor, addend)

    def select(self, then: Value | float, otherwise: Value | float) -> Value:
        """Choose by this mask. Two plain numbers are floats."""
        typed = [arm for arm in (then, otherwise) if isinstance(arm, Value)]
        model = typed[0] if typed else self.code.constant(0, FLOAT, self.lanes)
        arms = model.like(then).ir, model.like(otherwise).ir
        return Value(self.code, self.code.builder.select(self.ir, *arms))

    def cast(self, how: str, element: Any, lanes: int | None = None) -> Value:
        build = getattr(self.code.builder, how)
        return Value(self.code, build(self.ir, vector(element, lanes or self.lanes)))

    def to_float(self) -> Value:
        return self.cast("sitofp", FLOAT)

    def at_most(self, bound: Value | int) -> Value:
        """For integers."""
        return self.intrinsic("smin", bound)

    def nan_mask(self) -> Value:
        """-1 in each lane that is NaN, and 0 in the others."""
        return self.ne(self).cast("sext", INT)

    def any(self) -> Value:
        return self if self.lanes == 1 else self.cast("bitcast", ir.IntType(self.lanes), 1).ne(0)

    def lane(self, index: int) -> Value:
        if self.lanes == 1:
            return self
        return Value(self.code, self.code.builder.extract_element(self.ir, INT32(index)))

    def splat(self, lanes: int) -> Value:
        if lanes == 1:
            return self
        undefined = ir.Constant(vector(self.type, lanes), ir.Undefined)
        first = self.code.builder.insert_element(undefined, self.ir, INT32(0))
        zeros = self.code.constants([0] * lanes, INT32).ir
        return Value(self.code, self.code.builder.shuffle_vector(first, first, zeros))

    def at(self, offset: Value | int, unit: Any = FLOAT) -> Value:
        index = self.code.integer(offset).ir
        return Value(self.code, self.code.builder.gep(self.ir, [index], source_etype=unit))

    def load(self, element: Any = FLOAT, lanes: int = 1) -> Value:
        return Value(self.code, self.code.builder.load(self.ir, typ=vector(element, lanes), align=1))

    def load_first(self, lanes: int, count: Value) -> Value:
        """Load at most `count` floats. The other lanes are 0."""
        code, zeros = self.code, self.code.constant(0, FLOAT, lanes)
        name, alignment = f"llvm.masked.load.{_suffix(zeros.type)}.p0", code.constant(1, INT32)
        return code.call(name, zeros.type, self, alignment, code.first_lanes(count, lanes), zeros)

    def store(self, value: Value) -> None:
        self.code.builder.store(value.ir, self.ir, align=1)

    def prefetch(self, *, to_write: bool) -> None:
        """Start to fetch this address, which need not be valid. Reads go to the second-level cache."""
        options = (1, 3, 1) if to_write else (0, 2, 1)
        self.code.call("llvm.prefetch.p0", VOID, self, *(self.code.constant(k, INT32) for k in options))

    def store_first(self, value: Value, count: Value) -> None:
        """Store at most `count` lanes. A masked store is slow on some processors, so it is kept for edges."""
        with self.code.builder.if_else((count >= value.lanes).ir, likely=True) as (whole, part):
            with whole:
                self.store(value)
            with part:
                name = f"llvm.masked.store.{_suffix(value.type)}.p0"
                alignment = self.code.constant(1, INT32)
                self.code.call(name, VOID, value, self, alignment, self.code.first_lanes(count, value.lanes))


class Code:
    """One function, named `kernel`, in a module of its own."""

    def __init__(self, result: Any, *parameters: Any) -> None:
        self.module = ir.Module()
        self.signature = (result, *parameters)
        kinds = [POINTER if kind is ARRAY else kind for kind in parameters]
        self.function = ir.Function(self.module, ir.FunctionType(result, kinds), "kernel")
        self.function.attributes.add("nounwind")
        self.builder = _TextBuilder(self.function.append_basic_block())
        # NumPy's binary interface puts the address of an array's data just after the object's head.
        self.arguments = [
            Value(self, given).at(object.__basicsize__, BYTE).load(POINTER)
            if kind is ARRAY
            else Value(self, given)
            for kind, given in zip(parameters, self.function.args, strict=True)
        ]

    def compile(self) -> Any:
        """The kernel as a function that releases the GIL. A `POINTER` is given as an address."""
        return load(str(self.module), ctypes.CFUNCTYPE(*(_C_TYPES[kind] for kind in self.signature)))  # type: ignore[arg-type]

    def constant(self, number: float, element: Any = FLOAT, lanes: int = 1) -> Value:
        text = f"0x{struct.pack('>d', number).hex()}" if element == FLOAT else str(int(number))
        text = text if lanes == 1 else f"splat ({element} {text})"
        # Made as a scalar, since llvmlite would spell out the lanes, which is slow to write and to parse.
        constant = ir.FormattedConstant(element, text)
        constant.type = vector(element, lanes)
        return Value(self, constant)

    def constants(self, numbers: Sequence[int], element: Any) -> Value:
        return Value(self, ir.Constant(vector(element, len(numbers)), list(numbers)))

    def integer(self, number: Value | int) -> Value:
        return number if isinstance(number, Value) else self.constant(number, INT)

    def first_lanes(self, count: Value, lanes: int) -> Value:
        return self.constants(range(lanes), INT) < count.splat(lanes)

    def gather(self, scalars: Sequence[Value]) -> Value:
        if len(scalars) == 1:
            return scalars[0]
        result = ir.Constant(vector(scalars[0].type, len(scalars)), ir.Undefined)
        for lane, scalar in enumerate(scalars):
            result = self.builder.insert_element(result, scalar.ir, INT32(lane))
        return Value(self, result)

    def call(self, name: str, result: Any, *arguments: Value) -> Value:
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(result, [value.type for value in arguments]), name)
        return Value(self, self.builder.call(self.module.globals[name], [value.ir for value in arguments]))

    def stack(self, words: int) -> Value:
        with self.builder.goto_entry_block():
            room = self.builder.alloca(INT, words)
        room.type = POINTER
        return Value(self, room)

    def finish(self, result: Value | None = None) -> Code:
        self.builder.ret_void() if result is None else self.builder.ret(result.ir)
        return self

    @contextmanager
    def loop(self, stop: Value | int, step: int = 1, carry: list[Value] | None = None) -> Iterator[Value]:
        """Repeat the body for each index of range(0, stop, step), which must not be empty.

        The body reads and replaces the items of `carry`, which end as their last values.
        """
        carry, builder = [] if carry is None else carry, self.builder
        state = [self.integer(0), *carry]
        with self.cycle(state) as head:
            index, *carry[:] = state
            yield index
            state[:] = index + step, *carry
        after = builder.append_basic_block()
        builder.cbranch((state[0] < stop).ir, head, after)
        builder.position_at_end(after)

    @contextmanager
    def cycle(self, carry: list[Value]) -> Iterator[Any]:
        """Start a block with a phi for each item of `carry`. The caller then branches back to that block."""
        builder, before = self.builder, self.builder.block
        head = builder.append_basic_block()
        builder.branch(head)
        builder.position_at_end(head)
        phis = [builder.phi(value.type) for value in carry]
        starts, carry[:] = [*carry], (Value(self, phi) for phi in phis)
        yield head
        for phi, start, following in zip(phis, starts, carry, strict=True):
            phi.add_incoming(start.ir, before)
            phi.add_incoming(following.ir, builder.block)

    def seldom(self, mask: Value, then: Callable[[], Value], otherwise: Value) -> Value:
        """Select by the mask, and run the code of `then` only if some lane needs it."""
        needed, before = mask.any(), self.builder.block
        with self.builder.if_then(needed.ir, likely=False):
            mended, last = mask.select(then(), otherwise), self.builder.block
        phi = self.builder.phi(otherwise.type)
        phi.add_incoming(otherwise.ir, before)
        phi.add_incoming(mended.ir, last)
        return Value(self, phi)


def _suffix(kind: Any) -> str:
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{_suffix(kind.element)}"
    return "f64" if kind == FLOAT else str(kind)
