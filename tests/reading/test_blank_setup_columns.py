"""Options that name a column with blanks in it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalcore import evaluate
from evalcore.cli import main
from evalcore.present.findings import notices
from evalcore.reading.assemble import assemble
from evalcore.workspace.ingest import load

FRAME = pd.DataFrame({"actual": np.sin(np.arange(60)), "prediction": np.sin(np.arange(60) + 0.2)}).assign(
    day=pd.date_range("2025-01-01", periods=60)
)


@pytest.mark.parametrize("option", ["--model-by", "--unit", "--series"])
def test_a_blank_column_is_refused_in_words(tmp_path, capsys, option):
    FRAME.assign(x=None).to_csv(path := tmp_path / "rows.csv", index=False)
    assert main(["evaluate", str(path), option, "x"]) == 2
    assert f"Column “x” has no values. Choose another, or none ({option} none)." in capsys.readouterr().err


@pytest.mark.parametrize(("option", "values"), [("model_by", ["a", "b"]), ("split", ["train", "test"])])
def test_rows_that_a_blank_leaves_out_are_counted(option, values):
    analysis = load([FRAME.assign(x=[*values * 27, *[None] * 6])], **{option: "x"})
    assert "“x” is blank in 6 rows" in " ".join(map(str, notices(analysis)))


def test_what_was_saved_with_a_blank_unit_still_opens():
    dataset = evaluate(FRAME.assign(x=None)).analysis.dataset
    assert assemble(dataset.files, replace(dataset.roles, unit="x"), asks=False).unit == "x"
