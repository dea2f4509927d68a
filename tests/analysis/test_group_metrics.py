"""Metrics for each value of a column."""

import numpy as np
import pandas as pd
import pytest

import evalcore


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
    return evalcore.evaluate(data, truth="y", score="p", weight="w", **options)


def test_a_group_has_the_metrics_of_its_rows_alone(data):
    groups = evaluate(data, by="region").to_dict()["groups"]
    assert list(groups) == ["isle", "north", "south", "(missing)"]
    for label, part in data.groupby(data.region.fillna("(missing)")):
        assert groups[label]["metrics"] == evaluate(part, positive=1).to_dict()["metrics"]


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
