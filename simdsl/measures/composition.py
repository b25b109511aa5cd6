"""Measures made of measures.

A *template* is a tree over the slots U and V, such as 1/(1 + U). Its text, with each operand's own text in
its slot, is printed last. So the result keeps the names of entries and parameters, and can be bound anew.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from math import nan

from simdsl.entries.library import builtin
from simdsl.errors import FormulaError
from simdsl.ir.constants import approximate
from simdsl.ir.ops import COMPARISONS, Op
from simdsl.ir.symbols import NAN
from simdsl.ir.tree import Node, fold, parameter, substitute, walk
from simdsl.language.entry import Kind
from simdsl.language.instances import SHORTEST_NAME
from simdsl.language.syntax import parse
from simdsl.language.words import VARIABLES
from simdsl.measures.definition import Definition, format_with_values, value_tree

U, V = _SLOTS = parameter("{0}"), parameter("{1}")

_OPPOSITE: dict[Kind | None, Kind] = {"similarity": "distance", "distance": "similarity"}
_TERMS = ("number", "group", "name", "call", "power", "product", "term")
"""The kinds of syntax that bind more tightly than a sum."""


def combined(template: Node, *operands: Definition, kind: Kind | None = None) -> Definition:
    """The kind is by default the one that the arithmetic keeps, if any."""
    operands = tuple(operand.in_plain_words() for operand in operands)
    libraries = {operand.library for operand in operands} - {builtin()}
    if len(libraries) > 1:
        raise FormulaError("These measures come from different libraries. Put their entries in one file.")
    values, inlined = _merged_values(operands)
    return Definition(
        _format(template, operands, map(_as_operand, operands, inlined)),
        values,
        kind or _kind(template, dict(zip(_SLOTS, operands, strict=False))),
        nan if any(operand.allows_nan for operand in operands) else None,
        next(iter(libraries), None),
        tuple(fit for operand in operands for fit in operand.fits),
        is_kind_implied=True,
    )


def repeated(template: Node, operand: Definition, kind: Kind) -> Definition:
    """For a template that uses U several times. `where` names the operand, and each use has its own fits."""
    operand = operand.in_plain_words()
    name = next(name for k in count() if (name := f"s{k or ''}") not in operand.parameters)
    text = _as_operand(operand, {})
    text = text if parse(text).kind == "signed" else f"({text})"
    text = f"{substitute(template, {U: parameter(name)})} where {name} = {text}"
    uses: int = fold(template, lambda node, below: 1 if node is U else sum(below))
    undefined = nan if operand.allows_nan else None
    return Definition(text, operand.values, kind, undefined, operand.library, operand.fits * uses)


def wrapped(template: Node, operand: Definition, kind: Kind | None) -> Definition:
    """Unlike `combined`, it leaves `undefined=` an option of the whole, and it drops the fits."""
    operand = operand.in_plain_words()
    text = _format(template, [operand], [_name_or_text(operand)])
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
        elsewhere.update(VARIABLES if other.tree.reads else ())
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
    if not entry or len(text) >= SHORTEST_NAME:
        return text
    long_names = (name for name in (entry.name, *entry.aliases) if len(name) >= SHORTEST_NAME)
    return next(long_names, f"({entry.formula})")


def _as_operand(measure: Definition, inlined: Mapping[str, Node]) -> str:
    """Its text, with `undefined=` written as defined(...), as that must not reach the other operand."""
    text = format_with_values(_name_or_text(measure), inlined)
    if measure.undefined is None or measure.allows_nan:
        return text
    if (fill := measure.tree.args[1]) is NAN:
        return f"defined({text})"
    return f"defined({text}, {fill})" if parse(text).kind in _TERMS else f"defined(({text}), {fill})"


def _format(template: Node, operands: Sequence[Definition], texts: Iterable[str]) -> str:
    """It brackets more than a tree's own print does, so that each operand is read back as one subtree."""
    parents = {arg: node for node in walk(template) for arg in node.args}

    def in_slot(slot: Node, operand: Definition, text: str) -> str:
        syntax, parent = parse(text).kind, parents.get(slot)
        if parent is None or parent.op is Op.ABS:
            is_bare = True
        elif parent.op is Op.ADD:
            is_bare = syntax in _TERMS or (syntax == "sum" and slot is parent.args[0])
        elif parent.op in COMPARISONS:
            is_bare = syntax in (*_TERMS, "sum", "signed")
        elif parent.op is Op.NEG:
            is_bare = syntax in _TERMS and parent is not template
        elif parent.op in (Op.MUL, Op.DIV, Op.POW):
            # Other names and calls can be products, as `ab` and `a(b + c)` are.
            is_entry = syntax in ("name", "call") and operand.formula.entry is not None
            is_bare = is_entry or syntax in ("number", "group")
        else:  # More arguments may follow, and `where` would take their commas for its own.
            is_bare = syntax != "where"
        return text if is_bare else f"({text})"

    return str(template).format(*map(in_slot, _SLOTS, operands, texts))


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
