"""A measure's slopes, and the peaks of its steepness, where it tells pairs apart best."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import S, nan, oo

from simdsl.analysis.calculus.conditions import as_claims, plain, symbols
from simdsl.analysis.calculus.section import USUAL_LENGTH, AngleSection
from simdsl.analysis.calculus.shortening import for_users, length
from simdsl.analysis.calculus.slopes import derivative, shortest_form, vanishes
from simdsl.analysis.calculus.steepness import Curve, peaks, searched_peaks
from simdsl.analysis.calculus.transfer import Transfer, as_transfer
from simdsl.ir.closures import inlined
from simdsl.ir.degrees import degree
from simdsl.ir.facts import POSITIVE
from simdsl.ir.logic import outer_reductions, outside_reductions
from simdsl.ir.means import means_in
from simdsl.ir.ops import COMPARISONS, JUMPS, Op
from simdsl.ir.simplify import simplify, with_n_as_total
from simdsl.ir.symbols import PI, ZERO, A, B, C, D, X, uses_vectors
from simdsl.ir.sympy_form import Expr, Leaves, form_of, is_small
from simdsl.ir.tree import Node, parameters_of, substitute, walk, without_defined
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import NoClosedForm, Setting

_TANGENT, _SPLIT, _SINE, _COSINE = sympy.symbols(["tan(u)", "tan(v)", "sin(u)", "cos(u)"], positive=True)
"""Their names are no parameter's."""
_LARGEST_ON_SECTION, _DEEPEST_ON_SECTION = 400, 30
"""SymPy studies the sign of each sum in one variable as it builds it, which is slow on a large formula."""
_LENGTH = sympy.Symbol("n", positive=True)
_ANGLES = (("phi", "theta", "first angle"), ("psi", "omega", "second angle"))


@dataclass(frozen=True)
class Discrimination:
    """SymPy forms over plain symbols. A numeric measure of several reductions may have only a gradient."""

    gradient: Mapping[str, Any]
    """The partial derivative in each count, or in each reduction."""
    variable: Any = None
    meaning: str = ""
    """What the variable stands for."""
    interval: tuple[Any, Any] | None = None
    profile: Any = None
    derivative: Any = None
    second_angle: Any = None
    """atan(c/b), where the profile depends on how b + c splits."""
    peaks: list[Any] | None = None
    """Where the profile is steepest, at b = c. None if that was not found."""
    peaks_are_guessed: bool = False
    """Whether the peaks are the steepest points of a grid, and are not proved."""
    timed_out: bool = False
    is_bare: bool = False
    """Whether the variable is the argument of a transfer function."""
    counts_d: bool = False
    """Whether the angle sets b + c against a + d, and not against a alone."""
    section: str = ""
    """The tables on which the profile is taken, such as "b = c, a = d". Empty if it holds on all."""


def discrimination(tree: Node, setting: Setting, n: int | None = USUAL_LENGTH) -> Iterator[Discrimination]:
    """Ever fuller answers, so that a timeout keeps what was found. With None for n, it stays a symbol."""
    if means_in(tree := inlined(tree)):
        raise NoClosedForm
    transfer = as_transfer(tree := without_defined(tree))
    if transfer and (setting.domain != "binary" or not tree.reads):
        generic, parts = symbols(setting), outer_reductions(tree) or [transfer.variable]
        whole = form_of(tree, generic)
        found = Discrimination({str(u): _brief(derivative(whole, generic(u)), tree) for u in parts})
        yield found
        if transfer.core is tree and len(parts) > 1:
            return
        found, curve = _in_core(found, transfer, setting)
    else:
        setting = replace(setting, domain="binary")
        slopes = gradient(tree := inside(tree, setting), setting)
        found = Discrimination({count.value: _brief(slope, tree) for count, slope in slopes.items()})
        yield found
        found, curve = _in_angle(found, tree, slopes, _LENGTH if n is None else S(n), setting)
    yield found
    if not curve:
        return
    # The grid is quick, and stands in if the sign chart takes too long.
    if (guessed := searched_peaks(curve)) is not None:
        yield replace(found, peaks=guessed, peaks_are_guessed=True)
    if found.section and not is_small(found.profile):
        return
    if (exact := peaks(curve, as_claims(setting.conditions, symbols(setting)))) is not None:
        yield replace(found, peaks=exact)


def _shortest(form: Expr, tree: Node) -> Expr:
    return shortest_form(form, has_jumps=any(node.op is Op.SIGN for node in outside_reductions(tree)))


def _brief(form: Expr, tree: Node) -> Expr:
    return for_users(_shortest(form, tree))


def _in_core(
    found: Discrimination, transfer: Transfer, setting: Setting
) -> tuple[Discrimination, Curve | None]:
    is_bare = transfer.core is transfer.variable
    ends = (S.Zero, oo) if is_bare else transfer.ends(setting)
    z = sympy.Symbol(transfer.variable.value, **{"positive" if ends[0].is_nonnegative else "real": True})
    leaves = symbols(setting, {transfer.variable: z})
    profile = form_of(transfer.tree, leaves)
    meaning = {"dist": "the Euclidean distance", "dot": "the dot product"}.get(z.name)
    is_argument = is_bare and not meaning
    meaning = meaning or ("its argument" if is_bare else str(transfer.core))
    slope = _brief(derivative(profile, z), transfer.tree)
    found = Discrimination(found.gradient, plain(z), meaning, ends, plain(profile), slope)
    return replace(found, is_bare=is_argument), Curve(transfer.tree, leaves, z, ends, is_tangent=False)


def section_of(tree: Node, setting: Setting, n: Any) -> AngleSection:
    """Of a binary formula. It leaves out d, or the size of the table, only if that is shown not to matter."""
    slopes = gradient(tree := inside(without_defined(inlined(tree)), setting), setting)
    return _section(tree, slopes, ignores_scale(tree, slopes, setting), setting, n)


def _section(
    tree: Node, slopes: Mapping[Node, Expr], is_scale_free: bool, setting: Setting, n: Any
) -> AngleSection:
    section = AngleSection("d" in tree.reads and not _is_flat(slopes[D], tree), True, n)
    if is_scale_free:
        return section._replace(counts_n=False)
    if _is_large(tree):
        return section
    sized = form_of(tree, _leaves(section._replace(n=_LENGTH), setting))
    return section._replace(counts_n=sized.has(_LENGTH) and not _is_flat(derivative(sized, _LENGTH), tree))


def _is_flat(slope: Expr, tree: Node) -> bool:
    return not has_jumps(tree) and vanishes(slope)


def _is_large(tree: Node) -> bool:
    return tree.size > _LARGEST_ON_SECTION or tree.depth > _DEEPEST_ON_SECTION


def _leaves(section: AngleSection, setting: Setting, in_c: Expr = S.Half) -> Leaves:
    sized = section if section.counts_n else section._replace(n=1 + _TANGENT)
    table = sized.table(_TANGENT / (1 + _TANGENT), in_c)
    return symbols(setting, dict(zip(CELLS, map(sympy.factor, table), strict=True)))


def _in_angle(
    found: Discrimination, tree: Node, slopes: Mapping[Node, Expr], n: Expr, setting: Setting
) -> tuple[Discrimination, Curve | None]:
    is_scale_free = ignores_scale(tree, slopes, setting)
    if _is_large(tree) and not is_scale_free:
        return found, None
    section = _section(tree, slopes, is_scale_free, setting, n)
    # Whether the two angles settle the value, so that the profile holds off the section too.
    is_whole = is_scale_free and (not section.counts_d or _is_flat(slopes[A] - slopes[D], tree))
    splits = is_whole and not _is_flat(slopes[B] - slopes[C], tree)
    profile = form_of(tree, _leaves(section, setting, _SPLIT / (1 + _SPLIT) if splits else S.Half))
    if profile is nan or profile.has(sympy.zoo, sympy.I):
        return found, None
    taken = parameters_of(tree)
    angle, second = (sympy.Symbol(next(name for name in names if name not in taken)) for names in _ANGLES)
    angles = {
        sympy.atan(_TANGENT): angle,
        sympy.atan(_SINE / _COSINE): angle,
        _TANGENT: sympy.tan(angle),
        _SINE: sympy.sin(angle),
        _COSINE: sympy.cos(angle),
        _SPLIT: sympy.tan(second),
    }
    angles = {plain(old): new for old, new in angles.items()}
    profile = _shortest(profile, tree)
    return replace(
        found,
        variable=angle,
        counts_d=section.counts_d,
        meaning=section.angle,
        section="" if is_whole else section.format_held("b = c"),
        interval=(S.Zero, sympy.pi / 2),
        profile=for_users(profile).xreplace(angles),
        derivative=for_users(_slope_in_angle(profile, tree)).xreplace(angles),
        second_angle=second if splits else None,
    ), Curve(tree, _leaves(section, setting), _TANGENT, (S.Zero, oo), is_tangent=True)


def _slope_in_angle(profile: Expr, tree: Node) -> Expr:
    """A rational one is given in sines and cosines, where it is finite at pi/2."""
    slope = derivative(profile, _TANGENT)
    if profile.is_rational_function(_TANGENT) and not profile.has(_SPLIT, sympy.Piecewise):
        forms = []
    else:
        forms = [_shortest(slope / _COSINE**2, tree)]
    waves = _shortest(slope.xreplace({_TANGENT: _SINE / _COSINE}) / _COSINE**2, tree)
    return min([waves.xreplace({_SINE**2 + _COSINE**2: S.One}), *forms], key=length)


def inside(tree: Node, setting: Setting) -> Node:
    """The formula on tables without a zero count."""
    facts = setting.facts.given(dict.fromkeys(CELLS, POSITIVE))
    on_tables = setting.resolved(tree) if uses_vectors(tree) else inlined(tree)
    return simplify(with_n_as_total(on_tables), facts)


def gradient(tree: Node, setting: Setting) -> dict[Node, Expr]:
    leaves = symbols(setting)
    form = form_of(tree, leaves)
    return {count: derivative(form, leaves(count)) for count in CELLS}


def has_jumps(tree: Node) -> bool:
    return any(node.op in JUMPS for node in outside_reductions(tree))


def ignores_scale(tree: Node, slopes: Mapping[Node, Expr], setting: Setting) -> bool:
    """By its degree, or for a continuous formula by Euler's identity."""
    scaled = substitute(tree, dict.fromkeys(CELLS, X))
    # A comparison of like degrees, or of any degree with 0, comes out the same at every scale.
    tests = (node for node in walk(scaled) if node.op in COMPARISONS or node.op is Op.SIGN)
    degrees = {node: {degree(side) for side in node.args if side is not ZERO} for node in tests}
    steady = {node: PI for node, found in degrees.items() if len(found) == 1 and None not in found}
    if degree(substitute(scaled, steady)) == 0:
        return True
    leaves = symbols(setting)
    return not has_jumps(tree) and vanishes(sum(leaves(count) * slope for count, slope in slopes.items()))
