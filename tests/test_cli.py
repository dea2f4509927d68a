import json
import subprocess
import sys

import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from tests import simulated


@pytest.fixture
def path(tmp_path):
    return simulated.written(simulated.binary(), tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


def test_each_command_gives_what_the_api_gives(run, path):
    one = evalcore.evaluate(path, model="score_a")
    for arguments, expected in (
        (
            ["evaluate", "--model", "score_a", "--by", "region"],
            evalcore.evaluate(path, model="score_a", by="region").to_dict(),
        ),
        (
            ["threshold", "--model", "score_a", "--cost-fp", 1, "--cost-fn", "amount"],
            one.best_threshold(cost_fp=1, cost_fn="amount"),
        ),
        (["compare"], evalcore.compare(path).to_dict()),
    ):
        status, out, _ = run(*arguments, path, "--json")
        assert (status, json.loads(out)) == (0, expected)
    found = json.loads(run("slices", path, "--model", "score_a", "--json")[1])["slices"]
    assert [record["description"] for record in found] == one.slices().description.tolist() == ["region = south"]


@pytest.mark.parametrize("command", ["evaluate", "slices", "mistakes"])
@pytest.mark.parametrize("task", simulated.TABLES)
def test_terminal_output_is_for_reading(run, tmp_path, task, command):
    frame = simulated.TABLES[task]().drop(columns=["score_b", "pred_b"], errors="ignore")
    status, out, err = run(command, simulated.written(frame, tmp_path))
    assert status == 0
    assert err.startswith("Read as ")
    assert out.strip()
    assert "roc_auc" not in out


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["evaluate", "--model", "score_a", "--require", "recall>=0.3"], 0),
        (["evaluate", "--model", "score_a", "--require", "recall>=0.3", "--require", "recall.low>=0.9"], 1),
        (["evaluate", "--model", "score_a", "--require", "recal>=0.3"], 2),
        (["compare", "--require", "not-worse"], 0),
        (["compare", "--baseline", "score_b", "--require", "not-worse"], 1),
        (["evaluate"], 2),
        (["evaluate", "--model", "nothing"], 2),
        (["evaluate", "--model", "score_a", "--where", "region=west"], 2),
        (["threshold", "--model", "score_a", "--cost-fp", "1"], 2),
        (["report", "-o", "/no/such/folder/report.html"], 2),
    ],
)
def test_exit_status(run, path, arguments, status):
    found, _, err = run(arguments[0], path, *arguments[1:])
    assert found == status
    assert status != 2 or "evalcore: " in err


def test_mistakes_are_written_but_never_over_the_input(run, path, tmp_path):
    before = path.read_bytes()
    assert run("mistakes", path, "--model", "score_a", "-o", path)[0] == 2
    assert path.read_bytes() == before
    assert run("mistakes", path, "--model", "score_a", "--limit", 3, "-o", tmp_path / "out.csv")[0] == 0
    assert (
        pd.read_csv(tmp_path / "out.csv").id.tolist()
        == evalcore.evaluate(path, model="score_a").mistakes(3).id.tolist()
    )


def test_labels_cannot_steer_the_terminal(run, tmp_path):
    labels = ["plain"] * 2_000 + ["\x1b[2Jwiped"]
    _, out, err = run("evaluate", simulated.written(pd.DataFrame({"actual": labels, "predicted": labels}), tmp_path))
    assert "wiped" in out
    assert "\x1b" not in out + err


def test_only_the_app_imports_streamlit(path, tmp_path):
    script = "import sys; from evalcore.cli import main; sys.exit(main(sys.argv[1:]) or 'streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, "report", path, "-o", tmp_path / "r.html"]).returncode == 0
