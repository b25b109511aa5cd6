"""A counterexample as Python to paste."""

from collections.abc import Mapping
from keyword import iskeyword
from math import isfinite

from simdsl.checker.example import CELLS, Example
from simdsl.entries.library import builtin
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, number
from simdsl.measures.definition import Definition

_LONGEST_BUILT = 10**6
_ONLY_EXACT = "# Float64 rounds this failure away. It is one of the exact values."


def pasteable(example: Example, measures: Mapping[str, Definition], *, on_bits: bool) -> tuple[str, ...]:
    """The last line gives each measure on each pair that the failure turns on."""
    lines = [] if example.shows_in_floats else [_ONLY_EXACT]
    names = example.names
    has_views = any(measure.is_composed for measure in measures.values())
    if on_bits and example.length > _LONGEST_BUILT and not has_views:
        tables = (example.entries(pair) for pair in example.pairs)
        calls = [
            f".from_counts({', '.join(str(table[cell]) for cell in CELLS.values())})" for table in tables
        ]
    else:
        lines += example.assignments()
        calls = [f"({names[i]}, {names[j]})" for i, j in example.pairs]
        if len(calls) == len(names) ** 2 > 1:
            calls = [f".pairwise([{', '.join(names)}])"]
    lines += [f"{name} = {_constructor(measure, example)}" for name, measure in measures.items()]
    return (*lines, ", ".join(name + call for name in measures for call in calls))


def _constructor(measure: Definition, example: Example) -> str:
    values = {
        name: number(value) for name, value in example.parameters.items() if name in measure.formula.free
    }
    if measure.library is builtin():
        text, values = measure.text, {**measure.values, **values}
    else:
        text = str(measure.formula.tree)  # The names of one's own entries are written out.
    keywords = {name: _literal(value) for name, value in values.items() if _is_keyword_argument(name)}
    others = {name: _literal(value) for name, value in values.items() if name not in keywords}
    arguments = [repr(text), *(f"{name}={value!r}" for name, value in keywords.items())]
    if (fill := measure.undefined) == "raise":
        arguments.append("undefined='raise'")
    elif fill is not None:
        arguments.append(f"undefined={fill}" if isfinite(fill) else f"undefined=float('{fill}')")
    return f"sd.measure({', '.join(arguments)})" + (f".bind(**{others})" if others else "")


def _literal(value: Node) -> int | str:
    """Text keeps a fraction exact."""
    return int(value.value) if value.op is Op.NUMBER and value.value.denominator == 1 else str(value)


def _is_keyword_argument(name: str) -> bool:
    is_option = name in ("kind", "undefined", "library")
    return name.isascii() and name.isidentifier() and not (iskeyword(name) or is_option)
