"""Which measures score lower than others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.descriptions import severity_of
from simdsl.analysis.kinds import kind_of
from simdsl.analysis.verdicts import prove
from simdsl.analysis.worker import TimeBudget
from simdsl.choose.agreement import SAME_SCORE
from simdsl.choose.comparison import Severity
from simdsl.ir.ops import Op
from simdsl.ir.tree import ZERO, Node
from simdsl.language.entry import Domain
from simdsl.measures.composition import U, V, combined
from simdsl.measures.definition import Definition
from simdsl.proofs.verdict import Verdict


def severities(
    measures: Mapping[str, Definition],
    unit_means: Mapping[str, float | None],
    scores: pd.DataFrame,
    domain: Domain,
    budget: TimeBudget,
) -> Iterator[Severity]:
    """Those whose scores lie in [0, 1], from the lowest mean up. Other scales cannot be set side by side."""

    def as_similarity(name: str, value: Any) -> Any:
        return value if kind_of(measures[name]) == "similarity" else 1 - value

    means = {name: as_similarity(name, mean) for name, mean in unit_means.items() if mean is not None}
    order = sorted(means, key=lambda name: round(means[name], 12)) if len(means) > 1 else []
    values = {name: as_similarity(name, scores[name]) for name in order}
    for place, name in enumerate(order):
        # The sample only chooses the claim that is worth a proof.
        above = (other for other in order[place + 1 :] if (values[name] <= values[other] + SAME_SCORE).all())
        milder, verdict = next(above, None), None
        if milder is not None:
            verdict = budget.ask(partial(_never_above, measures[name], measures[milder], domain))
        if verdict is None or verdict.status != "proved":
            milder, verdict = None, None
        is_on_sets = domain == "binary" and measures[name].tree.reads.isdisjoint("dn")
        needed = budget.ask(partial(_needed, measures[name])) if is_on_sets else None
        is_constant = needed is not None and needed.is_number and needed.is_finite
        yield Severity(name, means[name], needed if is_constant else None, milder, verdict)


def _needed(measure: Definition, timeout: float) -> Any:
    return severity_of(measure, 0.5, setting_of([measure], domain="binary"), timeout)


def _never_above(severe: Definition, mild: Definition, domain: Domain, timeout: float) -> Verdict:
    severe, mild = (m if kind_of(m) == "similarity" else combined(1 - U, m) for m in (severe, mild))
    claim = combined(Node(Op.LE, U - V, ZERO), severe, mild)
    verdict = prove(claim, setting_of([claim], domain=domain), timeout)
    return replace(verdict, claim=f"{severe} is never above {mild}")
