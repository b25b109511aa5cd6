"""Hints for a name that the catalogue lacks. A name that looks alike may be another measure altogether."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from simdsl.errors import listed

_SHORTEST_SLIP = 5
"""In a shorter word one letter makes another name, as in chao and cao, or yule_q and yule_y."""


def hint_for(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message. It asks "Did you mean" only of another spelling of the same name."""
    spelling = {_plain(other): other for other in known}
    wanted = _plain(name)
    same = [other for other in spelling if other.replace("_", "") == wanted.replace("_", "")]
    same = [wanted] if wanted in same else same
    same = same or [other for other in spelling if _is_slip(wanted, other)]
    if len(same) == 1:
        return f" Did you mean '{spelling[same[0]]}'?"
    alike = [other for other in spelling if other.startswith(f"{wanted}_") or wanted.startswith(f"{other}_")]
    near = list(dict.fromkeys([*same, *alike, *get_close_matches(wanted, spelling, cutoff=0.7)]))[:3]
    names = listed([f"'{spelling[other]}'" for other in near])
    return f" Other names look like it, but may mean something else: {names}." if near else ""


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.lower().replace("ø", "o"))
    return re.sub(r"[\s–-]+", "_", "".join(c for c in letters if not unicodedata.combining(c)))


def _is_slip(name: str, other: str) -> bool:
    """Whether they differ in one long word, by one letter that is added, left out, changed or moved."""
    words, others = name.split("_"), other.split("_")
    pairs = [pair for pair in zip(words, others, strict=False) if pair[0] != pair[1]]
    if len(words) != len(others) or len(pairs) != 1:
        return False
    first, second = pairs[0]
    is_long = (first + second).isalpha() and min(len(first), len(second)) >= _SHORTEST_SLIP
    if not is_long or abs(len(first) - len(second)) > 1:
        return False
    start = next(i for i in range(len(first) + 1) if first[i : i + 1] != second[i : i + 1])
    u, v = first[start:], second[start:]
    return u[1:] in (v, v[1:]) or u == v[1:] or u == v[1::-1] + v[2:]
