"""From the plain record that an analysis returns to the result that a user gets."""

from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, Self

from simdsl.present.document import Block
from simdsl.present.render.html import format_html
from simdsl.present.render.plain_text import format_text

_DRESSED: dict[type, type] = {}
"""The public class of each record."""


class Dressed:
    """A public result is `class Name(Dressed, Record)`: the record's fields, and a document to print."""

    _WIDTH: ClassVar[int | None] = None
    """Where its printed lines are wrapped."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if Dressed in cls.__bases__:
            _DRESSED[cls.__bases__[-1]] = cls

    @classmethod
    def of(cls, record: object) -> Self:
        """The record as this class, and likewise each record inside it."""
        result = _dressed(record)
        assert isinstance(result, cls)
        return result

    def document(self) -> Block:
        raise NotImplementedError

    def __repr__(self) -> str:
        return format_text(self.document(), self._WIDTH)

    def _repr_html_(self) -> str:
        return format_html(self.document())


def _dressed(value: Any) -> Any:
    """What holds no record is returned as it is."""
    parts: dict[Any, Any]
    if isinstance(value, dict) and "version" in value and "terms" in value:  # A certificate is plain data.
        return value
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, dict | tuple | list):
        parts = value if isinstance(value, dict) else dict(enumerate(value))
    else:
        return value
    kind: Any = _DRESSED.get(type(value), type(value))
    dressed = {key: _dressed(part) for key, part in parts.items()}
    if kind is type(value) and all(dressed[key] is part for key, part in parts.items()):
        return value
    if is_dataclass(value):
        return kind(**dressed)
    if isinstance(value, dict):
        return dressed
    return kind(*dressed.values()) if hasattr(kind, "_fields") else kind(dressed.values())
