"""Answers that are no class: blanks, refusals, dressed-up labels and sentences."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import evalcore
from evalcore.errors import AmbiguousError, InputError
from tests.analyses import warnings
from tests.reading.reader_kit import ANIMALS, GUESS, IDS, PICK, K, P, Y, read, source, words


def answers(truth, predicted, **options):
    return evalcore.evaluate({"actual": truth, "predicted": predicted}, **options)


def with_gaps(values, every, gap=None):
    return [gap if place % every == 0 else value for place, value in enumerate(values.tolist())]


def test_a_blank_answer_is_wrong_and_has_its_own_column():
    predicted = with_gaps(ANIMALS[PICK], 5)
    result = answers(ANIMALS[K], predicted)
    found, filled = result.to_dict(), [answer or "" for answer in predicted]
    assert (found["rows"], found["unanswered"], found["classes"]) == (60, 12, list(ANIMALS))
    assert sum(row["(no answer)"] for row in found["confusion"].values()) == 12
    assert found["metrics"]["accuracy"]["value"] == pytest.approx(metrics.accuracy_score(ANIMALS[K], filled))
    assert found["metrics"]["f1"]["value"] == pytest.approx(
        metrics.f1_score(ANIMALS[K], filled, labels=ANIMALS, average="macro")
    )
    without = answers(ANIMALS[K], predicted, unanswered="skip").metric("accuracy").value
    (warning,) = (text for text in warnings(result.analysis) if "no answer" in text)
    assert "12 of 60 rows (20.0%)" in warning
    assert f"{100 * without:.1f}%" in warning


def test_mostly_blank_answers_are_asked_about():
    predicted = [answer if place % 3 == 0 else None for place, answer in enumerate(ANIMALS[PICK].tolist())]
    with pytest.raises(AmbiguousError, match="--unanswered wrong or --unanswered skip"):
        answers(ANIMALS[K], predicted)
    assert answers(ANIMALS[K], predicted, unanswered="wrong").to_dict()["unanswered"] == 40


def test_rows_without_a_score_are_named_in_the_opening():
    result = evalcore.evaluate({"actual": Y, "score": with_gaps(P, 6)})
    assert any("nothing to score on 10 rows" in text for text in warnings(result.analysis))


def test_a_refusal_leaves_a_binary_task_binary_and_is_no_true_negative():
    truth, predicted = words(Y, "no", "yes"), with_gaps(words(GUESS, "no", "yes"), 20, "I cannot help")
    found = answers(truth, predicted).to_dict()
    assert (found["task"], found["classes"]) == ("binary", ["no", "yes"])
    for key, label in (("recall", "yes"), ("specificity", "no")):
        expected = metrics.recall_score(truth, predicted, labels=[label], average="macro")
        assert found["metrics"][key]["value"] == pytest.approx(expected)


def test_the_figure_that_scikit_learn_would_give_is_stated():
    predicted = with_gaps(ANIMALS[PICK], 60, "owl")
    theirs = metrics.f1_score(ANIMALS[K], predicted, average="macro")
    assert f"macro F1 of {100 * theirs:.1f}%" in " ".join(answers(ANIMALS[K], predicted).to_dict()["notices"])


@pytest.mark.parametrize("form", ["{}.", "**{}**", '["{}"]', "({})", " {}!", "`{}`"])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_dressed_up_answer_is_its_class(form, case):
    letters = np.array(list("ABC"))
    assert read({"actual": letters[K], "predicted": [form.format(case(a)) for a in letters[PICK]]}).predicted == list(
        letters[PICK]
    )


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("The review is positive.", "positive"),
        ("NEGATIVE, clearly", "negative"),
        ("It is not positive.", "(no answer)"),
        ("It isn't very positive", "(no answer)"),
        ("Either positive or negative", "(no answer)"),
        ("Positively awful", "(no answer)"),
    ],
)
def test_the_one_class_that_a_sentence_names(answer, label):
    columns = {"actual": ["positive", "negative", "positive"], "predicted": ["positive", "negative", answer]}
    assert read(columns, extract="class").predicted[2] == label


def test_sentences_are_asked_about_and_a_pattern_takes_its_group():
    predicted = [f"It is no {ANIMALS[(code + 1) % 3]}. Answer: {ANIMALS[code]}" for code in PICK]
    assert answers(ANIMALS[K], predicted, extract=r"Answer: (\w+)").metric("accuracy").value == (K == PICK).mean()
    with pytest.raises(AmbiguousError, match="--extract class"):
        answers(ANIMALS[K], [f"I see a {animal} here" for animal in ANIMALS[PICK]])
    with pytest.raises(InputError, match="needs a group"):
        answers(ANIMALS[K], predicted, extract="Answer")


def test_right_or_wrong_alone_gives_groups_slices_and_a_comparison(tmp_path):
    rng = np.random.default_rng(0)
    topic = rng.choice(["law", "maths", "art"], 900)
    old, new = (rng.random(900) < np.where(topic == "maths", 0.3, rate) for rate in (0.75, 0.95))
    frame = pd.DataFrame({"topic": topic, "old": old, "new": new})
    result = evalcore.evaluate(frame[["topic", "old"]], correct="old")
    assert result.to_dict()["metrics"].keys() == {"accuracy"}
    assert result.groups("topic").to_dict()["art"]["metrics"]["accuracy"]["value"] == old[topic == "art"].mean()
    assert result.slices().description[0] == "topic = maths"
    comparison = evalcore.compare(frame, correct=["old", "new"])
    assert comparison.verdict.startswith("new is better")
    evalcore.report(comparison, tmp_path / "report.html", with_rows=True)


def test_a_suggested_mapping_has_been_tried_on_the_rows():
    with pytest.raises(AmbiguousError, match="--map -1=1 --map 1=0"):
        answers(Y, 1 - 2 * GUESS)
    with pytest.raises(AmbiguousError, match="--map 1=0 --map 2=1 --map 3=2"):
        answers(K, PICK + 1)
    with pytest.raises(AmbiguousError, match=r"\(--map\)"):
        answers(Y, np.array(["a", "b"])[IDS % 2])


def test_a_terrible_result_that_other_names_or_units_would_explain():
    assert "name the classes alike" in " ".join(answers(ANIMALS[K], ANIMALS[(PICK + 1) % 3]).to_dict()["notices"])
    assert "Check their units" in " ".join(answers(1_000.5 * P, P + 0.001).to_dict()["notices"])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("TP,FN,FP,TN\n30,10,20,940\n", {}),
        ("name,value\nTrue positives,30\nFalse negatives,10\nFalse positives,20\nTrue negatives,940\n", {}),
        ("actual/predicted,no,yes\nno,940,20\nyes,10,30\n", {}),
        (",Actual no,Actual yes\nPredicted no,940,10\nPredicted yes,20,30\n", {}),
        ("truth,no,yes,All\nno,940,20,960\nyes,10,30,40\nAll,950,50,1000\n", {}),
        (",no,yes\nno,940,10\nyes,20,30\n", {"matrix": "columns"}),
        ("940 20\n10 30\n", {"matrix": "rows"}),
        ("actual,predicted,patients\n0,0,940\n0,1,20\n1,0,10\n1,1,30\n", {}),
    ],
)
def test_a_saved_matrix(content, options):
    found = evalcore.evaluate(source(content), **options).to_dict()
    assert (found["rows"], *(found["metrics"][key]["value"] for key in ("recall", "precision"))) == (1_000, 0.75, 0.6)


def test_a_matrix_of_shares_is_refused():
    with pytest.raises(InputError, match="Export the counts"):
        evalcore.evaluate(source("actual/predicted,no,yes\nno,0.9,0.1\nyes,0.25,0.75\n"))
