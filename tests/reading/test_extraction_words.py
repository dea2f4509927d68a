"""Labels that are also ordinary English words."""

import pytest

from evalcore.reading.labels.extraction import class_finder


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("I have no way of knowing that.", None),
        ("No information is given.", None),
        ("No, it does not.", "no"),
        ("no it does not", "no"),
        ("The answer is no because it rained.", "no"),
        ("Yes, there is no doubt.", "yes"),
    ],
)
def test_no_before_a_noun_is_no_answer(text, label):
    assert class_finder(["yes", "no"])(text) == label


@pytest.mark.parametrize(
    ("text", "label"),
    [("Option A fits best.", "A"), ("A good pick is B.", "B"), ("Choice A beats choice B.", None)],
)
def test_a_is_a_label_after_a_word_that_introduces_one(text, label):
    assert class_finder(list("ABCD"))(text) == label


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("İİİ, so it must be TOP UP FAILED today", "top up failed"),
        ("A laptop up for sale, so: top up", "top up"),
        ("Το θέμα είναι ΟΔΟΣ, νομίζω", "οδος"),
        ("top up failed, or just top up", None),
    ],
)
def test_the_longest_label_is_found_in_any_letter_case_and_script(text, label):
    assert class_finder(["top up", "top up failed", "οδος"])(text) == label
