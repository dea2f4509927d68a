"""Which columns the search uses, the user's own slices, and the explanation of a cell."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import evalcore
from evalcore.cli import main
from evalcore.errors import InputError
from tests import simulated
from tests import subscribers as world
from tests.subscribers import subscribers

TABLE = subscribers(fault="shift")
RNG = np.random.default_rng(1)
LEFT, IS_WRONG = TABLE.actual == 1, TABLE.actual != (TABLE.score >= 0.5)


def chance(of_marked, of_others, marks=LEFT):
    return RNG.random(len(TABLE)) < np.where(marks, of_marked, of_others)


def searched(table, **options):
    return evalcore.evaluate(table, truth="actual", score="score", **options).weak_slices().to_dict()


LEAKS = {
    "reviewed": chance(0.5, 0.2),
    "complaint": chance(0.4, 0.05, IS_WRONG),
    "letter_sent": np.where(chance(0.6, 0.03), "yes", "no"),
    "exit_fee": chance(0.3, 0.002) * RNG.gamma(2, 30, len(TABLE)).round(2),
    "usage_in_may": RNG.normal(50 - 20 * LEFT, 10).round(1),
    "closed_on": np.where(chance(0.7, 0.01), "2026-03-01", None),
    "why": np.where(LEFT, None, RNG.choice(["price", "habit", "service", "family"], len(TABLE))),
    "stage": np.where(LEFT, RNG.choice(["F", "G"], len(TABLE)), RNG.choice(["A", "B", "C", "D"], len(TABLE))),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_that_knows_the_outcome_in_part_is_named_and_set_aside(name):
    table = TABLE.assign(**{name: LEAKS[name]})
    result = searched(table)
    assert result["leaks"] == [name] and result["slices"][0]["columns"] == ["device", "region"]
    first = evalcore.evaluate(table, truth="actual", score="score").findings().to_dict()["findings"][0]
    assert first["kind"] == "leak" and name in first["sentence"]
    assert name in searched(table, include=name)["slices"][0]["columns"]


def test_a_name_alone_makes_no_leak_and_nor_does_a_risk_that_the_model_uses():
    table = TABLE.assign(reviewed=chance(0.3, 0.3), previous_complaints=TABLE.tickets, at_risk=TABLE.tickets > 3)
    assert searched(table)["left_out"] == {}


def test_another_models_score_and_its_bands_are_set_aside():
    other = expit(logit(TABLE.score) + RNG.normal(0, 0.5, len(TABLE)))
    tiers = pd.cut(other, [0, 0.2, 0.5, 1], labels=["green", "amber", "red"])
    table = TABLE.assign(vendor_risk_decile=(10 * other.rank(pct=True)).round(), old_system=other, light=tiers)
    assert set(searched(table)["left_out"]) == {"vendor_risk_decile", "old_system", "light"}
    assert searched(TABLE.assign(credit_score=(700 - 60 * logit(other)).round()))["left_out"] == {}


def test_a_column_can_be_left_out(tmp_path, capsys):
    path = str(simulated.written(TABLE, tmp_path))
    assert main(["slices", path, "--ignore", "device", "--ignore", "reg*", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert set(result["left_out"]) == {"device", "region"}
    assert {weak["diagnosis"] for weak in result["slices"]} == {"hard"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "nowhere"}, "no column “nowhere”"),
        ({"ignore": "score"}, "only columns without a role"),
        ({"ignore": "bill", "include": "bill"}, "cannot be both"),
        ({"slice": "region~/(/"}, "cannot be read"),
        ({"slice": "nowhere=1"}, "names no column"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        searched(TABLE, **options)


def reviews(size=6_000):
    """The model takes neutral texts with a negation for negative, and is no worse on negations as a whole."""
    rng = np.random.default_rng(0)
    words = rng.choice([f"word{number}" for number in range(60)], (size, 6)).astype(object)
    has_negation = rng.random(size) < 0.2
    words[has_negation, 2] = rng.choice(["not", "never", "isn't", "no", "without"], has_negation.sum())
    truth = rng.choice(["negative", "neutral", "positive"], size)
    error_rate = np.select([has_negation & (truth == "neutral"), has_negation], [0.55, 0.1], 0.25)
    wrong_answer = np.where(truth == "neutral", "negative", "neutral")
    answers = np.where(rng.random(size) < error_rate, wrong_answer, truth)
    return pd.DataFrame({"text": list(map(" ".join, words)), "label": truth, "prediction": answers}), has_negation


def test_a_cell_is_explained_against_the_rest_of_its_class(tmp_path, capsys):
    table, has_negation = reviews()
    path = str(simulated.written(table, tmp_path))
    assert main(["slices", path, "--true", "neutral", "--predicted", "negative", "--json"]) == 0
    first = json.loads(capsys.readouterr().out)["slices"][0]
    is_in_cell, is_neutral = table.prediction == "negative", table.label == "neutral"
    assert (first["description"], first["among"]) == ("text has a negation", (is_neutral & has_negation).sum())
    assert first["rate"] == pytest.approx(is_in_cell[is_neutral & has_negation].mean())
    assert first["rate_elsewhere"] == pytest.approx(is_in_cell[is_neutral & ~has_negation].mean())
    assert evalcore.evaluate(table, where=first["where"]).analysis.rows.size == has_negation.sum()


def test_a_common_confusion_is_explained_unasked_although_the_effects_cancel():
    result = evalcore.evaluate(reviews()[0])
    (finding,) = result.findings().to_dict()["findings"]
    assert finding["kind"] == "confusion" and "text has a negation" in finding["sentence"]
    assert "commonest confusions" in str(result.weak_slices())


def test_a_cell_needs_two_classes():
    with pytest.raises(InputError, match="needs both"):
        evalcore.evaluate(TABLE).slices(true=1)
    with pytest.raises(InputError, match="has no classes"):
        evalcore.evaluate(subscribers(world.regression, size=200)).slices(true=1, predicted=0)


@pytest.mark.parametrize(
    ("wanted", "matching"),
    [
        ("(negation)", [0, 5]),
        ("(question)", [1]),
        ("(digits)", [2, 3]),
        ("(link)", [3]),
        ("(hashtag)", [4]),
        ("refund|knot", [1, 4]),
        (r"/order \d+/", [2]),
    ],
)
def test_what_a_text_can_be_asked_to_have(wanted, matching):
    texts = [
        "It didn't come",
        "A refund, please?",
        "Order 66 is late",
        "See https://a.example/?q=1",
        "#fail knot",
        "不好",
    ]
    table = pd.DataFrame({"text": texts, "actual": [0, 1] * 3, "prediction": [1, 0] * 3})
    assert sorted(evalcore.evaluate(table, where=f"text~{wanted}").mistakes().Row - 1) == matching


def test_own_slices_are_examined_whether_or_not_they_stand_out():
    own = searched(TABLE, slice=["device=tablet", "tickets>=3", "months>=60", "bill<0"])["own_slices"]
    assert [weak["diagnosis"] for weak in own] == ["blind_spot", "hard", None, None]
    assert own[1]["rate"] == pytest.approx(IS_WRONG[TABLE.tickets >= 3].mean())


def test_free_text_is_grouped_by_its_length_or_its_traits():
    table, has_negation = reviews()
    result = evalcore.evaluate(table)
    assert all("length of text" in name for name in result.groups("text").to_dict())
    assert result.groups("text", "negation").to_dict()["has a negation"]["rows"] == has_negation.sum()
