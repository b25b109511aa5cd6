"""The strategy for formulas with rank or cumsum, on any domain.

The provers take a term for a function of one entry of each row, so little is left but the search
for counterexamples.
"""

from collections.abc import Iterator

from simdsl.proofs.claim_goals import goal_of
from simdsl.proofs.claims import Apart
from simdsl.proofs.common.claim import Claim
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.counterexamples import counterexample
from simdsl.proofs.falsify.trials import assignments
from simdsl.proofs.prover import prove
from simdsl.proofs.vector_strategy import VectorStrategy
from simdsl.proofs.verdict import Verdict, unknown

_MOST_ASSIGNMENTS = 8
_NO_RULE = unknown("No rule proves this of rank or cumsum, and a search of short vectors found no failure.")


class ScanStrategy(VectorStrategy):
    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        rows = assignments(setting, *self.trees)[:_MOST_ASSIGNMENTS]
        failures = (counterexample(self.claims, row, setting, thorough=not row) for row in rows)
        return next(filter(None, failures), None) or self.proof(setting) or _NO_RULE

    def proof(self, setting: Setting) -> Verdict | None:
        is_proved = all(
            type(claim) in (Claim, Apart) and prove(goal_of(claim, setting)) for claim in self.claims
        )
        return Verdict("proved") if is_proved else None

    def generalised(self, found: Counterexample, setting: Setting) -> Iterator[Verdict]:
        steps = (*self.format_failure(found), "Whether it fails for all values was not settled.")
        yield Verdict("unknown", steps, found.example)
