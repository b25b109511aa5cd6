"""The verdicts on psd, triangle and metric."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from simdsl.checker.setting import Setting
from simdsl.ir.logic import le
from simdsl.ir.tree import Node
from simdsl.proofs.numeric.deciding import Question, decide, proved
from simdsl.proofs.numeric.laws import Failure, Law, slot, told
from simdsl.proofs.numeric.pair_claims import law_holds, separating, symmetric
from simdsl.proofs.psd import definite, gram, triangle
from simdsl.proofs.psd.rules import first_of
from simdsl.proofs.verdict import Offer, Verdict

_IN_A_ROW = np.array([[0], [1], [2]]), np.ones(1)


def check_psd(tree: Node, setting: Setting, offer: Offer) -> Verdict:
    def prove(trees: Sequence[Node], setting: Setting) -> Verdict | None:
        coverings = definite.coverings(setting, trees[0])
        steps = first_of(definite.psd(pairs.setting.resolved(trees[0]), pairs) for pairs in coverings)
        return proved(None if steps is None else steps or ["It is constant, and not negative."])

    local = Failure(gram.quadratic_form(tree, (1, -2, 1)), *_IN_A_ROW)
    return decide(Question([tree], prove, partial(gram.hunt, tree), local), setting, offer)


def check_triangle(tree: Node, setting: Setting, offer: Offer, *, metric: bool) -> Verdict:
    def pair_laws(tree: Node) -> list[Law]:
        return [separating(tree), symmetric(tree)] * metric

    def prove(trees: Sequence[Node], setting: Setting) -> Verdict | None:
        steps = triangle.prove(trees[0], setting)
        if steps is None or any(law_holds(law, setting) is None for law in pair_laws(trees[0])):
            return None
        return proved(steps + ["Z3 shows that it is symmetric, and 0 exactly for x = y."] * metric)

    inequality = Law(
        tuple((tree, pair) for pair in ((0, 2), (0, 1), (1, 2))),
        le(slot(0), slot(1) + slot(2)),
        told("It is {0} from x to z, but {1} from x to y and {2} from y to z."),
    )
    hunt = partial(gram.hunt_detours, pair_laws(tree), inequality)
    return decide(Question([tree], prove, hunt, Failure(inequality, *_IN_A_ROW)), setting, offer)
