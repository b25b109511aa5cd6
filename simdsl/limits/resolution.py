"""A formula with its indeterminate forms written out, so that plain arithmetic gives its value.

In the resolved tree, nan and inf behave as in IEEE 754: `u != u` tests whether u is undefined, and
other comparisons with nan are false. `min` and `max` pass nan on.
"""

from collections.abc import Mapping
from functools import cache, lru_cache, partial

from simdsl.ir.cell_sums import on_counts
from simdsl.ir.closures import changed, opened, taken_apart
from simdsl.ir.constants import approximate
from simdsl.ir.dialects import Dialect
from simdsl.ir.facts import ANY, NONNEGATIVE, Facts
from simdsl.ir.logic import outside_reductions, unknown_number
from simdsl.ir.ops import REDUCTIONS, SCANS, TRUTHS, Op
from simdsl.ir.rewriter import Rules, U, V
from simdsl.ir.simplify import TOTAL, build, simplify
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import (
    IDENTICAL,
    INF,
    NAN,
    ONE,
    ZERO,
    B,
    C,
    N,
    X,
    uses_counts,
    uses_vectors,
)
from simdsl.ir.tree import Node, Operation, has_own_value, number, parameters_of, substitute, walk
from simdsl.limits.approach import MOST_ATOMS, holds_infinity, is_atom
from simdsl.limits.cases import Budget, defer, has_deferred
from simdsl.limits.inadmissible import inadmissible
from simdsl.limits.limit_order import (
    LARGEST_OF_X,
    Falling,
    count_forms,
    part_forms,
    reduction_forms,
    term_forms,
)
from simdsl.limits.singular import Singularity, singularity

AHEAD = 4000
"""Series steps spent before the first value, so that a short formula's kernel holds all its limits."""
THOROUGH = 40_000
"""The same for exports and provers, which need every case and have no data to defer any to."""

T = unknown_number("t")
"""The variable of a path. It falls to 0 from above."""

_MOST_NESTING = 3
"""With more divisions or logarithms inside one another, one step can take seconds, so none is taken ahead."""


def resolve(tree: Node, facts: Facts, *, counts: bool = False, effort: int = AHEAD) -> Node:
    """With `counts`, or if it reads any, the result is over a, b, c, d and n alone."""
    resolver = _Resolver(facts, Budget(effort), limits=True)
    of_counts = uses_counts(tree) or not uses_vectors(tree)
    resolved = _with_real_powers(resolver.resolved(tree, of_counts), facts)
    if of_counts or counts:
        resolved = substitute(resolved, {TOTAL: N}) if of_counts else on_counts(resolved, facts)
    return Dialect.RESOLVED.verified(resolved)


def has_forms(tree: Node, facts: Facts) -> bool:
    """Whether it can meet an indeterminate form."""
    return any(node.op is Op.RARE for node in walk(resolve(tree, facts)))


def limit(tree: Node, path: Mapping[Node, Node], facts: Facts) -> Node:
    """Where the tree tends as T falls to 0, with these trees in T for its leaves. It is nan if not found.

    As in the rule for 0/0, a comparison keeps the value that it has at T = 0.
    """
    resolver = _Resolver(facts.given({T: NONNEGATIVE}), Budget(THOROUGH), limits=True)
    written = resolver.written(substitute(tree, path), False)
    found = _UNHOLD.rewrite(Falling(resolver.facts, resolver.budget, [T])(written))
    return NAN if has_deferred(found) else _with_real_powers(simplify(found, facts), facts)


def _with_real_powers(tree: Node, facts: Facts) -> Node:
    return _REAL_POWERS.rewrite(tree, facts=Facts(facts.known, overflow=False))


def _real_power(node: Node, u: Node, v: Node, facts: Facts) -> Node | None:
    """IEEE 754 takes (-inf)^1.5 for inf. Here it has no value, like that power of any negative number."""
    if not (facts(u).may_be_infinite and -1 in facts(u).signs):
        return None
    fails = Node(Op.EQ, u, -INF)
    if (exponent := approximate(v)) is None:
        probe = number(-1) ** v  # It has a value only for a whole exponent.
        fails = Node(Op.AND, fails, Node(Op.NE, probe, probe))
    return Node(Op.IF, fails, NAN, node) if exponent is None or exponent % 1 > 0 else None


_REAL_POWERS = Rules((U**V, _real_power))
_UNHOLD = Rules((Op.HELD, lambda node: node.args[0]))


@lru_cache(maxsize=512)
def resolve_plainly(tree: Node, effort: int) -> Node:
    """With nothing known of the data."""
    make_room_for(2 * tree.depth)
    return resolve(tree, Facts(), effort=effort)


class _Resolver:
    def __init__(self, facts: Facts, budget: Budget, *, limits: bool) -> None:
        self.facts, self.budget, self.limits = facts, budget, limits
        self._reductions: dict[Node, Node] = {}
        self._closures: dict[Node, Node] = {}
        self.written = cache(self._write)
        self.resolved = cache(self._resolve)

    def _resolve(self, tree: Node, of_counts: bool) -> Node:
        if self.limits and not of_counts and (apart := self._term_by_term(tree)):
            return apart
        written = self.written(tree, of_counts)
        singular, nesting = Singularity(self.facts)(written)
        if singular is not ZERO:
            entered = self._entered(written, of_counts)
            forms = self._forms(tree, entered, singular, nesting, of_counts) if self.limits else NAN
            written = Node(Op.RARE, singular, forms, written)
        return simplify(_UNHOLD.rewrite(written), self.facts)

    def _term_by_term(self, tree: Node) -> Node | None:
        """A long sum, whose terms take their limits each by itself unless they give inf - inf."""
        if tree.is_vector or sum(node.op in REDUCTIONS for node in outside_reductions(tree)) <= MOST_ATOMS:
            return None
        varying = [arg for arg in tree.args if arg.op is not Op.NUMBER or arg is ZERO]
        is_multiple = len(varying) == 1 if tree.op is Op.MUL else varying == [tree.args[0]]
        if not (tree.op in (Op.ADD, Op.NEG) or (tree.op in (Op.MUL, Op.DIV) and is_multiple)):
            return None
        parts = [self.resolved(arg, False) for arg in tree.args]
        total, unbounded = self._build(tree.op, *parts), list(filter(holds_infinity, parts))
        if len(unbounded) < 2:
            return total
        ends = (
            self._build(Op.OR, ZERO, *(self._build(Op.EQ, u, end) for u in unbounded)) for end in (INF, -INF)
        )
        whole = simplify(self._forms_later(tree, self.written(tree, False), ONE, False), self.facts)
        return self._build(Op.RARE, self._build(Op.AND, *ends), whole, total)

    def _forms(self, tree: Node, written: Node, singular: Node, nesting: int, of_counts: bool) -> Node:
        if self.budget.steps > AHEAD or nesting <= _MOST_NESTING:
            return self._forms_within(self.budget, tree, written, singular, of_counts)
        tests = (B, C) if of_counts else () if written.is_vector else (IDENTICAL, LARGEST_OF_X, N)
        later = partial(self._forms_later, tree, written, singular, of_counts)
        return defer(later, _UNHOLD.rewrite(written), tests)

    def _forms_later(self, tree: Node, written: Node, singular: Node, of_counts: bool) -> Node:
        """With every case that takes a series deferred."""
        return _UNHOLD.rewrite(self._forms_within(Budget(0), tree, written, singular, of_counts))

    def _forms_within(
        self, budget: Budget, tree: Node, written: Node, singular: Node, of_counts: bool
    ) -> Node:
        if written.is_vector:
            return term_forms(written, singular, self.facts, budget)
        if any(node.op is Op.PART for node in walk(written)):
            return part_forms(written, self.facts, budget)
        if of_counts:
            return count_forms(written, singular, self.facts, budget)
        atoms = [node for node in walk(written, stop=is_atom) if node in self._reductions]
        # What simplifying drops depends on the facts, so the order is that of the text.
        mentions = [self.written(u, False) for u in walk(tree, has_own_value) if u.op in REDUCTIONS]
        atoms = sorted(atoms, key=mentions.index) if set(atoms) <= set(mentions) else atoms
        # A parameter's value decides when and how fast its reduction falls, and from which side.
        if any(map(parameters_of, atoms)) and (len(atoms) > 1 or -1 in self.facts(atoms[0]).signs):
            return NAN
        return reduction_forms(written, {atom: self._reductions[atom] for atom in atoms}, self.facts, budget)

    def _write(self, node: Node, of_counts: bool) -> Node:
        """The tree as written, in which the parts that take their own values are resolved and held."""
        if of_counts and uses_vectors(node) and not node.is_vector:
            if not uses_counts(node) or node.op in REDUCTIONS:
                return on_counts(self.resolved(node, False), self.facts)
        elif of_counts and node is N:
            return TOTAL
        if not node.args:
            return node
        if node.op in REDUCTIONS:
            held = self._hold(Node(node.op, self.resolved(node.args[0], False)))
            self._reductions[held] = node
            return held
        if node.op in SCANS:
            return self._hold(self._build(node.op, self.resolved(node.args[0], False)))
        if node.op is Op.MEAN:
            return self._hold(node.with_args(*(self.resolved(arg, of_counts) for arg in node.args)))
        if node.op is Op.AT:
            held = self._hold(self._own_value(node, of_counts))
            self._closures[held] = node
            return held
        if node.op is Op.DEFINED:
            inner = self if not self.limits else _Resolver(self.facts, self.budget, limits=False)
            value, fill = inner.resolved(node.args[0], of_counts), self.resolved(node.args[1], of_counts)
            return self._hold(
                value if fill is NAN else self._build(Op.IF, self._undefined(value), fill, value)
            )
        if node.op in TRUTHS | {Op.SIGN}:
            operands = [self.resolved(arg, of_counts) for arg in node.args]
            undefined = self._build(Op.OR, ZERO, *map(self._undefined, operands))
            return self._hold(self._build(Op.IF, undefined, NAN, self._build(node.op, *operands)))
        if node.op is Op.IF:
            condition = self.resolved(node.args[0], of_counts)
            arms = (self._part(node, arm, of_counts) for arm in node.args[1:])
            # A sum falls in a limit, but keeps its value as a condition.
            test = self._build(Op.NE, condition, ZERO) if condition.op in REDUCTIONS else condition
            chosen = self._build(Op.IF, self._hold(test), *arms)
            return self._build(Op.IF, self._hold(self._undefined(condition)), NAN, chosen)
        args = [self._part(node, arg, of_counts) for arg in node.args]
        if node.op is Op.DIV and node.is_vector and args[1].op is Op.HELD and not args[1].is_vector:
            args[1] = self._fixed_divisor(node.args[0], args[1].args[0])
        if node.op is Op.POW and args[1] is ZERO and not self.limits:
            return Node(Op.POW, *args)  # Folding it to 1 would hide 0^0.
        return self._build(node.op, *args)

    def _own_value(self, node: Node, of_counts: bool) -> Node:
        """For `at`: S and the new values are each resolved alone, and only then put together."""
        tree, changes = taken_apart(node)
        if of_counts and X in changes:
            return on_counts(self._own_value(node, False), self.facts)
        news = {
            old: self.resolved(new, of_counts or (uses_counts(new) and not new.is_vector))
            for old, new in changes.items()
        }
        known = {u: signs for u, signs in self.facts.known.items() if u.op is Op.PARAMETER}
        known |= {old: ANY for old, new in news.items() if -1 in self.facts(new).signs}
        inner = _Resolver(Facts(known, overflow=self.facts.overflow), self.budget, limits=self.limits)
        make_room_for(2 * (tree.depth + node.depth))
        value = changed(inner.resolved(tree, X not in changes or uses_counts(tree)), news)
        fails = inadmissible(node, news, self.facts)
        return simplify(Node(Op.IF, fails, NAN, value), self.facts)

    def _entered(self, written: Node, of_counts: bool) -> Node:
        """A limit enters `at` where its S has a value as written. Elsewhere that value is a constant."""
        if not (self._closures and self.limits) or written.is_vector:
            return written
        if written.op in (Op.ADD, Op.NEG):  # A sum has no 0/0 of its own.
            return written.with_args(*(self._entered(term, of_counts) for term in written.args))
        if singularity(written, self.facts) is ZERO:
            return written
        plainly, open_ones = _Resolver(self.facts, self.budget, limits=False), {}
        for held in [atom for atom in walk(written, stop=is_atom) if atom in self._closures]:
            node = self._closures[held]
            lacks = self._hold(self._undefined(plainly.resolved(node, of_counts)))
            open_ones[held] = self._build(Op.IF, lacks, held, self.written(opened(node), of_counts))
        return substitute(written, open_ones, stop=is_atom)

    def _part(self, whole: Node, part: Node, of_counts: bool) -> Node:
        """Within a term, what is the same for every entry has its own value."""
        if whole.is_vector and not part.is_vector and part.reads:
            return self._hold(self.resolved(part, uses_counts(part)))
        return self.written(part, of_counts)

    def _fixed_divisor(self, vector: Node, divisor: Node) -> Node:
        """A divisor that all entries share takes no limit at 0. But a zero vector over its norm is 0."""
        instead = NAN
        for factor in _own_factors(vector, divisor.reads) if self.limits else ():
            largest = Node(Op.MAXIMUM, Node(Op.ABS, self.resolved(factor, False)))
            instead = Node(Op.IF, Node(Op.EQ, largest, ZERO), ONE, instead)
        return self._hold(self._build(Op.IF, self._build(Op.EQ, divisor, ZERO), instead, divisor))

    def _undefined(self, value: Node) -> Node:
        return self._build(Op.NE, value, value)

    def _hold(self, resolved: Node) -> Node:
        return self._build(Op.HELD, resolved)

    def _build(self, op: Operation, *args: Node) -> Node:
        return build(op, *args, facts=self.facts)


def _own_factors(vector: Node, reads: frozenset[str]) -> list[Node]:
    """The factors that read the same vectors as a divisor does: y, in x/sum(x)*y over sum(y)."""
    if vector.reads - {"n"} == reads - {"n"}:
        return [vector]
    factors = vector.args if vector.op is Op.MUL else vector.args[:1] if vector.op in (Op.DIV, Op.NEG) else ()
    return [found for factor in factors for found in _own_factors(factor, reads)]
