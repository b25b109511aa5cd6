"""Results as CSV, TSV or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdsl.data.memory import row_blocks

_SEPARATORS = {"csv": ",", "tsv": "\t"}
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＋－＠]|[-+](?![0-9]*\.?[0-9]+\Z))")


def write_matrix(
    stream: Any, bands: Iterable[NDArray[Any]], rows: list[str], names: list[str], kind: str
) -> None:
    lines = _json_matrix(bands, rows, names) if kind == "json" else _matrix_lines(bands, rows, names, kind)
    stream.writelines(map(_encoded, lines))


def write_hits(stream: Any, chunks: Iterable[list[NDArray[Any]]], kind: str) -> None:
    """The labels come as `speller` writes them, so that each is spelt once."""
    stream.writelines(map(_encoded, _json_hits(chunks) if kind == "json" else _hit_lines(chunks, kind)))


def speller(kind: str) -> Callable[[str], str]:
    return json.dumps if kind == "json" else _cell


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _cell(text: str) -> str:
    text = "'" + text if _FORMULA.match(text) else text  # So that a spreadsheet does not run it.
    # Any separator is quoted, as a spreadsheet may split on another than ours.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text


def _numerals(values: NDArray[Any], kind: str) -> Any:
    """Nested lists of the shortest texts that read back exactly. Scores repeat, so each is spelt once."""
    distinct, places = np.unique(values + 0.0, return_inverse=True)
    texts = np.array(list(map(repr, distinct.tolist())), object)
    # JSON has no word for these, but its readers take an overflowing number for infinity.
    odd = (
        {"inf": "1e999", "-inf": "-1e999", "nan": "null"}
        if kind == "json"
        else {"inf": "Inf", "-inf": "-Inf", "nan": "NaN"}
    )
    for i in np.flatnonzero(~np.isfinite(distinct)):
        texts[i] = odd[texts[i]]
    return texts[places.reshape(values.shape)].tolist()


def _numeral_rows(bands: Iterable[NDArray[Any]], kind: str) -> Iterator[list[str]]:
    for band in bands:
        for rows in row_blocks(band.shape):
            yield from _numerals(band[rows], kind)


def _matrix_lines(
    bands: Iterable[NDArray[Any]], rows: list[str], names: list[str], kind: str
) -> Iterator[str]:
    separator = _SEPARATORS[kind]
    yield separator.join(["", *map(_cell, names)]) + "\n"
    for label, numerals in zip(rows, _numeral_rows(bands, kind), strict=True):
        yield f"{_cell(label)}{separator}{separator.join(numerals)}\n"


def _json_matrix(bands: Iterable[NDArray[Any]], rows: list[str], names: list[str]) -> Iterator[str]:
    yield f'{{"labels": {json.dumps(rows)},\n"columns": {json.dumps(names)},\n"values": ['
    for i, numerals in enumerate(_numeral_rows(bands, "json")):
        yield f"{',' if i else ''}\n[{', '.join(numerals)}]"
    yield "]}\n"


def _hit_lines(chunks: Iterable[list[NDArray[Any]]], kind: str) -> Iterator[str]:
    separator = _SEPARATORS[kind]
    yield separator.join(["query", "target", "score\n"])
    for queries, targets, scores in chunks:
        rows = zip(queries.tolist(), targets.tolist(), _numerals(scores, kind), strict=True)
        yield "\n".join(map(separator.join, rows)) + "\n"


def _json_hits(chunks: Iterable[list[NDArray[Any]]]) -> Iterator[str]:
    yield "["
    for i, (queries, targets, scores) in enumerate(chunks):
        rows = zip(queries.tolist(), targets.tolist(), _numerals(scores, "json"), strict=True)
        yield ("," if i else "") + ",".join(
            f'\n{{"query": {q}, "target": {t}, "score": {s}}}' for q, t, s in rows
        )
    yield "]\n"
