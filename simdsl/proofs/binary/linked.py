"""Equivalence from a link: S2 = f(S1) on every table, and f is strictly monotone wherever S1 can be.

f may depend on n and on the fixed object's size, which the pairs that are compared share. This needs one
table where the direct claim needs two.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy

from simdsl.checker.claim import XY, Claim, Fixed, Use
from simdsl.checker.setting import Setting
from simdsl.ir.logic import eq, every, gt, implies, le, lt
from simdsl.ir.sympy_form import Expr, to_sympy
from simdsl.ir.tree import INF, ONE, ZERO, N, Node, substitute, variable, without_defined
from simdsl.proofs.binary.layouts import PAIR
from simdsl.proofs.binary.links import SIZE, S, find_link, names_clash, on_table
from simdsl.proofs.binary.parameters import parameter_unknowns, premises, samples
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import SameOrder
from simdsl.proofs.falsify.trial_tables import on_tables, standard_tables
from simdsl.proofs.inversion import simplified
from simdsl.proofs.numeric import transforms
from simdsl.proofs.numeric.common_core import link_between
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.signs.proof import is_proved
from simdsl.proofs.signs.region import Unknowns
from simdsl.proofs.verdict import Verdict

_RANGES = ((ZERO, ONE), (-ONE, ONE), (ZERO, N), (ZERO, INF), (-INF, INF))
_EFFORT = 600


def through_link(claim: SameOrder, setting: Setting) -> Verdict | None:
    (first, second), given = claim.measures, parameter_unknowns(setting, claim.trees)
    link = find_link(first, second, claim.fixed, setting, given)
    if link is None or (ends := _likely_range(first, setting, given)) is None:
        return None
    identity = _identity(first, second, link, claim.fixed)
    (low, high), value = (substitute(end, PAIR.table(XY)) for end in ends), identity.symbols[0]
    relation = every(identity.relation, le(low, value), le(value, high), lt(abs(value), INF))
    if not (
        _is_monotone(link, *ends, claim.direction, setting, given) and _holds(identity, relation, setting)
    ):
        return None
    forms = "" if setting.defined_only else ", resolved forms included"
    span = f"{'(' if ends[0] is -INF else '['}{ends[0]}, {ends[1]}{')' if ends[1] is INF else ']'}"
    steps = (
        f"Let f(s) = {link}. On every table{forms}, the second formula less f of the first cancels to 0.",
        f"The first lies in {span}, and there f {'rises' if claim.direction > 0 else 'falls'} strictly: "
        "f(s2) - f(s) has that one sign for all s < s2.",
    )
    return Verdict("proved", steps, link=None if names_clash(given) else _for_reading(link))


def with_link(verdict: Verdict, claim: SameOrder, setting: Setting) -> Verdict:
    """A proof by cases gives no link, so one is looked for."""
    link, notes, given = verdict.link, [], parameter_unknowns(setting, claim.trees)
    if link is None:
        if names_clash(given) or (link := _proved_link(*claim.measures, claim.fixed, setting, given)) is None:
            return verdict
        notes.append("The link is proved on every table where the first formula is finite.")
    if SIZE.value in map(str, link.free_symbols):
        notes.insert(0, f"In the link, size is the number of ones in {claim.fixed}.")
    return replace(verdict, link=link, steps=(*verdict.steps, *notes))


def _proved_link(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Expr | None:
    """The second formula as a function of the first, wherever that is finite."""

    def holds_where_finite(identity: Claim, place: int) -> bool:
        return _holds(identity, implies(lt(abs(identity.symbols[place]), INF), identity.relation), setting)

    for link in _guesses(first, second, fixed, setting, given):
        if holds_where_finite(_identity(first, second, link, fixed), 0):
            return _for_reading(link)
    # A function may not be seen to cancel its inverse. Then write the first in the second, and undo that.
    for back in _guesses(second, first, fixed, setting, given):
        if holds_where_finite(_identity(second, first, back, fixed), 1):
            pairs = LemmaProver.of(setting, value := setting.resolved(second))
            interval = transforms.enclosure(pairs, value)
            undone = link_between(substitute(back, {S: transforms.S}), transforms.S, interval, pairs)
            if undone is not None:
                return undone
    return None


def _for_reading(link: Node) -> Expr:
    """A rational or algebraic link is factored already."""
    return simplified(expr) if (expr := to_sympy(link)).atoms(sympy.Function) else expr


def _guesses(first: Node, second: Node, fixed: Fixed, setting: Setting, given: Unknowns) -> Iterator[Node]:
    """The second guess keeps the second formula's functions as written, so that they cancel in a proof."""
    if link := find_link(first, second, fixed, setting, given):
        yield link
    core = transforms.cores(second)[-1]
    if core is not second and (inner := find_link(first, core, fixed, setting, given)):
        yield without_defined(substitute(second, {core: inner}))


def _identity(first: Node, second: Node, link: Node, fixed: Fixed) -> Claim:
    uses = one, other = Use(first, name="S1"), Use(second, name="S2")
    linked = substitute(substitute(on_table(link, fixed), PAIR.table(XY)), {S: one.symbol})
    return Claim(uses, eq(other.symbol, linked))


def _holds(identity: Claim, relation: Node, setting: Setting) -> bool:
    return CountProblem(replace(identity, relation=relation), setting).is_proved(_EFFORT)


def _likely_range(tree: Node, setting: Setting, given: Unknowns) -> tuple[Node, Node] | None:
    rows = standard_tables()
    for values in samples(setting, given)[:1]:
        scores = on_tables(tree, rows, setting, values)
        for ends in _RANGES:
            low, high = (on_tables(end, rows, Setting(), {}) for end in ends)
            if not (np.isinf(scores) | (scores < low - 1e-9) | (scores > high + 1e-9)).any():
                return ends
    return None


def _is_monotone(
    link: Node, low: Node, high: Node, direction: int, setting: Setting, given: Unknowns
) -> bool:
    """Two points cut the range into lengths u, v > 0 and w."""
    amounts = u, v, w = tuple(map(variable, "uvw"))
    rest = variable("rest")
    if high is INF:
        points = [u - w, u + v - w] if low is -INF else [low + u, low + u + v]
    else:
        points = [low + (high - low) * part / (u + v + w) for part in (u, u + v)]
    before, after = (substitute(substitute(link, {S: point}), {N: SIZE + rest}) for point in points)
    unknowns = replace(given, counts=(SIZE, rest), amounts=amounts, nonempty=((v,), (SIZE, rest)))
    ordered = (lt if direction > 0 else gt)(before, after)
    return is_proved(implies(premises(setting), ordered), unknowns, _EFFORT)
