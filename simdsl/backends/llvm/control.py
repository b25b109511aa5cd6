"""Branches, loops whose length depends on the data, and small helpers that kernels share.

As in `Code.loop`, a body reads and replaces the items of `carry`, which end as their last values.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import pi
from typing import Any

from llvmlite import ir

from simdsl.backends.llvm.code import BIT, INT, Code, Value


def lesser(u: Value, v: Value) -> Value:
    return (u < v).select(u, v)


def greater(u: Value, v: Value) -> Value:
    return (u > v).select(u, v)


def as_word(mask: Value) -> Value:
    """A bit for each lane."""
    return mask.cast("bitcast", ir.IntType(mask.lanes), 1).cast("zext", INT)


def any_bit(words: Value) -> Value:
    return words.cast("bitcast", ir.IntType(64 * words.lanes), 1).ne(0)


def lane_places(first: Value, count: Value, lanes: int) -> list[Value]:
    """The position of each lane in a list of `count`. Lanes past its end repeat the last."""
    return [(first + lane).at_most(count - 1) for lane in range(lanes)]


def when(condition: Value, likely: bool | None = None) -> Any:
    """A context whose body runs only if the condition holds."""
    return condition.code.builder.if_then(condition.ir, likely=likely)


@contextmanager
def while_(code: Code, carry: list[Value], condition: Callable[[], Value]) -> Iterator[None]:
    builder = code.builder
    with code.cycle(carry) as head:
        body, after, at_head = builder.append_basic_block(), builder.append_basic_block(), [*carry]
        builder.cbranch(condition().ir, body, after)
        builder.position_at_end(body)
        yield
    builder.branch(head)
    builder.position_at_end(after)
    carry[:] = at_head


def step_while(start: Value, step: int, condition: Callable[[Value], Value]) -> Value:
    """The first of start, start + step, ... that fails the condition."""
    place = [start]
    with while_(start.code, place, lambda: condition(place[0])):
        place[0] += step
    return place[0]


@contextmanager
def set_bits(word: Value, carry: list[Value] | None = None) -> Iterator[Value]:
    """Repeat the body for the position of each 1 in a word, from the lowest."""
    code, carry = word.code, [] if carry is None else carry
    state = [word, *carry]
    with while_(code, state, lambda: state[0].ne(0)):
        rest, *carry[:] = state
        yield code.call("llvm.cttz.i64", INT, rest, code.constant(1, BIT))
        state[:] = rest & (rest - 1), *carry
    carry[:] = state[1:]


def salt(position: Value) -> Value:
    """The value of `SALT` at a position."""
    return 1 / (position.to_float() + pi)
