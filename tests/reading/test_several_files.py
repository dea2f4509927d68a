"""Answers in one file and predictions in others."""

import numpy as np
import pandas as pd
import pytest
from reader_kit import (
    AMOUNT,
    ANIMALS,
    ESTIMATE,
    GUESS,
    IDS,
    PICK,
    ROWS,
    K,
    M,
    P,
    Y,
    assert_amounts,
    assert_animals,
    assert_binary,
    csv,
    each,
    read,
    read_all,
    source,
    texts,
)

from evalcore import AmbiguousError, InputError

SHUFFLE = np.random.default_rng(1).permutation(ROWS)
NAMES = [f"img_{number}.png" for number in IDS]


def shuffled(columns):
    return pd.DataFrame(columns).iloc[SHUFFLE]


@pytest.mark.parametrize("key", ["id", "PassengerId", "image", "customer", "ID_code", "SK_ID_CURR", "image_name"])
@pytest.mark.parametrize("ids", [IDS, NAMES], ids=["numbers", "names"])
@pytest.mark.parametrize("column", ["Survived", "target", "label", "Predicted"])
def test_solution_and_submission_with_the_same_headers(key, ids, column):
    solution = {key: ids, column: Y, "Usage": np.resize(["Public", "Private"], ROWS)}
    assert_binary(read(shuffled({key: ids, column: GUESS}), truth_file=solution), scored=False)
    assert_binary(read(shuffled({key: ids, column: P}), truth_file=solution), predicted=False)


def test_the_solution_is_told_by_its_name_in_either_place():
    solution = source({"Id": IDS, "SalePrice": AMOUNT}, "solution.csv")
    submission = source(shuffled({"Id": IDS, "SalePrice": ESTIMATE}), "submission.csv")
    assert_amounts(read(solution, submission))
    assert_amounts(read(submission, solution))


def test_two_files_alike_are_asked_about():
    with pytest.raises(AmbiguousError, match="--truth-file"):
        read({"id": IDS, "Survived": Y}, {"id": IDS, "Survived": GUESS})


def test_a_column_for_each_class():
    assert_animals(read(shuffled({"id": IDS, **each("{}", M)}), truth_file={"id": IDS, "species": ANIMALS[K]}))


def test_the_answers_file_may_hold_the_inputs():
    answers = {"id": IDS, "age": IDS % 40, "member": IDS % 2, "churn": Y}
    assert_binary(read(shuffled({"id": IDS, "churn": P}), truth_file=answers), predicted=False)
    assert_binary(read(shuffled({"id": IDS, "churn_prob": P}), truth_file=answers), predicted=False)


def test_an_input_that_both_files_hold_is_not_the_truth():
    inputs = {"id": IDS, "age": IDS % 9}
    assert_binary(read(inputs | {"Survived": GUESS}, truth_file=inputs | {"Survived": Y}), scored=False)
    with pytest.raises(AmbiguousError, match="--truth"):
        read(inputs | {"call": GUESS}, truth_file=inputs | {"Survived": Y})


def test_named_columns_with_the_same_header():
    found = read(shuffled({"id": IDS, "y": GUESS}), truth_file={"id": IDS, "y": Y}, truth="y", prediction="y", id="id")
    assert_binary(found, scored=False)


def test_ids_that_either_side_lacks_are_counted_and_shown():
    found = read({"id": [*IDS[2:], 999], "score": [*P[2:], 0.5]}, truth_file={"id": IDS, "actual": Y})
    assert (found.truth, found.scores["1"], found.excluded) == (texts(Y[2:]), P[2:].tolist(), 3)
    assert all(f"“{key}”" in found.notices for key in (101, 102, 999))


@pytest.mark.parametrize("ids", [IDS * 1.0, [f" {number} " for number in IDS]])
def test_ids_spelled_another_way(ids):
    assert_binary(read(shuffled({"ID": ids, "score": P}), truth_file={"id": IDS, "actual": Y}), predicted=False)


def test_keys_of_different_names():
    answers, scores = {"customer_id": IDS, "actual": Y}, shuffled({"id": IDS, "score": P})
    assert_binary(read(scores, truth_file=answers), predicted=False)
    assert_binary(read(scores, truth_file=answers, id="customer_id=id"), predicted=False)
    assert_binary(read(scores, truth_file={"customer": IDS, "actual": Y}), predicted=False)


def test_a_key_of_two_columns():
    key = {"store": IDS % 6, "day": [f"2024-01-{1 + number // 6:02}" for number in range(ROWS)]}
    forecast = shuffled(key | {"forecast": ESTIMATE})
    assert_amounts(read(forecast, truth_file=key | {"actual": AMOUNT}, id=["store", "day"]))
    assert_amounts(read(forecast, truth_file=key | {"actual": AMOUNT}))


def test_a_key_of_two_number_columns():
    key = {"store": IDS % 6, "week": np.arange(ROWS) // 6}
    assert_amounts(read(shuffled(key | {"forecast": ESTIMATE}), truth_file=key | {"actual": AMOUNT}))


def test_a_shuffled_pandas_index_is_a_key():
    scores = csv(shuffled({"score": P}), index=True)
    assert_binary(read(scores, truth_file=csv({"actual": Y}, index=True)), predicted=False)


def test_repeated_ids_pair_only_row_for_row():
    ids = IDS // 2
    assert_binary(read({"id": ids, "score": P}, truth_file={"id": ids, "actual": Y}), predicted=False)
    with pytest.raises(AmbiguousError, match=r"repeats.*“51”"):
        read(shuffled({"id": ids, "score": P}), truth_file={"id": ids, "actual": Y})


def test_position_needs_equal_lengths():
    assert_animals(read({"predicted": ANIMALS[PICK]}, truth_file={"actual": ANIMALS[K]}), scores=None)
    assert_binary(read("\n".join(texts(P)), truth_file="\n".join(texts(Y))), predicted=False)
    assert_animals(read("\n".join(ANIMALS[PICK]), truth_file="\n".join(ANIMALS[K])), scores=None)
    with pytest.raises(AmbiguousError, match=r"60 rows.*59"):
        read({"score": P[1:]}, truth_file={"actual": Y})


def test_a_blank_line_in_a_lone_column_keeps_its_place():
    found = read("score\n0.9\n\n0.2\n0.7\n", truth_file="actual\n1\n1\n0\n1\n\n")
    assert (found.truth, found.scores["1"], found.excluded) == (["1", "0", "1"], [0.9, 0.2, 0.7], 1)


def test_files_that_each_hold_the_answers():
    first = {"id": IDS, "actual": Y, "score": P}
    found = read_all(first, shuffled({"id": IDS, "actual": Y, "predicted": GUESS}))
    assert_binary(found["file0"], predicted=False)
    assert_binary(found["file1"], scored=False)
    with pytest.raises(InputError, match="disagree"):
        read_all(first, first | {"actual": GUESS})


def test_large_files_join_whatever_types_their_ids_were_given():
    ids = np.arange(30_000) + 10**15
    answers = {"id": ids, "actual": ids % 2}
    found = read({"id": [*ids[::-1], "extra"], "score": [*(ids[::-1] % 2 * 0.5 + 0.25), 0.5]}, truth_file=answers)
    assert (found.scores["1"][:2], found.truth[:2], found.excluded) == ([0.25, 0.75], ["0", "1"], 1)
