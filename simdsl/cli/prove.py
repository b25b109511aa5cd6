"""`simdsl prove` and `simdsl equivalent`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from simdsl.cli.command import ExitStatus
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import Assume, DomainName, Json, Timeout
from simdsl.cli.output import print_json

if TYPE_CHECKING:
    from simdsl import Verdict


@dataclass(frozen=True)
class Analysing:
    """The options of the commands that give a verdict."""

    assume: Assume = None
    domain: DomainName = None
    defined_only: Annotated[
        bool, Option("--defined-only", help="Only where the formulas are defined as written.")
    ] = False
    timeout: Timeout = 10


def prove(
    claim: Annotated[str, Argument(metavar="CLAIM", help="A comparison, such as 'jaccard <= dice'.")],
    *,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Prove a comparison of formulas for all vectors, or refute it with a pair."""
    import simdsl

    return _report(simdsl.prove(measuring.measure(claim), **vars(analysing)), json)


def equivalent(
    first: Annotated[str, Argument(metavar="F", help="A formula, or a name from 'simdsl list'.")],
    second: Annotated[str, Argument(metavar="G", help="Another.")],
    *,
    fixed: Annotated[
        Literal["x", "y"] | None, Option(help="Compare only pairs that share this object.")
    ] = None,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> ExitStatus:
    """Decide whether two formulas rank all pairs alike, and give the function that links them."""
    import simdsl

    one, other = measuring.measures([first, second])
    return _report(simdsl.equivalent(one, other, fixed, **vars(analysing)), json)


def _report(verdict: "Verdict", json: bool) -> ExitStatus:
    if json:
        print_json(verdict.to_dict())
    else:
        print(verdict)
    return ExitStatus[verdict.status.upper()]
