"""The text that is being read, and what its names stand for at one place in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from simdsl.errors import FormulaError, Span
from simdsl.ir.tree import Node
from simdsl.language.glossary import Glossary
from simdsl.language.redefinitions import NamedPart, Redefinitions
from simdsl.language.words import VARIABLES, VEGAN_VARIABLES


@dataclass(frozen=True)
class Scope:
    text: str = ""
    glossary: Glossary = field(default_factory=Glossary)
    definitions: Mapping[str, NamedPart] = field(default_factory=dict)
    given: frozenset[str] = frozenset()
    """The parameters to which the user gave a value. Inside an entry, these are out of sight."""
    variables: Mapping[str, Node] = field(default_factory=lambda: VARIABLES)
    entries: tuple[str, ...] = ()
    """The entries being expanded, outermost first."""
    origin: Span | None = None
    """Where the user's text calls the outermost of them."""
    redefinitions: tuple[Redefinitions, ...] = ()
    """One for each enclosing `where` that gives a variable's name to something else."""
    is_trial: bool = False
    """Whether the text is advice, read to see that it runs. Its own faults need none."""

    def hides(self, name: str) -> bool:
        """Whether the name has a value or a definition, and so none of the meanings that papers give it."""
        # vegan's N is the number of rows, so there it stays a parameter.
        is_vegan = self.variables is not VARIABLES and name in (*VEGAN_VARIABLES, "N")
        return name in self.given or name in self.definitions or is_vegan

    def noted(self, name: str, node: Node) -> Node:
        """The node, once each enclosing `where` knows that this name reads its variables."""
        for redefinitions in self.redefinitions:
            redefinitions.note(name, node, node, is_variable=True)
        return node

    def written(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def placed(self, error: FormulaError, span: Span) -> FormulaError:
        return error if error.span else FormulaError(error.cause, self.text, span)

    def fail(self, cause: str, span: Span) -> NoReturn:
        raise FormulaError(cause, self.text, span)
