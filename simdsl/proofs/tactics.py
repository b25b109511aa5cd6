"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals, linking, witnesses
from simdsl.proofs.binary import equivalence
from simdsl.proofs.numeric import common_core, slopes
from simdsl.proofs.psd import completion, integrals
from simdsl.proofs.signs import computing

__all__ = [
    "common_core",
    "completion",
    "computing",
    "equivalence",
    "goals",
    "integrals",
    "linking",
    "slopes",
    "witnesses",
]
