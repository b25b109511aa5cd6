"""Comparisons and properties, as statements."""

from collections.abc import Iterator
from dataclasses import replace

from simdsl.checker.setting import Setting, conjuncts, sides
from simdsl.errors import FormulaError
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.tree import ONE, ZERO, A, B, C, D, Node, substitute, walk
from simdsl.proofs.binary.decision import decide
from simdsl.proofs.binary.layouts import PAIR, TRIPLE, ZT, one_more
from simdsl.proofs.binary.monotone import OneMore
from simdsl.proofs.binary.statement import Part, Statement
from simdsl.proofs.binary.through_metric import Triangle
from simdsl.proofs.signs.proof import is_proved
from simdsl.proofs.verdict import Offer, Verdict, ignore

_LONGEST_NAME = 60
_QUICK = 200


def prove(claim: Node, setting: Setting, offer: Offer = ignore) -> Verdict:
    return decide([comparison(claim)], setting, offer).verdict


def check(tree: Node, name: str, setting: Setting, offer: Offer = ignore) -> Verdict:
    return decide(list(statements(tree, name)), setting, offer).verdict


def require_possible(setting: Setting) -> None:
    """Assumptions that nothing meets would prove every claim."""
    counted = setting.pair_conditions * (setting.domain == "binary")
    if setting.conditions or counted:
        never, plain = Statement(PAIR, (Part("S", ONE),), ZERO, ""), replace(setting, pair_conditions=counted)
        if is_proved(never.claim(plain), never.unknowns(plain), _QUICK):
            raise FormulaError(f"Nothing meets all these assumptions: {setting}.")


def comparison(claim: Node) -> Statement:
    """The sides of its comparisons are the parts, as each is resolved on its own."""
    formulas = sides(claim) or [claim]
    parts = {
        side: Part(f"S{place}" if len(formulas) > 1 else "S", side) for place, side in enumerate(formulas, 1)
    }
    symbols = {side: part.symbol for side, part in parts.items()}
    relation = substitute(claim, symbols)
    meanings = [f"{part.name} = {side}" for side, part in parts.items() if len(str(side)) <= _LONGEST_NAME]
    goal = f"{relation}, with {' and '.join(meanings)}" if len(meanings) == len(parts) else str(relation)
    return Statement(PAIR, tuple(parts.values()), relation, goal, _margins(relation))


def _margins(relation: Node) -> list[tuple[str, Node]]:
    shown = []
    for test in (node for node in walk(relation) if node.op in COMPARISONS):
        low, high = test.args if test.op in (Op.LT, Op.LE) else test.args[::-1]
        margin = high if low is ZERO else high - low
        shown.append((str(margin), margin))
    return shown or [(str(part), part) for part in conjuncts(relation)]


def statements(tree: Node, name: str) -> Iterator[Statement]:
    xy, yx, xx, zt = (Part("S", tree, pair) for pair in ((0, 1), (1, 0), (0, 0), ZT))

    def plain(relation: Node, *parts: Part) -> Statement:
        return Statement(PAIR, parts, relation, str(relation), _margins(relation))

    if name in ("symmetric", "metric"):
        yield plain(Node(Op.EQ, xy.symbol, yx.symbol), xy, yx)
    if name in ("positive", "normalized"):
        yield plain(Node(Op.GE, xy.symbol, ZERO), xy)
    if name == "normalized":
        yield plain(Node(Op.LE, xy.symbol, ONE), xy)
    if name == "maximal":
        yield plain(Node(Op.GE, xx.symbol, xy.symbol), xx, xy)
    for count, op in {"monotone": ((A, Op.GE), (B, Op.LE), (C, Op.LE)), "ignores_d": ((D, Op.EQ),)}.get(
        name, ()
    ):
        relation = Node(op, zt.symbol, xy.symbol)
        goal = f"{relation}, where (z, t) has one more in {count}"
        yield OneMore(one_more(count), (xy, zt), relation, goal, _margins(relation), count)
    if name == "metric":
        yield plain(Node(Op.EQ, xx.symbol, ZERO), xx)
        differences = Part("mismatches", B + C)
        relation = Node(Op.OR, Node(Op.EQ, differences.symbol, ZERO), Node(Op.GT, xy.symbol, ZERO))
        yield Statement(
            PAIR, (xy, differences), relation, "S(x, y) > 0 unless x = y", [("S(x, y)", xy.symbol)]
        )
    if name in ("triangle", "metric"):
        xz, yz = Part("S", tree, (0, 2)), Part("S", tree, (1, 2))
        relation = Node(Op.LE, xz.symbol, xy.symbol + yz.symbol)
        yield Triangle(TRIPLE, (xz, xy, yz), relation, str(relation), _margins(relation))
