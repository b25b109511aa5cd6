"""What the verdict on each property means for someone who uses the measure."""

from collections.abc import Iterator

from simdsl.analysis.explanation import Findings
from simdsl.entries.library import builtin
from simdsl.entries.property_rows import ROOT, Property
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.proofs.common.example import CELLS, Example

_LONGEST_QUOTED, _LONGEST_LISTED = 40, 12
_OF_DISTANCES = ("triangle", "metric", "euclidean")
"""These are told together, as one verdict bears on the next."""


def meanings(found: Findings) -> Iterator[str]:
    is_symmetric = found.status("symmetric") != "refuted"
    for row in found.rows.values():
        if row.name == "metric" and is_symmetric:
            yield from _metric(found)
            yield from _embedding(found)
        elif row.name in _OF_DISTANCES or (row.name == "psd" and not is_symmetric):
            continue
        elif row.name in found.properties and (found.kind or not row.kind) and (text := _meaning(found, row)):
            yield text + _far_limit(found, row)


def format_example(example: Example) -> str:
    if len(example.names) > 4 or max(map(example.length_of, range(len(example.names)))) > _LONGEST_LISTED:
        vectors = f"{len(example.names)} vectors" if example.names[1:] else "a vector"
        return f"{vectors} of length {example.length_of(0):,}"
    lists = (f"[{','.join(map(str, vector))}]" for vector in example.vectors)
    values = [*zip(example.names, lists, strict=True), *example.parameters.items()]
    text = " ".join(f"{name}={value}" for name, value in values)
    return text if example.shows_in_floats else f"{text} in exact arithmetic"


def _meaning(found: Findings, row: Property) -> str:
    """A built-in row without a sentence for its verdict leaves that to the summary and the table."""
    verdict = found.properties[row.name]
    is_own = row.name not in builtin().properties
    if not (is_own or row.holds or row.fails):
        return ""
    turned = "1 - S" if row.kind == "distance" else "-S"
    subject = turned if is_own and row.kind not in (None, found.kind) else "it"
    statement = f"{subject} {row.sentence.partition(':')[0]}"
    if verdict.status == "conditional":
        text = f"{statement} exactly when {format_expr(verdict.condition)}."
        if verdict.only_at_resolved_forms:
            text += " Otherwise, only the rule for 0/0 breaks that."
    elif verdict.status == "proved" and (is_own or row.holds):
        is_narrowed = row.name in found.where_defined
        text = f"wherever it is defined, {statement}." if is_narrowed else row.holds or f"{statement}."
    elif verdict.only_at_resolved_forms and verdict.example:
        place = _format_place(verdict.example, found.reads.isdisjoint("xy"))
        text = f"wherever the formula is defined, {statement}. Only the rule for 0/0 breaks that, as {place}."
    elif verdict.status == "refuted":
        text = row.fails or f"it is not true that {statement}."
    elif is_own:
        text = f"it was not settled whether {statement}."
    else:
        return ""
    if found.domain != "binary" and verdict.scope.startswith("0/1"):
        return f"On 0/1 data, {text[0].lower()}{text[1:]}"
    return text[0].upper() + text[1:]


def _format_place(example: Example, as_tables: bool) -> str:
    if not as_tables:
        return f"for {format_example(example)}"
    tables = (
        ", ".join(str(example.entries(pair)[cell]) for cell in CELLS.values()) for pair in example.pairs
    )
    return f"at (a, b, c, d) = {listed([f'({table})' for table in dict.fromkeys(tables)])}"


def _far_limit(found: Findings, row: Property) -> str:
    far = found.far
    if row.name != "ignores_d" or found.status(row.name) != "refuted" or _is_borderline(found, row.name):
        return ""
    if not (far and far.exists and len(format_expr(far.value)) <= _LONGEST_QUOTED):
        return ""
    condition = f" (if {format_expr(far.condition)})" if far.exceptions else ""
    return f" As they grow it tends to {format_expr(far.value)}{condition}."


def _is_borderline(found: Findings, name: str) -> bool:
    """Whether the property fails only where 0/0 or the like is resolved."""
    return name in found.properties and found.properties[name].only_at_resolved_forms


def _distances(found: Findings) -> tuple[str, str, str]:
    """The distance to open a sentence, the same inside one, and its square root."""
    if found.distance == "S":
        return "It", "it", "its square root"
    return f"The distance {found.distance}", found.distance, f"sqrt({found.distance})"


def _embedding(found: Findings) -> Iterator[str]:
    subject, whole, root = _distances(found)
    row, status = found.rows["euclidean"], found.status("euclidean")
    names = {row.name: whole, ROOT + row.name: root}
    if narrowed := [names[name] for name in found.where_defined if name in names]:
        yield f"Where it is defined, {narrowed[0]} {row.sentence}."
    elif status == "proved":
        yield f"{subject} {row.sentence}. {row.holds}"
    elif status == "conditional":
        yield f"{subject} {row.sentence} exactly when {format_expr(found.properties[row.name].condition)}."
    elif found.status(ROOT + row.name) == "proved":
        yield f"{subject} is not Euclidean, but {root} is: PCoA of that has no negative eigenvalue."
    elif _is_borderline(found, ROOT + row.name):
        yield f"{subject} is not Euclidean, but {root} is, except where the formula is indeterminate."
    elif status == "refuted":
        also = f", nor is {root}" if found.status(ROOT + row.name) == "refuted" else ""
        yield f"{subject} is not Euclidean{also}. {row.fails}"


def _metric(found: Findings) -> Iterator[str]:
    subject, whole, root = _distances(found)
    claims = {
        prefix + name: f"{distance} {found.rows[name].sentence}"
        for prefix, distance in (("", whole), (ROOT, root))
        for name in ("metric", "triangle")
    }
    if narrowed := [claims[name] for name in found.where_defined if name in claims]:
        yield f"Where it is defined, {narrowed[0]}."
    elif found.status("metric") == "proved":
        yield f"{subject} is a metric, so ball trees and other methods that need one are safe."
    elif found.status("metric") == "conditional":
        yield f"{subject} is a metric exactly when {format_expr(found.properties['metric'].condition)}."
    elif _is_borderline(found, "metric"):
        yield f"{subject} is a metric, except on pairs where the formula is indeterminate."
    elif found.status("triangle") == "proved":
        but = ", but is not a metric" if found.status("metric") == "refuted" else ""
        yield f"{subject} obeys the triangle inequality{but}."
    elif found.status("root_metric") == "proved":
        yield f"{subject} is not a metric, but {root} is: use that where a method needs one."
    elif found.status("root_triangle") == "proved":
        yield f"{subject} is not a metric, but {root} obeys the triangle inequality."
    elif _is_borderline(found, "triangle"):
        yield f"{subject} is not a metric, but breaks the triangle inequality only where indeterminate."
    elif found.status("triangle") == "refuted":
        also = f", and so does {root}" if found.status("root_triangle") == "refuted" else ""
        yield f"{subject} breaks the triangle inequality{also}: a ball tree on it can miss neighbours."
    elif found.status("metric") == "refuted":
        yield f"{subject} is not a metric."
