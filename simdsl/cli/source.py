"""`simdsl source`."""

from json import dumps
from typing import Annotated

from typer import Option

from simdsl.cli.options import Formula, Json, Measuring


def source(
    formula: Formula,
    *,
    output: Annotated[
        str | None, Option("-o", "--output", metavar="FILE", help="Write to this file.")
    ] = None,
    json: Json = False,
    measuring: Measuring,
) -> None:
    """Print a Python module that needs only NumPy and computes the formula."""
    from simdsl.data.atomic import atomic_write

    code = measuring.measure(formula).source()
    text = dumps({"formula": formula, "source": code}) + "\n" if json else code
    if output in (None, "-"):
        print(text, end="")
    else:
        with atomic_write(str(output)) as stream:
            stream.write(text.encode())
