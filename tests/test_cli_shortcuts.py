"""The command line skips work that the metrics do not need. Its numbers and its checks must stay the same."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.util import threads


def command(*arguments):
    script = "import sys, evalcore.cli as c; s = c.main(sys.argv[1:]); print('pandas' in sys.modules); sys.exit(s)"
    done = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines(), done.stderr


@pytest.fixture
def frame():
    rng, size = np.random.default_rng(0), 20_000
    truth = rng.integers(0, 2, size)
    return pd.DataFrame(
        {
            "patient_id": rng.integers(0, 3_000, size),
            "truth": truth,
            "score": (0.3 * truth + 0.7 * rng.random(size)).round(5),
            "age": rng.integers(18, 90, size),
            "amount": rng.lognormal(4, 1, size).round(2),
            "part": rng.choice(["train", "test"], size),
        }
    )


@pytest.mark.parametrize("options", [{}, {"by": "age"}, {"cost_fp": 1.0, "cost_fn": "amount"}])
def test_columns_left_as_text_give_the_same_result_without_pandas(frame, tmp_path, options):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    status, (printed, has_pandas), _ = command("evaluate", path, "--json", *flags)
    output = json.loads(printed)
    assert (status, has_pandas, output["split"]["column"]) == (0, "False", "part")
    assert output["units"] and output == evalcore.evaluate(path, **options).to_dict()


def test_a_data_frame_can_still_be_made(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    status, (printed, has_pandas), _ = command("mistakes", path, "--json", "--limit", "3")
    assert (status, has_pandas, len(json.loads(printed)["mistakes"])) == (0, "True", 3)


def test_a_ragged_line_is_still_refused(frame, tmp_path):
    (path := tmp_path / "rows.csv").write_text(frame.to_csv(index=False) + "1,0,0.5,3,4,test,9\n1,0,0.5,3,4,test\n")
    status, _, errors = command("evaluate", path)
    assert status == 2 and "Line 20,002 has 7 cells" in errors


def test_several_cores_give_the_same_numbers(frame, monkeypatch):
    def results():
        result = evalcore.evaluate(frame.assign(score=frame.score - 0.2 * (frame.age > 80) * frame.truth), by="age")
        return result.to_dict(), result.weak_slices().to_dict(), result.best_threshold(), result.mistakes().to_dict()

    alone = results()
    monkeypatch.setattr(threads, "_FEWEST_ROWS", 0)
    assert results() == alone and alone[1]["slices"]


def test_nanoseconds_in_a_list_need_no_pandas_from_the_start(frame, tmp_path):
    frame.head(50).assign(visits=[np.array([1_001], "datetime64[ns]")] * 50).to_parquet(
        path := tmp_path / "rows.parquet"
    )
    assert command("evaluate", path)[0] == 0
