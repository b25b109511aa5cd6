"""The short form of a proof: its main steps, in a handful of lines."""

from collections.abc import Iterator

from simdsl.checker.certificate import Checked
from simdsl.checker.goals import Step
from simdsl.proofs.telling.notation import Notation, Words, as_text, joined
from simdsl.proofs.telling.outline import title_of
from simdsl.proofs.telling.wording import filled, sentence, stated, theorem

MORE = "The complete proof is under --steps, or to_text(steps=True)."

_MOST_LINES = {"holds": 4, "reversed": 2, "only_at_resolved_forms": 1, "fails": 0, "link": 0}
_LONGEST, _MOST_NODES = 190, 120
_LOGIC = ("parts", "assumed", "cases", "branches", "lemma", "forget", "equals", "resolve", "solver")


def summary(checked: Checked) -> tuple[str, ...]:
    """A counterexample tells its own story, so the proof that a claim fails is left out."""

    def fits(words: Words) -> bool:
        if any(part.size > _MOST_NODES for part in words if not isinstance(part, str)):
            return False
        return len(as_text(Notation(checked.question, [words], abbreviates=False)(words))) <= _LONGEST

    lines: list[Words] = []
    for name, proof in checked.proofs.items():
        told = (next(filter(fits, _tellings(step)), ()) for step in _main_steps(proof))
        main = [words for _, words in zip(range(_MOST_LINES.get(name, 1)), filter(None, told), strict=False)]
        if checked.status != "proved" or name != "holds":
            main[:1] = [(f"{title_of(checked, name)}. ", *words) for words in main[:1]]
        lines += main
    notation = Notation(checked.question, lines, abbreviates=False)
    named = [words for words in notation.lettered if fits(words)]
    opening = [("Here ", *joined(named, ", ", " and "), ".")] if named else []
    return (*map(as_text, (*opening, *map(notation, lines))), MORE)


def _main_steps(proof: Step) -> list[Step]:
    """The first use of each rule. Theorems on more than one pair come first, and computations last."""
    steps, seen, firsts = [proof], {proof}, dict[str, Step]()
    for step in steps:
        firsts.setdefault(step.rule, step)
        steps += (new := [u for u in step.below if isinstance(u, Step) and u not in seen])
        seen.update(new)
    main = [step for rule, step in firsts.items() if rule not in _LOGIC] or steps[-1:]
    return sorted(main, key=lambda u: (u.rule == "signs", u.goal.kind == "holds", not theorem(u.rule)))


def _tellings(step: Step) -> Iterator[Words]:
    """Ever shorter."""
    claim = () if step.goal.kind == "fails" else ("To show: ", *stated(step.goal, step.goal.given), ". ")
    if step.rule == "signs":
        from simdsl.proofs.signs.narration import narrate

        template, trees, below = next(iter(narrate(step)))
        first = [filled(template, trees), *(filled(*item[:2]) for item in below[:1])]
        yield (*claim, *joined(first, " "))
    yield (*claim, *sentence(step))
    yield sentence(step)
