"""The options that say how to read a data file."""

import re
import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from simdsl.cli.advice import for_one_file
from simdsl.errors import DataError

if TYPE_CHECKING:
    from simdsl import Dataset

_ReadingOption = partial(Option, rich_help_panel="Reading files")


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
        label = next(reversed(_for_file(self.labels, path, other)), None)
        if self.no_labels and label is not None:
            raise DataError("Give either --labels or --no-labels.")
        try:
            data = read(
                path,
                labels=False if self.no_labels else label,
                drop=_columns(_for_file(self.drop, path, other)),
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
                skip_lines=_line_numbers("--skip-lines", _for_file(self.skip_lines, path, other)),
                keep_lines=_line_numbers("--keep-lines", _for_file(self.keep_lines, path, other)),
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
            raise DataError(for_one_file(str(error), path, is_second=like is not None)) from None
        if sys.stderr.isatty():
            print(self._format_summary(data, label), file=sys.stderr)
        return data

    def _format_summary(self, data: "Dataset", label: str | None) -> str:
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


def _for_file(given: list[str] | None, path: str, other: str | None) -> list[str]:
    """The values for this file: those with no file's name before a colon, and those with its own."""
    return [
        value.removeprefix(f"{path}:")
        for value in given or ()
        if value.startswith(f"{path}:") or other is None or not value.startswith(f"{other}:")
    ]


def _line_numbers(option: str, given: list[str]) -> "_LineNumbers | tuple[()]":
    return _LineNumbers(option, ",".join(given)) if given else ()


class _LineNumbers:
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
