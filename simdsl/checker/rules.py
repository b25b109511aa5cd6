"""Every rule of proof. Importing a module of rules enters them in `RULES`."""

from simdsl.checker import calculus, inequalities, kernels, logic, metrics, orders, signs, sums, witnesses
from simdsl.checker.goals import RULES

__all__ = ["RULES", "calculus", "inequalities", "kernels", "logic", "metrics", "orders", "signs", "sums", "witnesses"]
