"""`simdsl explain`."""

from functools import partial
from typing import Annotated

from typer import Option

from simdsl.analysis import worker
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Assume, DomainName, FormulaText, Json, Timeout, output_option
from simdsl.cli.output import PICTURES, check_files, extension, print_json, save, show
from simdsl.errors import SimdslError
from simdsl.present.saving import save_text


def explain(
    formula: FormulaText,
    *,
    assume: Assume = None,
    domain: DomainName = None,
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
    if json:
        print_json(explanation.to_dict())
    elif latex:
        print(explanation.to_latex(steps=steps))
    else:
        show(partial(explanation.to_text, steps=steps))
