"""Every rule of proof. Importing a module of rules enters them in `RULES`."""

from simdsl.checker import (
    calculus,
    chance,
    homogeneity,
    inequalities,
    kernels,
    logic,
    metrics,
    orders,
    resolving,
    signs,
    sums,
    views,
    witnesses,
)
from simdsl.checker.goals import RULES

__all__ = [
    "RULES",
    "calculus",
    "chance",
    "homogeneity",
    "inequalities",
    "kernels",
    "logic",
    "metrics",
    "orders",
    "resolving",
    "signs",
    "sums",
    "views",
    "witnesses",
]
