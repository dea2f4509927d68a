"""The visitor's own projects and evaluations."""

import math

import streamlit as st

from evalcore import settings
from evalcore.server import identity
from evalcore.ui.components import text, widgets
from evalcore.ui.components.copy_box import copy_box
from evalcore.ui.forms import run_forms, token_form
from evalcore.ui.panels import library_entries
from evalcore.ui.shell import frame
from evalcore.ui.state import session, uploads
from evalcore.util.messages import _, message, worded
from evalcore.util.wording import counted
from evalcore.workspace.access import Visitor
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.registry import Project, the_projects
from evalcore.workspace.store import Entry, the_store

PAGE_ENTRIES = 20


def new_project() -> None:
    st.write(_("A project follows a model from run to run, and says whether each change is real."))
    _name, sources = uploads.uploader(_("A prediction file for each run"))
    with st.form("new_project", border=False):
        name = st.text_input(_("The project's name"), max_chars=200, width=320).strip()
        if not st.form_submit_button(_("Start the project"), type="primary"):
            return
    if not name or not sources:
        text.callout(_("Give the project a name, and at least one file."), "warning")
        return
    run_forms.add_runs(name, sources)
    project = the_projects().find(identity.visitor(), name)
    if project is None:
        st.rerun()
    frame.open_page(frame.HISTORY, session.Place(project=project.id))


def words_of(item: Entry | Project) -> str:
    if isinstance(item, Entry):
        return f"{item.title} {item.task} {worded(library_entries.task_name(item))}".casefold()
    return " ".join([item.name, *(f"{run['title']} {run['tags']}" for run in the_projects().runs(item))]).casefold()


def matching(entries: list[Entry | Project]) -> list[Entry | Project]:
    """Draws the search box, and returns the entries that have every word in it."""
    query = st.text_input(_("Search"), type="search", placeholder=_("A name, a run or a tag"), width=320)
    words = query.casefold().split()
    if not words:
        return entries
    matches = []
    for item in entries:
        item_words = words_of(item)
        if all(word in item_words for word in words):
            matches.append(item)
    if not matches:
        text.callout(_("Nothing has those words."))
    return matches


def take_key() -> None:
    key = st.session_state.other_key.strip()
    if not identity.is_key(key):
        session.flash(message("That is not a key. Copy the whole key from the Library page of the other browser."))
        return
    if st.session_state.get("bring_along"):
        session.attempt(the_store().hand_over, Visitor.with_key(key))
    identity.adopt(key)


frame.enter_as_uploader(keeps_draft=True)
st.title(_("Library"), anchor=False)
entries: list[Entry | Project] = [
    *reversed(the_projects().all(identity.visitor())),
    *the_store().library(identity.visitor()),
]
if not entries:
    text.callout(_("Nothing is saved yet. Whatever you upload is listed here, for you alone."))
    st.page_link(frame.UPLOAD, label=_("Upload predictions"), icon=":material/upload:")
elif retention := settings.RETENTION_SECONDS.value:
    text.soft(
        counted(
            "This server deletes an evaluation {count} day after its upload.",
            "This server deletes an evaluation {count} days after its upload.",
            retention // 86_400,
        )
    )
shown = matching(entries) if len(entries) > 1 else entries
listing = st.container()
page = st.pagination(math.ceil(len(shown) / PAGE_ENTRIES)) if len(shown) > PAGE_ENTRIES else 1
start = PAGE_ENTRIES * (page - 1)
headlines = []  # each fills in an entry's headline, once the rest of the page is drawn
with listing:
    for item in shown[start : start + PAGE_ENTRIES]:
        if isinstance(item, Entry):
            headlines.append(library_entries.evaluation(item))
        else:
            library_entries.project(item, timeline(the_store(), item, reads_rows=False))

text.soft(identity.local_advice())
widgets.on_demand(_("Start a project"), new_project, key="start_project")
widgets.on_demand(_("Push runs from code"), token_form.show, key="tokens")
if identity.uses_sign_in():
    frame.sign_in_button()
else:
    with st.expander(_("Use your library in another browser")):
        st.write(
            _(
                "Your library belongs to a key that this browser keeps. Whoever has the key has the library, and "
                "clearing cookies loses it, so keep a copy somewhere safe."
            )
        )
        if st.toggle(_("Show my key")):
            copy_box(identity.browser_key(), "own_key")
        with st.form("carry", border=False, clear_on_submit=True):
            st.text_input(_("A key from another browser"), key="other_key", type="password", autocomplete="off")
            if entries:
                st.checkbox(_("Move everything listed here to that key"), True, key="bring_along")
            st.form_submit_button(_("Use that key"), on_click=take_key)
for fill in headlines:
    fill()
