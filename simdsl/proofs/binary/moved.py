"""Claims that compare a formula at tables made from one table."""

from simdsl.proofs.binary.problem import CountProblem, Finding
from simdsl.proofs.claims import Moved
from simdsl.proofs.homogeneity import by_homogeneity
from simdsl.proofs.verdict import proved


class MovedProblem(CountProblem[Moved]):
    def prove(self) -> Finding:
        return proved(by_homogeneity(self.claim, self.setting)) or self.by_cases()
