"""The table of properties that `check` takes. A row holds all that any stage knows of its property."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from simdsl.checker.claim import XX, Claim, Use
from simdsl.ir.logic import eq, every, ge, gt, le, ne
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, A, B, C, D, X, Y
from simdsl.ir.tree import Node
from simdsl.proofs.claims import OneMore, QuadraticForm, Triangle, symmetric


@dataclass(frozen=True, eq=False, kw_only=True)
class Topic:
    """What a question is about, as far as that decides which views its answer passes through."""

    of_one_pair: bool = False
    """It reads two vectors and no third, so it survives dropping the positions that they lack."""
    of_counts: bool = False
    """It is about adding a position to a pair, and means most on 0/1 vectors."""
    ignores_scale: bool = False
    """It survives multiplying the measure by a positive number."""
    separates: bool = False
    """It needs the identity of indiscernibles, so it fails if a view maps two rows to one."""


COMPARISON, RANGE, RANKING = Topic(of_one_pair=True), Topic(of_one_pair=True), Topic()


@dataclass(frozen=True, eq=False, kw_only=True)
class Property(Topic):
    name: str
    claims: Callable[[Node], list[Claim]]
    """What it says of a formula."""
    sentence: str
    """What follows the measure's name in a verdict."""
    label: str
    """Its row in an explanation. `{}` stands for the distance that it is asked of."""
    heading: str
    """Its column in the catalogue."""
    kind: Literal["similarity", "distance"] | None = None
    """The kind of measure that it is meant for. One of the other kind is turned round first."""
    of_transfers: bool = False
    """It can be asked of a function of one number."""
    of_matrices: bool = False
    """It is about three objects or more, which must all be compared on the same columns."""
    reads_diagonal: bool = False
    """It needs S(x, x). If that is never defined as written, "where defined" is vacuous."""
    of_terms: tuple[str, ...] = ()
    """A sum has it if each term has these. Terms that are never negative cannot give inf - inf."""
    ceiling: int | None = None
    """An upper bound that a sum must also be proved to have."""


def _nonnegative(tree: Node, ceiling: int | None = None) -> Claim:
    value = (xy := Use(tree)).symbol
    relation = ge(value, 0) if ceiling is None else every(ge(value, 0), le(value, ceiling))
    return Claim((xy,), relation, "It is {0} at (x, y).")


def _maximal(tree: Node) -> Claim:
    uses = xx, xy = Use(tree, XX), Use(tree)
    return Claim(uses, ge(xx.symbol, xy.symbol), "It is {0} at (x, x), but {1} at (x, y).")


def _zero_on_diagonal(tree: Node) -> Claim:
    return Claim((xx := Use(tree, XX),), eq(xx.symbol, 0), "It is {0} at (x, x).")


def _separating(tree: Node) -> Claim:
    uses = xy, mismatches = Use(tree), Use(Node(Op.SUM, ne(X, Y)), name="mismatches")
    relation = Node(Op.IF, eq(mismatches.symbol, 0), ONE, gt(xy.symbol, 0))
    story = "It is {0} at (x, y), though x and y differ."
    return Claim(uses, relation, story, "S(x, y) > 0 unless x = y", (xy.symbol,))


# fmt: off
PROPERTIES = {row.name: row for row in (
    Property(
        name="symmetric", sentence="is symmetric", label="symmetric", heading="Sym",
        claims=lambda s: [symmetric(s)],
        of_one_pair=True, ignores_scale=True, of_terms=("positive", "symmetric"),
    ),
    Property(
        name="positive", sentence="is never negative", label="never negative", heading="Positive",
        claims=lambda s: [_nonnegative(s)],
        of_one_pair=True, ignores_scale=True, of_transfers=True, of_terms=("positive",),
    ),
    Property(
        name="normalized", sentence="lies in [0, 1]", label="within [0, 1]", heading="Normalized",
        claims=lambda s: [_nonnegative(s, ceiling=1)],
        of_one_pair=True, of_transfers=True, of_terms=("positive",), ceiling=1,
    ),
    Property(
        name="maximal", sentence="is maximal: S(x, x) >= S(x, y)", label="maximal", heading="Max",
        claims=lambda s: [_maximal(s)],
        kind="similarity", ignores_scale=True, reads_diagonal=True, of_terms=("positive", "maximal"),
    ),
    Property(
        name="monotone", sentence="is monotone: it never falls with a, nor rises with b or c",
        label="monotone", heading="Mono",
        claims=lambda s: [OneMore.of(s, A, Op.GE), OneMore.of(s, B, Op.LE), OneMore.of(s, C, Op.LE)],
        kind="similarity", of_counts=True,
    ),
    Property(
        name="ignores_d", sentence="ignores shared absences", label="ignores d", heading="No d",
        claims=lambda s: [OneMore.of(s, D, Op.EQ)],
        of_counts=True,
    ),
    Property(
        name="triangle", sentence="obeys the triangle inequality", label="triangle inequality", heading="Tri",
        claims=lambda s: [Triangle.of(s)],
        kind="distance", ignores_scale=True, of_matrices=True, of_terms=("positive", "triangle"),
    ),
    Property(
        name="metric", sentence="is a metric", label="{} is a metric", heading="Metric",
        claims=lambda s: [symmetric(s), _zero_on_diagonal(s), _separating(s), Triangle.of(s)],
        kind="distance", ignores_scale=True, separates=True, of_matrices=True, reads_diagonal=True,
        of_terms=("positive", "metric"),
    ),
    Property(
        name="psd", sentence="is positive semi-definite", label="valid kernel", heading="PSD",
        claims=lambda s: [QuadraticForm.of(s)],
        ignores_scale=True, of_matrices=True, reads_diagonal=True, of_terms=("psd",),
    ),
)}
# fmt: on
