"""A measure with `each`, `soft` or `at` as one formula of the data, which is what calculus works on."""

from dataclasses import replace

from simdsl.errors import SimdslError
from simdsl.ir.scans import has_scans
from simdsl.ir.tree import Node
from simdsl.language.lifting import lifted
from simdsl.language.views import view_names
from simdsl.limits.symmetry import inlined_if_equal
from simdsl.proofs.common.setting import Setting, foreign_part
from simdsl.proofs.images import written_out
from simdsl.proofs.passages import to_soft_sums
from simdsl.views.parts import KNOWN

_IN_VIEW = (
    "No analysis reasons about views of the data, rank or cumsum. Ask about the measure inside the view."
)
_IN_SCAN = (
    "rank and cumsum read a whole row for each entry, so this analysis cannot take them. "
    "Ask about the measure of the ranks or sums themselves."
)


def as_one_formula(tree: Node, setting: Setting) -> tuple[Node, Setting]:
    """With the same values, and the setting in which it has them. An `at` stays if its limits are its own."""
    if foreign_part([tree]):
        if "soft" not in view_names(tree):
            [tree] = written_out([lifted(tree, KNOWN)], setting) or [tree]
        elif found := to_soft_sums([tree], replace(setting, domain="nonnegative")):
            [tree], passage = found
            setting = setting if setting.domain == "binary" else passage.setting
    if foreign_part([tree, *setting.pair_conditions]):
        raise SimdslError(_IN_SCAN if has_scans(tree) else _IN_VIEW)
    return inlined_if_equal(tree), setting
