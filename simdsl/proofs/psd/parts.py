"""A goal's term taken apart as it is written, so that each part keeps its own values at 0/0."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import wraps

from simdsl.checker import logic
from simdsl.checker.goals import Goal
from simdsl.ir.logic import eq, every, on_identical
from simdsl.ir.ops import Op
from simdsl.ir.simplify import simplify
from simdsl.ir.symbols import NAN, TWO, swapped
from simdsl.ir.tree import Node, fold, parameters_of
from simdsl.proofs.common.setting import TooManyCases, foreign_part
from simdsl.proofs.goals import formula_of, value_in
from simdsl.proofs.numeric.slopes import new_letter
from simdsl.proofs.numeric.transforms import applied, cores, generic, outer
from simdsl.proofs.prover import Way, by
from simdsl.proofs.psd.pairs import Pairs
from simdsl.proofs.psd.roots import radicand


class Parts(Pairs):
    """`tree` is only a guess at the formula. Each rule asks for the identity that it needs."""

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        self.tree, whole = fold(goal.term, _unwrapped), formula_of(goal.term)
        self.own_setting = self.setting
        """That of the parts, which take no limits if the whole takes none."""
        if whole and whole.op is Op.DEFINED and whole.args[1] is NAN:
            self.tree, self.own_setting = whole.args[0], replace(self.setting, defined_only=True)
        self.letter = new_letter(goal, name="u")

    def term(self, tree: Node) -> Node:
        """The plain term for a part."""
        return self.own_setting.resolved(tree) if tree.is_vector else value_in(self.own_setting, tree)

    def seems_to_be(self, term: Node) -> bool:
        return self.seems(self.plain(eq(self.goal.term, term)))

    def of_letter(self, function: Node) -> dict[str, Node]:
        """A function of `S`, as the arguments of a rule."""
        return {"function": applied(function, self.letter), "letter": self.letter}

    def layers(self, form: Node | None = None) -> list[tuple[Node, Node]]:
        """Guesses at u and f with tree = f(u), from the outside in. The first is the tree itself."""
        form = form or generic(self.tree, self.setting)
        return [(core, outer(form, core, self.setting)) for core in cores(form)]

    def closed(self, plan: Callable[["Parts", list[Node]], Way]) -> Iterator[Way]:
        """Plans under hypotheses that pass from (x, y) to (y, x) and (x, x): none on the data, then all."""
        goal = self.goal
        term = value_in(self.setting, self.tree) if self.own_setting.defined_only else goal.term
        keep = [u for u in goal.given if u.reads <= {"n"}]
        if way := plan(Parts(Goal(goal.kind, (term,), tuple(keep), goal.domain)), keep):
            yield way if term is goal.term else by(logic.equals, None, way, old=goal.term, new=term)
        if len(keep) < len(goal.given) and self.seems(every(swapped(self.given), on_identical(self.given))):
            yield plan(self, list(goal.given))


def with_parts(offer: Callable[[Parts], Iterator[Way]]) -> Callable[[Goal], Iterator[Way]]:
    """As a tactic, for formulas without views."""

    @wraps(offer)
    def ways(goal: Goal) -> Iterator[Way]:
        with suppress(TooManyCases):  # A guessed form may have too many, where the formula has not.
            if not foreign_part([fold(tree, _unwrapped) for tree in goal.trees]):
                yield from offer(Parts(goal))

    return ways


def _unwrapped(node: Node, args: list[Node]) -> Node:
    if node.op is Op.VALUE:
        return formula_of(node) or node.value.tree
    return args[2] if node.op is Op.RARE else node.with_args(*args)


def squared(tree: Node, parts: Parts) -> Node:
    """A guess at the square in its simplest form, with roots undone."""
    if square := radicand(tree):
        return square
    if tree.op is Op.POW and not parameters_of(tree.args[1]):
        return tree.args[0] ** simplify(TWO * tree.args[1], parts.facts)
    if tree.op is Op.ABS:
        return squared(tree.args[0], parts)
    if tree.op in (Op.NUMBER, Op.NAN):
        return simplify(tree * tree, parts.facts)
    if tree.op in (Op.MUL, Op.DIV, Op.DEFINED):
        return tree.with_args(*(squared(arg, parts) for arg in tree.args))
    if tree.op is Op.IF:
        return tree.with_args(tree.args[0], *(squared(arg, parts) for arg in tree.args[1:]))
    return tree**2
