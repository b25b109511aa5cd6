"""`at(S, ...)`: a measure's own value at another table, or at other vectors."""

from functools import reduce
from math import inf

from simdsl.errors import FormulaError
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.closures import TIMES, Changes, closure, opened, taken_apart
from simdsl.ir.constants import approximate, refuse_huge_powers
from simdsl.ir.logic import gt, joined, lt
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.scans import has_scans, reads_order
from simdsl.ir.size_limits import MAX_LEVELS, MAX_NODES
from simdsl.ir.symbols import ZERO, B, C, N, X, Y, at_entry, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, parameters_of
from simdsl.language.requirements import Need, needs_of, requiring, without_needs
from simdsl.language.views import View, has_views, view_names

_BITS = (X, Y, 1 - X, 1 - Y)
"""The vectors that hold only 0 and 1 exactly when the data does."""
_DIFFERENCES = {B: Node(Op.SUM, gt(X, Y)), C: Node(Op.SUM, lt(X, Y))}
"""b and c on 0/1 vectors. On any vectors, both are 0 only for an identical pair."""


def make_at(inner: Node, changes: Changes) -> Node:
    """The node for `at(inner, ...)`. Variables that `changes` leaves out stay as they are."""
    of_vectors = _check(inner, changes)
    if not (inner.reads or parameters_of(inner)) or all(new is old for old, new in changes.items()):
        return inner
    if has_views(inner):
        return _round_views(inner, changes, of_vectors)
    tree, needs = without_needs(inner), needs_of(inner)
    if of_vectors:
        node = _at_vectors(tree, changes.get(X, X), changes.get(Y, Y), needs)
    else:
        node = _at_counts(tree, changes, needs)
    plain = opened(node.args[0] if node.op is Op.REQUIRES else node)
    if plain.size > MAX_NODES or plain.depth > MAX_LEVELS + 1:
        raise FormulaError(
            f"The formula is too large once expanded; the limits are {MAX_NODES:,} nodes and "
            f"{MAX_LEVELS} levels."
        )
    refuse_huge_powers(plain)
    return node


def make_repeated(inner: Node, times: Node) -> Node:
    """The node for `repeated(inner, times)`: the measure when every position comes so many times."""
    if inner.is_vector:
        raise FormulaError(
            "repeated goes round a whole measure, as in repeated(dist, 2), and not round x or y."
        )
    size = approximate(times)
    if times.reads or has_views(times) or (size is not None and not 0 < size < inf):
        raise FormulaError("The k of repeated(S, k) is a number above 0, or a parameter.")
    if has_views(inner) or reads_order(inner):
        raise FormulaError("repeated(S, k) takes a formula without views and cumsum.")
    if uses_counts(inner):
        return make_at(inner, {count: times * count for count in ENTRIES})
    changes = {X: X, Y: Y, N: times * N, TIMES: times}
    return (
        closure(without_needs(inner), changes, needs_of(inner))
        if inner.reads or parameters_of(inner)
        else inner
    )


def make_moved(inner: Node, changes: Changes) -> Node:
    if TIMES in changes:
        return make_repeated(inner, changes[TIMES])
    return make_at(inner, changes) if changes else inner


def move_of(node: Node) -> tuple[Node, dict[Node, Node]] | None:
    """If it is `at` or `repeated` of the data: the formula inside, and the variables that change."""
    if node.op is Op.AT:
        inner, changes = taken_apart(node)
        kept = [TIMES] if TIMES in changes else [u for u in changes if changes[u] is not u and u is not N]
        return inner, {old: changes[old] for old in kept}
    if node.op is Op.VIEW and X in dict(node.value.changes):  # New counts round a view are not the data's.
        return node.args[0], {old: new for old, new in node.value.changes if new is not old}
    return None


def added_by(changes: Changes) -> Node | None:
    """The count that they raise by 1, if they do nothing else."""
    raised = (old for old, new in changes.items() if old in ENTRIES and new in (old + 1, 1 + old))
    return next(raised, None) if len(changes) == 1 else None


def put_in(template: Node, values: Changes) -> Node:
    """As `substitute`, for values that may read the data, and that each `at` and transform must reach."""

    def step(node: Node, args: list[Node]) -> Node:
        if node.op is Op.VIEW and node.value.trees:
            view: View = node.value
            changes = tuple((old, put_in(new, values)) for old, new in view.changes)
            return view._replace(term=view.term and put_in(view.term, values), changes=changes).around(
                args[0]
            )
        if node.op is Op.AT and (move := move_of(node)):
            return make_moved(put_in(move[0], values), {u: put_in(new, values) for u, new in move[1].items()})
        return values.get(node) or node.with_args(*args)

    return fold(template, step, lambda node: node.op is Op.AT) if values else template


def _check(inner: Node, changes: Changes) -> bool:
    """Whether it is the vectors that change."""
    if inner.is_vector:
        raise FormulaError("at goes round a whole measure, as in at(dist, x=2*x), and not round x or y.")
    vectors = [old for old in changes if old.is_vector]
    if vectors and len(vectors) < len(changes):
        raise FormulaError("The counts follow from x and y, so at changes either the counts or the vectors.")
    if has_scans(inner) and (not vectors or any(map(uses_counts, (inner, *changes.values())))):
        raise FormulaError("rank and cumsum read the rows themselves, so at takes no counts beside them.")
    for old, new in changes.items():
        if new.is_vector and not vectors:
            raise FormulaError(f"A count is one number. For {old}, write a sum, such as sum({new}).")
        if vectors and has_views(new):
            raise FormulaError(f"A view gives one value for a pair, so it cannot stand in the new {old}.")
    return bool(vectors)


def _round_views(inner: Node, changes: Changes, of_vectors: bool) -> Node:
    """A view of its own, as the views inside it meet the new rows. New counts are those that they give."""
    whole = Node(Op.ADD, *changes.values())
    if of_vectors and uses_counts(whole):
        raise FormulaError("Round a view, the new x and y cannot read counts. Write a as sum(x*y).")
    if not of_vectors and uses_vectors(whole):
        raise FormulaError(
            "This has two readings: the new counts could read the rows before the views or after them. "
            "Put at(...) inside the views."
        )
    if not of_vectors and "itself" in (names := view_names(inner)) and names & {"skip_missing", "soft"}:
        raise FormulaError("Round these views, itself(...) is no function of one table. Put at(...) inside.")
    given = {X: X, Y: Y, **changes} if of_vectors else changes
    news = ((old, without_needs(new)) for old, new in given.items())
    pairs = tuple((old, new + 0 * old if of_vectors and not new.is_vector else new) for old, new in news)
    node = View("at", changes=pairs).around(_NEEDS_AS_TESTS.rewrite(inner) if of_vectors else inner)
    return reduce(requiring, needs_of(whole), node)


def _tested(node: Node) -> Node:
    """The same `requires`, as a test of each pair: under `at`, no table of rows has to meet it."""
    inner, needs = node.args[0], (node.value,)
    if has_views(inner):
        return inner * closure(1 + 0 * Node(Op.SUM, X), {X: X, Y: Y}, needs)
    if not uses_counts(inner):
        return _at_vectors(inner, X, Y, needs)
    return _at_counts(inner, {}, needs) if node.value.domain == "proportions" else inner


_NEEDS_AS_TESTS = Rules((Op.REQUIRES, _tested))


def _at_vectors(tree: Node, u: Node, v: Node, needs: tuple[Need, ...]) -> Node:
    if uses_counts(tree) and u in _BITS and v in _BITS:
        cells = {count: [approximate(at_entry(w, *cell)) for w in (u, v)] for count, cell in ENTRIES.items()}
        moved = {
            count: joined(Op.ADD, [old for old in ENTRIES if cells[old] == [x.value, y.value]], ZERO)
            for count, (x, y) in ENTRIES.items()
        }
        return _at_counts(tree, moved, needs)
    changes = {X: u, Y: v} | ({} if tree.reads.isdisjoint("dn") else {N: N})
    if len(needs) == 1 and (u, v) == (Y, X):  # It sees the data itself, which is checked before any pair.
        return requiring(closure(tree, changes), needs[0])
    return closure(tree, changes, needs)


def _at_counts(tree: Node, changes: Changes, needs: tuple[Need, ...]) -> Node:
    reads_all = "n" in tree.reads or uses_vectors(tree) or not tree.reads
    read = {old: changes.get(old, old) for old in ENTRIES if reads_all or old.value in tree.reads}
    # b and c say whether the pair is identical, which decides the order of a limit.
    is_numeric = any(map(uses_vectors, read.values())) and not any(map(uses_counts, read.values()))
    tests = {old: changes.get(old, _DIFFERENCES[old] if is_numeric else old) for old in (B, C)}
    news = {**tests, **read}
    narrow = tuple(need for need in needs if need.domain == "proportions")
    return closure(tree, {old: news[old] for old in ENTRIES if old in news}, narrow)
