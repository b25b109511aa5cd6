"""The one entry point for each question. These can hang, so they run in the worker.

A question about a tree with views is put to the formula inside, and `passages` carries the answer back.
`offer` is given each answer on the way, to stand in if time runs out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TypeVar

import sympy

from simdsl.checker.claim import XY, Claim, Fixed, Use
from simdsl.checker.example import Example
from simdsl.checker.setting import Setting, foreign_part, free_parameters
from simdsl.entries.property_rows import S
from simdsl.errors import FormulaError, listed
from simdsl.ir.logic import defined, eq, every, is_true, no, some, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import ONE, ZERO, uses_counts
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import Node, fold, parameters_of, substitute, walk
from simdsl.language.views import PAIRINGS, view_names
from simdsl.limits.resolution import resolve
from simdsl.proofs import ranges
from simdsl.proofs.binary.problem import require_possible
from simdsl.proofs.deciding import IS_FALSE, decide, decide_comparison, decide_order
from simdsl.proofs.images import as_each, written_out
from simdsl.proofs.invariance import by_homogeneity
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.passages import SAME_ON_BITS, passage_to, to_bits, to_soft_sums
from simdsl.proofs.properties import (
    COMPARISON,
    HAS_VALUE,
    RANGE,
    RANKING,
    Statement,
    Topic,
    built_in,
    stated_by,
)
from simdsl.proofs.psd.feature_space import kernel_of, radicand
from simdsl.proofs.quantifying import for_all
from simdsl.proofs.stating import claims_of, formula_of
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown
from simdsl.views.fits import occurrences
from simdsl.views.parts import Part, decompose, plain_form, slot

T = TypeVar("T")

_WITHOUT_VIEWS = Rules((Op.VIEW, lambda node: node.args[0]))
_RESIZING = frozenset({"on", "nominal", "weighted", "each"})
_NO_BOUNDS = ranges.unbounded("No bound carries through these views.")
_NO_RULE = unknown("The formula joins measures under different views, and no rule applies to this join.")
_WRITTEN_OUT = "The transforms of the rows are written into the formula."
_MAY_LACK_VALUES = (
    "But it was not shown to have a value on every pair. Pass defined_only=True to leave those out."
)
_OUTSIDE = "The formula fails on vectors that the measure does not take. No other failure was found."


def prove(claim: Node, setting: Setting, offer: Offer = ignore, written: Node | None = None) -> Verdict:
    """`written` is the claim before `swap` and `at` were written out. Its shape may be that of a property."""
    shape = stated_by(claim if written is None else written)
    if shape is None:
        return _compare(claim, setting, offer)
    subject, statement = shape
    as_property = partial(_filtered, _of_first_pair, partial(check, subject, statement, setting), offer)
    if statement.moves and not foreign_part([subject]):
        return as_property()
    verdict = _compare(claim, setting, offer)
    has_other_route = foreign_part([subject]) or set(statement.sides) != {S}
    if verdict.is_decided or not has_other_route:
        return verdict
    offer(verdict)
    return other if (other := as_property()).is_decided else verdict


def _compare(claim: Node, setting: Setting, offer: Offer) -> Verdict:
    if paired := _about_pairings(claim, setting):
        return decide([paired], setting, offer)
    return _ask([claim], COMPARISON, setting, offer, decide_comparison)


def _of_first_pair(verdict: Verdict) -> Verdict:
    """A claim that is one formula fails at one pair."""
    if verdict.example is None:
        return verdict
    runs = tuple((column[:2], times) for column, times in verdict.example.runs if column[0] is not None)
    return replace(verdict, example=replace(verdict.example, runs=runs, pairs=(XY,)))


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    def without_sizes(verdict: Verdict) -> Verdict:
        """Inside some views, the length and the size in a link are not those of the data."""
        reads_length = verdict.link is not None and {"n", "size"} & set(map(str, verdict.link.free_symbols))
        return replace(verdict, link=None) if reads_length and view_names(first) & _RESIZING else verdict

    question = partial(_ask, [first, second], RANKING, setting, question=partial(decide_order, fixed))
    return _filtered(without_sizes, question, offer)


def check(tree: Node, stated: Statement | str, setting: Setting, offer: Offer = ignore) -> Verdict:
    """A name is that of a built-in property. The setting does not yet hold what the statement assumes."""
    statement = built_in(stated) if isinstance(stated, str) else stated
    statement = statement.apart_from(parameters_of(tree))
    whole = statement.within(setting)
    proofs = [by_homogeneity(tree, factors, whole) for factors in statement.scales or ()]
    if not (proofs and all(proofs)):
        return for_all(partial(_check, tree), statement, setting, offer)
    require_possible(whole)
    steps = tuple(dict.fromkeys(step for proof in proofs for step in proof or ()))
    if not setting.defined_only:
        offer(verdict := unknown(*steps, _MAY_LACK_VALUES))
        if _check(tree, HAS_VALUE, whole).status != "proved":
            return verdict
    return Verdict("proved", steps)


def _check(tree: Node, statement: Statement, setting: Setting, offer: Offer = ignore) -> Verdict:
    topic = statement.topic
    if not statement.is_pure:
        return _check_as_formula(tree, statement, setting, offer)
    if terms := _terms(tree, setting):
        return _check_sum(terms, statement, setting)
    if statement.prover in ("euclidean", "triangle") and (proof := _root_of_join(tree, setting)):
        return proof
    may_merge_rows = topic.separates and setting.domain != "binary" and view_names(tree) == {"presence"}
    if may_merge_rows and _inner_parts([tree]):
        return _admissible(setting, _presence_is_no_metric(tree, statement, setting))
    own = [name for name in setting.positive if name in free_parameters(statement.parts)]

    def question(inner: Node, inside: Setting, offer: Offer) -> Verdict:
        require_possible(inside := replace(inside, positive=tuple(dict.fromkeys((*inside.positive, *own)))))
        try:
            claims, inside = claims_of(statement, inner, inside)
        except FormulaError as error:
            return unknown(error.cause)
        return decide(claims, inside, offer)

    return _ask([tree], topic, setting, offer, question)


def _check_as_formula(tree: Node, statement: Statement, setting: Setting, offer: Offer) -> Verdict:
    try:
        claim, setting = formula_of(statement, tree, setting)
    except FormulaError as error:
        return unknown(error.cause)
    return _filtered(_of_first_pair, partial(_compare, plain_form(claim), setting), offer)


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    def loosened(found: Range) -> Range:
        """Bounds over all 0/1 vectors hold for those that sum to 1, but need not be tight."""
        if setting.domain != "binary" or "proportions" not in setting.narrower:
            return found
        return Range(found.low, found.high, steps=("These bounds hold for all 0/1 vectors.",))

    if foreign_part(setting.pair_conditions):
        return ranges.unbounded("No bound was proved.")
    if not _is_plain([tree], setting):
        return loosened(_bounds_through_views(tree, setting))
    return _filtered(loosened, partial(ranges.bounds, tree, _restricted_to(setting, [tree])), offer)


def _filtered(change: Callable[[T], T], question: Callable[[Offer], T], offer: Offer) -> T:
    """The answer, with the same change made to it and to each one that is offered on the way."""
    return change(question(lambda early: offer(change(early))))


def _about_pairings(claim: Node, setting: Setting) -> Claim | None:
    """A claim whose only views are swap and itself compares plain formulas on (x, y), (y, x) and the like."""
    views = view_names(claim)
    if not views or views - PAIRINGS or setting.pair_conditions or setting.domain == "binary":
        return None
    join, parts = decompose(claim)
    if len(parts) < 2 or has_scans(claim) or parameters_of(join) or _has_forms(join, setting):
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
    return Claim(tuple(uses), is_true(truth), IS_FALSE, applies=applies)


def _bounds_through_views(tree: Node, setting: Setting) -> Range:
    if terms := _terms(tree, setting):
        each = [bounds(term, setting) for term in terms]
        low, high = sum(found.low for found in each), sum(found.high for found in each)
        step = f"The terms lie in {', '.join(found.interval for found in each)}."
        return _NO_BOUNDS if sympy.nan in (low, high) else Range(low, high, steps=(step,))
    parts = _inner_parts([tree])
    if not parts or (passage := passage_to(parts, RANGE, setting)).obstacle:
        return _NO_BOUNDS
    if has_scans(parts[0].tree):
        return ranges.unbounded("No rule bounds this formula of rank or cumsum.")
    found = ranges.bounds(parts[0].tree, _restricted_to(passage.setting, [parts[0].tree]), ignore)
    steps = (*passage.steps, *found.steps)
    return replace(found if passage.keeps_witnesses else Range(found.low, found.high), steps=steps)


def _ask(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    """`question` takes trees without views, a setting and an offer."""
    if foreign_part(setting.pair_conditions):
        return unknown("An assumption uses a view of the data, and no method reasons about those.")
    verdict = _ask_inside(trees, topic, setting, offer, question)
    if verdict.is_decided:
        return verdict
    if _is_plain(trees, setting):
        viewed = list(filter(None, (as_each(tree, setting) for tree in trees)))
        if len(viewed) < len(trees):
            return verdict
        offer(verdict)
        other = _ask_by_passage(viewed, topic, setting, ignore, question)
        return other if other.status == "proved" else verdict
    seen = replace(setting, domain="real") if topic.moves_entries else setting
    if not (plain := written_out(trees, seen)):
        return verdict

    def of_the_data(found: Verdict) -> Verdict:
        found = _admissible(setting, found)
        return replace(found, steps=(_WRITTEN_OUT, *found.steps)) if found.is_decided else found

    return _filtered(of_the_data, partial(question, *plain, _restricted_to(setting, plain)), offer)


def _ask_inside(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    if _is_plain(trees, setting):
        asked = partial(question, *trees, _restricted_to(setting, trees))
        return _filtered(lambda verdict: _admissible(setting, verdict), asked, offer)
    if any("rescale" in view_names(tree) for tree in trees):
        return _ask_unfitted(trees, topic, setting, question)
    verdict = _ask_by_passage(trees, topic, setting, offer, question)
    may_be_soft = not (verdict.is_decided or topic.moves) and any("soft" in view_names(u) for u in trees)
    if may_be_soft and (found := to_soft_sums(trees, setting)):
        offer(verdict)
        sums, passage = found
        other = _admissible(
            setting, passage.back(question(*sums, _restricted_to(passage.setting, sums), ignore))
        )
        return other if other.is_decided else verdict
    return verdict


def _ask_by_passage(
    trees: Sequence[Node], topic: Topic, setting: Setting, offer: Offer, question: Callable[..., Verdict]
) -> Verdict:
    on_bits = to_bits(setting)
    if parts := _inner_parts(trees):
        inside, passage = [part.tree for part in parts], passage_to(parts, topic, setting)
    elif topic.moves_entries:
        return _NO_RULE
    elif all(view_names(u) <= SAME_ON_BITS and _can_inline(*decompose(u), on_bits.setting) for u in trees):
        inside, passage = list(map(_WITHOUT_VIEWS.rewrite, trees)), on_bits
    else:
        return _NO_RULE
    if passage.obstacle and not passage.keeps_witnesses:
        return unknown(passage.obstacle)
    written = passage_to(parts, topic, replace(setting, defined_only=True)) if parts else passage

    def back(inner: Verdict) -> Verdict:
        # That it fails only at resolved forms is a proof about the formula as written.
        return _admissible(setting, (written if inner.only_at_resolved_forms else passage).back(inner))

    return _filtered(back, partial(question, *inside, _restricted_to(passage.setting, inside)), offer)


def _admissible(setting: Setting, verdict: Verdict) -> Verdict:
    """The methods for 0/1 vectors do not know that a measure may take only some of them."""
    is_taken = verdict.example is None or verdict.example.is_within(setting.narrower)
    return verdict if is_taken else unknown(_OUTSIDE)


def _is_plain(trees: Sequence[Node], setting: Setting) -> bool:
    """Whether they read the rows directly. Counts do so only on 0/1 vectors."""
    is_foreign = foreign_part(trees) or any(map(has_scans, trees))
    return not is_foreign and (setting.domain == "binary" or not any(map(uses_counts, trees)))


def _restricted_to(setting: Setting, trees: Sequence[Node]) -> Setting:
    """Without the parameters that only the views or other terms have."""
    names = free_parameters([*trees, *setting.conditions, *setting.pair_conditions])
    return replace(setting, positive=tuple(name for name in setting.positive if name in names))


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
        return _NO_RULE  # Under other views, the same rescale has other ends.
    unfitted = [fold(tree, clipped) for tree in trees]
    joins = [(fold(join, clipped), parts) for join, parts in map(decompose, trees)]
    setting = replace(setting, positive=(*setting.positive, *(span.value for _, span in ends.values())))
    if not all(_can_inline(join, parts, setting) for join, parts in joins):
        return _NO_RULE  # No limit reaches inside a rescale, as it would inside the plain formula.
    inner = _ask(unfitted, topic, setting, ignore, question)
    if inner.status != "proved":
        return unknown("It was not proved for all ends that rescale could be fitted to.")
    step = "Whatever it is fitted on, rescale(z) is min(max((z - least)/span, 0), 1) with span > 0."
    return Verdict("proved", (step, *inner.steps))


def _has_forms(join: Node, setting: Setting) -> bool:
    """Whether the join can itself meet an indeterminate form."""
    return any(node.op is Op.RARE for node in walk(resolve(join, setting.facts)))


def _can_inline(join: Node, parts: Sequence[Part], setting: Setting) -> bool:
    """Whether putting the parts into the join before resolving 0/0 is proved to give the same as after.

    The merged formula takes its limits as a whole, so it has a value at inf*0, where the join has none.
    """
    used = {slot(place): part for place, part in enumerate(parts) if slot(place) in walk(join)}
    settings = {passage_to([part], COMPARISON, setting).setting for part in used.values()}
    if len(settings) != 1 or any(has_scans(part.tree) for part in parts) or _has_forms(join, setting):
        return False
    inner = replace(settings.pop(), pair_conditions=())
    whole = inner.resolved(substitute(join, {key: part.tree for key, part in used.items()}))
    values = {key: inner.resolved(part.tree) for key, part in used.items()}
    apart = substitute(resolve(join, inner.facts), values)
    agree = some(eq(whole, apart), no(some(defined(whole), defined(apart))))
    return whole is apart or LemmaProver(inner).holds(agree)


def _inner_parts(trees: Sequence[Node]) -> list[Part]:
    """The formula inside each tree, if all are under the same views. Otherwise none."""
    compositions = list(map(decompose, trees))
    parts = [composition.parts[0] for composition in compositions if composition.is_one_part]
    return parts if len(parts) == len(trees) and len({part.views for part in parts}) == 1 else []


def _presence_is_no_metric(tree: Node, statement: Statement, setting: Setting) -> Verdict:
    if setting.pair_conditions:
        return unknown("No rule applies under these assumptions.")
    on_bits = _check(tree, statement, replace(setting, domain="binary", narrower=frozenset()))
    if on_bits.status == "refuted":
        return to_bits(setting).back(on_bits)
    if on_bits.status != "proved" or setting.defined_only or setting.all_conditions:
        return unknown(f"On 0/1 vectors the claim is {on_bits.status}; other rows can be made equal.")
    step = "It is a metric on 0/1 vectors. So it is 0 for [1] and [2], which presence makes equal."
    return Verdict("refuted", (step,), Example.of([1], [2]))


def _terms(tree: Node, setting: Setting) -> tuple[Node, ...]:
    """The terms of a sum under different views. Empty if a limit could couple them."""
    if tree.op is not Op.ADD or not foreign_part([tree]):
        return ()
    join, parts = decompose(tree)
    if join.op is Op.PART or any(node.op is Op.VIEW for node in walk(join)):
        return ()
    # Asked about alone, a term that reads one part becomes one formula, which must have the same value.
    lone = (term for term in join.args if sum(node.op is Op.PART for node in walk(term)) == 1)
    is_uncoupled = not _has_forms(join, setting) and all(_can_inline(term, parts, setting) for term in lone)
    return tree.args if is_uncoupled else ()


def _root_of_join(tree: Node, setting: Setting) -> Verdict | None:
    """A proof that the root of a formula which joins parts under different views is Euclidean."""
    if not foreign_part([tree]) or (square := radicand(tree)) is None:
        return None
    if kernel := kernel_of(square):
        premises = [(kernel, "psd")]
        step = f"So {kernel} is psd, and this is the Euclidean distance in its feature space."
    else:
        terms = _terms(square, setting)
        premises = [(tree.with_args(term, *tree.args[1:]), "euclidean") for term in terms]
        if setting.defined_only:  # The root of a sum may have a value where that of a term has none.
            premises += [(term, "positive") for term in terms]
        step = "So the root of each term is Euclidean. Their coordinates together give the root of the sum."
    steps: list[str] = []
    for premise, name in premises:
        if (verdict := _check(premise, built_in(name), setting)).status != "proved":
            return None
        steps += verdict.steps
    return Verdict("proved", (*dict.fromkeys(steps), step)) if premises else None


def _check_sum(terms: Sequence[Node], statement: Statement, setting: Setting) -> Verdict:
    if (names := statement.topic.of_terms) is None:
        return _NO_RULE
    needed = {f"'{name}'": replace(built_in(name), is_literal=statement.is_literal) for name in names}
    own = replace(statement, parts=tuple(part for part in statement.parts if part not in statement.ceilings))
    if own.prover or (own.parts and all(own.parts != other.parts for other in needed.values())):
        needed["the property"] = own
    for term, name in product(terms, needed):
        if (status := _check(term, needed[name], setting).status) != "proved":
            return unknown(f"A sum has this property if its terms do, but {name} is {status} for {term}.")
    steps: tuple[str, ...] = (f"Each term is proved to have {listed(list(needed))}.",)
    if statement.ceilings:
        found = bounds(Node(Op.ADD, *terms), setting)
        steps += found.steps
        if any((found.high <= to_sympy(high)) is not sympy.true for high in statement.ceilings.values()):
            return unknown(*steps)
    return Verdict("proved", (*steps, "So the sum has this one."))
