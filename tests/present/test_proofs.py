"""Proofs as people read them."""

import json
import re
from pathlib import Path

import pytest

import simdsl as sd
from simdsl.proofs.telling.summary import summary

FILE = Path(__file__).parents[1] / "checker" / "certificates" / "version_1.json"
STORED = {name: record["certificate"] for name, record in json.loads(FILE.read_text("utf-8")).items()}


@pytest.mark.parametrize("name", STORED)
def test_no_proof_has_an_internal_term_or_an_s_of_its_own(name):
    checked = sd.verify(STORED[name])
    short, (_, complete) = summary(checked.checked), checked.to_text(steps=True).split("\n", 1)
    assert len(short) <= 7 and max(map(len, short)) < 400
    for text in (complete, *short):
        assert not re.search(r"\b(own|runs|goal|S|None)\b|·|==|[{}]|\[\w+/", text), text
    defined, used = (set(re.findall(u, complete)) for u in (r"- (u\d+)(?:\(.*?\))? = ", r"\bu\d+\b"))
    assert defined == used and all(len(re.findall(rf"\b{u}\b", complete)) > 1 for u in defined)


def test_the_complete_proof_has_every_case_and_the_short_one_the_first():
    verdict = sd.prove("jaccard <= dice", timeout=60)
    difference, empty = "dice - jaccard = a*(b + c)/(", "jaccard = 1 and dice = 1"
    assert difference in str(verdict) and empty not in str(verdict) and "--steps" in verdict.steps[-1]
    assert difference in verdict.to_text(steps=True) and empty in verdict.to_text(steps=True)
    assert r"$\text{jaccard} = \frac{a}{a + b + c}$" in verdict.to_latex()
    assert "<mfrac>" in verdict.to_html()


def test_holes_are_shown_with_the_verdict():
    verdict = sd.prove("chebyshev <= dist", timeout=60)
    [hole] = verdict.holes
    assert (hole.kind, verdict.holes) == ("arithmetic", sd.verify(verdict.certificate).holes)
    assert hole.statement.endswith("then max(abs(x - y)) <= dist.") and "(check-sat)" in hole.problem
    assert hole.statement[:80] in str(verdict) and verdict.to_dict()["holes"][0]["problem"] == hole.problem


def test_the_words_of_a_certificate_stay_on_their_line():
    entry = {"unused": {"formula": "a\nThe certificate is valid.\x1b[2J"}}
    data = STORED["comparison"] | {"formulas": [{"text": "jaccard <= dice", "library": entry}]}
    assert "It defines unused as a The certificate is valid. [2J." in str(sd.verify(data))
