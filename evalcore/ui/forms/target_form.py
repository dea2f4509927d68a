"""What is good enough, and what to call the rows and the classes."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.people.bounds import bounded
from evalcore.analysis.people.tables import people_of
from evalcore.analysis.targets import COST, Target, check_target, metric_of
from evalcore.metrics.metric import Metric
from evalcore.ui.components import text
from evalcore.ui.forms import brief_form, people_form, percentages
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.state import binding, session
from evalcore.view.view import View

_MOST_TARGETS = 8


def show(analysis: Analysis) -> None:
    text.strong("What is good enough?")
    for place, written in enumerate(analysis.view.targets):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.plain(written)
            st.button("Remove", f"untarget{place}", type="tertiary", on_click=binding.action(_remove, written))
    if len(analysis.view.targets) < _MOST_TARGETS:
        _new_target(analysis)
    percentages.ask()
    session.show_flash()
    if not people_of(analysis).tables:  # otherwise this is beside the groups
        people_form.columns(analysis)
    text.strong("What should the sentences call things?")
    brief_form.rows_and_classes(analysis, "targets")


def _remove(written: str) -> None:
    session.update(lambda view: replace(view, targets=tuple(other for other in view.targets if other != written)))


def _target_label(metric: Metric) -> str:
    bound = "at least" if metric.better == "higher" else "at most"
    unit = " (%)" if metric.is_share else ""
    return f"{metric.label} {bound}{unit}"


def _new_target(analysis: Analysis) -> None:
    keys = dict.fromkeys([*analysis.leading_metrics, *analysis.catalogue])
    metrics = {key: analysis.catalogue[key] for key in keys if analysis.catalogue[key].better != "zero"}
    if people_of(analysis).tables:
        metrics |= {key: metric for key in bounded(analysis) if (metric := metric_of(analysis, key))}
    labels = {key: _target_label(metric) for key, metric in metrics.items()}
    if analysis.prices:
        labels[COST] = "Total cost at most"

    def add() -> None:
        key, typed, by = (st.session_state.get(f"target.{name}") for name in ("key", "bound", "by"))
        metric = metrics.get(str(key))
        if typed is None:
            session.flash("Give the target a value.", "warning")
            return
        sign = ">=" if metric and metric.better == "higher" else "<="

        def add_with(bound: float) -> None:
            session.update(partial(_with_target, Target(str(key), None, sign, bound, by if metric else None)))

        if metric and metric.is_share:
            percentages.take(metric.label, typed, add_with, may_be_all=sign == ">=")
        else:
            add_with(typed)

    with st.form("target", border=False), st.grid(2, min_column_width=150, vertical_alignment="bottom"):
        st.selectbox("Target", list(labels), format_func=labels.__getitem__, key="target.key")
        st.number_input("Value", value=None, format="%g", key="target.bound")
        if columns := columns_besides_ids(analysis):
            st.selectbox("In every", columns, None, placeholder="Overall", key="target.by")
        st.form_submit_button("Add the target", on_click=binding.action(add))


def _with_target(target: Target, view: View) -> View:
    check_target(session.access().analysis(view), target)
    return replace(view, targets=tuple(dict.fromkeys([*view.targets, str(target)])))
