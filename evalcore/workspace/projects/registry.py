"""Which projects there are, and which runs each holds. `owned` is the one place that decides who may see one."""

import json
import secrets
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.util.arrays import Ints
from evalcore.util.messages import message
from evalcore.util.wording import quoted
from evalcore.view.view import View
from evalcore.workspace import reviews
from evalcore.workspace.access import LOCAL, DeniedError, Visitor
from evalcore.workspace.projects.dates import checked_moment, moment_in
from evalcore.workspace.projects.fit import as_misfit, check_fit
from evalcore.workspace.store import LONGEST_TITLE, Store, oldest_kept, the_store

_SUPERSEDED = " (fewer labels)"
_PRIVATE = message("This project is private, or no longer exists. Ask its owner for a share link.")


@dataclass(frozen=True)
class Project:
    """`baseline` is the run that gates compare with, if the owner has chosen one."""

    id: str
    owner: str
    name: str
    view: View
    baseline: str | None

    @property
    def keeper(self) -> Visitor:
        """The project's owner as a visitor, to open its runs with once the real visitor has been let in."""
        return Visitor(self.owner, True)


@dataclass(frozen=True)
class NewRun:
    """Without a `name` it is numbered, and without a `moment` it is dated now.

    If it `replaces` a run, `lines_before` has the line there of each of its own.
    """

    name: str = ""
    moment: float | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str | None = None
    replaces: str | None = None
    lines_before: Ints | None = None


class RepeatedRunError(Exception):
    """The project already has this run, under `id`."""

    def __init__(self, id: str) -> None:
        self.id = id


class OvertakenError(Exception):
    """The project got its first run while this one was being checked, so it must be checked again."""


def project_of(row: sqlite3.Row) -> Project:
    return Project(row["id"], row["owner"], row["name"], View.from_query(json.loads(row["view"])), row["baseline"])


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > LONGEST_TITLE or not name.isprintable():
        raise InputError(message("A name needs 1 to {most} printable characters.", most=LONGEST_TITLE))
    return name


def _visible(db: sqlite3.Connection, visitor: Visitor) -> list[Project]:
    """The visitor's projects. The command line also reaches those that were made in a browser on its computer."""
    if not visitor.may_upload:
        return []
    query = "SELECT * FROM projects WHERE owner IN (?, ?) OR (? AND is_local) ORDER BY created"
    return [project_of(row) for row in db.execute(query, (*visitor.owners, visitor == LOCAL))]


def _visible_by_id(db: sqlite3.Connection, visitor: Visitor) -> dict[str, Project]:
    return {project.id: project for project in _visible(db, visitor)}


def named(db: sqlite3.Connection, visitor: Visitor, name: str) -> Project | None:
    """The project that has this name, or else the last one that had it."""
    folded = checked_name(name).casefold()
    projects = _visible_by_id(db, visitor)
    for project in projects.values():
        if project.name.casefold() == folded:
            return project
    formerly = db.execute("SELECT project FROM former_names WHERE name = ? ORDER BY rowid DESC", (folded,)).fetchall()
    return next((projects[id] for (id,) in formerly if id in projects), None)


def owned(db: sqlite3.Connection, visitor: Visitor, id: str) -> Project:
    project = _visible_by_id(db, visitor).get(id)
    if project is None:
        raise DeniedError(_PRIVATE)
    return project


def runs_in(db: sqlite3.Connection, project: Project) -> list[sqlite3.Row]:
    """Oldest first."""
    query = """SELECT id, title, moment, tags, fingerprint, failed_gate, roles, file_ids, task, created FROM runs
        JOIN evaluations ON id = evaluation WHERE project = ? AND created > ? ORDER BY moment, runs.rowid"""
    return db.execute(query, (project.id, oldest_kept())).fetchall()


def enter_run(
    db: sqlite3.Connection, id: str, *, visitor: Visitor, name: str, view: View, run: NewRun, fits: sqlite3.Row | None
) -> None:
    """Makes an evaluation a run of the project with this name, which starts with this view if it is new.

    `fits` is the run that it was checked against. Unless that is one of the project's, the check proves nothing.
    """
    project = named(db, visitor, name)
    if project is None:
        project = Project(secrets.token_urlsafe(16), visitor.owner, checked_name(name), view, None)
        values = (project.id, project.owner, project.name, time.time(), visitor.is_local, json.dumps(view.to_query()))
        db.execute("INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?, NULL)", values)
    runs = runs_in(db, project)
    for other in runs:
        if other["id"] == id or other["fingerprint"] == (run.fingerprint or ""):
            raise RepeatedRunError(other["id"])
    if runs and (fits is None or fits["id"] not in [other["id"] for other in runs]):
        raise OvertakenError
    for other in runs:
        if other["id"] == run.replaces:
            _take_over(db, other, id, run.lines_before)
            run = replace(run, tags=json.loads(other["tags"]) | dict(run.tags))
    runs = runs_in(db, project)
    title = _unused_title(checked_name(run.name or f"Run {len(runs) + 1}"), {other["title"] for other in runs})
    statement = "UPDATE evaluations SET owner = ?, title = ?, view = ? WHERE id = ?"
    db.execute(statement, (project.owner, title, json.dumps(project.view.to_query()), id))
    moment = time.time() if run.moment is None else run.moment
    db.execute(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, 0)", (id, project.id, moment, json.dumps(run.tags), run.fingerprint)
    )


def _take_over(db: sqlite3.Connection, old: sqlite3.Row, id: str, lines_before: Ints | None) -> None:
    """The old run leaves its project, but stays as an evaluation."""
    assert lines_before is not None
    reviews.copy(db, old["id"], id, lines_before)
    db.execute("UPDATE projects SET baseline = ? WHERE baseline = ?", (id, old["id"]))
    db.execute("DELETE FROM runs WHERE evaluation = ?", (old["id"],))
    title = f"{old['title'][: LONGEST_TITLE - len(_SUPERSEDED)]}{_SUPERSEDED}"
    db.execute("UPDATE evaluations SET title = ? WHERE id = ?", (title, old["id"]))


def _unused_title(wanted: str, taken: set[str]) -> str:
    title, number = wanted, 1
    while title in taken:
        number += 1
        title = f"{wanted} ({number})"
    return title


class Projects:
    def __init__(self, store: Store) -> None:
        self.store, self._database = store, store.database

    def all(self, visitor: Visitor) -> list[Project]:
        with self._database.reading() as db:
            return _visible(db, visitor)

    def get(self, visitor: Visitor, id: str) -> Project:
        with self._database.reading() as db:
            return owned(db, visitor, id)

    def find(self, visitor: Visitor, name: str) -> Project | None:
        with self._database.reading() as db:
            return named(db, visitor, name)

    def of_run(self, visitor: Visitor, id: str | None) -> Project | None:
        with self._database.reading() as db:
            row = db.execute("SELECT project FROM runs WHERE evaluation = ?", (id,)).fetchone()
            return None if row is None else _visible_by_id(db, visitor).get(row["project"])

    def runs(self, project: Project) -> list[sqlite3.Row]:
        with self._database.reading() as db:
            return runs_in(db, project)

    def last_added(self, project: Project | None) -> sqlite3.Row | None:
        """The run that a new one is read like, and must fit."""
        return max(self.runs(project), key=lambda run: run["created"], default=None) if project else None

    def analysis(self, project: Project, run: sqlite3.Row) -> Analysis:
        return self.store.open(project.keeper, run["id"]).under(project.view)

    def adopt(self, visitor: Visitor, id: str, name: str) -> Project:
        """An evaluation becomes a run, and with a new project its view becomes the project's."""
        try:
            self._adopt(visitor, id, name)
        except OvertakenError:
            return self.adopt(visitor, id, name)
        if (project := self.of_run(visitor, id)) is None:
            raise DeniedError(_PRIVATE)
        return project

    def _adopt(self, visitor: Visitor, id: str, name: str) -> None:
        opened, project = self.store.open(visitor, id), self.find(visitor, name)
        analysis, last = opened.under(self.store.last_view(visitor, id)), self.last_added(project)
        if project is not None:
            with as_misfit(project.name):
                check_fit(opened.under(project.view), self.analysis(project, last) if last else None)
        names = [opened.title, *(upload.source.name for upload in self.store.uploads(visitor, id))]
        view = analysis.view.for_any_run(analysis.original.name)
        with self._database.writing() as db:
            query = "SELECT created FROM evaluations WHERE id = ? AND id NOT IN (SELECT evaluation FROM runs)"
            evaluation = db.execute(query, (id,)).fetchone()
            if evaluation is None:  # it is a run already, or was just deleted
                return
            moments_in_names = filter(None, map(moment_in, names))
            run = NewRun(opened.title, next(moments_in_names, evaluation["created"]))
            enter_run(db, id, visitor=visitor, name=name, view=view, run=run, fits=last)

    def _set(self, visitor: Visitor, id: str, field: str, value: object) -> None:
        with self._database.writing() as db:
            db.execute(f"UPDATE projects SET {field} = ? WHERE id = ?", (value, owned(db, visitor, id).id))

    def rename(self, visitor: Visitor, id: str, name: str) -> None:
        """The old name goes on working, so that no job starts a new project and passes its gate untested."""
        with self._database.writing() as db:
            project, name = owned(db, visitor, id), checked_name(name)
            other = named(db, visitor, name)
            if other is not None and other.id != id and other.name.casefold() == name.casefold():
                raise InputError(message("There is already a project {name}.", name=quoted(other.name)))
            db.execute("INSERT OR REPLACE INTO former_names VALUES (?, ?)", (id, project.name.casefold()))
            db.execute("UPDATE projects SET name = ? WHERE id = ?", (name, id))

    def set_view(self, visitor: Visitor, id: str, view: View) -> None:
        self._set(visitor, id, "view", json.dumps(view.to_query()))

    def set_baseline(self, visitor: Visitor, id: str, run: str | None) -> None:
        is_in_project = run in [row["id"] for row in self.runs(self.get(visitor, id))]
        self._set(visitor, id, "baseline", run if is_in_project else None)

    def edit_run(self, visitor: Visitor, id: str, run: str, edited: NewRun) -> None:
        with self._database.writing() as db:
            others = {row["id"]: row["title"] for row in runs_in(db, owned(db, visitor, id))}
            if others.pop(run, None) is None:
                raise DeniedError(_PRIVATE)
            name = checked_name(edited.name)
            if name in others.values():
                raise InputError(message("There is already a run {name}.", name=quoted(name)))
            db.execute("UPDATE evaluations SET title = ? WHERE id = ?", (name, run))
            statement = "UPDATE runs SET moment = ?, tags = ? WHERE evaluation = ?"
            db.execute(statement, (edited.moment and checked_moment(edited.moment), json.dumps(edited.tags), run))

    def delete(self, visitor: Visitor, id: str) -> None:
        project = self.get(visitor, id)
        self.store.delete(project.keeper, *(run["id"] for run in self.runs(project)))
        with self._database.writing(may_use_reserve=True) as db:
            db.execute("DELETE FROM projects WHERE id = ?", (id,))


def the_projects() -> Projects:
    return Projects(the_store())
