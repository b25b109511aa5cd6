"""What a user may say about a file, where the file does not say it itself."""

from collections.abc import Container
from dataclasses import dataclass

from simdsl.data.dataset import Dataset


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, which documents them."""

    name: str
    labels: str | int | bool | None = None
    drop: tuple[str | int, ...] = ()
    text: tuple[str | int, ...] = ()
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_lines: Container[int] = ()
    sheet: str | None = None
    like: Dataset | None = None
    threads: int = 1
