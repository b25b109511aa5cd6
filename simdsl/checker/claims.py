"""From a claim's text to the goals that state it. A proof has no say in this."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from simdsl.checker.budget import require
from simdsl.checker.goals import Domain, Goal, pair_of
from simdsl.checker.values import TABLE, Run, Runs, on_runs, own, values_in
from simdsl.entries.property_rows import S
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.closures import TIMES
from simdsl.ir.logic import defined, eq, every, finite, gt, is_true, le, lt, sides, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import IDENTICAL, NAN, ONE, ZERO, A, B, C, D, X, Y, at_entry
from simdsl.ir.tree import Node, parameter, substitute, walk
from simdsl.language.assumptions import Assumed
from simdsl.language.by_chance import make_chance
from simdsl.language.elsewhere import added_by, make_moved, move_of, put_in
from simdsl.language.views import PAIRINGS, View, follows_columns, view_names

Changes = Mapping[Node, Node]

_OF_VECTORS: dict[str, Changes] = {"swap": {X: Y, Y: X}, "itself": {Y: X}}
_OF_TABLES: dict[str, Changes] = {"swap": {B: C, C: B}, "itself": {A: A + B, B: ZERO, C: ZERO, D: C + D}}
_SWAPPED, _ITSELF = (View(name).around(S) for name in ("swap", "itself"))


def value_in(assumed: Assumed, formula: Node) -> Node:
    """The plain term for a written formula on (x, y). With `defined_only` it takes no limits."""
    plain = own(formula, pair := pair_of(assumed.domain, formula))
    return own(Node(Op.DEFINED, formula, NAN), pair) if assumed.defined_only and values_in(plain) else plain


def goal_in(assumed: Assumed, kind: str, *terms: Node) -> Goal:
    """With the assumptions as hypotheses, but for those that `defined_only` adds."""
    is_whole = assumed.domain != "binary" and "counts" in assumed.narrower
    domain: Domain = "counts" if is_whole else assumed.domain
    conditions = (is_true(own(u, (Run(ONE, ONE),))) for u in assumed.all_conditions)
    on_pair = (is_true(own(u, pair_of(domain, u))) for u in (*assumed.pair_conditions, *_of_rows(assumed)))
    return Goal(kind, terms, (), domain).assuming(*conditions, *on_pair)


def _of_rows(assumed: Assumed) -> list[Node]:
    totals = [Node(Op.SUM, v) for v in (X, Y)]
    if "proportions" in assumed.narrower:
        return [*(eq(total, 1) for total in totals), *assumed.taken]
    return [*(gt(total, 0) for total in totals if "amounts" in assumed.narrower), *assumed.taken]


def moved(changes: Changes, pair: Runs) -> Runs:
    """The pair that these changes make of (x, y)."""
    if TIMES in changes:
        return tuple(Run(x, y, changes[TIMES] if n is ONE else changes[TIMES] * n) for x, y, n in pair)
    if pair != TABLE and (count := added_by(changes)):
        return (*pair, Run(*ENTRIES[count]))
    if X in changes or Y in changes:
        return tuple(
            Run(at_entry(changes.get(X, X), x, y), at_entry(changes.get(Y, Y), x, y), n) for x, y, n in pair
        )
    return tuple(run._replace(times=changes.get(run.times, run.times)) for run in TABLE)


@dataclass(frozen=True)
class Claims:
    """The goals for comparisons, or for a property, in which S then stands for the measure."""

    assumed: Assumed
    measure: Node | None = None
    to_refute: bool = False
    """A missing value refutes nothing, so then each part assumes that its formulas have values."""
    assumes_of_mirrors: bool = False
    """Whether the assumptions on the data are also made of (y, x) and (x, x), where those are compared."""

    def goal(self, kind: str, *terms: Node) -> Goal:
        goal = goal_in(self.assumed, kind, *terms)
        return goal.assuming(*map(defined, terms)) if self.assumed.defined_only or self.to_refute else goal

    def comparison(self, claim: Node, *others: Node) -> Goal:
        """The others are claimed beside it, and must have values too."""
        values = {side: self.value(side) for part in (claim, *others) for side in sides(part)}
        relation = substitute(claim, values, lambda node: node in values)
        goal = self._for_each_pair(claim, goal_in(self.assumed, "holds", relation))
        if self.assumed.defined_only or self.to_refute:
            return goal.assuming(*map(defined, values.values()))
        return replace(goal, terms=(every(*(defined(values[side]) for side in sides(claim)), relation),))

    def bound(self, formula: Node, side: int, end: Node, *, is_strict: bool) -> Goal:
        """No value is below the end, or with side 1 above it."""
        relation = (lt if is_strict else le)(*(value := self.value(formula), end)[::side])
        return goal_in(self.assumed, "holds", relation).assuming(defined(value))

    def value(self, side: Node) -> Node:
        if self.measure and side is S:  # The measure may be a moved one too.
            return replace(self, measure=None).value(self.measure)
        if found := self._move(side):
            inner, changes = found
            pair = pair_of(self.assumed.domain, self._filled(inner))
            return on_runs(self.value(inner), moved(changes(pair), pair))
        return value_in(self.assumed, self._filled(side))

    def _filled(self, tree: Node) -> Node:
        return put_in(tree, {S: self.measure} if self.measure else {})

    def _move(self, side: Node) -> tuple[Node, Callable[[Runs], Changes]] | None:
        """If it is a formula at what is evidently another pair: that formula, and the changes of a pair."""
        if "rescale" in view_names(side):  # Under another view, it may be fitted to other ends.
            return None
        if side.op is Op.VIEW and side.value.name in PAIRINGS:
            return side.args[0], lambda pair: (_OF_TABLES if pair == TABLE else _OF_VECTORS)[side.value.name]
        if not (move := move_of(side)):
            return None
        inner, changes = move
        domain, positive = self.assumed.domain, set(map(parameter, self.assumed.positive))
        nodes = [node for new in changes.values() for node in walk(new)]
        grows = all(
            u in (*ENTRIES, X, Y, *positive)
            or u.op in (Op.ADD, Op.MUL)
            or (u.op is Op.NUMBER and u.value > 0)
            for u in nodes
        )
        needs = {need.domain for need in side.args[0].value.needs} if side.op is Op.AT else set()
        if X in changes or Y in changes:
            is_polynomial = all(u in (X, Y) or u.op in _POLYNOMIAL for u in nodes)
            stays = needs <= {domain} and (domain == "real" or (domain == "nonnegative" and grows))
            is_pair = is_polynomial and stays and all(new.is_vector for new in changes.values())
        else:
            # No count is lost, so the new pair is not empty.
            kept = {u for count in ENTRIES for u in _terms(changes.get(count, count))}
            is_pair = grows and kept >= set(ENTRIES) and not {X, Y} & set(nodes)
            is_pair &= TIMES in changes or not needs
            is_pair &= bool(added_by(changes)) or not follows_columns(self._filled(inner))
        return (inner, lambda pair: changes) if is_pair else None

    def _for_each_pair(self, claim: Node, goal: Goal) -> Goal:
        """A property's assumptions on the data hold for each pair that it compares, and for no other."""
        assumed = self.assumed
        if not (self.measure and (assumed.pair_conditions or _of_rows(assumed))):
            return goal
        made = [side for side in walk(claim) if side.op is Op.AT]
        is_at_data = not made or S in walk(claim, stop=lambda node: node.op is Op.AT)
        made += [side for side in sides(claim) if self.assumes_of_mirrors and side in (_SWAPPED, _ITSELF)]
        goal = goal if is_at_data else goal_in(replace(assumed, pair_conditions=()), "holds", goal.term)
        tests = [*assumed.pair_conditions, *(_of_rows(assumed) if self.to_refute else [])]
        with_limits = replace(self, assumed=replace(assumed, defined_only=False))
        return goal.assuming(*(with_limits._test(test, side) for side in made for test in tests))

    def _test(self, test: Node, side: Node) -> Node:
        if found := self._move(side):
            pair = pair_of(self.assumed.domain, test)
            return on_runs(is_true(value_in(self.assumed, test)), moved(found[1](pair), pair))
        return is_true(value_in(self.assumed, make_moved(test, (move_of(side) or (S, {}))[1])))

    def of_prover(self, name: str) -> Iterator[Goal]:
        """What the language cannot say of one pair."""
        value, has_counts = self.value(S), self.assumed.domain == "binary"
        # Kernels are symmetric and finite. Where all pairs count, a proof of the last goal includes that.
        is_stated = self.to_refute or self.assumed.defined_only or self.assumed.pair_conditions
        if name == "metric" or (name in ("psd", "euclidean") and is_stated):
            yield self.comparison(eq(S, _SWAPPED))
        if name == "psd" and is_stated:
            yield self._about(value, finite(value))
        if name in ("metric", "euclidean"):
            yield self.comparison(eq(_ITSELF, 0))
        if name == "metric":
            yield self._about(value, some(eq(B + C, 0) if has_counts else IDENTICAL, gt(value, 0)))
        if name == "euclidean" and self.to_refute:  # A proof of the next goal includes it.
            yield self._about(value, every(le(0, value), finite(value)))
        if name != "constant_baseline":
            yield self.goal({"psd": "psd", "euclidean": "euclidean"}.get(name, "three sides"), value)
            return
        require(has_counts, "Only vectors of 0 and 1 have a mean by chance.")
        tree = self._filled(S)
        mean = Node(Op.EXPECTED, tree) if view_names(tree) - PAIRINGS else make_chance(Op.EXPECTED, tree)
        here = value_in(self.assumed, mean)
        there = on_runs(here, pair := moved({A: ONE, B: ZERO, C: ZERO, D: ONE}, TABLE))
        goal = goal_in(self.assumed, "holds", every(eq(here, there), finite(here)))
        if not self.to_refute:
            yield goal
            return
        # Only a table that the claim speaks of can show another mean.
        goal = goal.assuming(*(on_runs(u, pair) for u in goal.given))
        yield goal.assuming(*map(defined, (here, there) if self.assumed.defined_only else ()))
        yield self._about(here, finite(here))
        yield self.goal("constant", here)

    def _about(self, value: Node, relation: Node) -> Goal:
        if self.assumed.defined_only or self.to_refute:
            return goal_in(self.assumed, "holds", relation).assuming(defined(value))
        return goal_in(self.assumed, "holds", every(defined(value), relation))


_POLYNOMIAL = (Op.ADD, Op.MUL, Op.NEG, Op.NUMBER, Op.PARAMETER)


def _terms(count: Node) -> Iterator[Node]:
    """The counts in it that are multiplied by nothing that may be 0."""
    reading = [arg for arg in count.args if arg.reads]
    for arg in reading if count.op is Op.ADD or len(reading) == 1 else ():
        yield from _terms(arg)
    yield count
