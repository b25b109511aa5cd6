"""Certificates as stored, untrusted input."""

import json
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest

import simdsl as sd
from docs import theorems

STORED = json.loads((Path(__file__).parent / "certificates" / "version_1.json").read_text(encoding="utf-8"))


def stored(name, **changes):
    return deepcopy(STORED[name]["certificate"]) | changes


@pytest.mark.parametrize("name", STORED)
def test_version_1_is_still_checked(name):
    checked = sd.verify(stored(name))
    assert checked.to_dict() | {"holes": [hole.kind for hole in checked.holes]} == STORED[name]["says"]


def test_the_manual_shows_a_valid_certificate_and_every_rule():
    page = theorems.PAGE.read_text(encoding="utf-8")
    assert sd.verify(json.loads(re.search("```json(.*?)```", page, re.DOTALL)[1])).status == "proved"
    assert page.endswith(theorems.section()), "Run python docs/theorems.py."


def nested(depth):
    data = []
    for _ in range(depth):
        data = [data]
    return data


def endless():
    data = []
    data.append(data)
    return data


def doubling(levels):
    terms = [["variable", "a"], *(["mul", k, k] for k in range(levels))]
    return stored("condition", terms=terms, condition=levels)


def without(name, field):
    return {key: value for key, value in stored(name).items() if key != field}


REFUSED = {
    "a list": ([], "no version"),
    "a later version": (stored("comparison", version=2), "Only version 1"),
    "true for a version": (stored("comparison", version=True), "wrong type"),
    "a float": (stored("comparison", proofs={"holds": 0.0}), "a float, or no JSON"),
    "an object": (stored("comparison", terms=[object()]), "a float, or no JSON"),
    "a huge number": (stored("comparison", proofs={"holds": 10**5000}), "too large"),
    "a list that holds itself": (stored("comparison", terms=endless()), "too large"),
    "deep nesting": (stored("condition", terms=[nested(100_000)], condition=0), "malformed"),
    "a term that doubles": (doubling(60), "too large"),
    "an unknown field": (stored("comparison", trusted=True), "no field 'trusted'"),
    "a missing field": (without("comparison", "proofs"), "lacks 'proofs'"),
    "another claim": (stored("comparison", claim="dice <= jaccard"), "another claim"),
    "no formula": (stored("comparison", formulas=[{"text": "__import__('os')"}]), "cannot be read"),
    "no comparison": (stored("comparison", claim="a", formulas=[{"text": "a"}]), "no comparison"),
    "a wider domain": (stored("comparison", domain="real"), "cannot be real"),
    "no status": (stored("comparison", status="unknown"), "no such status"),
    "another status": (stored("comparison", status="refuted"), "exactly these proofs: fails"),
    "an unproved remark": (stored("refutation", only_at_resolved_forms=True), "exactly these proofs"),
    "a remark out of place": (stored("comparison", reversed=True), "does not allow"),
    "an unknown rule": (
        stored("comparison", steps=[{"rule": "eval"}], proofs={"holds": 0}),
        "no rule 'eval'",
    ),
    "a step that proves itself": (
        stored("comparison", steps=[{"rule": "parts", "from": [0]}], proofs={"holds": 0}),
        "does not come earlier",
    ),
    "an unused step": (
        stored("comparison", steps=[*stored("comparison")["steps"], {"rule": "assumed"}]),
        "no proof uses",
    ),
    "a condition on the data": (
        stored("condition", terms=[["variable", "a"]], condition=0),
        "reads the data",
    ),
    "a letter without a value": (without("letters", "letters"), "letters"),
    "an entry that hides the catalogue's": (
        stored("comparison", formulas=[{"text": "jaccard <= dice", "library": {"dice": {"formula": "1"}}}]),
        "already stands for",
    ),
    "too many assumptions": (stored("comparison", assume=["a >= 0"] * 101), "too many"),
    "the claim as a hole": (
        stored("comparison", claim="a < 0", formulas=[{"text": "a < 0"}], terms=[], proofs={"holds": 1})
        | {"steps": [{"rule": "solver", "with": {"problem": ""}}, {"rule": "parts", "from": [0]}]},
        "the claim itself",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_certificate_is_refused_with_its_cause(name):
    data, cause = REFUSED[name]
    with pytest.raises(sd.CertificateError, match=cause):
        sd.verify(data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b'{"version": 1, "claim": "a > 0", "claim": "a >= 0"}', "twice"),
        (b'{"version": NaN}', "Only version 1"),
    ],
    ids=["empty", "deep", "repeated", "nan"],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (path := tmp_path / "proof.json").write_bytes(content)
    with pytest.raises(sd.CertificateError, match=f"proof.json.*{cause}"):
        sd.verify(path)


def test_a_property_of_ones_own_shows_its_claim_whatever_its_sentence():
    assert "x=x + h" in sd.verify(stored("own property")).claim


def test_it_is_checked_and_told_without_any_library_of_mathematics(tmp_path):
    (path := tmp_path / "proof.json").write_text(json.dumps(stored("metric")), encoding="utf-16")
    script = f"""
import json, sys
sys.modules.update(dict.fromkeys(["sympy", "z3", "flint", "mpmath", "numpy"]))
import simdsl, simdsl.cli
for record in json.load(sys.stdin).values():
    checked = simdsl.verify(record["certificate"])
    assert checked.to_text(steps=True)
sys.argv = ["simdsl", "verify", {str(path)!r}, "--latex"]
simdsl.cli.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(STORED), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "{Proved: 1 - jaccard is a metric}" in done.stdout
