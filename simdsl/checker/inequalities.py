"""The inequalities of Hölder and Minkowski."""

from simdsl.checker.budget import require
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.sums import root, term_of, theorem
from simdsl.ir.logic import eq, every, finite, le, lt
from simdsl.ir.symbols import INF, ONE
from simdsl.ir.tree import Node


def _sizes(*terms: Node) -> Node:
    return every(*(every(le(0, u), lt(u, INF)) for u in terms))


@rule("holds")
def hoelder(
    goal: Goal, mixed: Node, first: Node, second: Node, p: Node, q: Node, weight: Node, u: Node, v: Node
) -> Premises:
    """By Hölder's inequality with the exponents {p} and {q}, {first} and {second} give a bound on {mixed}.

    Hölder: if 1/p + 1/q = 1 with p, q > 1, and w, u, v >= 0 are finite, then sum(w*u*v) is at most
    sum(w*u^p)^(1/p)*sum(w*v^q)^(1/q).
    """
    require(not (p.is_vector or q.is_vector), "An exponent is the same at all positions.")
    (product, left, right), needs = zip(*map(term_of, (mixed, first, second)), strict=True)
    exponents = every(lt(1, p), lt(1, q), eq(ONE / p + ONE / q, 1))
    terms = every(le(product, weight * u * v), eq(left, weight * u**p), eq(right, weight * v**q))
    premise = every(*needs, exponents, _sizes(weight, u, v), terms)
    return theorem(goal, premise, le(mixed, root(first, p) * root(second, q)))


@rule("holds")
def norm_of_sum(goal: Goal, mixed: Node, first: Node, second: Node, p: Node, sizes: list[Node]) -> Premises:
    """By Minkowski's inequality, the root of order {p} of {mixed} is at most those of {first} and {second}.

    Minkowski: if 0 <= w <= u + v with finite u, v >= 0, and p >= 1, then the p-norm of w is at most the sum
    of those of u and v.
    """
    require(len(sizes) == 3 and not p.is_vector, "It takes three vectors and one exponent.")
    terms, needs = zip(*map(term_of, (mixed, first, second)), strict=True)
    powers = (eq(term, size**p) for term, size in zip(terms, sizes, strict=True))
    premise = every(*needs, le(1, p), finite(p), _sizes(*sizes), le(sizes[0], sizes[1] + sizes[2]), *powers)
    return theorem(goal, premise, le(root(mixed, p), root(first, p) + root(second, p)))
