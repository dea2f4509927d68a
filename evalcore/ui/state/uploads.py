"""Files on their way in, before they are saved."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.errors import ServerError
from evalcore.reading.formats.source import Source
from evalcore.server import identity
from evalcore.server.held import Held, Unfinished, left_by
from evalcore.ui.components import text
from evalcore.ui.components.widgets import progress_bar
from evalcore.ui.state import session
from evalcore.util.messages import _, message, worded
from evalcore.util.wording import listed
from evalcore.view.view import View
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store
from evalcore.workspace.upload import Upload


@contextmanager
def reading(key: str = "") -> Iterator[None]:
    """Shows the wait and the progress, with a way out. Any click stops the page's script, and the worker with it."""

    def offer_cancel() -> None:
        st.button(_("Cancel"), key=f"cancel{key}", on_click=let_go)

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
            st.button(_("Try again"), type="primary")
            st.button(_("Cancel"), on_click=let_go)
        st.stop()


def save(draft: Draft, uploads: list[Upload], roles: Roles, edit: Callable[[View], View]) -> session.Place:
    """`edit` adapts the open view."""
    with reading(), st.spinner(_("Checking the rows…")):
        id = draft.save(the_store(), identity.visitor(), uploads, roles)
        _held().unsaved = []
        if draft.id not in (None, id):
            session.flash(
                message("This is a new evaluation. The earlier one is in the Library, with its reviews and links."),
                "info",
            )
        return session.as_left(id, edit)


def _held() -> Held:
    owner = identity.visitor().owner
    if "held" not in st.session_state:
        context = get_script_run_ctx()
        st.session_state.unfinished = left_by(owner)
        st.session_state.held = Held(context.session_id if context else "")
    held: Held = st.session_state.held
    held.owner, held.used = owner, time.monotonic()
    return held


def _take_unfinished() -> Unfinished | None:
    _held()
    unfinished: Unfinished | None = st.session_state.pop("unfinished", None)
    return unfinished


def resume() -> None:
    """For Upload, before it is entered: goes on with the draft that this person's page held before a reload."""
    unfinished = _take_unfinished()
    if unfinished is None:
        return
    if unfinished.draft is None or unfinished.was_sending:
        _tell_of_loss(unfinished)
    else:
        held = _held()
        held.draft, held.resumed = unfinished.draft, (unfinished.draft.name, unfinished.sources)


def resumed() -> tuple[str, list[Source]]:
    """As `uploader`, for the files that were kept through a reload. An uploader cannot be given files."""
    return _held().resumed


def tell_of_reload() -> None:
    """On any other page, a reload ends an upload."""
    unfinished = _take_unfinished()
    if unfinished is not None:
        _tell_of_loss(unfinished)


def _tell_of_loss(unfinished: Unfinished) -> None:
    if unfinished.was_sending:
        loss = message("A file was still being sent when the page was reloaded or closed. Add your files again.")
    else:
        names = listed(source.name for source in unfinished.sources)
        loss = message(
            "The upload of {names} was not finished when the page was reloaded or closed. "
            "Add again whatever is missing.",
            names=names,
        )
    session.flash(loss, "warning")


def current() -> Draft | None:
    return _held().draft


def keep(draft: Draft) -> Draft:
    """For the page's later runs."""
    _held().draft = draft
    return draft


def draft_of(name: str, sources: list[Source]) -> Draft:
    """For a new evaluation. The same name gives the same draft again."""
    held = _held()
    if held.draft is None or held.draft.name != name:
        held.draft = Draft(name, sources)
    resumed_name, _sources = held.resumed
    if resumed_name != name:  # other files have taken their place
        held.resumed = "", []
    held.unsaved = sources
    return held.draft


def drop_draft() -> None:
    _held().draft = None


def uploader(label: str, *, is_folder: bool = False) -> tuple[str, list[Source]]:
    """The files in the uploader, and a name that changes when they do."""
    key = f"{'folder' if is_folder else 'uploader'}{st.session_state.get('uploads_done', 0)}"
    held = _held()  # it takes the files as they arrive
    most_megabytes = settings.UPLOAD_BYTES.value // settings.MB
    files = st.file_uploader(
        worded(label), accept_multiple_files="directory" if is_folder else True, key=key, max_upload_size=most_megabytes
    )
    if files:
        st.session_state.upload_ids = {*st.session_state.get("upload_ids", ()), *(file.file_id for file in files)}
    held.unsaved = list(map(source_of, files))
    return " ".join(file.file_id for file in files), held.unsaved


def source_of(file: UploadedFile) -> Source:
    """A large file is on disk, and Streamlit has only its name."""
    sources = _held().sources
    _held().sendings.pop(file.file_id, None)
    if file.file_id not in sources:
        sources[file.file_id] = Source.from_bytes(file.name, file.getvalue())
    return sources[file.file_id]


def let_go() -> None:
    """Streamlit would hold an upload in memory until well after its tab has closed."""
    _held().clear()
    file_ids, context = st.session_state.pop("upload_ids", None), get_script_run_ctx()
    if file_ids and context:
        st.session_state.uploads_done = st.session_state.get("uploads_done", 0) + 1
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
