"""The commands about formulas: `explain`, `prove`, `check`, `equivalent`, `verify` and `source`."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any, Literal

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


@dataclass(frozen=True)
class Showing:
    """How a verdict is printed."""

    steps: Annotated[bool, option("--steps", "Show the complete proof.")] = False
    latex: Annotated[bool, option("--latex", "Print the complete proof as a LaTeX fragment.")] = False
    json: Json = False

    def __post_init__(self) -> None:
        if self.json and (self.latex or self.steps):
            raise sd.SimdslError(f"Give either --json or --{'latex' if self.latex else 'steps'}.")

    def show(self, *verdicts: Any, as_list: bool = False) -> None:
        if self.json:
            print(format_json(verdicts if as_list else verdicts[0]))
        else:
            print("\n\n".join(u.to_latex() if self.latex else u.to_text(steps=self.steps) for u in verdicts))


CertificateFile = Annotated[Text, option("FILE", "Write the certificate here, for 'simdsl verify'.")]


def _check_certificate_file(path: Text, inputs: Sequence[Text]) -> None:
    if path == "-":
        raise sd.SimdslError("--certificate takes a file, as the verdict goes to standard output.")
    check_files(path, *inputs)


def _write_certificate(verdict: "sd.Verdict", path: Text) -> None:
    if path is not None and verdict.certificate is None:
        print(f"simdsl: An unknown verdict has no certificate, so {path} is not written.", file=sys.stderr)
    elif path is not None:
        write(dumps(verdict.certificate) + "\n", path)


def explain(
    formula: FormulaText,
    *,
    assume: options.Assume = None,
    domain: options.DomainName = None,
    timeout: options.Timeout = 10,
    steps: Annotated[bool, option("--steps", "Show the complete proof of each verdict.")] = False,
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
    elif output and extension(output) == "html":
        write(explanation.to_html(steps=steps), output)
    elif output:
        save(explanation, output)
    if latex:
        print(explanation.to_latex(steps=steps))
    else:
        show(explanation, json, steps=steps)


def prove(
    claim: Annotated[str, argument("CLAIM", "A comparison, such as 'jaccard <= dice'.")],
    *,
    certificate: CertificateFile = None,
    showing: Showing,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Prove a comparison of formulas for all vectors, or refute it with a pair."""
    _check_certificate_file(certificate, measuring.files(claim))
    verdict = sd.prove(measuring.measure(claim), **vars(analysing))
    _write_certificate(verdict, certificate)
    showing.show(verdict)
    return ExitStatus[verdict.status.upper()]


def check(
    formula: Annotated[str, argument("FORMULA", "A formula, or a name from 'simdsl list'.")] = "",
    properties: Annotated[Texts, argument("PROPERTY", "Such as symmetric or metric.")] = None,
    *,
    listing: Annotated[bool, option("--list", "List the properties and their claims.")] = False,
    certificate: CertificateFile = None,
    showing: Showing,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus | None:
    """Prove that a formula, as written, has some properties, or refute each with vectors.

    The exit status is that of all together: refuted if one is, else unknown if one is, else conditional.
    """
    from simdsl.analysis.verdicts import require_property
    from simdsl.entries.library import load_library

    if listing:
        _list_properties(list(load_library(measuring.library).properties.values()), showing.json)
        return None
    if not properties:
        raise sd.SimdslError(
            "Give a formula and a property, as in: simdsl check dice symmetric. --list names them."
        )
    if certificate is not None and properties[1:]:
        raise sd.SimdslError("A certificate is for one verdict. With --certificate, give one property.")
    _check_certificate_file(certificate, measuring.files(formula))
    measure = measuring.measure(formula)
    for name in properties:
        require_property(name, measure.library.properties)
    verdicts, refusals = [], []
    for name in properties:
        try:
            verdicts.append(measure.check(name, **vars(analysing)))
        except sd.FormulaError as error:  # One that does not apply spares the others.
            refusals.append(error)
    if verdicts:
        _write_certificate(verdicts[0], certificate)
        showing.show(*verdicts, as_list=len(properties) > 1)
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
    certificate: CertificateFile = None,
    showing: Showing,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Decide whether two formulas rank all pairs alike, and give the function that links them."""
    _check_certificate_file(certificate, measuring.files(first, second))
    one, other = measuring.measures([first, second])
    verdict = sd.equivalent(one, other, fixed, **vars(analysing))
    _write_certificate(verdict, certificate)
    showing.show(verdict)
    return ExitStatus[verdict.status.upper()]


def verify(
    file: Annotated[str, argument("FILE", "What --certificate wrote; - is standard input.")],
    *,
    showing: Showing,
) -> ExitStatus:
    """Check a certificate, and say what it proves.

    The exit status is that of its verdict, or 2 if it is refused.
    """
    from simdsl.api.verifying import verify_stream

    checked = verify_stream(sys.stdin.buffer, "Standard input") if file == "-" else sd.verify(file)
    showing.show(checked)
    return ExitStatus[checked.status.upper()]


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
