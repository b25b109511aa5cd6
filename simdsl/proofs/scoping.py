"""The setting of a question, from its formulas and from what the user assumes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from simdsl.ir.ops import CHANCES, CHOICES, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ZERO
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.assumptions import Assumed, assumed_for
from simdsl.language.entry import Domain
from simdsl.language.formula import Formula
from simdsl.language.requirements import without_needs
from simdsl.limits.cases import when_deferred
from simdsl.limits.chance import without_chance
from simdsl.proofs.common.setting import Setting, blanked
from simdsl.proofs.images import partial_terms


def setting_for(
    formulas: Sequence[Formula],
    assumptions: Sequence[Formula] = (),
    domain: Domain | None = None,
    defined_only: bool = False,
) -> Setting:
    needs = (need for formula in (*formulas, *assumptions) for need in formula.needs)
    written = (node for formula in formulas for node in walk(without_needs(formula.guarded)))
    setting = replace(
        as_setting(assumed_for(formulas, assumptions, domain, defined_only)),
        image_needs=tuple(need for need in needs if any(view.term for view in need.views)),
        averaged=tuple(dict.fromkeys(u for u in written if u.op in CHANCES)),
    )
    refusing = (u for formula in formulas for u in partial_terms(without_chance(formula.tree), setting))
    return replace(setting, narrower=setting.narrower.union(f"rows on which {u} is finite" for u in refusing))


def as_setting(assumed: Assumed) -> Setting:
    pair_conditions = tuple(map(without_chance, assumed.pair_conditions))
    return replace(Setting(**vars(assumed)), pair_conditions=pair_conditions, prune=without_deferred)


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
