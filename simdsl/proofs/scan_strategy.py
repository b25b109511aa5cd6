"""The strategy for formulas with rank or cumsum, on any domain.

The provers take a term for a function of one entry of each row, so none is asked. What is left is the search
for counterexamples, and what signs and normal forms show.
"""

from collections.abc import Iterator

from simdsl.ir.logic import defined, every
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import ONE, swapped
from simdsl.ir.tree import Node
from simdsl.limits.symmetry import are_equal, are_mirror_images
from simdsl.proofs.common.claim import XY, YX, Claim
from simdsl.proofs.common.replay import Counterexample
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.falsify.counterexamples import counterexample
from simdsl.proofs.falsify.trials import assignments
from simdsl.proofs.vector_strategy import VectorStrategy
from simdsl.proofs.verdict import Verdict, proved, unknown

_MOST_ASSIGNMENTS = 8
_NO_RULE = unknown("No rule proves this of rank or cumsum, and a search of short vectors found no failure.")
_EVIDENT = "It follows from the signs of the parts and from their normal forms, whatever the ranks and sums."


class ScanStrategy(VectorStrategy):
    def attempt(self, setting: Setting) -> Verdict | Counterexample:
        rows = assignments(setting, *self.trees)[:_MOST_ASSIGNMENTS]
        failures = (counterexample(self.claims, row, setting, thorough=not row) for row in rows)
        return self.proof(setting) or next(filter(None, failures), _NO_RULE)

    def proof(self, setting: Setting) -> Verdict | None:
        return proved([_EVIDENT]) if all(_is_evident(claim, setting) for claim in self.claims) else None

    def generalised(self, found: Counterexample, setting: Setting) -> Iterator[Verdict]:
        steps = (*self.format_failure(found), "Whether it fails for all values was not settled.")
        yield Verdict("unknown", steps, found.example)


def _is_evident(claim: Claim, setting: Setting) -> bool:
    if type(claim) is not Claim or not {use.pair for use in claim.uses} <= {XY, YX}:
        return False
    values: list[Node] = []
    for use in claim.uses:
        value = setting.resolved(use.tree)
        if use.pair == YX and not are_mirror_images(value, value):
            value = swapped(value)
        values.append(next((known for known in values if are_equal(known, value)), value))
    return simplify(every(*map(defined, values), claim.about(claim.relation, values)), setting.facts) is ONE
