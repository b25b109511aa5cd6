"""What a checker had to take on trust, for a user."""

from dataclasses import dataclass, field

from simdsl.checker.certificate import Checked
from simdsl.language.assumptions import VECTORS
from simdsl.proofs.telling.notation import Notation, as_text, joined
from simdsl.proofs.telling.wording import stated


@dataclass(frozen=True)
class Hole:
    kind: str
    statement: str
    """The checker derives it from the hole's place in the proof."""
    problem: str = field(default="", repr=False)
    """The SMT-LIB problem that a solver found to have no solution, if one did."""

    def __str__(self) -> str:
        return f"({self.kind}) {self.statement}"


def holes_of(checked: Checked) -> tuple[Hole, ...]:
    holes = []
    for kind, goal, problem in checked.holes:
        notation = Notation(checked.question, [words := stated(goal)], letter="v", is_literal=True)
        where = (", where ", *joined(notation.definitions, ", ", " and ")) if notation.definitions else ()
        reads_pair = any(not tree.reads.isdisjoint("abcdnxy") for tree in goal.trees)
        opening = f"On {VECTORS[goal.domain]}, " if reads_pair else "For all values, "
        holes.append(Hole(kind, as_text((opening, *notation(words), *where, ".")), problem))
    return tuple(holes)
