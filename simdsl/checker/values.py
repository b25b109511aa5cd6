"""The terms of a proof are *plain* trees, whose arithmetic takes no limits.

In them 1/0 is inf, 0/0 is nan, and of all comparisons only != is true of nan. A formula as the user wrote it
enters through one leaf, `own(S, runs)`: its value on a pair, by the rule for 0/0.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simdsl.checker.budget import require, spend
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.functions import Function
from simdsl.ir.logic import eq, joined
from simdsl.ir.ops import ARITHMETIC, CHANCES, JUMPS, REDUCTIONS, SCANS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import INF, ONE, ZERO, N, X, Y, at_entry, uses_counts, uses_vectors
from simdsl.ir.tree import Node, fold, parameter, parameters_of, substitute, walk


class Run(NamedTuple):
    """Entries of two vectors, and how many positions in a row hold them.

    Entries that read x or y stand for every position of the pair (x, y).
    """

    x: Node
    y: Node
    times: Node = ONE

    @property
    def is_vector(self) -> bool:
        return self.x.is_vector or self.y.is_vector


Runs = Sequence[Run]
VECTORS = (Run(X, Y),)
TABLE = tuple(Run(x, y, count) for count, (x, y) in ENTRIES.items())
"""The pair (x, y) of 0/1 vectors, for a formula that ignores the order of positions."""


class Written(NamedTuple):
    """The value of an `own` node. Its operands are the runs, and then the formula's parameters."""

    tree: Node

    def parts(self, args: Sequence[Node]) -> tuple[Node, Runs]:
        names = list(map(parameter, parameters_of(self.tree)))
        end = len(args) - len(names)
        bound = substitute(self.tree, dict(zip(names, args[end:], strict=True)))
        return bound, tuple(Run(*args[place : place + 3]) for place in range(0, end, 3))

    def format(self, args: Sequence[Node]) -> str:
        tree, runs = self.parts(args)
        if runs in (VECTORS, TABLE):
            return f"[{tree}]"
        if [run[:2] for run in runs] == list(ENTRIES.values()):
            return f"[{tree}]({', '.join(str(run.times) for run in runs)})"
        shown = (f"({x}, {y})" if times is ONE else f"({x}, {y})*({times})" for x, y, times in runs)
        return f"[{tree}]({', '.join(shown)})"


def own(tree: Node, runs: Runs) -> Node:
    """The value of a written formula on a pair. One that can take no limit is plain already."""
    is_constant = not tree.reads and all(u.op is Op.NUMBER for run in runs for u in run)
    if is_plain(tree) and (runs in (VECTORS, TABLE) or is_constant):
        return on_runs(tree, runs)
    names = map(parameter, parameters_of(tree))
    return Node(Op.VALUE, *(part for run in runs for part in run), *names, value=Written(tree))


def written(value: Node) -> tuple[Node, Runs]:
    """The formula and the pair of an `own` node."""
    formula: Written = value.value
    return formula.parts(value.args)


def values_in(*trees: Node) -> list[Node]:
    return list(dict.fromkeys(node for tree in trees for node in walk(tree) if node.op is Op.VALUE))


def is_composed(*trees: Node) -> bool:
    """Whether they hold a view, rank or cumsum, other than under a mean by chance."""
    formulas = (value.value.tree for value in values_in(*trees))
    nodes = (node for tree in (*trees, *formulas) for node in walk(tree, lambda u: u.op in CHANCES))
    return any(
        node.op is Op.VIEW or node.op in SCANS or (node.op is Op.AT and has_scans(node)) for node in nodes
    )


def is_plain(tree: Node) -> bool:
    """Whether it has no pole, and tests nothing that may lack a value."""
    tests = is_partial = False
    for node in walk(tree):
        op, last = node.op, node.args[-1] if node.args else node
        if op in (Op.DIV, Op.POW):
            if not (last.op is Op.NUMBER and last.value > 0) and (op, last) != (Op.DIV, N):
                return False
            is_partial |= op is Op.POW and last.value % 1 > 0
        elif isinstance(op, Function):
            if op.poles or op.inner_poles:
                return False
            is_partial |= op.domain != (-float("inf"), float("inf"))
        elif op not in (*ARITHMETIC, *JUMPS, *REDUCTIONS, Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.PI):
            return False
        tests |= op in JUMPS
    return not (tests and is_partial) and not (uses_counts(tree) and uses_vectors(tree))


def on_runs(tree: Node, runs: Runs) -> Node:
    """A plain tree about (x, y), as one about the pair that these runs make. That pair must not be empty."""
    if tuple(runs) == VECTORS or (tuple(runs) == TABLE and not uses_vectors(tree)):
        return tree
    require(not tree.is_vector, "A term has no single value on a pair.")
    leaves = {N: joined(Op.ADD, [_times(run.times, N) if run.is_vector else run.times for run in runs], ZERO)}
    if uses_counts(tree):
        require(all(run[:2] in ENTRIES.values() for run in runs), "Only vectors of 0 and 1 have counts.")
        for count, cell in ENTRIES.items():
            leaves[count] = joined(Op.ADD, [run.times for run in runs if run[:2] == cell], ZERO)

    def step(node: Node, args: list[Node]) -> Node:
        spend(10 * len(runs))
        if node.op in SCANS:
            [run, *others] = runs
            is_row = run.x.is_vector and run.y.is_vector and not others
            require(is_row and (run.times is ONE or node.op is Op.RANK), "A scan cannot be written out.")
            scan = node.with_args(at_entry(args[0], run.x, run.y))
            return scan if run.times is ONE else run.times * scan + (1 - run.times) / 2
        if node.op in REDUCTIONS:
            return joined(REDUCTIONS[node.op], [_share(node, args[0], run) for run in runs], ZERO)
        if node.op is not Op.VALUE:
            return leaves.get(node) or node.with_args(*args)
        formula, inner = node.value.parts(args)
        return own(formula, [new for run in inner for new in (_each(run, runs) if run.is_vector else [run])])

    return fold(tree, step)


def _each(inner: Run, runs: Runs) -> Iterator[Run]:
    for run in runs:
        x, y = (at_entry(u, run.x, run.y) for u in inner[:2])
        is_constant = run.is_vector and not (x.is_vector or y.is_vector)  # It still has n positions.
        yield Run(x, y, _times(_times(inner.times, run.times), N if is_constant else ONE))


def _share(reduction: Node, term: Node, run: Run) -> Node:
    """What a run adds to a reduction. One without positions adds nothing, even if its term has no value."""
    value = at_entry(term, run.x, run.y)
    value = reduction.with_args(value) if run.is_vector else value
    value = _times(run.times, value) if reduction.op is Op.SUM else value
    if run.times.op is Op.NUMBER and run.times.value:
        return value
    nothing = ZERO if reduction.op is Op.SUM else INF if reduction.op is Op.MINIMUM else -INF
    return Node(Op.IF, eq(run.times, 0), nothing, value)


def _times(u: Node, v: Node) -> Node:
    return v if u is ONE else u if v is ONE else u * v
