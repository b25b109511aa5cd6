"""The limits within which a certificate is checked, whoever wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from simdsl.errors import CertificateError

MOST_WORK = 60_000_000
"""In products of two small terms. It takes well under a minute."""

_left: ContextVar[list[int]] = ContextVar("work left")


def require(condition: object, cause: str) -> None:
    if not condition:
        raise CertificateError(cause)


@contextmanager
def budget(work: int = MOST_WORK) -> Iterator[list[int]]:
    token = _left.set(left := [work])
    try:
        yield left
    finally:
        _left.reset(token)


def spend(work: int) -> int:
    """It gives what is left."""
    left = _left.get(None) or [MOST_WORK]
    left[0] -= work
    if left[0] < 0:
        raise CertificateError("It takes more work to check than the limit allows.")
    return left[0]
