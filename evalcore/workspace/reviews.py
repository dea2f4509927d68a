"""The reviews of one evaluation in the database, and the causes that they name."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

import numpy as np

from evalcore.analysis.errors.reviews import CAUSES, Review
from evalcore.util.arrays import Ints


def causes(db: sqlite3.Connection, id: str) -> list[str]:
    """The standard causes and the owner's own.

    They come in the order of first use, so that each keeps its number key. Letter case does not make another cause.
    """
    added = [name for (name,) in db.execute("SELECT name FROM causes WHERE evaluation = ? ORDER BY rowid", (id,))]
    return list(_spellings([*CAUSES, *added]).values())


def read(db: sqlite3.Connection, id: str) -> dict[int, Review]:
    spellings = _spellings(causes(db, id))
    rows = db.execute("SELECT place, cause, note, correction FROM reviews WHERE evaluation = ?", (id,))
    return {
        place: Review(cause and spellings.get(cause.casefold(), cause), note, correction)
        for place, cause, note, correction in rows
    }


def write(db: sqlite3.Connection, id: str, places: Sequence[int], changes: Mapping[str, str | None]) -> None:
    """Sets only the fields in `changes`, so that two open tabs do not undo each other's work."""
    rows = [(id, place) for place in places]
    db.executemany("INSERT OR IGNORE INTO reviews (evaluation, place) VALUES (?, ?)", rows)
    for name in (field.name for field in fields(Review) if field.name in changes):
        statement = f"UPDATE reviews SET {name} = ? WHERE evaluation = ? AND place = ?"
        db.executemany(statement, [(changes[name], *row) for row in rows])
    db.execute("DELETE FROM reviews WHERE evaluation = ? AND COALESCE(cause, note, correction) IS NULL", (id,))
    if "cause" in changes:
        _forget_last_unused_causes(db, id)
        cause = changes["cause"]
        if cause and cause.casefold() not in _spellings(causes(db, id)):
            db.execute("INSERT INTO causes (evaluation, name) VALUES (?, ?)", (id, cause))


def copy(db: sqlite3.Connection, old: str, new: str, lines_before: Ints) -> None:
    """`lines_before` has the line in the old evaluation of each line in the new one."""
    db.execute("INSERT INTO causes SELECT ?, name FROM causes WHERE evaluation = ? ORDER BY rowid", (new, old))
    reviewed = read(db, old)
    places = np.flatnonzero(np.isin(lines_before, list(reviewed))).tolist()
    db.executemany(
        "INSERT INTO reviews (evaluation, place, cause, note, correction) VALUES (?, ?, ?, ?, ?)",
        [(new, place, *astuple(reviewed[int(lines_before[place])])) for place in places],
    )


def _forget_last_unused_causes(db: sqlite3.Connection, id: str) -> None:
    """A typing error leaves the list when it is put right, unless that would move another cause's key."""
    reviewed = db.execute("SELECT DISTINCT cause FROM reviews WHERE evaluation = ? AND cause IS NOT NULL", (id,))
    in_use = {cause.casefold() for (cause,) in reviewed}
    listed = db.execute("SELECT rowid, name FROM causes WHERE evaluation = ?", (id,))
    last_used = max((number for number, name in listed if name.casefold() in in_use), default=0)
    db.execute("DELETE FROM causes WHERE evaluation = ? AND rowid > ?", (id, last_used))


def _spellings(names: Sequence[str]) -> dict[str, str]:
    """The first spelling of each name, by its case-folded form."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return first
