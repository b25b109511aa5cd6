"""Whether a measure has a property: by homogeneity, or by the claims that it states."""

from dataclasses import replace
from functools import partial

from simdsl.checker.claims import Claims
from simdsl.errors import FormulaError
from simdsl.ir.tree import Node, parameters_of
from simdsl.language.views import view_names
from simdsl.proofs.binary.problem import require_possible
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.deciding import decide
from simdsl.proofs.homogeneity import by_degrees
from simdsl.proofs.joins import inner_parts
from simdsl.proofs.passages import to_bits
from simdsl.proofs.properties import Statement, built_in
from simdsl.proofs.prover import prove
from simdsl.proofs.quantifying import for_all
from simdsl.proofs.routing import admissible, ask, compare, filtered, of_first_pair
from simdsl.proofs.stating import claims_of, formula_of, require_pairs
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown
from simdsl.proofs.written_means import with_chance
from simdsl.views.parts import plain_form

_MAY_LACK_VALUES = (
    "It is homogeneous, but it was not shown to have a value on every pair. Pass defined_only=True to leave "
    "those out."
)


def check(tree: Node, stated: Statement | str, setting: Setting, offer: Offer = ignore) -> Verdict:
    """A name is that of a built-in property. The setting does not yet hold what the statement assumes."""
    statement = built_in(stated) if isinstance(stated, str) else stated
    statement = statement.apart_from(parameters_of(tree))
    whole = statement.within(setting)
    claims = Claims(whole, with_chance(tree, whole))
    goals = [claims.comparison(part) for part in statement.parts if statement.is_invariance]
    if not (goals and all(any(by_degrees(goal)) for goal in goals)):
        require_pairs(statement, whole)
        return for_all(partial(_check, tree), statement, setting, offer)
    require_possible(whole)
    offer(verdict := unknown(_MAY_LACK_VALUES))
    return Verdict("proved") if all(map(prove, goals)) else verdict


def _check(tree: Node, statement: Statement, setting: Setting, offer: Offer = ignore) -> Verdict:
    topic = statement.topic
    if not statement.is_pure:
        return _check_as_formula(tree, statement, setting, offer)
    may_merge_rows = topic.separates and setting.domain != "binary" and view_names(tree) == {"presence"}
    if may_merge_rows and inner_parts([tree]):
        return admissible(setting, _presence_is_no_metric(tree, statement, setting))
    own = [name for name in setting.positive if name in free_parameters(statement.parts)]

    def question(inner: Node, inside: Setting, offer: Offer) -> Verdict:
        require_possible(inside := replace(inside, positive=tuple(dict.fromkeys((*inside.positive, *own)))))
        try:
            claims, inside = claims_of(statement, inner, inside)
        except FormulaError as error:
            return unknown(error.cause)
        return decide(claims, inside, offer)

    return ask([tree], topic, setting, offer, question)


def _check_as_formula(tree: Node, statement: Statement, setting: Setting, offer: Offer) -> Verdict:
    try:
        claim, setting = formula_of(statement, tree, setting)
    except FormulaError as error:
        return unknown(error.cause)
    return filtered(of_first_pair, partial(compare, plain_form(claim), setting), offer)


def _presence_is_no_metric(tree: Node, statement: Statement, setting: Setting) -> Verdict:
    if setting.pair_conditions:
        return unknown("No rule applies under these assumptions.")
    on_bits = _check(tree, statement, replace(setting, domain="binary", narrower=frozenset()))
    if on_bits.status == "refuted":
        return to_bits(setting).back(on_bits)
    if on_bits.status != "proved" or setting.defined_only or setting.all_conditions:
        return unknown(f"On 0/1 vectors the claim is {on_bits.status}; other rows can be made equal.")
    step = "It is 0 for [1] and [2], which presence makes equal."
    return Verdict("refuted", (step,), Example.of([1], [2]))
