"""Which spellings are one class, which are gaps, and which class is positive."""

import pytest
from reader_kit import GUESS, P, Q, Y, assert_binary, read, words

from evalcore import AmbiguousError, InputError


def pairs(truth, predicted, **options):
    return read({"actual": truth.split(","), "predicted": predicted.split(",")}, **options)


@pytest.mark.parametrize(
    ("truth", "predicted", "classes"),
    [
        ("1,2,3,1", "1.0,2.0,3.00,2", "1,2,3"),
        ("TRUE,FALSE,True,false", "1,0,0,1.0", "FALSE,TRUE"),
        ("1,0,1,0", "True,False,TRUE,TRUE", "0,1"),
        ("a b, a b ,c,d", "a b,c ,c,d", "a b,c,d"),
        ("caf\u00e9,tea,milk", "cafe\u0301,tea,milk", "café,milk,tea"),
        ("04,004,4,04", "04,004,4,4", "004,04,4"),
        ("10,9,2,10", "10,9,2,2", "2,9,10"),
        ("Spam,ham,ham,Spam,ham", "spam,ham,ham,spam,Ham", "ham,Spam"),
        ("Aa,aa,b,b", "Aa,aa,b,aa", "Aa,aa,b"),
        ("a,b,c", "A,b,c", "a,b,c"),
        ("None,mild,severe", "mild,mild,severe", "None,mild,severe"),
        ("NA,EU,AS,AF", "NA,EU,AS,EU", "AF,AS,EU,NA"),
        ("-,+,-,-", "-,+,+,-", "-,+"),
        ("#1,#2,#3", "#1,#2,#2", "#1,#2,#3"),
        ("<5,5+,>10", "<5,5+,5+", "5+,<5,>10"),
        ("1.1.1,1.2,2.1.3", "1.1.1,1.2,1.2", "1.2,1.1.1,2.1.3"),
        ("1,1,1", "1,1,1", "0,1"),
        ("0,0,0", "0,0,0", "0,1"),
        ("no,no,no", "yes,yes,yes", "no,yes"),
        ("0.5,1.5,0.5,2.5,1.5", "0.5,1.5,1.5,2.5,1.5", ""),
    ],
)
def test_classes(truth, predicted, classes):
    found = pairs(truth, predicted)
    assert (",".join(found.classes), found.excluded) == (classes, 0)


def test_labels_that_differ_in_punctuation_are_pointed_out():
    assert "punctuation" in pairs("cat,dog,dog.", "cat,dog,dog").notices


def test_merged_case_is_announced_and_can_be_undone():
    assert "letter case" in pairs("Spam,ham,egg", "spam,ham,egg").notices
    assert pairs("Spam,ham,egg,ham", "spam,ham,egg,egg", match_case=True).predicted[0] == "spam"


@pytest.mark.parametrize("gap", ["NA", "NaN", "N/A", "null", "?", ""])
@pytest.mark.parametrize("labels", ["0,1,1", "True,False,True", "1,2,3", "0.5,1.25,7.5"])
def test_gaps_among_numbers_and_booleans(gap, labels):
    found = pairs(f"{labels},{gap}", f"{labels},{labels.split(',')[0]}")
    assert (len(found.truth), found.excluded) == (3, 1)


def test_a_gap_word_among_words_is_asked():
    with pytest.raises(AmbiguousError, match="--missing NA"):
        pairs("cat,dog,NA", "cat,dog,dog")
    assert pairs("cat,dog,NA", "cat,dog,dog", missing="NA").excluded == 1
    assert pairs("cat,dog,NA", "cat,dog,dog", keep="NA").classes == ("cat", "dog", "NA")


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [("0,1,1", "Low,High,High"), ("0,1,2", "a,b,c"), ("1,2,1", "0,1,0"), ("1,2,3", "0,1,2"), ("-1,1,1", "0,1,1")],
)
def test_two_vocabularies_need_a_mapping(truth, predicted):
    with pytest.raises(AmbiguousError, match="--map"):
        pairs(truth, predicted)
    found = pairs(truth, predicted, map=dict(zip(predicted.split(","), truth.split(","), strict=True)))
    assert found.truth == found.predicted


@pytest.mark.parametrize(
    ("no", "yes"), [("0", "1"), ("-1", "1"), ("No", "Yes"), ("false", "true"), ("negative", "positive")]
)
def test_a_usual_positive_need_not_be_rare(no, yes):
    assert read({"actual": words(1 - Y, no, yes), "score": Q}).classes == (no, yes)


def test_a_lone_score_names_the_positive_class():
    assert read({"actual": words(Y, "stay", "leave"), "prob_stay": Q}).classes == ("leave", "stay")


def test_else_the_rarer_class_is_positive_and_counts_count():
    assert pairs("b,b,a", "b,a,a").classes == ("b", "a")
    assert read({"actual": list("bba"), "predicted": list("baa"), "n": [1, 1, 9]}, count="n").classes == ("a", "b")


def test_switching_the_positive_class_keeps_what_the_score_describes():
    found = read({"actual": Y, "predicted": GUESS, "score": P}, positive=0)
    assert (found.classes, found.scores) == (("1", "0"), {"1": P.tolist()})


def test_a_score_that_nothing_describes_is_the_positive_class():
    assert read({"actual": words(Y, "a", "b"), "score": Q}, positive="a").scores == {"a": Q.tolist()}


def test_score_of_overrules():
    assert_binary(read({"actual": Y, "score": Q}, score_of=0), predicted=False)
    assert_binary(read({"actual": Y, "prob_0": P}, score_of=1), predicted=False)


def test_a_backward_score_for_a_usual_positive_is_not_flipped():
    assert read({"actual": Y, "score": Q}).scores == {"1": Q.tolist()}


def test_a_stray_word_in_a_two_class_truth_is_named():
    with pytest.raises(InputError, match="unknown"):
        read({"actual": [*Y[1:], "unknown"], "score": P})
    with pytest.raises(InputError, match="unknown"):
        read({"actual": [*Y[1:], "unknown"], "predicted": GUESS, "score": P})


@pytest.mark.parametrize(("option", "value"), [("weight", -1), ("weight", "heavy"), ("count", 1.5)])
def test_a_bad_weight_or_count_is_placed(option, value):
    with pytest.raises(InputError, match="row 2"):
        read({"actual": [0, 1], "predicted": [0, 1], "w": [1, value]}, **{option: "w"})
