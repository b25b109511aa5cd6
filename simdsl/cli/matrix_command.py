"""`simdsl matrix`."""

from typing import Annotated, Any

from typer import Argument

from simdsl.cli.display import progress_bar
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Data, Engine, FormulaText, Json, Threads, output_option
from simdsl.cli.output import PICTURES, check_files, extension, table_format
from simdsl.errors import DataError
from simdsl.present.saving import save_figure

_HEAT_MAP = "For a heat map, use .png, .svg or .pdf."


def matrix(
    formula: FormulaText,
    data: Data,
    other: Annotated[
        str | None, Argument(metavar="OTHER", help="The objects of the columns; by default, those of DATA.")
    ] = None,
    *,
    output: Annotated[
        str | None, output_option(f"Write to .csv, .tsv, .json, .npy, .npz or .parquet. {_HEAT_MAP}")
    ] = None,
    json: Json = False,
    threads: Threads = None,
    engine: Engine = "auto",
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Score every pair of rows, and print the matrix as labelled CSV.

    For example: simdsl matrix "a/(a + b + c)" zoo.csv --drop legs,type
    """
    from simdsl.data.writing import write_matrix

    check_files(output, data, other, *measuring.files(formula))
    kind = _format(output, json)
    measure = measuring.measure(formula)
    rows = reading.read(data, threads, other=other)
    second = None if other is None else reading.read(other, threads, like=rows, other=data)
    columns = rows if second is None else second
    measure = measure.fit(rows, refit=False, threads=threads)
    with progress_bar("Scoring", printing=output in (None, "-")) as progress:
        how: dict[str, Any] = {"threads": threads, "engine": engine, "progress": progress}
        shape = len(rows), len(columns)
        if kind is None:
            from simdsl import plots
            from simdsl.present.plots.canvas import private_axes
            from simdsl.present.plots.heat import size_for

            figure, ax = private_axes(size_for(shape))
            plots.matrix(measure, rows, second, ax=ax, **how)
            save_figure(figure, str(output), extension(str(output)))
        else:
            bands = measure.bands(rows, second, **how)
            write_matrix(output, bands, shape, rows.labels, columns.labels, default=kind)


def _format(output: str | None, json: bool) -> str | None:
    """None for a picture."""
    if output and extension(output) in PICTURES:
        return None
    try:
        return table_format(output, json, "csv")
    except DataError as error:
        raise DataError(f"{error} {_HEAT_MAP}") from None
