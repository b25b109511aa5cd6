"""Every tactic. Importing a module of them enters them in the prover's table."""

from simdsl.proofs import goals, homogeneity, linking, through_views, witnesses
from simdsl.proofs.binary import averaging, equivalence, monotone, through_metric
from simdsl.proofs.inequalities import comparing
from simdsl.proofs.numeric import by_lemmas, common_core, function_laws, slopes
from simdsl.proofs.psd import bernstein, completion, embedding, integrals, separation, triangle
from simdsl.proofs.signs import computing

__all__ = [
    "averaging",
    "bernstein",
    "by_lemmas",
    "common_core",
    "comparing",
    "completion",
    "computing",
    "embedding",
    "equivalence",
    "function_laws",
    "goals",
    "homogeneity",
    "integrals",
    "linking",
    "monotone",
    "separation",
    "slopes",
    "through_metric",
    "through_views",
    "triangle",
    "witnesses",
]
