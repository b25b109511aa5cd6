"""The one runner of Z3. Its work is limited in Z3's own units, so an answer does not depend on load."""

import math
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from simdsl.ir.facts import Facts
from simdsl.ir.tree import Node
from simdsl.proofs import clock
from simdsl.proofs.smt.axioms import axioms
from simdsl.proofs.smt.encoding import Encoding, Extended

_TACTICS, _EFFORT = ("qfnra-nlsat", "smt"), 150_000
_MOST_UNKNOWNS = 60


class Model:
    def __init__(self, model: Any) -> None:
        self._model, self._names = model, {name.name(): name for name in model.decls()}

    def _value(self, name: str) -> Any:
        return self._model[self._names[name]] if name in self._names else None

    def real(self, name: str) -> Fraction:
        """Rounded if it is irrational, and 0 if its value does not matter."""
        value = self._value(name)
        value = value.approx(20) if z3.is_algebraic_value(value) else value
        return value.as_fraction() if z3.is_rational_value(value) else Fraction(0)

    def extended(self, u: Extended) -> float:
        if z3.is_true(self._value(u.undefined)):
            return math.nan
        real = self.real(u.real)
        if real and (z3.is_true(self._value(u.infinite)) or abs(real) > 1e300):
            return math.inf if real > 0 else -math.inf
        return float(real)


def check(lines: Iterable[str], method: str, effort: int) -> Model | bool:
    """A model of a script, False if it has none, or True if Z3 gave up. A method is a tactic or a logic."""
    context = clock.z3_context()
    solver = z3.SolverFor(method, context) if method.isupper() else z3.Tactic(method, context).solver()
    solver.set(rlimit=effort)
    solver.from_string("\n".join(lines))
    answer = clock.checked(solver)
    return Model(solver.model()) if answer == z3.sat else bool(answer != z3.unsat)


def add_axioms(encoding: Encoding, *, lean: bool = False) -> None:
    """Also of the unknowns that the axioms bring in."""
    done: list[Node] = []
    while len(done) < min(len(encoding.unknowns), _MOST_UNKNOWNS):
        node = list(encoding.unknowns)[len(done)]
        for axiom in axioms(node, done, lean=lean):
            encoding.require(axiom)
        done.append(node)


class Satisfiability(NamedTuple):
    is_impossible: bool = False
    model: dict[Node, float] | None = None
    """Values of the unknowns. They satisfy the axioms, but may not be the functions' true values."""


def solve(claims: Iterable[Node], facts: Facts, finite: Collection[Node] = ()) -> Satisfiability:
    """Whether the claims can hold together."""
    encoding = Encoding(facts, finite)
    for claim in claims:
        encoding.require(claim)
    add_axioms(encoding)
    for tactic in _TACTICS:
        found = check(encoding.lines, tactic, _EFFORT)
        if isinstance(found, Model):
            return Satisfiability(model={node: found.extended(u) for node, u in encoding.unknowns.items()})
        if not found:
            return Satisfiability(is_impossible=True)
    return Satisfiability()
