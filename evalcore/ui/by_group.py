"""Any metric for each value of a column."""

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present import tables
from evalcore.present.cards import leading_keys
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.intervals import groups_figure
from evalcore.present.findings import largest_gap
from evalcore.ui import text, widgets

_MOST_GROUPS = 40


def show(evaluation: Evaluation) -> None:
    columns, table = evaluation.columns_besides_ids or list(evaluation.other_columns), evaluation.dataset.table
    if not columns:
        text.callout("The file has no other column to group by. Add one such as region, device or date.")
        return
    columns += [name for name in evaluation.other_columns if name not in columns]
    few_valued = (name for name in columns[:50] if 1 < len(table[name].sample.levels.values) <= 12)
    keys = list(evaluation.catalogue)
    with st.container(horizontal=True):
        column = st.selectbox("Group by", columns, columns.index(next(few_valued, columns[0])), width=260)
        first = "fnr" if "fnr" in keys else leading_keys(evaluation)[0]
        key = st.selectbox(
            "Metric",
            keys,
            keys.index(first),
            format_func={k: m.label for k, m in evaluation.catalogue.items()}.__getitem__,
            width=260,
        )
    metric = evaluation.catalogue[key]
    with st.spinner("Working…"):
        groups = evaluation.groups(column, _MOST_GROUPS)
        estimates = [(group, metric.estimate(summary, evaluation.view.average)) for group, summary in groups]
    text.answer(largest_gap(metric, estimates))
    is_date = table[column].kind == "date"
    overall, colour = evaluation.metric(key).value, model_colour(evaluation)
    widgets.chart(groups_figure(metric, estimates, overall, colour, over_time=is_date), "The metric in each group")
    # Misses and false alarms trade against each other, so a fairness check needs both.
    partner = {"fnr": ["fpr"], "fpr": ["fnr"]}.get(key, [])
    for other in map(evaluation.catalogue.__getitem__, partner):
        text.plain(largest_gap(other, [(group, other.estimate(summary)) for group, summary in groups]))
    widgets.table(tables.group_table(evaluation, column, [key, *partner], _MOST_GROUPS), "The metric in each group")
    text.soft(metric.meaning + (" Each date starts a period." if is_date else ""))
