"""The steps of a proof, in words."""

from collections import defaultdict

from simdsl.ir.logic import differ, eq, ge, implies, lt, no
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules, U, V, match
from simdsl.ir.tree import IDENTICAL, NAN, Node, fold, walk
from simdsl.proofs.numeric.lemma_prover import LemmaProver

Steps = list[str]

_LONGEST = 200
_MOST_CASES = 4
_DENIALS = Rules((no(lt(U, V)), ge(U, V)), (no(differ(U, V)), eq(U, V)))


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


def argued(pairs: LemmaProver, *claims: Node) -> Steps | None:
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
