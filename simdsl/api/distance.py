"""A similarity as a distance, for the methods that take nothing else."""

from __future__ import annotations

from itertools import count
from typing import Self

from simdsl.api.algebra import Algebra
from simdsl.ir.functions import EXP
from simdsl.ir.ops import Op
from simdsl.ir.tree import ONE, Node, number, uses_vectors
from simdsl.language.requirements import needs_of


class Distance(Algebra):
    def to_distance(self) -> Self:
        """A distance that puts the same pairs first. A distance stays as it is.

        For a similarity S it is the first of these that algebra proves to be never negative: -S, 1 - S,
        1/(1 + S), or else 1 - S up to S = 0 and 1/(1 + S) from there on. Of exp(u) it takes u for S, so
        that far pairs do not all round to 1. For an entry that takes only non-negative data, the bounds and
        the order are those on such data.

        >>> import simdsl as sd
        >>> print(sd.measure("jaccard").to_distance())
        1 - jaccard
        >>> print(sd.measure("a/(b + c)").to_distance())
        1/(1 + a/(b + c))
        """
        if self.require_kind() == "distance":
            return self
        # Under a view, an entry's domain says nothing of the other columns or parts.
        signed_data = self.is_composed or self.formula.domains.isdisjoint({"binary", "nonnegative"})
        if self.undefined is None and (exponent := _exponent(self.formula.guarded)):
            arrays = {name: value for name, value in self.values.items() if value.op is Op.ARRAY}
            text = str(_negated(exponent))
            distance = type(self)(text, arrays, "distance", None, self.library, self.fits)
            return distance._as_distance(signed_data)
        return self._as_distance(signed_data)

    def _as_distance(self, signed_data: bool) -> Self:
        from simdsl.analysis.algebraic_bounds import is_nonnegative

        is_distance = self.kind == "distance"
        similarity = -self.tree if is_distance else self.tree
        if is_nonnegative(-similarity, signed_data=signed_data):
            return self if is_distance else self._applied("-({})", "distance")
        if is_nonnegative(ONE - similarity, signed_data=signed_data):
            complement = 1 + self if is_distance else 1 - self
            # Sums of real numbers can round to just above the bound.
            is_exact = not uses_vectors(self.tree)
            return complement._applied("{}" if is_exact else "max({}, 0)", "distance")
        if is_nonnegative(similarity, signed_data=signed_data):
            return (1 / (1 - self if is_distance else 1 + self))._applied("{}", "distance")
        s = next(name for k in count() if (name := f"s{k or ''}") not in self.parameters)
        sign = "-" if is_distance else ""
        both = self._applied(f"1 - {s} if {s} <= 0 else 1/(1 + {s}) where {s} = {sign}({{}})", "distance")
        # Each of the three uses of a view has a fit of its own.
        return type(self)(both.text, both.values, "distance", both.undefined, both.library, self.fits * 3)


def _exponent(tree: Node) -> Node | None:
    """The u of exp(u), under the same views."""
    if _keeps_value(tree) and (inner := _exponent(tree.args[0])):
        is_said_again = tree.op is Op.REQUIRES and tree.value.domain in _domains(inner)
        return inner if is_said_again else tree.with_args(inner, *tree.args[1:])
    return tree.args[0] if tree.op is EXP else None


def _domains(tree: Node) -> list[str]:
    return [need.domain for need in needs_of(tree) if not need.views]


def _keeps_value(tree: Node) -> bool:
    return tree.op is Op.REQUIRES or (tree.op is Op.VIEW and tree.value.name != "rescale")


def _negated(tree: Node) -> Node:
    """It cancels a leading minus sign, so that the text reads well."""
    if tree.op in (Op.MUL, Op.DIV) or _keeps_value(tree):
        return tree.with_args(_negated(tree.args[0]), *tree.args[1:])
    return tree.args[0] if tree.op is Op.NEG else number(-tree.value) if tree.op is Op.NUMBER else -tree
