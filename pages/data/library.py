"""The visitor's own evaluations."""

import streamlit as st

from evalcore import settings
from evalcore.errors import InputError
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.components.copy_box import copy_box
from evalcore.ui.forms.sharing import moment_text
from evalcore.ui.shell import frame
from evalcore.ui.state import binding, session
from evalcore.util.wording import file_size, plural
from evalcore.workspace.access import Visitor
from evalcore.workspace.store import the_store

PAGE_ENTRIES = 20


def open_entry(id: str) -> None:
    try:
        with st.spinner("Opening…"):
            place = session.as_left(id)
    except InputError as error:
        session.flash(error)
        st.rerun()
    frame.open_page(frame.OVERVIEW, place)


def rename(id: str) -> None:
    if title := st.session_state.get(f"title.{id}", "").strip():
        session.attempt(the_store().rename, id, title)


def delete(id: str) -> None:
    if session.attempt(the_store().delete, id) and session.place().id == id:
        session.go(session.Place())


def take_key() -> None:
    key = st.session_state.other_key.strip()
    if not identity.is_key(key):
        session.flash("That is not a key. Copy the whole key from the Library page of the other browser.")
        return
    if st.session_state.get("bring_along"):
        session.attempt(the_store().hand_over, Visitor.with_key(key))
    identity.adopt(key)


frame.enter_as_uploader()
st.title("Library", anchor=False)
entries = the_store().library(identity.visitor())
if not entries:
    text.callout("Nothing is saved yet. Whatever you upload is listed here, for you alone.")
    st.page_link(frame.UPLOAD, label="Upload predictions", icon=":material/upload:")
elif kept := settings.RETENTION_SECONDS.value:
    text.soft(f"This server deletes an evaluation {plural(kept // 86_400, 'day')} after its upload.")
listing = st.container()
start = PAGE_ENTRIES * (st.pagination(-(-len(entries) // PAGE_ENTRIES)) - 1) if len(entries) > PAGE_ENTRIES else 0
for entry in entries[start : start + PAGE_ENTRIES]:
    with listing.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            text.strong(entry.title)
            size = f"{plural(entry.size, 'row')} · {file_size(entry.bytes)}"
            text.soft(f"{entry.task.title()} · {size} · {moment_text(entry.created)}")
        with st.container(horizontal=True, width="content"):
            if st.button("Open", key=f"open.{entry.id}", type="primary"):
                open_entry(entry.id)
            with st.popover("Rename", key=f"rename.{entry.id}"):
                st.text_input("Name", entry.title, key=f"title.{entry.id}", on_change=binding.action(rename, entry.id))
            with st.popover("Delete", key=f"delete.{entry.id}"):
                st.write("This removes its data, reviews and share links for good.")
                st.button("Delete for good", key=f"confirm.{entry.id}", on_click=binding.action(delete, entry.id))

if identity.uses_sign_in():
    frame.sign_in_button()
else:
    with st.expander("Use your library in another browser"):
        st.write(
            "Your library belongs to a key that this browser keeps. Whoever has the key has the library, and "
            "clearing cookies loses it, so keep a copy somewhere safe."
        )
        if st.toggle("Show my key"):
            copy_box(identity.browser_key(), "own_key")
        with st.form("carry", border=False, clear_on_submit=True):
            st.text_input("A key from another browser", key="other_key", type="password", autocomplete="off")
            if entries:
                st.checkbox("Move the evaluations listed here to that key", True, key="bring_along")
            st.form_submit_button("Use that key", on_click=take_key)
