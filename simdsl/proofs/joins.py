"""When a formula that joins parts under views may be taken apart, or be read as one plain formula."""

from collections.abc import Sequence
from dataclasses import replace

from simdsl.ir.logic import defined, eq, every, is_true, no, some
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node, parameters_of, substitute, walk
from simdsl.language.parts import Part, slot
from simdsl.language.views import PAIRINGS, view_names
from simdsl.limits.resolution import has_forms, resolve
from simdsl.proofs.common.claim import Claim, Use
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.deciding import IS_FALSE
from simdsl.proofs.moves import pair_under
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.passages import passage_to
from simdsl.proofs.properties import COMPARISON
from simdsl.views.parts import decompose


def inner_parts(trees: Sequence[Node]) -> list[Part]:
    """The formula inside each tree, if all are under the same views. Otherwise none."""
    compositions = list(map(decompose, trees))
    parts = [composition.parts[0] for composition in compositions if composition.is_one_part]
    return parts if len(parts) == len(trees) and len({part.views for part in parts}) == 1 else []


def can_inline(join: Node, parts: Sequence[Part], setting: Setting) -> bool:
    """Whether putting the parts into the join before resolving 0/0 is proved to give the same as after.

    The merged formula takes its limits as a whole, so it has a value at inf*0, where the join has none.
    """
    used = {slot(place): part for place, part in enumerate(parts) if slot(place) in walk(join)}
    settings = {passage_to([part], COMPARISON, setting).setting for part in used.values()}
    if len(settings) != 1 or any(has_scans(part.tree) for part in parts) or has_forms(join, setting.facts):
        return False
    inner = replace(settings.pop(), pair_conditions=())
    whole = inner.resolved(substitute(join, {key: part.tree for key, part in used.items()}))
    values = {key: inner.resolved(part.tree) for key, part in used.items()}
    apart = substitute(resolve(join, inner.facts), values)
    agree = some(eq(whole, apart), no(some(defined(whole), defined(apart))))
    return whole is apart or LemmaProver(inner).holds(agree)


def terms_of(tree: Node, setting: Setting) -> tuple[Node, ...]:
    """The terms of a sum under different views. Empty if a limit could couple them."""
    if tree.op is not Op.ADD or not foreign_part([tree]):
        return ()
    join, parts = decompose(tree)
    if join.op is Op.PART or any(node.op is Op.VIEW for node in walk(join)):
        return ()
    # Asked about alone, a term that reads one part becomes one formula, which must have the same value.
    lone = (term for term in join.args if sum(node.op is Op.PART for node in walk(term)) == 1)
    is_coupled = has_forms(join, setting.facts) or not all(can_inline(u, parts, setting) for u in lone)
    return () if is_coupled else tree.args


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
