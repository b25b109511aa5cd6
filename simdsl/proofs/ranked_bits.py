"""On a row of 0/1, rank(x) is n*x/2 plus one number, which follows from the row's total."""

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises
from simdsl.checker.homogeneity import FIXED, Degrees, Forms, Growth
from simdsl.ir.facts import Facts
from simdsl.ir.logic import eq, gt, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules, U
from simdsl.ir.scans import has_scans
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import IDENTICAL, ONE, ZERO, A, B, C, D, N, X, Y, at_entry, uses_counts
from simdsl.ir.tree import Node, parameter
from simdsl.language.elsewhere import make_at
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.homogeneity import forms_for
from simdsl.views.parts import is_total


def without_ranks(term: Node) -> Node:
    """The same transform of such a row. One that may take a limit stays as it is, as ranks move in those."""
    return _CLOSED_FORMS.rewrite(term) if is_total(term) else term


def on_bits_for_ranks(tree: Node, setting: Setting) -> Node | None:
    """each(S, rank(x)) as S itself, if S ignores a common scale and a shift of each row.

    Two constant rows have the same ranks, so the rule for 0/0 takes them as identical.
    """
    if uses_counts(tree) or has_scans(tree):
        return None
    scale, first, second = map(unknown_number, ("scale", "first", "second"))
    goal = Goal("holds", (ONE,)).assuming(*(gt(u, 0) for u in (scale, *map(parameter, setting.positive))))

    def is_fixed(forms: Forms) -> Premises:
        degrees = Degrees(goal, forms)
        rows = (Growth(degrees.log(scale), degrees.constant(shift)) for shift in (first, second))
        require(
            degrees.of_term(forms(tree, "real"), {**degrees.of_rows(*rows), IDENTICAL: FIXED}).is_fixed, ""
        )
        return []

    if forms_for(goal, is_fixed) is None:
        return None
    return Node(Op.IF, eq(A + D + B * C, ZERO), make_at(tree, {Y: X}), tree)


def _closed_form(u: Node) -> Node | None:
    if has_scans(u) or not is_total(u):
        return None
    order = simplify(Node(Op.SIGN, at_entry(u, ONE, ONE) - at_entry(u, ZERO, ZERO)), Facts())
    return (N + 1 + order * (N * X - Node(Op.SUM, X))) / 2


_CLOSED_FORMS = Rules((Node(Op.RANK, U), _closed_form))
