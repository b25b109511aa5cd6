"""Functions of one number that take every non-negative cnd kernel to a cnd one, or to a psd one.

These are the Bernstein functions and the completely monotone ones. Their rules leave a psd goal about the
derivative, which may in turn be proved by the next derivative.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import sympy

from simdsl.checker import logic, metrics
from simdsl.checker.calculus import derivative
from simdsl.checker.goals import Goal
from simdsl.ir.logic import eq, gt, le, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, N, X, Y
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, parameters_of, walk
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.sampler import Sample
from simdsl.proofs.falsify.trials import assignments, columns
from simdsl.proofs.goals import setting_of
from simdsl.proofs.inversion import tidied
from simdsl.proofs.numeric.transforms import S, applied, as_function, as_sympy, generic
from simdsl.proofs.prover import Way, by, prove, tactic
from simdsl.proofs.psd.completion import by_closure
from simdsl.proofs.psd.parts import Parts, with_parts

_POINTS = np.outer((1 / 8, 1, 8), range(12))
_STEP = gt(S, 0)
_INNER = {"psd": "cnd", "cnd": "cnd", "euclidean": "euclidean"}
_MOST_DERIVATIVES, _LARGEST = 6, 120


@tactic("psd", cost=60)
@with_parts
def radial(parts: Parts) -> Iterator[Way]:
    """A term at one position is a derivative. Each one that is taken adds a shift to the hypotheses."""
    tree, ways = parts.tree, as_function_of_kernel(parts)
    letters = {name for u in parts.goal.given for name in parameters_of(u)}
    sums = (
        node.args
        for node in walk(tree)
        if node.op is Op.ADD and any(u.args[:1] == (X + Y,) for u in node.args)
    )
    is_off_a_pole = any(u.op is Op.PARAMETER for terms in sums for u in terms)
    if not tree.is_vector:
        yield from ways
    elif (
        not is_off_a_pole
        and len(letters - {*parameters_of(tree)}) < _MOST_DERIVATIVES
        and tree.size < _LARGEST
    ):
        yield from islice(ways, 1)


def as_function_of_kernel(parts: Parts) -> Iterator[Way]:
    """For a psd, cnd or Euclidean goal."""
    goal, side = parts.goal, 1 if parts.goal.kind == "psd" else -1
    for inner, function in _compositions(parts):
        function = _STEP if side < 0 and parts.seems_to_be(gt(inner, 0)) else function
        fits = _seems_to_keep(function, side, parts.setting) and parts.seems_to_be(applied(function, inner))
        if fits and parts.seems(le(0, parts.plain(inner))) and prove(goal.that(_INNER[goal.kind], inner)):
            yield from composed(parts, function, inner)


def composed(parts: Parts, function: Node, inner: Node) -> Iterator[Way]:
    arguments = parts.of_letter(function)
    if parts.goal.kind == "psd":
        falling = partial(_in_simple_form, derivative(-function, S))
        yield by(metrics.completely_monotone, None, falling, **arguments, kernel=inner)
        return
    yield by(metrics.bernstein, None, _by_closure, **arguments, inner=inner, by_slope=False)
    rising = partial(_in_simple_form, derivative(function, S))
    yield by(metrics.bernstein, None, rising, **arguments, inner=inner, by_slope=True)


def _by_closure(goal: Goal) -> Way:
    """The other tactics would take it apart as the same function again."""
    if goal.term is applied(_STEP, X + Y):
        return by(logic.equals, old=goal.term, new=1 - eq(X, 0) * eq(Y, 0))
    return next(by_closure(goal), None)


def _compositions(parts: Parts) -> Iterator[tuple[Node, Node]]:
    """Guesses at u and f with tree = f(u). If u is 1 on identical objects, u - 1 is tried too."""
    for form in dict.fromkeys((generic(parts.tree, parts.setting), parts.tree)):
        layers = parts.layers(form)[1:]
        # A derivative comes with a shift, which is best left inside the kernel unless there is a pole at 0.
        for core, function in layers if parts.tree.is_vector else reversed(layers):
            yield (inner := parts.term(core)), function
            if parts.seems(eq(on_identical(parts.plain(inner)), 1)):
                yield parts.term(core - ONE), applied(function, ONE + S)


def _seems_to_keep(function: Node, side: int, setting: Setting) -> bool:
    """Whether its finite differences alternate in sign, as its derivatives must, on a grid of parameters."""
    grid = assignments(setting, function)
    known = {name: np.repeat(values, _POINTS.size) for name, values in columns(grid).items()}
    sample = Sample.at({**known, S: np.tile(_POINTS.ravel(), len(grid)), N: 3})
    differences = side * sample.column(function).reshape(-1, _POINTS.shape[1])
    if function is S or not np.isfinite(differences[:, 0]).all():
        return False
    noise = 1e-7 * np.abs(differences).max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        while (differences := -np.diff(differences)).size:
            if (differences < -noise).any():
                return False
    return True


def _in_simple_form(slope: Node, goal: Goal) -> Way:
    """It is simplified as a function of sqrt(u), so that the roots which the chain rule leaves cancel."""
    u, root, shift = sympy.Dummy(positive=True), sympy.Dummy(positive=True), goal.given[-1].args[0]
    with suppress(NoValue):
        if is_small(expr := as_sympy(slope, root**2, setting_of(goal))):
            simple = as_function(tidied(sympy.expand(expr)).xreplace({root: sympy.sqrt(u)}), u)
            return by(logic.equals, old=goal.term, new=applied(simple, X + Y + shift))
    return prove(goal)
