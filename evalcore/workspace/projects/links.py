"""A project's links. Each opens the latest run without its rows, with the columns chosen when it was made."""

import gzip
import hashlib
import secrets
import time
from contextlib import suppress
from dataclasses import replace

from evalcore.analysis.privacy.audience import readers
from evalcore.errors import InputError
from evalcore.present.sections.history import day_text, trend_section
from evalcore.version import __version__
from evalcore.workspace.access import Access, DeniedError, Link, Visitor, brief_html
from evalcore.workspace.database import StorageError
from evalcore.workspace.projects.history import analysis_of, timeline
from evalcore.workspace.projects.registry import Project, Projects, owned, project_of, runs_in
from evalcore.workspace.store import Store, link_of


def latest(store: Store, project: Project) -> Access:
    if not (runs := Projects(store).runs(project)):
        raise InputError("This project has no run yet.")
    return store.open(project.keeper, runs[-1]["id"])


def share(store: Store, visitor: Visitor, id: str, link: Link) -> Link:
    opened = latest(store, project := Projects(store).get(visitor, id))
    audience = readers(opened.dataset, analysis_of(opened, project.view).view, with_rows=False, columns=link.columns)
    audience.check()
    link = replace(
        link, columns=audience.terms.columns, with_rows=False, token=secrets.token_urlsafe(24), created=time.time()
    )
    with store.database.writing() as db:
        values = (link.token, owned(db, visitor, id).id, link.terms, link.created)
        db.execute("INSERT INTO project_links VALUES (?, ?, ?, ?, 0, NULL, NULL)", values)
    refresh(store, project)
    return link


def links(store: Store, project: Project) -> list[Link]:
    with store.database.reading() as db:
        query = "SELECT token, terms, created, is_revoked FROM project_links WHERE project = ? ORDER BY created DESC"
        return list(map(link_of, db.execute(query, (project.id,))))


def live_links(store: Store, project: Project) -> list[Link]:
    return [link for link in links(store, project) if not link.is_revoked and not link.is_expired]


def revoke(store: Store, visitor: Visitor, id: str, token: str) -> None:
    with store.database.writing(may_use_reserve=True) as db:
        statement = "UPDATE project_links SET is_revoked = 1, brief = NULL WHERE project = ? AND token = ?"
        db.execute(statement, (owned(db, visitor, id).id, token))


def refresh(store: Store, project: Project) -> None:
    """Writes the briefs now, so that no reader waits."""
    for link in live_links(store, project):
        with suppress(InputError, DeniedError):
            brief(store, project.keeper, link.token)


def brief(store: Store, visitor: Visitor, token: str) -> bytes:
    """The gzipped page of any link."""
    with store.database.reading() as db:
        query = "SELECT * FROM projects JOIN project_links ON project = id WHERE token = ?"
        if (found := db.execute(query, (token,)).fetchone()) is None:
            return store.brief(visitor, token)
        runs = runs_in(db, project := project_of(found))
    store.check(visitor, None, token)
    stamp = hashlib.sha256(repr([__version__, found["view"], *map(tuple, runs)]).encode()).hexdigest()
    if found["brief_stamp"] == stamp:
        return bytes(found["brief"])
    opened = store.open(visitor, None, token)
    assert opened.link is not None
    link = replace(opened.link, view=opened.link.view.with_models(opened.dataset.model_names))
    which = f"The latest run is {runs[-1]['title']}, of {day_text(runs[-1]['moment'])}."
    trend = trend_section(timeline(store, project).shared(link.columns or ()))
    page = gzip.compress(
        brief_html(opened.dataset, replace(link, note=f"{link.note} {which}".strip()), trend).encode(), 6
    )
    with suppress(StorageError), store.database.writing() as db:
        db.execute(
            "UPDATE project_links SET brief = ?, brief_stamp = ? WHERE token = ? AND NOT is_revoked",
            (page, stamp, token),
        )
    return page
