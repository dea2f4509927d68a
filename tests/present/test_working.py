"""The working behind each card."""

import math
import re

import pytest

import evalcore
from evalcore.analysis.privacy.audience import readers
from evalcore.metrics.catalogue import CATALOGUE
from evalcore.present import formulas
from evalcore.present.cards import card
from evalcore.present.slider import slider_data
from tests import subscribers

MATRIX = {"truth": [1] * 300 + [0] * 700, "prediction": [1] * 252 + [0] * 48 + [1] * 60 + [0] * 640}


def worked_out(step):
    """None for a step in words, or one that leaves terms out."""
    if not re.fullmatch(r"[-\d,.e ()+−×/√]+", step) or "/" not in step:
        return None
    return eval(step.translate(str.maketrans({",": "", "−": "-", "×": "*", "√": "sqrt"})), {"sqrt": math.sqrt})


def test_precision_is_worked_with_the_files_own_counts():
    working = card(evalcore.evaluate(**MATRIX).analysis, "precision").working()
    assert working.steps == ["TP / (TP + FP)", "252 / (252 + 60)", "80.8%"]
    assert working.cells == [(1, 1), (0, 1)]


def test_every_metric_has_a_formula():
    assert {metric.key for metric in CATALOGUE} <= formulas.IN_WORDS.keys() | formulas.OF_COUNTS.keys()


def unanswered(rng, true, stated):
    columns = subscribers.binary(rng, true, stated)
    answers = [None if rng.random() < 0.1 else int(score > 0.5) for score in columns["score"]]
    return {"actual": columns["actual"], "prediction": answers}


@pytest.mark.parametrize(
    ("task", "options"),
    [
        *((task, {}) for task in (*subscribers.TASKS, unanswered) if task is not subscribers.weighted),
        (subscribers.weighted, {"weight": "sample_weight", "beta": 2, "cost_fp": 1, "cost_fn": "bill"}),
        (subscribers.binary, {"positive": 0, "threshold": 0.3}),
        (subscribers.multiclass, {"average": "weighted"}),
        (subscribers.multiclass, {"positive": "leaves"}),
        (subscribers.multilabel, {"average": "micro"}),
    ],
)
def test_the_arithmetic_gives_the_cards_value(task, options):
    analysis = evalcore.evaluate(subscribers.subscribers(task, size=3_000), **options).analysis
    checked = 0
    for key in analysis.catalogue:
        value = analysis.metric(key).value
        for result in map(worked_out, card(analysis, key).working().steps if value is not None else ()):
            if result is not None:
                assert result == pytest.approx(value, rel=6e-3, abs=1e-3), key
                checked += 1
    assert checked >= 5


def test_errors_are_worked_on_a_few_rows_only_where_rows_may_be_seen():
    analysis = evalcore.evaluate(truth=[10.5, -2.5, 7.5] * 10, prediction=[12, -1, 7] * 10, task="regression").analysis
    assert card(analysis, "mae").working().steps[1] == "(|12 − 10.5| + |-1 − (-2.5)| + |7 − 7.5| + …) / 30"
    reader = readers(analysis.dataset, analysis.view, with_rows=False).analysis(analysis.view)
    assert card(reader, "mse").working().steps[1:] == ["47.5 / 30", "1.58"]


def test_a_small_error_on_a_large_value_stays_in_sight():
    truth = [1000.123, 1000.456, 999.9] * 10
    analysis = evalcore.evaluate(truth=truth, prediction=[one + 0.25 for one in truth], task="regression").analysis
    assert card(analysis, "mae").working().steps[1].startswith("(|1,000.373 − 1,000.123| + ")


def test_a_reader_without_rows_gets_no_exact_sum_of_the_truth():
    truth = [56_789 + 37 * row for row in range(300)]
    analysis = evalcore.evaluate(truth=truth, prediction=[one + 99 for one in truth], task="regression").analysis
    reader = readers(analysis.dataset, analysis.view, with_rows=False).analysis(analysis.view)
    assert card(analysis, "wape").working().steps[1] == f"29,700 / {sum(truth):,}"
    assert card(reader, "wape").working().steps[1] == "29,700 / 18,700,000"


def test_no_cell_is_lit_when_some_rows_have_no_answer():
    working = card(evalcore.evaluate(subscribers.subscribers(unanswered, size=300)).analysis, "recall").working()
    assert not working.cells
    assert "counts as missed" in working.note


def test_a_formula_shows_no_floating_point_noise():
    assert formulas.of_counts("f_beta", 0.7) == "1.49 × TP / (1.49 × TP + 0.49 × FN + FP)"


def test_the_sliders_working_holds_when_counts_are_restated_as_fractions_of_a_row():
    data = slider_data(evalcore.evaluate(subscribers.subscribers(size=300), prevalence=0.001).analysis)
    text = re.sub("\x1f(\\w+)\x1f", lambda mark: data["grid"][mark[1]][100], data["workings"]["recall"]["steps"][1])
    assert worked_out(text) == pytest.approx(data["grid"]["recall_at"][100], abs=0.005)


def test_the_sliders_working_takes_its_counts_from_each_threshold():
    data = slider_data(evalcore.evaluate(subscribers.subscribers(size=500), beta=2).analysis)
    for field in ("precision", "recall", "f"):
        text, value = (
            re.sub("\x1f(\\w+)\x1f", lambda mark: data["grid"][mark[1]][100], step)
            for step in data["workings"][field]["steps"][1:]
        )
        assert f"{worked_out(text):.1%}" == value
