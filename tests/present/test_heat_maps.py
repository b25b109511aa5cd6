import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

from simdsl import plots
from simdsl.present.plots.heat import block_means, size_for


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_matrix_shows_the_values_under_their_labels(ax):
    rng = np.random.default_rng(0)
    X, Y = pd.DataFrame(rng.random((3, 4)), list("pqr")), pd.DataFrame(rng.random((2, 4)), list("st"))
    plots.matrix("dist", X, Y, ax=ax)
    assert ax.images[0].get_array().data == pytest.approx(cdist(X, Y))
    assert (ticks(ax.yaxis), ticks(ax.xaxis)) == (list("pqr"), list("st"))
    assert [float(text.get_text()) for text in ax.texts] == pytest.approx(cdist(X, Y).ravel(), rel=0.01)


@pytest.mark.parametrize("band", [1, 2, 7, 2000])
def test_blocks_are_means_of_the_finite_values_however_the_rows_come(band):
    table = np.random.default_rng(0).random((1301, 605))
    table[::5, ::7], table[3::11, 1::4] = np.inf, np.nan
    padded = np.pad(table, ((0, 1), (0, 1)), constant_values=np.nan)
    expected = np.ma.masked_invalid(padded).reshape(434, 3, 303, 2).mean(axis=(1, 3))
    means, *steps = block_means(np.split(table, range(band, len(table), band)), table.shape)
    assert steps == [3, 2]
    np.testing.assert_allclose(means, expected)


def test_a_large_matrix_is_never_held(ax):
    rows = np.arange(8000.0)[:, None]
    plots.matrix("dist", rows[:2], ax=Figure().add_subplot())
    tracemalloc.start()
    plots.matrix("manhattan", rows, ax=ax)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(rows) ** 2 / 3
    assert ax.images[0].get_array()[0, :4].tolist()[1:] == [14, 28, 42]
    assert ax.get_xlim() == (-0.5, 7999.5)


def test_values_that_are_not_finite_get_the_colours_of_the_key(ax):
    (image,) = plots.heat_map([[np.inf, -np.inf, np.nan], [1, 2, 3]], ax=ax).images
    key = image.colorbar.ax.get_legend()
    assert [text.get_text() for text in key.get_texts()] == ["inf", "-inf", "undefined"]
    colours = [to_hex(colour) for colour in image.to_rgba(image.get_array()).reshape(6, 4)]
    assert colours[:3] == [to_hex(patch.get_facecolor()) for patch in key.get_patches()]
    assert len(set(colours)) == 6 and image.get_clim() == (1, 3)


@pytest.mark.parametrize(("count", "is_whole"), [(1, True), (60, True), (130, True), (700, False)])
def test_labels_are_all_there_or_thinned_in_their_places(count, is_whole):
    names = [f"row {place}" for place in range(count)]
    ax = Figure(figsize=size_for((count, 2))).add_subplot()
    plots.heat_map(pd.DataFrame(np.ones((count, 2)), names), ax=ax)
    assert ticks(ax.yaxis) == [names[place] for place in ax.get_yticks()]
    assert (ticks(ax.yaxis) == names) is is_whole


def test_agreement_shows_the_comparison(comparison, ax):
    assert comparison.plot(ax=ax) is ax
    assert (ax.images[0].get_array() == comparison.agreement.to_numpy()).all()
    assert ticks(ax.yaxis) == list(comparison.measures)


@pytest.fixture
def rows(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        "name,u,v\n$5 or $6,1,0\n_x^$\\frac$,1,1\n<b>&amp;,0,1\nカワ\x02ウソ,1,0\n", encoding="utf-8"
    )
    return path


def test_the_command_keeps_labels_as_text(simdsl, rows, tmp_path):
    assert simdsl("matrix", "a/(b + c)", rows, "-o", tmp_path / "map.SVG").exit_code == 0
    texts = {item.text for item in ElementTree.parse(tmp_path / "map.SVG").findall(".//{*}text")}
    assert {"$5 or $6", "_x^$\\frac$", "<b>&amp;", "カワ ウソ", "inf"} <= texts


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(("name", "start"), [("map.png", b"\x89PNG"), ("map.pdf", b"%PDF")])
def test_the_command_writes_the_format_of_the_extension(simdsl, rows, tmp_path, name, start):
    assert simdsl("matrix", "jaccard", rows, "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_failure_keeps_the_old_picture(simdsl, rows, tmp_path):
    (old := tmp_path / "map.png").write_bytes(b"old")
    assert simdsl("matrix", "sqrt(b - c)", rows, "-o", old).exit_code == 2
    assert old.read_bytes() == b"old" and sorted(tmp_path.iterdir()) == [old, rows]


def test_an_unknown_extension_lists_the_pictures_too(simdsl, rows, tmp_path):
    assert ".png, .svg or .pdf" in simdsl("matrix", "jaccard", rows, "-o", tmp_path / "map.jpg").stderr
