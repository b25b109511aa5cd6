"""Proofs to the JSON that `checker.steps` reads."""

import json
from typing import Any

from simdsl.checker.goals import Step
from simdsl.checker.values import written
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node


class Writer:
    """Equal terms, and equal steps, are written once."""

    def __init__(self) -> None:
        self.terms: list[Any] = []
        self.steps: list[Any] = []
        self._places: dict[object, int] = {}

    def step(self, step: Step) -> int:
        if step not in self._places:
            args = {name: self._argument(given) for name, given in step.args.items()}
            proofs = [self.step(premise) for premise in step.below if isinstance(premise, Step)]
            record = {key: u for key, u in {"rule": step.rule, "with": args, "from": proofs}.items() if u}
            self._places[step] = self._places.setdefault(json.dumps(record), len(self.steps))
            if self._places[step] == len(self.steps):
                self.steps.append(record)
        return self._places[step]

    def term(self, node: Node) -> int:
        if node not in self._places:
            self.terms.append(self._record(node))
            self._places[node] = len(self.terms) - 1
        return self._places[node]

    def _record(self, node: Node) -> list[Any]:
        if node.op in (Op.NUMBER, Op.VARIABLE, Op.PARAMETER):
            return [str(node.op), str(node.value)]
        if node.op in (Op.AT, Op.VIEW):
            return ["formula", str(node)]
        if node.op is Op.VALUE:
            formula, runs = written(node)
            return ["value", self.term(formula), *(self.term(part) for run in runs for part in run)]
        return [str(node.op), *map(self.term, node.args)]

    def _argument(self, given: Any) -> Any:
        if isinstance(given, list | tuple) and all(isinstance(part, Node) for part in given):
            return list(map(self.term, given))
        return self.term(given) if isinstance(given, Node) else given
