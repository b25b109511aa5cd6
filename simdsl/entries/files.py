"""A TOML file to checked records. A table has the fields of `Entry`, or with a claim those of `Property`."""

import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from simdsl.entries.property_rows import ROOT, Property
from simdsl.errors import FormulaError, did_you_mean
from simdsl.language.entry import Entry, Parameter
from simdsl.language.expansion import can_take_a_value
from simdsl.language.requirements import ENTRY_DOMAINS
from simdsl.language.words import canonical

T = TypeVar("T")

_ENTRY_FIELDS: dict[str, type] = {
    "formula": str,
    "kind": str,
    "parameters": list,
    "aliases": list,
    "domain": str,
    "undefined": str,
    "origin": str,
    "note": str,
}
_PARAMETER_FIELDS: dict[str, type] = dict.fromkeys(Parameter._fields, str)
_LISTS = ("claim", "assume", "whole")
_PROPERTY_FIELDS: dict[str, type] = dict.fromkeys(_LISTS, list) | dict.fromkeys(
    ("prover", "kind", "sentence", "holds", "fails", "label", "heading"), str
)
_CHOICES = {
    "kind": ("similarity", "distance", "transfer"),
    "domain": ENTRY_DOMAINS,
    "undefined": ("raise",),
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FormulaError(f"Cannot read the library {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise FormulaError(f"The library {path} is not TOML in UTF-8: {error}") from None


def read_records(path: Path) -> tuple[list[Entry], list[Property]]:
    return records_in(read_toml(path), path)


def records_in(tables: dict[str, Any], path: object) -> tuple[list[Entry], list[Property]]:
    rows = {name: table for name, table in tables.items() if _is_property(table)}
    entries = {name: table for name, table in tables.items() if name not in rows}
    return _records(path, "entry", entries, _entry), _records(path, "property", rows, _property)


def table_of(record: Entry | Property) -> dict[str, Any]:
    """The converse, with only the fields that bear on what it means."""
    fields = ("formula", "kind", "aliases", "domain", "undefined", "claim", "prover", "assume", "whole")
    given = {field: value for field in fields if (value := getattr(record, field, None))}
    table = {field: list(value) if isinstance(value, tuple) else value for field, value in given.items()}
    if isinstance(record, Property):
        return table | {"sentence": record.sentence}
    return table | {"parameters": [{k: v for k, v in u._asdict().items() if v} for u in record.parameters]}


def _is_property(table: object) -> bool:
    if not isinstance(table, dict):
        return False
    own = table.keys() - _ENTRY_FIELDS.keys()
    return "claim" in own or ("formula" not in table and not own.isdisjoint(_PROPERTY_FIELDS))


def _records(path: object, noun: str, tables: dict[str, Any], record: Callable[[str, Any], T]) -> list[T]:
    records = []
    for name, table in tables.items():
        try:
            records.append(record(name, table))
        except FormulaError as error:
            raise FormulaError(f"{path}, {noun} '{name}': {error}") from None
    return records


def _entry(name: str, table: object) -> Entry:
    if not isinstance(table, dict):
        raise FormulaError(f'An entry is a table: write [{name}], and formula = "..." below it.')
    if table and all(map(_is_property, table.values())):
        raise FormulaError(f"A property is a table of its own. Write [{next(iter(table))}].")
    _check_fields(table, _ENTRY_FIELDS, required="formula")
    parameters = tuple(map(_parameter, table.get("parameters", ())))
    entry = Entry(name, **{**table, "parameters": parameters, "aliases": tuple(table.get("aliases", ()))})
    _check_names([name, *entry.aliases])
    _check_names([canonical(parameter.name) for parameter in parameters])
    if entry.kind == "transfer" and not parameters:
        raise FormulaError("A transfer function needs a parameter for the value that it transforms.")
    return entry


def _property(name: str, given: dict[str, Any]) -> Property:
    table = {key: [u] if key in _LISTS and isinstance(u, str) else u for key, u in given.items()}
    if "formula" in table:
        raise FormulaError("A table is an entry with a formula, or a property with a claim, but not both.")
    _check_fields(table, _PROPERTY_FIELDS, required="prover" if "prover" in table else "claim")
    _check_names([name])
    if name.startswith(ROOT):
        raise FormulaError(f"'{ROOT}' before a name asks about a square root. Choose another name.")
    if bool(table.get("claim")) == ("prover" in table):
        raise FormulaError("Give either one claim or more, or a prover.")
    if table.get("kind") == "transfer":
        raise FormulaError("'kind' must be 'similarity' or 'distance', not 'transfer'.")
    lists = {key: tuple(table.get(key, ())) for key in _LISTS}
    for key, items in lists.items():
        if not all(isinstance(item, str) for item in items):
            raise FormulaError(
                f"'{key}' must be text in quotes, or a list of such texts, not {given[key]!r}."
            )
    lists["whole"] = tuple(map(canonical, lists["whole"]))
    words = {"sentence": f"has the property {name}", "label": name.replace("_", " "), "heading": name}
    fields: dict[str, Any] = {**words, **table, **lists}
    return Property(name, **fields)


def _parameter(item: object) -> Parameter:
    table: dict[str, Any] = dict(item) if isinstance(item, dict) else {"name": item}
    if type(table.get("default")) in (int, float):
        table["default"] = repr(table["default"])
    _check_fields(table, _PARAMETER_FIELDS, required="name")
    if not can_take_a_value(canonical(table["name"])):
        raise FormulaError(
            f"A parameter cannot be called '{table['name']}', which is a word of the language."
        )
    return Parameter(**table)


def _check_fields(table: dict[str, Any], types: dict[str, type], required: str) -> None:
    for field, value in table.items():
        if field not in types:
            hint = did_you_mean(field, types) or f" The fields are {', '.join(types)}."
            raise FormulaError(f"There is no field '{field}'.{hint}")
        if not isinstance(value, types[field]):
            wanted = "a list in square brackets" if types[field] is list else "text in quotes"
            raise FormulaError(f"'{field}' must be {wanted}, not {value!r}.")
        if field in _CHOICES and value not in _CHOICES[field]:
            raise FormulaError(f"'{field}' must be {' or '.join(map(repr, _CHOICES[field]))}, not {value!r}.")
    if required not in table:
        raise FormulaError(f"The field '{required}' is missing.")


def _check_names(names: Collection[object]) -> None:
    for name in names:
        if not (isinstance(name, str) and name.isidentifier()):
            raise FormulaError(f"{name!r} is not a name: use a letter, then letters, digits and underscores.")
    if len(set(names)) < len(names):
        raise FormulaError(f"A name is repeated in {list(names)}.")
