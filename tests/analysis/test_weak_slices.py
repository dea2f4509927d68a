"""The slice search finds what was planted, and nothing else."""

import numpy as np
import pandas as pd
import pytest

from tests.analyses import analyse

ROWS = 6_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    return pd.DataFrame(
        {
            "device": rng.choice(["web", "app", "shop", "mail"], ROWS),
            "region": rng.choice(["north", "south", "east", "west"], ROWS),
            "age": rng.integers(18, 80, ROWS),
        }
    )


def classified(data, rng, error_rate, positive_rate=0.4):
    truth = rng.random(len(data)) < positive_rate
    return data.assign(y=truth * 1, said=(truth ^ (rng.random(len(data)) < error_rate)) * 1)


def search(data, **options):
    return analyse(data, truth="y", prediction="said", **options).weak_slices()


def found_where(data, rng, inside):
    return [found.description for found in search(classified(data, rng, np.where(inside, 0.6, 0.1))).found]


def test_a_pair_is_found_with_its_true_rates_and_without_its_parents(data, rng):
    inside = (data.device == "web") & (data.region == "south")
    data = classified(data, rng, np.where(inside, 0.6, 0.1))
    (found,) = search(data).found
    wrong = data.y != data.said
    assert (found.description, found.size) == ("device = web and region = south", inside.sum())
    assert found.share_of_errors == pytest.approx(wrong[inside].sum() / wrong.sum())
    for weakness, code in zip(found.weaknesses, (1, 0), strict=True):
        assert weakness.rate == pytest.approx(wrong[inside & (data.y == code)].mean())
        assert weakness.rate_elsewhere == pytest.approx(wrong[~inside & (data.y == code)].mean())
        assert weakness.low < weakness.rate < weakness.high
        assert weakness.p_adjusted < 1e-6


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_hold_over_many_rows(rng, weight):
    data = pd.DataFrame({"device": rng.choice(["web", "app"], 300_000), "w": rng.integers(1, 3, 300_000)})
    data = classified(data, rng, np.where(data.device == "web", 0.7, 0.5), positive_rate=0.5)
    part = data[(data.device == "web") & (data.y == 1)]
    (found,) = search(data, weight=weight).found
    assert found.weaknesses[0].rate == pytest.approx(np.average(part.said == 0, weights=weight and part.w))


def test_a_weak_column_is_not_split_into_pairs(data, rng):
    assert found_where(data, rng, data.device == "web") == ["device = web"]


def test_a_weak_parent_does_not_bury_its_weaker_pair(data, rng):
    rate = np.where(data.device == "web", np.where(data.region == "south", 0.8, 0.3), 0.1)
    found = {found.description for found in search(classified(data, rng, rate)).found}
    assert found == {"device = web", "device = web and region = south"}


def test_a_range_has_round_edges(data, rng):
    assert found_where(data, rng, data.age >= 60) == ["age ≥ 60"]


def test_misses_and_false_alarms_in_one_range_get_one_description(data):
    inside = (data.device == "web") & data.age.between(31, 46)
    for seed in range(8):
        (found,) = search(classified(data, np.random.default_rng(seed), np.where(inside, 0.45, 0.1))).found
        assert (found.columns, len(found.weaknesses)) == (["device", "age"], 2)


def test_blanks(data, rng):
    data["income"] = np.where(rng.random(ROWS) < 0.1, np.nan, rng.lognormal(10, 1, ROWS))
    assert found_where(data, rng, data.income.isna()) == ["income is blank"]


def test_dates(data, rng):
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 366, ROWS), "D"))
    data["day"] = days.dt.strftime("%Y-%m-%d")
    assert found_where(data, rng, days.dt.month == 3) == ["2024-03-01 ≤ day < 2024-04-01"]


@pytest.mark.parametrize(
    ("words", "culprit", "space"),
    [
        (["the", "order", "came", "late", "good", "price", "small", "box", "never", "again"], "refund", " "),
        (["质量", "很好", "快递", "包装", "价格", "便宜", "客服", "态度", "一般", "满意"], "退款", ""),
    ],
)
def test_words(data, rng, words, culprit, space):
    picks = rng.choice(words, (ROWS, 6)).astype(object)
    inside = rng.random(ROWS) < 0.1
    picks[inside, rng.integers(6, size=inside.sum())] = culprit
    data["note"] = list(map(space.join, picks))
    assert found_where(data, rng, inside) == [f"note has the word “{culprit}”"]


def test_more_positives_are_no_fault(data, rng):
    data["y"] = (rng.random(ROWS) < np.where(data.device == "web", 0.6, 0.05)) * 1
    data["said"] = data.y ^ (rng.random(ROWS) < np.where(data.y, 0.4, 0.02))
    slices = search(data)
    assert slices.found == []
    assert slices.tried > 100


@pytest.mark.parametrize("shift", [3, -3, 500])
def test_regression_gives_the_direction_even_of_a_huge_error(data, rng, shift):
    data["is_new"] = rng.random(ROWS) < 0.1
    data["y"] = rng.normal(50, 10, ROWS)
    data["said"] = data.y + rng.normal(0, 1, ROWS) + shift * data.is_new
    (found,) = search(data).found
    assert found.columns == ["is_new"]
    assert found.weaknesses[0].bias == pytest.approx(shift, abs=0.2)


def test_one_wild_row_is_no_finding(data, rng):
    data["y"] = rng.normal(50, 10, ROWS)
    data["said"] = data.y + rng.normal(0, 1, ROWS) + 1e6 * (data.index == 7)
    assert search(data).found == []


def test_multiclass_uses_the_error_rate(data, rng):
    data["y"] = rng.integers(3, size=ROWS)
    data["said"] = (data.y + (rng.random(ROWS) < np.where(data.region == "east", 0.4, 0.1))) % 3
    (found,) = search(data).found
    assert (found.description, found.weaknesses[0].kind) == ("region = east", "errors")


def test_counts_act_as_repeated_rows(data, rng):
    data = classified(data[["device", "region"]], rng, np.where(data.device == "web", 0.2, 0.1))
    (expected,), (found,) = search(data).found, search(data.value_counts().reset_index(), count="count").found
    assert (found.description, found.size) == (expected.description, expected.size)
    assert vars(found.weaknesses[0]) == pytest.approx(vars(expected.weaknesses[0]))


def test_heavy_weights_are_not_more_evidence(data, rng):
    assert search(classified(data, rng, 0.2).assign(w=1_000), weight="w").found == []


def test_ids_and_restatements_are_left_out(data, rng):
    y = rng.integers(2, size=ROWS)
    p = pd.Series(1 / (1 + np.exp(-rng.normal(2 * y - 1))))
    restated = {
        "row_id": rng.permutation(ROWS),
        "ticket": [f"T{n:x}" for n in rng.permutation(ROWS)],
        "correct": (p >= 0.5) == y,
        "Log-loss": -np.log(np.where(y, p, 1 - p)),
        "answer": np.where(y, "fraud", "fine"),
        "cell": np.array(["TN", "FP", "FN", "TP"])[2 * y + (p >= 0.5)],
        "odds": p / (1 - p),
        "band": pd.cut(p, [0, 0.3, 0.7, 1], labels=["low", "middle", "high"]),
    }
    slices = analyse(data.assign(y=y, p=p, **restated), truth="y", score="p").weak_slices()
    assert (set(slices.left_out), slices.searched, slices.found) == (set(restated), list(data), [])


def test_restatements_of_a_regression_error_are_left_out(data, rng):
    y, error = rng.normal(50, 10, ROWS), rng.normal(0, 2, ROWS)
    restated = {"off": error.round(2), "squared": error**2, "is_far": np.abs(error) > 3}
    slices = search(data.assign(y=y, said=y + error, **restated))
    assert (set(slices.left_out), slices.found) == (set(restated), [])


@pytest.mark.parametrize("rows", [1, 5, 200])
@pytest.mark.parametrize("error_rate", [0, 0.2, 1])
def test_odd_columns_and_tiny_files_give_no_finding(data, rng, rows, error_rate):
    odd = data.head(rows).assign(same="x", empty=np.nan, endless=np.inf, wild=rng.choice([np.inf, 1e300, -2, 0], rows))
    assert search(classified(odd, rng, error_rate), task="binary", positive=1).found == []
