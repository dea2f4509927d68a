"""A link may withhold a figure or a name. It never changes a verdict, and its reader cannot change its terms."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalcore import InputError, compare, evaluate, report
from evalcore.analysis.privacy.audience import default_columns, readers
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.present.as_json import comparison_json
from evalcore.present.findings import findings, judgements
from evalcore.present.sections.groups import groups_section, largest_gap
from evalcore.present.sections.slices import slices_headline
from evalcore.view.view import View
from tests import simulated


def as_reader(analysis, columns=None, view=None):
    return readers(analysis.dataset, analysis.view, with_rows=False, columns=columns).analysis(view or analysis.view)


def regions(**groups):
    """Each group is (positives, of which found, negatives)."""
    lines = [
        line
        for name, (positives, found, negatives) in groups.items()
        for line in [(name, 1, 1)] * found + [(name, 1, 0)] * (positives - found) + [(name, 0, 0)] * negatives
    ]
    return pd.DataFrame(lines, columns=["region", "actual", "predicted"])


@pytest.mark.parametrize("columns", [None, []])
def test_a_target_missed_in_a_small_group_is_missed_for_readers(tmp_path, columns):
    frame = regions(north=(200, 180, 300), south=(200, 170, 290), island=(8, 0, 0))
    result = evaluate(frame, target="recall>=0.5 by region")
    ((own,), (theirs,)) = judgements(result.analysis), judgements(as_reader(result.analysis, columns))
    assert (own.status, theirs.status) == ("missed", "missed")
    report(result, tmp_path / "report.html", columns=columns)
    text = html.unescape((tmp_path / "report.html").read_text())
    assert "Target missed" in text and "“island”" not in text and "= island" not in text


def test_a_target_names_a_group_that_readers_get():
    analysis = evaluate(regions(north=(200, 180, 300), south=(200, 20, 290)), target="recall>=0.5 by region").analysis
    assert judgements(as_reader(analysis)) == judgements(analysis)


def test_a_gap_that_pooling_hides_keeps_its_verdict():
    frame = regions(north=(400, 360, 400), south=(40, 8, 20), east=(400, 350, 400), island=(4, 4, 5))
    analysis = evaluate(frame).analysis
    assert "unlikely to be chance" in largest_gap(analysis.by_group("region", "recall"))
    said = largest_gap(as_reader(analysis).by_group("region", "recall"))
    assert "unlikely to be chance" in said and "south" not in said and "(other)" not in said


def test_a_weak_slice_of_a_column_that_is_not_shared_still_stands_out():
    analysis = evaluate(simulated.binary(), model="score_b").analysis
    theirs = as_reader(analysis, [])
    assert [one.kind for one in findings(theirs)] == [one.kind for one in findings(analysis)] != []
    assert "south" not in str(findings(theirs))
    assert slices_headline(theirs.weak_slices()).startswith("1 weak slice stands out")


def test_a_reader_with_other_costs_gets_the_owners_findings():
    analysis = evaluate(simulated.binary(), model="score_a").analysis
    costs = View(cost_fp=1, cost_fn=30)
    kinds = [one.kind for one in findings(replace(analysis, view=costs))]
    assert "better_threshold" in kinds
    assert [one.kind for one in findings(as_reader(analysis, view=costs))] == kinds


@pytest.mark.parametrize("footing", ["recall", "flagged", "cost"])
def test_a_reader_who_picks_a_footing_gets_what_the_owner_would(footing):
    own = compare(simulated.binary(), cost_fp=1, cost_fn="amount").models
    theirs = comparison_of(as_reader(own.base, view=replace(own.view, footing=footing)))
    assert theirs.shows_figures
    assert comparison_json(theirs) == comparison_json(own.changed(footing=footing))


def test_a_readers_own_costs_get_the_owners_verdict_without_figures():
    own = compare(simulated.binary(), cost_fp=1, cost_fn="amount").models
    theirs = comparison_of(as_reader(own.base, view=replace(own.view, footing="cost", cost_fp=40)))
    assert not theirs.shows_figures
    assert theirs.verdicts[0].outcome == own.changed(footing="cost", cost_fp=40).verdicts[0].outcome != "untested"


@pytest.mark.parametrize("clinic", [(12, 3, 0), (60, 5, 0), (0, 0, 12)])
def test_no_group_or_slice_is_shown_whose_rows_all_have_one_truth(clinic):
    frame = regions(north=(200, 180, 300), south=(200, 170, 290), west=(190, 170, 290), clinic=clinic)
    theirs = as_reader(evaluate(frame).analysis)
    assert all(len(set(group.rows.truth)) == 2 for group, _ in theirs.groups("region"))
    assert "clinic" not in str(
        [groups_section(theirs, "region", ["fnr"]), theirs.weak_slices().found, findings(theirs)]
    )


def test_a_group_without_the_rare_class_is_shown():
    theirs = as_reader(evaluate(regions(north=(20, 18, 900), south=(0, 0, 40))).analysis)
    assert [group.label for group, _ in theirs.groups("region")] == ["north", "south"]


def test_a_label_that_a_whole_group_has_is_not_given_away():
    frame = simulated.multilabel()
    frame.loc[frame.index[frame.true_jazz == 1][:15], "region"] = "club"
    for view in (View(), View(positive="jazz"), View(positive="rock")):
        theirs = as_reader(evaluate(frame).analysis, view=view)
        assert "club" not in [group.label for group, _ in theirs.groups("region")]


@pytest.mark.parametrize("kept", [2_000, 1_900])
def test_files_in_another_order_get_no_copies_of_their_shared_columns(tmp_path, kept):
    frame = simulated.binary()
    old = simulated.written(frame.drop(columns="score_b"), tmp_path, "old.csv")
    new = simulated.written(frame.drop(columns="score_a").sample(kept, random_state=0), tmp_path, "new.csv")
    assert default_columns(compare(old, new).analysis.dataset) == ("region", "amount", "day")
    # A saved filter may name such a copy.
    assert compare(old, new, where="region (new)=north").to_dict() == compare(old, new, where="region=north").to_dict()


def test_another_models_output_is_not_shared_unless_chosen_and_an_input_is():
    frame = simulated.binary().assign(
        prediction_b=lambda rows: (rows.score_b > 0.5) * 1, credit_score=lambda rows: 600 + rows.id % 200
    )
    dataset = evaluate(frame, truth="actual", model="score_a").analysis.dataset
    assert default_columns(dataset) == ("region", "amount", "day", "credit_score")


@pytest.mark.parametrize("with_rows", [False, True])
def test_a_reader_stays_on_the_owners_part_of_the_split(with_rows):
    frame = simulated.binary().assign(split=np.tile(["train", "test", "test", "test"], 500))
    audience = readers(evaluate(frame, model="score_a").analysis.dataset, View(), with_rows=with_rows)
    assert [audience.analysis(View(part=part)).rows.size for part in ("train", "all")] == [1_500, 1_500]


@pytest.mark.parametrize("with_rows", [False, True])
def test_a_reader_cannot_price_errors_by_a_column_that_is_not_shared(with_rows):
    own = evaluate(simulated.regression(), model="pred_a", cost_over=1, cost_under=2).analysis
    audience = readers(own.dataset, own.view, with_rows=with_rows, columns=["region"])
    theirs = audience.analysis(View(cost_over="amount", cost_under="amount"))
    assert theirs.metric("cost_per_row").value == own.metric("cost_per_row").value


@pytest.mark.parametrize("target", ["recall>=-5%", "recall>=80", "mcc>=-2", "log_loss<=-1"])
def test_a_target_that_no_value_can_be_near_is_refused(target):
    with pytest.raises(InputError, match="is no target"):
        evaluate(simulated.binary(), model="score_a", target=target)
