"""Claims about long sums. The cases of their terms would multiply, so each term is studied alone."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from simdsl.ir.logic import eq, every, finite, implies, le, lt, outside_reductions, unknown_number
from simdsl.ir.ops import REDUCTIONS, Op
from simdsl.ir.tree import INF, Node, substitute, walk
from simdsl.limits.approach import MOST_ATOMS
from simdsl.proofs.numeric.lemma_prover import LemmaProver

_BOUNDS = (1, 2)


def by_summands(pairs: LemmaProver, claim: Node) -> list[str] | None:
    """Abstract each term to a number with the bounds that are proved of it, and prove the claim."""
    sums = [node for node in walk(claim, stop=_is_long_sum) if _is_long_sum(node)]
    if not sums or not pairs.seems(claim):
        return None
    stand_ins: dict[Node, Node] = {}
    for term in dict.fromkeys(term for total in sums for term in total.args if term.reads):
        value, flag = (unknown_number(f"{name}{len(stand_ins)}") for name in ("term", "infinite"))
        if pairs.holds(finite(term)):
            stand_ins[term] = value
        elif pairs.holds(le(0, term)):
            stand_ins[term] = Node(Op.IF, lt(0, flag), INF, value)
        else:
            return None
    known: list[Node] = []
    steps = ["Each term of the sum has a value, and none is -inf."]
    for name, claims in _candidates(sums):
        found = list(filter(pairs.holds, claims))
        known += found
        if found:
            steps.append(f"{len(found)} of the terms are {name}.")
        if LemmaProver(pairs.setting).holds(substitute(implies(every(*known), claim), stand_ins)):
            return [*steps, "The claim holds for any such terms."]
    return None


def _candidates(sums: Sequence[Node]) -> Iterator[tuple[str, list[Node]]]:
    alike = [(u, v) for u, v in combinations(sums, 2) if len(u.args) == len(v.args)]
    partners = [pair for u, v in alike for pair in zip(u.args, v.args, strict=True)]
    terms = [term for total in sums for term in total.args if term.reads]
    if partners:
        yield "equal to their counterparts", [eq(u, v) for u, v in partners]
        yield "at most their counterparts", [le(*pair) for u, v in partners for pair in ((u, v), (v, u))]
    yield "never negative", [le(0, term) for term in terms]
    for bound in _BOUNDS:
        yield f"at most {bound}", [le(term, bound) for term in terms]


def _is_long_sum(node: Node) -> bool:
    if node.op is not Op.ADD or node.is_vector:
        return False
    with_cases = [term for term in node.args if any(u.op is Op.RARE for u in outside_reductions(term))]
    return len(with_cases) > 2 and sum(u.op in REDUCTIONS for u in outside_reductions(node)) > MOST_ATOMS
