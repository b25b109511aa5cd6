"""Fold constants and drop what cannot matter, without changing any value or where it is undefined."""

from fractions import Fraction
from math import isqrt, prod

from simdsl.ir.constants import approximate, rational_value
from simdsl.ir.facts import NONNEGATIVE, POSITIVE, Facts
from simdsl.ir.functions import SQRT, Function
from simdsl.ir.interpreter import by_meaning
from simdsl.ir.ops import CHOICES, COMPARISONS, LOGIC, TRUTHS, Op
from simdsl.ir.tree import NAN, ONE, ZERO, Node, Operation, fold, number


def simplify(root: Node, facts: Facts) -> Node:
    return fold(root, lambda node, args: build(node.op, *args, facts=facts) if args else node)


def build(op: Operation, *args: Node, facts: Facts) -> Node:
    """One operation on tidy arguments."""
    node = Node(op, *args)
    if (value := rational_value(node)) is not None and _is_in_range(value):
        return number(value)
    if op in COMPARISONS:
        return _compare(node, facts)
    if op in CHOICES:
        condition, then, otherwise = args
        signs = facts(condition).signs
        return then if then is otherwise or 0 not in signs else otherwise if signs == {0} else node
    if op in LOGIC:
        return _logic(node, facts)
    if NAN in args and op not in (Op.DEFINED, Op.DEFERRED):
        return NAN
    return _arithmetic(node, facts)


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


def _logic(node: Node, facts: Facts) -> Node:
    if node.op is Op.NOT:
        return node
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


def _arithmetic(node: Node, facts: Facts) -> Node:
    args, first = node.args, node.args[0]
    match node.op:
        case Op.ADD:
            return _without_neutral(node, sum(arg.value for arg in args if arg.op is Op.NUMBER), ZERO)
        case Op.MUL if ZERO in args and all(facts(arg).is_finite for arg in args):
            return ZERO
        case Op.MUL:
            return _without_neutral(node, prod(arg.value for arg in args if arg.op is Op.NUMBER), ONE)
        case Op.DIV | Op.POW if args[1] is ONE:
            return first
        case Op.DIV if first is ZERO and not facts(node).may_be_undefined:
            return ZERO
        case Op.POW if first in (ZERO, ONE) and facts(args[1]).is_finite and facts(args[1]).signs == POSITIVE:
            return first
        case Op.POW if args[1] is ZERO and facts(first).is_finite:
            return ONE
        case Op.NEG if first.op is Op.NEG:
            return first.args[0]
        case Op.ABS if facts(first).signs <= NONNEGATIVE:
            return first
        case Op.SIGN if len(facts(first).signs) == 1 and not facts(first).may_be_undefined:
            return number(min(facts(first).signs))
        case Op.MIN | Op.MAX:
            return _extreme(node, facts)
        case Op.HELD if first.op is Op.NUMBER:
            return first
        case Function() if first.op is Op.NUMBER:
            return _function_of_number(node)
    return node


def _without_neutral(node: Node, constant: Fraction | int, neutral: Node) -> Node:
    numbers = [arg for arg in node.args if arg.op is Op.NUMBER and arg is not neutral]
    kept = [arg for arg in node.args if arg is not neutral]
    if len(numbers) > 1 and _is_in_range(constant):
        kept = [number(constant)] * (constant != neutral.value) + [
            arg for arg in kept if arg.op is not Op.NUMBER
        ]
    return Node(node.op, *kept) if len(kept) > 1 else kept[0] if kept else neutral


def _extreme(node: Node, facts: Facts) -> Node:
    kept = list(dict.fromkeys(node.args))
    if len(kept) == 2:
        wins = Op.LE if node.op is Op.MIN else Op.GE
        for winner, loser in (kept, kept[::-1]):
            if _compare(Node(wins, winner, loser), facts) is ONE:
                return winner
    return Node(node.op, *kept) if len(kept) > 1 else kept[0]


def _function_of_number(node: Node) -> Node:
    value = node.args[0].value
    if node.op is SQRT and value > 0:
        root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
        return number(root) if root**2 == value else node
    # At 0 and 1 these functions are 0, 1 or irrational.
    result = approximate(node) if value in (0, 1) else None
    return number(int(result)) if result in (0, 1) else node
