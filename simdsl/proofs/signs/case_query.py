"""Ask Z3 whether a case has a point.

It is told only true things: the assumed signs, what each root is, and some bounds on the other functions.
So "no point" is a proof, while a point is only a candidate, which the caller replays.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import Literal

import z3

from simdsl.checker import exact
from simdsl.checker.exact import smt_number
from simdsl.checker.replay import evaluate
from simdsl.ir.facts import Signs
from simdsl.ir.functions import ASIN, ATAN, COS, EXP, LOG, TANH
from simdsl.ir.polynomials import Poly, Term, members, to_fraction
from simdsl.proofs import clock
from simdsl.proofs.signs.case import Assumption, Case

Counts = Literal["real", "gapped", "whole"]
"""What Z3 is told of the counts: nothing; that none lies between 0 and 1; that they are whole."""

_EFFORT = 1_500_000
_MOST_TERMS = 1500
_RELATIONS = {(-1,): "<", (0,): "=", (1,): ">", (0, 1): ">="}
_BOUNDS: dict[object, str] = {
    EXP: "(>= {f} (+ 1 {u})) (<= (* {f} (- 1 {u})) 1)",
    LOG: "(<= {f} (- {u} 1)) (>= (* {f} {u}) (- {u} 1))",
    ATAN: "(<= (* {f} {f}) (* {u} {u})) (>= (* {f} {f} (+ 1 (* {u} {u}))) (* {u} {u}))",
    TANH: "(<= (* {f} {f}) (* {u} {u}))",
    ASIN: "(>= (* {f} {f}) (* {u} {u}))",
    COS: "(<= {f} 1) (>= (* 2 {f}) (- 2 (* {u} {u})))",
}


def find_point(case: Case, assumptions: list[Assumption], counts: Counts) -> list[Fraction] | bool:
    """Values near a point, for all of the ring's variables. False if there is none; True if Z3 gave up."""
    if sum(len(poly) for poly, _ in assumptions) > _MOST_TERMS:
        return True
    size = case.region.ring.nvars()
    declarations = "".join(f"(declare-const {kind}{i} Real)" for i in range(size) for kind in "vu")
    declarations += "".join(f"(declare-const k{i} Int)" for i in range(size))
    context = clock.z3_context()
    solver = (
        z3.SolverFor("QF_NIRA", context) if counts == "whole" else z3.Tactic("qfnra-nlsat", context).solver()
    )
    solver.set(rlimit=_EFFORT // (10 if counts == "whole" else 1))
    solver.from_string(
        declarations + "".join(f"(assert {fact})" for fact in _facts(case, assumptions, counts))
    )
    answer = clock.checked(solver)
    if answer != z3.sat:
        return bool(answer != z3.unsat)
    model = solver.model()
    values = (model.eval(z3.Real(f"v{i}", context), model_completion=True) for i in range(size))
    return [(v.approx(12) if z3.is_algebraic_value(v) else v).as_fraction() for v in values]


def _facts(case: Case, assumptions: list[Assumption], counts: Counts) -> Iterator[str]:
    region = case.region
    needed = 0
    for poly, signs in assumptions:
        needed |= case.atoms.inside(poly)
        yield _has_signs(poly, signs)
    if any(not case.atoms.by_index[index].degree for index in members(needed & case.atoms.mask)):
        needed |= case.live
    for index in range(region.ring.nvars()):
        yield f"(>= v{index} 0)"
    for group in region.groups:
        yield f"(> (+ 0 {' '.join(f'v{index}' for index in members(group))}) 0)"
    for index in members(needed & case.live):
        yield from _atom_facts(case, index)
    for first, second in combinations(members(needed & case.live), 2):
        one, other = case.atoms.by_index[first], case.atoms.by_index[second]
        if one.slope and (one.function, one.slope) == (other.function, other.slope):
            rise = (case.atoms.value(first) - case.atoms.value(second)) * one.slope
            yield _same_sign(_text(rise.top), f"(- u{first} u{second})")
    for index, count in enumerate(region.unknowns.counts if counts != "real" else ()):
        value = _text(region.values[count].top)
        yield f"(= {value} (to_real k{index}))" if counts == "whole" else f"(or (= {value} 0) (>= {value} 1))"
    for index in members(region.whole if counts == "gapped" else 0):
        yield f"(or (= v{index} 0) (>= v{index} 1))"


def _atom_facts(case: Case, index: int) -> Iterator[str]:
    atom, own = case.atoms.by_index[index], case.region.ring.gen(index)
    if atom.degree:
        yield f"(= {_text(own**atom.degree - atom.argument.top)} 0)"
        return
    if not case.atoms.inside(own) & ~case.atoms.mask:
        value = evaluate(atom.tree, {})
        near = Fraction(min(exact.as_float(value), 1e300)).limit_denominator(10**6)
        for bound, relation, side in (
            (near - Fraction(1, 10**6), ">", 1),
            (near + Fraction(1, 10**6), "<", -1),
        ):
            if exact.compare(value, bound) == side:
                yield f"({relation} v{index} {smt_number(bound)})"
    yield f"(= (* u{index} {_text(atom.argument.bottom)}) {_text(atom.argument.top)})"
    result = case.atoms.value(index)
    yield f"(and true {_BOUNDS.get(atom.function, '').format(f=_text(result.top), u=f'u{index}')})"
    for place, level in atom.landmarks:
        rise = _text(((result - level) * atom.slope).top)
        if isinstance(place, Term):
            yield _same_sign(rise, f"(- u{index} {_text(place.top)})")
        else:
            yield f"({'<' if place > 0 else '>'} {rise} 0)"


def _same_sign(left: str, right: str) -> str:
    return f"(and (= (> {left} 0) (> {right} 0)) (= (< {left} 0) (< {right} 0)))"


def _has_signs(poly: Poly, signs: Signs) -> str:
    return f"({_RELATIONS[tuple(sorted(signs))]} {_text(poly)} 0)"


def _text(poly: Poly) -> str:
    terms = (
        f"(* 1.0 {smt_number(to_fraction(k))}"
        f"{''.join(f' v{i}' * int(e) for i, e in enumerate(monomial) if e)})"
        for monomial, k in poly.terms()
    )
    return f"(+ 0.0 0.0 {' '.join(terms)})"
