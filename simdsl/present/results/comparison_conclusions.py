"""What follows from a comparison for someone who chooses among its measures."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import cast

import pandas as pd

from simdsl.analysis.rank_classes.partition import Relation
from simdsl.choose.comparison import Comparison, Severity
from simdsl.errors import listed

_DATA = {"binary": "0/1 data", "nonnegative": "non-negative data", "real": "real data"}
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
_MOST_NAMED, _MOST_RELATIONS = 6, 8
_NEARLY_ALL, _ALIKE = 0.95, 0.9999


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
    data = _DATA[result.domain]
    if len(result.classes) == len(result.measures) > 1 and not result.unknown:
        yield f"No two of these measures are equivalent on {data}."
    for group in (group for group in result.classes if len(group) > 1):
        is_mixed = any(member.reversed for member in group.values())
        yield (
            f"{listed(list(group), _MOST_NAMED)} are proved to give the same neighbours on all {data}. "
            "Choosing among them changes only the values"
            + (", and the direction: a distance is low where a similarity is high." if is_mixed else ".")
        )
    relations = sorted(result.relations, key=lambda relation: relation.kind != "unknown")
    for relation in relations[:_MOST_RELATIONS]:
        yield relation_words(relation)[1].format(listed([relation.first, relation.second]))
    if len(relations) > _MOST_RELATIONS:
        yield f"The table of relations has all {len(relations)} such pairs of classes."


def _on_agreement(result: Comparison) -> Iterator[str]:
    related = ((relation.first, relation.second) for relation in result.relations)
    alike = {pair for pair in related if _at(result.agreement, pair) >= _ALIKE}  # These have their sentence.
    pairs = sorted(
        (pair for pair in combinations((group.first for group in result.classes), 2) if pair not in alike),
        key=lambda pair: (_at(result.overlap, pair), _at(result.agreement, pair)),
    )
    if not pairs:
        return
    least, most = pairs[0], pairs[-1]
    if _at(result.overlap_interval[0], least) >= _NEARLY_ALL:
        figures = _format_pair(result, least)
        yield f"For neighbours the choice matters little here: {listed(least)} {figures}."
        return
    matters = "matters most" if len(pairs) > 1 else "matters"
    yield f"The choice {matters} between {listed(least)}: they {_format_pair(result, least)}."
    if len(pairs) > 1:
        yield f"It matters least between {listed(most)}: they {_format_pair(result, most)}."


def _format_pair(result: Comparison, pair: tuple[str, str]) -> str:
    share, low, high = (
        _format_percent(_at(table, pair)) for table in (result.overlap, *result.overlap_interval)
    )
    interval = "" if result.is_exact else f" ({low} to {high})"
    neighbours = f"{result.k} nearest neighbours" if result.k > 1 else "nearest neighbours"
    return f"share {share}{interval} of the {neighbours}, and agree {_at(result.agreement, pair):.4f} overall"


def _at(table: pd.DataFrame, pair: tuple[str, str]) -> float:
    return cast(float, table.at[pair])


def _format_percent(share: float) -> str:
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def _on_severity(order: Sequence[Severity]) -> Iterator[str]:
    if order and order[-1].mean - order[0].mean >= 0.02:
        yield (
            f"{order[0].name} is the most severe and {order[-1].name} the mildest: as similarities they "
            f"average {order[0].mean:.3g} and {order[-1].mean:.3g}. Each needs its own threshold."
        )


def relation_words(relation: Relation) -> tuple[str, str]:
    """For a table, and for a sentence about the two classes."""
    is_late = relation.kind == "unknown" and relation.verdict.timed_out
    return _OUT_OF_TIME if is_late else _RELATIONS[relation.kind]
