"""Whether claims about a few numbers can hold together."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import z3

from simdsl.ir.facts import Facts
from simdsl.ir.tree import Node
from simdsl.proofs import clock
from simdsl.proofs.smt.axioms import axioms
from simdsl.proofs.smt.encoding import Encoding, Extended

# Z3's tactics, and the units of work that each may spend.
_ATTEMPTS = (("qfnra-nlsat", 150_000), ("smt", 150_000))
_MOST_UNKNOWNS = 60


class Answer(NamedTuple):
    is_impossible: bool = False
    model: dict[Node, float] | None = None
    """Values of the unknowns that nothing stated rules out. They may be spurious."""


def solve(claims: Iterable[Node], facts: Facts, finite: Collection[Node] = ()) -> Answer:
    encoding = Encoding(facts, finite)
    for claim in claims:
        encoding.require(claim)
    explained: list[Node] = []
    while len(explained) < min(len(encoding.unknowns), _MOST_UNKNOWNS):
        node = list(encoding.unknowns)[len(explained)]
        for axiom in axioms(node, explained):
            encoding.require(axiom)
        explained.append(node)
    text = "\n".join(encoding.lines)
    for tactic, effort in _ATTEMPTS:
        solver = z3.Tactic(tactic, clock.z3_context()).solver()
        solver.set(rlimit=effort)
        solver.from_string(text)
        outcome = clock.checked(solver)
        if outcome == z3.unsat:
            return Answer(is_impossible=True)
        if outcome == z3.sat:
            model = solver.model()
            assigned = {declaration.name(): model[declaration] for declaration in model.decls()}
            return Answer(model={node: _float(u, assigned) for node, u in encoding.unknowns.items()})
    return Answer()


def _float(u: Extended, assigned: dict[str, Any]) -> float:
    if z3.is_true(assigned.get(u.undefined)):
        return math.nan
    real = assigned.get(u.real)
    if real is None or not (z3.is_algebraic_value(real) or z3.is_rational_value(real)):
        return 0.0  # Its value does not matter.
    exact = (real.approx(20) if z3.is_algebraic_value(real) else real).as_fraction()
    size = math.inf if z3.is_true(assigned.get(u.infinite)) or abs(exact) > 1e300 else float(abs(exact))
    return -size if exact < 0 else size
