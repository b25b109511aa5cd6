"""`simdsl list`."""

import sys
from dataclasses import asdict
from json import dumps
from typing import Annotated

from typer import Argument

from simdsl.cli.display import console
from simdsl.cli.options import Json, Library
from simdsl.errors import SimdslError, did_you_mean
from simdsl.language.entry import Entry


def list_entries(
    word: Annotated[
        str, Argument(metavar="WORD", help="Only entries with this in their names, kind, origin or note.")
    ] = "",
    *,
    json: Json = False,
    library: Library = None,
) -> None:
    """List the catalogue's measures. Given a name, show that entry in full."""
    from simdsl.entries.library import load_library

    catalogue, key = load_library(library), _folded(word)
    named = catalogue.names.get(key)
    meanings = catalogue.ambiguous.get(key, ())
    found = [entry for entry in catalogue.values() if entry.name in meanings or key in _searched(entry)]
    found.sort(
        key=lambda entry: (entry != named, key not in entry.name and entry.name not in meanings, entry.name)
    )
    if not found:
        raise SimdslError(f"No entry mentions {word!r}.{did_you_mean(key, catalogue.names)}")
    if json:
        print(dumps([_record(entry) for entry in found], indent=2, ensure_ascii=False))
    elif named:
        print(_in_full(named))
        if found[1:]:
            print(f"\nOther entries that mention {word}:")
            _print_table(found[1:])
    else:
        _print_table(found)


def _folded(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def _searched(entry: Entry) -> str:
    return _folded("\n".join([entry.name, *entry.aliases, entry.kind or "", entry.origin, entry.note]))


def _record(entry: Entry) -> dict[str, object]:
    return {**asdict(entry), "parameters": [parameter._asdict() for parameter in entry.parameters]}


def _call(entry: Entry) -> str:
    parameters = [p.name if p.default is None else f"{p.name}={p.default}" for p in entry.parameters]
    return entry.name + (f"({', '.join(parameters)})" if parameters else "")


def _in_full(entry: Entry) -> str:
    facts = {
        "formula": entry.formula,
        "kind": entry.kind,
        "also": ", ".join(entry.aliases),
        "needs": ", ".join(parameter.range for parameter in entry.parameters if parameter.range),
        "domain": entry.domain,
        "undefined": entry.undefined,
        "origin": entry.origin,
        "note": entry.note,
    }
    return "\n".join(
        [_call(entry), *(f"  {name:<10}{' '.join(fact.split())}" for name, fact in facts.items() if fact)]
    )


def _print_table(entries: list[Entry]) -> None:
    rows = [(_call(entry), entry.kind or "", " ".join(entry.formula.split())) for entry in entries]
    if not sys.stdout.isatty():
        # One line an entry, for grep and cut.
        print("\n".join(map("\t".join, rows)))
        return
    from rich.table import Column, Table

    columns = (
        Column("name", style="bold", overflow="fold"),
        Column("kind", no_wrap=True),
        Column("formula", overflow="fold"),
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console().print(table)
