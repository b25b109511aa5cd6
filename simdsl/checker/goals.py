"""What there is to prove, and what a rule of proof is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

from simdsl.checker.budget import require
from simdsl.checker.values import TABLE, VECTORS, Runs
from simdsl.ir.logic import conjuncts
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, uses_counts
from simdsl.ir.tree import Node, walk
from simdsl.language.views import follows_columns

Domain = Literal["binary", "counts", "nonnegative", "real"]
"""What the entries are. Each domain lies within the next."""

KINDS = {
    "holds": "{0}",
    "eventually": "{0}, for all small enough {1} > 0",
    "tends": "{0} tends to {2} as {1} falls to 0",
    # On any objects of one length, of which all ordered pairs, (x, x) too, meet the hypotheses.
    "psd": "{0} is positive semi-definite",
    "cnd": "{0} is conditionally negative definite",
    "triangle": "{0} obeys the triangle inequality",
    # The hypotheses are about (x, z), (x, y) and (y, z) alone.
    "three sides": "{0} from x to z is at most its sum from x to y and from y to z",
    # The hypotheses are about the pairs of objects (i, j) with i < j alone.
    "euclidean": "{0} is a Euclidean distance",
    # The hypotheses are about both pairs, which have one length.
    "ranks": "{0} and {1} order any two pairs alike",
    "ranks for x": "{0} and {1} order any two pairs that share x alike",
    "ranks for y": "{0} and {1} order any two pairs that share y alike",
    # The hypotheses are about both pairs, which may differ in length.
    "constant": "{0} is the same on any two pairs",
    "all": "each part of the claim holds",
    "fails": "some vectors break the claim",
}
"""The kinds of goal, as said of their terms. Each includes that its terms have values, finite for kernels."""


@dataclass(frozen=True)
class Goal:
    """A statement about all real parameters and all pairs (x, y) of the domain that meet the hypotheses.

    A pair has n >= 1 positions, and one of 0/1 vectors has counts. Any other variable is a whole number from
    0 up. What reads x or y outside a reduction speaks of any one position, the same in hypotheses and terms.
    """

    kind: str
    terms: tuple[Node, ...]
    given: tuple[Node, ...] = ()
    domain: Domain = "real"
    parts: tuple[Goal, ...] = ()
    """Of `all`. Of `fails` too, which says that for all parameters that are given, some part is false."""

    @property
    def term(self) -> Node:
        return self.terms[0]

    @property
    def trees(self) -> tuple[Node, ...]:
        return (*self.terms, *self.given, *(tree for part in self.parts for tree in part.trees))

    def that(self, kind: str, *terms: Node) -> Goal:
        """Another goal about the same pairs, at all their positions."""
        return Goal(kind, terms, tuple(u for u in self.given if not u.is_vector), self.domain)

    def holds(self, claim: Node) -> Goal:
        return self.that("holds", claim)

    def assuming(self, *hypotheses: Node) -> Goal:
        new = (part for whole in hypotheses for part in conjuncts(whole) if part is not ONE)
        return replace(self, given=tuple(dict.fromkeys((*self.given, *new))))

    def require_new(self, letter: Node, *others: Node) -> None:
        """A new letter is a parameter that occurs neither here nor in those trees."""
        is_taken = any(letter in walk(tree) for tree in (*self.trees, *others))
        require(letter.op is Op.PARAMETER and not is_taken, "A new letter is in use already.")

    def __str__(self) -> str:
        return KINDS[self.kind].format(*self.terms)


def pair_of(domain: str, *formulas: Node) -> Runs:
    """The runs of the pair (x, y) itself."""
    return TABLE if domain == "binary" and not any(map(follows_columns, formulas)) else VECTORS


class Hole(NamedTuple):
    """A step that the checker cannot redo. Its goal follows from its place in the proof."""

    kind: str
    goal: Goal
    problem: str = ""
    """The SMT-LIB problem that a solver found to have no solution, if one did."""

    @property
    def statement(self) -> str:
        given = " and ".join(f"({u})" if u.op is Op.OR else str(u) for u in self.goal.given)
        return f"if {given}, then {self.goal}" if given else str(self.goal)


Premises = Iterable[Goal | Hole]
Function = TypeVar("Function", bound=Callable[..., Premises])


@dataclass(frozen=True)
class Rule:
    """A function from a goal, and the arguments that a certificate gives, to what is then left to prove.

    The first paragraph of its docstring is what it says to a reader, with {name} for each argument.
    """

    function: Callable[..., Premises]
    kinds: Sequence[str]

    @cached_property
    def types(self) -> dict[str, Any]:
        return {k: v for k, v in get_type_hints(self.function).items() if k not in ("goal", "return")}

    def premises(self, goal: Goal, args: Mapping[str, Any]) -> list[Goal | Hole]:
        require(goal.kind in self.kinds, f"The rule {self.function.__name__} does not apply to its goal.")
        has_counts = any(map(uses_counts, (*goal.terms, *goal.given)))
        require(goal.domain == "binary" or not has_counts, "Only vectors of 0 and 1 have counts.")
        return list(self.function(goal, **args))


RULES: dict[str, Rule] = {}


def rule(*kinds: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        assert function.__name__ not in RULES, function
        RULES[function.__name__] = Rule(function, kinds)
        return function

    return register


@dataclass(frozen=True, eq=False)
class Step:
    """A rule applied to a goal, with a proof of each premise."""

    goal: Goal
    rule: str
    args: Mapping[str, Any]
    below: tuple[Step | Hole, ...]

    @cached_property
    def holes(self) -> tuple[Hole, ...]:
        found = (hole for u in self.below for hole in ([u] if isinstance(u, Hole) else u.holes))
        return tuple(dict.fromkeys(found))
