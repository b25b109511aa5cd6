"""Whether a certificate proves what it asserts. It is untrusted input; docs/proofs.md has its format."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from simdsl.checker import rules  # noqa: F401
from simdsl.checker.budget import budget, require, spend
from simdsl.checker.goals import Goal, Hole, Step
from simdsl.checker.questions import Question
from simdsl.checker.steps import Reader, Replays, length
from simdsl.errors import CertificateError, FormulaError
from simdsl.ir.ops import REDUCTIONS, SCANS, Op
from simdsl.ir.symbols import INF, ONE
from simdsl.ir.tree import Node, parameters_of, walk

VERSION = 1
MOST_TEXTS = 100
MOST_IN_ALL, MOST_IN_TEXTS = (2_000_000, 20_000_000), (2_000, 100_000)
"""JSON values, and characters."""

_END = {"bound": int, "tight": bool, "attained": bool}
_FORMULA = {"text": str, "values": dict, "undefined": str, "fits": list, "library": dict}
_FIELDS = {
    **dict.fromkeys(("claim", "question", "property", "domain", "fixed", "status"), str),
    **dict.fromkeys(("formulas", "assume", "terms", "steps"), list),
    **dict.fromkeys(("library", "letters", "low", "high", "proofs"), dict),
    **dict.fromkeys(("defined_only", "reversed", "only_at_resolved_forms"), bool),
    **dict.fromkeys(("version", "condition", "link"), int),
}
_ANSWERS = ("condition", "letters", "reversed", "link", "only_at_resolved_forms", "low", "high")


@dataclass(frozen=True)
class Checked:
    """What a certificate proves, if its holes are true."""

    status: str
    question: Question
    asserted: Mapping[str, Any]
    """What else it asserts, as in the certificate but with trees for its terms."""
    proofs: Mapping[str, Step]

    @property
    def holes(self) -> tuple[Hole, ...]:
        return tuple(dict.fromkeys(hole for proof in self.proofs.values() for hole in proof.holes))


def verify(data: Any, replays: Replays | None = None) -> Checked:
    """With one dictionary for several certificates, empty at first, a shared step is replayed once."""
    try:
        with budget():
            return _verified(data, {} if replays is None else replays)
    except CertificateError:
        raise
    except FormulaError as error:
        raise CertificateError(f"A formula in it cannot be read. {error}") from None
    except KeyError as error:
        raise CertificateError(f"It lacks {error}, or has it in the wrong place.") from None
    except Exception as error:  # Rules use their arguments without first testing each one's shape.
        raise CertificateError(f"It is malformed: {error!s:.200}.") from None


def _verified(data: Any, replays: Replays) -> Checked:
    require(isinstance(data, dict) and "version" in data, "It is no certificate, as it has no version.")
    require(data["version"] == VERSION, f"Only version {VERSION} of the format can be read here.")
    _require_small(data, *MOST_IN_ALL)
    _require_fields(data, _FIELDS)
    for record in data["formulas"]:
        _require_fields(record, _FORMULA)
    for step in data["steps"]:
        _require_fields(step, {"rule": str, "with": dict, "from": list})
    for end in ("low", "high"):
        _require_fields(data.get(end, {}), _END)
    texts = [u.get(key, []) for u in (data, *data["formulas"]) for key in ("assume", "library", "values")]
    require(sum(map(len, texts)) <= MOST_TEXTS, "It has too many assumptions, values or entries.")
    _require_small(texts, *MOST_IN_TEXTS)

    question, reader = Question(data), Reader(data["terms"], data["steps"], replays)
    require(data["claim"] == question.claim, f"Its steps are about another claim: {question.claim:.200}")
    asserted = _with_trees({key: data[key] for key in _ANSWERS if key in data}, reader.term, question.free)
    goals = dict(goals_of(question, data["status"], asserted))
    require(goals.keys() == data["proofs"].keys(), f"It needs exactly these proofs: {', '.join(goals)}.")
    proofs = {name: reader.check(goal, data["proofs"][name]) for name, goal in goals.items()}
    require(reader.has_read_all, "It has a term or a step that no proof uses.")
    require(not any(map(leans_on_itself, proofs.values())), "A hole in it is the claim itself.")
    return Checked(data["status"], question, asserted, proofs)


def goals_of(question: Question, status: str, asserted: Mapping[str, Any]) -> Iterator[tuple[str, Goal]]:
    """Each by the name of its proof."""
    allowed = {
        "proved": {"low", "high"} if question.kind == "range" else {"link"},
        "refuted": {"letters", "reversed", "link", "only_at_resolved_forms"},
        "conditional": {"letters", "condition", "link"},
    }
    require(status in allowed and (status == "proved" or question.kind != "range"), "It has no such status.")
    unfit = asserted.keys() - allowed[status]
    unfit |= asserted.keys() & {"link", "reversed"} if question.kind != "equivalent" else set()
    require(not unfit and False not in asserted.values(), "It asserts what its status does not allow.")
    condition = asserted["condition"] if status == "conditional" else ONE
    require(status != "conditional" or condition is not ONE, "Its condition is always true.")
    if status != "refuted" and question.kind != "range":
        yield "holds", question.holds(condition)
    if status != "proved":
        yield "fails", question.fails(asserted.get("letters", {}), condition)
    if "only_at_resolved_forms" in asserted:
        yield "only_at_resolved_forms", question.holds_as_written()
    if "reversed" in asserted:
        yield "reversed", question.reverses()
    if "link" in asserted:
        yield "link", question.links(asserted["link"], condition)
    for name, side in (("low", -1), ("high", 1)) if question.kind == "range" else ():
        bound, is_tight, is_attained = (asserted[name].get(key) for key in _END)
        require(is_tight or is_attained is None, "Only a tight end is said to be attained, or not.")
        if is_attained is False or bound is not (INF if side > 0 else -INF):
            yield name, question.bounds(side, bound, is_strict=is_attained is False)
        if is_tight:
            yield f"{name} is tight", (question.attains if is_attained else question.approaches)(side, bound)


def leans_on_itself(proof: Step) -> bool:
    whole = proof.goal.parts if proof.goal.kind == "all" and len(proof.goal.parts) == 1 else [proof.goal]
    return any(hole.goal in whole for hole in proof.holes)


def _with_trees(asserted: dict[str, Any], term: Callable[[int], Node], free: set[str]) -> dict[str, Any]:
    def tree(place: int, *variables: str) -> Node:
        barred = (Op.VALUE, Op.DEFINED, *REDUCTIONS, *SCANS)
        is_plain = all(node.op not in barred for node in walk(term(place)))
        require(is_plain and term(place).reads <= set(variables), "What it asserts reads the data.")
        require(free.issuperset(parameters_of(term(place))), "It names what is no parameter of its claim.")
        spend(30 * length(term(place)))
        return term(place)

    readers: dict[str, Callable[[Any], Any]] = {
        "condition": tree,
        "link": lambda place: tree(place, "s", "n", "size"),
        "letters": lambda places: {name: tree(place) for name, place in places.items()},
        **dict.fromkeys(("low", "high"), lambda end: end | {"bound": tree(end["bound"])}),
    }
    return {key: readers.get(key, bool)(given) for key, given in asserted.items()}


def _require_fields(record: Any, types: Mapping[str, type]) -> None:
    require(type(record) is dict, "A part of it is no JSON object.")
    for key, value in record.items():
        require(key in types, f"There is no field {key!r:.40}.")
        require(type(value) is types[key], f"The field {key!r} has the wrong type.")


def _require_small(data: Any, most_items: int, most_characters: int) -> None:
    """This ends even on data that holds itself."""
    items, characters = [data], 0
    for item in items:
        require(
            item is None or type(item) in (dict, list, str, int, bool), "It has a float, or no JSON data."
        )
        items += [*item, *item.values()] if type(item) is dict else item if type(item) is list else []
        characters += len(item) if type(item) is str else 0
        require(len(items) <= most_items and characters <= most_characters, "It is too large.")
        require(type(item) is not int or abs(item) < 2**63, "A number in it is too large.")
