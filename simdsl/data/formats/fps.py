"""FPS fingerprint files: header lines that start with #, then `hex<TAB>id`."""

import re
from binascii import a2b_hex

import numpy as np

from simdsl.data.bits import Bits, rows_with_padding
from simdsl.data.dataset import Dataset
from simdsl.data.formats.source_file import Options, excerpt, split_lines
from simdsl.errors import DataError


def read_fps(text: str, options: Options) -> Dataset:
    name, n_bits, n_digits = options.name, 0, -1
    packed, labels, lines, kind = bytearray(), [], [], None
    for number, line in enumerate(split_lines(text), 1):
        digits, tab, rest = line.partition("\t")
        if len(digits) != n_digits or not tab or digits[0] == "#" or number in options.skip_lines:
            if not line.strip() or number in options.skip_lines:
                continue
            if line.startswith("#"):
                key, _, value = line[1:].partition("=")
                if key.strip() == "num_bits":
                    n_bits = _declared_bits(value, n_bits, options.where(number))
                elif key.strip() == "type" and value.strip():
                    kind = _declared_type(value, kind, options.where(number))
                continue
            n_bits = n_bits or 4 * len(digits)
            n_digits = 2 * -(-n_bits // 8)
            if len(digits) != n_digits or not tab or not digits:
                raise _bad_record(line, n_bits, options.where(number))
        try:
            packed += a2b_hex(digits)
        except ValueError:
            raise _bad_record(line, n_bits, options.where(number)) from None
        labels.append(rest.partition("\t")[0].strip())
        lines.append(number)
    if not lines:
        raise DataError(f"{name} holds no fingerprints.")
    rows = np.frombuffer(packed, np.uint8).reshape(len(lines), -1)
    if (padded := rows_with_padding(rows, n_bits)).size:
        where = options.where(lines[padded[0]])
        raise DataError(f"{where} has a bit set beyond the header's num_bits={n_bits}.")
    places = np.array(lines, np.intp)
    return Dataset(Bits(rows, n_bits), tuple(labels), source=name, lines=places, fingerprint=kind)


def _declared_type(value: str, so_far: str | None, where: str) -> str:
    """The name, and then the parameters in a fixed order."""
    name, *parameters = value.split()
    kind = " ".join([name, *sorted(parameters)])
    if so_far not in (None, kind):
        raise DataError(
            f"{where} says type={kind:.200}, but what comes before has type={so_far:.200}. Their bits mean "
            "different things: make all the fingerprints in one way."
        )
    return kind


def _declared_bits(value: str, so_far: int, where: str) -> int:
    """Headers may come again where files were joined, but must agree."""
    if not re.fullmatch(r"[1-9][0-9]{0,7}", value.strip()):
        raise DataError(f"{where}: num_bits must be from 1 to the limit of 99,999,999, not {excerpt(value)}.")
    if so_far and int(value.strip()) != so_far:
        raise DataError(f"{where} says num_bits={value.strip()}, but what comes before has {so_far} bits.")
    return int(value.strip())


def _bad_record(line: str, n_bits: int, where: str) -> DataError:
    digits, tab, _ = line.partition("\t")
    if not tab or not digits:
        return DataError(f"{where} is not a fingerprint, a tab and an identifier: {excerpt(line)}.")
    if stray := re.search(r"[^0-9a-fA-F]", digits):
        return DataError(
            f"{where} has {stray[0]!r} at column {stray.end()}, which is not a hexadecimal digit."
        )
    return DataError(
        f"{where} has {len(digits)} hexadecimal digits, but {n_bits} bits take {2 * -(-n_bits // 8)}."
    )
