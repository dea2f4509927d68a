"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import json
from pathlib import Path

import pytest

import evalcore
from evalcore.cli import main
from evalcore.examples import FOLDER
from evalcore.tasks import TASKS
from evalcore.tasks.regression import Regression
from tests import simulated

ROOT = Path(__file__).parent.parent
PINNED = json.loads(Path(__file__).with_name("pinned.json").read_text(encoding="utf-8"))


def trees(*folders):
    return [(path, ast.parse(path.read_text("utf-8"))) for name in folders for path in (ROOT / name).rglob("*.py")]


def test_only_tasks_and_guessing_ask_which_task_it_is():
    def asks(node):
        parts = list(ast.walk(node)) if isinstance(node, ast.Compare | ast.Match | ast.Subscript) else []
        return any(isinstance(part, ast.Constant) and part.value in TASKS for part in parts)

    outside = [(path, tree) for path, tree in trees("evalcore", "pages") if not {"tasks", "guessing"} & set(path.parts)]
    assert [f"{path}:{node.lineno}" for path, tree in outside for node in ast.walk(tree) if asks(node)] == []


def test_the_tests_do_not_import_the_benchmarks():
    imports = [node for _, tree in trees("tests") for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert [node.module for node in imports if node.module.startswith("benchmarks")] == []


def test_a_new_task_needs_only_a_subclass(monkeypatch, tmp_path):
    class Duration(Regression):
        task = "duration"

        def leading_metrics(self):
            return ["median_ae", "mape"]

    monkeypatch.setitem(TASKS, Duration.task, Duration)
    result = evalcore.evaluate(simulated.regression(), model="pred_a", task="duration")
    assert result.to_dict()["task"] == "duration"
    assert str(result).index("Median error") < str(result).index("MAE")
    evalcore.report(result, tmp_path / "report.html")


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
