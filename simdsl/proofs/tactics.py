"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals
from simdsl.proofs.numeric import slopes

__all__ = ["goals", "slopes"]
