"""Each class's metrics, sortable."""

import pandas as pd
import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present.cards import estimate_text, interval_text
from evalcore.ui import text, widgets
from evalcore.view import AVERAGES

_MOST_IN_ORDER = 20  # past this, the weakest come first


def show(evaluation: Evaluation) -> None:
    classes, summary = evaluation.rows.classes, evaluation.summary
    columns: dict[str, object] = {
        "Label" if evaluation.task == "multilabel" else "Class": classes,
        "Rows": summary.row_counts.actual,
    }
    formats = {"Rows": st.column_config.NumberColumn(format="localized")}
    for metric in evaluation.class_catalogue.values():
        estimates = [metric.estimate(summary, code=code) for code in range(len(classes))]
        scale = 100 if metric.is_share else 1
        columns[metric.label] = [float("nan") if e.value is None else scale * e.value for e in estimates]
        columns[f"{metric.label} interval"] = [e.reason or interval_text(metric, e) for e in estimates]
        formats[metric.label] = st.column_config.NumberColumn(
            format="%.1f%%" if metric.is_share else "%.4f", help=metric.meaning
        )
        formats[f"{metric.label} interval"] = st.column_config.TextColumn("95% interval")
    frame = pd.DataFrame(columns)
    st.dataframe(
        frame.sort_values("F1") if len(classes) > _MOST_IN_ORDER else frame,
        hide_index=True,
        column_config=formats,
        placeholder="–",
        height=widgets.table_height(len(classes)),
        alt="Each class's metrics",
    )
    if evaluation.task != "binary":
        widgets.on_demand("Macro, weighted and micro averages", lambda: _averages(evaluation), key="averages")


def _averages(evaluation: Evaluation) -> None:
    metrics = list(evaluation.class_catalogue.values())
    body = [
        [name.title(), *(estimate_text(m, m.estimate(evaluation.summary, name)) for m in metrics)] for name in AVERAGES
    ]
    widgets.table([["Average", *(metric.label for metric in metrics)], *body], "Averages")
    text.soft("Macro counts every class alike, weighted counts each by its rows, and micro pools all the decisions.")
