"""`simdsl source`."""

from json import dumps
from typing import Annotated

from typer import Option

from simdsl.cli.options import Formula, Json, Measuring, Reading, check_files


def source(
    formula: Formula,
    *,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Write to this file.")
    ] = None,
    json: Json = False,
    fit: Annotated[str | None, Option(metavar="DATA", help="Fit the formula's views on this file.")] = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Print a Python module that needs only NumPy and computes the formula."""
    from simdsl.data.atomic import atomic_write

    check_files(output, fit)
    measure = measuring.measure(formula)
    code = (measure if fit is None else measure.fit(reading.read(fit))).source()
    text = dumps({"formula": formula, "source": code}) + "\n" if json else code
    if output in (None, "-"):
        print(text, end="")
    else:
        with atomic_write(str(output)) as stream:
            stream.write(text.encode())
