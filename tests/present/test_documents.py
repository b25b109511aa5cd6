"""The document model in each medium, and the way from records to public results."""

import json
import pickle
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from math import inf
from typing import NamedTuple

import numpy as np
import pytest
import sympy
from bs4 import BeautifulSoup

import simdsl as sd
from simdsl.analysis.explanation import Findings
from simdsl.present.document import Image, Items, Listing, Phrase, Section, Table
from simdsl.present.render.html import format_html, format_page
from simdsl.present.render.json_values import json_object, json_value
from simdsl.present.render.latex import format_latex
from simdsl.present.render.plain_text import format_text
from simdsl.present.results.of_explain import Explanation
from simdsl.proofs import verdict
from simdsl.proofs.common.example import Example
from simdsl.proofs.common.setting import Setting
from tests.present.marked_up import TAGS

HALF = sympy.Symbol("s") / 2
DOCUMENT = Section(
    Phrase("headline", "A title that is longer than the width"),
    [
        "one two three four five six seven",
        Items(["first", ("second, ", HALF)], is_numbered=True),
        Section("Empty", [Items([]), Table([], ["heading"]), ""]),
        Section("Part", [Table([("a", HALF), ("long", "")], ["x", "y"]), Listing(["x = 1"])]),
        Section("More", ["hidden"], "folded"),
    ],
)


def with_everywhere(text):
    roles = [Phrase(role, text) for role in ("code", "headline", "formula", "prose", "badge", "aside")]
    inlines = [text, (text, text), sympy.Symbol(text), *roles]
    blocks = [
        text,
        *roles,
        tuple(inlines),
        Items(inlines),
        Table([inlines], [text] * len(inlines)),
        Listing([text]),
    ]
    return Section(text, [*blocks, Section(text, blocks, "folded"), Image(text, b"", False)])


def test_text_wraps_all_but_headlines_and_leaves_out_what_is_empty_or_folded():
    assert format_text(DOCUMENT, 24).splitlines() == [
        "A title that is longer than the width",
        "  one two three four",
        "  five six seven",
        "  1. first",
        "  2. second, s/2",
        "",
        "Part",
        "  x     y",
        "  a     s/2",
        "  long",
        "    x = 1",
    ]


def test_only_a_page_typesets_formulas():
    fragment, page = (
        BeautifulSoup(t, "html.parser") for t in (format_html(DOCUMENT), format_page(DOCUMENT, ""))
    )
    assert [cell.text for cell in fragment("td")] == ["a", "s/2", "long", ""] and not fragment.math
    assert len(page("mfrac")) == 2 and [heading.text for heading in page("h2")] == ["Part"]
    assert fragment.details.p.text == page.details.p.text == "hidden"


def test_text_stays_text_in_html():
    text = '<b>"x"</b> & {0} <i>'
    document = with_everywhere(text)
    for html in (format_html(document), format_page(document, text)):
        page = BeautifulSoup(html, "html.parser")
        assert not page.select(TAGS)
        assert page.pre.text == page.summary.text == page.img["alt"] == page.th.text == text


def test_text_stays_text_in_latex():
    latex = format_latex(with_everywhere(r"\mine{50% & #1_"))
    assert r"\mine" not in latex and not re.search(r"(?<!\\)[%#_]", latex)
    braces = re.sub(r"\\[{}]", "", latex)
    assert braces.count("{") == braces.count("}")


def test_json_holds_any_record():
    @dataclass
    class Record:
        numbers: object
        names: object

    record = Record((Fraction(4, 2), Fraction(1, 3), np.int64(3), inf, HALF, None), {"k": frozenset("ba")})
    expected = {"numbers": [2, "1/3", 3, "inf", "s/2", None], "names": {"k": ["a", "b"]}}
    assert json.loads(json.dumps(json_value(record), allow_nan=False)) == expected
    assert list(json_object(record, "extra names", extra=1).items()) == [
        ("extra", 1),
        ("names", {"k": ["a", "b"]}),
    ]


def test_records_are_dressed_at_any_depth_and_the_rest_is_kept():
    class Pair(NamedTuple):
        name: str
        verdicts: list

    plain = verdict.Verdict("refuted", ("Why.",), Example.of([1], [0]), claim="it holds")
    inner = Findings("a", "a", None, Setting(), properties={"psd": plain})
    record = replace(inner, inside=inner, severity=Pair("any", [plain]))
    result = Explanation.of(record)
    for dressed in (result.properties["psd"], result.inside.properties["psd"], result.severity.verdicts[0]):
        assert type(dressed) is sd.Verdict and dressed.example is plain.example
        assert str(dressed) == "Refuted: it holds\n  1. Why.\n  Witness:\n    x = [1]\n    y = [0]"
    assert type(record.properties["psd"]) is verdict.Verdict
    assert Explanation.of(result) is result


@pytest.mark.parametrize("name", ["explanation", "comparison"])
def test_a_result_prints_the_same_after_pickling(name, request):
    result = request.getfixturevalue(name)
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is type(result) and str(copy) == str(result) and copy.to_dict() == result.to_dict()
