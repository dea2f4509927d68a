"""Whatever is thrown at the reader, the outcome is an InputError or a result that agrees with the cells."""

import gzip
import json

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reader_kit import ANIMALS, IDS, PICK, K, M, P, Y, csv, each, source

import evalcore

seeded = settings(
    max_examples=120, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

HEADERS = [
    "actual",
    "predicted",
    "score",
    "label",
    "id",
    "prob_0",
    "prob_1",
    "prob_2",
    "p_a",
    "p_b",
    "pred_1",
    "pred_2",
    "true_a",
    "true_b",
    "confidence",
    "w",
    "day",
    "",
    "0",
    "top1",
    "x",
]
KINDS = [
    ["0", "1"],
    ["0", "1", "2"],
    ["a", "b"],
    ["a", "b", "c", "A"],
    ["0.1", "0.5", "0.75", "0.9"],
    ["0.6", "0.8", "1"],
    ["3.5", "-2", "100", "7.25"],
    ["a|b", "a", "b", ""],
    ["[0.1,0.9]", "[0.7,0.3]"],
    ["[]", "['a']", "['a', 'b']"],
    ["TRUE", "false"],
    ["2024-01-02", "03/04/2024"],
    ["{'a': 0.2, 'b': 0.8}", "{'a': 0.6}"],
    ["1", "2", "3", "4", "5"],
    [""],
]
ODD = [
    "",
    " ",
    "NA",
    "nan",
    "inf",
    "-inf",
    "1e308",
    "1e999",
    "-0",
    "1,234",
    "0,5",
    "5%",
    "1e5%",
    "²",
    "٣",
    "007",
    "Total",
    '"',
    "\n",
    "[",
    "[1.2.3]",
    "{}",
    "-",
    "\u200b",
    "9" * 30,
    "None",
    "(1)",
    "1e-400",
    "#",
]
OPTIONS = st.fixed_dictionaries(
    {},
    optional={"task": st.sampled_from(["binary", "multiclass", "multilabel", "regression"])},
) | st.dictionaries(
    st.sampled_from(["truth", "prediction", "score", "weight", "count", "id", "by", "positive", "score_of"]),
    st.sampled_from(["actual", "score", "w", "prob_*", "x", "1", "a", "predicted"]),
    max_size=2,
)


@st.composite
def tables(draw, first=("actual", "label", "true_a"), second=("predicted", "score", "prob_1")):
    rows = draw(st.integers(0, 12))
    headers = [
        draw(st.sampled_from(first)),
        draw(st.sampled_from(second)),
        *draw(st.lists(st.sampled_from(HEADERS), max_size=3)),
    ]
    columns = [
        draw(st.lists(st.sampled_from(draw(st.sampled_from(KINDS))), min_size=rows, max_size=rows)) for _ in headers
    ]
    for _ in range(draw(st.integers(0, 2)) if rows else 0):
        draw(st.sampled_from(columns))[draw(st.integers(0, rows - 1))] = draw(st.sampled_from(ODD))
    return pd.DataFrame(zip(*columns, strict=True), columns=headers)


def check(data, most_rows, **options):
    """Returns the result, or None for a refusal."""
    try:
        result = evalcore.evaluate(data, **options).to_dict()
    except evalcore.InputError as error:
        assert str(error).endswith(".")
        return None
    assert json.loads(json.dumps(result, allow_nan=False))["rows"] > 0
    if not options.keys() & {"count", "weight"}:
        assert result["rows"] <= most_rows
        if result["task"] in ("binary", "multiclass"):
            assert sum(count for row in result["confusion"].values() for count in row.values()) == result["rows"]
    return result


@seeded
@given(tables(), st.sampled_from(",;\t"), OPTIONS)
def test_odd_tables(frame, separator, options):
    check(source(csv(frame, sep=separator)), len(frame) + 1, **options)


@seeded
@given(tables(second=("id", "x", "true_b")), tables(first=("id", "x", "actual")), OPTIONS)
def test_odd_pairs_of_files(answers, predictions, options):
    check(source(predictions), len(answers) + 1, truth_file=source(answers, "answers.csv"), **options)


ODD_NOTES = st.lists(st.sampled_from([*ODD, *(cell for kind in KINDS for cell in kind)]), min_size=12, max_size=12)


@seeded
@given(
    ODD_NOTES, st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from([0, 1, 2])
)
def test_odd_cells_beside_sound_ones_change_nothing(notes, separator, encoding, quoting):
    content = csv(FRAME.assign(note=notes), sep=separator, quoting=quoting).encode(encoding)
    result = check(source(content), 12, encoding=encoding)
    assert (result["rows"], result["metrics"]["accuracy"]["value"]) == (12, (K == PICK)[:12].mean())


@seeded
@given(st.integers(0, len(Y) - 1), st.sampled_from(ODD))
def test_one_odd_score_is_named_or_leaves_the_other_rows_right(row, cell):
    scores = [cell if place == row else str(score) for place, score in enumerate(P)]
    try:
        result = evalcore.evaluate(source({"id": IDS, "actual": Y, "score": scores}), threshold=0.5).to_dict()
    except evalcore.InputError as error:
        assert f"row {row + 1}" in str(error)
    else:
        right = np.delete((P >= 0.5) == Y, row).sum()
        assert result["rows"] + result["rows_excluded"] == len(Y)
        assert 0 <= result["confusion"]["0"]["0"] + result["confusion"]["1"]["1"] - right <= 1 - result["rows_excluded"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | st.floats() | st.sampled_from([*ODD, "\ud800", 10**30]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*HEADERS[:4], "type", "values", "columns", "data"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@seeded
@given(st.lists(st.fixed_dictionaries({"actual": VALUES, "score": VALUES}) | VALUES, max_size=4), st.booleans())
def test_odd_json(records, as_lines):
    check(source("\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)), 20)


FRAME = pd.DataFrame({"id": IDS, "actual": ANIMALS[K], "predicted": ANIMALS[PICK], **each("p_{}", M)})[:12]
FILES = [
    csv(FRAME).encode(),
    csv({"actual": Y, "score": P}, sep=";", decimal=",", quoting=1).encode("utf-16"),
    FRAME.to_string().encode(),
    FRAME.to_json(orient="records", lines=True).encode(),
    FRAME.to_parquet(compression=None),
    gzip.compress(csv(FRAME).encode(), mtime=0),
]


@seeded
@given(
    st.sampled_from(FILES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), max_size=4)
)
def test_damaged_bytes(content, edits):
    whole = check(source(content), len(Y))
    for share, cut, inserted in edits:
        place = int(share * len(content))
        content = content[:place] + inserted + content[place + cut :]
    damaged = check(source(content), len(Y) + 3 * len(edits))
    assert whole["rows"] in (12, len(Y))
    assert edits or damaged == whole
