"""The entries that look like a formula on the screen, and so are worth a proof."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from simdsl.analysis.assumptions import takes_domain
from simdsl.analysis.rank_classes.likeness import Likeness, likeness, sample_of, trial_values
from simdsl.analysis.rank_classes.members import Member, MemberSearch, defaults, sampled
from simdsl.entries.library import Library
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain, Entry
from simdsl.proofs.common.setting import DOMAINS, Setting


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
    conditions: tuple[Node, ...] = field(default=(), kw_only=True)
    """What only the entry asks of the free parameters."""


def lookalikes(tree: Node, setting: Setting, library: Library, *, any_domain: bool) -> list[Lookalike]:
    """With `any_domain`, an entry that fails on the setting's domain is tried on the narrower ones."""
    on_counts = uses_counts(tree)
    domains = DOMAINS[: DOMAINS.index(setting.domain) + 1][::-1] if any_domain else (setting.domain,)
    found: dict[str, Lookalike] = {}

    def note(entry: Entry, member: Member, domain: Domain) -> None:
        formula, relation, conditions = member
        # On 0/1 data dozens of numeric entries rank alike. Unless that domain is asked for, a match there
        # is between two count formulas, or an equality of a count formula and a numeric one.
        is_binary = uses_counts(formula.tree)
        crosses = any_domain and domain == "binary" and not (is_binary and on_counts)
        if not crosses or (relation == "equal" and is_binary != on_counts):
            narrower = formula.narrower - setting.narrower
            is_narrowed = domain != setting.domain or (on_counts and not is_binary) or bool(narrower)
            parts = formula.tree, relation, domain, is_narrowed, narrower
            found.setdefault(formula.text, Lookalike(formula.text, entry, *parts, conditions=conditions))

    placed, has_class = set(), False
    for domain in domains:
        scope, before = replace(setting, domain=domain), len(found)
        for name, member in _as_they_stand(tree, scope, library):
            note(library[name], member, domain)
        # Where a plain entry names the formula's class, the families that pass through it add nothing.
        has_class = has_class or len(found) > before
        search, is_fallback = MemberSearch(tree, scope, library), any_domain and domain == "binary"
        takes_vectors = not (on_counts or is_fallback)
        for ranks in (False,) if has_class or (is_fallback and not on_counts) else (False, True):
            for entry in (entry for entry in library.values() if entry.name not in placed):
                if fitted := search(entry, ranks=ranks, takes_vectors=takes_vectors):
                    placed.add(entry.name)
                    note(entry, fitted, domain)
    return sorted(found.values(), key=lambda lookalike: lookalike.relation != "equal")


def _as_they_stand(tree: Node, setting: Setting, library: Library) -> Iterator[tuple[str, Member]]:
    trial = trial_values(tree, setting)
    sample, values = sample_of(setting.domain, trial), sampled(tree, setting, trial)
    for name, formula in defaults(library).items():
        if not takes_domain(formula, setting.domain):
            continue
        relation = likeness(values, sample.column(formula.tree))
        if not relation and "proportions" in formula.narrower and not setting.pair_conditions:
            # Such an entry may be written in a form that has the textbook's values only there.
            within = sample.within(formula.narrower)
            relation = "equal" if likeness(*map(within.column, (tree, formula.tree))) == "equal" else None
        if relation:
            yield name, Member(formula, relation, ())
