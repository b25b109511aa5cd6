"""The tree that every stage reads. `ops` lists its operations, and `dialects` says where each may occur.

Names, notations and `where` are gone here: `dist` is sqrt(sum((x - y)^2)) and `mean(u)` is sum(u)/n.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar
from weakref import ref

from simdsl.ir.functions import Function
from simdsl.ir.ops import ARITHMETIC, CHANCES, JUMPS, REDUCTIONS, SCANS, Op
from simdsl.ir.printing import printed
from simdsl.processes import fork_safe_lock

T = TypeVar("T")
Operation = Op | Function
Stop = Callable[["Node"], bool]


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
                key, reference = entries.pop()
                if reference() is None:
                    del self._nodes[key]
            self._sweep_at = 2 * len(self._nodes)


_interned, _interning = _Interned(), fork_safe_lock()


class Node:
    """An immutable expression. Equal trees are one object, so `is`, `==` and hashing cost nothing."""

    __slots__ = ("__weakref__", "args", "depth", "is_vector", "op", "reads", "size", "value")

    op: Operation
    args: tuple[Node, ...]
    value: Any
    reads: frozenset[str]
    """The variables that occur in it. A view reads x and y, whatever it makes of them."""
    is_vector: bool
    """Whether it has a value for each entry: x, y or a scan occurs outside every reduction."""
    depth: int
    size: int
    """The number of nodes, counting a shared part each time it occurs."""

    def __new__(cls, op: Operation, *args: Node, value: Any = None) -> Node:
        with _interning:
            if (node := _interned.get((op, args, value))) is None:
                node = super().__new__(cls)
                node.op, node.args, node.value = op, args, value
                names = {value} if op is Op.VARIABLE else set("abcdn" if op in CHANCES else "")
                read = frozenset(names).union(*(arg.reads for arg in args))
                read = read or frozenset("n" if op in REDUCTIONS else "")  # As sum(1) does.
                node.reads = frozenset("xy") if op is Op.VIEW and read else read
                has_vector = op in SCANS or not names.isdisjoint("xyw") or any(arg.is_vector for arg in args)
                node.is_vector = has_vector and op not in REDUCTIONS and op not in (Op.AT, Op.VALUE)
                node.depth = 1 + max((arg.depth for arg in args), default=0)
                node.size = 1 + sum(arg.size for arg in args)
                _interned.add(node)  # Last, as a fork or Ctrl-C may come at any step.
            return node

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, because pickle would overflow the stack on a deep tree.
        place = {node: i for i, node in enumerate(walk(self))}
        return _unflatten, ([(node.op, [place[arg] for arg in node.args], node.value) for node in place],)

    def __repr__(self) -> str:
        return fold(self, printed)[0]

    @property
    def function(self) -> Function:
        """The operation of a node that is known to apply a function."""
        assert isinstance(self.op, Function), self.op
        return self.op

    @property
    def keeps_brackets(self) -> bool:
        """Whether it is (u*v)*w or (u + v) + w, and the rule for 0/0 could tell it from the flat form."""
        first = self.args[0]
        if first.op is not self.op or not first.reads:
            return False
        has_views = any(node.op is Op.VIEW for node in walk(first))
        return has_views or first.is_vector != self.is_vector or meets_infinity(self)

    def with_args(self, *args: Node) -> Node:
        return Node(self.op, *args, value=self.value)

    def __add__(self, other: Node | int) -> Node:
        return Node(Op.ADD, self, _as_node(other))

    def __sub__(self, other: Node | int) -> Node:
        return Node(Op.ADD, self, -_as_node(other))

    def __mul__(self, other: Node | int) -> Node:
        return Node(Op.MUL, self, _as_node(other))

    def __truediv__(self, other: Node | int) -> Node:
        return Node(Op.DIV, self, _as_node(other))

    def __pow__(self, other: Node | int) -> Node:
        return Node(Op.POW, self, _as_node(other))

    def __neg__(self) -> Node:
        return Node(Op.NEG, self)

    def __abs__(self) -> Node:
        return Node(Op.ABS, self)

    def __radd__(self, other: int) -> Node:
        return number(other) + self

    def __rsub__(self, other: int) -> Node:
        return number(other) - self

    def __rmul__(self, other: int) -> Node:
        return number(other) * self

    def __rtruediv__(self, other: int) -> Node:
        return number(other) / self

    def __rpow__(self, other: int) -> Node:
        return number(other) ** self


def number(value: Fraction | int) -> Node:
    return Node(Op.NUMBER, value=Fraction(value))


def variable(name: str) -> Node:
    return Node(Op.VARIABLE, value=name)


def parameter(name: str) -> Node:
    return Node(Op.PARAMETER, value=name)


def _as_node(value: Node | int) -> Node:
    return value if isinstance(value, Node) else number(value)


def _unflatten(rows: list[tuple[Operation, list[int], Any]]) -> Node:
    nodes: list[Node] = []
    for op, args, value in rows:
        nodes.append(Node(op, *(nodes[i] for i in args), value=value))
    return nodes[-1]


def _never(node: Node) -> bool:
    return False


def walk(root: Node, stop: Stop = _never) -> Iterator[Node]:
    """Each distinct node once, after its arguments. It does not look inside a node where `stop` holds."""
    return iter(_walked(root)) if stop is _never and root.size < 300 else _walk(root, stop)


@lru_cache(maxsize=2048)
def _walked(root: Node) -> tuple[Node, ...]:
    """Proofs go through the same small trees again and again."""
    return tuple(_walk(root, _never))


def _walk(root: Node, stop: Stop) -> Iterator[Node]:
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


def fold(root: Node, step: Callable[[Node, list[T]], T], stop: Stop = _never) -> T:
    """Combine results from the leaves up, once for each distinct node. Where `stop` holds, it is a leaf."""
    results: dict[Node, T] = {}
    for node in walk(root, stop):
        results[node] = step(node, [] if stop(node) else [results[arg] for arg in node.args])
    return results[root]


def substitute(root: Node, replacements: Mapping[Node, Node], stop: Stop = _never) -> Node:
    def step(node: Node, args: list[Node]) -> Node:
        return replacements.get(node) or (node.with_args(*args) if args else node)

    return fold(root, step, stop)


def without_defined(root: Node) -> Node:
    """The formula with each `defined(S, ...)` replaced by S."""

    def step(node: Node, args: list[Node]) -> Node:
        return args[0] if node.op is Op.DEFINED else node.with_args(*args)

    return fold(root, step)


def has_own_value(node: Node) -> bool:
    """Whether the limit of the formula round it takes it as it is, as with a reduction or `defined`."""
    return bool(node.args) and not (
        node.op in ARITHMETIC - {Op.SIGN} | {Op.IF} or isinstance(node.op, Function)
    )


def meets_infinity(node: Node) -> bool:
    """Whether a part with its own value may be infinite. Limits are then taken bracket by bracket."""
    parts = (
        u
        for u in walk(node, stop=has_own_value)
        if u.op is Op.INF or (has_own_value(u) and u.op not in JUMPS)
    )
    return any(map(_has_pole, (inner for part in parts for inner in walk(part))))


def _has_pole(node: Node) -> bool:
    if node.op in (Op.DIV, Op.POW):
        return not (
            node.args[1] is variable("n") or (node.args[1].op is Op.NUMBER and node.args[1].value > 0)
        )
    return bool(node.op.poles) if isinstance(node.op, Function) else node.op in (Op.INF, Op.AT, Op.MEAN)


def parameters_of(root: Node) -> list[str]:
    return [node.value for node in walk(root) if node.op is Op.PARAMETER]
