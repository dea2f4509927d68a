import json
import re

import numpy as np
import pytest

import evalcore
from evalcore.analysis.privacy.audience import readers
from evalcore.present.html import page_html
from evalcore.present.sections.report import report_section
from evalcore.workspace.ingest import load
from tests import simulated

SIX_MB = 6_000_000


def report(frame, **options):
    with_rows, columns = options.pop("with_rows", False), options.pop("columns", None)
    analysis = load([frame], **options)
    return page_html(
        "T", report_section(readers(analysis.dataset, analysis.view, with_rows=with_rows, columns=columns))
    )


def content(html):
    """The report without plotly's script."""
    return html[: html.index("</script>")]


@pytest.mark.parametrize("with_rows", [False, True])
@pytest.mark.parametrize("size", [12, 600])
@pytest.mark.parametrize("task", simulated.TABLES)
def test_every_task_gives_a_small_report_with_figures(task, size, with_rows):
    frame = simulated.TABLES[task]().head(size)
    html = report(frame, with_rows=with_rows, **({"task": "multilabel"} if task == "multilabel" else {}))
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])
    assert data["figures"] or data["sliders"]
    assert len(html.encode()) < SIX_MB


def test_rows_appear_only_when_asked_for():
    frame = simulated.binary()
    for secret in (simulated.MARKER, "987654", "0.0012347"):
        assert secret not in content(report(frame, cost_fp=1, cost_fn="amount"))
    for cell in (simulated.MARKER, "987654.32", "0.00123"):
        assert f"<td>{cell}</td>" in report(frame, with_rows=True)


def test_a_regression_report_holds_no_point():
    frame = simulated.regression()
    text = content(report(frame))
    assert sum(repr(value) in text for value in frame.actual) < 10


def test_long_text_and_many_classes_stay_under_the_limit():
    frame = simulated.multiclass(3_000, [f"class{k}" for k in range(150)])
    for column in range(30):
        frame.insert(0, f"text{column}", "長い文" * 100)
    assert len(report(frame, with_rows=True, columns=frame.columns).encode()) < SIX_MB


def test_markup_in_labels_stays_text(tmp_path):
    hostile = "</script><img src=x onerror=alert(1)>"
    truth = np.array([hostile, "plain"] * 30)
    evalcore.report(
        evalcore.evaluate(truth=truth, prediction=truth[::-1]), tmp_path / "r.html", title=hostile, with_rows=True
    )
    text = content((tmp_path / "r.html").read_text())
    assert "<img" not in text
    assert "&lt;img" in text
