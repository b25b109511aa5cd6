"""The one runner of Z3. Its work is limited in Z3's own units, so an answer does not depend on load."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from simdsl.ir.facts import Facts
from simdsl.ir.tree import Node
from simdsl.proofs import clock
from simdsl.proofs.smt.axioms import axioms
from simdsl.proofs.smt.encoding import Encoding, Extended

Method = tuple[str, int]
"""A tactic or a logic, and a limit on its work."""

_EFFORT = 150_000
_MOST_UNKNOWNS = 60


class Model:
    def __init__(self, model: Any) -> None:
        self._model, self._names = model, {name.name(): name for name in model.decls()}

    def _value(self, name: str) -> Any:
        return self._model[self._names[name]] if name in self._names else None

    def real(self, name: str) -> Fraction:
        """Rounded if it is irrational, and 0 if its value does not matter."""
        value = self._value(name)
        value = value.approx(20) if hasattr(value, "approx") else value
        return Fraction(value.as_fraction() if hasattr(value, "as_fraction") else 0)

    def _is_true(self, name: str) -> bool:
        return str(self._value(name)) == "True"

    def extended(self, u: Extended) -> float:
        if self._is_true(u.undefined):
            return math.nan
        real = self.real(u.real)
        if real and (self._is_true(u.infinite) or abs(real) > 1e300):
            return math.inf if real > 0 else -math.inf
        return float(real)


def script(lines: Iterable[str], logic: str = "QF_NRA") -> str:
    return "\n".join([f"(set-logic {logic})", *lines, "(check-sat)"])


def _solver(lines: Iterable[str], method: str, effort: int) -> Any:
    import z3  # Most proofs need none.

    context = clock.z3_context()
    solver = z3.SolverFor(method, context) if method.isupper() else z3.Tactic(method, context).solver()
    solver.set(rlimit=effort)
    solver.from_string("\n".join(lines))
    return solver


def check(lines: Iterable[str], method: str, effort: int) -> Model | bool:
    """A model of a script, False if it has none, or True if Z3 gave up."""
    return _remembering(clock.this_question())(tuple(lines), method, effort)


@lru_cache(maxsize=1)
def _remembering(question: object) -> Callable[..., Model | bool]:
    """Goals that are spelt differently often come to one script. A model keeps its Z3 context alive."""
    return lru_cache(maxsize=256)(_check)


def _check(lines: Iterable[str], method: str, effort: int) -> Model | bool:
    answer = str(clock.checked(solver := _solver(lines, method, effort)))
    return Model(solver.model()) if answer == "sat" else answer != "unsat"


def unsat_core(lines: Iterable[str], switches: Sequence[str]) -> set[str] | None:
    """Some of these truth values, that cannot all be true. None if that is not quickly seen."""
    import z3

    solver = _solver(lines, "smt", _EFFORT // 10)
    solver.set(unsat_core=True)
    answer = clock.checked(solver, *(z3.Bool(name, solver.ctx) for name in switches))
    return {u.decl().name() for u in solver.unsat_core()} if answer == z3.unsat else None


def add_axioms(encoding: Encoding, *, lean: bool = False) -> None:
    """Also of the unknowns that the axioms bring in."""
    done: list[Node] = []
    while len(unknowns := [u for u in encoding.unknowns if not encoding.is_opaque(u)]) > len(done):
        if len(done) == _MOST_UNKNOWNS:
            break
        for axiom in axioms(node := unknowns[len(done)], done, lean=lean):
            encoding.require(axiom)
        done.append(node)


class Satisfiability(NamedTuple):
    problem: str = ""
    """The SMT-LIB script, if it has no solution."""
    model: dict[Node, float] | None = None
    """Values of the unknowns. They satisfy the axioms, but may not be the functions' true values."""
    point: dict[Node, Fraction] | None = None
    """The same as fractions, for those that are finite."""

    @property
    def is_impossible(self) -> bool:
        return bool(self.problem)


def answer(encoding: Encoding, methods: Sequence[Method] = ()) -> Satisfiability:
    for method, effort in methods or (("qfnra-nlsat", _EFFORT), ("smt", _EFFORT)):
        found = check(encoding.lines, method, effort)
        if isinstance(found, Model):
            model = {node: found.extended(u) for node, u in encoding.unknowns.items()}
            point = {node: found.real(u.real) for node, u in encoding.unknowns.items()}
            return Satisfiability("", model, {u: v for u, v in point.items() if math.isfinite(model[u])})
        if not found:
            return Satisfiability(script(encoding.lines, method if method.isupper() else "QF_NRA"))
    return Satisfiability()


def solve(claims: Iterable[Node], facts: Facts) -> Satisfiability:
    """Whether the claims can hold together."""
    encoding = Encoding(facts)
    for claim in claims:
        encoding.require(claim)
    add_axioms(encoding)
    return answer(encoding)
