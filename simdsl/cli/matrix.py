"""`simdsl matrix`."""

from typing import Annotated

from typer import Argument

from simdsl.cli.display import progress_bar
from simdsl.cli.options import Data, Engine, Formula, Json, Measuring, Output, Reading, Threads, check_files


def matrix(
    formula: Formula,
    data: Data,
    other: Annotated[
        str | None, Argument(metavar="OTHER", help="The objects of the columns; by default, those of DATA.")
    ] = None,
    *,
    output: Output = None,
    json: Json = False,
    threads: Threads = None,
    engine: Engine = "auto",
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Score every pair of rows, and print the matrix as labelled CSV.

    For example: simdsl matrix "a/(a + b + c)" zoo.csv --drop legs,type
    """
    from simdsl.data.writing import output_format, write_matrix

    check_files(output, data, other)
    kind = output_format(output, "json" if json else "csv")
    measure = measuring.measure(formula)
    rows = reading.read(data)
    second = None if other is None else reading.read(other, like=rows)
    columns = rows if second is None else second
    measure = measure.fit(rows, refit=False, threads=threads)
    with progress_bar("Scoring", printing=output in (None, "-")) as progress:
        bands = measure.bands(rows, second, threads=threads, engine=engine, progress=progress)
        write_matrix(output, bands, (len(rows), len(columns)), rows.labels, columns.labels, default=kind)
