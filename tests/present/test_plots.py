"""What is drawn is checked against closed forms and SciPy."""

import os
import runpy
import subprocess
import sys
from itertools import permutations, product
from math import pi
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from scipy.spatial import distance

import simdsl as sd
from simdsl import plots


def points(ax):
    return {tuple(item) for item in np.round(ax.collections[0].get_offsets().data, 9).tolist()}


def curve_and_peaks(ax):
    line, dots = ax.get_lines()
    return *line.get_data(), dots.get_xdata()


def test_against_shows_every_pair_of_different_vectors(ax):
    pairs = permutations(product([False, True], repeat=5), 2)
    expected = {(round(1 - distance.jaccard(x, y), 9), round(distance.hamming(x, y), 9)) for x, y in pairs}
    assert plots.against("jaccard", sd.measure("(b + c)/n"), n=5, ax=ax) is ax
    assert points(ax) == expected


def test_against_takes_views_without_data(ax):
    plots.against("swap(a/(a + b))", "a/(a + c)", n=4, ax=ax)
    assert len(points(ax)) > 4 and all(x == y for x, y in points(ax))


def test_against_on_data_leaves_out_infinite_pairs(ax):
    rows = np.random.default_rng(0).random((6, 3))
    plots.against("manhattan", "1/dist", np.vstack([rows, rows[0]]), ax=ax)
    expected = np.c_[distance.pdist(rows, "cityblock"), 1 / distance.pdist(rows)]
    assert points(ax) == set(map(tuple, expected.round(9).tolist()))
    assert "finite" in ax.get_title()


def test_against_samples_large_data(ax):
    plots.against("dist", "manhattan", np.arange(100_000.0)[:, None], ax=ax)
    assert "20,000 random pairs of 100,000 rows" in ax.get_title()
    assert all(x == y > 0 for x, y in points(ax))


def test_profile_and_derivative_of_jaccard(ax):
    plots.profile("jaccard", ax=ax)
    phi, values, peaks = curve_and_peaks(ax)
    assert values == pytest.approx(np.cos(phi) / (np.cos(phi) + np.sin(phi)))
    assert ax.figure.axes[1].get_lines()[0].get_ydata() == pytest.approx(-1 / (1 + np.sin(2 * phi)), abs=1e-3)
    assert peaks == pytest.approx([0, pi / 2])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("fermi_dirac(0.5, 0.05)", [0.5]),
        ("dice", [pi / 2]),
        ("jaccard > 1/2", [pi / 4]),
        ("cauchy(z, 0.5, 3)", [0.5 * (2 / 4) ** (1 / 3)]),
        ("gaussian(dist, 2000, 4)", [2000 * (3 / 4) ** (1 / 4)]),
        ("gaussian_kernel(0.001)", [0.001]),
        ("tanh(dot + 3)", [-3]),
        ("1 - atan((b + c)/a)", []),
    ],
)
def test_peaks_are_where_the_slope_is_steepest(ax, formula, expected):
    assert curve_and_peaks(plots.profile(formula, ax=ax))[2] == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    ("formula", "label"),
    [
        ("ochiai", "atan((b + c)/a), at b = c"),
        ("rogers_tanimoto", "atan((b + c)/(a + d)), at b = c, a = d"),
        ("log(1 + a)", "atan((b + c)/a), at b = c, a + b + c = 100"),
        ("rbf_kernel", "dist, at n = 100"),
    ],
)
def test_the_axis_says_what_is_held(ax, formula, label):
    assert plots.profile(formula, ax=ax).get_xlabel() == label


def test_a_pole_does_not_flatten_the_profile_but_a_sharp_peak_is_whole(ax):
    assert 5 < plots.profile("a/(b + c)", ax=ax).get_ylim()[1] < 50
    sharp = plots.profile("fermi_dirac(pi/4, 0.005)", ax=Figure().add_subplot())
    assert sharp.figure.axes[1].get_ylim()[0] < -1 / (4 * 0.005)


def test_profiles_add_up_on_the_same_axes(ax):
    plots.profile("jaccard", ax=ax)
    plots.profile({"_$5 or $^": "cosine"}, domain="binary", ax=ax)
    ax.figure.draw_without_rendering()
    assert len(ax.figure.axes) == 2
    assert [text.get_text().strip() for text in ax.get_legend().get_texts()] == ["jaccard", "_$5 or $^"]


def test_surface_follows_both_angles(ax):
    bands = plots.surface("precision", ax=ax).collections[0]
    for level, path in zip(bands.levels, bands.get_paths(), strict=False):
        phi, psi = path.vertices[(path.vertices < 1.5).all(axis=1)].T
        precision = 1 / (1 + np.tan(phi) / (1 + np.tan(psi)))
        assert np.all((level - 0.01 <= precision) & (precision <= level + 0.11))
    assert len(bands.levels) == 11


@pytest.mark.parametrize(
    ("measure", "options", "norm"),
    [
        ("minkowski(3)", {}, lambda y: np.linalg.norm(y, 3, axis=1)),
        ("chebyshev/500", {}, lambda y: np.abs(y).max(axis=1) / 500),
        ("exp(-manhattan)", {"level": np.exp(-1), "centre": (5, 5)}, lambda y: np.abs(y - 5).sum(axis=1)),
        (sd.measure("weighted(dist, w)", w=[9, 1]), {}, lambda y: np.hypot(3 * y[:, 0], y[:, 1])),
    ],
)
def test_unit_circles_are_whole_and_at_distance_one(ax, measure, options, norm):
    (path,) = plots.unit_circle(measure, ax=ax, **options).collections[0].get_paths()
    assert norm(path.vertices) == pytest.approx(1, abs=0.01)
    assert (path.vertices[0] == path.vertices[-1]).all()


def test_neighbourhood_bands_hold_their_values(ax):
    bands = plots.neighbourhood("manhattan", centre=(1, -2), reach=3, ax=ax).collections[0]
    for low, high, path in zip(bands.levels, bands.levels[1:], bands.get_paths(), strict=False):
        values = np.abs(path.vertices - (1, -2)).sum(axis=1)
        assert np.all((low - 0.03 <= values) & (values <= high + 0.03))
    assert ax.get_xlim() == (-2, 4)


def test_a_correlation_gets_a_third_dimension(ax):
    assert plots.neighbourhood("correlation", ax=ax).texts[0].get_text() == "x = (3, 2, 4)"


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda ax: plots.profile("manhattan", ax=ax), "has no profile"),
        (lambda ax: plots.profile("tversky", ax=ax), "'alpha' has no value"),
        (lambda ax: plots.profile("exp(-dist/sigma)", ax=ax), "'sigma' has no value"),
        (lambda ax: plots.profile(["exp(-dist)", "tanh(dot)"], ax=ax), "different things"),
        (lambda ax: plots.profile("jaccard", span=(0, 2), ax=ax), "0 to pi/2"),
        (lambda ax: plots.profile("exp(-z)", span=(1, 0), ax=ax), "the lesser first"),
        (lambda ax: plots.profile([], ax=ax), "at least one"),
        (lambda ax: plots.surface("presence(jaccard)", ax=ax), "inside the view"),
        (lambda ax: plots.surface("sqrt(-1 - a)", ax=ax), "no finite value"),
        (lambda ax: plots.unit_circle("jaccard", ax=ax), "only 0/1 data"),
        (lambda ax: plots.unit_circle("bray_curtis", ax=ax), "no such circle"),
        (lambda ax: plots.unit_circle("mahalanobis", ax=ax), "reference data"),
        (lambda ax: plots.neighbourhood("dist", centre=[1], ax=ax), "two or more"),
        (lambda ax: plots.against("a", "b", n=10**6, ax=ax), "from 1 to 64"),
        (lambda ax: plots.against("a", "b", [[0, 1]], ax=ax), "two rows"),
        (lambda ax: plots.heat_map([["p", "q"]], ax=ax), "real numbers"),
        (lambda ax: plots.heat_map(np.empty((0, 3)), ax=ax), "empty"),
        (lambda ax: plots.agreement(["jaccard"], ax=ax), "sd.compare"),
    ],
)
def test_a_plot_that_does_not_apply_says_why_and_draws_nothing(ax, draw, cause):
    with pytest.raises(sd.SimdslError, match=cause):
        draw(ax)
    assert not ax.has_data()


@pytest.mark.parametrize(
    ("plot", "formula"),
    [
        (plots.profile, "1e308*a"),
        (plots.profile, "log(dist)"),
        (plots.surface, "exp(20*a)"),
        (plots.surface, "1 + 0*a"),
        (plots.neighbourhood, "exp(1000*dist)"),
        (plots.neighbourhood, "sum(x*log(x/y))"),
    ],
)
def test_extreme_values_leave_finite_axes(ax, plot, formula):
    plot(formula, ax=ax).figure.draw_without_rendering()
    assert all(np.isfinite(item.axis()).all() for item in ax.figure.axes)


def test_plots_need_no_display_and_leave_matplotlib_as_it_was(tmp_path):
    script = """
import sys, simdsl as sd
assert "matplotlib" not in sys.modules
import matplotlib
from simdsl.cli.app import build
before = dict(dict.items(matplotlib.rcParams))
build()(["matrix", "dist", "rows.csv", "-o", "rows.svg"], standalone_mode=False)
assert "matplotlib.pyplot" not in sys.modules and dict(dict.items(matplotlib.rcParams)) == before
ax = sd.plots.surface("dice")
from matplotlib import pyplot
assert ax.name == "3d" and ax.figure is pyplot.gcf()
assert {name for name, value in dict.items(matplotlib.rcParams) if value != before[name]} <= {"backend"}
"""
    (tmp_path / "rows.csv").write_text("1,2\n3,4\n")
    screenless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=screenless, check=True)


def test_the_example_draws_the_seven_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["figures.py", str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "figures.py"), run_name="__main__")
    for name in [*(f"figure_{number}" for number in range(1, 8)), "overview"]:
        colours = imread(tmp_path / f"{name}.png")[..., :3]
        assert (np.ptp(colours, axis=-1) > 0.2).sum() > 500, name
