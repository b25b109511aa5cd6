"""`simdsl list`."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from simdsl.analysis import worker
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Json, LibraryFile, Text, Texts, argument, option
from simdsl.cli.output import console, format_json
from simdsl.errors import SimdslError, listed
from simdsl.language.entry import Entry
from simdsl.language.suggestions import hint_for

if TYPE_CHECKING:
    from simdsl.entries.library import Library
    from simdsl.measures.definition import Definition

_Additions = dict[str, dict[str, Any]]
"""By entry, what the prover adds to its row."""

_REQUIRE = (
    "Only entries proved to have it; repeat for several. 'simdsl check --list' names them. root_metric and "
    "root_euclidean are of the square root. A property of distances is asked of 1 - S for a similarity S, "
    "and one of similarities of -D for a distance D."
)
_DOUBTS = {
    "where defined": "holds only where the formula is defined",
    "conditional": "depends on the parameters",
    "unknown": "is unknown",
    "out of time": "is unknown, having run out of time",
    "does not apply": "does not apply",
}
_MOST_NAMED, _LONGEST_LINK = 6, 80


def list_entries(
    word: Annotated[
        str, argument("WORD", "Only entries with this in their names, kind, origin or note.")
    ] = "",
    *,
    like: Annotated[
        Text, option("FORMULA", "Only entries proved to rank as this does, or in the reverse order.")
    ] = None,
    require: Annotated[Texts, option("PROPERTY", _REQUIRE)] = None,
    json: Json = False,
    library: LibraryFile = None,
) -> None:
    """List the catalogue's measures. Given a name, show that entry in full."""
    from simdsl.entries.library import load_library

    catalogue, key = load_library(library), _search_key(word)
    named = catalogue.names.get(key)
    meanings = catalogue.ambiguous.get(key, ())
    found = [entry for entry in catalogue.values() if entry.name in meanings or key in _searched(entry)]
    found.sort(
        key=lambda entry: (entry != named, key not in entry.name and entry.name not in meanings, entry.name)
    )
    if not found:
        raise SimdslError(f"No entry mentions {word!r}.{hint_for(key, catalogue.names)}")
    additions: _Additions = {}
    if like is not None or require:
        if like is not None and like not in catalogue:
            worker.start()
        from simdsl.analysis.atlas import entries

        names = {entry.name for entry in found}
        measures = [measure for measure in entries(catalogue) if measure.text in names]
        model = None if like is None else Measuring(library=library).measure(like)
        additions = _selected(measures, model, require or [], catalogue)
        found, named = [catalogue[name] for name in additions], None
    if json:
        print(format_json([_record(entry) | additions.get(entry.name, {}) for entry in found]))
    elif named:
        print(_format_entry(named))
        if found[1:]:
            print(f"\nOther entries that mention {word}:")
            _print_formulas(found[1:])
    elif like is not None:
        rows = [
            (_format_call(entry), entry.kind or "", *_format_relation(**additions[entry.name]))
            for entry in found
        ]
        _print_table(("name", "kind", "order", "its value, where yours is s"), rows)
    else:
        _print_formulas(found)


def _selected(
    measures: list["Definition"], model: "Definition | None", require: list[str], library: "Library"
) -> _Additions:
    from simdsl.analysis.assumptions import needed_domain
    from simdsl.analysis.atlas import checked_properties, shipped
    from simdsl.entries.property_rows import ROOT
    from simdsl.present.render.json_values import json_value
    from simdsl.proofs.common.setting import Setting

    atlas, require = shipped(), checked_properties(require, library)
    additions: _Additions = {measure.text: {} for measure in measures}
    if model is not None:
        alike, known = atlas.like(model), atlas.known(needed_domain(model))
        additions = {name: json_value(alike[name]._asdict()) for name in alike if name in additions}
        if undecided := [measure.text for measure in known.undecided(model)]:
            is_late = known.ran_out_of_time(model)
            outcome = "the proofs ran out of time" if is_late else "not proved"
            _remark(f"Alike on a sample, but {outcome}: {listed(undecided)}.")
        proved = f"proved to rank as {model} does, or in reverse, on {Setting(needed_domain(model))}"
        _remark(f"Entries {proved}:" if additions else f"No entry is {proved}.")
    for name in require:
        answers = {m.text: atlas.answer(m, name).status for m in measures if m.text in additions}
        additions = {entry: additions[entry] for entry, status in answers.items() if status == "yes"}
        is_of_distance = library.properties[name.removeprefix(ROOT)].kind == "distance"
        subject = f"{name} (of 1 - S, for a similarity S)" if is_of_distance else name
        _remark(f"{subject}: proved for {len(additions)} of {len(answers)}.")
        for status in _DOUBTS:
            if left_out := [entry for entry, answer in answers.items() if answer == status]:
                _remark(f"  Left out, as it {_DOUBTS[status]}: {listed(left_out, _MOST_NAMED)}.")
    return additions


def _remark(sentence: str) -> None:
    print(sentence, file=sys.stderr)


def _format_relation(reversed: bool, defined_only: bool, link: str | None) -> tuple[str, str]:
    formula = link or "(not found)"
    is_long = sys.stdout.isatty() and len(formula) > _LONGEST_LINK
    order = "reversed" if reversed else "same"
    if defined_only:
        order += ", where defined"
    return order, ("(long: see --json)" if is_long else formula)


def _search_key(text: str) -> str:
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def _searched(entry: Entry) -> str:
    return _search_key("\n".join([entry.name, *entry.aliases, entry.kind or "", entry.origin, entry.note]))


def _record(entry: Entry) -> dict[str, object]:
    return {**asdict(entry), "parameters": [parameter._asdict() for parameter in entry.parameters]}


def _format_call(entry: Entry) -> str:
    parameters = [p.name if p.default is None else f"{p.name}={p.default}" for p in entry.parameters]
    return entry.name + (f"({', '.join(parameters)})" if parameters else "")


def _format_entry(entry: Entry) -> str:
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
    lines = (f"  {name:<10}{' '.join(fact.split())}" for name, fact in facts.items() if fact)
    return "\n".join([_format_call(entry), *lines])


def _print_formulas(entries: list[Entry]) -> None:
    rows = [(_format_call(entry), entry.kind or "", " ".join(entry.formula.split())) for entry in entries]
    _print_table(("name", "kind", "formula"), rows)


def _print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not (rows and sys.stdout.isatty()):
        # One line an entry, for grep and cut.
        sys.stdout.writelines("\t".join(row) + "\n" for row in rows)
        return
    from rich.table import Column, Table

    first, *middle, last = headings
    columns = (
        Column(first, style="bold", overflow="fold"),
        *(Column(heading, no_wrap=True) for heading in middle),
        Column(last, overflow="fold"),
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console().print(table)
