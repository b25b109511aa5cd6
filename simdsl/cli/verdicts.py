"""`simdsl prove` and `simdsl equivalent`."""

from dataclasses import dataclass
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from simdsl.cli.command import Status
from simdsl.cli.options import Json, Measuring

if TYPE_CHECKING:
    from simdsl import Verdict


@dataclass(frozen=True)
class Analysing:
    """The options that all analyses share."""

    assume: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="A condition on parameters or counts, such as 'alpha <= 1'."),
    ] = None
    domain: Annotated[
        Literal["binary", "nonnegative", "real"] | None,
        Option(help="The vectors; by default, the narrowest that the formulas need."),
    ] = None
    defined_only: Annotated[
        bool, Option("--defined-only", help="Only where the formulas are defined as written.")
    ] = False
    timeout: Annotated[float, Option(metavar="SECONDS", help="Answer 'unknown' after this long.")] = 10.0

    def options(self) -> dict[str, Any]:
        return dict(vars(self))


def prove(
    claim: Annotated[str, Argument(metavar="CLAIM", help="A comparison, such as 'jaccard <= dice'.")],
    *,
    json: Json = False,
    measuring: Measuring,
    analysing: Analysing,
) -> Status:
    """Prove a comparison of formulas for all vectors, or refute it with a pair."""
    import simdsl

    return _report(simdsl.prove(measuring.measure(claim), **analysing.options()), json)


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
) -> Status:
    """Decide whether two formulas rank all pairs alike, and give the function that links them."""
    import simdsl

    one, other = measuring.measures([first, second])
    return _report(simdsl.equivalent(one, other, fixed, **analysing.options()), json)


def _report(verdict: "Verdict", as_json: bool) -> Status:
    print(dumps(verdict.to_dict()) if as_json else verdict)
    return Status[verdict.status.upper()]
