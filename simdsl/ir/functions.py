"""The table of functions of one number. A row holds all that any engine or prover assumes of its function.

What a row does not state, nothing assumes. Its formulas are written `lambda m, u`, where m is a module of
functions such as SymPy or mpmath, so that one formula serves every kind of number.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import inf, pi, sqrt
from typing import Any, Literal, NamedTuple

Identity = Callable[[Any, Any], Any]


class Tail(NamedTuple):
    """How a function behaves as its argument u tends to an infinity."""

    limit: float
    pace: float | Literal["exponential", "logarithmic"]
    """Of its distance from a finite limit, or else of its size. A number k says that this is asymptotic to
    |u|^k. An exponential pace is faster than every power of u, and a logarithmic one is slower.
    """

    @property
    def is_slow(self) -> bool:
        """Whether the function grows no faster than its argument."""
        if isinstance(self.pace, str):
            return self.pace == "logarithmic" or math.isfinite(self.limit)
        return self.pace <= 1


@dataclass(frozen=True, eq=False)
class Function:
    """A real function. Except at poles, it is analytic inside its domain and continuous at its ends."""

    name: str
    """As C's math library has it."""
    numpy: str | None
    _: KW_ONLY
    domain: tuple[float, float] = (-inf, inf)
    poles: tuple[float, ...] = ()
    """The ends of the domain at which it is infinite, as a logarithm is at 0."""
    inner_poles: Identity | None = None
    """What is 0 at the poles inside the domain."""
    image: tuple[float, float] = (-inf, inf)
    """Bounds on its values. The float that is nearest to a multiple of pi/2 stands for that multiple."""
    slope: Literal[-1, 0, 1] = 0
    """1 if it rises strictly over its whole domain, and -1 if it falls strictly."""
    parity: Literal["odd", "even"] | None = None
    values: tuple[tuple[float, float], ...] = ()
    """Arguments with their exact values, where it is monotone. Each is a multiple of pi/12, or else its
    square is one of 1/12."""
    inverse: Identity | None = None
    """On the whole image if it has a slope. Otherwise it gives one of the arguments with that value."""
    definition: Identity | None = None
    """In earlier rows, wherever it is finite."""
    derivative: Identity | None = None
    """Inside its domain."""
    bounds: Callable[[Any, Any], list[tuple[Any, Any]]] | None = None
    """Of u and the value f: pairs of polynomials, the first at most the second wherever f is finite."""
    touches_at: int | None = None
    """The one argument at which a pair in `bounds` can be equal."""
    has_positive_series: bool = False
    """Whether it is the sum of a power series at 0 with no negative coefficient, wherever it is finite."""
    tails: tuple[Tail | None, Tail | None] = (None, None)
    """At -inf and at inf."""
    aliases: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def apply(self, module: Any, u: Any) -> Any:
        """By the module's function of this name, or else by the definition."""
        if self.definition is None or hasattr(module, self.name):
            return getattr(module, self.name)(u)
        return self.definition(module, u)

    @cached_property
    def on_arrays(self) -> Callable[[Any], Any]:
        import numpy as np

        if self.numpy is None:
            return np.vectorize(self._or_nan, otypes=[float])
        return getattr(np, self.numpy)  # type: ignore[no-any-return]

    def _or_nan(self, u: float) -> float:
        """`math` raises outside the domain, at a pole and on overflow, whose sign only a tail tells."""
        try:
            return float(getattr(math, self.name)(u))
        except ValueError:
            return math.nan
        except OverflowError:
            tail = self.tails[1 if u > 0 else 0]
            return tail.limit if tail and math.isinf(tail.limit) and abs(u) > 1 else math.nan

    @property
    def is_bounded(self) -> bool:
        return self.image[0] > -inf and self.image[1] < inf

    @property
    def may_overflow(self) -> bool:
        """At a finite argument that is no pole. Only a bounded image or slow tails rule it out."""
        tails = (tail for tail, end in zip(self.tails, self.domain, strict=True) if math.isinf(end))
        return not (self.is_bounded or all(tail and tail.is_slow for tail in tails))


FUNCTIONS: dict[str, Function] = {}


def define(row: Function) -> Function:
    FUNCTIONS[row.name] = row
    return row


def _named(name: str) -> Function:
    return FUNCTIONS[name]


_GROWS, _FALLS = Tail(inf, "exponential"), Tail(-inf, "exponential")
_CREEPS = Tail(inf, "logarithmic")
_LEVELS_OFF = Tail(-1, "exponential"), Tail(1, "exponential")

# fmt: off
# Algebra may know the first five by name: they generate all powers and trigonometric functions.
SQRT = define(Function(
    "sqrt", "sqrt", domain=(0, inf), image=(0, inf), slope=1, tails=(None, Tail(inf, 0.5)),
    inverse=lambda m, v: v**2,
    derivative=lambda m, u: 1 / (2 * m.sqrt(u)),
))
EXP = define(Function(
    "exp", "exp", image=(0, inf), slope=1, tails=(Tail(0, "exponential"), _GROWS),
    values=((0, 1),),
    inverse=lambda m, v: m.log(v),
    bounds=lambda u, f: [(1 + u, f), (f * (1 - u), 1)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: m.exp(u),
))
LOG = define(Function(
    "log", "log", aliases=("ln",), domain=(0, inf), poles=(0,), slope=1, tails=(None, _CREEPS),
    values=((1, 0),),
    inverse=lambda m, v: m.exp(v),
    bounds=lambda u, f: [(f, u - 1), (u - 1, f * u)], touches_at=1,
    derivative=lambda m, u: 1 / u,
))
_SINES = ((pi / 6, 1 / 2), (pi / 4, sqrt(1 / 2)), (pi / 3, sqrt(3 / 4)), (pi / 2, 1))
SIN = define(Function(
    "sin", "sin", image=(-1, 1), parity="odd",
    inverse=lambda m, v: m.asin(v),
    derivative=lambda m, u: m.cos(u),
))
COS = define(Function(
    "cos", "cos", image=(-1, 1), parity="even",
    values=((pi / 2, 0), *((pi / 2 - k * angle, k * sine) for angle, sine in _SINES for k in (1, -1))),
    inverse=lambda m, v: m.acos(v),
    bounds=lambda u, f: [(2 - u * u, 2 * f)], touches_at=0,
    derivative=lambda m, u: -m.sin(u),
))

# From here on, a row has a name in Python only for its optional vector form in the LLVM back end.
LOG2 = define(Function(
    "log2", "log2", domain=(0, inf), poles=(0,), slope=1, tails=(None, _CREEPS),
    inverse=lambda m, v: 2**v,
    definition=lambda m, u: m.log(u) / m.log(2),
    derivative=lambda m, u: 1 / (u * m.log(2)),
))
define(Function(
    "log10", "log10", domain=(0, inf), poles=(0,), slope=1, tails=(None, _CREEPS),
    inverse=lambda m, v: 10**v,
    definition=lambda m, u: m.log(u) / m.log(10),
    derivative=lambda m, u: 1 / (u * m.log(10)),
))
define(Function(
    "tan", "tan", parity="odd",
    inner_poles=lambda m, u: m.cos(u),
    inverse=lambda m, v: m.atan(v),
    definition=lambda m, u: m.sin(u) / m.cos(u),
    derivative=lambda m, u: 1 + m.tan(u) ** 2,
))
ATAN = define(Function(
    "atan", "arctan", aliases=("arctan",), image=(-pi / 2, pi / 2), slope=1, parity="odd",
    tails=(Tail(-pi / 2, -1), Tail(pi / 2, -1)),
    values=((sqrt(1 / 3), pi / 6), (1, pi / 4), (sqrt(3), pi / 3)),
    inverse=lambda m, v: m.tan(v),
    bounds=lambda u, f: [(f * f, u * u), (u * u, f * f * (1 + u * u))], touches_at=0,
    derivative=lambda m, u: 1 / (1 + u**2),
))
define(Function(
    "asin", "arcsin", aliases=("arcsin",), domain=(-1, 1), image=(-pi / 2, pi / 2), slope=1, parity="odd",
    values=tuple((sine, angle) for angle, sine in _SINES),
    inverse=lambda m, v: m.sin(v),
    definition=lambda m, u: 2 * m.atan(u / (1 + m.sqrt(1 - u**2))),
    bounds=lambda u, f: [(u * u, f * f)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: 1 / m.sqrt(1 - u**2),
))
define(Function(
    "acos", "arccos", aliases=("arccos",), domain=(-1, 1), image=(0, pi), slope=-1,
    values=((-1, pi), (0, pi / 2), (1, 0)),
    inverse=lambda m, v: m.cos(v),
    definition=lambda m, u: m.pi / 2 - m.asin(u),
    derivative=lambda m, u: -1 / m.sqrt(1 - u**2),
))
TANH = define(Function(
    "tanh", "tanh", image=(-1, 1), slope=1, parity="odd", tails=_LEVELS_OFF,
    inverse=lambda m, v: m.log((1 + v) / (1 - v)) / 2,
    definition=lambda m, u: 1 - 2 / (m.exp(2 * u) + 1),
    bounds=lambda u, f: [(f * f, u * u)], touches_at=0,
    derivative=lambda m, u: 1 / m.cosh(u) ** 2,
))
define(Function(
    "sinh", "sinh", slope=1, parity="odd", tails=(_FALLS, _GROWS),
    inverse=lambda m, v: m.asinh(v),
    definition=lambda m, u: (m.exp(u) - m.exp(-u)) / 2,
    bounds=lambda u, f: [(u * u, f * f)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: m.cosh(u),
))
define(Function(
    "cosh", "cosh", image=(1, inf), parity="even", tails=(_GROWS, _GROWS),
    values=((0, 1),),
    inverse=lambda m, v: m.acosh(v),
    definition=lambda m, u: (m.exp(u) + m.exp(-u)) / 2,
    bounds=lambda u, f: [(2 + u * u, 2 * f)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: m.sinh(u),
))
define(Function(
    "asinh", "arcsinh", aliases=("arcsinh",), slope=1, parity="odd",
    tails=(Tail(-inf, "logarithmic"), _CREEPS),
    inverse=lambda m, v: m.sinh(v),
    definition=lambda m, u: m.log(u + m.sqrt(u**2 + 1)),
    bounds=lambda u, f: [(f * f, u * u)], touches_at=0,
    derivative=lambda m, u: 1 / m.sqrt(u**2 + 1),
))
define(Function(
    "acosh", "arccosh", aliases=("arccosh",), domain=(1, inf), image=(0, inf), slope=1, tails=(None, _CREEPS),
    values=((1, 0),),
    inverse=lambda m, v: m.cosh(v),
    definition=lambda m, u: m.log(u + m.sqrt(u**2 - 1)),
    bounds=lambda u, f: [(f * f, 2 * (u - 1))], touches_at=1,
    derivative=lambda m, u: 1 / m.sqrt(u**2 - 1),
))
define(Function(
    "atanh", "arctanh", aliases=("arctanh",), domain=(-1, 1), poles=(-1, 1), slope=1, parity="odd",
    inverse=lambda m, v: m.tanh(v),
    definition=lambda m, u: (m.log(1 + u) - m.log(1 - u)) / 2,
    bounds=lambda u, f: [(u * u, f * f)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: 1 / (1 - u**2),
))
define(Function(
    "log1p", "log1p", domain=(-1, inf), poles=(-1,), slope=1, tails=(None, _CREEPS),
    values=((0, 0),),
    inverse=lambda m, v: m.exp(v) - 1,
    definition=lambda m, u: m.log(1 + u),
    bounds=lambda u, f: [(f, u), (u, f * (1 + u))], touches_at=0,
    derivative=lambda m, u: 1 / (1 + u),
))
define(Function(
    "expm1", "expm1", image=(-1, inf), slope=1, tails=(Tail(-1, "exponential"), _GROWS),
    values=((0, 0),),
    inverse=lambda m, v: m.log(1 + v),
    definition=lambda m, u: m.exp(u) - 1,
    bounds=lambda u, f: [(u, f), (f * (1 - u), u)], touches_at=0,
    has_positive_series=True,
    derivative=lambda m, u: m.exp(u),
))
define(Function(
    "erf", None, image=(-1, 1), slope=1, parity="odd", tails=_LEVELS_OFF,
    bounds=lambda u, f: [(3 * f * f, 4 * u * u)], touches_at=0,
    derivative=lambda m, u: 2 * m.exp(-(u**2)) / m.sqrt(m.pi),
))
# fmt: on
