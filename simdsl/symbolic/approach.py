"""The limit of a tree on one approach to a point, taken from the inside out.

Whatever is continuous at the point keeps its own form. Only the small cores that are truly
indeterminate go to the series.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache

import sympy

from simdsl.language.functions import FUNCTIONS
from simdsl.language.tree import COMPARISONS, INF, LOGIC, NAN, ZERO, Node, number, walk
from simdsl.symbolic.cases import Case, Expr, NoValue, choice, explore
from simdsl.symbolic.facts import Facts
from simdsl.symbolic.series import Asymptotics, Scales
from simdsl.symbolic.singular import own_singularity
from simdsl.symbolic.sympy_form import apply, dummy, from_sympy
from simdsl.symbolic.tidying import build

_SAFE_AT_INFINITY = ("min", "max", "abs", "neg")


def is_atom(node: Node) -> bool:
    """`held` wraps a part that has its own value already, and that limits do not enter."""
    return node.op in ("held", "variable", "parameter", "part")


class Approach(ABC):
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.leaves: dict[Expr, Node] = {}
        self._symbols: dict[Node, Expr] = {}
        self._limits: dict[Node, Node] = {}

    @abstractmethod
    def at_point(self, atom: Node) -> Node:
        """The atom's value at the point itself."""

    @abstractmethod
    def paths(self, atoms: Sequence[Node], case: Case) -> tuple[Mapping[Node, Expr], Scales]:
        """How the atoms that move do so, in variables that fall to zero in the order given."""

    def presumes_value(self, atom: Node) -> bool:
        """Whether the atom's path is right only if the atom is finite at the point."""
        return False

    def is_finite(self, node: Node) -> bool:
        return Facts(self.facts.known, overflow=False)(node).is_finite

    def symbol(self, node: Node) -> Expr:
        """What stands for a value that stays fixed."""
        if node.op == "number":
            return apply(node, [])
        if node not in self._symbols:
            self._symbols[node] = dummy(self.facts(node).signs)
            self.leaves[self._symbols[node]] = node
        return self._symbols[node]

    def limit(self, root: Node) -> Node:
        for node in walk(root, stop=is_atom):
            if node not in self._limits:
                self._limits[node] = self._limit(node)
        return self._limits[root]

    def _limit(self, node: Node) -> Node:
        if is_atom(node) or not node.args:
            return self.at_point(node) if is_atom(node) else node
        parts = [self._limits[arg] for arg in node.args]
        plain = build(node.op, *parts, facts=self.facts)
        if node.op in ("if", "rare") or plain is NAN:
            return plain
        infinite = sum(map(_holds_infinity, parts))
        if infinite > (node.op == "add") and node.op not in _SAFE_AT_INFINITY:
            return self._by_series(node, ZERO) or plain
        if node.op == "tan" and self._by_series(node, Node("cos", *parts)):
            return self._by_series(node, ZERO) or plain
        pole = own_singularity(Node(node.op, *parts), self.facts)
        if pole is ZERO:
            return plain
        resolved = self._by_series(node, parts[node.op == "div"])
        return plain if resolved is None else build("if", pole, resolved, plain, facts=self.facts)

    def _by_series(self, node: Node, vanishing: Node) -> Node | None:
        """The limit, for the cases in which `vanishing` is 0. None if there are none."""

        def run(case: Case) -> Node | None:
            try:
                if not case.is_zero(_Path(self, case, {}, (), moving=False).follow(vanishing)):
                    return None
            except NoValue:
                pass  # It is undefined on the point itself, which the path may yet avoid.
            atoms = [part for part in walk(node, stop=is_atom) if is_atom(part)]
            path = _Path(self, case, *self.paths(atoms, case), moving=True)
            result = from_sympy(path.asymptotics.limit(path.follow(node), path.scales), self.leaves)
            for fixed in path.doubtful:
                result = choice(Node("lt", Node("abs", fixed), INF), result, NAN) or NAN
            return result

        return explore(run, lambda expr: from_sympy(expr, self.leaves))


class _Path:
    """A tree along the approach, as a smooth SymPy form: each kink and condition has taken its side."""

    def __init__(
        self, approach: Approach, case: Case, paths: Mapping[Node, Expr], scales: Scales, *, moving: bool
    ) -> None:
        self.approach, self.paths, self.scales, self.moving = approach, paths, scales, moving
        self.asymptotics = Asymptotics(case)
        self.doubtful: list[Node] = []
        """Fixed parts that may be infinite or undefined, which SymPy could cancel unseen."""
        self.follow = cache(self._follow)

    def _follow(self, node: Node) -> Expr:
        if is_atom(node) or node.op in COMPARISONS | LOGIC | {"sign"}:
            return self._atom(node)
        if node.op in ("if", "rare"):
            holds = not self.asymptotics.is_zero(self.follow(node.args[0]), self.scales)
            return self.follow(node.args[1 if holds else 2])
        args = [self.follow(arg) for arg in node.args]
        if node.op == "abs":
            return args[0] * self._sign(args[0])
        if node.op in ("min", "max"):
            best = args[0]
            for other in args[1:]:
                if other != best and self._sign(other - best) == (1 if node.op == "max" else -1):
                    best = other
            return best
        if node is NAN or not self._in_domain(node, args):
            raise NoValue
        return apply(node, args)

    def _atom(self, node: Node) -> Expr:
        if node in self.paths:
            if self.approach.presumes_value(node) and not self.approach.is_finite(node):
                self.doubtful.append(node)
            return self.paths[node]
        fixed = self.approach.at_point(node) if self.moving else node
        if not self.approach.is_finite(fixed):
            self.doubtful.append(fixed)
        return self.approach.symbol(fixed)

    def _sign(self, expr: Expr) -> int:
        return self.asymptotics.sign(expr, self.scales)

    def _in_domain(self, node: Node, args: list[Expr]) -> bool:
        if node.op == "div":
            return not self.asymptotics.is_zero(args[1], self.scales)
        if node.op == "pow":
            base, exponent = args
            if not exponent.is_positive and self.asymptotics.is_zero(base, self.scales):
                return bool(exponent == 0) or self._sign(exponent) > 0
            return bool(exponent.is_integer or base.is_nonnegative) or self._sign(base) >= 0
        if row := FUNCTIONS.get(node.op):
            ends = [(end, side) for end, side in zip(row.domain, (1, -1), strict=True) if abs(end) < sympy.oo]
            least = int(row.pole_at_zero)
            return all(
                side * self._sign(args[0] - apply(number(int(end)), [])) >= least for end, side in ends
            )
        return True


def _holds_infinity(limit: Node) -> bool:
    return INF in walk(limit, stop=lambda node: is_atom(node) or node.op in COMPARISONS)
