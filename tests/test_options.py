"""An option is obeyed or refused, never ignored."""

import json

import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from tests import simulated

ONE_MODEL = ["score_b", "pred_b"]


@pytest.mark.parametrize(
    ("task", "command"),
    [
        ("regression", "threshold --cost-fp 1 --cost-fn 9"),
        ("regression", "report --cost-fn 9 --cost-fp 1"),
        ("regression", "evaluate --positive 1"),
        ("regression", "evaluate --average micro"),
        ("regression", "evaluate --beta 2"),
        ("regression", "evaluate --map a=b"),
        ("regression", "evaluate --score amount --prediction pred_a"),
        ("multiclass", "report --cost-fp 1 --cost-fn 9"),
        ("multiclass", "evaluate --score-of cat"),
        ("multiclass", "evaluate --threshold dog=0.3 --positive cat"),
        ("multilabel", "report --prevalence 0.1"),
        ("binary", "report --cost-fp 1"),
        ("binary", "report --footing recall"),
        ("binary", "report --baseline score_a"),
        ("binary", "evaluate --average macro"),
        ("binary", "evaluate --threshold 0=0.3"),
        ("binary", "evaluate --sheet one"),
        ("binary", "evaluate --id id"),
        ("binary", "evaluate --bins month"),
        ("binary", "evaluate --bins month --by region"),
        ("binary", "evaluate --model score_a --prediction id"),
        ("binary", "threshold --threshold 0.3"),
        ("binary", "slices --beta 2"),
        ("labels_only", "report --prevalence 0.1"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused_by_name(tmp_path, capsys, task, command):
    path = simulated.written(simulated.TABLES[task]().drop(columns=ONE_MODEL, errors="ignore"), tmp_path)
    name, option, *rest = command.split()
    output = ["-o", str(tmp_path / "report.html")] * (name == "report")
    assert main([name, str(path), option, *rest, *output]) == 2
    assert option in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"prevalence": 0.1}, {"min_recall": 0.9}, {"encoding": "big5"}])
def test_a_comparison_refuses_what_it_cannot_use(options):
    with pytest.raises(evalcore.InputError, match="cannot be used here"):
        evalcore.compare(simulated.binary(), **options)


def test_the_app_refuses_reading_options_without_a_file(capsys):
    assert main(["app", "--truth", "actual"]) == 2
    assert "--truth" in capsys.readouterr().err


def test_a_report_is_grouped_when_asked(tmp_path):
    path, frame = tmp_path / "report.html", simulated.binary()
    for options in ({"by": "region"}, {}):
        evalcore.report(
            evalcore.evaluate(frame, model="score_a", **options), path, **({} if options else {"by": "region"})
        )
        assert "By region" in path.read_text()
        assert "The largest gap in miss rate" in path.read_text()
    with pytest.raises(evalcore.InputError, match="--columns"):
        evalcore.report(evalcore.evaluate(frame, model="score_a", by="id"), path)


def test_a_regression_leaves_out_the_value_named_as_missing():
    frame = pd.DataFrame({"actual": [1.5, 2.5, -999, 4.5], "predicted": [2.5, 3.5, 3.0, 5.5]})
    found = evalcore.evaluate(frame, missing=-999).to_dict()
    assert (found["metrics"]["mae"]["value"], found["rows_excluded"]) == (1, 1)


def test_bins_cut_dates_and_codes(tmp_path, capsys):
    frame = simulated.binary().drop(columns="score_b").assign(kiosk=lambda rows: rows.id % 50)
    path = simulated.written(frame, tmp_path)
    for by, bins, groups in (
        ("day", "quarter", 3),
        ("day", "month", 7),
        ("kiosk", "values", 50),
        ("kiosk", "ranges", 8),
    ):
        assert main(["evaluate", str(path), "--by", by, "--bins", bins, "--json"]) == 0
        assert len(json.loads(capsys.readouterr().out)["groups"]) == groups
