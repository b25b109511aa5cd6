"""`simdsl explain`."""

import sys
from typing import Annotated, Literal

from typer import Option

from simdsl.cli import pictures
from simdsl.cli.display import console
from simdsl.cli.options import Formula, Json, Measuring
from simdsl.errors import SimdslError

_WIDEST = 110


def explain(
    formula: Formula,
    *,
    assume: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="A condition on the parameters or the counts.")
    ] = None,
    domain: Annotated[
        Literal["binary", "nonnegative", "real"] | None, Option(help="The kind of data to reason about.")
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="For all the analyses together.")] = 10,
    steps: Annotated[bool, Option("--steps", help="Show the argument for each verdict.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print a LaTeX fragment.")] = False,
    json: Json = False,
    output: Annotated[
        str | None,
        Option(
            "-o", "--output", metavar="FILE", help="Write a report (.html) or pictures (.png, .svg, .pdf)."
        ),
    ] = None,
    measuring: Measuring,
) -> None:
    """Say what a formula is, what it ranks like, and what follows for its users."""
    if json and latex:
        raise SimdslError("Give either --json or --latex.")
    pictures.check_output(output)
    explanation = measuring.measure(formula).explain(assume=assume, domain=domain, timeout=timeout)
    if output is not None:
        pictures.save(explanation, output)
    if json or latex:
        print(explanation.to_json() if json else explanation.to_latex(steps=steps))
    elif not sys.stdout.isatty():
        print(explanation.to_text(steps=steps))
    else:
        screen = console()
        for line in explanation.to_text(width=min(screen.width, _WIDEST), steps=steps).splitlines():
            screen.print(line, style=None if line.startswith(" ") else "bold", soft_wrap=True)
