"""Measures made of measures.

A *template* is a tree over the slots U and V, such as 1/(1 + U). Its text, with each operand's own text in
its slot, is printed last. So the result keeps the names of entries and parameters, and can be bound anew.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import count
from math import nan
from typing import NamedTuple

from simdsl.entries.library import builtin
from simdsl.errors import FormulaError
from simdsl.ir.constants import approximate
from simdsl.ir.ops import Op
from simdsl.ir.printing import printed
from simdsl.ir.tree import INF, NAN, Node, fold, parameter, substitute
from simdsl.language.entry import Kind
from simdsl.language.syntax import parse
from simdsl.measures.definition import Definition, format_with_values, value_tree

U, V = _SLOTS = parameter("first operand"), parameter("second operand")

_OPPOSITE: dict[Kind | None, Kind] = {"similarity": "distance", "distance": "similarity"}
_SIGNS: dict[object, str] = {Op.MUL: "*", Op.DIV: "/", Op.POW: "^"}
_SHORTEST_NAME = 3
"""Inside a formula, a shorter name is a parameter and no entry."""


class _Level(IntEnum):
    """Of precedence."""

    LOOSE, SUM, TERM, ATOM = range(4)


class _Phrase(NamedTuple):
    text: str
    level: _Level

    def within(self, least: _Level) -> str:
        return self.text if self.level >= least else f"({self.text})"


def combined(template: Node, *operands: Definition, kind: Kind | None = None) -> Definition:
    """The kind is by default the one that the arithmetic keeps, if any."""
    libraries = {operand.library for operand in operands} - {builtin()}
    if len(libraries) > 1:
        raise FormulaError("These measures come from different libraries. Put their entries in one file.")
    values, inlined = _merged_values(operands)
    return Definition(
        _format(template, list(map(_as_operand, operands, inlined))),
        values,
        kind or _kind(template, dict(zip(_SLOTS, operands, strict=False))),
        nan if any(operand.allows_nan for operand in operands) else None,
        next(iter(libraries), None),
        tuple(fit for operand in operands for fit in operand.fits),
        is_kind_implied=True,
    )


def repeated(template: Node, operand: Definition, kind: Kind) -> Definition:
    """For a template that uses U several times. `where` names the operand, and each use has its own fits."""
    name = next(name for k in count() if (name := f"s{k or ''}") not in operand.parameters)
    text = _as_operand(operand, {}).text
    text = text if parse(text).kind == "signed" else f"({text})"
    text = f"{substitute(template, {U: parameter(name)})} where {name} = {text}"
    uses: int = fold(template, lambda node, below: 1 if node is U else sum(below))
    undefined = nan if operand.allows_nan else None
    return Definition(text, operand.values, kind, undefined, operand.library, operand.fits * uses)


def wrapped(template: Node, operand: Definition, kind: Kind | None) -> Definition:
    """Unlike `combined`, it leaves `undefined=` an option of the whole, and it drops the fits."""
    text = _format(template, [_phrase(_name_or_text(operand), operand)])
    return operand.changed(text=text, given_kind=kind, is_kind_implied=True, fits=())


def called(entry: Definition, arguments: Mapping[str, object]) -> Definition:
    """A measure that is the name of an entry, with these arguments written after it."""
    listed = ", ".join(f"{name}={value}" for name, value in arguments.items())
    return entry.changed(text=f"{_name_or_text(entry)}({listed})")


def _merged_values(operands: Sequence[Definition]) -> tuple[dict[str, Node], list[dict[str, Node]]]:
    """The values that stay parameters; and for each operand those to bind locally, to avoid name capture."""
    if len(operands) == 1:
        return dict(operands[0].values), [{}]
    values: dict[str, Node] = {}
    inlined = []
    for operand, other in (operands, operands[::-1]):
        elsewhere = {*other.parameters, *operand.library.names, *other.library.names}
        clashing = {
            k: v for k, v in operand.values.items() if k in elsewhere and other.values.get(k) is not v
        }
        values |= {name: value for name, value in operand.values.items() if name not in clashing}
        for name, value in clashing.items():
            if value.op is Op.ARRAY:  # It has no text, so it takes a new name.
                taken = {*values, *operand.parameters, *elsewhere}
                new = next(new for k in count(1) if (new := f"w{k}") not in taken)
                values[new] = clashing[name] = value_tree(new, value, operand.library)
        inlined.append(clashing)
    return values, inlined


def _name_or_text(measure: Definition) -> str:
    text, entry = measure.text.strip(), measure.formula.entry
    if not entry or len(text) >= _SHORTEST_NAME:
        return text
    long_names = (name for name in (entry.name, *entry.aliases) if len(name) >= _SHORTEST_NAME)
    return next(long_names, f"({entry.formula})")


def _as_operand(measure: Definition, inlined: Mapping[str, Node]) -> _Phrase:
    """Its text, with `undefined=` written as defined(...), as that must not reach the other operand."""
    phrase = _phrase(format_with_values(_name_or_text(measure), inlined), measure)
    if measure.undefined is None or measure.allows_nan:
        return phrase
    fill = measure.tree.args[1]
    arguments = phrase.text if fill is NAN else f"{phrase.within(_Level.TERM)}, {fill}"
    return _phrase(f"defined({arguments})", measure)


def _phrase(text: str, measure: Definition) -> _Phrase:
    match parse(text).kind:
        case "number" | "group":
            return _Phrase(text, _Level.ATOM)
        case "name" | "call" if measure.formula.entry:  # Others can be products, as `ab` and `a(b + c)` are.
            return _Phrase(text, _Level.ATOM)
        case "name" | "call" | "power" | "product" | "term":
            return _Phrase(text, _Level.TERM)
        case "sum":
            return _Phrase(text, _Level.SUM)
    return _Phrase(text, _Level.LOOSE)


def _format(template: Node, operands: Sequence[_Phrase]) -> str:
    """It brackets more than a tree's own print does, so that each operand is read back as one subtree."""

    def phrase(node: Node) -> _Phrase:
        if node in _SLOTS:
            return operands[_SLOTS.index(node)]
        if node.op is Op.ADD:
            left, right = node.args
            sign, right = ("-", right.args[0]) if right.op is Op.NEG else ("+", right)
            text = f"{phrase(left).within(_Level.SUM)} {sign} {phrase(right).within(_Level.TERM)}"
            return _Phrase(text, _Level.SUM)
        if not node.args or node is -INF:
            return _Phrase(str(node), _Level.LOOSE if node.args else _Level.ATOM)
        args = list(map(phrase, node.args))
        if node.op in _SIGNS:
            return _Phrase(_SIGNS[node.op].join(arg.within(_Level.ATOM) for arg in args), _Level.TERM)
        if node.op is Op.NEG:
            return _Phrase(f"-({args[0].text})", _Level.LOOSE)
        # Where more arguments may follow, `where` would take the commas for its own.
        is_bare = node.op is Op.ABS
        texts = (text if is_bare or parse(text).kind != "where" else f"({text})" for text, _ in args)
        return _Phrase(printed(node, [(text, 0) for text in texts])[0], _Level.TERM)

    return phrase(template).text


def _kind(node: Node, operands: Mapping[Node, Definition]) -> Kind | None:
    """The direction, where arithmetic keeps a stated one."""
    if node in operands:
        return operands[node].stated_kind
    kinds = [_kind(arg, operands) for arg in node.args]
    if node.op is Op.NEG:
        return _OPPOSITE.get(kinds[0])
    if node.op not in (Op.ADD, Op.MUL, Op.DIV) or not any(kinds):
        return None
    trees = {slot: operand.tree for slot, operand in operands.items()}
    left, right = (approximate(substitute(arg, trees)) for arg in node.args)
    if node.op is Op.ADD:
        if right is not None or kinds[0] == kinds[1]:
            return kinds[0]
        return None if left is None else kinds[1]
    kind, factor = (kinds[1], left) if node.op is Op.MUL and left else (kinds[0], right)
    return None if not factor else kind if factor > 0 else _OPPOSITE.get(kind)
