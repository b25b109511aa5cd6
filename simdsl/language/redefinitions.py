"""What `where` defines. To redefine a count, n, x or y beside a name that reads it has two readings."""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple

from simdsl.errors import FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.symbols import COUNTS
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.requirements import without_needs

CIRCULAR = "This name is defined in terms of itself."
_LONGEST_QUOTED = 200


class NamedPart:
    """A name defined by `where`, read when first used so that definitions come in any order."""

    def __init__(self, read: Callable[[], Node], level: int = 0) -> None:
        self._read, self._nodes = read, dict[Hashable, Node]()
        self.used = self.is_being_read = False
        self.level = level
        """How many redefinitions were in force where it was written."""

    def value(self, place: Hashable = None) -> Node:
        """It is read once for each kind of place, as x·y is one thing in a sum and another outside."""
        if place not in self._nodes:
            if self.is_being_read:
                raise FormulaError(CIRCULAR)
            self.used = self.is_being_read = True
            self._nodes[place] = self._read()
            self.is_being_read = False
        return self._nodes[place]


class Clash(NamedTuple):
    redefined: str
    reader: str
    formula: Node
    """What the reader stands for."""
    is_variable: bool
    """Whether the reader is itself a count or a vector, as tp is beside a new a."""

    def both_readings(self, substitution: Mapping[Node, Node], with_at: str | None) -> str:
        old = without_needs(self.formula)
        new = without_needs(substitute(old, substitution))
        is_quotable = new is not old and new.size < _LONGEST_QUOTED and len(str(new)) < _LONGEST_QUOTED
        offer = f"write {with_at}, or " if with_at else ""
        return (
            f"This has two readings: {self.reader} could read the new {self.redefined} or the original one. "
            f"For the new, {offer}write {new if is_quotable else 'its formula'} in place of {self.reader}. "
            "For the original, give this definition a fresh name, or leave it out."
        )


def written_with_at(subject: str, definitions: Mapping[str, str], hidden: Collection[str]) -> str:
    """The text of `subject where definitions`, in which `at` makes those that hide a variable."""
    changes = ", ".join(f"{name}={text}" for name, text in definitions.items() if name in hidden)
    others = ", ".join(f"{name} = {text}" for name, text in definitions.items() if name not in hidden)
    return f"at({subject}, {changes})" + (f" where {others}" if others else "")


class Redefinitions:
    """Those of one `where`, and the names in its scope that read what they hide."""

    def __init__(self, hidden: Mapping[str, Node], is_being_read: Callable[[str], bool]) -> None:
        self._hidden, self._is_being_read = hidden, is_being_read
        self._clashes: dict[Clash, None] = {}

    def note(self, reader: str, formula: Node, sealed: Node, *, is_variable: bool = False) -> None:
        """`sealed` is the part of the reader's formula that no `where` reaches."""
        read = {node.value for node in walk(sealed) if node.op is Op.VARIABLE}
        if "n" in read and not read.isdisjoint(COUNTS):
            read.update(COUNTS)
        within = set(filter(self._is_being_read, self._hidden))
        for name, variable in self._hidden.items():
            # In `exp(-x) where x = dist`, the other reading would be circular.
            is_plain = name in within or (within and (is_variable or variable.is_vector))
            if variable.reads <= read and not is_plain:
                self._clashes[Clash(name, reader, formula, is_variable)] = None

    def clash(self, unused: Collection[str]) -> Clash | None:
        """Beside another notation, a name in use is a coefficient: `tp/(tp + a*fp) where a = 2`."""
        return next((c for c in self._clashes if not c.is_variable or c.redefined in unused), None)

    def completes_table(self, name: str, unused: Collection[str]) -> bool:
        """Whether it is one of several redefined counts, of which the formula uses others."""
        counts = {count for count, variable in self._hidden.items() if not variable.is_vector}
        return name in counts and not counts.issubset(unused)
