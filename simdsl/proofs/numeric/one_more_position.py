"""What one more position does to a formula: 1 in both vectors, in only one, or in neither."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from simdsl.checker.example import CELLS
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import A, B, C, D, N, Node, at_entry, fold, number
from simdsl.proofs.falsify.trial_parameters import Assignment
from simdsl.proofs.falsify.trial_vectors import searches
from simdsl.proofs.numeric.argument import argued
from simdsl.proofs.numeric.deciding import Question, decide, proved
from simdsl.proofs.numeric.laws import Failure, Hunt, Law, failures, slot, told
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.verdict import Offer, Verdict

CHANGES = {"monotone": ((A, Op.GE), (B, Op.LE), (C, Op.LE)), "ignores_d": ((D, Op.EQ),)}
"""The kinds of position, and how the new value must compare with the old."""


def check(tree: Node, name: str, setting: Setting, offer: Offer) -> Verdict:
    def prove(trees: Sequence[Node], setting: Setting) -> Verdict | None:
        value = setting.resolved(trees[0])
        steps = ["One more position adds its term to each sum or extreme, and 1 to n."]
        for count, op in CHANGES[name]:
            longer = _lengthened(value, *map(number, CELLS[count]))
            pairs = LemmaProver.of(setting, value, longer)
            if (found := argued(pairs, defined(value), Node(op, longer, value))) is None:
                return None
            steps += found
        return proved(steps)

    return decide(Question([tree], prove, partial(_hunt, tree, name)), setting, offer)


def _lengthened(resolved: Node, x: Node, y: Node) -> Node:
    def step(node: Node, args: list[Node]) -> Node:
        rebuilt = node.with_args(*args)
        if node.op in REDUCTIONS:
            return Node(
                Op.ADD if node.op is Op.SUM else REDUCTIONS[node.op], rebuilt, at_entry(args[0], x, y)
            )
        return N + 1 if node is N else rebuilt

    return fold(resolved, step)


def _hunt(tree: Node, name: str, setting: Setting) -> Hunt:
    def hunt(assignment: Assignment, thorough: bool) -> Iterator[Failure]:
        for entries, times, wild in searches(setting.domain, 2, thorough):
            for count, op in CHANGES[name]:
                story = told(f"It is {{0}} at (x, y), and {{1}} with one more position {CELLS[count]}.")
                law = Law(((tree, (0, 1)), (tree, (2, 3))), Node(op, slot(1), slot(0)), story)
                added = np.broadcast_to(
                    np.reshape([np.nan, np.nan, *CELLS[count]], (4, 1)), (len(times), 4, 1)
                )
                longer = np.concatenate([np.tile(entries, (1, 2, 1)), added], axis=2)
                more = np.pad(times, ((0, 0), (0, 1)), constant_values=1)
                yield from failures(law, longer, more, assignment, setting, thorough=wild)

    return hunt
