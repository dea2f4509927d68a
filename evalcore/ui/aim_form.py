"""Stating an aim, and the threshold that meets it best."""

from typing import Any

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present.threshold_text import choice_details, choice_headline
from evalcore.ui import session, slider, text
from evalcore.view import View

_NO_AIM = dict.fromkeys(("cost_fp", "cost_fn", "min_recall", "min_precision", "max_flagged"))
_FIXED = "A fixed amount"
_DEFAULT_COSTS = {"cost_fp": 1.0, "cost_fn": 5.0}


def show(evaluation: Evaluation) -> None:
    view = evaluation.view
    aims: dict[str, dict[str, Any]] = {
        "Best F-score": {},
        "Least cost": last_costs(evaluation),
        "Reach a recall": {"min_recall": 0.9},
        "Keep a precision": {"min_precision": 0.9},
        "Flag at most N rows": {"max_flagged": float(max(1, evaluation.rows.size // 20))},
    }
    aim = next(
        (name for name, fields in aims.items() if any(getattr(view, field) is not None for field in fields)),
        "Best F-score",
    )
    st.pills("Aim", list(aims), required=True, **session.bound("aim", aim, lambda name: _NO_AIM | aims[name]))
    if aim == "Least cost":
        costs(evaluation)
    with st.grid(4, min_column_width=150, vertical_alignment="bottom"):
        if aim == "Best F-score":
            beta(view)
        for name, label in (("min_recall", "Recall at least (%)"), ("min_precision", "Precision at least (%)")):
            if view.has_costs or getattr(view, name) is not None:
                _percentage(label, name, getattr(view, name), "No floor")
        if view.has_costs or view.max_flagged is not None:
            cap = session.bound("max_flagged", None if view.max_flagged is None else int(min(view.max_flagged, 2**52)))
            st.number_input("Rows flagged at most", 0, value=None, placeholder="No cap", **cap)
        _percentage(
            "Positives in real use (%)",
            "prevalence",
            view.prevalence,
            "As in this file",
            "Test sets are often balanced when life is not. This restates precision and cost on this page.",
        )
    choice = evaluation.choice()
    text.callout(choice_headline(choice), "info" if choice.is_met else "warning")
    text.plain(*choice_details(evaluation))
    best = choice.neat(choice.threshold)
    is_applied = evaluation.threshold in (best, choice.threshold)
    with st.container(horizontal=True):
        label = "This threshold is in use" if is_applied else "Use this threshold"
        st.button(
            label,
            type="primary",
            disabled=is_applied,
            on_click=slider.apply_threshold,
            args=(*slider.target_of(evaluation), best),
        )
        if evaluation.original.task == "multilabel":
            st.button("Meet this aim for every label", on_click=session.update, args=(_with_best_for_each_label,))


def _with_best_for_each_label(view: View) -> View:
    evaluation = session.access().evaluation(view)
    rows = evaluation.original
    for code in rows.scores:
        if rows.is_true(code).any():
            choice = evaluation.changed(positive=rows.classes[code]).choice()
            view = view.with_threshold(rows.name, rows.classes[code], choice.neat(choice.threshold))
    return view


def last_costs(evaluation: Evaluation) -> dict[str, Any]:
    """The costs to start from, so that a look at another aim does not lose them."""
    key = f"costs.{session.place().id}"
    for view in (evaluation.view, evaluation.disclosure.owner_view):
        if view.has_costs and (view is evaluation.view or key not in st.session_state):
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
        **session.bound("beta", max(0.01, float(view.beta))),
    )


def costs(evaluation: Evaluation) -> None:
    table, view = evaluation.dataset.table, evaluation.view
    offered = evaluation.columns_besides_ids if evaluation.disclosure.rows else ()
    columns = [name for name in offered if table[name].kind == "number"]
    with st.grid(4, min_column_width=150):
        for name, label in (("cost_fp", "A false alarm costs"), ("cost_fn", "A miss costs")):
            cost = getattr(view, name)
            given = (cost, getattr(evaluation.disclosure.owner_view, name))
            options = list(dict.fromkeys([_FIXED, *columns, *(one for one in given if isinstance(one, str))]))
            source = session.bound(
                f"{name}.source",
                cost if isinstance(cost, str) else _FIXED,
                lambda option, name=name: {name: _DEFAULT_COSTS[name] if option == _FIXED else option},  # type: ignore[misc]
            )
            st.selectbox(
                label,
                options,
                format_func=lambda option: option if option == _FIXED else f"The row's {option}",
                **source,
            )
            if not isinstance(cost, str):
                st.number_input("Amount", 0.0, step=1.0, format="%g", **session.bound(name, float(cost or 0)))


def _percentage(label: str, name: str, share: float | None, placeholder: str, meaning: str | None = None) -> None:
    tied = session.bound(
        name,
        None if share is None else round(100 * share, 10),
        lambda x: {name: None if x is None else round(x / 100, 12)},
    )
    st.number_input(label, 0.0, 100.0, None, step=1.0, format="%g", placeholder=placeholder, help=meaning, **tied)
