"""A formula as read: its tree, and what its names told us on the way."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from simdsl.errors import FormulaError, Span, did_you_mean
from simdsl.ir.tree import Node
from simdsl.language.calls import BUILTINS
from simdsl.language.entry import Domain, Entry, Kind, Namespace
from simdsl.language.requirements import Need, needs_of
from simdsl.language.suggestions import hint_for
from simdsl.language.views import PROFILES, view_names
from simdsl.language.words import VALUES, is_letter


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node
    guarded: Node
    """The tree with `requires` round each part that takes only some data. Later stages never meet it."""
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
    kind: Kind | None
    """That of the entry that it is, also under views and `defined`."""
    is_plain: bool
    """Whether its text is free of paper notation, and so keeps its meaning inside a longer text."""

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        """Their views have no fits."""
        return needs_of(self.guarded)

    @property
    def narrower(self) -> frozenset[str]:
        """What the rows must be beyond non-negative: proportions, counts, or amounts that have a total."""
        unchanged = (need for need in self.needs if all(view.name == "presence" for view in need.views))
        amounts = ["amounts"] if PROFILES & view_names(self.tree) else []
        return frozenset([*amounts, *(need.domain for need in unchanged if need.domain != need.enclosing)])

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
        elif is_letter(name):
            hint = did_you_mean(name, self.bound)
        else:
            hint = self._nearest(name, [*namespace.names, *namespace.ambiguous])
        return FormulaError(f"{cause}{hint} {advice}", self.text, self.free[name])

    def _nearest(self, name: str, measures: list[str]) -> str:
        """The name may be cut short, or go on, as in "Bray-Curtis" and "simple matching"."""
        phrase = re.split(r"[^\w\s–-]", self.text[self.free[name][0] :])[0]
        joined = re.sub(r"[\s–-]+", "_", phrase.strip())
        known = [other for other in (*self.bound, *measures, *BUILTINS, *VALUES) if other != name]
        goes_on = any(measure.startswith(f"{name.lower()}_") for measure in measures)
        return (goes_on and hint_for(joined, known)) or hint_for(name, known)
