"""The order in which things fall to zero: the rule for indeterminate forms."""

from collections.abc import Mapping, Sequence
from functools import cache

import sympy

from simdsl.ir.degrees import degree
from simdsl.ir.facts import NONZERO, POSITIVE, Facts
from simdsl.ir.logic import ne, some
from simdsl.ir.ops import Op
from simdsl.ir.scans import ends_entry, entries_of
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import IDENTICAL, NAN, ZERO, A, B, C, D, N, X, Y, at_entry
from simdsl.ir.sympy_form import Expr, NoValue, apply
from simdsl.ir.tree import Node, number, substitute, walk
from simdsl.limits.approach import Approach, is_atom
from simdsl.limits.cases import Budget, SignCase, choice, has_deferred
from simdsl.limits.diagonal import Diagonal, NearZero, is_stepwise, order_of_zero
from simdsl.limits.leading_terms import by_leading_terms
from simdsl.limits.series import Scale, Scales

Paths = tuple[Mapping[Node, Expr], Scales]

LARGEST_OF_X = Node(Op.MAXIMUM, Node(Op.ABS, X))
# Stand-ins for one entry, so that what is known of it does not reach the inner reductions.
_X, _Y = Node(Op.HELD, X), Node(Op.HELD, Y)


def falling_order(zeros: frozenset[Node]) -> list[Node]:
    order = (B, C, A, D) if {B, C} <= zeros else (A, B, C, D)
    return [count for count in order if count in zeros]


def count_forms(written: Node, singular: Node, facts: Facts, budget: Budget) -> Node:
    """The value on each pattern of zero counts where `singular` can hold."""

    def split(counts: Sequence[Node], zeros: frozenset[Node]) -> Node | None:
        if counts:
            first, *rest = counts
            return choice(Node(Op.EQ, first, ZERO), split(rest, zeros | {first}), split(rest, zeros))
        others = (count for count in (A, B, C, D) if count not in zeros)
        nonzero = facts.given({count: NONZERO if -1 in facts(count).signs else POSITIVE for count in others})
        approach = _Counts(nonzero, budget, falling_order(zeros))
        if approach.at_point(singular) is ZERO:
            return None
        return approach(written) if zeros else NAN

    counts = [count for count in (A, B, C, D) if count.value in written.reads | {"b", "c"}]
    return split(counts, frozenset()) or NAN


def term_forms(written: Node, singular: Node, facts: Facts, budget: Budget) -> Node:
    """The value of a term where an entry is zero, or both are equal.

    A scan takes the place of the entry of its row, if the term reads that row in no other way.
    """
    found = entries_of(written)
    roles = {node: X if "x" in node.reads else Y for node in found}
    if len(set(roles.values())) < len(found) or {X, Y}.issuperset(found):
        return _entry_forms(written, singular, facts, budget)
    names = roles | {Node(Op.HELD, node): role for node, role in roles.items() if node is not role}
    unsigned = Facts(
        {u: signs for u, signs in facts.known.items() if not u.is_vector}, overflow=facts.overflow
    )
    written, singular = (substitute(u, names, ends_entry) for u in (written, singular))
    forms = _entry_forms(written, singular, unsigned, budget)
    forms = substitute(forms, {role: node for node, role in roles.items()}, ends_entry)
    return Node(Op.IF, some(*(ne(node, node) for node in found)), NAN, forms)


def _entry_forms(written: Node, singular: Node, facts: Facts, budget: Budget) -> Node:
    # An entry that only comparisons and the like read is not tested, so it may be 0 in any case.
    entries = set(walk(written, stop=is_atom))
    tested = [_X] if Y not in entries else [_Y] if X not in entries else [_X, _Y]

    def at(x: Node, y: Node) -> Node | None:
        approach = _Entries(facts.given(dict.fromkeys(tested, NONZERO)), budget, x, y)
        if approach.at_point(singular) is ZERO:
            return None
        return NAN if (x, y) == (_X, _Y) else approach(written)

    x_zero, y_zero = Node(Op.EQ, X, ZERO), Node(Op.EQ, Y, ZERO)
    if _Y not in tested:
        return choice(x_zero, at(ZERO, _Y), at(_X, _Y)) or NAN
    if _X not in tested:
        return choice(y_zero, at(_X, ZERO), at(_X, _Y)) or NAN
    neither = choice(Node(Op.EQ, X, Y), at(_X, _X), at(_X, _Y))
    where_x_is_zero = choice(y_zero, at(ZERO, ZERO), at(ZERO, _Y))
    return choice(x_zero, where_x_is_zero, choice(y_zero, at(_X, ZERO), neither)) or NAN


def reduction_forms(written: Node, reductions: Mapping[Node, Node], facts: Facts, budget: Budget) -> Node:
    """The value outside the reductions. `reductions` maps each held one to the tree that the user wrote."""
    zero_vector = Node(Op.EQ, LARGEST_OF_X, ZERO)
    different = _Different(facts, budget, reductions).whole_limit(written)
    zeros, others = (_Identical(facts, budget, reductions, zero)(written) for zero in (True, False))
    return choice(IDENTICAL, choice(zero_vector, zeros, others), different) or NAN


def part_forms(written: Node, facts: Facts, budget: Budget) -> Node:
    """The value of a formula over whole measures. Those that are 0 fall in the order of their numbers."""
    parts = sorted((u for u in walk(written, stop=is_atom) if u.op is Op.PART), key=lambda u: u.value)
    return _Different(facts, budget, {part: part for part in parts}).whole_limit(written)


def _falling(scales: Mapping[Node, Scale]) -> Paths:
    return {node: scale.symbol for node, scale in scales.items()}, tuple(scales.values())


class Falling(Approach):
    """These variables fall to 0 from above, one after another."""

    def __init__(self, facts: Facts, budget: Budget, falling: Sequence[Node]) -> None:
        super().__init__(facts, budget)
        self._scales = {variable: Scale() for variable in falling}

    def at_point(self, atom: Node) -> Node:
        return simplify(substitute(atom, dict.fromkeys(self._scales, ZERO)), self.facts)

    def paths(self, atoms: Sequence[Node], case: SignCase) -> Paths:
        return _falling(self._scales)


class _Counts(Falling):
    def at_point(self, atom: Node) -> Node:
        """A mean keeps its totals as they are written, so that all cases share one sum."""
        zeros = dict.fromkeys(self._scales, ZERO)
        return simplify(substitute(atom, zeros, lambda node: node.op is Op.MEAN), self.facts)


class _Entries(Approach):
    """Equal entries take y -> x and then x -> 0, from above. Otherwise the zero entry falls."""

    def __init__(self, facts: Facts, budget: Budget, x: Node, y: Node) -> None:
        super().__init__(facts, budget)
        self._x, self._y, self._scales = x, y, (Scale(), Scale())

    def at_point(self, atom: Node) -> Node:
        return simplify(at_entry(atom, self._x, self._y), self.facts)

    def paths(self, atoms: Sequence[Node], case: SignCase) -> Paths:
        first, second = (scale.symbol for scale in self._scales)
        x = second if self._x is ZERO else self.symbol(_X)
        y = x + first if self._y is self._x else first if self._y is ZERO else self.symbol(_Y)
        return {X: x, Y: y}, self._scales


class _Different(Approach):
    """The reductions that are 0 fall one at a time, first those that read both vectors."""

    def __init__(self, facts: Facts, budget: Budget, reductions: Mapping[Node, Node]) -> None:
        super().__init__(facts, budget)
        ordered = sorted(reductions, key=lambda atom: (not atom.reads >= {"x", "y"}, "x" not in atom.reads))
        self._scales = {atom: Scale() for atom in ordered}

    def whole_limit(self, written: Node) -> Node:
        """Leading terms settle most of the cases that the series defers."""
        limit = self(written)
        return by_leading_terms(written, list(self._scales), limit) if has_deferred(limit) else limit

    def at_point(self, atom: Node) -> Node:
        return atom

    def paths(self, atoms: Sequence[Node], case: SignCase) -> Paths:
        return _falling(
            {u: t for u, t in self._scales.items() if u in atoms and case.is_zero(self.symbol(u))}
        )


class _Identical(Approach):
    """The reductions that vanish on any identical vectors fall first, and then v approaches x in S(v, v)."""

    def __init__(
        self, facts: Facts, budget: Budget, reductions: Mapping[Node, Node], zero_vector: bool
    ) -> None:
        super().__init__(facts, budget)
        self.other_leaves = (N,) if zero_vector else ()
        self._written, self._zero_vector, self._last = reductions, zero_vector, Scale()
        diagonal = Diagonal(positive=zero_vector)
        self._near_zero = cache(NearZero(self._last, self.symbol(N)).series)
        # A term that is 0/0 on equal entries is read in its resolved form.
        forms = {atom: diagonal(written) for atom, written in reductions.items()}
        self._forms = {atom: diagonal(atom) if form is sympy.nan else form for atom, form in forms.items()}
        self._vanishing = {atom: Scale() for atom, form in self._forms.items() if form == 0}
        # A case is run again after each answer, and must then ask about the same symbols.
        self._rates = {atom: sympy.Dummy(positive=True) for atom in reductions}
        self._speeds = {atom: sympy.Dummy(positive=True) for atom in reductions}
        self._sooner = Scale()

    def at_point(self, atom: Node) -> Node:
        if atom not in self._vanishing:
            return atom
        return ZERO if self.is_finite(atom) else ZERO * atom  # An undefined one stays so.

    def presumes_value(self, atom: Node) -> bool:
        has_series = self._zero_vector and atom not in self._vanishing
        return not has_series or self._near_zero(self._written[atom]) is None

    def paths(self, atoms: Sequence[Node], case: SignCase) -> Paths:
        paths = {atom: scale.symbol for atom, scale in self._vanishing.items()}
        by_shape: dict[Expr, Expr] = {}
        for atom in (atom for atom in atoms if atom in self._forms and atom not in paths):
            size, shape = self._forms[atom].as_coeff_Mul()
            if size is sympy.nan and has_deferred(atom):
                raise NoValue  # Whether it vanishes on all identical vectors is not known.
            if not size.is_Rational:
                continue
            if shape not in by_shape:
                by_shape[shape] = self._path(atom, case) / size
            paths[atom] = size * by_shape[shape]
        return paths, (*self._vanishing.values(), self._sooner, self._last)

    def _path(self, atom: Node, case: SignCase) -> Expr:
        """The symbols for the direction of v - x stand for no tree, so a limit that has them has no value."""
        if self._zero_vector and (series := self._near_zero(self._written[atom])) is not None:
            return series
        if not case.is_zero(self.symbol(atom)):
            return self.symbol(atom)
        written = self._written[atom]
        if is_stepwise(written):  # It stays 0 as v moves, so it must fall before that.
            return self._rates[atom] * self._sooner.symbol
        speed = (self._zero_vector and degree(written)) or order_of_zero(written)
        power = apply(number(speed), []) if speed and speed > 0 else self._speeds[atom]
        return self._rates[atom] * self._last.symbol**power
