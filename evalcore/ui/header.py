"""The top of every results page: what is open, which model, and any filter."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present.summary import scope
from evalcore.store import Access
from evalcore.ui import binding, filters, frame, session, sharing, text
from evalcore.view import View
from evalcore.wording import quoted


def show(opened: Access, *, with_model: bool = True, with_reading: bool = False) -> Evaluation:
    evaluation = opened.evaluation(session.view_of(opened))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            text.title(opened.title)
            text.soft(scope(evaluation) if with_model else "")
        with st.container(horizontal=True, width="content", vertical_alignment="center"):
            if with_model and len(opened.dataset.models) > 1:
                chosen = binding.to_view("model", evaluation.original.name)
                st.selectbox(
                    "Model",
                    list(opened.dataset.models),
                    width=190,
                    label_visibility="collapsed",
                    icon=":material/model_training:",
                    **chosen,
                )
            if evaluation.disclosure.rows and evaluation.other_columns:
                _filter_menu(evaluation)
            if not opened.is_owner:
                sharing.pass_on()
    if with_reading and opened.link is not None:
        text.callout(opened.link.note)
    elif with_reading:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(width="content"):
                text.soft(opened.dataset.reading)
            st.page_link(frame.COLUMNS, label="Change", icon=":material/tune:", query_params=session.onward_query())
    asked = session.place().view or View()
    if gone := [
        name for name in (asked.model, asked.baseline) if name and name not in opened.dataset.roles.model_names
    ]:
        text.callout(f"This address names the model {quoted(gone[0])}, which is no longer here.", "warning")
    _narrowings(opened, evaluation)
    return evaluation


def _filter_menu(evaluation: Evaluation) -> None:
    menu = st.popover("Filter", icon=":material/filter_alt:", key="filter_menu", on_change="rerun")
    if menu.open:
        with menu:
            text.soft("Narrows every page to the matching rows.")
            filters.builder(evaluation, "filter")
            st.button("Narrow the dashboard", type="primary", on_click=binding.action(_narrow))


def _narrow() -> None:
    filters.narrow("filter")
    st.session_state.filter_menu = False


def _narrowings(opened: Access, evaluation: Evaluation) -> None:
    fixed = opened.link.view.where if opened.link else ()
    for place, (written, condition) in enumerate(zip(evaluation.view.where, evaluation.conditions, strict=True)):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.callout(f"Only rows where {condition.spoken}.")
            if written not in fixed:
                st.button("Remove", key=f"unfilter{place}", on_click=binding.action(_remove, written))
    if evaluation.task != evaluation.original.task:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.callout(f"Showing {quoted(str(evaluation.positive))} against the rest.")
            st.button("Show all classes", on_click=binding.action(session.change, positive=None))


def _remove(written: str) -> None:
    session.update(lambda view: replace(view, where=tuple(other for other in view.where if other != written)))
