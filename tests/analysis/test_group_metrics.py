"""Metrics for each value of a column."""

import numpy as np
import pandas as pd
import pytest

from evalcore.present.as_json import evaluation_json
from tests import simulated
from tests.analyses import analyse


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    return pd.DataFrame(
        {
            "y": y,
            "p": 1 / (1 + np.exp(-rng.normal(2 * y - 1))),
            "w": rng.lognormal(size=600),
            "region": ["isle"] * 5 + rng.choice(["north", "south", None], 595).tolist(),
            "age": np.where(rng.random(600) < 0.1, np.nan, rng.integers(18, 90, 600)),
            "stars": rng.integers(1, 6, 600),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 366, 600), "D"),
        }
    )


def evaluate(data, **options):
    return analyse(data, truth="y", score="p", weight="w", **options)


def test_a_group_has_the_metrics_of_its_rows_alone(data):
    groups = evaluation_json(evaluate(data, by="region"))["groups"]
    assert list(groups) == ["isle", "north", "south", "(missing)"]
    for label, part in data.groupby(data.region.fillna("(missing)")):
        assert groups[label]["metrics"] == evaluation_json(evaluate(part, positive=1))["metrics"]


@pytest.mark.parametrize("column", ["region", "age", "stars", "day"])
def test_groups_cover_every_row_once_and_their_filters_select_them(data, column):
    evaluation = evaluate(data)
    groups = [group for group, _ in evaluation.groups(column)]
    assert sorted(np.concatenate([group.rows.positions for group in groups])) == list(range(600))
    for group in groups:
        filtered = evaluation.changed(where=tuple(map(str, group.conditions)))
        assert np.array_equal(filtered.rows.positions, group.rows.positions)


def test_a_year_of_dates_is_split_by_month(data):
    assert [group.label for group, _ in evaluate(data).groups("day")] == [f"2024-{m:02}-01" for m in range(1, 13)]


def test_a_tiny_group_is_too_small_to_judge(data):
    evaluation = evaluate(data)
    recall = evaluation.catalogue["recall"]
    assert [g.label for g, part in evaluation.groups("region") if g.is_too_small(recall.estimate(part))] == ["isle"]


def test_all_groups_share_the_default_threshold(data):
    evaluation = evaluate(data.assign(p=np.log(data.p)))
    assert {part.thresholds[1] for _, part in evaluation.groups("region")} == {evaluation.threshold}


def test_a_stray_date_does_not_merge_the_months():
    frame = simulated.binary().drop(columns="score_b")
    frame["day"] = (np.datetime64("2024-01-01") + (frame.id.to_numpy() % 366).astype("timedelta64[D]")).astype(str)
    frame.loc[3, "day"] = "1970-01-01"
    titles = [group.title for group, _ in analyse(frame).groups("day")]
    assert (len(titles), titles[:3]) == (13, ["Jan 1970", "Jan 2024", "Feb 2024"])


@pytest.mark.parametrize(
    "values",
    [["January", "February", "April", "December"], ["Nov 2023", "Dec 2023", "Jan 2024"], ["Mon", "Tue", "Fri", "n/k"]],
)
def test_months_and_weekdays_follow_the_calendar(values):
    frame = simulated.binary().drop(columns="score_b").assign(when=np.resize(values, 2_000))
    assert [group.label for group, _ in analyse(frame).groups("when")] == values


def test_a_numeric_code_that_fails_is_found_among_its_neighbours():
    frame = simulated.binary(20_000).drop(columns=["score_b", "region"]).assign(store=lambda rows: rows.id % 200)
    frame.loc[frame.store == 137, "score_a"] /= 100
    evaluation = analyse(frame)
    assert evaluation.weak_slices().found[0].description == "store = 137"
    assert {g.label: e.value for g, e in evaluation.by_group("store", "fnr").estimates}["137"] == 1
