"""Short vectors, perhaps scaled by a parameter or by a small number T, that seem to fail for all values."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from simdsl.checker.values import on_runs
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE
from simdsl.ir.tree import Node, number, parameter, walk
from simdsl.limits.resolution import T
from simdsl.proofs.claims import Embedding, QuadraticForm, Triangle
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting, free_parameters
from simdsl.proofs.common.witness import Witness
from simdsl.proofs.falsify.counterexamples import suspects
from simdsl.proofs.falsify.sampler import Sample, Trials, floats_within
from simdsl.proofs.falsify.searches import Suspect, breaks
from simdsl.proofs.falsify.trials import Assignment, admitted, assignments, columns
from simdsl.proofs.goals import value_in

_MOST_FAMILIES = 4
_COLLINEAR = np.array([[0], [1], [2]]), np.ones(1)
"""Scaled down, these break a triangle or a quadratic form if the formula is too flat at 0."""
_SQUARE = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]]), np.ones(3)
"""Close together, these have no Euclidean places if the formula is then a multiple of Manhattan's."""


def families(claims: Sequence[Claim], setting: Setting) -> Iterator[tuple[Witness, Claim]]:
    """The likeliest first, each with the claim that it seems to break."""
    trees = list(dict.fromkeys(tree for claim in claims for tree in claim.trees))
    if not (probes := _probes(setting, trees)):
        return
    spread = probes[:2] + probes[2 :: 1 + len(probes) // 6]
    found = [suspect for row in spread for suspect in islice(suspects(claims, row, setting), 0, 18, 3)]
    if setting.narrower:
        found = [u._replace(entries=floats_within(setting.narrower, u.entries, u.times[None])) for u in found]
        found = [suspect for suspect in found if Example(suspect.runs).is_within(setting.narrower)]
    found = list({(suspect.claim, suspect.runs): suspect for suspect in found}.values())
    is_ragged = any(np.isnan(suspect.entries).any() for suspect in found)
    can_scale = not (setting.domain == "binary" or setting.narrower or is_ragged)
    known = columns(probes)
    close = [suspect for claim in claims for suspect in _local_suspects(claim, setting)]
    found[:0] = [suspect._replace(entries=suspect.entries / 2) for suspect in close if can_scale]

    def share(suspect: Suspect, scale: Node) -> float:
        """Of the probes at which it seems to fail."""
        factors = np.broadcast_to(Sample.at(known).column(scale), len(probes))
        entries, times = suspect.entries * factors[:, None, None], np.tile(suspect.times, (len(probes), 1))
        trials = Trials(entries, times, keeps_unreliable=True)
        return float(breaks(suspect.claim, trials, known, setting).mean())

    names = [parameter(name) for name in free_parameters(trees) if name in setting.positive and can_scale]
    sizes = [size for name in names for size in (name, Node(SQRT, name))]
    scales = (ONE, *sizes, *(ONE / size for size in sizes))
    rated = [(share(suspect, scale), suspect, scale) for scale in scales for suspect in found]
    # No probe is far enough out to tell vectors that only nearly always fail, so scaled ones go first.
    best = sorted(rated, key=lambda row: (-row[0], row[2] is ONE))[:_MOST_FAMILIES]
    unscaled = [row for row in rated if row[0] == 1 and row[2] is ONE and all(row is not u for u in best)]
    best[1:1] = unscaled[:_MOST_FAMILIES]  # A power of a scale is harder to compare than one of a number.
    # Fixed vectors come first, as they need no limit.
    if best and best[0][0] == 1:
        _, suspect, scale = best.pop(0)
        yield _scaled(suspect, scale, setting), suspect.claim
    for local in close:
        if setting.domain == "binary":
            is_likely = not setting.narrower and share(local._replace(times=np.array([1, 1, 1e4])), ONE) > 0.5
        else:
            is_likely = can_scale and share(local, number(Fraction(1, 1000))) > 0.5
        if is_likely:
            yield _near_zero(local, setting), local.claim
    for rate, suspect, scale in best:
        if rate > 0.8:
            yield _scaled(suspect, scale, setting), suspect.claim


def _local_suspects(claim: Claim, setting: Setting) -> Iterator[Suspect]:
    """Shapes that may fail once their objects are close together."""
    if isinstance(claim, Triangle | QuadraticForm | Embedding) and setting.domain != "binary":
        yield Suspect(claim, *_COLLINEAR)
    if isinstance(claim, Embedding):
        yield Suspect(Embedding.of(claim.trees[0], (1, -1, -1, 1)), *_SQUARE)


def _scaled(suspect: Suspect, scale: Node, setting: Setting) -> Witness:
    """0/1 vectors come closer by repeating their last position 1/`scale` times instead."""
    witness = Witness.of(Example(suspect.runs), suspect.claim.weights)
    if scale is ONE:
        return witness
    if setting.domain == "binary":
        return witness._replace(runs=(*witness.runs[:-1], (witness.runs[-1][0], ONE / scale)))
    runs = (
        (tuple(u and simplify(u * scale, setting.facts) for u in column), n) for column, n in witness.runs
    )
    return witness._replace(runs=tuple(runs))


def _near_zero(suspect: Suspect, setting: Setting) -> Witness:
    """The margin by which they fail may vanish as the vectors shrink, but no faster than a distance does."""
    witness, claim = _scaled(suspect, T, setting), suspect.claim
    first, second = (on_runs(value_in(setting, tree), witness.pair(pair)) for tree, pair, _ in claim.uses[:2])
    return witness._replace(unit=first**2 if isinstance(claim, Embedding) else second - first)


def _probes(setting: Setting, trees: Sequence[Node]) -> list[Assignment]:
    """The usual values, those next to a threshold, and extreme ones."""
    grid = assignments(setting, *trees)
    ends = [node.value for part in setting.conditions for node in walk(part) if node.op is Op.NUMBER]
    values = [end + step for end in ends for step in (Fraction(1, 500), Fraction(-1, 500))]
    values += [Fraction(1, 30), Fraction(30)]
    moved: list[Assignment] = [{**row, name: value} for row in grid[:3] for name in row for value in values]
    return grid[:1] + admitted(setting, moved) + grid[1:]
