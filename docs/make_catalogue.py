"""Write docs/catalogue.md from the entries: python docs/make_catalogue.py"""

from pathlib import Path

from simdsl.entries.files import read_entries
from simdsl.entries.library import FOLDER, SUBJECTS, builtin

PAGE = Path(__file__).with_name("catalogue.md")

INTRODUCTION = """\
# Catalogue

<!-- Generated from simdsl/entries/ by docs/make_catalogue.py. Edit those, not this page. -->

Each of these {count} names stands for its formula, alone or inside another formula, in any letter case.
`simdsl list WORD` searches them, and [migrating.md](migrating.md) maps other libraries' names to them.

In a formula, `a` counts the positions that are 1 in both vectors, `b` those in x only, `c` those in y only,
`d` those in neither, and `n` all of them. A formula in the counts takes 0/1 data; one in `x` and `y` takes
the numbers that the Kind column names. Parameters are shown with their defaults. The origins are pointers
that have not been checked against the papers: look one up before you cite it.

## Your own entries

A TOML file adds entries. They may use the catalogue's, but cannot replace them.

```toml
[containment]
formula = "tversky(weight, 1 - weight)"
kind = "similarity"
parameters = [{{ name = "weight", default = 0.9, range = "0 <= weight <= 1" }}]
aliases = ["mostly_inside"]
```

Pass its path, as in `sd.measure("1 - containment", library="mine.toml")`. Only `formula` is required.

| Field | Holds |
|---|---|
| `formula` | the text of the measure |
| `kind` | `"similarity"`, `"distance"`, or `"transfer"` for a function of its first parameter |
| `parameters` | names, or tables of a `name`, a `default` and a `range` |
| `aliases` | other names |
| `domain` | `"binary"`, `"nonnegative"` or `"real"`: the vectors that it is meant for |
| `undefined` | `"raise"`, to make 0/0 an error instead of a limit |
| `origin`, `note` | free text |
"""
DOMAINS = {"real": ", real", "nonnegative": ", non-negative", None: ""}


def page():
    sections = [INTRODUCTION.format(count=len(builtin()))]
    for path in (FOLDER / f"{subject}.toml" for subject in SUBJECTS):
        title = path.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
        columns = ("Name", "Formula", "Kind", "Origin", "Notes")
        sections.append(f"## {title}\n\n{_table(columns, map(_row, read_entries(path)))}")
    rows = [(f"`{name}`", _names(meanings)) for name, meanings in sorted(builtin().ambiguous.items())]
    lead = "Each of these is an error that lists its meanings."
    sections.append(f"## Ambiguous names\n\n{lead}\n\n{_table(('Name', 'Could mean'), rows)}")
    return "\n".join(sections)


def _row(entry):
    parameters = ", ".join(p.name + (f"={p.default}" if p.default else "") for p in entry.parameters)
    ranges = _names(p.range for p in entry.parameters if p.range)
    notes = (ranges and f"Needs {ranges}.", entry.note, entry.aliases and f"Also {_names(entry.aliases)}.")
    name = f"`{entry.name}({parameters})`" if parameters else f"`{entry.name}`"
    kind = entry.kind + DOMAINS[entry.domain]
    return name, f"`{entry.formula}`", kind, entry.origin, " ".join(filter(None, notes))


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def _table(columns, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (columns, ["---"] * len(columns), *rows))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
