"""Closure theorems for kernels (Berg, Christensen and Ressel, Harmonic Analysis on Semigroups, chapter 3).

Each rule builds a kernel from its arguments, and its last premise is that the goal's term equals that.
"""

from collections import Counter
from dataclasses import replace

from simdsl.checker.budget import require
from simdsl.checker.calculus import germ
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.sums import is_evident
from simdsl.ir.functions import COS, EXP, FUNCTIONS, LOG, SIN, SQRT
from simdsl.ir.logic import conjuncts, eq, every, finite, joined, le, lt, no, some
from simdsl.ir.ops import SCANS, Op
from simdsl.ir.symbols import IDENTICAL, INF, ONE, TWO, ZERO, A, B, C, D, N, X, Y, swapped, uses_counts
from simdsl.ir.tree import Node, fold, substitute, walk

_SHAPES = {
    "cosine": lambda u, v: Node(COS, u - v),
    "tent": lambda u, v: Node(Op.MAX, 1 - abs(u - v), ZERO),
    "blocks": eq,
}


def _on(goal: Goal, kind: str, term: Node) -> Goal:
    """About the same objects, at the same position."""
    return replace(goal, kind=kind, terms=(term,))


def _built(goal: Goal, kernel: Node, parts: list[Goal], *conditions: Node) -> Premises:
    left = (u for u in conjuncts(every(*conditions)) if not is_evident(u, goal.domain))
    claims = every(*left), ONE if goal.term is kernel else eq(goal.term, kernel)
    return [*parts, *(_on(goal, "holds", claim) for claim in claims if claim is not ONE)]


def _of_y(feature: Node) -> Node:
    require(substitute(feature, {A + B: N, C + D: N}).reads <= {"n", "x"}, "A feature reads x alone.")
    return swapped(feature)


def _constant(*tests: Node) -> Node:
    require(every(*tests).reads <= {"n"}, "A weight or an exponent is the same for all pairs.")
    return every(*tests)


@rule("psd")
def outer_product(goal: Goal, feature: Node) -> Premises:
    """It is f(x)*f(y), for f(x) = {feature}."""
    return _built(goal, ONE if feature is ONE else feature * _of_y(feature), [], finite(feature))


@rule("cnd")
def outer_sum(goal: Goal, feature: Node) -> Premises:
    """It is f(x) + f(y), for f(x) = {feature}."""
    return _built(goal, feature + _of_y(feature), [], finite(feature))


@rule("psd")
def dot_product(goal: Goal, kernel: Node) -> Premises:
    """{kernel} is a dot product.

    Of 0/1 vectors, a is the dot product, d that of their complements, and (a*d - b*c)/n that after centring.
    """
    require(kernel in (A, D, A * D - B * C), "That is no dot product.")
    return _built(goal, kernel, [])


@rule("psd")
def bochner(goal: Goal, shape: str, feature: Node) -> Premises:
    """It is a positive definite function of f(x) - f(y), for f(x) = {feature}.

    Bochner: cos(u - v), max(1 - |u - v|, 0) and u == v are psd kernels on the real line.
    """
    require(shape in _SHAPES, "No such function is known to be positive definite.")
    return _built(goal, _SHAPES[shape](feature, _of_y(feature)), [], finite(feature))


@rule("psd")
def overlap(goal: Goal, feature: Node, exponent: Node) -> Premises:
    """It is the overlap of two intervals from 0, whose ends are powers of {feature} and of the same for y."""
    least = Node(Op.MIN, feature, _of_y(feature))
    conditions = le(0, feature), finite(feature), _constant(lt(0, exponent)), finite(exponent)
    return _built(goal, least if exponent is ONE else least**exponent, [], *conditions)


@rule("cnd")
def difference(goal: Goal, feature: Node, exponent: Node) -> Premises:
    """It is |f(x) - f(y)|^p, for f(x) = {feature} and p = {exponent}.

    For 0 < p <= 2, |u - v|^p is cnd on the real line.
    """
    gap = feature - _of_y(feature)
    power = abs(gap) if exponent is ONE else (gap if exponent is TWO else abs(gap)) ** exponent
    return _built(goal, power, [], finite(feature), _constant(lt(0, exponent), le(exponent, 2)))


@rule("psd")
def entropy(goal: Goal, feature: Node) -> Premises:
    """It is h(f(x) + f(y)) - h(f(x)) - h(f(y)), for h(s) = s*log(s) and f(x) = {feature}.

    For u, v > 0, (u + v)*log(u + v) - u*log(u) - v*log(v) is psd, as h'' is completely monotone.
    """
    left, right, both = (s * Node(LOG, s) for s in (feature, _of_y(feature), feature + _of_y(feature)))
    return _built(goal, both - left - right, [], lt(0, feature), finite(feature))


@rule("psd", "cnd")
def combination(goal: Goal, weights: list[Node], kernels: list[Node]) -> Premises:
    """It is a sum of such kernels, with weights that are not negative."""
    require(len(weights) == len(kernels), "Each kernel has one weight.")
    terms = [u if w is ONE else w if u is ONE else w * u for w, u in zip(weights, kernels, strict=True)]
    conditions = [_constant(*(le(0, weight) for weight in weights)), *map(finite, weights)]
    return _built(goal, joined(Op.ADD, terms, ZERO), [_on(goal, goal.kind, u) for u in kernels], *conditions)


@rule("psd", "cnd")
def over_positions(goal: Goal, kernel: Node) -> Premises:
    """It is a sum of such kernels, one for each position."""
    return _built(goal, Node(Op.SUM, kernel), [goal.that(goal.kind, kernel)])


@rule("cnd")
def negated(goal: Goal, kernel: Node) -> Premises:
    """It is minus a psd kernel."""
    return _built(goal, -kernel, [_on(goal, "psd", kernel)])


@rule("psd")
def schur(goal: Goal, kernels: list[Node]) -> Premises:
    """It is a product of psd kernels (Schur).

    Schur: a product of psd kernels is psd.
    """
    powers = Counter(kernels)
    product = joined(Op.MUL, [u if k == 1 else u**k for u, k in powers.items()], ONE)
    return _built(goal, product, [_on(goal, "psd", u) for u in powers])


@rule("psd")
def power_series(goal: Goal, function: str, kernel: Node) -> Premises:
    """It is {function} of a psd kernel, and the power series of {function} has no negative term."""
    require(function in FUNCTIONS and FUNCTIONS[function].has_positive_series, "Its series is not positive.")
    value = Node(FUNCTIONS[function], kernel)
    return _built(goal, value, [_on(goal, "psd", kernel)], finite(value))


@rule("psd")
def half_angle(goal: Goal, sine: Node) -> Premises:
    """For s = {sine}, it is asin(s), which is pi/4 + asin(2*s^2 - 1)/2. So it is psd if 2*s^2 - 1 is."""
    return _built(
        goal, Node(FUNCTIONS["asin"], sine), [_on(goal, "psd", 2 * sine**2 - 1)], le(0, sine), le(sine, 1)
    )


@rule("psd")
def exponential(goal: Goal, kernel: Node) -> Premises:
    """It is exp(-L), for the cnd kernel L = {kernel} (Schoenberg).

    Schoenberg: if L is cnd, exp(-L) is psd.
    """
    return _built(goal, Node(EXP, -kernel), [_on(goal, "cnd", kernel)])


@rule("psd", "cnd")
def power_of_cnd(goal: Goal, kernel: Node, exponent: Node) -> Premises:
    """It is L^p, for the cnd kernel L = {kernel} and p = {exponent}.

    Let L be cnd. If L > 0 and p <= 0, L^p is psd. If L >= 0 and 0 < p <= 1, L^p is cnd.
    """
    if goal.kind == "psd":
        conditions = lt(0, kernel), _constant(le(exponent, 0), lt(-INF, exponent))
    else:
        conditions = le(0, kernel), _constant(lt(0, exponent), le(exponent, 1))
    return _built(goal, kernel**exponent, [_on(goal, "cnd", kernel)], *conditions)


@rule("cnd")
def log_of_cnd(goal: Goal, kernel: Node) -> Premises:
    """It is log(L), for the cnd kernel L = {kernel}.

    If L > 0 is cnd, so is log(L).
    """
    return _built(goal, Node(LOG, kernel), [_on(goal, "cnd", kernel)], lt(0, kernel))


@rule("psd")
def anchored(goal: Goal, kernel: Node) -> Premises:
    """It is L(x, 0) + L(0, y) - L(x, y) - L(0, 0), for the cnd kernel L = {kernel}.

    If L is cnd, L(x, 0) + L(0, y) - L(x, y) - L(0, 0) is psd.
    """
    is_plain = all(node.op is not Op.VALUE and node.op not in SCANS for node in walk(kernel))
    require(is_plain and not uses_counts(kernel), "0 cannot be put for a vector of this kernel.")
    left, right, both = (substitute(kernel, dict.fromkeys(zeros, ZERO)) for zeros in ([Y], [X], [X, Y]))
    everywhere = replace(goal, given=tuple(u for u in goal.given if u.reads <= {"n"}))
    return _built(goal, left + right - kernel - both, [_on(everywhere, "cnd", kernel)])


@rule("psd")
def integral(goal: Goal, path: Node, letter: Node) -> Premises:
    """It is {path} at {letter} = 1. That is psd at 0, and has a psd derivative from there to 1."""
    goal.require_new(letter)
    slope, continuous, smooth = germ(path, letter)
    inside, closed = (goal.assuming(below(0, letter), below(letter, 1)) for below in (lt, le))
    first, last = (substitute(path, {letter: end}) for end in (ZERO, ONE))
    parts = _on(goal, "psd", first), _on(inside, "psd", slope), _on(inside, "holds", smooth)
    return _built(goal, last, [*parts, _on(closed, "holds", continuous)])


@rule("psd")
def zero_rows(goal: Goal, special: Node, kernel: Node) -> Premises:
    """Leave out each x with {special}, as its row and column are 0."""
    inner = _on(goal, "psd", kernel).assuming(no(special), no(_of_y(special)))
    return _built(goal, Node(Op.IF, some(special, _of_y(special)), ZERO, kernel), [inner])


@rule("psd", "cnd")
def diagonal(goal: Goal, kernel: Node) -> Premises:
    """It is {kernel}, but for a harmless change on identical objects.

    A psd kernel stays so if it is raised on identical objects, and a cnd kernel if it is lowered there.
    """
    term, identical = goal.term, eq(B + C, 0) if goal.domain == "binary" else IDENTICAL
    if all(u.reads <= {"n"} or (u.is_vector and u.op not in SCANS) for u in walk(term + kernel)):
        identical = eq(X, Y)  # Neither sees more than two entries.
    beyond = lt(kernel, term) if goal.kind == "psd" else lt(term, kernel)
    agrees = some(eq(term, kernel), every(identical, beyond, finite(term)))
    return [_on(goal, goal.kind, kernel), _on(goal, "holds", agrees)]


@rule("holds")
def pythagoras(goal: Goal) -> Premises:
    """Write each sine through its cosine, as their squares add up to 1."""

    def step(node: Node, args: list[Node]) -> Node:
        node = node.with_args(*args)
        if node.op is not SIN:
            return node
        if args[0].op is FUNCTIONS["acos"]:
            return Node(SQRT, 1 - args[0].args[0] ** 2)
        size = Node(SQRT, 1 - Node(COS, *args) ** 2)
        return Node(Op.IF, lt(node, 0), -size, size)

    return [_on(goal, "holds", fold(goal.term, step))]
