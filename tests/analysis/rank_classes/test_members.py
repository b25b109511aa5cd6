"""Members of families, for formulas with free parameters."""

import math
from functools import partial
from itertools import product

import pytest

import simdsl as sd
from simdsl.analysis.assumptions import setting_of
from simdsl.analysis.rank_classes.identity import identify
from simdsl.analysis.rank_classes.lookalikes import lookalikes
from simdsl.entries.library import Library
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node
from simdsl.proofs.questions import prove
from tests import oracle

F_BETA = "tversky(1/(1 + beta^2), beta^2/(1 + beta^2))"


def among(names, measure):
    """Fitting every family of the catalogue takes most of a test's time."""
    entries = (entry for entry in measure.library.values() if entry.name in names)
    return Library(entries, {}) if names else measure.library


def identified(formula, assume=None, names=(), **options):
    measure = sd.measure(formula, **options)
    setting = setting_of([measure], assume)
    return list(identify(measure.tree, measure, among(names, measure), True, math.inf, setting))[-1]


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("(1 + beta^2)*precision*recall/(beta^2*precision + recall)", [F_BETA, "f_beta(beta)"]),
        ("5*a/(5*a + 4*c + b)", ["tversky(0.2, 0.8)", "f_beta(2)"]),
        ("4*a/(4*a + 3*c + b)", ["tversky(0.25, 0.75)", "f_beta(sqrt(3))"]),
        ("a/(a + beta*b + alpha*c)", ["tversky(beta, alpha)"]),
        ("a/(a + u1*b + 2*u0*c)", ["tversky(u1, 2*u0)"]),
        ("sum(abs(x - y)^q)^(1/q)", ["minkowski(q)"]),
        ("tanh(k*dot - m)", ["sigmoid_kernel(k, -m)"]),
    ],
)
def test_equal_members_are_proved(formula, names):
    assert identified(formula, names={name.partition("(")[0] for name in names}).equal == names


def test_the_whole_catalogue_has_no_other_equal_member():
    assert identified("(1 + beta^2)*a/((1 + beta^2)*a + beta^2*c + b)").equal == [F_BETA, "f_beta(beta)"]


@pytest.mark.parametrize(
    ("formula", "entries"),
    [
        ("exp(-g*dist^2)", {"gaussian_kernel", "rbf_kernel", "gaussian"}),
        ("2^(-sum(((x - y)/sigma)^2))", {"gaussian_kernel", "rbf_kernel"}),
        ("1/(1 + (dist/s)^2)", {"cauchy"}),
        ("1/(1 + gamma*manhattan^sigma)", {"cauchy"}),
        ("1/(1 + exp(k*(dist - m)))", {"fermi"}),
        ("a/(a + theta*(b + c))", {"tversky"}),
        ("dot/(dot + t*sum((x - y)^2))", {"tversky"}),
    ],
)
def test_a_conjectured_member_has_the_formulas_values(formula, entries):
    measure = sd.measure(formula)
    found = lookalikes(
        measure.tree, setting_of([measure]), among({*entries, "manhattan"}, measure), any_domain=True
    )
    equal = [member for member in found if member.relation == "equal"]
    assert {member.entry.name for member in equal} >= entries
    for member, start in product(equal, (0.3, 4)):
        values = {name: start + place for place, name in enumerate(measure.formula.free)}
        trees = (sd.measure(text, **values).tree for text in (formula, member.name))
        first, second = (oracle.on_vectors(tree, [1, 0, 1, 1, 0], [1, 1, 0, 1, 0]) for tree in trees)
        assert first == pytest.approx(second)


@pytest.mark.parametrize(
    ("formula", "name", "relation"),
    [
        ("a/(u*b + v*c)", "tversky(1, v/u)", "equivalent"),
        ("tversky(u, v)", "f_beta(sqrt(v/u))", "equivalent"),
        ("(a + t*d)/(a + t*d + b + c)", "baulieu(1, t)", "reversed"),
        ("sum(abs(x - y)^q)", "minkowski(q)", "equivalent"),
    ],
)
def test_failing_that_a_member_ranks_alike(formula, name, relation):
    assert identified(formula, names=[name.partition("(")[0]])[name].relation == relation


def test_a_match_says_what_the_familys_ranges_ask():
    formula, as_tversky = "a/(a + (1 - t)*b + t*c)", partial(identified, names=["tversky"])
    assert as_tversky(formula)["tversky(1 - t, t)"].caveat == "if t <= 1"
    assert as_tversky(formula, "t < 0.9")["tversky(1 - t, t)"].caveat == ""
    assert as_tversky("a/(a + (t - 1)*b + c)")["tversky(t - 1, 1)"].caveat == "if t >= 1"


def test_agreement_at_the_trial_values_is_no_match():
    assert not identified("a/(a + t*b + c) if t < 100 else jaccard", names=["tversky", "jaccard"])


def test_a_family_of_ones_own_is_solved_for(tmp_path):
    text = '[mine]\nformula = "a/(a + exp(k)*b^2 + c)"\n'
    (tmp_path / "own.toml").write_text(text + 'parameters = [{ name = "k", range = "k > 0" }]\n')
    found = identified("a/(a + (2 + t)*b^2 + c)", names=["mine"], library=tmp_path / "own.toml")
    assert found.equal == ["mine(log(2 + t))"]


@pytest.mark.parametrize(
    ("first", "second", "is_proved"),
    [
        ("1/(1 + k*dist^p)", "cauchy(dist, k^(-1/p), p)", True),
        ("2^(-k*dist^2)", "rbf_kernel(k*log(2))", True),
        ("(dot^2)^(k/2)", "dot^k", False),
        ("sqrt(k^2*dot^2)", "k*dot", False),
        ("k^p/(k^p + dist^p)", "cauchy(dist, k, p)", True),
        ("1/(1 + (dist^2/k)^p)", "cauchy(dist, sqrt(k), 2*p)", True),
        ("(dot^2)^p", "dot^(2*p)", False),
        ("(dot/(-k))^p", "dot^p/(-k)^p", False),
    ],
)
def test_laws_of_powers_mind_signs_and_zeros(first, second, is_proved):
    pair = list(map(sd.measure, (first, second)))
    assert (prove(Node(Op.EQ, pair[0].tree, pair[1].tree), setting_of(pair)).status == "proved") == is_proved
