"""Specialises range guards to the exponents of the data, so that ordinary data pays for no tests."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simdsl.ir.logic import every, gt, lt, ne, some
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import ONE, ZERO, uses_vectors
from simdsl.ir.tree import Node, number, variable
from simdsl.lower.range_guards import ANY_SIZE, Guarded, SizeSpan, guard

GIVE_UP = Node(Op.GIVE_UP, ZERO)
_WITHOUT_HINTS = Rules((Op.RARE, lambda node: Node(Op.IF, *node.args)))
_MODERATE = SizeSpan(-64, 64)
_WIDER = (ANY_SIZE, *(SizeSpan(-bits, bits) for bits in (440, 220, 150)))
_ENTRIES_IN_CACHE = 2**15


@lru_cache(maxsize=1024)
def ordinary_span(program: Node) -> SizeSpan:
    """The widest span of data that needs no more tests than numbers of moderate size do."""
    tests = guard(program, _MODERATE)[:2]
    return next((span for span in _WIDER if guard(program, span)[:2] == tests), _MODERATE)


def guard_on(program: Node, arrays: Iterable[NDArray[np.float64]]) -> Guarded:
    """Guarded for the data in these arrays, which are scanned only if their exponents can matter."""
    span = ordinary_span(program)
    if span == ANY_SIZE or _are_within(arrays, span):
        return guard(program, span)
    return _guard_anywhere(program)


def giving_up(program: Node, tolerated: SizeSpan | None = None) -> Node:
    """For generated source. Without wide floats or SymPy, it cannot compute a lost pair again.

    The tests for extreme entries go into one function. On extreme counts it gives up without any.
    """
    rewrite = _WITHOUT_HINTS.rewrite if uses_vectors(program) else lambda tests: ONE
    return _guard_anywhere(program, tolerated, rewrite).marking(GIVE_UP)


def parts_giving_up(parts: Sequence[Node], join: Node | None) -> list[Node]:
    """The parts, and then any join. A part gives up on the sizes that the join does not expect."""
    if join is None:
        return [giving_up(parts[0])]
    usual = (guard(part, ordinary_span(part)).span for part in parts)
    spans = tuple(ANY_SIZE._replace(high=max(span.high, ANY_SIZE.high), error=span.error) for span in usual)
    return [*map(giving_up, parts, spans), guard(join, spans).marking(GIVE_UP)]


def _guard_anywhere(
    program: Node, tolerated: SizeSpan | None = None, rewrite: Callable[[Node], Node] = lambda tests: tests
) -> Guarded:
    """Guarded for any data. The extra tests, after `rewrite`, run only on a pair with an extreme entry."""
    span = ordinary_span(program) if tolerated is None else _MODERATE
    extreme = some(*(_is_extreme(variable(name), span) for name in sorted(program.reads - {"n"})))
    ordinary, anywhere = guard(program, span, tolerated), guard(program, ANY_SIZE, tolerated)
    value, lost = anywhere.program, anywhere.lost
    if value is not ordinary.program:
        value = Node(Op.RARE, extreme, value, ordinary.program)
    if lost is not ordinary.lost:
        lost = Node(Op.RARE, extreme, rewrite(lost), ordinary.lost)
    return Guarded(value, lost, anywhere.span._replace(may_hide=lost is not ZERO))


def _is_extreme(value: Node, span: SizeSpan) -> Node:
    size, least, most = abs(value), *(number(Fraction(2) ** int(end)) for end in span[:2])
    test = some(gt(size, most), every(lt(size, least), ne(value, ZERO)))
    return ne(Node(Op.SUM, test), ZERO) if value.is_vector else test


def _are_within(arrays: Iterable[NDArray[np.float64]], span: SizeSpan) -> bool:
    """Scaling the span's ends to float64's makes any other value raise. Only an inexact underflow does."""
    factors = 2.0 ** (1024 - span.high), (1 + 2.0**-52) * 2.0 ** (-1022 - span.low)
    try:
        with np.errstate(over="raise", under="raise", invalid="ignore"):
            for flat in map(np.ravel, arrays):
                for start in range(0, len(flat), _ENTRIES_IN_CACHE):
                    piece = flat[start : start + _ENTRIES_IN_CACHE]
                    for factor in factors:
                        piece * factor
    except FloatingPointError:
        return False
    return True
