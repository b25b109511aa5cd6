"""The member of each catalogue family that looks like a formula, for all values of its parameters."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np
import sympy

from simdsl.analysis.assumptions import takes_domain
from simdsl.analysis.calculus.conditions import as_claims, satisfiable, shortest, symbols
from simdsl.analysis.calculus.discrimination import inside
from simdsl.analysis.calculus.transfer import as_transfer
from simdsl.analysis.rank_classes.coefficients import Values, solved
from simdsl.analysis.rank_classes.likeness import Likeness, likeness, sample_of, trial_values
from simdsl.analysis.rank_classes.member_fitting import MemberFit, Misses, tie_misses, value_misses
from simdsl.entries.library import Library
from simdsl.errors import FormulaError
from simdsl.ir.closures import inlined
from simdsl.ir.ops import COMPARISONS
from simdsl.ir.symbols import DIST, DOT, uses_counts
from simdsl.ir.sympy_form import NoValue, from_sympy
from simdsl.ir.tree import Node, parameter, parameters_of
from simdsl.language.entry import Entry
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula
from simdsl.measures.definition import written_out
from simdsl.proofs.common.setting import Setting, TooManyCases, conjuncts, foreign_part
from simdsl.proofs.falsify.sampler import Array
from simdsl.proofs.falsify.trials import admitted

_RELATIONS = {op.infix: op for op in COMPARISONS}


class Member(NamedTuple):
    formula: Formula
    relation: Likeness
    conditions: tuple[Node, ...]
    """What the entry's ranges ask of the formula's parameters, beyond what is assumed."""


@cache
def _read(text: str, library: Library) -> Formula | None:
    with suppress(FormulaError):
        formula = written_out(expand(text, library))
        if formula.tree.reads and not foreign_part([formula.tree]):
            return formula
    return None


@cache
def defaults(library: Library) -> dict[str, Formula]:
    """The entries that are measures as they stand."""
    formulas = ((name, _read(name, library)) for name in library)
    return {name: formula for name, formula in formulas if formula and not formula.free}


def sampled(tree: Node, setting: Setting, trial: Values) -> Array:
    """Its values on the screen's pairs, with nan where those break an assumption."""
    values = (sample := sample_of(setting.domain, trial)).column(tree)
    for condition in setting.pair_conditions:
        values = np.where(sample.where(condition), values, np.nan)
    return values


class MemberSearch:
    """A family is fitted at two nearby values of the formula's parameters, which show how its own follow."""

    def __init__(self, tree: Node, setting: Setting, library: Library) -> None:
        self._tree, self._setting, self._library = tree, setting, library
        self._misses = cache(self._misses_at)

    def __call__(self, entry: Entry, *, ranks: bool, takes_vectors: bool) -> Member | None:
        """One that is equal, or with `ranks` one that ranks alike or oppositely."""
        leading = [self._core] if entry.kind == "transfer" else []
        fresh = (u for place in count() if (u := f"u{place}") not in parameters_of(self._tree))
        unknowns = dict(zip(map(parameter, fresh), entry.parameters[len(leading) :], strict=False))
        if not (unknowns and all(leading)) or (leading and ranks):
            return None
        family = self._member(entry, [*leading, *unknowns])
        if not (family and takes_domain(family, self._setting.domain)):
            return None
        if not (takes_vectors or uses_counts(family.tree)):
            return None
        floors = {node: 0 if declared.range else -inf for node, declared in unknowns.items()}
        own = Setting(self._setting.domain, positive=tuple(u.value for u in floors if floors[u] == 0))
        for trials in self._trials:
            with suppress(NoValue, TooManyCases):
                fits = list(self._fits(family.tree, floors, trials, ranks))
                if fits:
                    smooth = inside(self._tree, self._setting) if uses_counts(family.tree) else self._tree
                    values = solved(family.tree, own, fits, smooth, self._setting, trials[: len(fits)])
                    member = self._member(entry, [*leading, *(values.get(u, 1) for u in unknowns)])
                    return self._screened(member, entry, trials) if member else None
        return None

    def _member(self, entry: Entry, arguments: Sequence[object]) -> Formula | None:
        return _read(f"{entry.name}({', '.join(map(str, arguments))})", self._library)

    @cached_property
    def _core(self) -> str:
        """The name of the measure that the formula transforms, if it has one."""
        if not (transfer := as_transfer(inlined(self._tree))) or transfer.tree is transfer.variable:
            return ""
        names = (name for name, formula in defaults(self._library).items() if formula.tree is transfer.core)
        return str(transfer.core) if transfer.core in (DIST, DOT) else next(names, "")

    @cached_property
    def _trials(self) -> list[list[Values]]:
        """Small values and large ones, as a family's ranges may take only either; each with a neighbour."""
        if not (small := trial_values(self._tree, self._setting)):
            return [[small]]
        large = {node.value: Fraction(7 * value) for node, value in small.items()}
        starts = [small, *({u: 7 * small[u] for u in small} for _ in admitted(self._setting, [large]))]
        return [[u, {node: u[node] * 1.0137 ** (k + 1) ** 0.7 for k, node in enumerate(u)}] for u in starts]

    def _misses_at(self, values: tuple[tuple[Node, float], ...], ranks: bool) -> Misses | None:
        trial = dict(values)
        column = sample_of(self._setting.domain, trial), sampled(self._tree, self._setting, trial)
        return tie_misses(*column, self._tree, trial) if ranks else value_misses(*column)

    def _fits(
        self, family: Node, floors: dict[Node, float], trials: Sequence[Values], ranks: bool
    ) -> Iterator[Values]:
        values = moving = None
        for trial in trials:
            if not (misses := self._misses(tuple(trial.items()), ranks)):
                return
            fit = MemberFit(family, floors, misses)
            if values is None or moving is None:
                values, moving = fit.determined() or (None, None)
            else:
                values = fit(values, moving)
            if values is None:
                return
            yield dict(zip(floors, values.tolist(), strict=True))

    def _screened(self, member: Formula, entry: Entry, trials: Sequence[Values]) -> Member | None:
        setting, default = self._setting, defaults(self._library).get(entry.name)
        # An assumption such as u + v == 1 holds at the first trial alone.
        kept = trials[:1] if setting.conditions else trials
        relation, *others = {
            likeness(sampled(self._tree, setting, u), sample_of(setting.domain, u).column(member.tree))
            for u in kept
        }
        if others or not relation or (default and default.tree is member.tree):
            return None
        return Member(member, relation, tuple(dict.fromkeys(_open_conditions(member, setting))))


def _open_conditions(member: Formula, setting: Setting) -> Iterator[Node]:
    """Those of its ranges that the setting does not imply, each as one comparison if it can be."""
    leaves = symbols(setting)
    given = as_claims(setting.conditions, leaves)
    names = {sympy.Symbol(name): parameter(name) for name in member.free}
    for condition in (part for whole in member.ranges for part in conjuncts(whole)):
        for claim in as_claims([condition], leaves):
            if satisfiable([~claim], given) is not False:
                brief = shortest(claim, given)
                sides = (from_sympy(side, names) for side in brief.args)
                yield Node(_RELATIONS[brief.rel_op], *sides) if brief.is_Relational else condition
