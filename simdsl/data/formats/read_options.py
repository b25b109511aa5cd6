"""What a user may say about a file, where the file does not say it itself."""

from collections.abc import Container
from dataclasses import dataclass

from simdsl.data.dataset import Dataset

Column = str | int


@dataclass(frozen=True)
class Options:
    """The arguments of `read`, which documents them."""

    name: str
    labels: Column | bool | None = None
    drop: tuple[Column, ...] = ()
    keep: tuple[Column, ...] = ()
    keep_all: bool = False
    text: tuple[Column, ...] = ()
    ones: tuple[str, ...] = ()
    long: tuple[Column, ...] = ()
    repeats: str | None = None
    fill: float | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_lines: Container[int] = ()
    keep_lines: Container[int] = ()
    sheet: str | None = None
    like: Dataset | None = None
    threads: int = 1
