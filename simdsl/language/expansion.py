"""Text to a typed tree: what each name stands for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from simdsl.errors import FormulaError, did_you_mean
from simdsl.ir.constants import refuse_huge_powers
from simdsl.ir.dialects import Dialect
from simdsl.ir.ops import Op
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import N
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.language.calls import AVERAGES, BUILTINS
from simdsl.language.entry import Namespace
from simdsl.language.formula import Formula
from simdsl.language.glossary import reduces
from simdsl.language.instances import SHORTEST_NAME, EntryReader
from simdsl.language.operators import Factors
from simdsl.language.reach import Place
from simdsl.language.redefinitions import CIRCULAR, NamedPart, Redefinitions, written_with_at
from simdsl.language.requirements import needs_of, without_needs
from simdsl.language.scope import Scope
from simdsl.language.signs import unquoted
from simdsl.language.suggestions import hint_for
from simdsl.language.syntax import Syntax, parse
from simdsl.language.views import column_range, domains_of
from simdsl.language.words import (
    ALIASES,
    VALUES,
    VARIABLES,
    VEGAN_VARIABLES,
    canonical,
    is_greek,
    is_product_word,
)

_OF_ROWS = ("each", "at")
"""The calls whose later arguments may be terms in x or y."""
_ALSO_PARAMETERS = ("var", "std")
"""Functions whose names are common for the width of a kernel."""
_KEYWORDS = ("where", "if", "else", "and", "or", "not", "nan")


def expand(
    text: str,
    namespace: Namespace,
    values: Mapping[str, Node] | None = None,
    *,
    is_printed: bool = False,
    allows_unused: bool = False,
) -> Formula:
    """Read a formula, with these values for its parameters. Where a program printed it, u^2/3 divides.

    A name whose value is its own parameter stays free, whatever papers mean by it.
    """
    reader = _Reader(namespace, values or {}, is_printed)
    given = frozenset(filter(can_take_a_value, reader.values))
    syntax, scope = parse(text), reader.scope_for(text, Scope(given=given), reader.values)
    guarded = reader.read_with_values(syntax, scope)
    needs = needs_of(guarded)
    tree = without_needs(guarded) if needs else guarded
    with reader.at(syntax.span, scope):
        if reader.checked(tree).is_vector:
            raise FormulaError(
                "This has a value for each entry of x and y. Reduce them with sum, mean, max or min."
            )
        refuse_huge_powers(tree)
    reader.refuse_equation(syntax, tree, scope)
    for name in () if allows_unused else reader.values.keys() - reader.bound.keys():
        known = [*reader.bound, *reader.free]
        hint = did_you_mean(name, known) or (f" Its parameters are {', '.join(known)}." if known else "")
        raise FormulaError(f"The formula has no parameter '{name}'.{hint}")
    make_room_for(tree.depth)
    free = {name: reader.free[name] for name in parameters_of(tree) if name in reader.free}
    domains = frozenset(reader.domains | domains_of(tree) | {need.enclosing for need in needs})
    entry, kind = reader.entries.get(guarded), reader.kind_of(guarded)
    tree = Dialect.WRITTEN.verified(tree)
    ranges, is_plain = tuple(reader.ranges), scope.glossary.is_plain
    return Formula(text, tree, guarded, free, reader.bound, ranges, domains, entry, kind, is_plain)


def is_reserved(name: str) -> bool:
    """Whether the language has its own meaning for this name."""
    return name in BUILTINS or not can_take_a_value(name)


def can_take_a_value(name: str) -> bool:
    """A function's name can, where it is not called. So a new function takes no name from a parameter."""
    return not (name in VALUES or name in VARIABLES or name in _KEYWORDS or is_product_word(name))


class _Reader(EntryReader):
    def is_word(self, text: str, scope: Scope) -> bool:
        return is_reserved(text) or is_greek(text) or (len(text) >= SHORTEST_NAME and self.is_entry(text))

    def read_with_values(self, syntax: Syntax, scope: Scope) -> Node:
        """A value that takes the name of a count is as a `where` round the whole."""
        hidden = {name: VARIABLES[name] for name in self.values if name in VARIABLES and name not in "xy"}
        if not hidden:
            return self.read(syntax, scope)
        redefined = Redefinitions(hidden, lambda name: False)
        parts = {k: NamedPart(partial(self.bound.setdefault, k, self.values[k]), 1) for k in hidden}
        node = self.read(syntax, replace(scope, definitions=parts, redefinitions=(redefined,)))
        clash = redefined.clash(())
        if clash and clash.redefined in self.bound:
            new = {variable: self.values[name] for name, variable in hidden.items()}
            scope.fail(clash.both_readings(new, None), syntax.span)
        return node

    def named_factors(self, syntax: Syntax, scope: Scope) -> Factors:
        if syntax.kind == "where":
            return [(self._where(syntax, scope), syntax.span[0])]
        word, arguments = syntax.parts[0], syntax.parts[1:-1]
        if syntax.kind == "name":
            return self._word(word, scope)
        if node := self.paper_call(word, arguments, scope):
            return [(node, word.span[0])]
        if word.text in ALIASES and not (scope.hides(word.text) or self.is_entry(word.text)):
            word = word._replace(text=ALIASES[word.text])
        if not self._multiplies(word, scope):
            return [(self._call(word, arguments, scope), word.span[0])]
        if len(arguments) != 1 or arguments[0].kind == "binding":
            raise FormulaError(f"'{word.text}' is a value, not a function.")
        with self.at(word.span, scope):
            factors = self._word(word, scope)
        return [*factors, (self.read(arguments[0], scope), word.span[1])]

    def _where(self, syntax: Syntax, scope: Scope) -> Node:
        definitions = dict(scope.definitions)
        bindings: dict[str, Syntax] = {}
        for binding in syntax.parts[1:]:
            word = binding.parts[0]
            if bindings.setdefault(canonical(word.text), binding) is not binding:
                scope.fail(f"'{word.text}' is defined twice.", word.span)
        hidden = {name: scope.variables[name] for name in bindings if name in scope.variables}
        redefined = Redefinitions(hidden, lambda name: definitions[name].is_being_read)
        levels = (*scope.redefinitions, redefined) if hidden else scope.redefinitions
        inner = replace(scope, definitions=definitions, redefinitions=levels)
        for name, binding in bindings.items():
            definitions[name] = NamedPart(partial(self.read, binding.parts[1], inner), len(levels))
        try:
            node = self.read(syntax.parts[0], inner)
        except FormulaError as error:
            offer = error.cause == CIRCULAR and self._with_at(syntax.parts[0], bindings, hidden, scope)
            advice = f" To change a variable, write {offer}, or give this definition a fresh name."
            raise (FormulaError(CIRCULAR + advice, error.text, error.span) if offer else error) from None
        unused = [name for name in bindings if not definitions[name].used]
        if clash := redefined.clash(unused):
            before = {name: definition for name, definition in definitions.items() if name not in hidden}
            new = self._as_substitution(hidden, bindings, replace(scope, definitions=before))
            offer = self._with_at(syntax.parts[0], bindings, hidden, scope)
            scope.fail(clash.both_readings(new, offer), bindings[clash.redefined].span)
        # Unnoticed, a misspelt name would leave a default in force.
        for name in (name for name in unused if not redefined.completes_table(name, unused)):
            hint = did_you_mean(name, [*self.free, *self.bound])
            scope.fail(f"'{name}' is defined but never used.{hint}", bindings[name].parts[0].span)
        return node

    def _with_at(
        self, subject: Syntax, bindings: Mapping[str, Syntax], hidden: Mapping[str, Node], scope: Scope
    ) -> str | None:
        """The same `where` written with `at`, if that can be read."""
        if not hidden or scope.is_trial:
            return None
        texts = {name: scope.written(binding.parts[1].span) for name, binding in bindings.items()}
        text = written_with_at(scope.written(subject.span), texts, hidden)
        try:
            self.read(parse(text), replace(scope, text=text, is_trial=True))
        except FormulaError:
            return None
        return text

    def _as_substitution(
        self, hidden: Mapping[str, Node], bindings: Mapping[str, Syntax], scope: Scope
    ) -> dict[Node, Node]:
        """What the variables would become if all changed at once. Nothing, if that has no meaning."""
        try:
            return {old: self.read(bindings[name].parts[1], scope) for name, old in hidden.items()}
        except FormulaError:
            return {}

    def known(self, name: str, scope: Scope) -> Node | None:
        watching = scope.redefinitions
        if name in scope.definitions:
            part, place = scope.definitions[name], self.places[-1]
            with self.nested():
                node = part.value((place.kind, place.index) if scope.glossary.depends_on_place else None)
            watching = watching[part.level :]
        elif name in scope.variables or name in VALUES:
            node = scope.variables.get(name) or VALUES[name]
        elif name in scope.given:
            node = self.bound.setdefault(name, self.values[name])
        else:
            return None
        for redefinitions in watching:
            redefinitions.note(name, node, node, is_variable=name in scope.variables)
        return node

    def _word(self, word: Syntax, scope: Scope) -> Factors:
        name, start = canonical(word.text), word.span[0]
        if factors := self.paper_word(word, scope):
            return factors
        if node := self.known(name, scope):
            if node is parameter(name) and self.values.get(name) is node and not scope.entries:
                self.free.setdefault(name, word.span)
            return [(node, start)]
        if name.lower() == "nan":
            raise FormulaError("'nan' is not a value. Use defined(S, value), or the option undefined=.")
        if is_product_word(name):
            return self.spelt_out(word, list(name), scope)
        # A saved formula is read with no entries, and there a name that is not called is a parameter.
        is_function = name in BUILTINS and name not in _ALSO_PARAMETERS and word.kind != "PARAMETER"
        if is_function and self.namespace.names:
            raise FormulaError(f"'{name}' is a function. Write {BUILTINS[name].usage}.")
        if entry := self._entry(word, scope):
            return [(self._instance(entry, {}, word.span, scope), start)]
        self.refuse_as_parameter(word, scope)
        if scope.entries:
            hint = hint_for(name, self.namespace.names)
            raise FormulaError(f"'{name}' is not among the entry's parameters.{hint}")
        self.free.setdefault(name, word.span)
        return [(parameter(name), start)]

    def _multiplies(self, word: Syntax, scope: Scope) -> bool:
        name = canonical(word.text)
        if name in BUILTINS:
            return False
        is_value = scope.hides(name) or name in scope.variables or is_product_word(name)
        if is_value or self.is_factor(word, scope):
            return True
        return is_greek(name) and not self._entry(word, scope)

    def _call(self, word: Syntax, arguments: tuple[Syntax, ...], scope: Scope) -> Node:
        if builtin := BUILTINS.get(word.text):
            named = [part.kind == "binding" for part in arguments]
            if len(named) not in builtin.counts or named != [False] + [builtin.takes_names] * len(named[1:]):
                raise FormulaError(f"Wrong arguments for '{word.text}'. Write {builtin.usage}.")
            if word.text == "vegan":
                scope = replace(scope, variables=VARIABLES | VEGAN_VARIABLES)
            read = self._column if word.text in ("on", "requires") else self.read
            is_reduction = reduces(word.text, len(arguments))
            with self.placed(Place("call") if is_reduction else self.places[-1]):
                first = self.checked(self.read(arguments[0], scope))
            with self.placed(Place("call") if is_reduction or word.text in _OF_ROWS else self.places[-1]):
                if builtin.takes_names:
                    return self.checked(builtin.build(first, self._changes(arguments[1:], scope)))
                node = self.checked(builtin.build(first, *(read(part, scope) for part in arguments[1:])))
            for redefinitions in scope.redefinitions if word.text in AVERAGES else ():
                redefinitions.note(word.text, node, N)
            return node
        if entry := self._entry(word, scope):
            return self._instance(entry, self._arguments(entry, arguments, scope), word.span, scope)
        hint = hint_for(word.text, [*BUILTINS, *self.namespace.names])
        advice = hint if hint.endswith("?") else f"{hint} For a product, write {word.text}*(...)."
        raise FormulaError(f"There is no function '{word.text}'.{advice}", scope.text, word.span)

    def _changes(self, bindings: tuple[Syntax, ...], scope: Scope) -> dict[Node, Node]:
        changes: dict[Node, Node] = {}
        for word, formula in (binding.parts for binding in bindings):
            variable = VARIABLES.get(canonical(word.text))
            if variable is None and len(factors := self.paper_word(word, scope) or []) == 1:
                variable = factors[0][0]
            if variable is None or variable.op is not Op.VARIABLE or variable is N:
                scope.fail("Only the counts a, b, c and d, or x and y, can change.", word.span)
            if variable in changes:
                scope.fail(f"'{variable}' is given twice.", word.span)
            changes[variable] = self.checked(self.read(formula, scope))
        return changes

    def _column(self, syntax: Syntax, scope: Scope) -> Node:
        if syntax.kind == "columns":
            ends = (syntax.parts[0], syntax.parts[-1])
            with self.at(syntax.span, scope):
                return column_range(*(None if e.kind == "COLON" else self._column(e, scope) for e in ends))
        if syntax.kind != "text":
            return self.read(syntax, scope)
        return Node(Op.TEXT, value=unquoted(scope.written(syntax.span)))
