"""A user's measures in classes that are proved to put the same pairs first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product, starmap
from typing import Any, Literal

import numpy as np

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.kinds import cost_sign, kind_of
from simdsl.analysis.rank_classes.forest import Edge, Forest, S
from simdsl.analysis.rank_classes.likeness import PROBE_ROWS, has_inversion, has_lost_step, probe_rows
from simdsl.analysis.verdicts import equivalent
from simdsl.analysis.worker import TimeBudget
from simdsl.data.dataset import Dataset
from simdsl.errors import SimdslError
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.clock import cut_short
from simdsl.proofs.common.claim import Fixed
from simdsl.proofs.verdict import Verdict, unknown
from simdsl.runtime.array_types import Floats
from simdsl.runtime.evaluation import task_of
from simdsl.runtime.matrix import Matrix

Kinship = Literal["neighbours", "defined", "defined neighbours", "opposite", "unknown"]


@dataclass(frozen=True)
class Member:
    link: Any = None
    """Its value as a SymPy function of `s`, the value of the first of its class; None if none was found."""
    reversed: bool = False
    """Whether its values fall as the first's rise, because one is a distance and the other a similarity."""
    verdict: Verdict | None = None
    """The proof that it ranks like another member, negated if their kinds differ.

    The first has none, nor has a repeated formula that may lack a value.
    """


@dataclass(frozen=True, repr=False)
class EquivalenceClass(Mapping[str, Member]):
    """Measures that are proved to put the same pairs first, by name."""

    members: Mapping[str, Member]

    def __getitem__(self, name: str) -> Member:
        return self.members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def first(self) -> str:
        return next(iter(self))

    def __repr__(self) -> str:
        return f"{{{', '.join(self)}}}"


@dataclass(frozen=True)
class Relation:
    """Two classes, each named by its first measure, that do not simply differ.

    "neighbours": proved to rank the rows alike for each query, though not pairs with different queries.
    "defined": proved to rank alike wherever both are defined as written, but not at their resolved forms.
    "defined neighbours": proved to rank alike for each query, wherever both are defined as written.
    "opposite": proved to rank in opposite orders, so that the nearest of one is the farthest of the other.
    "unknown": alike on a sample, with no proof either way.
    """

    first: str
    second: str
    kind: Kinship
    verdict: Verdict


class Partition:
    """Classes in the order given. A distance joins the similarities whose nearest pairs are its own.

    The measures need a kind and values for their parameters. With `fixed="x"`, a class need only give each
    query the same neighbours. `data` helps to tell apart measures that take no other rows, as fitted ones.
    """

    def __init__(
        self,
        measures: Mapping[str, Definition],
        domain: Domain,
        data: Dataset,
        budget: TimeBudget,
        fixed: Fixed = None,
    ) -> None:
        self._measures, self._domain, self._budget, self._fixed = measures, domain, budget, fixed
        probes = [probe_rows(domain)]
        if any(measure.is_composed or measure.formula.narrower for measure in measures.values()):
            probes.append(data[:: -(-len(data) // PROBE_ROWS)])
        self._nearness = {name: [_nearness(m, rows) for rows in probes] for name, m in measures.items()}
        self._verdicts: dict[tuple[str, str], Verdict | None] = {}
        """The last answer about two heads."""
        self._proofs: dict[str, Verdict] = {}
        """Of the edge of each measure that has one."""
        forest = self._grow()
        classes: dict[str, dict[str, Member]] = {name: {} for name in measures if name not in forest}
        for name, head in product(measures, classes):
            if path := forest.conversion(head, name):
                classes[head][name] = Member(path.link, path.reversed, self._proofs.get(name))
        self.classes = tuple(map(EquivalenceClass, classes.values()))

    def relations(self) -> list[Relation]:
        """Any two classes that are not named here have a counterexample."""
        heads = (members.first for members in self.classes)
        return list(filter(None, starmap(self._relation, combinations(heads, 2))))

    def _grow(self) -> Forest:
        """Where the head of a class gives no answer, its other members are asked."""
        forest, names = Forest(), list(self._measures)
        for name, other in permutations(names, 2):
            head, _ = forest.head(name)
            is_settled = (head, other) in self._verdicts and not _is_unknown(self._verdicts[head, other])
            if other in forest or names.index(head) >= names.index(other) or is_settled:
                continue
            one, two = self._measures[name], self._measures[other]
            if one.meaning == two.meaning and kind_of(one) == kind_of(two):
                forest[other] = Edge(name, down=S)
                if (same := self._ask(name, other, self._fixed)) is not None and same.status == "proved":
                    self._proofs[other] = same
                continue
            verdict = self._verdicts[head, other] = self._ask(name, other, self._fixed)
            if verdict is not None and verdict.status == "proved":
                is_reversed = kind_of(self._measures[name]) != kind_of(self._measures[other])
                link = -verdict.link if is_reversed and verdict.link is not None else verdict.link
                # A link says nothing of an infinite score, so none is chained through a third measure.
                link = link if one.meaning == self._measures[head].meaning else None
                forest[other], self._proofs[other] = Edge(name, is_reversed, down=link), verdict
        return forest

    def _ask(self, name: str, other: str, fixed: Fixed, sign: int = 1) -> Verdict | None:
        """Whether they put the same pairs first; with sign -1, opposite ones. None if a sample refutes it."""
        if any(has_inversion(u, sign * v) for u, v in self._samples(name, other, fixed)):
            return None
        one, two = self._measures[name], self._measures[other]
        negate = (kind_of(one) != kind_of(two)) == (sign > 0)
        verdict = self._budget.ask(self._prove, one, combined(-U, two) if negate else two, fixed)
        return cut_short(unknown("No answer was found within the timeout.")) if verdict is None else verdict

    def _prove(self, one: Definition, two: Definition, fixed: Fixed, timeout: float) -> Verdict:
        return equivalent(one, two, fixed, setting_of([one, two], domain=self._domain), timeout)

    def _relation(self, name: str, other: str) -> Relation | None:
        alike, fixed = self._verdicts.get((name, other)), self._fixed
        if alike is not None and alike.only_at_resolved_forms and self._tie_alike(name, other, fixed):
            return Relation(name, other, "defined", alike)
        by_query = None if fixed else self._ask(name, other, "x")
        if by_query is not None and not _is_unknown(alike):
            if by_query.status == "proved":
                return Relation(name, other, "neighbours", by_query)
            if by_query.only_at_resolved_forms and self._tie_alike(name, other, "x"):
                return Relation(name, other, "defined neighbours", by_query)
        for verdict in (alike, by_query):
            if verdict is not None and _is_unknown(verdict):
                return Relation(name, other, "unknown", verdict)
        opposite = None if alike is not None else self._ask(name, other, fixed, -1)
        if opposite is not None and opposite.status == "proved":
            return Relation(name, other, "opposite", opposite)
        return None

    def _tie_alike(self, name: str, other: str, fixed: Fixed) -> bool:
        """Whether both tie the same pairs. A proof "where defined" is vacuous if one hardly ever is."""
        samples = self._samples(name, other, fixed)
        return not any(has_lost_step(u, v) or has_lost_step(v, u) for u, v in samples)

    def _samples(self, name: str, other: str, fixed: Fixed) -> list[tuple[Floats, Floats]]:
        samples = zip(self._nearness[name], self._nearness[other], strict=True)
        return [(u, v) if fixed else (u.ravel(), v.ravel()) for u, v in samples]


def _is_unknown(verdict: Verdict | None) -> bool:
    return verdict is not None and not verdict.is_decided


def _nearness(measure: Definition, rows: Dataset) -> Floats:
    """High for like rows, and NaN where the measure has no value."""
    try:
        task = task_of(measure, rows, None, engine="numpy", n_pairs=len(rows) ** 2)
        values: Floats = Matrix(replace(task, allows_nan=True), threads=1).pairwise()
    except SimdslError:
        return np.full((len(rows), len(rows)), np.nan)
    return values * -cost_sign(measure)
