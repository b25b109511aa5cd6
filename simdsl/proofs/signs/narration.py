"""A computation by signs, in words."""

from collections.abc import Iterator
from typing import Any

from simdsl.checker.goals import Step
from simdsl.ir.tree import Node


def narrate(step: Step) -> Iterator[tuple[str, tuple[Node, ...], list[Any]]]:
    yield "Compute it exactly, case by case.", (), []
