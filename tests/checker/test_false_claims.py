"""Hand-written certificates for false claims, and small ones that would be costly to check or to print."""

from fractions import Fraction

import pytest

import simdsl as sd
from simdsl.checker.budget import budget
from simdsl.checker.cases import Hints
from simdsl.checker.goals import Goal, Hole
from simdsl.checker.infinitesimals import Infinitesimals
from simdsl.checker.polynomials import Poly
from simdsl.checker.questions import Question
from simdsl.checker.resolving import resolve
from simdsl.checker.signs import region_of, signs
from simdsl.checker.values import TABLE, VECTORS, Run, own
from simdsl.entries.library import builtin
from simdsl.ir.functions import EXP
from simdsl.ir.logic import eq, gt, le, unknown_number
from simdsl.ir.ops import Op
from simdsl.ir.symbols import ONE, PI, ZERO, A, B, N, X
from simdsl.ir.tree import Node, number, parameter, variable
from simdsl.language.expansion import expand
from simdsl.proofs.writing import Writer


def step(rule, *below, **args):
    return rule, below, args


SIGNS, SOLVER = step("signs", cuts={}), step("solver", problem="")


def tree(text):
    return expand(text, builtin()).tree


def certificate(text, proofs, formula=(), **fields):
    """`proofs` has nested steps, or is the one that shows the only part of the claim."""
    writer, steps = Writer(), []

    def written(given):
        if isinstance(given, dict):
            return {key: written(value) for key, value in given.items()}
        if isinstance(given, list):
            return list(map(written, given))
        return writer.term(given) if isinstance(given, Node) else given

    def place(rule, below, args):
        steps.append({"rule": rule, "from": [place(*u) for u in below], "with": written(args)})
        return len(steps) - 1

    proofs = proofs if isinstance(proofs, dict) else {"holds": step("parts", proofs)}
    header = {
        "question": "check" if "property" in fields else "prove",
        "domain": "binary",
        "status": "proved",
    }
    header |= {"formulas": [{"text": text, **dict(formula)}], **written(fields)}
    header |= {"proofs": {name: place(*u) for name, u in proofs.items()}}
    try:
        claim = Question(header).claim
    except sd.SimdslError:
        claim = text
    return header | {"version": 1, "claim": claim, "terms": writer.terms, "steps": steps}


def witness(*entries, lengths=(1,)):
    numbers = {"entries": list(map(number, entries)), "lengths": list(map(number, lengths))}
    return step("witness", SIGNS, part=0, weights=[], **numbers)


def doubled(term, levels, op=Op.ADD):
    for _ in range(levels):
        term = Node(op, term, term)
    return term


def cut(*how, parts):
    return {"cut": list(how), "parts": list(parts)}


def each_table(index=0, left=2):
    """Cuts after which each count is a number, or the table has more than `left` positions."""
    if index == 4 or left < 0:
        return {}
    has_zero = index < 3 or left < 2
    return cut("unit", index, parts=[each_table(index, left - 1), *[each_table(index + 1, left)] * has_zero])


def as_array(text, name):
    return certificate(text, SIGNS, {"values": {name: {"array": 0, "positive": True}}})


def resolved(formula, forms, then=SIGNS):
    return step("resolve", then, formula=tree(formula), forms=forms)


def baseline(text, lengths, **fields):
    proofs = {"fails": witness(1, 0, 1, 0, lengths=lengths)}
    return certificate(text, proofs, property="constant_baseline", status="refuted", **fields)


def two_means(text, first, second, **fields):
    tables = {"first": list(map(number, first)), "second": list(map(number, second))}
    proofs = {"fails": step("two_values", SIGNS, **tables)}
    return certificate(text, proofs, property="constant_baseline", status="refuted", **fields)


def with_lemma(claim, way=SIGNS):
    return certificate("a >= 0", step("lemma", way, SIGNS, claim=claim))


COMPLETE = "skip_missing(a + b + c + d)"
FALSE = {
    "a count as an array": (lambda: as_array("b > 0", "b"), "is no array"),
    "an entry as an array": (lambda: as_array("a + dice > 0", "dice"), "is no array"),
    "a condition on a letter of the property": (
        lambda: certificate(
            "a",
            {"holds": step("parts", SIGNS), "fails": witness(1, 1)},
            property="replication_invariant",
            status="conditional",
            condition=eq(parameter("k"), 1),
            letters={"k": number(2)},
        ),
        "no parameter of its claim",
    ),
    "missing cells in short rows": (
        lambda: certificate(f"{COMPLETE} == n", step("signs", cuts=each_table()), assume=["n <= 2"]),
        "are missing",
    ),
    "missing cells in resolved forms": (
        lambda: certificate(f"{COMPLETE} == n", resolved(COMPLETE, N)),
        "are missing",
    ),
    "a baseline at a table that is assumed away": (
        lambda: baseline("n + 0*a", (1, 2), assume=["n == 3"]),
        "leaves 1 goals",
    ),
    "two means, of which one is assumed away": (
        lambda: two_means("n + 0*a", (1, 0, 0, 2), (1, 0, 0, 1), assume=["n == 3"]),
        "leaves 1 goals",
    ),
    "two means, of which one has a row without a 0": (
        lambda: two_means("phi", (1, 0, 0, 1), (2, 0, 0, 0)),
        "leaves 1 goals",
    ),
    "two means at counts that are not whole": (
        lambda: two_means("phi", (1, 0, 0, 1), (1, 0, 0, Fraction(1, 2))),
        "no tables",
    ),
    "a baseline where it is not defined": (
        lambda: baseline("(a - 1)/(a - 1)", (2, 1), defined_only=True),
        "leaves 1 goals",
    ),
    "0^0 where the measure has no value": (lambda: certificate("(0/(c + 1))^0 == 1", SIGNS), "0\\^0"),
    "a negative base in a limit": (
        lambda: certificate("log(max(0*x))^(min(x) > 5) == 1", SIGNS),
        "base is negative",
    ),
}


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refused(name):
    make, cause = FALSE[name]
    with pytest.raises(sd.CertificateError, match=cause):
        sd.verify(make())


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("sum(x*y)/sum(1*x*y)", 2),
        ("sum(y + 0*x)/sum(y*y*x)", 2),
        ("sum((x - y)^2)/sum((x - y)^2 + 0)", 0),
        ("sum(x*(1/max(y)))/sum(y)", 0),
        ("defined(sum(x*y))/sum(x*y)", 2),
        ("at(sum(log(y) > 0), x=y, y=x)/sum(log(y) > 0)", 0),
        ("1 + 1/(c*log(max(abs(x - y))))", 0),
    ],
)
def test_no_value_is_computed_where_the_engines_have_another(text, x):
    value = own(tree(text), (Run(number(x), ZERO),))
    assert sd.measure(text).paired([[x]], [[0]], engine="numpy")[0] > 0
    causes = "is spelt|nearby|for that sum|under `at`|beside an inf|the counts"
    with pytest.raises(sd.CertificateError, match=causes):
        list(signs(Goal("holds", (Node(Op.NOT, gt(value, 0)),)), {}))


@pytest.mark.parametrize(
    "text",
    [
        "(sum(x*y) if 1 > 2 else sum(x*y*y))/sum(x*y)",
        "max(-sum((x*y)^2), sum(abs(x*y)))/sum((x*y)^2)",
        "sum(x*y*y) + sum(x*y)/sum(x*y*y) + " + " + ".join(f"sum((x + {k})^2)" for k in range(1, 6)),
    ],
)
def test_no_order_of_sums_contradicts_the_engines(text):
    value = own(tree(text), (Run(ONE, ZERO), Run(ZERO, ONE)))
    is_small = sd.measure(text).paired([[1, 0]], [[0, 1]], engine="numpy")[0] < 1000
    assert list(signs(Goal("holds", ((gt if is_small else le)(value, 1000),)), {}))


def test_an_extreme_that_is_not_0_at_zeros_does_not_vanish():
    text = "sum(x == 0)/min(x == 0)"
    with pytest.raises(sd.UndefinedValueError):
        sd.measure(text)([1], [1])
    assert sd.prove(f"{text} >= 0", domain="binary", assume="b + c == 0", timeout=60).status == "unknown"


def test_a_constant_that_is_spelt_anew_is_a_hole():
    proof = step("respelt", SIGNS, old=number(Fraction(1, 2)), new=ONE)
    [hole] = sd.verify(certificate("a/n <= 1/2", proof)).holes
    assert (hole.kind, hole.statement) == ("constant", "For all values, 0.5 and 1 are the same.")
    with pytest.raises(sd.CertificateError, match="Only a constant"):
        sd.verify(certificate("a <= b", step("respelt", SIGNS, old=B, new=A)))


@pytest.mark.parametrize("assumption", ["n >= 4", "n == 10"])
def test_a_baseline_is_refuted_by_tables_that_meet_the_assumption(assumption):
    assert sd.measure("jaccard").check("constant_baseline", assume=assumption, timeout=60).status == "refuted"


def test_forms_cannot_read_the_checkers_own_letter_for_a_count():
    def holes(count):
        goal = Goal("holds", (own(formula := tree("a/(1 + 0*b)"), TABLE),), (), "binary")
        return [u for u in resolve(goal, formula, Node(Op.IF, gt(A, 0), count, ZERO)) if isinstance(u, Hole)]

    assert holes(unknown_number(str((ONE, ONE)))) and not holes(A)


def test_the_letters_of_a_limit_are_new():
    goal = Goal("holds", (parameter("t2") + parameter("r3"),))
    numbers = Infinitesimals(region_of(goal), Hints())
    numbers.falling(), numbers.positive()
    assert len(set(numbers.names)) == 4


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        (le(0, parameter("a")), "0 <= a'"),
        (le(0, parameter("1")), "0 <= t"),
        (le(0, parameter("pi")), "0 <= pi'"),
        (le(0, parameter("dice")), "0 <= dice'"),
        (le(variable("k"), parameter("k")), "k' <= k"),
    ],
)
def test_a_false_hole_does_not_read_as_a_true_one(claim, shown):
    assert sd.verify(with_lemma(claim, SOLVER)).holes[0].statement == f"For all values, {shown}."


def test_a_hole_says_if_its_formula_takes_no_limits():
    proof = resolved("defined(a/(a + b))", tree("a/(a + b) if a + b > 0 else c == 0"))
    [hole] = sd.verify(certificate("a/(a + b) >= 0", proof, {"undefined": "nan"})).holes
    assert hole.statement.endswith("F = defined(a/(a + b)).")


def test_all_of_its_own_entries_are_shown():
    library = {"zero": {"formula": "0*a", "aliases": ["half"]}, "large": {"claim": "S >= half"}}
    checked = sd.verify(certificate("a", SIGNS, property="large", library=library))
    assert checked.to_dict()["definitions"] == ["It defines zero or half as 0*a."]
    assert "It defines zero or half as 0*a." in checked.to_text()


COSTLY = {
    "a huge power in an interval": lambda: with_lemma(gt(Node(EXP, PI ** number(10**10)), 2)),
    "a long number that recurs": lambda: with_lemma(gt(doubled(number(10**3900 + 1), 19), 0), SOLVER),
    "a long formula that recurs": lambda: with_lemma(doubled(own(doubled(A / B, 12), TABLE), 12), SOLVER),
    "a long hole": lambda: with_lemma(doubled(gt(A, 0), 17, Op.OR), SOLVER),
    "sums with ever more primes": lambda: certificate(
        "sum(x)^2 >= 0",
        step("lemma", SIGNS, SIGNS, claim=Node(Op.OR, ONE, *(Node(Op.SUM, X + k) for k in range(900)))),
        domain="real",
    ),
    "a property with many claims": lambda: (
        certificate("a", SIGNS, property="positive") | {"library": {"mine": {"claim": ["S >= 0"] * 3000}}}
    ),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_certificate_is_refused(name, monkeypatch):
    monkeypatch.setattr("simdsl.checker.certificate.budget", lambda: budget(2_000_000))
    with pytest.raises(sd.CertificateError, match=r"too large|more work"):
        sd.verify(COSTLY[name]())


def test_a_long_polynomial_costs_more_than_its_terms():
    with pytest.raises(sd.CertificateError, match="more work"), budget(1_000_000):
        Poly(dict.fromkeys(range(0, 50_000 << 16, 1 << 16), 1))


def test_the_work_on_resolved_forms_counts():
    formula = tree("sum(x*y)/sqrt(sum(x^2)*sum(y^2))")
    for _ in ("computed", "remembered"):
        with pytest.raises(sd.CertificateError, match="more work"), budget(2000):
            list(resolve(Goal("holds", (own(formula, VECTORS),)), formula, formula))


def test_cases_that_share_their_proof_are_told_once():
    data = certificate("a >= 0", step("cases", SIGNS, SIGNS, test=ONE))
    shared = ({"rule": "cases", "with": {"test": 0}, "from": [k, k]} for k in range(12))
    steps = [data["steps"][0], *shared, {"rule": "parts", "from": [12]}]
    checked = sd.verify(data | {"steps": steps, "proofs": {"holds": 13}})
    assert len(checked.to_text(steps=True).splitlines()) < 100


def test_any_error_in_a_rule_is_a_refusal(monkeypatch):
    monkeypatch.setattr("simdsl.checker.signs.region_of", lambda goal: next(iter(())))
    with pytest.raises(sd.CertificateError, match="malformed"):
        sd.verify(certificate("a >= 0", SIGNS))
