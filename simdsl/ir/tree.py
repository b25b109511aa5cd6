"""The typed tree that every later stage reads.

Names, notations and `where` are gone here: `dist` is sqrt(sum((x - y)^2)) and `mean(u)` is sum(u)/n.

| op | args |
|---|---|
| number, variable, parameter | none; `value` is a Fraction, one of a b c d n x y, or a name |
| pi, inf, nan | none; nan stands for "undefined" and users cannot write it |
| add, mul, min, max, and, or | two or more |
| div, pow, lt, le, gt, ge, eq, ne | two; comparisons and logic are worth 1 or 0, and all but 0 is true |
| neg, abs, sign, not, and the rows of FUNCTIONS | one |
| if | condition, then, else |
| rare | the same as `if`, but `then` is seldom needed, so engines skip it when they can |
| sum, maximum, minimum | one term, reduced over the entries of x and y |
| defined | a formula taken as written, without limits, and its value wherever it then has none |
| deferred | a limit that is not worked out yet: its cases, and what they read (limits/deferral.py) |
| view | a measure; `value` is a `View`, which says how it sees x and y |
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeVar
from weakref import ref

from simdsl.processes import fork_safe_lock

T = TypeVar("T")

COUNTS = ("a", "b", "c", "d")
REDUCTIONS = frozenset({"sum", "maximum", "minimum"})
COMPARISONS = frozenset({"lt", "le", "gt", "ge", "eq", "ne"})
LOGIC = frozenset({"and", "or", "not"})


class _Interned:
    """The living nodes. A WeakValueDictionary would run a callback for each death, and lose Ctrl-C in it."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], ref[Node]] = {}
        self._sweep_at = 0

    def get(self, key: tuple[Any, ...]) -> Node | None:
        return found() if (found := self._nodes.get(key)) else None

    def add(self, node: Node) -> None:
        self._nodes[node.op, node.args, node.value] = ref(node)
        if len(self._nodes) > self._sweep_at:
            entries = list(self._nodes.items())
            while entries:  # From the last, since a dead node's key keeps its arguments alive.
                key, own = entries.pop()
                if own() is None:
                    del self._nodes[key]
            self._sweep_at = 2 * len(self._nodes)


_interned, _interning = _Interned(), fork_safe_lock()


class Node:
    """An immutable expression. Equal trees are one object, so `is`, `==` and hashing cost nothing."""

    __slots__ = ("__weakref__", "args", "depth", "is_vector", "op", "reads", "size", "value")

    op: str
    args: tuple[Node, ...]
    value: Any
    reads: frozenset[str]
    """The variables that occur in it. A view reads x and y, whatever it makes of them."""
    is_vector: bool
    """Whether it has a value for each entry: x or y occurs outside every reduction."""
    depth: int
    size: int
    """The number of nodes, counting a shared part each time it occurs."""

    def __new__(cls, op: str, *args: Node, value: Any = None) -> Node:
        with _interning:
            if (node := _interned.get((op, args, value))) is None:
                node = super().__new__(cls)
                node.op, node.args, node.value = op, args, value
                own = {value} if op == "variable" else set()
                read = frozenset(own).union(*(arg.reads for arg in args))
                node.reads = frozenset("xy") if op == "view" and read else read
                has_vector = not own.isdisjoint("xyw") or any(arg.is_vector for arg in args)
                node.is_vector = has_vector and op not in REDUCTIONS
                node.depth = 1 + max((arg.depth for arg in args), default=0)
                node.size = 1 + sum(arg.size for arg in args)
                _interned.add(node)  # Last, as a fork or Ctrl-C may come at any step.
            return node

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, because pickle would overflow the stack on a deep tree.
        place = {node: i for i, node in enumerate(walk(self))}
        return _unflatten, ([(node.op, [place[arg] for arg in node.args], node.value) for node in place],)

    def __repr__(self) -> str:
        from simdsl.ir.printing import to_text

        return to_text(self)

    def with_args(self, *args: Node) -> Node:
        return Node(self.op, *args, value=self.value)

    def __add__(self, other: Node | int) -> Node:
        return Node("add", self, _as_node(other))

    def __sub__(self, other: Node | int) -> Node:
        return Node("add", self, -_as_node(other))

    def __mul__(self, other: Node | int) -> Node:
        return Node("mul", self, _as_node(other))

    def __truediv__(self, other: Node | int) -> Node:
        return Node("div", self, _as_node(other))

    def __pow__(self, other: Node | int) -> Node:
        return Node("pow", self, _as_node(other))

    def __neg__(self) -> Node:
        return Node("neg", self)


def number(value: Fraction | int) -> Node:
    return Node("number", value=Fraction(value))


def variable(name: str) -> Node:
    return Node("variable", value=name)


def parameter(name: str) -> Node:
    return Node("parameter", value=name)


def _as_node(value: Node | int) -> Node:
    return value if isinstance(value, Node) else number(value)


def _unflatten(rows: list[tuple[str, list[int], Any]]) -> Node:
    nodes: list[Node] = []
    for op, args, value in rows:
        nodes.append(Node(op, *(nodes[i] for i in args), value=value))
    return nodes[-1]


def walk(root: Node, stop: Callable[[Node], bool] = lambda node: False) -> Iterator[Node]:
    """Each distinct node once, after its arguments. It does not look inside a node where `stop` holds."""
    seen = set()
    stack = [(root, False)]
    while stack:
        node, ready = stack.pop()
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if not stop(node):
                stack.extend((arg, False) for arg in reversed(node.args))


def fold(root: Node, step: Callable[[Node, list[T]], T]) -> T:
    """Combine results from the leaves up, once for each distinct node and without recursion."""
    results: dict[Node, T] = {}
    for node in walk(root):
        results[node] = step(node, [results[arg] for arg in node.args])
    return results[root]


def substitute(root: Node, replacements: Mapping[Node, Node]) -> Node:
    return fold(root, lambda node, args: replacements.get(node) or node.with_args(*args))


def without_defined(root: Node) -> Node:
    """The formula with each `defined(S, ...)` replaced by S."""

    def step(node: Node, args: list[Node]) -> Node:
        return args[0] if node.op == "defined" else node.with_args(*args)

    return fold(root, step)


def at_entry(term: Node, x: Node, y: Node) -> Node:
    """A term with these values for its own x and y. Reductions inside it still read the whole vectors."""
    results = {X: x, Y: y}
    for node in walk(term, stop=lambda node: not node.is_vector):
        if node.is_vector and node.args:
            results[node] = node.with_args(*(results.get(arg, arg) for arg in node.args))
    return results.get(term, term)


def any_of(claims: Iterable[Node]) -> Node:
    return _joined("or", claims, ZERO, ONE)


def all_of(claims: Iterable[Node]) -> Node:
    return _joined("and", claims, ONE, ZERO)


def _joined(op: str, claims: Iterable[Node], neutral: Node, decisive: Node) -> Node:
    kept = [claim for claim in dict.fromkeys(claims) if claim is not neutral]
    if decisive in kept or len(kept) < 2:
        return decisive if decisive in kept else kept[0] if kept else neutral
    return Node(op, *kept)


def parameters_of(root: Node) -> list[str]:
    return [node.value for node in walk(root) if node.op == "parameter"]


def uses_counts(root: Node) -> bool:
    return not root.reads.isdisjoint(COUNTS)


def uses_vectors(root: Node) -> bool:
    return not root.reads.isdisjoint("xy")


def swapped(root: Node) -> Node:
    """The formula with the two objects exchanged."""
    return substitute(root, {X: Y, Y: X, B: C, C: B})


A, B, C, D, N, X, Y = map(variable, "abcdnxy")
W = variable("w")
"""Each position's weight. It occurs only in the programs of weighted measures."""
ZERO, ONE, TWO = map(number, range(3))
PI, INF, NAN = Node("pi"), Node("inf"), Node("nan")
DOT = Node("sum", X * Y)
DIST = Node("sqrt", Node("sum", (X - Y) ** 2))
IDENTICAL = Node("eq", Node("sum", Node("ne", X, Y)), ZERO)
