"""Derivatives in the functions of the language, written as briefly as can be found."""

from functools import cache
from itertools import product

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.factoring import Factoring
from simdsl.analysis.calculus.shortening import Shortening, length
from simdsl.ir.sympy_form import Expr

_MOST_KINKS, _LONGEST_SPLIT = 3, 3000
_KINKS = sympy.sign, sympy.Abs, sympy.Min, sympy.Max


def derivative(form: Expr, variable: Expr) -> Expr:
    """Away from jumps. SymPy's own takes arguments to be complex, and repeats the work on shared parts."""

    @cache
    def slope(part: Expr) -> Expr:
        if part.is_Atom or part.func is sympy.sign:
            return nan if part is nan else S(int(part == variable))
        if part.is_Piecewise:
            return sympy.Piecewise(*((slope(arm), condition) for arm, condition in part.args))
        rates = enumerate(map(slope, part.args))
        return sympy.Add(*(_chained(part, place, rate) for place, rate in rates if rate != 0))

    return slope(form)


def _chained(part: Expr, place: int, rate: Expr) -> Expr:
    """The part's slope through one of its arguments, whose own slope is `rate`."""
    arg, others = part.args[place], part.args[:place] + part.args[place + 1 :]
    if part.is_Add:
        return rate
    if part.is_Mul:
        return sympy.Mul(rate, *others)
    if part.is_Pow:
        factors = (part, sympy.log(part.base)) if place else (part.exp, arg ** (part.exp - 1))
        return sympy.Mul(rate, *factors)
    if part.func is sympy.Abs:
        return rate * sympy.sign(arg)
    if part.func in (sympy.Min, sympy.Max):
        lead = arg - part.func(*others)
        return rate * (1 + sympy.sign(lead if part.func is sympy.Max else -lead)) / 2
    return rate * part.fdiff(place + 1)


def shortest_form(form: Expr, *, has_jumps: bool = False) -> Expr:
    """It has the form's value wherever that is smooth. On a kink it may take either side's.

    With `has_jumps`, the signs in it are the formula's own, and keep their value at 0.
    """
    if form.has(nan, sympy.zoo, sympy.I) and not form.has(sympy.Piecewise):
        return form
    shortened = Shortening()
    if 0 < len(form.atoms(sympy.Piecewise)) <= _MOST_KINKS:
        form = sympy.piecewise_fold(form)
    if has_jumps or length(form) > _LONGEST_SPLIT:
        return shortened(form)
    form = _with_plain_kinks(form, shortened.factoring)
    signed = {u: u.args[0] * sympy.sign(u.args[0]) for u in form.atoms(sympy.Abs) if form.has(sympy.sign)}
    without_abs = shortened(_with_plain_kinks(form.xreplace(signed), shortened.factoring))
    return min(_by_cases(form, shortened, _MOST_KINKS), without_abs, key=length)


def vanishes(form: Expr) -> bool:
    """False where that is not shown."""
    return bool(shortest_form(form) == 0) if form.has(sympy.sign) else not Factoring()(form).coefficient


def _side(gap: Expr, factoring: Factoring) -> tuple[int, Expr]:
    """A sign and a product in normal form, which together have the gap's sign wherever it is not 0."""
    size, powers = factoring(gap)
    odd = (base for (base, shape), power in powers.items() if shape == 1 and power % 2 == 1)
    if any(shape != 1 and not base.is_nonnegative for base, shape in powers):
        return 1, gap
    return (size > 0) - (size < 0), sympy.Mul(*(base for base in odd if not base.is_positive))


def _with_plain_kinks(form: Expr, factoring: Factoring) -> Expr:
    """So that sign(c - b) cancels sign(2*b - 2*c), and min(a + b, a + c) is a + min(b, c)."""

    @cache
    def plain(part: Expr) -> Expr:
        if part.is_Atom:
            return part
        args = tuple(map(plain, part.args))
        if part.func is sympy.sign:
            way, gap = _side(args[0], factoring)
            return way * sympy.sign(gap)
        if part.func in (sympy.Min, sympy.Max):
            common = sympy.Add(*set.intersection(*(set(sympy.Add.make_args(arg)) for arg in args)))
            if common != 0:
                return common + part.func(*(arg - common for arg in args))
        return part if args == part.args else part.func(*args)

    return plain(form)


def _by_cases(form: Expr, shortened: Shortening, depth: int) -> Expr:
    """One smooth form for each side of each kink, where that is shorter than signs."""
    whole = shortened(form)
    gaps = {_side(_gap(kink), shortened.factoring)[1] for kink in whole.atoms(*_KINKS) if not kink.args[2:]}
    smooth = (gap for gap in gaps if gap.free_symbols and not gap.has(sympy.Piecewise, *_KINKS))
    if len(gaps) > depth or (gap := min(smooth, key=sympy.default_sort_key, default=None)) is None:
        return whole
    sides: dict[int, dict[Expr, Expr]] = {1: {}, -1: {}}
    for kink, side in product(form.atoms(*_KINKS), sides):
        way, own = _side(_gap(kink), shortened.factoring)
        if own == gap and not kink.args[2:]:
            high, low = (*kink.args, S.Zero)[:2][:: way * side]
            values = S(way * side), high - low, low, high
            sides[side][kink] = values[_KINKS.index(kink.func)]
    above, below = (_by_cases(form.xreplace(sides[side]), shortened, depth - 1) for side in sides)
    terms = sympy.Add.make_args(gap)
    less = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    condition = sympy.Gt(shortened(gap + less), shortened(less))
    if above == below:
        return above
    arms = [(arm, condition & test) for arm, test in _arms(above)] + _arms(below)
    return min(whole, sympy.Piecewise(*arms), key=length)


def _gap(kink: Expr) -> Expr:
    """What is 0 at the kink."""
    return kink.args[0] - sympy.Add(*kink.args[1:2])


def _arms(form: Expr) -> list[tuple[Expr, Expr]]:
    return [tuple(arm) for arm in form.args] if form.is_Piecewise else [(form, sympy.true)]
