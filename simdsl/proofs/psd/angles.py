"""Angles between unit vectors of a kernel's feature space. They obey the triangle inequality, and are cnd."""

from math import pi

from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import COS, SIN, Function
from simdsl.ir.logic import eq, every, le, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, TWO, ZERO
from simdsl.ir.tree import Node
from simdsl.proofs.numeric.argument import format_tree
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import S
from simdsl.proofs.psd import definite
from simdsl.proofs.psd.rules import Proof

_COSINE, _SINE = Node(COS, S), Node(SIN, S)
_PRINCIPAL_BRANCHES = {_COSINE: (0, pi), _SINE: (-pi / 2, pi / 2), _SINE / _COSINE: (-pi / 2, pi / 2)}


def proof_for(tree: Node, pairs: LemmaProver) -> Proof:
    """The steps of a proof that a formula, as written, is such an angle or half of one."""
    if not isinstance(row := tree.op, Function) or tree.is_vector or not (ratio := _ratio_undone_by(row)):
        return None
    [inner] = tree.args
    u = pairs.setting.resolved(inner)
    # For half an angle, the cosine of the whole comes from the double-angle formula.
    if ratio is _COSINE:
        cosine, is_cosine = u, eq(u, u)
    elif ratio is _SINE:
        cosine = pairs.setting.resolved(ONE - TWO * inner**2)
        is_cosine = every(le(0, u), eq(ONE - TWO * u * u, cosine))
    else:
        top, bottom = (side**2 for side in (inner.args if inner.op is Op.DIV else (inner, ONE)))
        cosine = pairs.setting.resolved((bottom - top) / (bottom + top))
        is_cosine = every(le(0, u), eq(u * u, (ONE - cosine) / (ONE + cosine)))
    claims = [eq(on_identical(cosine), 1), is_cosine, eq(pairs.setting.resolved(tree), Node(row, u))]
    steps = definite.proof_for(cosine, pairs, 1) if all(map(pairs.seems, claims)) else None
    if steps is None or not all(map(pairs.holds, claims)):
        return None
    angle = format_tree(tree if ratio is _COSINE else TWO * tree)
    step = f"That kernel is 1 on identical objects, so {angle} is an angle between unit vectors."
    return [*steps, step]


def _ratio_undone_by(row: Function) -> Node | None:
    """The cosine, sine or tangent of S, if the row is the principal branch of its inverse."""
    ratio = row.inverse(TREES, S) if row.inverse and row.slope else ZERO
    if isinstance(ratio.op, Function) and ratio.op.definition:
        ratio = ratio.op.definition(TREES, *ratio.args)
    return ratio if _PRINCIPAL_BRANCHES.get(ratio) == row.image else None
