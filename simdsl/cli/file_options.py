"""The options that say how to read a data file."""

import csv
import re
import sys
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import simdsl as sd
from simdsl.cli.advice import for_one_file
from simdsl.cli.options import Text, Texts, option
from simdsl.errors import DataError

_option = partial(option, rich_help_panel="Reading files")
_FORMATS = "csv, tsv, excel, parquet, npy, npz, biom, mtx, fps, basket, counts, fimi, libsvm, arff or mothur."


@dataclass(frozen=True)
class Reading:
    """The options of `sd.read`. They apply to every data file of a command."""

    labels: Annotated[Texts, _option("COLUMN", "The column that names the rows.")] = None
    no_labels: Annotated[bool, _option("--no-labels", "No column names the rows.")] = False
    drop: Annotated[Texts, _option("COLUMN,...", "Leave these columns out.")] = None
    keep: Annotated[Texts, _option("COLUMN,...", "These columns are data, not totals or identifiers.")] = None
    text: Annotated[Texts, _option("COLUMN,...", "Read these columns as categories.")] = None
    ones: Annotated[Texts, _option("WORD,...", "What means 1 in columns of two words.")] = None
    long: Annotated[Text, _option("OBJECT,ITEM[,AMOUNT]", "The columns of a long table.")] = None
    repeats: Annotated[
        Literal["sum", "mean", "max"] | None, _option("--repeats", "For pairs that a long table repeats.")
    ] = None
    transpose: Annotated[bool, _option("--transpose", "The objects are in the columns.")] = False
    fill: Annotated[float | None, _option("NUMBER", "The value of empty cells.")] = None
    universe: Annotated[int | None, _option("N", "The number of possible items of baskets.")] = None
    format: Annotated[Text, _option("NAME", _FORMATS)] = None
    header: Annotated[
        bool | None, _option("--header/--no-header", "Whether the first row names the columns.")
    ] = None
    skip_lines: Annotated[Texts, _option("[FILE:]1-3,9", "Ignore these lines.")] = None
    keep_lines: Annotated[Texts, _option("[FILE:]1-3,9", "These rows are data, not totals.")] = None
    separator: Annotated[Text, _option("CHARACTER", "What separates cells; also tab or space.")] = None
    decimal: Annotated[Text, _option(".|,", "The decimal mark.")] = None
    encoding: Annotated[Text, _option("NAME", "If not Unicode or Western Windows text.")] = None
    sheet: Annotated[Text, _option("NAME", "A workbook's sheet, an NPZ's array or mothur's label.")] = None

    def read(
        self,
        path: str,
        threads: int | None = None,
        like: "sd.Dataset | None" = None,
        other: str | None = None,
    ) -> "sd.Dataset":
        """`other` is the command's other file. Pass the main data as `like` when reading the second."""
        from simdsl.runtime.search.saved import is_index_file

        if is_index_file(path):
            raise DataError(f"{path} is an index, which only 'simdsl search' takes, as DATA. Give the data.")
        label = next(reversed(_for_file(self.labels, path, other)), None)
        if self.no_labels and label is not None:
            raise DataError("Give either --labels or --no-labels.")
        given: dict[str, Any] = vars(self) | {
            "drop": _columns(_for_file(self.drop, path, other)),
            "keep": _columns(self.keep),
            "text": _columns(self.text),
            "ones": _columns(self.ones),
            "long": _columns([self.long or ""]),
            "skip_lines": _line_numbers("--skip-lines", _for_file(self.skip_lines, path, other)),
            "keep_lines": _line_numbers("--keep-lines", _for_file(self.keep_lines, path, other)),
        }
        given["labels"] = False if given.pop("no_labels") else label
        try:
            data = sd.read(path, like=like, threads=threads, **given)
        except DataError as error:
            if other in (None, path):
                raise
            raise for_one_file(error, path, is_second=like is not None) from None
        if sys.stderr.isatty():
            print(self._format_summary(data, label), file=sys.stderr)
        return data

    def _format_summary(self, data: "sd.Dataset", label: str | None) -> str:
        are_bits = isinstance(data.values, sd.Bits)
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
