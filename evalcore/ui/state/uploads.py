"""Files on their way in, before they are saved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.data.view import View
from evalcore.reading.formats.source import Source
from evalcore.server import identity, spooling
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
    with reading():
        id = draft.save_unasked(the_store(), identity.visitor())
        return None if id is None else session.as_left(id)


def save(draft: Draft, uploads: list[Upload], roles: Roles, edit: Callable[[View], View]) -> session.Place:
    """`edit` adapts the open view."""
    with reading():
        id = draft.save(the_store(), identity.visitor(), uploads, roles)
        if draft.id not in (None, id):
            session.flash(
                "This is a new evaluation. The earlier one is in the Library, with its reviews and links.", "info"
            )
        return session.as_left(id, edit)


def current() -> Draft | None:
    draft: Draft | None = st.session_state.get("draft")
    return draft


def uploader(label: str, *, is_folder: bool = False) -> tuple[str, list[Source]]:
    """The files in the uploader, and a name that changes when they do."""
    key = f"{'folder' if is_folder else 'uploader'}{st.session_state.get('uploads_done', 0)}"
    most = settings.UPLOAD_BYTES.value // settings.MB
    files = st.file_uploader(
        label, accept_multiple_files="directory" if is_folder else True, key=key, max_upload_size=most
    )
    if files:
        st.session_state.upload_ids = {*st.session_state.get("upload_ids", ()), *(file.file_id for file in files)}
    return " ".join(file.file_id for file in files), list(map(source_of, files))


def source_of(file: UploadedFile) -> Source:
    kept, context = st.session_state.setdefault("sources", {}), get_script_run_ctx()
    if file.file_id not in kept:
        spooled = spooling.take(context.session_id, file.file_id) if context else None
        kept[file.file_id] = spooled or Source.from_bytes(file.name, file.getvalue())
    source: Source = kept[file.file_id]
    return source


def let_go() -> None:
    """Streamlit would hold an upload in memory until well after its tab has closed."""
    st.session_state.pop("draft", None)
    st.session_state.pop("sources", None)
    if (file_ids := st.session_state.pop("upload_ids", None)) and (context := get_script_run_ctx()):
        st.session_state.uploads_done = st.session_state.get("uploads_done", 0) + 1
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
