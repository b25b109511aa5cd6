"""Which method answers each question. These functions can hang, so they run in the worker."""

from typing import Literal

import sympy

from simdsl.language.tree import Node
from simdsl.proofs.setting import Setting
from simdsl.proofs.verdict import Range, Verdict, unknown

Fixed = Literal["x", "y"] | None

PROPERTIES = (
    "symmetric",
    "positive",
    "normalized",
    "maximal",
    "monotone",
    "ignores_d",
    "triangle",
    "metric",
    "psd",
)
_NO_METHOD = unknown("No method applies to this question.")


def prove(claim: Node, setting: Setting) -> Verdict:
    return _NO_METHOD


def equivalent(first: Node, second: Node, fixed: Fixed, setting: Setting) -> Verdict:
    return _NO_METHOD


def check(tree: Node, name: str, setting: Setting) -> Verdict:
    return _NO_METHOD


def bounds(tree: Node, setting: Setting) -> Range:
    return Range(-sympy.oo, sympy.oo)
