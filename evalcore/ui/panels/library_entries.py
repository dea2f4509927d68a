"""An evaluation, or a project, as a line of the Library."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.timeline import Timeline
from evalcore.analysis.history.trend import trend_of
from evalcore.errors import InputError
from evalcore.present.cards import estimate_text, metric_label
from evalcore.present.figures.history import trend_picture
from evalcore.present.sections.history import day_text, figures_text
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.forms.sharing import moment_text
from evalcore.ui.shell import frame
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in
from evalcore.util.wording import counted, file_size, separated
from evalcore.workspace.access import DeniedError, Visitor
from evalcore.workspace.projects.history import analysis_of
from evalcore.workspace.projects.registry import Project, the_projects
from evalcore.workspace.store import Entry, the_store

_RUNS_DRAWN = 30
_TASK_NAMES = {
    "binary": message_in("task", "Binary"),
    "multiclass": message_in("task", "Multiclass"),
    "multilabel": message_in("task", "Multilabel"),
    "ordinal": message_in("task", "Ordinal"),
    "regression": message_in("task", "Regression"),
    "forecast": message_in("task", "Forecast"),
    "tagging": message_in("task", "Tagging"),
    "correctness": message_in("task", "Correctness"),
}


def project(listed: Project, history: Timeline) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        picture = ""
        with st.container(gap=None, key=f"wide-{listed.id}"):
            text.strong(listed.name)
            if history.runs and (key := history.runs[-1].record["key"]):
                picture = trend_picture(history, key, _RUNS_DRAWN)
                text.plain(_standing(history, key))
            facts = [message("Project"), counted("{count} run", "{count} runs", len(history.runs))]
            for run in history.runs[-1:]:
                facts.append(message("the latest is {run}, of {day}", run=run.name, day=day_text(run.moment)))
            text.soft(separated(" · ", facts))
        text.trend(picture)
        with st.container(horizontal=True, width="content"):
            if st.button(_("Open"), key=f"open.{listed.id}", type="primary"):
                frame.open_page(frame.HISTORY, session.Place(project=listed.id))
            warning = _("This removes all its runs, reviews and share links for good.")
            _rename_and_delete(listed.id, listed.name, warning, the_projects().rename, the_projects().delete)


def _standing(history: Timeline, key: str) -> str:
    """The latest run's figure, and how it has moved."""
    metric, trend = history.metric(key), trend_of(history, key)
    figure = message("{metric} {value}", metric=metric.label, value=figures_text(metric, history.runs[-1].figures(key)))
    if trend is not None and trend.since is not None:
        if trend.direction == "better":
            return message("{figure}, better since {run}", figure=figure, run=trend.since.name)
        return message("{figure}, worse since {run}", figure=figure, run=trend.since.name)
    match outcomes(history, key)[-1]:
        case "better":
            return message("{figure}, better than before", figure=figure)
        case "worse":
            return message("{figure}, worse than before", figure=figure)
        case "unclear":
            return message("{figure}, no clear change", figure=figure)
    return figure


def task_name(entry: Entry) -> str:
    return _TASK_NAMES.get(entry.task, entry.task.title())


def evaluation(entry: Entry) -> Callable[[], None]:
    """Returns what fills in its headline, which may have to read its rows, and so is left until the list is drawn."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None, key=f"wide-{entry.id}"):
            text.strong(entry.title)
            slot = st.empty()
            rows = counted("{count} row", "{count} rows", entry.size)
            text.soft(separated(" · ", [task_name(entry), rows, file_size(entry.bytes), moment_text(entry.created)]))
        with st.container(horizontal=True, width="content"):
            if st.button(_("Open"), key=f"open.{entry.id}", type="primary"):
                _open(entry.id)
            with st.popover(_("Project"), key=f"project.{entry.id}"), st.form(f"adopt.{entry.id}", border=False):
                st.write(_("Make this a run of a project, to follow the model over time."))
                name = st.text_input(_("The project's name, new or known"), max_chars=200)
                if st.form_submit_button(_("Add to the project"), type="primary"):
                    _adopt(entry.id, name)
            warning = _("This removes its data, reviews and share links for good.")
            _rename_and_delete(entry.id, entry.title, warning, the_store().rename, the_store().delete)

    def fill() -> None:
        with slot:
            text.plain(entry.headline or _headline(entry.id))

    return fill


def _headline(id: str) -> str:
    with suppress(InputError, DeniedError):
        store, visitor = the_store(), identity.visitor()
        analysis = analysis_of(store.open(visitor, id), store.last_view(visitor, id))
        metric = analysis.catalogue[analysis.verdict_metric]
        value = estimate_text(metric, analysis.metric(metric.key))
        headline = message("{metric} {value}", metric=metric_label(analysis, metric), value=value)
        if len(analysis.dataset.models) > 1:
            headline = message("{figure} for {model}", figure=headline, model=analysis.rows.name)
        if analysis.view.where:
            headline = message("{figure}, filtered", figure=headline)
        store.remember_headline(visitor, id, headline)
        return headline
    return ""


def _open(id: str) -> None:
    try:
        with st.spinner(_("Opening…")):
            place = session.as_left(id)
    except InputError as error:
        session.flash(error)
        st.rerun()
    frame.open_page(frame.OVERVIEW, place)


def _adopt(id: str, name: str) -> None:
    try:
        joined = the_projects().adopt(identity.visitor(), id, name)
    except InputError as error:
        text.problem(error)
    else:
        frame.open_page(frame.HISTORY, session.Place(project=joined.id))


def _rename_and_delete(
    id: str,
    name: str,
    warning: str,
    rename: Callable[[Visitor, str, str], None],
    delete: Callable[[Visitor, str], None],
) -> None:
    def renamed() -> None:
        if title := st.session_state.get(f"title.{id}", "").strip():
            session.attempt(rename, id, title)

    def deleted() -> None:
        inside = the_projects().of_run(identity.visitor(), session.place().id)
        is_open = id in (session.place().id, session.place().project, inside and inside.id)
        if session.attempt(delete, id) and is_open:
            session.go(session.Place())

    with st.popover(_("Rename"), key=f"rename.{id}"):
        st.text_input(_("Name"), name, key=f"title.{id}", on_change=binding.action(renamed))
    with st.popover(_("Delete"), key=f"delete.{id}"):
        st.write(warning)
        st.button(_("Delete for good"), key=f"confirm.{id}", on_click=binding.action(deleted))
