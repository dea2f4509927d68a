"""Whatever a viewer puts in the address bar, a link without rows describes no group of under ten."""

import numpy as np
import pytest

from evalcore import InputError, evaluate
from evalcore.analysis.disclosure import WithheldError
from evalcore.analysis.mistakes import RowFilter
from evalcore.analysis.residuals import residual_bins
from evalcore.present.slider import slider_data
from evalcore.present.threshold_text import shown_reliability
from evalcore.store import Link, Store
from evalcore.view import View
from tests import simulated
from tests.saving import OWNER, STRANGER, save

OWNERS_VIEW = View(thresholds=(("score_a", "1", 0.4321),), where=("amount>=10",))


@pytest.fixture
def shared(tmp_path):
    store = Store(tmp_path)

    def share(frame, view, columns=None):
        link = store.share(OWNER, save(store, frame), Link("Title", view, columns=columns))
        return store.open(STRANGER, None, link.token)

    return share


def flagged(evaluation):
    return int(evaluation.summary.counts.flagged[1])


def test_the_owners_threshold_is_exact_and_every_other_is_ten_rows_away(shared):
    frame = simulated.binary()
    access = shared(frame, OWNERS_VIEW)
    exact = flagged(access.evaluation(OWNERS_VIEW))
    assert exact == ((frame.score_a >= 0.4321) & (frame.amount >= 10)).sum()
    tries = [(model, label, x) for x in np.linspace(0, 1, 150) for model, label in (("score_a", "1"), ("", ""))]
    views = [View(), View(positive="0"), *(View(thresholds=(entry,)) for entry in tries)]
    reached = {flagged(access.evaluation(view)) for view in views}
    drawn = {int(text.replace(",", "")) for text in slider_data(access.evaluation(View()))["steps"]["flagged"]}
    assert len(reached) > 30
    assert np.diff(sorted(reached | drawn)).min() >= 10


def test_the_best_threshold_is_one_of_the_shown_steps(shared):
    evaluation = shared(simulated.binary(), View()).evaluation(View(cost_fp=1, cost_fn=7))
    assert evaluation.choice().threshold in [*evaluation.steps(), 0.5]


def test_a_cost_column_never_steps_by_a_single_row(shared):
    evaluation = shared(simulated.binary(), View(cost_fp=1, cost_fn="amount")).evaluation(View())
    caught = np.diff([int(text) for text in slider_data(evaluation)["steps"]["tp"]])
    assert caught.any()
    assert (np.abs(caught[caught != 0]) >= 10).all()


def test_filters_and_cost_columns_of_the_viewers_own_are_dropped(shared):
    access = shared(simulated.binary(), OWNERS_VIEW)
    view = access.allowed(View(where=("id=5", "nonsense"), cost_fp=0, cost_fn="amount"))
    assert (view.where, view.cost_fn) == (OWNERS_VIEW.where, None)


def test_rows_are_withheld(shared):
    evaluation = shared(simulated.binary(), View()).evaluation(View())
    for attempt in (
        evaluation.mistakes,
        lambda: evaluation.select(RowFilter()),
        lambda: evaluation.common_values("region", 9),
    ):
        with pytest.raises(WithheldError):
            attempt()


@pytest.mark.parametrize("column", ["region", "id", "amount", "day"])
def test_no_group_is_small_and_none_can_be_found_by_subtraction(shared, column):
    evaluation = shared(simulated.binary(300), View()).evaluation(View())
    groups = [group for group, _ in evaluation.groups(column)]
    assert min(group.rows.size for group in groups) >= 10
    assert sum(group.rows.size for group in groups) == 300
    assert simulated.MARKER not in [group.label for group in groups]


def test_bins_hold_ten_rows_or_none(shared):
    for frame in (simulated.binary(150), simulated.multiclass(150)):
        evaluation = shared(frame, View()).evaluation(View())
        assert shown_reliability(evaluation, evaluation.rows).rows.min() >= 10
    bins = residual_bins(shared(simulated.regression(), View()).evaluation(View()).rows, False)
    for density in vars(bins).values():
        assert density.counts[density.counts > 0].min() >= 10


def test_a_view_of_a_few_rows_cannot_be_shared_without_them(shared):
    with pytest.raises(InputError, match="under 10 rows"):
        shared(simulated.binary(), View(where=("id<5",)))


def test_a_link_with_rows_offers_only_the_chosen_columns(shared):
    access = shared(simulated.binary(), OWNERS_VIEW, columns=("day",))
    evaluation = access.evaluation(View(where=("region=south", "day>=2025-02-01")))
    assert evaluation.view.where == ("amount>=10", "day>=2025-02-01")
    assert list(evaluation.mistakes().columns) == ["Row", "Truth", "Predicted", "Outcome", "Score", "day"]
    assert len(access.evaluation(View()).select(RowFilter(search=simulated.MARKER))) == 0
    assert evaluation.weak_slices().searched == ["day"]
    with pytest.raises(InputError, match="not shared"):
        evaluation.groups("region")


def test_a_link_with_rows_cannot_hide_its_cost_column(shared):
    with pytest.raises(InputError, match="amount"):
        shared(simulated.binary(), View(cost_fp=1, cost_fn="amount"), columns=("day",))


def test_a_viewer_is_not_told_that_the_owners_best_threshold_can_be_beaten(shared):
    frame, costs = simulated.binary(), {"cost_fp": 30.0, "cost_fn": "amount"}
    best = evaluate(frame, model="score_a").best_threshold(**costs)
    view = View(**costs).with_threshold("score_a", "1", best["threshold"])
    evaluation = shared(frame, view).evaluation(view)
    assert evaluation.choice().threshold == best["threshold"]
    assert evaluation.on_new_rows().cost[0] == best["on_new_rows"]["cost"]
    assert evaluation.changed(cost_fp=31).on_new_rows() is None
