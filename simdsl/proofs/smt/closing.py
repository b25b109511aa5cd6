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
from simdsl.proofs.smt.solver import Method, Satisfiability, add_axioms, answer, unsat_core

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
        self.signs = {u: found[0] for u in goal.given if (found := self._compared(u))}
        """Those hypotheses, each with its unknown."""
        for hypothesis, unknown in self.signs.items():
            test = hypothesis.args[0] if hypothesis.op is Op.NOT else hypothesis
            self._kinds[unknown] = [
                kind
                for kind in self._kinds.get(unknown, _KINDS)
                if by_meaning(test.op, [_LANDMARKS.get(u, kind) for u in test.args]) == (test is hypothesis)
            ]

    def _compared(self, hypothesis: Node) -> list[Node]:
        test = hypothesis.args[0] if hypothesis.op is Op.NOT else hypothesis
        sides = [u for u in dict.fromkeys(test.args) if u not in _LANDMARKS]
        return sides if test.op in COMPARISONS and len(sides) == 1 and self.is_unknown(sides[0]) else []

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
    return answer(_encoded(goal, wholeness, opaque, marks, lean), methods)


def needed(goal: Goal, opaque: Collection[Node] = (), marks: Sequence[Node] = ()) -> list[Node] | None:
    """Hypotheses that, with those on signs, are enough for Z3. None if it does not soon find any."""
    switches: dict[Node, str] = {}
    encoding = _encoded(goal, "gapped", opaque, marks, False, switches)
    core = unsat_core(encoding.lines, list(switches.values()))
    return None if core is None else [u for u, switch in switches.items() if switch in core]


def _encoded(
    goal: Goal,
    wholeness: Wholeness,
    opaque: Collection[Node],
    marks: Sequence[Node],
    lean: bool,
    switches: dict[Node, str] | None = None,
) -> Encoding:
    facts = Stated(goal, opaque)
    encoding = Encoding(facts, opaque=opaque)
    encoding.require(facts.simplified(no(goal.term)))
    for part in goal.given:
        if part in facts.signs:
            encoding.require(part)
        elif switches is None:
            encoding.require(facts.simplified(part))
        else:
            encoding.require(facts.simplified(part), switches.setdefault(part, encoding.declare("Bool")))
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
    return encoding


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
