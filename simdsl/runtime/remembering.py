"""What is derived from rows that cannot change, as those of an index, is derived once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import finalize

T = TypeVar("T")

_MOST_KEPT = 4
"""For each table. Any of them may be as large as the table itself."""
_derived: dict[int, dict[Hashable, Any]] = {}


def declare_constant(values: object) -> None:
    if id(values) not in _derived:
        _derived[id(values)] = {}
        finalize(values, _derived.pop, id(values), None)


def remembered(values: object, key: Hashable, derive: Callable[[], T]) -> T:
    """The result of `derive`, which is kept for as long as the values live if they are declared constant."""
    if (kept := _derived.get(id(values))) is None:
        return derive()
    found: Any = kept.get(key)
    if found is None and (found := derive()) is not values and found is not None:
        for old in list(kept)[: 1 - _MOST_KEPT]:
            kept.pop(old, None)
        declare_constant(found)
        kept[key] = found
    return found  # type: ignore[no-any-return]
