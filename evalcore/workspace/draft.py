"""Files on their way to becoming a saved evaluation. Upload, Change and `evalcore app FILE` all come here."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from evalcore.analysis.model import Analysis
from evalcore.data.roles import NONE, Roles
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError, ServerError
from evalcore.media.album import Album, is_picture
from evalcore.reading.assemble import assemble, line_up
from evalcore.reading.experiment.stacking import arranged
from evalcore.reading.formats.archives import holds_pictures, is_part, is_table_log
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.guessing.guess import best_reading
from evalcore.reading.guessing.proposals import Hints
from evalcore.reading.questions import with_every_doubt
from evalcore.util.messages import message
from evalcore.view.view import View
from evalcore.workspace import incoming, isolated, memory
from evalcore.workspace.access import Visitor
from evalcore.workspace.ingest import file_options_in, in_order_of_roles, load
from evalcore.workspace.stopping import limited
from evalcore.workspace.store import Store
from evalcore.workspace.upload import Upload


@dataclass
class Draft:
    """Files and a first reading of them. `saved` holds the files of the evaluation `id`, if one is being changed.

    `problem` is what stopped the last try, and `unreadable` the file that it lies in, if any. `result` is the id that
    the files were saved under, so that a second click does not save them again. Files go to a worker process,
    unless they `are_trusted`: those that the command line opens on its user's own computer.
    """

    name: str
    sources: list[Source]
    roles: Roles = field(default_factory=Roles)
    id: str | None = None
    saved: Sequence[Upload] = ()
    problem: InputError | None = None
    unreadable: int | None = None
    is_asking: bool = False
    result: str | None = None
    album: Upload | None = None
    are_trusted: bool = False
    _read: dict[int, Upload] = field(default_factory=dict)
    _refusals: dict[tuple[int, FileOptions], InputError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._saved_roles = self.roles
        self._before = self.saved
        self._saving = threading.Lock()  # after a reload, the closed page may still be at it
        if self.saved and self.saved[-1].is_album:
            self.album, self.saved = self.saved[-1], self.saved[:-1]
            self.sources = [source for source in self.sources if source is not self.album.source]
        old, new = self.sources[: len(self.saved)], self.sources[len(self.saved) :]
        tables, self._pictures = _without_pictures(new, has_table=bool(self.saved))
        self.sources = [*old, *_with_parts_bundled(tables)]

    def upload(self, number: int, options: FileOptions | None = None) -> Upload:
        """The source with this number as a table. It is read again only under other options."""
        upload = self._read.get(number)
        if upload is None and number < len(self.saved):
            upload = self.saved[number]
        if upload is None or options not in (None, upload.options):
            upload = self._read[number] = self._read_once(number, options or FileOptions())
        return upload

    @property
    def size(self) -> int:
        """The memory that its tables claim."""
        return sum(memory.needed_by(upload.table) for upload in {*self._read.values(), *self.saved})

    def _read_once(self, number: int, options: FileOptions) -> Upload:
        """The form asks at every click, and a file that was refused may have taken minutes."""
        if (refusal := self._refusals.get((number, options))) is not None:
            raise refusal.bare()
        self._read.pop(number, None)  # which frees its memory
        try:
            if self.are_trusted:
                return Upload.read(self.sources[number], options)
            return isolated.read_upload(self.sources[number], options, beside=self.size)
        except ServerError:  # the next try may work
            raise
        except InputError as error:
            self._refusals[number, options] = error.bare()
            raise

    def _assembled(self, uploads: list[Upload], roles: Roles) -> Dataset:
        album = self._album()
        with limited():
            return assemble([upload.table for upload in uploads], roles, album=album)

    def _album(self) -> Album | None:
        if self._pictures is not None:
            self.album, self._pictures = Upload.of_pictures(self._pictures), None
        return None if self.album is None else Album.of_zip(self.album.source.open)

    def moves_rows(self, uploads: list[Upload], roles: Roles) -> bool:
        """Whether the rows would be other ones than were saved. A review holds on to its row's place."""

        def arrangement(roles: Roles) -> tuple[int, str | None]:
            return roles.stacked, None if roles.model_by == NONE else roles.model_by

        def layout(upload: Upload) -> tuple[object, ...]:
            return upload.source, upload.options.sheet, upload.options.header, upload.options.matrix, len(upload.table)

        if not self.saved:
            return False
        if arrangement(self._saved_roles) != arrangement(roles):
            return True
        files_with_the_rows = range(max(roles.stacked, 1))
        return any(layout(uploads[number]) != layout(self.saved[number]) for number in files_with_the_rows)

    @property
    def has_question(self) -> bool:
        return isinstance(self.problem, AmbiguousError)

    def choices(self, option: str) -> Sequence[str]:
        return (self.problem and self.problem.question.choices(option)) or ()

    def asks(self, *options: str) -> bool:
        return self.problem is not None and any(self.problem.question.choices(name) is not None for name in options)

    def save_unasked(self, store: Store, visitor: Visitor) -> str | None:
        """Saves the files if nothing is in doubt. Otherwise keeps the question, and the best guess so far.

        A fault of the server is raised and not kept, so the next call tries again.
        """
        with self._saving:
            return self._save_unasked(store, visitor)

    def _save_unasked(self, store: Store, visitor: Visitor) -> str | None:
        if self.result is not None or self.is_asking:
            return self.result
        uploads: list[Upload] = []
        if not self.sources:
            raise InputError(message("Add the table of predictions too, with a column that names each row's picture."))
        try:
            for number in range(len(self.sources)):
                uploads.append(self.upload(number))
            if self.id is None:
                tables, self.roles = in_order_of_roles([upload.table for upload in uploads], self.roles, Hints())
                uploads.sort(key=lambda upload: tables.index(upload.table))
                self.sources, self._read = [upload.source for upload in uploads], dict(enumerate(uploads))
            return self._store(store, visitor, uploads, self._assembled(uploads, self.roles))
        except ServerError:
            raise
        except InputError as error:
            self.problem, self.is_asking = error.bare(), True
            if len(uploads) < len(self.sources):
                self.unreadable = len(uploads)
            else:
                self.problem, roles = with_every_doubt(error, self.roles, partial(self._assembled, uploads))
                self.roles = best_guess(uploads, roles)
            return None

    def save(self, store: Store, visitor: Visitor, uploads: list[Upload], roles: Roles) -> str:
        """`roles` names every model, so a further file that has none is dropped."""
        used = sorted({0, *(model.file for model in roles.models)})
        models = tuple(replace(model, file=used.index(model.file)) for model in roles.models)
        roles = replace(roles, models=models, truth_apart=all(model.file for model in models))
        extra_stacked = max(roles.stacked - 1, 0)  # the roles number stacked files as one, the first
        uploads = [*uploads[: extra_stacked + 1], *(uploads[number + extra_stacked] for number in used[1:])]
        if self.result is not None:
            return self.result
        dataset = self._assembled(uploads, roles)
        if self.id is not None:
            dataset = _remembering_answers(dataset, store.open(visitor, self.id).dataset)
        return self._store(store, visitor, uploads, dataset)

    def save_with(self, store: Store, visitor: Visitor, options: Mapping[str, Any]) -> tuple[str, View]:
        """Under the command line's options. A file of answers is the first source."""
        uploads, analysis = self.read_with(options)
        return self._store(store, visitor, uploads, analysis.dataset), analysis.view

    def read_with(self, options: Mapping[str, Any], known: Roles | None = None) -> tuple[list[Upload], Analysis]:
        """Reads the files under the command line's options, and with the roles `known` from a project's last run.

        A file of answers is the first source, and a file to tune on the last.
        """
        uploads = [self.upload(number, file_options_in(options)) for number in range(len(self.sources))]
        tables = [upload.table for upload in uploads]
        options = {**options}
        has_truth_file = bool(options.get("truth_file"))
        options["truth_file"] = tables[0] if has_truth_file else None
        if options.get("tune_on"):
            options["tune_on"] = tables.pop()
        options["images"] = self._album()
        analysis = load(tables[1:] if has_truth_file else tables, known=known, **options)
        # The file that gave the dataset its rows comes first.
        uploads.sort(key=lambda upload: upload.table.columns[0] is not analysis.dataset.table.columns[0])
        return uploads, analysis

    def with_album(self, uploads: list[Upload]) -> list[Upload]:
        """The files to save: the tables, and then the archive of pictures if there is one."""
        return uploads if self.album is None else [*uploads, self.album]

    def _store(self, store: Store, visitor: Visitor, uploads: list[Upload], dataset: Dataset) -> str:
        if self.id is None or self.moves_rows(uploads, dataset.roles):
            model_files = uploads[1:] if dataset.roles.truth_apart else uploads
            title = ", ".join(upload.source.name for upload in model_files)
            self.result = store.save(visitor, title, self.with_album(uploads), dataset)
        else:
            store.change(visitor, self.id, self._before, self.with_album(uploads), dataset)
            self.result = self.id
        return self.result


def _remembering_answers(dataset: Dataset, before: Dataset) -> Dataset:
    """A column that loses its role still holds answers, which a link must not share unasked."""
    answers = {*before.roles.former_answers, *before.used} - {before.roles.weight, before.roles.count}
    former = tuple(name for name in dataset.other_columns if name in answers)
    return replace(dataset, roles=replace(dataset.roles, former_answers=former))


def _without_pictures(sources: list[Source], has_table: bool) -> tuple[list[Source], Source | None]:
    """The tables, also from among the pictures in an archive, and the pictures as one archive."""
    loose = [source for source in sources if is_picture(source.name)]
    others = [source for source in sources if not is_picture(source.name)]
    archives = list(filter(holds_pictures, others))
    if len(archives) > 1 or (archives and loose):
        raise InputError(
            message("The pictures lie in several places. Put them all in one zip archive, or in one folder.")
        )
    tables = [source for source in others if source not in archives]
    if archives:
        if not tables and not has_table:
            tables = isolated.tables_among_pictures(archives[0])
        return tables, archives[0]
    if loose:
        return tables, incoming.bundle("pictures", loose)
    return tables, None


def _with_parts_bundled(sources: list[Source]) -> list[Source]:
    """The part files that Spark writes for one table become one source."""
    parts = [source for source in sources if is_part(source.name) or is_table_log(source.name)]
    if len(parts) <= 1:
        return sources
    others = [source for source in sources if source not in parts and source.name != "_SUCCESS"]
    return [*others, incoming.bundle(f"{len(parts)} parts", parts)]


@limited()
def best_guess(uploads: list[Upload], roles: Roles) -> Roles:
    """As much of a reading as can be guessed. If the truth is in doubt, its best candidate is taken."""
    with suppress(InputError):
        files = line_up(arranged([upload.table for upload in uploads], roles), roles.id)
        try:
            return best_reading(files, roles, Hints())
        except AmbiguousError as error:
            roles = replace(roles, truth=tuple(error.question.options.get("truth", roles.truth)[:1]))
        roles = best_reading(files, roles, Hints())
    return roles
