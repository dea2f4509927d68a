"""Stating an objective, and the threshold that meets it best."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.data.view import View
from evalcore.present.sections.thresholds import best_threshold, every_label_sentence
from evalcore.ui.components import text
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.panels import slider_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session

_NO_OBJECTIVE = dict.fromkeys(("cost_fp", "cost_fn", "min_recall", "min_precision", "max_flagged"))
_FIXED = "A fixed amount"
_LABELS = {"cost_fp": "A false alarm costs", "cost_fn": "A miss costs"}
_DEFAULT_COSTS = {"cost_fp": 1.0, "cost_fn": 5.0}


def show(analysis: Analysis) -> None:
    view = analysis.view
    objectives: dict[str, dict[str, Any]] = {
        "Best F-score": {},
        "Least cost": last_costs(analysis),
        "Reach a recall": {"min_recall": 0.9},
        "Keep a precision": {"min_precision": 0.9},
        "Flag at most N rows": {"max_flagged": float(max(1, analysis.rows.size // 20))},
    }
    objective = next(
        (name for name, fields in objectives.items() if any(getattr(view, field) is not None for field in fields)),
        "Best F-score",
    )
    st.pills(
        "Objective",
        list(objectives),
        required=True,
        **binding.to_view("objective", objective, lambda name: _NO_OBJECTIVE | objectives[name]),
    )
    if objective == "Least cost":
        costs(analysis)
        text.soft("These costs now hold on every page, until you choose another objective.")
    with st.grid(4, min_column_width=150, vertical_alignment="bottom"):
        if objective == "Best F-score":
            beta(view)
        for name, label in (("min_recall", "Recall at least (%)"), ("min_precision", "Precision at least (%)")):
            if view.has_costs or getattr(view, name) is not None:
                _percentage(label, name, getattr(view, name), "No floor")
        if view.has_costs or view.max_flagged is not None:
            cap = binding.to_view(
                "max_flagged", None if view.max_flagged is None else int(min(view.max_flagged, 2**52))
            )
            st.number_input("Rows flagged at most", 0, value=None, placeholder="No cap", **cap)
        _percentage(
            "Positives in real use (%)",
            "prevalence",
            view.prevalence,
            "As in this file",
            "Test sets are often balanced when life is not. This restates precision and cost on this page.",
        )
    optimum = analysis.optimum()
    draw(best_threshold(analysis))
    with st.container(horizontal=True, vertical_alignment="center"):
        # Never disabled: a value typed just before the click may have moved the best threshold.
        use = binding.action(session.update, partial(_with_best, *slider_panel.target_of(analysis)))
        st.button("Use this threshold", type="primary", on_click=use)
        if analysis.original.truth.ndim == 2:
            use = binding.action(session.update, _with_best_for_each_label)
            st.button("Meet this objective for every label", on_click=use)
        if analysis.threshold in (optimum.neat(optimum.threshold), optimum.threshold):
            text.soft("This threshold is in use.")
    if "every_label" in st.session_state:
        text.callout(*st.session_state.pop("every_label"))


def _with_best(model: str, label: str, is_multiclass: bool, view: View) -> View:
    optimum = session.access().analysis(view).changed(positive=label).optimum()
    return slider_panel.with_threshold(
        view, model, label, is_multiclass, optimum.neat(optimum.threshold), optimum.objective
    )


def _with_best_for_each_label(view: View) -> View:
    analysis = session.access().analysis(view).changed(positive=None)
    rows = analysis.rows
    choices = {
        rows.classes[code]: analysis.changed(positive=rows.classes[code]).optimum()
        if rows.is_true(code).any()
        else None
        for code in rows.scores
    }
    for label, optimum in choices.items():
        if optimum is not None:
            view = view.with_threshold(rows.name, label, optimum.neat(optimum.threshold), optimum.objective)
    is_met = all(optimum is not None and optimum.is_met for optimum in choices.values())
    st.session_state.every_label = (every_label_sentence(choices), "info" if is_met else "warning")
    return view


def last_costs(analysis: Analysis) -> dict[str, Any]:
    """The costs to start from, so that a look at another objective does not lose them."""
    key = f"costs.{session.place().id}"
    for view in (analysis.view, session.access().audience.start):
        if view.has_costs and (view is analysis.view or key not in st.session_state):
            st.session_state[key] = {"cost_fp": view.cost_fp, "cost_fn": view.cost_fn}
    return dict(st.session_state.get(key, _DEFAULT_COSTS))


def beta(view: View) -> None:
    meaning = "How many times as much recall matters as precision. 1 gives F1."
    st.number_input(
        "F-score beta",
        0.01,
        1000.0,
        step=0.5,
        format="%g",
        help=meaning,
        **binding.to_view("beta", max(0.01, float(view.beta))),
    )


def costs(analysis: Analysis, labels: Mapping[str, str] = _LABELS) -> None:
    table, view = analysis.dataset.table, analysis.view
    offered = columns_besides_ids(analysis) if analysis.shows_rows else ()
    columns = [name for name in offered if name not in table.derived and table[name].kind == "number"]
    with st.grid(4, min_column_width=150):
        for name, label in labels.items():
            cost = getattr(view, name)
            given = (cost, getattr(session.access().audience.start, name))
            options = list(dict.fromkeys([_FIXED, *columns, *(one for one in given if isinstance(one, str))]))
            source = binding.to_view(
                f"{name}.source",
                cost if isinstance(cost, str) else _FIXED,
                lambda option, name=name: {name: _DEFAULT_COSTS.get(name, 1.0) if option == _FIXED else option},  # type: ignore[misc]
            )
            st.selectbox(
                label,
                options,
                format_func=lambda option: option if option == _FIXED else f"The row's {option}",
                **source,
            )
            if not isinstance(cost, str):
                st.number_input("Amount", 0.0, step=1.0, format="%g", **binding.to_view(name, float(cost or 0)))


def _percentage(label: str, name: str, share: float | None, placeholder: str, meaning: str | None = None) -> None:
    tied = binding.to_view(
        name,
        None if share is None else round(100 * share, 10),
        lambda x: {name: None if x is None else round(x / 100, 12)},
    )
    st.number_input(label, 0.0, 100.0, None, step=1.0, format="%g", placeholder=placeholder, help=meaning, **tied)
