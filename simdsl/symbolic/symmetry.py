"""Whether a formula, as written, stays the same with the objects exchanged. False may mean "not shown"."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import prod

from simdsl.language.functions import FUNCTIONS
from simdsl.language.tree import Node, fold, swapped

Monomial = tuple[int, ...]
"""Numbered atoms, sorted, with repeats."""
Polynomial = tuple[tuple[Monomial, Fraction], ...]

_MOST_TERMS = 256
_MIRRORED = {"gt": "lt", "ge": "le"}


def is_symmetric(tree: Node) -> bool:
    normal = _NormalForms()
    return normal.of(tree) == normal.of(swapped(tree))


def _polynomial(terms: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    total: dict[Monomial, Fraction] = defaultdict(Fraction)
    for monomial, coefficient in terms:
        total[monomial] += coefficient
    return tuple(sorted(term for term in total.items() if term[1]))


def _scaled(u: Polynomial, factor: Fraction | int) -> Polynomial:
    return _polynomial((monomial, coefficient * factor) for monomial, coefficient in u)


def _unsigned(u: Polynomial) -> tuple[int, Polynomial]:
    return (-1, _scaled(u, -1)) if u and u[0][1] < 0 else (1, u)


class _NormalForms:
    """Polynomials over atoms. Nothing cancels between a divisor and the rest, so domains are kept."""

    def __init__(self) -> None:
        self._atoms: dict[tuple[object, ...], int] = {}
        self._vectors: set[int] = set()

    def of(self, tree: Node) -> tuple[Polynomial, set[object]]:
        """The form, and the parts that can be undefined: u - u is 0 only where u has a value."""
        forms: dict[Node, Polynomial] = {}
        partial: set[object] = set()

        def step(node: Node, args: list[Polynomial]) -> Polynomial:
            forms[node] = self._form(node, args, forms)
            if node.op == "div":
                partial.update(self._factors(node.args[1], forms))
            elif node.op in FUNCTIONS or (node.op == "pow" and not _is_natural(node.args[1])):
                partial.add(_unsigned(forms[node])[1])
                if node.op in FUNCTIONS and FUNCTIONS[node.op].pole_at_zero:
                    partial.update(self._factors(node.args[0], forms))
            return forms[node]

        return fold(tree, step), partial

    def _factors(self, node: Node, forms: dict[Node, Polynomial]) -> list[Polynomial]:
        if node.op in ("mul", "div"):
            return [factor for arg in node.args for factor in self._factors(arg, forms)]
        return [_unsigned(forms[node])[1]]

    def _atom(self, *key: object, vector: bool) -> Polynomial:
        atom = self._atoms.setdefault(key, len(self._atoms))
        if vector:
            self._vectors.add(atom)
        return (((atom,), Fraction(1)),)

    def _form(self, node: Node, args: list[Polynomial], forms: dict[Node, Polynomial]) -> Polynomial:
        op, vector = node.op, node.is_vector
        match op:
            case "number":
                return _polynomial([((), node.value)])
            case "add":
                return _polynomial(term for arg in args for term in arg)
            case "neg":
                return _scaled(args[0], -1)
            case "mul":
                return self._product(args, vector)
            case "div" if node.args[1].op == "number" and args[1]:
                return _scaled(args[0], 1 / node.args[1].value)
            case "div":
                sign, divisor = _unsigned(args[1])
                inverse = self._atom("inverse", divisor, vector=node.args[1].is_vector)
                return self._product([args[0], _scaled(inverse, sign)], vector)
            case "pow" if _is_natural(node.args[1]):
                sign, base = _unsigned(args[0])
                power = int(node.args[1].value)
                whole = (
                    self._product([base] * power, vector)
                    if power <= 4
                    else self._atom(op, base, power, vector=vector)
                )
                return _scaled(whole, sign**power)
            case "sum":
                return _polynomial(self._summed(monomial, coefficient) for monomial, coefficient in args[0])
            case "abs" | "cos":
                args = [_unsigned(args[0])[1]]
            case "log" | "log2" | "log10" if node.args[0].op == "div":
                top, bottom = (forms[arg] for arg in node.args[0].args)
                atom = self._atom(op, "ratio", *sorted([top, bottom]), vector=vector)
                return _scaled(atom, -1 if top < bottom else 1)
            case "min" | "max" | "and" | "or" | "eq" | "ne":
                args = sorted(args)
            case "gt" | "ge":
                op, args = _MIRRORED[op], args[::-1]
        return self._atom(op, node.value, *args, vector=vector)

    def _product(self, factors: list[Polynomial], vector: bool) -> Polynomial:
        if prod(map(len, factors)) > _MOST_TERMS:
            signs, unsigned = zip(*map(_unsigned, factors), strict=True)
            return _scaled(self._atom("mul", *sorted(unsigned), vector=vector), prod(signs))
        result: Polynomial = (((), Fraction(1)),)
        for factor in factors:
            result = _polynomial((tuple(sorted(m + k)), c * d) for m, c in result for k, d in factor)
        return result

    def _summed(self, monomial: Monomial, coefficient: Fraction) -> tuple[Monomial, Fraction]:
        inside = tuple(atom for atom in monomial if atom in self._vectors)
        (((total,), _),) = self._atom("sum", inside, vector=False)
        return tuple(sorted([total, *(atom for atom in monomial if atom not in self._vectors)])), coefficient


def _is_natural(node: Node) -> bool:
    return bool(node.op == "number" and node.value.denominator == 1 and node.value > 0)
