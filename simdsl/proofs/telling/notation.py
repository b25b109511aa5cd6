"""The terms of a proof as a reader sees them: formulas by name, and long terms defined once."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, filterfalse

from simdsl.checker.questions import Question
from simdsl.checker.values import TABLE, VECTORS, Run, values_in, written
from simdsl.entries.library import Library
from simdsl.errors import FormulaError
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.constants import rational_value
from simdsl.ir.logic import eq
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import NAN, ONE, ZERO, X, Y
from simdsl.ir.tidying import tidied
from simdsl.ir.tree import Node, fold, number, parameter, substitute, walk
from simdsl.language.expansion import expand, is_reserved

Words = tuple[str | Node, ...]
"""Text with formulas in it."""

_REPEAT = "In a list, repeat(u, m) stands for m entries u."
_LONG, _VERY_LONG = 50, 160
"""In characters: a term gets a name if it is long and recurs, or is very long."""


def as_text(words: Words) -> str:
    return "".join(str(part).replace(" == ", " = ") for part in words)


def joined(parts: Sequence[Words], between: str, last: str = "") -> Words:
    signs = [between] * (len(parts) - 2) + [last or between]
    return tuple(chain(*parts[:1], *((sign, *part) for sign, part in zip(signs, parts[1:], strict=False))))


class Notation:
    """For one text, whose terms are all known at the start. Long ones are named after `letter`, if any."""

    def __init__(
        self, question: Question, lines: Iterable[Words], *, letter: str = "u", is_literal: bool = False
    ) -> None:
        trees = [part for words in lines for part in words if isinstance(part, Node)]
        values = values_in(*trees)
        formulas = list(dict.fromkeys(written(value)[0] for value in values))
        nodes = (node for tree in dict.fromkeys((*trees, *formulas)) for node in walk(tree))
        letters = dict.fromkeys(u for u in nodes if u.op in (Op.PARAMETER, Op.VARIABLE))
        self._taken = {*"Sabcdnxy", *(u.value for u in letters), *question.scope.positive}
        libraries = [library for _, library in question.sources]

        def is_unclear(letter: Node) -> bool:
            """A certificate's letter must not pass for a number, a word or another letter."""
            if letter.value in (question.free if letter.op is Op.PARAMETER else set("abcdnxy")):
                return False
            is_twin = letter.op is Op.VARIABLE and parameter(letter.value) in letters
            return (
                is_twin or is_word(letter.value) or not re.fullmatch(r"[A-Za-z]\w*'*", letter.value, re.ASCII)
            )

        def is_word(name: str) -> bool:
            return is_reserved(name) or (len(name) > 2 and any(name in library for library in libraries))

        self._letters = {
            u: self._fresh(filterfalse(is_word, _primed(u.value))) for u in letters if is_unclear(u)
        }
        self._entries, self._is_literal = _entries_in(question), is_literal
        self._definitions: dict[Node, Node] = {}
        self._texts = dict(zip(question.trees, question.names, strict=True))
        self._typed: dict[Node, str] = {}
        self._names = {formula: self._name(formula, formulas) for formula in formulas}
        self._shown = {tree: _tidy(fold(tree, self._display)) for tree in dict.fromkeys(trees)}
        if letter:
            self._abbreviate(letter, [self._shown[tree] for tree in trees])
        self._legend = list(dict.fromkeys(filter(None, map(self._explained, values[::-1]))))[:1]

    def __call__(self, words: Words) -> Words:
        return tuple(self._shown[part] if isinstance(part, Node) else part for part in words)

    @property
    def definitions(self) -> list[Words]:
        return [(eq(name, tree),) for name, tree in self._definitions.items()]

    @property
    def lettered(self) -> list[Words]:
        """Those of the definitions that a user does not know from the catalogue, as typed if they were."""
        names = sorted(self._definitions.keys() - map(_call, self._entries.values()), key=str)
        return [
            (u, f" = {self._typed[u]}") if u in self._typed else (eq(u, self._definitions[u]),) for u in names
        ]

    @property
    def legend(self) -> list[Words]:
        """How a named formula is written at another pair."""
        calls = {node.value for tree in self._shown.values() for node in walk(tree) if node.op is Op.CALL}
        return [*self._legend, *([(_REPEAT,)] if "repeat" in calls else [])]

    def _explained(self, value: Node) -> Words:
        formula, runs = written(value)
        if runs in (TABLE, VECTORS) or not _is_table(runs):
            return ()
        return _call(self._names[formula], *ENTRIES), " is its value at those counts."

    def _fresh(self, names: Iterable[str]) -> str:
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name

    def _name(self, formula: Node, formulas: Sequence[Node]) -> str:
        """S is never used, as a caller keeps it for the user's measure."""
        is_as_written = formula.op is Op.DEFINED and formula.args[1] is NAN
        if is_as_written and formula.args[0] not in formulas and not self._is_literal:
            formula = formula.args[0]  # The text says where formulas are taken as written.
        name = self._entries.get(formula) or self._fresh(chain("FGH", (f"F{k}" for k in count(1))))
        if formula in self._texts:
            self._typed[_call(name)] = " ".join(self._texts[formula].split())
        inner = {tree: _call(entry) for tree, entry in self._entries.items() if tree is not formula}
        named = substitute(formula, inner, lambda node: node in inner)
        for tree in (tree for tree in walk(formula) if tree in inner and inner[tree] in walk(named)):
            self._definitions.setdefault(inner[tree], _tidy(fold(tree, self._display)))
        self._definitions[_call(name)] = _tidy(fold(named, self._display))
        return name

    def _display(self, node: Node, args: list[Node]) -> Node:
        if node.op is Op.PARAMETER or (node.op is Op.VARIABLE and node.value not in set("abcdnxy")):
            return parameter(self._letters.get(node, node.value))
        if node.op is not Op.VALUE:
            return Node(Op.IF, *args) if node.op is Op.RARE else node.with_args(*args)
        formula, runs = written(node)
        name, shown = self._names[formula], [Run(*args[3 * k : 3 * k + 3]) for k in range(len(runs))]
        if runs in (TABLE, VECTORS):
            return _call(name)
        if _is_table(runs):
            return _call(name, *(run.times for run in shown))
        return _call(
            name, *(vector([run[side] for run in shown], [run.times for run in shown]) for side in (0, 1))
        )

    def _abbreviate(self, letter: str, trees: Sequence[Node]) -> None:
        nodes = dict.fromkeys(node for tree in dict.fromkeys(trees) for node in walk(tree))
        inside = Counter(arg for node in nodes for arg in node.args)
        uses, short = inside + Counter(trees), dict[Node, Node]()
        for node in nodes:
            short[node] = new = node.with_args(*(short[arg] for arg in node.args))
            longest = _LONG if uses[node] > 1 else _VERY_LONG
            is_term = node.op not in (*TRUTHS, Op.NEG, Op.CALL) or (uses[node] > 1 and new.size > _VERY_LONG)
            if is_term and (uses[node] > 1 or inside[node]) and new.size > 8 and len(str(new)) > longest:
                name = self._fresh(f"{letter}{k}" for k in count(1))
                short[node] = _call(name, *(v for v in (X, Y) if node.is_vector and v.value in node.reads))
                self._definitions[short[node]] = new
        self._shown = {tree: short[shown] for tree, shown in self._shown.items()}


def vector(entries: Sequence[Node], lengths: Sequence[Node]) -> Node:
    """As a list, in which `repeat(u, m)` stands for m entries u."""
    items: list[Node] = []
    for entry, times in zip(entries, lengths, strict=True):
        is_few = times.op is Op.NUMBER and times.value in range(4) and not entry.is_vector
        items += (
            [entry] * int(times.value)
            if is_few
            else [entry if times is ONE else _call("repeat", entry, times)]
        )
    return items[0] if len(items) == 1 and items[0].is_vector else Node(Op.CALL, *items, value="")


def _call(name: str, *args: Node) -> Node:
    return Node(Op.CALL, *args, value=name)


def _is_table(runs: Sequence[Run]) -> bool:
    return [run[:2] for run in runs] == list(ENTRIES.values())


def _primed(name: str) -> Iterator[str]:
    """For a letter that a prover made up."""
    stem = re.match("[A-Za-z]*", name)[0] or "t"  # type: ignore[index]
    return (stem + "'" * primes for primes in count())


def _entries_in(question: Question) -> dict[Node, str]:
    """The catalogue names that the user wrote, by their trees."""
    words = (
        (word, library) for text, library in question.sources for word in re.findall(r"[^\W\d]\w+", text)
    )
    return {tree: word for word, library in words if word in library and (tree := _tree_of(word, library))}


@lru_cache(maxsize=256)
def _tree_of(name: str, library: Library) -> Node | None:
    with suppress(FormulaError):
        return tree if (tree := expand(name, library).tree).args else None
    return None


def _constant(node: Node) -> Node | None:
    """Written out over 0/1 entries, a sum holds much arithmetic on 0 and 1."""
    return None if (value := rational_value(node)) is None else number(value)


def _share(node: Node) -> Node | None:
    """A run of no positions adds 0 anyway, if its term is a number."""
    test, then, otherwise = node.args
    if (truth := rational_value(test)) is not None:
        return then if truth else otherwise
    if test.op is not Op.EQ or test.args[1] is not ZERO or then is not ZERO:
        return None
    *times, last = otherwise.args if otherwise.op is Op.MUL else (None, otherwise)
    if times == [test.args[0]] and last.op is Op.NUMBER:
        return otherwise if last.value else ZERO
    return None


_RULES = Rules(((Op.ADD, Op.MUL, Op.NEG, Op.ABS, Op.POW, Op.MIN, Op.MAX), _constant), (Op.IF, _share))


def _tidy(tree: Node) -> Node:
    return tidied(_RULES.rewrite(tree))
