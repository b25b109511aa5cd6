"""The setting of a question, from its formulas and from what the user assumes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.constants import approximate
from simdsl.ir.logic import ge, gt, le, lt
from simdsl.ir.ops import CHANCES, CHOICES, COMPARISONS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO, uses_counts
from simdsl.ir.tree import Node, parameter, substitute, walk
from simdsl.language.entry import Domain
from simdsl.language.formula import Formula
from simdsl.language.requirements import without_needs
from simdsl.limits.cases import when_deferred
from simdsl.limits.chance import without_chance
from simdsl.proofs.common.setting import DOMAINS, Setting, blanked, conjuncts
from simdsl.proofs.images import partial_terms


def setting_for(
    formulas: Sequence[Formula],
    assumptions: Sequence[Formula] = (),
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Setting:
    """Parameters are positive, but for one that an assumption compares with a constant of at most 0."""
    everything = [*formulas, *assumptions]
    assumed = [part for formula in assumptions for part in conjuncts(without_chance(formula.tree))]
    free = dict.fromkeys(name for formula in everything for name in formula.free)
    stated = {name for name in free if {gt(parameter(name), 0), lt(0, parameter(name))} & set(assumed)}
    positive = tuple(
        name for name in free if name in stated or not any(_frees_sign(u, name) for u in assumed)
    )
    ranges = [part for formula in everything for whole in formula.ranges for part in conjuncts(whole)]
    evident = {u for p in map(parameter, positive) for u in (lt(0, p), le(0, p), gt(p, 0), ge(p, 0))}
    conditions = [part for part in dict.fromkeys(ranges + assumed) if part not in evident]
    needs = (need for formula in everything for need in formula.needs)
    written = (node for formula in formulas for node in walk(without_needs(formula.guarded)))
    setting = Setting(
        _domain(everything, domain),
        defined_only,
        positive,
        tuple(part for part in conditions if not part.reads),
        tuple(part for part in conditions if part.reads),
        frozenset().union(*(formula.narrower for formula in formulas)),
        without_deferred,
        image_needs=tuple(need for need in needs if any(view.term for view in need.views)),
        averaged=tuple(dict.fromkeys(without_chance(u.args[0]) for u in written if u.op in CHANCES)),
    )
    refusing = (u for formula in formulas for u in partial_terms(without_chance(formula.tree), setting))
    return replace(setting, narrower=setting.narrower.union(f"rows on which {u} is finite" for u in refusing))


def _frees_sign(assumption: Node, name: str) -> bool:
    comparisons = (node.args for node in walk(assumption) if node.op in COMPARISONS)
    others = (other for pair in comparisons for one, other in (pair, pair[::-1]) if one is parameter(name))
    return any(value is not None and value <= 0 for value in map(approximate, others))


def _domain(formulas: Sequence[Formula], asked: Domain | None) -> Domain:
    if asked not in (*DOMAINS, None):
        hint = did_you_mean(str(asked), DOMAINS)
        raise FormulaError(f"domain must be 'binary', 'nonnegative' or 'real', not {asked!r}.{hint}")
    counting = next((formula for formula in formulas if uses_counts(formula.tree)), None)
    if counting and asked not in ("binary", None):
        raise FormulaError(
            f"{counting.text} reads counts, which only 0/1 vectors have, so its domain cannot be {asked}."
        )
    for need in (need for formula in formulas for need in formula.needs if not need.views):
        if asked and DOMAINS.index(asked) > DOMAINS.index(need.enclosing):
            raise FormulaError(f"{need}, so its domain cannot be {asked}. Ask about its formula, typed out.")
    needed = {"binary"} if counting else {domain for formula in formulas for domain in formula.domains}
    return asked or next((domain for domain in DOMAINS if domain in needed), "real")


@lru_cache(maxsize=2048)
def without_deferred(resolved: Node, domain: Domain, positive: tuple[str, ...]) -> Node | None:
    """The tree without its deferred cases, if it is proved that no pair of the domain reaches one."""
    from simdsl.proofs.numeric.lemma_prover import LemmaProver  # It loads Z3.

    setting = Setting(domain, positive=positive)
    # The conditions of the first deferred case that a pair meets depend on no other deferred case.
    complete, reached = blanked(resolved), blanked(when_deferred(resolved))
    pairs = LemmaProver(setting)

    def never(claim: Node) -> bool:
        """The claim is split here, as the prover's cases would multiply."""
        if claim.op in (Op.AND, Op.OR):
            return (any if claim.op is Op.AND else all)(map(never, claim.args))
        if claim.op in CHOICES and claim.args[2] is ZERO and never(claim.args[0]):
            return True
        return claim is ZERO or pairs.holds(Node(Op.NOT, claim))

    if not never(reached):
        return None
    # Long sums carry guards for inf - inf, which may be unreachable too.
    clashes = (node.args[0] for node in walk(complete) if node.op is Op.RARE and node.args[0].op is Op.AND)
    return simplify(substitute(complete, dict.fromkeys(filter(never, clashes), ZERO)), setting.facts)
