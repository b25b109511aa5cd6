"""The rule that decides a claim by computing it, in cases that cover all values of its unknowns."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf, nan
from typing import Any, NamedTuple

from simdsl.checker.budget import require, spend
from simdsl.checker.cases import Hints, Signs, Unclear
from simdsl.checker.chance import assume_means
from simdsl.checker.formulas import Position, Reading
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.infinitesimals import Infinitesimals
from simdsl.checker.numbers import Value
from simdsl.checker.polynomials import Poly, Ratio
from simdsl.checker.regions import Region, read_poly
from simdsl.checker.values import TABLE, is_plain, on_runs, written
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.functions import Function
from simdsl.ir.logic import ge, gt, joined, le, lt
from simdsl.ir.ops import CHOICES, LOGIC, REDUCTIONS, Op
from simdsl.ir.symbols import INF, ZERO, N
from simdsl.ir.tree import Node, parameter, parameters_of, walk
from simdsl.language.views import follows_columns, view_names

RELATIONS = {(1,): Op.GT, (0,): Op.EQ, (-1,): Op.LT, (1, 0): Op.GE, (-1, 0): Op.LE, (0, -1): Op.LE}


@rule("holds", "eventually")
def signs(goal: Goal, cuts: Any, products: Any = (), multiples: Any = ()) -> Premises:
    """Compute it exactly, case by case."""
    return [emptiness(leaf) for leaf in leaves(goal, cuts, Hints(products, multiples)) if not leaf.holds]


class Leaf(NamedTuple):
    """A case, and whether the goal holds in it."""

    terms: "Terms"
    holds: bool


def leaves(goal: Goal, cuts: Any, hints: Hints) -> Iterator[Leaf]:
    for region, notes in parts_of(region_of(goal), cuts):
        for record, possible, subdivision in notes.get("signs", ()):
            note_signs(hints, region, read_poly(record), tuple(possible), subdivision)
        yield from cases_in(goal, region, hints)


def parts_of(region: Region, cuts: Any) -> Iterator[tuple[Region, Any]]:
    if "cut" not in cuts:
        yield region, cuts
    else:
        for part, further in zip(region.cut(*cuts["cut"]), cuts["parts"], strict=True):
            yield from parts_of(part, further)


def note_signs(hints: Hints, region: Region, poly: Poly, possible: Signs, cuts: Any) -> None:
    """A polynomial has only these signs, if it has in each part of the region."""
    require(possible in RELATIONS and max(poly.variables) < len(region.values), "No such sign can be shown.")
    first, *others = region.values
    alone = replace(region, values={first: Ratio.of(poly)} | dict.fromkeys(others, Ratio(0)))
    for part, _ in parts_of(alone, cuts):
        case = Infinitesimals(part, hints)
        is_shown = case.holds(RELATIONS[possible], part.values[first], Ratio(0))
        require(is_shown and not case.assumed, "A polynomial does not have the sign that is claimed.")
    hints.signs[region, poly] = possible


def cases_in(goal: Goal, region: Region, hints: Hints) -> Iterator[Leaf]:
    scripts: list[tuple[int, ...]] = [()]
    while scripts:
        terms = Terms(goal, Infinitesimals(region, hints, scripts.pop()))
        yield Leaf(terms, any(map(terms.denies, goal.given)) or terms.is_true(goal.term))
        scripts += terms.numbers.others


def emptiness(leaf: Leaf) -> Goal:
    """That no numbers have the signs of a case."""
    case, region = leaf.terms.numbers, leaf.terms.numbers.region
    sizes = [abs(name) if index in region.signed else name for index, name in enumerate(region.names)]
    facts = [ge(name, 0) for name in sizes if name.op is Op.PARAMETER]
    facts += [gt(joined(Op.ADD, [sizes[i] for i in g], ZERO), 0) for g in sorted(map(sorted, region.groups))]
    facts += [Node(RELATIONS[signs], poly.tree(case.names), ZERO) for poly, signs in case.assumed.items()]
    return Goal("holds", (ZERO,), tuple(facts), leaf.terms.goal.domain)


def region_of(goal: Goal) -> Region:
    """All values of the goal's unknowns. Off 0/1 vectors, a reduction that is finite is one more."""
    is_binary = goal.domain == "binary"
    nodes = [
        node for tree in goal.trees for node in walk(tree, lambda u: not is_binary and u.op in REDUCTIONS)
    ]
    letters = [u for u in nodes if u.op in (Op.VARIABLE, Op.PARAMETER) and not (is_binary and u is N)]
    sums = [u for u in nodes if u.op in REDUCTIONS and not is_binary and _is_finite(u, goal)]
    letters.sort(key=lambda letter: (letter.op is Op.PARAMETER, letter.value))
    unknowns = list(dict.fromkeys([*(ENTRIES if is_binary else ()), *letters, *sums]))

    def where(test: Callable[[Node], object]) -> frozenset[int]:
        return frozenset(index for index, unknown in enumerate(unknowns) if test(unknown))

    whole = where(
        lambda u: u.op is Op.VARIABLE and not (u.is_vector and goal.domain in ("nonnegative", "real"))
    )
    positive = where(lambda u: u is N or {gt(u, 0), lt(0, u)}.intersection(goal.given))
    unsigned = where(
        lambda u: (u.is_vector and goal.domain != "real") or {ge(u, 0), le(0, u)} & {*goal.given}
    )
    groups = [*(frozenset({index}) for index in positive), *([frozenset(range(4))] if is_binary else [])]
    values = {unknown: Ratio.variable(index) for index, unknown in enumerate(unknowns)}
    return Region(values, whole, where(bool) - whole - positive - unsigned, frozenset(groups))


def _is_finite(reduction: Node, goal: Goal) -> bool:
    def is_partial(node: Node) -> bool:
        is_root = node.op is Op.POW and node.args[1].value % 1
        return bool(is_root or (isinstance(node.op, Function) and node.op.domain != (-inf, inf)))

    is_total = is_plain(reduction) and not any(map(is_partial, walk(reduction)))
    return is_total or {lt(-INF, reduction), lt(reduction, INF)} <= set(goal.given)


class Terms:
    """The values of plain trees in one case. Only the branches that are taken are computed."""

    def __init__(self, goal: Goal, numbers: Infinitesimals) -> None:
        self.goal, self.numbers = goal, numbers
        self.values: dict[Node, Value] = dict(numbers.region.values)
        if goal.kind == "eventually":
            small = goal.terms[1]
            is_free = not any(small in walk(hypothesis) for hypothesis in goal.given)
            require(
                small.op is Op.PARAMETER and is_free, "What is small is a letter of which nothing is assumed."
            )
            require(
                not any(small in walk(u) for u in self.values if u.args), "What is small stands in a sum."
            )
            self.values[small] = numbers.falling(small)
        assume_means(goal, numbers, self)

    def denies(self, hypothesis: Node) -> bool:
        """One that cannot be computed is not used."""
        with suppress(Unclear):
            return not self.is_true(hypothesis)
        return False

    def is_true(self, claim: Node) -> bool:
        return self.numbers.is_true(self(claim))

    def __call__(self, node: Node) -> Value:
        if node not in self.values:
            spend(20)
            self.values[node] = self._value(node)
        return self.values[node]

    def _value(self, node: Node) -> Value:
        op = node.op
        if op is Op.NUMBER:
            return Ratio(node.value)
        if op in CHOICES:
            return self(node.args[1 if self.is_true(node.args[0]) else 2])
        if op in LOGIC:
            return Ratio((all if op is Op.AND else any)(map(self.is_true, node.args)) != (op is Op.NOT))
        if node is N:
            return self.numbers.apply(Op.ADD, *map(self, ENTRIES))
        if op is not Op.VALUE and op not in REDUCTIONS:
            return self.numbers.apply(op, *map(self, node.args))
        formula, runs = written(node) if op is Op.VALUE else (node, ())
        if op in REDUCTIONS or any(run.is_vector for run in runs):
            if self.goal.domain != "binary" or follows_columns(formula):
                raise Unclear("A sum over any vectors has no value that can be computed.")
            return self(on_runs(node, TABLE))
        if not node.reads.isdisjoint("abcdn") and "skip_missing" in view_names(formula):
            raise Unclear("A table does not tell which cells are missing.")
        parts = [list(map(self, run)) for run in runs]
        letters = {letter: self(letter) for letter in map(parameter, parameters_of(formula))}
        if any(isinstance(u, float) for run in parts for u in run):
            return nan
        return Reading(self.numbers, letters, [Position(*run) for run in parts]).formula(formula)  # type: ignore[arg-type]
