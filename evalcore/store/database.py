"""The SQLite file that says what is saved. A data file exists only once a row here names it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from evalcore.errors import InputError

_PATIENCE_SECONDS = 120  # for another writer

_RESERVE_BYTES = 2**18
_FORMAT_1 = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE evaluations (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL, roles TEXT NOT NULL,
        task TEXT NOT NULL, rows INTEGER NOT NULL, created REAL NOT NULL, view TEXT NOT NULL)""",
    "CREATE INDEX evaluations_by_owner ON evaluations (owner)",
    """CREATE TABLE files (
        id TEXT PRIMARY KEY, evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        position INTEGER NOT NULL, bytes INTEGER NOT NULL, details TEXT NOT NULL, UNIQUE (evaluation, position))""",
    """CREATE TABLE links (
        token TEXT PRIMARY KEY, evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        roles TEXT NOT NULL, files INTEGER NOT NULL, terms TEXT NOT NULL, created REAL NOT NULL,
        is_revoked INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE reviews (
        evaluation TEXT NOT NULL REFERENCES evaluations ON DELETE CASCADE, place INTEGER NOT NULL,
        tag TEXT, note TEXT, correction TEXT, PRIMARY KEY (evaluation, place))""",
)
# Evaluations and links list their files, so that one can be replaced or removed. Any link can list its columns.
_FORMAT_2 = (
    "ALTER TABLE evaluations ADD file_ids TEXT NOT NULL DEFAULT '[]'",
    """UPDATE evaluations SET file_ids = (SELECT json_group_array(id) FROM (
        SELECT id FROM files WHERE evaluation = evaluations.id ORDER BY position))""",
    "ALTER TABLE links ADD file_ids TEXT NOT NULL DEFAULT '[]'",
    """UPDATE links SET file_ids = (SELECT json_group_array(id) FROM (
        SELECT id FROM files WHERE evaluation = links.evaluation AND position < links.files ORDER BY position))""",
    "ALTER TABLE links DROP files",
    """UPDATE links SET terms =
        json_set(terms, '$.with_rows', json(iif(json_type(terms, '$.columns') = 'array', 'true', 'false')))""",
)
MIGRATIONS = (_FORMAT_1, _FORMAT_2)


_DAMAGED = "The data folder's evalcore.sqlite is damaged. No upload was deleted. Restore it from a backup."


class StorageError(InputError):
    """The data folder cannot be read or written."""


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise StorageError(
            f"The data folder could not be used ({cause}). Nothing already saved was changed. "
            "Free some disk space, or check the folder's permissions."
        ) from error
    except sqlite3.DatabaseError as error:
        raise StorageError(_DAMAGED) from error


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
        with storage_errors():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with self.writing(may_use_reserve=True) as db:
            if (version := _version(db)) > len(MIGRATIONS):
                raise StorageError("The data folder was written by a newer evalcore. Upgrade to open it.")
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise StorageError(_DAMAGED)
            for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    db.execute(statement)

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
