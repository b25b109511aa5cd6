"""The arguments and options that commands share.

A command takes a whole group by naming its class: `def matrix(formula: Formula, reading: Reading, ...)`.
"""

import re
import sys
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from simdsl.errors import DataError, FormulaError, did_you_mean

if TYPE_CHECKING:
    from simdsl import Dataset, Measure

Formula = Annotated[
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
Library = Annotated[str | None, Option(metavar="FILE", help="A TOML file of your own entries.")]
Assume = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="A condition on parameters or counts, such as 'alpha <= 1'."),
]
Domain = Annotated[
    Literal["binary", "nonnegative", "real"] | None,
    Option(help="The vectors that proofs are about; by default, the narrowest that suit formulas and data."),
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="For all the proofs together. What is left is 'unknown'.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="For drawing rows at random.")]

_ReadingOption = partial(Option, rich_help_panel="Reading files")
_DATA_FILE = re.compile(
    r".+\.(csv|tsv|txt|dat|xls[xm]|parquet|pq|np[yz]|mtx|fps|baskets?|arff|biom|shared|libsvm|svm|idx|smi|gz)",
    re.IGNORECASE,
)


def output_option(help: str) -> Any:
    return Option("-o", "--output", metavar="FILE", help=help)


def _is_saved(formula: str) -> bool:
    return formula.lower().endswith(".json")


@dataclass(frozen=True)
class Measuring:
    """The options of `sd.measure`."""

    parameter: Annotated[
        list[str] | None,
        Option(
            "-p",
            "--parameter",
            metavar="NAME=VALUE",
            help="A number, a formula such as pi/4, or a file that holds a vector or matrix.",
        ),
    ] = None
    kind: Annotated[
        Literal["similarity", "distance"] | None, Option(help="The direction, where it cannot be inferred.")
    ] = None
    undefined: Annotated[
        str | None,
        Option(metavar="NUMBER|nan|raise", help="What 0/0 and the like give, in place of their limits."),
    ] = None
    library: Library = None

    def measure(self, formula: str) -> "Measure":
        import simdsl

        if _DATA_FILE.fullmatch(formula):
            raise FormulaError(
                f"{formula} is a data file, where a formula is expected. Data goes after the formula, or "
                f"in 'simdsl compare' as --data {formula}."
            )
        given = simdsl.load(formula) if _is_saved(formula) else formula
        return simdsl.measure(
            given, kind=self.kind, undefined=self._undefined(), library=self.library, **self.values()
        )

    def measures(self, formulas: list[str]) -> list["Measure"]:
        """Each value of -p goes to the formulas that have that parameter."""
        from simdsl.language.words import canonical

        values = {canonical(name): value for name, value in self.values().items()}
        measures = [replace(self, parameter=None).measure(text) for text in formulas]
        known = [name for measure in measures for name in measure.parameters]
        for name in values.keys() - known:
            none = "Neither" if len(formulas) == 2 else "No"
            raise FormulaError(f"{none} formula has a parameter '{name}'.{did_you_mean(name, known)}")
        return [m.bind(**{name: values[name] for name in m.parameters if name in values}) for m in measures]

    def directed(self, formulas: list[str]) -> list["Measure"]:
        """As `measures`. One --kind cannot suit a list of both kinds, so it goes to those that have none."""
        from simdsl import measure

        measures = replace(self, kind=None).measures(formulas)
        return [own if own.kind else measure(own, kind=self.kind) for own in measures]

    def files(self, *formulas: str) -> list[str | None]:
        """Those that are read to make the measures."""
        values = self._texts().values()
        return [self.library, *filter(_is_saved, formulas), *filter(_DATA_FILE.fullmatch, values)]

    def values(self) -> dict[str, Any]:
        texts = self._texts().items()
        return {name: _from_file(text) if _DATA_FILE.fullmatch(text) else text for name, text in texts}

    def _texts(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for binding in self.parameter or ():
            name, _, value = (part.strip() for part in binding.partition("="))
            if not name or not value:
                raise FormulaError(f"-p takes NAME=VALUE, such as -p alpha=0.9, not {binding!r}.")
            if re.fullmatch(r"[\d./]+[,;\s]+\w+\s*=.*", value):
                raise FormulaError(f"Give each parameter of {binding!r} its own -p.")
            if name in ("kind", "undefined", "library"):
                raise FormulaError(f"A parameter cannot be called '{name}'. Did you mean --{name} {value}?")
            if name in values:
                raise FormulaError(f"-p gives '{name}' twice.")
            values[name] = value
        return values

    def _undefined(self) -> Any:
        if self.undefined in (None, "raise"):
            return self.undefined
        try:
            return float(str(self.undefined))
        except ValueError:
            raise FormulaError(f"--undefined takes a number, nan or raise, not {self.undefined!r}.") from None


def without_options(error: DataError, option: str) -> DataError:
    """For a file that the options for reading do not reach."""
    cause, *advice = re.split(r"(?<=[.])\s(?=[^.]*--[a-z])", str(error), maxsplit=1)
    if not advice:
        return error
    return DataError(
        f"{cause} The file of {option} takes no options: save it as plain CSV, with words in its header."
    )


def _from_file(path: str) -> Any:
    """A vector from one row or one column, else a matrix; as pandas objects where the entries are named."""
    from simdsl.data.checks import require_numbers
    from simdsl.data.reading import read

    try:
        data = read(path, keep=True)
        if data.width == 2 and len(data) > 2 and data.labels is None:
            data = read(path, labels=0, keep=True)  # Numbered items, and their weights.
    except DataError as error:
        raise without_options(error, "-p") from None
    if data.width == 1:
        data = data.transposed() if not data.categories else data
    numbers = require_numbers(data)
    if data.columns is None:
        return numbers[0] if len(data) == 1 else numbers
    return data.to_frame().iloc[0] if len(data) == 1 else data.to_frame()


@dataclass(frozen=True)
class Reading:
    """The options of `sd.read`. They apply to every data file of a command."""

    labels: Annotated[
        list[str] | None, _ReadingOption(metavar="COLUMN", help="The column that names the rows.")
    ] = None
    no_labels: Annotated[bool, _ReadingOption("--no-labels", help="No column names the rows.")] = False
    drop: Annotated[
        list[str] | None, _ReadingOption(metavar="COLUMN,...", help="Leave these columns out.")
    ] = None
    keep: Annotated[
        list[str] | None,
        _ReadingOption(metavar="COLUMN,...", help="These columns are data, not totals or identifiers."),
    ] = None
    text: Annotated[
        list[str] | None, _ReadingOption(metavar="COLUMN,...", help="Read these columns as categories.")
    ] = None
    ones: Annotated[
        list[str] | None, _ReadingOption(metavar="WORD,...", help="What means 1 in columns of two words.")
    ] = None
    long: Annotated[
        str | None, _ReadingOption(metavar="OBJECT,ITEM[,AMOUNT]", help="The columns of a long table.")
    ] = None
    repeats: Annotated[
        Literal["sum", "mean", "max"] | None, _ReadingOption(help="For pairs that a long table repeats.")
    ] = None
    transpose: Annotated[bool, _ReadingOption("--transpose", help="The objects are in the columns.")] = False
    fill: Annotated[float | None, _ReadingOption(metavar="NUMBER", help="The value of empty cells.")] = None
    universe: Annotated[
        int | None, _ReadingOption(metavar="N", help="The number of possible items of baskets.")
    ] = None
    format: Annotated[
        str | None,
        _ReadingOption(
            "--format",
            metavar="NAME",
            help="csv, tsv, excel, parquet, npy, npz, biom, mtx, fps, basket, counts, fimi, libsvm, arff or "
            "mothur.",
        ),
    ] = None
    header: Annotated[
        bool | None, _ReadingOption("--header/--no-header", help="Whether the first row names the columns.")
    ] = None
    skip_lines: Annotated[
        list[str] | None, _ReadingOption(metavar="[FILE:]1-3,9", help="Ignore these lines.")
    ] = None
    keep_lines: Annotated[
        list[str] | None, _ReadingOption(metavar="[FILE:]1-3,9", help="These rows are data, not totals.")
    ] = None
    separator: Annotated[
        str | None, _ReadingOption(metavar="CHARACTER", help="What separates cells; also tab or space.")
    ] = None
    decimal: Annotated[str | None, _ReadingOption(metavar=".|,", help="The decimal mark.")] = None
    encoding: Annotated[
        str | None, _ReadingOption(metavar="NAME", help="If not Unicode or Western Windows text.")
    ] = None
    sheet: Annotated[
        str | None,
        _ReadingOption(metavar="NAME", help="A workbook's sheet, an NPZ's array or mothur's label."),
    ] = None

    def read(
        self, path: str, threads: int | None = None, like: "Dataset | None" = None, other: str | None = None
    ) -> "Dataset":
        """`other` is the command's other file. Pass the main data as `like` when reading the second."""
        from simdsl.data.reading import read
        from simdsl.runtime.search.saved import is_index_file

        if is_index_file(path):
            raise DataError(f"{path} is an index, which only 'simdsl search' takes, as DATA. Give the data.")
        label = next(reversed(_own(self.labels, path, other)), None)
        if self.no_labels and label is not None:
            raise DataError("Give either --labels or --no-labels.")
        try:
            data = read(
                path,
                labels=False if self.no_labels else label,
                drop=_columns(_own(self.drop, path, other)),
                keep=_columns(self.keep),
                text=_columns(self.text),
                ones=_columns(self.ones),
                long=_columns([self.long or ""]),
                repeats=self.repeats,
                transpose=self.transpose,
                fill=self.fill,
                universe=self.universe,
                format=self.format,
                header=self.header,
                skip_lines=_lines("--skip-lines", _own(self.skip_lines, path, other)),
                keep_lines=_lines("--keep-lines", _own(self.keep_lines, path, other)),
                separator=self.separator,
                decimal=self.decimal,
                encoding=self.encoding,
                sheet=self.sheet,
                like=like,
                threads=threads,
            )
        except DataError as error:
            if other in (None, path):
                raise
            raise DataError(_for_one_file(str(error), path, is_second=like is not None)) from None
        if sys.stderr.isatty():
            print(self._summary(data, label), file=sys.stderr)
        return data

    def _summary(self, data: "Dataset", label: str | None) -> str:
        from simdsl.data.bits import Bits

        are_bits = isinstance(data.values, Bits)
        width = len(data.columns or ()) if data.sets else data.width
        if data.labels is None:
            labels = "no labels, so rows are numbered from 0"
        elif self.transpose:
            labels = "labels from the names of its columns or items"
        elif data.label_name is not None:
            labels = f"labels from column {data.label_name!r}"
        elif label is not None:
            labels = f"labels from column {label}"
        else:
            labels = f"labels from {'its identifiers' if are_bits else 'its first column or index'}"
        noun = "items" if data.sets else "bits" if are_bits else "columns"
        return f"Read {len(data):,} rows x {width:,} {noun} from {data.source}; {labels}."

    def require_data(self, path: str | None, option: str) -> None:
        if path is None and self != Reading():
            raise DataError(f"The options for reading files need {option}.")


def _columns(given: list[str] | None) -> list[str]:
    """Names separated by commas; one that holds a comma is put in double quotes."""
    import csv

    rows = csv.reader((" ".join(names.splitlines()) for names in given or ()), skipinitialspace=True)
    return [name for row in rows for name in row if name]


def _own(given: list[str] | None, path: str, other: str | None) -> list[str]:
    """The values for this file: those with no file's name before a colon, and those with its own."""
    return [
        value.removeprefix(f"{path}:")
        for value in given or ()
        if value.startswith(f"{path}:") or other is None or not value.startswith(f"{other}:")
    ]


def _for_one_file(message: str, path: str, is_second: bool) -> str:
    """Advice on one file must not remove lines or items from the other, or ask for a column that it lacks."""

    def named(found: re.Match[str]) -> str:
        value = path + ":" + found[2].strip('"')
        return f'{found[1]} "{value}"' if re.search(r"[^\w.,:/@-]", value) else f"{found[1]} {value}"

    options = rf"skip-lines|keep-lines|labels(?= -?\d)|drop{'' if is_second else '(?= @)'}"
    return re.sub(rf'(--(?:{options})) ("[^"]*"|-?[\w@][^\s)]*(?<![.,;]))', named, message)


def _lines(option: str, given: list[str]) -> "_Lines | tuple[()]":
    return _Lines(option, ",".join(given)) if given else ()


class _Lines:
    """Line numbers written as 1-3,9."""

    def __init__(self, option: str, text: str) -> None:
        runs = [re.fullmatch(r"\s*([0-9]{1,15})(?:-([0-9]{1,15}))?\s*", part) for part in text.split(",")]
        self.runs = [range(int(run[1]), int(run[2] or run[1]) + 1) for run in runs if run]
        if len(self.runs) < len(runs) or not all(self.runs):
            raise DataError(
                f"{option} takes line numbers such as 1-3,9, alone or after a file's name and a colon, not "
                f"{text!r}."
            )

    def __contains__(self, line: object) -> bool:
        return any(line in run for run in self.runs)
