"""Safe forms of norms, cosines and means, recognised by their structure."""

from collections import Counter
from fractions import Fraction

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.logic import eq, every, gt, some
from simdsl.ir.ops import COMPARISONS, CONVERSES, Op
from simdsl.ir.rewriter import Rules, U, V, match, wildcard
from simdsl.ir.symbols import INF, NAN, ONE, TWO, ZERO, N
from simdsl.ir.tree import Node, number, walk
from simdsl.lower.range_guards import UNDERFLOW
from simdsl.lower.shapes import is_paired, square_base, without_abs

_TINY_SUM, _HUGE_SUM = number(Fraction(1, 10**280)), number(10**300)
_TINY_ENTRY, _HUGE_ENTRY = number(Fraction(1, 10**70)), number(10**70)
_P, _TOTAL = wildcard("p", Op.NUMBER), wildcard("total", Op.SUM)
_MEAN = Node(Op.SUM, U) / N
_HALF = Fraction(1, 2)


def make_safe(resolved: Node) -> Node:
    for rules in _PASSES:
        resolved = rules.rewrite(resolved)
    return resolved


def _summed_power(node: Node) -> tuple[Node, Fraction] | None:
    """u and p, if the node is sum(|u|^p) with p > 1."""
    if base := square_base(node):
        return base, Fraction(2)
    if not (found := match(Node(Op.SUM, U**_P), node)):
        return None
    base, power = found[U], found[_P].value
    return (base, power) if power > 1 and (base.op is Op.ABS or power % 2 == 0) else None


def _largest(vector: Node) -> Node:
    return Node(Op.MAXIMUM, abs(without_abs(vector)))


def _scaled_norm(node: Node, total: Node) -> Node | None:
    """Where a sum of powers leaves float64's range, sum again with the largest entry taken out."""
    root = _HALF if node.op is SQRT else node.args[1].value
    if not (0 < root < 1 and (found := _summed_power(total))):
        return None
    vector, power = found
    largest = _largest(vector)
    shrunk = Node(Op.SUM, (vector / largest) ** number(power))
    factor = largest if power * root == 1 else largest ** number(power * root)
    again = factor * node.with_args(shrunk if node.args[0] is total else shrunk / N, *node.args[1:])
    at_end = some(eq(largest, ZERO), eq(largest, INF))
    out_of_range = some(Node(Op.LT, total, _TINY_SUM, value=UNDERFLOW), gt(total, _HUGE_SUM))
    return Node(Op.RARE, out_of_range, Node(Op.IF, at_end, largest, again), node)


def _is_zero_norm(total: Node) -> Node | None:
    """sum(x^2) can underflow to 0; the largest entry cannot."""
    found = _summed_power(total)
    return eq(_largest(found[0]), ZERO) if found and not is_paired(total) else None


def _factors(node: Node) -> Counter[Node]:
    """The node as a product, with the power of each factor. sum(u*u) is normalised to sum(u^2)."""
    if node.op in (Op.MUL, Op.DIV):
        powers: Counter[Node] = Counter()
        for place, arg in enumerate(node.args):
            (powers.subtract if node.op is Op.DIV and place else powers.update)(_factors(arg))
        return powers
    if node.op is SQRT or match(U ** number(_HALF), node):
        inside, facts = _factors(node.args[0]), Facts()
        # sqrt(uv) is sqrt(u) sqrt(v) only without signs. A sample variance divides by n - 1.
        if all(facts(factor).signs <= NONNEGATIVE or factor is N + number(-1) for factor in inside):
            return Counter({factor: power * _HALF for factor, power in inside.items()})
    return Counter([Node(Op.SUM, base**TWO) if (base := square_base(node)) else node])


def _cosine(node: Node) -> Node | None:
    """sum(uv)/(|u||v|) lies in [-1, 1], is exactly 1 for u = v, and ignores the scale of either."""
    factors = Counter[Node]() if node.is_vector else _factors(node)
    for product, power in factors.items():
        if power != 1 or not (found := match(Node(Op.SUM, U * V), product)):
            continue
        squares = [Node(Op.SUM, found[side] ** TWO) for side in (U, V)]
        others = {f: p for f, p in factors.items() if f is not product and f not in squares}
        if all(factors[square] == -_HALF for square in squares) and all(p % 1 == 0 for p in others.values()):
            u, v = _of_moderate_size(found[U]), _of_moderate_size(found[V])
            ratio = Node(Op.SUM, u * v) / Node(SQRT, Node(Op.SUM, u**TWO) * Node(Op.SUM, v**TWO))
            result = Node(Op.IF, gt(abs(ratio), ONE), Node(Op.IF, gt(ratio, ZERO), ONE, -ONE), ratio)
            for factor, p in others.items():
                whole = factor if abs(p) == 1 else factor ** int(abs(p))
                result = result * whole if p > 0 else result / whole
            return result
    return None


def _of_moderate_size(vector: Node) -> Node:
    largest = _largest(vector)
    is_tiny = every(gt(largest, ZERO), Node(Op.LT, largest, _TINY_ENTRY, value=UNDERFLOW))
    return vector / Node(Op.IF, some(gt(largest, _HUGE_ENTRY), is_tiny), largest, ONE)


def _centred(u: Node) -> Node | None:
    """The rounding of the mean of x would swamp a small spread. That of the mean of x - min(x) does not."""
    if not u.is_vector or is_paired(u) or NAN in walk(u):
        return None
    shifted = u - Node(Op.MINIMUM, u)
    return shifted - Node(Op.SUM, shifted) / N


def _with_bounded_mean(node: Node) -> Node | None:
    """A term less its own mean, or compared with it. The mean of equal entries must not round past them."""
    for place, arg in enumerate(node.args if node.is_vector and len(node.args) == 2 else ()):
        found, term = match(-_MEAN if node.op is Op.ADD else _MEAN, arg), node.args[1 - place]
        if found and term in (u := found[U], *u.args[2:]) and u.is_vector and not is_paired(u):
            # An inequality is misled from one side only, and each extreme takes a pass.
            op, bounded = node.op if place else CONVERSES.get(node.op), Node(Op.SUM, u) / N
            if op not in (Op.LT, Op.GE):
                bounded = Node(Op.MAX, bounded, Node(Op.MINIMUM, u))
            if op not in (Op.GT, Op.LE):
                bounded = Node(Op.MIN, bounded, Node(Op.MAXIMUM, u))
            bounded = -bounded if node.op is Op.ADD else bounded
            return node.with_args(*(bounded if part is arg else part for part in node.args))
    return None


# Cosines come first, as their norms then need no guard of their own.
_PASSES = (
    Rules((Op.DIV, _cosine)),
    Rules(
        (Node(SQRT, _TOTAL), _scaled_norm),
        (Node(SQRT, _TOTAL / N), _scaled_norm),
        (_TOTAL**_P, _scaled_norm),
        ((_TOTAL / N) ** _P, _scaled_norm),
    ),
    Rules((eq(_TOTAL, ZERO), _is_zero_norm)),
    Rules((U - _MEAN, _centred), (COMPARISONS | {Op.ADD}, _with_bounded_mean)),
)
