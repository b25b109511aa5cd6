"""The size of a set that is made of the two objects: the sum of the counts of its Venn regions."""

from functools import reduce
from operator import and_, or_, xor

from simdsl.errors import FormulaError
from simdsl.ir.ops import Op
from simdsl.ir.size_limits import MAX_LEVELS, make_room_for
from simdsl.ir.symbols import ZERO, A, B, C, D, N, X
from simdsl.ir.tree import Node
from simdsl.language.prefixes import word_of
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax
from simdsl.language.typesetting import TOO_DEEP
from simdsl.language.words import canonical

Regions = frozenset[Node]

_ALL = frozenset({A, B, C, D})
_OPERATIONS = {"∩": and_, "∪": or_, "△": xor, "∖": frozenset.difference}
_WRAPPERS = ("group", "braces", "overline", "negation", "complement")


def first_operand(syntax: Syntax) -> Syntax:
    """It tells whether the whole is a set."""
    while True:
        if syntax.kind in _WRAPPERS:
            syntax = syntax.parts[1]
        elif syntax.kind in ("sum", "power", "primed", "conjunction", "disjunction"):
            syntax = syntax.parts[0]
        else:
            return syntax


def size_of(syntax: Syntax, scope: Scope) -> Node:
    regions = _regions(syntax, scope, 0)
    counts = [count for count in (A, B, C, D) if count in regions]
    return N if regions == _ALL else Node(Op.ADD, *counts) if counts[1:] else next(iter(counts), ZERO)


def _regions(syntax: Syntax, scope: Scope, level: int) -> Regions:
    def of(part: Syntax) -> Regions:
        return _regions(part, scope, level + (syntax.kind not in ("sets", "sum")))

    if level > MAX_LEVELS:
        scope.fail(TOO_DEEP, syntax.span)
    make_room_for(level)
    parts, name = syntax.parts, canonical(word_of(syntax))
    match syntax.kind:
        case "name" if vector := scope.glossary.sets.get(name.rstrip("'")):
            own = frozenset({A, B if vector is X else C})
            return _ALL - own if name.count("'") % 2 else own
        case "group" | "braces":
            return of(parts[1])
        case "overline" | "negation" | "complement":
            return _ALL - of(parts[1])
        case "primed" if len(parts[1].text) == 1:
            return _ALL - of(parts[0])
        case "power" if word_of(parts[1]) in ("c", "C"):
            return _ALL - of(parts[0])
        case "conjunction" | "disjunction":
            return reduce(and_ if syntax.kind == "conjunction" else or_, map(of, parts))
        case "sets":
            if len({sign.text for sign in parts[1::2]}) > 1 or any(part.kind == "sum" for part in parts):
                scope.fail("This has two readings, as A ∩ B ∪ C has. Add brackets.", syntax.span)
            return reduce(_OPERATIONS[parts[1].text], map(of, parts[::2]))
        case "sum" if all(sign.text != "+" for sign in parts[1::2]):
            if not scope.glossary.has_set_signs:
                cause = "This has two readings. Write |X ∖ Y| for a set's size, or ‖x - y‖ for a distance."
                scope.fail(cause, syntax.span)
            return reduce(_OPERATIONS["∖"], map(of, parts[::2]))
    sets = "X and Y, or A and B, or the two names in a leading S(U, V) ="
    raise FormulaError(f"Expected a set: {sets}, under ∩, ∪, ∖, △ and complement.", scope.text, syntax.span)
