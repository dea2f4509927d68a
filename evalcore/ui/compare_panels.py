"""The parts of the Compare page."""

from dataclasses import replace
from typing import Any

import streamlit as st

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.mistakes import RowFilter, Selection, narrowed
from evalcore.arrays import Bools
from evalcore.errors import InputError
from evalcore.present import tables
from evalcore.present.figures.comparison import confusion_change, curve_figures
from evalcore.store import Access
from evalcore.ui import aim_form, frame, identity, row_panel, session, slice_list, text, uploads, widgets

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
        st.selectbox("Baseline", list(comparison.dataset.models), **session.bound("baseline", comparison.baseline))
        deciding = session.bound("verdict_metric", comparison.deciding_metric.key)
        st.selectbox("Judge by", list(labels), format_func=labels.__getitem__, **deciding)
        if comparison.can_level:
            footing = session.bound("footing", view.footing, on_footing)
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
        row_panel.show(
            opened, evaluation, selection, f"{key}.{name}", Selection(pairing.baseline, selection.rows, chosen)
        )

    text.answer(tables.changes_sentence(comparison, name))
    if shows_rows:
        options = {"Rows it fixed": pairing.fixed, "Rows it broke": pairing.broke}
        if picked := st.pills("Show the rows", list(options), label_visibility="collapsed", key="changed_rows"):
            rows(options[picked], RowFilter(), picked)
    with widgets.progress_bar():
        worse = comparison.worse_slices(name)
    if worse.found:
        text.strong(f"Where {name} is worse than {comparison.baseline}")
        slice_list.show(
            worse,
            comparison.rows,
            "worse",
            (lambda found: rows(pairing.broke, RowFilter(where=found.conditions), "worse")) if shows_rows else None,
        )
    elif worse.searched:
        text.plain(f"No slice stands out in which {name} is clearly worse than {comparison.baseline}.")
    if comparison.rows.task != "regression":
        widgets.on_demand(
            "Change in the confusion matrix", lambda: _confusion(comparison, name), key="confusion_change"
        )


def _confusion(comparison: Comparison, name: str) -> None:
    classes = comparison.rows.classes
    label = classes.index(st.selectbox("Label", classes, width=260)) if comparison.rows.task == "multilabel" else 0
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


def add_model(opened: Access) -> None:
    name, sources = uploads.uploader("Add another model's predictions for the same rows")
    if not sources:
        return
    saved = session.store().uploads(identity.visitor(), opened.id)
    draft = uploads.Draft(
        name, [*(upload.source for upload in saved), *sources], opened.dataset.roles, opened.id, saved
    )
    with st.spinner("Reading…"):
        place = draft.try_unasked()
    if place is not None:
        frame.open_page(frame.COMPARE)
    if not draft.has_question:
        text.callout(text.without_flags(draft.problem), "error")
        return
    st.session_state.draft = draft
    frame.open_page(frame.COLUMNS)


def rename_models(opened: Access) -> None:
    models = opened.dataset.roles.models
    with st.form("model_names", border=False):
        with st.grid(3, min_column_width=160):
            names = [
                st.text_input(f"Model {n + 1}", model.name, max_chars=60).strip() for n, model in enumerate(models)
            ]
        if not st.form_submit_button("Rename"):
            return
    if not all(names) or len(set(names)) < len(names):
        raise InputError("Give each model a name of its own.")
    saved = session.store().uploads(identity.visitor(), opened.id)
    renamed = tuple(replace(model, name=name) for model, name in zip(models, names, strict=True))
    uploads.Draft("", [], id=opened.id, saved=saved).save(saved, replace(opened.dataset.roles, models=renamed))
    session.update(lambda view: view.with_models_renamed(dict(zip(opened.dataset.models, names, strict=True))))
    frame.open_page(frame.COMPARE)
