"""From the columns that pandas parsed to numbers and categories, with every bad cell named."""

import math
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data import cells
from simdsl.data.columns import EXACT_INTEGERS, TOO_LARGE, encode
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import Roles
from simdsl.data.formats.source_file import excerpt
from simdsl.errors import DataError

_ROWS_FOR_THREADS = 2**14
NO_MARK = "\x01"
"""A decimal mark for pandas that leaves every fraction as text, until the true one is known."""

Pieces = tuple[NDArray[Any], ...]
"""A column in parts: each of numbers, or of objects where pandas does not take every cell for one."""

_QUANTITY = re.compile(r"[-+−]?[$€£¥] ?[-−]?[\d.,]+|[-+−]?\d[\d.,]*(?: ?[%$€£°]\w?| [^\W\d]{1,3})")


def fill_values(
    table: Dataset, columns: list[Pieces], roles: Roles, decimal: str | None, likely: str, threads: int
) -> Dataset:
    """Fills the table. `likely` is the decimal mark that pandas used; `decimal` the true one, if known."""
    values, categories = table.to_dense(), {}
    as_text = {new for new, j in enumerate(roles.kept) if j in roles.as_text}
    worded: dict[int, tuple[NDArray[np.intp], list[Any]]] = {}

    def copy_numbers(places: NDArray[np.intp]) -> list[int]:
        """Copies the columns that hold only exact numbers, and returns the others."""
        others = []
        for j in places.tolist():
            if any(piece.dtype == object or _is_inexact(piece) for piece in columns[j]):
                others.append(j)
            else:
                np.concatenate(columns[j], out=values[:, j])
        return others

    shares = np.array_split(np.arange(len(columns)), threads if len(table) > _ROWS_FOR_THREADS else 1)
    with ThreadPoolExecutor(threads) as pool:
        for j in chain(*pool.map(copy_numbers, shares)):
            codes, found = pd.factorize(np.concatenate(columns[j], dtype=object))
            worded[j] = codes, [cells.tidy(cell) if isinstance(cell, str) else cell for cell in found]
    undecided = {j: distinct for j, (_, distinct) in worded.items() if j not in as_text}
    if decimal is None and undecided:
        decimal = _late_decimal(table, columns, chain.from_iterable(undecided.values()), likely)
    for j, (codes, distinct) in worded.items():
        word = str(roles.word(roles.kept[j]))
        numbers = None if j in as_text else _numbers(table, j, word, codes, distinct, decimal or ".")
        if numbers is None:
            texts = [None if cell in cells.MISSING else str(cell) for cell in distinct]
            numbers, categories[j] = encode(texts)
            if j not in as_text:
                _refuse_false_categories(table, j, word, codes, distinct)
        values[:, j] = np.append(numbers, math.nan)[codes]
    return replace(table, categories=categories)


def _is_inexact(piece: NDArray[Any]) -> bool:
    return piece.dtype.kind in "iu" and max(int(piece.max()), -int(piece.min())) > EXACT_INTEGERS


def _late_decimal(table: Dataset, columns: list[Pieces], rest: Iterable[Any], likely: str) -> str | None:
    """The decimal mark, where the first rows did not show it and some cells are still to be read."""
    rest = list(rest)
    floats = np.array([cell for cell in rest if isinstance(cell, float)])
    parsed = [floats, *(piece for piece in chain(*columns) if piece.dtype == float)]
    if likely != NO_MARK and any((np.modf(column)[0] > 0).any() for column in map(np.abs, parsed)):
        return likely
    decimal, doubtful = cells.decimal_evidence(cell for cell in rest if isinstance(cell, str))
    if decimal is None and doubtful and likely not in doubtful:
        raise unknown_decimal(doubtful, table.source)
    return decimal


def unknown_decimal(cell: str, file: str | None) -> DataError:
    return DataError(
        f"In {file}, {cell!r} could be a decimal or have its thousands grouped.",
        "Give the decimal mark: --decimal , or --decimal . (decimal=).",
    )


def _numbers(
    table: Dataset, column: int, word: str, codes: NDArray[np.intp], distinct: list[Any], decimal: str
) -> NDArray[np.float64] | None:
    """The value of each distinct cell, or None for a column of text. Text among numbers is a bad cell."""
    spelt = {str(cell).lower() for cell in distinct if cell not in cells.MISSING}
    if spelt <= {"y", "n"} or spelt <= {"t", "f"}:
        return np.array([cells.LETTERS.get(cell.lower(), math.nan) for cell in distinct])
    if too_long := [i for i, cell in enumerate(distinct) if cells.is_too_large(str(cell).lstrip("-"))]:
        row = int(np.argmax(codes == too_long[0]))
        if re.fullmatch("(?=.*0)(?=.+1)[01]{32,}", str(distinct[too_long[0]])):
            raise DataError(
                f"Found a string of bits at {table.place(row, column)}. Give each bit a column of its own, "
                "or save the fingerprints as FPS."
            )
        raise DataError(
            f"Found {excerpt(str(distinct[too_long[0]]))} at {table.place(row, column)}. {TOO_LARGE}",
            "For that, pass {word:drop} or {word:labels}.",
            word=word,
        )
    numbers = [
        math.nan if cell in cells.MISSING else cells.number(cell, decimal) if isinstance(cell, str) else cell
        for cell in distinct
    ]
    bad = np.array([number is None for number in numbers] + [False])[codes]
    if not bad.any():
        return np.array(numbers, np.float64)
    # Beside other words, yes, no and 007 are categories too.
    digits = [
        n is not None and n == n and str(c).lower() not in cells.WORDS and not cells.is_code(str(c))
        for n, c in zip(numbers, distinct, strict=True)
    ]
    if np.array([*digits, False])[codes].sum() < bad.sum():
        return None
    row = int(bad.argmax())
    assert table.lines is not None
    raise DataError(
        f"Found {excerpt(distinct[codes[row]])} at {table.place(row, column)}, among "
        f"numbers{' with decimal commas' if decimal == ',' else ''}.",
        "Correct it, or empty it if it is missing; leave out the line ({line:skip-lines}) or the column "
        "({word:drop}); or read the column as categories ({word:text}).",
        line=table.lines[row],
        word=word,
    )


def _refuse_false_categories(
    table: Dataset, column: int, word: str, codes: NDArray[np.intp], distinct: list[Any]
) -> None:
    """As categories, 12 kg and 13 kg would be as unlike as any two, and so would Oak and oak."""

    def refuse(cell: str, cause: str, remedy: str) -> DataError:
        place = table.place(int(np.argmax(codes == distinct.index(cell))), column)
        advice = "leave the column out ({word:drop}), or pass {word:text} to read it as categories"
        return DataError(
            f"Found {excerpt(cell)} at {place}, {cause}.", f"{remedy}, {advice} just as it is.", word=word
        )

    texts = [cell for cell in distinct if isinstance(cell, str) and cell not in cells.MISSING]
    if texts and all(map(_QUANTITY.fullmatch, texts)):
        raise refuse(texts[0], "a number with its unit", "Remove the units")
    if 2 * len(texts) > len(codes):
        return
    for earlier, later in cells.misspelt(texts, 3):
        raise refuse(later, f"and {excerpt(earlier)} above it", "Spell them alike")
