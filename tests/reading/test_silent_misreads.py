"""Files that can be read in a wrong way without any error."""

import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax
from sklearn import metrics

import evalcore
from evalcore.errors import AmbiguousError, InputError
from tests.reading.reader_kit import (
    AMOUNT,
    ANIMALS,
    ESTIMATE,
    GUESS,
    IDS,
    MARKED,
    MARKS,
    PICK,
    ROWS,
    K,
    M,
    P,
    Y,
    assert_amounts,
    assert_binary,
    csv,
    each,
    read,
    source,
)

SHUFFLED = np.random.default_rng(1).permutation(ROWS)
FRAME = pd.DataFrame({"actual": Y, "predicted": GUESS, "score": P})


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Bild", "photo"), ("image", "image")],
)
@pytest.mark.parametrize("extension", ["", ".jpg"])
def test_a_key_is_found_by_its_values(ours, theirs, extension):
    key = {ours: [f"img{n}{extension}" for n in IDS], "actual": Y}
    guesses = pd.DataFrame({theirs: [f"img{n}" for n in IDS], "predicted": GUESS}).iloc[SHUFFLED]
    assert_binary(read(guesses, truth_file=key), scored=False)


def test_one_repeat_in_a_shuffled_key_is_no_reason_to_pair_by_position():
    names = [f"img{n}" for n in [IDS[1], *IDS[1:]]]
    with pytest.raises(AmbiguousError, match="repeats 1 id"):
        read(pd.DataFrame({"photo": names, "predicted": GUESS}).iloc[SHUFFLED], truth_file={"Bild": names, "actual": Y})


def test_series_are_paired_by_their_index():
    frame = FRAME.set_axis(IDS)
    result = evalcore.evaluate(truth=frame.actual, score=frame.score.iloc[SHUFFLED])
    assert result.metric("roc_auc").value == pytest.approx(metrics.roc_auc_score(Y, P))


def test_an_unclosed_quote_is_text():
    assert read('actual,predicted,note\n1,1,"open\n0,0,ok\n1,0,5" nail\n0,0,x\n').truth == list("1010")


def test_logits_rank_by_their_log_softmax():
    logits = np.log(M + 1e-4) + np.random.default_rng(0).normal(0, 5, (ROWS, 1))
    expected = metrics.roc_auc_score(K, np.exp(log_softmax(logits, axis=1)), multi_class="ovr")
    result = evalcore.evaluate({"actual": ANIMALS[K], **each("logit_{}", logits)})
    assert result.metric("roc_auc").value == pytest.approx(expected)
    assert result.metric("accuracy").value == (K == PICK).mean()


@pytest.mark.parametrize("form", ["{:.2f} EUR", "NT${:,.2f}", "{:.2f} kg"])
def test_amounts_with_a_unit(form):
    found = read(
        {"actual": [form.format(abs(x)) for x in AMOUNT], "predicted": [form.format(abs(x)) for x in ESTIMATE]}
    )
    assert found.truth == np.abs(AMOUNT).tolist()


def test_a_last_row_that_sums_the_others_under_any_word():
    columns = {"shop": [*map("s{}".format, IDS), "Razem"], "actual": [*AMOUNT, AMOUNT.sum()]}
    assert_amounts(read(columns | {"predicted": [*ESTIMATE, ESTIMATE.sum()]}))


def test_versions_are_different_classes():
    assert read("actual,predicted\n" + "3.1,3.1\n3.10,3.1\n3.9,3.10\n" * 3).classes == ("3.1", "3.10", "3.9")


def test_ids_above_the_largest_integer_keep_their_digits():
    ids = [2**63 + int(n) for n in IDS]
    key = "\n".join(json.dumps({"id": id, "actual": int(y)}) for id, y in zip(ids, Y, strict=True))
    assert_binary(read(pd.DataFrame({"id": ids, "predicted": GUESS}).iloc[SHUFFLED], truth_file=key), scored=False)


def test_wekas_question_mark_is_no_truth():
    assert read("inst#,actual,predicted\n1,1:yes,1:yes\n2,2:no,1:yes\n3,1:?,2:no\n4,2:no,2:no\n").excluded == 1


def test_a_missing_value_plays_no_part_in_guessing_the_task():
    truth = ["unknown", *AMOUNT[1:].tolist()]
    assert read({"actual": truth, "predicted": ESTIMATE}, missing="unknown").task == "regression"


def test_a_missing_label_drops_only_that_label():
    truth = np.where(np.arange(ROWS * 3).reshape(-1, 3) % 7 == 0, -9, MARKS)
    result = evalcore.evaluate(each("true_{}", truth) | each("pred_{}", MARKED), missing=-9)
    expected = [metrics.f1_score(MARKS[known, n], MARKED[known, n]) for n, known in enumerate((truth >= 0).T)]
    assert result.metric("f1").value == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_a_time_keeps_its_hour_and_its_own_day(form):
    times = pd.to_datetime([f"2026-03-01T{n % 24:02}:30:00-05:00" for n in range(480)])
    frame = pd.DataFrame({"at": times, "actual": ["a", "b", "c"] * 160})
    frame["predicted"] = frame.actual.where(times.hour < 18, frame.actual.shift(1))
    as_text = frame.assign(at=[time.isoformat() for time in times])
    content = {
        "csv": csv(as_text),
        "json": as_text.to_json(orient="records", lines=True),
        "parquet": frame.to_parquet(),
    }
    result = evalcore.evaluate(source(content[form]))
    assert list(result.groups("at", "day").to_dict()) == ["2026-03-01"]
    assert result.slices().description[0] == "hour(at) ≥ 18"


def test_serial_dates_are_dates():
    result = evalcore.evaluate(source(FRAME.assign(date=46_023 + IDS % 2)))
    assert list(result.groups("date").to_dict()) == ["2026-01-01", "2026-01-02"]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(**members):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


@pytest.mark.parametrize(
    "content",
    [
        written(FRAME.to_feather),
        written(lambda file: np.save(file, FRAME.to_records(index=False))),
        written(lambda file: np.savez_compressed(file, **FRAME)),
        zipped(table=csv(FRAME), README="About"),
        zipped(**{"part-00000": csv(FRAME[:25]), "part-00001": csv(FRAME[25:]), "_SUCCESS": ""}),
    ],
    ids=["feather", "npy", "npz", "zip", "parts"],
)
def test_other_containers(content):
    assert_binary(read(content))


def test_a_pickle_and_an_archive_of_two_tables_are_refused():
    with pytest.raises(InputError, match="Python objects"):
        read(written(lambda file: np.save(file, np.array([{}, {}]))))
    with pytest.raises(InputError, match="not one table"):
        read(zipped(a=csv(FRAME), b=csv(FRAME)))


def test_redirected_output_keeps_its_signs_in_a_narrow_encoding(tmp_path):
    (path := tmp_path / "a.csv").write_text(csv({"actual": Y, "pred_old": Y, "pred_new": GUESS}))
    for arguments, sign in ((["compare", path], "−"), (["evaluate", "--help"], "≥")):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run(
            [sys.executable, "-m", "evalcore", *arguments], capture_output=True, env=environment, check=True
        )
        assert sign in done.stdout.decode()


def test_a_bad_count_does_not_turn_a_table_of_counts_into_single_rows():
    lines = "actual,predicted,n\n0,0,{}\n0,1,7\n1,0,12\n1,1,30\n"
    assert evalcore.evaluate(source(lines.format(""))).to_dict()["rows"] == 49
    with pytest.raises(evalcore.InputError, match="about 40"):
        evalcore.evaluate(source(lines.format("about 40")))
