"""The first screen: what this is, and three ways in."""

from contextlib import nullcontext

import streamlit as st

from evalcore.errors import InputError
from evalcore.examples import EXAMPLES, weeks
from evalcore.reading.formats.source import Source
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.forms import reading_form
from evalcore.ui.shell import frame
from evalcore.ui.state import session, uploads
from evalcore.util.messages import _, message, worded
from evalcore.util.wording import listed
from evalcore.workspace.draft import Draft
from evalcore.workspace.projects.pushing import push
from evalcore.workspace.projects.registry import the_projects
from evalcore.workspace.store import the_store

CELLS = {
    "TP": message("True positives: found"),
    "FN": message("False negatives: missed"),
    "FP": message("False positives: false alarms"),
    "TN": message("True negatives: rightly left alone"),
}

uploads.resume()
frame.enter_as_uploader(keeps_draft=True)
st.title(_("How good is your model, really?"), anchor=False)
text.answer(
    _(
        "Drop in a file of predictions. See how the model does, where its threshold should go, where it fails and "
        "whether a new one is better. Then send a link."
    )
)
name, sources = uploads.uploader(_("A table with the right answers and the model's predictions or scores"))
resumed_name, resumed_sources = uploads.resumed()
# What became of a file stands right under it. A pasted table is reported on further down.
status = st.container() if sources or resumed_sources else nullcontext()
text.soft(
    _(
        "CSV, Excel, Parquet, JSON, NumPy or zip. Add several files together if the answers lie apart, or to "
        "compare models. A zip of the rows' pictures can come too."
    )
)
with st.expander(_("Or paste a table or a confusion matrix")), st.form("paste", border=False):
    pasted = st.text_area(_("Cells, with their header"), height=140, key="pasted").strip("\r\n")
    st.form_submit_button(_("Read the table"))
with st.expander(_("Or type the four counts of a confusion matrix")), st.form("counts", border=False):
    with st.grid(2, min_column_width=150):
        counts = [st.number_input(worded(label), 0, 10**15, None, key=cell) for cell, label in CELLS.items()]
    if st.form_submit_button(_("Evaluate these counts")) and None in counts:
        text.callout(_("Fill in all four counts. Any of them can be 0."), "warning")
if None not in counts and not sources:
    content = f"{','.join(CELLS)}\n{','.join(map(str, counts))}\n"
    name, sources = content, [Source.from_bytes(_("Four counts"), content.encode())]
if pasted and not sources:
    name, sources = f"pasted{hash(pasted)}", [Source.from_bytes(_("Pasted table"), pasted.encode(errors="replace"))]
if not sources:
    name, sources = resumed_name, resumed_sources

if sources:
    draft = uploads.draft_of(name, sources)
    with status:
        if name == resumed_name:
            with st.container(horizontal=True, vertical_alignment="center"):
                names = listed(source.name for source in sources)
                text.plain(
                    _(
                        "Your upload of {names} was kept through the reload. Choices in the form start again.",
                        names=names,
                    )
                )
                st.button(_("Discard it"), on_click=uploads.let_go)
        if place := uploads.try_unasked(draft):
            frame.open_page(frame.OVERVIEW, place)
        reading_form.show(draft)
    st.stop()

uploads.drop_draft()
st.header(_("Try an example"), anchor=False)
grid = st.grid(3, min_column_width=220, border=True)
for example in EXAMPLES:
    with grid.container(height="stretch", vertical_alignment="distribute"):
        st.markdown(f"**{worded(example.title)}**  \n{worded(example.about)}")
        if st.button(_("Open"), key=example.file, icon=":material/arrow_forward:", icon_position="right"):
            draft = Draft(
                example.file,
                [Source.from_path(example.path, worded(example.title)), *map(Source.from_path, example.pictures)],
                example.roles,
            )
            place = uploads.try_unasked(draft)
            if place is None:
                raise InputError(draft.problem.question.evidence if draft.problem else "")
            session.go(place)
            session.change(nouns=example.view.nouns, names=example.view.names)
            frame.open_page(frame.OVERVIEW)
with grid.container(height="stretch", vertical_alignment="distribute"):
    st.markdown(f"**{worded(weeks.TITLE)}**  \n{worded(weeks.ABOUT)}")
    if st.button(_("Open"), key="weeks", icon=":material/arrow_forward:", icon_position="right"):
        with st.spinner(_("Reading the weeks…")):
            for run, (day, file) in weeks.weeks().items():
                options = weeks.SETTINGS | {"project": worded(weeks.TITLE), "date": day}
                push(the_store(), identity.visitor(), [Source.from_bytes(f"{run}.csv", file)], options, "")
        project = the_projects().find(identity.visitor(), worded(weeks.TITLE))
        frame.open_page(frame.HISTORY, session.Place(project=project.id if project else None))
