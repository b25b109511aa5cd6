"""The views that rewrite a program. They come after 0/0 is resolved, and leave one fused kernel."""

from fractions import Fraction
from functools import lru_cache

from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.tree import (
    IDENTICAL,
    INF,
    NAN,
    ONE,
    ZERO,
    A,
    B,
    C,
    D,
    N,
    Node,
    Operation,
    W,
    X,
    Y,
    fold,
    number,
    substitute,
    uses_counts,
    uses_vectors,
    walk,
)
from simdsl.language.views import PAIRINGS, REAL_COUNTS
from simdsl.limits.diagonal import Diagonal, degree
from simdsl.limits.resolution import AHEAD, resolve
from simdsl.lower.program import to_program, to_real_program
from simdsl.lower.real_counts import from_vectors
from simdsl.lower.rounding import clamp_arguments, pass_nan_on
from simdsl.views.fits import unfitted
from simdsl.views.pairings import paired
from simdsl.views.parts import Composition, Part, slot

_PRESENT = Node(Op.AND, Node(Op.EQ, X, X), Node(Op.EQ, Y, Y))
_NEUTRAL: dict[Operation, Node] = {Op.SUM: ZERO, Op.MAXIMUM: -INF, Op.MINIMUM: INF}
# Engines round differently, yet the pairs that gave `rescale` its ends must get exactly 0 and 1.
_AT_END = number(Fraction(1, 2**42))


@lru_cache(maxsize=512)
def count_program(part: Part) -> Node:
    """For complete and unweighted rows of 0/1."""
    return _paired_and_masked(part, _of_counts(part), masked=False)


@lru_cache(maxsize=512)
def vector_program(part: Part, *, masked: bool, effort: int = AHEAD) -> Node:
    """With `masked`, for rows that may hold NaN. If the part is weighted, it reads the variable w."""
    program = _of_vectors(part, uses_counts(part.tree), effort)
    return _paired_and_masked(part, _weighted(program) if part.has("weighted") else program, masked)


def scaled_program(part: Part, total_weight: float, *, binary: bool) -> tuple[Node, float] | None:
    """A program, and p, such that multiplying each column by its weight to the power p does the weighting.

    That keeps zeros zero, and works if all terms have one degree in the entries, as counts do.
    """
    by_counts = uses_counts(part.tree) or (binary and not part.has(*REAL_COUNTS))
    common = Fraction(2 if part.has("quadratic") else 1) if by_counts else entry_degree(part.tree)
    if common is None:
        return None
    program = _paired_and_masked(part, _of_vectors(part, by_counts), masked=False)
    return substitute(program, {N: number(Fraction(total_weight))}), float(1 / common)


@lru_cache(maxsize=256)
def join_program(composition: Composition, effort: int = AHEAD) -> Node:
    """Parts that are 0 fall one at a time, as reductions do: first those that are 0 for identical rows."""
    places = sorted(range(len(composition.parts)), key=lambda i: not _vanishes(composition.parts[i].tree))
    ranks = {slot(place): slot(rank) for rank, place in enumerate(places)}
    facts = Facts()
    resolved = resolve(substitute(fold(composition.join, _rescaled), ranks), facts, effort=effort)
    program = pass_nan_on(clamp_arguments(resolved, facts, whole=False), facts)
    return substitute(program, {rank: place for place, rank in ranks.items()}) + ZERO


def entry_degree(tree: Node) -> Fraction | None:
    """p > 0, if all reductions are sums whose terms have the degree p in their own entries."""
    degrees = set(map(_term_degree, _reductions(tree)))
    common = degrees.pop() if len(degrees) == 1 else None
    return common if common and common > 0 else None


def needs_length(part: Part) -> bool:
    return not _of_counts(part).reads.isdisjoint("dn")


def _of_counts(part: Part, effort: int = AHEAD) -> Node:
    if part.has("weighted", *REAL_COUNTS):
        return to_real_program(part.tree, signed=part.has("quadratic"), effort=effort)
    return to_program(part.tree, counts=True, effort=effort)


def _of_vectors(part: Part, by_counts: bool, effort: int = AHEAD) -> Node:
    return (
        from_vectors(_of_counts(part, effort), part)
        if by_counts
        else to_program(part.tree, counts=False, effort=effort)
    )


def _paired_and_masked(part: Part, program: Node, masked: bool) -> Node:
    """Apply swap, itself and skip_missing, from the inside out."""
    for view in reversed(part.views):
        if view.name in PAIRINGS:
            program = paired(view.name, program)
        elif view.name == "skip_missing" and masked:
            program = _masked(program)
    return program


def _weighted(program: Node) -> Node:
    def step(node: Node, args: list[Node]) -> Node:
        if node is IDENTICAL:  # Columns of weight 0 are dropped from the data.
            return node
        if node is N:
            return Node(Op.SUM, W)
        return Node(Op.SUM, W * args[0]) if node.op is Op.SUM else node.with_args(*args)

    return fold(program, step)


def _masked(program: Node) -> Node:
    shared = Node(Op.SUM, _PRESENT)

    def step(node: Node, args: list[Node]) -> Node:
        if node.op in REDUCTIONS:
            return Node(node.op, Node(Op.IF, _PRESENT, args[0], _NEUTRAL[node.op]))
        return shared if node is N else node.with_args(*args)

    masked = fold(program, step)
    # Counting the shared positions takes a pass, which a pair needs only if no reduction has moved.
    common = fold(masked, _without_rare_arm)
    needed = set(_reductions(common)).intersection(_reductions(masked))
    unmoved = [Node(Op.EQ, node, _NEUTRAL[node.op]) for node in _reductions(masked) if node in needed]
    checked = Node(Op.IF, Node(Op.EQ, shared, ZERO), NAN, masked)
    if not unmoved or shared in needed:
        return checked
    return Node(Op.RARE, Node(Op.AND, *unmoved) if len(unmoved) > 1 else unmoved[0], checked, masked)


def _without_rare_arm(node: Node, args: list[Node]) -> Node:
    return args[2] if node.op is Op.RARE else node.with_args(*args)


def _reductions(tree: Node) -> list[Node]:
    return [node for node in walk(tree) if node.op in REDUCTIONS]


def _term_degree(reduction: Node) -> Fraction | None:
    """The degree of a sum's term in its own entries."""
    term = reduction.args[0]
    fixed = {node: N for node in walk(term) if not node.is_vector and node.reads}
    return degree(substitute(term, fixed)) if reduction.op is Op.SUM else None


def _vanishes(tree: Node) -> bool:
    if uses_vectors(tree):
        return not uses_counts(tree) and bool(Diagonal()(tree) == 0)
    return simplify(substitute(tree, {B: ZERO, C: ZERO}), Facts({A: POSITIVE, D: POSITIVE})) is ZERO


def _rescaled(node: Node, args: list[Node]) -> Node:
    if node.op is not Op.VIEW:
        return node.with_args(*args)
    if node.value.fit is None:
        raise unfitted("rescale")
    least, greatest = map(Fraction, node.value.fit.numbers["ends"].tolist())
    share = (args[0] - number(least)) / number(greatest - least)
    top = Node(Op.IF, Node(Op.GT, share, ONE - _AT_END), ONE, share)
    return Node(Op.IF, Node(Op.LT, share, _AT_END), ZERO, top)
