"""A question as a certificate writes it: the texts that the user gave, for `checker.questions` to read."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from simdsl.entries.files import table_of
from simdsl.entries.library import Library, builtin
from simdsl.entries.property_rows import Property
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node, walk
from simdsl.language.assumptions import Assumed
from simdsl.measures.definition import Definition, value_tree

Header = dict[str, Any]


def header_of(question: str, measures: Sequence[Definition], assumed: Assumed, **others: Any) -> Header:
    labels: dict[Hashable, int] = {}
    formulas = [_formula(measure, assumed.texts, labels) for measure in measures]
    given = {"assume": list(assumed.texts), "domain": assumed.domain, "defined_only": assumed.defined_only}
    return _filled({"question": question, "formulas": formulas, **others, **given})


def property_fields(row: Property, library: Library) -> Header:
    if row.name in builtin().properties:
        return {"property": row.name}
    return {
        "property": row.name,
        "library": _used(library, (*row.claim, *row.assume)) | {row.name: table_of(row)},
    }


def _formula(measure: Definition, assumptions: Sequence[str], labels: dict[Hashable, int]) -> Header:
    """Arrays and fits are only numbered, so that a proof holds whatever they are."""

    def label(given: Hashable) -> int:
        return labels.setdefault(given, len(labels))

    def value(node: Node) -> Any:
        if node.op is not Op.ARRAY:
            return str(node)
        array, views = node.value, (u.value for u in walk(measure.formula.guarded) if u.op is Op.VIEW)
        if not any(view.array == array for view in views):
            return {"columns": label(array)}
        return {"array": label(array), "positive": bool(array.numbers.ndim == 1 and array.numbers.all())}

    fill = None if measure.undefined is None else "nan"
    if fill and measure.undefined != "raise" and not measure.allows_nan:
        fill = str(value_tree("undefined", measure.undefined, measure.library))
    return _filled(
        {
            "text": measure.text,
            "values": {name: value(node) for name, node in measure.values.items()},
            "undefined": fill,
            "fits": [fit and label(fit) for fit in measure.fits] if any(measure.fits) else None,
            "library": _used(measure.library, (measure.text, *assumptions)),
        }
    )


def _used(library: Library, texts: Iterable[str]) -> Header:
    """The user's own entries that these texts may name, also through one another."""
    unused = [] if library is builtin() else [u for u in library.values() if u.name not in builtin()]
    tables, texts = {}, list(texts)
    for text in texts:
        for entry in [
            u for u in unused if any(name.lower() in text.lower() for name in (u.name, *u.aliases))
        ]:
            unused.remove(entry)
            tables[entry.name] = table_of(entry)
            texts.append(f"{entry.formula} {entry.parameters}")
    return tables


def _filled(record: Header) -> Header:
    return {key: value for key, value in record.items() if value}
