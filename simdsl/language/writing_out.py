"""What the printers of other notations share: a node as the call that makes it, and the indices of sums."""

from itertools import chain, count, islice
from typing import NamedTuple

from simdsl.ir.closures import stated, taken_apart
from simdsl.ir.means import moved_table, summand, totals_of
from simdsl.ir.ops import Op
from simdsl.ir.size_limits import MAX_LEVELS
from simdsl.ir.tidying import tidied
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.language.arrays import Column


class WrittenCall(NamedTuple):
    name: str
    operands: tuple[Node, ...]
    keywords: tuple[tuple[Node, Node], ...] = ()
    quoted: tuple[Column, ...] = ()
    """The arguments that are no formulas."""


def as_call(node: Node) -> WrittenCall:
    match node.op:
        case Op.VIEW if node.value.array:
            return WrittenCall(node.value.name, (*node.args, parameter(node.value.array.name)))
        case Op.VIEW if node.value.term:
            return WrittenCall(node.value.name, (node.args[0], tidied(node.value.term)))
        case Op.VIEW if node.value.changes:
            return WrittenCall("at", node.args[:1], tuple(stated(dict(node.value.changes)).items()))
        case Op.VIEW:
            return WrittenCall(node.value.name, node.args, quoted=node.value.columns)
        case Op.AT:
            inner, changes = taken_apart(node)
            return WrittenCall("at", (tidied(inner),), tuple(stated(changes).items()))
        case Op.MEAN:
            mean, table = Node(Op.EXPECTED, tidied(summand(node))), moved_table(*totals_of(node))
            return WrittenCall("at", (mean,), tuple(table.items())) if table else as_call(mean)
        case Op.DEFINED if node.args[1].op is Op.NAN:
            return WrittenCall("defined", node.args[:1])
    return WrittenCall(str(node.op), node.args)


def index_names(tree: Node) -> list[str]:
    """Enough for all the reductions that lie inside one another. None is a parameter's name."""
    taken = set(parameters_of(tree))
    names = chain("ijklrst", (f"i_{k}" for k in count(1)))
    return list(islice((name for name in names if name not in taken), MAX_LEVELS + 1))
