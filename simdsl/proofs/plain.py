"""Which method answers each question about trees without views."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import sympy

from simdsl.checker.setting import Fixed, Setting, TooManyCases
from simdsl.ir.tree import Node
from simdsl.proofs.binary import count_claims as properties
from simdsl.proofs.binary import equivalence, ranges
from simdsl.proofs.numeric import common_core as links
from simdsl.proofs.numeric import pair_claims as numeric
from simdsl.proofs.numeric.bounds import bounds as numeric_range
from simdsl.proofs.numeric.deciding import AS_WRITTEN
from simdsl.proofs.numeric.laws import Law
from simdsl.proofs.properties import Property
from simdsl.proofs.psd import matrix_claims as kernels
from simdsl.proofs.verdict import Offer, Range, Verdict, ignore, unknown


def _within_reach(question: Callable[..., Verdict]) -> Callable[..., Verdict]:
    """Where the limits have too many cases, the pairs that take none can still refute a claim."""

    @wraps(question)
    def ask(*args: Any) -> Verdict:
        try:
            return question(*args)
        except TooManyCases as gap:
            cause = str(gap)
        verdict = question(*(_as_written(arg) for arg in args if not callable(arg)))
        if verdict.status == "refuted":
            return verdict
        return unknown(cause, AS_WRITTEN) if verdict.status == "proved" else unknown(cause)

    return ask


def _as_written(argument: object) -> object:
    return replace(argument, defined_only=True) if isinstance(argument, Setting) else argument


@_within_reach
def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return properties.prove(claim, setting, offer)
    return numeric.prove(claim, setting, offer)


@_within_reach
def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return equivalence.equivalent(first, second, fixed, setting, offer)
    return links.equivalent(first, second, fixed, setting, offer)


@_within_reach
def check(tree: Node, row: Property, setting: Setting, offer: Offer = ignore) -> Verdict:
    name = row.name
    properties.require_possible(setting)
    if name == "psd":
        return kernels.check_psd(tree, setting, offer)
    if setting.domain == "binary":
        return properties.check(tree, name, setting, offer)
    if name in ("triangle", "metric"):
        return kernels.check_triangle(tree, setting, offer, metric=name == "metric")
    return numeric.check(tree, name, setting, offer)


@_within_reach
def decide_law(law: Law, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    return numeric.decide_law(law, setting, offer)


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    properties.require_possible(setting)
    try:
        return (ranges.bounds if setting.domain == "binary" else numeric_range)(tree, setting, offer)
    except TooManyCases as gap:
        return unbounded(str(gap))


def unbounded(reason: str) -> Range:
    return Range(-sympy.oo, sympy.oo, steps=(reason,))
