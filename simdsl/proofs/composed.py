"""The questions, for trees with views. Each is put to the formula inside, and the answer carried back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import sympy

from simdsl.checker.claim import Claim, Fixed, Use
from simdsl.checker.example import Example
from simdsl.checker.setting import Setting, free_parameters
from simdsl.ir.logic import defined, eq, every, is_true, no, some, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.tree import ONE, ZERO, Node, fold, parameters_of, substitute, walk
from simdsl.language.views import PAIRINGS, view_names
from simdsl.limits.resolution import resolve
from simdsl.proofs import plain
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.properties import COMPARISON, PROPERTIES, RANGE, RANKING, Property, Topic
from simdsl.proofs.through_views import SAME_ON_BITS, passage_to, to_bits
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown
from simdsl.views.fits import occurrences
from simdsl.views.parts import Part, decompose, slot

_RESIZING = frozenset({"on", "nominal", "weighted"})
_NO_BOUNDS = plain.unbounded("No bound carries through these views.")
_SEVERAL = unknown("The formula joins measures under different views, and no rule applies to this join.")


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
    if not parts or (passage := passage_to(parts, RANGE, setting)).obstacle:
        return _NO_BOUNDS
    found = plain.bounds(parts[0].tree, _narrowed(passage.setting, [parts[0].tree]))
    steps = (*passage.steps, *found.steps)
    return replace(found if passage.keeps_witnesses else Range(found.low, found.high), steps=steps)


def _ask(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    if any("rescale" in view_names(tree) for tree in trees):
        return _ask_unfitted(trees, topic, setting, question)
    on_bits = to_bits(setting)
    if parts := _parts(trees):
        inside, passage = [part.tree for part in parts], passage_to(parts, topic, setting)
    elif all(view_names(u) <= SAME_ON_BITS and _merges(*decompose(u), on_bits.setting) for u in trees):
        inside, passage = [fold(tree, _without_view) for tree in trees], on_bits
    else:
        return _SEVERAL
    if passage.obstacle and not passage.keeps_witnesses:
        return unknown(passage.obstacle)
    written = passage_to(parts, topic, replace(setting, defined_only=True)) if parts else passage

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
    settings = {passage_to([part], COMPARISON, setting).setting for part in used.values()}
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
        return to_bits(setting).back(on_bits)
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
