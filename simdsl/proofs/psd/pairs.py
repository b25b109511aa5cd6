"""The pairs that a goal speaks of, as a sample of floats sees them. All that it says is a guess."""

from __future__ import annotations

from functools import cached_property

from simdsl.checker.goals import Goal
from simdsl.checker.values import on_runs, written
from simdsl.ir.logic import eq, every, implies, no
from simdsl.ir.ops import CHOICES, REDUCTIONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, fold, substitute
from simdsl.proofs.falsify.sampler import Array
from simdsl.proofs.falsify.trials import survey, typical
from simdsl.proofs.goals import pruning_setting


class Pairs:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.setting = goal, pruning_setting(goal)
        self.sample, self.facts = survey(self.setting), self.setting.facts

    def where(self, *conditions: Node) -> Pairs:
        return Pairs(self.goal.assuming(*conditions))

    def plain(self, term: Node, *, takes_limits: bool = False) -> Node:
        """With resolved forms for written formulas, and without the parameters that equations fix."""

        def step(node: Node, args: list[Node]) -> Node:
            node = node.with_args(*args)
            if node.op is Op.VALUE:
                formula, runs = written(node)
                if takes_limits and formula.op is Op.DEFINED:
                    formula = formula.args[0]
                return on_runs(self.setting.resolved(formula), runs)
            is_share = node.op is Op.IF and args[1] is ZERO and args[2].op is Op.MUL
            if is_share and args[0] is eq(args[2].args[0], 0) and self.facts(args[2]).is_finite:
                return args[2]  # As a sum over runs has them.
            return node

        term = fold(term, step)
        for name, value in (u.args for u in self.setting.conditions if u.op is Op.EQ):
            if name.op is Op.PARAMETER and value.op in (Op.PARAMETER, Op.NUMBER):
                term = substitute(term, {name: value})
        return simplify(term, self.facts) if self.goal.domain == "binary" else term

    @cached_property
    def given(self) -> Node:
        return every(*map(self.plain, self.goal.given))

    @cached_property
    def rows(self) -> Array:
        """Which pairs of the sample meet the hypotheses, but for those about one position."""
        whole = (self.plain(u) for u in self.goal.given if not u.is_vector)
        return self.sample.where(every(*whole))

    def seems(self, claim: Node) -> bool:
        """Of a claim without written formulas."""
        truths = self.sample.where(implies(self.given, claim) if self.given.is_vector else claim)
        return bool(truths[self.rows & self.sample.is_reliable(claim)].all())

    def generic(self, tree: Node) -> Node:
        """Without the branches that only special pairs, or special entries, take."""
        sample = typical(self.setting)

        def step(node: Node, args: list[Node]) -> Node:
            if node.op in CHOICES and (test := node.args[0]).reads:
                for arm, condition in ((args[1], test), (args[2], no(test))):
                    if sample.where(condition).all():
                        return arm
            return node.with_args(*args or node.args)

        return fold(tree, step, stop=lambda node: node.op in REDUCTIONS)
