"""Bring simdsl/entries/atlas.json and docs/catalogue.md up to date: python docs/make_atlas.py

After a change to the provers it starts afresh; otherwise it asks only what the atlas lacks. It keeps what it
has found if interrupted. An answer that the clock cut short is never stored: the run fails, and names it.

With --entries or --properties it derives only those cells again, and leaves the fingerprint as it is.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

from catalogue_page import PAGE, page
from fingerprint import fingerprint

from simdsl.analysis.assumptions import needed_domain, setting_of
from simdsl.analysis.atlas import COLUMNS, FILE, Atlas, derive, entries, row_key, shipped
from simdsl.analysis.verdicts import value_range
from simdsl.entries.library import builtin
from simdsl.proofs.common.setting import DOMAINS

MEASURES = {row_key(measure): measure for measure in reversed(entries(builtin()))}

# The questions on which the provers do not end. They are not asked, and so are unknown on every machine.
# Each is an entry with a property, with "range", or with an earlier entry that it seems to rank like.
LEFT_OUT = {
    ("pearson_3", "range"),
    ("polynomial_kernel", "monotone"),
    ("renyi", "euclidean"),
    ("stiles", "maximal"),
    ("stiles", "range"),
    ("stiles", "yates_chi_squared"),
    ("tversky", "triangle"),
}
# A metric obeys the triangle inequality. The square root of a metric or a Euclidean distance is one too.
IMPLIED_BY = {"triangle": "metric", "root_metric": "metric", "root_euclidean": "euclidean"}
CELLS = ("range", *COLUMNS)


def classes(domain, record, timeout):
    """Its part of the atlas's record, and the questions that ran out of time."""
    atlas = Atlas(record, timeout)
    scopes = [atlas.known(domain, fixed_x=fixed_x) for fixed_x in {False, domain == "binary"}]
    for known in scopes:
        known.left_out = LEFT_OUT
    # A family cannot head a class, so it waits until the others have.
    for measure in sorted(entries(builtin(), domain), key=lambda entry: bool(entry.formula.free)):
        for defined_only in (False, True):
            atlas.classes([measure], domain, fixed_x=True, defined_only=defined_only)
    late = [pair for known in scopes for pair in known.forget_late()]
    return {scope: found.record() for scope, found in atlas.scopes.items()}, late


def row(key, names, known, timeout):
    """As `classes`, for these cells of one entry. `known` holds its others."""
    measure, found = MEASURES[key], {name: known[name] for name in known if name not in names}
    for name in sorted(names, key=lambda name: (name == "range", name in IMPLIED_BY)):
        if name == "range":
            found[name] = span(measure, found, timeout)
        elif found.get(IMPLIED_BY.get(name)) == "yes":
            found[name] = "yes"
        elif (measure.text, name) in LEFT_OUT:
            found[name] = "unknown"
        else:
            found[name] = str(derive(measure, name, needed_domain(measure), timeout))
    late = [(measure.text, name) for name in names if found[name] == "out of time"]
    cells = {name: found[name] for name in CELLS if found.get(name, "out of time") != "out of time"}
    return {"rows": {key: {"name": measure.text, **cells}}}, late


def span(measure, found, timeout):
    if (measure.text, "range") in LEFT_OUT:
        low = "0" if found.get("positive") == "yes" else "-inf"
        high = "1" if found.get("normalized") == "yes" else "inf"
        return f"within [{low}, {high}]"
    values = value_range(measure, setting_of([measure]), timeout)
    return "out of time" if values.timed_out else str(values)


def save(record):
    """One line a formula, in one order, so that a change reads well as a diff."""
    rows = {key: record["rows"][key] for key in reversed(MEASURES) if key in record["rows"]}
    scopes = {"rows": rows} | {scope: record[scope] for scope in sorted(record) if " classes" in scope}
    parts = [f'"prover": "{record["prover"]}"'] + [
        f"{json.dumps(scope)}: {{\n"
        + ",\n".join(
            f"{json.dumps(key)}: {json.dumps(fields, default=str)}" for key, fields in records.items()
        )
        + "\n}"
        for scope, records in scopes.items()
    ]
    draft = FILE.with_suffix(".part")
    draft.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")
    draft.replace(FILE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="start afresh, as with a new SymPy or Z3")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each question")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--entries", nargs="+", metavar="NAME", choices=list(builtin()), help="only these")
    parser.add_argument("--properties", nargs="+", metavar="NAME", choices=CELLS, help="only these, or range")
    options = parser.parse_args()
    record, prover, late = shipped().record, fingerprint(), []
    is_part = bool(options.entries or options.properties)
    if not is_part and (options.all or record.get("prover") != prover):
        record = {"prover": prover, "rows": {}}
    tasks = {} if is_part else {f"{u} classes": partial(classes, u, dict(record)) for u in DOMAINS}
    chosen = {row_key(entry) for entry in entries(builtin()) if entry.text in (options.entries or builtin())}
    for key, entry in MEASURES.items():
        known = record["rows"].get(key, {})
        names = [name for name in options.properties or CELLS if is_part or name not in known]
        if names and key in chosen:
            tasks[entry.text] = partial(row, key, names, known)
    pool = ThreadPoolExecutor(options.jobs)
    try:
        names = {pool.submit(task, options.timeout): name for name, task in tasks.items()}
        for done, future in enumerate(as_completed(names), 1):
            found, cut_short = future.result()
            record |= found | {"rows": record["rows"] | found.get("rows", {})}
            late += cut_short
            save(record)
            print(f"{done}/{len(tasks)} {names[future]}", *cut_short, file=sys.stderr)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if late:
        sys.exit(
            f"These ran out of time: {late}. Run again with a longer --timeout, or add them to LEFT_OUT."
        )
    if not is_part:
        PAGE.write_text(page(shipped()), encoding="utf-8")


if __name__ == "__main__":
    main()
