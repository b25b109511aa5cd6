"""The steps of views and of domain checks, as source."""

import ast
import inspect
from collections.abc import Callable, Iterable, Sequence
from textwrap import indent
from typing import Any

import numpy as np

from simdsl.language.requirements import Need
from simdsl.views.entry_domains import is_met_by_views, need_steps
from simdsl.views.row_steps import RowStep


class StepSource:
    """Definitions for a module: functions of x and y that take steps, and all that those name."""

    def __init__(self) -> None:
        self._constants: dict[str, str] = {}
        self._definitions: dict[str, str] = {}

    def __str__(self) -> str:
        constants = (f"{name} = {value}\n" for name, value in self._constants.items())
        return "".join([*constants, *(f"\n\ndef {name}{rest}" for name, rest in self._definitions.items())])

    def define(self, name: str, steps: Iterable[RowStep], ending: str = "") -> None:
        body = "w = np.ones(x.shape[-1])\n"
        for function, *values in (call for step in steps for call in step.on_arrays()):
            self._copy(function)
            arguments = ", ".join(["x, y, w", *map(self._format_value, values)])
            body += f"x, y, w = {function.__name__}({arguments})\n"
        self._definitions[name] = f"(x, y):\n{indent(body + ending, '    ')}"

    def define_checks(self, needs: Sequence[Need]) -> str:
        """Define a check of each domain, and return the lines that call them."""
        checks = {f"_check_{place}": need for place, need in enumerate(needs) if not is_met_by_views(need)}
        for name, need in checks.items():
            self.define(name, need_steps(need))
        return "".join(f"    {name}(np.asarray(x), np.asarray(y))\n" for name in checks)

    def _format_value(self, value: Any) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(self._format_value, value))}]"
        if not isinstance(value, np.ndarray):
            return ascii(value).replace("inf", "np.inf") if isinstance(value, float) else ascii(value)
        text = f"np.array({value.tolist()})"
        names = {known: name for name, known in self._constants.items()}
        name = names.get(text, f"_VALUES_{len(self._constants)}")
        self._constants[name] = text
        return name

    def _copy(self, function: Callable[..., Any]) -> None:
        """Copy its source without annotations, after that of the constants and functions that it names."""
        if function.__name__ in self._definitions:
            return
        source = inspect.getsource(function)
        tree: Any = ast.parse(source).body[0]
        for parameter in tree.args.args:
            parameter.annotation = None
        for name in (node.id for node in ast.walk(tree) if isinstance(node, ast.Name)):
            if inspect.isfunction(value := function.__globals__.get(name)):
                self._copy(value)
            elif isinstance(value, int | float):
                self._constants[name] = repr(value)
        self._definitions[function.__name__] = f"({ast.unparse(tree.args)}):\n" + source.split(":\n", 1)[1]
