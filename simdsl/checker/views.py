"""The rules that take a goal about formulas with views to one about the formulas inside."""

from dataclasses import replace
from itertools import chain

from simdsl.checker.budget import require
from simdsl.checker.goals import Domain, Goal, Premises, pair_of, rule
from simdsl.checker.homogeneity import FIXED, Degrees, Forms, Growth, common, listed
from simdsl.checker.logic import PLAIN_KINDS
from simdsl.checker.parts import are_taken, has_images, is_total, no_pole, reads_pair, split, under
from simdsl.checker.sums import is_evident
from simdsl.checker.values import (
    TABLE,
    VECTORS,
    Run,
    Runs,
    is_composed,
    is_plain,
    on_runs,
    own,
    values_in,
    written,
)
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.closures import TIMES, taken_apart
from simdsl.ir.functions import LOG, Function
from simdsl.ir.logic import conjuncts, defined, eq, every, finite, ge, gt, is_true, le, lt, unknown_number
from simdsl.ir.ops import COMPARISONS, JUMPS, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.symbols import IDENTICAL, NAN, ONE, TWO, ZERO, A, B, C, D, N, X, Y, swapped, uses_counts
from simdsl.ir.tree import Node, fold, parameter, substitute, walk
from simdsl.language.arrays import Fit
from simdsl.language.fits import change_views
from simdsl.language.parts import Composition, Part, slot
from simdsl.language.views import (
    PAIRINGS,
    PROFILES,
    REAL_COUNTS,
    View,
    follows_columns,
    gives_bits,
    with_limits,
)

_OF_VECTORS = {"xy": (X, Y), "yx": (Y, X), "xx": (X, X), "yy": (Y, Y)}
_OF_TABLES = {
    "xy": (A, B, C, D),
    "yx": (A, C, B, D),
    "xx": (A + B, ZERO, ZERO, C + D),
    "yy": (A + C, ZERO, ZERO, B + D),
}
_ONE_MORE = {f"{count}": count for count in ENTRIES}
PAIRS: dict[Runs, dict[str, Runs]] = {
    VECTORS: {name: (Run(*rows),) for name, rows in _OF_VECTORS.items()}
    | {name: (*VECTORS, Run(*ENTRIES[count])) for name, count in _ONE_MORE.items()},
    TABLE: {
        name: tuple(Run(*cell, n) for cell, n in zip(ENTRIES.values(), u, strict=True))
        for name, u in _OF_TABLES.items()
    }
    | {
        name: tuple(Run(x, y, n + 1 if n is count else n) for x, y, n in TABLE)
        for name, count in _ONE_MORE.items()
    },
}
"""The pairs that two objects make, and (x, y) with one more position of each kind."""

_SAME_ON_BITS = frozenset({"presence", *REAL_COUNTS})
_WEIGHTING = frozenset({"weighted", *REAL_COUNTS})
_RESIZING = frozenset({"on", "nominal", "skip_missing", *_WEIGHTING})
_MERGING = frozenset({"on", "skip_missing", "soft", *PROFILES})
_IMAGES: dict[str, Domain] = {
    "presence": "binary",
    "nominal": "binary",
    **dict.fromkeys(PROFILES, "nonnegative"),
}


def _changed(goal: Goal, news: dict[Node, Node]) -> Goal:
    terms, given = (
        [substitute(u, news, news.__contains__) for u in trees] for trees in (goal.terms, goal.given)
    )
    return Goal(goal.kind, tuple(terms), (), goal.domain).assuming(*given)


def _value(tree: Node, pair: Runs) -> Node:
    """A formula that can take no limit is the same with its limits off."""
    return own(with_limits(tree) if is_plain(with_limits(tree)) else tree, pair)


@rule(*PLAIN_KINDS)
def join(goal: Goal) -> Premises:
    """Measures under different views take their own values, and swap and itself say on which objects.

    On 0/1 vectors presence, fuzzy, soft and quadratic change nothing. Whatever it is fitted on, rescale(z) is
    min(max((z - least)/span, 0), 1) with span > 0.
    """
    ends: dict[object, Fit] = {}
    conditions, spans, lengths, news = list[Node](), list[Node](), list[Node](), dict[Node, Node]()

    def labelled(node: Node, outer: object) -> View:
        label = (
            ends.setdefault((node, outer), Fit(width=len(ends) + 1)) if node.value.name == "rescale" else None
        )
        return node.value._replace(fit=label) if label else node.value  # type: ignore[no-any-return]

    def step(node: Node, args: list[Node]) -> Node:
        if node.op is Op.VIEW:
            least, span = (unknown_number(f"{name}{node.value.fit.width}") for name in ("least", "span"))
            goal.require_new(least)
            goal.require_new(span)
            spans.append(gt(span, 0))
            return Node(Op.MIN, Node(Op.MAX, (args[0] - least) / span, ZERO), ONE)
        if node.op is Op.DEFINED:
            return args[0] if args[1] is NAN else Node(Op.IF, defined(args[0]), *args)
        require(not (node.reads or node.op in (Op.AT, Op.EXPECTED, Op.ADJUSTED)), "That is no join of parts.")
        conditions.extend([no_pole(node.with_args(*args)), *(map(defined, args) if node.op in JUMPS else ())])
        return values.get(node) or node.with_args(*args)

    for value in values_in(*goal.trees):
        formula, runs = written(value)
        if not is_composed(value) and not transforms_in(formula):
            continue
        if not any(runs in u.values() for u in PAIRS.values()):
            lengths += [] if any(n.op is Op.NUMBER and n.value for *_, n in runs) else [on_runs(N, runs)]
        signed = goal if all(_is_size(u, goal) for run in runs for u in run) else replace(goal, domain="real")
        whole, parts = (
            split(change_views(formula, labelled)) if is_composed(value) else _as_each(formula, signed)
        )
        values = {slot(place): _part_on(part, runs, goal) for place, part in enumerate(parts)}
        news[value] = fold(whole, step)
        if parts[1:] and formula is with_limits(formula) and any(u.has("at", *PAIRINGS) for u in parts):
            conditions += map(finite, values.values())  # The engines may merge them, and mend inf - inf.
    conditions = [u for u in conditions if u is not ONE and u not in goal.given]
    premises = [goal.holds(every(*conditions)).assuming(*spans)] if conditions else []
    plain = replace(goal, given=tuple(u for u in goal.given if not values_in(u)))
    return [*premises, _changed(goal, news).assuming(*spans), *(plain.holds(lt(0, n)) for n in lengths)]


def transforms_in(formula: Node) -> dict[Node, Node]:
    """Each `at` that changes both rows alike, with the new x."""
    found = {node: taken_apart(node)[1] for node in walk(formula) if node.op is Op.AT}
    return {
        node: u[X] for node, u in found.items() if TIMES not in u and _is_of_rows(u.get(X, N), u.get(Y, N))
    }


def _is_of_rows(u: Node, v: Node) -> bool:
    return u.is_vector and u.reads <= {"x", "n"} and v is swapped(u) and not reads_pair(u)


def _as_each(formula: Node, goal: Goal) -> Composition:
    found, parts = transforms_in(formula), list[Part]()
    for node, u in found.items():
        stays = all(need.domain == "nonnegative" and _is_size(u, goal) for need in node.args[0].value.needs)
        require(stays and Op.DEFINED not in (v.op for v in walk(with_limits(formula))), "It is not `each`.")
        tree, u = (
            formula.with_args(v, NAN) if formula.op is Op.DEFINED else v for v in (taken_apart(node)[0], u)
        )
        parts.append(Part(tree, (View("each", term=u),)))
    return Composition(substitute(formula, {u: slot(place) for place, u in enumerate(found)}), tuple(parts))


def _part_on(part: Part, runs: Runs, goal: Goal) -> Node:
    entries, lengths = [u for run in runs for u in run[:2]], [run.times for run in runs]
    require(
        all(map(is_total, entries + lengths)) and all(_is_size(u, goal) for u in lengths), "That is no pair."
    )
    views, names = list(part.views), list[str]()
    on_bits = set(entries) <= ({ZERO, ONE, X, Y} if goal.domain == "binary" else {ZERO, ONE})
    for place, view in enumerate(part.views):  # Pairings pass outwards through views of single rows.
        barred = ("at", "skip_missing") if part.has("itself") else ("at",)
        if view.name in PAIRINGS and all(u.name not in barred for u in part.views[:place]):
            views.remove(view)
            names.append("yx" if view.name == "swap" else "xx")
    if on_bits and {view.name for view in views} <= _SAME_ON_BITS:
        views = []
    tree, is_table = under(views, part.tree), [run[:2] for run in runs] == list(ENTRIES.values())
    pair = TABLE if is_table and not follows_columns(tree) else VECTORS
    is_plain_scan = lengths == [ONE] and runs[0].is_vector and is_total(with_limits(tree))
    value = with_limits(tree) if is_plain_scan else _value(tree, pair)
    for name in reversed(names):
        value = on_runs(value, PAIRS[pair][name])
    return on_runs(value, runs)


def _is_size(term: Node, goal: Goal) -> bool:
    """Whether it is never negative, by its form. That passes to its limits."""

    def step(node: Node, args: list[bool]) -> bool:
        op, last = node.op, node.args[-1] if node.args else node
        if isinstance(op, Function):
            is_above_one = op is LOG and last.op is Op.ADD and ONE in last.args
            return op.image[0] >= 0 or (args[0] and (is_above_one or (op.slope > 0 and (0, 0) in op.values)))
        if op in (Op.POW, Op.MAX, Op.IF):
            return {Op.POW: args[0] or last is TWO, Op.MAX: any(args), Op.IF: all(args[1:])}[op]
        if op in (Op.ADD, Op.MUL, Op.DIV, Op.MIN, Op.CUMSUM, Op.DEFINED, *REDUCTIONS):
            return all(args)
        is_given = not {gt(node, 0), ge(node, 0), le(0, node)}.isdisjoint(goal.given) and op is Op.PARAMETER
        return (
            op in (*TRUTHS, Op.ABS, Op.RANK, Op.NAN)
            or is_given
            or (not args and is_evident(le(0, node), goal.domain))
        )

    return fold(term, step)


class Inside:
    """A goal that reads its pairs only through one list of views, as a goal about the images."""

    def __init__(self, goal: Goal) -> None:
        self.goal, self.parts, self.pairs = goal, dict[Node, Part](), dict[Node, str]()
        for value in values_in(*goal.trees):
            formula, runs = written(value)
            pairs = (VECTORS, pair_of(goal.domain, formula))
            known = {u: name for pair in pairs for name, u in PAIRS[pair].items()}
            whole, (part, *_) = split(formula)
            (u, v, times), *others = runs
            if runs not in known and not others and times is ONE and u.is_vector and is_total(u + v):
                part, runs = Part(part.tree, (View("at", changes=((X, u), (Y, v))), *part.views)), VECTORS
            first = next(iter(self.parts.values()), part)
            if whole.op is Op.PART and part.views and part.views == first.views and runs in known:
                self.parts[value], self.pairs[value] = part, known[runs]
        require(self.parts and set(values_in(*goal.terms)) <= set(self.parts), "Its views differ.")
        self.views = next(iter(self.parts.values())).views
        self.names = {view.name for view in self.views}
        require(self.names.isdisjoint(PAIRINGS), "It must first be said on which objects the views act.")
        self.domain, self.keeps_apart = goal.domain, self.names.isdisjoint(_MERGING)
        for view in self.views:
            self._pass(view)

    def _pass(self, view: View) -> None:
        goal, pairs, rows = replace(self.goal, domain=self.domain), set(self.pairs.values()), view.trees
        if view.changes and not _is_of_rows(*rows):
            require(goal.kind == "holds" and pairs == {"xy"}, "Here a row has no image of its own.")
            self.keeps_apart = False
        elif rows:
            self.keeps_apart &= self._is_one_to_one(with_limits(rows[0]), goal)
        if view.name == "skip_missing":
            require(goal.kind == "holds" and pairs <= {"xy", "yx"}, "Each pair has positions of its own.")
        if view.name == "presence":
            self.keeps_apart &= self.domain == "binary"
        if view.name == "weighted":
            self.keeps_apart &= gt(parameter(str(*view.columns[:1])), 0) in goal.given
        if rows:
            sizes = all(_is_size(u, goal) for u in rows)
            self.domain = "binary" if all(map(gives_bits, rows)) else "nonnegative" if sizes else "real"
        elif view.name not in ("on", "weighted", "skip_missing", *REAL_COUNTS):
            self.domain = _IMAGES.get(view.name, "real")

    def _is_one_to_one(self, term: Node, goal: Goal) -> bool:
        """On the rows that have an image."""
        moving, others = ([u for u in term.args if bool(u.reads - {"n"}) is flag] for flag in (True, False))
        if len(moving) != 1 or not all(map(is_total, others if term.op is Op.ADD else ())):
            return term is X
        letters = [N, *(u for u in others if u.op is Op.PARAMETER and gt(u, 0) in goal.given)]
        are_nonzero = all(u in letters or (u.op is Op.NUMBER and u.value) for u in others)
        if no_pole(term).is_vector and not isinstance(term.op, Function) and moving[0] is not X:
            return False  # 1/u is 0 both at inf and at -inf.
        if term.op is Op.POW and are_nonzero and moving[0] is term.args[0]:
            is_step = (others[0].op is Op.NUMBER and others[0].value % 2 != 0) or _is_size(moving[0], goal)
        elif isinstance(term.op, Function):
            is_step = term.op.slope != 0
        else:
            is_step = term.op in (Op.ADD, Op.NEG, Op.CUMSUM) or (term.op in (Op.MUL, Op.DIV) and are_nonzero)
        return is_step and self._is_one_to_one(moving[0], goal)

    def inner_goal(self, domain: Domain) -> Goal:
        """Hypotheses that read the data in another way are dropped."""
        goal, news, tests = self.goal, dict[Node, Node](), self._tests("each", "at")
        for value, part in self.parts.items():
            require(domain == "binary" or not uses_counts(part.tree), "Only vectors of 0 and 1 have counts.")
            pair = pair_of(domain, part.tree)
            news[value] = on_runs(_value(part.tree, pair), PAIRS[pair][self.pairs[value]])
        if self.keeps_apart:
            for test in [IDENTICAL, *([eq(B + C, 0)] if goal.domain == "binary" else [])]:
                news[test] = eq(B + C, 0) if domain == "binary" else IDENTICAL
        news |= {} if self.names & _RESIZING or not self.are_whole else {N: N}

        def passes(tree: Node) -> bool:
            rest = (node for node in walk(tree, news.__contains__) if node not in news)
            return not any(u.op in (Op.VARIABLE, Op.VALUE, *REDUCTIONS, *SCANS) for u in rest)

        require(all(map(passes, goal.terms)), "It also reads the rows outside the views.")
        self.kept = tuple(u for u in goal.given if passes(u) and u not in tests)
        inner = _changed(Goal(goal.kind, goal.terms, self.kept, domain), news)
        has_totals = self.views[-1].name == "proportions" and self.names.isdisjoint(_WEIGHTING)
        return inner.assuming(*(eq(Node(Op.SUM, v), 1) for v in (X, Y) if has_totals))

    @property
    def are_whole(self) -> bool:
        """Whether it compares no pair with one more position, which most views would not see as such."""
        return set(self.pairs.values()) <= set(_OF_VECTORS)

    def _tests(self, *transforms: str) -> list[Node]:
        tests = [*has_images(self.views, *transforms), *chain(*map(are_taken, self.parts.values()))]
        return conjuncts(every(*(is_true(own(u, pair_of(self.goal.domain, u))) for u in tests)))

    def premises(self) -> list[Goal]:
        """That the views take the rows. A pair that has a value has images, and a position in common."""
        goal = self.goal
        has_value = any(defined(u) in goal.given and name in ("xy", "yx") for u, name in self.pairs.items())
        require(has_value or "skip_missing" not in self.names, "A pair may have no position left.")
        require(self.are_whole or self.names <= _SAME_ON_BITS, "The views need not see one more position.")
        left = [u for u in self._tests(*(() if has_value else ("each", "at"))) if u not in (ONE, *goal.given)]
        return [goal.holds(every(*left))] if left else []


@rule(*PLAIN_KINDS)
def images(goal: Goal) -> Premises:
    """The views make other rows of the rows, whatever they are given or fitted on. Show it for all rows.

    What holds for all vectors of a domain holds for the images of any vectors under one map into that domain.
    """
    inside = Inside(goal)
    require(inside.names.isdisjoint(_WEIGHTING), "Weights and real counts make no rows.")
    return [*inside.premises(), inside.inner_goal(inside.domain)]


@rule(*PLAIN_KINDS)
def scaled_columns(goal: Goal) -> Premises:
    """All sums have terms of one degree, so weighting a column is scaling it.

    If f(t*u, t*v) = t^p f(u, v) for t >= 0, then w*f(x, y) is f at w^(1/p)*x and w^(1/p)*y.
    """
    inside, degrees = Inside(goal), Degrees(goal, listed([]))
    nodes = [node for part in inside.parts.values() for node in walk(part.tree)]
    sums, row = [node for node in nodes if node.op is Op.SUM], Growth(degrees.log(TWO))
    others = [u for u in nodes if u.op in (Op.AT, Op.MINIMUM, Op.MAXIMUM, *SCANS) or u.reads - {"x", "y"}]
    others += [u for total in sums for u in walk(total.args[0]) if u.op is Op.SUM]
    require(sums and not others, "It reads more than sums of single entries.")
    size = degrees.tree(common(*(degrees.of_term(u, {X: row, Y: row}) for u in sums)).degree * row.degree**-1)
    inner = inside.inner_goal("real" if inside.domain == "real" else "nonnegative")
    is_positive = [] if is_evident(lt(0, size), "real") else [goal.holds(lt(0, size))]
    return [*inside.premises(), *degrees.premises, *is_positive, inner]


def repeated(goal: Goal, forms: Forms) -> Premises:
    inside, times = Inside(goal), unknown_number("times")
    require("quadratic" not in inside.names, "Quadratic counts have signs.")
    is_apart = goal.kind.startswith(("ranks", "holds")) and {"xx", "yy"}.isdisjoint(inside.pairs.values())
    require(is_apart or "soft" not in inside.names, "The soft b of an object against itself is not 0.")
    inner = inside.inner_goal("binary" if inside.names & REAL_COUNTS else inside.domain)
    goal.require_new(times)
    degrees = Degrees(goal.assuming(gt(times, 0)), forms, times)
    rows = degrees.of_rows()
    if not inside.are_whole:
        # One more position is many small ones, and each of these relations is transitive.
        *values, relation = conjuncts(goal.term)
        is_step = relation.op in COMPARISONS - {Op.NE} and set(relation.args) == set(inside.parts)
        is_step &= len(set(inside.parts.values())) == 1 and "xy" in inside.pairs.values()
        is_step &= set(values) <= set(map(defined, inside.parts)) and not any(u.reads for u in inner.given)
        require(goal.kind == "holds" and is_step, "It is no comparison of two steps.")
    leaves = {u: degrees.of_formula(part.tree, rows, inner.domain) for u, part in inside.parts.items()}
    leaves |= dict.fromkeys((IDENTICAL, eq(B + C, 0)), FIXED)
    for tree in (*goal.terms, *inside.kept, *inside.parts):
        degrees.of_term(tree, leaves).require_no_shift()
    return [*inside.premises(), *degrees.premises, inner]


@rule(*PLAIN_KINDS)
def repeats(goal: Goal, forms: list[Node]) -> Premises:
    """The claim ignores how often all positions are repeated, so weights and counts may be taken as whole.

    Entries and weights are rational, as floats are. In a small enough unit, a weight is a whole number of
    copies of its position, and fuzzy and soft counts are those of longer 0/1 vectors.
    """
    return repeated(goal, listed(forms))


@rule("holds")
def any_values(goal: Goal, terms: list[Node]) -> Premises:
    """It holds whatever values {terms} have. One that is not finite is written as a number over 0."""
    news, facts = dict[Node, Node](), list[Node]()
    for place, term in enumerate(terms, 1):
        value, kind = (unknown_number(f"{name}{place}") for name in ("value", "kind"))
        goal.require_new(value)
        goal.require_new(kind)
        is_finite = is_total(term) or set(finite(term).args) <= set(goal.given)
        news[term] = value if is_finite else Node(Op.IF, eq(kind, 0), value, value / 0)
        is_rank = (term.args[0] if term.op in REDUCTIONS else term).op is Op.RANK
        facts += [le(int(is_rank), value)] if is_evident(le(0, term), goal.domain) else []
    # A term of the entries has one value only outside the reductions.
    term, *given = (
        substitute(u, news, lambda node: node.op in (*REDUCTIONS, *SCANS, Op.VALUE)) for u in goal.trees
    )
    return [Goal("holds", (term,), (), goal.domain).assuming(*given, *facts)]
