"""Everything that reads or changes saved data. `_permit` is the one place that decides who may."""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from evalcore import settings
from evalcore.analysis.errors.reviews import Review
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import readers
from evalcore.data.roles import Roles
from evalcore.dataset import Dataset
from evalcore.errors import InputError, WithheldError
from evalcore.media.pictures import Pictures, Shelf
from evalcore.reading.assemble import assemble
from evalcore.util.messages import message
from evalcore.util.wording import file_size
from evalcore.view.view import View
from evalcore.workspace import briefs, reviews
from evalcore.workspace.access import Access, DeniedError, Link, SignInError, Visitor
from evalcore.workspace.cache import Cache, Loaded
from evalcore.workspace.database import Database, StorageError, from_field, storage_errors, to_field
from evalcore.workspace.disclosures import Disclosure, disclosure_of, judge_new_runs
from evalcore.workspace.files import Files
from evalcore.workspace.upload import ALBUM, Upload

LONGEST_TITLE = 200
_THUMBNAIL_BYTES = 10_000  # the room that is counted for each picture's thumbnail
_SHORT_PATIENCE_SECONDS = 0.05  # for a write that is only a convenience, and so must not hold up a page
_MOST_ROWS_LISTED = 2**62  # counts may add up to more than SQLite's 64-bit integers hold
PRIVATE = message("This evaluation is private, or no longer exists. Ask its owner for a share link.")
_CHANGED_MEANWHILE = message("This evaluation's files were changed in another tab. Reload the page, and try again.")
_DEAD_LINK = message("This link has expired, was revoked or is incomplete. Ask its owner for a new one.")


_LINK_FIELDS = "token, evaluation, links.roles, terms, links.created, is_revoked, links.file_ids"
_UNJUDGED_LINKS = "SELECT token FROM project_links WHERE NOT is_revoked EXCEPT SELECT token FROM disclosures"
_USERS_OF_FILES = """SELECT evaluations.id FROM evaluations, json_each(file_ids)
    WHERE value IN (SELECT value FROM json_each(?))"""
_UNUSED_FILES = """SELECT id FROM files
    EXCEPT SELECT value FROM evaluations, json_each(file_ids)
    EXCEPT SELECT value FROM links, json_each(file_ids) WHERE NOT is_revoked"""


@dataclass(frozen=True)
class Entry:
    """One evaluation in the Library. `size` is in rows."""

    id: str
    title: str
    task: str
    size: int
    created: float
    bytes: int
    headline: str | None


@dataclass(frozen=True)
class _Permit:
    """What a visitor was let in to: an evaluation's files and roles. `link` is None for the owner."""

    id: str
    title: str
    roles: str
    file_ids: tuple[str, ...]
    link: Link | None


class Store:
    def __init__(self, folder: Path) -> None:
        self.database, self._files, self._cache = Database(folder), Files(folder / "files"), Cache()
        if self.database.is_new and self._files.ids():
            raise StorageError(
                message(
                    "The data folder {folder} holds saved uploads, but its evalcore.sqlite is missing or empty. "
                    "Nothing was deleted. Restore that file from a backup, or set EVALCORE_DATA to another folder.",
                    folder=folder,
                )
            )
        self.database.migrate()
        with self.database.reading() as db:
            if db.execute("SELECT 1 FROM files").fetchone() and not self._files.ids():
                raise StorageError(
                    message(
                        "The data folder {folder} lists saved uploads, but its files folder holds none of them. "
                        "Restore that folder from a backup, or set EVALCORE_DATA to another folder.",
                        folder=folder,
                    )
                )
        self.sweep()
        self._judge_older_links()

    def _judge_older_links(self) -> None:
        """A project's link from an earlier format has shown its latest run, which the next must be held against."""
        with self.database.reading() as db:
            tokens = [row[0] for row in db.execute(_UNJUDGED_LINKS)]
            disclosures = [disclosure_of(db, token, oldest_kept()) for token in tokens]
        for disclosure in disclosures:
            if disclosure is not None and not disclosure.link.is_expired:
                self._judge(replace(disclosure, runs=disclosure.runs[-1:]))

    def _judge(self, disclosure: Disclosure) -> None:
        judge_new_runs(self.database, disclosure, lambda run: self._loaded(_run_permit(run, disclosure.link)).dataset)

    def _permit(self, db: sqlite3.Connection, visitor: Visitor, id: str | None, token: str | None = None) -> _Permit:
        """Lets in the owner by `id`, or a reader by the `token` of an evaluation's or a project's link."""
        if token is None:
            query = "SELECT * FROM evaluations WHERE id = ? AND owner IN (?, ?) AND created > ?"
            row = db.execute(query, (id, *visitor.owners, oldest_kept())).fetchone()
            if row is None or not visitor.may_upload:
                raise DeniedError(PRIVATE)
            return _Permit(row["id"], row["title"], row["roles"], _file_ids(row), None)
        query = f"""SELECT {_LINK_FIELDS} FROM links JOIN evaluations ON id = evaluation
            WHERE token = ? AND evaluations.created > ?"""
        row = db.execute(query, (token, oldest_kept())).fetchone()
        if row is not None:
            link = link_of(row)
            _check_link(link, visitor)
            return _Permit(row["evaluation"], link.title, row["roles"], _file_ids(row), link)
        disclosure = _disclosure(db, visitor, token)
        return _run_permit(disclosure.shown, disclosure.opened)

    def _permitted(self, visitor: Visitor, id: str | None, token: str | None) -> _Permit:
        """`_permit`, once a project's link has caught up with its runs."""
        if token is not None:
            self.disclosure(visitor, token)
        with self.database.reading() as db:
            return self._permit(db, visitor, id, token)

    def disclosure(self, visitor: Visitor, token: str) -> Disclosure | None:
        """What a project's link shows. None for any other token."""
        with self.database.reading() as db:
            if not db.execute("SELECT 1 FROM project_links WHERE token = ?", (token,)).fetchone():
                return None
            disclosure = _disclosure(db, visitor, token)
        self._judge(disclosure)
        with self.database.reading() as db:
            return _disclosure(db, visitor, token)

    def check(self, visitor: Visitor, id: str | None, token: str | None = None) -> None:
        """Raises DeniedError once the visitor may no longer see it."""
        with self.database.reading() as db, suppress(WithheldError):
            self._permit(db, visitor, id, token)

    def note_address(self, address: str) -> None:
        """Where the app was last started, so that a push to the data folder can say where its run is."""
        with suppress(StorageError), self.database.writing() as db:
            db.execute("INSERT OR REPLACE INTO secrets VALUES ('address', ?)", (address,))

    @property
    def noted_address(self) -> str:
        with self.database.reading() as db:
            row = db.execute("SELECT value FROM secrets WHERE name = 'address'").fetchone()
        return str(row[0]) if row else ""

    def open(self, visitor: Visitor, id: str | None, token: str | None = None) -> Access:
        """By id for the owner, or by a link's token for anyone."""
        permit, loaded = self._load(visitor, id, token)
        return Access(permit.id, permit.title, loaded.dataset, permit.link)

    def open_disclosed(self, disclosure: Disclosure) -> Access:
        """The very run and reading that `disclosure` gave, whatever has been pushed since."""
        permit = _run_permit(disclosure.shown, disclosure.opened)
        return Access(permit.id, permit.title, self._loaded(permit).dataset, permit.link)

    def uploads(self, visitor: Visitor, id: str) -> list[Upload]:
        """The tables, and then the archive of pictures if there is one."""
        permit, loaded = self._load(visitor, id, None)
        return [
            self._files.upload(*file, table) for file, table in zip(self._stored(permit), loaded.tables, strict=True)
        ]

    def _stored(self, permit: _Permit) -> list[tuple[str, str]]:
        """The id and the details of each of the permit's files."""
        with self.database.reading() as db:
            details = dict(db.execute("SELECT id, details FROM files WHERE evaluation = ?", (permit.id,)).fetchall())
        if not details.keys() >= set(permit.file_ids):
            raise InputError(_CHANGED_MEANWHILE)
        return [(file_id, details[file_id]) for file_id in permit.file_ids]

    def _load(self, visitor: Visitor, id: str | None, token: str | None) -> tuple[_Permit, Loaded]:
        permit = self._permitted(visitor, id, token)
        return permit, self._loaded(permit)

    def _loaded(self, permit: _Permit) -> Loaded:
        def load() -> Loaded:
            with storage_errors():
                tables = [self._files.table(*file) for file in self._stored(permit)]
                has_album = tables[-1].name == ALBUM
                album = self._files.album(permit.file_ids[-1]) if has_album else None
            roles = Roles.from_dict(json.loads(permit.roles))
            dataset = assemble(tables[:-1] if has_album else tables, roles, album=album, asks=False)
            if dataset.pictures is not None:
                dataset.pictures.keep_on(Shelf(self._files.shelf(permit.file_ids[-1])))
            return Loaded(tables, dataset)

        return self._cache.get((permit.id, permit.file_ids, permit.roles), load)

    @contextmanager
    def _changing(
        self, visitor: Visitor, id: str, *, may_use_reserve: bool = False
    ) -> Iterator[tuple[sqlite3.Connection, _Permit]]:
        with self.database.writing(may_use_reserve=may_use_reserve) as db:
            yield db, self._permit(db, visitor, id)

    def save(
        self,
        visitor: Visitor,
        title: str,
        uploads: Sequence[Upload],
        dataset: Dataset,
        also: Callable[[sqlite3.Connection, str], None] = lambda db, id: None,
    ) -> str:
        """A new evaluation. Returns its id, with which `also` is called in the same transaction."""
        if not visitor.may_upload:
            raise SignInError(message("Sign in with an allowed address to upload."))
        id = secrets.token_urlsafe(16)
        with self._swept_after(), self.database.writing() as db:
            db.execute(
                "INSERT INTO evaluations VALUES (?, ?, ?, '', '', 0, ?, '{}', '[]', NULL)",
                (id, visitor.owner, title[:LONGEST_TITLE], time.time()),
            )
            also(db, id)
            self._fill(db, visitor, id, [replace(upload, file_id=None) for upload in uploads], dataset)
        return id

    def change(
        self, visitor: Visitor, id: str, before: Sequence[Upload], uploads: Sequence[Upload], dataset: Dataset
    ) -> None:
        """New roles or files for an evaluation whose files were `before`. Its links keep what they were made with."""
        with self._swept_after(), self._changing(visitor, id) as (db, permit):
            if permit.file_ids != tuple(upload.file_id for upload in before):
                raise InputError(_CHANGED_MEANWHILE)
            self._fill(db, visitor, id, uploads, dataset)

    def _fill(
        self, db: sqlite3.Connection, visitor: Visitor, id: str, uploads: Sequence[Upload], dataset: Dataset
    ) -> None:
        """Gives an evaluation its files and roles. Uploads that are not saved yet are written."""
        file_ids = tuple(upload.file_id or self._add_file(db, visitor, id, upload) for upload in uploads)
        roles, rows = json.dumps(dataset.roles.to_dict()), Analysis(dataset, View()).rows
        db.execute(
            "UPDATE evaluations SET roles = ?, task = ?, rows = ?, file_ids = ?, headline = NULL WHERE id = ?",
            (roles, rows.reported_task(), min(rows.size, _MOST_ROWS_LISTED), json.dumps(file_ids), id),
        )
        if dataset.pictures is not None:
            self._keep_pictures(db, visitor, file_ids[-1], dataset.pictures, uploads[-1])
        origins = (
            self._files.origin(file_id, upload.details) for file_id, upload in zip(file_ids, uploads, strict=True)
        )
        files = tuple(replace(table, origin=origin) for table, origin in zip(dataset.files, origins, strict=False))
        dataset = replace(dataset, files=files)
        self._cache.get((id, file_ids, roles), lambda: Loaded([upload.table for upload in uploads], dataset))

    def _keep_pictures(
        self, db: sqlite3.Connection, visitor: Visitor, file_id: str, pictures: Pictures, upload: Upload
    ) -> None:
        """Thumbnails are made later, so their room is counted now."""
        shelf = self._files.shelf(file_id)
        if not shelf.exists():
            room = min(upload.source.size, _THUMBNAIL_BYTES * len(pictures.album.names))
            _check_quotas(db, visitor, room)
            db.execute("UPDATE files SET bytes = bytes + ? WHERE id = ?", (room, file_id))
            shelf.touch()
        pictures.keep_on(Shelf(shelf))
        if upload.is_album and not pictures.key:  # the copy in memory can then go
            pictures.album = self._files.album(file_id)

    def _add_file(self, db: sqlite3.Connection, visitor: Visitor, id: str, upload: Upload) -> str:
        _check_quotas(db, visitor, upload.source.size)
        file_id = secrets.token_hex(16)
        size = self._files.write(file_id, upload)
        _check_quotas(db, visitor, size)
        db.execute(
            "INSERT INTO files SELECT ?, ?, COALESCE(MAX(position) + 1, 0), ?, ? FROM files WHERE evaluation = ?",
            (file_id, id, size, upload.details, id),
        )
        return file_id

    @contextmanager
    def _swept_after(self) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(StorageError):
                self.sweep()

    def sweep(self) -> None:
        """Removes what retention has ended, files that nothing uses, and what a failed save or deletion left."""
        with self.database.writing(may_use_reserve=True) as db:
            self._files.settle({row[0] for row in db.execute("SELECT id FROM files")})
            half_deleted = db.execute(_USERS_OF_FILES, (json.dumps(list(self._files.ids("deleted"))),)).fetchall()
            ended = db.execute("SELECT id FROM evaluations WHERE created <= ?", (oldest_kept(),)).fetchall()
            self._remove(db, {row[0] for row in (*half_deleted, *ended)})
            unused = [row[0] for row in db.execute(_UNUSED_FILES)]
            self._files.remove(unused)
            db.executemany("DELETE FROM files WHERE id = ?", [(file_id,) for file_id in unused])
            remaining = {row[0] for row in db.execute("SELECT id FROM evaluations")}
            gone = self._files.ids("deleted") - {row[0] for row in db.execute("SELECT id FROM files")}
        with storage_errors():
            self._files.forget(gone)
        self.database.drop_old_copies()
        self._cache.drop(lambda key: key[0] not in remaining)
        self._cache.drop_idle()

    def _remove(self, db: sqlite3.Connection, ids: Collection[str]) -> None:
        """The files go first, which makes room on a full disk. After a crash, the next sweep does the rest."""
        self._cache.drop(lambda key: key[0] in ids)  # Windows cannot delete an archive that is open
        query = "SELECT id FROM files WHERE evaluation = ?"
        self._files.remove([row[0] for id in ids for row in db.execute(query, (id,))])
        db.executemany("DELETE FROM evaluations WHERE id = ?", [(id,) for id in ids])

    def library(self, visitor: Visitor) -> list[Entry]:
        """The evaluations that are no project's runs."""
        with self.database.reading() as db:
            rows = db.execute(
                """SELECT evaluations.id, title, task, rows, created, SUM(bytes), headline FROM evaluations
                JOIN files ON evaluation = evaluations.id WHERE owner IN (?, ?) AND created > ?
                AND evaluations.id NOT IN (SELECT evaluation FROM runs)
                GROUP BY evaluations.id ORDER BY created DESC""",
                (*visitor.owners, oldest_kept()),
            )
            return list(map(_entry_of, rows)) if visitor.may_upload else []

    def remember_view(self, visitor: Visitor, id: str, view: View) -> None:
        """A convenience, so it neither waits for someone's upload to be written nor fails on a full disk."""
        with suppress(StorageError), self.database.writing(patience=_SHORT_PATIENCE_SECONDS) as db:
            self._permit(db, visitor, id)
            statement = "UPDATE evaluations SET view = ?1, headline = NULL WHERE id = ?2 AND view != ?1"
            db.execute(statement, (json.dumps(view.to_query()), id))

    def remember_headline(self, visitor: Visitor, id: str, headline: str) -> None:
        with suppress(StorageError), self.database.writing(patience=_SHORT_PATIENCE_SECONDS) as db:
            self._permit(db, visitor, id)
            db.execute("UPDATE evaluations SET headline = ? WHERE id = ?", (to_field(headline), id))

    def last_view(self, visitor: Visitor, id: str) -> View:
        with self.database.reading() as db:
            self._permit(db, visitor, id)
            row = db.execute("SELECT view FROM evaluations WHERE id = ?", (id,)).fetchone()
            return View.from_query(json.loads(row["view"]))

    def rename(self, visitor: Visitor, id: str, title: str) -> None:
        with self._changing(visitor, id) as (db, _):
            db.execute("UPDATE evaluations SET title = ? WHERE id = ?", (title[:LONGEST_TITLE], id))

    def delete(self, visitor: Visitor, *ids: str) -> None:
        with self._swept_after(), self.database.writing(may_use_reserve=True) as db:
            self._remove(db, {self._permit(db, visitor, id).id for id in ids})

    def hand_over(self, giver: Visitor, taker: Visitor) -> None:
        """Moves all of one visitor's evaluations, projects and tokens to another."""
        if taker.may_upload:
            with self.database.writing() as db:
                for table in ("evaluations", "projects", "tokens"):
                    db.execute(f"UPDATE {table} SET owner = ? WHERE owner = ?", (taker.owner, giver.owner))

    def share(self, visitor: Visitor, id: str, link: Link) -> Link:
        """The link keeps today's files and roles, whatever the owner changes later."""
        as_loaded, loaded = self._load(visitor, id, None)
        dataset = loaded.dataset
        audience = readers(dataset, link.view, with_rows=link.with_rows, columns=link.columns)
        audience.check()
        link = replace(link, columns=audience.terms.columns, token=secrets.token_urlsafe(24), created=time.time())
        brief = briefs.written(dataset, link)
        with self._changing(visitor, id) as (db, permit):
            if (permit.roles, permit.file_ids) != (as_loaded.roles, as_loaded.file_ids):
                raise InputError(
                    message("This evaluation was changed while its link was being made. Look it over, and try again.")
                )
            _check_quotas(db, visitor, len(brief))
            values = (link.token, id, permit.roles, link.terms, link.created, json.dumps(permit.file_ids))
            db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?)", (*values, brief, briefs.EDITION))
        return link

    def brief(self, visitor: Visitor, token: str) -> bytes:
        """The link's page, gzipped. It is written once for each version of evalcore, so that no reader waits."""
        with self.database.reading() as db:
            self._permit(db, visitor, None, token)
            query = "SELECT brief FROM links WHERE token = ? AND brief_version = ?"
            if stored := db.execute(query, (token, briefs.EDITION)).fetchone():
                return briefs.page(stored[0])
        opened = self.open(visitor, None, token)
        assert opened.link is not None
        brief = briefs.written(opened.dataset, opened.link)
        with suppress(StorageError), self.database.writing(patience=_SHORT_PATIENCE_SECONDS) as db:
            query = "UPDATE links SET brief = ?, brief_version = ? WHERE token = ? AND NOT is_revoked"
            db.execute(query, (brief, briefs.EDITION, token))
        return briefs.page(brief)

    def links(self, visitor: Visitor, id: str) -> list[Link]:
        with self.database.reading() as db:
            self._permit(db, visitor, id)
            query = f"SELECT {_LINK_FIELDS} FROM links WHERE evaluation = ? ORDER BY created DESC"
            return list(map(link_of, db.execute(query, (id,))))

    def revoke(self, visitor: Visitor, id: str, token: str) -> None:
        with self._swept_after(), self._changing(visitor, id, may_use_reserve=True) as (db, _):
            db.execute("UPDATE links SET is_revoked = 1, brief = NULL WHERE evaluation = ? AND token = ?", (id, token))

    def reviews(self, visitor: Visitor, id: str) -> dict[int, Review]:
        with self.database.reading() as db:
            self._permit(db, visitor, id)
            return reviews.read(db, id)

    def causes(self, visitor: Visitor, id: str) -> list[str]:
        with self.database.reading() as db:
            self._permit(db, visitor, id)
            return reviews.causes(db, id)

    def review(self, visitor: Visitor, id: str, places: Sequence[int], changes: Mapping[str, str | None]) -> None:
        with self._changing(visitor, id) as (db, _):
            reviews.write(db, id, places, changes)

    def cookie_secret(self) -> str:
        """Signs the sign-in cookie. It is kept, so that a restart signs nobody out."""
        with self.database.writing() as db:
            db.execute("INSERT OR IGNORE INTO secrets VALUES ('cookie', ?)", (secrets.token_hex(32),))
            return str(db.execute("SELECT value FROM secrets WHERE name = 'cookie'").fetchone()[0])


def _check_link(link: Link, visitor: Visitor) -> None:
    if link.is_revoked or link.is_expired:
        raise DeniedError(_DEAD_LINK)
    if link.needs_sign_in and not (visitor.is_signed_in and visitor.may_upload):
        raise SignInError(message("This link is only for people who sign in with an allowed address."))


def _disclosure(db: sqlite3.Connection, visitor: Visitor, token: str) -> Disclosure:
    disclosure = disclosure_of(db, token, oldest_kept())
    if disclosure is None or not disclosure.runs:
        raise DeniedError(_DEAD_LINK)
    _check_link(disclosure.link, visitor)
    return disclosure


def _run_permit(run: sqlite3.Row, link: Link) -> _Permit:
    return _Permit(run["id"], link.title, run["roles"], _file_ids(run), link)


def _entry_of(row: sqlite3.Row) -> Entry:
    entry = Entry(*row)
    return replace(entry, headline=entry.headline and from_field(entry.headline))


def _file_ids(row: sqlite3.Row) -> tuple[str, ...]:
    return tuple(json.loads(row["file_ids"]))


def link_of(row: sqlite3.Row) -> Link:
    return Link.from_terms(row["terms"], row["token"], row["created"], bool(row["is_revoked"]))


def oldest_kept() -> float:
    """The time of creation at or before which an evaluation has expired. 0 if none ever does."""
    retention = settings.RETENTION_SECONDS.value
    return time.time() - retention if retention else 0


def _check_quotas(db: sqlite3.Connection, visitor: Visitor, size: int) -> None:
    """Raises unless there is room for `size` more bytes. A quota of 0 is no limit."""
    query = """SELECT TOTAL(bytes * (owner = ?)), TOTAL(bytes) FROM evaluations JOIN (
        SELECT evaluation, bytes FROM files UNION ALL SELECT evaluation, length(brief) FROM links) ON evaluation = id"""
    visitors_bytes, total_bytes = db.execute(query, (visitor.owner,)).fetchone()
    quota = settings.OWNER_QUOTA_BYTES.value
    if 0 < quota < visitors_bytes + size:
        raise InputError(
            message(
                "This would take you over your {quota} of storage. Delete something in the Library.",
                quota=file_size(quota),
            )
        )
    if 0 < settings.TOTAL_QUOTA_BYTES.value < total_bytes + size:
        raise InputError(
            message("The server's storage is full. Delete something in the Library, or tell whoever runs it.")
        )


_store_at = cache(Store)


def the_store() -> Store:
    """The one in the data folder."""
    return _store_at(settings.data_folder())
