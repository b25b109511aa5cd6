"""The one rewriter. It runs rows of pattern and result."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, Operation, fold, substitute

Pattern = Node | Operation | Collection[Any]
"""A tree with wildcards, or else the operations that it matches, whatever their operands."""
Result = Node | Callable[..., Node | None]
"""A tree over the pattern's wildcards, or a function that makes one, and gives None to decline.

The function names what it takes: `node`, the wildcards, and keywords of the call such as `facts`.
"""


def wildcard(name: str, only: Operation | None = None) -> Node:
    """It matches any tree, or `only` those with this operation, and the same tree wherever it recurs."""
    return Node(Op.WILDCARD, value=(name, only))


U, V = wildcard("u"), wildcard("v")


class Rules:
    """The first row that matches a node, and does not decline, replaces it."""

    def __init__(self, *rows: tuple[Pattern, Result]) -> None:
        self._rows: dict[object, list[tuple[Node | None, Result]]] = defaultdict(list)
        for pattern, result in rows:
            if isinstance(pattern, Node):
                self._rows[pattern.op].append((pattern, result))
            else:
                for op in [pattern] if isinstance(pattern, Operation) else pattern:
                    self._rows[op].append((None, result))

    def rewrite(self, root: Node, **context: Any) -> Node:
        """Each node once, from the leaves up."""
        return fold(root, lambda node, args: self.apply(node.with_args(*args), **context))

    def apply(self, node: Node, **context: Any) -> Node:
        """At this node alone."""
        for pattern, result in self._rows.get(node.op, ()):
            found = {} if pattern is None else match(pattern, node)
            if found is None:
                continue
            if isinstance(result, Node):
                return substitute(result, found)
            known = {"node": node, **context, **{key.value[0]: part for key, part in found.items()}}
            code = result.__code__
            if replacement := result(*map(known.__getitem__, code.co_varnames[: code.co_argcount])):
                return replacement
        return node


def match(pattern: Node, node: Node) -> dict[Node, Node] | None:
    """What each wildcard stands for. Operands keep their order, since rounding depends on it."""
    found: dict[Node, Node] = {}
    pairs = [(pattern, node)]
    for wanted, given in pairs:
        if wanted.op is Op.WILDCARD:
            if wanted.value[1] not in (None, given.op) or found.setdefault(wanted, given) is not given:
                return None
        elif wanted.op is given.op and len(wanted.args) == len(given.args) and wanted.value == given.value:
            pairs += zip(wanted.args, given.args, strict=True)
        else:
            return None
    return found
