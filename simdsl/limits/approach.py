"""The limit of a tree on one approach to a point, taken from the inside out.

Whatever is continuous at the point keeps its own form. Only a core goes to the series: a subtree whose root
meets 0/0, a pole or an infinity. Its leaves are atoms.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce

import sympy

from simdsl.ir.facts import Facts
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import Function
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.ops import CHOICES, COMPARISONS, TRUTHS, Op
from simdsl.ir.simplify import build
from simdsl.ir.symbols import INF, NAN, ZERO
from simdsl.ir.sympy_form import Expr, NoValue, apply, dummy, from_sympy
from simdsl.ir.tree import Node, Operation, walk
from simdsl.limits.cases import Budget, Cases, SignCase, choice, has_deferred
from simdsl.limits.following import Follower, Path
from simdsl.limits.series import Asymptotics, Scales
from simdsl.limits.singular import gaps_to_poles, own_singularity

_SAFE_AT_INFINITY = (Op.MIN, Op.MAX, Op.ABS, Op.NEG)
MOST_ATOMS = 6
"""A core with more atoms has too many sign cases to enumerate."""
_LEAST_STEPS = 2500
"""With less budget than this in reserve, such a core is deferred whole."""
_MOST_NODES = 32
"""SymPy takes cubic time to build a continued fraction, so the quotients of a longer core stay as written."""


def is_atom(node: Node) -> bool:
    """`held` wraps a part that has its own value already, and that limits do not enter."""
    return node.op in (Op.HELD, Op.VARIABLE, Op.PARAMETER, Op.PART)


class Approach(Arithmetic[Node], ABC):
    """The value of a tree is its limit. A subclass says what the point is, and how atoms move towards it."""

    other_leaves: tuple[Node, ...] = ()
    """What the paths read, beside the atoms."""

    def __init__(self, facts: Facts, budget: Budget) -> None:
        super().__init__()
        self.facts, self.budget = facts, budget
        self._exact_facts = Facts(facts.known, overflow=False)
        self.asymptotics = lru_cache(32)(Asymptotics)
        """Shared, as the series of a core holds those of the cores inside it."""
        self.leaves: dict[Expr, Node] = {}
        self._symbols: dict[Node, Expr] = {}

    @abstractmethod
    def at_point(self, atom: Node) -> Node:
        """The atom's value at the point itself."""

    @abstractmethod
    def paths(self, atoms: Sequence[Node], case: SignCase) -> tuple[Mapping[Node, Expr], Scales]:
        """How the atoms that move do so, in variables that fall to zero in the order given."""

    def presumes_value(self, atom: Node) -> bool:
        """Whether the atom's path is right only if the atom is finite at the point."""
        return False

    def is_finite(self, node: Node) -> bool:
        return self._exact_facts(node).is_finite

    def symbol(self, node: Node) -> Expr:
        """The SymPy symbol for a value that does not move on the path."""
        if node.op is Op.NUMBER:
            return apply(node, [])
        if node not in self._symbols:
            self._symbols[node] = dummy(self.facts(node).signs)
            self.leaves[self._symbols[node]] = node
        return self._symbols[node]

    def operands(self, node: Node) -> tuple[Node, ...]:
        return () if is_atom(node) else node.args

    def apply(self, node: Node, parts: list[Node]) -> Node:
        if not parts:
            return self.at_point(node) if is_atom(node) else node
        plain = build(node.op, *parts, facts=self.facts)
        if node.op in CHOICES or plain is NAN:
            return plain
        row = node.op if isinstance(node.op, Function) else None
        if row and row.inner_poles and self._by_series(node, row.inner_poles(TREES, *parts)):
            return self._by_series(node, ZERO) or plain
        pole = own_singularity(Node(node.op, *parts), self.facts)
        if sum(map(holds_infinity, parts)) > (node.op is Op.ADD) and node.op not in _SAFE_AT_INFINITY:
            return self._at_infinity(node, parts, plain, pole)
        if pole is ZERO:
            return plain
        vanishing = reduce(Node.__mul__, gaps_to_poles(row, *parts)) if row else parts[node.op is Op.DIV]
        resolved = self._by_series(node, vanishing)
        return plain if resolved is None else build(Op.IF, pole, resolved, plain, facts=self.facts)

    def _at_infinity(self, node: Node, parts: list[Node], plain: Node, pole: Node) -> Node:
        if len(_atoms(node)) <= MOST_ATOMS:
            whole = self._by_series(node, ZERO, plain if node.op in (Op.ADD, Op.MUL) else NAN) or plain
            if not has_deferred(whole):
                return whole
        if not self._may_clash(node.op, parts):
            return plain
        if node.op is Op.ADD and (finite := [part for part in parts if not holds_infinity(part)]):
            clashing = Node(Op.ADD, *(arg for arg in node.args if self.values[arg] not in finite))
            return build(Op.ADD, self(clashing), *finite, facts=self.facts)
        # Arithmetic on infinities is right, unless it gives NaN or is 1^inf.
        doubt = Node(Op.EQ, Node(Op.ABS, parts[-1]), INF) if node.op is Op.POW else ZERO
        doubt = build(Op.OR, pole, doubt, Node(Op.NE, plain, plain), facts=self.facts)
        return Node(Op.IF, doubt, self._cases(node, ZERO).deferred(), plain)

    def _may_clash(self, op: Operation, parts: list[Node]) -> bool:
        """Whether its infinite parts may give a form such as inf - inf or 0*inf."""
        unbounded = [part for part in parts if holds_infinity(part)]
        if op is Op.ADD:
            return {-1, 1} <= {sign for part in unbounded for sign in self.facts(part).signs}
        if len(unbounded) == 1 and (op is Op.MUL or (op is Op.DIV and unbounded[0] is parts[0])):
            return any(0 in self.facts(u).signs or not self.is_finite(u) for u in parts if u not in unbounded)
        return True

    def _by_series(self, node: Node, vanishing: Node, unless_finite: Node = NAN) -> Node | None:
        """The limit, for the cases in which `vanishing` is 0. None if there are none."""
        n_atoms, reserve = len(_atoms(node)), self.budget.steps // 2  # For the cores that come later.
        is_testable = n_atoms <= MOST_ATOMS and not has_deferred(vanishing)
        cases = self._cases(node, vanishing if is_testable else ZERO, unless_finite)
        if n_atoms > MOST_ATOMS and reserve < _LEAST_STEPS:
            return cases.deferred()
        return cases.explore(lambda: self.budget.steps > reserve > 0)

    def _cases(self, node: Node, vanishing: Node, unless_finite: Node = NAN) -> Cases:
        """The series takes what stays fixed to be finite. `unless_finite` is the value where it is not."""
        atoms, size = _atoms(node), sum(1 for _ in walk(node, stop=is_atom))

        def run(case: SignCase) -> Node | None:
            self.budget.steps -= size
            asymptotics, doubtful = self.asymptotics(case), list[Node]()
            asymptotics.steps = 0
            with suppress(NoValue):  # It is undefined on the point itself, which the path may yet avoid.
                still = Path(self.symbol, (), asymptotics)
                if not case.is_zero(_CoreFollower(still.leaves, still)(vanishing)):
                    return None
            moving, scales = self.paths(atoms, case)
            asymptotics.steps = 0
            try:
                path = Path(partial(self._on_path, moving, doubtful), scales, asymptotics)
                result = from_sympy(self._refolded(path.limit(node, _CoreFollower), node, path), self.leaves)
            finally:
                self.budget.steps -= asymptotics.steps
            for fixed in doubtful:
                result = choice(Node(Op.LT, Node(Op.ABS, fixed), INF), result, unless_finite) or NAN
            return result

        leaves = dict.fromkeys([*atoms, *map(self.at_point, atoms), *self.other_leaves])
        to_tree = partial(from_sympy, leaves=self.leaves)
        return Cases(run, to_tree, tuple(u for u in leaves if u.op is not Op.NUMBER))

    def _refolded(self, limit: Expr, core: Node, path: Path) -> Expr:
        """With calls such as log1p(u) back in place of their definitions, which lose a tiny u in floats."""
        for call in walk(core, stop=_CoreFollower.is_leaf):
            if isinstance(call.op, Function) and call.op.definition and not hasattr(sympy, call.op.name):
                with suppress(NoValue):
                    argument = path.limit(call.args[0], _CoreFollower)
                    shift, kernel = apply(call, [argument]).as_coeff_Add()
                    whole = sympy.Dummy(real=True)
                    folded = limit.xreplace({kernel: whole - shift})
                    is_tiny = argument.is_Rational and abs(argument) < 1
                    if kernel.is_Function and (is_tiny or _count_sums(folded) < _count_sums(limit)):
                        self.leaves[whole], limit = call.with_args(from_sympy(argument, self.leaves)), folded
        return limit

    def _on_path(self, moving: Mapping[Node, Expr], doubtful: list[Node], atom: Node) -> Expr:
        """It notes the atoms that may be infinite or undefined, which SymPy could cancel unseen."""
        value = atom if atom in moving else self.at_point(atom)
        if (atom not in moving or self.presumes_value(atom)) and not self.is_finite(value):
            doubtful.append(value)
        return moving[atom] if atom in moving else self.symbol(value)


class _CoreFollower(Follower):
    """Comparisons keep their values at the point, and the first part without a value ends the case."""

    @staticmethod
    def is_leaf(node: Node) -> bool:
        return is_atom(node) or node.op in TRUTHS or node.op is Op.SIGN

    def smooth(self, node: Node, args: list[Expr]) -> Expr:
        value = super().smooth(node, args)
        if self.fault or node is NAN:
            raise NoValue
        return value

    def operate(self, node: Node, args: list[Expr]) -> Expr:
        if node.op is Op.DIV and args[1].is_Add and len(self.values) > _MOST_NODES:
            return sympy.Mul(args[0], sympy.Pow(args[1], -1, evaluate=False), evaluate=False)
        return apply(node, args)


def _count_sums(form: Expr) -> int:
    return sum(len(part.args) for part in sympy.preorder_traversal(form) if part.is_Add)


def _atoms(core: Node) -> list[Node]:
    return list(filter(is_atom, walk(core, stop=is_atom)))


def holds_infinity(limit: Node) -> bool:
    nodes = walk(limit, stop=lambda node: is_atom(node) or node.op in COMPARISONS)
    return any(node is INF or node.op is Op.DEFERRED for node in nodes)
