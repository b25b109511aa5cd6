"""Every rule of proof. Importing a module of rules enters them in `RULES`."""

from simdsl.checker import calculus, kernels, logic, orders, signs, sums, witnesses
from simdsl.checker.goals import RULES

__all__ = ["RULES", "calculus", "kernels", "logic", "orders", "signs", "sums", "witnesses"]
