"""The SQLite file that says what is saved. A data file exists only once a row here names it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evalcore.errors import InputError

FORMAT_VERSION = 1
_PATIENCE_SECONDS = 120  # for another writer

_SCHEMA = (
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


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with storage_errors():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "evalcore.sqlite").touch(mode=0o600)
        with self.writing() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise StorageError("The data folder was written by a newer evalcore. Upgrade to open it.")
            if version == 0:
                for statement in (*_SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}"):
                    db.execute(statement)

    @contextmanager
    def reading(self, patience: float = _PATIENCE_SECONDS) -> Iterator[sqlite3.Connection]:
        path = self.folder / "evalcore.sqlite"
        with storage_errors(), closing(sqlite3.connect(path, timeout=patience, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def writing(self, patience: float = _PATIENCE_SECONDS) -> Iterator[sqlite3.Connection]:
        """One transaction. Its lock also keeps other writers, in any process, away from the data files."""
        with self.reading(patience) as db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db
