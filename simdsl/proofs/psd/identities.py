"""Identities that hold by the laws of logarithms, or of sines and cosines."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from simdsl.checker import kernels, logic
from simdsl.checker.goals import Goal
from simdsl.ir.function_trees import is_logarithm
from simdsl.ir.functions import SIN, Function
from simdsl.ir.logic import every, joined, lt
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, ZERO
from simdsl.ir.sympy_form import NoValue, form_of, from_sympy, is_small
from simdsl.ir.tree import Node, walk
from simdsl.proofs.numeric.common_basis import factored
from simdsl.proofs.prover import Way, by, tactic
from simdsl.proofs.signs.computing import without_holes

_RATIONAL = {Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.ADD, Op.MUL, Op.DIV, Op.NEG}


def _calls(claim: Node) -> list[Node]:
    """The calls of functions in an equation, or in a claim of which an equation is the main case."""
    main = claim.args[0] if claim.op is Op.OR else claim
    is_equation = main.op is Op.EQ and main.args[0] is not main.args[1]
    return [node for node in walk(claim) if isinstance(node.op, Function)] if is_equation else []


@tactic("holds", cost=18)
def by_split_logs(goal: Goal) -> Iterator[Way]:
    logs = [node for node in _calls(goal.term) if is_logarithm(node.function) and node.is_vector]
    forms = {log: form for log in logs if (form := _split(log))}
    if len(logs) > 1 and forms:
        way: Way = without_holes
        for log, form in forms.items():
            way = by(logic.equals, without_holes, way, old=log, new=form)
        yield way


def _split(log: Node) -> Node | None:
    """The sum of the logarithms of its factors, wherever those are positive."""
    if any(node.op not in _RATIONAL for node in walk(log.args[0])):
        return None
    symbols = {u: sympy.Symbol(str(u)) for u in walk(log) if u.op in (Op.VARIABLE, Op.PARAMETER)}
    leaves = {symbol: u for u, symbol in symbols.items()}
    with suppress(NoValue):
        if is_small(argument := form_of(log.args[0], symbols.__getitem__)):
            powers = [u.as_base_exp() for u in sympy.Mul.make_args(factored(argument))]
            factors = {from_sympy(base, leaves): from_sympy(k, leaves) for base, k in powers}
            terms = [log.with_args(u) if k is ONE else k * log.with_args(u) for u, k in factors.items()]
            are_positive = every(*(lt(0, u) for u in factors if u.op is not Op.NUMBER or u.value <= 0))
            if len(terms) > 1 and are_positive is not ONE:
                return Node(Op.IF, are_positive, joined(Op.ADD, terms, ZERO), log)
    return None


@tactic("holds", cost=45)
def by_pythagoras(goal: Goal) -> Iterator[Way]:
    sines = [node for node in _calls(goal.term) if node.op is SIN]
    tests = {node.args[0] for node in walk(goal.term) if node.op is Op.IF}
    if sines and not any(lt(sine, 0) in tests for sine in sines):
        yield by(kernels.pythagoras)
