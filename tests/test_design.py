"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

import evalcore
from evalcore.cli import main
from evalcore.errors import InputError
from evalcore.examples import FOLDER
from evalcore.tasks import TASKS
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.regression import Regression
from evalcore.tasks.row_set import read_from
from evalcore.util.discovery import subclasses_in
from tests import simulated
from tests.analyses import analyse

ROOT = Path(__file__).parent.parent
PINNED = json.loads(Path(__file__).with_name("pinned.json").read_text(encoding="utf-8"))


TASK_CLASSES = {kind.__name__ for kind in subclasses_in("evalcore.tasks", Predictions)} | {"LabelSets"}
TELLING = re.compile(
    rf"(rows|whole|original|before|after)\.(positive|task)\b|verdict_metric\(\)|\.offers|'\w+' (not )?in \S*catalogue"
    rf"|'({'|'.join(TASKS)})'"
)


def trees(*folders):
    return [(path, ast.parse(path.read_text("utf-8"))) for name in folders for path in (ROOT / name).rglob("*.py")]


def asks_which_task(node):
    """By its class or name, by the shape of its answers, or by what it offers."""
    match node:
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]):
            return any(isinstance(name, ast.Name) and name.id in TASK_CLASSES for name in ast.walk(classes))
        case ast.Call(ast.Attribute(attr="obeys" | "is_averaged" | "isdisjoint") as method):
            return method.attr != "isdisjoint" or "offers" in ast.unparse(method)
        case ast.Attribute(attr="ndim" | "truth_holds" | "variant_of"):
            return True
        case ast.Compare():
            return bool(TELLING.search(ast.unparse(node)))
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            return is_telling_flag(test)
        case ast.BoolOp(_, values):
            return any(map(is_telling_flag, values))
    return False


def is_telling_flag(node):
    return bool(re.search(r"(rows|whole|original)\.(classes|positive)$", ast.unparse(node)))


def test_few_places_outside_the_tasks_and_the_reader_ask_which_task_it_is():
    outside = [(path, tree) for path, tree in trees("evalcore", "pages") if not {"tasks", "reading"} & set(path.parts)]
    places = {(path, node.lineno) for path, tree in outside for node in ast.walk(tree) if asks_which_task(node)}
    assert len(places) <= 40, "\n".join(f"{path}:{line}" for path, line in sorted(places))


@pytest.mark.parametrize(
    "code",
    [
        "isinstance(rows, Binary | Forecast)",
        "rows.positive is None",
        "not analysis.rows.classes",
        "rows.truth.ndim == 2",
        "rows.verdict_metric() == 'quadratic_kappa'",
        "'mse' in analysis.catalogue",
        "task == 'multilabel'",
        "Need.SCORES in analysis.offers",
    ],
)
def test_the_guard_sees_each_way_of_asking(code):
    assert any(map(asks_which_task, ast.walk(ast.parse(code))))


def test_the_tests_do_not_import_the_benchmarks():
    imports = [node for _, tree in trees("tests") for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert [node.module for node in imports if node.module.startswith("benchmarks")] == []


def test_a_new_task_works_everywhere_through_its_own_modules_alone(tmp_path):
    for folder in ("evalcore", "pages", ".streamlit", "tests/app"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    helpers = (f"tests/{name}.py" for name in ("__init__", "saving", "simulated", "subscribers"))
    for file in ("app.py", "pyproject.toml", *helpers):
        shutil.copy(ROOT / file, tmp_path / file)
    for module, package in {"task": "tasks", "metrics": "metrics/tasks", "presenter": "present/tasks"}.items():
        shutil.copy(ROOT / f"tests/survival/{module}.py", tmp_path / f"evalcore/{package}/survival.py")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/app/check_survival.py"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout


def test_an_array_that_a_subclass_adds_follows_its_rows():
    @dataclass(frozen=True, eq=False, kw_only=True)
    class Flagged(Regression):
        flags: np.ndarray

    numbers, table = np.arange(8.0), analyse(truth=np.arange(8) + 0.5, prediction=np.arange(8) + 0.7).dataset.table
    rows = Flagged("", table, numbers, numbers, flags=numbers % 2 == 1, units=np.arange(8) // 2)
    odd = rows.take(np.arange(1, 8, 2))
    assert odd.flags.tolist() == [True] * 4
    assert odd.completed(rows).flags.tolist() == rows.flags.tolist()
    assert odd.per_unit("mean", "patient").flags.tolist() == [True] * 4
    with pytest.raises(InputError, match="differ in “flags”"):
        rows.per_unit("mean", "patient")


@pytest.mark.parametrize("parent", ["binary", "multiclass", "multilabel"])
def test_a_subclass_of_a_task_reads_its_own_column_and_keeps_its_parents_results(monkeypatch, parent):
    @dataclass(frozen=True, eq=False, kw_only=True)
    class Triage(TASKS[parent]):
        task = "triage"
        urgent: np.ndarray = field(metadata=read_from("urgent", holds="flags"))

    monkeypatch.setitem(TASKS, "triage", Triage)
    frame = simulated.TABLES[parent]().drop(columns="score_b", errors="ignore")
    own, usual = analyse(frame.assign(urgent=frame.index % 2), task="triage"), analyse(frame)
    assert own.rows.urgent.sum() == len(frame) // 2
    assert [own.baseline(key) for key in own.catalogue] == pytest.approx(list(map(usual.baseline, usual.catalogue)))


def test_ordered_classes_and_forecasts_are_tasks_that_can_be_asked_for():
    grades = {"truth": ["low", "medium", "high"] * 4, "prediction": ["low", "high", "high"] * 4}
    assert evalcore.evaluate(**grades, task="ordinal").to_dict() == evalcore.evaluate(**grades).to_dict()
    demand = FOLDER / "demand.csv"
    assert evalcore.evaluate(demand, task="forecast").to_dict() == evalcore.evaluate(demand).to_dict()
    with pytest.raises(InputError, match="--order"):
        evalcore.evaluate(simulated.multiclass(), task="ordinal")
    with pytest.raises(InputError, match="--time"):
        evalcore.evaluate(truth=[1.5, 2.5, 3.5], prediction=[1.0, 2.2, 3.9], task="forecast")


def flattened(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flattened(item, f"{path}/{name}").items()}


@pytest.mark.parametrize("command", PINNED)
def test_the_json_for_the_examples_is_as_pinned(command, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert main([*command.split(), "--json"]) == 0
    found, expected = flattened(json.loads(capsys.readouterr().out)), flattened(PINNED[command])
    for path, value in expected.items():
        assert found[path] == (pytest.approx(value, rel=1e-6) if isinstance(value, float) else value), path
