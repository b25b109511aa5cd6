"""The arguments and options that commands share.

A command takes a whole group by naming its class: `def matrix(formula: FormulaText, reading: Reading, ...)`.
"""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from simdsl.errors import FormulaError

Text = str | None
Texts = list[str] | None
"""Of an option that may be repeated."""


def argument(usage: str, help: str) -> Any:
    return Argument(metavar=usage, help=help)


def option(usage: str, help: str, **settings: Any) -> Any:
    """`usage` is as in the help: "-q --queries FILE". Without names, the option has that of its parameter."""
    names = [word for word in usage.split() if word.startswith("-")]
    return Option(*names, metavar=" ".join(usage.split()[len(names) :]) or None, help=help, **settings)


def output_option(help: str) -> Any:
    return option("-o --output FILE", help)


FormulaText = Annotated[
    str, argument("FORMULA", "A formula, a name from 'simdsl list', or a saved measure (.json).")
]
Data = Annotated[
    str, argument("DATA", "A table, an array, fingerprints or baskets, in any --format; - is standard input.")
]
Threads = Annotated[int | None, option("N", "Use this many threads; by default, all cores.", min=1)]
Json = Annotated[bool, option("--json", "Print JSON.")]
LibraryFile = Annotated[Text, option("FILE", "A TOML file of your own entries.")]
Assume = Annotated[Texts, option("CONDITION", "A condition on parameters or counts, such as 'alpha <= 1'.")]
DomainName = Annotated[
    Literal["binary", "nonnegative", "real"] | None,
    Option(help="The vectors that proofs are about; by default, the narrowest that suit formulas and data."),
]
Timeout = Annotated[float, option("SECONDS", "For all the proofs together. What is left is 'unknown'.")]


def split_binding(binding: str, usage: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, _, value = (part.strip() for part in binding.partition("="))
    if not name or not value:
        raise FormulaError(f"{usage}, not {binding!r}.")
    return name, value
