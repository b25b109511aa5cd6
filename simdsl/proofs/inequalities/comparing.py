"""The tactic for a comparison of sums. It strips the claim down to the pairs in general position.

The special pairs that it sets aside, such as those with a zero vector, go back to the other tactics.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from simdsl.checker import logic, sums
from simdsl.checker.goals import Goal
from simdsl.errors import CertificateError
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.logic import conjuncts, le, no, outside_reductions, reductions_in
from simdsl.ir.ops import CHOICES, SCANS, TRUTHS, Op
from simdsl.ir.symbols import TWO, uses_vectors
from simdsl.ir.sympy_form import NoValue
from simdsl.ir.tree import Node, Operation, number, walk
from simdsl.proofs.inequalities.entries import form_at
from simdsl.proofs.inequalities.norms import by_norms
from simdsl.proofs.inequalities.pairs import masses_of, ties_sums, typical_pairs
from simdsl.proofs.inequalities.special import left_by, special, usually
from simdsl.proofs.inequalities.tangents import Tangents
from simdsl.proofs.prover import Plan, Way, by, tactic

_ORDERS: dict[Operation, int] = {Op.LE: 1, Op.GE: -1}
_FEWEST_PAIRS, _MOST_SUMS, _HIGHEST_DEGREE = 10, 8, 14


@tactic("holds", cost=25)
def by_tangents_first(goal: Goal) -> Iterator[Way]:
    return _attempts(goal) if _needs_calculus(goal) else iter(())


@tactic("holds", cost=60)
def by_tangents_last(goal: Goal) -> Iterator[Way]:
    return iter(()) if _needs_calculus(goal) else _attempts(goal)


def _needs_calculus(goal: Goal) -> bool:
    """Whether it ties several sums with logarithms or higher powers, on which lemmas would spend long."""
    totals = reductions_in(goal.term)
    nodes = (node for total in totals for node in walk(total))
    is_curved = any(
        (isinstance(u.op, Function) and u.op is not SQRT) or (u.op is Op.POW and u.args[1] is not TWO)
        for u in nodes
    )
    return is_curved and len(totals) > 1 and _applies(goal) and ties_sums(goal)


def _applies(goal: Goal) -> bool:
    if goal.domain == "binary" or goal.term.is_vector or not uses_vectors(goal.term):
        return False
    is_plain = not any(u.op in (*SCANS, Op.DEFERRED, Op.VALUE) for tree in goal.trees for u in walk(tree))
    return is_plain and any(part.op in _ORDERS for part in conjuncts(goal.term))


def _attempts(goal: Goal) -> Iterator[Way]:
    with suppress(NoValue, CertificateError):
        yield from _ways(goal) if _applies(goal) else ()


def _ways(goal: Goal) -> Iterator[Way]:
    compared = [place for place, part in enumerate(conjuncts(goal.term)) if part.op in _ORDERS]
    if goal.term.op is Op.AND and compared:
        yield from _through(by(logic.parts), goal, *compared) if len(compared) == 1 else [by(logic.parts)]
    elif not (compared and _is_worth_trying(goal)):
        return
    elif step := _known_sum(goal):
        yield from _through(step, goal, 1)
    elif test := _guard(goal.term):
        yield from _by_branches(goal, test)
    elif step := _outer_kink(goal):
        yield from _through(step, goal, 1)
    else:
        if all(_is_simple(u.args[1]) for u in walk(goal.term) if u.op is Op.POW and u.args[0].reads):
            with suppress(NoValue):
                yield from Tangents(goal, *goal.term.args[:: _ORDERS[goal.term.op]]).ways()
        yield from by_norms(goal)


def _is_simple(exponent: Node) -> bool:
    """Whether polynomials in roots of that order are of a low degree."""
    return exponent.op is Op.NUMBER and sum(map(abs, exponent.value.as_integer_ratio())) <= _HIGHEST_DEGREE


def _through(step: Way, goal: Goal, place: int = 0) -> Iterator[Way]:
    """The step, with each way to one of its premises. So no side condition is proved in vain."""
    if isinstance(step, Plan):
        for way in filter(None, _ways(left_by(step, goal)[place])):
            yield step._replace(below=(*[None] * place, way))


def _is_worth_trying(goal: Goal) -> bool:
    if not 0 < sum(u.op is Op.SUM for u in reductions_in(goal.term)) <= _MOST_SUMS:
        return False
    pairs = typical_pairs(goal)
    if len(pairs.times) < _FEWEST_PAIRS:
        return False
    return bool(pairs.where(goal.term)[pairs.is_reliable(goal.term)].all())


def _known_sum(goal: Goal) -> Way:
    """A sum of multiples of x and y is a number, if the hypotheses give sum(x) and sum(y)."""
    masses = masses_of(goal)
    symbols = {v: sympy.Symbol(v.value, positive=True) for v in masses}
    for total in (u for u in reductions_in(goal.term) if u.op is Op.SUM and masses):
        with suppress(NoValue):
            term = form_at(total.args[0], symbols)
            slopes = {v: term.diff(symbol) for v, symbol in symbols.items()}
            at_zero = term.xreplace(dict.fromkeys(symbols.values(), sympy.S.Zero))
            if at_zero == 0 and all(k.is_Rational for k in slopes.values()):
                value = sum(k.p * masses[v].value / k.q for v, k in slopes.items())
                return by(logic.equals, old=total, new=number(value))
    return None


def _outer_kink(goal: Goal) -> Way:
    for kink in outside_reductions(goal.term):
        if kink.op is Op.ABS or (kink.op in (Op.MIN, Op.MAX) and len(kink.args) == 2):
            u, v = kink.args if kink.op is not Op.ABS else (-kink.args[0], kink.args[0])
            branches = (u, v) if kink.op is Op.MIN else (v, u)
            return by(logic.equals, old=kink, new=Node(Op.IF, le(u, v), *branches))
    return None


def _guard(claim: Node) -> Node | None:
    """The outermost test of the whole pair that chooses a branch."""
    tests = (node.args[0] for node in reversed(list(walk(claim))) if node.op in CHOICES)
    return next((test for test in tests if test.op in TRUTHS and not test.is_vector), None)


def _by_branches(goal: Goal, test: Node) -> Iterator[Way]:
    is_true = typical_pairs(goal).where(test)
    if is_true.any() and not is_true.all():
        yield by(logic.cases, *(by(sums.branch, known=u) for u in (test, no(test))), test=test)
        return
    order = 1 if is_true.all() else -1
    usual, rare = (test, no(test))[::order]
    for way in _through(by(sums.branch, known=usual), goal.assuming(usual)):
        yield usually(test, way, by(sums.branch, special, known=rare), order)
