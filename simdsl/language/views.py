"""Views as nodes of the tree, and which nestings of them have a meaning."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import chain, compress
from typing import Any, NamedTuple

from simdsl.errors import FormulaError
from simdsl.ir.closures import inlined, taken_apart
from simdsl.ir.interpreter import Arithmetic
from simdsl.ir.logic import reductions_in
from simdsl.ir.ops import CHANCES, REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import Rules, U, match
from simdsl.ir.scans import reads_order, reads_whole_row
from simdsl.ir.symbols import COUNTS, NAN, ONE, TWO, ZERO, X, Y, uses_counts
from simdsl.ir.tree import Node, parameter, parameters_of, substitute, walk
from simdsl.language.arrays import Array, Column, ColumnRange, Fit
from simdsl.language.entry import Domain

USAGES = {
    name: f"{name}(S)"
    for name in (
        *("presence", "fuzzy", "soft", "quadratic", "nominal", "standardized", "whitened", "ranged", "mixed"),
        *("max_scaled", "chisq_scaled", "proportions", "skip_missing", "swap", "itself"),
    )
} | {
    "weighted": "weighted(S, w)",
    "bilinear": "bilinear(S, W)",
    "on": 'on(S, "column", ...)',
    "rescale": "rescale(z)",
}

REAL_COUNTS = frozenset({"fuzzy", "soft", "quadratic"})
"""The views that say what a, b, c and d are for values other than 0 and 1."""
PAIRINGS = frozenset({"swap", "itself"})
"""The views that only change which object stands for x and which for y."""
PROFILES = frozenset({"proportions", "chisq_scaled"})
"""The views that divide each row by its total."""
SCALES = frozenset({"standardized", "ranged", "mixed", "whitened", "max_scaled", "chisq_scaled"})
"""The views that learn a centre and a spread for each column."""
CHANGING_VALUES = frozenset({"presence", "nominal", "bilinear", "each", *PROFILES, *SCALES})

NAMED_TWICE = "A column is named twice. To count it twice, use weighted(S, w)."

_MIXING = frozenset({"whitened", "bilinear"})
_BINARY = frozenset({"presence", "nominal", "each"})
"""The views that can give 0/1 rows, whatever they are given."""
_DIFFERENCES = (X - Y, Y - X, *(Node(op, *pair) for op in (Op.EQ, Op.NE) for pair in ((X, Y), (Y, X))))


class View(NamedTuple):
    """The value of a view's node. Its arguments are the inner measure, and its own free parameters."""

    name: str
    columns: tuple[Column, ...] = ()
    array: Array | None = None
    fit: Fit | None = None
    term: Node | None = None
    """The transform of `each`. Its x is any row, so it is out of the reach of substitutions for x and y."""
    changes: tuple[tuple[Node, Node], ...] = ()
    """For `at` round other views: each variable and what it becomes."""
    widths: frozenset[int] = frozenset()
    """For `on`: the length of each mask without names, which the table must have too."""

    @property
    def trees(self) -> list[Node]:
        return [self.term] if self.term else [new for _, new in self.changes]

    def around(self, inner: Node) -> Node:
        free = map(parameter, dict.fromkeys(name for tree in self.trees for name in parameters_of(tree)))
        return Node(Op.VIEW, inner, *free, value=self)


def has_views(tree: Node) -> bool:
    return any(node.op is Op.VIEW for node in walk(tree))


without_views = Rules((Op.VIEW, lambda node: node.args[0])).rewrite


def view_names(tree: Node) -> set[str]:
    return {node.value.name for node in walk(tree) if node.op is Op.VIEW}


def follows_columns(tree: Node) -> bool:
    """Whether it has a running sum, be it in the transform of a view."""
    terms = (term for node in walk(tree) if node.op is Op.VIEW for term in node.value.trees)
    return any(map(reads_order, (tree, *terms)))


def with_limits(term: Node) -> Node:
    """A transform without the `defined` round it that only turns its limits off."""
    return term.args[0] if term.op is Op.DEFINED and term.args[1] is NAN else term


def gives_bits(term: Node) -> bool:
    """Whether every value of a transform is 0 or 1."""
    term = with_limits(term)
    return term.op in TRUTHS or (term.op is Op.IF and {ZERO, ONE}.issuperset(term.args[1:]))


def domains_of(tree: Node) -> set[Domain]:
    """The data that the views and the counts inside them need."""
    names = view_names(tree)
    needs: dict[Domain, object] = {
        "binary": (names and _counts(tree, _BINARY | REAL_COUNTS))
        or any(map(_counts_data, _seen(tree, CHANGING_VALUES))),
        "nonnegative": names & {"fuzzy", "soft", *PROFILES},
    }
    return {domain for domain, is_needed in needs.items() if is_needed}


def _counts_data(node: Node) -> bool:
    """Whether it takes a formula in the counts at vectors that are 0/1 for no evident reason."""
    if node.op is not Op.AT:
        return False
    inner, changes = taken_apart(node)
    return X in changes and uses_counts(inner) and not (gives_bits(changes[X]) and gives_bits(changes[Y]))


def make_view(name: str, inner: Node, *extras: Node) -> Node:
    if inner.is_vector:
        raise FormulaError(f"{name} goes round a whole measure, as in {name}(S), and not round x or y.")
    if fault := next(_faults(name, inner), None):
        raise FormulaError(f"{name}(...) has no meaning here: {fault}.")
    if name == "on":
        arrays = (node.value for node in extras if node.op is Op.ARRAY)
        widths = frozenset(len(array.numbers) for array in arrays if array.is_mask and not array.columns)
        return View(name, _columns(extras), widths=widths).around(inner)
    if not extras or extras[0].op is Op.PARAMETER:
        return Node(Op.VIEW, inner, *extras, value=View(name))
    return View(name, array=_array(name, extras[0])).around(inner)


def column_range(first: Node | None, last: Node | None) -> Node:
    ends = ColumnRange(*(_column(end) if end else None for end in (first, last)))
    if isinstance(ends.first or 0, int) and isinstance(ends.last, int) and ends.last <= int(ends.first or 0):
        raise FormulaError("This range holds no column. It stops before its last position: 0:2 is 0 and 1.")
    return Node(Op.TEXT, value=ends)


def _columns(extras: tuple[Node, ...]) -> tuple[Column, ...]:
    lists = (_listed(node.value) if node.op is Op.ARRAY else [_column(node)] for node in extras)
    columns = tuple(chain.from_iterable(lists))
    if len(set(columns)) < len(columns):
        raise FormulaError(NAMED_TWICE)
    return columns


def _column(node: Node) -> Any:
    if node.op is Op.NUMBER and node.value >= 0 and node.value % 1 == 0:
        return int(node.value)
    if node.op is not Op.TEXT:
        raise FormulaError(
            'A column is a name in quotes or a position from 0, as in on(S, "hair", 2). '
            "A range is written 2:5, and a parameter needs its list of columns at once."
        )
    return node.value


def _listed(array: Array) -> list[Any]:
    """The columns that a list of names, a list of positions or a mask chooses."""
    numbers = array.numbers
    if not numbers.size:
        return list(array.columns or ())
    if (
        numbers.ndim > 1
        or (numbers < 0).any()
        or (numbers % 1).any()
        or (array.is_mask and not numbers.any())
    ):
        raise FormulaError(f"The value of {array.name} must list columns: names, positions or a mask.")
    if array.is_mask:
        # A whole number could also be a column's name, but a range is always of positions.
        return list(compress(array.columns or (ColumnRange(j, j + 1) for j in range(len(numbers))), numbers))
    return list(map(int, numbers))


def _array(name: str, node: Node) -> Array:
    axes, wanted = (1, "a vector of weights") if name == "weighted" else (2, "a matrix")
    if node.op is not Op.ARRAY or node.value.numbers.ndim != axes or not node.value.numbers.size:
        raise FormulaError(
            f"The second argument of {USAGES[name]} must be a parameter whose value is {wanted}, in "
            "finite numbers. Give it an array in Python, or a file with -p."
        )
    array: Array = node.value
    if name == "weighted" and (array.numbers.min() < 0 or not array.numbers.any()):
        raise FormulaError(f"The weights {array.name} must not be negative, nor all 0.")
    return array


def _faults(name: str, inner: Node) -> Iterator[str]:
    inside = view_names(inner)
    if name == "rescale" and not inner.reads and not parameters_of(inner):
        yield "a constant has no range"
    if name in REAL_COUNTS:
        counts = _counts(inner, REAL_COUNTS)
        if not counts and inner.reads - {"n"}:
            yield "it redefines the counts a, b, c and d, and none are left inside it"
        if name == "quadratic" and "d" in counts:
            yield "it defines a, b and c, but not d"
        if any(node.op in REDUCTIONS and _counts(node, ()) for node in _seen(inlined(inner), REAL_COUNTS)):
            yield "a count stands inside a sum over the entries"
    if name in ("standardized", *_MIXING) and _counts(inner, {*_BINARY, "quadratic", "ranged"}):
        yield "its values have signs, and counts need 0/1. Write the measure with dist or dot"
    if name in PROFILES and _counts(inner, _BINARY | REAL_COUNTS):
        yield "it gives fractions, and counts need 0/1. Put fuzzy(...) round the measure inside it"
    if name in ("standardized", *_MIXING):
        seen = reversed(list(_seen(inner, CHANGING_VALUES)))
        for node in (node for node in seen if node.op is Op.REQUIRES or _is_view(node, *PROFILES)):
            need = (
                node.value if node.op is Op.REQUIRES else f"{node.value.name}(...) takes no negative values"
            )
            yield f"its values have signs, and {need}. Scale with ranged(...), or use manhattan or dist"
    if (name == "skip_missing" and inside & PROFILES) or (name in PROFILES and "skip_missing" in inside):
        yield "a row with a missing cell has no total. Write x/sum(x) and y/sum(y) inside skip_missing"
    if (name == "skip_missing" and inside & _MIXING) or (name in _MIXING and "skip_missing" in inside):
        yield "whitened and bilinear mix the columns, so they need every one. Use standardized or weighted"
    if name == "weighted" and "bilinear" in inside:
        yield "bilinear leaves no columns to weight. Put the weights into the matrix"
    if name == "weighted" and "chisq_scaled" in inside:
        yield "chisq_scaled gives the columns weights of its own. Put weighted(...) inside it"
    terms = {node: node.value.term for node in walk(inner) if _is_view(node, "each")}
    if name == "soft" and inside >= {"itself", "skip_missing"}:
        yield "itself(skip_missing(...)) is no function of one table. Put soft(...) inside them"
    if name == "weighted" and follows_columns(inner):
        yield "a column taken twice has two running sums. Write each(weighted(S, w), cumsum(x))"
    for node, term in terms.items() if name == "skip_missing" else ():
        if reads_whole_row(term):
            yield from _faults_for_each_pair(node.args[0], term)
    if name == "bilinear" and not _ignores_rotation(inner):
        yield "the measure inside it must be made of dist, dot and norm alone"
    if name == "mixed" and not reads_differences(inner):
        yield "categories have no size, so the measure inside it may read only x - y, as manhattan does"


def _faults_for_each_pair(inner: Node, term: Node) -> Iterator[str]:
    """Under skip_missing this transform is taken anew for each pair, so no step on rows can follow it."""
    cause = f"{term} then depends on which positions a pair shares"
    for name in sorted(view_names(inner) - {"each", "skip_missing", "rescale", *PAIRINGS}):
        yield f"{cause}, and {name}(...) inside it takes one row at a time. Put skip_missing inside each"
    if _counts(inner, {"each"}) and not gives_bits(term):
        yield f"{cause}, and counts need 0/1. Write a comparison, such as x > mean(x)"
    for node in _seen(inner, {"each"}):
        if _is_view(node, "each"):
            yield from _faults_for_each_pair(node.args[0], node.value.term)


def _is_view(node: Node, *names: str) -> bool:
    return node.op is Op.VIEW and node.value.name in names


def _seen(tree: Node, hidden_by: Collection[str]) -> Iterator[Node]:
    return walk(tree, stop=lambda node: _is_view(node, *hidden_by))


def _counts(tree: Node, hidden_by: Collection[str]) -> set[str]:
    readers = (node for node in _seen(tree, hidden_by) if node.op is Op.VARIABLE or node.op in CHANCES)
    return {name for node in readers for name in node.reads if name in COUNTS}


def reads_differences(tree: Node) -> bool:
    rest = walk(substitute(tree, dict.fromkeys(_DIFFERENCES, ZERO)))
    keeps_columns = view_names(tree) <= {"skip_missing", "weighted", "on", "rescale", *PAIRINGS}
    return keeps_columns and not any(node.op is Op.VARIABLE and node.value != "n" for node in rest)


def _ignores_rotation(tree: Node) -> bool:
    """A sum does if its term is a quadratic form in x and y."""
    return view_names(tree) <= {"quadratic", "whitened", "rescale", *PAIRINGS} and all(
        node.op is Op.SUM and _PolynomialDegrees()(node.args[0]) == 2 for node in reductions_in(inlined(tree))
    )


class _PolynomialDegrees(Arithmetic[Fraction | None]):
    """The degree in the entries of x and y, if a term is a homogeneous polynomial in them."""

    def operands(self, node: Node) -> tuple[Node, ...]:
        found = match(abs(U) ** 2, node)
        return (found[U], TWO) if found else node.args

    def apply(self, node: Node, args: list[Fraction | None]) -> Fraction | None:
        if not (node.is_vector and args):
            return Fraction(node.is_vector)
        degrees = [degree for degree in args if degree is not None]
        if len(degrees) < len(args):
            return None
        if node.op is Op.POW and node.args[1] in (ONE, TWO):
            return degrees[0] * Fraction(node.args[1].value)
        if node.op is Op.MUL or (node.op is Op.DIV and not degrees[1]):
            return sum(degrees, Fraction())
        return degrees[0] if node.op in (Op.ADD, Op.NEG) and len(set(degrees)) == 1 else None
