"""`simdsl search` and `simdsl index`."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from simdsl.cli.display import progress_bar
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Data, FormulaText, Json, Threads, output_option
from simdsl.cli.output import check_files, print_json, table_format
from simdsl.errors import DataError

if TYPE_CHECKING:
    from simdsl import Index


def search(
    formula: FormulaText,
    data: Annotated[str, Argument(metavar="DATA", help="A data file, or an index from 'simdsl index'.")],
    *,
    queries: Annotated[
        str | None, Option("-q", "--queries", metavar="FILE", help="Search for each row of this file.")
    ] = None,
    among_itself: Annotated[
        bool, Option("--self", help="Search for each row of DATA among the others.")
    ] = False,
    k: Annotated[
        int | None,
        Option("-k", min=1, metavar="K", help="At most this many hits a query; 10 if there is no threshold."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option("-t", "--threshold", metavar="SCORE", help="Only scores as good as this, or better."),
    ] = None,
    output: Annotated[
        str | None, output_option("Write to .tsv, .csv, .json, .npy, .npz or .parquet.")
    ] = None,
    json: Json = False,
    threads: Threads = None,
    scheduler: Annotated[
        str | None, Option("--scheduler", metavar="ADDRESS", help="Search on this Dask scheduler's workers.")
    ] = None,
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
    kind = table_format(output, json, "tsv")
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
    output: Annotated[str, Option("-o", "--output", metavar="INDEX", help="The file to write.")],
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
        print_json({"index": output, "rows": len(rows), "columns": rows.data.width})
    else:
        print(f"Indexed {len(rows):,} rows in {output}.", file=sys.stderr)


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


def _open(path: str, reading: Reading, threads: int | None, queries: str | None) -> "Index":
    from simdsl import Index
    from simdsl.runtime.search.saved import is_index_file

    if not is_index_file(path):
        return Index(reading.read(path, threads, other=queries))
    if queries is None and reading != Reading():
        raise DataError(
            f"{path} is an index, so the options for reading files do not apply. Give them to 'simdsl "
            "index', with the data."
        )
    return Index.load(path)
