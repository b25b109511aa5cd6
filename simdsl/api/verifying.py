"""`sd.verify`. It works where SymPy, Z3, FLINT, mpmath and NumPy are absent."""

import json
import os
from pathlib import Path
from typing import Any, BinaryIO

from simdsl.checker import certificate as checker
from simdsl.checker.budget import require
from simdsl.errors import CertificateError
from simdsl.present.results.of_certificates import Verification

_MOST_BYTES = 50_000_000


def verify(certificate: dict[str, Any] | str | os.PathLike[str] | None) -> Verification:
    """Check a certificate, or the JSON file that holds one. CertificateError says why it is no proof.

    >>> import simdsl as sd
    >>> checked = verify(sd.prove("jaccard <= dice").certificate)
    >>> checked.status, checked.holes
    ('proved', ())
    """
    require(certificate is not None, "There is no certificate. An unknown verdict has none.")
    if not isinstance(certificate, str | os.PathLike):
        return Verification(checker.verify(certificate))
    name = f"{os.fspath(certificate)!s:.200}"
    require(not name.lstrip().startswith("{"), "Give a path or the data itself, as json.loads returns it.")
    try:
        with Path(certificate).expanduser().open("rb") as stream:
            return verify_stream(stream, name)
    except OSError as error:
        raise CertificateError(f"Cannot read {name}: {error.strerror}.") from None


def verify_stream(stream: BinaryIO, name: str) -> Verification:
    try:
        require(len(text := stream.read(_MOST_BYTES + 1)) <= _MOST_BYTES, "It is too large.")
        return Verification(checker.verify(json.loads(text, object_pairs_hook=_with_unique_keys)))
    except CertificateError as error:
        raise CertificateError(f"{name} is refused. {error}") from None
    except (ValueError, RecursionError) as error:
        raise CertificateError(f"{name} is no certificate, as it is not JSON: {error}") from None


def _with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Or a person could read one claim in the file, and the checker another."""
    require(len(record := dict(pairs)) == len(pairs), "It has a field twice.")
    return record
