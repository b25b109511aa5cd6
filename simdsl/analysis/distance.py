"""A similarity as a distance, for the methods that take nothing else."""

from simdsl.analysis.algebraic_bounds import is_nonnegative
from simdsl.ir.functions import EXP
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, uses_vectors
from simdsl.ir.tree import Node, number
from simdsl.language.requirements import needs_of
from simdsl.measures.composition import U, combined, repeated
from simdsl.measures.definition import Definition


def to_distance(measure: Definition) -> Definition:
    """For a similarity. `Measure.to_distance` gives the rules."""
    # Under a view, an entry's domain says nothing of the other columns or parts.
    signed_data = measure.is_composed or measure.formula.domains.isdisjoint({"binary", "nonnegative"})
    exponent = _exponent(measure.formula.guarded) if measure.undefined is None else None
    if exponent:
        arrays = {name: value for name, value in measure.values.items() if value.op is Op.ARRAY}
        measure = Definition(str(_negated(exponent)), arrays, "distance", None, measure.library, measure.fits)
    similarity, minus, plus = (-measure.tree, 1 + U, 1 - U) if exponent else (measure.tree, 1 - U, 1 + U)
    if is_nonnegative(-similarity, signed_data=signed_data):
        return measure if exponent else combined(-U, measure, kind="distance")
    if is_nonnegative(ONE - similarity, signed_data=signed_data):
        # Sums of real numbers can round to just above the bound.
        clipped = Node(Op.MAX, minus, ZERO) if uses_vectors(measure.tree) else minus
        return combined(clipped, measure, kind="distance")
    if is_nonnegative(similarity, signed_data=signed_data):
        return combined(1 / plus, measure, kind="distance")
    both = Node(Op.IF, Node(Op.LE, U, ZERO), 1 - U, 1 / (1 + U))
    return repeated(both, combined(-U, measure) if exponent else measure, "distance")


def _exponent(tree: Node) -> Node | None:
    """The u of exp(u), under the same views."""
    if _is_transparent(tree) and (inner := _exponent(tree.args[0])):
        required = [need.domain for need in needs_of(inner) if not need.views]
        is_repeated = tree.op is Op.REQUIRES and tree.value.domain in required
        return inner if is_repeated else tree.with_args(inner, *tree.args[1:])
    return tree.args[0] if tree.op is EXP else None


def _is_transparent(tree: Node) -> bool:
    """Whether it acts on the data alone, and so commutes with any function of the value."""
    return tree.op is Op.REQUIRES or (tree.op is Op.VIEW and tree.value.name != "rescale")


def _negated(tree: Node) -> Node:
    """It cancels a leading minus sign, so that the text reads well."""
    if tree.op in (Op.MUL, Op.DIV) or _is_transparent(tree):
        return tree.with_args(_negated(tree.args[0]), *tree.args[1:])
    return tree.args[0] if tree.op is Op.NEG else number(-tree.value) if tree.op is Op.NUMBER else -tree
