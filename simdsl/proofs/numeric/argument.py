"""Proofs by lemmas about one pair of vectors, and their steps in words."""

from collections import defaultdict
from collections.abc import Callable

from simdsl.ir.logic import defined, differ, eq, every, ge, implies, lt, no, on_identical
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.rewriter import Rules, U, V, match
from simdsl.ir.symbols import IDENTICAL, NAN, N, X, Y, at_entry, swapped
from simdsl.ir.tree import Node, fold, number, walk
from simdsl.proofs.claims import OneMore
from simdsl.proofs.common.claim import XX, XY, YX, YY, Claim
from simdsl.proofs.common.example import CELLS, Pair
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.numeric.lemma_prover import LemmaProver, by_summands

_MOVES: dict[Pair, Callable[[Node], Node]] = {
    XY: lambda u: u,
    YX: swapped,
    XX: on_identical,
    YY: lambda u: swapped(on_identical(u)),
}
Steps = list[str]

_LONGEST = 200
_MOST_CASES = 4
_DENIALS = Rules((no(lt(U, V)), ge(U, V)), (no(differ(U, V)), eq(U, V)))


def prove(claim: Claim, setting: Setting) -> Steps | None:
    setting = claim.within(setting)
    if isinstance(claim, OneMore):
        return _with_one_more(claim, setting)
    if claim.vector_count > 2:
        return None
    values = [_MOVES[use.pair](setting.resolved(use.tree)) for use in claim.uses]
    conditions = setting.pair_premises
    conditions += [eq(Node(Op.SUM, v), 1) for v in (X, Y)] if "proportions" in setting.narrower else []
    given = [_MOVES[pair](part) for part in conditions for pair in claim.pairs]
    pairs = LemmaProver(setting, given + [defined(value) for value in values if setting.defined_only])
    if pairs.given and LemmaProver(setting).holds(no(every(*pairs.given))):
        # It would be true of no pair at all, as "maximal" is of 1/dist where that is defined.
        # A claim about (x, x) alone may be so: the assumptions need not admit the diagonal.
        return [] if claim.vector_count == 1 else None
    goal = every(*map(defined, values), claim.about(claim.relation, values))
    return by_summands(pairs, goal) or _argued(pairs, goal)


def _with_one_more(claim: OneMore, setting: Setting) -> Steps | None:
    x, y = map(number, CELLS[claim.count])

    def lengthened(node: Node, args: list[Node]) -> Node:
        if node.op in REDUCTIONS:
            return Node(REDUCTIONS[node.op], node.with_args(*args), at_entry(args[0], x, y))
        return N + 1 if node is N else node.with_args(*args)

    value = setting.resolved(claim.trees[0])
    values = value, fold(value, lengthened)
    steps = _argued(LemmaProver.of(setting, *values), defined(value), claim.about(claim.relation, values))
    return steps and ["One more position adds its term to each sum or extreme, and 1 to n.", *steps]


def format_tree(tree: Node) -> str:
    """A resolved tree, much as it was written."""

    def step(node: Node, args: list[Node]) -> Node:
        is_guard = node.op is Op.RARE or (node.op is Op.IF and NAN in walk(args[1]))
        return args[2] if is_guard else args[0] if node.op is Op.DEFINED else node.with_args(*args)

    text = str(fold(tree, step)).replace("·", "")
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."


def _format_condition(claim: Node) -> str:
    """A lemma or guard, with implications and negations spelt out."""
    if found := match(implies(U, V), claim):
        return f"if {_format_condition(found[U])} then {_format_condition(found[V])}"
    if claim.op is Op.AND:
        return " and ".join(map(_format_condition, claim.args))
    if (claim := _DENIALS.apply(claim)).op is Op.NOT:
        return f"not ({_format_condition(claim.args[0])})"
    return "x = y" if claim is IDENTICAL else format_tree(claim)


def _argued(pairs: LemmaProver, *claims: Node) -> Steps | None:
    """Prove the claims, and say how."""
    before = len(pairs.used)
    if not all(map(pairs.holds, claims)):
        return None
    cases: dict[str, list[str]] = defaultdict(list)
    for lemma, given in pairs.used[before:]:
        conditions = dict.fromkeys(_format_condition(u) for u in given[len(pairs.given) :] if u.reads)
        cases[" and ".join(conditions)].append(f"{_format_condition(lemma.conclusion)} ({lemma.reason})")
    steps = [
        f"{f'Where {case}' if case else 'For all pairs'}: {'; '.join(dict.fromkeys(facts))}."
        for case, facts in list(cases.items())[:_MOST_CASES]
    ]
    if len(cases) > _MOST_CASES:
        steps.append("The other cases have facts of the same kinds.")
    has_guards = any(node.op is Op.RARE for claim in claims for node in walk(claim))
    where = ", at the resolved forms or elsewhere" if has_guards and not pairs.setting.defined_only else ""
    return [*steps, f"With each sum or extreme as a number, Z3 finds no values that break the claim{where}."]
