"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals, linking, witnesses
from simdsl.proofs.binary import equivalence, through_metric
from simdsl.proofs.numeric import common_core, lemma_prover, slopes
from simdsl.proofs.psd import bernstein, completion, embedding, integrals, triangle
from simdsl.proofs.signs import computing

__all__ = [
    "bernstein",
    "common_core",
    "completion",
    "computing",
    "embedding",
    "equivalence",
    "goals",
    "integrals",
    "lemma_prover",
    "linking",
    "slopes",
    "through_metric",
    "triangle",
    "witnesses",
]
