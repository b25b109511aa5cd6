"""Prints each dependency that users can get, pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for_users = extras.keys() - {"test", "browser", "lint", "benchmark"}
for requirement in project["dependencies"] + [own for name in sorted(for_users) for own in extras[name]]:
    name, version = requirement.split(">=")  # Each must have a lower bound, and no other.
    print(f"{name}=={version}")
