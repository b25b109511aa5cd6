"""Which entries are worth a proof. Floats only choose the candidates, and decide nothing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from simdsl.checker.example import CELLS
from simdsl.checker.setting import DOMAINS, Setting, foreign_part, free_parameters
from simdsl.entries.library import Library
from simdsl.errors import FormulaError
from simdsl.ir.tree import PI, Node, number, parameter, parameters_of, uses_counts
from simdsl.language.entry import Domain, Entry
from simdsl.language.expansion import expand
from simdsl.language.formula import Formula
from simdsl.proofs.falsify.sampler import Array, Sample, close
from simdsl.proofs.falsify.trial_parameters import Assignment, admitted, assignments

Relation = Literal["equal", "equivalent", "reversed"]

_ROWS = 400
_LEAST_ROWS = 20
_FIT_STEPS = 30


class Candidate(NamedTuple):
    name: str
    tree: Node
    relation: Relation
    domain: Domain
    is_narrowed: bool
    """Whether one of the two also takes data outside that domain."""
    kind: str | None
    narrower: frozenset[str]


def candidates(tree: Node, setting: Setting, library: Library, *, any_domain: bool) -> list[Candidate]:
    """With `any_domain`, an entry that fails on the setting's domain is tried on the narrower ones."""
    trial = _trial_values(tree, setting)
    domains = DOMAINS[: DOMAINS.index(setting.domain) + 1][::-1] if any_domain else (setting.domain,)
    found: dict[str, Candidate] = {}
    for domain in domains:
        sample = _sample(domain, trial)
        own = sample.column(tree)
        for condition in setting.pair_conditions:
            own = np.where(sample.where(condition), own, np.nan)
        for name, formula in (*_instances(library).items(), *_fitted(tree, own, domain, trial, library)):
            is_binary = uses_counts(formula.tree)
            needs = [DOMAINS.index(own) for own in formula.domains] + [0] * is_binary
            if name in found or DOMAINS.index(domain) > min(needs, default=len(DOMAINS)):
                continue
            if domain == "binary" and "proportions" in formula.narrower:
                continue
            relation = _relation(own, sample.column(formula.tree))
            if not relation and "proportions" in formula.narrower and not setting.pair_conditions:
                # Such an entry may be written in a form that has the textbook's values only there.
                within = sample.within(formula.narrower)
                relation = (
                    "equal" if _relation(*map(within.column, (tree, formula.tree))) == "equal" else None
                )
            # On 0/1 data dozens of numeric entries rank alike, so only twins cross that border unasked.
            crosses = any_domain and domain == "binary" and not (is_binary and uses_counts(tree))
            if relation and (not crosses or (relation == "equal" and is_binary != uses_counts(tree))):
                is_narrowed = domain != setting.domain or (uses_counts(tree) and not is_binary)
                kind = library[name.partition("(")[0]].kind
                narrower = formula.narrower - setting.narrower
                is_narrowed |= bool(narrower)
                found[name] = Candidate(name, formula.tree, relation, domain, is_narrowed, kind, narrower)
    return sorted(found.values(), key=lambda candidate: candidate.relation != "equal")


def alike(tree: Node, others: Sequence[Node], setting: Setting, *, fixed_x: bool = False) -> list[Node]:
    """Those of the others that rank a sample of pairs as the tree does, or oppositely."""
    trial = _trial_values(tree, setting)
    samples = [_sample(setting.domain, trial)]
    if fixed_x:
        samples = [Sample(*_pairs_with_one_x(ones), trial) for ones in (23, 71)]
    return [
        other for other in others if all(_relation(own.column(tree), own.column(other)) for own in samples)
    ]


def _trial_values(tree: Node, setting: Setting) -> dict[Node, float]:
    """Values for the free parameters that bear no relation to each other, if the setting admits them."""
    names = sorted({*setting.positive, *free_parameters([tree, *setting.conditions])})
    odd: list[Assignment] = [
        {name: scale * Fraction(37 + 12 * i**2, 101) for i, name in enumerate(names)} for scale in (1, 5)
    ]
    values = [*admitted(setting, odd), *assignments(setting, tree)[::-1], odd[0]][0] if names else {}
    return {parameter(name): float(value) for name, value in values.items()}


@cache
def _pairs(domain: Domain) -> tuple[Array, Array, Array]:
    """Pairs of one length, in general position."""
    random = np.random.default_rng(0)
    if domain == "binary":
        x, y = np.transpose(list(CELLS.values()))[:, None].astype(float)
        return x, y, 1.0 + random.multinomial(96, random.dirichlet([0.7] * 4, _ROWS))
    x, y = random.uniform(-1 if domain == "real" else 0, 1, (2, _ROWS, 4)) * random.uniform(
        0.2, 2, (_ROWS, 1)
    )
    return x, y, np.ones_like(x)


@cache
def _pairs_with_one_x(ones: int) -> tuple[Array, Array, Array]:
    x, y, _ = _pairs("binary")
    a, c = np.random.default_rng(0).integers(1, [[ones], [100 - ones]], (2, _ROWS))
    return x, y, np.transpose([a, ones - a, c, 100 - ones - c]).astype(float)


def _sample(domain: Domain, values: Mapping[Node, float]) -> Sample:
    return Sample(*_pairs(domain), values)


def _relation(own: Array, other: Array) -> Relation | None:
    both = np.isfinite(own) & np.isfinite(other)
    if both.sum() < max(_LEAST_ROWS, np.isfinite(own).sum()):
        return None
    order = np.argsort(own[both])
    u, v = own[both][order], other[both][order]
    if np.allclose(u, v, rtol=1e-9, atol=1e-13):
        return "equal"
    ties, other_ties = close(u[1:], u[:-1]), close(v[1:], v[:-1])
    # A formula that saturates ties at its ends, where the other need not.
    inside = ~(close(u[1:], u[-1]) | close(u[1:], u[0]) | np.isclose(u[1:], 0, atol=1e-12))
    if (ties != other_ties)[inside].mean() > 0.1 if inside.any() else (ties != other_ties).any():
        return None
    moves = set(np.sign(np.diff(v))[~ties & ~other_ties].tolist())
    return "equivalent" if moves == {1} else "reversed" if moves == {-1} else None


def _read(text: str, library: Library) -> Formula | None:
    with suppress(FormulaError):
        formula = expand(text, library)
        if formula.tree.reads and not foreign_part([formula.tree]):
            return formula
    return None


@cache
def _instances(library: Library) -> dict[str, Formula]:
    formulas = ((name, _read(name, library)) for name in library)
    return {name: formula for name, formula in formulas if formula and not formula.free}


def _fitted(
    tree: Node, own: Array, domain: Domain, trial: Mapping[Node, float], library: Library
) -> Iterator[tuple[str, Formula]]:
    """Members of families, with the parameters that give the same values."""
    for entry in (entry for entry in library.values() if entry.parameters):
        unknowns = [parameter(f"u{place}") for place in range(len(entry.parameters))]
        family = _read(_call(entry, unknowns), library)
        if family and uses_counts(family.tree) == uses_counts(tree):
            values = [_recognised(value, trial) for value in _fit(family.tree, unknowns, own, domain)]
            member = _read(_call(entry, values), library) if values else None
            default = _instances(library).get(entry.name)
            # A member that lacks a free parameter was fitted to its trial value.
            is_general = member and set(parameters_of(tree)) <= member.free.keys()
            if member and is_general and not (default and default.tree is member.tree):
                yield member.text, member


def _call(entry: Entry, arguments: list[Node]) -> str:
    return f"{entry.name}({', '.join(map(str, arguments))})"


def _fit(family: Node, unknowns: list[Node], target: Array, domain: Domain) -> list[float]:
    """Gauss-Newton steps to values of at least 0, halved until they help. Nothing if no values fit."""
    rows = np.isfinite(target)

    def misses(values: Array) -> Array:
        found = _sample(domain, dict(zip(unknowns, values, strict=True))).column(family)
        return np.asarray(
            np.nan_to_num(np.arcsinh(found[rows]) - np.arcsinh(target[rows]), nan=1e3).clip(-1e3, 1e3)
        )

    values = np.ones(len(unknowns))
    for _ in range(_FIT_STEPS if rows.sum() >= _LEAST_ROWS else 0):
        size = np.linalg.norm(miss := misses(values))
        if size < 1e-11:
            return list(values)
        slopes = np.transpose([misses(values + 1e-7 * unit) - miss for unit in np.eye(len(values))]) / 1e-7
        step = np.linalg.lstsq(slopes, miss)[0]
        trials = (np.maximum(values - step / 2**halvings, 0) for halvings in range(8))
        if (
            better := next((own for own in trials if np.linalg.norm(misses(own)) < 0.99 * size), None)
        ) is None:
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
