"""What is known of the rows that `each` makes, and the same measure as one formula of the data."""

from collections.abc import Iterator, Sequence

from simdsl.errors import FormulaError
from simdsl.ir.closures import closure
from simdsl.ir.facts import NONNEGATIVE, NONZERO, Facts, whole_exponent
from simdsl.ir.functions import Function
from simdsl.ir.logic import eq, ne
from simdsl.ir.ops import Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import (
    NAN,
    A,
    B,
    C,
    D,
    N,
    X,
    Y,
    swapped,
    uses_counts,
    uses_vectors,
)
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.elsewhere import make_at
from simdsl.language.entry import Domain
from simdsl.language.parts import Part, slot
from simdsl.language.requirements import requiring, without_needs
from simdsl.language.views import gives_bits, has_views, with_limits
from simdsl.limits.resolution import has_forms, resolve
from simdsl.limits.symmetry import inlined_if_equal
from simdsl.proofs.common.setting import Setting, as_written
from simdsl.proofs.ranked_bits import on_bits_for_ranks, without_ranks
from simdsl.views.parts import decompose


def image_domain(term: Node, facts: Facts) -> Domain:
    return "binary" if gives_bits(term) else "nonnegative" if facts(term).signs <= NONNEGATIVE else "real"


def keeps_rows_apart(term: Node, facts: Facts) -> bool:
    """Whether it is shown to be one-to-one on the rows that have an image."""
    moving = [arg for arg in term.args if uses_vectors(arg)]
    if len(moving) != 1:
        return term is X
    others = [arg for arg in term.args if arg is not moving[0]]
    are_nonzero = all(facts(arg).signs <= NONZERO and facts(arg).is_finite for arg in others)
    if term.op is Op.POW and moving[0] is term.args[0]:
        # A negative number has no fractional power, and so no image.
        is_odd_or_root = term.args[1].op is Op.NUMBER and (whole_exponent(term) or 1) % 2 == 1
        is_step = are_nonzero and (is_odd_or_root or facts(moving[0]).signs <= NONNEGATIVE)
    elif isinstance(term.op, Function):
        is_step = term.op.slope != 0
    else:
        is_step = term.op in (Op.ADD, Op.NEG, Op.CUMSUM) or (term.op in (Op.MUL, Op.DIV) and are_nonzero)
    return is_step and keeps_rows_apart(moving[0], facts)


def partial_terms(tree: Node, setting: Setting) -> Iterator[Node]:
    """The transforms that may have no finite value on some rows, which the measure then refuses."""
    for part in decompose(tree).parts if has_views(tree) or has_scans(tree) else ():
        for place, view in enumerate(part.views):
            if view.term and not _facts_at(place, setting)(view.term).is_finite:
                yield view.term


def written_out(trees: Sequence[Node], setting: Setting) -> list[Node] | None:
    """Formulas without views that have the same values, and none on rows that the measures refuse.

    None unless `each` is the only view, and the formula that joins the parts takes no limit of its own.
    """
    compositions = list(map(decompose, trees))
    names = {view.name for _, parts in compositions for part in parts for view in part.views}
    if names != {"each"}:
        return None
    found = []
    for join, parts in compositions:
        has_own_rule = any(node.op in (Op.VIEW, Op.DEFINED) for node in walk(join))
        if has_own_rule or has_forms(join, setting.facts):
            return None
        try:
            plain = [_of_the_data(part, setting) for part in parts]
        except FormulaError:  # It is too large, or holds what `at` does not take.
            return None
        held = plain if join.op is Op.PART else map(_with_own_value, plain)
        found.append(inlined_if_equal(substitute(join, {slot(place): u for place, u in enumerate(held)})))
    return found


def _facts_at(place: int, setting: Setting) -> Facts:
    """Only the outermost view sees the data of the setting."""
    return (setting if place == 0 else Setting("real", positive=setting.positive)).facts


def _of_the_data(part: Part, setting: Setting) -> Node:
    tree, terms = part.tree, [view.term or X for view in part.views]
    for place, u in reversed(list(enumerate(terms))):
        # Those limits of a transform that compare the two rows are taken otherwise in a formula of both.
        u = as_written(u) if "y" in resolve(u, Facts()).reads else u
        needs_bits = uses_counts(tree) and not gives_bits(u)
        for need in setting.image_needs:
            seen = [view.term and with_limits(view.term) for view in need.views]
            if seen == list(map(with_limits, terms[: place + 1])):
                tree = requiring(tree, need._replace(views=()))
        if place == 0 and setting.domain == "binary":
            if (
                u is Node(Op.RANK, X)
                and not setting.image_needs
                and (same := on_bits_for_ranks(tree, setting))
            ):
                return same
            u = without_ranks(u)
        tree = without_needs(make_at(tree, {X: u, Y: swapped(u)}))
        if needs_bits:
            others = Node(Op.SUM, ne(u * (1 - u), 0))
            tree = Node(Op.IF, eq(others + swapped(others), 0), tree, NAN)
    return tree


def _with_own_value(tree: Node) -> Node:
    """Limits of the formula round it do not enter it."""
    names = (A, B, C, D) if uses_counts(tree) else (X, Y, N)
    return closure(tree, {name: name for name in names}) if tree.reads - {"n"} else tree
