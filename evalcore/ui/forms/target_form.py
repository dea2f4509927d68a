"""What is good enough, and what to call the rows and the classes."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.people.bounds import bounded
from evalcore.analysis.people.tables import people_of
from evalcore.analysis.targets import COST, Target, check_target, in_words, metric_of
from evalcore.metrics.metric import Metric
from evalcore.ui.components import text
from evalcore.ui.forms import brief_form, people_form, percentages
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.view.view import View

_MOST_TARGETS = 8


def show(analysis: Analysis) -> None:
    text.strong(_("What is good enough?"))
    for place, written in enumerate(analysis.view.targets):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.plain(in_words(analysis, written))
            st.button(_("Remove"), f"untarget{place}", type="tertiary", on_click=binding.action(_remove, written))
    if len(analysis.view.targets) < _MOST_TARGETS:
        _new_target(analysis)
    percentages.ask()
    session.show_flash()
    if not people_of(analysis).tables:  # otherwise this is beside the groups
        people_form.columns(analysis)
    text.strong(_("What should the sentences call things?"))
    brief_form.rows_and_classes(analysis, "targets")


def _remove(written: str) -> None:
    session.update(lambda view: replace(view, targets=tuple(other for other in view.targets if other != written)))


def _target_label(metric: Metric) -> str:
    if metric.better == "higher":
        label = message("{metric} at least", metric=metric.label)
    else:
        label = message("{metric} at most", metric=metric.label)
    return message("{label} (%)", label=label) if metric.is_share else label


def _new_target(analysis: Analysis) -> None:
    keys = dict.fromkeys([*analysis.leading_metrics, *analysis.catalogue])
    metrics = {key: analysis.catalogue[key] for key in keys if analysis.catalogue[key].better != "zero"}
    if people_of(analysis).tables:
        metrics |= {key: metric for key in bounded(analysis) if (metric := metric_of(analysis, key))}
    labels = {key: _target_label(metric) for key, metric in metrics.items()}
    if analysis.prices:
        labels[COST] = message("Total cost at most")

    def add() -> None:
        key, typed, by = (st.session_state.get(f"target.{name}") for name in ("key", "bound", "by"))
        metric = metrics.get(str(key))
        if typed is None:
            session.flash(message("Give the target a value."), "warning")
            return
        sign = ">=" if metric and metric.better == "higher" else "<="

        def add_with(bound: float) -> None:
            session.update(partial(_with_target, Target(str(key), None, sign, bound, by if metric else None)))

        if metric and metric.is_share:
            percentages.take(metric.label, typed, add_with, may_be_all=sign == ">=")
        else:
            add_with(typed)

    with st.form("target", border=False), st.grid(2, min_column_width=150, vertical_alignment="bottom"):
        st.selectbox(_("Target"), list(labels), format_func=labelled(labels), key="target.key")
        st.number_input(worded(message_in("of a target", "Value")), value=None, format="%g", key="target.bound")
        if columns := columns_besides_ids(analysis):
            st.selectbox(
                _("In every"),
                columns,
                None,
                labelled(columns),
                placeholder=worded(message_in("of a target", "Overall")),
                key="target.by",
            )
        st.form_submit_button(_("Add the target"), on_click=binding.action(add))


def _with_target(target: Target, view: View) -> View:
    check_target(session.access().analysis(view), target)
    return replace(view, targets=tuple(dict.fromkeys([*view.targets, str(target)])))
