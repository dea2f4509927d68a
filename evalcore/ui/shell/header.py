"""The top of every results page: what is open, which model, and any filter."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.options import OPTIONS
from evalcore.present.sections.overview import scope
from evalcore.present.tasks import presenter_of
from evalcore.ui.components import text
from evalcore.ui.forms import filters, sharing, target_form
from evalcore.ui.panels import project_view
from evalcore.ui.shell import frame
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message_in, worded
from evalcore.util.wording import quoted
from evalcore.view.choices import ALL, PART_NAMES
from evalcore.view.view import View
from evalcore.workspace.access import Access


def show(opened: Access, *, with_model: bool = True, with_reading: bool = False) -> Analysis:
    analysis, project = opened.analysis(session.view_of(opened)), session.project()
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None, key="wide-title"):
            text.title(
                opened.title if project is None else _("{project}: {run}", project=project.name, run=opened.title)
            )
            if with_model:
                text.soft(scope(analysis))
        with st.container(horizontal=True, width="content", vertical_alignment="center", gap="xsmall"):
            _menus(opened, analysis, with_model=with_model, with_targets=with_reading)
    if with_reading and opened.link is not None:
        text.callout(opened.link.note)
    elif with_reading:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(width="content"):
                text.soft(opened.dataset.reading)
            st.page_link(
                frame.COLUMNS,
                label=worded(message_in("verb", "Change")),
                icon=":material/tune:",
                query_params=session.onward_query(),
            )
    asked = session.place().view or View()
    if gone := [name for name in (asked.model, asked.baseline) if name and name not in opened.dataset.model_names]:
        text.callout(
            _("This address names the model {model}, which is no longer here.", model=quoted(gone[0])), "warning"
        )
    _narrowings(opened, analysis)
    if project is not None and with_model:
        project_view.offer(project, analysis)
    return analysis


def _menus(opened: Access, analysis: Analysis, *, with_model: bool, with_targets: bool) -> None:
    if with_model and len(opened.dataset.models) > 1:
        tied = binding.to_view("model", analysis.original.name)
        st.selectbox(
            _("Model"),
            list(opened.dataset.models),
            width=190,
            label_visibility="collapsed",
            icon=":material/model_training:",
            **tied,
        )
    if opened.is_owner and with_targets:
        menu = st.popover(_("Targets"), icon=":material/flag:", key=frame.TARGET_MENU, on_change="rerun")
        if menu.open:
            with menu:
                target_form.show(analysis)
    if opened.is_owner and (opened.dataset.split or opened.dataset.unit):
        _rows_menu(analysis)
    if analysis.shows_rows and analysis.other_columns:
        _filter_menu(analysis)
    if not opened.is_owner:
        sharing.pass_on()


def _rows_menu(analysis: Analysis) -> None:
    dataset, view = analysis.dataset, analysis.view
    with st.popover(worded(message_in("menu", "Rows")), icon=":material/table_rows:"):
        split = dataset.split
        if split is not None:
            names = {part: _("The {part} rows", part=PART_NAMES[part]) for part in reversed(split.parts)}
            names[ALL] = _("All rows")
            is_filtered = any(condition.column == split.column for condition in analysis.conditions)
            tied = binding.to_view("part", view.part if view.part in names else split.reported)
            st.radio(_("Report on"), list(names), format_func=names.__getitem__, disabled=is_filtered, **tied)
        if dataset.unit is not None:
            ways = {
                "each": _("No, score every row"),
                "mean": _("By the mean"),
                "max": _("By the highest"),
                "vote": _("By a vote"),
            }
            text.soft(_("One decision for each {unit}?", unit=dataset.unit_words.noun))
            tied = binding.to_view(
                "per_unit", view.per_unit or "each", lambda way: {"per_unit": None if way == "each" else way}
            )
            st.radio(
                worded(OPTIONS["per_unit"].label),
                list(ways),
                format_func=ways.__getitem__,
                label_visibility="collapsed",
                **tied,
            )


def _filter_menu(analysis: Analysis) -> None:
    menu = st.popover(_("Filter"), icon=":material/filter_alt:", key="filter_menu", on_change="rerun")
    if menu.open:
        with menu:
            text.soft(_("Narrows every page to the matching rows."))
            filters.builder(analysis, "filter")
            st.button(_("Narrow the dashboard"), type="primary", on_click=binding.action(_narrow))


def _narrow() -> None:
    filters.narrow("filter")
    st.session_state.filter_menu = False


def _narrowings(opened: Access, analysis: Analysis) -> None:
    fixed = opened.link.view.where if opened.link else ()
    for place, (written, condition) in enumerate(zip(analysis.view.where, analysis.conditions, strict=True)):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.callout(_("Only rows where {condition}.", condition=condition.spoken))
            if written not in fixed:
                st.button(_("Remove"), key=f"unfilter{place}", on_click=binding.action(_remove, written))
    if narrowing := presenter_of(analysis).narrowing():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.callout(narrowing)
            st.button(_("Show all classes"), on_click=binding.action(session.change, positive=None))


def _remove(written: str) -> None:
    session.update(lambda view: replace(view, where=tuple(other for other in view.where if other != written)))
