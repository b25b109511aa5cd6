"""Claims that need the laws of logarithms, or of sines and cosines."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sympy

from simdsl.checker import kernels, logic
from simdsl.checker.goals import Goal
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import COS, SIN, Function
from simdsl.ir.logic import conjuncts, every, joined, lt
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO, X, Y
from simdsl.ir.sympy_form import Expr, NoValue, form_of, from_sympy, is_small
from simdsl.ir.tree import Node, walk
from simdsl.proofs.numeric.common_basis import factored
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.signs.computing import without_holes

_RATIONAL = {Op.NUMBER, Op.ADD, Op.MUL, Op.DIV, Op.NEG}
_ENTRIES = {X: sympy.Symbol("x"), Y: sympy.Symbol("y")}
_LEAVES = {symbol: entry for entry, symbol in _ENTRIES.items()}


def _is_equation(claim: Node) -> bool:
    """Or a claim of which an equation is the main case, or the last part."""
    claim = conjuncts(claim)[-1]
    main = claim.args[0] if claim.op is Op.OR else claim
    return main.op is Op.EQ and main.args[0] is not main.args[1]


def _logs(claim: Node) -> dict[Node, Expr]:
    """The logarithms of rational functions of the entries, each with its argument."""
    calls = (u for u in walk(claim) if isinstance(u.op, Function) and is_logarithm(u.op) and u.is_vector)
    logs = (u for u in calls if all(part.op in _RATIONAL or part in _ENTRIES for part in walk(u.args[0])))
    arguments = {log: form_of(log.args[0], _ENTRIES.__getitem__) for log in logs}
    return {log: u for log, u in arguments.items() if u.free_symbols and is_small(u)}


def _rewritten(products: Mapping[Node, list[tuple[Expr, Expr]]]) -> Way:
    """Each logarithm gives way to a sum over these bases and exponents, wherever the bases are positive."""
    then: Way = without_holes
    with suppress(NoValue):
        for log, powers in products.items():
            factors = [(from_sympy(u, _LEAVES), from_sympy(k, _LEAVES)) for u, k in powers]
            terms = [log.with_args(u) if k is ONE else k * log.with_args(u) for u, k in factors]
            are_positive = every(*(lt(0, u) for u, _ in factors if u.op is not Op.NUMBER or u.value < 0))
            new = Node(Op.IF, are_positive, joined(Op.ADD, terms, ZERO), log)
            then = by(logic.equals, without_holes, then, old=log, new=new)
        return then
    return None


@tactic("holds", cost=18)
def by_split_logs(goal: Goal) -> Iterator[Way]:
    """The logarithms of single factors cancel."""
    logs = _logs(goal.term) if _is_equation(goal.term) else {}
    factors = {log: sympy.Mul.make_args(factored(u)) for log, u in logs.items()}
    products = {log: [u.as_base_exp() for u in parts] for log, parts in factors.items() if len(parts) > 1}
    if len(logs) > 1 and products:
        yield _rewritten(products)


@tactic("holds", cost=45)
def by_pythagoras(goal: Goal) -> Iterator[Way]:
    nodes = set(walk(goal.term))
    sines = [u for u in nodes if u.op is SIN and (_is_equation(goal.term) or Node(COS, *u.args) in nodes)]
    tests = {node.args[0] for node in nodes if node.op is Op.IF}
    if sines and not any(lt(sine, 0) in tests for sine in sines):
        yield by(kernels.pythagoras)
