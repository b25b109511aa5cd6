"""The meaning of a tree, by brute force, to check the engines against.

It shares nothing with them but the tree. It takes no symbolic limit: it puts tiny numbers of very different
sizes in place of zeros, works with thousands of digits, and repeats with tinier ones until the value settles.
"""

import math
import operator
from collections import Counter
from fractions import Fraction
from functools import cache, partial

import mpmath

from simdsl.ir.closures import taken_apart
from simdsl.ir.means import summand, totals_of
from simdsl.ir.ops import REDUCTIONS
from simdsl.ir.symbols import uses_counts, uses_vectors
from simdsl.ir.tree import walk

mp = mpmath.MPContext()
mp.dps = 60

# The last zero to fall becomes about 10^-digits; each earlier one is the next to the power `ratio`.
ATTEMPTS = ((28, 5), (40, 7), (60, 10))
MOST_ZEROS = 3
CELLS = {"a": (1, 1), "b": (1, 0), "c": (0, 1), "d": (0, 0)}


class Undecided(Exception):
    """The value moves too slowly to read off, or hangs on a choice that the rule leaves open."""


class _Undefined(Exception):
    pass


class _Singular(_Undefined):
    """A form that a limit may resolve."""


def on_counts(tree, a, b, c, d):
    """The float nearest to the exact value, or NaN where there is none."""
    return _rounded(_Table(a=a, b=b, c=c, d=d), tree)


def on_vectors(tree, x, y):
    """The same for two vectors."""
    pairs = Counter(zip(map(float, x), map(float, y), strict=True))
    if "cumsum" in str(tree):
        if uses_counts(tree):
            raise Undecided
        return _rounded(
            _Pair([(mp.mpf(float(u)), mp.mpf(float(v)), 1) for u, v in zip(x, y, strict=True)]), tree
        )
    if uses_counts(tree):
        return on_counts(tree, pairs[1, 1], pairs[1, 0], pairs[0, 1], pairs[0, 0])
    return _rounded(_Pair([(mp.mpf(u), mp.mpf(v), times) for (u, v), times in pairs.items()]), tree)


def at_any_size(tree, x, y):
    """The value as written, for entries of any size. It gives up where 53 bits could not tell it."""

    def value(bits):
        with mp.workprec(bits):
            entries = [(mp.mpf(u), mp.mpf(v), 1) for u, v in zip(x, y, strict=True)]
            point = _Pair(entries)
            try:
                for part in walk(tree):
                    if str(part.op) in ("sqrt", "log", "log2", "pow"):
                        places = [entry for entry, _ in point.entries] if part.is_vector else [point]
                        if any(-1e-13 <= place.written(part.args[0]) < 0 for place in places):
                            raise Undecided  # `_inside` would take it for 0.
                return point.written(tree)
            except _Singular:
                raise Undecided from None
            except _Undefined:
                return mp.nan

    exact, rounded = value(9000), value(53)
    if not (abs(exact - rounded) <= 1e-12 * abs(exact) or (mp.isnan(exact) and mp.isnan(rounded))):
        raise Undecided
    return float(exact)


def _rounded(point, tree):
    try:
        return float(point.resolved(tree))
    except _Undefined:
        return math.nan


def _total(*terms):
    """A sum, without the dust that rounding leaves where terms cancel."""
    total = mp.fsum(terms)
    return mp.zero if total and mp.mag(total) < max(map(mp.mag, terms)) - mp.prec + 20 else total


def _inside(u, low, high=mp.inf):
    """A value that tends to the edge of a function's domain counts as inside it."""
    if not low - 1e-13 <= u <= high + 1e-13:
        raise _Undefined
    return mp.mpf(min(max(u, low), high))


def _nonzero(u):
    if not u:
        raise _Singular
    return u


def _log(u):
    return mp.log(_nonzero(_inside(u, 0)))


def _log1p(u):
    _nonzero(_inside(_total(mp.one, u), 0))
    return mp.log1p(u)


def _without_overflow(function, u):
    if mp.isfinite(u) and mp.mag(u) > 100_000:
        raise Undecided
    return function(u)


def _exp(u):
    return _without_overflow(mp.exp, u)


def _power(base, exponent):
    if exponent <= 0:
        _nonzero(base)
    return (base if mp.isint(exponent) else _inside(base, 0)) ** exponent


def _comparison(holds):
    return lambda u, v: holds(0, 0) if mp.isfinite(u - v) and abs(u - v) <= 1e-40 * abs(u) else holds(u, v)


SMOOTH = {
    "add": _total,
    "mul": lambda *factors: mp.fprod(factors),
    "div": lambda u, v: u / _nonzero(v),
    "pow": _power,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": lambda u: mp.sqrt(_inside(u, 0)),
    "exp": _exp,
    "log": _log,
    "log2": lambda u: _log(u) / mp.ln2,
    "log10": lambda u: _log(u) / mp.ln10,
    "asin": lambda u: mp.asin(_inside(u, -1, 1)),
    "acos": lambda u: mp.acos(_inside(u, -1, 1)),
    "tanh": lambda u: 1 - 2 / (_exp(2 * u) + 1),
    "sinh": lambda u: _without_overflow(mp.sinh, u),
    "cosh": lambda u: _without_overflow(mp.cosh, u),
    "expm1": lambda u: _without_overflow(mp.expm1, u),
    "erf": lambda u: _without_overflow(mp.erf, u),
    "acosh": lambda u: mp.acosh(_inside(u, 1)),
    "atanh": lambda u: (_log1p(u) - _log1p(-u)) / 2,
    "log1p": _log1p,
    **{name: getattr(mp, name) for name in ("sin", "cos", "tan", "atan", "asinh")},
    "pi": lambda: +mp.pi,
    "inf": lambda: mp.inf,
}
STEPS = {
    **{name: _comparison(getattr(operator, name)) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    "sign": mp.sign,
    "not": operator.not_,
    "and": lambda *claims: all(claims),
    "or": lambda *claims: any(claims),
}


class _Point:
    """A place at which trees have values. Subclasses give the leaves, and how zeros are approached."""

    def __init__(self):
        self.known = {}

    def resolved(self, node):
        if node not in self.known:
            try:
                self.known[node] = self.evaluate(node, self.leaves(), limits=True)
            except _Singular:
                self.known[node] = self.limit(node)
        return self.known[node]

    def written(self, node):
        return self.evaluate(node, self.leaves(), limits=False)

    def evaluate(self, root, leaves, limits):
        """With these leaves in place of the point's own, which still decide every condition."""
        here, values = self.resolved if limits else self.written, {}

        def value(node):
            if node not in values:
                values[node] = step(node)
                if mp.isnan(values[node]):
                    raise _Singular
            return values[node]

        def step(node):
            if str(node.op) == "number":
                return mp.mpf(node.value.numerator) / node.value.denominator
            if str(node.op) == "nan":
                raise _Undefined
            if str(node.op) == "variable" and node.value in leaves:
                return leaves[node.value]
            if node in leaves:
                return leaves[node]
            if (given := self.special(node, value, limits)) is not None:
                return given
            if str(node.op) in STEPS:
                return mp.mpf(STEPS[str(node.op)](*map(here, node.args)))
            if str(node.op) == "if":
                return value(node.args[1 if here(node.args[0]) else 2])
            if str(node.op) == "at":
                return self.elsewhere(node, value, limits, is_moved=leaves != self.leaves())
            if str(node.op) == "hypergeometric mean":
                return _by_chance(summand(node), *map(here, totals_of(node)))
            if str(node.op) in ("expected", "adjusted"):
                if leaves != self.leaves() or not limits:
                    raise Undecided  # A limit enters a closed form, and not a sum.
                return getattr(self, str(node.op))(node.args[0])
            if str(node.op) == "view":
                return self.after_each(node, limits)
            if str(node.op) == "defined":
                try:
                    self.written(node.args[0])
                except _Undefined:
                    return value(node.args[1])
                return value(node.args[0])
            return SMOOTH[str(node.op)](*map(value, node.args))

        return value(root)

    def special(self, node, value, limits):
        return None

    def elsewhere(self, node, value, limits, is_moved):
        """`at`: its measure at a new point. A limit moves that point only if it has a value as written."""
        tree, changes = taken_apart(node)
        new = {old.value: part for old, part in changes.items()}
        if is_moved:
            try:
                self.written(node)
            except _Undefined:
                return self.resolved(node)
            if "x" in new or uses_vectors(tree) or uses_vectors(node):
                raise Undecided
            return _Table(**dict.fromkeys("abcd", 0) | {k: value(part) for k, part in new.items()}).written(
                tree
            )

        def here(point, part):
            try:
                found = point.resolved(part) if limits else point.written(part)
            except _Singular:
                raise _Undefined from None
            if not mp.isfinite(found) and part is not tree:
                raise _Undefined
            return found

        if "x" in new:
            rows = [(here(entry, new["x"]), here(entry, new["y"]), k) for entry, k in self.pair().entries]
        else:
            rows = [(*map(mp.mpf, cell), here(self, new[k]) if k in new else 0) for k, cell in CELLS.items()]
        domains = [need.domain for need in node.args[0].value.needs] + ["binary"] * uses_counts(tree)
        has_positions = not uses_vectors(tree) or min(k for *_, k in rows) >= 0
        if not (has_positions and all(_is_within(domain, rows) for domain in domains)):
            raise _Undefined
        if uses_vectors(tree) and not uses_counts(tree):
            return here(_Pair([row for row in rows if row[2]]), tree)
        counts = {name: mp.fsum(k for *xy, k in rows if tuple(xy) == cell) for name, cell in CELLS.items()}
        return here(_Table(**counts), tree)

    def after_each(self, node, limits):
        """The measure at the images of both rows, each of which is found against itself."""
        assert node.value.name == "each", "The other views are in tests/views/reference.py."
        positions, images = self.pair().entries, []
        for side in "xy":
            row = _Pair([(getattr(entry, side), getattr(entry, side), k) for entry, k in positions])
            images.append(row.column(node.value.term, limits))
        if not all(mp.isfinite(u) for image in images for u in image):
            raise _Undefined
        rows = list(zip(*images, (k for _, k in positions), strict=True))
        point = _Pair(rows)
        if uses_counts(node.args[0]):
            if not _is_within("binary", rows):
                raise _Undefined
            point = _Table(
                **{name: sum(k for *xy, k in rows if tuple(xy) == at) for name, at in CELLS.items()}
            )
        return point.resolved(node.args[0]) if limits else point.written(node.args[0])

    def limit(self, node):
        if any(str(part.op) in ("rank", "cumsum", "view") for part in walk(node)):
            raise Undecided
        zeros = self.zeros(node)
        if not zeros:
            raise _Undefined
        if zeros > MOST_ZEROS:
            raise Undecided
        # No size lets the logarithm of one tiny number outgrow a power of the next, as it does in the limit.
        # So the later zeros are first held at modest sizes, to see whether the earlier ones reach infinity.
        if any(str(part.op).startswith(("log", "asinh", "acosh", "atanh")) for part in walk(node)):
            for falling in range(1, zeros):
                early = self.approach(node, falling, held=[2.0**-16, 2.0**-8][falling - zeros :])
                if mp.isinf(early):
                    return early
        return self.approach(node, zeros, held=[])

    def approach(self, node, falling, held):
        values = []
        for attempt, (digits, ratio) in enumerate(ATTEMPTS):
            bits = [round(3.32 * digits) * ratio**place for place in reversed(range(falling))]
            with mp.workprec(3 * bits[0] + 200):
                sizes = [*(mp.ldexp(1, -size) for size in bits), *map(mp.mpf, held)]
                leaves = self.near(node, sizes, attempt)
                try:
                    values.append(self.evaluate(node, leaves, limits=True))
                except _Singular:
                    # The rule has a reduction fall even if it stays 0 as v moves, and does not say how fast.
                    stays = any(
                        part.op in REDUCTIONS and not leaves[part]
                        for part in leaves
                        if not isinstance(part, str)
                    )
                    raise (Undecided if stays else _Undefined) from None
            if attempt and (limit := _settled(*values)) is not None:
                return limit
        raise Undecided


def _by_chance(tree, in_x, in_y, n):
    if not (all(map(mp.isint, (in_x, in_y, n))) and 0 <= min(in_x, in_y) <= max(in_x, in_y) <= n):
        raise _Undefined
    r, s, n = map(int, (in_x, in_y, n))
    terms = [
        math.comb(r, a)
        * math.comb(n - r, s - a)
        * _Table(a=a, b=r - a, c=s - a, d=n - r - s + a).own_value(tree)
        for a in range(max(r + s - n, 0), min(r, s) + 1)
    ]
    if mp.isnan(mp.fsum(terms)):
        raise _Undefined
    return _total(*terms) / math.comb(n, s)


def _is_within(domain, rows):
    cells = [cell for *xy, _ in rows for cell in xy]
    if domain == "proportions" and any(abs(sum(row[j] * row[2] for row in rows) - 1) > 1e-9 for j in (0, 1)):
        return False
    is_whole = domain not in ("binary", "counts") or all(map(mp.isint, cells))
    return is_whole and min(cells) >= 0 and (domain != "binary" or max(cells) <= 1)


def _settled(*values):
    *_, before, last = values = [+value for value in values]
    if abs(before) > 1e13 and ((mp.isinf(last) and last == before) or last / before > 1e3):
        return mp.sign(last) * mp.inf
    stride, earlier = last - before, before - values[0]
    if abs(stride) < 1e-12 or abs(stride) < min(1e-8, abs(earlier) / 100):
        # A simple fraction is returned exactly, so that it can tie and cancel.
        simple = Fraction(float(last)).limit_denominator(10**6)
        simple = mp.mpf(simple.numerator) / simple.denominator
        return simple if abs(simple - last) <= abs(stride) + 1e-50 else last
    if earlier and stride / earlier > 1.2:
        return mp.sign(stride) * mp.inf  # Its strides lengthen, as a logarithm's do.
    return None


class _Table(_Point):
    def __init__(self, **counts):
        super().__init__()
        self.counts = {name: k if isinstance(k, mp.mpf) else mp.mpf(int(k)) for name, k in counts.items()}

    def own_value(self, tree):
        return (self.pair() if uses_vectors(tree) and not uses_counts(tree) else self).resolved(tree)

    def expected(self, tree):
        a, b, c, d = map(self.counts.get, "abcd")
        return _by_chance(tree, a + b, a + c, a + b + c + d)

    def adjusted(self, tree):
        a, b, c, d = map(self.counts.get, "abcd")
        score, is_one = self.own_value(tree), partial(STEPS["eq"], mp.one)
        if 0 in (a + b, a + c, b + d, c + d):
            return mp.mpf(b + c == 0 and is_one(score))
        if is_one(mean := self.expected(tree)):
            if not is_one(score):
                raise Undecided
            return mp.mpf(b + c == 0)
        if mp.isinf(mean):
            raise _Undefined
        return _total(score, -mean) / (1 - mean)

    def pair(self):
        if not any(self.counts.values()):
            raise Undecided
        return _Pair([(*map(mp.mpf, CELLS[name]), k) for name, k in self.counts.items() if k])

    def special(self, node, value, limits):
        if node.op not in REDUCTIONS:
            return None
        return self.pair().resolved(node) if limits else self.pair().written(node)

    def leaves(self, **tiny):
        counts = self.counts | tiny
        return counts | {"n": mp.fsum(counts.values())}

    def falling(self, node):
        order = "abcd" if self.counts["b"] or self.counts["c"] else "bcad"
        return [name for name in order if not self.counts[name] and node.reads & {name, "n"}]

    def zeros(self, node):
        return len(self.falling(node))

    def near(self, node, tiny, attempt):
        return self.leaves(**dict(zip(self.falling(node), tiny, strict=True)))


class _Entry(_Point):
    """One position of two vectors. Whatever does not vary along them is held fixed."""

    def __init__(self, pair, x, y):
        super().__init__()
        self.pair, self.x, self.y = pair, x, y

    def leaves(self):
        return {"x": self.x, "y": self.y}

    def special(self, node, value, limits):
        if not node.is_vector:
            return self.pair.resolved(node) if limits else self.pair.written(node)
        if str(node.op) in ("rank", "cumsum"):
            return self.pair.scanned(node, limits)[[entry for entry, _ in self.pair.entries].index(self)]
        if limits and str(node.op) == "div" and self.pair.is_zero_over_its_size(*node.args):
            return value(node.args[0])
        return None

    def zeros(self, node):
        return (self.x == self.y) + (not self.x or not self.y)

    def near(self, node, tiny, attempt):
        x = self.x or tiny[-1]
        return {"x": x, "y": x + tiny[0] if self.x == self.y else self.y or tiny[0]}


class _Pair(_Point):
    def __init__(self, positions):
        super().__init__()
        self.entries = [(_Entry(self, x, y), times) for x, y, times in positions]
        self.identical = all(x == y for x, y, _ in positions)
        self.reduced = {}

    def pair(self):
        return self

    def leaves(self):
        return {"n": mp.mpf(sum(times for _, times in self.entries))}

    def special(self, node, value, limits):
        if node.op not in REDUCTIONS:
            return None
        if (node, limits) not in self.reduced:
            terms = self.column(node.args[0], limits)
            if str(node.op) == "sum":
                result = _total(*(term * times for term, (_, times) in zip(terms, self.entries, strict=True)))
            else:
                result = max(terms) if str(node.op) == "maximum" else min(terms)
            if mp.isnan(result):
                raise _Undefined
            self.reduced[node, limits] = result
        return self.reduced[node, limits]

    def column(self, term, limits):
        return [(entry.resolved if limits else entry.written)(term) for entry, _ in self.entries]

    def scanned(self, node, limits):
        if (node, limits) not in self.reduced:
            terms, times = self.column(node.args[0], limits), [k for _, k in self.entries]
            if str(node.op) == "rank":
                shares = ([STEPS["lt"](v, u) + STEPS["le"](v, u) for v in terms] for u in terms)
                found = [(1 + mp.fdot(share, times)) / 2 for share in shares]
            elif all(map(mp.isfinite, terms)):
                found = [_total(*terms[: i + 1]) for i in range(len(terms))]
            else:
                raise _Undefined
            self.reduced[node, limits] = found
        return self.reduced[node, limits]

    def is_zero_over_its_size(self, vector, size):
        if size.is_vector or self.resolved(size):
            return False
        if size.reads - {"n"} != vector.reads - {"n"}:
            factors = {"mul": vector.args, "div": vector.args[:1], "neg": vector.args}.get(vector.op, ())
            return any(self.is_zero_over_its_size(factor, size) for factor in factors)
        return not any(entry.resolved(vector) for entry, _ in self.entries)

    def moving(self, node):
        """The outermost reductions that a limit can move: those outside conditions and branches not taken."""
        if node.op in REDUCTIONS:
            return [node]
        if str(node.op) == "at":
            raise Undecided
        args = () if str(node.op) in STEPS else node.args
        if str(node.op) == "if":
            args = [args[1 if self.resolved(args[0]) else 2]]
        return list(dict.fromkeys(part for arg in args for part in self.moving(arg)))

    def falling(self, node):
        """The reductions that fall to 0: first those that read both vectors."""
        vanishes = _vanishes_on_equal_vectors if self.identical else lambda part: not self.resolved(part)
        parts = [part for part in self.moving(node) if vanishes(part)]
        both = [part for part in parts if part.reads >= {"x", "y"}]
        return both, [part for part in parts if part not in both]

    def zeros(self, node):
        zeros = sum(map(len, self.falling(node))) + self.identical
        if zeros and any(mp.isinf(self.resolved(part)) for part in self.moving(node)):
            raise Undecided  # The rule does not say how a reduction approaches infinity.
        return zeros

    def near(self, node, tiny, attempt):
        # What the rule leaves open changes with each attempt, so a value that depends on it never settles.
        falling = [part for group in self.falling(node) for part in group[:: -1 if attempt % 2 else 1]]
        leaves = self.leaves() | dict(zip(falling, tiny, strict=False))
        if self.identical:
            # Each entry moves as two halves, so that even a vector of length 1 stops being constant.
            entries = [entry.x for entry, times in self.entries for _ in range(int(2 * times))]
            steps = [tiny[-1] * ((i + 1) / len(entries)) ** (1, 3, 0.3)[attempt] for i in range(len(entries))]
            moved = [
                x + (-1) ** attempt * step if x else step for x, step in zip(entries, steps, strict=True)
            ]
            nearby = _Pair([(v, v, 0.5) for v in moved])
            try:
                leaves |= {part: nearby.written(part) for part in self.moving(node) if part not in leaves}
            except _Singular:
                raise Undecided from None
        return leaves


@cache
def _vanishes_on_equal_vectors(reduction):
    constants = [float(part.value) for part in walk(reduction) if str(part.op) == "number"]
    vectors = (0.37, 1.91, 0.02), (7.3, 0.6, 2.9, 11.1), (0.37, *constants)
    return all(on_vectors(reduction, v, v) == 0 for v in vectors)
