"""Fold constants and drop what cannot matter, without changing any value or where it is undefined."""

from fractions import Fraction
from math import isqrt, prod

from simdsl.ir.constants import approximate, rational_value
from simdsl.ir.facts import NONNEGATIVE, NULL, POSITIVE, Fact, Facts
from simdsl.ir.functions import FUNCTIONS, SQRT
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.logic import joined
from simdsl.ir.ops import CHOICES, COMPARISONS, SCANS, TRUTHS, Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.scans import along_rows
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, Operation, fold, number, substitute

TOTAL = Node(Op.ADD, A, B, C, D)

_NOT_PROPAGATING_NAN = TRUTHS | CHOICES | {Op.DEFINED, Op.DEFERRED}


def simplify(root: Node, facts: Facts) -> Node:
    return fold(root, lambda node, args: build(node.op, *args, facts=facts) if args else node)


def with_n_as_total(tree: Node) -> Node:
    return substitute(tree, {N: TOTAL})


def build(op: Operation, *args: Node, facts: Facts) -> Node:
    """One operation on arguments that are simplified already."""
    node = Node(op, *args)
    if (value := rational_value(node)) is not None and _is_in_range(value):
        return number(value)
    if NAN in args and op not in _NOT_PROPAGATING_NAN:
        return NAN
    return _RULES.apply(node, facts=facts)


def _is_in_range(value: Fraction | int) -> bool:
    return value == 0 or 1e-308 < abs(Fraction(value)) < 1e308


def _compare(node: Node, facts: Facts) -> Node:
    left, right = node.args
    if NAN in node.args:
        return number(node.op is Op.NE)
    if facts(left).may_be_undefined or facts(right).may_be_undefined:
        return node
    differences = {0} if left is right else facts(left - right).signs
    if facts(left).may_be_infinite and facts(right).may_be_infinite:
        differences = {0, *differences}
    outcomes = {by_meaning(node.op, [sign, 0]) for sign in differences}
    return number(outcomes.pop()) if len(outcomes) == 1 else node


def _choice(node: Node, facts: Facts) -> Node:
    condition, then, otherwise = node.args
    signs = facts(condition).signs
    return then if then is otherwise or 0 not in signs else otherwise if signs == NULL else node


def _logic(node: Node, facts: Facts) -> Node:
    decisive = node.op is Op.OR
    open_claims = []
    for claim in dict.fromkeys(node.args):
        truths = {sign != 0 for sign in facts(claim).signs}
        if truths == {decisive}:
            return number(decisive)
        if len(truths) > 1:
            open_claims.append(claim)
    if len(open_claims) == 1:
        claim = open_claims[0]
        return claim if claim.op in TRUTHS else Node(Op.NE, claim, ZERO)
    return Node(node.op, *open_claims) if open_claims else number(not decisive)


def _times_zero(node: Node, facts: Facts) -> Node | None:
    return ZERO if ZERO in node.args and all(facts(arg).is_finite for arg in node.args) else None


def _with_constants_folded(node: Node) -> Node:
    neutral, join = (ZERO, sum) if node.op is Op.ADD else (ONE, prod)
    kept = [arg for arg in node.args if arg is not neutral]
    numbers = [arg.value for arg in kept if arg.op is Op.NUMBER]
    if len(numbers) > 1 and _is_in_range(constant := join(numbers)):
        kept = [arg for arg in kept if arg.op is not Op.NUMBER]
        if constant != neutral.value:
            kept.insert(0, number(constant))
    return joined(node.op, kept, neutral)


def _power_of_zero_or_one(u: Node, v: Node, facts: Facts) -> Node | None:
    return u if u in (ZERO, ONE) and facts(v) == Fact(POSITIVE) else None


def _known_sign(u: Node, facts: Facts) -> Node | None:
    return number(min(facts(u).signs)) if len(facts(u).signs) == 1 and not facts(u).may_be_undefined else None


def _extreme(node: Node, facts: Facts) -> Node:
    kept = list(dict.fromkeys(node.args))
    if len(kept) == 2:
        wins = Op.LE if node.op is Op.MIN else Op.GE
        for winner, loser in (kept, kept[::-1]):
            if _compare(Node(wins, winner, loser), facts) is ONE:
                return winner
    return Node(node.op, *kept) if len(kept) > 1 else kept[0]


def _function_of_number(node: Node) -> Node | None:
    if node.args[0].op is not Op.NUMBER:
        return None
    value = node.args[0].value
    if node.op is SQRT and value > 0:
        root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
        return number(root) if root**2 == value else None
    # The table's test shows that, at 0 and 1, no row rounds to 0 or 1 without being that.
    result = approximate(node) if value in (0, 1) else None
    return number(int(result)) if result in (0, 1) else None


_RULES = Rules(
    (COMPARISONS, _compare),
    (CHOICES, _choice),
    ({Op.AND, Op.OR}, _logic),
    (Op.MUL, _times_zero),
    ({Op.ADD, Op.MUL}, _with_constants_folded),
    (U / 1, U),
    (0 / U, lambda node, facts: None if facts(node).may_be_undefined else ZERO),
    (U**1, U),
    (U**V, _power_of_zero_or_one),
    (U**0, lambda u, facts: ONE if facts(u).is_finite else None),
    (Node(Op.NEG, -U), U),
    (abs(U), lambda u, facts: u if facts(u).signs <= NONNEGATIVE else None),
    (Node(Op.SIGN, U), _known_sign),
    ({Op.MIN, Op.MAX}, _extreme),
    (Op.HELD, lambda node: node.args[0] if node.args[0].op is Op.NUMBER else None),
    (SCANS, lambda node: along_rows(node)),
    (FUNCTIONS.values(), _function_of_number),
)
