"""The tables along which a binary measure is a curve, for `discrimination` and for the plots alike."""

from typing import Any, NamedTuple

from simdsl.errors import DataError

USUAL_LENGTH = 100


class AngleSection(NamedTuple):
    """The angle sets b + c against the agreements. Those are a alone, or else a and d in equal parts."""

    counts_d: bool
    counts_n: bool = False
    """Whether the value changes with the size of the table."""
    n: Any = USUAL_LENGTH

    def table(self, differing: Any, in_c: Any) -> tuple[Any, Any, Any, Any]:
        """The counts, from the share of b + c in the whole and that of c in b + c: arrays or SymPy forms.

        A d that does not count is 1, as at 0 a formula may jump.
        """
        alike, unlike = self.n * (1 - differing), self.n * differing
        b, c = unlike * (1 - in_c), unlike * in_c
        return (alike / 2, b, c, alike / 2) if self.counts_d else (alike, b, c, 0 * alike + 1)

    @property
    def angle(self) -> str:
        return f"atan((b + c)/{'(a + d)' if self.counts_d else 'a'})"

    def format_held(self, *others: str) -> str:
        """What is held as the angle varies."""
        held = [*others, "a = d"] if self.counts_d else list(others)
        total = "n" if self.counts_d else "a + b + c"
        if self.counts_n and str(self.n) != total:
            held.append(f"{total} = {self.n}")
        return ", ".join(held)

    def format_label(self, *others: str) -> str:
        return f"{self.angle}, at {held}" if (held := self.format_held(*others)) else self.angle


def check_length(n: Any) -> None:
    if not (hasattr(n, "__index__") and 1 <= n <= 2**53):
        raise DataError(f"n is the length of the vectors, so it cannot be {n!r}.")
