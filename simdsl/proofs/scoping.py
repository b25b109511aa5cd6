"""The setting of a question, from its formulas and from what the user assumes."""

from collections.abc import Sequence
from dataclasses import replace

from simdsl.ir.ops import CHANCES
from simdsl.ir.tree import walk
from simdsl.language.assumptions import Assumed, assumed_for
from simdsl.language.entry import Domain
from simdsl.language.formula import Formula
from simdsl.language.requirements import without_needs
from simdsl.limits.chance import without_chance
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.goals import without_deferred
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
