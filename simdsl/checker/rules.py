"""Every rule of proof. Importing a module of rules enters them in `RULES`."""

from simdsl.checker import logic
from simdsl.checker.goals import RULES

__all__ = ["RULES", "logic"]
