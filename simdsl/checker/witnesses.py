"""The rules for "fails": vectors are named, and the checker writes out what it is for them to break a part.

The vectors are listed one after another, each with one entry for each run of positions. Entries and lengths
may hold the parameters, so what is left to prove is a statement about the parameters alone.
"""

from itertools import combinations, product

from simdsl.checker.budget import require, spend
from simdsl.checker.calculus import germ
from simdsl.checker.goals import Goal, Hole, Premises, rule
from simdsl.checker.orders import ordered_alike
from simdsl.checker.values import TABLE, VECTORS, Run, on_runs, own, values_in, written
from simdsl.ir.logic import eq, every, finite, gt, implies, joined, le, lt, no
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.tree import Node, substitute, walk

_OF_THE_PAIR = frozenset("abcdnxyw")


@rule("fails")
def witness(
    goal: Goal, part: int, entries: list[Node], lengths: list[Node], weights: list[Node], gap: int = -1
) -> Premises:
    """Take vectors with the entries {entries}, in runs of {lengths} positions."""
    admitted, broken = _tried(goal, part, entries, lengths, weights, None, gap)
    return [Goal("holds", (every(admitted, broken),), goal.given, goal.parts[part].domain)]


@rule("fails")
def family(
    goal: Goal, part: int, entries: list[Node], lengths: list[Node], weights: list[Node], small: Node
) -> Premises:
    """Take vectors with the entries {entries}, in runs of {lengths} positions, as 1/{small} grows."""
    goal.require_new(small)
    claims = _tried(goal, part, entries, lengths, weights, ONE / small)
    return [
        Goal("eventually", (u, small), goal.given, goal.parts[part].domain) for u in claims if u is not ONE
    ]


@rule("fails")
def two_values(goal: Goal, first: list[Node], second: list[Node]) -> Premises:
    """Take two tables, one with the counts {first}, and one with {second}."""
    claim, tables = goal.parts[-1], (first, second)
    require(claim.kind == "constant", "The claim has no such part.")
    is_whole = all(u.op is Op.NUMBER and _is_whole(u, None) for u in (*first, *second))
    require(is_whole and all(len(u) == 4 and set(u) != {ZERO} for u in tables), "Those are no tables.")
    pairs = [[run._replace(times=k) for run, k in zip(TABLE, table, strict=True)] for table in tables]
    admitted = (on_runs(u, pair) for u in claim.given for pair in pairs)
    differ = no(eq(*(on_runs(claim.term, pair) for pair in pairs)))
    return [Goal("holds", (every(*admitted, differ),), goal.given, claim.domain)]


@rule("fails")
def ratio(goal: Goal, top: Node, bottom: Node, low: Node, high: Node) -> Premises:
    """Take whole numbers {top} and {bottom} with {low} < {top}/{bottom} < {high}.

    Between any two real numbers there is a rational one.
    """
    taken = _OF_THE_PAIR.union(*(tree.reads for tree in goal.trees))
    are_new = all(u.op is Op.VARIABLE and u.value not in taken for u in (top, bottom))
    require(are_new and top is not bottom, "A ratio takes two new letters.")
    require(
        not (_reads_pair(low, high) or low.reads or high.reads),
        "The ends of a ratio depend on the parameters alone.",
    )
    between = lt(0, top), lt(0, bottom), lt(low * bottom, top), lt(top, high * bottom)
    return [goal.holds(every(le(0, low), lt(low, high))), goal.assuming(*between)]


@rule("eventually")
def below(goal: Goal, bound: Node) -> Premises:
    """It is so at all positive values below {bound}."""
    require(bound.op is Op.NUMBER and bound.value > 0, "A bound on a small number is a positive number.")
    claim, small = goal.terms
    return [goal.holds(claim).assuming(lt(0, small), lt(small, bound))]


@rule("eventually")
def margin(goal: Goal, low: Node, high: Node, unit: Node, limit: Node) -> Premises:
    """In the end {low} < {high}, as their difference, divided by |{unit}|, tends to {limit}."""
    small = goal.terms[1]
    require(small not in walk(limit) and not _reads_pair(low, high, unit, limit), "A limit is a constant.")
    relative = high - low if unit is ONE else (high - low) / abs(unit)
    tends = Hole("limit", goal.that("tends", relative, small, limit))
    return [tends, goal.holds(lt(0, limit)), *_knowing(goal, low, high)]


@rule("eventually")
def first_order(goal: Goal, low: Node, high: Node, function: Node) -> Premises:
    """In the end {low} < {high}, as that is so wherever {function} is positive, and this rises from 0."""
    small = goal.terms[1]
    require(not _reads_pair(low, high, function), "A family depends on the parameters alone.")
    slope, continuous, smooth = germ(function, small)
    rises = substitute(every(lt(0, slope), continuous, smooth, eq(function, 0)), {small: ZERO})
    follows = goal.holds(implies(lt(0, function), lt(low, high))).assuming(lt(0, small))
    return [goal.holds(rises), follows, *_knowing(goal, low, high)]


def _knowing(goal: Goal, low: Node, high: Node) -> list[Goal]:
    known = dict.fromkeys([lt(low, high), gt(high, low)], ONE)
    rest = substitute(goal.term, known | dict.fromkeys([lt(high, low), gt(low, high), le(high, low)], ZERO))
    return [] if rest is no(ZERO) else [goal.that("eventually", rest, goal.terms[1])]


def _tried(
    goal: Goal,
    place: int,
    entries: list[Node],
    lengths: list[Node],
    weights: list[Node],
    large: Node | None,
    gap: int = -1,
) -> tuple[Node, Node]:
    """That the part speaks of these vectors, and that they break it."""
    require(0 <= place < len(goal.parts), "The claim has no such part.")
    require(lengths and entries and len(entries) % len(lengths) == 0, "The vectors differ in length.")
    require(not _reads_pair(*entries), "An entry of a witness reads a pair.")
    require(all(_is_whole(u, large) and u is not ZERO for u in lengths), "A run has no whole length.")
    part, width = goal.parts[place], len(lengths)
    vectors = [entries[start : start + width] for start in range(0, len(entries), width)]
    spend(20 * len(vectors) * len(entries) * sum(tree.size for tree in part.trees))

    admitted = [lt(0, u) for u in lengths if u.op is not Op.NUMBER]
    for entry in dict.fromkeys(entries):
        require(part.domain != "binary" or entry in (ZERO, ONE), "An entry is neither 0 nor 1.")
        require(part.domain != "counts" or _is_whole(entry, large), "An entry is no whole number.")
        if not _is_whole(entry, large):
            admitted += [finite(entry), ONE if part.domain == "real" else le(0, entry)]

    def at(tree: Node, i: int, j: int) -> Node:
        runs = list(map(Run, vectors[i], vectors[j], lengths))
        for value in values_in(tree) if gap >= 0 else ():  # One more position may stand anywhere.
            formula, (pair, *more) = written(value)
            if (pair,) == VECTORS and not any(run.is_vector for run in more):
                tree = substitute(tree, {value: own(formula, (*runs[:gap], *more, *runs[gap:]))})
        return on_runs(tree, runs)

    places, first = range(len(vectors)), part.term
    if part.kind == "holds" and len(vectors) == 2:
        pairs, claim = [(0, 1)], at(first, 0, 1)
    elif part.kind == "three sides" and len(vectors) == 3:
        pairs, claim = [(0, 2), (0, 1), (1, 2)], le(at(first, 0, 2), at(first, 0, 1) + at(first, 1, 2))
    elif part.kind == "psd":
        pairs = list(product(places, places))
        claim = _of_kernel({pair: at(first, *pair) for pair in pairs}, weights, len(vectors))
    elif part.kind == "euclidean":
        pairs = list(combinations(places, 2))
        claim = _of_distance({pair: at(first, *pair) for pair in pairs}, weights, len(vectors))
    else:
        require(part.kind.startswith("ranks") and len(vectors) == 4, "These vectors cannot break that part.")
        shared = {"ranks for x": [0], "ranks for y": [1]}.get(part.kind, [])
        require(all(vectors[i] == vectors[i + 2] for i in shared), "The two pairs do not share their object.")
        pairs = [(0, 1), (2, 3)]
        claim = ordered_alike(*(at(term, *pair) for term in part.terms for pair in pairs))
    admitted += [at(u, *pair) for u in part.given for pair in pairs]
    return every(*(u for u in admitted if u not in goal.given)), no(claim)


def _of_kernel(values: dict[tuple[int, int], Node], weights: list[Node], count: int) -> Node:
    """The quadratic form is not negative. Without weights, the matrix is finite and symmetric."""
    if not weights:
        return every(*(every(finite(u), eq(u, values[j, i])) for (i, j), u in values.items()))
    require(len(weights) == count and all(w.op is Op.NUMBER for w in weights), "A weight is missing.")
    return le(0, joined(Op.ADD, [weights[i] * weights[j] * u for (i, j), u in values.items()], ZERO))


def _of_distance(values: dict[tuple[int, int], Node], weights: list[Node], count: int) -> Node:
    """Schoenberg's form in the squares is not positive. Without weights, three objects make a triangle."""
    if not weights:
        require(count == 3, "A triangle has three corners.")
        u, v, w = values.values()
        return every(le(v, u + w), le(u, v + w), le(w, u + v))
    require(len(weights) == count and all(w.op is Op.NUMBER for w in weights), "A weight is missing.")
    require(sum(w.value for w in weights) == 0, "The weights do not add up to 0.")
    return le(joined(Op.ADD, [weights[i] * weights[j] * u**2 for (i, j), u in values.items()], ZERO), 0)


def _reads_pair(*terms: Node) -> bool:
    """sum(1) does too, though it has no variable."""
    nodes = (node for term in terms for node in walk(term))
    return any(node.op in (*REDUCTIONS, *SCANS) or node.reads & _OF_THE_PAIR for node in nodes)


def _is_whole(term: Node, large: Node | None) -> bool:
    """By its form. It is then finite too, and not negative."""
    if term.op in (Op.ADD, Op.MUL):
        return all(_is_whole(arg, large) for arg in term.args)
    if term.op is Op.NUMBER:
        return bool(term.value >= 0 and term.value % 1 == 0)
    return term is large or (term.op is Op.VARIABLE and term.value not in _OF_THE_PAIR)
