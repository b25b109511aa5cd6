"""What a property states, and what follows from its shape. Nothing here reads a property's name.

A claim is *pure* if it compares the values of S under single moves, and constants. It then reads the data
only through S, and may pass through views. Any other claim is proved as the formula that it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from simdsl.entries.library import Library, builtin
from simdsl.entries.property_rows import Property, S, primed, stated, step_in
from simdsl.ir.closures import TIMES
from simdsl.ir.facts import Facts
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.symbols import ZERO, X, Y, uses_vectors
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.language.elsewhere import put_in
from simdsl.language.formula import Formula
from simdsl.language.views import SCALES, follows_columns, view_names
from simdsl.proofs.binary.baseline import baselines, constant_baseline
from simdsl.proofs.claims import Embedding, QuadraticForm, Triangle, metric_axioms
from simdsl.proofs.common.claim import XX, XY, YX, YY, Claim
from simdsl.proofs.common.setting import Setting, conjuncts, sides
from simdsl.proofs.moves import STAY, Move, peeled
from simdsl.proofs.scoping import as_setting


@dataclass(frozen=True, eq=False, kw_only=True)
class Topic:
    """What a question is about, as far as that decides which views its answer passes through.

    A flag that lets an answer through is off unless it is known to be true.
    """

    of_one_pair: bool = False
    """It reads two vectors and no third, so it survives dropping the positions that they lack."""
    of_counts: bool = False
    """It is about the table of a pair, and means most on 0/1 vectors."""
    moves: bool = False
    """It compares a pair with one that is made from it, which need not commute with a view."""
    moves_entries: bool = False
    """That pair has other entries than the data, even than 0/1 data."""
    ignores_scale: bool = False
    """It survives multiplying the measure by a positive number."""
    separates: bool = False
    """It needs the identity of indiscernibles, so it fails if a view maps two rows to one."""
    of_transfers: bool = False
    """It can be asked of a function of one number."""
    of_matrices: bool = False
    """It is about three objects or more, which must all be compared on the same columns."""
    reads_diagonal: bool = False
    """It needs S(x, x). If that is never defined as written, "where defined" is vacuous."""


COMPARISON, RANGE, RANKING = Topic(of_one_pair=True), Topic(of_one_pair=True), Topic()


class Prover(NamedTuple):
    """What the language cannot say of one pair. A row names it in place of a claim."""

    claims: Callable[[Node], list[Claim]]
    topic: Topic
    shown: Callable[[Node], list[Node]] | None = None
    """The formulas that show a failure, if the measure alone does not."""


_OF_MATRICES = Topic(ignores_scale=True, of_matrices=True, reads_diagonal=True)

PROVERS = {
    "triangle": Prover(lambda s: [Triangle.of(s)], replace(_OF_MATRICES, reads_diagonal=False)),
    "metric": Prover(metric_axioms, replace(_OF_MATRICES, separates=True)),
    "euclidean": Prover(lambda s: [Embedding.of(s)], _OF_MATRICES),
    "psd": Prover(lambda s: [QuadraticForm.of(s)], _OF_MATRICES),
    "constant_baseline": Prover(constant_baseline, Topic(of_counts=True), baselines),
}


@dataclass(frozen=True)
class Statement:
    """Claims over S that must all hold, or else the name of a prover."""

    parts: tuple[Node, ...] = ()
    prover: str | None = None
    letters: tuple[str, ...] = ()
    """Its own variables. It must hold for all their values, so one value can refute it."""
    whole: tuple[str, ...] = ()
    given: Setting = Setting("real")  # noqa: RUF009
    """What it assumes of its letters and of the data."""
    is_literal: bool = False
    """Whether it was typed as one formula. Its assumptions and its witness are then about (x, y) alone."""

    @cached_property
    def sides(self) -> dict[Node, Move]:
        """Each side of a comparison that is S under one move."""
        found = {side: peeled(side) for part in self.parts for side in sides(part)}
        return {side: move for side, (move, inner) in found.items() if inner is S and _is_closed(move)}

    @property
    def is_pure(self) -> bool:
        others = (side for part in self.parts for side in sides(part) if side not in self.sides)
        return not any(side.reads or S in walk(side) for side in others)

    @cached_property
    def moves(self) -> list[Move]:
        """Those that change the variables, wherever they stand."""
        nodes = (node for part in self.parts for node in walk(part) if node.op is Op.AT)
        return list(dict.fromkeys(peeled(node)[0] for node in nodes))

    @cached_property
    def far_moves(self) -> list[Move]:
        """The moves but for such steps, which have a meaning on any vectors."""
        others = tuple(part for part in self.parts if not step_in(part))
        return replace(self, parts=others).moves

    @property
    def needs_bits(self) -> bool:
        """Whether it has a meaning only on 0/1 vectors."""
        return self.given.domain == "binary"

    @property
    def is_invariance(self) -> bool:
        """Whether all it says is that some stretches change nothing."""
        others = [part.args[part.args[0] is S] for part in self.parts if part.op is Op.EQ and S in part.args]
        return 0 < len(self.parts) == sum(self.sides.get(side, STAY).is_stretch for side in others)

    @cached_property
    def topic(self) -> Topic:
        if self.prover:
            return PROVERS[self.prover].topic
        pairs = {move.pair for move in self.sides.values()}
        of_counts = self.needs_bits or any(move.of_counts for move in self.moves)
        if not self.is_pure:
            return Topic(of_counts=of_counts, moves=bool(self.moves))
        tests = (node for part in self.parts for node in walk(part, _compares) if _compares(node))
        return Topic(
            of_one_pair=pairs <= {XY, YX} and not self.moves,
            of_counts=of_counts,
            moves=bool(self.far_moves),
            moves_entries=any(move.of_entries for move in self.moves),
            ignores_scale=all(side is ZERO or side in self.sides for test in tests for side in test.args),
            of_transfers=set(self.sides) == {S} and not self.given.pair_conditions,
            reads_diagonal=not pairs.isdisjoint({XX, YY}),
        )

    def bound(self, values: dict[Node, Node]) -> "Statement":
        """With these numbers, or these other letters, for its letters."""

        def renamed(names: Sequence[str]) -> tuple[str, ...]:
            new = (values.get(parameter(name), parameter(name)) for name in names)
            return tuple(node.value for node in new if node.op is Op.PARAMETER)

        given = self.given.bound(values)
        given = replace(given, conditions=tuple(filter(parameters_of, given.conditions)))
        parts = tuple(put_in(part, values) for part in self.parts)
        return replace(
            self, parts=parts, letters=renamed(self.letters), whole=renamed(self.whole), given=given
        )

    def apart_from(self, taken: Sequence[str]) -> "Statement":
        """With a prime on each letter that is also a parameter of the measure."""
        return self.bound(clashes) if (clashes := primed(self.letters, taken)) else self

    def within(self, setting: Setting) -> Setting:
        """The setting, with what the statement assumes."""
        return setting.joined(self.given)

    def misfit(self, measure: Formula, setting: Setting) -> str | None:
        """Why it does not apply to a measure on this data."""
        tree, whole = measure.tree, self.within(setting)
        if whole.domain == "binary" and not all(move.keeps_bits for move in self.moves):
            return "it changes the entries of x and y, which here are only 0 and 1"
        if "nonnegative" in measure.domains and not all(move.keeps_signs(whole.facts) for move in self.moves):
            return "it may make entries negative, and the measure takes no such rows"
        if "proportions" in setting.narrower and self.far_moves:
            return "it changes the rows, which must then still sum to 1"
        repeats = any(TIMES in dict(move.changes) for move in self.moves)
        if repeats and (views := view_names(tree) & _OF_COLUMNS):
            return f"it adds columns, and {min(views)}(...) is tied to those that it has"
        of_tables = self.topic.of_counts if self.prover else any(move.of_counts for move in self.far_moves)
        if (repeats or of_tables) and follows_columns(tree):
            return "it tells only how many positions there are of each kind, and cumsum reads their order"
        return None


_OF_COLUMNS = SCALES | {"on", "weighted", "bilinear", "nominal"}


def _is_closed(move: Move) -> bool:
    """Whether it makes a table of the table, or vectors of the vectors, without S."""
    return all(
        S not in walk(new) and (old in (X, Y, TIMES) or not uses_vectors(new)) for old, new in move.changes
    )


def _compares(node: Node) -> bool:
    return node.op in COMPARISONS


@lru_cache(maxsize=256)
def statement_of(row: Property, library: Library) -> Statement:
    parts, letters, given = stated(row, library)
    return Statement(parts, row.prover, letters, row.whole, as_setting(given))


def built_in(name: str) -> Statement:
    return statement_of(builtin().properties[name], builtin())


def stated_by(claim: Node, facts: Facts) -> tuple[Node, Statement] | None:
    """A typed claim as a formula and a pure statement about it, if it is one."""
    found = {side: peeled(side) for side in sides(claim) if side.reads}
    subjects = {inner for _, inner in found.values()}
    if len(subjects) != 1 or S.value in parameters_of(claim):
        return None
    templates = {side: _template(side, move, facts) for side, (move, _) in found.items()}
    statement = Statement(tuple(conjuncts(substitute(claim, templates))), is_literal=True)
    return (subjects.pop(), statement) if statement.is_pure else None


def _template(side: Node, move: Move, facts: Facts) -> Node:
    if side.op is Op.AT:
        # Outside its entry's domain the side has no value, so only a move that stays inside may forget that.
        needs = {need.domain for need in side.args[0].value.needs}
        stays = not needs or (needs == {"nonnegative"} and move.is_stretch and move.keeps_signs(facts))
        return move.of(S) if stays else side
    return move.of(S) if move.changes else substitute(side, {peeled(side)[1]: S})
