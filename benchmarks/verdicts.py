"""The share of decided verdicts over the binary catalogue, and their times.

    python benchmarks/verdicts.py [GROUP ...] [--match REGEX] [--timeout SECONDS]

The groups are the five properties, `triangle` (of 1 - S, for each S proved normalised), `pairs` (every
pairwise equivalence), `classes` (the pairs inside known classes, where defined) and `range`.
"""

import argparse
import re
import statistics
import time
from collections import Counter
from functools import partial
from itertools import combinations

import simdsl as sd
from simdsl.language.tree import uses_counts

PROPERTIES = ("symmetric", "positive", "normalized", "maximal", "monotone")
GROUPS = (*PROPERTIES, "triangle", "pairs", "classes", "range")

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


def outcome(group, answer):
    """What to count the answer as, and whether it meets the group's aim."""
    if group == "range":
        return ("exact", True) if all(answer.tight) else ("bounded", False)
    label = "reversed" if answer.reversed else answer.status
    return label, label in ("proved", "reversed") if group == "classes" else answer.is_decided


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--match", default="", help="only measures (the first of a pair) whose name matches")
    parser.add_argument("--timeout", type=float, default=10)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    measures = binary_measures()
    sd.prove("a >= 0", timeout=60)  # Starts the worker.
    for group in options.groups or GROUPS:
        times, counts, missed = {}, Counter(), []
        for label, ask in questions(group, measures, re.compile(options.match).search).items():
            start = time.perf_counter()
            kind, is_met = outcome(group, ask(timeout=options.timeout))
            times[label] = time.perf_counter() - start
            counts[kind] += 1
            missed += [label] * (not is_met)
        if times:
            slowest = max(times, key=times.get)
            print(
                f"{group}: {len(times) - len(missed)} of {len(times)} ({1 - len(missed) / len(times):.1%}); "
                f"{', '.join(f'{count} {kind}' for kind, count in counts.most_common())}; "
                f"median {statistics.median(times.values()):.3f} s, total {sum(times.values()):.0f} s, "
                f"slowest {times[slowest]:.1f} s ({slowest})"
            )
            print(
                "".join(f"  missed: {label} ({times[label]:.1f} s)\n" for label in missed), end="", flush=True
            )


if __name__ == "__main__":
    main()
