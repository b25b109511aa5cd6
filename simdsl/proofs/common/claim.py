"""The one type of claim: a relation between the values of formulas on pairs of a few vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from simdsl.ir.logic import defined, every, no
from simdsl.ir.tree import Node, substitute, variable
from simdsl.proofs.common.example import NAMES, Pair
from simdsl.proofs.common.setting import Setting

Fixed = Literal["x", "y"] | None
"""The object that two pairs share."""

XY, YX, XX, YY, XZ, YZ, ZT = (0, 1), (1, 0), (0, 0), (1, 1), (0, 2), (1, 2), (2, 3)


class Use(NamedTuple):
    """A formula as written, on two of the vectors."""

    tree: Node
    pair: Pair = XY
    name: str = "S"

    @property
    def symbol(self) -> Node:
        """What stands for its value in a relation."""
        first, second = (NAMES[place] if place < len(NAMES) else f"x{place + 1}" for place in self.pair)
        return variable(f"{self.name}({first}, {second})")


@dataclass(frozen=True)
class Claim:
    """That the relation holds for all vectors and parameters of a setting."""

    uses: tuple[Use, ...]
    relation: Node
    """Over the symbols of the uses, and the parameters."""
    story: str = ""
    """The sentence on a counterexample. It is formatted with the values of the uses, then of `margins`."""
    words: str = ""
    """The relation, if words say it better than its formula."""
    margins: tuple[Node, ...] = ()
    """Further quantities that the story shows."""
    applies: Node | None = None
    """Where this is false, nothing is claimed. By default it is that every use has a value."""
    assumed: tuple[Pair, ...] = ()
    """Overrides `pairs`, which are by default those of the uses."""
    conditions: tuple[Node, ...] = ()
    """What this claim alone assumes of the data, as the setting's `pair_conditions` are assumed by all."""
    weights: tuple[int, ...] = ()
    """One for each vector, if the relation is about a quadratic form."""

    def within(self, setting: Setting) -> Setting:
        if not self.conditions:
            return setting
        return replace(
            setting, pair_conditions=tuple(dict.fromkeys((*setting.pair_conditions, *self.conditions)))
        )

    @property
    def goal(self) -> str:
        return self.words or str(self.relation)

    @cached_property
    def symbols(self) -> list[Node]:
        return [use.symbol for use in self.uses]

    @property
    def trees(self) -> list[Node]:
        return list(dict.fromkeys(use.tree for use in self.uses))

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The pairs that the assumptions on the data apply to."""
        return self.assumed or tuple(dict.fromkeys(use.pair for use in self.uses))

    @property
    def vector_count(self) -> int:
        return 1 + max(max(use.pair) for use in self.uses)

    @cached_property
    def premise(self) -> Node:
        return self.applies or every(*map(defined, self.symbols))

    @property
    def failure(self) -> Node:
        """What is true of a counterexample."""
        return every(self.premise, no(self.relation))

    def bound(self, values: Mapping[Node, Node]) -> Self:
        """With these trees for some parameters."""
        uses = tuple(use._replace(tree=substitute(use.tree, values)) for use in self.uses)
        conditions = tuple(substitute(condition, values) for condition in self.conditions)
        return replace(self, uses=uses, relation=substitute(self.relation, values), conditions=conditions)

    def about(self, tree: Node, values: Sequence[Node]) -> Node:
        """A tree over the symbols, with these values for the uses."""
        return substitute(tree, dict(zip(self.symbols, values, strict=True)))
