"""The commands about formulas: `explain`, `prove`, `check`, `equivalent` and `source`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import simdsl as sd
from simdsl.analysis import worker
from simdsl.cli import options
from simdsl.cli.command import ExitStatus
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import FormulaText, Json, Text, Texts, argument, option, output_option
from simdsl.cli.output import PICTURES, check_files, extension, format_json, save, show, write

if TYPE_CHECKING:
    from simdsl.entries.property_rows import Property


@dataclass(frozen=True)
class Analysing:
    """The options of the commands that give a verdict."""

    assume: options.Assume = None
    domain: options.DomainName = None
    defined_only: Annotated[
        bool, option("--defined-only", "Only where the formulas are defined as written.")
    ] = False
    timeout: options.Timeout = 10


def explain(
    formula: FormulaText,
    *,
    assume: options.Assume = None,
    domain: options.DomainName = None,
    timeout: options.Timeout = 10,
    steps: Annotated[bool, option("--steps", "Show the argument for each verdict.")] = False,
    latex: Annotated[bool, option("--latex", "Print a LaTeX fragment.")] = False,
    json: Json = False,
    output: Annotated[
        Text, output_option("Also write a report (.html), pictures (.png, .svg, .pdf), .json or .tex.")
    ] = None,
    measuring: Measuring,
) -> None:
    """Say what a formula is, what it ranks like, and what follows for its users."""
    if json and latex:
        raise sd.SimdslError("Give either --json or --latex.")
    check_files(output, *measuring.files(formula), formats=("html", *PICTURES, "json", "tex"))
    worker.start()
    explanation = measuring.measure(formula).explain(assume=assume, domain=domain, timeout=timeout)
    if output and extension(output) == "tex":
        write(explanation.to_latex(steps=steps) + "\n", output)
    elif output:
        save(explanation, output)
    if latex:
        print(explanation.to_latex(steps=steps))
    else:
        show(explanation, json, steps=steps)


def prove(
    claim: Annotated[str, argument("CLAIM", "A comparison, such as 'jaccard <= dice'.")],
    *,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Prove a comparison of formulas for all vectors, or refute it with a pair."""
    verdict = sd.prove(measuring.measure(claim), **vars(analysing))
    print(format_json(verdict) if json else verdict)
    return ExitStatus[verdict.status.upper()]


def check(
    formula: Annotated[str, argument("FORMULA", "A formula, or a name from 'simdsl list'.")] = "",
    properties: Annotated[Texts, argument("PROPERTY", "Such as symmetric or metric.")] = None,
    *,
    listing: Annotated[bool, option("--list", "List the properties and their claims.")] = False,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus | None:
    """Prove that a formula, as written, has some properties, or refute each with vectors.

    The exit status is that of all together: refuted if one is, else unknown if one is, else conditional.
    """
    from simdsl.analysis.verdicts import require_property
    from simdsl.entries.library import load_library

    if listing:
        _list_properties(list(load_library(measuring.library).properties.values()), json)
        return None
    if not properties:
        raise sd.SimdslError(
            "Give a formula and a property, as in: simdsl check dice symmetric. --list names them."
        )
    measure = measuring.measure(formula)
    for name in properties:
        require_property(name, measure.library.properties)
    verdicts, refusals = [], []
    for name in properties:
        try:
            verdicts.append(measure.check(name, **vars(analysing)))
        except sd.FormulaError as error:  # One that does not apply spares the others.
            refusals.append(error)
    if verdicts and json:
        print(format_json(verdicts if properties[1:] else verdicts[0]))
    elif verdicts:
        print("\n\n".join(map(str, verdicts)))
    if refusals:
        raise refusals[0]
    statuses = (ExitStatus[verdict.status.upper()] for verdict in verdicts)
    return min(statuses, key=lambda status: (status is ExitStatus.PROVED, status))


def _list_properties(rows: "list[Property]", json: bool) -> None:
    if json:
        print(format_json([asdict(row) for row in rows]))
        return
    for row in rows:
        print(f"{row.name}: S {row.sentence}")
        given = [f"{name} is whole" for name in row.whole] + list(row.assume)
        for line in (*row.claim, *([f"where {', '.join(given)}"] if given else [])):
            print(f"  {line}")


def equivalent(
    first: Annotated[str, argument("F", "A formula, or a name from 'simdsl list'.")],
    second: Annotated[str, argument("G", "Another.")],
    *,
    fixed: Annotated[
        Literal["x", "y"] | None, Option(help="Compare only pairs that share this object.")
    ] = None,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Decide whether two formulas rank all pairs alike, and give the function that links them."""
    one, other = measuring.measures([first, second])
    verdict = sd.equivalent(one, other, fixed, **vars(analysing))
    print(format_json(verdict) if json else verdict)
    return ExitStatus[verdict.status.upper()]


def source(
    formula: FormulaText,
    *,
    output: Annotated[Text, output_option("Write to this file.")] = None,
    json: Json = False,
    fit: Annotated[Text, option("DATA", "Fit the formula's views on this file.")] = None,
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
        raise sd.FormulaError(f"{measure} learns from reference data. Give it with --fit DATA.")
    text = format_json({"formula": formula, "source": measure.source()}) + "\n" if json else measure.source()
    if output is None or output == "-":
        print(text, end="")
    else:
        write(text, output)
