"""A measure with views as a module that needs only NumPy. Its rows are plain arrays, in the fitted order."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

import numpy as np

from simdsl.backends.array_code.module_source import codes_of_parts, ending, header
from simdsl.data.totals import ALWAYS_ALLOWED, ROUNDING
from simdsl.errors import FormulaError
from simdsl.ir.tree import Node, uses_counts, uses_vectors
from simdsl.language.requirements import Need
from simdsl.language.views import REAL_COUNTS, View
from simdsl.limits.resolution import THOROUGH
from simdsl.lower.view_programs import join_program, needs_length, vector_program
from simdsl.views.apply import SCALES, is_open_ended, lacks_fit
from simdsl.views.column_views import array_layout, fitted_layout, weights_for
from simdsl.views.entry_domains import is_met_by_views
from simdsl.views.fits import unfitted
from simdsl.views.noise import NOISE, SINGLE_NOISE
from simdsl.views.parts import Part, decompose
from simdsl.views.scales import NINE_DIGITS, root_of

# Each takes and returns x, y and the columns' weights. A module holds those that it uses.
_STEPS = {
    "_width": """
def _width(x, y, w, width):
    if len(w) != width:
        raise ValueError(f"Expected {width} columns, not {len(w)}.")
    return x, y, w
""",
    "_on": """
def _on(x, y, w, columns):
    return x[..., columns], y[..., columns], w[columns]
""",
    "_weighted": """
def _weighted(x, y, w, weights):
    return x, y, w * weights
""",
    "_with_weight": """
def _with_weight(x, y, w):
    return x[..., w > 0], y[..., w > 0], w[w > 0]
""",
    "_numbers": """
def _numbers(x, y, w, missing, low=-np.inf, high=np.inf, whole=False):
    if any(isinstance(cell, str) for v in (x, y) if v.dtype == object for cell in v.flat):
        raise ValueError("Expected numbers, but found text.")
    x, y = (np.asarray(v, dtype=np.float64) for v in (x, y))
    for v in (x, y):
        fits = np.isfinite(v) & (v >= low) & (v <= high) & ((v == np.round(v)) | (not whole))
        if not np.all(fits | (np.isnan(v) & missing)):
            raise ValueError(f"Expected finite {'whole ' * whole}numbers from {low} to {high}.")
    return x, y, w
""",
    "_presence": """
def _presence(x, y, w):
    return np.heaviside(x, 0), np.heaviside(y, 0), w
""",
    "_proportions": """
def _proportions(x, y, w):
    with np.errstate(over="ignore", under="raise"):
        totals = [np.sum(v * w, axis=-1, keepdims=True) for v in (x, y)]
    if not all(np.all((total > 0) & (total < np.inf)) for total in totals):
        raise ValueError("A row has proportions only if its total is finite and above 0.")
    with np.errstate(under="raise"):
        return x / totals[0], y / totals[1], w
""",
    "_constant": f"""
def _constant(x, y, w, columns, centres):
    share = {SINGLE_NOISE} if np.float32 in (x.dtype, y.dtype) else {NOISE}

    def without_noise(cell, centre):
        is_near = isinstance(cell, float) and abs(cell - centre) <= share * abs(centre)
        return centre if is_near and (cell % 1 or centre % 1 or abs(centre) > 2**53) else cell

    x, y = x.astype(object), y.astype(object)
    for v in (x, y):
        with np.errstate(all="ignore"):
            v[..., columns] = np.frompyfunc(without_noise, 2, 1)(v[..., columns], centres)
    return x, y, w
""",
    "_require": f"""
def _require(x, y, w, domain, message):
    for v in (np.asarray(v[..., w > 0], dtype=np.float64) for v in (x, y)):
        fails = (v < 0) | (v > (1 if domain == "binary" else np.inf))
        if domain in ("binary", "counts"):
            fails |= v > np.floor(v)
        for place in np.argwhere(fails)[:1].tolist():
            raise ValueError(f"{{message}}, but found {{v[tuple(place)]:g}} at {{place}}.")
        if domain == "proportions":
            totals = np.asarray(np.sum(v * w[w > 0], axis=-1))
            # Each cell may have been rounded to four decimals.
            cells = np.where(totals < 1, v.shape[-1], np.count_nonzero(v, axis=-1))
            fits = abs(totals - 1) <= {ROUNDING} * np.minimum(cells, {ALWAYS_ALLOWED})
            if not np.all(fits):
                is_printed = np.isclose(v, v.round(4), rtol=1e-6, atol=0).all(axis=-1)
                fits |= is_printed & (abs(totals - 1) < np.minimum({ROUNDING} * cells, 0.5))
            for place in np.argwhere(~np.atleast_1d(fits))[:1].tolist():
                total = np.atleast_1d(totals)[tuple(place)]
                raise ValueError(f"{{message}}, but row {{place}} sums to {{total:g}}. Divide by that.")
    return x, y, w
""",
    "_scaled": """
def _scaled(x, y, w, centre, spread):
    with np.errstate(all="ignore", under="raise"):
        return *(np.where(v == centre, 0, (v - centre) / spread) for v in (x, y)), w
""",
    "_times": f"""
def _times(x, y, w, matrix):
    products = [np.einsum("...j,kj->...k", v, matrix) for v in (x, y)]
    for v, product in zip((x, y), products):
        if np.any(v.any(axis=-1) & (abs(product).max(axis=-1) < {NINE_DIGITS})):
            raise ArithmeticError("The matrix makes a row too small for a float to hold.")
    return *products, w
""",
    "_coded": """
def _coded(x, y, w, columns):
    codes = {None: np.nan}
    x, y = x.astype(object), y.astype(object)
    for v in (x, y):
        cells = v[..., columns]
        coded = [codes.setdefault(cell, len(codes)) if cell == cell else cell for cell in cells.flat]
        v[..., columns] = np.reshape(coded, cells.shape)
    return x, y, w
""",
    "_nominal": """
def _nominal(x, y, w, known, open_ended):
    owners, levels = [], []
    for j, values in enumerate(known or [()] * len(w)):
        cells = (cell for v in (x, y) for cell in v[..., j].ravel().tolist())
        found = dict.fromkeys([*values, *(cell for cell in cells if cell == cell and cell is not None)])
        if len(found) > len(values) and not open_ended:
            raise ValueError(f"Column {j} holds {list(found)[-1]!r}, which the fitted data does not have.")
        owners += [j] * (len(found) or 1)
        levels += found or [""]
    levels = np.array(levels, dtype=object)
    x, y = (v[..., owners].astype(object) for v in (x, y))
    return *(np.where((v != v) | np.equal(v, None), np.nan, v == levels) for v in (x, y)), w[owners]
""",
}
_MEASURE = '''
def measure(x, y):
    """The value for rows along the last axis. The other axes broadcast, and NaN or None is missing."""
    x, y = (np.ma.asarray(v, dtype=None if np.asarray(v).dtype.kind in "biuf" else object) for v in (x, y))
    x, y = (np.where(v.mask, np.nan, v.data) if np.ma.is_masked(v) else np.asarray(v.data) for v in (x, y))
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(f"x has {x.shape[-1]} entries and y has {y.shape[-1]}.")
'''

Step = tuple[Any, ...]
"""The name of one of the steps, and its constants."""


def domain_checks(needs: Sequence[Need]) -> tuple[str, str]:
    """For a measure without views: the function that its module needs, and the lines that call it."""
    rows = "np.asarray(x), np.asarray(y), np.ones(np.shape(x)[-1])"
    calls = "".join(f"    _require({rows}, {need.domain!a}, {str(need)!a})\n" for need in needs)
    return "\n" + _STEPS["_require"] if needs else "", calls


def composed_source(text: str, tree: Node, needs: Sequence[Need], *, allow_nan: bool) -> str:
    composition = decompose(tree)
    constants: dict[str, str] = {}

    def literal(value: Any) -> str:
        if not isinstance(value, np.ndarray):
            return ascii(value)
        return constants.setdefault(f"np.array({value.tolist()})", f"_VALUES_{len(constants)}")

    steps = [list(_steps(part)) for part in composition.parts]
    checks = [list(_check_steps(need)) for need in needs if not is_met_by_views(need)]
    used = {step[0] for own in (*steps, *checks) for step in own}
    functions = [code for name, code in _STEPS.items() if name in used]

    def define(function: str, own: list[Step], end: str = "") -> None:
        lines = [f"x, y, w = {name}({', '.join(['x, y, w', *map(literal, args)])})\n" for name, *args in own]
        body = "".join(["w = np.ones(x.shape[-1])\n", *lines, end])
        functions.append(f"\ndef {function}(x, y):\n{indent(body, '    ')}")

    for place, own in enumerate(checks):
        define(f"_check_{place}", own)
    programs = [vector_program(p, masked=p.has("skip_missing"), effort=THOROUGH) for p in composition.parts]
    codes = codes_of_parts(programs, None if composition.is_one_part else join_program(composition, THOROUGH))
    for place, (code, own) in enumerate(zip(codes, steps, strict=False)):
        define(f"_part_{place}", own, f"\n{code}\nreturn _evaluate(x, y)\n")
    values = ", ".join(f"_part_{place}(x, y)" for place in range(len(steps)))
    if not composition.is_one_part:
        functions.append("\n" + codes[-1])
        values = f"_evaluate({values})"
    orders = {
        view.fit.columns: None for part in composition.parts for view in _first_fitted(part) if view.fit
    }
    if len(orders) > 1:
        raise FormulaError("The parts of this measure were fitted on different columns. Fit it as a whole.")
    named = [f"COLUMNS = {list(map(str, names))!a}\n" for names in orders if names]
    definitions = "".join([*named, *(f"{name} = {value}\n" for value, name in constants.items())])
    body = "\n".join([definitions + "inf = np.inf\n", *functions, _MEASURE])
    body += "".join(f"    _check_{place}(x, y)\n" for place in range(len(checks)))
    return f"{header(text)}{body}    values = {values}\n{ending(allow_nan)}"


def _first_fitted(part: Part) -> list[View]:
    return [view for view in part.views if view.fit and view.fit.width][:1]


def _check_steps(need: Need) -> Iterator[Step]:
    for view in need.views:
        if view.fit and view.fit.width:
            yield "_width", view.fit.width
        yield from _view_steps(view, missing=True, open_ended=True)
    yield from [("_with_weight",), ("_numbers", True), ("_require", need.domain, str(need))]


def _steps(part: Part) -> Iterator[Step]:
    missing = part.has("skip_missing")
    for place, view in enumerate(part.views):
        open_ended = is_open_ended(part, place, needs_length)
        if lacks_fit(view, open_ended):
            raise unfitted(view.name)
        if view.fit and view.fit.width:
            yield "_width", view.fit.width
        yield from _view_steps(view, missing, open_ended)
    if part.has("weighted"):
        yield ("_with_weight",)
    if not uses_counts(part.tree) and not uses_vectors(part.tree):
        yield from [("_coded", slice(None)), ("_numbers", True)]
    elif uses_counts(part.tree) and not part.has(*REAL_COUNTS):
        yield "_numbers", missing, 0, 1, True
    elif part.has("fuzzy"):
        yield "_numbers", missing, 0, 1 if needs_length(part) else np.inf
    else:
        yield "_numbers", missing


def _view_steps(view: View, missing: bool, open_ended: bool) -> Iterator[Step]:
    fit, array = view.fit, view.array
    if view.name == "on":
        if not (fit and fit.width) and not all(isinstance(column, int) for column in view.columns):
            raise FormulaError(
                "Arrays have no column names, so on(...) must first learn where its columns are. "
                "Use m.fit(X), or --fit DATA."
            )
        yield "_on", fitted_layout(fit).positions(view.columns) if fit and fit.width else list(view.columns)
    elif view.name == "nominal":
        yield "_nominal", fit.levels if fit else None, open_ended
    elif view.name == "presence":
        yield from [("_numbers", missing), ("_presence",)]
    elif view.name == "proportions":
        yield from [("_numbers", False, 0), ("_proportions",)]
    elif view.name == "weighted" and array:
        weights = weights_for(array, fit.columns if fit else None)
        yield from [("_width", len(weights)), ("_weighted", weights)]
    elif array:
        if fit and fit.columns and array.columns and set(fit.columns) == set(array.columns):
            yield "_on", fitted_layout(fit).positions(array.columns)
        yield from [("_width", array_layout(array).width), ("_numbers", False), ("_times", root_of(array))]
    elif view.name in SCALES and fit:
        centre, spread = fit.numbers["centre"], fit.numbers["spread"]
        if noisy := np.flatnonzero((spread == 0) & (centre != 0)).tolist():
            yield "_constant", noisy, centre[noisy]
        if view.name == "mixed" and not spread.all():
            yield "_coded", np.flatnonzero(spread == 0).tolist()
            centre = np.where(spread == 0, 0, centre)
            spread = np.where(spread == 0, 1, spread)
        yield from [("_numbers", missing), ("_scaled", centre, spread)]
        yield from [("_times", fit.numbers["matrix"])] if view.name == "whitened" else []
