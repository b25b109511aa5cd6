"""Catalogue names: an entry's own text is read in a scope of its own, with its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from simdsl.errors import FormulaError, Span
from simdsl.ir.constants import approximate
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.symbols import NAN, ONE, ZERO
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.language.entry import Domain, Entry, Kind, Namespace
from simdsl.language.glossary import Glossary, glossary_of
from simdsl.language.paper_names import PaperReader
from simdsl.language.reach import Place
from simdsl.language.redefinitions import NamedPart
from simdsl.language.requirements import Need, requiring
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax, parse
from simdsl.language.words import canonical

SHORTEST_NAME = 3
"""Inside a formula, a shorter name is a parameter and no entry."""
# An entry may choose its form by the value of a parameter.
_CHOSEN_ARMS = Rules((Op.IF, lambda node: {ONE: node.args[1], ZERO: node.args[2]}.get(node.args[0])))


class EntryReader(PaperReader):
    def __init__(self, namespace: Namespace, values: Mapping[str, Node], is_printed: bool = False) -> None:
        super().__init__(is_printed)
        self.namespace, self.values = namespace, values
        self.bound: dict[str, Node] = {}
        self.free: dict[str, Span] = {}
        self.ranges: dict[Node, None] = {}
        self.domains: set[Domain] = set()
        self.entries: dict[Node, Entry] = {}
        self._expanded: dict[tuple[str, tuple[Node, ...]], Node] = {}

    def kind_of(self, tree: Node) -> Kind | None:
        while not (entry := self.entries.get(tree)):
            if tree.op not in (Op.DEFINED, Op.REQUIRES) and (
                tree.op is not Op.VIEW or tree.value.name in ("itself", "at")
            ):
                return None
            tree = tree.args[0]
        return None if entry.kind == "transfer" else entry.kind

    def scope_for(self, text: str, outer: Scope, hidden: Iterable[str]) -> Scope:
        """A saved formula is read with no entries, and there the names of papers are parameters."""
        glossary = glossary_of(text, frozenset(hidden)) if self.namespace.names else Glossary(is_read=False)
        return replace(outer, text=text, glossary=glossary)

    def is_entry(self, name: str) -> bool:
        return name.lower() in self.namespace.names

    def _entry(self, word: Syntax, scope: Scope) -> Entry | None:
        key = word.text.lower()
        if not key.isascii() or (len(key) < SHORTEST_NAME and scope.text.strip().lower() != key):
            return None
        if key in self.namespace.ambiguous:
            meanings = ", ".join(self.namespace.ambiguous[key])
            raise FormulaError(
                f"'{word.text}' means different measures to different authors. Choose from {meanings}."
            )
        return self.namespace.names.get(key)

    def _arguments(self, entry: Entry, arguments: tuple[Syntax, ...], scope: Scope) -> dict[str, Node]:
        names = [canonical(row.name) for row in entry.parameters]
        usage = f"Write {entry.name}({', '.join(names)})." if names else f"'{entry.name}' has no parameters."
        given: dict[str, Node] = {}
        for place, argument in enumerate(arguments):
            if argument.kind == "binding":
                name, formula = canonical(argument.parts[0].text), argument.parts[1]
                if name not in names or name in given:
                    fault = "is given twice" if name in given else "is not a parameter"
                    scope.fail(f"'{name}' {fault}. {usage}", argument.span)
            elif place >= len(names):
                scope.fail(f"Too many arguments. {usage}", argument.span)
            elif place and arguments[place - 1].kind == "binding":
                scope.fail("An argument without a name cannot follow one with a name.", argument.span)
            else:
                name, formula = names[place], argument
            given[name] = self.read(formula, scope)
        return given

    def _instance(self, entry: Entry, given: dict[str, Node], span: Span, scope: Scope) -> Node:
        if entry.name in scope.entries:
            raise FormulaError(f"The entry '{entry.name}' is defined in terms of itself.")
        definitions: dict[str, NamedPart] = {}
        inner = Scope(
            definitions=definitions, entries=(*scope.entries, entry.name), origin=scope.origin or span
        )
        stand_ins: dict[str, Node] = {}
        for row in entry.parameters:
            name = canonical(row.name)
            if node := given.get(name) or self.known(name, scope):
                stand_ins[name] = parameter(name) if node.reads else node
            if node is None and row.default is not None:
                node = self._inside(entry, row.default, inner)
                if not scope.entries:
                    self.bound.setdefault(name, node)
            if node is None:
                node = parameter(name)
                self.free.setdefault(name, scope.origin or span)
            definitions[name] = NamedPart(lambda node=node: node)  # type: ignore[misc]
        key = entry.name, tuple(definition.value() for definition in definitions.values())
        if key not in self._expanded:
            self._expanded[key] = self._body(entry, inner)
        whole = self._expanded[key]
        self.entries[whole] = entry
        if scope.redefinitions:
            # Its arguments were read in the caller's scope, so they do see the new definitions.
            body = type(self)(self.namespace, {})._instance(entry, stand_ins, span, Scope())
            for redefinitions in scope.redefinitions:
                redefinitions.note(entry.name, whole, body)
        return whole

    def _body(self, entry: Entry, scope: Scope) -> Node:
        for text in (row.range for row in entry.parameters if row.range):
            condition = self._inside(entry, text, scope)
            if approximate(condition) == 0:
                raise FormulaError(f"'{entry.name}' needs {text}.")
            if parameters_of(condition) and not condition.reads:
                self.ranges[condition] = None
        node = self._inside(entry, entry.formula, scope)
        node = _CHOSEN_ARMS.rewrite(node) if entry.parameters else node
        node = Node(Op.DEFINED, node, NAN) if entry.undefined == "raise" else node
        if entry.domain is None:
            return node
        need = Need(entry.domain, entry.name)
        self.domains.add(need.enclosing)
        return requiring(node, need)

    def _inside(self, entry: Entry, text: str, scope: Scope) -> Node:
        """Read a text of an entry. Its faults are shown at the place that calls it."""
        try:
            with self.nested(), self.placed(Place()):
                return self.read(parse(text), self.scope_for(text, scope, scope.definitions))
        except FormulaError as error:
            if len(scope.entries) > 1:
                raise FormulaError(error.cause) from None
            raise FormulaError(f"In the entry {entry.name} = {text}: {error.cause}") from None
