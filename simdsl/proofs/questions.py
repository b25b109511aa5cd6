"""Which method answers each question. These functions can hang, so they run in the worker."""

import sympy

from simdsl.language.tree import Node
from simdsl.proofs.binary import equivalence, properties, ranges
from simdsl.proofs.setting import Fixed, Setting
from simdsl.proofs.verdict import Range, Verdict, unknown
from simdsl.proofs.worker import Offer, ignore

_NO_METHOD = unknown("No method applies to this question.")


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return properties.prove(claim, setting, offer)
    return _NO_METHOD


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return equivalence.equivalent(first, second, fixed, setting, offer)
    return _NO_METHOD


def check(tree: Node, name: str, setting: Setting, offer: Offer = ignore) -> Verdict:
    properties.require_possible(setting)
    if setting.domain == "binary" and name != "psd":
        return properties.check(tree, name, setting, offer)
    return _NO_METHOD


def bounds(tree: Node, setting: Setting, offer: Offer = ignore) -> Range:
    properties.require_possible(setting)
    if setting.domain == "binary":
        return ranges.bounds(tree, setting, offer)
    return Range(-sympy.oo, sympy.oo)
