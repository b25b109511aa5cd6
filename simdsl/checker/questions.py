"""A question as a certificate writes it, and the goals for each thing that it may assert in answer."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from simdsl.checker.budget import require
from simdsl.checker.claims import Claims, goal_in
from simdsl.checker.goals import Goal
from simdsl.checker.parts import taken
from simdsl.entries.library import Library, builtin, extended
from simdsl.entries.property_rows import primed, stated
from simdsl.ir.logic import conjuncts, eq, finite, gt, implies, no, sides, unknown_number
from simdsl.ir.ops import TRUTHS, Op
from simdsl.ir.symbols import INF, NAN, ONE, A, B, C
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, variable, walk
from simdsl.language.arrays import Fit
from simdsl.language.assumptions import assumed_for, read_assumption
from simdsl.language.elsewhere import put_in
from simdsl.language.expansion import expand
from simdsl.language.fits import with_fits
from simdsl.language.formula import Formula
from simdsl.language.requirements import without_needs

SCORE, SIZE = variable("s"), variable("size")
"""In a link: the value of the first formula, and the number of ones in the fixed object."""
GAP = unknown_number("epsilon")


class Question:
    def __init__(self, header: Mapping[str, Any]) -> None:
        self.kind, self.fixed, records = header["question"], header.get("fixed"), header["formulas"]
        counts = {"prove": 1, "check": 1, "range": 1, "equivalent": 2}
        require(counts.get(self.kind) == len(records), "Its question is unknown, or lacks a formula.")
        require(self.fixed in (None, *("xy" if self.kind == "equivalent" else "")), "It cannot fix that.")
        require(("property" in header) == (self.kind == "check"), "Only a check names a property.")
        libraries = [_library(record.get("library", {})) for record in records]
        formulas = list(map(_formula, records, libraries))
        self.sources = [(formula.text, u) for formula, u in zip(formulas, libraries, strict=True)]
        assumptions = [read_assumption(text, formulas, libraries[0]) for text in header.get("assume", ())]
        assumed = assumed_for(formulas, assumptions, header["domain"], header.get("defined_only", False))
        arrays = (u for record in records for u in record.get("values", {}).items() if _is_array(u[1]))
        weights = (_value(name, u).value for name, u in arrays if u.get("positive"))
        self.trees, guarded = list(map(self._tree, formulas, records)), map(_guarded, formulas, records)
        assumed = replace(assumed, taken=tuple(dict.fromkeys(u for tree in guarded for u in taken(tree))))
        self.assumed = self.scope = replace(assumed, positive=(*assumed.positive, *dict.fromkeys(weights)))
        self.names = list(map(_name, records))
        self.free = {name for u in (*self.trees, *self.assumed.all_conditions) for name in parameters_of(u)}
        self.claim = self.names[0]
        if self.kind == "equivalent":
            fixed = f" for each fixed {self.fixed}" if self.fixed else ""
            self.claim = f"{self.names[0]} and {self.names[1]} rank alike{fixed}"
        elif self.kind == "range":
            self.claim = f"the range of {self.names[0]}"
        elif self.kind == "check":
            libraries.append(_library(header.get("library", {})))
            self._read_property(header["property"], libraries[-1])
        larger = (library for library in libraries if library is not builtin())
        entries = (u for library in larger for u in library.values() if u.name not in builtin())
        self.own_entries = list(dict.fromkeys(entries))

    def _tree(self, formula: Formula, record: Mapping[str, Any]) -> Node:
        tree = without_needs(_guarded(formula, record))
        require(self.kind != "prove" or tree.op in (*TRUTHS, Op.NUMBER), "Its claim is no comparison.")
        if "undefined" not in record:
            return tree
        fill = NAN if record["undefined"] == "nan" else _value("undefined", record["undefined"])
        filled = sides(tree) if self.kind == "prove" else [tree]
        return substitute(tree, {u: Node(Op.DEFINED, u, fill) for u in filled}, lambda u: u in filled)

    def _read_property(self, name: str, library: Library) -> None:
        require(name in library.properties, f"There is no property {name!r:.40}.")
        self.row = row = library.properties[name]
        self.parts, self.letters, self.given = stated(row, library)
        self.renamed = primed(self.letters, self.free)
        self.scope = self.assumed.joined(self.given.bound(self.renamed))
        self.claim = f"{self.names[0]} {row.sentence}"
        if name not in builtin().properties:  # A sentence of one's own may say anything.
            self.claim += f" ({row.prover or ' and '.join(row.claim)})"

    def _parts(
        self, condition: Node, letters: Mapping[str, Node] | None = None, **changes: Any
    ) -> list[Goal]:
        """With values for the letters of its property, they are the parts to refute."""
        claims = Claims(replace(self.assumed, **changes), to_refute=letters is not None)
        if self.kind == "prove":
            parts = conjuncts(self.trees[0])
            return [claims.comparison(part, *parts).assuming(condition) for part in parts]
        if self.kind == "equivalent":
            kind = f"ranks for {self.fixed}" if self.fixed else "ranks"
            return [claims.goal(kind, *map(claims.value, self.trees)).assuming(condition)]
        values = dict(self.renamed)
        names = {values.get(u, u).value for u in map(parameter, self.letters)}
        require(letters is None or letters.keys() == names, "It must give values to its property's letters.")
        for old in map(parameter, self.letters if letters is not None else ()):
            values[old] = (letters or {})[values.get(old, old).value]
            is_whole = old.value not in self.row.whole or values[old].value % 1 == 0
            require(values[old].op is Op.NUMBER and is_whole, "A letter cannot have that value.")
        assumed = claims.assumed.joined(self.given.bound(values))
        is_of_matrices = self.row.prover in ("psd", "euclidean")
        mirrors = (assumed.domain != "binary" or is_of_matrices) and not self.given.pair_conditions
        claims = replace(claims, assumed=assumed, measure=self.trees[0], assumes_of_mirrors=mirrors)
        compared = (claims.comparison(put_in(part, values)) for part in self.parts)
        return [
            u.assuming(condition)
            for u in (claims.of_prover(self.row.prover) if self.row.prover else compared)
        ]

    def holds(self, condition: Node = ONE) -> Goal:
        return Goal("all", (), parts=tuple(self._parts(condition)))

    def holds_as_written(self) -> Goal:
        return Goal("all", (), parts=tuple(self._parts(ONE, defined_only=True)))

    def fails(self, letters: Mapping[str, Node], condition: Node = ONE) -> Goal:
        """For all values of the parameters, or all that break the condition."""
        return self._failing(self._parts(ONE, letters), ONE if condition is ONE else no(condition))

    def _failing(self, parts: list[Goal], condition: Node = ONE) -> Goal:
        of_parameters = replace(self.assumed, pair_conditions=(), narrower=frozenset(), taken=())
        return replace(goal_in(of_parameters, "fails"), domain=parts[0].domain, parts=tuple(parts)).assuming(
            condition
        )

    def reverses(self) -> Goal:
        [goal] = self._parts(ONE)
        return replace(goal, terms=(goal.terms[0], -goal.terms[1]))

    def links(self, link: Node, condition: Node = ONE) -> Goal:
        [goal] = self._parts(condition)
        first, second = goal.terms
        require("size" not in link.reads or self.fixed, "Only a fixed object has a size.")
        size = {"x": A + B, "y": A + C} if goal.domain == "binary" else {}
        require("size" not in link.reads or size, "Only vectors of 0 and 1 have a size.")
        linked = substitute(link, {SCORE: first, SIZE: size.get(self.fixed or "", NAN)})
        return goal.holds(implies(finite(first), eq(second, linked)))

    def bounds(self, side: int, end: Node, *, is_strict: bool = False) -> Goal:
        return Claims(self.assumed).bound(self.trees[0], side, end, is_strict=is_strict)

    def attains(self, side: int, end: Node) -> Goal:
        return self._failing([self.bounds(side, end, is_strict=True)])

    def approaches(self, side: int, end: Node) -> Goal:
        """Any better bound fails."""
        require(GAP.value not in self.assumed.positive, "A new letter is in use already.")
        self.bounds(side, end).require_new(GAP)
        if end is (INF if side > 0 else -INF):
            nearer = ONE / GAP if side > 0 else -ONE / GAP
        else:
            nearer = end - GAP if side > 0 else end + GAP
        return self._failing([self.bounds(side, nearer)], gt(GAP, 0))


def _library(tables: dict[str, Any]) -> Library:
    return extended(tables, "Its library") if tables else builtin()


def _formula(record: Mapping[str, Any], library: Library) -> Formula:
    values = {k: _value(k, u) for k, u in record.get("values", {}).items()}
    formula = _expanded(record["text"], library, tuple(values.items()))
    # The claim does not show an array, which could else take the place of a count or an entry.
    arrays = {values[k] for k, u in record.get("values", {}).items() if _is_array(u)}
    for node in walk(formula.guarded):
        numbers = node.args[:1] if node.op is Op.VIEW and not node.value.trees else node.args
        require(arrays.isdisjoint([formula.guarded, *numbers]), "What stands for a number is no array.")
    return formula


@lru_cache(maxsize=256)
def _expanded(text: str, library: Library, values: tuple[tuple[str, Node], ...]) -> Formula:
    return expand(text, library, dict(values))


def _guarded(formula: Formula, record: Mapping[str, Any]) -> Node:
    """Nothing is known of a fit, but which others are the same."""
    fits = [None if label is None else Fit(fingerprint=str(label)) for label in record.get("fits", ())]
    return with_fits(formula.guarded, fits)


def _is_array(value: object) -> bool:
    return isinstance(value, dict)


def _value(name: str, value: Any) -> Node:
    """Nothing is known of an array, but which others are the same, and whether its weights are positive."""
    if not _is_array(value):
        return expand(value, Library((), {}), is_printed=True).guarded
    if "columns" in value:
        return Node(Op.TEXT, value=f"{name}[{value['columns']}]")
    return parameter(f"{name}[{value['array']}]")


def _name(record: Mapping[str, Any]) -> str:
    options = {k: _value(k, u) for k, u in record.get("values", {}).items() if not _is_array(u)}
    shown = [f"{k} = {u}" for k, u in options.items()]
    shown += [f"undefined = {record['undefined']}"] if "undefined" in record else []
    return f"{record['text']} with {', '.join(shown)}" if shown else str(record["text"])
