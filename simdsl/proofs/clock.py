"""Where the clock cuts an analysis short, its answer says so.

Every method counts its steps, but Z3 does not count its work on algebraic numbers. So each call of it also
has a limit in processor time, which leaves time for other methods.
"""

import time
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

OUT_OF_TIME = "ran out of time"
_SOLVER_SECONDS = 3.0

_stops = 0
"""How often this process has stopped Z3."""


@cache
def this_question() -> object:
    """A key for what is remembered during one question only."""
    return object()


@cache
def z3_context() -> Any:
    """One for each question, as what Z3 finds within its budget depends on all that a context has seen."""
    import z3

    return z3.Context()


def checked(solver: Any, *assumptions: Any) -> Any:
    """Z3's answer. Its timeout is in wall time, so on a busy machine it is asked again, for longer."""
    global _stops
    allowed = _SOLVER_SECONDS
    while True:
        solver.set(timeout=round(1000 * allowed))
        started, spent = time.monotonic(), time.process_time()
        answer = solver.check(*assumptions)
        if time.monotonic() - started < allowed:
            return answer
        if (spent := time.process_time() - spent) > 0.8 * _SOLVER_SECONDS:
            _stops += 1
            return answer
        allowed *= _SOLVER_SECONDS / max(spent, 0.1)


def watched(question: Callable[..., T], *args: Any) -> T:
    """The answer, marked if Z3 was stopped on the way to it. It runs in the worker."""
    z3_context.cache_clear()
    this_question.cache_clear()
    before, answer = _stops, question(*args)
    return cut_short(answer) if _stops > before else answer


def cut_short(answer: T) -> T:
    """With `timed_out` set, also in each item of a tuple. A plain value is complete, however it was found."""
    if isinstance(answer, tuple):
        return type(answer)(map(cut_short, answer))
    return replace(answer, timed_out=True) if is_dataclass(answer) else answer  # type: ignore[type-var]


def no_answer(timeout: float) -> str:
    return f"No answer was found within the timeout of {float(timeout):g} s."
