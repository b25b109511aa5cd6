"""The short form of a proof: its main steps, in a handful of lines."""

from collections.abc import Iterator
from itertools import islice

from simdsl.checker.certificate import Checked
from simdsl.checker.goals import Step
from simdsl.proofs.telling.computing import narrate
from simdsl.proofs.telling.notation import Notation, Words, as_text, joined
from simdsl.proofs.telling.outline import title_of
from simdsl.proofs.telling.wording import filled, sentence, stated, theorem

MORE = "The complete proof is under --steps, or to_text(steps=True)."

_MOST_LINES = {"holds": 4, "reversed": 2, "only_at_resolved_forms": 1, "fails": 0, "link": 0}
_LONGEST, _MOST_NODES = 300, 150
_ROUTINE = (
    *("parts", "assumed", "cases", "branches", "lemma", "forget", "equals", "resolve", "solver"),
    *("inherited", "has_terms", "any_objects"),
)


def summary(checked: Checked) -> tuple[str, ...]:
    """A counterexample tells its own story, so the proof that a claim fails is left out."""

    def fits(words: Words) -> bool:
        if any(part.size > _MOST_NODES for part in words if not isinstance(part, str)):
            return False
        return len(as_text(Notation(checked.question, [words], letter="")(words))) <= _LONGEST

    lines: list[Words] = []
    for name, proof in checked.proofs.items():
        opening = () if name == "holds" and checked.status == "proved" else (f"{title_of(checked, name)}. ",)
        known = proof.goal.parts[0] if proof.goal.kind == "all" and len(proof.below) == 1 else proof.goal
        for step in _main_steps(proof, _MOST_LINES.get(name, 1)):
            claim = stated(step.goal, step.goal.given)
            is_known = step.goal.kind == "fails" or claim == stated(known, known.given)
            to_show = () if is_known else ("To show: ", *claim, ". ")
            if words := next(filter(fits, ((*to_show, *u) for u in _tellings(step))), None):
                lines.append((*opening, *words))
                opening, known = (), step.goal
    notation = Notation(checked.question, lines, letter="")
    named = [words for words in notation.lettered if fits(words)]
    legend = [("Here ", *joined(named, ", ", " and "), ".")] if named else []
    return (*map(as_text, (*legend, *map(notation, lines))), MORE)


def _main_steps(proof: Step, most: int) -> list[Step]:
    """The first use of each rule, in the proof's order. Named theorems go before computations."""
    steps, stack = dict[Step, None](), [proof]
    while stack:
        if (step := stack.pop()) not in steps:
            steps[step] = None
            stack += [u for u in reversed(step.below) if isinstance(u, Step)]
    main = [step for step in steps if step.rule not in _ROUTINE] or list(steps)[-1:]
    if {step.rule for step in main} != {"signs"}:
        main = list({step.rule: step for step in reversed(main)}.values())[::-1]
    ranked = sorted(main, key=lambda u: (u.rule == "signs", u.goal.kind == "holds", not theorem(u.rule)))
    return [step for step in steps if step in ranked[:most]]


def _tellings(step: Step) -> Iterator[Words]:
    """Ever shorter."""
    if step.rule == "signs":
        path, items = [], list(islice(narrate(step), 2))
        has_others = False
        while items:
            has_others |= len(items) > 1
            template, trees, items = items[0]
            path.append(filled(template, trees))
        yield (*joined(path, " "), " The other cases are computed likewise." if has_others else "")
    yield sentence(step)
