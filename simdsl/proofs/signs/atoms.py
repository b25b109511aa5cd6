"""Roots and other functions, as further variables that are never negative."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from simdsl.ir.functions import Function
from simdsl.ir.polynomials import Poly, Term, TooHard, members, poly_tree, term_tree, variables
from simdsl.ir.symbols import NAN
from simdsl.ir.tree import Node
from simdsl.proofs.signs.region import Region

Landmark = tuple[Term | float, Term]
"""An argument, which may be infinite, and the function's value there."""


@dataclass(frozen=True, eq=False)
class Atom:
    function: Function | Literal["root", "pi"]
    argument: Term
    tree: Node
    """What the variable stands for."""
    degree: int = 0
    """Of a root, whose argument is an irreducible polynomial or a prime."""
    scale: int = 1
    shift: int = 0
    """The function's value is `scale` times the variable, plus `shift`."""
    slope: int = 0
    """1 or -1 if the argument lies on a branch where the function is strictly monotone."""
    landmarks: tuple[Landmark, ...] = ()


class Atoms:
    """The atoms of one region. All its cases share them, so that a polynomial means one thing in all."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.by_index: dict[int, Atom] = {}
        self.leaves = [NAN] * region.first_variable + region.names
        self._relations: list[Poly] = []
        # A claim is evaluated afresh in each case, so the same polynomials keep coming back.
        self._trees: dict[Term, Node] = {}
        self._factors: dict[Term, Any] = {}
        self.mask = (1 << region.first_variable) - 1

    def add(self, atom: Atom) -> int:
        kind = atom.function, atom.degree, atom.scale, atom.slope, atom.argument.variables
        for index, old in self.by_index.items():
            same_kind = kind == (old.function, old.degree, old.scale, old.slope, old.argument.variables)
            if same_kind and not self.reduced((old.argument - atom.argument).top):
                return index
        index = self.region.first_variable - 1 - len(self.by_index)
        if index < 0:
            raise TooHard
        self.by_index[index], self.leaves[index] = atom, atom.tree
        if atom.degree:
            self._relations.append(self.region.ring.gen(index) ** atom.degree - atom.argument.top)
        return index

    def value(self, index: int) -> Term:
        atom = self.by_index[index]
        return self.region.variable(index) * atom.scale + Fraction(atom.shift)

    def reduced(self, poly: Poly) -> Poly:
        """With every root to a power below its degree."""
        for relation in reversed(self._relations):
            poly %= relation
        return poly

    def simplified(self, term: Term) -> Term:
        if not self.by_index:
            return term
        top, bottom = self.reduced(term.top), self.reduced(term.bottom)
        return term if (top, bottom) == (term.top, term.bottom) else Term(top, bottom)

    def dependencies(self, poly: Poly) -> int:
        """The variables and atoms that it depends on, also through the arguments of atoms."""
        mask = variables(poly)
        for index, atom in reversed(self.by_index.items()):
            if mask >> index & 1:
                mask |= atom.argument.variables
        return mask

    def occurring_in(self, poly: Poly) -> list[int]:
        """The atoms that occur in it directly, the latest first."""
        return members(variables(poly) & self.mask) if self.by_index else []

    def tree(self, value: Term | Poly) -> Node:
        if not isinstance(value, Term):
            return poly_tree(value, self.leaves)
        if value not in self._trees:
            self._trees[value] = term_tree(value, self.leaves)
        return self._trees[value]

    def factored(self, poly: Poly) -> Any:
        if (key := Term(poly)) not in self._factors:
            self._factors[key] = poly.factor()
        return self._factors[key]
