"""A measure as a JSON file, which every later release can open.

The file does not lean on the catalogue or on the shape of our trees. `formula` is written out in the language
alone, and `views` has one record for each view in it, from left to right. docs/composing.md gives the format.
"""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simdsl.data.atomic import atomic_write
from simdsl.entries.library import Library, builtin
from simdsl.errors import DataError, FormulaError, SimdslError
from simdsl.ir.ops import Op
from simdsl.ir.rewriter import Rules
from simdsl.ir.tree import Node, parameters_of
from simdsl.language.arrays import Fit, Names
from simdsl.language.expansion import expand
from simdsl.language.fits import occurrences
from simdsl.language.views import SCALES
from simdsl.measures.definition import Definition, as_array, with_names_kept

FORMAT, VERSION = "simdsl measure", 1

Record = dict[str, Any]

_NO_ENTRIES = Library((), {})
# A file need not hold the brackets of (u*v)*w that its text has.
_FLAT = Rules(
    (
        (Op.ADD, Op.MUL),
        lambda node: node.with_args(*u.args, *node.args[1:]) if (u := node.args[0]).op is node.op else None,
    )
)
_NUMBERS = {name: {"centre", "spread"} for name in SCALES} | {
    "whitened": {"centre", "spread", "matrix"},
    "rescale": {"ends"},
}


def write_measure(measure: Definition, path: str | os.PathLike[str]) -> None:
    record = _record(measure)
    try:
        _measure(record)
    except FormulaError as error:
        raise FormulaError(f"The measure cannot be saved, as written out in full: {error.cause}") from None
    text = json.dumps(record, indent=1, default=_refuse_name)
    with atomic_write(path) as stream:
        stream.write(text.encode() + b"\n")


def read_measure(path: str | os.PathLike[str]) -> Definition:
    try:
        record = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not a saved measure, as it is not JSON: {error}") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise DataError(f"{path} is not a saved measure. For data, use sd.read; for an index, Index.load.")
    if record.get("version") != VERSION:
        version = record.get("version")
        raise DataError(f"{path} has format version {version}, and this simdsl reads {VERSION}. Upgrade it.")
    try:
        return _measure(record)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = error if isinstance(error, SimdslError) else f"{type(error).__name__}: {error}"
        raise DataError(f"The saved measure {path} is damaged. {cause}") from None


def _record(measure: Definition) -> Record:
    tree = with_names_kept(measure.text, measure.values, measure.library).guarded
    views = (node.value.name for node, _ in occurrences(tree))
    return {
        "format": FORMAT,
        "version": VERSION,
        "text": measure.text,
        "formula": str(tree),
        "kind": measure.stated_kind,
        "kind_confirmed": measure.is_kind_confirmed,
        "undefined": None if measure.undefined is None else str(measure.undefined),
        "parameters": {name: _value_record(value) for name, value in measure.values.items()},
        "views": [{"view": name} | _fit_record(fit) for name, fit in zip(views, measure.fits, strict=True)],
    }


def _value_record(value: Node) -> str | Record:
    if value.op is not Op.ARRAY:
        return str(value)
    numbers = value.value.numbers.astype(bool if value.value.is_mask else float)
    return {"numbers": numbers.tolist(), "columns": value.value.columns}


def _fit_record(fit: Fit | None) -> Record:
    if fit is None:
        return {}
    numbers = {name: array.tolist() for name, array in fit.numbers.items()}
    others = {name: value for name in ("levels", "text", "fingerprint") if (value := getattr(fit, name))}
    return {"width": fit.width, "columns": fit.columns} | numbers | others


def _refuse_name(name: object) -> Any:
    if isinstance(name, np.generic):
        return name.item()
    raise DataError(f"JSON cannot hold the column name {name!r}. Name the columns with text or numbers.")


def _measure(record: Record) -> Definition:
    """It keeps the author's text, unless this release's catalogue gives that another meaning."""
    values = {name: _value(name, value) for name, value in record["parameters"].items()}
    saved = expand(record["formula"], _NO_ENTRIES, is_printed=True)
    written = saved.tree
    if [node.value.name for node, _ in occurrences(written)] != [view["view"] for view in record["views"]]:
        raise DataError("Its views are not those of its formula.")
    used = {name: value for name, value in values.items() if name in parameters_of(written)}
    undefined = record["undefined"] if record["undefined"] in (None, "raise") else float(record["undefined"])
    fits = tuple(map(_fit, record["views"]))
    kind, is_implied = record["kind"], not record.get("kind_confirmed")
    # It is printed anew, as a file may hold u^2/3 for (u^2)/3, which the parser refuses from a user.
    formula = str(saved.guarded)
    for text, given in ((record["text"], values), (formula, used)):
        with suppress(FormulaError):
            reread = with_names_kept(text, given, builtin())
            if _FLAT.rewrite(expand(str(reread.tree), _NO_ENTRIES).tree) is _FLAT.rewrite(written):
                is_from_entry = is_implied and reread.entry and reread.entry.kind == kind
                return Definition(
                    text, given, None if is_from_entry else kind, undefined, None, fits, is_implied
                )
    return Definition(formula, used, kind, undefined, _NO_ENTRIES, fits, is_implied)


def _value(name: str, record: str | Record) -> Node:
    if isinstance(record, str):
        return expand(record, _NO_ENTRIES, is_printed=True).guarded
    if record["numbers"] == []:
        return Node(Op.ARRAY, value=as_array(name, record["columns"]))
    array = as_array(name, record["numbers"])
    return Node(Op.ARRAY, value=replace(array, columns=_names(record["columns"], len(array.numbers))))


def _fit(record: Record) -> Fit | None:
    if "width" not in record:
        return None
    width, name = record["width"], record["view"]
    numbers = {field: np.array(record[field], np.float64) for field in _NUMBERS.get(name, ())}
    levels, text = tuple(map(tuple, record.get("levels", ()))), tuple(record.get("text", ()))
    if not all(_invariants(name, width, numbers, levels, text)):
        raise DataError(f"The fitted values of {name}(...) do not belong together.")
    fingerprint = str(record["fingerprint"]) if record.get("fingerprint") else None
    return Fit(width, _names(record["columns"], width), numbers, levels, text, fingerprint)


def _invariants(name: str, width: Any, numbers: Record, levels: Any, text: Any) -> Iterator[bool]:
    shapes = {"centre": (width,), "spread": (width,), "matrix": (width, width), "ends": (2,)}
    yield width is None or (type(width) is int and width > 0)
    yield all(array.shape == shapes[field] and np.isfinite(array).all() for field, array in numbers.items())
    yield "spread" not in numbers or numbers["spread"].min() >= 0
    yield "ends" not in numbers or numbers["ends"][0] < numbers["ends"][1]
    yield len(levels) == (width if name == "nominal" else 0)
    yield all(isinstance(level, str | int | float) for column in levels for level in column)
    yield all(type(column) is int and 0 <= column < width for column in text)


def _names(names: list[Any] | None, width: int) -> Names:
    def name(item: Any) -> Hashable:
        return tuple(map(name, item)) if isinstance(item, list | tuple) else item

    if names is not None and len(names) != width:
        raise DataError(f"It has {len(names)} names for {width} columns.")
    return None if names is None else tuple(map(name, names))
