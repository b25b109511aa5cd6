"""The ends of a range, as the searches on counts and on vectors improve them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from simdsl.ir.sympy_form import Expr, to_sympy
from simdsl.ir.tree import Node
from simdsl.proofs.verdict import Range


class End(NamedTuple):
    bound: Node
    reach: str = ""
    """How values come near it, if they are known to. It is then tight."""
    is_attained: bool | None = False
    proof: tuple[str, ...] = ()
    """That it is a bound."""


def as_range(ends: Mapping[int, End], tidy: Callable[[Expr], Expr]) -> Range:
    """From the lower end, at -1, and the upper, at 1."""
    low, high = ends[-1], ends[1]
    steps = tuple(step for end in (low, high) for step in (*end.proof, end.reach) if step)
    tight, attained = (bool(low.reach), bool(high.reach)), (low.is_attained, high.is_attained)
    least, most = (tidy(to_sympy(end.bound)) for end in (low, high))
    return Range(least, most, tight, attained, steps or ("No bound was proved.",))
