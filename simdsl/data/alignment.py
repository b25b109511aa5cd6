"""Giving two datasets the same columns."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simdsl.data import cells
from simdsl.data.bits import Bits
from simdsl.data.columns import as_text
from simdsl.data.dataset import FOLDED, UNFOLDED, Dataset, csr_rows, with_width
from simdsl.errors import DataError


def align(x: Dataset, y: Dataset) -> tuple[Dataset, Dataset]:
    """The same rows, with column j meaning the same thing in both.

    Named columns are matched by name, sets by item and text by spelling. What x has stays in place: new
    items and texts come after its own, so pass the indexed or fitted data first. The exception is sets
    against a table, which take the table's columns, as an open-ended table does.
    """
    if x is y:
        return x, y
    _require_like_fingerprints(x, y)
    if x.sets and y.sets:
        return _over_union(x, y)
    if _is_open(x) and _is_open(y):
        is_table = not (x.sets or y.sets)
        x, y = _over_union(replace(x, sets=True), replace(y, sets=True))
        return replace(x, sets=not is_table), replace(y, sets=not is_table)
    names_differ = x.columns is not None and y.columns is not None and x.columns != y.columns
    if names_differ:
        x, y = (replace(data, sets=True) if _is_open(data) else data for data in (x, y))
    if x.sets or y.sets:
        return (_into_table(x, y), y) if x.sets else (x, _into_table(y, x))
    if names_differ and _both_named(x, y):
        y = y.take_columns(_matching(x, y))
    if x.width != y.width:
        first, second = _names(x, y)
        sides = (x, y), (y, x)
        has_text = any(a.categories and (b.fingerprint or isinstance(b.values, Bits)) for a, b in sides)
        raise DataError(
            f"The lengths differ: {first} has {x.width} entries a row and {second} has {y.width}."
            + (" If the text is SMILES, make fingerprints of it first." if has_text else "")
        )
    return _same_codes(x, y) if x.categories or y.categories else (x, y)


def _is_open(data: Dataset) -> bool:
    return data.sets or (data.open_ended and data.is_sparse)


def _require_like_fingerprints(x: Dataset, y: Dataset) -> None:
    kinds = {x.fingerprint, y.fingerprint}
    # RDKit's folded vectors do not say how they were made, so they may be of any file's type.
    if len(kinds) == 1 or None in kinds or (FOLDED in kinds and UNFOLDED not in kinds):
        return
    first, second = _names(x, y)
    raise DataError(
        f"The fingerprints are of different types: {first} has {x.fingerprint!r:.200} and {second} has "
        f"{y.fingerprint!r:.200}. Their positions mean different things, so make both in the same way."
    )


def _names(x: Dataset, y: Dataset) -> tuple[str, str]:
    return (x.source, y.source) if x.source and y.source and x.source != y.source else ("one", "the other")


def _both_named(x: Dataset, y: Dataset) -> bool:
    """pandas' default 0, 1, 2... are no names, unless the other table's names are numbers too."""
    numbered = [data.columns == tuple(range(data.width)) for data in (x, y)]
    worded = [all(isinstance(name, str) for name in data.columns or ()) for data in (x, y)]
    return not ((numbered[0] and worded[1]) or (numbered[1] and worded[0]))


def _matching(x: Dataset, y: Dataset) -> list[int]:
    wanted, held = x.columns or (), y.columns or ()
    place, known = {name: j for j, name in enumerate(held)}, set(wanted)
    only = [name for name in wanted if name not in place], [name for name in held if name not in known]
    if any(only):
        sides = zip(_names(x, y), only, strict=True)
        parts = [f"only {who} has {_listed(names)}" for who, names in sides if names]
        raise DataError(
            f"Columns are matched by name, and the two tables ({x.width} and {y.width} columns) differ: "
            f"{'; '.join(parts)}. Give both the same columns, or pass plain arrays to match by position."
        )
    repeated = [name for names in (wanted, held) for name, uses in Counter(names).items() if uses > 1]
    if repeated:
        raise DataError(f"Columns are matched by name, but several are named {repeated[0]!r}. Rename them.")
    return [place[name] for name in wanted]


def _listed(names: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _over_union(x: Dataset, y: Dataset) -> tuple[Dataset, Dataset]:
    if x.universe and y.universe and x.universe != y.universe:
        raise DataError(f"The universes differ: {x.universe} items and {y.universe}.")
    place = {item: j for j, item in enumerate(x.columns or ())}
    moved = [place.setdefault(item, len(place)) for item in y.columns or ()]
    items, width = tuple(place), max(1, len(place))
    universe = x.universe or y.universe
    if items != x.columns:
        x = replace(x, values=with_width(x.values, width), columns=items, universe=None)
    y = replace(y, values=moved_columns(y.values, moved, width), columns=items, universe=None)
    return (x, y) if universe is None else (x.with_universe(universe), y.with_universe(universe))


def _into_table(sets: Dataset, table: Dataset) -> Dataset:
    if sets.universe not in (None, table.width):
        raise DataError(
            f"The lengths differ: the universe has {sets.universe} items and the table {table.width} columns."
        )
    names = set(table.columns or ())
    unknown = [item for item in sets.columns or () if item not in names]
    if unknown and any(isinstance(name, int) for name in names):
        # An item is a position only where it cannot be meant as a name.
        raise DataError(
            f"Sets that are compared with a table must hold its columns, and it lacks {_listed(unknown)}."
        )
    try:
        moved = table.positions(sets.columns or ())
    except DataError as error:
        raise DataError(f"Sets that are compared with a table must hold its columns. {error}") from None
    if len(set(moved)) < len(moved):
        raise DataError("The sets name a column of the table both by name and by position.")
    values = moved_columns(sets.values, moved, table.width)
    return replace(sets, values=values, columns=table.columns, sets=False, universe=None)


def moved_columns(values: Any, positions: Sequence[int], width: int) -> Any:
    indices = np.asarray(positions, np.int64)[values.indices]
    return csr_rows(values.data, indices, values.indptr, width).sorted_indices()


def _same_codes(x: Dataset, y: Dataset) -> tuple[Dataset, Dataset]:
    if x.categories == y.categories:
        return x, y
    # A column that is text in one table is text in both, even if the other's cells all look like numbers.
    known: dict[int, dict[str, int]] = {j: {} for j in sorted({*x.categories, *y.categories})}
    x_values = x.values if len(known) == len(x.categories) else _recoded(x, known, y.categories)
    for j, texts in x.categories.items():
        known[j] = {text: code for code, text in enumerate(texts)}
    y_values = _recoded(y, known, x.categories)
    categories = {j: tuple(codes) for j, codes in known.items()}
    x = replace(x, values=x_values, categories=categories)
    return x, replace(y, values=y_values, categories=categories)


def _recoded(data: Dataset, known: dict[int, dict[str, int]], other: Mapping[int, Sequence[str]]) -> Any:
    """The values with their text columns in the `known` codes, which grow by the texts that they lack."""
    values = data.to_dense().astype(np.float64)
    for j, codes in known.items():
        present = ~np.isnan(values[:, j])
        if j in data.categories:
            texts, old = data.categories[j], values[present, j].astype(np.intp)
        else:
            numbers, old = np.unique(values[present, j], return_inverse=True)
            spelt = {cells.flag_or_number(text): text for text in other.get(j, ())}
            texts = tuple(spelt.get(number) or str(as_text(number)) for number in numbers.tolist())
        values[present, j] = np.array([codes.setdefault(text, len(codes)) for text in texts])[old]
    return values
