"""The link between two measures that are functions of one core."""

from contextlib import suppress
from itertools import pairwise

import sympy

from simdsl.ir.functions import COS, Function
from simdsl.ir.logic import eq, every, le, lt
from simdsl.ir.sympy_form import Expr, NoValue, is_small
from simdsl.ir.tree import PI, Node, parameters_of, substitute
from simdsl.proofs.numeric.lemma_prover import LemmaProver
from simdsl.proofs.numeric.transforms import Interval, S, applied, as_function, as_sympy, cores


def link_between(first: Node, second: Node, interval: Interval, pairs: LemmaProver) -> Expr | None:
    """The second function after the inverse of the first, which is undone one layer at a time."""
    if (first.reads | second.reads) - {"n", S.value} or "s" in parameters_of(first + second):
        return None
    signs = {"positive": lt(0, first), "nonnegative": le(0, first)}
    sign = next((sign for sign, claim in signs.items() if interval.has_always(claim, pairs)), "real")
    inverse = sympy.Dummy("s", **{sign: True})
    for layer, inner in pairwise(cores(first, S.reads)):
        if (inverse := _undone(layer, inner, inverse, interval, pairs)) is None:
            return None
    link = as_sympy(second, inverse, pairs.setting)
    link = min(sympy.simplify(link) if is_small(link) else link, link, key=sympy.count_ops)
    return link.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in link.free_symbols})


def _undone(layer: Node, inner: Node, value: Expr, interval: Interval, pairs: LemmaProver) -> Expr | None:
    """The inner part, where the layer around it has this value."""
    s, t = sympy.Dummy(real=True), sympy.Dummy(real=True)
    step = as_sympy(substitute(layer, {inner: S}), s, pairs.setting)
    if isinstance(layer.op, Function) and layer.op.slope and step.is_Function:
        return step.inverse()(value)
    if layer.op is COS and interval.has_always(every(le(0, inner), le(inner, PI)), pairs):
        return sympy.acos(value) if layer.args[0] is inner else None
    if step.is_Pow and not step.base.has(s):
        return sympy.log(value) / sympy.log(step.base) if step.exp == s else None
    if step.is_Pow and step.base == s and not step.exp.is_Integer and not step.exp.has(s):
        return value ** (1 / step.exp)
    if not (step.is_algebraic_expr(s) and is_small(step)):
        return None
    line = sympy.numer(sympy.cancel(step - t)).as_poly(s)
    if line is not None and line.degree() == 1:
        return (-line.nth(0) / line.nth(1)).subs(t, value)
    # With several branches, the one that holds on the interval has to be proved.
    for solution in sympy.solve(step - t, s, check=False) if line is None or line.degree() < 4 else ():
        with suppress(NoValue):
            if interval.has_always(eq(applied(as_function(solution, t), layer), inner), pairs):
                return solution.subs(t, value)
    return None
