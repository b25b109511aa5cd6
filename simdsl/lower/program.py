"""The stages from a formula's tree to a program: a tree that engines evaluate as plain float64."""

from functools import lru_cache

from simdsl.ir.cell_sums import on_counts
from simdsl.ir.closures import inlined
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import ANY, POSITIVE, Facts
from simdsl.ir.means import ONE_TABLE
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import ZERO, A, B, C, D, uses_counts, uses_vectors
from simdsl.ir.tree import Node, substitute
from simdsl.limits.resolution import AHEAD, resolve, resolve_plainly
from simdsl.limits.symmetry import mirrors
from simdsl.lower.cancellation import avoid_cancellation
from simdsl.lower.near_one import exact_near_one
from simdsl.lower.norms import make_safe
from simdsl.lower.one_fraction import as_one_fraction
from simdsl.lower.rounding import clamp_arguments, exact_on_identical, pass_nan_on

_HINTS = Rules((Node(Op.IF, ONE_TABLE, U, V), Node(Op.RARE, ONE_TABLE, U, V)))


@lru_cache(maxsize=512)
def to_program(tree: Node, *, counts: bool, effort: int = AHEAD) -> Node:
    """With `counts`, a program over a, b, c, d and n; else over x and y. NaN stands for undefined."""
    return Dialect.PROGRAM.verified(over_counts(tree, effort) if counts else over_vectors(tree, effort))


@lru_cache(maxsize=512)
def over_vectors(tree: Node, effort: int) -> Node:
    make_room_for(2 * tree.depth)
    facts = Facts()
    program = resolve_plainly(tree, effort)
    program = avoid_cancellation(program)
    program = make_safe(program)
    program = clamp_arguments(program, facts)
    program = exact_on_identical(inlined(tree), program, counts=False)
    return _without_negative_zero(pass_nan_on(program, facts))


@lru_cache(maxsize=512)
def over_counts(tree: Node, effort: int) -> Node:
    make_room_for(2 * tree.depth)
    facts = Facts()
    program = resolve_plainly(tree, effort)
    if uses_vectors(tree) and not uses_counts(tree):
        program = on_counts(program, facts)
    program, is_rounded_once = as_one_fraction(_HINTS.rewrite(program), facts)
    if is_rounded_once:
        return _without_negative_zero(pass_nan_on(program, facts))
    program = clamp_arguments(program, facts)
    program = exact_on_identical(inlined(tree), program, counts=True)
    program = pass_nan_on(program, facts)
    if not (uses_counts(tree) and uses_vectors(tree)) and mirrors(tree):
        # The same operations in the same order, whichever object comes first.
        program = substitute(program, {B: Node(Op.MIN, B, C), C: Node(Op.MAX, B, C)})
    return _without_negative_zero(exact_near_one(program, effort))


@lru_cache(maxsize=512)
def over_real_counts(tree: Node, effort: int, *, signed: bool) -> Node:
    """For counts that need not be whole numbers, and with `signed` may be negative."""
    make_room_for(2 * tree.depth)
    facts = Facts(dict.fromkeys((A, B, C, D), ANY) | {Node(Op.ADD, A, B, C, D): POSITIVE} if signed else {})
    program = resolve(tree, facts, counts=True, effort=effort)
    program, _ = as_one_fraction(program, facts)
    program = clamp_arguments(program, facts, whole=False)
    program = exact_on_identical(inlined(tree), program, counts=True, whole=False)
    return exact_near_one(pass_nan_on(program, facts), effort) + ZERO  # No -0.0.


def _without_negative_zero(program: Node) -> Node:
    """-0.0 + 0 is 0.0."""
    return program if program.op in (Op.NUMBER, Op.VARIABLE) else program + ZERO
