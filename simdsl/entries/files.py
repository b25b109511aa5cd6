"""A TOML file of entries to checked records: one table an entry, with the fields of `Entry`."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from simdsl.errors import FormulaError, did_you_mean
from simdsl.language.entry import Entry, Parameter
from simdsl.language.expansion import is_reserved
from simdsl.language.requirements import ENTRY_DOMAINS
from simdsl.language.words import canonical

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


def read_entries(path: Path) -> list[Entry]:
    entries = []
    for name, table in read_toml(path).items():
        try:
            entries.append(_entry(name, table))
        except FormulaError as error:
            raise FormulaError(f"{path}, entry '{name}': {error}") from None
    return entries


def _entry(name: str, table: object) -> Entry:
    if not isinstance(table, dict):
        raise FormulaError(f'An entry is a table: write [{name}], and formula = "..." below it.')
    _check_fields(table, _ENTRY_FIELDS, required="formula")
    parameters = tuple(map(_parameter, table.get("parameters", ())))
    entry = Entry(name, **{**table, "parameters": parameters, "aliases": tuple(table.get("aliases", ()))})
    _check_names([name, *entry.aliases])
    _check_names([canonical(parameter.name) for parameter in parameters])
    if entry.kind == "transfer" and not parameters:
        raise FormulaError("A transfer function needs a parameter for the value that it transforms.")
    return entry


def _parameter(item: object) -> Parameter:
    table: dict[str, Any] = dict(item) if isinstance(item, dict) else {"name": item}
    if type(table.get("default")) in (int, float):
        table["default"] = repr(table["default"])
    _check_fields(table, _PARAMETER_FIELDS, required="name")
    if is_reserved(canonical(table["name"])):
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
