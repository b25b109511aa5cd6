"""Which method answers each question. These functions can hang, so they run in the worker."""

from simdsl.language.tree import Node
from simdsl.proofs.binary import equivalence, properties, ranges
from simdsl.proofs.kernels import properties as kernels
from simdsl.proofs.numeric import links
from simdsl.proofs.numeric import properties as numeric
from simdsl.proofs.numeric.bounds import bounds as numeric_range
from simdsl.proofs.setting import Fixed, Setting
from simdsl.proofs.verdict import Range, Verdict
from simdsl.proofs.worker import Offer, ignore


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return properties.prove(claim, setting, offer)
    return numeric.prove(claim, setting, offer)


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return equivalence.equivalent(first, second, fixed, setting, offer)
    return links.equivalent(first, second, fixed, setting, offer)


def check(tree: Node, name: str, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if name == "psd":
        return kernels.check_psd(tree, setting, offer)
    if setting.domain == "binary":
        return properties.check(tree, name, setting, offer)
    if name in ("triangle", "metric"):
        return kernels.check_triangle(tree, setting, offer, metric=name == "metric")
    return numeric.check(tree, name, setting, offer)


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return ranges.bounds(tree, setting, offer)
    return numeric_range(tree, setting, offer)
