"""The commands that help to choose a measure: `compare` and `select`."""

from dataclasses import replace
from typing import Annotated, Any

import simdsl as sd
from simdsl.cli import options
from simdsl.cli.advice import without_options
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Json, Text, Texts, Threads, argument, option, output_option
from simdsl.cli.output import PICTURES, check_files, extension, format_json, progress_bar, save, show
from simdsl.errors import DataError, FormulaError

_Seed = Annotated[int, option("N", "For drawing rows at random.", min=0)]


def compare(
    formulas: Annotated[
        list[str], argument("F G ...", "Formulas, names from 'simdsl list', or saved measures.")
    ],
    *,
    data: Annotated[Text, option("--data DATA", "The rows to rank; - is standard input.")] = None,
    output: Annotated[
        Text, output_option("Also write a report (.html), .json, or the agreement (.csv, .png, .svg, .pdf).")
    ] = None,
    k: Annotated[int | None, option("-k K", "The neighbours whose overlap is counted; 10.", min=1)] = None,
    queries: Annotated[
        Text, option("N|all", "How many rows are queries; by default all, up to 3,000 rows.")
    ] = None,
    seed: _Seed = 0,
    domain: options.DomainName = None,
    timeout: options.Timeout = 10,
    json: Json = False,
    threads: Threads = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find which measures rank alike, how far the others agree, and where they differ most.

    For example: simdsl compare jaccard dice ochiai --data zoo.csv --drop legs,type
    """
    from simdsl.data.writing import write_matrix

    check_files(output, data, *measuring.files(*formulas), formats=("html", *PICTURES, "json", "csv"))
    reading.require_data(data, "--data")
    measures = measuring.directed(formulas)
    rows = None if data is None else reading.read(data, threads)
    with progress_bar("Ranking") as progress:
        result = sd.compare(
            measures,
            rows,
            k=k,
            queries=int(queries) if queries and queries.isdecimal() else queries,  # type: ignore[arg-type]
            seed=seed,
            domain=domain,
            timeout=timeout,
            threads=threads,
            progress=progress,
        )
    show(result, json)
    if extension(output) == "csv":
        names = tuple(result.measures)
        write_matrix(output, [result.agreement.to_numpy()], result.agreement.shape, names, names)
    elif output:
        save(result, output)


def select(
    data: options.Data,
    formulas: Annotated[
        Texts, argument("[FORMULA]...", "The candidates; by default, the catalogue's that apply.")
    ] = None,
    *,
    target: Annotated[
        Text, option("COLUMN", "The column of classes, in DATA or in the --classes file.")
    ] = None,
    classes: Annotated[
        Text, option("FILE", "A table of classes: by label if DATA's rows have labels, else in order.")
    ] = None,
    key: Annotated[
        Text, option("COLUMN", "The labels in the --classes file; by default, its first column.")
    ] = None,
    require: Annotated[Texts, option("PROPERTY", "Only measures proved to have it, such as metric.")] = None,
    grid: Annotated[Texts, option("NAME=VALUE,...", "The values to try for a free parameter.")] = None,
    k: Annotated[
        int | None, option("-k K", "The neighbours that vote: 5, or fewer in small classes.", min=1)
    ] = None,
    folds: Annotated[int, option("N", "The folds of the cross-validation.")] = 5,
    per_class: Annotated[
        int | None, option("N", "Predict at most this many rows of each class, to save time.")
    ] = None,
    seed: _Seed = 0,
    everything: Annotated[
        bool, option("--all", "Print every result, and why measures were skipped.")
    ] = False,
    timeout: options.Timeout = 10,
    output: Annotated[Text, output_option("Also write every result to .json.")] = None,
    json: Json = False,
    threads: Threads = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Rank measures by how well a row's nearest neighbours predict its class.

    For example: simdsl select zoo.csv --target type
    """
    formulas = formulas or []
    check_files(output, data, classes, *measuring.files(*formulas), formats=("json",))
    if not formulas and measuring != Measuring(library=measuring.library):
        raise FormulaError("-p, --kind and --undefined apply to formulas that you name after DATA.")
    if classes is None and (target is None or key is not None):
        raise DataError("Give --target COLUMN; or --classes FILE, if the classes are in another file.")
    candidates, values = measuring.directed(formulas) or None, _grid(grid or [])
    if classes is None:
        table = replace(reading, keep=[*(reading.keep or ()), f'"{target}"']).read(data, threads)
        labels = _target(table, str(target), bool(reading.drop))
    else:
        table = reading.read(data, threads)
        labels = _classes(classes, target, key, table)
    with progress_bar("Voting") as progress:
        selection = sd.select(
            table,
            labels,
            candidates,
            require=require or (),
            grid=values,
            k=k,
            folds=folds,
            per_class=per_class,
            seed=seed,
            library=measuring.library,
            threads=threads,
            progress=progress,
            timeout=timeout,
        )
    print(format_json(selection) if json else selection.to_text(None) if everything else selection)
    if output:
        save(selection, output)


def _grid(given: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for binding in given:
        name, values = options.split_binding(binding, "--grid takes NAME=VALUE,..., such as --grid p=1,1.5,2")
        grid.setdefault(name, []).extend(value.strip() for value in values.split(","))
    return grid


def _target(table: "sd.Dataset", target: str, has_dropped: bool) -> Any:
    """In libsvm, the labels are the classes."""
    are_classes = table.is_sparse and len(set(table.labels or ())) < len(table)
    if are_classes and str(table.label_name).casefold() == target.casefold():
        return list(table.labels or ())
    return _column(table, target, has_dropped)


def _column(table: "sd.Dataset", target: str, has_dropped: bool = False) -> Any:
    from simdsl.data.formats.labels import find_columns

    if table.sets or isinstance(table.values, sd.Bits):
        raise DataError(f"{table.source} has no columns. Give the classes in another file: --classes FILE.")
    if str(table.label_name).casefold() == target.casefold():
        raise DataError(f"Column {target!r} names the rows. Give --no-labels, or --labels another column.")
    names = None if table.columns is None else list(map(str, table.columns))
    if target.isdecimal() and target not in (names or ()) and (has_dropped or table.labels is not None):
        raise DataError(
            f"Position {target} is unclear, as {table.source} has labels or dropped columns. Name the column."
        )
    return table.column_name(min(find_columns([target], names, table.width, str(table.source))))


def _classes(path: str, target: str | None, key: str | None, rows: "sd.Dataset") -> Any:
    try:
        table = sd.read(path, labels=key or (None if rows.labels is None else True), keep=True)
    except DataError as error:
        raise without_options(error, "--classes") from None
    if target is None and table.width > 1:
        raise DataError(f"{path} has several columns. Name the one that holds the classes with --target.")
    column = table.select([0 if target is None else _column(table, target)]).to_frame().iloc[:, 0]
    return column.to_numpy() if rows.labels is None else column
