"""Resolved formulas in the counts as rational functions, on each face of the orthant.

A *face* is the tables in which some counts are 0 and the others are positive. Whatever is not rational, such
as a root or a minimum, is an *atom*: one more variable.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

from simdsl.ir.facts import NONZERO, POSITIVE, Facts, whole_exponent
from simdsl.ir.functions import SQRT
from simdsl.ir.interpreter import Arithmetic, by_meaning
from simdsl.ir.ops import CHOICES, COMPARISONS, TRUTHS, Op
from simdsl.ir.polynomials import (
    Poly,
    Term,
    TooHard,
    coefficients,
    members,
    polynomial_ring,
    term_tree,
    to_flint,
    variables,
)
from simdsl.ir.simplify import TOTAL, build, simplify, with_n_as_total
from simdsl.ir.symbols import ZERO, A, B, C, D, N
from simdsl.ir.tree import Node, substitute, walk

Face = frozenset[Node]
"""The counts that are positive."""

INTERIOR: Face = frozenset((A, B, C, D))
_FACES = [frozenset(counts) for size in range(5) for counts in combinations((A, B, C, D), size)]
SEVERAL_TABLES = [face for face in _FACES if face >= {A, D} or face >= {B, C}]
"""The faces on which no row total is 0 or n."""
SINGLE_TABLES = [face for face in _FACES if face not in SEVERAL_TABLES]

_VARIABLES, _MOST_TERMS = 64, 200


class RationalForms(Arithmetic[Term]):
    """It raises `TooHard` for a part that may lack a finite value. Zero divisors are guarded already."""

    def __init__(self, face: Face = INTERIOR) -> None:
        self.ring, self._face = polynomial_ring(_VARIABLES), face
        self.leaves = [A, B, C, D]
        self.operands_of: list[list[Term]] = [[], [], [], []]
        self.facts = Facts(dict.fromkeys(face, POSITIVE), overflow=False)
        super().__init__({count: Term(self.ring.gen(index)) for index, count in enumerate(self.leaves)})

    def on_face(self, resolved: Node) -> Node:
        zeros = dict.fromkeys(INTERIOR - self._face, ZERO)
        return simplify(substitute(with_n_as_total(resolved), zeros), self.facts)

    def tree(self, term: Term) -> Node:
        return substitute(term_tree(term, self.leaves), {TOTAL: N})

    def truth(self, value: Term) -> bool | None:
        return None if value.constant is None else bool(value.constant)

    def apply(self, node: Node, args: list[Term]) -> Term:
        if node.op is Op.NUMBER:
            return Term(self.ring.constant(to_flint(node.value)))
        if node.op in (Op.ADD, Op.MUL, Op.DIV, Op.NEG):
            term: Term = by_meaning(node.op, args)
        elif (exponent := whole_exponent(node)) is not None:
            if max(len(args[0].top), len(args[0].bottom)) ** min(abs(exponent), 3) > _MOST_TERMS**2:
                raise TooHard
            term = args[0] ** exponent
        elif node.op in CHOICES and node.args[0].op in TRUTHS:
            term = args[0] * (args[1] - args[2]) + args[2]
        else:
            term = self._atom(node, args)
        if max(len(term.top), len(term.bottom)) > _MOST_TERMS:
            raise TooHard
        return self._without_squared_roots(term) if node.op in (Op.MUL, Op.DIV, Op.POW) else term

    def _without_squared_roots(self, term: Term) -> Term:
        def lowered(poly: Poly, index: int) -> Term:
            root, [square] = Term(self.ring.gen(index)), self.operands_of[index]
            powers = coefficients(poly, index).items()
            return sum((root ** (k % 2) * square ** (k // 2) * Term(u) for k, u in powers), root * 0)

        for index in members(term.variables):
            if self.leaves[index].op is SQRT:
                term = lowered(term.top, index) / lowered(term.bottom, index)
        return term

    def _atom(self, node: Node, args: list[Term]) -> Term:
        """Its operands are factored, which gives equal atoms one tree and shows their signs."""
        trees = [term_tree(arg, self.leaves) for arg in args]
        atom = node.with_args(*(sorted(trees, key=str) if node.op in (Op.MIN, Op.MAX) else trees))
        if args and (simpler := build(node.op, *trees, facts=self.facts)).op is not node.op:
            return self(simpler)
        if not self.facts(atom).is_finite:
            raise TooHard
        if atom not in self.leaves:
            if len(self.leaves) == _VARIABLES:
                raise TooHard
            self.leaves.append(atom)
            self.operands_of.append(args)
        return Term(self.ring.gen(self.leaves.index(atom)))


def agree(first: Node, second: Node, faces: Iterable[Face]) -> bool:
    """Whether two resolved trees are shown to have the same values there."""
    with suppress(TooHard):
        for forms in map(RationalForms, faces):
            u, v = forms.on_face(first), forms.on_face(second)
            if u is not v and forms(u) != forms(v):
                return False
        return True
    return False


def is_nonzero(tree: Node, faces: Iterable[Face]) -> bool:
    """Whether that is shown, there, of a tree that divides by no zero."""
    with suppress(TooHard):
        for forms in map(RationalForms, faces):
            plain = forms.on_face(tree)
            if not (
                forms.facts(plain).signs <= NONZERO or forms.facts(forms.tree(forms(plain))).signs <= NONZERO
            ):
                return False
        return True
    return False


class AtFixedTotals(RationalForms):
    """With the derivative along (1, -1, -1, 1). It raises `TooHard` unless a term is polynomial there."""

    def __init__(self, face: Face = INTERIOR) -> None:
        super().__init__(face)
        self._slopes = dict(enumerate(map(self.ring.constant, (1, -1, -1, 1))))

    def slope(self, term: Term) -> Term:
        if self._poly_slope(term.bottom):
            raise TooHard
        return Term(self._poly_slope(term.top), term.bottom)

    def _poly_slope(self, poly: Poly) -> Poly:
        return sum((poly.derivative(i) * self._variable_slope(i) for i in members(variables(poly))), poly * 0)

    def _variable_slope(self, index: int) -> Poly:
        if index not in self._slopes:
            self._slopes[index] = self._atom_slope(self.leaves[index], self.operands_of[index])
        return self._slopes[index]

    def _atom_slope(self, atom: Node, operands: list[Term]) -> Poly:
        slopes = set(map(self.slope, operands))
        if (
            len(slopes) == 1
            and atom.op in (Op.MIN, Op.MAX)
            and (common := next(iter(slopes))).bottom.is_one()
        ):
            return common.top  # Its operands move together, so the same one is always taken.
        if any(slope.top for slope in slopes) and not (len(slopes) == 1 and atom.op in COMPARISONS):
            raise TooHard
        return self.ring.constant(0)


@lru_cache(maxsize=4096)
def reads_only_totals(resolved: Node) -> bool:
    """Whether a tree is shown to have one value, or none, on all tables with the same row totals."""
    if resolved.reads <= {"n"}:
        return resolved.op is not Op.DEFERRED
    with suppress(TooHard):
        if all(node.op not in (Op.DIV, Op.MEAN, *CHOICES) for node in walk(resolved)):
            forms = AtFixedTotals(frozenset())
            if not forms.slope(forms(with_n_as_total(resolved))).top:
                return True
    return bool(resolved.args) and all(map(reads_only_totals, resolved.args))


def zero_tests(resolved: Node) -> list[Node]:
    """The tests `u == 0` by which it guards its divisors and poles."""
    guards = (node.args[0] for node in walk(resolved) if node.op is Op.RARE)
    parts = (part for guard in guards for part in walk(guard))
    return list(dict.fromkeys(part for part in parts if part.op is Op.EQ and part.args[1] is ZERO))
