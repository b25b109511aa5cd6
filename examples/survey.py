"""Derives the claims of a survey of similarity measures from the formulas alone.

M.-J. Lesot, M. Rifqi and H. Benhadda, "Similarity measures for binary and numerical data: a survey",
Int. J. Knowledge Engineering and Soft Data Paradigms 1(1), 2009. The numbers are ours. Claims 11 and 15 are
about data, so they are computed and not proved.
"""

import re
from itertools import combinations

import numpy as np
import sympy

import simdsl as sd

PATIENT = {"timeout": 300}
FERMI_DIRAC = "fermi_dirac(phi0, gamma)"
YULES = ["yule_q_unit", "yule_y_unit"]
MATCHING = ["sokal_sneath_1", "rogers_tanimoto", "simple_matching"]
TYPE_2 = [*MATCHING, *YULES, "russell_rao"]
CLASSES = [
    ["jaccard", "dice", "sorensen_4a", "anderberg_8a", "sokal_sneath_2", FERMI_DIRAC],
    MATCHING,
    YULES,
    ["ochiai"],
    ["kulczynski_2"],
    ["russell_rao"],
]


def show(*words):
    print("   ", *words)


def prove(claim, **options):
    show(sd.prove(claim, **options, **PATIENT).headline)


def check(formula, name, **options):
    show(sd.measure(formula).check(name, **options, **PATIENT).headline)


print("1. Tversky's model")
check("tversky", "symmetric")
for k, name in enumerate(["sokal_sneath_2", "jaccard", "dice", "sorensen_4a", "anderberg_8a"], start=-1):
    prove(f"tversky(2^-k, 2^-k) == {name} where k = {k}")

print("2. Means of precision and recall. Correction: a/(a + b) is the share of x that lies in y")
prove("ochiai == sqrt(precision*recall)")
prove("kulczynski_2 == (precision + recall)/2")
prove("ochiai == cosine")
prove("precision == sum(x*y)/sum(x)", defined_only=True)

print("3. One measure under several names")
prove("(hamann + 1)/2 == simple_matching")
prove("simple_matching == 1 - sum(x != y)/n")
prove("1 - baulieu(alpha, 0) == tversky(1/alpha, 1/alpha)")

print("4. Swapping a and d")
for name in [*TYPE_2, "baulieu"]:
    swapped = re.sub(r"\b[ad]\b", lambda count: "d" if count[0] == "a" else "a", sd.catalog[name].formula)
    prove(f"{name} == {swapped}", defined_only=True)
show(
    "Russell-Rao has one value for each s = a from 0 to n:", sd.equivalent("a", "russell_rao", **PATIENT).link
)

print("5. When one set contains the other, and neither is empty")
for name in YULES:
    prove(f"{name} == 1", assume=["b == 0 or c == 0", "a > 0"])

print("6. As d grows. Correction: the Yule measures need a > 0")
for name in TYPE_2:
    far = sd.measure(name).limit(d=sympy.oo, **PATIENT)
    show(name, "tends to", far.value, f"if {far.condition}" if far.exceptions else "")

print("7. Indeterminate forms")
for name in ["jaccard", "ochiai", "kulczynski_2", *TYPE_2]:
    places = sd.measure(name).singularities(**PATIENT)
    show(f"{name}:", "; ".join(f"{place.meaning} {place.value}" for place in places) or "none")

print("8. Classes of equivalent measures")
for first, *others in CLASSES:
    for other in others:
        show(sd.equivalent(first, other, **PATIENT).headline)
between = [sd.equivalent(u[0], v[0], **PATIENT).status for u, v in combinations(CLASSES, 2)]
show(f"Of the {len(between)} pairs of different classes, {between.count('refuted')} are refuted.")

print("9. Links. Correction: Yule's Q is a function of Yule's Y")
for first, second in [("jaccard", "dice"), ("yule_y_unit", "yule_q_unit")]:
    show(second, "=", sd.equivalent(first, second, **PATIENT).link, "with s =", first)

print("10. Equivalence within a family")
for family in ["tversky", "baulieu"]:
    show(sd.equivalent(f"{family}(alpha, beta)", f"{family}(alpha2, beta2)", **PATIENT).headline)

print("11. Degrees of equivalence, over all points of {0,1}^10")
degrees = sd.compare(["jaccard", "dice", "ochiai", "simple_matching"], **PATIENT).agreement["jaccard"]
for name, degree in degrees.drop("jaccard").items():
    show(f"jaccard and {name}: {degree:.2f}")

print("12. Severity. Correction: the bound is on a, not on alpha")
least = sd.measure("tversky(2^-k, 2^-k)").severity(assume="k >= -1", **PATIENT)
show("tversky(2^-k, 2^-k) reaches 1/2 when a/M >=", least)
prove("jaccard <= dice")

print("13. Discrimination power")
show("jaccard has the slope", sd.measure("jaccard").discrimination(**PATIENT).derivative)
show("fermi_dirac is steepest at", *sd.measure(FERMI_DIRAC).discrimination(**PATIENT).peaks)
show(
    "As gamma grows it tends to",
    sd.measure("fermi_dirac(pi/4, gamma)").limit(gamma=sympy.oo, **PATIENT).value,
)

print("14. The dot product and the cosine")
check("dot", "maximal")
check("cosine", "maximal")
prove("dot(x, k*x)/(norm(x)*norm(k*x)) == 1", defined_only=True)

print("15. Weights are scales, and whitening uncorrelated columns is standardising them")
rows, w = np.array([[u, v] for u in (0, 1, 5) for v in (-20, 30)]), np.array([4, 0.01])
show("weighted:    ", sd.measure("weighted(dist, w)", w=w).pdist(rows)[:5])
show("scaled:      ", sd.measure("dist").pdist(rows * np.sqrt(w))[:5])
show("mahalanobis: ", sd.measure("mahalanobis").fit(rows).pdist(rows)[:5])
show("standardized:", sd.measure("standardized(dist)").fit(rows).pdist(rows)[:5])

print("16. Steepest points. Correction: those of cauchy and gaussian are not as printed")
for name in ["fermi", "cauchy", "gaussian"]:
    show(f"{name}:", *sd.measure(name).discrimination(**PATIENT).peaks)

print("17. Kernels")
prove("gaussian_kernel(sigma) == gaussian(dist, sqrt(2)*sigma, 2)")
show(
    "In the plane, (dot + 1)^2 =",
    sd.measure("polynomial_kernel(1, 2)").to_sympy().subs("n", 2).doit().expand(),
)

print("18. A transfer function of a normalised distance")
similarity, known = "gaussian(saturate(dist, low, high), sigma, gamma)", ["low >= 0", "high > low"]
check(f"1 - {similarity}", "symmetric", assume=known)
check(f"1 - {similarity}", "normalized", assume=known)
check(similarity, "maximal", assume=known)
check("gaussian(rescale(mahalanobis), sigma, gamma)", "maximal")
