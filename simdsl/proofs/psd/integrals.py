"""A kernel as the integral of its derivative, while one part of it grows from a constant to its value.

That reaches functions whose power series is positive for no one-step reason, as in -log(1 - K) and in the
arc-cosine kernels.
"""

from collections.abc import Iterator
from contextlib import suppress

from simdsl.checker import kernels
from simdsl.checker.goals import Goal, pair_of
from simdsl.checker.values import is_plain, on_runs, own
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import eq, outside_reductions, unknown_number
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import substitute, walk
from simdsl.proofs.common.setting import TooManyCases, foreign_part
from simdsl.proofs.goals import formula_of
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.psd.completion import by_closure
from simdsl.proofs.psd.pairs import Pairs

_SHARE = unknown_number("t")


@tactic("psd", cost=80)
def by_integral(goal: Goal) -> Iterator[Way]:
    formula = formula_of(goal.term)
    if formula is None or foreign_part([formula]) or any(_SHARE in walk(tree) for tree in goal.trees):
        return
    # The derivative of an inverse function is algebraic.
    calls = [u for u in outside_reductions(formula) if isinstance(u.op, Function) and u.op is not SQRT]
    cores = dict.fromkeys(u.args[0] for u in calls if u.function.domain[0] > -float("inf"))
    starts = dict.fromkeys((ZERO, ONE, *(core for core in cores if core.reads <= {"n"})))
    pairs, runs = Pairs(goal), pair_of(goal.domain, formula)
    with suppress(TooManyCases):
        for core in (core for core in cores if core.reads - {"n"}):
            value = own(core, runs) if not (core.is_vector or is_plain(core)) else core
            frame = on_runs(substitute(formula, {core: _SHARE}), runs)
            for start in starts:
                first, last = (pairs.plain(substitute(frame, {_SHARE: end})) for end in (start, value))
                at_first = _by_closure(goal.that("psd", first))
                if at_first and pairs.seems(eq(pairs.plain(goal.term), last)):
                    moving = _SHARE * value if start is ZERO else start + _SHARE * (value - start)
                    path = substitute(frame, {_SHARE: moving})
                    yield by(kernels.integral, at_first, _by_closure, path=path, letter=_SHARE)


def _by_closure(goal: Goal) -> Way:
    return next(by_closure(goal), None)
