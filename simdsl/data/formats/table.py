"""The last steps for any table with columns of its own, whatever its format."""

from dataclasses import replace

import numpy as np

from simdsl.data.cells import SIGNS
from simdsl.data.dataset import Dataset
from simdsl.data.formats.bookkeeping import LeftOut, refuse_bookkeeping
from simdsl.data.formats.labels import Roles, as_option, present_columns
from simdsl.data.formats.long import pivot, refuse_long
from simdsl.data.formats.read_options import Options
from simdsl.errors import DataError


def finish_table(table: Dataset, roles: Roles, options: Options, left_out: LeftOut | None = None) -> Dataset:
    if options.long:
        return pivot(table, options)
    if not table.width:
        return table
    if options.ones:
        table = _with_flags(table, roles, options)
    _refuse_signs(table, roles, options)
    refuse_long(table, roles, options)
    refuse_bookkeeping(table, roles, options, left_out or LeftOut())
    return table


def _refuse_signs(table: Dataset, roles: Roles, options: Options) -> None:
    """Whether + or - means 1 is not guessed: in a matrix of tests, it is -, which marks a failure."""
    columns = [roles.kept[j] for j in table.categories]
    vouched = roles.as_text | present_columns(options.keep, roles.names, roles.width)
    are_signs = columns and all(map(SIGNS.issuperset, table.categories.values()))
    if are_signs and vouched.isdisjoint(columns) and not options.keep_all:
        words = list(map(roles.word, columns))
        raise DataError(
            f"Column {words[0]!r} of {options.name} holds only + and -. To read it as 0/1, give the sign "
            "that means 1: --ones + or --ones - (ones=). To read it as categories, pass --text "
            f"{as_option(words)}."
        )


def _with_flags(table: Dataset, roles: Roles, options: Options) -> Dataset:
    """Columns that hold a word for 1, and at most one other word, as 0/1."""
    free = {j: texts for j, texts in table.categories.items() if roles.kept[j] not in roles.as_text}
    marked = {j: set(texts).difference(options.ones) for j, texts in free.items()}
    zeros = {word for j, rest in marked.items() if len(rest) == 1 < len(free[j]) for word in rest}
    flags = [j for j, rest in marked.items() if rest <= zeros and len(rest) <= 1]
    if not flags and options.like is None:
        raise DataError(
            f"No column of {options.name} holds only {' or '.join(map(repr, options.ones))} and one other "
            "word."
        )
    values = table.to_dense()
    for j in flags:
        numbers = np.array([*(text in options.ones for text in free[j]), np.nan])
        values[:, j] = numbers[np.nan_to_num(values[:, j], nan=-1).astype(np.intp)]
    return replace(table, categories={j: texts for j, texts in table.categories.items() if j not in flags})
