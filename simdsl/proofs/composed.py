"""The questions, for trees with views. Each is put to the formula inside, and the answer carried back.

Most views turn each row into another row. What holds for all rows then holds for those. A counterexample
carries back only if the views leave its vectors as they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import sympy

from simdsl.checker.claim import Claim, Fixed, Use
from simdsl.checker.example import Example
from simdsl.checker.setting import Setting, free_parameters
from simdsl.ir.logic import defined, eq, every, is_true, no, some, unknown_number
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import COUNTS, ONE, ZERO, N, Node, X, fold, parameters_of, substitute, uses_counts, walk
from simdsl.language.entry import Domain
from simdsl.language.views import PAIRINGS, REAL_COUNTS, View, view_names
from simdsl.limits.diagonal import degree
from simdsl.limits.resolution import resolve
from simdsl.lower.view_programs import entry_degree
from simdsl.proofs import plain
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.properties import COMPARISON, PROPERTIES, RANGE, RANKING, Property, Topic
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown
from simdsl.views.fits import occurrences
from simdsl.views.parts import Part, decompose, slot

_RESIZING = frozenset({"on", "nominal", "weighted"})
_NO_BOUNDS = plain.unbounded("No bound carries through these views.")
_SEVERAL = unknown("The formula joins measures under different views, and no rule applies to this join.")
_SAME_ON_BITS = frozenset({"presence", *REAL_COUNTS})


@dataclass(frozen=True)
class _Passage:
    """The way from the data, through the views, to the formula inside."""

    setting: Setting
    steps: tuple[str, ...]
    obstacle: str | None
    """Why a proof does not carry back."""
    keeps_witnesses: bool
    """Whether a counterexample does."""

    def back(self, inner: Verdict) -> Verdict:
        """The verdict on the data, from that on the formula inside."""
        proofs, witnesses = self.obstacle is None, self.keeps_witnesses
        needs_proofs = inner.status in ("proved", "conditional")
        needs_witnesses = inner.status in ("refuted", "conditional") or inner.example is not None
        if (needs_proofs and not proofs) or (needs_witnesses and not witnesses):
            found = inner.status if inner.is_decided else "false for some values of the parameters"
            cause = self.obstacle or "Its counterexamples need not be rows that the views can give."
            return unknown(f"For the formula inside the views, the claim is {found}.", cause)
        if proofs and inner.is_decided:
            return replace(inner, steps=(*self.steps, *inner.steps))
        # The steps may also prove a part of the claim, or its opposite, and that need not carry back.
        steps = ["What follows is about the formula inside the views.", *inner.steps]
        if inner.example:
            steps.append("The views leave the witness as it is.")
        if self.obstacle:
            steps.append(self.obstacle)
        return replace(inner, steps=tuple(steps), reversed=False, link=None, only_at_resolved_forms=False)


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    if paired := _about_pairings(claim, setting):
        return plain.settle([paired], setting, offer)
    return _ask([claim], COMPARISON, setting, offer, plain.prove)


def _about_pairings(claim: Node, setting: Setting) -> Claim | None:
    """A claim whose only views are swap and itself compares plain formulas on (x, y), (y, x) and the like."""
    if not view_names(claim) <= PAIRINGS or setting.pair_conditions or setting.domain == "binary":
        return None
    join, parts = decompose(claim)
    if len(parts) < 2 or parameters_of(join) or _has_forms(join, setting):
        return None
    uses: list[Use] = []
    for part in parts:
        x, y = 0, 1
        for view in part.views:
            x, y = (y, x) if view.name == "swap" else (x, x)
        uses.append(Use(part.tree, (x, y), f"S{len(uses) + 1}"))
    values = {slot(place): use.symbol for place, use in enumerate(uses)}
    truth = substitute(resolve(join, setting.facts), values)
    applies = every(*map(defined, (*values.values(), truth)))
    return Claim(tuple(uses), is_true(truth), plain.IS_FALSE, applies=applies)


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    def question(one: Node, other: Node, inner: Setting, offer: Offer) -> Verdict:
        return plain.equivalent(one, other, fixed, inner, offer)

    def without_sizes(verdict: Verdict) -> Verdict:
        """Inside some views, the length and the size in a link are not those of the data."""
        reads_length = verdict.link is not None and {"n", "size"} & set(map(str, verdict.link.free_symbols))
        return replace(verdict, link=None) if reads_length and view_names(first) & _RESIZING else verdict

    verdict = _ask([first, second], RANKING, setting, lambda early: offer(without_sizes(early)), question)
    return without_sizes(verdict)


def check(tree: Node, row: Property, setting: Setting, offer: Offer = ignore) -> Verdict:
    if terms := _terms(tree, setting):
        return _check_sum(terms, row, setting)
    if row.separates and setting.domain != "binary" and _shared_views(tree) == {"presence"}:
        return _presence_is_no_metric(tree, row, setting)
    return _ask([tree], row, setting, offer, lambda inner, *rest: plain.check(inner, row, *rest))


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    if terms := _terms(tree, setting):
        ranges = [bounds(term, setting) for term in terms]
        low, high = sum(found.low for found in ranges), sum(found.high for found in ranges)
        step = f"The terms lie in {', '.join(found.interval for found in ranges)}."
        return _NO_BOUNDS if sympy.nan in (low, high) else Range(low, high, steps=(step,))
    parts = _parts([tree])
    if not parts or (passage := _passage_to(parts, RANGE, setting)).obstacle:
        return _NO_BOUNDS
    found = plain.bounds(parts[0].tree, _narrowed(passage.setting, [parts[0].tree]))
    steps = (*passage.steps, *found.steps)
    return replace(found if passage.keeps_witnesses else Range(found.low, found.high), steps=steps)


def _ask(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    if any("rescale" in view_names(tree) for tree in trees):
        return _ask_unfitted(trees, topic, setting, question)
    on_bits = _to_bits(setting)
    if parts := _parts(trees):
        inside, passage = [part.tree for part in parts], _passage_to(parts, topic, setting)
    elif all(view_names(u) <= _SAME_ON_BITS and _merges(*decompose(u), on_bits.setting) for u in trees):
        inside, passage = [fold(tree, _without_view) for tree in trees], on_bits
    else:
        return _SEVERAL
    if passage.obstacle and not passage.keeps_witnesses:
        return unknown(passage.obstacle)
    written = _passage_to(parts, topic, replace(setting, defined_only=True)) if parts else passage

    def back(inner: Verdict) -> Verdict:
        # That it fails only at resolved forms is a proof about the formula as written.
        return (written if inner.only_at_resolved_forms else passage).back(inner)

    return back(question(*inside, _narrowed(passage.setting, inside), lambda early: offer(back(early))))


def _narrowed(setting: Setting, trees: Sequence[Node]) -> Setting:
    """Without the parameters that only the views or other terms have."""
    names = free_parameters([*trees, *setting.conditions, *setting.pair_conditions])
    return replace(setting, positive=tuple(name for name in setting.positive if name in names))


def _without_view(node: Node, args: list[Node]) -> Node:
    return args[0] if node.op is Op.VIEW else node.with_args(*args)


def _ask_unfitted(
    trees: Sequence[Node], topic: Topic, setting: Setting, question: Callable[..., Verdict]
) -> Verdict:
    """What holds wherever the ends of each rescale lie holds for those that a fit finds."""
    ends: dict[Node, tuple[Node, Node]] = {}

    def clipped(node: Node, args: list[Node]) -> Node:
        if node.op is not Op.VIEW or node.value.name != "rescale":
            return node.with_args(*args)
        place = len(ends) + 1
        least, span = ends.setdefault(node, (unknown_number(f"least{place}"), unknown_number(f"span{place}")))
        return Node(Op.MIN, Node(Op.MAX, (args[0] - least) / span, ZERO), ONE)

    uses = {use for tree in trees for use in occurrences(tree) if use[0].value.name == "rescale"}
    if len(dict(uses)) < len(uses):
        return _SEVERAL  # Under other views, the same rescale has other ends.
    unfitted = [fold(tree, clipped) for tree in trees]
    joins = [(fold(join, clipped), parts) for join, parts in map(decompose, trees)]
    setting = replace(setting, positive=(*setting.positive, *(span.value for _, span in ends.values())))
    if not all(_merges(join, parts, setting) for join, parts in joins):
        return _SEVERAL  # No limit reaches inside a rescale, as it would inside the plain formula.
    inner = _ask(unfitted, topic, setting, ignore, question)
    if inner.status != "proved":
        return unknown("It was not proved for all ends that rescale could be fitted to.")
    step = "Whatever it is fitted on, rescale(z) is min(max((z - least)/span, 0), 1) with span > 0."
    return Verdict("proved", (step, *inner.steps))


def _has_forms(join: Node, setting: Setting) -> bool:
    """Whether the join can itself meet an indeterminate form."""
    return any(node.op is Op.RARE for node in walk(resolve(join, setting.facts)))


def _merges(join: Node, parts: Sequence[Part], setting: Setting) -> bool:
    """Whether putting the parts into the join before resolving 0/0 is proved to give the same as after.

    The merged formula takes its limits as a whole, so it has a value at inf*0, where the join has none.
    """
    used = {slot(place): part for place, part in enumerate(parts) if slot(place) in walk(join)}
    settings = {_passage_to([part], COMPARISON, setting).setting for part in used.values()}
    if len(settings) != 1 or _has_forms(join, setting):
        return False
    inner = replace(settings.pop(), pair_conditions=())
    whole = inner.resolved(substitute(join, {key: part.tree for key, part in used.items()}))
    values = {key: inner.resolved(part.tree) for key, part in used.items()}
    apart = substitute(resolve(join, inner.facts), values)
    agree = some(eq(whole, apart), no(some(defined(whole), defined(apart))))
    return whole is apart or LemmaProver(inner).holds(agree)


def _parts(trees: Sequence[Node]) -> list[Part]:
    """The formula inside each tree, if all are under the same views. Otherwise none."""
    compositions = list(map(decompose, trees))
    parts = [composition.parts[0] for composition in compositions if composition.is_one_part]
    return parts if len(parts) == len(trees) and len({part.views for part in parts}) == 1 else []


def _shared_views(tree: Node) -> set[str]:
    return {view.name for part in _parts([tree]) for view in part.views}


def _presence_is_no_metric(tree: Node, row: Property, setting: Setting) -> Verdict:
    on_bits = check(tree, row, replace(setting, domain="binary"))
    if setting.pair_conditions:
        return unknown("No rule applies under these assumptions.")
    if on_bits.status == "refuted":
        return _to_bits(setting).back(on_bits)
    if on_bits.status != "proved" or setting.defined_only or setting.all_conditions:
        return unknown(f"On 0/1 vectors the claim is {on_bits.status}; other rows can be made equal.")
    step = "It is a metric on 0/1 vectors. So it is 0 for [1] and [2], which presence makes equal."
    return Verdict("refuted", (step,), Example.of([1], [2]))


def _terms(tree: Node, setting: Setting) -> tuple[Node, ...]:
    """The terms of a sum under different views. Empty if a limit could couple them."""
    join, parts = decompose(tree)
    if tree.op is not Op.ADD or join.op is Op.PART or any(node.op is Op.VIEW for node in walk(join)):
        return ()
    # Asked about alone, a term that reads one part becomes one formula, which must have the same value.
    lone = (term for term in join.args if sum(node.op is Op.PART for node in walk(term)) == 1)
    is_plain = not _has_forms(join, setting) and all(_merges(term, parts, setting) for term in lone)
    return tree.args if is_plain else ()


def _check_sum(terms: Sequence[Node], row: Property, setting: Setting) -> Verdict:
    if not row.of_terms:
        return _SEVERAL
    for term, name in product(terms, row.of_terms):
        if (status := check(term, PROPERTIES[name], setting).status) != "proved":
            return unknown(f"A sum has this property if its terms do, but '{name}' is {status} for {term}.")
    steps: tuple[str, ...] = (f"Each term is proved to have the properties {', '.join(row.of_terms)}.",)
    if row.ceiling is not None:
        found = bounds(Node(Op.ADD, *terms), setting)
        steps += found.steps
        if (found.high <= row.ceiling) is not sympy.true:
            return unknown(*steps)
    return Verdict("proved", (*steps, "So the sum has this one."))


def _to_bits(setting: Setting) -> _Passage:
    obstacle = None if setting.domain == "binary" else "Beyond 0/1 vectors the views differ."
    steps = ("On 0/1 vectors these views change nothing.",)
    return _Passage(replace(setting, domain="binary"), steps, obstacle, keeps_witnesses=True)


def _passage_to(parts: Sequence[Part], topic: Topic, setting: Setting) -> _Passage:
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
    if names - _SAME_ON_BITS and topic.of_counts:
        obstacles.append("This property is about counts, which these views change.")
    unchanged = names <= _SAME_ON_BITS and setting.domain == "binary"
    if setting.pair_conditions and not unchanged:
        obstacles.append("What is assumed of the data need not hold after the views.")
    keeps = names <= {*_SAME_ON_BITS, "skip_missing"} and (unchanged or not setting.pair_conditions)
    if names - {"fuzzy", "quadratic"}:
        setting = replace(setting, narrower=frozenset())  # It speaks of the rows before the views.
    if names == {"proportions"} and not setting.pair_conditions and setting.domain != "binary":
        # It leaves a witness that sums to 1 as it is.
        setting, keeps = replace(setting, narrower=frozenset({"proportions"})), True
    return _Passage(replace(setting, domain=domain), tuple(steps), next(iter(obstacles), None), keeps)


def _through(
    view: View, domain: Domain, trees: Sequence[Node], topic: Topic, setting: Setting
) -> tuple[Domain, str, bool]:
    """The rows that one view gives, why a proof carries back through it or does not, and which of the two."""
    name = view.name
    drops = name in ("on", "proportions") or (name == "presence" and domain != "binary")
    if topic.separates and (drops or (name == "weighted" and view.array and not view.array.numbers.all())):
        return domain, f"{name} can make different rows equal. Ask for the triangle inequality alone.", False
    if name in PAIRINGS or (name == "quadratic" and domain != "binary"):
        return domain, f"No rule carries a proof through {name} here.", False
    if name == "skip_missing":
        if not topic.of_one_pair:
            return domain, "Under skip_missing each pair is compared on other positions.", False
        if topic is not RANGE and not setting.defined_only:
            return domain, "A pair may have no position left, and so no value. Use defined_only=True.", False
        return domain, "skip_missing gives each pair a shorter pair.", True
    if name in REAL_COUNTS and domain == "binary":
        return domain, f"On 0/1 vectors the counts of {name} are the plain ones.", True
    if name == "fuzzy" and topic.of_counts and setting.defined_only:
        return domain, "Under fuzzy one more position is many small ones, and may step over a pole.", False
    if name == "weighted" and domain != "binary" and all(map(_weights_are_scales, trees)):
        return domain, "Weighting a column is scaling it.", True
    if name in ("fuzzy", "weighted"):
        degrees = set(map(_degree_in_repeats, trees))
        scales = degrees == {0} or (None not in degrees and topic.ignores_scale)
        if not scales or (name == "fuzzy" and domain == "real"):
            return domain, f"No rule carries this proof through {name}.", False
        return domain, f"{name} repeats positions, in units small enough for any rational numbers.", True
    after: Domain = domain if name == "on" else "binary" if name in ("presence", "nominal") else "real"
    after = "nonnegative" if name == "proportions" else after
    return after, f"{name} turns each row into another row, whatever it was given or fitted on.", True


def _weights_are_scales(tree: Node) -> bool:
    return not uses_counts(tree) and "n" not in tree.reads and entry_degree(tree) is not None


def _degree_in_repeats(tree: Node) -> Fraction | None:
    """k, if repeating every position t times multiplies the value by t^k."""
    reductions = [node for node in walk(tree) if node.op in REDUCTIONS]
    inner = (part for node in reductions for part in walk(node.args[0]))
    if any(part.op is Op.SUM or part is N or uses_counts(part) for part in inner):
        return None
    sizes = [node for node in walk(tree) if node.op is Op.VARIABLE and node.value in (*COUNTS, "n")]
    # `degree` counts powers of x. So x stands for what grows with the repeats, and n for what does not.
    stand_ins = dict.fromkeys(sizes, X) | {node: X if node.op is Op.SUM else N for node in reductions}
    return degree(substitute(tree, stand_ins))
