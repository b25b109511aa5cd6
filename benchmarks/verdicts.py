"""The share of decided verdicts over the binary catalogue, and their times.

    python benchmarks/verdicts.py [GROUP ...] [--match REGEX] [--timeout SECONDS]

The groups are the five properties, `triangle` (of 1 - S, for each S proved normalised), `pairs` (every
pairwise equivalence), `classes` (the pairs inside known classes, where defined), `range`, and `commands`
(`explain` on the survey's measures, and `list`). The exit status is 1 if a target is missed.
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


def binary_measures():
    measures = {name: sd.measure(name) for name, entry in sd.catalog.items() if entry.kind != "transfer"}
    return {name: measure for name, measure in measures.items() if uses_counts(measure.tree)}


def questions(group, measures, wanted):
    """Each question's label, and a function of the timeout that answers it."""
    chosen = {name: measure for name, measure in measures.items() if wanted(name)}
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
    if group == "range":
        return all(answer.tight)
    return answer.status == "proved" or answer.reversed if group == "classes" else answer.is_decided


def shares(report, groups, wanted, timeout):
    columns = "Group", "Questions", "Decided, %", "Target", "Median, s", "Target", "Undecided"
    report.table(f"Verdicts on the binary catalogue, with a timeout of {timeout:g} s", *columns)
    measures = binary_measures()
    sd.prove("a >= 0", timeout=60)  # Starts the worker.
    for group in groups:
        times, undecided = [], []
        for label, ask in questions(group, measures, wanted).items():
            start = time.perf_counter()
            undecided += [label] * (not is_settled(group, ask(timeout=timeout)))
            times.append(time.perf_counter() - start)
        if times:
            share, median = 100 - 100 * len(undecided) / len(times), statistics.median(times)
            enough = report.at_least(group, share, TARGETS[group]) if TARGETS[group] else ""
            quick = report.at_most(f"time of {group}", median, 0.2)
            report.row(group, f"{len(times):,}", share, enough, median, quick, ", ".join(undecided))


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
    parser.add_argument("--match", default="", help="only measures (the first of a pair) whose name matches")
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
