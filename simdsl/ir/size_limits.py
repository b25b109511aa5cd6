"""The stated limits on a formula."""

import sys

MAX_CHARACTERS = 20_000
MAX_LEVELS = 200
MAX_NODES = 100_000
MAX_CONSTANT_BITS = 200_000
"""For a constant held exactly, or one that multiplying out a power would make."""

_FRAMES_PER_LEVEL = 40


def make_room_for(levels: int) -> None:
    """Let Python recurse through a formula this deep. Never lowering the limit is safe in threads."""
    needed = 500 + _FRAMES_PER_LEVEL * levels
    if needed > sys.getrecursionlimit():
        sys.setrecursionlimit(needed)
