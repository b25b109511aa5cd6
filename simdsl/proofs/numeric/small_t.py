"""What holds for all small t, where leading terms do not show it."""

from simdsl.checker.goals import Goal
from simdsl.ir.tree import Node
from simdsl.proofs.prover import Way, prove


def by_margin(unit: Node, goal: Goal) -> Way:
    return prove(goal)
