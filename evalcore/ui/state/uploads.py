"""Files on their way in, before they are saved."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.data.view import View
from evalcore.errors import ServerError
from evalcore.reading.formats.source import Source
from evalcore.server import identity, spooling
from evalcore.ui.components import text
from evalcore.ui.components.widgets import progress_bar
from evalcore.ui.state import session
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store
from evalcore.workspace.upload import Upload


@contextmanager
def reading(key: str = "") -> Iterator[None]:
    """Shows the wait and the progress, with a way out. Any click stops the page's script, and the worker with it."""

    def offer_cancel() -> None:
        st.button("Cancel", key=f"cancel{key}", on_click=let_go)

    with progress_bar(offer_cancel):
        yield


def try_unasked(draft: Draft) -> session.Place | None:
    try:
        with reading():
            id = draft.save_unasked(the_store(), identity.visitor())
            return None if id is None else session.as_left(id)
    except ServerError as error:
        text.problem(error)
        with st.container(horizontal=True):
            st.button("Try again", type="primary")
            st.button("Cancel", on_click=let_go)
        st.stop()


def save(draft: Draft, uploads: list[Upload], roles: Roles, edit: Callable[[View], View]) -> session.Place:
    """`edit` adapts the open view."""
    with reading(), st.spinner("Checking the rows…"):
        id = draft.save(the_store(), identity.visitor(), uploads, roles)
        if draft.id not in (None, id):
            session.flash(
                "This is a new evaluation. The earlier one is in the Library, with its reviews and links.", "info"
            )
        return session.as_left(id, edit)


def _held() -> spooling.Held:
    if "held" not in st.session_state:
        context = get_script_run_ctx()
        st.session_state.held = spooling.Held(context.session_id if context else "")
    held: spooling.Held = st.session_state.held
    held.used = time.monotonic()
    return held


def current() -> Draft | None:
    return _held().draft


def keep(draft: Draft) -> Draft:
    """For the page's later runs."""
    _held().draft = draft
    return draft


def drop_draft() -> None:
    _held().draft = None


def uploader(label: str, *, is_folder: bool = False) -> tuple[str, list[Source]]:
    """The files in the uploader, and a name that changes when they do."""
    key = f"{'folder' if is_folder else 'uploader'}{st.session_state.get('uploads_done', 0)}"
    _held()  # it takes the files as they arrive
    most = settings.UPLOAD_BYTES.value // settings.MB
    files = st.file_uploader(
        label, accept_multiple_files="directory" if is_folder else True, key=key, max_upload_size=most
    )
    if files:
        st.session_state.upload_ids = {*st.session_state.get("upload_ids", ()), *(file.file_id for file in files)}
    return " ".join(file.file_id for file in files), list(map(source_of, files))


def source_of(file: UploadedFile) -> Source:
    """A large file is on disk, and Streamlit has only its name."""
    kept = _held().sources
    if file.file_id not in kept:
        kept[file.file_id] = Source.from_bytes(file.name, file.getvalue())
    return kept[file.file_id]


def let_go() -> None:
    """Streamlit would hold an upload in memory until well after its tab has closed."""
    _held().draft, _held().sources = None, {}
    if (file_ids := st.session_state.pop("upload_ids", None)) and (context := get_script_run_ctx()):
        st.session_state.uploads_done = st.session_state.get("uploads_done", 0) + 1
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
