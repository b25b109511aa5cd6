"""`at(S, ...)` as a closed function and its arguments, by lambda lifting.

S lies in the value of a leaf, where no substitution reaches it. Each variable and parameter that it reads is
an argument of the node. So a change of variables or of parameters is right without knowing of `at`.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from simdsl.ir.cell_sums import ENTRIES, on_counts
from simdsl.ir.facts import Facts
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.scans import along_rows
from simdsl.ir.simplify import TOTAL
from simdsl.ir.symbols import ONE, A, B, C, D, N, X, Y, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, parameter, parameters_of, substitute, variable, walk

Changes = Mapping[Node, Node]
"""What each variable becomes: either counts, or x and y."""
TIMES = variable("times")
"""Among the changes to x and y, how often each position counts. Every sum is multiplied by it,
and so is a rank less 1/2. No running sum may stand under it.
"""


class Body(NamedTuple):
    tree: Node
    names: tuple[Node, ...]
    """The variables and parameters that the arguments stand for."""
    needs: tuple[Any, ...] = ()
    """What its entries require of the data that they see."""

    def applied(self, args: Sequence[Node]) -> tuple[Node, dict[Node, Node]]:
        """S with these values for its parameters, and what its variables become."""
        given = dict(zip(self.names, args, strict=True))
        values = {name: given.pop(name) for name in self.names if name.op is Op.PARAMETER}
        return substitute(self.tree, values), given

    def format(self, args: Sequence[Node]) -> str:
        tree, changes = self.applied(args)
        text = str(tree)
        for need in self.needs:
            text = f'requires({text}, "{need.domain}")'
        if TIMES in changes:
            moved = {name: changes[name] for name in (X, Y) if changes[name] is not name}
            text = f"repeated({text}, {changes[TIMES]})"
            if not moved:
                return text
            changes = moved
        if all(new is old for old, new in changes.items()):
            return text if self.needs else f"({text})"
        return f"at({text}, {', '.join(f'{name}={new}' for name, new in stated(changes).items())})"


def stated(changes: Changes) -> Changes:
    """Those that a call must name. It names at least one."""
    shown = [name for name, new in changes.items() if new is not name is not N] or list(changes)[:1]
    return {name: changes[name] for name in shown}


def closure(tree: Node, changes: Changes, needs: tuple[Any, ...] = ()) -> Node:
    """`changes` must hold every variable on which the tree's value depends."""
    given = {**changes, **{name: name for name in map(parameter, parameters_of(tree))}}
    return Node(Op.AT, Node(Op.BODY, value=Body(tree, tuple(given), needs)), *given.values())


def taken_apart(node: Node) -> tuple[Node, dict[Node, Node]]:
    """The S of an `at` node as written, and what its variables become. Some may stay as they are."""
    body: Body = node.args[0].value
    return body.applied(node.args[1:])


def has_closures(tree: Node) -> bool:
    return any(node.op is Op.AT for node in walk(tree))


def table_of(u: Node, v: Node) -> dict[Node, Node]:
    """The counts of two vectors of 0/1. Between 0 and 1 they are the soft counts."""
    terms = {A: u * v, B: u * (1 - v), C: (1 - u) * v, D: (1 - u) * (1 - v)}
    return {count: _reduced(Op.SUM, term) for count, term in terms.items()}


def changed(tree: Node, changes: Changes) -> Node:
    """The plain substitution, in a tree that reads only counts or only vectors. n follows the counts."""
    if X not in changes:
        total = Node(Op.ADD, *(changes.get(count, count) for count in ENTRIES))
        changes = {**changes, **({TOTAL: TOTAL} if _sum_alike(total, TOTAL) else {TOTAL: total, N: total})}
    elif uses_counts(tree):
        changes = {**changes, **table_of(changes[X], changes[Y]), TOTAL: changes.get(N, N)}

    def step(node: Node, args: list[Node]) -> Node:
        if node in changes or not args:
            return changes.get(node, node)
        if node.op is Op.SUM and TIMES in changes:
            return changes[TIMES] * _reduced(node.op, *args)
        if node.op in SCANS:
            scan = along_rows(node.with_args(*args))
            return (changes[TIMES] * (2 * scan - 1) + 1) / 2 if TIMES in changes else scan
        return _reduced(node.op, *args) if node.op in REDUCTIONS else node.with_args(*args)

    return fold(tree, step)


@lru_cache(maxsize=1024)
def opened(node: Node) -> Node:
    """An `at` node as the plain substitution. That has its value wherever S has one as written."""
    tree, changes = taken_apart(node)
    tree = inlined(tree)
    is_counted = uses_vectors(tree) and (X not in changes or uses_counts(tree))
    return changed(on_counts(tree, Facts()) if is_counted else tree, changes)


def inlined(tree: Node) -> Node:
    """The formula as written, with every `at` opened. Its limits may differ."""

    def step(node: Node, args: list[Node]) -> Node:
        return opened(node.with_args(*args)) if node.op is Op.AT else node.with_args(*args)

    return fold(tree, step) if has_closures(tree) else tree


def _reduced(op: Any, term: Node) -> Node:
    """A term that is the same at every position needs no pass over them."""
    return Node(op, term) if term.is_vector else N * term if op is Op.SUM else term


def _sum_alike(first: Node, second: Node) -> bool:
    """Whether two sums have the same terms, once those that cancel are dropped."""
    signs: dict[Node, Any] = {}
    terms = [(first, 1), (second, -1)]
    for term, sign in terms:
        if term.op in (Op.ADD, Op.NEG):
            terms += [(arg, sign if term.op is Op.ADD else -sign) for arg in term.args]
        elif term.op is Op.NUMBER:
            signs[ONE] = signs.get(ONE, 0) + sign * term.value
        else:
            signs[term] = signs.get(term, 0) + sign
    return not any(signs.values())
