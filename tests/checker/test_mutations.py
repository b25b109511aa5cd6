"""No change to a certificate gets a false claim past the checker, unless a hole in it is false."""

import json
import random
from copy import deepcopy
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from simdsl.checker.certificate import verify
from simdsl.checker.goals import RULES
from simdsl.checker.questions import Question
from simdsl.checker.steps import Reader
from simdsl.errors import CertificateError
from simdsl.ir.logic import every, no
from simdsl.ir.ops import Op
from simdsl.ir.symbols import N, X, Y
from simdsl.ir.tree import walk
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.replay import evaluate, is_true

STORED = json.loads((Path(__file__).parent / "certificates" / "version_1.json").read_text(encoding="utf-8"))


def about(*texts):
    return {"formulas": [{"text": text} for text in texts]}


# Each turns a stored certificate into one of a false claim.
FALSE = [
    ("comparison", about("dice <= jaccard")),
    ("comparison", about("jaccard < dice")),
    ("comparison", about("jaccard*1.001 <= dice")),
    ("roots", about("ochiai <= dice")),
    ("polynomial", about("3*a*b <= a^2 + b^2 and a <= a^2")),
    ("polynomial", about("2*a*b <= a^2 + b^2 and 2*a <= a^2")),
    ("assumption", {"assume": ["alpha >= 0.99"]}),
    ("refutation", about("jaccard <= dice")),
    ("refutation", {"assume": ["a == 0"]}),
    ("resolved forms", about("precision*(a + b + 1) <= a")),
    ("resolved forms", {"defined_only": True}),
    ("condition", about("tversky <= dice")),
    ("link", about("jaccard", "ochiai")),
    ("link", about("jaccard", "dice^2")),
    ("opposite orders", about("dice", "1 - ochiai")),
    ("monotone", about("a/(a + b + c) + b/100")),
    ("metric", about("1 - jaccard + (b > c)/9")),
    ("kernel", about("a/min(a + b, a + c)")),
    ("letters", about("sum(abs(x - y))/sum(abs(x))")),
    ("own property", about("sum(abs(x + y))")),
    ("sums", about("dot <= norm(x)*norm(y)/2")),
    ("solver", about("chebyshev <= dist/2")),
    ("range", about("a/(a + 2)*2")),
    ("range", about("a/(2*a + 1)")),
]
_OPPOSITES = {
    "lt": "le",
    "le": "ge",
    "gt": "ge",
    "ge": "lt",
    "eq": "ne",
    "add": "mul",
    "and": "or",
    "min": "max",
}


def falsified(name, changes):
    data = deepcopy(STORED[name]["certificate"]) | changes
    return data | {"claim": Question(data).claim}


def places(data):
    """Each list or dictionary inside it, with each of its keys."""
    for key, part in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        yield from places(part) if isinstance(part, dict | list) else ()


def mutate(data, rng):
    """A sign, a coefficient, a case, a rule or a whole step."""
    holder, key = rng.choice([*places(data["terms"]), *places(data["steps"])])
    old = holder[key]
    if isinstance(old, dict) and "rule" in old:
        holder[key] = rng.choice(
            [{"rule": "solver", "with": {"problem": ""}}, old | {"rule": rng.choice(sorted(RULES))}]
        )
    elif isinstance(old, bool | dict):
        holder[key] = {} if isinstance(old, dict) else not old
    elif isinstance(old, int):
        holder[key] = rng.choice([old + 1, old - 1, -old])
    elif isinstance(old, list):
        holder[key] = rng.choice([old[::-1], old[1:], old[:-1], old + old[-1:]])
    elif isinstance(old, str) and old.lstrip("-").replace("/", "").isdigit():
        holder[key] = str(rng.choice([-Fraction(old), Fraction(old) + 1, Fraction(old) / 2]))
    else:
        holder[key] = _OPPOSITES.get(old, old)


def is_false(hole):
    """By brute force, on short vectors and small numbers."""
    goal = hole.goal
    nodes = {node for tree in goal.trees for node in walk(tree)}
    letters = sorted(
        (u for u in nodes if u.op in (Op.PARAMETER, Op.VARIABLE) and u not in (N, X, Y, *CELLS)), key=str
    )
    cells = list(product((0, 1) if goal.domain == "binary" else (0, 1, 2), repeat=2))
    rng, broken = random.Random(0), every(*goal.given, no(goal.term))
    for _ in range(2000):
        runs = [(cell, rng.choice([1, 1, 2, 3, 5, 40])) for cell in rng.sample(cells, rng.randint(1, 4))]
        known = {count: Fraction(dict(runs).get(cell, 0)) for count, cell in CELLS.items()}
        known |= {
            N: Fraction(sum(dict(runs).values())),
            **dict(zip((X, Y), map(Fraction, runs[0][0]), strict=True)),
        }
        known |= {
            u: Fraction(rng.randint(0, 4), rng.randint(1, 3) if u.op is Op.PARAMETER else 1) for u in letters
        }
        if is_true(evaluate(broken, known, tuple(runs))):
            return True
    return False


def holes_if_accepted(data):
    try:
        return verify(data).holes
    except CertificateError:
        return None


@pytest.mark.parametrize(("name", "changes"), FALSE, ids=[f"{name} {k}" for k, (name, _) in enumerate(FALSE)])
def test_a_false_claim_needs_a_false_hole(name, changes, monkeypatch):
    monkeypatch.setattr(Reader, "has_read_all", True)  # Or most mutants would fail merely for a spare step.
    original, rng = falsified(name, changes), random.Random(name)
    for changed in (0, *(rng.randint(1, 3) for _ in range(12))):
        data = deepcopy(original)
        for _ in range(changed):
            mutate(data, rng)
        if (holes := holes_if_accepted(data)) is not None:
            assert any(is_false(hole) for hole in holes if hole.kind == "arithmetic"), data


def test_a_step_that_is_replaced_by_a_hole_shows_what_is_false():
    data = falsified("polynomial", about("3*a*b <= a^2 + b^2 and a <= a^2"))
    steps = [{"rule": "solver", "with": {"problem": ""}}, {"rule": "parts", "from": [0, 0, 0]}]
    data |= {"terms": [], "steps": [*steps, {"rule": "parts", "from": [1, 1]}], "proofs": {"holds": 2}}
    assert [str(hole.goal) for hole in verify(data).holes if is_false(hole)] == ["3*a*b <= a^2 + b^2"]
