"""The share of decided verdicts over the catalogue, the share of those without holes, and their times.

    python benchmarks/verdicts.py [GROUP ...] [--match REGEX] [--timeout SECONDS]

On formulas in the counts the groups are the five properties, `triangle` (of 1 - S, for each S proved
normalised), `pairs` (every pairwise equivalence), `classes` (the pairs inside known classes, where defined)
and `range`. On the other entries they are the five properties, `triangle` (of each distance, and of 1 - S for
each other S proved normalised) and `range`, each with `numeric-` in front. `published` has standard results
on divergences and kernels, and `commands` times `explain` on the survey's measures, and `list`.

A formula such as `poincare` has no value on some pairs, and there a claim is neither true nor false. So an
undecided numeric question is asked again with `defined_only=True`, and its group's target counts that answer.
The exit status is 1 if a target is missed.
"""

import argparse
import re
import statistics
import time
from functools import partial
from itertools import combinations

from timing import Report, in_fresh_process

import simdsl as sd
from simdsl.ir.symbols import uses_counts

PROPERTIES = ("symmetric", "positive", "normalized", "maximal", "monotone")
# The percentage of each group that is to be decided.
TARGETS = dict.fromkeys(PROPERTIES, 95) | {"triangle": 90, "pairs": 99, "classes": 95, "range": 0}
NUMERIC = "numeric-"
TARGETS |= {NUMERIC + group: 95 for group in (*PROPERTIES, "triangle", "range")} | {"published": 100}
GROUPS = (*TARGETS, "commands")

SURVEY = (
    "jaccard dice sorensen_4a anderberg_8a sokal_sneath_2 ochiai kulczynski_2 fermi_dirac"
    " fermi_dirac(pi/4,0.01) tversky precision recall rogers_tanimoto simple_matching sokal_sneath_1"
    " russell_rao yule_q_unit yule_y_unit baulieu dist dot mahalanobis minkowski manhattan chebyshev cosine"
    " (cosine+1)/2 polynomial_kernel gaussian_kernel cauchy(dist) gaussian(dist) fermi(dist)"
)
LISTS = (("--like", "jaccard"), ("--like", "a/(a + 3b + 3c)"), ("--require", "metric"))

# Measures that order all tables with positive cells alike, or exactly in reverse, at n = 12 and n = 19.
CLASSES = (
    "jaccard dice jaccard_3w sorensen_4a anderberg_8a sokal_sneath_2 fermi_dirac kulczynski_1 van_der_maarel"
    " dice_sbfl jaccard_distance lance_williams sokal_sneath_distance betadiver_z",
    "simple_matching matches rogers_tanimoto sokal_sneath_1 sokal_sneath_3 hamann austin_colwell"
    " consonni_todeschini_1 consonni_todeschini_2 euclid_sbfl mismatches euclidean mean_manhattan vari"
    " size_difference rogers_tanimoto_distance betadiver_c",
    "yule_q yule_y yule_q_unit yule_y_unit digby odds_ratio pearson_heron_2 yule_distance batagelj_bren",
    "ochiai sorgenfrei hellinger_choi chord",
    "kulczynski_2 johnson mcconnaughey betadiver_co",
    "wong_1 russell_rao consonni_todeschini_3 russell_rao_distance",
    "phi mean_square_contingency phi_angle",
    "phi_squared chi_squared pearson_2 cramer_v",
    "forbes_1 pointwise_mutual_information tarwid",
    "rogot_goldberg scott_pi rogot_1",
    "simpson betadiver_sim",
    "sokal_sneath_4 fleiss",
    "maxwell_pilliner kuder_richardson",
    "baroni_urbani_buser_1 baroni_urbani_buser_2",
    "m2 kulsinski",
    "betadiver_i betadiver_e",
    "betadiver_minus_2 betadiver_minus_3",
)

SIMPLEX = {"assume": ["sum(x) == 1", "sum(y) == 1"], "domain": "nonnegative"}
SIZES = {"domain": "nonnegative"}
MATERN = "(1 + sqrt(3)*dist)*exp(-sqrt(3)*dist)"
# Each is true. A row is a claim and its options, or else a formula, its options and a property.
PUBLISHED = (
    ("squared_chord <= kullback_leibler <= pearson_chi_squared", SIMPLEX),
    ("jensen_shannon <= jeffreys/4", SIMPLEX),
    ("jensen_shannon <= log(2)*total_variation", SIMPLEX),
    ("manhattan^2 <= pearson_chi_squared", SIMPLEX),
    ("kullback_leibler >= 2*total_variation^2", SIMPLEX),
    ("sum(x*log(x/y)) >= sum(x)*log(sum(x)/sum(y))", SIZES | {"defined_only": True}),
    ("exp(mean(log(x))) <= mean(x)", SIZES | {"defined_only": True}),
    ("dot <= sum(x^3)^(1/3)*sum(y^(3/2))^(2/3)", SIZES),
    ("sqrt(sum(x*log(x) + y*log(y))/2 - sum((x + y)/2*log((x + y)/2)))", SIZES, "metric"),
    ("sqrt(1 - kumar_hassebrook)", {}, "metric"),
    ("quadratic(tanimoto)", {}, "psd"),
    ("hellinger", SIMPLEX, "metric"),
    (MATERN, {}, "psd"),
    ("sum(cos(x - y))", {}, "psd"),
    ("1 - acos(cosine)/pi", {}, "psd"),
    ("at(bray_curtis, x=k*x, y=k*y) == bray_curtis", {}),
)


def catalogue():
    """The measures in the counts, and the others."""
    measures = {name: sd.measure(name) for name, entry in sd.catalog.items() if entry.kind != "transfer"}
    binary = {name: measure for name, measure in measures.items() if uses_counts(measure.tree)}
    return binary, {name: u for name, u in measures.items() if name not in binary and u.reads_objects}


def published():
    for text, options, *names in PUBLISHED:
        ask = partial(sd.measure(text).check, *names) if names else partial(sd.prove, text)
        yield ": ".join([text, *names]), partial(ask, **options)
    yield f"{MATERN} ~ -dist", partial(sd.equivalent, MATERN, "-dist")


def numeric_questions(name, measures):
    """As the atlas asks: a distance is read in its own direction, and `monotone` is judged on 0/1 data."""
    for label, measure in measures.items():
        is_distance = sd.catalog[label].kind == "distance"
        if name == "range":
            yield label, measure.range
        elif name != "triangle":
            directed = -measure if is_distance and name in ("maximal", "monotone") else measure
            yield label, partial(directed.check, name, domain="binary" if name == "monotone" else None)
        elif is_distance or measure.check("normalized").status == "proved":
            yield label, partial((measure if is_distance else 1 - measure).check, name)


def questions(group, measures, wanted):
    """Each question's label, and a function of the timeout that answers it."""
    if group == "published":
        return {label: ask for label, ask in published() if wanted(label)}
    chosen = {name: measure for name, measure in measures.items() if wanted(name)}
    if group.startswith(NUMERIC):
        return dict(numeric_questions(group.removeprefix(NUMERIC), chosen))
    if group in PROPERTIES:
        return {name: partial(measure.check, group) for name, measure in chosen.items()}
    if group == "range":
        return {name: measure.range for name, measure in chosen.items()}
    if group == "triangle":
        normalised = (name for name in chosen if chosen[name].check("normalized").status == "proved")
        return {name: partial((1 - chosen[name]).check, "triangle") for name in normalised}
    if group == "pairs":
        pairs = (pair for pair in combinations(measures, 2) if wanted(pair[0]))
        return {f"{u} ~ {v}": partial(sd.equivalent, measures[u], measures[v]) for u, v in pairs}
    pairs = (pair for names in CLASSES for pair in combinations(names.split(), 2) if wanted(pair[0]))
    ask = partial(sd.equivalent, defined_only=True, domain="binary")
    return {f"{u} ~ {v}": partial(ask, u, v) for u, v in pairs}


def is_settled(group, answer):
    if group.endswith("range"):
        return all(answer.tight)
    if group in ("classes", "published"):
        return answer.status == "proved" or (group == "classes" and answer.reversed)
    return answer.is_decided


def shares(report, groups, wanted, timeout):
    columns = "Questions", "Decided, %", "Or where defined, %", "Target", "No holes, %", "Median, s", "Target"
    report.table(
        f"Verdicts on the catalogue, with a timeout of {timeout:g} s", "Group", *columns, "Undecided"
    )
    binary, numeric = catalogue()
    sd.prove("a >= 0", timeout=60)  # Starts the worker.
    for group in groups:
        is_numeric = group.startswith(NUMERIC)
        times, undecided, whole, partly = [], [], [], 0
        for label, ask in questions(group, numeric if is_numeric else binary, wanted).items():
            start = time.perf_counter()
            answer = ask(timeout=timeout)
            times.append(time.perf_counter() - start)
            if is_settled(group, answer):
                whole.append(not answer.holes)
            elif is_numeric and is_settled(group, ask(timeout=timeout, defined_only=True)):
                partly += 1
            else:
                undecided.append(label)
        if times:
            share, wider = (100 * count / len(times) for count in (len(whole), len(whole) + partly))
            enough = report.at_least(group, wider, TARGETS[group]) if TARGETS[group] else ""
            median = statistics.median(times)
            quick = report.at_most(f"time of {group}", median, 3 if group == "published" else 0.2)
            checked = 100.0 * statistics.mean(whole) if whole else ""
            cells = share, wider if is_numeric else "", enough, checked, median, quick
            report.row(group, f"{len(times):,}", *cells, ", ".join(undecided))


def commands(report, wanted):
    report.table("Commands, each in a fresh process", "Command", "Seconds", "Target")
    runs = [(("list", *options), 2) for options in LISTS] + [
        (("explain", text), 5) for text in SURVEY.split()
    ]
    seconds("explain", "a")  # Fills the bytecode cache.
    for arguments, target in runs:
        if wanted(name := " ".join(arguments)):
            taken = seconds(*arguments)
            report.row(f"`{name}`", taken, report.at_most(name, taken, target))


def seconds(*arguments):
    start = time.perf_counter()
    in_fresh_process(f"import sys; from simdsl.cli import main; sys.argv[1:] = {arguments!r}; main()")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument(
        "--match", default="", help="only the measures (of pairs, the first) or claims that match"
    )
    parser.add_argument("--timeout", type=float, default=10)
    options, report = parser.parse_args(), Report()
    groups, wanted = options.groups or GROUPS, re.compile(options.match).search
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    if asked := [group for group in groups if group in TARGETS]:
        shares(report, asked, wanted, options.timeout)
    if "commands" in groups:
        commands(report, wanted)
    return report.exit_status()


if __name__ == "__main__":
    raise SystemExit(main())
