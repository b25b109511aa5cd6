"""Safe forms of norms, cosines and means, recognised by their structure."""

from collections import Counter
from fractions import Fraction

from simdsl.ir.facts import NONNEGATIVE, Facts
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.tree import INF, NAN, ONE, TWO, ZERO, N, Node, fold, number, walk
from simdsl.lower.range_guards import UNDERFLOW

_TINY_SUM, _HUGE_SUM = number(Fraction(1, 10**280)), number(10**300)
_TINY_ENTRY, _HUGE_ENTRY = number(Fraction(1, 10**70)), number(10**70)


def make_safe(resolved: Node) -> Node:
    """Cosines come first, as their norms then need no guard of their own."""
    for rule in (_cosine, _norm, _zero_norm, _centring):
        resolved = fold(resolved, lambda node, args: rule(node.with_args(*args)))  # noqa: B023
    return resolved


def _summed_power(node: Node) -> tuple[Node, Fraction] | None:
    """u and p, if the node is sum(|u|^p) with p > 1."""
    term = node.args[0] if node.op is Op.SUM else node
    if node.op is Op.SUM and term.op is Op.MUL and len(term.args) == 2 and term.args[0] is term.args[1]:
        return term.args[0], Fraction(2)
    if (
        node.op is not Op.SUM
        or term.op is not Op.POW
        or term.args[1].op is not Op.NUMBER
        or term.args[1].value <= 1
    ):
        return None
    base, power = term.args[0], term.args[1].value
    return (base, power) if base.op is Op.ABS or power % 2 == 0 else None


def _largest(vector: Node) -> Node:
    return Node(Op.MAXIMUM, vector if vector.op is Op.ABS else Node(Op.ABS, vector))


def _norm(node: Node) -> Node:
    """Where a sum of powers leaves float64's range, sum again with the largest entry taken out."""
    if node.op is SQRT:
        root = Fraction(1, 2)
    elif node.op is Op.POW and node.args[1].op is Op.NUMBER and 0 < node.args[1].value < 1:
        root = node.args[1].value
    else:
        return node
    radicand = node.args[0]
    is_mean = radicand.op is Op.DIV and radicand.args[1] is N
    total = radicand.args[0] if is_mean else radicand
    if not (found := _summed_power(total)):
        return node
    vector, power = found
    largest = _largest(vector)
    shrunk = Node(Op.SUM, (vector / largest) ** number(power))
    factor = largest if power * root == 1 else largest ** number(power * root)
    again = factor * node.with_args(shrunk / N if is_mean else shrunk, *node.args[1:])
    at_end = Node(Op.OR, Node(Op.EQ, largest, ZERO), Node(Op.EQ, largest, INF))
    out_of_range = Node(Op.OR, Node(Op.LT, total, _TINY_SUM, value=UNDERFLOW), Node(Op.GT, total, _HUGE_SUM))
    return Node(Op.RARE, out_of_range, Node(Op.IF, at_end, largest, again), node)


def _zero_norm(node: Node) -> Node:
    """sum(x^2) can underflow to 0; the largest entry cannot."""
    found = node.op is Op.EQ and node.args[1] is ZERO and _summed_power(node.args[0])
    return Node(Op.EQ, _largest(found[0]), ZERO) if found and not node.reads >= {"x", "y"} else node


def _factors(node: Node, power: Fraction, found: Counter[Node]) -> Counter[Node]:
    if node.op is Op.MUL:
        for arg in node.args:
            _factors(arg, power, found)
    elif node.op is Op.DIV:
        _factors(node.args[0], power, found)
        _factors(node.args[1], -power, found)
    elif _is_root_of_unsigned_factors(node):
        _factors(node.args[0], power / 2, found)
    else:
        squared = _summed_power(node)
        found[Node(Op.SUM, squared[0] ** TWO) if squared and squared[1] == 2 else node] += power  # type: ignore[assignment]
    return found


def _is_root_of_unsigned_factors(node: Node) -> bool:
    """Only then is sqrt(uv) the same as sqrt(u) sqrt(v). A sample variance divides by n - 1."""
    if node.op is not SQRT and (node.op is not Op.POW or node.args[1] is not number(Fraction(1, 2))):
        return False
    factors, facts = _factors(node.args[0], Fraction(1), Counter()), Facts()
    return all(facts(factor).signs <= NONNEGATIVE or factor is N + number(-1) for factor in factors)


def _cosine(node: Node) -> Node:
    """sum(uv)/(|u||v|) lies in [-1, 1], is exactly 1 for u = v, and ignores the scale of either."""
    if node.op is not Op.DIV or node.is_vector:
        return node
    factors = _factors(node, Fraction(1), Counter())
    for product in (f for f, power in factors.items() if power == 1 and f.op is Op.SUM):
        vectors = product.args[0].args if product.args[0].op is Op.MUL else ()
        squares = [Node(Op.SUM, u**TWO) for u in vectors]
        others = {f: power for f, power in factors.items() if f is not product and f not in squares}
        if (
            len(vectors) == 2
            and all(factors[s] == -0.5 for s in squares)
            and all(p % 1 == 0 for p in others.values())
        ):
            u, v = map(_of_moderate_size, vectors)
            ratio = Node(Op.SUM, u * v) / Node(SQRT, Node(Op.SUM, u**TWO) * Node(Op.SUM, v**TWO))
            result = Node(
                Op.IF,
                Node(Op.GT, Node(Op.ABS, ratio), ONE),
                Node(Op.IF, Node(Op.GT, ratio, ZERO), ONE, -ONE),
                ratio,
            )
            for factor, power in others.items():
                whole = factor if abs(power) == 1 else factor ** int(abs(power))
                result = result * whole if power > 0 else result / whole
            return result
    return node


def _of_moderate_size(vector: Node) -> Node:
    largest = _largest(vector)
    is_tiny = Node(Op.AND, Node(Op.GT, largest, ZERO), Node(Op.LT, largest, _TINY_ENTRY, value=UNDERFLOW))
    return vector / Node(Op.IF, Node(Op.OR, Node(Op.GT, largest, _HUGE_ENTRY), is_tiny), largest, ONE)


def _centring(node: Node) -> Node:
    """The rounding of the mean of x would swamp a small spread. That of the mean of x - min(x) does not."""
    if node.op is not Op.ADD or len(node.args) != 2 or not node.is_vector or node.reads >= {"x", "y"}:
        return node
    vector = node.args[0]
    mean = Node(Op.SUM, vector) / N
    if node.args[1] is not -mean or NAN in walk(vector):
        return node
    shifted = vector - Node(Op.MINIMUM, vector)
    return shifted - Node(Op.SUM, shifted) / N
