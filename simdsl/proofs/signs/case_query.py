"""Ask Z3 whether a case has a point.

It is given the assumed signs, the equations of the roots and the axioms of the other functions. All are true
in the case, so "no point" is a proof, while a point is only a candidate, which the caller replays.
"""

from fractions import Fraction

from simdsl.ir.facts import Facts
from simdsl.ir.functions import Function
from simdsl.ir.logic import unknown_number
from simdsl.ir.polynomials import Poly, members, to_fraction
from simdsl.ir.tree import Node
from simdsl.proofs.signs.case import Assumption, Case
from simdsl.proofs.smt.axioms import branch_of
from simdsl.proofs.smt.encoding import Encoding, has_sign, smt_number
from simdsl.proofs.smt.solver import Model, add_axioms, check

REASONS = {
    "real": "Z3 shows that no real numbers have these signs",
    "gapped": "Z3 shows that this needs a count between 0 and 1",
    "whole": "Z3 shows that no whole counts have these signs",
}
"""By what Z3 is told of the counts: nothing; that none lies between 0 and 1; that they are whole."""

_EFFORT = 1_500_000


class CaseQuery:
    def __init__(self, case: Case, assumptions: list[Assumption]) -> None:
        self._atoms, self._region = case.atoms, case.region
        self._calls: set[Node] = set()
        self._encoding = Encoding(Facts(overflow=False), finite=self._calls)
        self._names = [self._encoding.declare("Real") for _ in range(case.region.ring.nvars())]
        require, needed = self._encoding.require_text, 0
        for poly, signs in assumptions:
            needed |= case.atoms.dependencies(poly)
            require(has_sign(self._text(poly), signs))
        # Other calls of the same functions bound these by monotonicity. The rest would only slow Z3 down.
        functions = {case.atoms.by_index[index].function for index in members(needed & case.live)} - {"root"}
        for index in members(case.live):
            if case.atoms.by_index[index].function in functions:
                needed |= case.atoms.dependencies(case.region.ring.gen(index))
        for name in self._names:
            require(f"(>= {name} 0)")
        for group in case.region.groups:
            require(f"(> (+ 0 {' '.join(self._names[index] for index in members(group))}) 0)")
        for index in members(needed & case.live):
            self._define(index)
        add_axioms(self._encoding, lean=len(self._calls) > 1)

    def point(self, counts: str) -> list[Fraction] | bool:
        """The ring's variables at or near a point. False if there is none; True if Z3 gave up."""
        lines, region = list(self._encoding.lines), self._region
        values = [self._text(region.values[count].top) for count in region.unknowns.counts]
        if counts == "whole":
            for k, value in enumerate(values):
                lines.append(f"(declare-const k{k} Int) (assert (= {value} (to_real k{k})))")
        elif counts == "gapped":
            values += [self._names[index] for index in members(region.whole)]
            lines += [f"(assert (or (= {value} 0) (>= {value} 1)))" for value in values]
        found = check(lines, *(("QF_NIRA", _EFFORT // 10) if counts == "whole" else ("qfnra-nlsat", _EFFORT)))
        return list(map(found.real, self._names)) if isinstance(found, Model) else found

    def _define(self, index: int) -> None:
        """Tie an atom to its radicand, or to a tree that the axioms apply to."""
        atom, encoding, variable = self._atoms.by_index[index], self._encoding, self._region.ring.gen(index)
        if atom.degree:
            encoding.require_text(f"(= {self._text(variable**atom.degree - atom.argument.top)} 0)")
            return
        call = atom.tree
        if isinstance(row := atom.function, Function):
            is_constant = not self._atoms.dependencies(variable) & ~self._atoms.mask
            u = self._atoms.tree(atom.argument) if is_constant else unknown_number(f"argument {index}")
            top, bottom = self._text(atom.argument.top), self._text(atom.argument.bottom)
            encoding.require_text(f"(= (* {encoding(u).real} {bottom}) {top})")
            if atom.slope and (branch := branch_of(row)):
                encoding.require(branch.contains(u))
            call = Node(row, u)
        self._calls.add(call)
        encoding.require_text(f"(= {encoding(call).real} {self._text(self._atoms.value(index).top)})")

    def _text(self, poly: Poly) -> str:
        terms = []
        for monomial, coefficient in poly.terms():
            factors = "".join(f" {self._names[i]}" * int(k) for i, k in enumerate(monomial) if k)
            terms.append(f"(* 1.0 {smt_number(to_fraction(coefficient))}{factors})")
        return f"(+ 0.0 0.0 {' '.join(terms)})"
