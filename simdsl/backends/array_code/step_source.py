"""The steps of views and of domain checks, as source."""

import ast
import inspect
from collections.abc import Callable, Iterable, Sequence
from textwrap import indent
from typing import Any

import numpy as np

from simdsl.backends.array_code.copying import bare_source
from simdsl.backends.array_code.lambdified import to_code
from simdsl.ir.means import means_in
from simdsl.ir.scans import reads_whole_row
from simdsl.ir.tree import Node, walk
from simdsl.language.requirements import Need
from simdsl.limits.resolution import THOROUGH
from simdsl.lower.extremes import GIVE_UP, giving_up
from simdsl.lower.view_programs import term_program
from simdsl.views import array_steps
from simdsl.views.entry_domains import is_met_by_views, need_steps
from simdsl.views.row_steps import RowStep, Transform

_GIVING_UP = """\
def _give_up(_):
    raise ArithmeticError(
        f"For some of the pairs, {{FORMULA}} leaves the range of float64 on the way, or takes a limit that "
        "is not written out here. simdsl itself computes these."{of_means}
    )


"""
_OF_MEANS = '\n        " It also refuses to sum expected(...) over counts that are not whole, or too large."'


def exported_code(program: Node, counts: bool, *, is_term: bool = False) -> str:
    of_means = _OF_MEANS if means_in(program) else ""
    refusal = _GIVING_UP.format(of_means=of_means) if GIVE_UP in walk(program) else ""
    return refusal + to_code(program, counts, is_term=is_term)


class StepSource:
    """Definitions for a module: functions of x and y that take steps, and all that those name."""

    def __init__(self) -> None:
        self._constants: dict[str, str] = {}
        self._definitions: dict[str, str] = {}
        self._transforming: set[str] = set()
        self._programs: list[Node] = []
        """Those of the transforms."""

    def __str__(self) -> str:
        constants = (f"{name} = {value}\n" for name, value in self._constants.items())
        return "".join([*constants, *(f"\n\n{text}" for text in self._definitions.values())])

    def define(self, name: str, steps: Iterable[RowStep], ending: str = "") -> None:
        body = "w = np.ones(x.shape[-1])\n"
        is_weighted = False
        for function, *values in (call for step in steps for call in step.on_arrays()):
            self._copy(function)
            is_weighted |= function is array_steps.weigh
            texts = (
                self._term(name, u, is_weighted) if isinstance(u, Transform) else self._format_value(u)
                for u in values
            )
            arguments = ", ".join(["x, y, w", *texts])
            body += f"x, y, w = {function.__name__}({arguments})\n"
        self._definitions[name] = f"def {name}(x, y):\n{indent(body + ending, '    ')}"

    def call(self, name: str, *, gaps_as_nan: bool, arguments: str = "x, y") -> str:
        """A call of what `define` made. A row with no image raises, or else its pairs get NaN."""
        if not (gaps_as_nan and name in self._transforming):
            return f"{name}({arguments})"
        self._copy(array_steps.where_transformed)
        return f"where_transformed({name}, {arguments})"

    def define_checks(self, needs: Sequence[Need]) -> str:
        """Define a check of each domain, and return the lines that call them."""
        checks = {f"_check_{place}": need for place, need in enumerate(needs) if not is_met_by_views(need)}
        for name, need in checks.items():
            self.define(name, need_steps(need))
        calls = (
            self.call(name, gaps_as_nan=True, arguments="np.asarray(x), np.asarray(y)") for name in checks
        )
        return "".join(f"    {call}\n" for call in calls)

    def _term(self, caller: str, step: Transform, is_weighted: bool) -> str:
        """Define a transform as a function of the row and the weights, and return its name."""
        masked = (step.allows_missing or is_weighted) and reads_whole_row(step.term)
        program = term_program(
            step.term, weighted=is_weighted, masked=masked, of_pair=step.of_pair, effort=THOROUGH
        )
        if program not in self._programs:
            self._programs.append(program)
        name = f"_term_{self._programs.index(program)}"
        body = f"{exported_code(giving_up(program), False, is_term=True)}\nreturn _evaluate(x, y)\n"
        self._definitions[name] = f"def {name}(x, w, y=None):\n{indent(body, '    ')}"
        self._transforming.add(caller)
        return name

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
        source = bare_source(function)
        for name in (node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)):
            if inspect.isfunction(value := function.__globals__.get(name)) and value is not function:
                self._copy(value)
            elif isinstance(value, int | float):
                self._constants[name] = repr(value)
        self._definitions[function.__name__] = source
