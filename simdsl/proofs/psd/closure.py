"""Backward chaining with the closure theorems for kernels, on SymPy's forms.

K is *psd* if all its matrices are symmetric and positive semi-definite. L is *cnd* (conditionally negative
definite) if it is symmetric and its quadratic forms are at most 0 for weights that add up to 0.

Each method gives a kernel that the rules build and that equals the one asked for, or None. As a rule takes
its parts as they were built, a whole derivation leaves just one identity to prove.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import sympy

from simdsl.checker import kernels
from simdsl.checker.goals import Goal, Premises
from simdsl.errors import CertificateError
from simdsl.ir.logic import eq
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D, N, Y, swapped, uses_counts
from simdsl.ir.sympy_form import Expr, NoValue, row_of
from simdsl.ir.tree import Node, substitute
from simdsl.proofs.numeric.common_basis import BOTH, LEFT, NEITHER, RIGHT, CommonBasis, expanded, factored
from simdsl.proofs.prover import Way, by
from simdsl.proofs.psd import quadratic_forms

_MOST_GOALS, _MOST_FACTORS = 300, 1000
_ONE = sympy.S.One


class Built(NamedTuple):
    term: Node
    way: Way


Found = Built | None


def built(kind: str, rule: Callable[..., Premises], *below: Built, **args: Any) -> Built:
    """The rule says what it builds, in the identity that it asks of a term that is surely another."""
    *_, identity = rule(Goal(kind, (NAN,), (), "binary"), **args)
    assert isinstance(identity, Goal)
    return Built(identity.term.args[1], by(rule, *(part.way for part in below), **args))


def _then(kind: str, rule: Callable[..., Premises], inner: Found, **args: Any) -> Found:
    return inner and built(kind, rule, inner, kernel=inner.term, **args)


def _first(attempts: Iterable[Found]) -> Found:
    return next(filter(None, attempts), None)


class KernelRules:
    def __init__(self, basis: CommonBasis, at_one_position: Callable[[str, Node], Way]) -> None:
        self.basis, self._at_one_position = basis, at_one_position
        self.known: dict[Expr, Built] = {}
        """Symbols that are known to be psd."""
        self._goals: dict[tuple[str, Expr], Found] = {}

    def psd(self, kernel: Expr) -> Found:
        return self._goal("psd", kernel, self._psd)

    def cnd(self, kernel: Expr) -> Found:
        return self._goal("cnd", kernel, self._cnd)

    def know(self, kernel: Built) -> Expr:
        self.known[symbol := self.basis.atom(kernel.term, BOTH)] = kernel
        return symbol

    def _goal(self, kind: str, kernel: Expr, attempts: Callable[[Expr], Iterator[Found]]) -> Found:
        if (kind, kernel) not in self._goals and len(self._goals) < _MOST_GOALS:
            self._goals[kind, kernel] = None  # So that no goal proves itself.
            with suppress(NoValue, CertificateError):
                self._goals[kind, kernel] = _first(attempts(kernel))
        return self._goals.get((kind, kernel))

    def _operand(self, kind: str, kernel: Expr) -> Found:
        """That of a function keeps the formula's spelling, so that no identity has to look through it."""
        found = self.psd(kernel) if kind == "psd" else self.cnd(kernel)
        spellings = (node for node, expr in self.basis.values.items() if expr == kernel)
        return found and found._replace(term=min(spellings, key=lambda node: node.size, default=found.term))

    def _leaf(self, kind: str, rule: Callable[..., Premises], feature: Expr, **args: Any) -> Built:
        return built(kind, rule, feature=self.basis.tree(feature), **args)

    def _combined(self, kind: str, *terms: tuple[Expr, Found]) -> Found:
        parts = [(self.basis.tree(weight), part) for weight, part in terms if part and weight != 0]
        if not all(part for _, part in terms):
            return None
        if len(parts) == 1 and parts[0][0] is ONE:
            return parts[0][1]
        weights, below = [weight for weight, _ in parts], [part for _, part in parts]
        return built(kind, kernels.combination, *below, weights=weights, kernels=[u.term for u in below])

    def _multiplied(self, feature: Expr, *factors: Built) -> Built:
        """f(x) f(y) times these."""
        if feature != 1 or not factors:
            factors = (self._leaf("psd", kernels.outer_product, feature), *factors)
        if len(factors) == 1:
            return factors[0]
        distinct = {factor.term: factor for factor in factors}.values()
        return built("psd", kernels.schur, *distinct, kernels=[factor.term for factor in factors])

    def _psd(self, kernel: Expr) -> Iterator[Found]:
        basis = self.basis
        if basis.sides(kernel) == NEITHER:
            if basis.is_nonnegative(kernel):
                yield self._combined("psd", (kernel, self._multiplied(_ONE)))
        elif kernel.is_Symbol:
            yield self._atom(kernel, "psd")
        elif isinstance(kernel, sympy.exp):
            yield _then("psd", kernels.exponential, self.cnd(-kernel.exp))
        elif isinstance(kernel, sympy.cos):
            angle = kernel.args[0].replace(sympy.Abs, lambda u: u)
            if (feature := basis.differenced(kernel.args[0]) or basis.differenced(angle)) is not None:
                yield self._leaf("psd", kernels.bochner, feature, shape="cosine")
        elif (row := row_of(kernel)) and row.has_positive_series:
            yield _then("psd", kernels.power_series, self._operand("psd", kernel.args[0]), function=row.name)
            if isinstance(kernel, sympy.asin) and basis.is_nonnegative(sine := kernel.args[0]):
                cosine = self.psd(2 * sine**2 - 1)
                yield cosine and built("psd", kernels.half_angle, cosine, sine=basis.tree(sine))
        elif basis.sides(kernel) == BOTH:
            if uses_counts(basis.tree(kernel)):
                yield from (built("psd", kernels.dot_product, kernel=u) for u in self._dots(kernel))
            if isinstance(kernel + 1, sympy.exp):
                yield _then("psd", kernels.power_series, self.psd((kernel + 1).exp), function="expm1")
            if kernel.is_Add:
                yield self._sum(kernel, "psd")
            else:
                whole = sympy.Mul.make_args(kernel)
                apart = tuple(part for factor in whole for part in self._factors(factor))
                yield from map(self._product, dict.fromkeys((whole, apart)))
            yield self.psd(basis.with_minima(kernel))
            yield self.psd(factored(kernel))
            yield None if kernel.is_Add else self._sum(kernel, "psd")
            yield from map(self.psd, basis.respellings(kernel))
            yield self._anchored(kernel) if kernel.is_Add else None

    def _dots(self, kernel: Expr) -> list[Node]:
        return [u for u in (D, A * D - B * C) if expanded(kernel - self.basis(u)) == 0]

    def _anchored(self, kernel: Expr) -> Found:
        """If -K is cnd, and K is 0 wherever y is."""
        tree, terms = self.basis.tree(kernel), (u.as_coeff_Mul()[1] for u in kernel.args)
        has_sum = any(self.basis.nodes.get(u, ZERO).op is Op.SUM for u in terms)  # Its terms are easier.
        if has_sum or uses_counts(tree) or not self.basis.holds(eq(substitute(tree, {Y: ZERO}), 0)):
            return None
        parts = self.basis.split(sympy.Add.make_args(kernel), sympy.Add)
        return _then("psd", kernels.anchored, self.cnd(-parts[BOTH]))

    def _cnd(self, kernel: Expr) -> Iterator[Found]:
        basis = self.basis
        parts = basis.split(sympy.Mul.make_args(kernel), sympy.Mul)
        weight, rest = parts[NEITHER], parts[LEFT] * parts[RIGHT] * parts[BOTH]
        if not (rest.is_Add or rest.is_Mul):
            for side in (1, -1):
                if basis.is_nonnegative(side * weight):
                    yield self._combined("cnd", (side * weight, self._signed_cnd(rest, side)))
        yield self._sum(-kernel, "cnd")
        yield _then("cnd", kernels.negated, self.psd(-kernel))
        if basis.sides(sympy.denom(sympy.together(kernel))) == BOTH:
            for feature in self._null_parts(kernel):
                below = self.psd(factored(feature + basis.mirror(feature) - kernel))
                null = self._leaf("cnd", kernels.outer_sum, feature)
                yield self._combined("cnd", (_ONE, null), (_ONE, _then("cnd", kernels.negated, below)))
        yield self.cnd(basis.with_minima(kernel))
        yield from map(self.cnd, basis.respellings(kernel))

    def _signed_cnd(self, kernel: Expr, side: int) -> Found:
        """Of side * kernel, for a kernel that is not a sum or product."""
        basis = self.basis
        if kernel.is_Symbol:
            return self._atom(kernel, "cnd" if side > 0 else "-cnd")
        if isinstance(kernel, sympy.log):
            inner = kernel.args[0] ** side
            return (
                _then("cnd", kernels.log_of_cnd, self._operand("cnd", inner))
                if basis.is_positive(inner)
                else None
            )
        base, power = kernel.as_base_exp()
        if side < 0 or basis.sides(power) != NEITHER or not basis.is_positive(power):
            return None
        gap = base.args[0] if isinstance(base, sympy.Abs) else base if power == 2 else None
        if gap is not None and (u := basis.differenced(gap)) is not None and basis.is_nonnegative(2 - power):
            return self._leaf("cnd", kernels.difference, u, exponent=basis.tree(power))
        # A fractional power has a value, so its base is not negative.
        if not ((power.is_Rational and not power.is_Integer) or basis.is_nonnegative(base)):
            return None
        return _first(
            _then("cnd", kernels.power_of_cnd, self._operand("cnd", base**k), exponent=basis.tree(power / k))
            for k in (1, 2)
            if power != k and basis.is_nonnegative(k - power)
        )

    def _null_parts(self, quotient: Expr) -> Iterator[Expr]:
        """Guesses at a g for which g(x) + g(y) less the quotient is psd."""
        basis = self.basis
        top, bottom = map(expanded, sympy.fraction(sympy.together(quotient)))
        for symbol in sorted(bottom.free_symbols, key=str):
            with suppress(sympy.PolynomialError):
                level = sympy.cancel(sympy.LC(top, symbol) / sympy.LC(bottom, symbol))
                if basis.sides(symbol) != NEITHER and basis.sides(level) == NEITHER:
                    yield level / 2
        at_origin = {u: 0 for u in quotient.free_symbols if basis.sides(u) in (RIGHT, BOTH)}
        edge = sympy.cancel(quotient.subs(at_origin))
        if edge.is_polynomial() and edge.is_finite:
            yield edge - edge.subs({u: 0 for u in edge.free_symbols if basis.sides(u) == LEFT}) / 2

    def _atom(self, atom: Expr, kind: str) -> Found:
        basis, node = self.basis, self.basis.nodes[atom]
        if basis.sides(atom) != BOTH:
            return None
        if kind == "-cnd" and (found := self.psd(atom)):
            return _then("cnd", kernels.negated, found)
        if atom in self.known:
            return self.known[atom] if kind == "psd" else None
        if node.op is Op.SUM:
            kind, term = ("cnd", -node.args[0]) if kind == "-cnd" else (kind, node.args[0])
            way = self._at_one_position(kind, term)
            return _then(kind, kernels.over_positions, Built(term, way)) if way else None
        if atom in basis.minima and kind == "-cnd":
            gap = self._leaf("cnd", kernels.difference, basis.minima[atom], exponent=ONE)
            null = self._leaf("cnd", kernels.outer_sum, -basis.minima[atom])
            return self._combined("cnd", (_ONE / 2, gap), (_ONE / 2, null))
        if kind != "psd":
            return None
        if atom in basis.minima and basis.is_nonnegative(basis.minima[atom]):
            return self._leaf("psd", kernels.overlap, basis.minima[atom], exponent=ONE)
        if atom in basis.overlaps:
            feature, length = basis.overlaps[atom]
            if not basis.is_positive(length):
                return None
            return self._combined(
                "psd", (length, self._leaf("psd", kernels.bochner, feature / length, shape="tent"))
            )
        if (sides := match(eq(U, V), node)) and sides[V] is swapped(sides[U]):
            features = (u for u in sides.values() if u.reads - {"n"} == LEFT)
            return _first(built("psd", kernels.bochner, shape="blocks", feature=u) for u in features)
        return built("psd", kernels.dot_product, kernel=A) if node is A else None

    def _product(self, factors: tuple[Expr, ...]) -> Found:
        """Schur's theorem, with f(x) f(y) as one of the factors."""
        basis = self.basis
        parts = basis.split(factors, sympy.Mul)
        weight = parts[NEITHER] * sympy.cancel(parts[RIGHT] / basis.mirror(parts[LEFT]))
        if basis.sides(weight) != NEITHER:
            return None
        below: list[Built] = []
        for factor in (factor for factor in factors if basis.sides(factor) == BOTH):
            for sign, found, times in self._signed_psd(factor):
                if found:
                    weight, below = weight * sign, below + [found] * times
                    break
            else:
                return None
        if not basis.is_nonnegative(weight):
            return None
        return self._combined("psd", (weight, self._multiplied(parts[LEFT], *below)))

    def _factors(self, factor: Expr) -> list[Expr]:
        base, power = factor.as_base_exp()
        if not factor.is_Pow or self.basis.sides(power) != NEITHER:
            return [factor]
        parts = sympy.Mul.make_args(factored(base))
        if len(parts) == 1 or not (power.is_Rational or self.basis.is_nonnegative(base)):
            return [factor]
        return [part**power if power.is_Integer else self.basis.size(part) ** power for part in parts]

    def _signed_psd(self, factor: Expr) -> Iterator[tuple[Expr, Found, int]]:
        """A sign, a psd kernel, and how often that goes into the factor times the sign."""
        basis, (base, power) = self.basis, factor.as_base_exp()
        if isinstance(factor, sympy.exp):
            yield _ONE, self.psd(factor), 1
        elif basis.sides(base) == NEITHER:
            if basis.is_positive(base):
                yield _ONE, self.psd(sympy.exp(power * sympy.log(base), evaluate=False)), 1
        elif basis.sides(power) != NEITHER:
            return
        elif power.is_Integer and 0 < power <= _MOST_FACTORS:
            yield from ((sign**power, self.psd(sign * base), int(power)) for sign in (_ONE, -_ONE))
        elif basis.is_nonnegative(-power):
            for sign in (_ONE, -_ONE) if power.is_Integer else (_ONE,):
                if basis.is_positive(sign * base):
                    found = _then(
                        "psd",
                        kernels.power_of_cnd,
                        self._operand("cnd", sign * base),
                        exponent=basis.tree(power),
                    )
                    yield sign**power, found, 1
        elif base in basis.minima and basis.is_positive(power) and basis.is_nonnegative(basis.minima[base]):
            yield _ONE, self._leaf("psd", kernels.overlap, basis.minima[base], exponent=basis.tree(power)), 1

    def _sum(self, kernel: Expr, kind: str) -> Found:
        """It, or minus it for cnd, as a sum of kernels times quadratic forms in one-object features."""
        kernel = self._with_entropies(expanded(kernel))
        return _first(self._term_by_term(u, kind) for u in self._centrings(kernel))

    def _term_by_term(self, kernel: Expr, kind: str) -> Found:
        terms = []
        for shared, form in quadratic_forms.grouped(kernel, self.basis).items():
            if (found := self._summands(shared, form, kind)) is None:
                return None
            terms += found
        return self._combined(kind, *terms)

    def _summands(
        self, shared: Expr, form: quadratic_forms.Form, kind: str
    ) -> list[tuple[Expr, Found]] | None:
        terms: list[tuple[Expr, Found]] = []
        if not quadratic_forms.is_symmetric(form):
            return None
        if kind == "cnd" and shared == 1:
            null, form = quadratic_forms.without_null_part(form)
            terms += [(_ONE, self._leaf("cnd", kernels.outer_sum, -null))] if null != 0 else []
        elif kind == "cnd" and set(form) == {(1, 1)} and (found := self.cnd(-form[_ONE, _ONE] * shared)):
            return [(_ONE, found)]
        if (squares := quadratic_forms.squares(form, self.basis)) is None:
            return None
        factors = [] if shared == 1 or not squares else [self.psd(shared)]
        if not all(factors):
            return None
        for weight, feature in squares:
            square = self._multiplied(feature, *filter(None, factors))
            terms.append((weight, square if kind == "psd" else _then(kind, kernels.negated, square)))
        return terms

    def _with_entropies(self, kernel: Expr) -> Expr:
        """Each s log(s) with s = u(x) + u(y), as a psd kernel plus u log(u) for both objects."""
        basis = self.basis
        for log in sorted((u for u in kernel.atoms(sympy.log) if basis.sides(u) == BOTH), key=str):
            parts = basis.split(sympy.Add.make_args(expanded(log.args[0])), sympy.Add)
            left, factor = parts[LEFT] + parts[NEITHER] / 2, kernel.coeff(log)
            weight = sympy.cancel(factor / log.args[0])
            is_null = parts[BOTH] == 0 and parts[RIGHT] == basis.mirror(parts[LEFT])
            if is_null and weight != 0 and basis.sides(weight) == NEITHER and basis.is_positive(left):
                ends = sum(u * sympy.log(u) for u in (left, basis.mirror(left)))
                entropy = self.know(self._leaf("psd", kernels.entropy, left))
                kernel = expanded(kernel - factor * log + weight * (entropy + basis.split_logs(ends)))
        return kernel

    def _centrings(self, kernel: Expr) -> Iterator[Expr]:
        """It, and it with each dot product as that of the centred vectors plus a product of sums."""
        yield kernel
        terms = [sympy.Mul.make_args(term) for term in sympy.Add.make_args(kernel)]
        outermost = sorted({u for factors in terms for u in factors if u.is_Symbol}, key=str)
        if changes := {atom: form for atom in outermost if (form := self._centred(atom)) is not None}:
            yield expanded(sympy.Add(*(sympy.Mul(*(changes.get(u, u) for u in row)) for row in terms)))

    def _centred(self, atom: Expr) -> Expr | None:
        basis = self.basis
        if basis.nodes[atom] is A:
            centred = self.know(built("psd", kernels.dot_product, kernel=A * D - B * C))
            return (centred + basis(A + B) * basis(A + C)) / basis(N)
        if atom not in basis.terms or basis.sides(atom) != BOTH:
            return None
        parts = basis.split(sympy.Mul.make_args(basis.terms[atom]), sympy.Mul)
        if parts[BOTH] != 1 or parts[RIGHT] != basis.mirror(parts[LEFT]):
            return None
        total = basis.total(parts[LEFT])
        each = self._multiplied(parts[LEFT] - total / basis(N))
        centred = self.know(built("psd", kernels.over_positions, each, kernel=each.term))
        return centred + total * basis.mirror(total) / basis(N)
