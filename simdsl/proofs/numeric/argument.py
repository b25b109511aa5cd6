"""The steps of a proof, in words."""

from simdsl.language.tree import NAN, Node, fold, walk
from simdsl.proofs.numeric.pairs import Pairs

Steps = list[str]

_LONGEST = 200
_MOST_LEMMAS = 8


def shown(tree: Node) -> str:
    """A resolved tree, much as it was written."""

    def step(node: Node, args: list[Node]) -> Node:
        is_guard = node.op == "rare" or (node.op == "if" and NAN in walk(args[1]))
        return args[2] if is_guard else args[0] if node.op == "defined" else node.with_args(*args)

    text = str(fold(tree, step)).replace("·", "")
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."


def stated(claim: Node) -> str:
    if claim.op == "or" and len(claim.args) == 2 and claim.args[0].op == "not":
        return f"if {stated(claim.args[0].args[0])} then {stated(claim.args[1])}"
    if claim.op == "and":
        return "; ".join(map(stated, claim.args))
    if claim.op == "not" and (denied := claim.args[0]).op in ("lt", "or"):
        op, sides = ("ge", denied.args) if denied.op == "lt" else ("eq", denied.args[0].args)
        return shown(Node(op, *sides))
    return shown(claim)


def argued(pairs: Pairs, *claims: Node) -> Steps | None:
    """Prove the claims, and say how."""
    before = len(pairs.used)
    if not all(map(pairs.holds, claims)):
        return None
    lemmas = list(dict.fromkeys(f"{stated(u.conclusion)} ({u.reason})" for u in pairs.used[before:]))
    steps = [f"Of the sums and extremes: {lemma}." for lemma in lemmas[:_MOST_LEMMAS]]
    if len(lemmas) > _MOST_LEMMAS:
        steps.append(f"{len(lemmas) - _MOST_LEMMAS} more such facts follow in the same ways.")
    has_guards = any(node.op == "rare" for claim in claims for node in walk(claim))
    where = ", at the resolved forms or elsewhere" if has_guards and not pairs.setting.defined_only else ""
    return [*steps, f"With each sum or extreme as a number, Z3 finds no values that break the claim{where}."]
