"""Angles between unit vectors of a kernel's feature space. They obey the triangle inequality, and are cnd."""

from collections.abc import Iterator

from simdsl.checker import metrics
from simdsl.ir.logic import eq, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, TWO
from simdsl.proofs.prover import Way, by
from simdsl.proofs.psd.parts import Parts, squared


def as_angle(parts: Parts) -> Iterator[Way]:
    """For half an angle, the cosine of the whole comes from the double-angle formula."""
    tree, arc = parts.tree, str(parts.tree.op)
    if arc not in ("acos", "asin", "atan") or tree.is_vector:
        return
    [inner] = tree.args
    if arc == "atan":
        top, bottom = (squared(u, parts) for u in (inner.args if inner.op is Op.DIV else (inner, ONE)))
        cosines = {arc: (bottom - top) / (bottom + top)}
    elif arc == "asin":
        cosines = {arc: ONE - TWO * squared(inner, parts)}
    else:
        cosines = {"whole": inner, arc: TWO * squared(inner, parts) - ONE}
    for name, cosine in cosines.items():
        if parts.seems(eq(on_identical(parts.plain(term := parts.term(cosine))), 1)):
            yield by(metrics.angle, arc=name, cosine=term)
