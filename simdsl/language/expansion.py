"""Text to a typed tree: what each name stands for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from simdsl.errors import FormulaError, Span, did_you_mean
from simdsl.language.calls import BUILTINS
from simdsl.language.constants import approximate, refuse_huge_powers
from simdsl.language.entry import Domain, Entry, Kind, Namespace
from simdsl.language.formula import Formula
from simdsl.language.limits import make_room_for
from simdsl.language.operators import Factors, OperatorReader
from simdsl.language.syntax import Syntax, parse
from simdsl.language.tree import NAN, Node, parameter, parameters_of
from simdsl.language.views import domains_of
from simdsl.language.words import VALUES, VARIABLES, VEGAN_VARIABLES, canonical, is_greek, is_product_word

_SHORTEST_NAME = 3


def expand(text: str, namespace: Namespace, values: Mapping[str, Node] | None = None) -> Formula:
    """Read a formula, with these values for its parameters."""
    reader = _Reader(namespace, values or {})
    syntax, scope = parse(text), _Scope(text, whole=text.strip())
    tree = reader.read(syntax, scope)
    with reader.at(syntax.span, scope):
        if reader.checked(tree).is_vector:
            raise FormulaError(
                "This has a value for each entry of x and y. Reduce them with sum, mean, max or min."
            )
        refuse_huge_powers(tree)
    for name in reader.values.keys() - reader.bound.keys():
        known = [*reader.bound, *reader.free]
        hint = did_you_mean(name, known) or (f" Its parameters are {', '.join(known)}." if known else "")
        raise FormulaError(f"The formula has no parameter '{name}'.{hint}")
    make_room_for(tree.depth)
    free = {name: reader.free[name] for name in parameters_of(tree) if name in reader.free}
    entry = reader.entries.get(tree)
    domains = frozenset(reader.domains | domains_of(tree))
    return Formula(text, tree, free, reader.bound, tuple(reader.ranges), domains, entry, reader.kind_of(tree))


def is_reserved(name: str) -> bool:
    """Whether the language has its own meaning for this name."""
    keywords = ("where", "if", "else", "and", "or", "not", "nan")
    return any(name in words for words in (BUILTINS, VALUES, VARIABLES, keywords)) or is_product_word(name)


class _Definition:
    """A name defined by `where`, read when first used so that definitions come in any order."""

    def __init__(self, read: Callable[[], Node]) -> None:
        self.read, self.node, self.used = read, None, False

    node: Node | None

    def value(self) -> Node:
        if self.node is None:
            if self.used:
                raise FormulaError("This name is defined in terms of itself.")
            self.used = True
            self.node = self.read()
        return self.node


@dataclass(frozen=True)
class _Scope:
    text: str
    whole: str
    definitions: Mapping[str, _Definition] = field(default_factory=dict)
    variables: Mapping[str, Node] = field(default_factory=lambda: VARIABLES)
    entries: tuple[str, ...] = ()
    """The entries being expanded, outermost first. Inside one, the user's values are out of sight."""
    origin: Span | None = None
    """Where the user's text calls the outermost of them."""


class _Reader(OperatorReader[_Scope]):
    def __init__(self, namespace: Namespace, values: Mapping[str, Node]) -> None:
        super().__init__()
        self.namespace, self.values = namespace, values
        self.bound: dict[str, Node] = {}
        self.free: dict[str, Span] = {}
        self.ranges: dict[Node, None] = {}
        self.domains: set[Domain] = set()
        self.entries: dict[Node, Entry] = {}
        self._expanded: dict[tuple[str, tuple[Node, ...]], Node] = {}

    def kind_of(self, tree: Node) -> Kind | None:
        while not (entry := self.entries.get(tree)):
            if not (tree.op == "defined" or (tree.op == "view" and tree.value.name != "itself")):
                return None
            tree = tree.args[0]
        return None if entry.kind == "transfer" else entry.kind

    def text_of(self, scope: _Scope) -> str:
        return scope.text

    def named_factors(self, syntax: Syntax, scope: _Scope) -> Factors:
        if syntax.kind == "where":
            return [(self._where(syntax, scope), syntax.span[0])]
        word, arguments = syntax.parts[0], syntax.parts[1:-1]
        if syntax.kind == "name":
            return self._word(word, scope)
        if not self._multiplies(word, scope):
            return [(self._call(word, arguments, scope), word.span[0])]
        if len(arguments) != 1 or arguments[0].kind == "binding":
            raise FormulaError(f"'{word.text}' is a value, not a function.")
        return [*self._word(word, scope), (self.read(arguments[0], scope), word.span[1])]

    def _where(self, syntax: Syntax, scope: _Scope) -> Node:
        definitions = dict(scope.definitions)
        inner = replace(scope, definitions=definitions)
        places: dict[str, Span] = {}
        for word, formula in (binding.parts for binding in syntax.parts[1:]):
            name = canonical(word.text)
            if name in places:
                self.fail(f"'{word.text}' is defined twice.", word.span, scope)
            places[name] = word.span
            definitions[name] = _Definition(partial(self.read, formula, inner))
        node = self.read(syntax.parts[0], inner)
        for name, span in places.items():
            # Unnoticed, a misspelt name would leave a default in force.
            if not definitions[name].used and name not in VARIABLES:
                hint = did_you_mean(name, [*self.free, *self.bound])
                self.fail(f"'{name}' is defined but never used.{hint}", span, scope)
        return node

    def _known(self, name: str, scope: _Scope) -> Node | None:
        if name in scope.definitions:
            with self.nested():
                return scope.definitions[name].value()
        if name in scope.variables or name in VALUES:
            return scope.variables.get(name) or VALUES[name]
        if name in self.values and not scope.entries and not is_reserved(name):
            return self.bound.setdefault(name, self.values[name])
        return None

    def _word(self, word: Syntax, scope: _Scope) -> Factors:
        name, start = canonical(word.text), word.span[0]
        if node := self._known(name, scope):
            return [(node, start)]
        if name.lower() == "nan":
            raise FormulaError("'nan' is not a value. Use defined(S, value), or the option undefined=.")
        if is_product_word(name):
            letters = (self._known(letter, scope) for letter in name)
            return [(node, start + i) for i, node in enumerate(letters) if node]
        if name in BUILTINS:
            raise FormulaError(f"'{name}' is a function. Write {BUILTINS[name].usage}.")
        if entry := self._entry(word, scope):
            return [(self._instance(entry, {}, word.span, scope), start)]
        if scope.entries:
            hint = did_you_mean(name, self.namespace.names)
            raise FormulaError(f"'{name}' is not among the entry's parameters.{hint}")
        self.free.setdefault(name, word.span)
        return [(parameter(name), start)]

    def _multiplies(self, word: Syntax, scope: _Scope) -> bool:
        name = canonical(word.text)
        if name in BUILTINS:
            return False
        given = name in scope.definitions or (name in self.values and not scope.entries)
        if given or name in scope.variables or is_product_word(name):
            return True
        return is_greek(name) and not self._entry(word, scope)

    def _entry(self, word: Syntax, scope: _Scope) -> Entry | None:
        key = word.text.lower()
        if not key.isascii() or (len(key) < _SHORTEST_NAME and scope.whole.lower() != key):
            return None
        if key in self.namespace.ambiguous:
            meanings = ", ".join(self.namespace.ambiguous[key])
            raise FormulaError(
                f"'{word.text}' means different measures to different authors. Choose from {meanings}."
            )
        return self.namespace.names.get(key)

    def _call(self, word: Syntax, arguments: tuple[Syntax, ...], scope: _Scope) -> Node:
        if builtin := BUILTINS.get(word.text):
            if len(arguments) not in builtin.counts or any(part.kind == "binding" for part in arguments):
                raise FormulaError(f"Wrong arguments for '{word.text}'. Write {builtin.usage}.")
            if word.text == "vegan":
                scope = replace(scope, variables=VARIABLES | VEGAN_VARIABLES)
            read = self._column if word.text == "on" else self.read
            first = self.checked(self.read(arguments[0], scope))
            return self.checked(builtin.build(first, *(read(part, scope) for part in arguments[1:])))
        if entry := self._entry(word, scope):
            return self._instance(entry, self._arguments(entry, arguments, scope), word.span, scope)
        hint = did_you_mean(word.text, [*BUILTINS, *self.namespace.names])
        advice = hint or f" For a product, write {word.text}*(...)."
        raise FormulaError(f"There is no function '{word.text}'.{advice}", scope.text, word.span)

    def _column(self, syntax: Syntax, scope: _Scope) -> Node:
        if syntax.kind != "text":
            return self.read(syntax, scope)
        return Node("text", value=scope.text[syntax.span[0] + 1 : syntax.span[1] - 1])

    def _arguments(self, entry: Entry, arguments: tuple[Syntax, ...], scope: _Scope) -> dict[str, Node]:
        names = [canonical(row.name) for row in entry.parameters]
        usage = f"Write {entry.name}({', '.join(names)})." if names else f"'{entry.name}' has no parameters."
        given: dict[str, Node] = {}
        for place, argument in enumerate(arguments):
            if argument.kind == "binding":
                name, formula = canonical(argument.parts[0].text), argument.parts[1]
                if name not in names or name in given:
                    fault = "is given twice" if name in given else "is not a parameter"
                    self.fail(f"'{name}' {fault}. {usage}", argument.span, scope)
            elif place >= len(names):
                self.fail(f"Too many arguments. {usage}", argument.span, scope)
            elif place and arguments[place - 1].kind == "binding":
                self.fail("An argument without a name cannot follow one with a name.", argument.span, scope)
            else:
                name, formula = names[place], argument
            given[name] = self.read(formula, scope)
        return given

    def _instance(self, entry: Entry, given: dict[str, Node], span: Span, scope: _Scope) -> Node:
        if entry.name in scope.entries:
            raise FormulaError(f"The entry '{entry.name}' is defined in terms of itself.")
        definitions: dict[str, _Definition] = {}
        inner = _Scope("", "", definitions, VARIABLES, (*scope.entries, entry.name), scope.origin or span)
        for row in entry.parameters:
            name = canonical(row.name)
            node = given.get(name) or self._known(name, scope)
            if node is None and row.default is not None:
                node = self._inside(entry, row.default, inner)
                if not scope.entries:
                    self.bound.setdefault(name, node)
            if node is None:
                node = parameter(name)
                self.free.setdefault(name, scope.origin or span)
            definitions[name] = _Definition(lambda node=node: node)  # type: ignore[misc]
        key = entry.name, tuple(definition.value() for definition in definitions.values())
        if key not in self._expanded:
            self._expanded[key] = self._body(entry, inner)
        self.entries[self._expanded[key]] = entry
        return self._expanded[key]

    def _body(self, entry: Entry, scope: _Scope) -> Node:
        for text in (row.range for row in entry.parameters if row.range):
            condition = self._inside(entry, text, scope)
            if approximate(condition) == 0:
                raise FormulaError(f"'{entry.name}' needs {text}.")
            if parameters_of(condition) and not condition.reads:
                self.ranges[condition] = None
        if entry.domain:
            self.domains.add(entry.domain)
        node = self._inside(entry, entry.formula, scope)
        return Node("defined", node, NAN) if entry.undefined == "raise" else node

    def _inside(self, entry: Entry, text: str, scope: _Scope) -> Node:
        """Read a text of an entry. Its faults are shown at the place that calls it."""
        try:
            with self.nested():
                return self.read(parse(text), replace(scope, text=text, whole=text.strip()))
        except FormulaError as error:
            if len(scope.entries) > 1:
                raise FormulaError(error.cause) from None
            raise FormulaError(f"In the entry {entry.name} = {text}: {error.cause}") from None
