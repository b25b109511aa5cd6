"""`limit` and `singularities`, for any formula. These can hang, so they run in the worker."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy

from simdsl.analysis.calculus.point_behaviour import Limit, Singularities
from simdsl.analysis.calculus.scalar_limits import count_places, limit_at
from simdsl.analysis.calculus.transfer import as_transfer
from simdsl.analysis.calculus.vector_limits import SITUATIONS, situation_place, vector_places
from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.closures import inlined
from simdsl.ir.facts import NONNEGATIVE
from simdsl.ir.function_trees import TREES
from simdsl.ir.functions import Function
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import U, match
from simdsl.ir.symbols import COUNTS, ONE, uses_counts, uses_vectors
from simdsl.ir.sympy_form import FORMS, Expr, to_sympy
from simdsl.ir.sympy_text import format_expr
from simdsl.ir.tree import Node, parameter, parameters_of, variable, walk
from simdsl.language.words import VARIABLES
from simdsl.proofs import questions
from simdsl.proofs.common.setting import Setting


def singularities(tree: Node, setting: Setting) -> Iterator[Singularities]:
    """Ever fuller answers, so that a timeout keeps what was found."""
    is_numeric = uses_vectors(tree) and not uses_counts(tree)
    binary = replace(setting, domain="binary")
    places = vector_places(tree, _numeric(setting)) if is_numeric else count_places(tree, binary)
    found = [place.limit for place in places]
    yield Singularities(found)
    if poles := list(_inner_poles(tree, setting)):
        yield Singularities(found := found + poles)
    for index, place in enumerate(places):
        found[index] = _narrowed(place.completed(), setting) if is_numeric else place.completed()
        yield Singularities(found)


def _inner_poles(tree: Node, setting: Setting) -> Iterator[Limit]:
    """Those inside a function's domain, as of tan, unless its argument is shown to miss them."""
    for call in walk(inlined(tree)):
        if isinstance(row := call.op, Function) and row.inner_poles and _may_meet_pole(call, setting):
            where = f"{row.inner_poles(TREES, *call.args)} == 0" + (" in a term" if call.is_vector else "")
            reason = (
                f"{call} has no value there. Rounding misses the pole, so evaluation gives a huge number."
            )
            yield Limit(where, meaning=f"a pole of {row}", reason=reason)


def _may_meet_pole(call: Node, setting: Setting) -> bool:
    [argument], place = call.args, sympy.Symbol("place", real=True)
    if not argument.reads:
        return bool(parameters_of(argument))
    ends = (-sympy.oo, sympy.oo) if argument.is_vector else tuple(questions.bounds(argument, setting))
    span = sympy.Interval(*ends) if all(end.is_number for end in ends) else sympy.S.Reals
    assert call.function.inner_poles
    return sympy.solveset(call.function.inner_poles(FORMS, place), place, span) is not sympy.S.EmptySet


def _narrowed(limit: Limit, setting: Setting) -> Limit:
    """Paths between vectors may break what is assumed of the data. Only what holds on all of them is kept."""
    if limit.exists or not setting.pair_conditions:
        return limit
    return replace(limit, exists=None, exists_when=None, bounds=None, paths=())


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
        place = situation_place(tree, SITUATIONS["".join(sorted(ends))], _numeric(setting))
        yield place.limit
        yield _narrowed(place.completed(), setting)
        return
    sides, is_in_counts = {}, not ends.keys().isdisjoint(COUNTS)
    if not is_in_counts and setting.domain != "binary":
        tree = inlined(tree)  # No reduction is 0 here, and each must be in sight.
    if is_in_counts:
        setting = replace(setting, domain="binary")
    elif (transfer := as_transfer(tree)) and (name := transfer.variable.value) in ends:
        low, high = transfer.ends(setting)
        if transfer.core.reads and ends[name].is_extended_real and ends[name].is_number:
            if not low <= ends[name] <= high:
                span = f"from {format_expr(low)} to {format_expr(high)}"
                raise FormulaError(f"{transfer.core} lies {span}, and so must {name}.")
            if ends[name] in (low, high) and ends[name].is_finite:
                sides[transfer.variable] = 1 if ends[name] == low else -1
        tree = transfer.tree
        if low >= 0:
            setting = replace(setting, positive=(*setting.positive, name))
    targets = {_moving(name, end, tree, setting): end for name, end in ends.items()}
    for node, end in targets.items():
        tree = _without_power_means(tree, node, setting) if end is sympy.oo else tree
        if setting.domain != "binary" and any(node in walk(part) for part in walk(tree) if part.is_vector):
            raise FormulaError(f"{node} stands inside a reduction, and limits are not taken there.")
    for found in limit_at(tree, targets, setting, sides):
        yield found if setting.domain == "binary" else _narrowed(found, setting)


def _moving(name: str, end: Expr, tree: Node, setting: Setting) -> Node:
    transfer = as_transfer(tree)
    known = [*COUNTS, *parameters_of(tree), *([transfer.variable.value] if transfer else [])]
    if name not in (*COUNTS, *parameters_of(tree)):
        hint = " To lengthen the vectors, let d grow." if name == "n" else did_you_mean(name, known)
        names = ", ".join(dict.fromkeys(known if setting.domain == "binary" else [*known, "x or y alone"]))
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
    found = match(Node(Op.SUM, U**power) ** (ONE / power), tree)
    if not found or power in walk(base := found[U]):
        return tree
    fact = setting.facts(base)
    return Node(Op.MAXIMUM, base) if fact.signs <= NONNEGATIVE and fact.is_finite else tree
