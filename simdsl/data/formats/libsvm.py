"""libsvm and SVMlight files: a class, and then `index:value` pairs. scikit-learn parses the pairs."""

import io
import re

import numpy as np

from simdsl.data.dataset import Dataset
from simdsl.data.formats.content import excerpt, import_extra, split_lines
from simdsl.data.formats.npy import MAX_COLUMNS, REAL
from simdsl.data.formats.read_options import Options
from simdsl.data.sparse import canonical
from simdsl.errors import DataError

_CLASS = re.compile(r"\s*+(?:([^\s:]++)(?:\s++|$))?+(?:qid:[0-9]++)?+")
_PAIR = re.compile(rf"([0-9]{{1,10}}):{REAL}")
_NAMED_COLUMNS = 1 << 16


def read_libsvm(text: str, options: Options) -> Dataset:
    from scipy.sparse import csr_array

    datasets = import_extra("sklearn.datasets", "sklearn", "libsvm", "scikit-learn")
    labels, lines, rows = [], [], []
    for number, line in enumerate(split_lines(text), 1):
        line = line.partition("#")[0].replace("\xa0", " ")
        if line.strip(" \t\x1a") and number not in options.skip_lines and (start := _CLASS.match(line)):
            labels.append(start[1] or "")
            lines.append(number)
            rows.append(line[start.end() :])
    if not rows:
        raise DataError(f"{options.name} is empty.")
    for label, line_number, row in zip(labels, lines, rows, strict=True):
        if not row.strip() and not re.fullmatch(rf"{REAL}(?:,{REAL})*", label):
            raise _bad_line(label, line_number, "is no class", options)
    try:
        content = "".join(f"0 {row}\n" for row in rows).encode(errors="replace")
        matrix, _ = datasets.load_svmlight_file(io.BytesIO(content), zero_based=True)
    except (ValueError, OverflowError, IndexError) as error:
        raise _cause(rows, lines, options) or DataError(
            f"{options.name} is not a readable libsvm file: {error!s:.200}"
        ) from None
    # Columns are named by their indices, so files that count from 0 and from 1 still match.
    first, width = int(matrix.indices.min(initial=1) > 0), max(2, matrix.shape[1])
    is_compact = width > max(_NAMED_COLUMNS, 2 * matrix.nnz)
    used = np.unique(matrix.indices) if is_compact else np.arange(first, width)
    values = csr_array(
        (matrix.data, used.searchsorted(matrix.indices), matrix.indptr), (len(rows), len(used))
    )
    return Dataset(
        canonical(values),
        tuple(labels) if any(labels) else None,
        tuple(map(str, used.tolist())),
        sets=is_compact,
        label_name="class" if any(labels) else None,
        lines=np.array(lines, np.intp),
        open_ended=not is_compact,
    )


def _cause(rows: list[str], lines: list[int], options: Options) -> DataError | None:
    """scikit-learn does not say where."""
    for number, row in zip(lines, rows, strict=True):
        last = -1
        for word in row.split():
            if not (pair := _PAIR.fullmatch(word)):
                return _bad_line(word, number, "is no index:value pair", options)
            if int(pair[1]) > MAX_COLUMNS:
                return _bad_line(word, number, f"is past the limit of {MAX_COLUMNS:,} columns", options)
            if int(pair[1]) <= last:
                return DataError(
                    f"On line {number} of {options.name}, {excerpt(word)} is out of order: in libsvm, a "
                    "line's indices rise. To read pairs in any order, pass --format counts (format='counts')."
                )
            last = int(pair[1])
    return None


def _bad_line(word: str, line: int, cause: str, options: Options) -> DataError:
    return DataError(
        f"On line {line} of {options.name}, {excerpt(word)} {cause}. Correct it, or leave the line out with "
        f"--skip-lines {line}."
    )
