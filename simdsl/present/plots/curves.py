"""A measure as a function of one variable: an angle of the counts, or the distance that it transforms."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf, pi
from typing import Any

import numpy as np

from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.calculus.discrimination import section_of
from simdsl.analysis.calculus.one_formula import as_one_formula
from simdsl.analysis.calculus.section import AngleSection
from simdsl.analysis.calculus.transfer import Transfer, as_transfer
from simdsl.analysis.verdicts import value_range
from simdsl.analysis.worker import DEFAULT_TIMEOUT, OutOfTime, run
from simdsl.errors import DataError, FormulaError, SimdslError
from simdsl.ir.closures import inlined
from simdsl.ir.means import means_in
from simdsl.ir.ops import Op
from simdsl.ir.symbols import DIST, N, X
from simdsl.ir.tree import Node, number, substitute
from simdsl.language.entry import Domain
from simdsl.measures.definition import Definition, as_definition
from simdsl.present.plots.sampling import on_counts, on_vectors
from simdsl.proofs.common.setting import Setting, TooManyCases
from simdsl.runtime.array_types import Floats

Ends = tuple[float, float]
Curves = tuple[Floats, list[Floats], list[str]]
"""The points x, each measure's values there, and lines that say what x is and what is held."""

_POINTS = 2001
_USUAL_REACH = 5.0


def _without_views(subject: Definition, domain: Domain) -> Definition:
    """As one formula, if it can be written as one."""
    if subject.is_composed:
        with suppress(SimdslError):
            tree, _ = as_one_formula(subject.tree, setting_of([subject], domain=domain))
            return as_definition(str(tree))
    return subject


def at_angles(subject: Definition, phi: Floats, psi: Any, n: int) -> tuple[Floats, AngleSection]:
    """The values at phi = atan((b + c)/(a + d)) and psi = atan(c/b), and the section that they lie on."""

    def share(angle: Any) -> Any:
        return np.sin(angle) / (np.sin(angle) + np.sin(pi / 2 - angle))

    if means_in(subject.tree):
        raise FormulaError(f"{subject} is a sum over tables of whole counts, so it is no curve in an angle.")
    subject = _without_views(subject, "binary")
    on_counts(subject, 1, 1, 1, 1)  # It refuses a view, and a parameter without a value.
    try:
        section = run(section_of, subject.tree, Setting("binary"), n, timeout=DEFAULT_TIMEOUT)
    except (OutOfTime, TooManyCases):
        section = AngleSection(counts_d=True, counts_n=True, n=n)
    return on_counts(subject, *section.table(share(phi), share(psi))), section


def in_angle(subjects: Sequence[Definition], span: Ends | None, n: int) -> Curves:
    if span and not 0 <= span[0] < span[1] <= pi / 2:
        raise DataError(f"The angle runs from 0 to pi/2, so span cannot be {span}.")
    start, end = span or (0, pi / 2)
    phi = np.linspace(start, end, _POINTS)
    values, sections = zip(*(at_angles(m, phi, pi / 4, n) for m in subjects), strict=True)
    counts_d, counts_n, _ = zip(*sections, strict=True)
    label = [AngleSection(any(counts_d), any(counts_n), n).format_label("b = c")]
    if any(counts_d) and not all(counts_d):
        label.append("(d = 0 for a measure that ignores it)")
    return phi, list(values), label


def in_core(subjects: Sequence[Definition], span: Ends | None, n: int, domain: Domain) -> Curves:
    transfers = [_transfer(subject, domain) for subject in subjects]
    cores = {transfer.core for transfer in transfers}
    if len(cores) > 1:
        names = " and ".join(sorted(map(str, cores)))
        raise FormulaError(f"These are functions of different things, {names}. Draw each on its own axes.")
    # The variable becomes the only entry of x, so that it can be negative.
    trees = (substitute(f.tree, {f.variable: Node(Op.MAXIMUM, X), N: number(n)}) for f in transfers)
    functions = [as_definition(str(tree)) for tree in trees]
    (core,) = cores
    if span is None:
        ends = _bounds(core, domain)
        spans = [_where_it_changes(function, ends) for function in functions]
        span = min(low for low, _ in spans), max(high for _, high in spans)
    z = np.linspace(*span, _POINTS)
    uses_n = any("n" in transfer.tree.reads for transfer in transfers)
    return z, [_at(f, z) for f in functions], [f"{core}, at n = {n}" if uses_n else str(core)]


def _transfer(subject: Definition, domain: Domain) -> Transfer:
    if (plain := _without_views(subject, domain)).is_composed:
        raise FormulaError(f"{subject} has a view, rank or cumsum. Draw the measure inside the view.")
    transfer = as_transfer(inlined(plain.formula.tree))
    if transfer is None or subject.formula.free.keys() - {transfer.variable.value}:
        subject.formula.require_values(subject.library)
    if transfer is None or (transfer.tree is transfer.variable and subject.tree.reads):
        raise FormulaError(
            f"{subject} is no function of a simpler distance or dot product, so it has no profile. "
            'Draw its neighbourhood or unit_circle, or its profile on 0/1 data with domain="binary".'
        )
    return transfer


def _at(function: Definition, z: Floats) -> Floats:
    return on_vectors(function, z[:, None], z[:, None])


def _bounds(core: Node, domain: Domain) -> Ends:
    if core is DIST or not core.reads:
        return 0, inf
    inner = as_definition(str(core))
    low, high = value_range(inner, setting_of([inner], domain=domain), DEFAULT_TIMEOUT)
    return float(low) if low.is_number else -inf, float(high) if high.is_number else inf


def _where_it_changes(function: Definition, ends: Ends) -> Ends:
    """An end that is open is put a little past most of the change, if the function levels off."""
    start = next(filter(np.isfinite, ends), 0.0)
    steps = np.geomspace(1e-12, 1e12, 961)

    def reach(end: float) -> float:
        if np.isfinite(end):
            return end
        with np.errstate(all="ignore"):
            change = np.abs(np.diff(_at(function, start + np.sign(end) * steps)))
            share = np.cumsum(np.where(np.isnan(change), 0, change)) / np.nansum(change)
        if not (share[40] < 0.01 and share[-40] > 0.99):
            return float(start + np.sign(end) * _USUAL_REACH)
        half, most = steps[1 + np.searchsorted(share, [0.5, 0.9])]
        return float(start + np.sign(end) * min(1.5 * most, 6 * half))

    return reach(ends[0]), reach(ends[1])
