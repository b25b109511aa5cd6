"""Which operations a tree may hold at each stage. It is verified between stages."""

from enum import Enum

from simdsl.ir.functions import Function
from simdsl.ir.ops import ARITHMETIC, CHANCES, LEAVES, MANY, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.tree import Node, walk

_PLAIN = frozenset({*LEAVES, *ARITHMETIC, *TRUTHS, *REDUCTIONS, Op.IF})
_MEANS = frozenset({Op.MEAN, Op.SUMMAND})
_RESOLVED = _PLAIN | SCANS | _MEANS | {Op.RARE, Op.DEFERRED, Op.CASES, Op.PART}


class Dialect(Enum):
    WRITTEN = _PLAIN | SCANS | CHANCES | _MEANS | {Op.DEFINED, Op.AT, Op.BODY, Op.VIEW}
    RESOLVED = _RESOLVED
    CLAIM = _PLAIN | {Op.RARE}
    """What a prover is given: every limit is worked out."""
    PROGRAM = _RESOLVED - {Op.PARAMETER}
    PLAN = _PLAIN - {Op.PARAMETER} | _MEANS | {Op.RARE, Op.WEIGHTS, Op.CHANNEL, Op.SALT}

    def stranger_in(self, tree: Node) -> Node | None:
        """A node that does not belong, or that has the wrong number of operands."""
        allowed = self.value
        for node in walk(tree):
            op, count = node.op, len(node.args)
            if isinstance(op, Function):
                if count != 1:
                    return node
            elif op not in allowed or (count == 0 if op.arity == MANY else count != op.arity):
                return node
        return None

    def verified(self, tree: Node) -> Node:
        """A failure is a fault in simdsl, and never in the user's formula."""
        if stranger := self.stranger_in(tree):
            raise AssertionError(f"{stranger.op} with {len(stranger.args)} operands is no {self.name} node.")
        return tree
