"""Write the list of named theorems in proofs.md, from the rules of the checker."""

from pathlib import Path

from simdsl.checker.rules import RULES
from simdsl.proofs.telling.wording import theorem

PAGE, HEADING = Path(__file__).with_name("proofs.md"), "## Named theorems\n"


def section():
    rules = sorted(RULES, key=lambda name: RULES[name].function.__module__)
    rows = (f"| `{name}` | {_escaped(theorem(name))} |\n" for name in rules if theorem(name))
    others = ", ".join(f"`{name}`" for name in rules if not theorem(name))
    return (
        f"{HEADING}\npsd is positive semi-definite, and cnd conditionally negative definite. "
        f"`python docs/theorems.py` writes this list.\n\n| Rule | Theorem |\n|---|---|\n{''.join(rows)}\n"
        f"The other rules are logic, exact computation, or one line from a definition: {others}.\n"
    )


def _escaped(text):
    return text.replace("|", r"\|").replace("*", r"\*")


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + section(), encoding="utf-8")
