"""Which measures score lower than others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from simdsl.api.measure import Measure
from simdsl.api.verdicts import prove
from simdsl.choose.agreement import SAME_SCORE
from simdsl.choose.classes import Clock
from simdsl.choose.comparison import Severity
from simdsl.language.entry import Domain
from simdsl.proofs.verdict import Verdict


def severities(
    measures: Mapping[str, Measure],
    unit_means: Mapping[str, float | None],
    scores: pd.DataFrame,
    domain: Domain,
    clock: Clock,
) -> Iterator[Severity]:
    """Those whose scores lie in [0, 1], from the lowest mean up. Other scales cannot be set side by side."""

    def as_similarity(name: str, value: Any) -> Any:
        return value if measures[name].kind == "similarity" else 1 - value

    means = {name: as_similarity(name, mean) for name, mean in unit_means.items() if mean is not None}
    order = sorted(means, key=lambda name: round(means[name], 12)) if len(means) > 1 else []
    values = {name: as_similarity(name, scores[name]) for name in order}
    for place, name in enumerate(order):
        # The sample only chooses the claim that is worth a proof.
        above = (own for own in order[place + 1 :] if (values[name] <= values[own] + SAME_SCORE).all())
        milder, verdict = next(above, None), None
        if milder is not None:
            severe, mild = (as_similarity(own, measures[own]) for own in (name, milder))
            verdict = clock.ask(partial(_never_above, severe, mild, domain))
        if verdict is None or verdict.status != "proved":
            milder, verdict = None, None
        is_on_sets = domain == "binary" and measures[name].tree.reads.isdisjoint("dn")
        needed = clock.ask(measures[name].severity) if is_on_sets else None
        is_constant = needed is not None and needed.is_number and needed.is_finite
        yield Severity(name, means[name], needed if is_constant else None, milder, verdict)


def _never_above(severe: Measure, mild: Measure, domain: Domain, timeout: float) -> Verdict:
    verdict = prove((severe - mild)._applied("({}) <= 0", None), domain=domain, timeout=timeout)
    return replace(verdict, claim=f"{severe} is never above {mild}")
