"""A formula as read: its tree, and what its names told us on the way."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from simdsl.errors import FormulaError, Span, did_you_mean
from simdsl.language.calls import BUILTINS
from simdsl.language.entry import Domain, Entry, Namespace
from simdsl.language.tree import Node
from simdsl.language.words import VALUES, is_letter


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node
    free: Mapping[str, Span]
    """The parameters without a value, and where each is first written."""
    bound: Mapping[str, Node]
    """The parameters that were given a value, or took an entry's default."""
    ranges: tuple[Node, ...]
    """The conditions that catalogue entries put on the free parameters."""
    domains: frozenset[Domain]
    """Those of the entries that it uses."""
    entry: Entry | None
    """The entry that the whole formula is, if any."""

    def require_values(self, namespace: Namespace) -> None:
        """Evaluation needs a value for every parameter."""
        for name in self.free:
            advice = f"Give it one with {name}=... in Python, or -p {name}=... on the command line."
            raise self._unknown(name, namespace, f"'{name}' has no value.", advice)

    def require_letters(self, namespace: Namespace, declared: Collection[str] = ()) -> None:
        """An analysis takes a free parameter only if it cannot be a misspelt name."""
        for name, (start, end) in self.free.items():
            from_entry = self.text[start:end].lower() in namespace.names.keys() - {name.lower()}
            if not (is_letter(name) or name in declared or from_entry):
                advice = f'If it is a free parameter, name it in assume=, as in "{name} > 0".'
                raise self._unknown(name, namespace, f"'{name}' is not a known name.", advice)

    def _unknown(self, name: str, namespace: Namespace, cause: str, advice: str) -> FormulaError:
        if len(name) < 3 and name.lower() in namespace.names:
            hint = f" Inside a formula, that measure is written {namespace.names[name.lower()].name}."
        elif name in ("J", "A", "B", "P"):
            hint = " J, A, B and P are counts only inside vegan(...)."
        else:
            words = [*namespace.names, *BUILTINS, *VALUES] if not is_letter(name) else []
            hint = did_you_mean(name, [*self.bound, *words])
        return FormulaError(f"{cause}{hint} {advice}", self.text, self.free[name])
