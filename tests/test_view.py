import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore import InputError
from evalcore.view.view import View

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, database=None)
@given(
    st.builds(
        View,
        model=st.none() | st.text(),
        thresholds=st.lists(st.tuples(st.text(), st.text(), FINITE), max_size=3).map(tuple),
        searched=st.lists(st.tuples(st.text(), st.text(), st.text()), max_size=2).map(tuple),
        tuned=st.booleans(),
        where=st.lists(st.text(), max_size=3).map(tuple),
        cost_fn=st.none() | st.just("amount") | st.floats(0, 1e9),
        min_recall=st.none() | st.floats(0, 1),
    )
)
def test_a_view_survives_the_address_bar(view):
    assert View.from_query(view.to_query()) == view


@pytest.mark.parametrize(
    "query",
    [
        {"thresholds": "[[1]]"},
        {"thresholds": '[["", "", NaN]]'},
        {"where": "{"},
        {"where": "3"},
        {"beta": "x"},
        {"min_recall": "2"},
        {"average": "median"},
    ],
)
def test_a_damaged_address_gets_a_message(query):
    with pytest.raises(InputError):
        View.from_query(query)


def test_the_most_specific_threshold_wins():
    view = View(thresholds=(("", "", 0.1), ("b", "", 0.2), ("b", "cat", 0.3)))
    assert [view.threshold(*key) for key in (("a", "cat"), ("b", "dog"), ("b", "cat"))] == [0.1, 0.2, 0.3]
