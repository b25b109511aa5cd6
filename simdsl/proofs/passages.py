"""Which answers about the formula inside some views are answers about the data.

Most views map each row to another row. What holds for all rows then holds for their images. A counterexample
carries back only if its vectors are fixed points of the views.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from simdsl.ir.closures import inlined, table_of
from simdsl.ir.degrees import degree
from simdsl.ir.logic import le, reductions_in
from simdsl.ir.ops import Op
from simdsl.ir.symbols import COUNTS, N, X, Y, swapped, uses_counts, uses_vectors
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.elsewhere import make_at
from simdsl.language.entry import Domain
from simdsl.language.parts import Part, slot
from simdsl.language.views import PAIRINGS, PROFILES, REAL_COUNTS, View, with_limits
from simdsl.lower.view_programs import entry_degree
from simdsl.proofs.common.setting import DOMAINS, Setting, sides
from simdsl.proofs.images import image_domain, keeps_rows_apart
from simdsl.proofs.properties import COMPARISON, RANGE, Topic
from simdsl.proofs.verdict import Verdict, unknown
from simdsl.views.parts import decompose

SAME_ON_BITS = frozenset({"presence", *REAL_COUNTS})
"""The views that change nothing on 0/1 vectors."""
_OF_DEGREES = ("fuzzy", "soft")


@dataclass(frozen=True)
class Passage:
    """A reduction of a question about the data to one about the formula inside the views."""

    setting: Setting
    """What the formula inside ranges over."""
    obstacle: str | None
    """Why a proof does not carry back."""
    keeps_witnesses: bool
    """Whether a counterexample does."""

    def back(self, inner: Verdict) -> Verdict:
        """The verdict on the data, from that on the formula inside."""
        proofs, witnesses = self.obstacle is None, self.keeps_witnesses
        needs_proofs = inner.status in ("proved", "conditional")
        needs_witnesses = inner.status in ("refuted", "conditional") or inner.example is not None
        if (needs_proofs and not proofs) or (needs_witnesses and not witnesses):
            found = inner.status if inner.is_decided else "false for some values of the parameters"
            cause = self.obstacle or "Its counterexamples need not be rows that the views can give."
            return unknown(f"For the formula inside the views, the claim is {found}.", cause)
        if proofs and inner.is_decided:
            return inner
        # The notes may also prove a part of the claim, or its opposite, and that need not carry back.
        notes = ["What follows is about the formula inside the views.", *inner.notes]
        if inner.example:
            notes.append("The views leave the witness as it is.")
        if self.obstacle:
            notes.append(self.obstacle)
        return replace(inner, notes=tuple(notes), reversed=False, link=None, only_at_resolved_forms=False)


def to_bits(setting: Setting) -> Passage:
    obstacle = None if setting.domain == "binary" else "Beyond 0/1 vectors the views differ."
    return Passage(replace(setting, domain="binary"), obstacle, keeps_witnesses=True)


def to_soft_sums(trees: Sequence[Node], setting: Setting) -> tuple[list[Node], Passage] | None:
    """If `soft` is their only view: the formulas with its sums for the counts, on vectors in [0, 1]."""
    written = []
    for join, parts in map(decompose, trees):
        is_uncoupled = all(side.op is Op.PART for side in sides(join))
        if not is_uncoupled or any(part.views not in ((), (View("soft"),)) for part in parts):
            return None
        values = (make_at(part.tree, table_of(X, Y)) if part.views else part.tree for part in parts)
        written.append(substitute(join, {slot(place): value for place, value in enumerate(values)}))
    if setting.domain != "nonnegative" or any(map(uses_counts, written)):
        return None
    bounded = (*setting.pair_conditions, *(le(Node(Op.MAXIMUM, v), 1) for v in (X, Y)))
    return written, Passage(replace(setting, pair_conditions=bounded), None, keeps_witnesses=True)


def passage_to(parts: Sequence[Part], topic: Topic, setting: Setting) -> Passage:
    trees, names = [part.tree for part in parts], {view.name for view in parts[0].views}
    domain = setting.domain
    obstacles: list[str] = []
    # Weights and real counts act on the rows that all the other views leave.
    for view in sorted(parts[0].views, key=lambda view: view.name in ("weighted", *REAL_COUNTS)):
        domain, obstacle = _through(view, domain, trees, topic, setting)
        obstacles += [obstacle] if obstacle else []
    if any(map(uses_counts, trees)):
        if domain != "binary" and not names & REAL_COUNTS:
            obstacles.append("The formula inside reads counts, and the rows that it sees need not be 0/1.")
        domain = "binary"
    if names - SAME_ON_BITS and topic.of_counts:
        obstacles.append("This property is about counts, which these views change.")
    if topic.moves_entries or (topic.moves and names - SAME_ON_BITS):
        obstacles.append("The claim changes the rows, and the views need not see the same change.")
    unchanged = names <= SAME_ON_BITS and setting.domain == "binary"
    if setting.pair_conditions and not unchanged:
        obstacles.append("What is assumed of the data need not hold after the views.")
    keeps = names <= {*SAME_ON_BITS, "skip_missing"} and (unchanged or not setting.pair_conditions)
    if names - REAL_COUNTS:
        setting = replace(setting, narrower=frozenset())  # It speaks of the rows before the views.
    if names == {"proportions"} and not setting.pair_conditions and setting.domain != "binary":
        # It leaves a witness that sums to 1 as it is.
        setting, keeps = replace(setting, narrower=frozenset({"proportions"})), True
    if topic.moves_entries or (topic.moves and "proportions" in names):
        keeps = False  # The pair that is made from the witness is no fixed point.
    return Passage(replace(setting, domain=domain), next(iter(obstacles), None), keeps)


def _through(
    view: View, domain: Domain, trees: Sequence[Node], topic: Topic, setting: Setting
) -> tuple[Domain, str | None]:
    """The domain after one view, and why no proof carries back through it."""
    name = view.name
    if view.term:
        return _through_each(view.term, domain, topic, setting)
    if view.changes:
        return _through_at(view, domain, topic, setting)
    drops = name in ("on", *PROFILES) or (name == "presence" and domain != "binary")
    if topic.separates and (drops or (name == "weighted" and view.array and not view.array.numbers.all())):
        return domain, f"{name} can make different rows equal. Ask for the triangle inequality alone."
    if name in PAIRINGS or (name == "quadratic" and domain != "binary"):
        return domain, f"No rule carries a proof through {name} here."
    if name == "skip_missing":
        if not topic.of_one_pair:
            return domain, "Under skip_missing each pair is compared on other positions."
        if topic is not RANGE and not setting.defined_only:
            return domain, "A pair may have no position left, and so no value. Use defined_only=True."
        return domain, None
    if name in REAL_COUNTS and domain == "binary":
        return domain, None
    if name == "soft" and (topic.reads_diagonal or topic.of_matrices):
        return domain, "Soft counts are not those of sets: b and c are above 0 at (x, x)."
    if name in _OF_DEGREES and topic.of_counts and setting.defined_only:
        return domain, f"Under {name} one more position is many small ones, and may step over a pole."
    if name == "weighted" and domain != "binary" and all(map(_weights_are_scales, trees)):
        return domain, None
    if name in (*_OF_DEGREES, "weighted"):
        degrees = set(map(_degree_in_repeats, trees))
        scales = degrees == {0} or (None not in degrees and topic.ignores_scale)
        if not scales or (name in _OF_DEGREES and domain == "real"):
            return domain, f"No rule carries this proof through {name}."
        return domain, None
    after: Domain = domain if name == "on" else "binary" if name in ("presence", "nominal") else "real"
    after = "nonnegative" if name in PROFILES else after
    return after, None


def _through_each(term: Node, domain: Domain, topic: Topic, setting: Setting) -> tuple[Domain, str | None]:
    facts, u = replace(setting, domain=domain).facts, with_limits(term)
    if topic.separates and not keeps_rows_apart(u, facts):
        return domain, f"{u} may make different rows equal. Ask for the triangle inequality alone."
    return image_domain(u, facts), None


def _through_at(view: View, domain: Domain, topic: Topic, setting: Setting) -> tuple[Domain, str | None]:
    facts, (u, v) = replace(setting, domain=domain).facts, view.trees
    if not (setting.defined_only or topic is RANGE or (facts(u).is_finite and facts(v).is_finite)):
        return domain, "The new x or y of at may have no finite value. Use defined_only=True."
    if v is swapped(u) and "y" not in u.reads:
        return _through_each(u, domain, topic, setting)
    if not (topic in (COMPARISON, RANGE) or topic.of_transfers):
        return domain, "Here at does not give each row one image, so only claims on one value carry."
    after = max((image_domain(new, facts) for new in (u, v)), key=DOMAINS.index)
    return after, None


def _weights_are_scales(tree: Node) -> bool:
    return not uses_counts(tree) and "n" not in tree.reads and entry_degree(tree) is not None


def _degree_in_repeats(tree: Node) -> Fraction | None:
    """k, if repeating every position t times multiplies the value by t^k."""
    tree = tree if uses_vectors(tree) else inlined(tree)
    reductions = reductions_in(tree)
    inner = (part for node in reductions for part in walk(node.args[0]))
    if any(part.op is Op.SUM or part is N or uses_counts(part) for part in inner):
        return None
    sizes = [node for node in walk(tree) if node.op is Op.VARIABLE and node.value in (*COUNTS, "n")]
    # `degree` counts powers of x. So x stands for what grows with the repeats, and n for what does not.
    stand_ins = dict.fromkeys(sizes, X) | {node: X if node.op is Op.SUM else N for node in reductions}
    return degree(substitute(tree, stand_ins))
