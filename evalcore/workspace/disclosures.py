"""Which of a project's runs its link shows, and with which columns.

Readers keep what they have seen. So each reading of a run is judged once, against all that the link has shown before,
and nothing is shown until it has been judged.
"""

import hashlib
import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from evalcore.analysis.history.footprint import Footprint, columns_that_expose, differs_in_a_few_rows, footprint
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.dataset import Dataset
from evalcore.errors import InputError, WithheldError
from evalcore.present.sections.history import RUNS_IN_A_BRIEF, day_text
from evalcore.util.messages import message
from evalcore.util.wording import listed, sentences
from evalcore.view.view import View
from evalcore.workspace.access import Link
from evalcore.workspace.database import Database, from_field, to_field

PROJECT_LINKS = """SELECT token, project, name, view, terms, project_links.created, is_revoked
    FROM project_links JOIN projects ON projects.id = project"""
_RUNS = """SELECT id, title, moment, roles, file_ids FROM runs JOIN evaluations ON id = evaluation
    WHERE project = ? AND created > ? ORDER BY moment, runs.rowid"""

_TOO_ALIKE = message(
    "fewer than {fewest} rows or units set it apart from a run that was shown before", fewest=SMALLEST_GROUP
)
_TOO_SMALL = message("it has fewer than {fewest} of the rows or units that this link is for", fewest=SMALLEST_GROUP)
_UNFIT = message("the rows that this link is for cannot be found in it")
_link_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # so that no footprint is worked out twice


def with_rows_of(view: View, other: View) -> View:
    """`view` with those settings of `other` that choose the rows."""
    return replace(view, where=other.where, part=other.part, per_unit=other.per_unit)


def project_link_of(row: sqlite3.Row) -> Link:
    """A project's link has the project's current name and settings, but keeps the rows that it was made for."""
    link = Link.from_terms(row["terms"], row["token"], row["created"], bool(row["is_revoked"]))
    return replace(link, title=row["name"], view=with_rows_of(View.from_query(json.loads(row["view"])), link.view))


@dataclass(frozen=True)
class Disclosure:
    """A project's runs as its link gives them, oldest first. The dictionaries are by a run's id.

    `columns` has the runs that are shown, and `reasons` those that are withheld. Any other is yet to be judged.
    """

    link: Link
    runs: list[sqlite3.Row]
    columns: dict[str, tuple[str, ...]]
    reasons: dict[str, str]

    @property
    def shown(self) -> sqlite3.Row:
        """The run that the link opens."""
        for run in reversed(self.runs):
            if run["id"] in self.columns:
                return run
        advice = message("This link has no run to show. Ask its owner for a new one.")
        raise WithheldError(sentences(*self.withheld, advice))

    @property
    def withheld(self) -> list[str]:
        """Sentences on what readers do not get of the latest run."""
        if not self.runs:
            return []
        id, title = self.runs[-1]["id"], self.runs[-1]["title"]
        if id not in self.columns:
            reason = self.reasons.get(id, message("it is not read yet"))
            return [message("The link withholds the latest run, {run}, since {reason}.", run=title, reason=reason)]
        if lacking := [name for name in self.link.columns or () if name not in self.columns[id]]:
            return [
                message(
                    "The link withholds the groups of {columns} for {run}, since one of them differs from an "
                    "earlier run in fewer than {fewest} rows or units.",
                    columns=listed(lacking),
                    run=title,
                    fewest=SMALLEST_GROUP,
                )
            ]
        return []

    @property
    def opened(self) -> Link:
        """The link as it applies to the run that it opens."""
        run = self.shown
        if run is self.runs[-1]:
            which = message("The latest run is {run}, of {day}.", run=run["title"], day=day_text(run["moment"]))
        else:
            which = message("This is the run {run}, of {day}.", run=run["title"], day=day_text(run["moment"]))
        note = sentences(self.link.note.lstrip(), which, *self.withheld)
        return replace(self.link, note=note, columns=self.columns[run["id"]])


def disclosure_of(db: sqlite3.Connection, token: str, oldest_kept: float) -> Disclosure | None:
    """None unless the token is that of a project's link."""
    row = db.execute(f"{PROJECT_LINKS} WHERE token = ?", (token,)).fetchone()
    if row is None:
        return None
    runs = db.execute(_RUNS, (row["project"], oldest_kept)).fetchall()
    run_ids = {_reading(run): run["id"] for run in runs}
    columns, reasons = {}, {}
    query = "SELECT reading, columns, reason FROM disclosures WHERE token = ?"
    for reading, shown_columns, reason in db.execute(query, (token,)):
        if reading not in run_ids:  # the run was deleted, or is now read another way
            continue
        if shown_columns is None:
            reasons[run_ids[reading]] = from_field(reason)
        else:
            columns[run_ids[reading]] = tuple(json.loads(shown_columns))
    return Disclosure(project_link_of(row), runs, columns, reasons)


def _reading(run: sqlite3.Row) -> str:
    """The stored key of one reading of a run. It changes with the run's files and roles."""
    return hashlib.sha256((run["id"] + run["roles"] + run["file_ids"]).encode()).hexdigest()[:20]


def judge_new_runs(database: Database, disclosure: Disclosure, load: Callable[[sqlite3.Row], Dataset]) -> None:
    """The latest first, so that a new link always opens it. A run that cannot be loaded now waits for the next try."""
    for run in reversed(disclosure.runs[-RUNS_IN_A_BRIEF:]):
        if run["id"] not in disclosure.columns and run["id"] not in disclosure.reasons:
            with _link_locks[disclosure.link.token], suppress(InputError):
                _judge(database, disclosure.link, run, load)


def _judge(database: Database, link: Link, run: sqlite3.Row, load: Callable[[sqlite3.Row], Dataset]) -> None:
    """Stores whether the link shows this run, and with which columns, unless that is already decided."""
    key = link.token, _reading(run)
    with database.reading() as db:
        if db.execute("SELECT 1 FROM disclosures WHERE token = ? AND reading = ?", key).fetchone():
            return
    new, reason = _footprint_of(load(run), link)
    with database.writing() as db:
        columns = None if new is None else _safe_columns(db, link, new)
        if new is None or columns is None:
            # The outcome fills the fields columns, reason and footprint.
            outcome: tuple[object, ...] = None, to_field(reason or _TOO_ALIKE), None
        else:
            outcome = json.dumps(columns), "", new.to_bytes()
        statement = """INSERT OR IGNORE INTO disclosures SELECT token, ?2, ?3, ?4, ?5 FROM project_links
            WHERE token = ?1 AND NOT is_revoked"""
        db.execute(statement, (*key, *outcome))


def _footprint_of(dataset: Dataset, link: Link) -> tuple[Footprint | None, str]:
    """The run's footprint, or None and the reason.

    It depends only on the link's rows, so that no later setting of the project is ruled out.
    """
    analysis = Analysis(dataset, with_rows_of(View(model=link.view.model), link.view).with_models(dataset.model_names))
    try:
        if analysis.rows.unit_count < SMALLEST_GROUP:
            return None, _TOO_SMALL
    except InputError:
        return None, _UNFIT
    return footprint(analysis, link.columns or ()), ""


def _safe_columns(db: sqlite3.Connection, link: Link, new: Footprint) -> list[str] | None:
    """The link's columns that expose nobody beside the runs shown before. None if the whole run must be withheld."""
    columns = list(link.columns or ())
    query = "SELECT columns, footprint FROM disclosures WHERE token = ? AND footprint IS NOT NULL"
    for shown_columns, stored in db.execute(query, (link.token,)):
        old = Footprint.from_bytes(stored)
        if differs_in_a_few_rows(old, new):
            return None
        exposing = columns_that_expose(old, new, set(columns) & set(json.loads(shown_columns)))
        columns = [name for name in columns if name not in exposing]
    return columns
