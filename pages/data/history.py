"""Has the model really changed, and why?"""

from dataclasses import replace

import pyarrow as pa
import streamlit as st

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.history.reference import outcomes
from evalcore.analysis.history.shift import explain
from evalcore.present.exports import table_files
from evalcore.present.sections.history import followed_slices, history_chart, latest_change, reasons, run_lines
from evalcore.server import identity
from evalcore.ui.components import exports, text, widgets
from evalcore.ui.forms import run_forms
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels import project_link
from evalcore.ui.panels.drawing import draw
from evalcore.ui.shell import frame
from evalcore.ui.state import binding, session, uploads
from evalcore.util.messages import _, message_in, worded, worded_throughout
from evalcore.util.wording import separated
from evalcore.workspace.projects.history import analysis_of, rivals, timeline
from evalcore.workspace.projects.links import latest
from evalcore.workspace.store import the_store

MOST_GROUPS = 30  # the largest are offered

frame.enter_as_uploader(keeps_draft=True)
open_project = session.project()
if open_project is None:
    text.callout(_("A project follows a model from run to run. Open or start one in the Library."))
    st.page_link(frame.LIBRARY, label=_("Go to the Library"), icon=":material/folder:")
    st.stop()
project = open_project


def add_runs() -> None:
    _name, sources = uploads.uploader(_("Each file becomes a run, and is read as the last one was"))
    if sources:
        run_forms.add_runs(project.name, sources)
        st.rerun()


def choose_group() -> None:
    analysis = analysis_of(latest(the_store(), project), project.view)
    columns = [name for name in analysis.searched_columns if analysis.dataset.table[name].kind != "date"]
    if column := st.selectbox(_("Column"), columns, None, key="group_column"):
        groups = [group for group, _part in analysis.groups(column)]
        for group in sorted(groups, key=lambda group: -group.rows.size)[:MOST_GROUPS]:
            if group.conditions:
                group_choices[group.title] = {"history.group": list(map(str, group.conditions))}
        take = binding.action(take_group, column)
        st.selectbox(
            _("Group"),
            list(group_choices),
            None,
            format_func=labelled(list(group_choices)),
            key=f"group.{column}",
            on_change=take,
        )


def take_group(column: str) -> None:
    session.choose(group_choices.get(st.session_state.get(f"group.{column}", ""), {}))
    st.session_state.group_menu = False


group_choices: dict[str, dict[str, list[str]]] = {}  # by title; the menu fills it for its callback
group = tuple(map(str, binding.chosen("history.group", [], list)))
text.title(project.name)
with widgets.progress_bar():
    history = timeline(the_store(), project, group)
if not history.runs:
    add_runs()
    st.stop()

labels = {key: worded(metric.label) for key, metric in history.catalogue.items()}
with st.container(horizontal=True, vertical_alignment="bottom"):
    tied = binding.to_choice("history.metric", history.metric().key, labels)
    metric = history.metric(st.selectbox(_("Metric"), list(labels), format_func=labels.__getitem__, width=220, **tied))
    menu = st.popover(_("One group"), icon=":material/filter_alt:", key="group_menu", on_change="rerun")
    if menu.open:
        with menu:
            choose_group()
    if group:
        st.button(_("Show all rows"), on_click=binding.action(session.choose, {"history.group": None}))
conditions = (*project.view.where, *group)
if conditions:
    text.callout(_("Only rows where {condition}.", condition=separated(message_in("conditions", " and "), conditions)))
answer = st.container()
draw(history_chart(history, metric))
st.header(_("Runs"), anchor=False)
header, *lines = worded_throughout(run_lines(history, metric))
with st.container(gap=None):
    ticked = st.dataframe(
        pa.table(dict(zip(header, zip(*lines, strict=True), strict=True))),
        hide_index=True,
        height=widgets.table_height(len(lines)),
        on_select="rerun",
        selection_mode="multi-row",
        key=f"runs.{hash(tuple(run.id for run in history.runs))}",
        alt=_("Runs"),
    )["selection"]["rows"]
    exports.show(_("Runs"), files=table_files([header, *lines]))
# The table lists the newest run first. With no tick, that one is meant.
places = sorted(len(lines) - 1 - line for line in ticked) or [len(lines) - 1]
run = history.runs[places[-1]]
earlier = history.runs[places[0] if len(places) > 1 else max(places[0] - 1, 0)]
view = replace(project.view, where=conditions)
with st.container(horizontal=True, vertical_alignment="center"):
    if st.button(_("Open the run") if ticked else _("Open the latest run"), type="primary", disabled=len(places) > 1):
        frame.open_page(frame.OVERVIEW, session.Place(run.id, view=view))
    label = _("Compare the two") if len(places) > 1 else _("Compare with the run before")
    if st.button(label, disabled=len(places) > 2 or run is earlier):
        frame.open_page(frame.COMPARE, session.Place(run.id, view=view, choices={"compare.run": earlier.id}))
    text.soft(_("Tick a run to see why it moved, or any two to compare them."))
with st.container(border=True) if ticked else answer:
    draw(latest_change(history, metric, places[-1]))
    if metric.key != run.record["key"] and outcomes(history, metric.key)[places[-1]] in ("better", "worse"):
        with st.spinner(_("Finding out why…")):
            before = the_store().open(identity.visitor(), history.runs[places[-1] - 1].id)
            after = the_store().open(identity.visitor(), run.id)
            comparison = ModelComparison(rivals(before, after, view))
            draw(reasons(explain(comparison, metric.key), metric))
if ticked:
    with answer:
        draw(latest_change(history, metric))
draw(followed_slices(run))
if len(ticked) == 1:
    widgets.on_demand(_("Change or delete this run"), lambda: run_forms.edit_run(project, run), key="edit_run")
widgets.on_demand(_("Add runs"), add_runs, key="add_runs", expanded=len(lines) < 2)
widgets.on_demand(_("Share the project"), lambda: project_link.show(project), key="project_link")
