"""The one entry point for each question. These can hang, so they run in the worker.

`offer` is given each answer on the way, to stand in if time runs out.
"""

from dataclasses import replace
from functools import partial

from simdsl.entries.property_rows import S
from simdsl.ir.tree import Node
from simdsl.language.views import view_names
from simdsl.proofs import tactics  # noqa: F401
from simdsl.proofs.bounding import bounds
from simdsl.proofs.common.claim import Fixed
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.deciding import decide_order
from simdsl.proofs.properties import RANKING, stated_by
from simdsl.proofs.property_check import check
from simdsl.proofs.routing import ask, compare, filtered, of_first_pair
from simdsl.proofs.verdict import Offer, Verdict, ignore

__all__ = ["bounds", "check", "equivalent", "prove"]

_RESIZING = frozenset({"on", "nominal", "weighted", "each"})


def prove(claim: Node, setting: Setting, offer: Offer = ignore, written: Node | None = None) -> Verdict:
    """`written` is the claim before `swap` and `at` were written out. Its shape may be that of a property."""
    shape = stated_by(claim if written is None else written, setting.facts)
    if shape is None:
        return compare(claim, setting, offer)
    subject, statement = shape
    as_property = partial(filtered, of_first_pair, partial(check, subject, statement, setting), offer)
    if statement.moves and not foreign_part([subject]):
        return as_property()
    verdict = compare(claim, setting, offer)
    has_other_route = foreign_part([subject]) or set(statement.sides) != {S}
    if verdict.is_decided or not has_other_route:
        return verdict
    offer(verdict)
    return other if (other := as_property()).is_decided else verdict


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    def without_sizes(verdict: Verdict) -> Verdict:
        """Inside some views, the length and the size in a link are not those of the data."""
        reads_length = verdict.link is not None and {"n", "size"} & set(map(str, verdict.link.free_symbols))
        return replace(verdict, link=None) if reads_length and view_names(first) & _RESIZING else verdict

    question = partial(ask, [first, second], RANKING, setting, question=partial(decide_order, fixed))
    return filtered(without_sizes, question, offer)
