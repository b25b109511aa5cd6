"""When a formula that joins parts under views may be taken apart, or be read as one plain formula."""

from collections.abc import Sequence

from simdsl.ir.logic import defined, every, is_true
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node, parameters_of, substitute
from simdsl.language.parts import Part, slot
from simdsl.language.views import PAIRINGS, has_views, view_names
from simdsl.limits.resolution import has_forms, resolve
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.deciding import IS_FALSE
from simdsl.proofs.moves import pair_under
from simdsl.views.parts import decompose


def inner_parts(trees: Sequence[Node]) -> list[Part]:
    """The formula inside each tree, if all are under the same views. Otherwise none."""
    compositions = list(map(decompose, trees))
    parts = [composition.parts[0] for composition in compositions if composition.is_one_part]
    return parts if len(parts) == len(trees) and len({part.views for part in parts}) == 1 else []


def is_regular(tree: Node, setting: Setting) -> bool:
    """Whether the formula that joins its parts is plain arithmetic, which takes no limit and has no fit."""
    join = decompose(tree).join
    return not (has_views(join) or has_forms(join, setting.facts))


def terms_of(tree: Node, setting: Setting) -> tuple[Node, ...]:
    """The terms of a sum under different views. Empty if a limit could couple them."""
    is_sum = tree.op is Op.ADD and foreign_part([tree]) and not decompose(tree).is_one_part
    return tree.args if is_sum and is_regular(tree, setting) else ()


def about_pairings(claim: Node, setting: Setting) -> Claim | None:
    """A claim whose only views are swap and itself compares plain formulas on (x, y), (y, x) and the like."""
    views = view_names(claim)
    if not views or views - PAIRINGS or setting.pair_conditions or setting.domain == "binary":
        return None
    join, parts = decompose(claim)
    if len(parts) < 2 or has_scans(claim) or parameters_of(join) or has_forms(join, setting.facts):
        return None
    uses = [Use(part.tree, pair_under(part.views), f"S{place}") for place, part in enumerate(parts, 1)]
    values = {slot(place): use.symbol for place, use in enumerate(uses)}
    truth = substitute(resolve(join, setting.facts), values)
    applies = every(*map(defined, (*values.values(), truth)))
    return Claim(tuple(uses), is_true(truth), IS_FALSE, applies=applies)
