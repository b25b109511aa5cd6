"""Dimensional analysis: what a formula becomes when entries, counts or positions are multiplied.

In the counts it reads the formula as written. If f(k*t) = k^p f(t) at the positive tables t, then that passes
to each limit as counts fall to 0, since the same counts are 0 in both tables. A formula of vectors that may
take a limit is read in its resolved forms, whose tests and limits are branches like any other.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from simdsl.checker.budget import require, spend
from simdsl.checker.goals import Domain, Goal, Hole, Premises, pair_of, rule
from simdsl.checker.logic import same
from simdsl.checker.parts import no_pole, poles, split, under
from simdsl.checker.polynomials import Ratio
from simdsl.checker.sums import in_branch
from simdsl.checker.values import TABLE, VECTORS, Run, on_runs, own, values_in, written
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.closures import taken_apart
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import EXP, LOG, SQRT, Function
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.logic import eq, every, gt, joined, ne, no, unknown_number
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, Op
from simdsl.ir.symbols import INF, NAN, ONE, ZERO, N, X, Y, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, number, substitute
from simdsl.language.parts import Part, slot
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, view_names

Forms = Callable[[Node, Domain], Node]
"""Gives the resolved forms of a formula on a domain. Each is a hole."""

_NONE, _FAILS = Ratio(0), "It is not homogeneous."


class Growth(NamedTuple):
    """A value u becomes exp(power)*u + shift. For 0 any power will do, and for inf and nan any shift too."""

    power: Ratio | None = _NONE
    shift: Ratio | None = _NONE

    @property
    def is_fixed(self) -> bool:
        return not any(u and u.scale for u in self)

    def require_no_shift(self) -> None:
        require(Growth(shift=self.shift).is_fixed, _FAILS)

    @property
    def degree(self) -> Ratio:
        self.require_no_shift()
        return self.power or _NONE


FIXED = Growth()
Leaves = Mapping[Node, Growth]


def common(*growths: Growth) -> Growth:
    columns = [list(filter(None, column)) for column in zip(*growths, strict=True)]
    require(not any((u - known[0]).scale for known in columns for u in known), _FAILS)
    return Growth(*(known[0] if known else None for known in columns))


class Degrees:
    """Each position comes `times` times as often. What the results rest on is collected in `premises`."""

    def __init__(self, goal: Goal, forms: Forms, times: Node = ONE) -> None:
        self._about_letters = Goal("holds", (), tuple(u for u in goal.given if not u.reads))
        self._forms_of, self._forms = forms, dict[tuple[Node, Domain], Node]()
        self._atoms, self._conditions = dict[Node, Ratio](), list[Node]()
        self._repeats, self._times = self.log(times), self.constant(times)
        self._resizes = times is not ONE

    @property
    def premises(self) -> Premises:
        for (tree, domain), forms in self._forms.items():
            goal, runs = replace(self._about_letters, domain=domain), pair_of(domain, tree)
            for place, (x, y, n) in enumerate(runs if self._resizes else ()):  # Lengths need not stay whole.
                goal.require_new(factor := unknown_number(f"repeats{place + 1}"), tree, forms)
                goal = goal.assuming(gt(factor, 0))
                runs = (*runs[:place], Run(x, y, factor if n is ONE else factor * n), *runs[place + 1 :])
            written_out = in_branch(on_runs(forms, runs), no(eq(factor, 0))) if self._resizes else forms
            yield Hole("limit", goal.holds(same(own(tree, runs), written_out)))
        yield from [self._about_letters.holds(every(*self._conditions))] if self._conditions else []

    def _atom(self, name: Node) -> Ratio:
        return self._atoms.setdefault(name, Ratio.variable(len(self._atoms)))

    def tree(self, value: Ratio) -> Node:
        return value.tree(list(self._atoms))

    def log(self, factor: Node) -> Ratio:
        size = self.constant(factor).constant
        is_positive = (size and size > 0) or gt(factor, 0) in self._about_letters.given
        self._conditions += [] if is_positive else [gt(factor, 0)]
        return _NONE if size == 1 else self._atom(Node(LOG, factor))

    def constant(self, tree: Node) -> Ratio:
        """A quotient of polynomials in the parameters."""

        def step(node: Node, args: list[Ratio]) -> Ratio:
            if node.op in (Op.NUMBER, Op.PARAMETER, Op.PI):
                return Ratio(node.value) if node.op is Op.NUMBER else self._atom(node)
            require(node.op in (Op.ADD, Op.MUL, Op.NEG) or (node.op is Op.DIV and args[1].scale), _FAILS)
            if node.op is Op.DIV and node.args[1].op is not Op.NUMBER:
                self._conditions.append(ne(node.args[1], 0))
            return args[0] * args[1] ** -1 if node.op is Op.DIV else by_meaning(node.op, args)

        return fold(tree, step)

    def of_rows(self, x: Growth = FIXED, y: Growth = FIXED) -> Leaves:
        sizes = (N, *ENTRIES) if x.is_fixed and y.is_fixed else (N,)
        return {X: x, Y: y, **dict.fromkeys(sizes, Growth(self._repeats))}

    def of_formula(self, formula: Node, leaves: Leaves, domain: Domain) -> Growth:
        join, parts = split(formula)
        is_numeric = any(uses_vectors(part.tree) for part in parts)
        if view_names(formula) and view_names(formula) <= PAIRINGS and is_numeric and poles(join):
            return self.of_term(self._resolved(formula, domain), leaves)
        found = {slot(place): self._of_part(part, leaves, domain) for place, part in enumerate(parts)}
        if all(growth.is_fixed for growth in found.values()):
            return FIXED
        # The parts that are 0 fall in turn, so they must be 0 both before and after.
        return self.of_term(join, {u: Growth(v.degree) if poles(join) else v for u, v in found.items()})

    def _of_part(self, part: Part, leaves: Leaves, domain: Domain) -> Growth:
        tree, views, length = part.tree, part.views, N
        if views:
            require(X in leaves, _FAILS)
            row, domain = common(leaves[X], leaves[Y]), "binary" if uses_counts(tree) else "real"
            for place, view in enumerate(views):
                row = self._through(view, row, length)
                length = length if view.term else under(views[: place + 1], N)  # It may drop columns.
            leaves = self.of_rows(row, row)
            if part.has("fuzzy") and not (row.is_fixed or tree.reads & {"d", "n"} or self._repeats.scale):
                leaves = dict.fromkeys(ENTRIES, Growth(row.degree))
        self._resizes |= X not in leaves
        has_limits = uses_vectors(tree) and (poles(tree) or X not in leaves)
        return self.of_term(self._resolved(tree, domain) if has_limits else tree, leaves, length)

    def _resolved(self, tree: Node, domain: Domain) -> Node:
        if (tree, domain) not in self._forms:
            forms = self._forms[tree, domain] = self._forms_of(tree, domain)
            require(not (forms.is_vector or values_in(forms)), "Resolved forms are one plain formula.")
        return self._forms[tree, domain]

    def _through(self, view: View, row: Growth, length: Node) -> Growth:
        """What becomes of the entries that the view gives."""
        is_alone = not self._repeats.scale
        if view.name in (*PAIRINGS, *REAL_COUNTS, "skip_missing") or (is_alone and row.is_fixed):
            return row
        if view.term:
            if found := poles(view.term):  # Its limits must be those of one entry, which stays 0.
                is_shared = [u for u in found if not no_pole(u).is_vector]
                row.require_no_shift()
                require(all(u.is_vector for u in found) and (len(found) == 1 or not is_shared), _FAILS)
            growth = self.of_term(view.term, self.of_rows(row, row), length)
            return FIXED if growth.is_fixed else growth
        if view.name in ("on", "weighted") and is_alone:
            return row
        row.require_no_shift()
        degrees = {"presence": _NONE, "proportions": -self._repeats}
        degrees |= (
            {"chisq_scaled": _NONE, "max_scaled": row.degree, "bilinear": row.degree} if is_alone else {}
        )
        require(view.name in degrees, _FAILS)
        return Growth(degrees[view.name])

    def of_term(self, tree: Node, leaves: Leaves, length: Node = N) -> Growth:
        total = self._atom(length) * self._times

        def step(node: Node, args: list[Growth]) -> Growth:
            spend(50)
            require(node.op is not Op.SUM or X in leaves or node in leaves, _FAILS)  # Even sum(1) reads n.
            return leaves.get(node) or self._apply(node, args, total)

        return fold(tree, step, leaves.__contains__)

    def _apply(self, node: Node, args: list[Growth], total: Ratio) -> Growth:
        op, first = node.op, args[0] if args else FIXED
        if op in (Op.NUMBER, Op.PARAMETER, Op.PI, Op.INF, Op.NAN, Op.BODY):
            return Growth(None, None) if node in (INF, NAN) else Growth(None) if node is ZERO else FIXED
        if op in (*COMPARISONS, Op.MIN, Op.MAX, Op.MINIMUM, Op.MAXIMUM, Op.DEFINED):
            alike = common(*args)
            return FIXED if op in COMPARISONS else alike
        if op in (Op.ADD, Op.NEG):
            shift = by_meaning(op, [u.shift or _NONE for u in args])
            return Growth(common(*(Growth(u.power) for u in args)).power, shift)
        if op is Op.RANK:  # A rank less 1/2 counts positions.
            return Growth(self._repeats, (Ratio(1) - self._times) * Ratio(2) ** -1)
        if op is Op.SUM:
            return Growth(first.power and first.power + self._repeats, (first.shift or _NONE) * total)
        if op in (Op.MUL, Op.DIV):
            return self._product(node, args, total)
        if (op is Op.POW or isinstance(op, Function)) and all(u.is_fixed for u in args):
            return FIXED
        if op is EXP and Growth(first.power).is_fixed:
            return Growth(first.shift)
        for arg in args[:1] if op in CHOICES else args:
            arg.require_no_shift()
        if op in CHOICES:
            return common(*args[1:])
        if op in (Op.POW, SQRT):
            return Growth(first.degree * self.constant(node.args[1] if op is Op.POW else ONE / 2))
        if isinstance(op, Function) and is_logarithm(op):
            return Growth(shift=first.degree * (1 if op is LOG else self._atom(Node(op, Node(EXP, ONE)))))
        if op is Op.AT:
            tree, changes = taken_apart(node)
            require(not (uses_vectors(tree) or X in changes or node.args[0].value.needs), _FAILS)
            counts = dict.fromkeys((N, *ENTRIES), common(*args[1 : 1 + len(changes)]))
            return self.of_term(tree, counts, number(len(self._atoms)))  # A new name for its own n.
        is_kept = op is Op.ABS or (op is Op.CUMSUM and not self._repeats.scale)
        require(is_kept or op in (*LOGIC, Op.SIGN), _FAILS)
        return Growth(first.power) if is_kept else FIXED

    def _product(self, node: Node, args: list[Growth], total: Ratio) -> Growth:
        """What is shifted, as a logarithm is, may be multiplied or divided by constants and n."""
        signs = [1, -1] if node.op is Op.DIV else [1] * len(args)
        power = sum(((u.power or _NONE) * k for u, k in zip(args, signs, strict=True)), _NONE)
        shifted = [(place, u.shift) for place, u in enumerate(args) if u.shift and u.shift.scale]
        if not shifted:  # With a factor that is 0, it is 0, infinite or undefined by the signs of the others.
            return Growth(power if all(u.power for u in args) else None)
        place, shift = shifted[0]
        require(signs[place] > 0, _FAILS)
        others = (Node(node.op, ONE, u) for u in (*node.args[:place], *node.args[place + 1 :]))
        for factor in others:
            shift *= total ** signs[-1] if factor.args[1] is N else self.constant(factor)
        return Growth(power, shift)


def _stretch(old: Node, new: Node, degrees: Degrees) -> Growth:
    """Of u to factor*u + offset."""
    terms = new.args if new.op is Op.ADD and old.is_vector else [new]
    moving, offset = [u for u in terms if u.reads], joined(Op.ADD, [u for u in terms if not u.reads], ZERO)
    factors = moving[0].args if moving and moving[0].op is Op.MUL else moving[:1]
    require(len(moving) == 1 and list(factors).count(old) == 1, "That is no multiple of the pair.")
    return Growth(
        degrees.log(joined(Op.MUL, [u for u in factors if u is not old], ONE)), degrees.constant(offset)
    )


def unstretched(goal: Goal, value: Node, forms: Forms) -> Premises:
    require(value.op is Op.VALUE, "That is no value of a formula.")
    formula, runs = written(value)
    if [run[:2] for run in runs] == list(ENTRIES.values()):
        factors = {substitute(run.times, {count: N}) for count, run in zip(ENTRIES, runs, strict=True)}
        is_even = len(factors) == 1 and (even := factors.pop()).op is Op.MUL and even.args[1:] == (N,)
        degrees = Degrees(goal, forms, even.args[0] if is_even else ONE)
        counts = {
            count: _stretch(count, run.times, degrees) for count, run in zip(ENTRIES, runs, strict=True)
        }
        pair, leaves = TABLE, degrees.of_rows() if is_even else counts
    else:
        require(len(runs) == 1, "That is no multiple of the pair.")
        degrees = Degrees(goal, forms, runs[0].times)
        pair, leaves = (
            VECTORS,
            degrees.of_rows(_stretch(X, runs[0].x, degrees), _stretch(Y, runs[0].y, degrees)),
        )
    is_kept = all(leaves.get(v, FIXED).is_fixed for v in (X, Y))
    require(degrees.of_formula(formula, leaves, goal.domain if is_kept else "real").is_fixed, _FAILS)
    trees = [substitute(u, {value: own(formula, pair)}) for u in (goal.term, *goal.given)]
    return [*degrees.premises, Goal("holds", (trees[0],), (), goal.domain).assuming(*trees[1:])]


def listed(forms: list[Node]) -> Forms:
    """Those of a certificate, in the order in which they are needed."""
    remaining = iter(forms)
    return lambda tree, domain: next(remaining, X)


@rule("holds")
def homogeneous(goal: Goal, value: Node, forms: list[Node]) -> Premises:
    """{value} is the value at the pair itself, as the degrees of its parts cancel.

    A formula that is homogeneous of degree 0 in the entries, the counts or the repeats of each position keeps
    its value, or its lack of one, when they are multiplied by a positive number. So do its limits.
    """
    return unstretched(goal, value, listed(forms))
