"""`simdsl compare`."""

from typing import Annotated

from typer import Argument, Option

from simdsl.cli.display import progress_bar
from simdsl.cli.file_options import Reading
from simdsl.cli.measure_options import Measuring
from simdsl.cli.options import DomainName, Json, Seed, Threads, Timeout, output_option
from simdsl.cli.output import PICTURES, check_files, extension, print_json, save, show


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
        output_option("Also write a report (.html), .json, or the agreement (.csv, .png, .svg, .pdf)."),
    ] = None,
    k: Annotated[
        int | None, Option("-k", min=1, metavar="K", help="The neighbours whose overlap is counted; 10.")
    ] = None,
    queries: Annotated[
        str | None,
        Option(metavar="N|all", help="How many rows are queries; by default all, up to 3,000 rows."),
    ] = None,
    seed: Seed = 0,
    domain: DomainName = None,
    timeout: Timeout = 10,
    json: Json = False,
    threads: Threads = None,
    measuring: Measuring,
    reading: Reading,
) -> None:
    """Find which measures rank alike, how far the others agree, and where they differ most.

    For example: simdsl compare jaccard dice ochiai --data zoo.csv --drop legs,type
    """
    import simdsl
    from simdsl.data.writing import write_matrix

    check_files(output, data, *measuring.files(*formulas), formats=("html", *PICTURES, "json", "csv"))
    reading.require_data(data, "--data")
    measures = measuring.directed(formulas)
    rows = None if data is None else reading.read(data, threads)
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
        print_json(result.to_dict())
    else:
        show(result.to_text)
    if output and extension(output) == "csv":
        names = tuple(result.measures)
        write_matrix(output, [result.agreement.to_numpy()], result.agreement.shape, names, names)
    elif output:
        save(result, output)
