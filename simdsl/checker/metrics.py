"""Theorems on the triangle inequality, on Euclidean distances, and on functions of cnd kernels.

As for kernels, a rule builds a term from its arguments, and its last premise is that the goal's term is that.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product

from simdsl.checker.budget import require
from simdsl.checker.calculus import germ
from simdsl.checker.goals import Goal, Premises, rule
from simdsl.checker.logic import same
from simdsl.checker.sums import is_evident
from simdsl.checker.values import TABLE, Run, on_runs, values_in, written
from simdsl.ir.functions import FUNCTIONS, SQRT
from simdsl.ir.logic import conjuncts, eq, every, finite, gt, implies, le, lt, on_identical
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import INF, ONE, ZERO, X, Y, swapped
from simdsl.ir.tree import Node, number, parameter, substitute, variable, walk

CELLS = {bits: variable("n" + "".join(map(str, bits))) for bits in product((ONE, ZERO), repeat=3)}
"""How many positions of three 0/1 vectors have these entries."""

_WHOLE_ROWS = {*REDUCTIONS, *SCANS, Op.VALUE}


def _is(goal: Goal, term: Node, *conditions: Node, relation: Callable[[Node, Node], Node] = eq) -> list[Goal]:
    left = (u for u in conjuncts(every(*conditions)) if not is_evident(u, goal.domain))
    claims = every(*left), ONE if goal.term is term else relation(goal.term, term)
    return [goal.holds(claim) for claim in claims if claim is not ONE]


def _of_numbers(goal: Goal, term: Node, *given: Node, kind: str = "holds") -> Goal:
    """A goal that keeps only the hypotheses which are the same for all pairs. A kernel is on numbers >= 0."""
    bare = Goal(kind, (term,), (), "real" if kind == "holds" else "nonnegative")
    return bare.assuming(*(u for u in goal.given if u.reads <= {"n"}), *given)


def _new(goal: Goal, name: str, *trees: Node) -> Node:
    is_taken = any(parameter(name) in walk(tree) for tree in (*goal.trees, *trees))
    return _new(goal, name + "'", *trees) if is_taken else parameter(name)


def _function(function: Node, letter: Node) -> Callable[[Node], Node]:
    reads_rows = function.reads - {"n"} or any(node.op in _WHOLE_ROWS for node in walk(function))
    require(letter.op is Op.PARAMETER and not reads_rows, "A function reads one number, and no vector.")
    return lambda value: substitute(function, {letter: value})


def _closed(goal: Goal, keep: list[Node]) -> tuple[Goal, list[Goal]]:
    """The goal under hypotheses that pass from (x, y) to (y, x) and (x, x), and the premise that they do."""
    require(set(keep) <= set(goal.holds(ONE).given), "A hypothesis that is kept was never made.")
    wider, data = replace(goal, given=tuple(keep)), every(*(u for u in keep if u.reads - {"n"}))
    return wider, [] if data is ONE else [wider.holds(every(swapped(data), on_identical(data)))]


@rule("three sides")
def any_objects(goal: Goal, keep: list[Node]) -> Premises:
    """Show it for all pairs of the three vectors."""
    wider, premises = _closed(goal, keep)
    return [*premises, replace(wider, kind="triangle")]


@rule("three sides", "triangle")
def three_rows(goal: Goal) -> Premises:
    """Let n110 count the positions with x = 1, y = 1 and z = 0, and so on."""
    runs = (run for value in values_in(*goal.trees) for run in written(value)[1])
    is_counted = all(tree.reads <= set("abcdnxy") for tree in goal.trees) and not any(
        u.is_vector for u in runs
    )
    require(goal.domain == "binary" and is_counted, "That is no formula in the counts of 0/1 vectors.")

    def between(tree: Node, i: int, j: int) -> Node:
        cells = ([n for bits, n in CELLS.items() if (bits[i], bits[j]) == run[:2]] for run in TABLE)
        return on_runs(tree, [run._replace(times=u + v) for run, (u, v) in zip(TABLE, cells, strict=True)])

    xz, xy, yz = zip(*([between(u, *p) for p in ((0, 2), (0, 1), (1, 2))] for u in goal.trees), strict=True)
    claim = Goal("holds", (le(xz[0], xy[0] + yz[0]),)).assuming(*xz[1:], *xy[1:], *yz[1:])
    has_values = _is(goal, goal.term, finite(goal.term)) if goal.kind == "triangle" else []
    return [claim.assuming(lt(0, Node(Op.ADD, *CELLS.values()))), *has_values]


@rule("triangle")
def three_entries(goal: Goal, features: list[Node], sizes: list[Node]) -> Premises:
    """It reads x only through {features}. Write x1, x2, ... for these, and the same for y and z."""
    require(all(u.reads <= {"n", "x"} for u in features), "A feature reads x alone.")
    x, y, z = ({u: _new(goal, f"{name}{k}") for k, u in enumerate(features, 1)} for name in "xyz")

    def between(first: dict[Node, Node], second: dict[Node, Node]) -> Node:
        letters = first | {swapped(u): letter for u, letter in second.items()}
        return substitute(goal.term, letters, lambda node: node.op in _WHOLE_ROWS)

    claim = every(finite(between(x, y)), le(between(x, z), between(x, y) + between(y, z)))
    require(claim.reads <= {"n"}, "The term reads more than its features.")
    known = [*map(finite, features), *(le(0, u) for u in sizes)]
    signs = (le(0, letters[u]) for letters in (x, y, z) for u in sizes if u in features)
    return [*_is(goal, goal.term, *known), _of_numbers(goal, claim, *signs)]


@rule("triangle")
def on_a_line(goal: Goal, feature: Node) -> Premises:
    """It is the distance between two numbers: {feature}, and the same for y."""
    require(feature.reads <= {"n", "x"}, "A feature reads x alone.")
    return _is(goal, abs(feature - swapped(feature)), finite(feature))


@rule("three sides", "euclidean")
def of_images(goal: Goal, distance: Node, image: Node) -> Premises:
    """It is {distance}, with {image} for x and the same for y. Show it for all real vectors."""
    require(
        image.is_vector and image.reads <= {"n", "x"} and distance.reads <= set("nxy"), "That is no image."
    )
    moved = on_runs(distance, [Run(image, swapped(image))])
    inner = replace(_of_numbers(goal, distance), kind=goal.kind)
    return [inner, *_is(goal, moved, finite(image), finite(swapped(image)), relation=same)]


@rule("three sides", "triangle")
def narrow_range(goal: Goal, least: Node) -> Premises:
    """It lies between {least} and twice that, so no value exceeds the sum of two others."""
    require(least.reads <= {"n"}, "A bound is the same for all pairs.")
    return [goal.holds(every(le(least, goal.term), le(goal.term, 2 * least), finite(least)))]


@rule("triangle")
def sum_or_maximum(goal: Goal, whole: Node) -> Premises:
    """It is a sum or maximum of terms that obey the triangle inequality."""
    require(whole.op in (Op.ADD, Op.MAX, Op.SUM, Op.MAXIMUM), "That is no sum or maximum.")
    return [*(goal.that("triangle", part) for part in whole.args), *_is(goal, whole)]


@rule("triangle")
def minkowski(goal: Goal, total: Node, exponent: Node) -> Premises:
    """It is the p-norm of the terms of {total}, for p = {exponent} (Minkowski).

    Minkowski: for p >= 1, the p-norm of terms >= 0 that obey the triangle inequality obeys it.
    """
    require(total.op in (Op.ADD, Op.SUM) and exponent.reads <= {"n"}, "That is no norm.")
    norm = total.with_args(*(part**exponent for part in total.args)) ** (1 / exponent)
    conditions = le(1, exponent), lt(exponent, INF), *(le(0, part) for part in total.args)
    return [*(goal.that("triangle", part) for part in total.args), *_is(goal, norm, *conditions)]


@rule("triangle")
def subadditive(goal: Goal, function: Node, letter: Node, inner: Node, most: Node, shape: str) -> Premises:
    """It is f({inner}) for f({letter}) = {function}. There r <= s + t gives f(r) <= f(s) + f(t).

    If f rises from f(0) >= 0, and is concave or has a falling f(u)/u, then f keeps the triangle inequality.
    """
    f, (r, s, t) = _function(function, letter), (_new(goal, name, function, most) for name in "rst")
    require(most.reads <= {"n"}, "A bound is the same for all pairs.")
    within = [every(le(0, u), ONE if most is INF else le(u, most)) for u in (r, s, t, inner)]
    if shape in ("concave", "falling ratio"):
        slope, continuous, smooth = germ(f(r), r)
        bends = _falls(slope, r) if shape == "concave" else le(r * slope, f(r))
        inside = _of_numbers(goal, every(smooth, le(0, slope), bends), lt(0, r), lt(r, most))
        keeps = [_of_numbers(goal, every(continuous, le(0, f(ZERO))), within[0]), inside]
    elif shape == "shares":  # It rises, and f(p + q) <= f(p) + f(q).
        p, q, both = (f(most * u / (r + s + t)) for u in (r, s, r + s))
        claim = every(finite(most), finite(p), le(p, both), le(both, p + q))
        keeps = [_of_numbers(goal, claim, le(0, r), le(0, s), le(0, t), lt(0, r + s + t))]
    else:
        keeps = [_of_numbers(goal, every(finite(f(r)), le(f(r), f(s) + f(t))), *within[:3], le(r, s + t))]
    return [*keeps, goal.that("triangle", inner), *_is(goal, f(inner), within[3])]


def _falls(function: Node, letter: Node) -> Node:
    slope, continuous, smooth = germ(function, letter)
    return every(continuous, smooth, le(slope, 0))


@rule("triangle")
def steinhaus(goal: Goal, distance: Node, size: Node, rest: Node) -> Premises:
    """It is D/(D + g(x) + g(y) - E), for D = {distance}, g(x) = {size} and E = {rest} (Steinhaus).

    Steinhaus: let D >= 0 and E <= g(x) + g(y) obey the triangle inequality, with |g(x) - g(y)| + E <= D. Then
    so does D/(D + g(x) + g(y) - E), taken as 0 where D is.
    """
    require(size.reads <= {"n", "x"}, "A size reads x alone.")
    both, gap = size + swapped(size), abs(size - swapped(size))
    share = Node(Op.IF, eq(distance, 0), ZERO, distance / (distance + both - rest))
    conditions = le(0, distance), le(rest, both), le(gap + rest, distance)
    return [goal.that("triangle", distance), goal.that("triangle", rest), *_is(goal, share, *conditions)]


@rule("triangle", "cnd")
def angle(goal: Goal, arc: str, cosine: Node) -> Premises:
    """It is an angle between unit vectors, or half of it, and that angle's cosine is {cosine}.

    If K is psd and K(x, x) = 1, then acos(K) obeys the triangle inequality, and is cnd.
    """
    squares = {"acos": (1 + cosine) / 2, "asin": (1 - cosine) / 2, "atan": (1 - cosine) / (1 + cosine)}
    name, ratio = (arc, Node(SQRT, squares[arc])) if arc in squares else ("acos", cosine)
    return [goal.that("psd", cosine), *_is(goal, Node(FUNCTIONS[name], ratio), eq(on_identical(cosine), 1))]


def _of_kernel(goal: Goal, term: Node, kernel: Node) -> list[Goal]:
    """A cnd kernel is never negative if it is not on the diagonal, as 2*L(x, y) >= L(x, x) + L(y, y)."""
    return [goal.that("cnd", kernel), *_is(goal, term, le(0, on_identical(kernel)), relation=same)]


@rule("triangle")
def schoenberg(goal: Goal, square: Node) -> Premises:
    """It is the root of the cnd kernel {square} (Schoenberg).

    Schoenberg: the root of a cnd kernel with L(x, x) >= 0 is, off the diagonal, the distance of points in a
    Euclidean space. It obeys the triangle inequality.
    """
    is_power = goal.term is square ** number(Fraction(1, 2))
    return _of_kernel(goal, goal.term if is_power else Node(SQRT, square), square)


@rule("euclidean")
def embedding(goal: Goal, square: Node, keep: list[Node]) -> Premises:
    """It is the root of the cnd kernel {square}, and 0 on identical objects (Schoenberg)."""
    wider, premises = _closed(goal, keep)
    claim, *given = map(on_identical, goal.holds(eq(goal.term, 0)).trees)
    return [*premises, *schoenberg(wider, square), Goal("holds", (claim,), (), goal.domain).assuming(*given)]


@rule("psd")
def completely_monotone(goal: Goal, function: Node, letter: Node, kernel: Node) -> Premises:
    """It is f({kernel}), for the completely monotone function f({letter}) = {function}.

    Bernstein and Widder: a continuous f >= 0 on [0, inf) is completely monotone if -f'(x + y + s) is psd on
    numbers x, y >= 0 for all s > 0. Then f(L) is psd for each cnd L with L(x, x) >= 0 (Schoenberg).
    """
    f, s = _function(function, letter), _new(goal, "s", function)
    return [*_alternates(goal, f(s), s, le(0, f(s))), *_of_kernel(goal, f(kernel), kernel)]


@rule("cnd", "euclidean")
def bernstein(goal: Goal, function: Node, letter: Node, inner: Node, by_slope: bool) -> Premises:
    """It is f({inner}), for the Bernstein function f({letter}) = {function}.

    If f >= 0 and f(x + y) is cnd on numbers x, y >= 0, or if f' is completely monotone, then f keeps each
    L with L(x, x) >= 0 cnd. If f(0) = 0, it keeps distances Euclidean too.
    """
    f, s = _function(function, letter), _new(goal, "s", function)
    keeps = [_of_numbers(goal, le(0, f(s)), le(0, s)), _of_numbers(goal, f(X + Y), kind="cnd")]
    if by_slope:
        keeps = _alternates(goal, -f(s), s, implies(lt(0, s), _falls(germ(f(s), s).slope, s)))
    if goal.kind == "cnd":
        return [*keeps, *_of_kernel(goal, f(inner), inner)]
    return [*keeps, goal.that("euclidean", inner), *_is(goal, f(inner), eq(f(ZERO), 0), relation=same)]


def _alternates(goal: Goal, function: Node, s: Node, bounded: Node) -> list[Goal]:
    """That minus its slope is a mixture of exponentials, of which `bounded` rules out those that grow."""
    slope, continuous, smooth = germ(function, s)
    shape = _of_numbers(goal, every(continuous, implies(lt(0, s), smooth), bounded), le(0, s))
    return [shape, _of_numbers(goal, substitute(-slope, {s: X + Y + s}), gt(s, 0), kind="psd")]
