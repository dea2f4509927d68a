"""Suspect labels are the surprising ones, and their number is estimated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from evalcore import compare, evaluate
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.examples import FOLDER
from tests import subscribers as world
from tests.subscribers import subscribers

DIGITS = pd.read_csv(FOLDER / "digits.csv")


@pytest.mark.parametrize("task", [world.binary, world.rare, world.multiclass, world.multilabel])
def test_the_best_models_mistakes_are_not_suspects(task):
    result = evaluate(subscribers(task))
    assert len(result.mistakes(suspect_labels=True)) < len(result.mistakes()) / 20
    assert result.wrong_labels() == (None if task is world.multilabel else (0, 0))


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_changed_labels_are_listed_and_counted(share):
    rng = np.random.default_rng(0)
    is_changed = rng.random(len(DIGITS)) < share
    result = evaluate(DIGITS.assign(actual=(DIGITS.actual + is_changed * rng.integers(1, 10, len(DIGITS))) % 10))
    listed = is_changed[result.mistakes(suspect_labels=True).Row - 1]
    assert listed.mean() > 0.9 and listed.sum() > 0.7 * is_changed.sum()
    low, high = result.wrong_labels()
    assert 0.6 * is_changed.sum() < low <= high < 1.2 * is_changed.sum()


def test_a_model_that_is_too_sure_gets_a_range_that_starts_at_none():
    table = subscribers()
    low, high = evaluate(table.assign(score=expit(3 * logit(table.score)))).wrong_labels()
    assert low == 0 < high


def test_other_models_rank_the_suspects_and_can_clear_one():
    actual, sure = [1, 1, 1] + [0, 1] * 20, [0.02, 0.98] * 20
    table = {"actual": actual, "score_a": [0.01, 0.02, 0.03, *sure], "score_b": [0.9, 0.3, 0.01, *sure]}
    assert list(evaluate(table, score="score_a").mistakes(suspect_labels=True).Row) == [1, 2, 3]
    assert compare(table).analysis.select(RowFilter(suspects=True)).page(0, 9).tolist() == [2, 1]
