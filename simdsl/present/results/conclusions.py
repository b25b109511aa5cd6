"""What follows from the findings for someone who uses the measure."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import sympy

from simdsl.analysis.explanation import DIRECTION, Findings
from simdsl.analysis.rank_classes.identity import Match
from simdsl.analysis.saturation import JACCARD
from simdsl.errors import listed
from simdsl.ir.sympy_text import format_expr
from simdsl.present.results.meanings import format_example, meanings
from simdsl.proofs.clock import OUT_OF_TIME

RELATIONS = {"equal": "equals", "equivalent": "ranks like", "reversed": "ranks in the opposite order to"}

_MOST_NAMED = 3
_RAISES = "Evaluation raises an error there, unless undefined= gives a value."
_THRESHOLD = sympy.Rational(4, 5)


def conclusions(found: Findings) -> list[str]:
    if found.reads and not (found.reads >= set("xy") or found.reads & set("abcd")):
        unread = " or ".join(sorted(set("xy") - found.reads))
        return [f"It never reads {unread}, so it does not compare two objects."]
    if found.range and found.range.low == found.range.high:
        return [f"It is {format_expr(found.range.low)} wherever it has a value, so it tells no pairs apart."]
    about_kin = _views, _identity, _ranking
    about_properties = _direction, meanings
    about_values = _empty, _severity, _steepness, _negative_entries
    return [sentence for part in (*about_kin, *about_properties, *about_values) for sentence in part(found)]


def warnings(found: Findings) -> list[str]:
    return [*_saturation(found), *_failures(found)]


def _others(found: Findings, *relations: str) -> list[Match]:
    """Those that hold most widely come first, and otherwise the catalogue's order stays."""
    matches = found.identification.matches if found.identification else ()
    others = (match for match in matches if match.relation in relations and not found.is_itself(match))
    return sorted(others, key=lambda match: (match.is_narrowed, match.domain == "binary", match.defined_only))


def _format_names(matches: Iterable[Match]) -> str:
    return listed([match.name for match in matches], _MOST_NAMED)


def _format_sentence(match: Match, clause: str) -> str:
    """It opens with the match's caveat, and a comma if that is more than one short phrase."""
    comma = "," if match.defined_only or len(match.narrower) > 1 else ""
    text = f"{match.caveat}{comma} {clause}".strip()
    return f"{text[0].upper()}{text[1:]}."


def _views(found: Findings) -> Iterator[str]:
    if found.inside:
        twins = [match.name for match in _others(found.inside, "equal") if not match.caveat]
        name = next(iter(twins), found.inside.text)
        yield f"It is {name}, applied through {listed([f'{view}(...)' for view in found.viewed])}."


def _identity(found: Findings) -> Iterator[str]:
    known = found.identification
    if known is None:
        return
    for caveat, group in groupby(_others(found, "equal"), key=lambda match: match.caveat):
        opening = "it equals" if found.entry or caveat else "it is a known measure: it equals"
        twins = list(group)
        yield _format_sentence(twins[0], f"{opening} {_format_names(twins)}")
    if known.undecided and not known.matches:
        outcome = f"the proof {OUT_OF_TIME}" if known.timed_out else "that is not proved"
        yield f"On a sample it ranks like {listed(known.undecided, _MOST_NAMED)}, but {outcome}."
    elif not (known.matches or found.entry or found.gap):
        yield "No catalogue entry was found to equal it or to rank as it does."


def _shares_neighbours(found: Findings, match: Match) -> bool:
    return bool(found.kind and match.kind) and (found.kind == match.kind) == (match.relation == "equivalent")


def _best_known(found: Findings) -> Match | None:
    """The first in the catalogue of those that find the same neighbours, on the widest domain."""
    matches = _others(found, "equivalent", "reversed")
    return next((match for match in matches if _shares_neighbours(found, match)), next(iter(matches), None))


def _ranking(found: Findings) -> Iterator[str]:
    if best := _best_known(found):
        kin = best.caveat, best.kind
        fellows = [match for match in _others(found, best.relation) if (match.caveat, match.kind) == kin]
        clause = f"it {RELATIONS[best.relation]} {_format_names(fellows)}"
        if _shares_neighbours(found, best):
            clause += ", so nearest neighbours are the same"
            if found.saturation:
                clause += " in exact arithmetic"
        elif found.kind and best.kind:
            clause += f", so as a {found.kind} it puts their farthest pairs first"
        conversions = filter(None, (_format_conversion(found, match) for match in fellows))
        yield _format_sentence(best, clause) + next(conversions, "")


def _format_conversion(found: Findings, match: Match) -> str:
    if match.link is None or not found.range or not all(end.is_number for end in found.range):
        return ""
    here = _THRESHOLD if found.kind != "distance" else 1 - _THRESHOLD
    other = match.link.subs("s", here)
    if not (found.range.low < here < found.range.high and other.is_number and other.evalf().is_real):
        return ""
    value = f"{float(other):g}" if other.is_Rational and 1000 % other.q == 0 else _format_number(other)
    return f" Thresholds convert: {float(here):g} here is {value} in {match.name}."


def _direction(found: Findings) -> Iterator[str]:
    if found.reads and found.kind is None and DIRECTION not in found.unfinished:
        yield "It is not clear whether high or low values mean alike: give its kind to search with it."
    elif found.kind_is_guessed:
        yield f"It is taken for a {found.kind} by a trial, not a proof: give its kind if that is wrong."


def _format_number(value: Any) -> str:
    """Exact where that is brief, and else to three digits."""
    text = format_expr(value)
    if len(text) <= 5 or not (value.is_number and value.evalf().is_finite):
        return text
    rounded = f"{float(value):.3g}"
    return rounded if value == sympy.Rational(rounded) else f"about {rounded}"


def _empty(found: Findings) -> Iterator[str]:
    subject = "Two empty rows" if found.reads & set("abcd") else "Two zero vectors"
    for place in found.singularities or ():
        if place.both_empty and place.exists is False and place.value not in (None, sympy.nan):
            value = format_expr(place.value)
            yield f"{subject} score {value}, by convention: the formula has no limit there."


def _severity(found: Findings) -> Iterator[str]:
    share = found.severity
    if share not in (None, 0, sympy.nan) and share.free_symbols.isdisjoint(sympy.symbols("M d")):
        words = _format_number(share) if share.is_number else f"a fraction {format_expr(share)}"
        yield f"Two sets of one size reach a score of 1/2 once they share {words} of their features."


def _steepness(found: Findings) -> Iterator[str]:
    shape = found.discrimination
    if not (shape and shape.peaks and shape.interval) or isinstance(shape.peaks[0], sympy.Interval):
        return
    if shape.interval[1] != sympy.pi / 2:
        seems = "seems on a grid to be" if shape.peaks_are_guessed else "is"
        name = shape.variable if shape.variable.name != "z" or shape.is_bare else shape.meaning
        if finite := [peak for peak in shape.peaks if not peak.has(sympy.oo, -sympy.oo, sympy.nan)]:
            places = listed(list(map(_format_number, finite)))
            yield f"It {seems} steepest, and so discriminates most, where {name} is {places}."
        if found.far and found.far.exists and found.far.value.is_finite:
            yield f"As {name} grows it tends to {_format_number(found.far.value)}."
    elif not any(peak.has(sympy.Piecewise, sympy.Interval) for peak in shape.peaks):
        # A peak at an end comes from the choice of the angle, as for any measure that is linear in the share.
        inner = [1 / (1 + sympy.tan(peak)) for peak in shape.peaks if peak not in shape.interval]
        if inner:
            verb = "seems on a grid to discriminate" if shape.peaks_are_guessed else "discriminates"
            share = "(a + d)/n" if shape.counts_d else JACCARD
            subject = f"On tables with {listed(shape.section.split(', '))}, it" if shape.section else "It"
            yield f"{subject} {verb} most where {share} is {listed(list(map(_format_number, inner)))}."


def _negative_entries(found: Findings) -> Iterator[str]:
    examples = (verdict.example for verdict in found.properties.values() if verdict.example)
    if any((entry or 0) < 0 for example in examples for entries, _ in example.runs for entry in entries):
        yield "Some counterexamples have negative entries. If your data has none, set domain to nonnegative."


def _saturation(found: Findings) -> Iterator[str]:
    best, shape = _best_known(found), found.discrimination
    advice = f" To rank them, use {best.name}." if best and _shares_neighbours(found, best) else ""
    # A function of the angle atan((b + c)/a) alone is a function of Jaccard alone.
    is_of_jaccard = shape and shape.interval and not (shape.counts_d or shape.section or shape.second_angle)
    for flat in found.saturation:
        if flat.variable != JACCARD:
            pairs = f"each {flat.variable} tried"
        else:
            pairs = "each Jaccard tried" if is_of_jaccard else "the pairs tried with b = c and a Jaccard"
        pairs += f" {flat.side} {flat.edge:g}"
        yield f"In float64 it is {flat.value} for {pairs}, so such pairs tie.{advice}"


def _failures(found: Findings) -> Iterator[str]:
    places = found.singularities or ()
    if infinite := [limit.place for limit in places if limit.value in (sympy.oo, -sympy.oo)]:
        yield f"It is infinite where {infinite[0]}{_format_more(infinite)}."
    if undefined := [limit.place for limit in places if limit.value is sympy.nan]:
        yield f"It has no value where {undefined[0]}{_format_more(undefined)}. {_RAISES}"
    elif found.gap:
        yield f"It has no value for some pairs, such as {format_example(found.gap)}. {_RAISES}"


def _format_more(places: list[str]) -> str:
    return f", and in {len(places) - 1} more of the places below" if len(places) > 1 else ""
