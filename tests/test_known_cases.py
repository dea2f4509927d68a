"""Small invented files whose answers come from scikit-learn or SciPy, run through the command line."""

import json
from pathlib import Path

import pytest

from evalcore.cli import main

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "answers.json").read_text(encoding="utf-8"))
RUNS = [
    pytest.param(case, guessing, id=f"{case['name']}-{'guessed' if guessing else 'named'}")
    for case in CASES
    for guessing in ([False] if case["guess"] == "no" else [False, True])
]


def look_up(result, path):
    """Follows a path such as metrics/f1/value; a last step of # gives the length."""
    for step in path.split("/"):
        result = len(result) if step == "#" else result[int(step) if isinstance(result, list) else step]
    return result


@pytest.mark.parametrize(("case", "guessing"), RUNS)
def test_known_answer(case, guessing, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    status = main([*case["run"], *([] if guessing else case["columns"]), "--json"])
    printed = capsys.readouterr()
    if "refusal_names" in case:
        assert status == 2
        assert all(word in printed.err for word in case["refusal_names"])
    elif status == 2 and guessing and case["guess"] == "may ask":
        assert "--" in printed.err  # the question names the option that answers it
    else:
        assert status == case.get("status", 0), printed.err
        result = json.loads(printed.out)
        for path, expected in case["expect"].items():
            assert look_up(result, path) == pytest.approx(expected, abs=case.get("tolerance", 1e-6)), path
