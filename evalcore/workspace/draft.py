"""Files on their way to becoming a saved evaluation. Upload, Change and `evalcore app FILE` all come here."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore.analysis.model import Analysis
from evalcore.data.roles import NONE, Roles
from evalcore.data.view import View
from evalcore.dataset import Dataset
from evalcore.errors import AmbiguousError, InputError, Question, ServerError
from evalcore.media.album import Album, is_picture
from evalcore.reading.assemble import assemble, line_up
from evalcore.reading.experiment.stacking import arranged
from evalcore.reading.formats.archives import holds_pictures, is_part
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.reading.guessing.guess import Hints, best_reading, truth_of
from evalcore.util import progress
from evalcore.workspace import incoming, isolated, memory
from evalcore.workspace.access import Visitor
from evalcore.workspace.ingest import file_options_in, in_order_of_roles, load
from evalcore.workspace.store import Store
from evalcore.workspace.upload import Upload

_SUGGESTED = ("weight", "count", "extract", "unanswered", "split", "unit", "model_by")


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
        new, self._pictures = _without_pictures(self.sources[len(self.saved) :], bool(self.saved))
        self.sources = [*self.sources[: len(self.saved)], *new]
        if len(parts := [source for source in new if is_part(source.name)]) > 1:
            rest = [source for source in new if source not in parts and source.name != "_SUCCESS"]
            self.sources = [*self.sources[: len(self.saved)], *rest, incoming.bundle(f"{len(parts)} parts", parts)]

    def upload(self, number: int, options: FileOptions | None = None) -> Upload:
        known = self._read.get(number) or (self.saved[number] if number < len(self.saved) else None)
        if known is None or options not in (None, known.options):
            known = self._read[number] = self._read_once(number, options or FileOptions())
        return known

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
        return assemble([upload.table for upload in uploads], roles, album=self._album())

    def _album(self) -> Album | None:
        if self._pictures is not None:
            self.album, self._pictures = Upload.of_pictures(self._pictures), None
        return None if self.album is None else Album.of_zip(self.album.source.open)

    def moves_rows(self, uploads: list[Upload], roles: Roles) -> bool:
        """Whether the rows would be other ones than were saved. A review holds on to its row's place."""

        def layout(upload: Upload) -> tuple[object, ...]:
            return upload.source, upload.options.sheet, upload.options.header, upload.options.matrix, len(upload.table)

        if not self.saved:
            return False
        were, are = (
            (one.stacked, None if one.model_by == NONE else one.model_by) for one in (self._saved_roles, roles)
        )
        first = range(max(roles.stacked, 1))
        return were != are or any(layout(uploads[number]) != layout(self.saved[number]) for number in first)

    @property
    def has_question(self) -> bool:
        return isinstance(self.problem, AmbiguousError)

    def choices(self, option: str) -> Sequence[str]:
        return self.problem.question.options.get(option, ()) if self.problem else ()

    def asks(self, *options: str) -> bool:
        return self.problem is not None and not self.problem.question.options.keys().isdisjoint(options)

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
            raise InputError("Add the table of predictions too, with a column that names each row's picture.")
        try:
            for number in range(len(self.sources)):
                uploads.append(self.upload(number))
            if self.id is None:
                tables, self.roles = in_order_of_roles([upload.table for upload in uploads], self.roles, Hints())
                uploads.sort(key=lambda upload: tables.index(upload.table))
                self.sources, self._read = [upload.source for upload in uploads], dict(enumerate(uploads))
            progress.report(0.9, "Checking the rows")
            return self._store(store, visitor, uploads, self._assembled(uploads, self.roles))
        except ServerError:
            raise
        except InputError as error:
            self.problem, self.is_asking = error.bare(), True
            if len(uploads) < len(self.sources):
                self.unreadable = len(uploads)
            else:
                self.roles = _with_suggestions(best_guess(uploads, self.roles), error.question)
            return None

    def save(self, store: Store, visitor: Visitor, uploads: list[Upload], roles: Roles) -> str:
        """`roles` names every model, so a further file that has none is dropped."""
        used = sorted({0, *(model.file for model in roles.models)})
        models = tuple(replace(model, file=used.index(model.file)) for model in roles.models)
        roles = replace(roles, models=models, truth_apart=all(model.file for model in models))
        more = max(roles.stacked - 1, 0)
        uploads = [*uploads[: more + 1], *(uploads[number + more] for number in used[1:])]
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
        uploads = [self.upload(number, file_options_in(options)) for number in range(len(self.sources))]
        tables, is_apart = [upload.table for upload in uploads], bool(options.get("truth_file"))
        apart = {"truth_file": tables[0] if is_apart else None, "tune_on": options.get("tune_on") and tables.pop()}
        analysis = load(tables[is_apart:], known=known, **{**options, **apart, "images": self._album()})
        uploads.sort(key=lambda upload: upload.table.columns[0] is not analysis.dataset.table.columns[0])
        return uploads, analysis

    def _store(self, store: Store, visitor: Visitor, uploads: list[Upload], dataset: Dataset) -> str:
        kept = [*uploads, *filter(None, [self.album])]
        if self.id is None or self.moves_rows(uploads, dataset.roles):
            title = ", ".join(upload.source.name for upload in uploads[dataset.roles.truth_apart :])
            self.result = store.save(visitor, title, kept, dataset)
        else:
            store.change(visitor, self.id, self._before, kept, dataset)
            self.result = self.id
        return self.result


def _remembering_answers(dataset: Dataset, before: Dataset) -> Dataset:
    """A column that loses its role still holds answers, which a link must not share unasked."""
    answers = {*before.roles.former_answers, *before.used} - {before.roles.weight, before.roles.count}
    former = tuple(name for name in dataset.other_columns if name in answers)
    return replace(dataset, roles=replace(dataset.roles, former_answers=former))


def _without_pictures(sources: list[Source], has_table: bool) -> tuple[list[Source], Source | None]:
    """The tables, also from among the pictures in an archive, and the pictures as one archive."""
    loose, others = [s for s in sources if is_picture(s.name)], [s for s in sources if not is_picture(s.name)]
    archives = list(filter(holds_pictures, others))
    if len(archives) + bool(loose) > 1:
        raise InputError("The pictures lie in several places. Put them all in one zip archive, or in one folder.")
    tables = [source for source in others if source not in archives]
    if archives and not tables and not has_table:
        tables = isolated.tables_among_pictures(archives[0])
    return tables, archives[0] if archives else incoming.bundle("pictures", loose) if loose else None


def _with_suggestions(roles: Roles, question: Question) -> Roles:
    """The form starts on the answer that was tried and found to fit."""
    first: dict[str, Any] = {
        name: values[0] for name, values in question.options.items() if values and name in _SUGGESTED
    }
    pairs = [
        pair.rpartition("=")[::2] for pair in question.options.get("map", ()) if "score_of" not in question.options
    ]
    return replace(roles, **first, label_map=(*roles.label_map, *pairs))


def best_guess(uploads: list[Upload], roles: Roles) -> Roles:
    with suppress(InputError):
        files = line_up(arranged([upload.table for upload in uploads], roles), roles.id)
        with suppress(InputError):
            return best_reading(files, roles, Hints())
        roles = replace(roles, truth=tuple(column.name for column in next(truth_of(files, roles, Hints())).columns))
        roles = best_reading(files, roles, Hints())
    return roles
