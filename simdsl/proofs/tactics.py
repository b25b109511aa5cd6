"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals

__all__ = ["goals"]
