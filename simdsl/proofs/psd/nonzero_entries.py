"""The term of a sum as a kernel on nonzero entries. Limits of psd or cnd kernels carry the result to 0."""

import sympy

from simdsl.ir.facts import NONZERO, POSITIVE, Facts
from simdsl.ir.logic import eq, every, finite, implies, le, no, reductions_in, unknown_number
from simdsl.ir.ops import JUMPS, Op
from simdsl.ir.symbols import ZERO, X, Y, at_entry
from simdsl.ir.sympy_form import Expr, NoValue
from simdsl.ir.tree import Node, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.numeric.common_basis import NEITHER, CommonBasis


def term_on(term: Node, outer: CommonBasis) -> tuple[CommonBasis, Expr]:
    """With a small positive entry for each 0, a continuous term tends to its resolved form."""
    written = term.args[2] if term.op is Op.RARE else term
    if any(node.op in JUMPS and node.is_vector for node in walk(written, lambda u: not u.is_vector)):
        raise NoValue
    # Stand-ins, because the small entries are not those that the reductions inside the term have read.
    u, v = unknown_number("u"), unknown_number("v")
    signs = [le(0, u), le(0, v)] if outer.holds(le(0, X)) and outer.holds(le(0, Y)) else []
    nonzero = every(*signs, no(eq(u, 0)), no(eq(v, 0)))
    basis = CommonBasis(lambda claim: outer.holds(implies(nonzero, at_entry(claim, u, v))), opens_sums=False)
    if not basis.holds(every(finite(written), no(term.args[0] if term.op is Op.RARE else ZERO))):
        raise NoValue
    return basis, sympy.expand_log(basis(written))


def vanishes_at_zero(kernel: Expr, basis: CommonBasis) -> bool:
    """Whether K(x, t) and K(t, t) fall to 0 with t.

    If -K is cnd, K(x, y) - K(x, t) - K(t, y) + K(t, t) is psd for each t, and so then is K.
    """
    limits = (_limit(kernel, path, basis) for path in ({Y: T}, {X: T, Y: T}))
    return all(found is not None and basis.holds(eq(found, 0)) for found in limits)


def level_at_zero(kernel: Expr, basis: CommonBasis) -> Expr | None:
    """The limit of K(x, t), if that is a constant."""
    if (found := _limit(kernel, {Y: T}, basis)) is None:
        return None
    level = sympy.cancel(sympy.expand_log(basis(found)))
    return level if basis.sides(level) == NEITHER else None


def _limit(kernel: Expr, path: dict[Node, Node], basis: CommonBasis) -> Node | None:
    if basis.opens_sums or reductions_in(tree := basis.tree(kernel)):
        return None
    found = limit(tree, path, Facts({X: POSITIVE if basis.holds(le(0, X)) else NONZERO}, overflow=False))
    return found if basis.holds(finite(found)) else None
