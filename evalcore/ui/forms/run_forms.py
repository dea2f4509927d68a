"""Adding a project's runs, changing one, and choosing one to compare with."""

from datetime import UTC, datetime

import streamlit as st

from evalcore.analysis.history.timeline import Run
from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.reading.formats.source import Source
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session, uploads
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import quoted, sentences, separated
from evalcore.workspace.access import Access
from evalcore.workspace.projects.dates import in_run_order
from evalcore.workspace.projects.history import rivals
from evalcore.workspace.projects.pushing import push, tags_of
from evalcore.workspace.projects.registry import NewRun, Project, checked_name, the_projects
from evalcore.workspace.store import the_store

_OWN_MODELS = message("(this run's own models)")


def add_runs(name: str, sources: list[Source]) -> None:
    """Each file is a run. Where their names give no dates, it says which order they got."""
    problems, added, line = [], [], st.empty()
    try:
        existing = the_projects().find(identity.visitor(), name)
    except InputError as error:  # no project can have this name
        session.flash(error)
        return
    order = in_run_order([source.name for source in sources])[0]
    for number, source in enumerate(sources[place] for place in order):
        with line:
            text.soft(
                _(
                    "Adding run {number} of {total}. If you cancel, those already added stay.",
                    number=number + 1,
                    total=len(order),
                )
            )
        try:
            with uploads.reading(str(number)):
                push(the_store(), identity.visitor(), [source], {"project": name}, "")
            added.append(source.name)
        except InputError as error:
            problems.append(sentences(message("{file} was not added.", file=source.name), error.question.evidence))
    if problems:
        problems.append(
            message("To say how a file is read, drop it on Upload, and then add it to the project in the Library.")
        )
    remarks = []
    if existing is not None and existing.name.casefold() != checked_name(name).casefold():
        remarks.append(message("The project {old} is now called {new}.", old=quoted(name), new=quoted(existing.name)))
    if existing is not None or len(added) > 1:
        how_ordered = in_run_order(added)[1]
        if how_ordered:
            remarks.append(sentences(how_ordered, message("To change a run's date, tick it in History.")))
    if problems or remarks:
        session.flash(separated("\n", [*problems, *remarks]), "error" if problems else "info")
    uploads.let_go()


def edit_run(project: Project, run: Run) -> None:
    before = datetime.fromtimestamp(run.moment, UTC)
    with st.form(f"run.{run.id}", border=False):
        with st.grid(3, min_column_width=180):
            name = st.text_input(_("Name"), run.name, 200)
            day = st.date_input(_("Date"), before, datetime(1, 1, 1), datetime(9999, 1, 1))
            tags = st.text_input(
                worded(message_in("of a run", "Tags")),
                ", ".join(f"{tag}={value}" if value else tag for tag, value in run.tags.items()),
                placeholder="commit=4f2a, nightly",
            )
        is_baseline = st.checkbox(_("Gates compare every new run with this one"), project.baseline == run.id)
        is_saved = st.form_submit_button(_("Save the run"))
    with st.popover(_("Delete the run"), key=f"delete.{run.id}"):
        st.write(_("This removes its data, reviews and share links for good."))
        st.button(_("Delete for good"), on_click=binding.action(_delete, project, run.id))
    if is_saved:
        try:
            moment = datetime.combine(day, before.timetz()).timestamp()
            edited = NewRun(name, moment, tags_of(list(filter(str.strip, tags.split(",")))))
            the_projects().edit_run(identity.visitor(), project.id, run.id, edited)
        except InputError as error:
            text.problem(error)
            return
        if is_baseline != (project.baseline == run.id):
            the_projects().set_baseline(identity.visitor(), project.id, run.id if is_baseline else None)
        st.rerun()


def _delete(project: Project, id: str) -> None:
    if session.attempt(the_store().delete, id):
        session.go(session.Place(project=project.id))


def rival_runs(opened: Access, analysis: Analysis) -> Analysis | None:
    """This run beside another of its project, unless its own models are to be compared."""
    project = session.project()
    if project is None:
        return None
    names = {run["id"]: run["title"] for run in the_projects().runs(project)}
    if len(names) < 2:
        return None
    order = list(names)
    options = [id for id in reversed(order) if id != opened.id]
    if len(opened.dataset.models) > 1:
        options.insert(0, _OWN_MODELS)
        usual = _OWN_MODELS
    else:  # the run before, or for the first run the second
        position = order.index(opened.id)
        usual = order[position - 1] if position else order[1]
    tied = binding.to_choice("compare.run", usual, options)
    labels = names | {_OWN_MODELS: _OWN_MODELS}
    id = st.selectbox(_("Compare with"), options, format_func=labelled(labels), width=260, **tied)
    if id not in names:
        return None
    return rivals(the_store().open(identity.visitor(), id), opened, analysis.view)
