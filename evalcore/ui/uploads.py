"""Files on their way in, before they are saved."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from evalcore import api, settings
from evalcore.errors import AmbiguousError, InputError
from evalcore.reading import FileOptions, Source, assemble
from evalcore.reading.assemble import line_up, unused_count
from evalcore.reading.guess import Hints, complete, find_truth
from evalcore.roles import Roles
from evalcore.store import Upload
from evalcore.ui import identity, session
from evalcore.wording import quoted


@dataclass
class Draft:
    """Files and a first reading of them. `saved` holds the files of the evaluation `id`, if one is being changed."""

    name: str
    sources: list[Source]
    roles: Roles = field(default_factory=Roles)
    id: str | None = None
    saved: Sequence[Upload] = ()
    problem: InputError | None = None
    _read: dict[int, Upload] = field(default_factory=dict)

    def upload(self, number: int, options: FileOptions | None = None) -> Upload:
        known = self._read.get(number) or (self.saved[number] if number < len(self.saved) else None)
        if known is None or options not in (None, known.options):
            known = self._read[number] = Upload.read(self.sources[number], options)
        return known

    def try_unasked(self) -> session.Place | None:
        """Saves the files if nothing is in doubt. Otherwise keeps the question, and the best guess so far."""
        try:
            uploads = [self.upload(number) for number in range(len(self.sources))]
            if self.id is None:
                tables, self.roles = api.answers_first([upload.table for upload in uploads], self.roles)
                uploads.sort(key=lambda upload: tables.index(upload.table))
                self.sources, self._read = [upload.source for upload in uploads], dict(enumerate(uploads))
                if count := unused_count(uploads[0].table, self.roles):
                    self.roles = replace(self.roles, count=count)
                    raise AmbiguousError(f"Does {quoted(count)} say how many rows each line stands for? Check below.")
            return self.save(uploads, self.roles)
        except InputError as error:
            self.problem = error.with_traceback(None)
            if len(self._read) + len(self.saved) >= len(self.sources):
                self.roles = best_guess([self.upload(number) for number in range(len(self.sources))], self.roles)
            return None

    def save(self, uploads: list[Upload], roles: Roles) -> session.Place:
        dataset = assemble([upload.table for upload in uploads], roles)
        # Reviews and links hold on to the rows as they were read, so files read another way are saved anew.
        is_same = [upload.table for upload in uploads[: len(self.saved)]] == [upload.table for upload in self.saved]
        title = ", ".join(upload.source.name for upload in uploads[roles.truth_apart :])
        id = session.store().save(identity.visitor(), title, uploads, dataset, self.id if is_same else None)
        return session.as_left(id)

    @property
    def has_question(self) -> bool:
        return isinstance(self.problem, AmbiguousError)


def best_guess(uploads: list[Upload], roles: Roles) -> Roles:
    with suppress(InputError):
        files = line_up([upload.table for upload in uploads], roles.id)
        roles = replace(roles, truth=tuple(column.name for column in find_truth(files, roles, Hints()).columns))
        roles = complete(files, roles, Hints())
    return roles


def current() -> Draft | None:
    draft: Draft | None = st.session_state.get("draft")
    return draft


def uploader(label: str) -> tuple[str, list[Source]]:
    """The files in the uploader, and a name that changes when they do."""
    key = f"uploader{st.session_state.get('uploads_done', 0)}"
    most = settings.UPLOAD_BYTES.value // settings.MB
    files = st.file_uploader(label, accept_multiple_files=True, key=key, max_upload_size=most)
    if files:
        st.session_state.upload_ids = {*st.session_state.get("upload_ids", ()), *(file.file_id for file in files)}
    return " ".join(file.file_id for file in files), [Source.from_bytes(file.name, file.getvalue()) for file in files]


def let_go() -> None:
    """Streamlit would hold an upload in memory until well after its tab has closed."""
    st.session_state.pop("draft", None)
    if (file_ids := st.session_state.pop("upload_ids", None)) and (context := get_script_run_ctx()):
        st.session_state.uploads_done = st.session_state.get("uploads_done", 0) + 1
        for file_id in file_ids:
            context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
