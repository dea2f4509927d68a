import html
import re
from types import SimpleNamespace

import numpy as np
import pytest

import evalcore
from evalcore import evaluate
from evalcore.analysis.model import Analysis
from evalcore.present.as_json import threshold_json
from evalcore.present.cards import card
from evalcore.present.sections.groups import largest_gap
from evalcore.present.sections.overview import overview
from evalcore.present.sections.thresholds import optimum_headline
from evalcore.present.tasks import presenter_of
from evalcore.util import wording
from evalcore.view.view import View
from tests import simulated
from tests.analyses import analyse, sentences, warnings
from tests.worlds import WORLDS, dataset


def opening(analysis):
    section = overview(analysis)
    return SimpleNamespace(answer=sentences(section, "answer")[0], warnings=warnings(analysis))


@pytest.mark.parametrize(
    ("format", "value", "text"),
    [
        (wording.number, 1234567.8, "1,234,568"),
        (wording.number, 0.012345, "0.0123"),
        (wording.number, 9.996, "10.0"),
        (wording.number, None, "–"),
        (wording.percent, 0.99996, "99.996%"),
        (wording.percent, 1.0, "100%"),
        (wording.near_one, 0.9997, "0.9997"),
        (wording.amount, 7.45, "7.45"),
        (wording.amount, 12000.0, "12,000"),
        (wording.amount, 3e12, "3,000,000,000,000"),
    ],
)
def test_numbers_read_well(format, value, text):
    assert format(value) == text


def test_99_percent_accuracy_on_a_rare_class_is_not_success():
    evaluation = analyse(truth=[1] * 10 + [0] * 990, prediction=[0] * 1000)
    said = opening(evaluation)
    assert "finds none" in said.answer
    assert "never finds" in said.warnings[0]
    assert "99.0% is no better than always guessing" in said.warnings[1]
    assert "too few to judge" in said.warnings[-1]
    assert evaluation.rows.leading_metrics()[:2] == ["precision", "recall"]
    assert (card(evaluation, "precision").value, card(evaluation, "precision").plain[:9]) == ("–", "Undefined")


def test_a_good_model_on_balanced_classes_leads_with_accuracy_and_no_warning():
    evaluation = Analysis(dataset(WORLDS["3 classes"](np.random.default_rng(0), 1_200, 1)), View())
    assert (evaluation.rows.leading_metrics()[0], opening(evaluation).warnings) == ("accuracy", [])


def test_a_backwards_score_is_pointed_out():
    frame = simulated.binary()
    assert any(
        "below the 0.5" in line for line in opening(analyse(truth=frame.actual, score=1 - frame.score_a)).warnings
    )


def test_a_regression_worse_than_the_mean_says_so():
    truth = np.linspace(0.5, 10, 50)
    said = opening(analyse(truth=truth, prediction=truth + 15))
    assert "runs high" in said.answer
    assert "no better than always guessing the mean" in said.warnings[-1]


@pytest.mark.parametrize(
    ("stretch", "shift", "words"),
    [(1, 0, "no clear miscalibration"), (3, 0, "over-confident"), (0.3, 0, "under-confident"), (1, 1, "too high")],
)
def test_calibration_names_the_fault(stretch, shift, words):
    rng = np.random.default_rng(0)
    logit = rng.normal(0, 1.5, 5_000)
    truth = (rng.random(5_000) < 1 / (1 + np.exp(-logit))) * 1
    analysis = analyse(truth=truth, score=1 / (1 + np.exp(-stretch * logit - shift)))
    assert words in presenter_of(analysis).calibration_report()[0].text


def test_an_objective_that_cannot_be_met_says_so():
    evaluation = analyse(simulated.binary(), model="score_a", min_recall=0.99, min_precision=0.99)
    assert "No threshold gives" in optimum_headline(evaluation.optimum())


@pytest.mark.parametrize(("column", "words"), [("region", "unlikely to be chance"), ("day", "could be chance")])
def test_the_largest_gap_is_not_called_real_unless_it_is(column, words):
    evaluation = analyse(simulated.binary(6_000), model="score_a")
    assert words in largest_gap(evaluation.by_group(column, "fnr"))


@pytest.mark.parametrize("seed", range(10))
def test_the_printed_threshold_gives_the_printed_result(seed):
    rng = np.random.default_rng(seed)
    truth = (rng.random(300) < 0.3) * 1
    score = rng.normal(truth).astype(np.float32)
    evaluation = analyse(truth=truth, score=score, cost_fp=1, cost_fn=3)
    printed = float(optimum_headline(evaluation.optimum()).split()[1])
    assert (
        evaluate(truth=truth, score=score, threshold=printed).to_dict()["confusion"]
        == threshold_json(evaluation)["confusion"]
    )


def test_shortened_names_still_differ():
    names = [
        f"Customer {kind} about {what}" for kind in ("complaint", "question") for what in ("late delivery", "bills")
    ]
    names += ["x" * 20 + middle + "x" * 20 for middle in "ab"]
    assert len(set(wording.told_apart(names, 20))) == len(names)


@pytest.mark.parametrize("task", simulated.TABLES)
def test_the_terminal_and_the_report_say_what_the_cards_say(tmp_path, task):
    result = evaluate(simulated.TABLES[task]().drop(columns=["score_b", "pred_b"], errors="ignore"))
    evalcore.report(result, tmp_path / "report.html")
    page, terminal = html.unescape((tmp_path / "report.html").read_text()), str(result)
    for one in (
        *(card(result.analysis, key) for key in result.analysis.catalogue),
        *presenter_of(result.analysis).more_cards(),
    ):
        assert re.search(" +".join(map(re.escape, filter(None, (one.label, one.value, one.interval)))), terminal)
        assert one.baseline in terminal or one.value == "–"
        assert all(part in page for part in (one.label, one.value, one.interval, one.baseline))
