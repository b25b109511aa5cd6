"""The entries that look like a formula on the screen, and so are worth a proof."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from simdsl.analysis.assumptions import takes_domain
from simdsl.analysis.rank_classes.likeness import LEAST_PAIRS, Likeness, likeness, sample_of, trial_values
from simdsl.checker.setting import DOMAINS, Setting, foreign_part
from simdsl.entries.library import Library
from simdsl.errors import FormulaError
from simdsl.ir.symbols import PI, uses_counts
from simdsl.ir.tree import Node, number, parameter, parameters_of
from simdsl.language.entry import Domain, Entry
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula
from simdsl.proofs.falsify.sampler import Array

_FIT_STEPS = 30


@dataclass(frozen=True)
class Lookalike:
    name: str
    """A formula: the entry, with values for its parameters if it needs them."""
    entry: Entry
    tree: Node
    relation: Likeness
    domain: Domain
    is_narrowed: bool
    """Whether one of the two also takes data outside that domain."""
    narrower: frozenset[str]
    """What only the entry asks of the rows."""


def lookalikes(tree: Node, setting: Setting, library: Library, *, any_domain: bool) -> list[Lookalike]:
    """With `any_domain`, an entry that fails on the setting's domain is tried on the narrower ones."""
    trial, on_counts = trial_values(tree, setting), uses_counts(tree)
    domains = DOMAINS[: DOMAINS.index(setting.domain) + 1][::-1] if any_domain else (setting.domain,)
    found: dict[str, Lookalike] = {}
    for domain in domains:
        sample = sample_of(domain, trial)
        values = sample.column(tree)
        for condition in setting.pair_conditions:
            values = np.where(sample.where(condition), values, np.nan)
        for entry, formula in (*_defaults(library).items(), *_members(tree, values, domain, trial, library)):
            if formula.text in found or not takes_domain(formula, domain):
                continue
            relation = likeness(values, sample.column(formula.tree))
            if not relation and "proportions" in formula.narrower and not setting.pair_conditions:
                # Such an entry may be written in a form that has the textbook's values only there.
                within = sample.within(formula.narrower)
                relation = "equal" if likeness(*map(within.column, (tree, formula.tree))) == "equal" else None
            # On 0/1 data dozens of numeric entries rank alike. Unless that domain is asked for, a match there
            # is between two count formulas, or an equality of a count formula and a numeric one.
            is_binary = uses_counts(formula.tree)
            crosses = any_domain and domain == "binary" and not (is_binary and on_counts)
            if relation and (not crosses or (relation == "equal" and is_binary != on_counts)):
                narrower = formula.narrower - setting.narrower
                is_narrowed = domain != setting.domain or (on_counts and not is_binary) or bool(narrower)
                found[formula.text] = Lookalike(
                    formula.text, library[entry], formula.tree, relation, domain, is_narrowed, narrower
                )
    return sorted(found.values(), key=lambda lookalike: lookalike.relation != "equal")


def _read(text: str, library: Library) -> Formula | None:
    with suppress(FormulaError):
        formula = expand(text, library)
        if formula.tree.reads and not foreign_part([formula.tree]):
            return formula
    return None


@cache
def _defaults(library: Library) -> dict[str, Formula]:
    formulas = ((name, _read(name, library)) for name in library)
    return {name: formula for name, formula in formulas if formula and not formula.free}


def _members(
    tree: Node, target: Array, domain: Domain, trial: Mapping[Node, float], library: Library
) -> Iterator[tuple[str, Formula]]:
    """Each entry whose parameters can be fitted to the target values: its name, and that formula."""
    for entry in (entry for entry in library.values() if entry.parameters):
        unknowns = [parameter(f"u{place}") for place in range(len(entry.parameters))]
        family = _member(entry, unknowns, library)
        if family and uses_counts(family.tree) == uses_counts(tree):
            values = [_recognised(value, trial) for value in _fit(family.tree, unknowns, target, domain)]
            member = _member(entry, values, library) if values else None
            default = _defaults(library).get(entry.name)
            # A member that lacks a free parameter was fitted to its trial value.
            is_general = member and set(parameters_of(tree)) <= member.free.keys()
            if member and is_general and not (default and default.tree is member.tree):
                yield entry.name, member


def _member(entry: Entry, arguments: list[Node], library: Library) -> Formula | None:
    return _read(f"{entry.name}({', '.join(map(str, arguments))})", library)


def _fit(family: Node, unknowns: list[Node], target: Array, domain: Domain) -> list[float]:
    """Damped Gauss-Newton, projected on values of at least 0. Nothing if the residuals do not vanish.

    SciPy's least_squares would cost each worker more to import than all these fits take.
    """
    rows = np.isfinite(target)

    def misses(values: Array) -> Array:
        found = sample_of(domain, dict(zip(unknowns, values, strict=True))).column(family)
        return np.asarray(
            np.nan_to_num(np.arcsinh(found[rows]) - np.arcsinh(target[rows]), nan=1e3).clip(-1e3, 1e3)
        )

    values = np.ones(len(unknowns))
    for _ in range(_FIT_STEPS if rows.sum() >= LEAST_PAIRS else 0):
        size = np.linalg.norm(miss := misses(values))
        if size < 1e-11:
            return list(values)
        slopes = np.transpose([misses(values + 1e-7 * unit) - miss for unit in np.eye(len(values))]) / 1e-7
        step = np.linalg.lstsq(slopes, miss)[0]
        trials = (np.maximum(values - step / 2**halvings, 0) for halvings in range(8))
        better = next((trial for trial in trials if np.linalg.norm(misses(trial)) < 0.99 * size), None)
        if better is None:
            break
        values = better
    return []


def _recognised(value: float, trial: Mapping[Node, float]) -> Node:
    """A free parameter, a simple multiple of pi, or a fraction."""
    for node, given in trial.items():
        if np.isclose(value, given, rtol=1e-7):
            return node
    turns = Fraction(value / np.pi).limit_denominator(12)
    if turns and np.isclose(value, np.pi * turns, rtol=1e-8):
        return (PI if turns.numerator == 1 else number(turns.numerator) * PI) / turns.denominator
    return number(Fraction(value).limit_denominator(10_000))
