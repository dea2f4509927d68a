"""What a project takes in: runs that fit, in the right order, under the right name, from the right server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from evalcore.present.figures.history import history_figure
from evalcore.present.sections.history import day_text
from evalcore.workspace.access import LOCAL
from evalcore.workspace.projects.dates import in_run_order, moment_in
from evalcore.workspace.projects.registry import the_projects
from evalcore.workspace.store import Store, the_store
from tests import runs, simulated
from tests.saving import save


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALCORE_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EVALCORE_SERVER", raising=False)
    monkeypatch.delenv("EVALCORE_TOKEN", raising=False)


def week(seed, task="scores", **options):
    return runs.run(rng := np.random.default_rng(seed), runs.rows(rng, 400), task, **options)


@pytest.fixture
def command(tmp_path, capsys):
    """Pushes a file, and gives the status and what was said."""

    def push(frame, *options, name="week.csv", project="p"):
        status = main(["push", str(simulated.written(frame, tmp_path, name)), "--project", project, *options])
        return status, capsys.readouterr().err

    return push


def run_names():
    return list(evalcore.history("p").to_frame().run)


def test_scores_on_another_scale_fit_by_neither_way_even_without_a_threshold():
    evalcore.push(week(0), project="p")
    percents = week(1).assign(score=lambda frame: 100 * frame.score)
    with pytest.raises(evalcore.InputError, match="another scale"):
        evalcore.push(percents, project="p")
    with pytest.raises(evalcore.InputError, match="another scale"):
        the_projects().adopt(LOCAL, save(the_store(), percents, LOCAL), "p")
    assert (len(run_names()), len(the_store().library(LOCAL))) == (1, 1)


def test_an_evaluation_must_have_the_column_that_the_project_filters_by():
    evalcore.push(week(0), project="p", where="region=north")
    with pytest.raises(evalcore.InputError, match=r"does not fit.*region"):
        the_projects().adopt(LOCAL, save(the_store(), week(1).drop(columns="region"), LOCAL), "p")


def test_an_evaluation_takes_its_place_by_the_date_in_its_name():
    evalcore.push(week(0), project="p", date="2026-03-09")
    the_store().rename(LOCAL, id := save(the_store(), week(1), LOCAL), "preds_20260302.csv")
    the_projects().adopt(LOCAL, id, "p")
    assert run_names() == ["preds_20260302.csv", "Run 1"]


@pytest.mark.parametrize(
    ("second", "error"), [(week(1, "regression"), evalcore.InputError), (week(1), evalcore.GateError)]
)
def test_a_first_push_that_is_overtaken_is_checked_and_gated_against_the_other(monkeypatch, second, error):
    save_run = Store.save

    def overtaken(*arguments):
        monkeypatch.setattr(Store, "save", save_run)
        evalcore.push(week(0), project="p")
        return save_run(*arguments)

    monkeypatch.setattr(Store, "save", overtaken)
    with pytest.raises(error):
        evalcore.push(second, project="p", require="better")
    assert {run["task"] for run in the_projects().runs(the_projects().find(LOCAL, "p"))} == {"binary"}


DATES = {
    "2026-03-09": "preds_2026-03-09 preds_20260309 preds_2026_03_09 2026.3.9 v2_20260309_1530 20260309153000 "
    "2026-03-09T15-30 9_March_2026 09mar2026 March-9th-2026 2026-Mar-09 2026-W11 2026年3月9日",
    "2026-03-01": "March_2026 v2_march_2026 2026_Mar 2026-03",
    "2026-03-25": "25-03-2026 03_25_2026 25.3.2026",
    "2026-04-01": "2026Q2 Q2_2026",
    None: "03-04-2026 January week10 run_20261345 120260309 market_2026 2026-02-30 seed_2026_11",
}


@pytest.mark.parametrize(("name", "day"), [(name, day) for day, names in DATES.items() for name in names.split()])
def test_a_date_is_read_from_a_name_if_it_can_mean_only_one(name, day):
    moment = moment_in(f"{name}.csv")
    assert (moment and day_text(moment)) == day


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["January.csv", "feb.csv", "April.csv"], "by the calendar"),
        (["week9.csv", "Week10.csv"], "by name"),
        (["z_20260302.csv", "a_2026_03_09.csv", "final.csv"], "“final.csv”, so its run is dated today"),
    ],
)
def test_files_are_put_in_order_and_a_guessed_order_is_said(names, said):
    order, sentence = in_run_order(names[::-1])
    assert [names[::-1][place] for place in order] == names
    assert said in sentence


def test_pushed_files_are_ordered_by_their_dates_or_else_it_is_said(command):
    assert "No certain date" not in command(week(0), name="preds_2026_03_09.csv")[1]
    command(week(1), name="preds_20260302.csv")
    assert "No certain date is in the name “January”" in command(week(2), name="January.csv")[1]
    assert run_names() == ["preds_20260302", "preds_2026_03_09", "January"]


def test_a_date_at_the_end_of_time_is_refused(command):
    status, said = command(week(0), "--date", "9999-12-31T23:59:59.999999")
    assert (status, "cannot be dated after" in said, the_projects().all(LOCAL)) == (2, True, [])


def test_an_old_name_keeps_working_and_a_new_project_is_announced(command):
    assert "The project “p” is new" in command(week(0))[1]
    project = the_projects().find(LOCAL, "p")
    for name in ("q", "r"):
        the_projects().rename(LOCAL, project.id, name)
    status, said = command(week(1), "--require", "better", project="P")
    assert (status, "is now called “r”" in said, "is new" in said) == (1, True, False)
    assert len(run_names()) == 2
    command(week(2), project="other")
    the_projects().rename(LOCAL, the_projects().find(LOCAL, "other").id, "p")
    assert len(run_names()) == 1


def test_a_push_lists_the_settings_that_it_changes(command):
    command(week(0), "--threshold", "0.4")
    said = command(week(1), "--threshold", "0.3", "--where", "region=south")[1]
    assert "Filter: from none to “region=south”. Threshold: from 0.4 to 0.3." in said


def test_labels_may_hold_the_separators_of_options():
    levels = ["low, mild", "a=b", "<high>"]
    truth, answers = np.random.default_rng(0).choice(levels, (2, 90))
    options = {"order": levels, "name": {"a=b": "middle", "<high>": "high"}}
    evalcore.push(pd.DataFrame({"actual": truth, "prediction": answers}), project="p", **options)
    project = the_projects().find(LOCAL, "p")
    assert json.loads(the_projects().runs(project)[0]["roles"])["order"] == levels
    assert dict(project.view.names) == options["name"]


def test_the_band_stops_at_a_run_with_no_value():
    for seed in range(5):
        evalcore.push(week(seed).assign(actual=0) if seed == 2 else week(seed), project="p")
    history = evalcore.history("p", metric="recall")
    shapes = [trace for trace in history_figure(history.timeline, history.metric)["data"] if "legendgroup" in trace]
    assert [(shape["fill"], list(shape["x"])) for shape in shapes] == [
        ("toself", [0, 1, 1, 0]),
        ("toself", [3, 4, 4, 3]),
    ]


def test_a_push_from_python_says_that_its_project_is_new_and_its_gate_untested(caplog):
    address = evalcore.push(week(0), project="mistyped", require="not-worse")
    for text in (caplog.text, " ".join(address.notices), address.markdown):
        assert "is new" in text
        assert "was not tested" in text


def test_a_run_with_no_value_is_compared_with_nothing():
    for seed in range(3):
        evalcore.push(week(seed).assign(actual=0) if seed == 1 else week(seed), project="p", run=f"w{seed}")
    _, undefined, after = (run["sentence"] for run in evalcore.history("p").to_dict()["runs"])
    assert undefined == "Average precision is undefined in w1, so it cannot be compared with w0."
    assert after.startswith("w2 is not clearly better or worse than w0.")


def test_a_token_without_a_server_saves_nothing(command, monkeypatch):
    monkeypatch.setenv("EVALCORE_TOKEN", "evalcore_x")
    status, said = command(week(0))
    assert (status, "EVALCORE_SERVER is not" in said, the_projects().all(LOCAL)) == (2, True, [])


@pytest.fixture
def gateway(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.authorization = self.headers["Authorization"]
            self.send_response(server.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(server.body.encode())

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("EVALCORE_SERVER", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("EVALCORE_TOKEN", "evalcore_x")
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (403, '{"message": "Forbidden"}'),
        (429, '{"error": "Slow down"}'),
        (401, '{"error": {"code": 7}}'),
        (302, '{"to": "login"}'),
        (500, "[]"),
        (200, '{"ok": true}'),
        (200, "null"),
        (200, "{cut"),
        (200, '{"name": "p", "view": {}, "group": [], "runs": [{"id": 1}]}'),
    ],
)
def test_a_gateways_answer_is_a_clear_error(gateway, command, capsys, status, body):
    gateway.status, gateway.body = status, body
    for code, said in (command(week(0)), (main(["history", "p"]), capsys.readouterr().err)):
        assert (code, f"answered with status {status}" in said) == (2, True)


def test_a_netrc_entry_does_not_replace_the_token(gateway, command, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    gateway.status, gateway.body = 422, '{"error": "No such column."}'
    assert command(week(0)) == (2, "evalcore: No such column.\n")
    assert gateway.authorization == "Bearer evalcore_x"
