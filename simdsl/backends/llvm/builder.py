"""An IR builder that keeps instructions as text."""

from typing import Any

from llvmlite import ir

# These get their operands after they are inserted, so they must stay objects.
_OPEN = ir.PhiInstr, ir.Terminator


class TextBuilder(ir.IRBuilder):  # type: ignore[misc]
    """A long kernel would be a million objects in cycles, and Ctrl-C cannot stop their garbage collection."""

    def _insert(self, instruction: Any) -> None:
        if isinstance(instruction, _OPEN):
            super()._insert(instruction)
        else:
            super()._insert(str(instruction))
            instruction.operands = ()
