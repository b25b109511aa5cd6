"""A plain goal as an SMT problem, which has no solution if the goal holds.

Of a sum or an extreme, Z3 is told only what the hypotheses say.
"""

import math
from collections.abc import Collection, Sequence
from typing import Literal

from simdsl.checker import logic
from simdsl.checker.goals import Goal
from simdsl.checker.values import values_in
from simdsl.ir.facts import ANY, NONNEGATIVE, NULL, POSITIVE, Fact, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.logic import eq, le, no, some
from simdsl.ir.ops import COMPARISONS, REDUCTIONS, SCANS, Op
from simdsl.ir.simplify import TOTAL, build
from simdsl.ir.symbols import INF, ZERO, N, X, Y, uses_counts
from simdsl.ir.tree import Node, fold, walk
from simdsl.proofs.prover import Plan, by
from simdsl.proofs.smt.encoding import Encoding
from simdsl.proofs.smt.solver import Method, Satisfiability, add_axioms, answer

Wholeness = Literal["real", "gapped", "whole"]
"""What Z3 is told of whole variables: that they are not negative; that none lies in (0, 1); all."""

_LANDMARKS = {-INF: -math.inf, ZERO: 0.0, INF: math.inf}
_KINDS = (-math.inf, -1.0, 0.0, 1.0, math.inf, math.nan)
_EFFORT = 1_500_000
_THOROUGH: dict[Wholeness, Sequence[Method]] = {
    "real": [("qfnra-nlsat", _EFFORT), ("smt", _EFFORT // 10)],
    "gapped": [("qfnra-nlsat", _EFFORT)],
    "whole": [("QF_NIRA", _EFFORT // 10)],
}


class Stated(Facts):
    """What follows from the domain, and from hypotheses that compare one unknown with 0 or an infinity."""

    def __init__(self, goal: Goal, opaque: Collection[Node] = ()) -> None:
        super().__init__(overflow=False)
        self._opaque, self._domain = opaque, goal.domain
        self._kinds: dict[Node, list[float]] = {}
        for hypothesis in goal.given:
            test = hypothesis.args[0] if hypothesis.op is Op.NOT else hypothesis
            sides = set(test.args) - _LANDMARKS.keys()
            if test.op in COMPARISONS and len(sides) == 1 and self.is_unknown(unknown := sides.pop()):
                self._kinds[unknown] = [
                    kind
                    for kind in self._kinds.get(unknown, _KINDS)
                    if by_meaning(test.op, [_LANDMARKS.get(u, kind) for u in test.args])
                    == (test is hypothesis)
                ]

    @property
    def unknowns(self) -> list[Node]:
        """Those that a hypothesis compares so."""
        return list(self._kinds)

    def is_unknown(self, node: Node) -> bool:
        return node.op in (Op.VARIABLE, Op.PARAMETER, *REDUCTIONS, *SCANS) or node in self._opaque

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if self.is_unknown(node) else node.args

    def apply(self, node: Node, args: list[Fact]) -> Fact:
        if not self.is_unknown(node):
            return super().apply(node, args)
        kinds, allowed = self._kinds.get(node, _KINDS), ANY
        if node.op is Op.VARIABLE and not (node.is_vector and self._domain == "real"):
            allowed = POSITIVE if node is N else NONNEGATIVE
        signs = allowed & {(u > 0) - (u < 0) for u in kinds if not math.isnan(u)} or allowed
        return Fact(signs, *(bool(node.args) and any(map(test, kinds)) for test in (math.isinf, math.isnan)))

    def simplified(self, tree: Node) -> Node:
        """Outside the unknowns, which must stay recognisable."""

        def step(node: Node, args: list[Node]) -> Node:
            if args:
                return build(node.op, *args, facts=self)
            return ZERO if node in (X, Y) and self(node).signs == NULL else node

        return fold(tree, step, self.is_unknown)


def ask(
    goal: Goal,
    methods: Sequence[Method] = (),
    wholeness: Wholeness = "gapped",
    opaque: Collection[Node] = (),
    *,
    marks: Sequence[Node] = (),
    lean: bool = False,
) -> Satisfiability:
    """Look for numbers that break the goal.

    The parts in `opaque` are taken as unknown numbers too. `marks` are further calls to state axioms of.
    """
    facts = Stated(goal, opaque)
    encoding = Encoding(facts, opaque=opaque)
    for part in (no(goal.term), *goal.given):
        encoding.require(facts.simplified(part))
    for mark in marks:
        encoding(mark)
    if goal.domain == "binary" and any(map(uses_counts, encoding.unknowns)):
        encoding.require(eq(TOTAL, N))
    for u in [u for u in encoding.unknowns if u.op is Op.VARIABLE]:
        if u is N or (u.is_vector and goal.domain == "binary"):
            encoding.require(le(1, N) if u is N else some(eq(u, 0), eq(u, 1)))
        elif wholeness == "real" or (u.is_vector and goal.domain != "counts"):
            continue
        elif wholeness == "gapped":
            encoding.require(some(eq(u, 0), le(1, u)))
        else:
            encoding.require_text(f"(= {encoding(u).real} (to_real {encoding.declare('Int')}))")
    add_axioms(encoding, lean=lean)
    return answer(encoding, methods)


def thoroughly(goal: Goal) -> Satisfiability:
    """With more effort, and more knowledge of whole numbers for as long as a solution turns up."""
    nodes = {node for tree in goal.trees for node in walk(tree)}
    calls = sum(isinstance(u.op, Function) and u.op is not SQRT for u in nodes)
    has_whole = any(u.op is Op.VARIABLE and (not u.is_vector or goal.domain == "counts") for u in nodes)
    found = Satisfiability()
    for wholeness, methods in _THOROUGH.items():
        latest = ask(goal, methods, wholeness, lean=calls > 1)
        found = latest if latest.problem or latest.model is not None else found
        if latest.model is None or not has_whole:
            break
    return found


def by_solver(goal: Goal) -> Plan | None:
    problem = "" if values_in(*goal.trees) else thoroughly(goal).problem
    return by(logic.solver, problem=problem) if problem else None
