"""The table of functions: one row serves the checker, SymPy, NumPy, the kernels and the prover."""

from collections.abc import Callable
from math import inf, pi
from typing import Any, NamedTuple


class Function(NamedTuple):
    """A function of one number, under its name in C's math library.

    It is analytic inside its domain, and finite at the ends of that. The poles of tan and of the logarithms
    are known to the provers by name. Nothing else is assumed, least of all how it behaves at infinity.
    """

    name: str
    exact: Callable[[Any, Any], Any]
    """Applies it within a module that spells functions as SymPy and mpmath do."""
    numpy: str
    domain: tuple[float, float] = (-inf, inf)
    image: tuple[float, float] = (-inf, inf)
    """Bounds on its values. A float that is next to a multiple of pi/2 stands for that."""
    slope: int = 0
    """1 if it rises strictly over its whole domain, -1 if it falls strictly, else 0."""
    pole_at_zero: bool = False
    """Whether it is a logarithm."""
    aliases: tuple[str, ...] = ()

    @property
    def may_overflow(self) -> bool:
        """At a finite argument. Only a bounded image, or being known by name, rules it out."""
        is_bounded = self.image[0] > -inf and self.image[1] < inf
        return not (is_bounded or self.pole_at_zero or self.name in ("sqrt", "tan"))


_ROWS = (
    Function("sqrt", lambda m, u: m.sqrt(u), "sqrt", (0, inf), (0, inf), slope=1),
    Function("exp", lambda m, u: m.exp(u), "exp", image=(0, inf), slope=1),
    Function("log", lambda m, u: m.log(u), "log", (0, inf), slope=1, pole_at_zero=True, aliases=("ln",)),
    Function("log2", lambda m, u: m.log(u, 2), "log2", (0, inf), slope=1, pole_at_zero=True),
    Function("log10", lambda m, u: m.log(u, 10), "log10", (0, inf), slope=1, pole_at_zero=True),
    Function("sin", lambda m, u: m.sin(u), "sin", image=(-1, 1)),
    Function("cos", lambda m, u: m.cos(u), "cos", image=(-1, 1)),
    Function("tan", lambda m, u: m.tan(u), "tan"),
    Function("asin", lambda m, u: m.asin(u), "arcsin", (-1, 1), (-pi / 2, pi / 2), 1, aliases=("arcsin",)),
    Function("acos", lambda m, u: m.acos(u), "arccos", (-1, 1), (0, pi), -1, aliases=("arccos",)),
    Function("atan", lambda m, u: m.atan(u), "arctan", image=(-pi / 2, pi / 2), slope=1, aliases=("arctan",)),
    Function("tanh", lambda m, u: m.tanh(u), "tanh", image=(-1, 1), slope=1),
)

FUNCTIONS = {row.name: row for row in _ROWS}
