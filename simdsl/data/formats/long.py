"""Long tables, with a record for each object and item, such as site, species, count."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simdsl.data.cells import misspelt
from simdsl.data.columns import is_identifier
from simdsl.data.dataset import Dataset
from simdsl.data.formats.labels import Roles
from simdsl.data.formats.margins import Positions, find_summaries
from simdsl.data.formats.source_file import Options
from simdsl.data.sparse import canonical
from simdsl.errors import DataError, did_you_mean

_MOST_COLUMNS, _MOST_FOR_CODES = 40, 8
_SAMPLE_ROWS, _CELLS_FOR_TOTALS, _MANY_KEYS = 20_000, 1 << 22, 10


def pivot(records: Dataset, options: Options) -> Dataset:
    """The labels are the objects, the first column holds the items, and the second, if any, the amounts."""
    from scipy.sparse import coo_array

    cells, items = records.to_dense(), np.array(records.categories.get(0, ()), object)
    rows, objects = pd.factorize(np.fromiter(records.labels or (), object, len(records)))
    if (nameless := np.flatnonzero(np.isnan(cells[:, 0]) | (objects == "")[rows])).size:
        lines = nameless + 1 if records.lines is None else records.lines[nameless]
        raise DataError(
            f"The object or the item is missing at {records.place(nameless[0])}.",
            "Fill it in, or leave the record out with {lines:skip-lines}.",
            lines=lines[:50].tolist(),
        )
    if 1 in records.categories:
        raise DataError(
            f"The amounts, in column {records.column_name(1)!r} of {options.name}, are text.",
            "--long takes the columns of the objects, the items and the amounts, in that order; without the "
            "last, it counts the records.",
        )
    codes = cells[:, 0].astype(np.intp)
    dropped = np.zeros(len(rows), bool)
    for name in map(str, options.drop):
        found = (items == name)[codes] if name in items else (objects == name)[rows]
        if not found.any() and options.like is None:
            raise DataError(f"{options.name} has no item or object {name!r}.{did_you_mean(name, items)}")
        dropped |= found
    kept = np.flatnonzero(~dropped)
    (labels, rows), (used, columns) = _in_use(rows[kept]), _in_use(codes[kept])
    if not len(kept):
        raise DataError(f"{options.name} has no records left to compare.")
    amounts = np.ones(len(kept)) if records.width == 1 else cells[kept, 1]
    if options.fill is not None:
        amounts = np.where(np.isnan(amounts), options.fill, amounts)
    shape = len(labels), len(used)
    values = coo_array((amounts, (rows, columns)), shape=shape).tocsr()
    if records.width > 1 and values.nnz < len(kept):
        pairs = rows * len(used) + columns
        if options.repeats is None:
            again = np.flatnonzero(pd.Index(pairs).duplicated())
            raise DataError(
                f"The item {items[codes[kept[again[0]]]]!r} comes a second time at "
                f"{records.place(kept[again[0]])}.",
                "Say how to combine the amounts: --repeats sum, --repeats mean or --repeats max (repeats=).",
            )
        missing = pd.Series(np.isnan(amounts)).groupby(pairs).any()
        combined = pd.Series(amounts).groupby(pairs).agg(options.repeats).mask(missing)
        places = np.divmod(combined.index.to_numpy(), len(used))
        values = coo_array((combined.to_numpy(), places), shape=shape).tocsr()
    names = tuple(objects[labels]), tuple(items[used])
    table = Dataset(canonical(values), *names, label_name=records.label_name, open_ended=True)
    if not options.keep_all:
        _refuse_misspelt(table, options)
        _refuse_totals(table, options)
    return table


def _in_use(codes: Positions) -> tuple[Positions, Positions]:
    """As np.unique with its inverse, without sorting."""
    occurs = np.bincount(codes) > 0
    return np.flatnonzero(occurs), codes if occurs.all() else (occurs.cumsum() - 1)[codes]


def _refuse_misspelt(table: Dataset, options: Options) -> None:
    for names in (table.columns, table.labels):
        pairs = [pair for pair in misspelt(map(str, names or ()), 2) if set(options.keep).isdisjoint(pair)]
        if pairs:
            raise DataError(
                f"{options.name} has both {pairs[0][0]!r:.60} and {pairs[0][1]!r:.60}.",
                "Spell them alike; or, if they differ, pass {names:keep}.",
                names=[later for _, later in pairs[:50]],
            )


def _refuse_totals(table: Dataset, options: Options) -> None:
    if len(table) * table.width > _CELLS_FOR_TOTALS:
        return
    values, declared = table.to_dense(), {*map(str, options.keep), *options.known}
    found = {
        str(names[summary.line]): summary.kind
        for side, names in ((values, table.columns or ()), (values.T, table.labels or ()))
        for summary in find_summaries(side, names.__getitem__)
        if names[summary.line] not in declared
    }
    if found:
        causes = [f"the records of {name!r} hold the {what} of others" for name, what in found.items()]
        raise DataError(
            f"In {options.name}, {' and '.join(causes)}.",
            "If that is not data, pass {names:drop}. To compare it with the rest, pass {names:keep}.",
            names=list(found),
        )


def refuse_long(table: Dataset, roles: Roles, options: Options) -> None:
    """A long table has two columns of keys that each repeat, while their pairs do not."""
    if options.labels is False or len(table) < 4 or table.width > _MOST_COLUMNS:
        return
    sample = table[:_SAMPLE_ROWS]
    columns: dict[int, NDArray[Any]] = dict(zip(roles.kept, sample.to_dense().T, strict=True))
    texts = {roles.kept[j] for j in table.categories}
    if roles.levels:
        levels = zip(roles.levels, zip(*sample.labels or (), strict=True), strict=True)
        columns |= {j: np.array([*map(str, level)], object) for j, level in levels}
        texts.update(roles.levels)
    elif roles.label is not None:
        columns[roles.label] = np.fromiter(sample.labels or (), object)
        texts.add(roles.label)
    declared = roles.present(options.keep + options.text)
    declared |= {j for j, name in enumerate(roles.names or ()) if name in options.known}
    named = {j for j in columns if roles.names and is_identifier(roles.names[j])}
    possible = columns if table.width <= _MOST_FOR_CODES else texts | named
    keys = {j: pd.factorize(columns[j])[0] for j in sorted(possible) if j in texts or _are_codes(columns[j])}
    named, sizes = named.intersection(keys), {j: int(key.max()) + 1 for j, key in keys.items()}
    counted = {j for j in [*keys][:1] if j not in texts and set(np.diff(columns[j])) == {0, 1}}
    for pair in sorted(combinations(keys, 2), key=lambda pair: -len(texts.intersection(pair))):
        cells = sizes[pair[0]] * sizes[pair[1]]
        if 3 * cells < 2 * len(sample) or not declared.isdisjoint(pair):
            continue
        rest = [j for j in sorted(columns) if j not in pair]
        if len(rest) > 1 and texts | named >= {*pair} and min(sizes[j] for j in pair) > 2:
            rest = _without_dependents(rest, columns, [keys[j] for j in pair if 2 * sizes[j] <= len(sample)])
        amounts = [j for j in rest if j not in texts]
        is_named = not named.isdisjoint(pair)
        # Unlike the grid of a map or of an experiment, a long table lacks most pairs.
        is_sparse = min(sizes[j] for j in pair) >= _MANY_KEYS and cells > 2 * len(sample)
        may_have_two = named >= {*pair} or is_sparse
        is_narrow = len(rest) <= 1 or (is_named and len(amounts) <= 1) or (may_have_two and len(rest) == 2)
        # Numbers are taken for keys only where they come before the amounts.
        end = max([*amounts[:1], *texts.intersection(pair)], default=0)
        if not is_narrow or not all(j in texts or j in named or j < end for j in pair):
            continue
        n_names = len((texts | named | counted).intersection(pair))
        is_listed = len(rest) == 1 and texts.isdisjoint(pair) and _rise(*(columns[j] for j in pair))
        # A first column of numbers that is named as an identifier is refused later anyway, so lean to long.
        if len(rest) == 1 and pair[0] == 0 and 0 in named - texts:
            do_repeat = len(np.unique(keys[0] * len(sample) + keys[pair[1]])) < len(sample)
            n_names = n_names if do_repeat else 2
        if _is_keyed(keys[pair[0]], keys[pair[1]], n_names, is_named, is_listed):
            if pair[1] in named and pair[0] not in named:
                pair = pair[1], pair[0]
            words = [roles.word(j) for j in (*pair, *amounts[:1])]
            raise DataError(
                f"{options.name} looks like a long table, with a record for each pair of {words[0]!r} and "
                f"{words[1]!r}.",
                "To compare the first by the second, pass {words:long} (long={words!r}). To compare the "
                "records themselves, pass {words[1]:keep} (keep={words[1]!r}).",
                words=tuple(words),
            )


def _are_codes(numbers: NDArray[Any]) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers % 1 == 0).all() and numbers.max() > 1)


def _without_dependents(
    rest: list[int], columns: dict[int, NDArray[Any]], keys: list[Positions]
) -> list[int]:
    """Leaves out the columns that depend on one key alone, such as a site's depth, which are no amounts."""
    firsts = [np.unique(key, return_index=True, return_inverse=True)[1:] for key in keys]
    codes = {j: pd.factorize(columns[j])[0] for j in rest}
    return [j for j in rest if not any((codes[j][first][key] == codes[j]).all() for first, key in firsts)]


def _rise(first: NDArray[Any], second: NDArray[Any]) -> bool:
    steps = np.diff(first)
    return bool((np.where(steps == 0, np.diff(second), steps) > 0).all())


def _is_keyed(first: Positions, second: Positions, n_names: int, is_named: bool, is_listed: bool) -> bool:
    """Whether pairs of these keys repeat too seldom, or equal keys are too often adjacent, for chance.

    `n_names` of the two look like names: they are text, have an identifier's name, or number the objects.
    `is_listed` says that the pairs are numbers in lexicographic order.
    """
    count = len(first)
    sizes = [np.unique(key, return_counts=True)[1] for key in (first, second)]
    if min(map(len, sizes)) < 2 or min(map(len, sizes)) > 0.7 * count or max(map(len, sizes)) > 0.9 * count:
        return False
    repeats = count - len(np.unique(first * (count + 1) + second))
    if is_named and n_names == 2:
        return repeats <= count / 3
    # The logarithms of the chances that no pair repeats, and that the records of a key stand together.
    chance = -math.prod(float(size @ (size - 1)) for size in sizes) / (2 * count * (count - 1)) + 3 * repeats
    if is_listed and chance - math.lgamma(count + 1) < math.log(0.005):
        return True
    chance += min(
        math.lgamma(len(size) + 1) + sum(map(math.lgamma, size + 1)) - math.lgamma(count + 1)
        if np.count_nonzero(np.diff(key)) < len(size) and (n_names == 2 or chance < -2)
        else 0
        for key, size in zip((first, second), sizes, strict=True)
    )
    return repeats <= count / 50 and chance < math.log(0.05 if n_names == 2 else 1e-4)
