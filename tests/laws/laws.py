"""What must hold of any measure, whatever its formula, in every way of computing it."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

import simdsl as sd
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import Op
from simdsl.ir.scans import reads_order
from simdsl.ir.symbols import uses_counts, uses_vectors
from simdsl.ir.tree import walk
from tests import oracle

ENGINES = ("numpy", "native")
WITH_ZEROS = np.array(
    [[0, 0, 0, 0], [2, 2, 2, 2], [0, 0, 3, 0], [0, 0.5, 0.5, 0], [1, 2, 0, 4], [3, 6, 0, 12], [5, 1, 2, 3]]
)
WITH_SIGNS = np.array([[0, 0, 0, 0], [-1, -1, -1, -1], [1, -2, 0, 4], [-1, 2, 0, -4], [0.5, 0, -3, 2.5]])

_RATIONAL = {"number", "variable", "add", "mul", "div", "neg"}


def every_table(longest):
    """For each length, two sets of 0/1 rows whose pairs give every table of counts."""
    for n in range(1, longest + 1):
        yield np.tri(n + 1, n, -1), np.array(list(product((0.0, 1.0), repeat=n)))


def is_rational(tree):
    def is_whole_power(node):
        return node.op == Op.POW and node.args[1].op == Op.NUMBER and node.args[1].value.denominator == 1

    return uses_counts(tree) and all(node.op in _RATIONAL or is_whole_power(node) for node in walk(tree))


def has_rational_square(tree):
    if tree.op in (Op.MUL, Op.DIV, Op.NEG):
        return all(map(has_rational_square, tree.args))
    return is_rational(tree.args[0] if tree.op == SQRT else tree)


def _key(x, y):
    """Equal for pairs that differ only in the order of their positions."""
    return frozenset(Counter(zip(x, y, strict=True)).items())


class Laws:
    """Checks one measure against the oracle. `undecided` counts the pairs on which that gives up."""

    def __init__(self, measure):
        self.measure, self.pairs, self.undecided = measure, 0, 0
        self._known, self._module = {}, {}
        exec(measure.source(), self._module)

    def agree(self, X, Y):
        """Both engines and the generated source give the oracle's values, or all refuse."""
        expected, decided = self._expected(X, Y)
        defined = decided & ~np.isnan(expected)
        rows, columns = np.nonzero(defined)
        x, y, values = X[rows], Y[columns], expected[defined]
        for engine in ENGINES:
            if defined.all():
                self._same(self.measure.pairwise(X, Y, engine=engine).ravel(), values, x, y, engine)
            elif defined.any():
                self._same(self.measure.paired(x, y, engine=engine), values, x, y, engine)
        if defined.any():
            self._same(self._from_source(x, y), values, x, y, "source")
        undefined = {_key(X[i], Y[j]): (X[[i]], Y[[j]]) for i, j in np.argwhere(decided & ~defined)}
        if undefined:
            self._refused(list(undefined.values()))

    def hold_on_one_table(self, X):
        """Symmetry and zero self-distances are exact wherever the oracle finds them."""
        expected, decided = self._expected(X, X)
        usable = []
        for row in range(len(X)):
            block = np.ix_([*usable, row], [*usable, row])
            if decided[block].all() and not np.isnan(expected[block]).any():
                usable.append(row)
        X, expected = X[usable], expected[np.ix_(usable, usable)]
        rows, columns = np.indices(expected.shape).reshape(2, -1)
        for engine in ENGINES if usable else ():
            matrix = self.measure.pairwise(X, engine=engine)
            self._same(matrix.ravel(), expected.ravel(), X[rows], X[columns], engine)
            if np.array_equal(expected, expected.T):
                np.testing.assert_array_equal(matrix, matrix.T, err_msg=engine)
            if not expected.diagonal().any():
                np.testing.assert_array_equal(matrix.diagonal(), 0, err_msg=engine)

    def allow_refusing_two_zero_vectors(self):
        """Their limit may hang on a sign that cannot be found. Then all must refuse; none may guess."""
        for zeros in ([0.0] * n for n in range(1, 7)):
            try:
                self.measure(zeros, zeros)
            except sd.UndefinedValueError:
                self._known[_key(zeros, zeros)] = np.nan

    def _expected(self, X, Y):
        values = [[self._oracle(x, y) for y in Y.tolist()] for x in X.tolist()]
        decided = np.array([[value is not None for value in row] for row in values])
        return np.array(values, dtype=float), decided

    def _oracle(self, x, y):
        key = (*x, *y) if reads_order(self.measure.tree) else _key(x, y)
        if key not in self._known:
            self.pairs += 1
            try:
                self._known[key] = oracle.on_vectors(self.measure.tree, x, y)
            except oracle.Undecided:
                self._known[key] = None
                self.undecided += 1
        return self._known[key]

    def _from_source(self, x, y):
        if uses_vectors(self.measure.tree) and not uses_counts(self.measure.tree):
            return self._module["measure"](x, y)
        cells = x * y, x * (1 - y), (1 - x) * y, (1 - x) * (1 - y)
        return self._module["measure"](*(cell.sum(axis=-1).astype(np.int64) for cell in cells))

    def _same(self, values, expected, x, y, way):
        if is_rational(self.measure.tree):
            right = values == expected
        else:
            right = np.isclose(values, expected, rtol=1e-9, atol=1e-11)
        for i in np.flatnonzero(~right):
            pytest.fail(f"{way}: {float(values[i])!r}, not {float(expected[i])!r}, for {x[i]} and {y[i]}")
        if has_rational_square(self.measure.tree):
            assert len(set(zip(expected, values, strict=True))) == len(set(expected)), f"{way} splits a tie"

    def _refused(self, pairs):
        for x, y in pairs:
            with pytest.raises(ArithmeticError):
                pytest.fail(f"source: {self._from_source(x, y)} for undefined {x} and {y}")
        # An engine takes long to explain a refusal, so each is asked about one pair.
        for engine, (x, y) in zip(ENGINES, (pairs[0], pairs[-1]), strict=True):
            with pytest.raises(sd.UndefinedValueError):
                values = self.measure.pairwise(x, y, engine=engine)
                pytest.fail(f"{engine}: {values} for undefined {x} and {y}")
