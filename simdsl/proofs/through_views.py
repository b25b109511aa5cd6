"""The tactics for goals with views, rank or cumsum. Each leads to goals about the formulas inside."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations

from simdsl.checker import kernels, logic, metrics, views
from simdsl.checker.goals import Goal, Step
from simdsl.checker.parts import poles, split, without_views
from simdsl.checker.resolving import resolve
from simdsl.checker.values import is_composed, on_runs, values_in, written
from simdsl.errors import CertificateError, FormulaError
from simdsl.ir.logic import defined, every, gt, le, sides, unknown_number
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import IDENTICAL, ONE, TWO
from simdsl.ir.sympy_form import NoValue, from_sympy
from simdsl.ir.tree import Node, fold, parameter, substitute, walk
from simdsl.language.parts import slot
from simdsl.language.views import has_views, view_names
from simdsl.limits.symmetry import are_equal, inlined_if_equal
from simdsl.proofs.bounding import bounds
from simdsl.proofs.common.setting import Setting, TooManyCases, foreign_part
from simdsl.proofs.goals import pruning_setting, setting_of
from simdsl.proofs.homogeneity import forms_for
from simdsl.proofs.images import written_out
from simdsl.proofs.prover import Way, by, carry_out, prove, tactic
from simdsl.proofs.psd.roots import radicand
from simdsl.views.parts import plain_form


@tactic(*logic.PLAIN_KINDS, cost=3, takes_views=True)
def inside(goal: Goal) -> Iterator[Way]:
    if not is_composed(*goal.trees):
        return
    if not is_composed(*goal.terms):
        yield by(logic.forget, keep=[u for u in goal.given if not is_composed(u)])
        return
    with suppress(CertificateError):
        if list(views.join(goal))[-1] != goal:
            yield by(views.join)
            return
    yield by(views.images)
    for value in (u for u in values_in(*goal.terms) if "skip_missing" in view_names(written(u)[0])):
        has_value = defined(value) not in goal.given and goal.holds(defined(value))
        if has_value and (proof := carry_out(by(views.any_values, terms=[value]), has_value)):
            yield by(logic.lemma, proof, claim=defined(value))
    yield by(views.scaled_columns)
    if (forms := forms_for(goal, partial(views.repeated, goal))) is not None:
        yield by(views.repeats, forms=forms)


@tactic(*logic.PLAIN_KINDS, cost=90)
def at_as_a_view(goal: Goal) -> Iterator[Way]:
    if any(views.transforms_in(written(value)[0]) for value in values_in(*goal.terms)):
        yield by(views.join)
    elif goal.kind != "holds" and any(written(u)[1] not in views.PAIRS for u in values_in(*goal.terms)):
        yield by(views.images)


@tactic(*logic.PLAIN_KINDS, cost=30, takes_views=True)
def written_into_one(goal: Goal) -> Iterator[Way]:
    """Each formula gives way to the resolved forms of one without views that has its values."""
    formulas = dict.fromkeys(written(u)[0] for u in values_in(*goal.terms) if is_composed(u))
    setting, way = pruning_setting(goal), None
    with suppress(TooManyCases, CertificateError, FormulaError):
        for formula in formulas:
            if (plain := _without_views(formula, setting)) is None:
                return
            way = by(resolve, way, formula=formula, forms=setting.resolved(plain))
        yield way


def _without_views(formula: Node, setting: Setting) -> Node | None:
    if not foreign_part([plain := plain_form(formula)]) and not (
        setting.domain == "binary" and has_scans(plain)
    ):
        return plain
    if found := written_out([formula], setting):
        return found[0]
    join, parts = split(formula)
    closed = [inlined_if_equal(u) for u in map(without_views, parts) if u]
    if (
        len(closed) < len(parts)
        or has_views(join)
        or poles(join)
        or any(u.has("skip_missing") for u in parts)
    ):
        return None
    return substitute(join, {slot(place): u for place, u in enumerate(closed)}) if len(parts) == 1 else None


@tactic("three sides", "triangle", "psd", "cnd", "euclidean", cost=25, takes_views=True)
def by_terms(goal: Goal) -> Iterator[Way]:
    """Sums keep each of these. The root of K(x, x) + K(y, y) - 2*K is Euclidean if K is psd."""
    term, values = goal.term, values_in(goal.term)
    if not (is_composed(term) or len({written(u)[1] for u in values}) > 1):
        return
    keeps = dict.fromkeys([tuple(u for u in goal.given if not u.reads), goal.given])
    square = radicand(term)
    if goal.kind == "three sides":
        yield from (by(metrics.any_objects, keep=list(keep)) for keep in keeps)
    elif square and goal.kind == "euclidean":
        yield from (by(metrics.embedding, square=square, keep=list(keep)) for keep in keeps)
    elif square and goal.kind == "triangle":
        yield by(metrics.schoenberg, square=square)
    elif term.op is Op.ADD and goal.kind == "triangle":
        yield by(metrics.sum_or_maximum, whole=term)
    elif term.op is Op.ADD and goal.kind in ("psd", "cnd"):
        for value in (u for u in values if goal.kind == "cnd" and written(u)[1] in views.PAIRS):
            xx, yy = (on_runs(value, views.PAIRS[written(value)[1]][name]) for name in ("xx", "yy"))
            if xx in values and yy in values:
                ways = by(kernels.outer_sum, feature=xx), by(kernels.negated, kernel=value)
                yield by(kernels.combination, *ways, weights=[ONE, TWO], kernels=[xx + yy, -value])
        yield by(kernels.combination, weights=[ONE] * len(term.args), kernels=list(term.args))


@tactic("holds", cost=25, takes_views=True)
def term_by_term(goal: Goal) -> Iterator[Way]:
    """A claim on sums follows from the same claim on their terms, and from the bounds of those."""
    totals = {
        u: inner.args for u in sides(goal.term) if (inner := radicand(u) or u).op is Op.ADD and is_composed(u)
    }
    terms = list(dict.fromkeys(term for args in totals.values() for term in args if term.reads))
    if len({len(args) for args in totals.values()}) != 1 or len(terms) <= len(totals):
        return
    closing = by(views.any_values, terms=[*terms, *([IDENTICAL] if IDENTICAL in walk(goal.term) else [])])
    with_values = [u for u in map(defined, terms) if carry_out(closing, goal.holds(u))]
    wider, facts = goal.assuming(*with_values), list[Node]()

    def candidates() -> Iterator[list[Node]]:
        columns = zip(*totals.values(), strict=True)
        yield [substitute(goal.term, dict(zip(totals, u, strict=True)), totals.__contains__) for u in columns]
        yield [le(0, term) for term in terms]
        yield [claim for term in terms for claim in _bounds_of(term, setting_of(goal))]

    def closes(facts: list[Node]) -> Step | None:
        return carry_out(closing, wider.assuming(*facts))

    for claims in candidates():
        facts += [u for u in claims if u not in facts and prove(wider.holds(u))]
        if facts and closes(facts):
            for fact in reversed(list(facts)):
                facts = rest if closes(rest := [u for u in facts if u is not fact]) else facts
            way: Way = closing
            for fact in reversed(facts):
                way = by(
                    logic.lemma,
                    by(logic.forget, keep=list(wider.given)) if fact is not facts[0] else None,
                    way,
                    claim=fact,
                )
            yield by(logic.lemma, closing, way, claim=every(*with_values)) if with_values else way
            return


@tactic("holds", cost=10)
def through_rescale(goal: Goal) -> Iterator[Way]:
    """It keeps the order of the values inside it, so that is proved first, without its cases."""
    inner = {side: values_in(side) for side in sides(goal.term)}
    if gt(unknown_number("span1"), 0) in goal.given and {len(u) for u in inner.values()} == {1}:
        claim = substitute(goal.term, {side: value for side, [value] in inner.items()}, inner.__contains__)
        closing = by(views.any_values, terms=values_in(goal.term))
        if claim is not goal.term and carry_out(closing, goal.assuming(claim)):
            yield by(logic.lemma, None, closing, claim=claim)


def _bounds_of(term: Node, setting: Setting) -> Iterator[Node]:
    formula = fold(term, lambda u, args: written(u)[0] if u.op is Op.VALUE else u.with_args(*args))
    with suppress(NoValue):
        low, high = bounds(formula, setting)
        letters = {u: parameter(u.name) for u in low.free_symbols | high.free_symbols}
        yield from [le(from_sympy(low, letters), term)] if low != 0 and not low.is_infinite else []
        yield from [le(term, from_sympy(high, letters))] if not high.is_infinite else []


@tactic("holds", cost=15, takes_views=True)
def by_form(goal: Goal) -> Iterator[Way]:
    """With equal terms spelt alike, what holds whatever the ranks and running sums are."""
    if not has_scans(goal.term) or is_composed(*values_in(goal.term)):
        return
    terms = dict.fromkeys(u.args[0] for u in walk(goal.term) if u.op in REDUCTIONS or u.op in SCANS)
    for new, old in combinations(terms, 2):
        if are_equal(old, new):
            yield by(logic.equals, old=old, new=new)
            return

    def is_opaque(node: Node) -> bool:
        return (node.op in REDUCTIONS or node.op in SCANS) and has_scans(node)

    yield by(views.any_values, terms=list(filter(is_opaque, walk(goal.term, is_opaque))))
