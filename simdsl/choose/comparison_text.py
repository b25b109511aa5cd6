"""A comparison in sentences and tables."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from simdsl.choose.comparison import Comparison, Disagreement, Severity
from simdsl.proofs.wording import Cell, html_table, listed, said, text_table

_VECTORS = {"binary": "0/1", "nonnegative": "non-negative", "real": "real"}
_RELATIONS = {
    "neighbours": "{} and {} are proved to give each query the same neighbours. They can differ when pairs with "
    "different queries are ranked, as in clustering or under one threshold.",
    "defined": "{} and {} are proved to rank alike except where one meets 0/0 or the like, as on empty rows.",
    "defined neighbours": "{} and {} are proved to give each query the same neighbours, except where one meets "
    "0/0 or the like, as on empty rows.",
    "opposite": "{} and {} are proved to rank in opposite orders: the nearest rows of one are the farthest of the "
    "other. Check their kinds.",
    "unknown": "It is unknown whether {} and {} are equivalent: there is no proof either way, so they stay apart.",
}
_MOST_NAMED, _MOST_RELATIONS, _MOST_DISAGREEMENTS, _LONGEST_LINK = 6, 8, 12, 60
_NEARLY_ALL = 0.95


class Section(NamedTuple):
    title: str
    rows: Sequence[Sequence[Cell]] = ()
    """The first is the heading. A cell is text or a SymPy form."""
    remarks: Sequence[str] = ()


def conclusions(result: Comparison) -> list[str]:
    sentences = [
        f"{listed(list(own), _MOST_NAMED)} are proved to give the same neighbours on all "
        f"{_VECTORS[result.domain]} data. Choosing among them changes only the values"
        + (", and the direction: a distance is low where a similarity is high." if is_mixed else ".")
        for own in result.classes
        if len(own) > 1
        for is_mixed in [any(member.reversed for member in own.values())]
    ]
    relations = sorted(result.relations, key=lambda own: own.kind != "unknown")
    sentences += [_RELATIONS[own.kind].format(own.first, own.second) for own in relations[:_MOST_RELATIONS]]
    if (more := len(relations) - _MOST_RELATIONS) > 0:
        sentences.append(
            f"{more} more pairs of classes are related or undecided; see the table of relations."
        )
    sentences += [
        f"{name} rounds different pairs to one value here, so as computed it agrees only about {kept:.3f} with "
        "its own class. Rescale it, or rank by another member."
        for name, kept in result.blurred.items()
    ]
    sentences += [*_on_agreement(result), *_on_severity(result.severity)]
    if result.skipped:
        sentences.append(f"Left out, for lack of values on these rows: {listed(list(result.skipped))}.")
    if not result.has_data:
        sentences.append(f"The figures are for {result.source}. Give your own data, as they depend on it.")
    return sentences


def _on_agreement(result: Comparison) -> Iterator[str]:
    pairs = list(combinations((own.first for own in result.classes), 2))
    alike = {(own.first, own.second) for own in result.relations if own.kind not in ("unknown", "opposite")}
    pairs = sorted(
        (pair for pair in pairs if pair not in alike),
        key=lambda pair: (result.overlap.at[pair], result.agreement.at[pair]),
    )
    if not pairs:
        return

    def figures(pair: tuple[str, str]) -> str:
        low, high = (end.at[pair] for end in result.overlap_interval)
        interval = "" if result.is_exact else f" ({low:.0%} to {high:.0%})"
        return (
            f"share {_percent(result.overlap.at[pair])}{interval} of the {result.k} nearest neighbours, and agree "
            f"{result.agreement.at[pair]:.4f} overall"
        )

    least, most = pairs[0], pairs[-1]
    if result.overlap_interval[0].at[least] >= _NEARLY_ALL:
        yield f"For neighbours the choice matters little here. Even {listed(least)} {figures(least)}."
    else:
        yield f"The choice matters{' most' * (len(pairs) > 1)} between {listed(least)}: they {figures(least)}."
        if len(pairs) > 1:
            yield f"The closest classes are those of {listed(most)}: they {figures(most)}."


def _percent(share: float) -> str:
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def _on_severity(order: Sequence[Severity]) -> Iterator[str]:
    if order and order[-1].mean - order[0].mean >= 0.005:
        yield (
            f"{order[0].name} is the most severe and {order[-1].name} the mildest: as similarities they average "
            f"{order[0].mean:.3g} and {order[-1].mean:.3g}. A threshold for one does not suit the other."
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
    rows = [
        (str(number) * (name == own.first), name, str(result.measures[name].kind), _brief(member.link))
        for number, own in enumerate(result.classes, 1)
        for name, member in own.items()
    ]
    remarks = [f"Proved for {_VECTORS[result.domain]} vectors of every length."]
    remarks += [f"Fitted on these rows: {listed(result.fitted)}."] * bool(result.fitted)
    return Section(
        "Classes", _headed(("class", "measure", "kind", "value, where the first is s"), rows), remarks
    )


def _brief(link: Cell) -> Cell:
    return "(not found)" if link is None else link if len(said(link)) <= _LONGEST_LINK else "(a long formula)"


def _relations(result: Comparison) -> list[tuple[str, str, str]]:
    words = {
        "neighbours": "same neighbours for each query",
        "defined": "same order but for 0/0",
        "defined neighbours": "same neighbours but for 0/0",
        "opposite": "opposite order",
        "unknown": "unknown",
    }
    return [(own.first, own.second, words[own.kind]) for own in result.relations]


def _on_data(result: Comparison) -> Iterator[Section]:
    scale = (
        "1 is the same order, 0 the opposite, and about 0.5 unrelated. A pair tied by just one costs half."
    )
    yield Section(
        "Agreement between classes",
        _triangle(result, result.agreement, result.agreement_interval, 4),
        [scale, _basis(result)],
    )
    yield Section(
        f"Overlap of the {result.k} nearest neighbours",
        _triangle(result, result.overlap, result.overlap_interval, 3),
        ["A query is not its own neighbour. Rows that tie for the last places share them equally."],
    )
    # One for each two measures, so that the pair that differs most does not fill the table.
    each = {frozenset((own.near, own.far)): own for own in reversed(result.disagreements)}
    shown = (
        result.disagreements
        if len(each) == 1
        else [own for own in result.disagreements if own in each.values()]
    )
    heading = ("query", "row", "near for", "rank", "value", "far for", "rank", "value")
    rows = list(map(_disagreement, shown[:_MOST_DISAGREEMENTS]))
    remark = f"Ranks run from 1 to {result.n_rows - 1:,}. Tied rows have the mean of their ranks."
    yield Section("Largest disagreements", _headed(heading, rows), [remark] * bool(rows))


def _basis(result: Comparison) -> str:
    if result.is_exact:
        return "Exact: every row is a query."
    return (
        f"From {result.n_queries:,} random queries (seed {result.seed}) against all rows, with 95% intervals."
    )


def _triangle(
    result: Comparison, table: pd.DataFrame, interval: Sequence[pd.DataFrame], digits: int
) -> list[Sequence[Cell]]:
    """Columns go by the number of their class, as formulas are too long to head them."""
    firsts = [own.first for own in result.classes]
    margins = pd.concat([table - interval[0], interval[1] - table]).groupby(level=0).max()

    def cell(one: str, other: str) -> str:
        return f"{table.at[one, other]:.{digits}f}" + f"±{margins.at[one, other]:.{digits}f}" * (
            not result.is_exact
        )

    rows = [
        (
            str(i + 1),
            one,
            *(cell(one, other) if j < i else "-" * (j == i) for j, other in enumerate(firsts[:-1])),
        )
        for i, one in enumerate(firsts)
    ]
    return _headed(("class", "measure", *map(str, range(1, len(firsts)))), rows)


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
