"""`simdsl compare`."""

import re
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from simdsl.cli.display import console, progress_bar
from simdsl.cli.options import Json, Measuring, Reading, Threads, check_files
from simdsl.errors import DataError

if TYPE_CHECKING:
    from simdsl import Comparison

_WIDEST = 140
_FILE_NAME = re.compile(r".+\.(csv|tsv|txt|xlsx|parquet|np[yz]|mtx|fps|basket|gz)", re.IGNORECASE)
_OUTPUTS = (".html", ".png", ".svg", ".pdf", ".json", ".csv")


def compare(
    formulas: Annotated[
        list[str], Argument(metavar="F G ...", help="Formulas, names from 'simdsl list', or saved measures.")
    ],
    *,
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="The rows to rank; - is standard input.")
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="Write a report (.html), a picture (.png, .svg, .pdf), .json, or the agreement (.csv).",
        ),
    ] = None,
    k: Annotated[
        int | None, Option("-k", min=1, metavar="K", help="The neighbours whose overlap is counted; 10.")
    ] = None,
    queries: Annotated[
        str | None,
        Option(metavar="N|all", help="How many rows are queries; by default all, up to 3,000 rows."),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For drawing the queries.")] = 0,
    domain: Annotated[
        Literal["binary", "nonnegative", "real"] | None,
        Option(help="The vectors that proofs are about; by default, the narrowest that hold the data."),
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="For all the proofs together.")] = 10,
    json: Json = False,
    threads: Threads = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find which measures rank alike, how far the others agree, and where they differ most.

    For example: simdsl compare jaccard dice ochiai --data zoo.csv --drop legs,type
    """
    import simdsl

    check_files(output, data, *formulas, measuring.library)
    if output is not None and not output.lower().endswith(_OUTPUTS):
        raise DataError(f"The name of the output must end in {', '.join(_OUTPUTS)}, and {output} does not.")
    for path in (text for text in formulas if _FILE_NAME.fullmatch(text)):
        raise DataError(f"{path} is no formula. If it is the data, give it as --data {path}.")
    if data is None and reading != Reading():
        raise DataError("The options for reading files need --data.")
    # One --kind cannot suit a list of both kinds, so it goes only to those that have none.
    measures = replace(measuring, kind=None).measures(formulas)
    measures = [own if own.kind else simdsl.measure(own, kind=measuring.kind) for own in measures]
    rows = None if data is None else reading.read(data)
    with progress_bar("Ranking") as progress:
        result = simdsl.compare(
            measures,
            rows,
            k=k,
            queries=int(queries) if queries and queries.isdecimal() else queries,  # type: ignore[arg-type]
            seed=seed,
            domain=domain,
            timeout=timeout,
            threads=threads,
            progress=progress,
        )
    if json:
        print(result.to_json())
    elif not sys.stdout.isatty():
        print(result.to_text(width=110))
    else:
        screen = console()
        for line in result.to_text(width=min(screen.width, _WIDEST)).splitlines():
            screen.print(line, style=None if line.startswith(" ") else "bold", soft_wrap=True)
    if output is not None:
        _save(result, output)


def _save(result: "Comparison", path: str) -> None:
    from simdsl.data.atomic import atomic_write
    from simdsl.data.writing import write_matrix

    if path.lower().endswith(".json"):
        with atomic_write(path) as stream:
            stream.write(result.to_json().encode())
    elif path.lower().endswith(".csv"):
        names = tuple(result.measures)
        write_matrix(path, [result.agreement.to_numpy()], result.agreement.shape, names, names)
    else:
        from simdsl.cli import pictures

        pictures.save(result, path)
