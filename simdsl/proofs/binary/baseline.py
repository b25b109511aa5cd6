"""The claim that a formula's mean by chance is one number."""

from contextlib import suppress

from simdsl.ir.logic import eq, every, finite
from simdsl.ir.means import ONE_TABLE
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, A, B, C, D
from simdsl.ir.tree import Node, parameters_of
from simdsl.language.elsewhere import make_at
from simdsl.language.views import without_views
from simdsl.limits.chance import without_chance
from simdsl.proofs.claims import Baseline
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.exact import Undecided, format_value
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.replay import value
from simdsl.proofs.common.setting import Setting

_LONGEST_SHOWN = 120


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
