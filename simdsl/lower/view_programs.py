"""The views that rewrite a program. They come after 0/0 is resolved, and leave one fused kernel."""

from collections import Counter
from fractions import Fraction
from functools import lru_cache

from simdsl.ir.closures import has_closures, table_of
from simdsl.ir.degrees import degree
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import POSITIVE, Facts
from simdsl.ir.logic import eq, every, gt, joined, le, lt, no, reductions_in
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import (
    DIST,
    DOT,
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
    W,
    X,
    Y,
    swapped,
    uses_counts,
    uses_vectors,
)
from simdsl.ir.tree import Node, fold, number, substitute, walk
from simdsl.language.fits import refuse_unfitted
from simdsl.language.parts import Composition, Part, paired, slot
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View
from simdsl.limits.diagonal import Diagonal
from simdsl.limits.resolution import AHEAD, resolve
from simdsl.limits.symmetry import mirrors
from simdsl.lower.program import over_counts, over_real_counts, over_vectors
from simdsl.lower.rounding import clamp_arguments, pass_nan_on
from simdsl.lower.shapes import NEUTRAL, over

_PRESENT = every(eq(X, X), eq(Y, Y))
_SHARED = Node(Op.SUM, _PRESENT)
# Engines round differently, yet the pairs that gave `rescale` its ends must get exactly 0 and 1.
_AT_END = number(Fraction(1, 2**42))
# d is what is left of n, so below this share of n it is only rounding.
_NOISE = number(Fraction(1, 2**40))
# A difference of sums that is above this share of them is right to about 1e-9.
_CANCELLED = number(Fraction(1, 2**12))

_Linear = dict[Node, Fraction] | None


@lru_cache(maxsize=512)
def count_program(part: Part) -> Node:
    """For complete and unweighted rows of 0/1."""
    program = over_counts(part.tree, AHEAD) if part.has("soft") else _of_counts(part)
    return _paired_and_masked(part, program, masked=False)


@lru_cache(maxsize=512)
def vector_program(part: Part, *, masked: bool, effort: int = AHEAD) -> Node:
    """With `masked`, for rows that may hold NaN. If the part is weighted, it reads the variable w."""
    program = _of_vectors(part, uses_counts(part.tree), effort)
    for term in reversed(part.pair_terms):
        program = _at_images(program, term_program(term, effort=effort))
    return _paired_and_masked(part, _weighted(program) if part.has("weighted") else program, masked)


@lru_cache(maxsize=512)
def term_program(
    term: Node, *, weighted: bool = False, masked: bool = False, of_pair: bool = False, effort: int = AHEAD
) -> Node:
    """The transform of `each`, over x alone. Its limits are those of a row against itself.

    With `of_pair`, a new vector of `at`, over x and y.
    """
    program = over_vectors(term, effort)
    program = _weighted(program) if weighted else program
    return Dialect.PROGRAM.verified(
        substitute(_masked(program) if masked else program, {} if of_pair else {Y: X})
    )


def scaled_program(part: Part, total_weight: float, *, binary: bool) -> tuple[Node, float] | None:
    """A program, and p, such that multiplying each column by its weight to the power p does the weighting.

    That keeps zeros zero, and works if all terms have one degree in the entries, as counts do.
    """
    if part.has("soft"):  # Its terms have two degrees, but on 0/1 rows its counts are the fuzzy ones.
        views = tuple(View("fuzzy") if view.name == "soft" else view for view in part.views)
        return scaled_program(Part(part.tree, views), total_weight, binary=True) if binary else None
    by_counts = uses_counts(part.tree) or (binary and not part.has(*REAL_COUNTS))
    common = Fraction(2 if part.has("quadratic") else 1) if by_counts else entry_degree(part.tree)
    if common is None:
        return None
    program = _paired_and_masked(part, _of_vectors(part, by_counts), masked=False)
    return substitute(program, {N: number(Fraction(total_weight))}), float(1 / common)


@lru_cache(maxsize=256)
def join_program(composition: Composition, effort: int = AHEAD) -> Node:
    """The formula of the parts' values. Its limits are iterated, first in parts that vanish at x = y."""
    places = sorted(range(len(composition.parts)), key=lambda i: not _vanishes(composition.parts[i].tree))
    ranks = {slot(place): slot(rank) for rank, place in enumerate(places)}
    facts = Facts()
    resolved = resolve(substitute(_RESCALING.rewrite(composition.join), ranks), facts, effort=effort)
    program = pass_nan_on(clamp_arguments(resolved, facts, whole=False), facts)
    program = substitute(program, {rank: place for place, rank in ranks.items()})
    return Dialect.PROGRAM.verified(program + ZERO)


def entry_degree(tree: Node) -> Fraction | None:
    """p > 0, if all reductions are sums whose terms have the degree p in their own entries."""
    degrees = set(map(_term_degree, reductions_in(tree)))
    common = degrees.pop() if len(degrees) == 1 else None
    return common if common and common > 0 and not has_closures(tree) else None


def needs_length(part: Part) -> bool:
    """Whether a column in which both rows are 0 makes a difference. Parameters may be free."""
    return has_scans(part.tree) or not _of_counts(part).reads.isdisjoint("dn")


def _of_counts(part: Part, effort: int = AHEAD) -> Node:
    if part.has("weighted", *REAL_COUNTS):
        return over_real_counts(part.tree, effort, signed=part.has("quadratic"))
    return over_counts(part.tree, effort)


def _of_vectors(part: Part, by_counts: bool, effort: int = AHEAD) -> Node:
    return _counts_as_sums(_of_counts(part, effort), part) if by_counts else over_vectors(part.tree, effort)


def _at_images(program: Node, u: Node) -> Node:
    """With u in place of x, and its like in place of y. It has no value unless all of both are finite."""
    program = substitute(program, {X: u, Y: swapped(u)})
    if Facts()(u).is_finite:
        return program
    failures = Node(Op.SUM, no(lt(abs(u), INF)))
    return Node(Op.IF, eq(failures + swapped(failures), ZERO), program, NAN)


def _paired_and_masked(part: Part, program: Node, masked: bool) -> Node:
    """Apply swap, itself and skip_missing, from the inside out."""
    for view in reversed(part.views):
        if view.name in PAIRINGS:
            program = paired(view.name, program)
        elif view.name == "skip_missing" and masked:
            program = _masked(program)
    return Dialect.PROGRAM.verified(program)


def _weighted(program: Node) -> Node:
    def step(node: Node, args: list[Node]) -> Node:
        if node is IDENTICAL:  # Columns of weight 0 are dropped from the data.
            return node
        if node is N:
            return Node(Op.SUM, W)
        if node.op is Op.RANK:
            return node.with_args(*args, W)
        return Node(Op.SUM, W * args[0]) if node.op is Op.SUM else node.with_args(*args)

    return fold(program, step)


def _masked(program: Node) -> Node:
    """Over the positions at which neither row is NaN. It has no value if there are none."""
    masked = _MASKING.rewrite(program)
    # Counting the shared positions takes a pass. There can be none only if each reduction gives its identity.
    needed = set(reductions_in(_WITHOUT_RARE_ARMS.rewrite(masked))).intersection(reductions_in(masked))
    neutral = [eq(node, NEUTRAL[node.op]) for node in reductions_in(masked) if node in needed]
    checked = Node(Op.IF, eq(_SHARED, ZERO), NAN, masked)
    return checked if not neutral or _SHARED in needed else Node(Op.RARE, every(*neutral), checked, masked)


def _term_degree(reduction: Node) -> Fraction | None:
    """The degree of a sum's term in its own entries."""
    term = reduction.args[0]
    fixed = {node: N for node in walk(term) if not node.is_vector and node.reads}
    return degree(substitute(term, fixed)) if reduction.op is Op.SUM else None


def _vanishes(tree: Node) -> bool:
    if uses_vectors(tree):
        return not uses_counts(tree) and bool(Diagonal()(tree) == 0)
    return simplify(substitute(tree, {B: ZERO, C: ZERO}), Facts({A: POSITIVE, D: POSITIVE})) is ZERO


def _rescaled(node: Node) -> Node:
    if node.value.fit is None:
        refuse_unfitted("rescale")
    least, greatest = map(Fraction, node.value.fit.numbers["ends"].tolist())
    share = (node.args[0] - number(least)) / number(greatest - least)
    return Node(Op.IF, lt(share, _AT_END), ZERO, Node(Op.IF, gt(share, ONE - _AT_END), ONE, share))


def _among_present(node: Node) -> Node:
    term, weight, *_ = *node.args, ONE
    operands = (term, weight) if node.op is Op.RANK else (term,)
    return node.with_args(*(Node(Op.IF, _PRESENT, operand, ZERO) for operand in operands))


_RESCALING = Rules((Op.VIEW, _rescaled))
_MASKING = Rules(
    (REDUCTIONS, lambda node: over(_PRESENT, node.op, *node.args)), (SCANS, _among_present), (N, _SHARED)
)
_WITHOUT_RARE_ARMS = Rules((Op.RARE, lambda node: node.args[2]))


def _counts_as_sums(program: Node, part: Part) -> Node:
    """A program over x and y. Counts that no view defines are fuzzy, which on 0/1 is plain."""
    if part.has("soft"):
        sums = _from_one_product() if part.has("weighted") else table_of(X, Y)
        if mirrors(part.tree):
            sums |= {B: Node(Op.MIN, sums[B], sums[C]), C: Node(Op.MAX, sums[B], sums[C])}
        return substitute(program, sums)
    quadratic = part.has("quadratic")
    both, total = (
        (DOT, Node(Op.SUM, X * X)) if quadratic else (Node(Op.SUM, Node(Op.MIN, X, Y)), Node(Op.SUM, X))
    )
    in_x, in_y = total, swapped(total)
    rest = N - (in_x + in_y - both)
    if mirrors(part.tree):
        # The same operations in the same order, whichever object comes first.
        in_x, in_y = Node(Op.MIN, in_x, in_y), Node(Op.MAX, in_x, in_y)
    sums = {A: both, B: in_x - both, C: in_y - both}
    sums[D] = Node(Op.IF, le(abs(rest), N * _NOISE), ZERO, rest)
    if quadratic:
        sums |= _without_cancelling(program, in_x, in_y)
    return substitute(program, sums)


def _from_one_product() -> dict[Node, Node]:
    """The soft counts, each summed directly only where it cancels. Plans rearrange no weighted sum."""
    sums, in_x, in_y = table_of(X, Y), Node(Op.SUM, X), Node(Op.SUM, Y)
    for count, total, taken in ((B, in_x, DOT), (C, in_y, DOT), (D, N, in_x + in_y - DOT)):
        sums[count] = Node(Op.RARE, lt(total - taken, total * _CANCELLED), sums[count], total - taken)
    return sums


def _without_cancelling(program: Node, in_x: Node, in_y: Node) -> dict[Node, Node]:
    """Quadratic counts have signs, so their sums would cancel. b + c is taken as the squared distance."""
    forms: dict[Node, Node] = {}

    def step(node: Node, args: list[_Linear]) -> _Linear:
        linear = _linear(node, args)
        if linear and node.op is Op.ADD:
            a, b, c = (linear.get(count, Fraction()) for count in (A, B, C))
            shares = {DIST.args[0]: b} if a == 0 and b == c else {DOT: a - b - c, in_x: b, in_y: c}
            terms = [total if k == 1 else number(k) * total for total, k in shares.items() if k]
            forms[node] = joined(Op.ADD, terms, ZERO)
        return linear

    fold(program, step)
    return forms


def _linear(node: Node, args: list[_Linear]) -> _Linear:
    """The coefficients of a, b and c, if the node is a sum of multiples of them."""
    if node in (A, B, C):
        return {node: Fraction(1)}
    if node.op is Op.ADD and None not in args:
        total: Counter[Node] = Counter()
        for arg in args:
            total.update(arg)
        return dict(total)  # type: ignore[arg-type]
    is_multiple = node.op is Op.MUL and len(args) == 2 and node.args[0].op is Op.NUMBER
    if (node.op is Op.NEG or is_multiple) and (last := args[-1]):
        return {count: k * (node.args[0].value if is_multiple else -1) for count, k in last.items()}
    return None
