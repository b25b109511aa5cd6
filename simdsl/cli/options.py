"""The arguments and options that commands share.

A command takes a whole group by naming its class: `def matrix(formula: FormulaText, reading: Reading, ...)`.
"""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from simdsl.errors import FormulaError

FormulaText = Annotated[
    str, Argument(metavar="FORMULA", help="A formula, a name from 'simdsl list', or a saved measure (.json).")
]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table, an array, fingerprints or baskets, in any --format; - is standard input.",
    ),
]
Threads = Annotated[
    int | None, Option(min=1, metavar="N", help="Use this many threads; by default, all cores.")
]
Engine = Annotated[Literal["auto", "numpy", "native"], Option(help="What evaluates the formula.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
LibraryFile = Annotated[str | None, Option(metavar="FILE", help="A TOML file of your own entries.")]
Assume = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="A condition on parameters or counts, such as 'alpha <= 1'."),
]
DomainName = Annotated[
    Literal["binary", "nonnegative", "real"] | None,
    Option(help="The vectors that proofs are about; by default, the narrowest that suit formulas and data."),
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="For all the proofs together. What is left is 'unknown'.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="For drawing rows at random.")]


def output_option(help: str) -> Any:
    return Option("-o", "--output", metavar="FILE", help=help)


def split_binding(binding: str, usage: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, _, value = (part.strip() for part in binding.partition("="))
    if not name or not value:
        raise FormulaError(f"{usage}, not {binding!r}.")
    return name, value
