"""evalcore, the Python, SQLite and DuckDB give the same decisions."""

import csv
import json
import sqlite3
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalcore
from evalcore.rules import rule as parts
from evalcore.rules.code import as_python, as_sql
from evalcore.rules.examples import decisions
from tests import subscribers

AWKWARD = ['a"b', "it's", "x'); DROP TABLE predictions; --", '"""\nimport os', "{row}\\", "価格", "decision ", "score"]


def in_python(code, rows):
    module = {"__name__": "rule"}
    exec(code, module)
    return [module["decide"](row) for row in rows]


def in_databases(sql, rows):
    """Every column is given as text, as an import of a CSV file leaves it."""
    names = ", ".join('"{}" TEXT'.format(name.replace('"', '""')) for name in rows[0])
    cells = [[None if cell is None else str(cell) for cell in row.values()] for row in rows]
    for connect in (sqlite3.connect, duckdb.connect):
        database = connect(":memory:")
        database.execute(f"CREATE TABLE predictions ({names})")
        database.executemany(f"INSERT INTO predictions VALUES ({', '.join('?' * len(rows[0]))})", cells)
        yield [line[len(rows[0])] for line in database.execute(sql).fetchall()]
        database.close()


# Few values, so that scores meet thresholds, knots and bounds exactly.
SHARES = st.sampled_from([0.0, 0.1, 0.2, 0.25, 0.3, 0.5, 0.7, 0.75, 1.0])
NUMBERS = st.sampled_from([-1.0, 0.0, 0.1, 1.0, 3.0])
TEXTS = st.sampled_from(AWKWARD)
CALIBRATIONS = st.one_of(
    st.just(parts.Calibration()),
    st.builds(parts.Calibration, st.just("logistic"), NUMBERS, NUMBERS),
    st.just(parts.Calibration("isotonic", knots=(-9.0, 0.0, 1.0, 9.0), heights=(-2.0, 0.0, 0.0, 3.0))),
)


@st.composite
def rules_and_rows(draw):
    number, category, *outputs = draw(st.permutations(AWKWARD))[:5]
    task = draw(st.sampled_from(["binary", "multiclass", "multilabel", "regression"]))
    classes = tuple(draw(st.permutations(AWKWARD))[: {"binary": 2, "regression": 0}.get(task, 3)])
    tests = st.one_of(
        st.builds(parts.Test, st.just(number), st.sampled_from(["<", "<=", ">", ">="]), st.tuples(NUMBERS)),
        st.builds(parts.Test, st.just(number), st.sampled_from(["in", "not in"]), st.tuples(NUMBERS), blank=...),
        st.builds(parts.Test, st.just(category), st.sampled_from(["in", "not in"]), texts=st.tuples(TEXTS), blank=...),
    )

    def head(names):
        shifts = st.tuples(*[NUMBERS] * len(names))
        correction = st.builds(parts.Correction, TEXTS, st.tuples(tests, tests) | st.tuples(tests), shifts, NUMBERS)
        line = st.builds(parts.Calibration, st.just("temperature" if classes else "shift"), slope=NUMBERS)
        return parts.Head(
            tuple(parts.Score((name,)) for name in names),
            are_probabilities=bool(classes),
            calibration=draw(CALIBRATIONS if task in ("binary", "multilabel") else line),
            corrections=tuple(draw(st.lists(correction, max_size=2))),
            threshold=draw(st.none() | SHARES),
            prices=(parts.Price(1.0), parts.Price(3.0, draw(st.sampled_from([None, number])))),
        )

    groups = {"multiclass": [outputs], "multilabel": [[name] for name in outputs]}.get(task, [outputs[:1]])
    costs = draw(st.just(()) | st.tuples(*[st.tuples(SHARES, SHARES, SHARES)] * 3)) if task == "multiclass" else ()
    rule = parts.Rule(task, "model", ("actual",), classes, tuple(map(head, groups)), costs)
    cells = {number: st.none() | NUMBERS, category: st.none() | TEXTS | st.just("unseen")}
    rows = draw(st.lists(st.fixed_dictionaries(cells | dict.fromkeys(outputs, SHARES)), min_size=8, max_size=12))
    rows = [{name: row[name] for name in (number, category, *outputs)} for row in rows]
    return rule, [*rows, rows[0] | {outputs[0]: None}]


@settings(max_examples=80, deadline=None, derandomize=True)
@given(rules_and_rows())
def test_every_form_gives_the_same_decisions_at_ties_and_under_any_names(case):
    rule, rows = case
    expected, about = decisions(rule, rows), {"steps": AWKWARD}
    assert expected[-1] is None
    assert parts.Rule.from_text(rule.to_text()) == rule
    assert in_python(as_python(rule, about, {}), rows) == expected
    for decided in in_databases(as_sql(rule, about, {}), rows):
        assert decided == expected


def what_evalcore_decides(result):
    rows = result.analysis.rows
    if rows.task == "multilabel":
        return ["|".join(np.array(rows.classes)[flags]) for flags in rows.predicted.flags()]
    return [rows.classes[code] for code in rows.predicted] if rows.classes else rows.predicted.tolist()


@pytest.mark.parametrize("task", subscribers.TASKS, ids=lambda task: task.__name__)
def test_the_files_decide_next_weeks_rows_as_evalcore_scores_them(task, tmp_path):
    options = {"weight": "sample_weight"} if task is subscribers.weighted else {}
    fitted = evalcore.evaluate(subscribers.subscribers(task, "noise"), **options).rule(correct_slices=True)
    for ending in ("json", "py", "sql"):
        fitted.save(tmp_path / f"rule.{ending}")
    subscribers.subscribers(task, "noise", 300, seed=1).to_csv(tmp_path / "next.csv", index=False)
    rows = list(csv.DictReader((tmp_path / "next.csv").read_text().splitlines()))
    expected = what_evalcore_decides(evalcore.evaluate(tmp_path / "next.csv", rule=tmp_path / "rule.json", **options))

    sql = (tmp_path / "rule.sql").read_text()
    typed = duckdb.connect()
    typed.register("predictions", pd.read_csv(tmp_path / "next.csv"))
    assert in_python((tmp_path / "rule.py").read_text(), rows) == expected
    assert typed.execute(sql).df().decision.tolist() == expected
    for decided in in_databases(sql, rows):
        assert decided == (expected if isinstance(expected[0], str) else pytest.approx(expected, rel=1e-14))
    subprocess.run([sys.executable, "-I", "-S", tmp_path / "rule.py"], check=True, capture_output=True)


def test_an_export_says_where_it_came_from_and_holds_no_real_row(tmp_path):
    table = subscribers.subscribers(subscribers.overconfident, "shift")
    table.to_csv(tmp_path / "march.csv", index=False)
    evalcore.evaluate(tmp_path / "march.csv").rule(correct_slices=True).save(tmp_path / "rule.json")
    document = json.loads((tmp_path / "rule.json").read_text())
    assert document["source"]["files"] == ["march.csv"]
    assert pd.Timestamp(document["date"]) <= pd.Timestamp.now() + pd.Timedelta(days=1)
    assert 0 < document["metrics"]["f1"]["value"] < 1
    assert "unseen category" in document["odd_inputs"]
    assert {example["decision"] for example in document["examples"]} == {"0", "1", None}
    assert {example["row"]["score"] for example in document["examples"]} == {0.02, 0.2, 0.5, 0.8, 0.98, None}


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (lambda table: table, {"sep": ";", "decimal": ","}),
        (lambda table: table.assign(score=table.score.map("{:.1%}".format)), {}),
        (lambda table: table.assign(loss=table.loss.map("${:,.2f}".format)), {}),
        (lambda table: table.assign(device=table.device + "\u00a0", region=table.region + "\t"), {}),
    ],
)
def test_the_code_reads_cells_as_the_file_writes_them(spoil, options, tmp_path):
    for name, seed, size in (("old.csv", 0, 8_000), ("new.csv", 1, 400)):
        table = subscribers.subscribers(subscribers.overconfident, "shift", size, seed)
        spoil(table.assign(loss=30 * table.bill)).to_csv(tmp_path / name, index=False, **options)
    fitted = evalcore.evaluate(tmp_path / "old.csv").rule(correct_slices=True, cost_fp=900, cost_fn="loss")
    fitted.save(tmp_path / "rule.py")
    fitted.save(tmp_path / "rule.sql")
    with (tmp_path / "new.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter=options.get("sep", ",")))
    expected = [*what_evalcore_decides(evalcore.evaluate(tmp_path / "new.csv", rule=fitted)), None, None]
    rows += [rows[0] | {"score": text} for text in ("#N/A", "-")]
    assert in_python((tmp_path / "rule.py").read_text("utf-8"), rows) == expected
    assert list(in_databases((tmp_path / "rule.sql").read_text("utf-8"), rows)) == [expected, expected]
