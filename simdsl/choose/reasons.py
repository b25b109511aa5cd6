"""Why measures were left out."""

from collections.abc import Mapping

from simdsl.errors import listed

_MOST_REASONS, _MOST_NAMED = 3, 4


def by_reason(reasons: Mapping[str, str]) -> str:
    """Lines to append to an error: the first few reasons, each with the measures that it holds for."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    lines = [f"{listed(measures, _MOST_NAMED)}: {reason}" for reason, measures in names.items()]
    if len(lines) > _MOST_REASONS:
        lines[_MOST_REASONS:] = [f"and {len(lines) - _MOST_REASONS} more"]
    return "".join(f"\n  {line}" for line in lines)
