"""Sets of labels behave as the table of flags that they stand for, and thousands of labels cost little."""

import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import f1_score, hamming_loss
from sklearn.preprocessing import MultiLabelBinarizer

import evalcore
from evalcore.tasks.unit_groups import UnitGroups
from evalcore.util.label_sets import LabelSets, with_rows


@pytest.mark.parametrize("seed", range(20))
def test_every_operation_matches_the_table_of_flags(seed):
    rng = np.random.default_rng(seed)
    size, width = rng.integers(1, 30), rng.integers(1, 6)
    a, b = rng.random((2, size, width)) < rng.choice([0, 0.2, 0.6, 1], 2)[:, None, None]
    ours, theirs, picked = LabelSets.of_flags(a), LabelSets.of_flags(b), rng.integers(-1, size, 12)
    assert ((ours & theirs).flags() == (a & b)).all()
    assert ((ours | theirs).flags() == (a | b)).all()
    assert ((ours - theirs).flags() == (a & ~b)).all()
    assert (ours.differences(theirs) == (a != b).sum(axis=1)).all()
    assert ((ours.fingerprints() == theirs.fingerprints()) == (a == b).all(axis=1)).all()
    assert (ours[picked].flags() == a[picked]).all()
    assert (ours[b[:, 0]].flags() == a[b[:, 0]]).all()
    assert (ours.has(0, width - 1) == (a[:, 0] | a[:, -1])).all()
    assert (LabelSets.of_columns(size, width, enumerate(a.T)) == ours).all()
    assert (LabelSets.stacked([ours, theirs]).flags() == np.vstack([a, b])).all()
    rows = np.flatnonzero(b[:, 0])
    assert (with_rows(ours, rows, theirs[rows]).flags() == with_rows(a, rows, b[rows])).all()
    pool = UnitGroups(rng.integers(0, 4, size), None, "vote")
    assert (pool.labels(ours, 0).flags() == pool.highest(a)).all()
    assert (pool.labels(ours, 0.5).flags() == np.array(list(map(pool.flag, a.T))).T).all()
    assert (pool.labels(ours, 1).flags() == ~pool.highest(~a)).all()


def test_thousands_of_labels_are_read_unasked_in_memory_that_follows_those_present():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4_000, (30_000, 2))
    predicted = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(0, 4_000, truth.shape))
    table = {name: [f"t{a}|t{b}" for a, b in sets] for name, sets in (("truth", truth), ("prediction", predicted))}
    tracemalloc.start()
    result = evalcore.evaluate(table)
    values = [result.metric(key).value for key in ("f1", "hamming_loss")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    y, answers = map(MultiLabelBinarizer(classes=range(4_000), sparse_output=True).fit_transform, (truth, predicted))
    assert values == pytest.approx([f1_score(y, answers, average="macro"), hamming_loss(y, answers)])
    assert peak < truth.shape[0] * 4_000 / 2  # half of one table of flags


def test_the_interval_of_a_mean_over_many_rare_labels_is_that_of_its_rows():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 1_000, (3_000, 2))
    predicted = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(0, 1_000, truth.shape))
    result = evalcore.evaluate({"truth": truth.tolist(), "prediction": predicted.tolist()}, task="multilabel")
    losses = np.array([len({*a} ^ {*b}) for a, b in zip(truth, predicted, strict=True)]) / len(
        result.to_dict()["classes"]
    )
    error = losses.std() / np.sqrt(len(losses))
    expected = losses.mean() + np.array([-1.96, 1.96]) * error
    assert result.metric("hamming_loss").interval == pytest.approx(expected, abs=0.4 * error)
