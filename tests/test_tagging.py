"""Tagged words are scored by entity, in whichever form they come."""

import json

import numpy as np
import pandas as pd
import pytest
from seqeval import metrics

import evalcore
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.row_table import mistake_table
from evalcore.analysis.privacy.shared import SharedAnalysis, Terms
from evalcore.present.cases import cases
from evalcore.reading.formats.source import Source

WORDS = ["the", '"', "'", ",", "#", "said", "O", "New York", "-DOCSTART-", "1,5"]


def tagged(prefixes, seed=0, sentences=80):
    """Random tags, so that every sequence that breaks its scheme occurs too."""
    rng = np.random.default_rng(seed)
    tags = [f"{prefix}-{kind}" for prefix in prefixes for kind in ("PER", "LOC-x")]
    tags += ["O"] * len(tags)
    true = [rng.choice(tags, rng.integers(1, 15)).tolist() for _ in range(sentences)]
    predicted = [[tag if rng.random() < 0.8 else str(rng.choice(tags)) for tag in line] for line in true]
    return [rng.choice(WORDS, len(line)).tolist() for line in true], true, predicted


def conll(words, true, predicted, separator=" ", header=""):
    sentences = (zip(*parts, strict=True) for parts in zip(words, true, predicted, strict=True))
    return header + "\n\n".join("\n".join(map(separator.join, sentence)) for sentence in sentences) + "\n"


def lists(words, true, predicted):
    return pd.DataFrame({"tokens": words, "labels": true, "predictions": predicted})


def long_table(words, true, predicted):
    return lists(words, true, predicted).rename_axis("sentence_id").explode(["tokens", "labels", "predictions"])


FORMS = {
    "CoNLL": conll,
    "tabs and a header": lambda *parts: conll(*parts, "\t", "word\tgold\tpred\n"),
    "JSON Lines": lambda *parts: lists(*parts).to_json(orient="records", lines=True),
    "Python's lists in CSV": lambda *parts: lists(*parts).to_csv(index=False),
    "spaces in CSV": lambda *parts: lists(*parts).map(" ".join).to_csv(index=False),
    "Parquet": lambda *parts: lists(*parts).to_parquet(),
    "a row for each word": lambda *parts: long_table(*parts).to_csv(),
    "a log": lambda _, true, predicted: "".join(
        f"True: {' '.join(a)}\nPredicted: {' '.join(b)}\n\n" for a, b in zip(true, predicted, strict=True)
    ),
}


def evaluate(content, **options):
    return evalcore.evaluate(
        Source.from_bytes("f", content.encode() if isinstance(content, str) else content), **options
    )


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("prefixes", ["I", "BI", "IE", "BIES"])
def test_values_equal_seqevals(form, prefixes):
    words, true, predicted = tagged(prefixes)
    result = evaluate(FORMS[form](words, true, predicted)).to_dict()
    assert (result["task"], result["rows"], result["units"]) == ("tagging", sum(map(len, true)), len(true))
    expected = {
        "entity_precision": metrics.precision_score(true, predicted),
        "entity_recall": metrics.recall_score(true, predicted),
        "entity_f1": metrics.f1_score(true, predicted),
        "accuracy": metrics.accuracy_score(true, predicted),
    }
    assert {key: result["metrics"][key]["value"] for key in expected} == pytest.approx(expected)
    by_type = metrics.classification_report(true, predicted, output_dict=True)
    for kind in ("PER", "LOC-x"):
        assert result["per_class"][kind]["entity_f1"]["value"] == pytest.approx(by_type[kind]["f1-score"])
        assert sum(result["confusion"][kind].values()) == by_type[kind]["support"]


def test_a_tagger_that_finds_nothing_does_not_pass():
    true = [["O"] * 9 + ["B-PER"]] * 40
    result = evaluate(conll([["a"] * 10] * 40, true, [["O"] * 10] * 40))
    assert (result.metric("entity_f1").value, result.metric("accuracy").value) == (0, 0.9)
    assert result.findings().to_dict()["findings"][0]["kind"] == "no_skill"


STORY = conll(
    [["Ada", "King", "left", "Oslo", "for", "Rome", "on", "Monday", "with", "Bo"]],
    [["B-PER", "I-PER", "O", "B-LOC", "O", "B-LOC", "O", "O", "O", "B-PER"]],
    [["B-PER", "O", "O", "B-PER", "O", "O", "O", "B-LOC", "O", "B-PER"]],
)


def test_each_mistake_is_one_span_marked_in_its_sentence():
    analysis = evaluate(STORY).analysis
    table = mistake_table(analysis, RowFilter()).to_pydict()
    assert table["Mistake"] == ["wrong boundary", "wrong type", "missed", "invented"]
    assert (table["Truth"], table["Predicted"]) == (["PER", "LOC", "LOC", "none"], ["PER", "PER", "none", "LOC"])
    assert table["True in its sentence"][0].startswith("[Ada King] left Oslo")
    assert table["As predicted"][0].startswith("[Ada] King left Oslo")
    assert mistake_table(analysis, RowFilter(kind="missed"))["column 1"].to_pylist() == ["Rome"]


def test_every_cell_of_the_matrix_lists_as_many_entities_as_it_counts():
    result = evaluate(conll(*tagged("BI")))
    for true, line in enumerate(result.to_dict()["confusion"].values()):
        for predicted, count in enumerate(line.values()):
            assert len(result.analysis.select(RowFilter(False, (true,), (predicted,)))) == count


def test_a_link_that_withholds_the_words_shows_no_sentence():
    owners = evaluate(STORY).analysis
    shared = SharedAnalysis(owners.dataset, owners.view, Terms(owners.view, ()))
    assert "Oslo" in json.dumps(cases(owners, owners.summary, np.arange(10)))
    assert "Oslo" not in json.dumps(cases(shared, shared.summary, np.arange(10)))
    assert "Oslo" not in str(mistake_table(shared, RowFilter()).to_pydict())


def test_padding_is_left_out_and_a_short_prediction_counts_as_wrong():
    true, predicted = [["[CLS]", "B-PER", "X", "I-PER", "B-LOC"]] * 9, [["O", "B-PER", "O", "I-PER"]] * 9
    result = evaluate(pd.DataFrame({"labels": true, "predictions": predicted}).to_json(orient="records")).to_dict()
    assert (result["rows"], result["rows_excluded"], result["metrics"]["entity_recall"]["value"]) == (27, 18, 0.5)
    assert "differ in length" in " ".join(result["notices"])


def test_two_taggers_are_compared_by_entity():
    words, true, predicted = tagged("BI")
    comparison = evalcore.compare(long_table(words, true, predicted).assign(pred_new=lambda frame: frame.labels))
    assert (comparison.to_dict()["verdict_metric"], comparison.to_dict()["pairs"][0]["broke"]) == ("entity_f1", 0)
    assert comparison.to_dict()["pairs"][0]["outcome"] == "better"


def test_a_slice_that_is_only_rich_in_entities_is_not_blamed():
    rng = np.random.default_rng(0)
    is_news = np.repeat(rng.random(600) < 0.5, 10)
    true = np.where(rng.random(6_000) < np.where(is_news, 0.4, 0.05), "S-PER", "O")
    frame = pd.DataFrame({"sentence": np.arange(6_000) // 10, "kind": np.where(is_news, "news", "chat"), "gold": true})
    even = frame.assign(pred=np.where(rng.random(6_000) < 0.2, "O", true))
    uneven = frame.assign(pred=np.where(rng.random(6_000) < np.where(is_news, 0.1, 0.5), "O", true))
    assert not evalcore.evaluate(even).analysis.weak_slices().found
    assert list(map(str, evalcore.evaluate(uneven).analysis.weak_slices().found[0].conditions)) == ["kind=chat"]


def test_the_interval_allows_for_errors_that_come_a_sentence_at_a_time():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(60):
        is_lost = np.repeat(rng.random(60) < 0.25, 5)
        frame = {"sentence": np.arange(300) // 5, "gold": ["B-x"] * 299 + ["O"], "pred": np.where(is_lost, "O", "B-x")}
        recall = evalcore.evaluate(frame).metric("entity_recall")
        covered += recall.low <= 0.75 <= recall.high
    assert covered >= 53


def test_classes_that_look_like_tags_are_none():
    frame = {"actual": ["B-class", "E-class", "S-class"] * 9, "predicted": ["B-class", "S-class", "S-class"] * 9}
    assert evalcore.evaluate(frame).to_dict()["task"] == "multiclass"


def one_entity_in_each_sentence(true_types, predicted_types):
    true, predicted = (
        [["O", f"B-{kind}" if kind else "O"] for kind in types] for types in (true_types, predicted_types)
    )
    return evalcore.evaluate(lists([["in", "Lyon"]] * len(true), true, predicted).assign(id=range(len(true))))


@pytest.mark.parametrize(
    ("is_changed", "answer", "sentence"),
    [
        (lambda row: row % 5 == 0, "MISC", "Only 62.5% of the entities that the model marks as MISC are right"),
        (lambda row: row % 8 == 1, "", "The model finds only 50.0% of the LOC entities, against 100% of the other"),
        (lambda row: row % 5 == 0, "", None),
    ],
)
def test_a_type_that_is_far_weaker_than_the_others_is_a_finding(is_changed, answer, sentence):
    true = ["PER", "LOC", "ORG", "MISC"] * 200
    predicted = [answer if is_changed(row) else kind for row, kind in enumerate(true)]
    text = " ".join(str(one_entity_in_each_sentence(true, predicted)).split())
    assert "1,600 words of 800 sentences" in text
    assert sentence in text if sentence else "other types" not in text
