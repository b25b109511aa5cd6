"""From a table of sites by species to dendrogram.png. The counts are made up.

python examples/dendrogram.py
"""

from pathlib import Path

from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram, linkage

import simdsl as sd

sites = sd.read(Path(__file__).parent / "data" / "made_up_sites.csv")
bray_curtis = sd.measure("sum(abs(x - y)) / sum(x + y)")
tree = linkage(bray_curtis.pdist(sites), method="average")

figure = Figure(figsize=(6, 4), layout="constrained")
axes = figure.subplots()
leaves = dendrogram(tree, labels=sites.labels, orientation="right", ax=axes)["ivl"]
axes.set(title="Made-up sites", xlabel="Bray-Curtis dissimilarity")
figure.savefig("dendrogram.png")
print("Wrote dendrogram.png, with the sites in this order:", ", ".join(leaves))
