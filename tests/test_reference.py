"""The reference page keeps up with the public names."""

import re
from pathlib import Path

import simdsl as sd
from simdsl.cli.app import COMMANDS

PAGE = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")


def test_it_lists_every_public_name_and_no_other():
    assert [name for name in sd.__all__ if not re.search(rf"`(sd\.)?{name}\b", PAGE)] == []
    assert set(re.findall(r"`sd\.(\w+)", PAGE)) <= set(sd.__all__)


def test_it_lists_every_command_and_no_other():
    assert set(re.findall(r"`simdsl ([a-z]+)", PAGE)) == set(COMMANDS)
