"""Bring simdsl/entries/atlas.json and docs/catalogue.md up to date: python docs/make_atlas.py

Only formulas that the atlas lacks go to the prover, and such a run keeps what it has found if interrupted.
A run that asks again leaves the files as they are until it ends.
"""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from catalogue_page import PAGE, page

from simdsl.api.atlas import FILE, PROPERTIES, Atlas, derive, entries, row_key, shipped
from simdsl.api.orders import needed_domain
from simdsl.entries.library import builtin
from simdsl.proofs.setting import DOMAINS

MEASURES = entries(builtin())


def sort_into_classes(atlas):
    for domain in DOMAINS:
        # A family cannot head a class, so it waits until the others have.
        for measure in sorted(entries(builtin(), domain), key=lambda own: bool(own.formula.free)):
            for defined_only in (False, True):
                atlas.classes([measure], domain, fixed_x=True, defined_only=defined_only)
            yield f"{domain} class of {measure}"


def row(measure, known, timeout):
    found = {"name": measure.text, **known}
    found["range"] = found.get("range") or str(measure.range(timeout=timeout))
    # A metric obeys the triangle inequality, and its square root is a metric too.
    for name in sorted(PROPERTIES, key=lambda name: name != "metric"):
        if name not in found:
            follows = name in ("triangle", "root_metric") and found["metric"] == "yes"
            found[name] = "yes" if follows else str(derive(measure, name, needed_domain(measure), timeout))
    return {name: found[name] for name in ("name", "range", *PROPERTIES)}


def fill_rows(atlas, jobs):
    wanted = {row_key(measure): measure for measure in reversed(MEASURES)}
    rows = atlas.record["rows"] = {key: own for key, own in atlas.record["rows"].items() if key in wanted}
    missing = [key for key in reversed(wanted) if not rows.get(key, {}).keys() >= {"range", *PROPERTIES}]
    with ThreadPoolExecutor(jobs) as pool:
        found = pool.map(lambda key: row(wanted[key], rows.get(key, {}), atlas.timeout), missing)
        for key, own in zip(missing, found, strict=True):
            rows[key] = own
            yield f"properties of {own['name']}"


def forget_unknowns(record):
    for key, own in record["rows"].items():
        record["rows"][key] = {
            name: cell for name, cell in own.items() if cell != "unknown" and not cell.startswith("within")
        }
    for places in (record[scope] for scope in record if scope != "rows"):
        for key in [key for key, place in places.items() if "undecided" in place]:
            del places[key]


def save(atlas):
    """One line a formula, so that a change reads well as a diff."""
    parts = (
        f"{json.dumps(scope)}: {{\n"
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(own, default=str)}" for key, own in records.items())
        + "\n}"
        for scope, records in atlas.record.items()
    )
    draft = FILE.with_suffix(".part")
    draft.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")
    draft.replace(FILE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="start afresh, as after a change to a prover")
    parser.add_argument("--unknown", action="store_true", help="ask again what is still unknown")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each question")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    atlas = Atlas(timeout=options.timeout) if options.all else shipped(options.timeout)
    if options.unknown:
        forget_unknowns(atlas.record)
    for steps in (sort_into_classes(atlas), fill_rows(atlas, options.jobs)):
        for step in steps:
            print(step, file=sys.stderr)
            if not (options.all or options.unknown):
                save(atlas)
    save(atlas)
    PAGE.write_text(page(atlas), encoding="utf-8")


if __name__ == "__main__":
    main()
