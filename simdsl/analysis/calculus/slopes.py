"""Derivatives in the functions of the language, written as briefly as can be found."""

from collections.abc import Callable
from functools import cache

import sympy
from sympy import S, nan

from simdsl.analysis.calculus.factoring import factored, rebuilt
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
    shortened = Shortening().shortest
    if 0 < len(form.atoms(sympy.Piecewise)) <= _MOST_KINKS:
        form = sympy.piecewise_fold(form)
    if has_jumps or length(form) > _LONGEST_SPLIT:
        return shortened(form)
    form = _with_plain_kinks(form)
    signed = {u: u.args[0] * sympy.sign(u.args[0]) for u in form.atoms(sympy.Abs) if form.has(sympy.sign)}
    forms = dict.fromkeys([form, _with_plain_kinks(form.xreplace(signed))])
    return min((_by_cases(each, shortened, _MOST_KINKS) for each in forms), key=length)


def vanishes(form: Expr) -> bool:
    """False where that is not shown."""
    return bool((shortest_form(form) if form.has(sympy.sign) else factored(form)) == 0)


def _side(kink: Expr) -> tuple[int, Expr]:
    """A sign and a product in normal form, which together tell the sides of a kink apart."""
    size, rest = factored(kink.args[0] - sympy.Add(*kink.args[1:])).as_coeff_Mul()
    powers = (u.args if u.is_Pow and u.exp.is_Integer else (u, 1) for u in sympy.Mul.make_args(rest))
    gap = sympy.Mul(*(base for base, power in powers if power % 2 and not base.is_positive))
    way = -1 if gap.could_extract_minus_sign() else 1
    return way * int(sympy.sign(size)), way * gap


def _with_plain_kinks(form: Expr) -> Expr:
    """So that sign(c - b) cancels sign(2*b - 2*c), and min(a + b, a + c) is a + min(b, c)."""

    @cache
    def plain(part: Expr) -> Expr:
        part = rebuilt(part, plain)
        if part.func is sympy.sign:
            way, gap = _side(part)
            return way * sympy.sign(gap)
        if part.func in (sympy.Min, sympy.Max):
            common = sympy.Add(*set.intersection(*(set(sympy.Add.make_args(arg)) for arg in part.args)))
            return common + rebuilt(part, lambda arg: arg - common)
        return part

    return plain(form)


def _by_cases(form: Expr, shortened: Callable[[Expr], Expr], depth: int) -> Expr:
    """One smooth form for each side of each kink, where that is shorter than signs."""
    whole = shortened(form)
    gaps = {_side(kink)[1] for kink in whole.atoms(*_KINKS) if not kink.args[2:]}
    smooth = (gap for gap in gaps if gap.free_symbols and not gap.has(sympy.Piecewise, *_KINKS))
    if len(gaps) > depth or (gap := min(smooth, key=sympy.default_sort_key, default=None)) is None:
        return whole
    kinks = [kink for kink in form.atoms(*_KINKS) if not kink.args[2:] and _side(kink)[1] == gap]
    sides = [{kink: _beside(kink, side) for kink in kinks} for side in (1, -1)]
    # Signs go first: where max(u, 0) is flat so is its root, though the slope of a root is infinite at 0.
    signs = ({kink: u for kink, u in side.items() if kink.func is sympy.sign} for side in sides)
    forms = (form.xreplace(first).xreplace(rest) for first, rest in zip(signs, sides, strict=True))
    above, below = (_by_cases(side, shortened, depth - 1) for side in forms)
    if above == below:
        return above
    less = -sympy.Add(*(term for term in sympy.Add.make_args(gap) if term.could_extract_minus_sign()))
    condition = sympy.Gt(shortened(gap + less), shortened(less))
    arms = [(arm, condition & test) for arm, test in _arms(above)] + _arms(below)
    has_gap = any(form.xreplace(side).has(nan, sympy.zoo) for side in sides)
    return sympy.Piecewise(*arms) if has_gap else min(whole, sympy.Piecewise(*arms), key=length)


def _beside(kink: Expr, side: int) -> Expr:
    """Its smooth form where its gap has this sign."""
    way = side * _side(kink)[0]
    high, low = (*kink.args, S.Zero)[:2][:: way or 1]
    return (S(way), high - low, low, high)[_KINKS.index(kink.func)]


def _arms(form: Expr) -> list[tuple[Expr, Expr]]:
    return [tuple(arm) for arm in form.args] if form.is_Piecewise else [(form, sympy.true)]
