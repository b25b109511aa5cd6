"""`simdsl select`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from simdsl.cli.advice import without_options
from simdsl.cli.display import progress_bar
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Data, Json, Seed, Threads, Timeout, output_option, split_binding
from simdsl.cli.output import check_files, print_json, save
from simdsl.errors import DataError, FormulaError

if TYPE_CHECKING:
    from simdsl import Dataset


def select(
    data: Data,
    formulas: Annotated[
        list[str] | None,
        Argument(metavar="[FORMULA]...", help="The candidates; by default, the catalogue's that apply."),
    ] = None,
    *,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of classes, in DATA or in the --classes file.")
    ] = None,
    classes: Annotated[
        str | None,
        Option(
            metavar="FILE", help="A table of classes: by label if DATA's rows have labels, else in order."
        ),
    ] = None,
    key: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The labels in the --classes file; by default, its first column."),
    ] = None,
    require: Annotated[
        list[str] | None, Option(metavar="PROPERTY", help="Only measures proved to have it, such as metric.")
    ] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE,...", help="The values to try for a free parameter.")
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, metavar="K", help="The neighbours that vote: 5, or fewer in small classes."),
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="The folds of the cross-validation.")] = 5,
    per_class: Annotated[
        int | None, Option(metavar="N", help="Predict at most this many rows of each class, to save time.")
    ] = None,
    seed: Seed = 0,
    everything: Annotated[
        bool, Option("--all", help="Print every result, and why measures were skipped.")
    ] = False,
    timeout: Timeout = 10,
    output: Annotated[str | None, output_option("Also write every result to .json.")] = None,
    json: Json = False,
    threads: Threads = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Rank measures by how well a row's nearest neighbours predict its class.

    For example: simdsl select zoo.csv --target type
    """
    import simdsl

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
        selection = simdsl.select(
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
    if json:
        print_json(selection.to_dict())
    else:
        print(selection.to_text(None) if everything else selection)
    if output:
        save(selection, output)


def _grid(given: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for binding in given:
        name, values = split_binding(binding, "--grid takes NAME=VALUE,..., such as --grid p=1,1.5,2")
        grid.setdefault(name, []).extend(value.strip() for value in values.split(","))
    return grid


def _target(table: "Dataset", target: str, has_dropped: bool) -> Any:
    """In libsvm, the labels are the classes."""
    are_classes = table.is_sparse and len(set(table.labels or ())) < len(table)
    if are_classes and str(table.label_name).casefold() == target.casefold():
        return list(table.labels or ())
    return _column(table, target, has_dropped)


def _column(table: "Dataset", target: str, has_dropped: bool = False) -> Any:
    from simdsl import Bits
    from simdsl.data.formats.labels import find_columns

    if table.sets or isinstance(table.values, Bits):
        raise DataError(f"{table.source} has no columns. Give the classes in another file: --classes FILE.")
    if str(table.label_name).casefold() == target.casefold():
        raise DataError(f"Column {target!r} names the rows. Give --no-labels, or --labels another column.")
    names = None if table.columns is None else list(map(str, table.columns))
    if target.isdecimal() and target not in (names or ()) and (has_dropped or table.labels is not None):
        raise DataError(
            f"Position {target} is unclear, as {table.source} has labels or dropped columns. Name the column."
        )
    return table.column_name(min(find_columns([target], names, table.width, str(table.source))))


def _classes(path: str, target: str | None, key: str | None, rows: "Dataset") -> Any:
    from simdsl import read

    try:
        table = read(path, labels=key or (None if rows.labels is None else True), keep=True)
    except DataError as error:
        raise without_options(error, "--classes") from None
    if target is None and table.width > 1:
        raise DataError(f"{path} has several columns. Name the one that holds the classes with --target.")
    column = table.select([0 if target is None else _column(table, target)]).to_frame().iloc[:, 0]
    return column.to_numpy() if rows.labels is None else column
