"""The commands that score the rows of files: `matrix`, `search` and `index`."""

import sys
from contextlib import nullcontext
from typing import Annotated, Any, Literal

from typer import Option

import simdsl as sd
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Data, FormulaText, Json, Text, Threads, argument, option, output_option
from simdsl.cli.output import PICTURES, check_files, extension, format_json, progress_bar, write
from simdsl.errors import DataError

_HEAT_MAP = "For a heat map, use .png, .svg or .pdf."


def matrix(
    formula: FormulaText,
    data: Data,
    other: Annotated[
        Text, argument("OTHER", "The objects of the columns; by default, those of DATA.")
    ] = None,
    *,
    output: Annotated[
        Text, output_option(f"Write to .csv, .tsv, .json, .npy, .npz or .parquet. {_HEAT_MAP}")
    ] = None,
    json: Json = False,
    threads: Threads = None,
    engine: Annotated[
        Literal["auto", "numpy", "native"], Option(help="What evaluates the formula.")
    ] = "auto",
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Score every pair of rows, and print the matrix as labelled CSV.

    For example: simdsl matrix "a/(a + b + c)" zoo.csv --drop legs,type
    """
    from simdsl.data.writing import write_matrix

    check_files(output, data, other, *measuring.files(formula))
    try:
        kind = extension(output) if extension(output) in PICTURES else _table_format(output, json, "csv")
    except DataError as error:
        raise DataError(f"{error} {_HEAT_MAP}") from None
    measure = measuring.measure(formula)
    rows = reading.read(data, threads, other=other)
    second = None if other is None else reading.read(other, threads, like=rows, other=data)
    columns = rows if second is None else second
    measure = measure.fit(rows, refit=False, threads=threads)
    with progress_bar("Scoring", printing=output in (None, "-")) as progress:
        how: dict[str, Any] = {"threads": threads, "engine": engine, "progress": progress}
        shape = len(rows), len(columns)
        if output and kind in PICTURES:
            from simdsl.present.plots import canvas, heat

            figure, ax = canvas.private_axes(heat.size_for(shape))
            heat.matrix(measure, rows, second, ax=ax, **how)
            write(canvas.figure_bytes(figure, kind), output)
        else:
            bands = measure.bands(rows, second, **how)
            write_matrix(output, bands, shape, rows.labels, columns.labels, default=kind)


def search(
    formula: FormulaText,
    data: Annotated[str, argument("DATA", "A data file, or an index from 'simdsl index'.")],
    *,
    queries: Annotated[Text, option("-q --queries FILE", "Search for each row of this file.")] = None,
    among_itself: Annotated[bool, option("--self", "Search for each row of DATA among the others.")] = False,
    k: Annotated[
        int | None, option("-k K", "At most this many hits a query; 10 if there is no threshold.", min=1)
    ] = None,
    threshold: Annotated[
        float | None, option("-t --threshold SCORE", "Only scores as good as this, or better.")
    ] = None,
    output: Annotated[Text, output_option("Write to .tsv, .csv, .json, .npy, .npz or .parquet.")] = None,
    json: Json = False,
    threads: Threads = None,
    scheduler: Annotated[Text, option("ADDRESS", "Search on this Dask scheduler's workers.")] = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find each query's best matches, and print them as TSV: query, target, score.

    For example: simdsl search tanimoto molecules.fps -q queries.fps -k 5 -t 0.4
    """
    from simdsl.data.writing import write_hits

    if among_itself == (queries is not None):
        raise DataError("Give either -q QUERIES, or --self to search for each row of DATA among the others.")
    check_files(output, data, queries, *measuring.files(formula))
    kind = _table_format(output, json, "tsv")
    measure = measuring.measure(formula)
    rows = _open(data, reading, threads, queries)
    table = None if queries is None else reading.read(queries, threads, like=rows.data, other=data)
    asking = rows.data if table is None else table
    with _connect(scheduler) as client, progress_bar("Searching", printing=output in (None, "-")) as progress:
        hits = rows.stream(
            table, measure, k=k, threshold=threshold, threads=threads, progress=progress, client=client
        )
        write_hits(output, hits, (len(asking), len(rows)), asking.labels, rows.data.labels, default=kind)


def index(
    data: Data,
    *,
    output: Annotated[str, option("-o --output INDEX", "The file to write.")],
    json: Json = False,
    threads: Threads = None,
    reading: Reading,
) -> None:
    """Save an index of the data, which 'simdsl search' opens at once, for any formula.

    For example: simdsl index molecules.fps.gz -o molecules.idx
    """
    if output == "-":
        raise DataError("An index is opened by its file, so it cannot go to standard output. Give -o a name.")
    check_files(output, data)
    rows = _open(data, reading, threads, None)
    rows.save(output)
    if json:
        print(format_json({"index": output, "rows": len(rows), "columns": rows.data.width}))
    else:
        print(f"Indexed {len(rows):,} rows in {output}.", file=sys.stderr)


def _table_format(output: str | None, json: bool, default: str) -> str:
    from simdsl.data.writing import output_format

    kind = output_format(output, "json" if json else default)
    if json and kind != "json":
        raise DataError(f"--json and the extension of {output} ask for different formats. Give one of them.")
    return kind


def _connect(address: str | None) -> Any:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise DataError("--scheduler needs simdsl's 'dask' extra: pip install 'dask[distributed]'") from None
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler was reached at {address!r}: {error}") from None


def _open(path: str, reading: Reading, threads: int | None, queries: str | None) -> "sd.Index":
    from simdsl.runtime.search.saved import is_index_file

    if not is_index_file(path):
        return sd.Index(reading.read(path, threads, other=queries))
    if queries is None and reading != Reading():
        raise DataError(
            f"{path} is an index, so the options for reading files do not apply. Give them to 'simdsl "
            "index', with the data."
        )
    return sd.Index.load(path)
