"""Past the first rows, scores in a cell are parsed by Arrow. They must come out as the first rows do."""

import json

import numpy as np
import pandas as pd
import pytest

import evalcore

CLASSES = ["cat", "dog", "fox"]
RNG = np.random.default_rng(0)
TRUTH, SCORES = RNG.choice(CLASSES, 600), RNG.dirichlet([1, 1, 1], 600).round(6).tolist()
SPELLINGS = {
    "json": lambda row: json.dumps(row),
    "python": str,
    "in any order": lambda row: str(dict(sorted(row.items(), key=lambda pair: pair[1]))),
    "labels and scores": lambda row: str(
        [{"label": k, "score": v} for k, v in sorted(row.items(), key=lambda p: -p[1])]
    ),
}


def scores_of(cells, truth=TRUTH):
    rows = evalcore.evaluate(pd.DataFrame({"truth": truth, "scores": cells})).analysis.rows
    return np.column_stack([rows.scores[code] for code in range(3)]).tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_scores(spelling):
    assert scores_of([SPELLINGS[spelling](dict(zip(CLASSES, row, strict=True))) for row in SCORES]) == SCORES


def test_keys_may_be_numbers():
    assert scores_of([str(dict(enumerate(row))) for row in SCORES], np.searchsorted(CLASSES, TRUTH)) == SCORES


@pytest.mark.parametrize("late", [json.dumps, lambda row: str(row).replace("}", ",}")])
def test_a_late_row_may_be_spelled_another_way(late):
    rows = [dict(zip(CLASSES, row, strict=True)) for row in SCORES]
    assert scores_of([*map(str, rows[:-1]), late(rows[-1])]) == SCORES


def with_cell(row, cell):
    cells = [str(dict(zip(CLASSES, scores, strict=True))) for scores in SCORES]
    return pd.DataFrame({"truth": TRUTH, "scores": [*cells[:row], cell, *cells[row + 1 :]]})


@pytest.mark.parametrize("row", [3, 500])
def test_a_damaged_cell_is_named_and_a_missing_one_is_left_out(row):
    with pytest.raises(evalcore.InputError, match=f"“scores” holds a score for each class.* in row {row + 1}"):
        evalcore.evaluate(with_cell(row, "{'cat': 0.2, 'do"))
    assert evalcore.evaluate(with_cell(row, "NA")).to_dict()["rows_excluded"] == 1
