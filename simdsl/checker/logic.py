"""The rules of logic, and the one that leaves a goal to a solver."""

from dataclasses import replace

from simdsl.checker.budget import require
from simdsl.checker.goals import KINDS, Goal, Hole, Premises, rule
from simdsl.checker.values import own, values_in, written
from simdsl.ir.logic import conjuncts, defined, eq, no, some
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE
from simdsl.ir.tree import Node, fold, substitute, walk

PLAIN_KINDS = tuple(kind for kind in KINDS if kind not in ("all", "fails", "eventually"))
KERNELS = ("psd", "cnd", "triangle")


def same(u: Node, v: Node) -> Node:
    """They are equal, or neither has a value."""
    return ONE if u is v else some(eq(u, v), no(some(defined(u), defined(v))))


@rule("all", "holds")
def parts(goal: Goal) -> Premises:
    """Take its parts one by one."""
    return goal.parts if goal.kind == "all" else [replace(goal, terms=(u,)) for u in conjuncts(goal.term)]


@rule("holds")
def assumed(goal: Goal) -> Premises:
    """It is assumed."""
    require(set(conjuncts(goal.term)) <= {ONE, *goal.given}, "What is taken as assumed is not.")
    return []


@rule(*PLAIN_KINDS, "fails")
def cases(goal: Goal, test: Node) -> Premises:
    """Either {test}, or not."""
    require(goal.kind == "holds" or not test.reads, "Here a case may depend on the parameters alone.")
    return [goal.assuming(test), goal.assuming(no(test))]


@rule("holds", *KERNELS)
def lemma(goal: Goal, claim: Node) -> Premises:
    """First show that {claim}."""
    first = replace(goal, terms=(claim,)) if goal.kind == "holds" else goal.holds(claim)
    require(goal.kind == "holds" or not claim.is_vector, "A lemma for a kernel is about whole pairs.")
    return [first, goal.assuming(claim)]


@rule(*PLAIN_KINDS)
def forget(goal: Goal, keep: list[Node]) -> Premises:
    """It needs fewer hypotheses."""
    require(set(keep) <= set(goal.given), "A hypothesis that is kept was never made.")
    return [replace(goal, given=tuple(keep))]


@rule(*PLAIN_KINDS)
def equals(goal: Goal, old: Node, new: Node) -> Premises:
    """Write {new} for {old}, as they are equal."""
    # Terms that are equal at every position may also be exchanged inside reductions.
    changed = tuple(substitute(u, {old: new}, lambda node: node.op is Op.VALUE) for u in goal.terms)
    return [goal.holds(same(old, new)), replace(goal, terms=changed)]


@rule(*PLAIN_KINDS)
def substituted(goal: Goal, letter: Node, value: Node) -> Premises:
    """Write {value} for {letter}, as is assumed."""
    is_assumed = eq(letter, value) in goal.given and letter.op is Op.PARAMETER
    require(is_assumed and value.op in (Op.NUMBER, Op.PARAMETER), "That parameter has no such value.")

    def step(node: Node, args: list[Node]) -> Node:
        node = value if node is letter else node.with_args(*args)
        return own(*written(node)) if node.op is Op.VALUE else node

    changed = Goal(goal.kind, tuple(fold(u, step) for u in goal.terms), (), goal.domain)
    return [changed.assuming(*(fold(u, step) for u in goal.given if u is not eq(letter, value)))]


@rule("holds")
def respelt(goal: Goal, old: Node, new: Node) -> Premises:
    """Write {new} for {old}, which is the same number."""
    require(not ((old + new).reads or values_in(old, new)), "Only a constant is spelt in another way.")
    equality, changed = equals(goal, old, new)
    assert isinstance(equality, Goal)
    return [Hole("constant", replace(equality, given=tuple(u for u in goal.given if not u.reads))), changed]


@rule("holds")
def solver(goal: Goal, problem: str) -> Premises:
    """With each sum or extreme as one number, a solver finds no numbers that break it."""
    has_formulas = any(node.op is Op.VALUE for tree in goal.trees for node in walk(tree))
    require(not has_formulas, "A solver can only be trusted with plain arithmetic.")
    return [Hole("arithmetic", goal, problem)]
