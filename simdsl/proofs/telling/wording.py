"""Claims, goals and rules as sentences."""

from collections.abc import Collection, Mapping, Sequence
from inspect import getdoc
from string import Formatter
from typing import Any

from simdsl.checker.goals import KINDS, RULES, Goal, Step
from simdsl.checker.values import VECTORS, own
from simdsl.ir.logic import conjuncts, defined, finite, no, some
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.rewriter import U, V, match
from simdsl.ir.symbols import INF, ONE, ZERO
from simdsl.ir.tree import Node, walk
from simdsl.proofs.telling.notation import Words, joined, vector

_PHRASES = (
    (some(Node(Op.EQ, U, V), no(some(defined(U), defined(V)))), "{0} and {1} are the same"),
    (no(defined(U)), "{0} has no value"),
    (defined(U), "{0} has a value"),
    (no(finite(U)), "{0} is not finite"),
    (finite(U), "{0} is finite"),
)
_OPPOSITES: dict[object, Op] = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT, Op.EQ: Op.NE}
_TOTAL = {Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.MIN, Op.MAX, Op.IF}
_TOTAL |= {*TRUTHS, Op.SUM, Op.MAXIMUM, Op.MINIMUM}
_NAMES = "xyzt"


def filled(template: str, values: Mapping[str, Any] | Sequence[Any]) -> Words:
    """A condition among the values is put into words."""
    words: list[str | Node] = []
    for text, field, _, _ in Formatter().parse(template):
        words.append(text)
        if field is not None:
            value = values[field] if isinstance(values, Mapping) else values[int(field)]
            items = value if isinstance(value, list) else [value]
            words += joined([said(u) if isinstance(u, Node) else (str(u),) for u in items], ", ", " and ")
    return tuple(word for word in words if word != "")


def said(claim: Node) -> Words:
    for pattern, phrase in _PHRASES:
        if found := match(pattern, claim):
            return filled(phrase, [found[u] for u in (U, V) if u in found])
    if claim.op is Op.AND:
        return all_of(conjuncts(claim))
    if claim.op is Op.OR and claim.args[0].op is Op.NOT and len(claim.args) == 2:
        return "if ", *said(claim.args[0].args[0]), ", then ", *said(claim.args[1])
    if claim.op is Op.OR:
        return joined([_bracketed(part, Op.AND) for part in claim.args], " or ")
    if (turned := _turned(claim, ())) is not claim:
        return (turned,)
    if claim.op is Op.NOT and claim.args[0].op is Op.NOT:
        return said(claim.args[0].args[0])
    if claim.op is Op.NOT and claim.args[0].op is Op.EQ:
        return (Node(Op.NE, *claim.args[0].args),)
    return ("not (", *said(claim.args[0]), ")") if claim.op is Op.NOT else (claim,)


def all_of(claims: Sequence[Node]) -> Words:
    """That a term has a value goes without saying if it is compared, or is a polynomial."""
    valued = {u.args[0] for u in claims if _is_defined(u)}
    claims = [_turned(u, valued) for u in claims]
    ends = {u.args[1] for u in claims if u.op is Op.LT and u.args[0] is -INF}
    ends &= {u.args[0] for u in claims if u.op is Op.LT and u.args[1] is INF}
    whole = {part: finite(u) for u in ends for part in conjuncts(finite(u))}
    compared = {arg for u in claims if u.op in _OPPOSITES and not _is_defined(u) for arg in u.args}
    kept = [u for u in claims if not (_is_defined(u) and (u.args[0] in compared or _is_total(u)))] or claims
    parts = dict.fromkeys(whole.get(u, u) for u in kept)
    return joined(
        [_bracketed(part, Op.OR) if len(parts) > 1 else said(part) for part in parts], ", ", " and "
    )


def _turned(claim: Node, valued: Collection[Node]) -> Node:
    """`not (u <= v)` is u > v, if both have values."""
    order = claim.args[0] if claim.op is Op.NOT else ZERO
    is_order = order.op in _OPPOSITES and order.op is not Op.EQ
    has_values = all(side in valued or _is_total(side) for side in order.args)
    return Node(_OPPOSITES[order.op], *order.args) if is_order and has_values else claim


def _is_total(term: Node) -> bool:
    """Whether it evidently has a finite value."""
    return all(
        u.op in _TOTAL or (u.op is Op.POW and u.args[1].op is Op.NUMBER and u.args[1].value in range(99))
        for u in walk(term)
    )


def _is_defined(claim: Node) -> bool:
    return claim.op is Op.EQ and claim.args[0] is claim.args[1]


def _bracketed(claim: Node, op: Op) -> Words:
    words = said(claim)
    return ("(", *words, ")") if claim.op is op and not any(match(u, claim) for u, _ in _PHRASES) else words


def stated(goal: Goal, known: Sequence[Node] = ()) -> Words:
    """With those of its hypotheses that the reader does not know yet."""
    new = [u for u in goal.given if u not in known and not (_is_defined(u) and _is_total(u))]
    if goal.kind == "holds" and goal.term is ZERO:
        return ("it cannot be that ", *all_of(new)) if new else ("these conditions contradict each other",)
    claim = filled(KINDS[goal.kind], goal.terms)
    words = ("if ", *all_of(new), ", then ", *claim) if new else claim
    is_entrywise = goal.kind == "holds" and goal.term.is_vector
    return ("at each position, ", *words) if is_entrywise else words


def sentence(step: Step) -> Words:
    """What its rule says, with the step's arguments."""
    if {"entries", "lengths", "weights"} <= step.args.keys():
        return _vectors_taken(step.args)
    template, *_ = (getdoc(RULES[step.rule].function) or "").split("\n\n")
    args = {k: own(u, VECTORS) if k == "formula" else u for k, u in step.args.items()}
    return filled(" ".join(template.split()), args)


def theorem(rule: str) -> str:
    """The statement of a named theorem; nothing for a rule of logic or of arithmetic."""
    _, _, statement = (getdoc(RULES[rule].function) or "").partition("\n\n")
    return " ".join(statement.split())


def _vectors_taken(args: Mapping[str, Any]) -> Words:
    entries, lengths, width = args["entries"], args["lengths"], len(args["lengths"])
    rows = [entries[start : start + width] for start in range(0, len(entries), width)]
    names = _NAMES if len(rows) <= len(_NAMES) else [f"x{k}" for k in range(1, len(rows) + 1)]
    vectors = [(f"{name} = ", vector(row, lengths)) for name, row in zip(names, rows, strict=False)]
    weights = (", with the weights ", vector(args["weights"], [ONE] * len(rows))) if args["weights"] else ()
    large = (", for a large whole number ", ONE / args["small"]) if "small" in args else ()
    return "Take ", *joined(vectors, ", ", " and "), *weights, *large, "."
