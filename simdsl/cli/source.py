"""`simdsl source`."""

from typing import Annotated

from typer import Option

from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import FormulaText, Json, output_option
from simdsl.cli.output import check_files, format_json
from simdsl.errors import FormulaError
from simdsl.present.saving import save_text


def source(
    formula: FormulaText,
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
    text = format_json({"formula": formula, "source": measure.source()}) if json else measure.source()
    if output is None or output == "-":
        print(text, end="")
    else:
        save_text(text, output)
