"""A comparison in sentences and tables."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from itertools import combinations, islice
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from simdsl.choose.classes import Relation
from simdsl.choose.comparison import Comparison, Disagreement, Severity
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.present.wording import Cell, html_table, text_table

_VECTORS = {"binary": "0/1", "nonnegative": "non-negative", "real": "real"}
_OUT_OF_TIME = (
    "unknown: it ran out of time",
    "It is unknown whether {} rank alike: the proof ran out of time, so they stay apart.",
)
_RELATIONS = {
    "neighbours": (
        "same neighbours for each query",
        "{} are proved to give each query the same neighbours. They differ when pairs with different queries "
        "are ranked, as in clustering or under one threshold.",
    ),
    "defined": (
        "same order but for 0/0",
        "{} are proved to rank alike, except where one meets 0/0 or the like, as on empty rows.",
    ),
    "defined neighbours": (
        "same neighbours but for 0/0",
        "{} are proved to give each query the same neighbours, except where one meets 0/0 or the like, as on "
        "empty rows.",
    ),
    "opposite": (
        "opposite order",
        "{} are proved to rank in opposite orders: the nearest rows of one are the farthest of the other. "
        "Check their kinds.",
    ),
    "unknown": (
        "unknown",
        "It is unknown whether {} rank alike: there is no proof either way, so they stay apart.",
    ),
}
_MOST_NAMED, _MOST_RELATIONS, _MOST_DISAGREEMENTS, _LONGEST_LINK = 6, 8, 12, 60
_MOST_CLASSES_WITH_MARGINS = 6
_NEARLY_ALL, _ALIKE = 0.95, 0.9999


class Section(NamedTuple):
    title: str
    rows: Sequence[Sequence[Cell]] = ()
    """The first is the heading. A cell is text or a SymPy form."""
    remarks: Sequence[str] = ()


def conclusions(result: Comparison) -> list[str]:
    sentences = [*_on_proofs(result), *_on_agreement(result), *_on_severity(result.severity)]
    sentences += [
        f"{name} rounds different pairs to one value here, so as computed it agrees only about {kept:.3f} "
        "with its own class. Rescale it, or rank by another member."
        for name, kept in result.blurred.items()
    ]
    if result.skipped:
        sentences.append(f"Left out, for lack of values on these rows: {listed(list(result.skipped))}.")
    if not result.has_data:
        sentences.append(f"The figures are for {result.source}. Give your own data, as they depend on it.")
    return sentences


def _on_proofs(result: Comparison) -> Iterator[str]:
    data = f"{_VECTORS[result.domain]} data"
    if len(result.classes) == len(result.measures) > 1 and not result.unknown:
        yield f"No two of these measures are equivalent on {data}."
    for own in (own for own in result.classes if len(own) > 1):
        is_mixed = any(member.reversed for member in own.values())
        yield (
            f"{listed(list(own), _MOST_NAMED)} are proved to give the same neighbours on all {data}. "
            "Choosing among them changes only the values"
            + (", and the direction: a distance is low where a similarity is high." if is_mixed else ".")
        )
    relations = sorted(result.relations, key=lambda own: own.kind != "unknown")
    for relation in relations[:_MOST_RELATIONS]:
        yield _words(relation)[1].format(listed([relation.first, relation.second]))
    if len(relations) > _MOST_RELATIONS:
        yield f"The table of relations has all {len(relations)} such pairs of classes."


def _on_agreement(result: Comparison) -> Iterator[str]:
    related = ((own.first, own.second) for own in result.relations)
    alike = {pair for pair in related if _at(result.agreement, pair) >= _ALIKE}  # These have their sentence.
    pairs = sorted(
        (pair for pair in combinations((own.first for own in result.classes), 2) if pair not in alike),
        key=lambda pair: (_at(result.overlap, pair), _at(result.agreement, pair)),
    )
    if not pairs:
        return
    least, most = pairs[0], pairs[-1]
    if _at(result.overlap_interval[0], least) >= _NEARLY_ALL:
        yield f"For neighbours the choice matters little here: {listed(least)} {_figures(result, least)}."
        return
    matters = "matters most" if len(pairs) > 1 else "matters"
    yield f"The choice {matters} between {listed(least)}: they {_figures(result, least)}."
    if len(pairs) > 1:
        yield f"It matters least between {listed(most)}: they {_figures(result, most)}."


def _figures(result: Comparison, pair: tuple[str, str]) -> str:
    share, low, high = (_percent(_at(table, pair)) for table in (result.overlap, *result.overlap_interval))
    interval = "" if result.is_exact else f" ({low} to {high})"
    neighbours = f"{result.k} nearest neighbours" if result.k > 1 else "nearest neighbours"
    return f"share {share}{interval} of the {neighbours}, and agree {_at(result.agreement, pair):.4f} overall"


def _at(table: pd.DataFrame, pair: tuple[str, str]) -> float:
    return cast(float, table.at[pair])


def _percent(share: float) -> str:
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def _on_severity(order: Sequence[Severity]) -> Iterator[str]:
    if order and order[-1].mean - order[0].mean >= 0.02:
        yield (
            f"{order[0].name} is the most severe and {order[-1].name} the mildest: as similarities they "
            f"average {order[0].mean:.3g} and {order[-1].mean:.3g}. Each needs its own threshold."
        )


def sections(result: Comparison) -> list[Section]:
    found = [
        Section("What follows", remarks=conclusions(result)),
        _classes(result),
        Section("Relations between classes", _headed(("first", "second", "relation"), _relations(result))),
        *(_on_data(result) if len(result.classes) > 1 else ()),
        _severity(result),
        Section("Left out", remarks=[f"{name}: {reason}" for name, reason in result.skipped.items()]),
    ]
    return [section for section in found if section.rows or section.remarks]


def _headed(heading: Sequence[str], rows: Sequence[Sequence[Cell]]) -> list[Sequence[Cell]]:
    return [heading, *rows] if rows else []


def _classes(result: Comparison) -> Section:
    has_links = len(result.classes) < len(result.measures)
    rows = [
        (
            str(number) * (name == own.first),
            name,
            str(result.measures[name].kind),
            *[_brief(member.link) if len(own) > 1 else ""] * has_links,
        )
        for number, own in enumerate(result.classes, 1)
        for name, member in own.items()
    ]
    heading = ("class", "measure", "kind", *["value, where the first is s"] * has_links)
    remarks = [f"The classes are proved for {_VECTORS[result.domain]} vectors of every length."] * has_links
    remarks += [f"Fitted on these rows: {listed(result.fitted)}."] * bool(result.fitted)
    return Section("Classes", _headed(heading, rows), remarks)


def _words(relation: Relation) -> tuple[str, str]:
    is_late = relation.kind == "unknown" and relation.verdict.timed_out
    return _OUT_OF_TIME if is_late else _RELATIONS[relation.kind]


def _brief(link: Cell) -> Cell:
    return (
        "(not found)"
        if link is None
        else link
        if len(format_expr(link)) <= _LONGEST_LINK
        else "(a long formula)"
    )


def _relations(result: Comparison) -> list[tuple[str, str, str]]:
    return [(own.first, own.second, _words(own)[0]) for own in result.relations]


def _on_data(result: Comparison) -> Iterator[Section]:
    sampled = f"From {result.n_queries:,} random queries (seed {result.seed}), with 95% intervals."
    yield _triangle(
        result,
        "Agreement between classes",
        (result.agreement, *result.agreement_interval),
        "1 is the same order, 0 the opposite, and about 0.5 unrelated. A pair tied by just one costs half.",
        "Exact: every row is a query." if result.is_exact else sampled,
    )
    yield _triangle(
        result,
        f"Overlap of the nearest neighbours, k = {result.k}",
        (result.overlap, *result.overlap_interval),
        "A query is not its own neighbour. Rows that tie for the last places share them equally.",
    )
    heading = ("query", "row", "near for", "rank", "value", "far for", "rank", "value")
    rows = list(map(_disagreement, islice(_varied(result.disagreements), _MOST_DISAGREEMENTS)))
    remark = f"Ranks run from 1 to {result.n_rows - 1:,}. Tied rows have the mean of their ranks."
    yield Section("Largest disagreements", _headed(heading, rows), [remark] * bool(rows))


def _triangle(result: Comparison, title: str, tables: Sequence[pd.DataFrame], *remarks: str) -> Section:
    """Columns go by the number of their class, as formulas are too long to head them."""
    firsts = [own.first for own in result.classes]
    mean, low, high = (table.loc[firsts, firsts].to_numpy() for table in tables)
    margins = np.maximum(mean - low, high - mean)
    has_margins = not result.is_exact and len(firsts) <= _MOST_CLASSES_WITH_MARGINS
    if not (result.is_exact or has_margins):
        remarks = (*remarks, f"The widest interval is ±{margins.max():.4f}.")
    rows = []
    for i, name in enumerate(firsts):
        cells = [f"{mean[i, j]:.4f}" + f"±{margins[i, j]:.4f}" * has_margins for j in range(i)]
        rows.append([str(i + 1), name, *cells, *[""] * (len(firsts) - 1 - i)])
    return Section(title, _headed(("class", "measure", *map(str, range(1, len(firsts)))), rows), remarks)


def _varied(disagreements: Sequence[Disagreement]) -> Iterator[Disagreement]:
    """Each pair of rows once and, unless there are few measures, each order of two measures once."""
    is_few = len(disagreements) <= _MOST_DISAGREEMENTS
    seen: set[object] = set()
    for own in disagreements:
        marks = {frozenset((own.query, own.row)), *[(own.near, own.far)] * (not is_few)}
        if seen.isdisjoint(marks):
            seen |= marks
            yield own


def _disagreement(own: Disagreement) -> tuple[str, ...]:
    near = own.near, f"{own.near_rank:,.1f}".removesuffix(".0"), f"{own.near_score:.4g}"
    far = own.far, f"{own.far_rank:,.1f}".removesuffix(".0"), f"{own.far_score:.4g}"
    return str(own.query), str(own.row), *near, *far


def _severity(result: Comparison) -> Section:
    needs = any(own.needed is not None for own in result.severity)
    rows = [
        (
            own.name + " (as 1 - D)" * (result.measures[own.name].kind == "distance"),
            f"{own.mean:.4f}",
            own.never_above or "",
            *["" if own.needed is None else own.needed] * needs,
        )
        for own in result.severity
    ]
    heading = ["measure", "mean", "proved never above", *["needs for 1/2"] * needs]
    remarks = ["Measures whose values here lie in [0, 1], by their mean over pairs of different rows."]
    remarks += ["The last column is the share that two sets of one size need in common to score 1/2."] * needs
    return Section("Severity, the most severe first", _headed(heading, rows), remarks * bool(rows))


def _title(result: Comparison) -> str:
    measures, classes = len(result.measures), len(result.classes)
    counts = f"{measures} measure{'s' * (measures > 1)} in {classes} class{'es' * (classes > 1)}"
    return f"{counts}, on {result.source}"


def as_text(result: Comparison, width: int) -> str:
    lines = [_title(result)]
    for title, rows, remarks in sections(result):
        lines += ["", title, *(f"  {line}" for line in text_table(rows, width - 2))]
        first, rest = ("  ", "  ") if rows else ("  - ", "    ")
        for remark in remarks:
            lines += textwrap.wrap(
                remark, width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
            )
    return "\n".join(lines)


def as_html(result: Comparison) -> str:
    parts = [f"<h3>{escape(_title(result))}</h3>"]
    for title, rows, remarks in sections(result):
        items = "".join(f"<li>{escape(remark)}</li>" for remark in remarks)
        parts.append(f"<h4>{escape(title)}</h4>{html_table(rows) if rows else ''}<ul>{items}</ul>")
    return f"<div>{''.join(parts)}</div>"
