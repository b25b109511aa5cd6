"""Proofs as JSON, and their replay. Nothing in a certificate is executed: it only names rules and terms.

`terms` lists trees, and `steps` lists uses of rules. Each refers to earlier ones by their places.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from simdsl.checker.budget import require, spend
from simdsl.checker.goals import RULES, Goal, Hole, Step
from simdsl.checker.values import Run, own, written
from simdsl.ir.constants import bits
from simdsl.ir.functions import FUNCTIONS
from simdsl.ir.ops import ARITHMETIC, CHANCES, JUMPS, MANY, REDUCTIONS, SCANS, Op
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.tree import Node, fold, number, walk

MOST_TERMS, MOST_STEPS, MOST_LEVELS, MOST_NODES = 200_000, 20_000, 400, 2_000_000

_OPS = {
    str(op): Op(str(op))
    for op in (*ARITHMETIC, *JUMPS, *REDUCTIONS, *SCANS, *CHANCES, Op.PI, Op.INF, Op.NAN, Op.DEFINED)
}
_LEAVES = {
    "number": r"-?\d{1,4000}(/[1-9]\d{0,3999})?",
    "variable": r"[a-vz]\w{0,20}|[xy]",
    "parameter": ".{1,99}",
}
_UNWRITTEN = (Op.DEFINED, Op.AT, Op.VIEW, Op.EXPECTED, Op.ADJUSTED)


Replays = dict[tuple[object, ...], tuple[list[Goal | Hole], int]]
"""For a rule with its goal and arguments: what it leaves to prove, and the work that this took."""


class Reader:
    """It replays the steps of one certificate."""

    def __init__(self, terms: list[Any], steps: list[Any], replays: Replays) -> None:
        require(len(terms) <= MOST_TERMS and len(steps) <= MOST_STEPS, "It has too many terms or steps.")
        self._terms, self._steps, self._replays = terms, steps, replays
        self._nodes: dict[int, Node] = {}
        self._checked: dict[tuple[int, Goal], Step] = {}
        self._formulas: dict[Node, None] = {}
        make_room_for(MOST_LEVELS)

    @property
    def has_read_all(self) -> bool:
        steps = {place for place, _ in self._checked}
        return (len(steps), len(self._nodes)) == (len(self._steps), len(self._terms))

    def check(self, goal: Goal, place: int, depth: int = 0) -> Step:
        if (place, goal) not in self._checked:
            require(depth < MOST_LEVELS, "Its steps are nested too deeply.")
            nodes = [node for tree in goal.trees for node in walk(tree)]
            spend(200 + 10 * len(nodes) + sum(map(length, goal.trees)))
            self._formulas |= {written(node)[0]: None for node in nodes if node.op is Op.VALUE}
            step = self._steps[_earlier(place, len(self._steps))]
            require(step["rule"] in RULES, f"There is no rule {step['rule']!r:.40}.")
            rule = RULES[step["rule"]]
            args = {
                name: self._argument(name, rule.types[name], u) for name, u in step.get("with", {}).items()
            }
            premises, proofs = self._premises(step["rule"], goal, args), list(step.get("from", ()))
            spend(sum(10 * length(tree) for u in premises if isinstance(u, Hole) for tree in u.goal.trees))
            needed = sum(isinstance(u, Goal) for u in premises)
            require(
                len(proofs) == needed, f"The rule {step['rule']} leaves {needed} goals, not {len(proofs)}."
            )
            below = tuple(
                u if isinstance(u, Hole) else self.check(u, _earlier(proofs.pop(0), place), depth + 1)
                for u in premises
            )
            self._checked[place, goal] = Step(goal, step["rule"], args, below)
        return self._checked[place, goal]

    def _premises(self, name: str, goal: Goal, args: dict[str, Any]) -> list[Goal | Hole]:
        types = RULES[name].types
        exact = (
            tuple(u) if types[k] == list[Node] else u if types[k] is Node else repr(u)
            for k, u in args.items()
        )
        if (key := (name, goal, *args, *exact)) in self._replays:
            spend(self._replays[key][1])
        else:
            before = spend(0)
            self._replays[key] = RULES[name].premises(goal, args), before - spend(0)
        return self._replays[key][0]

    def _argument(self, name: str, kind: Any, given: Any) -> Any:
        if kind is not Node and kind != list[Node]:
            require(kind is Any or type(given) is kind, f"The argument {name} has the wrong type.")
            return given
        trees = [self.term(place) for place in ([given] if kind is Node else given)]
        spend(sum(map(length, trees)))
        is_plain = all(node.op not in _UNWRITTEN for tree in trees for node in walk(tree))
        require(is_plain or name.startswith("formula"), f"The argument {name} is no plain term.")
        return trees[0] if kind is Node else trees

    def term(self, place: int, depth: int = 0) -> Node:
        if _earlier(place, len(self._terms)) not in self._nodes:
            require(depth < MOST_LEVELS, "A term in it is nested too deeply.")
            name, *rest = self._terms[place]
            if name in _LEAVES:
                [text] = rest
                require(re.fullmatch(_LEAVES[name], text), f"A {name} in it is misspelt.")
                node = number(Fraction(text)) if name == "number" else Node(Op(name), value=text)
            elif name == "formula":
                node = self._formula(*rest)
            else:
                node = _applied(name, [self.term(_earlier(u, place), depth + 1) for u in rest])
            require(node.size <= MOST_NODES and node.depth <= MOST_LEVELS, "A term in it is too large.")
            self._nodes[place] = node
        return self._nodes[place]

    def _formula(self, text: str) -> Node:
        """Views and the like cannot be spelt out, but only picked from the formulas of the claim."""
        parts = (part for formula in self._formulas for part in _parts(formula))
        found = next((part for part in parts if part.op in _UNWRITTEN and str(part) == text), None)
        require(found, "It names a formula that is not in its claim.")
        assert found
        return found


@lru_cache(maxsize=1024)
def length(tree: Node) -> int:
    """Its nodes as it is printed: with each formula and number written out, wherever it recurs."""

    def step(node: Node, args: list[int]) -> int:
        if node.op in (Op.VALUE, Op.BODY):
            args.append(length(written(node)[0] if node.args else node.value.tree))
        digits = (
            bits(node.value) // 3 if node.op is Op.NUMBER else len(node.value) if node.op in _LEAVES else 0
        )
        require((total := 1 + digits // 10 + sum(args)) <= MOST_NODES, "A term in it is too large.")
        return total

    return fold(tree, step)


def _parts(formula: Node) -> Iterator[Node]:
    for node in walk(formula):
        spend(node.size)
        yield from _parts(node.value.tree) if node.op is Op.BODY else [node]


def _earlier(place: Any, end: int) -> int:
    require(
        type(place) is int and 0 <= place < end, "It refers to a term or step that does not come earlier."
    )
    return int(place)


def _applied(name: str, args: list[Node]) -> Node:
    if name == "value":
        formula, *rest = args
        spend(5 * length(formula))
        is_closed = formula.reads <= set("abcdnxy") and all(u.op is not Op.VALUE for u in walk(formula))
        require(is_closed and not formula.is_vector and rest and len(rest) % 3 == 0, "A value is misspelt.")
        runs = [Run(*rest[place : place + 3]) for place in range(0, len(rest), 3)]
        require(not any(run.times.is_vector for run in runs), "A run has one length.")
        return own(formula, tuple(runs))
    require(name in FUNCTIONS or name in _OPS, f"There is no operation {name!r:.40}.")
    arity = 1 if name in FUNCTIONS or name == "rank" else _OPS[name].arity
    require(args if arity == MANY else len(args) == arity, f"{name} has the wrong number of operands.")
    require(name not in SCANS or args[0].is_vector, "rank and cumsum run along a vector.")
    return Node(FUNCTIONS.get(name) or _OPS[name], *args)
