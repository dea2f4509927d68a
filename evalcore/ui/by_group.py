"""Any metric for each value of a column."""

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.groups import bin_choices, usual_bins
from evalcore.present import tables
from evalcore.present.cards import group_key
from evalcore.present.figures.curves import model_colour
from evalcore.present.figures.intervals import groups_figure
from evalcore.present.findings import groups_note, largest_gap
from evalcore.ui import binding, text, widgets

# Misses and false alarms trade against each other, so a fairness check needs both.
_PARTNERS = {"fnr": ["fpr"], "fpr": ["fnr"]}
_BIN_NAMES = {"values": "Each value", "ranges": "Ranges"}


def show(evaluation: Evaluation) -> None:
    if not evaluation.other_columns:
        is_owner = evaluation.disclosure.columns is None
        lack = "The file has no other column" if is_owner else "This link has no column"
        text.callout(f"{lack} to group by." + " Add one such as region, device or date." * is_owner)
        return
    with st.container(horizontal=True):
        column = _column(evaluation)
        evaluation = evaluation.changed(by=column, bins=_bins(evaluation, column))
        labels = {key: metric.label for key, metric in evaluation.catalogue.items()}
        tied = binding.to_choice("groups.metric", group_key(evaluation), labels)
        key = st.selectbox("Metric", list(labels), format_func=labels.__getitem__, width=260, **tied)
    metric, partners = evaluation.catalogue[key], _PARTNERS.get(key, [])
    with st.spinner("Working…"):
        estimates = evaluation.group_estimates(column, key)
    text.answer(largest_gap(metric, estimates))
    is_date = evaluation.dataset.table[column].kind == "date"
    overall, colour = evaluation.metric(key).value, model_colour(evaluation)
    widgets.chart(groups_figure(metric, estimates, overall, colour, over_time=is_date), "The metric in each group")
    text.soft(groups_note(evaluation, column))
    for other in partners:
        text.plain(largest_gap(evaluation.catalogue[other], evaluation.group_estimates(column, other)))
    widgets.table(tables.group_table(evaluation, column, [key, *partners]), "The metric in each group")
    text.soft(metric.meaning)


def _column(evaluation: Evaluation) -> str:
    columns, table = (
        list(dict.fromkeys([*evaluation.columns_besides_ids, *evaluation.other_columns])),
        evaluation.dataset.table,
    )
    few_valued = (name for name in columns[:50] if 1 < len(table[name].sample.levels.values) <= 12)
    start = evaluation.view.by if evaluation.view.by in columns else next(few_valued, columns[0])
    tied = binding.to_view("by", start, lambda name: {"by": name, "bins": None})
    return st.selectbox("Group by", columns, width=260, **tied)


def _bins(evaluation: Evaluation, name: str) -> str:
    column = evaluation.dataset.table[name]
    choices, chosen = bin_choices(evaluation.rows, column), evaluation.view.bins_of(name)
    start = chosen if chosen in choices else usual_bins(evaluation.rows, column)
    if len(choices) == 1 or not evaluation.disclosure.rows:
        return start
    return st.selectbox(
        "Period" if column.kind == "date" else "Show",
        choices,
        format_func=lambda bins: _BIN_NAMES.get(bins, bins.title()),
        width=160,
        **binding.to_view("bins", start, lambda bins: {"by": name, "bins": bins}),
    )
