"""The pictures that go with an explanation or a comparison."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, product
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from simdsl.analysis.calculus.transfer import as_transfer
from simdsl.analysis.explanation import Findings
from simdsl.errors import SimdslError
from simdsl.ir.constants import approximate
from simdsl.ir.tree import Node, number, parameter, substitute
from simdsl.measures.definition import Definition
from simdsl.present.document import Image, Section
from simdsl.present.plots.canvas import SIZE, figure_bytes, format_label, private_axes, set_label, set_title
from simdsl.present.plots.heat import agreement, heat_map, size_for
from simdsl.present.plots.plane import neighbourhood, unit_circle
from simdsl.present.plots.profiles import profile, surface
from simdsl.present.plots.scatter import against, scatter
from simdsl.proofs.common.setting import Setting

if TYPE_CHECKING:  # It imports pandas.
    from simdsl.choose.comparison import Comparison

_TRIAL_VALUES = ("1", "0.5", "2", "0.1", "0.25", "0.75", "3", "10", "-1", "-0.5", "-2", "0", "100", "0.01")
_MOST_TRIALS, _MOST_EXAMPLES, _MOST_SCATTERS = 3000, 3, 4
_WIDEST_IN_A_COLUMN = 7


class Picture(NamedTuple):
    caption: str
    draw: Callable[..., Axes]
    """It takes `ax=`."""
    size: tuple[float, float] = SIZE
    title: str = ""
    y_label: str = ""
    """These two replace what `draw` writes."""

    def on(self, ax: Axes | None) -> Axes:
        ax = self.draw(ax=ax)
        if self.title:
            set_title(ax, self.title)
        if self.y_label:
            set_label(ax.yaxis, self.y_label)
        return ax


def _drawn(result: Findings | Comparison) -> Iterator[tuple[Picture, Figure]]:
    """Each picture that applies, on a figure of its own. The most telling comes first."""
    for picture in _of_explanation(result) if isinstance(result, Findings) else _of_comparison(result):
        figure, ax = private_axes(picture.size)
        with suppress(SimdslError):
            picture.on(ax)
            yield picture, figure


def illustrations(result: Findings | Comparison) -> Section:
    images = [
        Image(picture.caption, figure_bytes(figure, "svg"), picture.size[0] > _WIDEST_IN_A_COLUMN)
        for picture, figure in _drawn(result)
    ]
    return Section("Pictures", [Section("", images, "figures")])


def pictures(result: Findings | Comparison, most: int | None) -> list[Picture]:
    """The first that apply. It is an error if none does."""
    if found := [picture for picture, _ in islice(_drawn(result), most)]:
        return found
    raise SimdslError(
        "No picture applies to this formula: its parts see different views of the data, it has no finite "
        "values, or no example was found for its free parameters. Give them values, or draw its matrix."
    )


def sheet(result: Findings | Comparison) -> Figure:
    """An explanation's pictures side by side, or a comparison's agreement."""
    chosen = pictures(result, None if isinstance(result, Findings) else 1)
    width, height = chosen[0].size
    columns = ceil(len(chosen) / (rows := ceil(len(chosen) / 3)))
    figure = Figure(figsize=(width * columns, height * rows), layout=ConstrainedLayoutEngine(wspace=0.06))
    for place, picture in enumerate(chosen, 1):
        picture.on(figure.add_subplot(rows, columns, place))
    return figure


def _of_explanation(whole: Findings) -> Iterator[Picture]:
    found, examples = whole.inside or whole, {}
    with suppress(SimdslError):  # An array in a view is not in the formula's text.
        examples = _examples(found, whole.setting)
    if not examples:
        return
    # The first values, 1 and 1/2, are often special cases of the family.
    *_, (name, typical) = examples.items()
    name = f"{format_label(found.text, 24)} at {name}" if typical.values else name
    aside = " The parameters' values are examples." if typical.values else ""
    if found is not whole:
        aside += " This is the formula inside the view."
    caption = "How the value changes as two objects part. Where it is steep, it tells pairs apart best."
    yield Picture(caption + aside, partial(profile, examples, domain=found.domain))
    if not typical.tree.reads:
        return
    if found.domain == "binary":
        caption = (
            "Across, the objects differ more. Upwards, the difference moves from what only x has to what "
            "only y has. Upright bands mean that this split does not matter."
        )
        yield Picture(caption + aside, partial(surface, typical), title=name)
        # A known measure that ranks as it does, or else the best known of all.
        matches = found.identification.matches if found.identification else ()
        other = next((match.name for match in matches if match.relation != "equal"), "jaccard")
        caption = "One curve means that the two rank pairs alike or oppositely, and a cloud that they do not."
        yield Picture(f"Against {other}. {caption}{aside}", partial(against, other, typical), y_label=name)
        return
    if found.kind == "distance":
        caption = "The points at distance 1 from the origin."
        yield Picture(caption + aside, partial(unit_circle, examples, domain=found.domain))
    caption = "The value for one x and each y of a plane. The points of a band are equally like x."
    yield Picture(caption + aside, partial(neighbourhood, typical, domain=found.domain), title=name)


def _examples(found: Findings, setting: Setting) -> dict[str, Definition]:
    """The measure by its name; or, if it has free parameters, a few members of its family by their values."""
    subject = Definition(found.formula, {}, found.kind)
    transfer = None if subject.tree.reads else as_transfer(subject.tree)
    free = [name for name in subject.formula.free if not (transfer and name == transfer.variable.value)]
    if not free:
        return {found.text: subject}
    trials = islice(product(_TRIAL_VALUES, repeat=len(free)), _MOST_TRIALS)
    bindings = (dict(zip(free, values, strict=True)) for values in trials)
    allowed = (binding for binding in bindings if _meets(binding, setting.all_conditions))
    return {
        ", ".join(f"{name} = {value}" for name, value in binding.items()): subject.bind(**binding)
        for binding in islice(allowed, _MOST_EXAMPLES)
    }


def _meets(values: dict[str, str], conditions: tuple[Node, ...]) -> bool:
    numbers = {parameter(name): number(Fraction(value)) for name, value in values.items()}
    return all(approximate(substitute(condition, numbers)) != 0 for condition in conditions)


def _of_comparison(found: Comparison) -> Iterator[Picture]:
    size = size_for(found.agreement.shape)
    caption = "How often two measures put two rows in the same order for a query: 1 is always, and 0 never."
    yield Picture(caption, partial(agreement, found), size)
    caption = f"The share of a query's {found.k} nearest rows that two measures have in common."
    yield Picture(caption, partial(heat_map, found.overlap), size, f"Overlap of the {found.k} nearest")
    first, *others = dict.fromkeys([*(group.first for group in found.classes), *found.measures])
    for other in others[:_MOST_SCATTERS]:
        points = found.scores[[first, other]].to_numpy(float).T
        caption = f"{other} against {first}. The wider the cloud, the more they disagree."
        yield Picture(caption, partial(scatter, points, (first, other), f"{points.shape[1]:,} pairs of rows"))
