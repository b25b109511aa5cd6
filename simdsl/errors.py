"""The errors that simdsl raises on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from string import Formatter

Span = tuple[int, int]

_EXCERPT = 60


class SimdslError(Exception):
    """The base of every error that names a fault in the input."""


class FormulaError(SimdslError, ValueError):
    """A formula that cannot be read, or has no meaning. Given a span, the message marks that place."""

    def __init__(self, cause: str, text: str = "", span: Span | None = None) -> None:
        super().__init__(cause, text, span)
        self.cause, self.text, self.span = cause, text, span

    def __str__(self) -> str:
        return self.cause if self.span is None else f"{self.cause}\n{_underline(self.text, self.span)}"


class AdviceFormatter(Formatter):
    """Prints the field `{line:skip-lines}` as it is typed in a shell: `--skip-lines 3`."""

    def format_field(self, value: object, option: str) -> str:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        return f"--{option} {self.argument(option, text)}" if option else text

    def argument(self, option: str, text: str) -> str:
        return f'"{text}"' if " " in text else text


class DataError(SimdslError, ValueError):
    """Data that cannot be read, or that the measure does not take.

    `advice` on the options for reading is a template of `values`, so that a command can adapt or omit it.
    """

    def __init__(self, cause: str, advice: str = "", **values: object) -> None:
        self.cause, self.advice, self.values = cause, advice, values
        super().__init__(self.format(AdviceFormatter()))

    def format(self, formatter: AdviceFormatter) -> str:
        return f"{self.cause} {formatter.format(self.advice, **self.values)}" if self.advice else self.cause


class UndefinedValueError(SimdslError, ArithmeticError):
    """A pair on which the formula has no value, not even as a limit."""


class CertificateError(SimdslError, ValueError):
    """A certificate that is malformed, too large, or no proof of its claim."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is near."""
    spelling = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), spelling, n=1, cutoff=0.7)
    return f" Did you mean '{spelling[near[0]]}'?" if near else ""


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _underline(text: str, span: Span) -> str:
    start, end = span[0], min(span[1], span[0] + _EXCERPT)
    first, last = max(0, start - _EXCERPT), end + _EXCERPT
    before = ("..." if first else "") + text[first:start]
    line = before + text[start:last] + ("..." if last < len(text) else "")
    shown = "".join(letter if letter.isprintable() else " " for letter in line)
    return f"  {shown}\n  {' ' * len(before)}{'^' * max(1, end - start)}"


def listed(words: Sequence[str], most: int = 100) -> str:
    """As in "a, b and c", or "a, b and 4 more"."""
    shown = list(words) if len(words) <= most + 1 else [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
