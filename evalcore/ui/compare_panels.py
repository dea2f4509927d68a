"""The parts of the Compare page."""

from typing import Any

import streamlit as st

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.mistakes import RowFilter, Selection, narrowed
from evalcore.arrays import Bools
from evalcore.present import tables
from evalcore.present.figures.comparison import confusion_change, curve_figures
from evalcore.store import Access
from evalcore.ui import aim_form, binding, row_panel, slice_list, text, widgets

_FOOTINGS = {
    "own": "Each model's own threshold",
    "recall": "The baseline's recall",
    "flagged": "The same number flagged",
    "cost": "Each model's least cost",
}


def controls(comparison: Comparison) -> None:
    view, labels = comparison.view, {key: metric.label for key, metric in comparison.catalogue.items() if key != "ece"}
    costs = aim_form.last_costs(comparison.evaluations[comparison.baseline])

    def on_footing(footing: str) -> dict[str, Any]:
        return {"footing": footing} | (costs if footing == "cost" else {})

    with st.grid(3, min_column_width=160):
        st.selectbox("Baseline", list(comparison.dataset.models), **binding.to_view("baseline", comparison.baseline))
        deciding = binding.to_view("verdict_metric", comparison.deciding_metric.key)
        st.selectbox("Judge by", list(labels), format_func=labels.__getitem__, **deciding)
        if comparison.can_level:
            footing = binding.to_view("footing", view.footing, on_footing)
            st.selectbox("Thresholds", list(_FOOTINGS), format_func=_FOOTINGS.__getitem__, **footing)
    if view.footing == "cost":
        aim_form.costs(comparison.evaluations[comparison.baseline])


def changes(opened: Access, comparison: Comparison) -> None:
    st.header("What it fixed and what it broke", anchor=False)
    names = [verdict.model for verdict in comparison.verdicts]
    name = st.selectbox("Model", names, width=260) if len(names) > 1 else names[0]
    pairing, evaluation, shows_rows = comparison.pairing(name), comparison.evaluations[name], comparison.disclosure.rows

    def rows(which: Bools, chosen: RowFilter, key: str) -> None:
        selection = narrowed(pairing.model, which, chosen)
        row_panel.show(opened, evaluation, selection, key, Selection(pairing.baseline, selection.rows, chosen))

    text.answer(tables.changes_sentence(comparison, name))
    if shows_rows:
        options = {"Rows it fixed": pairing.fixed, "Rows it broke": pairing.broke}
        if picked := st.pills("Show the rows", list(options), label_visibility="collapsed", key="changed_rows"):
            rows(options[picked], RowFilter(), "changed")
    with widgets.progress_bar():
        worse = comparison.worse_slices(name)
    if worse.found:
        text.strong(f"Where {name} is worse than {comparison.baseline}")
        slice_list.show(
            worse,
            comparison.rows,
            "worse",
            (lambda found, place: rows(pairing.broke, RowFilter(where=found.conditions), f"worse{place}"))
            if shows_rows
            else None,
        )
    elif worse.searched:
        text.plain(f"No slice stands out in which {name} is clearly worse than {comparison.baseline}.")
    if comparison.rows.task != "regression":
        widgets.on_demand(
            "Change in the confusion matrix", lambda: _confusion(comparison, name), key="confusion_change"
        )


def _confusion(comparison: Comparison, name: str) -> None:
    classes, label = comparison.rows.classes, 0
    if comparison.rows.task == "multilabel":
        tied = binding.to_view("label", comparison.view.label if comparison.view.label in classes else classes[0])
        label = classes.index(st.selectbox("Label", classes, width=260, **tied))
    with st.container(width=720):
        widgets.chart(confusion_change(comparison, name, label), "Change in the confusion matrix")
    text.soft(f"{name} minus {comparison.baseline}. Blue is a change for the better, orange for the worse.")


def each_class(comparison: Comparison) -> None:
    metrics = comparison.evaluations[comparison.baseline].class_catalogue
    labels = {key: metric.label for key, metric in metrics.items() if key in comparison.catalogue}
    key = st.selectbox("Metric", list(labels), list(labels).index("f1"), format_func=labels.__getitem__, width=260)
    widgets.table(tables.class_by_model(comparison, key), "Each class under each model")


def class_curves(comparison: Comparison) -> None:
    label = st.selectbox("Class to set against the rest", comparison.rows.classes, width=260)
    widgets.charts(curve_figures(comparison.changed(positive=label)))
