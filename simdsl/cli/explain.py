"""`simdsl explain`."""

from functools import partial
from typing import Annotated

from typer import Option

from simdsl.analysis import worker
from simdsl.cli.options import Assume, Domain, Formula, Json, Measuring, Timeout, output_option
from simdsl.cli.output import PICTURES, as_json, check_files, extension, save, save_text, show
from simdsl.errors import SimdslError


def explain(
    formula: Formula,
    *,
    assume: Assume = None,
    domain: Domain = None,
    timeout: Timeout = 10,
    steps: Annotated[bool, Option("--steps", help="Show the argument for each verdict.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print a LaTeX fragment.")] = False,
    json: Json = False,
    output: Annotated[
        str | None, output_option("Also write a report (.html), pictures (.png, .svg, .pdf), .json or .tex.")
    ] = None,
    measuring: Measuring,
) -> None:
    """Say what a formula is, what it ranks like, and what follows for its users."""
    if json and latex:
        raise SimdslError("Give either --json or --latex.")
    check_files(output, *measuring.files(formula), formats=("html", *PICTURES, "json", "tex"))
    worker.start()
    explanation = measuring.measure(formula).explain(assume=assume, domain=domain, timeout=timeout)
    if output and extension(output) == "tex":
        save_text(explanation.to_latex(steps=steps) + "\n", output)
    elif output:
        save(explanation, output)
    if json or latex:
        print(as_json(explanation.to_dict()) if json else explanation.to_latex(steps=steps))
    else:
        show(partial(explanation.to_text, steps=steps))
