"""The array idioms, against the plain NumPy expressions that they stand for."""

import numpy as np
import pytest

from evalcore.stats.ranking import Side
from evalcore.util.arrays import drawn_from, looked_up, marked_at


@pytest.mark.parametrize("size", [0, 5, 200_000])
@pytest.mark.parametrize("share", [0, 0.0001, 0.7])
def test_marked_positions_are_picked_across_blocks(size, share):
    rng = np.random.default_rng(0)
    is_marked = rng.random(size) < share
    marked = np.flatnonzero(is_marked)
    ordinals = np.arange(len(marked))[::3]
    assert np.array_equal(marked_at(is_marked, ordinals), marked[ordinals])
    drawn = drawn_from(is_marked, 10, rng)
    assert len(drawn) == min(10, len(marked))
    assert np.array_equal(drawn, np.intersect1d(drawn, marked))


def test_a_blank_code_looks_up_the_last_value():
    table, codes = np.array([0.5, 1.5, np.nan]), np.random.default_rng(0).integers(-1, 2, 200_000, np.int8)
    assert np.array_equal(looked_up(table, codes), table[codes], equal_nan=True)


def test_a_stretch_of_scores_has_the_rows_of_the_whole_order():
    rng = np.random.default_rng(0)
    side = Side(rng.normal(size=5_000).round(1), rng.random(5_000) < 0.6)
    stretch, members = side.within(-0.5, 0.3)
    assert side.scores[stretch][[0, -1]].tolist() == [-0.5, 0.2]
    assert np.array_equal(members, side.order[stretch])
