"""The SQLite file that says what is saved. A data file exists only once a row here names it."""

import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from evalcore.errors import ServerError
from evalcore.util.languages import ENGLISH
from evalcore.util.messages import from_stored, message, to_stored
from evalcore.util.wording import sentences
from evalcore.workspace.migrations import MIGRATIONS

_PATIENCE_SECONDS = 120  # for another writer

_RESERVE_BYTES = 2**18  # set aside, so that SQLite has room for its journal when the disk is full
_OLDEST_SQLITE = (3, 26)
_DAYS_A_COPY_IS_KEPT = 30  # time to notice a bad upgrade and go back
_SECONDS_A_DAY = 86_400

_DAMAGED = message("The data folder's evalcore.sqlite is damaged. No upload was deleted. Restore it from a backup.")


class StorageError(ServerError):
    """The data folder cannot be read or written."""


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        problem = message(
            "The data folder could not be used ({cause}). Nothing already saved was changed.", cause=cause
        )
        raise StorageError(sentences(problem, _advice(error))) from error
    except sqlite3.DatabaseError as error:
        raise StorageError(_DAMAGED) from error


def _advice(error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only give detail
    if code == sqlite3.SQLITE_ERROR:
        return message(
            "SQLite {version} refused a statement. Please report this, with that version.",
            version=sqlite3.sqlite_version,
        )
    if code == sqlite3.SQLITE_BUSY:
        return message("Another program is writing to it. Try again when that has finished.")
    return message("Free some disk space, or check the folder's permissions.")


def to_field(text: str) -> str:
    """For a field of text. A message goes in as JSON, in every language."""
    stored = to_stored(text)
    return stored if isinstance(stored, str) else json.dumps(stored)


def from_field(field: str) -> str:
    """Plain text, such as earlier versions stored, stays as it is."""
    with suppress(ValueError):
        if isinstance(texts := json.loads(field), dict) and ENGLISH in texts:
            return from_stored(texts)
    return field


def _check_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as db, suppress(sqlite3.OperationalError):
        db.execute("SELECT json('[]')")  # optional before 3.38
        if sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
            return
    raise StorageError(
        message(
            "evalcore needs SQLite {oldest} or later with its JSON functions, which this Python's SQLite {version} "
            "is not. Use a Python with a newer one, such as conda-forge's.",
            oldest=".".join(map(str, _OLDEST_SQLITE)),
            version=sqlite3.sqlite_version,
        )
    )


class Database:
    def __init__(self, folder: Path) -> None:
        self._path, self._reserve = folder.absolute() / "evalcore.sqlite", folder / "evalcore.reserve"

    @property
    def is_new(self) -> bool:
        with storage_errors():
            if not self._path.exists():
                return True
        with self.reading() as db:
            return _version(db) == 0

    def migrate(self) -> None:
        """Brings the file to today's format, in one transaction."""
        _check_sqlite()
        with storage_errors():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with self.writing(may_use_reserve=True) as db:
            version = _version(db)
            if version > len(MIGRATIONS):
                raise StorageError(message("The data folder was written by a newer evalcore. Upgrade to open it."))
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise StorageError(_DAMAGED)
            if 0 < version < len(MIGRATIONS):
                self._copy_aside(version)
            for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    db.execute(statement)

    def _copy_of(self, version: int) -> Path:
        return self._path.with_name(f"evalcore.format-{version}.sqlite")

    def _copy_aside(self, version: int) -> None:
        """Backs the database up before a migration.

        SQLite makes the copy, since closing the file in any other way would drop this process's lock on it.
        """
        copy = self._copy_of(version)
        unfinished = copy.with_suffix(".unfinished")
        try:
            unfinished.unlink(missing_ok=True)
            unfinished.touch(mode=0o600)
            with self.reading() as db, closing(sqlite3.connect(unfinished)) as target:
                db.backup(target)
            unfinished.replace(copy)
        finally:
            unfinished.unlink(missing_ok=True)
        logging.getLogger("evalcore").warning(
            "The data folder is being brought to a newer format. Its database was first copied to %s. What you "
            "delete from now on stays in that copy until you remove it, or evalcore does after %d days.",
            copy,
            _DAYS_A_COPY_IS_KEPT,
        )

    def drop_old_copies(self) -> None:
        """A copy still holds the names, reviews and briefs of what has been deleted since."""
        for copy in map(self._copy_of, range(1, len(MIGRATIONS))):
            with suppress(OSError):
                if copy.stat().st_mtime < time.time() - _DAYS_A_COPY_IS_KEPT * _SECONDS_A_DAY:
                    copy.unlink()

    @contextmanager
    def reading(self, patience: float = _PATIENCE_SECONDS) -> Iterator[sqlite3.Connection]:
        address = f"{self._path.as_uri()}?mode=rw"  # never creates the file
        with storage_errors(), closing(sqlite3.connect(address, patience, isolation_level=None, uri=True)) as db:
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def writing(
        self, patience: float = _PATIENCE_SECONDS, *, may_use_reserve: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """One transaction. Its lock also keeps other writers, in any process, away from the data files.

        SQLite needs room even to delete, so a reserve is kept for what must work on a full disk.
        """
        with self.reading(patience) as db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            if may_use_reserve:
                self._reserve.unlink(missing_ok=True)
            with db:
                yield db
        if may_use_reserve:
            with suppress(OSError):
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros might be compressed away


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
