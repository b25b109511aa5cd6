"""Claims about one pair, and the properties that come down to such claims."""

from collections.abc import Callable, Sequence
from functools import partial

from simdsl.checker.exact import Value, format_value
from simdsl.checker.narrowing import UNIT_TOTALS
from simdsl.checker.setting import Setting
from simdsl.ir.logic import defined, eq, every, is_true, le, no, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.tree import IDENTICAL, Node, swapped
from simdsl.proofs.numeric import one_more_position as lengthening
from simdsl.proofs.numeric.argument import Steps, argued
from simdsl.proofs.numeric.deciding import Question, decide, proved
from simdsl.proofs.numeric.laws import Law, hunt_among_vectors, slot, told
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.summands import by_summands
from simdsl.proofs.verdict import Offer, Verdict

_U, _V = slot(0), slot(1)
_XY, _YX, _XX, _YY = (0, 1), (1, 0), (0, 0), (1, 1)
_MOVES: dict[tuple[int, int], Callable[[Node], Node]] = {
    _XY: lambda u: u,
    _YX: swapped,
    _XX: on_identical,
    _YY: lambda u: swapped(on_identical(u)),
}


def _true(claim: Node) -> Law:
    return Law(((claim, _XY),), no(eq(_U, 0)), told("The claim is false at these x and y."))


def symmetric(tree: Node) -> Law:
    return Law(((tree, _XY), (tree, _YX)), eq(_U, _V), told("It is {0} at (x, y), but {1} at (y, x)."))


def positive(tree: Node) -> Law:
    return Law(((tree, _XY),), le(0, _U), told("It is {0} at (x, y)."))


def normalized(tree: Node) -> Law:
    return Law(((tree, _XY),), every(le(0, _U), le(_U, 1)), told("It is {0} at (x, y)."))


def maximal(tree: Node) -> Law:
    return Law(((tree, _XX), (tree, _XY)), le(_V, _U), told("It is {0} at (x, x), but {1} at (x, y)."))


def separating(tree: Node) -> Law:
    """0 for identical vectors, and for no others."""

    def story(values: Sequence[Value]) -> str:
        relation = "are equal" if values[1] else "differ"
        return f"It is {format_value(values[0])} at (x, y), though x and y {relation}."

    return Law(((tree, _XY), (IDENTICAL, _XY)), Node(Op.IF, _V, eq(_U, 0), no(eq(_U, 0))), story)


LAWS = {law.__name__: law for law in (symmetric, positive, normalized, maximal)}


def prove(claim: Node, setting: Setting, offer: Offer) -> Verdict:
    return _decide(_true, claim, setting, offer)


def check(tree: Node, name: str, setting: Setting, offer: Offer) -> Verdict:
    if name in lengthening.CHANGES:
        return lengthening.check(tree, name, setting, offer)
    return _decide(LAWS[name], tree, setting, offer)


def decide_law(law: Law, setting: Setting, offer: Offer) -> Verdict:
    trees = list(dict.fromkeys(tree for tree, _ in law.uses))
    question = Question(trees, lambda _, own: proved(law_holds(law, own)), partial(hunt_among_vectors, [law]))
    return decide(question, setting, offer)


def _decide(make_law: Callable[[Node], Law], tree: Node, setting: Setting, offer: Offer) -> Verdict:
    def prove(trees: Sequence[Node], setting: Setting) -> Verdict | None:
        return proved(law_holds(make_law(trees[0]), setting))

    return decide(Question([tree], prove, partial(hunt_among_vectors, [make_law(tree)])), setting, offer)


def law_holds(law: Law, setting: Setting) -> Steps | None:
    """Prove a law on the pairs (x, y), (y, x) and (x, x)."""
    values = [_MOVES[pair](setting.resolved(tree)) for tree, pair in law.uses]
    conditions = [is_true(setting.resolved(part)) for part in setting.pair_conditions]
    conditions += UNIT_TOTALS if "proportions" in setting.narrower else ()
    given = [_MOVES[pair](part) for part in conditions for _, pair in law.uses]
    pairs = LemmaProver(setting, given + [defined(value) for value in values if setting.defined_only])
    if pairs.given and LemmaProver(setting).holds(no(every(*pairs.given))):
        return None  # It would be true of no pair at all, as "maximal" is of 1/dist where that is defined.
    claim = every(*map(defined, values), law.about(values))
    return by_summands(pairs, claim) or argued(pairs, claim)
