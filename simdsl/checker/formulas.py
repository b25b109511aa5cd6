"""The value of a written formula on a pair, by the rule for 0/0 of docs/language.md."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations, compress, product
from math import inf, nan
from typing import Any, ClassVar, NamedTuple

from simdsl.checker.budget import spend
from simdsl.checker.cases import Unclear
from simdsl.checker.chance import adjusted, mean
from simdsl.checker.infinitesimals import Infinitesimals
from simdsl.checker.numbers import Value, is_nan
from simdsl.checker.parts import averages_views, is_total, poles, split, without_views
from simdsl.checker.polynomials import Ratio
from simdsl.checker.values import is_plain
from simdsl.ir.cell_sums import ENTRIES
from simdsl.ir.closures import TIMES, opened, taken_apart
from simdsl.ir.functions import Function
from simdsl.ir.ops import ARITHMETIC, JUMPS, LOGIC, REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.scans import has_scans
from simdsl.ir.symbols import NAN, ONE, ZERO, A, B, C, D, N, X, Y, uses_counts, uses_vectors
from simdsl.ir.tree import Node, Operation, substitute, walk
from simdsl.language.parts import slot
from simdsl.language.views import follows_columns, has_views, view_names, with_limits

_SMOOTH = ARITHMETIC - {Op.SIGN} | {Op.IF}
_PROBES = tuple(product((3, 1, 2, 0, -1), repeat=2))


class Position(NamedTuple):
    x: Ratio
    y: Ratio
    times: Ratio


def table_pair(counts: Mapping[Node, Any]) -> list[Position]:
    return [Position(Ratio(x.value), Ratio(y.value), counts[count]) for count, (x, y) in ENTRIES.items()]


class Reading:
    """Formulas on one pair: in its counts, as vectors, or as terms at one of its positions."""

    on_diagonal: ClassVar[Callable[[Reading, dict[Node, int], list[Node]], dict[Node, Value]]]
    """The rule for identical vectors. `any_pair` supplies it, as it reads formulas in turn."""

    def __init__(
        self,
        numbers: Infinitesimals,
        letters: dict[Node, Value],
        pair: Sequence[Position],
        limits: bool = True,
        of_counts: bool = False,
        at: Position | None = None,
        others: dict[object, Reading] | None = None,
    ) -> None:
        self.numbers, self.letters, self.limits = numbers, letters, limits
        self.pair, self.of_counts, self.at = [u for u in pair if u.times.scale], of_counts, at
        self._values: dict[Node, Value] = {}
        self._others = {} if others is None else others

    def read(self, of_counts: bool = False, at: Position | None = None, limits: bool = True) -> Reading:
        """The same pair, read in another way."""
        key = self.limits and limits, of_counts, at
        if key not in self._others:
            self._others[key] = type(self)(self.numbers, self.letters, self.pair, *key, self._others)
        return self._others[key]

    def formula(self, tree: Node) -> Value:
        if uses_vectors(tree) and any(self.numbers.holds(Op.LT, u.times, Ratio(0)) for u in self.pair):
            return nan
        if (has_views(tree) or has_scans(tree)) and not averages_views(tree):
            return self._joined(tree)
        return self._direct(tree)

    def _direct(self, tree: Node) -> Value:
        return self.read(of_counts=uses_counts(tree) or not uses_vectors(tree)).value(tree)

    def _joined(self, tree: Node) -> Value:
        """Each part takes its own value. The checker takes no limit in the formula that joins them."""
        (join, parts), pair = split(tree), self.pair
        is_known = not any(u.times.factors or u.times.scale % 1 for u in pair)
        if not is_known and (follows_columns(tree) or "skip_missing" in view_names(tree)):
            raise Unclear("A table tells neither the order of the positions, nor which cells are missing.")
        if follows_columns(tree):  # Each position has a running sum of its own.
            spend(20 * sum(abs(int(u.times.scale)) for u in pair) ** 2)
            pair = [Position(x, y, Ratio(1)) for x, y, times in pair for _ in range(int(times.scale))]
        rows, plain = Reading(self.numbers, self.letters, pair, self.limits), list(map(without_views, parts))
        if None in plain or has_views(join):
            raise Unclear("A view needs a fit, an array or named columns.")
        outer = Reading(self.numbers, self.letters, pair, limits=False).read(of_counts=True)
        outer._values |= {slot(place): rows._direct(u) for place, u in enumerate(filter(None, plain))}
        if is_nan(value := outer.value(join)) and self.limits and join.args and with_limits(join) is join:
            raise Unclear("The formula that joins the parts may take a limit.")
        return value

    def _scanned(self, node: Node) -> Value:
        numbers, terms = self.numbers, [self.read(at=u).value(node.args[0]) for u in self.pair]
        assert self.at
        here, present = self.pair.index(self.at), [bool(numbers.sign(u.times)) for u in self.pair]
        if any(
            is_nan(u) or (node.op is Op.CUMSUM and isinstance(u, float)) for u in compress(terms, present)
        ):
            return nan
        if node.op is Op.CUMSUM:
            if any(u.times.constant != 1 for u in self.pair):
                raise Unclear("A running sum needs single positions.")
            return numbers.apply(Op.ADD, *terms[: here + 1])
        below = ((numbers.holds(Op.LT, u, terms[here]) + numbers.holds(Op.LE, u, terms[here])) for u in terms)
        return sum((u.times * k for u, k in zip(self.pair, below, strict=True)), Ratio(1)) * Ratio(2) ** -1

    def value(self, tree: Node) -> Value:
        if tree not in self._values:
            self._values[tree] = self._own_value(tree) if self._is_whole(tree) else self._from_inside(tree)
        return self._values[tree]

    def _is_whole(self, node: Node) -> bool:
        """Whether it has a value of its own, which the limit of what stands round it takes as it is."""
        is_scalar = self.at and node.reads and not node.is_vector
        is_numeric = self.of_counts and uses_vectors(node) and not uses_counts(node)
        return bool(is_scalar or is_numeric) or not (node.op in _SMOOTH or isinstance(node.op, Function))

    def _from_inside(self, whole: Node) -> Value:
        """An operation keeps its value at the limits of its operands, unless it is indeterminate there."""
        numbers, values, is_singular = self.numbers, dict[Node, Value](), False
        nodes = list(walk(self._taken(whole), self._is_whole))
        for node in nodes:
            if self._is_whole(node):
                values[node] = self.value(node)
                continue
            args = [values[arg] for arg in node.args]
            is_pole = self._is_pole(node.op, args)
            if is_pole and not self.limits:
                return nan
            is_singular |= is_pole
            values[node] = nan if is_pole else numbers.apply(node.op, *args)
            is_clash = node.op is Op.MUL and is_nan(values[node]) and not any(map(is_nan, args))
            is_singular |= is_clash and bool(poles(whole))  # The engines may see 0*inf as a divisor of 0.
            is_open = is_nan(values[node]) or node.op is Op.POW
            if is_pole or (is_singular and is_open and (inf in args or -inf in args)):
                values[node] = nan if any(map(is_nan, args)) else self._limit(node, whole)
        if is_singular and any(values[u] in (inf, -inf) for u in nodes if self._is_whole(u)):
            raise Unclear("A limit is taken beside an infinite value.")
        if is_singular and any(is_nan(values[u]) for u in nodes if u.op in REDUCTIONS) and self._is_identical:
            raise Unclear("A sum without a value may have one at the identical vectors nearby.")
        return values[nodes[-1]]

    def _taken(self, node: Node) -> Node:
        """With the branches that this pair takes."""
        spend(20)
        if self._is_whole(node):
            return node
        if node.op is Op.IF:
            test = self.value(node.args[0])
            return NAN if is_nan(test) else self._taken(node.args[1 if self.numbers.is_true(test) else 2])
        args = list(map(self._taken, node.args))
        is_shared = node.op is Op.DIV and node.is_vector and args[1].reads and not args[1].is_vector
        if is_shared and not self.numbers.is_true(self.value(args[1])):
            # A divisor that all positions share takes no limit. But a zero vector over its norm stays 0.
            sizes = (Node(Op.MAXIMUM, abs(u)) for u in _factors(node.args[0], args[1].reads - {"n"}))
            args[1] = (
                ONE if self.limits and not all(self.numbers.is_true(self.value(u)) for u in sizes) else NAN
            )
        return node if tuple(args) == node.args else node.with_args(*args)

    def _is_pole(self, op: Operation, args: list[Value]) -> bool:
        holds, zero = self.numbers.holds, Ratio(0)
        if op is Op.POW:
            return holds(Op.LE, args[1], zero) and holds(Op.EQ, args[0], zero)
        if isinstance(op, Function):
            return any(holds(Op.EQ, args[0], Ratio(int(pole))) for pole in op.poles)
        return op is Op.DIV and holds(Op.EQ, args[1], zero)

    def _limit(self, core: Node, whole: Node) -> Value:
        numbers, first = self.numbers, len(self.numbers.names)
        while inner := self._entered(core):
            core, whole = (substitute(u, inner, self._is_whole) for u in (core, whole))
        nodes = list(walk(core, self._is_whole))
        leaves = [node for node in nodes if self._is_whole(node)]
        if has_scans(whole) or any(node.op in (Op.EXPECTED, Op.ADJUSTED) for node in leaves):
            raise Unclear("The checker takes no limit through ranks, running sums or means by chance.")
        move = self._entries if self.at else self._counts if self.of_counts else self._reductions
        path = move(leaves, list(walk(whole, self._is_whole)))
        for node in nodes:
            if self._is_whole(node):
                path[node] = path.get(node) or self.value(node)
                continue
            args = [path[arg] for arg in node.args]
            is_one = node.op is Op.POW and node.args[1] is ZERO and is_total(node.args[0])
            is_pole = self._is_pole(node.op, args) and not is_one
            if node.op is Op.POW and (
                not numbers.is_true(args[1])
                if is_pole
                else node.args[1].reads and numbers.signum(args[0], False) < 0
            ):
                raise Unclear("A power stays 0^0 on the way to a limit, or its base is negative.")
            path[node] = nan if is_pole else numbers.apply(node.op, *args)
        limit = numbers.limit(path[core], first)
        read = (numbers.reads(u) for u in [*numbers.assumed, *getattr(limit, "factors", ())])
        if any(i >= first and numbers.atoms[i].kind == "positive" for found in read for i in found):
            raise Unclear("A limit may depend on the direction of approach.")
        return limit

    def _entered(self, core: Node) -> dict[Node, Node]:
        """A limit enters `at` where that has a value as written."""
        closed = [u for u in walk(core, self._is_whole) if u.op is Op.AT and not self.at]
        if closed and not self.of_counts:
            raise Unclear("The engines may take a sum under `at` for another, which falls.")
        plainly = self.read(self.of_counts, limits=False)
        return {node: self._taken(opened(node)) for node in closed if not is_nan(plainly.value(node))}

    def _counts(self, leaves: list[Node], _: list[Node]) -> dict[Node, Value]:
        """Zero counts fall in the order a, b, c, d, or b, c, a, d for identical objects. Sums follow them."""

        def is_zero(count: Node) -> bool:
            return not self.numbers.is_true(self.value(count))

        sums = [u for u in leaves if u is N or (uses_vectors(u) and u.op not in (*TRUTHS, Op.SIGN))]
        parts = (part for u in sums for part in walk(u) if not part.is_vector)
        if not all(map(is_plain, sums)) or any(u.op in (*JUMPS, Op.MAXIMUM, Op.MINIMUM) for u in parts):
            raise Unclear("A limit in the counts enters a formula of vectors.")
        zeros = [count for count in (A, B, C, D) if (count in leaves or sums) and is_zero(count)]
        if A in zeros and zeros[1:2] in ([B], [C]) and is_zero(B) and is_zero(C):
            zeros.sort(key=lambda count: count not in (B, C))
        falling = {count: self.numbers.falling() for count in reversed(zeros)}
        if is_nan(self._table[A]):
            raise Unclear("Only vectors of 0 and 1 have a limit in their counts.")
        moved = Reading(self.numbers, self.letters, table_pair(self._table | falling))
        return {u: moved.value(u) for u in sums} | falling

    def _entries(self, _: list[Node], term: list[Node]) -> dict[Node, Value]:
        """For equal entries y approaches x, which then falls if it is 0. Otherwise a zero entry falls."""
        assert self.at
        sign, (x, y, _times) = self.numbers.sign, self.at
        if X in term and Y in term and not sign(x - y):
            x = x if sign(x) else self.numbers.falling()
            return {X: x, Y: x + self.numbers.falling()}
        return {v: self.numbers.falling() for v, entry in ((X, x), (Y, y)) if v in term and not sign(entry)}

    def _reductions(self, leaves: list[Node], whole: list[Node]) -> dict[Node, Value]:
        """Those that are 0 fall in turn: first those of both vectors, then those of x."""
        if any(u.op is Op.DEFINED and uses_vectors(u) for u in leaves):
            raise Unclear("The engines may take `defined` of a sum for that sum, which falls.")
        beside = [u for u in whole if u.op in REDUCTIONS]
        totals = [u for u in beside if u in leaves]
        # The engines follow the text, but split long sums, and know some sums again in another spelling.
        parts = [arg for u in whole if not self._is_whole(u) for arg in u.args if uses_vectors(arg)]
        is_ordered = totals == beside and len(parts) == len(set(parts))
        places = {u: place if is_ordered else 0 for place, u in enumerate(totals)}
        if totals and self._is_identical:
            return Reading.on_diagonal(self, places, beside)
        zeros = (u for u in totals if not self.numbers.is_true(self.value(u)))
        return self.in_turn({u: (not u.reads >= {"x", "y"}, "x" not in u.reads, places[u]) for u in zeros})

    @property
    def _is_identical(self) -> bool:
        return not any(self.numbers.sign(x - y) and self.numbers.sign(times) for x, y, times in self.pair)

    def in_turn(self, totals: Mapping[Node, Any]) -> dict[Node, Value]:
        """Each has its turn. Those that share one fall in every order, each order in a case of its own.

        The engines simplify them first. So they must differ, and depend on the vectors that they read.
        """

        @cache
        def probe(x: int, y: int) -> Reading:
            pair = [Position(*map(Ratio, run)) for run in ((x, y, 1), (1, 2, 1))]
            return Reading(self.numbers, self.letters, pair)

        def differ(values: Iterable[tuple[Value, Value]]) -> bool:
            return any(self.numbers.holds(Op.NE, p, q) and not (is_nan(p) and is_nan(q)) for p, q in values)

        def depends_on(name: str, u: Node) -> bool:
            moves = (((x, y), (k, y) if name == "x" else (x, k)) for x, y in _PROBES for k in (4, 0))
            return differ((probe(*old).value(u), probe(*new).value(u)) for old, new in moves)

        for u, v in combinations(totals, 2):
            is_other = u.op is not v.op or differ(
                (probe(*at).value(u), probe(*at).value(v)) for at in _PROBES
            )
            if not (
                is_other and all(depends_on(name, w) for w in (u, v) for name in "xy" if name in w.reads)
            ):
                raise Unclear("Which sum falls first depends on how it is spelt.")
        path: dict[Node, Value] = {}
        while rest := {u: turn for u, turn in totals.items() if u not in path}:
            last = self.numbers.any_of([u for u in rest if rest[u] == max(rest.values())])
            path[last] = self.numbers.falling()
        return path

    def _own_value(self, node: Node) -> Value:
        numbers, op = self.numbers, node.op
        if op is Op.NUMBER:
            return Ratio(node.value)
        if op is Op.PARAMETER:
            return self.letters[node]
        if node is N:
            return sum((position.times for position in self.pair), Ratio(0))
        if node in ENTRIES:
            return self._table[node]
        if self.at and node in (X, Y):
            return self.at.x if node is X else self.at.y
        is_apart = (self.at and node.reads and not node.is_vector) or (self.of_counts and uses_vectors(node))
        if is_apart and (other := self.read(uses_counts(node) and op not in REDUCTIONS)) is not self:
            return other.value(node)
        if op in REDUCTIONS:
            return self._reduced(node)
        if op in SCANS:
            return self._scanned(node)
        if op is Op.DEFINED:
            value = self.read(self.of_counts, self.at, limits=False).value(node.args[0])
            return self.value(node.args[1]) if is_nan(value) else value
        if op is Op.AT:
            return self._elsewhere(node)
        if op is Op.ADJUSTED:
            return self.read(of_counts=True).value(adjusted(node.args[0]))
        if op is Op.EXPECTED:
            return self._by_chance(node.args[0] if self.limits else Node(Op.DEFINED, node.args[0], NAN))
        if op not in (*TRUTHS, Op.SIGN, Op.PI, Op.INF, Op.NAN):
            raise Unclear(f"The checker cannot compute {op}.")
        args = list(map(self.value, node.args))
        if any(map(is_nan, args)):
            return nan
        if op in LOGIC:
            return Ratio((all if op is Op.AND else any)(map(numbers.is_true, args)) != (op is Op.NOT))
        return numbers.apply(op, *args)

    def _by_chance(self, formula: Node) -> Value:
        def on(counts: list[Ratio]) -> Value:
            pair = table_pair(dict(zip(ENTRIES, counts, strict=True)))
            return Reading(self.numbers, self.letters, pair).formula(formula)

        counts = [count for count in self._table.values() if isinstance(count, Ratio)]
        return mean(formula, counts, self.numbers, on) if counts else nan

    @cached_property
    def _table(self) -> dict[Node, Value]:
        """Only vectors of 0 and 1 have counts."""
        counts, sign = dict.fromkeys(ENTRIES, Ratio(0)), self.numbers.sign
        for x, y, times in self.pair:
            if (sign(x * (x - 1)) or sign(y * (y - 1))) and sign(times):
                return dict.fromkeys(ENTRIES, nan)
            counts[((D, C), (B, A))[sign(x) != 0][sign(y) != 0]] += times
        return dict(counts)

    def _reduced(self, node: Node) -> Value:
        numbers, shares = self.numbers, list[Value]()
        for position in self.pair:
            if node.op is Op.SUM or numbers.sign(position.times):
                term = self.read(at=position).value(node.args[0])
                if node.op is not Op.SUM or isinstance(term, Ratio):
                    shares.append(
                        term * position.times if node.op is Op.SUM and isinstance(term, Ratio) else term
                    )
                elif numbers.sign(position.times):
                    shares.append(term)
        if not shares and node.op is not Op.SUM:
            raise Unclear("Vectors without positions have no extreme.")
        return numbers.apply(REDUCTIONS[node.op], *shares)

    def _elsewhere(self, node: Node) -> Value:
        """`at` has no value if a new value is not finite, or is outside the domain of its formula."""
        numbers, (tree, changes) = self.numbers, taken_apart(node)
        if X in changes:
            times = self.read().value(changes.get(TIMES, ONE))
            present = [(self.read(at=u), u.times) for u in self.pair if numbers.sign(u.times)]
            runs = [
                (at.value(changes[X]), at.value(changes[Y]), numbers.apply(Op.MUL, times, n))
                for at, n in present
            ]
        else:  # The formula does not read a count that is left out.
            news = (changes.get(count, ONE) for count in ENTRIES)
            counts = (self.read(self.of_counts or uses_counts(new)).value(new) for new in news)
            runs = [
                (Ratio(x.value), Ratio(y.value), n)
                for (x, y), n in zip(ENTRIES.values(), counts, strict=True)
            ]
        if any(isinstance(u, float) for run in runs for u in run):
            return nan
        moved = Reading(numbers, self.letters, [Position(*run) for run in runs], self.limits)  # type: ignore[arg-type]
        needs = node.args[0].value.needs
        if not all(moved.is_within(need.domain) for need in needs) or (
            uses_counts(tree) and is_nan(moved._table[A])
        ):
            return nan
        return moved.formula(tree) if X not in changes or uses_counts(tree) else moved.read().value(tree)

    def is_within(self, domain: str) -> bool:
        """Whether the pair is of the data that an entry takes."""
        numbers, entries = (
            self.numbers,
            [u for run in self.pair for u in run[:2] if self.numbers.sign(run.times)],
        )
        if domain == "binary":
            return not is_nan(self._table[A])
        if domain != "real" and any(numbers.holds(Op.LT, u, Ratio(0)) for u in entries):
            return False
        totals = (self.read().value(Node(Op.SUM, v)) for v in (X, Y))
        if domain == "proportions" and any(numbers.holds(Op.NE, total, Ratio(1)) for total in totals):
            raise Unclear("A total that is not 1 may be near enough.")
        if domain == "counts" and any(u.factors for u in entries):
            raise Unclear("An entry is not known to be whole.")
        return domain != "counts" or not any(u.scale % 1 for u in entries)


def _factors(vector: Node, reads: frozenset[str]) -> list[Node]:
    """Those that read the same vectors as a divisor does: y, in x/sum(x)*y over sum(y)."""
    if vector.reads - {"n"} == reads:
        return [vector]
    factors = vector.args if vector.op is Op.MUL else vector.args[:1] if vector.op in (Op.DIV, Op.NEG) else ()
    return [found for factor in factors for found in _factors(factor, reads)]
