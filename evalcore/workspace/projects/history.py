"""A project's timeline. Each run's record is worked out once, and again only when what it rests on has changed."""

import hashlib
import json
import sqlite3
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.history.record import (
    Record,
    blank_record,
    record_from_json,
    record_of,
    record_to_json,
    with_changes,
)
from evalcore.analysis.history.timeline import Run, Timeline
from evalcore.analysis.model import Analysis
from evalcore.errors import InputError, ServerError
from evalcore.reading.experiment.rivals import as_rivals
from evalcore.util import progress
from evalcore.util.messages import message
from evalcore.util.wording import amount
from evalcore.view.view import View
from evalcore.workspace.access import Access, DeniedError
from evalcore.workspace.database import StorageError
from evalcore.workspace.projects.registry import Project, runs_in
from evalcore.workspace.store import Store

_VIEWS_KEPT = 20  # records of one run; each filter that someone tries adds one
_project_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # so that no record is worked out twice


def analysis_of(opened: Access, view: View) -> Analysis:
    return opened.under(view)


def rivals(before: Access, after: Access, view: View) -> Analysis:
    """Two runs as two models, the earlier being the baseline. Unless told otherwise, each decides as it did."""
    old, new = (analysis_of(run, view).original.name for run in (before, after))
    later_title = message("{run} (later)", run=after.title) if after.title == before.title else after.title
    both = as_rivals(after.dataset, before.dataset, (old, new), (before.title, later_title))
    return Analysis(both, replace(view.for_any_run(new), model=None, footing=view.footing or "own"))


def _terms(view: View) -> str:
    """The view as the key of a record. Words and targets are left out, since they change no number."""
    return json.dumps(replace(view, targets=(), nouns=None, names=()).to_query())


def _stamps(runs: list[sqlite3.Row]) -> list[str]:
    """For each run, a hash of its own and the previous run's roles and files, on which its record rests."""
    readings = ["", *(run["roles"] + run["file_ids"] for run in runs)]
    return [hashlib.sha256((before + after).encode()).hexdigest()[:20] for before, after in pairwise(readings)]


def _stored(store: Store, project: Project, view: View) -> tuple[list[sqlite3.Row], list[Record | None]]:
    with store.database.reading() as db:
        runs = runs_in(db, project)
        query = "SELECT stamp, content FROM records JOIN runs USING (evaluation) WHERE project = ? AND view = ?"
        by_stamp = dict(db.execute(query, (project.id, _terms(view))).fetchall())
    return runs, [record_from_json(by_stamp[stamp]) if stamp in by_stamp else None for stamp in _stamps(runs)]


def timeline(store: Store, project: Project, group: tuple[str, ...] = (), *, reads_rows: bool = True) -> Timeline:
    """The runs, on the rows of `group`. Unless it `reads_rows`, a run with no stored record gets a blank one."""
    view = replace(project.view, where=(*project.view.where, *group))
    rows, records = _stored(store, project, view)
    if reads_rows and None in records:
        with _project_locks[project.id]:
            rows, records = _completed(store, project, view, follows_slices=not group)
    runs = [
        Run(row["id"], row["title"], row["moment"], json.loads(row["tags"]), record or blank_record())
        for row, record in zip(rows, records, strict=True)
    ]
    return Timeline(project.name, project.view, runs, group)


def _completed(
    store: Store, project: Project, view: View, *, follows_slices: bool
) -> tuple[list[sqlite3.Row], list[Record | None]]:
    """`_stored`, with the missing records worked out and saved."""
    runs, records = _stored(store, project, view)
    stamps = _stamps(runs)
    lacking = [place for place, record in enumerate(records) if record is None]
    for done, place in enumerate(lacking):
        step = message("Reading run {number} of {total}", number=amount(done + 1), total=amount(len(lacking)))
        progress.report(done / len(lacking), step)
        earlier = None
        if follows_slices:
            previous = records[place - 1] if place > 0 else None
            earlier = previous or blank_record()
        ids = [run["id"] for run in runs[max(place - 1, 0) : place + 1]]
        with progress.listening(lambda share, step: None):  # one run's steps would move the bar back
            record = _record(store, project, view, ids, earlier)
        records[place] = record
        _keep(store, ids[-1], view, stamps[place], record)
    return runs, records


def _record(store: Store, project: Project, view: View, ids: list[str], earlier: Record | None) -> Record:
    """The record of the last of the runs. Weak slices are followed only if the `earlier` record is given."""
    record = blank_record()
    try:
        after = store.open(project.keeper, ids[-1])
        record = record_of(analysis_of(after, view), earlier["slices"] if earlier else None)
        if len(ids) > 1:
            record = with_changes(record, ModelComparison(rivals(store.open(project.keeper, ids[0]), after, view)))
    except ServerError:  # it may pass, so it is no part of the record
        raise
    except InputError as error:
        record["problem"] = error.question.evidence
    except DeniedError:
        record["problem"] = message("A run was just deleted.")
    return record


def _keep(store: Store, id: str, view: View, stamp: str, record: Record) -> None:
    with suppress(StorageError), store.database.writing() as db:
        statement = "INSERT OR REPLACE INTO records SELECT evaluation, ?, ?, ? FROM runs WHERE evaluation = ?"
        db.execute(statement, (_terms(view), stamp, record_to_json(record), id))
        # The records of filtered views go first, and then the oldest.
        oldest = (
            "SELECT rowid FROM records WHERE evaluation = ? ORDER BY view LIKE '%\"where\":%', rowid DESC LIMIT -1 "
            "OFFSET ?"
        )
        db.execute(f"DELETE FROM records WHERE rowid IN ({oldest})", (id, _VIEWS_KEPT))
