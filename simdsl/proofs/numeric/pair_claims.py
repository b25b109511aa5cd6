"""Proofs of claims about one pair of vectors."""

from collections.abc import Callable

from simdsl.checker.claim import XX, XY, YX, YY, Claim
from simdsl.checker.example import CELLS, Pair
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, eq, every, is_true, no, on_identical
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import N, Node, X, Y, at_entry, fold, number, swapped
from simdsl.proofs.claims import OneMore
from simdsl.proofs.numeric.argument import Steps, argued
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.summands import by_summands

_MOVES: dict[Pair, Callable[[Node], Node]] = {
    XY: lambda u: u,
    YX: swapped,
    XX: on_identical,
    YY: lambda u: swapped(on_identical(u)),
}


def prove(claim: Claim, setting: Setting) -> Steps | None:
    if isinstance(claim, OneMore):
        return _with_one_more(claim, setting)
    if claim.vector_count > 2:
        return None
    values = [_MOVES[use.pair](setting.resolved(use.tree)) for use in claim.uses]
    conditions = [is_true(setting.resolved(part)) for part in setting.pair_conditions]
    conditions += [eq(Node(Op.SUM, v), 1) for v in (X, Y)] if "proportions" in setting.narrower else []
    given = [_MOVES[pair](part) for part in conditions for pair in claim.pairs]
    pairs = LemmaProver(setting, given + [defined(value) for value in values if setting.defined_only])
    if pairs.given and LemmaProver(setting).holds(no(every(*pairs.given))):
        # It would be true of no pair at all, as "maximal" is of 1/dist where that is defined.
        # A claim about (x, x) alone may be so: the assumptions need not admit the diagonal.
        return [] if claim.vector_count == 1 else None
    goal = every(*map(defined, values), claim.about(claim.relation, values))
    return by_summands(pairs, goal) or argued(pairs, goal)


def _with_one_more(claim: OneMore, setting: Setting) -> Steps | None:
    x, y = map(number, CELLS[claim.count])

    def lengthened(node: Node, args: list[Node]) -> Node:
        if node.op in REDUCTIONS:
            return Node(REDUCTIONS[node.op], node.with_args(*args), at_entry(args[0], x, y))
        return N + 1 if node is N else node.with_args(*args)

    value = setting.resolved(claim.trees[0])
    values = value, fold(value, lengthened)
    steps = argued(LemmaProver.of(setting, *values), defined(value), claim.about(claim.relation, values))
    return steps and ["One more position adds its term to each sum or extreme, and 1 to n.", *steps]
