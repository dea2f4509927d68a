"""Findings, targets and the owner's words."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import evalcore
from evalcore.analysis.privacy.audience import readers
from evalcore.cli import main
from evalcore.data.words import Words
from evalcore.present.exports import table_files
from evalcore.present.findings import findings
from evalcore.view.view import View
from tests import simulated

SIZE = 4_000


def sound(rate=0.4, gap=2.0, size=SIZE, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(size) < rate) * 1
    score = expit(gap * (rng.normal(size=size) + gap * (y - 0.5)) + logit(rate))
    day = np.datetime64("2026-01-01") + np.arange(size) * 120 // size
    return pd.DataFrame({"region": rng.choice(list("nsew"), size), "day": day, "actual": y, "score": score})


def blinded(frame, where):
    return frame.assign(score=frame.score.mask(where, np.random.default_rng(1).permutation(frame.score)))


def kinds(frame, **options):
    return [one["kind"] for one in evalcore.evaluate(frame, **options).findings().to_dict()["findings"]]


def test_a_sound_model_has_no_finding():
    assert sum(bool(kinds(sound(seed=seed))) for seed in range(20)) <= 2
    assert "Nothing stands out" in str(evalcore.evaluate(sound()))


FRAME, ANIMALS = sound(), simulated.multiclass()
FAULTS = {
    "weak_slice": lambda: blinded(FRAME, FRAME.region == "s"),
    "drop_over_time": lambda: blinded(FRAME, FRAME.day >= "2026-04-01"),
    "accuracy_trap": lambda: sound(0.02, 1),
    "better_threshold": lambda: sound(0.05, 1.5),
    "never_found": lambda: ANIMALS[["actual"]].assign(predicted=ANIMALS.actual.replace("owl", "cat")),
    "weak_class": lambda: ANIMALS[["actual"]].assign(
        predicted=ANIMALS.actual.mask((ANIMALS.actual == "owl") & (ANIMALS.index % 5 > 0), "cat")
    ),
    "too_good": lambda: sound(gap=8),
    "too_few": lambda: sound(size=25),
    "miscalibration": lambda: FRAME.assign(score=expit(logit(FRAME.score) / 3)),
    "suspect_labels": lambda: (f := sound(gap=4)).assign(actual=f.actual ^ (f.index % 12 == 0)),
    "unanswered": lambda: FRAME[["actual"]].assign(predicted=FRAME.actual.mask(FRAME.index % 9 == 0)),
    "doubtful_input": lambda: FRAME.assign(score=1 - FRAME.score),
    "overfitting": lambda: pd.concat([sound(gap=4).assign(split="train"), FRAME.assign(split="test")]),
    "no_skill": lambda: pd.DataFrame({"actual": FRAME.score, "predicted": FRAME.score[::-1].to_numpy()}),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_found(kind):
    found = kinds(FAULTS[kind]())
    assert kind in found[:3] and len(found) <= 5


def test_a_clear_but_small_weakness_is_no_finding():
    rng, size = np.random.default_rng(0), 400_000
    region, y = rng.choice(["n", "s"], size), rng.integers(2, size=size)
    frame = pd.DataFrame(
        {"region": region, "actual": y, "predicted": y ^ (rng.random(size) < 0.1 + 0.01 * (region == "s"))}
    )
    assert len(evalcore.evaluate(frame).slices()) and kinds(frame) == []


def test_the_command_the_report_and_a_link_say_the_same(tmp_path, capsys):
    path = simulated.written(simulated.binary(), tmp_path)
    assert main(["findings", str(path), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["findings"]
    assert {"weak_slice", "better_model"} <= {one["kind"] for one in printed}
    result = evalcore.compare(path)
    evalcore.report(result, tmp_path / "report.html")
    shared = findings(readers(result.analysis.dataset, View(), with_rows=False).analysis(View()))
    assert [one.sentence for one in shared] == [one["sentence"] for one in printed]
    assert all(one.sentence in (tmp_path / "report.html").read_text() for one in shared)


def test_a_finding_names_no_column_that_is_withheld():
    dataset = evalcore.evaluate(FAULTS["weak_slice"]()).analysis.dataset
    view = View(targets=("recall>=0.5 by region",))
    analysis = readers(dataset, view, with_rows=False, columns=[]).analysis(View())
    assert "= s" not in str(findings(analysis))
    assert evalcore.Evaluation(analysis).findings().to_dict()["targets"][0]["status"] == "missed"


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("recall>=0.5", "met"),
        ("recall>=70%", "too close to call"),
        ("recall>=0.9", "missed"),
        ("recall.low>=0.7", "missed"),
        ("recall>=0.6 by region", "missed"),
        ("recall>=0.2 in every region", "met"),
        ("cost<5000", "met"),
        ("cost<2000", "missed"),
    ],
)
def test_a_target_is_met_missed_or_too_close(target, status):
    result = evalcore.evaluate(FAULTS["weak_slice"](), target=target, cost_fp=1, cost_fn=5)
    assert [one["status"] for one in result.to_dict()["targets"]] == [status]


def test_a_requirement_can_hold_in_every_group(tmp_path, capsys):
    path = str(simulated.written(FAULTS["weak_slice"](), tmp_path))
    assert [main(["evaluate", path, "--require", f"recall>=0.6{by}"]) for by in ("", " by region")] == [0, 1]
    assert "for “s”" in capsys.readouterr().err


def test_sentences_use_the_owners_words():
    said = str(evalcore.evaluate(FAULTS["weak_slice"](), noun="delivery", name={1: "late", 0: "on time"}))
    said = " ".join(said.split())
    assert "deliveries of class “late”" in said and "the share of “late” should go" in said
    assert "“1”" not in said and " rows " not in said.partition("Metric")[0]


@pytest.mark.parametrize(("one", "many"), [("box", "boxes"), ("person", "people"), ("case", "cases"), ("付款", "付款")])
def test_a_noun_can_be_typed_in_either_form(one, many):
    assert (Words.plural_of(one), Words.plural_of(many), Words(many).noun) == (many, many, one)


def test_a_saved_table_keeps_text_as_text():
    files = table_files([["a|b", "c"], ["=1+1", "![x](y) <b>"]])
    assert "'=1+1" in files["csv"]
    assert files["md"] == "| a\\|b | c |\n| --- | --- |\n| =1+1 | \\!\\[x\\](y) \\<b\\> |\n"


def test_a_threshold_that_gives_up_accuracy_on_purpose_is_no_trap():
    frame = sound(0.02, 2.5)
    assert "accuracy_trap" not in kinds(frame, threshold=0.02)
    assert "says little here" in str(evalcore.evaluate(frame, threshold=0.02))
    assert "accuracy_trap" in kinds(frame, threshold=0.9999)
    assert "accuracy_trap" in kinds(blinded(frame, frame.index >= 0), threshold=0.02)


def test_a_verdict_says_when_only_one_threshold_was_chosen():
    frame = sound(0.05, 2).rename(columns={"score": "score_old"})
    frame["score_new"] = frame.score_old * 0.99
    options = {"cost_fp": 1, "cost_fn": 20}
    assert "score_new is still at the" in " ".join(
        str(evalcore.compare(frame, threshold={"score_old": 0.05}, **options)).split()
    )
    assert "still at the" not in " ".join(str(evalcore.compare(frame, threshold=0.05, **options)).split())
    analysis = evalcore.compare(frame, threshold={"score_old": 0.05}, **options).analysis.changed(model="score_new")
    assert any("at a threshold of 0.05" in one.sentence for one in findings(analysis) if one.kind == "better_model")


def test_a_regression_slice_says_which_way_it_errs():
    rng = np.random.default_rng(0)
    price, town = rng.lognormal(12, 0.6, SIZE), rng.choice(list("nsew"), SIZE)
    guess = price * rng.normal(np.where(town == "s", 0.7, 1), 0.08)
    result = evalcore.evaluate(pd.DataFrame({"town": town, "actual": price, "predicted": guess}))
    spot = result.slices().blind_spot[0]
    assert spot["observed"] / spot["expected"] == pytest.approx(1 / 0.7, rel=0.03)
    assert "Where town = s, the model predicts" in result.findings().to_dict()["findings"][0]["sentence"]
    assert "mostly too low" in " ".join(str(result.weak_slices()).split())
