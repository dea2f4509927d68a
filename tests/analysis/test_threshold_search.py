"""The threshold search against trying every distinct score."""

import numpy as np
import pandas as pd
import pytest

from evalcore.analysis.thresholds.sweep import sweep
from evalcore.errors import InputError
from evalcore.results import Evaluation
from tests.analyses import analyse

AIMS = {
    "f1": {},
    "f2": {"beta": 2},
    "costs": {"cost_fp": 1, "cost_fn": 4},
    "free alarms": {"cost_fp": 0, "cost_fn": 4},
    "a cost column": {"cost_fp": 20, "cost_fn": "amount"},
    "two cost columns": {"cost_fp": "amount", "cost_fn": "amount"},
    "recall floor": {"min_recall": 0.8},
    "precision floor": {"min_precision": 0.7},
    "cap": {"max_flagged": 9},
    "costs, floor and cap": {"cost_fp": 3, "cost_fn": 2, "min_recall": 0.4, "max_flagged": 30},
    "both floors": {"min_recall": 0.9, "min_precision": 0.9},
    "prevalence": {"prevalence": 0.05, "min_precision": 0.2},
    "prevalence and costs": {"prevalence": 0.7, "cost_fp": 30, "cost_fn": "amount"},
}


def frame(seed, size=40):
    rng = np.random.default_rng(seed)
    truth = np.append([0, 1], rng.random(size - 2) < 0.4).astype(int)
    score = np.clip(0.35 + 0.25 * truth + rng.normal(0, 0.2, size), 0, 1).round(1 + seed % 2)
    extras = {"w": rng.integers(1, 9, size) / 4, "n": rng.integers(1, 4, size), "amount": rng.integers(0, 99, size)}
    return pd.DataFrame({"y": truth, "p": score, **extras})


def evaluate(data, **options):
    return analyse(data, truth="y", score="p", score_of=1, positive=1, **options)


def grade(data, threshold, objective, amounts):
    """How far a threshold falls short of the floors, and then its merit."""
    positive, flagged = data.y.to_numpy() == 1, data.p.to_numpy() >= threshold
    count = data.n.to_numpy() * 1.0 if "count" in amounts else np.ones(len(data))
    sample_weight = count * (data.w.to_numpy() if "weight" in amounts else 1)
    if rate := objective.get("prevalence"):
        sample_weight = (
            sample_weight
            * sample_weight.sum()
            * np.where(positive, rate / sample_weight[positive].sum(), (1 - rate) / sample_weight[~positive].sum())
        )
    tp, fp, fn = (sample_weight[cell].sum() for cell in (positive & flagged, flagged & ~positive, positive & ~flagged))
    recall, precision = tp / (tp + fn), tp / (tp + fp) if tp else 0
    short = max(objective.get("min_recall", 0) - recall, 0) + max(objective.get("min_precision", 0) - precision, 0)
    short += np.inf if count[flagged].sum() > objective.get("max_flagged", np.inf) else 0
    if "cost_fp" in objective:
        alarm, miss = (
            data.amount.to_numpy() if objective[k] == "amount" else objective[k] for k in ("cost_fp", "cost_fn")
        )
        merit = -(sample_weight * np.where(positive, miss, alarm))[positive != flagged].sum()
    elif ("min_recall" in objective) != ("min_precision" in objective) or "max_flagged" in objective:
        merit = precision if "min_recall" in objective else recall
    else:
        square = objective.get("beta", 1) ** 2
        merit = (1 + square) * tp / ((1 + square) * tp + square * fn + fp)
    return -round(short, 9), merit


@pytest.mark.parametrize("amounts", [{}, {"weight": "w"}, {"count": "n"}, {"weight": "w", "count": "n"}], ids=str)
@pytest.mark.parametrize("objective", AIMS.values(), ids=AIMS)
def test_the_search_agrees_with_brute_force(objective, amounts):
    for seed in range(8):
        data = frame(seed)
        optimum = evaluate(data, **amounts, **objective).optimum()
        best = max(grade(data, threshold, objective, amounts) for threshold in [*data.p.unique(), np.inf])
        assert grade(data, optimum.threshold, objective, amounts) == pytest.approx(best)
        assert optimum.is_met == (best[0] == 0)
        assert optimum.good_range[0] <= optimum.threshold <= optimum.good_range[1]
        if "cost_fp" in objective:
            assert optimum.outcome.cost[0] == pytest.approx(-best[1])


def test_every_threshold_in_the_good_range_is_nearly_as_good():
    data = frame(1, 500)
    optimum = evaluate(data).optimum()
    inside = data.p[data.p.between(*optimum.good_range)].unique()
    assert len(inside) > 1
    assert min(grade(data, score, {}, {})[1] for score in inside) >= grade(data, optimum.threshold, {}, {})[1] - 0.01


def test_a_score_equal_to_the_threshold_is_flagged():
    rows = evaluate(pd.DataFrame({"y": [0, 1, 0, 1], "p": [0.2, 0.5, 0.5, 0.9]})).rows
    found = sweep(rows, np.array([1, 0.9, 0.5, 0.2]))
    assert (found.tp.tolist(), found.fp.tolist()) == ([0, 1, 2, 2], [0, 0, 1, 2])


def test_cross_fitting_removes_the_flattery_of_tuning():
    tuned, expected, real = [], [], []
    for seed in range(1, 160, 2):
        optimum = evaluate(frame(seed, 60), cost_fp=1, cost_fn=1).optimum()
        tuned.append(optimum.outcome.cost[0] / 60)
        expected.append(optimum.on_new_rows.cost[0] / 60)
        real.append(-grade(frame(seed + 1_000, 2_000), optimum.threshold, {"cost_fp": 1, "cost_fn": 1}, {})[1] / 2_000)
    assert np.mean(real) - np.mean(tuned) > 0.03
    assert np.mean(expected) == pytest.approx(np.mean(real), abs=0.02)


@pytest.mark.parametrize("amounts", [{}, {"weight": "w"}, {"count": "n"}], ids=str)
def test_cross_fitting_scores_each_row_once(amounts):
    optimum = evaluate(frame(3, 200), **amounts).optimum()
    new, own = optimum.on_new_rows, optimum.outcome
    assert new.tp + new.fn == pytest.approx(own.tp + own.fn)
    assert new.fp + new.tn == pytest.approx(own.fp + own.tn)


@pytest.mark.parametrize("factor", [1e-15, 1e12])
def test_the_scale_of_the_weights_does_not_move_the_choice(factor):
    data = frame(3, 200)
    plain, scaled = (
        Evaluation(evaluate(d, weight="w")).best_threshold() for d in (data, data.assign(w=data.w * factor))
    )
    assert scaled["threshold"] == plain["threshold"]
    assert scaled["on_new_rows"] == pytest.approx(plain["on_new_rows"])


def test_too_few_positives_give_no_forecast():
    assert evaluate(pd.DataFrame({"y": [0] * 20 + [1] * 4, "p": np.linspace(0, 1, 24)})).optimum().on_new_rows is None


def test_one_cost_alone_or_a_blank_cost_is_refused():
    data = frame(0)
    with pytest.raises(InputError, match="both costs"):
        evaluate(data, cost_fp=1).optimum()
    with pytest.raises(InputError, match="row 2"):
        Evaluation(
            evaluate(data.assign(amount=data.amount.mask(data.index == 1)), cost_fp=1, cost_fn="amount")
        ).best_threshold()
