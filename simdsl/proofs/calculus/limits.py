"""`limit` and `singularities`, for any formula. These can hang, so they run in the worker."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy

from simdsl.errors import FormulaError, did_you_mean
from simdsl.language.tree import (
    COUNTS,
    ONE,
    Node,
    parameter,
    parameters_of,
    uses_counts,
    uses_vectors,
    variable,
    walk,
)
from simdsl.language.words import VARIABLES
from simdsl.proofs.calculus.limit import Limit, Singularities, answers
from simdsl.proofs.calculus.scalars import count_places, limit_at
from simdsl.proofs.calculus.transfer import as_transfer
from simdsl.proofs.calculus.vectors import SITUATIONS, vector_places, vector_question
from simdsl.proofs.setting import Setting
from simdsl.symbolic.cases import Expr
from simdsl.symbolic.facts import NONNEGATIVE
from simdsl.symbolic.sympy_form import to_sympy


def singularities(tree: Node, setting: Setting) -> Iterator[Singularities]:
    if uses_counts(tree) or not uses_vectors(tree):
        return answers(count_places(tree, replace(setting, domain="binary")))
    return answers(vector_places(tree, _numeric(setting)))


def _numeric(setting: Setting) -> Setting:
    """Paths leave the 0/1 vectors."""
    return replace(setting, domain="nonnegative") if setting.domain == "binary" else setting


def limit(tree: Node, point: Mapping[str, Node], setting: Setting) -> Iterator[Limit]:
    """Ever fuller answers, so that a timeout keeps what was found."""
    ends = {
        VARIABLES[name].value if name in VARIABLES else name: to_sympy(end) for name, end in point.items()
    }
    if uses_vectors(tree) and not uses_counts(tree) and ends.keys() <= {"x", "y"}:
        if any(end != 0 for end in ends.values()):
            raise FormulaError("A vector can only tend to 0, as in limit(x=0) or limit(x=0, y=0).")
        valued, completed = vector_question(tree, SITUATIONS["".join(sorted(ends))], _numeric(setting))
        yield valued
        yield completed()
        return
    if not ends.keys().isdisjoint(COUNTS):
        setting = replace(setting, domain="binary")
    elif (transfer := as_transfer(tree)) and (name := transfer.variable.value) in ends:
        positive = [name] * (setting.facts(transfer.core).signs <= NONNEGATIVE)
        tree, setting = transfer.tree, replace(setting, positive=(*setting.positive, *positive))
    targets = {_moving(name, end, tree, setting): end for name, end in ends.items()}
    for node, end in targets.items():
        tree = _without_power_means(tree, node, setting) if end is sympy.oo else tree
        if setting.domain != "binary" and any(node in walk(own) for own in walk(tree) if own.is_vector):
            raise FormulaError(f"{node} stands inside a reduction, and limits are not taken there.")
    yield from limit_at(tree, targets, setting)


def _moving(name: str, end: Expr, tree: Node, setting: Setting) -> Node:
    transfer = as_transfer(tree)
    known = [*COUNTS, *parameters_of(tree), *([transfer.variable.value] if transfer else [])]
    if name not in (*COUNTS, *parameters_of(tree)):
        hint = " To lengthen the vectors, let d grow." if name == "n" else did_you_mean(name, known)
        names = ", ".join(dict.fromkeys(known + ["x or y alone"] * (setting.domain != "binary")))
        raise FormulaError(f"A limit cannot be taken in '{name}'.{hint} This formula has {names}.")
    node = variable(name) if name in COUNTS else parameter(name)
    if not (end.is_number and end.is_extended_real):
        raise FormulaError(f"{name} must tend to a number or to infinity.")
    if end < 0 and setting.facts(node).signs <= NONNEGATIVE:
        advice = "" if name in COUNTS else f' If it can be, say assume="{name} < 0".'
        raise FormulaError(f"{name} is not negative, so it cannot tend to {end}.{advice}")
    return node


def _without_power_means(tree: Node, power: Node, setting: Setting) -> Node:
    """sum(u^p)^(1/p) lies between max(u) and n^(1/p) max(u), so it tends to max(u) as p grows."""
    if not (tree.op == "pow" and tree.args[1] is ONE / power and tree.args[0].op == "sum"):
        return tree
    term = tree.args[0].args[0]
    if term.op != "pow" or term.args[1] is not power or power in walk(base := term.args[0]):
        return tree
    fact = setting.facts(base)
    return Node("maximum", base) if fact.signs <= NONNEGATIVE and fact.is_finite else tree
