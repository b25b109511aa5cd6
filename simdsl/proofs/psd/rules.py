"""Closure rules for kernels, on any set of objects of one length.

K is *psd* if all its matrices are symmetric and positive semi-definite. L is *cnd* (conditionally negative
definite) if it is symmetric and its quadratic forms are at most 0 for weights that add up to 0. The rules are
those of Berg, Christensen and Ressel's Harmonic Analysis on Semigroups, chapter 3. They are applied by
backward chaining, and each method returns the steps of a proof, or None.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy

from simdsl.ir.logic import eq
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import A, B, N, swapped, uses_counts
from simdsl.ir.sympy_form import Expr, NoValue, row_of, to_sympy
from simdsl.ir.sympy_text import format_plain
from simdsl.proofs.numeric.argument import Steps, format_tree
from simdsl.proofs.numeric.common_basis import BOTH, LEFT, NEITHER, RIGHT, CommonBasis, expanded, factored
from simdsl.proofs.psd import nonzero_entries

Proof = Steps | None

_MOST_GOALS = 300
_ONE = sympy.S.One
_BY_SERIES = "is psd: its power series has no negative term"
_AT_ZERO = "That is for entries other than 0. At 0 the term is their limit, which keeps the property."


def first_of(proofs: Iterator[Proof]) -> Proof:
    return next((proof for proof in proofs if proof is not None), None)


class KernelRules:
    def __init__(self, basis: CommonBasis) -> None:
        self.basis = basis
        self.known: dict[Expr, Steps] = {}
        """Symbols that are known to be psd."""
        self._goals: dict[tuple[str, Expr], Proof] = {}

    def psd(self, kernel: Expr) -> Proof:
        return self._goal("psd", kernel, self._psd)

    def cnd(self, kernel: Expr) -> Proof:
        return self._goal("cnd", kernel, self._cnd)

    def _goal(self, name: str, kernel: Expr, attempts: Callable[[Expr], Iterator[Proof]]) -> Proof:
        if (name, kernel) not in self._goals and len(self._goals) < _MOST_GOALS:
            self._goals[name, kernel] = None  # So that no goal proves itself.
            with suppress(NoValue):
                self._goals[name, kernel] = first_of(attempts(kernel))
        return self._goals.get((name, kernel))

    def _so(self, proof: Proof, kernel: Expr, conclusion: str) -> Proof:
        """The proof of a premise, and then the conclusion about the kernel."""
        return None if proof is None else [*proof, f"{self._format(kernel)} {conclusion}."]

    def _format(self, kernel: Expr) -> str:
        tree = self.basis.tree(kernel)
        return format_plain(to_sympy(tree)) if uses_counts(tree) else format_tree(tree)

    def _psd(self, kernel: Expr) -> Iterator[Proof]:
        basis = self.basis
        if basis.sides(kernel) == NEITHER:
            yield [] if basis.is_nonnegative(kernel) else None
        elif kernel.is_Symbol:
            yield self._atom(kernel, "psd")
        elif isinstance(kernel, sympy.exp):
            proof = self.cnd(-kernel.exp)
            yield self._so(proof, kernel, "is psd by Schoenberg's theorem: its exponent is -cnd")
        elif (row := row_of(kernel)) and row.has_positive_series:
            yield self._so(self.psd(kernel.args[0]), kernel, _BY_SERIES)
            if isinstance(kernel, sympy.asin) and basis.is_nonnegative(sine := kernel.args[0]):
                proof = self.psd(2 * sine**2 - 1)
                yield self._so(proof, kernel, "is psd: it is pi/4 plus half the arcsine of that")
        elif basis.sides(kernel) == BOTH:
            if isinstance(kernel + 1, sympy.exp):
                yield self._so(self.psd((kernel + 1).exp), kernel, _BY_SERIES)
            yield self._sum(kernel, conditionally=False) if kernel.is_Add else self._product(kernel)
            yield self.psd(basis.with_minima(kernel))
            yield self.psd(factored(kernel))
            yield None if kernel.is_Add else self._sum(kernel, conditionally=False)
            if kernel.is_Add and nonzero_entries.vanishes_at_zero(kernel, basis):
                yield self._so(self.cnd(-kernel), kernel, "is psd: it is -cnd, and falls to 0 with an entry")

    def _cnd(self, kernel: Expr) -> Iterator[Proof]:
        basis = self.basis
        parts = basis.split(sympy.Mul.make_args(kernel), sympy.Mul)
        weight, rest = parts[NEITHER], parts[LEFT] * parts[RIGHT] * parts[BOTH]
        if not (rest.is_Add or rest.is_Mul):
            for side in (1, -1):
                if basis.is_nonnegative(side * weight):
                    yield self._signed_cnd(rest, side)
        yield self._sum(-kernel, conditionally=True)
        yield self.psd(-kernel)
        if basis.sides(sympy.denom(sympy.together(kernel))) == BOTH:
            yield from (self.psd(factored(null - kernel)) for null in self._null_parts(kernel))
        yield self.cnd(basis.with_minima(kernel))

    def _signed_cnd(self, kernel: Expr, side: int) -> Proof:
        """Whether side * kernel is cnd, for a kernel that is not a sum or product."""
        basis = self.basis
        if kernel.is_Symbol:
            return self._atom(kernel, "cnd" if side > 0 else "-cnd")
        if isinstance(kernel, sympy.log):
            inner = kernel.args[0] ** side
            proof = self.cnd(inner) if basis.is_positive(inner) else None
            return self._so(proof, side * kernel, "is cnd, as the logarithm of a positive cnd kernel")
        base, power = kernel.as_base_exp()
        if side < 0 or basis.sides(power) != NEITHER or not basis.is_positive(power):
            return None
        # A fractional power has a value, so its base is not negative.
        if not ((power.is_Rational and not power.is_Integer) or self.basis.is_nonnegative(base)):
            return None
        roots = (self.cnd(base**k) for k in (1, 2) if power != k and basis.is_nonnegative(k - power))
        return self._so(first_of(roots), kernel, "is cnd, as a power of at most 1 of a cnd kernel")

    def _null_parts(self, quotient: Expr) -> Iterator[Expr]:
        """Guesses of the form g(x) + g(y), which is cnd and so is its negative."""
        basis = self.basis
        top, bottom = map(expanded, sympy.fraction(sympy.together(quotient)))
        for symbol in sorted(bottom.free_symbols, key=str):
            with suppress(sympy.PolynomialError):
                level = sympy.cancel(sympy.LC(top, symbol) / sympy.LC(bottom, symbol))
                if basis.sides(symbol) != NEITHER and basis.sides(level) == NEITHER:
                    yield level
        if (level := nonzero_entries.level_at_zero(quotient, basis)) is not None:
            yield level
        at_origin = {u: 0 for u in quotient.free_symbols if basis.sides(u) in (LEFT, BOTH)}
        edge = sympy.cancel(quotient.subs(at_origin))
        if edge.is_polynomial() and edge.is_finite:
            yield edge + basis.mirror(edge) - edge.subs(dict.fromkeys(edge.free_symbols, 0))

    def _atom(self, atom: Expr, goal: str) -> Proof:
        basis, node = self.basis, self.basis.nodes[atom]
        if basis.sides(atom) != BOTH:
            return None
        if node.op is Op.SUM and basis.opens_sums:
            return self._so(self._each_term(atom, goal), atom, f"is {goal}, as a sum of such kernels")
        if goal == "cnd":
            return None
        if atom in self.known:
            return self.known[atom]
        if atom in basis.minima and (goal != "psd" or basis.is_nonnegative(basis.minima[atom])):
            return self._so([], atom, f"is {goal}: it is the length of the overlap of two intervals")
        if atom in basis.overlaps:
            return self._so([], atom, f"is {goal}: it is the overlap of two intervals of one length")
        sides = match(eq(U, V), node)
        if sides and sides[U].reads - {"n"} in (LEFT, RIGHT) and sides[V] is swapped(sides[U]):
            return self._so([], atom, "is psd: its matrices are blocks of ones")
        return self._so([], atom, "is psd: it is a dot product") if node is A else None

    def _each_term(self, total: Expr, goal: str) -> Proof:
        rules, term = self, self.basis.terms.get(total)
        if term is None:
            basis, term = nonzero_entries.term_on(self.basis.nodes[total].args[0], self.basis)
            rules = KernelRules(basis)
        proof = rules.psd(term) if goal == "psd" else rules.cnd(term if goal == "cnd" else -term)
        if proof is None or rules is self:
            return proof
        return [*proof, _AT_ZERO]

    def _product(self, kernel: Expr) -> Proof:
        """Schur's theorem, with f(x) f(y) as one of the factors."""
        basis = self.basis
        factors = [part for factor in sympy.Mul.make_args(kernel) for part in self._factors(factor)]
        parts = basis.split(tuple(factors), sympy.Mul)
        steps: Steps = []
        weight = parts[NEITHER] * sympy.cancel(parts[RIGHT] / basis.mirror(parts[LEFT]))
        for factor in (factor for factor in factors if basis.sides(factor) == BOTH):
            for sign, proof in self._signed_psd(factor):
                if proof is not None:
                    weight, steps = weight * sign, steps + proof
                    break
            else:
                return None
        if basis.sides(weight) != NEITHER or not basis.is_nonnegative(weight):
            return None
        if parts[LEFT] == 1 and not parts[BOTH].is_Mul:
            return steps
        kinds = (kind for kind, key in (("psd kernels", BOTH), ("f(x)*f(y)", LEFT)) if parts[key] != 1)
        return self._so(steps, kernel, f"is psd, as a product of {' and '.join(kinds)}")

    def _factors(self, factor: Expr) -> list[Expr]:
        base, power = factor.as_base_exp()
        if not factor.is_Pow or self.basis.sides(power) != NEITHER:
            return [factor]
        parts = sympy.Mul.make_args(factored(base))
        if len(parts) == 1 or not (power.is_Rational or self.basis.is_nonnegative(base)):
            return [factor]
        return [part**power if power.is_Integer else self.basis.size(part) ** power for part in parts]

    def _signed_psd(self, factor: Expr) -> Iterator[tuple[Expr, Proof]]:
        """Signs, and proofs that the factor times the sign is psd."""
        basis, (base, power) = self.basis, factor.as_base_exp()
        if isinstance(factor, sympy.exp):
            yield _ONE, self.psd(factor)
        elif basis.sides(base) == NEITHER:
            if basis.is_positive(base):
                yield _ONE, self.psd(sympy.exp(power * sympy.log(base), evaluate=False))
        elif basis.sides(power) != NEITHER:
            return
        elif power.is_Integer and power > 0:
            yield from ((sign**power, self.psd(sign * base)) for sign in (_ONE, -_ONE))
        elif basis.is_nonnegative(-power):
            conclusion = "is psd, as a negative power of a positive cnd kernel"
            for sign in (_ONE, -_ONE) if power.is_Integer else (_ONE,):
                if (proof := self.cnd(sign * base)) is not None and basis.is_positive(sign * base):
                    yield sign**power, self._so(proof, (sign * base) ** power, conclusion)
        elif base in basis.minima and basis.is_positive(power) and basis.is_nonnegative(basis.minima[base]):
            yield _ONE, self._so([], factor, "is psd: it is the overlap of two intervals")

    def _sum(self, kernel: Expr, *, conditionally: bool) -> Proof:
        """Whether it is psd, or -cnd, as a sum of kernels times quadratic forms in one-object features."""
        basis = self.basis
        forms: dict[Expr, dict[tuple[Expr, Expr], Expr]] = defaultdict(lambda: defaultdict(int))
        for term in sympy.Add.make_args(expanded(self._centred(kernel))):
            parts = basis.split(sympy.Mul.make_args(term), sympy.Mul)
            forms[parts[BOTH]][parts[LEFT], basis.mirror(parts[RIGHT])] += parts[NEITHER]
        steps: Steps = []
        for shared, form in forms.items():
            if (proof := self._summand(shared, form, conditionally)) is None:
                return None
            steps += proof
        words = "is cnd" if conditionally else "is psd"
        return self._so(steps, -kernel if conditionally else kernel, f"{words}, term by term")

    def _summand(self, shared: Expr, form: dict[tuple[Expr, Expr], Expr], conditionally: bool) -> Proof:
        features = sorted({feature for pair in form for feature in pair}, key=str)
        matrix = sympy.Matrix([[sympy.cancel(form.get((u, v), 0)) for v in features] for u in features])
        if not matrix.is_symmetric():
            return None
        if conditionally and shared == 1:
            kept = [place for place, feature in enumerate(features) if feature != 1]
            return [] if self._is_semidefinite(matrix.extract(kept, kept)) else None
        if conditionally and features == [1] and (proof := self.cnd(-matrix[0] * shared)) is not None:
            return proof
        if conditionally and isinstance(shared, sympy.log):
            null = sum(weight * u * self.basis.mirror(v) for (u, v), weight in form.items())
            weight = sympy.cancel(null / shared.args[0])
            is_null = all(1 in pair for pair in form) and self.basis.sides(weight) == NEITHER
            if is_null and self.basis.is_nonnegative(weight):
                reason = "the second derivative of s*log(s) is completely monotone"
                return self._so([], -null * shared, f"is cnd: {reason}")
        return self.psd(shared) if self._is_semidefinite(matrix) else None

    def _centred(self, kernel: Expr) -> Expr:
        """Each dot product, as that of the centred vectors plus a product of sums."""
        basis, replacements = self.basis, {}
        terms = [sympy.Mul.make_args(term) for term in sympy.Add.make_args(expanded(kernel))]
        outermost = {u for factors in terms for u in factors}
        for atom in sorted((u for u in outermost if u.is_Symbol and basis.sides(u) == BOTH), key=str):
            if (left := self._first_sum(atom)) is not None:
                means = left * basis.mirror(left) / basis(N)
                centred = basis.atom(basis.tree(atom - means), BOTH)
                self.known[centred] = [
                    f"{format_tree(basis.nodes[centred])} is psd: it is the dot product of centred vectors."
                ]
                replacements[atom] = centred + means
        return sympy.Add(*(sympy.Mul(*(replacements.get(u, u) for u in factors)) for factors in terms))

    def _first_sum(self, atom: Expr) -> Expr | None:
        """sum(u(x)), if the atom is sum(u(x) u(y))."""
        basis = self.basis
        if basis.nodes[atom] is A:
            return basis(basis.nodes[atom] + B)
        if atom not in basis.terms:
            return None
        parts = basis.split(sympy.Mul.make_args(basis.terms[atom]), sympy.Mul)
        is_dot = parts[BOTH] == 1 and parts[RIGHT] == basis.mirror(parts[LEFT])
        return basis.total(parts[LEFT]) if is_dot else None

    def _is_semidefinite(self, matrix: Expr) -> bool:
        """By elimination. A pivot that may be 0 must have nothing else in its row."""
        while matrix.rows:
            pivot, row = matrix[0, 0], matrix[0, 1:]
            if row.is_zero_matrix or not row.cols:
                if not self.basis.is_nonnegative(pivot):
                    return False
                matrix = matrix[1:, 1:]
            elif self.basis.is_positive(pivot):
                matrix = (matrix[1:, 1:] - row.T * row / pivot).applyfunc(sympy.cancel)
            else:
                return False
        return True
