"""A numeric measure as a function of one distance or dot product."""

from typing import NamedTuple

from sympy import S, oo

from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DIST, DOT, ONE, N, uses_counts, uses_vectors
from simdsl.ir.sympy_form import Expr
from simdsl.ir.tree import Node, parameter, parameters_of, substitute
from simdsl.proofs import questions
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.transforms import cores


class Transfer(NamedTuple):
    variable: Node
    """A parameter that stands for the core: dist, dot or z."""
    core: Node
    tree: Node
    """The formula in that variable."""

    def ends(self, setting: Setting) -> tuple[Expr, Expr]:
        """Numbers between which the core is proved to lie."""
        floor = S.Zero if setting.facts(self.core).signs <= NONNEGATIVE else -oo
        if self.core in (self.variable, DIST, DOT):
            return floor, oo
        low, high = questions.bounds(self.core, setting)
        return max(low, floor) if low.is_number else floor, high if high.is_number else oo


def as_transfer(tree: Node) -> Transfer | None:
    """The core is the smallest part through which all the data passes. A bare function is taken in z."""
    names = parameters_of(tree)
    if not tree.reads and ("z" in names or len(names) == 1):
        z = parameter("z" if "z" in names else names[0])
        return Transfer(z, z, tree)
    if uses_counts(tree) or not uses_vectors(tree):
        return None
    z = parameter(next(name for name in ("z" + "'" * i for i in range(len(names) + 1)) if name not in names))
    core, *wider = reversed(cores(tree))
    if core is DIST.args[0]:
        dist = parameter("dist")
        return Transfer(dist, DIST, substitute(substitute(tree, {DIST: dist}), {core: dist**2}))
    if core is DOT:
        return Transfer(parameter("dot"), DOT, substitute(tree, {DOT: parameter("dot")}))
    for node in wider:
        core = node if node.args[0] is core and _completes(node) else core
    return Transfer(z, core, substitute(tree, {core: z}))


def _completes(node: Node) -> bool:
    """Whether it is the root of a norm, or the division of a mean."""
    if node.op is Op.POW:
        exponent = node.args[1]
        is_inverse = exponent.op is Op.NUMBER and exponent.value.numerator == 1
        return is_inverse or (exponent.op is Op.DIV and exponent.args[0] is ONE)
    return node.op is SQRT or (node.op is Op.DIV and node.args[1] is N)
