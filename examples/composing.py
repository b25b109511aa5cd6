"""Three choices make a similarity for numbers, and Gower's distance serves a mixed table.

Run it from the repository's root: python examples/composing.py
"""

from pathlib import Path

import pandas as pd

import simdsl as sd

DATA = Path(__file__).parent / "data"


def nearest(measure, table, name, count=3):
    hits = sd.Index(table.drop(index=name)).search(table.loc[[name]], measure, k=count)[0]
    return ", ".join(f"{label} {score:.3f}" for label, score in zip(hits.labels, hits.scores, strict=True))


zoo = pd.read_csv(DATA / "zoo.csv", index_col="animal")
traits = zoo.drop(columns="type")

print("Most like a dolphin")
for choice, text in {
    "a distance": "mahalanobis",
    "a normalisation": "rescale(mahalanobis)",
    "a transfer function": "fermi(rescale(mahalanobis), sigma=0.5, gamma=0.1)",
}.items():
    print(f"  with {choice}, {text}: {nearest(sd.measure(text).fit(traits), traits, 'dolphin')}")

mix = sd.measure(
    '0.7*on(jaccard, "hair", "eggs", "fins") + 0.3*on(gaussian(standardized(dist), 1, 2), "legs")'
)
print(f"  with a measure for each kind of column: {nearest(mix.fit(zoo), zoo, 'dolphin')}")

votes = pd.read_csv(DATA / "house_votes_84.csv", index_col="member")
print(f"Voted most like member 3, by party and votes, with gaps: {nearest('gower', votes, 3)}")
