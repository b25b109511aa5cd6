"""Whether a measure has a property: by homogeneity, from its terms, or by the claims that it states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import sympy

from simdsl.errors import FormulaError, listed
from simdsl.ir.ops import Op
from simdsl.ir.sympy_form import to_sympy
from simdsl.ir.tree import Node, parameters_of
from simdsl.language.views import view_names
from simdsl.proofs.binary.problem import require_possible
from simdsl.proofs.bounding import bounds
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting, foreign_part, free_parameters
from simdsl.proofs.deciding import decide
from simdsl.proofs.invariance import by_homogeneity
from simdsl.proofs.joins import inner_parts, terms_of
from simdsl.proofs.passages import to_bits
from simdsl.proofs.properties import HAS_VALUE, Statement, built_in
from simdsl.proofs.psd.feature_space import kernel_of, radicand
from simdsl.proofs.quantifying import for_all
from simdsl.proofs.routing import NO_RULE, admissible, ask, compare, filtered, of_first_pair
from simdsl.proofs.stating import claims_of, formula_of, require_pairs
from simdsl.proofs.verdict import Offer, Verdict, ignore, unknown
from simdsl.views.parts import plain_form

_MAY_LACK_VALUES = (
    "But it was not shown to have a value on every pair. Pass defined_only=True to leave those out."
)


def check(tree: Node, stated: Statement | str, setting: Setting, offer: Offer = ignore) -> Verdict:
    """A name is that of a built-in property. The setting does not yet hold what the statement assumes."""
    statement = built_in(stated) if isinstance(stated, str) else stated
    statement = statement.apart_from(parameters_of(tree))
    whole = statement.within(setting)
    proofs = [by_homogeneity(tree, stretches, whole) for stretches in statement.invariances]
    if not (proofs and all(proofs)):
        require_pairs(statement, whole)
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
    if terms := terms_of(tree, setting):
        return _check_sum(terms, statement, setting)
    if statement.prover in ("euclidean", "triangle") and (proof := _root_of_join(tree, setting)):
        return proof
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
    step = "It is a metric on 0/1 vectors. So it is 0 for [1] and [2], which presence makes equal."
    return Verdict("refuted", (step,), Example.of([1], [2]))


def _root_of_join(tree: Node, setting: Setting) -> Verdict | None:
    """A proof that the root of a formula which joins parts under different views is Euclidean."""
    if not foreign_part([tree]) or (square := radicand(tree)) is None:
        return None
    if kernel := kernel_of(square):
        premises = [(kernel, "psd")]
        step = f"So {kernel} is psd, and this is the Euclidean distance in its feature space."
    else:
        terms = terms_of(square, setting)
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
        return NO_RULE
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
