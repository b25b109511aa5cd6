"""`simdsl source`."""

from typing import Annotated

from typer import Option

from simdsl.cli.options import Formula, Json, Measuring, Reading, output_option
from simdsl.cli.output import as_json, check_files, save_text
from simdsl.errors import FormulaError


def source(
    formula: Formula,
    *,
    output: Annotated[str | None, output_option("Write to this file.")] = None,
    json: Json = False,
    fit: Annotated[str | None, Option(metavar="DATA", help="Fit the formula's views on this file.")] = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Print a Python module that needs only NumPy and computes the formula."""
    check_files(output, fit, *measuring.files(formula))
    reading.require_data(fit, "--fit")
    measure = measuring.measure(formula)
    if fit is not None:
        measure = measure.fit(reading.read(fit))
    elif measure.needs_fit:
        raise FormulaError(f"{measure} learns from reference data. Give it with --fit DATA.")
    text = as_json({"formula": formula, "source": measure.source()}) + "\n" if json else measure.source()
    if output is None or output == "-":
        print(text, end="")
    else:
        save_text(text, output)
