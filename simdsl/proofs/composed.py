"""The questions, for trees with views. Each is put to the formula inside, and the answer carried back.

Most views turn each row into another row. What holds for all rows then holds for those. A counterexample
carries back only if the views leave its vectors as they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy

from simdsl.language.entry import Domain
from simdsl.language.tree import (
    COUNTS,
    ONE,
    REDUCTIONS,
    ZERO,
    N,
    Node,
    X,
    fold,
    parameter,
    substitute,
    uses_counts,
    walk,
)
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, view_names
from simdsl.proofs import questions
from simdsl.proofs.numeric.claims import unknown_number
from simdsl.proofs.setting import Fixed, Setting
from simdsl.proofs.verdict import Example, Range, Verdict, unknown
from simdsl.proofs.worker import Offer, ignore
from simdsl.symbolic.diagonal import degree
from simdsl.symbolic.resolution import resolve
from simdsl.views.parts import Part, decompose
from simdsl.views.programs import entry_degree

_OF_ONE_PAIR = frozenset({"symmetric", "positive", "normalized", "claim", "range"})
_IGNORING_SCALE = frozenset({"symmetric", "positive", "maximal", "triangle", "metric", "psd"})
_SAME_ON_BITS = frozenset({"presence", *REAL_COUNTS})
_NO_BOUNDS = Range(-sympy.oo, sympy.oo, steps=("No bound carries through these views.",))
_SEVERAL = unknown("The formula joins measures under different views, and no rule applies to this join.")


@dataclass(frozen=True)
class _Passage:
    """The way from the data, through the views, to the formula inside."""

    setting: Setting
    steps: tuple[str, ...]
    obstacle: str | None
    """Why a proof does not carry back."""
    keeps_witnesses: bool

    def back(self, inner: Verdict) -> Verdict:
        proofs, witnesses = self.obstacle is None, self.keeps_witnesses
        carried = {"proved": proofs, "refuted": witnesses, "conditional": proofs and witnesses}
        if inner.status == "unknown" or (carried[inner.status] and proofs):
            return replace(inner, steps=(*self.steps, *inner.steps))
        if carried[inner.status]:
            steps = ("The views leave the witness as it is.", *inner.steps)
            return replace(inner, steps=steps, reversed=False, link=None, only_at_resolved_forms=False)
        cause = self.obstacle or "Its counterexamples need not be rows that the views can give."
        return unknown(f"For the formula inside the views, the claim is {inner.status}.", cause)


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    return _ask([claim], "claim", setting, offer, questions.prove)


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    def question(one: Node, other: Node, inner: Setting, offer: Offer) -> Verdict:
        return questions.equivalent(one, other, fixed, inner, offer)

    return _ask([first, second], "ranking", setting, offer, question)


def check(tree: Node, name: str, setting: Setting, offer: Offer = ignore) -> Verdict:
    if terms := _terms(tree, setting):
        return _check_sum(terms, name, setting)
    if name == "metric" and setting.domain != "binary" and _shared_views(tree) == {"presence"}:
        return _presence_is_no_metric(tree, setting)
    return _ask([tree], name, setting, offer, lambda inner, *rest: questions.check(inner, name, *rest))


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    if terms := _terms(tree, setting):
        ranges = [bounds(term, setting) for term in terms]
        low, high = sum(found.low for found in ranges), sum(found.high for found in ranges)
        step = f"The terms lie in {', '.join(repr(found).removeprefix('within ') for found in ranges)}."
        return _NO_BOUNDS if sympy.nan in (low, high) else Range(low, high, steps=(step,))
    parts = _parts([tree])
    if not parts or (passage := _passage(parts, "range", setting)).obstacle:
        return _NO_BOUNDS
    found = questions.bounds(parts[0].tree, passage.setting)
    steps = (*passage.steps, *found.steps)
    return (
        replace(found, steps=steps) if passage.keeps_witnesses else Range(found.low, found.high, steps=steps)
    )


def _ask(
    trees: Sequence[Node], topic: str, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    if any("rescale" in view_names(tree) for tree in trees):
        return _ask_unfitted(trees, topic, setting, question)
    if parts := _parts(trees):
        inside, passage = [part.tree for part in parts], _passage(parts, topic, setting)
    elif all(view_names(u) <= _SAME_ON_BITS and not _has_forms(decompose(u).join, setting) for u in trees):
        inside, passage = [fold(tree, _without_view) for tree in trees], _to_bits(setting)
    else:
        return _SEVERAL
    if passage.obstacle and not passage.keeps_witnesses:
        return unknown(passage.obstacle)
    return passage.back(question(*inside, passage.setting, lambda early: offer(passage.back(early))))


def _without_view(node: Node, args: list[Node]) -> Node:
    return args[0] if node.op == "view" else node.with_args(*args)


def _to_bits(setting: Setting) -> _Passage:
    obstacle = None if setting.domain == "binary" else "Beyond 0/1 vectors the views differ."
    steps = ("On 0/1 vectors these views change nothing.",)
    return _Passage(replace(setting, domain="binary"), steps, obstacle, keeps_witnesses=True)


def _ask_unfitted(
    trees: Sequence[Node], topic: str, setting: Setting, question: Callable[..., Verdict]
) -> Verdict:
    """What holds wherever the ends of each rescale lie holds for those that a fit finds."""
    spans: dict[Node, Node] = {}

    def clipped(node: Node, args: list[Node]) -> Node:
        if node.op != "view" or node.value.name != "rescale":
            return node.with_args(*args)
        span = spans.setdefault(node, unknown_number(f"span{len(spans) + 1}"))
        least = parameter(span.value.replace("span", "least"))
        return Node("min", Node("max", (args[0] - least) / span, ZERO), ONE)

    plain, joins = ([fold(u, clipped) for u in own] for own in (trees, (decompose(u).join for u in trees)))
    setting = replace(setting, positive=(*setting.positive, *(span.value for span in spans.values())))
    if any(_has_forms(join, setting) for join in joins):
        return _SEVERAL  # No limit reaches inside a rescale, as it would inside the plain formula.
    inner = _ask(plain, topic, setting, ignore, question)
    if inner.status != "proved":
        return unknown("It was not proved for all ends that rescale could be fitted to.")
    step = "Whatever it is fitted on, rescale(z) is min(max((z - least)/span, 0), 1) with span > 0."
    return Verdict("proved", (step, *inner.steps))


def _has_forms(join: Node, setting: Setting) -> bool:
    return any(node.op == "rare" for node in walk(resolve(join, setting.facts)))


def _parts(trees: Sequence[Node]) -> list[Part]:
    """One for each tree, if all stand under the same views."""
    compositions = list(map(decompose, trees))
    parts = [composition.parts[0] for composition in compositions if composition.is_one_part]
    return parts if len(parts) == len(trees) and len({part.views for part in parts}) == 1 else []


def _shared_views(tree: Node) -> set[str]:
    return {view.name for part in _parts([tree]) for view in part.views}


def _passage(parts: Sequence[Part], topic: str, setting: Setting) -> _Passage:
    trees, names = [part.tree for part in parts], {view.name for view in parts[0].views}
    domain = setting.domain
    steps: list[str] = []
    obstacles: list[str] = []
    # Weights and real counts act on the rows that all the other views leave.
    for view in sorted(parts[0].views, key=lambda view: view.name in ("weighted", *REAL_COUNTS)):
        domain, step, carries = _through(view, domain, trees, topic, setting)
        (steps if carries else obstacles).append(step)
    if any(map(uses_counts, trees)):
        if domain != "binary" and not names & REAL_COUNTS:
            obstacles.append("The formula inside reads counts, and the rows that it sees need not be 0/1.")
        domain = "binary"
    if names - _SAME_ON_BITS and topic in ("monotone", "ignores_d"):
        obstacles.append("This property is about counts, which these views change.")
    unchanged = names <= _SAME_ON_BITS and setting.domain == "binary"
    if setting.pair_conditions and not unchanged:
        obstacles.append("What is assumed of the data need not hold after the views.")
    keeps = names <= {*_SAME_ON_BITS, "skip_missing"} and (unchanged or not setting.pair_conditions)
    return _Passage(replace(setting, domain=domain), tuple(steps), next(iter(obstacles), None), keeps)


def _through(
    view: View, domain: Domain, trees: Sequence[Node], topic: str, setting: Setting
) -> tuple[Domain, str, bool]:
    """The rows that one view gives, why a proof carries back through it or does not, and which of the two."""
    name = view.name
    drops = name == "on" or (name == "presence" and domain != "binary")
    if topic == "metric" and (drops or (name == "weighted" and view.array and not view.array.numbers.all())):
        return domain, f"{name} can make different rows equal. Ask for the triangle inequality alone.", False
    if name in PAIRINGS or (name == "quadratic" and domain != "binary"):
        return domain, f"No rule carries a proof through {name} here.", False
    if name == "skip_missing":
        if topic not in _OF_ONE_PAIR:
            return domain, "Under skip_missing each pair is compared on other positions.", False
        if topic != "range" and not setting.defined_only:
            return domain, "A pair may have no position left, and so no value. Use defined_only=True.", False
        return domain, "skip_missing gives each pair a shorter pair.", True
    if name in REAL_COUNTS and domain == "binary":
        return domain, f"On 0/1 vectors the counts of {name} are the plain ones.", True
    if name == "weighted" and domain != "binary" and all(map(_weights_are_scales, trees)):
        return domain, "Weighting a column is scaling it.", True
    if name in ("fuzzy", "weighted"):
        degrees = set(map(_degree_in_repeats, trees))
        scales = degrees == {0} or (None not in degrees and topic in _IGNORING_SCALE)
        if not scales or (name == "fuzzy" and domain == "real"):
            return domain, f"No rule carries this proof through {name}.", False
        return domain, f"{name} repeats positions, in units small enough for any rational numbers.", True
    after: Domain = domain if name == "on" else "binary" if name in ("presence", "nominal") else "real"
    return after, f"{name} turns each row into another row, whatever it was given or fitted on.", True


def _weights_are_scales(tree: Node) -> bool:
    return not uses_counts(tree) and "n" not in tree.reads and entry_degree(tree) is not None


def _degree_in_repeats(tree: Node) -> Fraction | None:
    """k, if repeating every position t times multiplies the value by t^k."""
    reductions = [node for node in walk(tree) if node.op in REDUCTIONS]
    inner = (part for node in reductions for part in walk(node.args[0]))
    if any(part.op == "sum" or part is N or uses_counts(part) for part in inner):
        return None
    sizes = [node for node in walk(tree) if node.op == "variable" and node.value in (*COUNTS, "n")]
    return degree(
        substitute(tree, dict.fromkeys(sizes, X) | {r: X if r.op == "sum" else N for r in reductions})
    )


def _presence_is_no_metric(tree: Node, setting: Setting) -> Verdict:
    on_bits = check(tree, "metric", replace(setting, domain="binary"))
    if on_bits.status == "refuted" or setting.pair_conditions:
        return on_bits if not setting.pair_conditions else unknown("No rule applies under these assumptions.")
    if on_bits.status != "proved" or setting.defined_only or setting.all_conditions:
        return unknown(f"On 0/1 vectors the claim is {on_bits.status}; other rows can be made equal.")
    step = "It is a metric on 0/1 vectors. So it is 0 for [1] and [2], which presence makes equal."
    return Verdict("refuted", (step,), Example.of([1], [2]))


def _terms(tree: Node, setting: Setting) -> tuple[Node, ...]:
    """Those of a sum under different views, unless a limit could tie them together."""
    join = decompose(tree).join
    if tree.op != "add" or join.op == "part" or any(node.op == "view" for node in walk(join)):
        return ()
    return () if _has_forms(join, setting) else tree.args


def _check_sum(terms: Sequence[Node], name: str, setting: Setting) -> Verdict:
    if name not in {*_IGNORING_SCALE, "normalized"}:
        return _SEVERAL
    # Terms that are never negative cannot give inf - inf.
    needed = [name] if name == "psd" else dict.fromkeys(["positive", name.replace("normalized", "positive")])
    for term in terms:
        for own in needed:
            if (status := check(term, own, setting).status) != "proved":
                return unknown(
                    f"A sum has this property if its terms do, but '{own}' is {status} for {term}."
                )
    steps: tuple[str, ...] = (f"Each term is proved to have the properties {', '.join(needed)}.",)
    if name == "normalized":
        found = bounds(Node("add", *terms), setting)
        steps += found.steps
        if (found.high <= 1) is not sympy.true:
            return unknown(*steps)
    return Verdict("proved", (*steps, "So the sum has this one."))
