"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals, witnesses
from simdsl.proofs.numeric import slopes
from simdsl.proofs.psd import completion, integrals
from simdsl.proofs.signs import computing

__all__ = ["completion", "computing", "goals", "integrals", "slopes", "witnesses"]
