"""Files on their way in, before they are saved."""

from collections.abc import Callable, Sequence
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
from evalcore.view import View
from evalcore.wording import quoted


@dataclass
class Draft:
    """Files and a first reading of them. `saved` holds the files of the evaluation `id`, if one is being changed.

    `result` is the id that the files were saved under, so that a second click or run does not save them again.
    """

    name: str
    sources: list[Source]
    roles: Roles = field(default_factory=Roles)
    id: str | None = None
    saved: Sequence[Upload] = ()
    problem: InputError | None = None
    result: str | None = None
    is_asking: bool = False
    _read: dict[int, Upload] = field(default_factory=dict)

    def upload(self, number: int, options: FileOptions | None = None) -> Upload:
        known = self._read.get(number) or (self.saved[number] if number < len(self.saved) else None)
        if known is None or options not in (None, known.options):
            known = self._read[number] = Upload.read(self.sources[number], options)
        return known

    def try_unasked(self) -> session.Place | None:
        """Saves the files if nothing is in doubt. Otherwise keeps the question, and the best guess so far."""
        if self.result is not None:
            return session.as_left(self.result)
        try:
            uploads = [self.upload(number) for number in range(len(self.sources))]
            if self.id is None:
                tables, self.roles = api.answers_first([upload.table for upload in uploads], self.roles)
                uploads.sort(key=lambda upload: tables.index(upload.table))
                self.sources, self._read = [upload.source for upload in uploads], dict(enumerate(uploads))
                if count := unused_count(uploads[0].table, self.roles):
                    self.roles = replace(self.roles, count=count)
                    raise AmbiguousError(f"Does {quoted(count)} say how many rows each line stands for? Check below.")
            return self._store(uploads, self.roles, lambda view: view)
        except InputError as error:
            self.problem, self.is_asking = error.with_traceback(None), True
            if len(self._read) + len(self.saved) >= len(self.sources):
                self.roles = best_guess([self.upload(number) for number in range(len(self.sources))], self.roles)
            return None

    def save(self, uploads: list[Upload], roles: Roles, edit: Callable[[View], View]) -> session.Place:
        """`roles` names every model, so a further file that has none is dropped. `edit` adapts the open view."""
        used = sorted({0, *(model.file for model in roles.models)})
        models = tuple(replace(model, file=used.index(model.file)) for model in roles.models)
        roles = replace(roles, models=models, truth_apart=all(model.file for model in models))
        return self._store([uploads[number] for number in used], roles, edit)

    def _store(self, uploads: list[Upload], roles: Roles, edit: Callable[[View], View]) -> session.Place:
        store, visitor = session.store(), identity.visitor()
        if self.result is None:
            dataset = assemble([upload.table for upload in uploads], roles)
            if self.id is None or self.moves_rows(uploads):
                title = ", ".join(upload.source.name for upload in uploads[roles.truth_apart :])
                self.result = store.save(visitor, title, uploads, dataset)
            else:
                store.change(visitor, self.id, self.saved, uploads, dataset)
                self.result = self.id
        if self.id not in (None, self.result):
            session.flash(
                "This is a new evaluation. The earlier one is in the Library, with its reviews and links.", "info"
            )
        return session.as_left(self.result, edit)

    def moves_rows(self, uploads: list[Upload]) -> bool:
        """Whether the rows would be other ones than were saved. A review holds on to its row's place."""

        def layout(upload: Upload) -> tuple[object, ...]:
            return upload.source, upload.options.sheet, upload.options.header, len(upload.table)

        return bool(self.saved) and layout(uploads[0]) != layout(self.saved[0])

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
