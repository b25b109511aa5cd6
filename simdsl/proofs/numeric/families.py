"""Families of short pairs, whose entries are formulas in the parameters or in a small number T.

One family that fails for all values of the parameters refutes a claim, and its limit is an end of a range.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import numpy as np
import sympy

from simdsl.ir.functions import SQRT
from simdsl.ir.logic import defined, every, joined, lt, no
from simdsl.ir.ops import REDUCTIONS, TRUTHS, Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE, ZERO, N, at_entry
from simdsl.ir.sympy_form import NoValue, is_small
from simdsl.ir.tree import Node, fold, number, parameter, substitute, walk
from simdsl.limits.resolution import T, limit
from simdsl.proofs.claims import Embedding, QuadraticForm, Triangle
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.exact import Undecided, as_tree
from simdsl.proofs.common.example import CELLS, Example, Pair
from simdsl.proofs.common.replay import evaluate
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.falsify.counterexamples import suspects
from simdsl.proofs.falsify.sampler import Sample, Trials, floats_within
from simdsl.proofs.falsify.searches import Suspect, breaks
from simdsl.proofs.falsify.trials import Assignment, admitted, assignments, columns
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import as_function, as_sympy

Position = tuple[Node, Node, Node]
"""An entry of x, the entry of y, and how often they occur."""
_MOST_FAMILIES = 4
_COLLINEAR = np.array([[0], [1], [2]]), np.ones(1)
"""Scaled down, these break a triangle or a quadratic form if the formula is too flat at 0."""
_SQUARE = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]]), np.ones(3)
"""Close together, these have no Euclidean places if the formula is then a multiple of Manhattan's."""


def unrolled(resolved: Node, entries: Sequence[Position], setting: Setting) -> Node:
    """The tree on one pair, with each reduction written out over these positions."""
    facts = setting.facts
    entries = [(simplify(x, facts), simplify(y, facts), times) for x, y, times in entries]
    leaves = {N: joined(Op.ADD, [times for *_, times in entries], ZERO)}
    for count, cell in CELLS.items():
        leaves[count] = joined(Op.ADD, [times for x, y, times in entries if (x.value, y.value) == cell], ZERO)

    def step(node: Node, args: list[Node]) -> Node:
        if node.op not in REDUCTIONS:
            return leaves.get(node) or node.with_args(*args)
        terms = [(at_entry(args[0], x, y), times) for x, y, times in entries]
        if node.op is Op.SUM:
            return joined(Op.ADD, [times * term for term, times in terms], ZERO)
        return joined(REDUCTIONS[node.op], [term for term, _ in terms], ZERO)

    return simplify(fold(resolved, step), facts)


def for_small_t(value: Node, setting: Setting, *claims: Node) -> Node | None:
    """The branch that the value takes for all small T, if it is defined there and the claims hold."""
    near = LemmaProver(setting, [lt(0, T), lt(T, Fraction(1, 1000))])
    if not near.holds(every(*claims, defined(value))):
        return None
    value = simplify(value, near.facts)
    while test := next((node for node in walk(value) if node.op in TRUTHS), None):
        truth = next((truth for truth, claim in ((ZERO, no(test)), (ONE, test)) if near.holds(claim)), None)
        if truth is None:
            return None
        value = simplify(substitute(value, {test: truth}), near.facts)
    has_jumps = any(node.op in (Op.IF, Op.RARE, Op.SIGN) and T in walk(node) for node in walk(value))
    return None if has_jumps else value


def simplest_limit(value: Node, setting: Setting) -> Node | None:
    """The limit of a tree without conditions as T falls to 0, in its shortest form."""
    found = for_small_t(limit(value, {}, setting.facts), setting)
    if found is None:
        return None
    with suppress(Undecided, NoValue):
        if not free_parameters([found]):
            return as_tree(evaluate(found, {}))
        if is_small(expr := as_sympy(found, s := sympy.Dummy(), setting)):
            return as_function(min(sympy.expand(expr), expr, key=sympy.count_ops), s)
    return found


def failing_family(claims: Sequence[Claim], setting: Setting) -> str | None:
    """A sentence on vectors, perhaps scaled by a parameter, that are proved to fail for all parameters."""
    trees = list(dict.fromkeys(tree for claim in claims for tree in claim.trees))
    if not (probes := _probes(setting, trees)):
        return None
    spread = probes[:2] + probes[2 :: 1 + len(probes) // 6]
    found = [suspect for row in spread for suspect in islice(suspects(claims, row, setting), 0, 18, 3)]
    if setting.narrower:
        found = [u._replace(entries=floats_within(setting.narrower, u.entries, u.times[None])) for u in found]
        found = [suspect for suspect in found if Example(suspect.runs).is_within(setting.narrower)]
    found = list({(suspect.claim, suspect.runs): suspect for suspect in found}.values())
    is_ragged = any(np.isnan(suspect.entries).any() for suspect in found)
    can_scale = not (setting.domain == "binary" or setting.narrower or is_ragged)
    known = columns(probes)

    def share(suspect: Suspect, scale: Node) -> float:
        """Of the probes at which it seems to fail."""
        factors = np.broadcast_to(Sample.at(known).column(scale), len(probes))
        entries, times = suspect.entries * factors[:, None, None], np.tile(suspect.times, (len(probes), 1))
        trials = Trials(entries, times, keeps_unreliable=True)
        return float(breaks(suspect.claim, trials, known, setting).mean())

    for local in (suspect for claim in claims for suspect in _local_suspects(claim, setting)):
        if setting.domain == "binary":
            is_likely = not setting.narrower and share(local._replace(times=np.array([1, 1, 1e4])), ONE) > 0.5
        else:
            is_likely = can_scale and share(local, number(Fraction(1, 1000))) > 0.5
        if is_likely and (family := _near_zero(local, setting)):
            return family
    names = [parameter(name) for name in free_parameters(trees) if name in setting.positive and can_scale]
    sizes = [size for name in names for size in (name, Node(SQRT, name))]
    scales = (ONE, *sizes, *(ONE / size for size in sizes))
    rated = [(share(suspect, scale), suspect, scale) for scale in scales for suspect in found]
    for rate, suspect, scale in sorted(rated, key=lambda row: -row[0])[:_MOST_FAMILIES]:
        _, relation, applies = _scaled(suspect, scale, setting)
        if rate > 0.8 and LemmaProver(setting).holds(every(applies, no(relation))):
            factor = "" if scale is ONE else f", each times {scale}"
            return f"Z3 shows that it fails at {_format_vectors(suspect)}{factor}"
    return None


def _local_suspects(claim: Claim, setting: Setting) -> Iterator[Suspect]:
    """Shapes that may fail once their objects are close together."""
    if isinstance(claim, Triangle | QuadraticForm | Embedding) and setting.domain != "binary":
        yield Suspect(claim, *_COLLINEAR)
    if isinstance(claim, Embedding):
        yield Suspect(Embedding.of(claim.trees[0], (1, -1, -1, 1)), *_SQUARE)


def _scaled(suspect: Suspect, scale: Node, setting: Setting) -> tuple[list[Node], Node, Node]:
    """On the vectors times `scale`: the values of the uses, the relation, and that the claim applies.

    0/1 vectors come closer by repeating their last position 1/`scale` times instead.
    """

    def on(tree: Node, pair: Pair) -> Node:
        runs = [(run[pair[0]], run[pair[1]], n) for run, n in suspect.runs if run[pair[0]] is not None]
        *entries, last = ((number(x), number(y), number(times)) for x, y, times in runs)
        if setting.domain == "binary":
            return unrolled(tree, [*entries, (*last[:2], last[2] / scale)], setting)
        return unrolled(tree, [(scale * x, scale * y, times) for x, y, times in (*entries, last)], setting)

    claim = suspect.claim
    values = [on(setting.resolved(use.tree), use.pair) for use in claim.uses]
    assumed = [on(part, pair) for part in claim.within(setting).pair_premises for pair in claim.pairs]
    return values, claim.about(claim.relation, values), every(claim.about(claim.premise, values), *assumed)


def _near_zero(suspect: Suspect, setting: Setting) -> str | None:
    """The inequality's margin, divided by something positive, has a negative limit as the vectors shrink."""
    values, relation, applies = _scaled(suspect, T, setting)
    low, high = relation.args
    size = values[0] ** 2 if isinstance(suspect.claim, Embedding) else values[1] - values[0]
    margin, unit = (for_small_t(u, setting, applies) for u in (high - low, size))
    ratio = margin and unit and simplest_limit(margin / Node(Op.ABS, unit), setting)
    if ratio is None or not LemmaProver(setting).holds(lt(ratio, 0)):
        return None
    how = "with the last position repeated often" if setting.domain == "binary" else "each times a small t"
    return f"it fails at {_format_vectors(suspect)}, {how}: its relative margin tends to {ratio} < 0"


def _format_vectors(suspect: Suspect) -> str:
    return ", ".join(Example(suspect.runs).assignments())


def _probes(setting: Setting, trees: Sequence[Node]) -> list[Assignment]:
    """The usual values, those next to a threshold, and extreme ones."""
    grid = assignments(setting, *trees)
    ends = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    values = [end + step for end in ends for step in (Fraction(1, 500), Fraction(-1, 500))]
    values += [Fraction(1, 30), Fraction(30)]
    moved: list[Assignment] = [{**row, name: value} for row in grid[:3] for name in row for value in values]
    return grid[:1] + admitted(setting, moved) + grid[1:]
