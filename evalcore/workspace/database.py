"""The SQLite file that says what is saved. A data file exists only once a row here names it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from evalcore.errors import ServerError
from evalcore.workspace.migrations import MIGRATIONS

_PATIENCE_SECONDS = 120  # for another writer

_RESERVE_BYTES = 2**18


_DAMAGED = "The data folder's evalcore.sqlite is damaged. No upload was deleted. Restore it from a backup."


class StorageError(ServerError):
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
