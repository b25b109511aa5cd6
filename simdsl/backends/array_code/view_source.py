"""A measure with views as a module that needs only NumPy. Its rows are plain arrays, in the fitted order."""

from collections.abc import Sequence

from simdsl.backends.array_code.module_source import codes_of_parts, format_module
from simdsl.backends.array_code.step_source import StepSource
from simdsl.errors import FormulaError
from simdsl.ir.tree import Node
from simdsl.language.requirements import Need
from simdsl.limits.resolution import THOROUGH
from simdsl.lower.view_programs import join_program, needs_length, vector_program
from simdsl.views.part_domains import part_steps
from simdsl.views.parts import Part, decompose

_MEASURE = '''
def measure(x, y):
    """The value for rows along the last axis. The other axes broadcast, and NaN or None is missing."""
    x, y = (np.ma.asarray(v, dtype=None if np.asarray(v).dtype.kind in "biuf" else object) for v in (x, y))
    x, y = (np.where(v.mask, np.nan, v.data) if np.ma.is_masked(v) else np.asarray(v.data) for v in (x, y))
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"x has {x.shape[-1]} entries and y has {y.shape[-1]}.")
'''


def composed_source(text: str, tree: Node, needs: Sequence[Need], *, allow_nan: bool) -> str:
    composition, steps = decompose(tree), StepSource()
    programs = [vector_program(p, masked=p.has("skip_missing"), effort=THOROUGH) for p in composition.parts]
    join = None if composition.is_one_part else join_program(composition, THOROUGH)
    codes = codes_of_parts(programs, join)
    for place, part in enumerate(composition.parts):
        ending = f"\n{codes[place]}\nreturn _evaluate(x, y)\n"
        steps.define(f"_part_{place}", part_steps(part, needs_length), ending)
    checks = steps.define_checks(needs)
    values = ", ".join(f"_part_{place}(x, y)" for place in range(len(programs)))
    module = f"{_format_columns(composition.parts)}{steps}\n"
    if join:
        programs, module, values = [*programs, join], f"{module}\n{codes[-1]}\n", f"_evaluate({values})"
    module += f"{_MEASURE}{checks}    values = {values}\n"
    return format_module(text, programs, module, allow_nan=allow_nan)


def _format_columns(parts: Sequence[Part]) -> str:
    """The names of the columns, as each part's outermost fitted view has them."""
    fits = ([view.fit for view in part.views if view.fit and view.fit.width] for part in parts)
    orders = {found[0].columns for found in fits if found}
    if len(orders) > 1:
        raise FormulaError("The parts of this measure were fitted on different columns. Fit it as a whole.")
    return "".join(f"COLUMNS = {list(map(str, names))!a}\n" for names in orders if names)
