"""An analysis states what it assumes, says when it ran out of time, and refuses what compares nothing."""

import re
import time

import pytest
import sympy
from typer.testing import CliRunner

import simdsl as sd
from simdsl.analysis import explanation, worker
from simdsl.analysis.atlas import Atlas
from simdsl.cli.app import build
from simdsl.proofs import clock
from simdsl.proofs.properties import built_in
from simdsl.proofs.verdict import unknown
from tests.proofs.asking import PATIENCE, equivalent, prove

NO_TIME = 1e-9


@pytest.mark.parametrize("formula", ["u1/(u2 + u3)", "1/2", "n/(n + t)", "presence(t)"])
@pytest.mark.parametrize(
    "ask",
    [
        *(lambda m, name=name: getattr(m, name)() for name in ("explain", "range", "identify", "severity")),
        lambda m: m.singularities(),
        lambda m: m.discrimination(),
        lambda m: m.limit(a=0),
        lambda m: m.check("positive"),
        lambda m: sd.prove(f"{m} >= v"),
        lambda m: sd.equivalent("jaccard", m),
    ],
)
def test_a_formula_that_reads_neither_object_is_refused(formula, ask):
    with pytest.raises(sd.FormulaError, match="reads neither object"):
        ask(sd.measure(formula))


@pytest.mark.parametrize(
    "words", [["explain", "u1/u2"], ["prove", "u1 < u2"], ["equivalent", "u1", "a"], ["list", "--like", "u1"]]
)
def test_the_commands_refuse_it_too(words):
    result = CliRunner().invoke(build(), words)
    assert (result.exit_code, "reads neither object" in " ".join(result.stderr.split())) == (2, True)


def test_transfer_functions_and_declared_parameters_are_analysed():
    assert prove("p + 1/p >= 2", assume="p > 0") and prove("cauchy <= 1") and prove("jaccard < 1 + t")
    assert sd.measure("1/(1 + z^2)").discrimination(timeout=PATIENCE).peaks == [sympy.sqrt(3) / 3]
    assert sd.measure("sin(t)/t").limit(t=0, timeout=PATIENCE).value == 1
    with pytest.raises(sd.FormulaError, match="neither object"):
        sd.measure("cauchy").check("metric")


@pytest.mark.parametrize("formula", ["canberra", "clark", "sum((x + 1)*(y == 0)) + 2*sum(y != 0)"])
def test_a_limit_at_a_zero_vector_is_right_where_the_other_has_zeros(formula):
    measure = sd.measure(formula)
    found = measure.limit(x=0, timeout=PATIENCE)
    value = found.value.subs({sympy.Symbol("sum(y != 0)"): 2, "n": 5})
    assert (float(value), found.assumes) == (pytest.approx(measure([0] * 5, [1, 0, 7, 0, 0])), ())


def test_a_limit_states_what_it_assumes():
    assert "assumes that no entry of y is 0" in str(
        sd.measure("min(x + (y != 0))").limit(x=0, timeout=PATIENCE)
    )
    assert sd.measure("sum(y > 3)/(sum(x) + sum(y > 3))").limit(x=0, timeout=PATIENCE).assumes


@pytest.mark.parametrize(
    ("formula", "where"),
    [
        ("1/sum(abs(x - 7*y - 7))", "sum(abs(x - 7*y - 7)) = 0"),
        ("sum(x > 4)/sum(y > 5)", "sum(y > 5) = 0"),
        ("sum(y/sum(abs(x - 7)))", "sum(abs(x - 7)) = 0 in a term"),
    ],
)
def test_singularities_do_not_stop_at_small_vectors(formula, where):
    assert where in [place.where for place in sd.measure(formula).singularities(timeout=PATIENCE)]


def test_a_peak_from_a_grid_is_marked():
    found = sd.measure("exp(-dist)*log(1 + dist^2)").discrimination(timeout=PATIENCE)
    assert found.peaks_are_guessed and "steepest on a grid" in str(found)
    assert not sd.measure("dice").discrimination(timeout=PATIENCE).peaks_are_guessed


def test_a_link_is_proved_or_left_out():
    s = sympy.Symbol("s")
    assert equivalent("log(1 + jaccard)", "dice").link == 2 - 2 * sympy.exp(-s)
    # The two differ by less than any check in decimals could see.
    link = equivalent("log(1 + jaccard)", "jaccard + exp(-200 - n)").link
    assert link is None or "n" in map(str, link.free_symbols)


def test_an_unknown_that_ran_out_of_time_says_so():
    measure = sd.measure("a/(a + b + 3*c)")
    for found in (measure.check("psd", timeout=NO_TIME), measure.range(timeout=NO_TIME)):
        assert found.timed_out and found.to_dict()["timed_out"] and "ran out of time" in str(found)
    assert "ran out of time" in str(measure.explain(timeout=NO_TIME))
    assert "ran out of time" in str(sd.compare(["jaccard", "dice"], timeout=NO_TIME))
    assert str(Atlas(timeout=NO_TIME).answer(measure, "metric")) == "out of time"
    assert not prove("sin(a) < 1").timed_out


def test_explain_asks_the_quick_questions_first_and_marks_the_late(monkeypatch):
    """The clock of this run ends once symmetry and the bounds are settled."""

    def run(watched, question, *args, **options):
        if not any(quick.intersection(getattr(search, "args", ())) for search in args):
            raise worker.OutOfTime
        return real(watched, question, *args, **options)

    quick = set(map(built_in, ("symmetric", "positive", "normalized")))
    real, asked, ask = worker.run, [], explanation._Inquiry._answer
    monkeypatch.setattr(worker, "run", run)
    monkeypatch.setattr(explanation._Inquiry, "_answer", lambda *args: asked.append(args[1]) or ask(*args))
    found = sd.measure("jaccard").explain(timeout=PATIENCE)
    assert asked.index("normalized") < min(map(asked.index, ("the range", "indeterminate forms", "psd")))
    assert re.search(r"symmetric +yes", str(found)) and re.search(
        r"maximal +unknown +ran out of time", str(found)
    )
    assert {"maximal", "the range", "indeterminate forms", "the catalogue"} <= set(found.timed_out)


def test_stopping_the_solver_marks_the_answer(monkeypatch):
    class Endless:
        def set(self, timeout):
            self.seconds = timeout / 1000

        def check(self):
            end = time.monotonic() + self.seconds + 0.001
            while time.monotonic() < end:
                pass

    monkeypatch.setattr(clock, "_SOLVER_SECONDS", 0.12)
    assert clock.watched(lambda: clock.checked(Endless()) or unknown()).timed_out
    assert not clock.watched(unknown).timed_out
