"""The complete proof, as nested lines. Each step of the certificate is told once, or referred to."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from simdsl.checker.certificate import Checked
from simdsl.checker.claims import goal_in
from simdsl.checker.goals import Goal, Hole, Step
from simdsl.checker.questions import Question
from simdsl.checker.values import values_in
from simdsl.ir.tree import Node
from simdsl.proofs.telling.computing import Item, narrate
from simdsl.proofs.telling.notation import Notation, Words, as_text, joined
from simdsl.proofs.telling.wording import all_of, filled, said, sentence, stated

_SILENT = ("parts", "forget", "lemma", "solver", "signs")
"""The rules whose premises, or whose cases, say all."""
_TITLES = {
    "holds": "It holds",
    "fails": "It fails",
    "only_at_resolved_forms": "It holds wherever its formulas are defined as written",
    "reversed": "The orders are opposite",
    "link": "The link",
    "low": "The lower bound",
    "high": "The upper bound",
    "low is tight": "There is no better lower bound",
    "high is tight": "There is no better upper bound",
}


@dataclass(eq=False)
class Line:
    words: Words
    below: list["Line"] = field(default_factory=list)
    step: Step | None = None
    """The step whose rule it states."""
    earlier: "Line | None" = None
    """Where it was shown already."""


class Part(NamedTuple):
    """The proof of one assertion."""

    title: str
    lines: list[tuple[int, Words]]
    """With their depths."""


def complete(checked: Checked, left_out: Collection[str] = ()) -> tuple[list[Words], list[Part]]:
    """The definitions of its names, and the proofs."""
    scope = goal_in(checked.question.scope, "all").given
    proofs = {name: proof for name, proof in checked.proofs.items() if name not in left_out}
    told = {
        name: list(flattened(Teller(checked.holes).root(u, scope, _clauses(checked.question))))
        for name, u in proofs.items()
    }
    notation = Notation(checked.question, (line.words for lines in told.values() for _, line in lines))
    parts = []
    for name, lines in told.items():
        see = {line: f" See {number}." for number, (_, line) in enumerate(lines, 1)}
        shown = [(depth, (*notation(u.words), see[u.earlier] if u.earlier else "")) for depth, u in lines]
        parts.append(Part(title_of(checked, name), shown))
    return [*notation.definitions, *notation.legend], parts


def _clauses(question: Question) -> list[str]:
    """Those of a property, about the measure as it was written."""
    name = " ".join(question.names[0].split())
    name = name if name.isidentifier() else f"({name})"
    parts = question.parts if question.kind == "check" else ()
    return [name.join(re.split(r"\bS\b", as_text((part,)))) for part in parts]


def title_of(checked: Checked, name: str) -> str:
    if checked.status == "conditional" and name != "link":
        return "Under the condition it holds" if name == "holds" else "Otherwise it fails"
    return _TITLES[name]


def flattened(lines: Sequence[Line], depth: int = 0) -> Iterator[tuple[int, Line]]:
    for line in lines:
        yield depth, line
        yield from flattened(line.below, depth + 1)


class Teller:
    """For one proof."""

    def __init__(self, holes: Sequence[Hole]) -> None:
        self._holes = holes
        self._shown: dict[Goal, Line] = {}

    def root(self, proof: Step, scope: Sequence[Node], clauses: Sequence[str]) -> list[Line]:
        if proof.goal.kind == "fails":
            assumed = [u for u in proof.goal.given if u not in scope]
            return [
                *([Line(("Suppose that ", *all_of(assumed), "."))] if assumed else []),
                *self._lines(proof),
            ]
        steps = proof.below if proof.goal.kind == "all" else [proof]
        lines = [self._claimed(step, scope) for step in steps]
        for line, step, clause in zip(lines, steps, clauses, strict=False):
            if not values_in(*step.goal.terms):  # Written out, it no longer shows which clause it is.
                line.words = (f"The clause {clause}. ", *line.words)
        if len(lines) > 1:
            return lines
        below, lines[0].below = lines[0].below, []
        return [*lines, *below]

    def _claimed(self, step: Step | Hole, known: Sequence[Node]) -> Line:
        """A premise, with its proof below it; or beside it, if that takes one line."""
        claim = stated(step.goal, known)
        if isinstance(step, Hole):
            return Line((f"Hole {self._holes.index(step) + 1}, taken on trust: ", *claim, "."))
        if step.goal in self._shown:
            return Line(("Again, ", *claim, "."), earlier=self._shown[step.goal])
        return self._headed(("To show: ", *claim, "."), step)

    def _headed(self, heading: Words, step: Step) -> Line:
        line = Line(heading, list(self._lines(step)))
        if len(line.below) == 1 and not (only := line.below[0]).below:
            line = Line((*heading, " ", *only.words), [], only.step, only.earlier)
            self._shown = {goal: line if u is only else u for goal, u in self._shown.items()}
        self._shown[step.goal] = line
        return line

    def _lines(self, step: Step) -> Iterator[Line]:
        """The reader knows its goal."""
        goal = step.goal
        below = [u for u in step.below if isinstance(u, Hole) or u.rule != "assumed"]
        alike = [u for u in below if isinstance(u, Step) and _is_alike(u.goal, goal)]
        if step.rule == "solver":
            yield Line(
                (f"A solver shows this; it is hole {self._holes.index(step.holes[0]) + 1}.",), step=step
            )
            return
        if "test" in step.args and step.rule in ("cases", "branches"):
            yield from self._cases(step)
            return
        if step.rule == "signs":
            yield from _computed(narrate(step))
        elif step.rule not in _SILENT:
            yield Line(sentence(step), step=step)
        last = below[-1] if below else None
        is_only = (
            [u for u in below if isinstance(u, Step)] == [last] and last and last.goal not in self._shown
        )
        goes_on = (last in alike or is_only) and step.rule != "signs"
        aside = [u for u in below if u is not last or not goes_on]
        yield from (self._claimed(premise, goal.given) for premise in aside)
        if not below and step.below and step.rule != "signs":
            yield Line(("Nothing is left to show.",))
        if goes_on and isinstance(last, Step):
            if not _is_alike(last.goal, goal):
                yield Line(("It remains to show that ", *stated(last.goal, goal.given), "."))
            elif aside and not any(isinstance(u, Step) and _is_alike(u.goal, goal) for u in last.below):
                yield Line(("Now show that ", *stated(last.goal, last.goal.given), "."))
            yield from self._lines(last)

    def _cases(self, step: Step) -> Iterator[Line]:
        first, second = (u for u in step.below if isinstance(u, Step))
        for opening, case in (("If ", *said(step.args["test"]), ":"), first), (("Otherwise:",), second):
            changed = () if _is_alike(case.goal, step.goal) else stated(case.goal, case.goal.given)
            heading = (*opening, " to show that ", *changed, ".") if changed else opening
            earlier = self._shown.get(case.goal)
            yield Line(heading, earlier=earlier) if earlier else self._headed(heading, case)


def _computed(items: Iterable[Item]) -> Iterator[Line]:
    """A short case takes one line. Cases that read alike are told once."""
    told = set()
    for template, trees, items_below in items:
        words, below = filled(template, trees), list(_computed(items_below))
        if len(below) <= 2 and not any(line.below for line in below):
            words, below = joined([words, *(line.words for line in below)], " "), []
        if below or words not in told:
            told.add(words)
            yield Line(words, below)


def _is_alike(goal: Goal, other: Goal) -> bool:
    return (goal.kind, goal.terms, goal.parts) == (other.kind, other.terms, other.parts)
