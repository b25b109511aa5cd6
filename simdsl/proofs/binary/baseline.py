"""The claim that a formula's mean by chance is one number."""

from contextlib import suppress
from dataclasses import replace

from simdsl.ir.logic import eq, every, finite
from simdsl.ir.means import ONE_TABLE
from simdsl.ir.ops import Op
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D
from simdsl.ir.tree import Node, number, parameters_of
from simdsl.language.elsewhere import make_at
from simdsl.language.views import without_views
from simdsl.limits.chance import without_chance
from simdsl.proofs.binary.problem import CountProblem
from simdsl.proofs.claims import Baseline, TwoMeans
from simdsl.proofs.common.claim import XY, ZT, Claim, Use
from simdsl.proofs.common.exact import Undecided, format_value
from simdsl.proofs.common.example import CELLS, Example
from simdsl.proofs.common.replay import Counterexample, refutation, value
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.moves import side_by_side

_LONGEST_SHOWN = 120
_MEAN = "the mean by chance, E,"


def baselines(tree: Node) -> list[Node]:
    """The mean, and that for the shortest rows with both a 0 and a 1. No view changes a witness."""
    mean = Node(Op.EXPECTED, without_views(tree))
    return [mean, make_at(mean, {A: ONE, B: ZERO, C: ZERO, D: ONE})]


def constant_baseline(tree: Node) -> list[Claim]:
    mean, shortest = map(without_chance, baselines(tree))
    uses = here, there = Use(mean, name="E"), Use(shortest, name="E0")
    general = mean.args[2] if mean.op is Op.IF and mean.args[0] is ONE_TABLE else mean
    is_shown = (
        general.size < _LONGEST_SHOWN and len(str(general)) < _LONGEST_SHOWN and general.op is not Op.NUMBER
    )
    first = "E0"
    with suppress(Undecided):
        if not parameters_of(mean):
            first = f"E0 = {format_value(value(mean, Setting(), Example.of([1, 0], [1, 0])))}"
    words = (
        f"the mean by chance, E{f' = {general}' if is_shown else ''}, is finite and is always {first}, "
        "its value for two rows [1, 0]"
    )
    relation = every(eq(here.symbol, there.symbol), finite(here.symbol))
    return [Baseline(uses, relation, words=words, applies=ONE, subject=tree)]


def within_setting(found: Counterexample, setting: Setting) -> Counterexample:
    """The two rows [1, 0] show nothing if the setting leaves them out, so another table takes their place."""
    assert isinstance(found.claim, Baseline)
    subject = found.claim.subject
    mean, _ = baselines(Node(Op.DEFINED, subject, NAN) if setting.defined_only else subject)
    here = Use(without_chance(mean), name="E")
    applies = None if setting.defined_only else ONE
    anywhere = Claim((here,), ZERO, applies=applies)
    if refutation(anywhere, Example.of([1, 0], [1, 0], parameters=found.example.parameters), setting):
        return found

    def failing(claim: Claim) -> Counterexample | None:
        problem = CountProblem(claim, setting)
        return problem.find() or problem.doubted()

    first = refutation(anywhere, found.example, setting) or failing(anywhere)
    if first is None:
        return found
    is_finite = Claim((here,), finite(here.symbol), words=f"{_MEAN} is finite", applies=applies)
    if infinite := refutation(is_finite, first.example, setting):
        return infinite
    table = {count: number(first.example.entries(XY)[cell]) for count, cell in CELLS.items()}
    fixed, there = Use(without_chance(make_at(mean, table)), name="E0"), here._replace(pair=ZT)
    if not (second := failing(Claim((here, fixed), eq(here.symbol, fixed.symbol)))):
        return found
    both = side_by_side(second.example, [list(u.example.entries(XY).items()) for u in (first, second)])
    is_same = TwoMeans((here, there), eq(here.symbol, there.symbol), words=f"{_MEAN} is one number")
    return refutation(is_same, replace(both, pairs=(XY, ZT)), setting) or found
