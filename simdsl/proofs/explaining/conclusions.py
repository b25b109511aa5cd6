"""What follows from the findings for someone who uses the measure."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import sympy

from simdsl.proofs.explaining.findings import Findings
from simdsl.proofs.explaining.identity import Identification, Match
from simdsl.proofs.wording import listed, said

_MOST_NAMED, _LONGEST_QUOTED = 3, 40
_THRESHOLD = sympy.Rational(4, 5)


def conclusions(found: Findings) -> list[str]:
    parts = (_identity, _ranking, _absences, _oddities, _metric, _kernel, _empty, _sensitivity, _signs)
    return [sentence for part in parts for sentence in part(found)]


def warnings(found: Findings) -> list[str]:
    return [*_saturation(found), *_failures(found)]


def _names(matches: list[Match], known: Identification) -> str:
    """The names, with what limits each group of them."""
    ordered = sorted(matches, key=known.caveat)
    groups = ((caveat, [own.name for own in group]) for caveat, group in groupby(ordered, known.caveat))
    return ", and ".join(
        listed(names, _MOST_NAMED) + f" ({caveat})" * bool(caveat) for caveat, names in groups
    )


def _others(found: Findings, *relations: str) -> list[Match]:
    matches = found.identification.matches if found.identification else ()
    own = found.entry.name if found.entry else None
    return [match for match in matches if match.relation in relations and match.name.split("(")[0] != own]


def _identity(found: Findings) -> Iterator[str]:
    known = found.identification
    if known is None:
        return
    if twins := _others(found, "equal"):
        opening = "It also equals" if found.entry else "It is a known measure: it equals"
        yield f"{opening} {_names(twins, known)}."
    elif known.undecided and not known.matches:
        yield f"On a sample it ranks like {listed(known.undecided, _MOST_NAMED)}, but that is not proved."
    elif not (known.matches or found.entry):
        yield "It seems to be new: no catalogue entry was found to equal it or to rank as it does."


def _best_known(found: Findings) -> Match | None:
    """The first in the catalogue of those that rank alike or oppositely, on the widest domain."""
    known, matches = found.identification, _others(found, "equivalent", "reversed")
    return min(matches, key=known.caveat) if known and matches else None


def _ranking(found: Findings) -> Iterator[str]:
    if (known := found.identification) and (best := _best_known(found)):
        fellows = [own for own in _others(found, best.relation) if known.caveat(own) == known.caveat(best)]
        ranks = "like" if best.relation == "equivalent" else "in the opposite order to"
        sentence = f"It ranks {ranks} {_names(fellows, known)}, so nearest neighbours are the same."
        yield sentence + _conversion(found, best)


def _conversion(found: Findings, match: Match) -> str:
    if match.link is None or not found.range or not all(end.is_number for end in found.range):
        return ""
    own = _THRESHOLD if found.kind != "distance" else 1 - _THRESHOLD
    other = match.link.subs("s", own)
    if not (found.range.low < own < found.range.high and other.is_number and other.is_real):
        return ""
    return f" Thresholds convert: {float(own):g} here is {short(other)} in {match.name}."


def short(value: Any) -> str:
    """Exact where that is brief, and else to three digits."""
    text = said(value)
    if len(text) <= 5 or not (value.is_number and value.is_finite):
        return text
    return (
        f"{float(value):.3g}"
        if value == sympy.Rational(f"{float(value):.3g}")
        else f"about {float(value):.3g}"
    )


def _absences(found: Findings) -> Iterator[str]:
    if found.status("ignores_d") == "proved":
        yield "Shared absences do not count: a column that neither object has changes nothing."
    elif found.status("ignores_d") == "refuted":
        sentence = "Shared absences count, so the value depends on which columns the table has."
        if (far := found.far) and far.exists and len(said(far.value)) <= _LONGEST_QUOTED:
            condition = f" (if {said(far.condition)})" if far.exceptions else ""
            sentence += f" On ever sparser data it tends to {said(far.value)}{condition}."
        yield sentence


def _oddities(found: Findings) -> Iterator[str]:
    if found.status("symmetric") == "refuted":
        yield "It is not symmetric, so it matters which object is the query x."
    elif found.status("symmetric") == "conditional":
        yield f"It is symmetric exactly when {said(found.properties['symmetric'].condition)}."
    for name, sentence in (
        ("maximal", "An object need not be its own best match."),
        ("monotone", "Sharing one more feature, or differing in one fewer, can make a pair less alike."),
    ):
        if found.status(name) == "refuted" and not found.properties[name].only_at_resolved_forms:
            yield sentence


def _metric(found: Findings) -> Iterator[str]:
    subject = "It" if found.distance == "S" else found.distance
    root = "its square root" if found.distance == "S" else f"sqrt({found.distance})"
    if found.status("metric") == "proved":
        yield f"{subject} is a metric, so ball trees and other methods that need one are safe."
    elif found.status("metric") == "conditional":
        yield f"{subject} is a metric exactly when {said(found.properties['metric'].condition)}."
    elif found.status("triangle") == "proved":
        yield f"{subject} obeys the triangle inequality, but is not a metric."
    elif found.status("root_metric") == "proved":
        yield f"{subject} is not a metric, but {root} is: use that where a method needs one."
    elif found.status("root_triangle") == "proved":
        yield f"{subject} is not a metric, but {root} obeys the triangle inequality: use that in a ball tree."
    elif found.status("triangle") == "refuted":
        also = f", and so does {root}" if found.status("root_triangle") == "refuted" else ""
        yield f"{subject} breaks the triangle inequality{also}: a ball tree on it can miss neighbours."
    elif found.status("metric") == "refuted":
        yield f"{subject} is not a metric."


def _kernel(found: Findings) -> Iterator[str]:
    match found.status("psd"):
        case "proved":
            yield "It is a valid kernel, for support vector machines and Gaussian processes."
        case "conditional":
            yield f"It is a valid kernel exactly when {said(found.properties['psd'].condition)}."
        case "refuted" if found.status("symmetric") != "refuted":
            yield "It is not a valid kernel: its matrices can have negative eigenvalues."


def _empty(found: Findings) -> Iterator[str]:
    places = {place.meaning: place for place in found.singularities or ()}
    for meaning, subject in (("both empty", "Two empty rows"), ("two zero vectors", "Two zero vectors")):
        place = places.get(meaning)
        if place and place.exists is False and place.value not in (None, sympy.nan):
            yield f"{subject} score {said(place.value)}, by convention: the formula has no limit there."


def _sensitivity(found: Findings) -> Iterator[str]:
    shape = found.discrimination
    if found.severity not in (None, 0, sympy.nan) and found.severity.free_symbols.isdisjoint(
        sympy.symbols("M d")
    ):
        yield f"Two sets of one size score 1/2 when they share {short(found.severity)} of their features."
    if not (shape and shape.peaks and shape.interval) or isinstance(shape.peaks[0], sympy.Interval):
        return
    if shape.interval[1] != sympy.pi / 2:
        name = (
            shape.variable if shape.variable.name != "z" or shape.meaning == "its argument" else shape.meaning
        )
        if finite := [short(peak) for peak in shape.peaks if not peak.has(sympy.oo, -sympy.oo, sympy.nan)]:
            yield f"It is steepest, and so discriminates most, where {name} is {listed(finite)}."
        if found.far and found.far.exists and found.far.value.is_finite:
            yield f"As {name} grows it tends to {short(found.far.value)}."
    elif not any(peak.has(sympy.Piecewise) for peak in shape.peaks):
        share = "(a + d)/n" if "d" in shape.meaning else "a/(a + b + c)"
        ends = {0: "among near duplicates", sympy.pi / 2: "among very unlike pairs"}
        places = [
            ends.get(own) or f"where {share} is {short(1 / (1 + sympy.tan(own)))}" for own in shape.peaks
        ]
        yield f"Its discrimination power peaks {listed(places)}."


def _signs(found: Findings) -> Iterator[str]:
    examples = (own.example for own in found.properties.values() if own.example)
    if any((entry or 0) < 0 for example in examples for entries, _ in example.runs for entry in entries):
        yield "Some failures below use negative entries. If your data has none, set domain to nonnegative."


def _saturation(found: Findings) -> Iterator[str]:
    best = _best_known(found)
    for own in found.saturation:
        variable = "Jaccard" if own.variable == "a/(a + b + c)" else own.variable
        is_exact = own.variable != "a/(a + b + c)" or bool(found.discrimination and _is_in_jaccard(found))
        pairs = f"every {variable}" if is_exact else f"pairs with b = c and a {variable}"
        advice = f" To rank them, use {best.name}." if best else ""
        yield f"In float64 it is {own.value} for {pairs} {own.side} {own.edge:g}, so such pairs tie.{advice}"


def _is_in_jaccard(found: Findings) -> bool:
    shape = found.discrimination
    return bool(shape and shape.meaning == "atan((b + c)/a)" and shape.second_angle is None)


def _failures(found: Findings) -> Iterator[str]:
    places = found.singularities or ()
    if infinite := [own.place for own in places if own.value in (sympy.oo, -sympy.oo)]:
        yield f"It is infinite where {infinite[0]}{_more(infinite)}."
    if undefined := [own.place for own in places if own.value is sympy.nan]:
        yield f"It has no value where {undefined[0]}{_more(undefined)}."


def _more(places: list[str]) -> str:
    return f", and in {len(places) - 1} more of the places below" * (len(places) > 1)
