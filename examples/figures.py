"""Redraws the seven figures of a survey of similarity measures, and the README's picture, from formulas.

M.-J. Lesot, M. Rifqi and H. Benhadda, "Similarity measures for binary and numerical data: a survey",
Int. J. Knowledge Engineering and Soft Data Paradigms 1(1), 2009. The subjects are the survey's; the layout
and the values of gamma are ours.

Usage: python examples/figures.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import simdsl as sd

GAMMAS = {
    "cauchy": [0.1, 0.5, 1, 2, 5, 20],
    "gaussian": [0.1, 0.5, 1, 2, 5, 20],
    "fermi": [0.01, 0.05, 0.1, 0.2, 1],
}
NAMES = {"cauchy": "Cauchy", "gaussian": "Generalised Gaussian", "fermi": "Fermi-Dirac"}


def panels(title, rows, columns, size=(4.8, 3.8), **options):
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, subplot_kw=options).ravel()


def equivalence():
    figure, axes = panels("Equivalent measures give a curve, and others a cloud", 2, 2)
    pairs = [
        ("jaccard", "dice"),
        ("yule_q_unit", "yule_y_unit"),
        ("jaccard", "ochiai"),
        ("yule_q_unit", "sokal_sneath_1"),
    ]
    for ax, pair in zip(axes, pairs, strict=True):
        sd.plots.against(*pair, ax=ax)
    return figure


def fermi_dirac():
    figure, axes = panels("Fermi-Dirac over the two angles", 2, 2, projection="3d")
    for ax, gamma in zip(axes, [0.01, 0.05, 0.1, 1], strict=True):
        sd.plots.surface(f"fermi_dirac(pi/4, {gamma})", ax=ax)
    return figure


def unit_circles():
    figure, (powers, shapes) = panels("Unit circles", 1, 2, size=(6, 3.8))
    sd.plots.unit_circle(["manhattan", "euclidean", "minkowski(4)", "chebyshev"], ax=powers)
    covariance = [[1, 0.7], [0.7, 1]]
    distances = {
        "euclidean": "dist",
        "weighted (4, 1/2)": sd.measure("weighted(dist, w)", w=[4, 0.5]),
        "Mahalanobis, r = 0.7": sd.measure("bilinear(dist, W)", W=np.linalg.inv(covariance)),
    }
    sd.plots.unit_circle(distances, ax=shapes)
    return figure


def transfer(ax, function, sigma):
    """Stretched, so that it runs from 1 at z = 0 to 0 at z = 1."""
    start, here, end = (f"{function}({z}, {sigma}, gamma)" for z in ("0", "z", "1"))
    stretched = sd.measure(f"({here} - {end})/({start} - {end})")
    family = {f"γ = {gamma}": stretched.bind(gamma=gamma) for gamma in GAMMAS[function]}
    sd.plots.profile(family, span=(0, 1), derivative=False, ax=ax)
    ax.set_title(f"{NAMES[function]}, σ = {sigma}")


def transfers(functions, sigma):
    figure, axes = panels("", 1, len(functions))
    for ax, function in zip(axes, functions, strict=True):
        transfer(ax, function, sigma)
    return figure


def overview():
    figure, (profiles, cloud, animals) = panels("", 1, 3, size=(4, 3.3))
    sd.plots.profile(["jaccard", "dice", "fermi_dirac"], derivative=False, ax=profiles)
    profiles.set_title("Where each tells pairs apart", fontsize="medium")
    sd.plots.against("jaccard", "ochiai", n=24, ax=cloud)
    cloud.set_title("Where two disagree", fontsize="medium")
    zoo = sd.read(Path(__file__).parent / "data" / "zoo.csv", drop=["legs", "type"])
    some = "lion wolf seal dolphin tuna pike toad newt duck swan hawk wasp moth"
    sd.plots.matrix("a/(a + b + c)", zoo[[zoo.labels.index(name) for name in some.split()]], ax=animals)
    return figure


FIGURES = {
    "figure_1": equivalence,
    "figure_2": fermi_dirac,
    "figure_3": unit_circles,
    "figure_4": lambda: transfers(["cauchy"], 0.5),
    "figure_5": lambda: transfers(["gaussian"], 0.5),
    "figure_6": lambda: transfers(["fermi"], 0.5),
    "figure_7": lambda: transfers(list(NAMES), 0.2),
    "overview": overview,
}

if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "figures")
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in FIGURES.items():
        draw().savefig(folder / f"{name}.png", dpi=110)
        print(folder / f"{name}.png")
