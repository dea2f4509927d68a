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
from evalcore.util.wording import file_size, plural
from evalcore.workspace.access import DeniedError, Visitor
from evalcore.workspace.projects.history import analysis_of
from evalcore.workspace.projects.registry import Project, the_projects
from evalcore.workspace.store import Entry, the_store

_RUNS_DRAWN = 30


def project(listed: Project, history: Timeline) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        picture = ""
        with st.container(gap=None, key=f"wide-{listed.id}"):
            text.strong(listed.name)
            if history.runs and (key := (last := history.runs[-1]).record["key"]):
                metric, picture = history.metric(key), trend_picture(history, key, _RUNS_DRAWN)
                outcome, trend = outcomes(history, key)[-1], trend_of(history, key)
                how = {"unclear": ", no clear change", None: ""}.get(outcome, f", {outcome} than before")
                if trend is not None and trend.since is not None:
                    how = f", {trend.direction} since {trend.since.name}"
                text.plain(f"{metric.label} {figures_text(metric, last.figures(key))}{how}")
            latest = [f"the latest is {run.name}, of {day_text(run.moment)}" for run in history.runs[-1:]]
            text.soft(" · ".join(["Project", plural(len(history.runs), "run"), *latest]))
        text.trend(picture)
        with st.container(horizontal=True, width="content"):
            if st.button("Open", key=f"open.{listed.id}", type="primary"):
                frame.open_page(frame.HISTORY, session.Place(project=listed.id))
            _rename_and_delete(listed.id, listed.name, "all its runs", the_projects().rename, the_projects().delete)


def evaluation(entry: Entry) -> Callable[[], None]:
    """Returns what fills in its headline, which may have to read its rows, and so is left until the list is drawn."""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None, key=f"wide-{entry.id}"):
            text.strong(entry.title)
            slot = st.empty()
            size = f"{plural(entry.size, 'row')} · {file_size(entry.bytes)}"
            text.soft(f"{entry.task.title()} · {size} · {moment_text(entry.created)}")
        with st.container(horizontal=True, width="content"):
            if st.button("Open", key=f"open.{entry.id}", type="primary"):
                _open(entry.id)
            with st.popover("Project", key=f"project.{entry.id}"), st.form(f"adopt.{entry.id}", border=False):
                st.write("Make this a run of a project, to follow the model over time.")
                name = st.text_input("The project's name, new or known", max_chars=200)
                if st.form_submit_button("Add to the project", type="primary"):
                    _adopt(entry.id, name)
            _rename_and_delete(entry.id, entry.title, "its data", the_store().rename, the_store().delete)

    def fill() -> None:
        with slot:
            text.plain(entry.headline or _headline(entry.id))

    return fill


def _headline(id: str) -> str:
    with suppress(InputError, DeniedError):
        store, visitor = the_store(), identity.visitor()
        analysis = analysis_of(store.open(visitor, id), store.last_view(visitor, id))
        metric = analysis.catalogue[analysis.verdict_metric]
        headline = f"{metric_label(analysis, metric)} {estimate_text(metric, analysis.metric(metric.key))}"
        if len(analysis.dataset.models) > 1:
            headline += f" for {analysis.rows.name}"
        if analysis.view.where:
            headline += ", filtered"
        store.remember_headline(visitor, id, headline)
        return headline
    return ""


def _open(id: str) -> None:
    try:
        with st.spinner("Opening…"):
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
    content: str,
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

    with st.popover("Rename", key=f"rename.{id}"):
        st.text_input("Name", name, key=f"title.{id}", on_change=binding.action(renamed))
    with st.popover("Delete", key=f"delete.{id}"):
        st.write(f"This removes {content}, reviews and share links for good.")
        st.button("Delete for good", key=f"confirm.{id}", on_click=binding.action(deleted))
