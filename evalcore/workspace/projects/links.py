"""A project's links. Each opens the latest run without its rows, with the filter and columns that it was made with."""

import hashlib
import secrets
import time
from contextlib import suppress
from dataclasses import replace

from evalcore.analysis.privacy.audience import readers
from evalcore.errors import InputError
from evalcore.present.sections.history import trend_section
from evalcore.util.messages import message
from evalcore.view.view import View
from evalcore.workspace import briefs
from evalcore.workspace.access import Access, DeniedError, Link, Visitor
from evalcore.workspace.database import StorageError
from evalcore.workspace.disclosures import PROJECT_LINKS, Disclosure, project_link_of, with_rows_of
from evalcore.workspace.projects.history import analysis_of, timeline
from evalcore.workspace.projects.registry import Project, Projects, owned, project_of
from evalcore.workspace.store import Store


def latest(store: Store, project: Project) -> Access:
    runs = Projects(store).runs(project)
    if not runs:
        raise InputError(message("This project has no run yet."))
    return store.open(project.keeper, runs[-1]["id"])


def share(store: Store, visitor: Visitor, id: str, link: Link) -> Link:
    project = Projects(store).get(visitor, id)
    opened = latest(store, project)
    audience = readers(opened.dataset, analysis_of(opened, project.view).view, with_rows=False, columns=link.columns)
    audience.check()
    link = replace(link, view=project.view, columns=audience.terms.columns, with_rows=False)
    link = replace(link, token=secrets.token_urlsafe(24), created=time.time())
    with store.database.writing() as db:
        values = (link.token, owned(db, visitor, id).id, link.terms, link.created)
        db.execute("INSERT INTO project_links VALUES (?, ?, ?, ?, 0, NULL, NULL)", values)
    refresh(store, project)
    return link


def links(store: Store, project: Project) -> list[Link]:
    with store.database.reading() as db:
        query = f"{PROJECT_LINKS} WHERE project = ? ORDER BY project_links.created DESC"
        return list(map(project_link_of, db.execute(query, (project.id,))))


def live_links(store: Store, project: Project) -> list[Link]:
    return [link for link in links(store, project) if not link.is_revoked and not link.is_expired]


def has_rows_of(link: Link, view: View) -> bool:
    return with_rows_of(view, link.view) == view


def remarks_on_rows(store: Store, project: Project, view: View) -> list[str]:
    """Tells an owner who gives the project this view if a live link will keep other rows."""
    if all(has_rows_of(link, view) for link in live_links(store, project)):
        return []
    return [message("A link to the project keeps the rows that it was made for. To share these rows, make a new link.")]


def withheld(store: Store, project: Project) -> list[str]:
    """For the owner: what readers of the project's links do not get."""
    sentences: list[str] = []
    for link in live_links(store, project):
        with suppress(DeniedError):
            disclosure = store.disclosure(_reader(project), link.token)
            if disclosure is not None:
                sentences += disclosure.withheld
    return list(dict.fromkeys(sentences))


def _reader(project: Project) -> Visitor:
    """Stands for whoever a link lets in, also where it asks for a sign-in."""
    return Visitor(f"user:{project.owner}", True)


def revoke(store: Store, visitor: Visitor, id: str, token: str) -> None:
    with store.database.writing(may_use_reserve=True) as db:
        statement = "UPDATE project_links SET is_revoked = 1, brief = NULL WHERE project = ? AND token = ?"
        db.execute(statement, (owned(db, visitor, id).id, token))
    # Apart, since this may need more room than a full disk has.
    with suppress(StorageError), store.database.writing(may_use_reserve=True) as db:
        db.execute("DELETE FROM disclosures WHERE token IN (SELECT token FROM project_links WHERE is_revoked)")


def refresh(store: Store, project: Project) -> None:
    """Writes the briefs now, so that no reader waits."""
    for link in live_links(store, project):
        with suppress(InputError, DeniedError):
            brief(store, _reader(project), link.token)


def brief(store: Store, visitor: Visitor, token: str) -> bytes:
    """The gzipped page of any link."""
    disclosure = store.disclosure(visitor, token)
    if disclosure is None:  # not a project's link
        return store.brief(visitor, token)
    with store.database.reading() as db:
        query = "SELECT * FROM projects JOIN project_links ON project = id WHERE token = ?"
        stored = db.execute(query, (token,)).fetchone()
        if stored is None:  # it was just deleted
            return store.brief(visitor, token)
    stamp = _stamp(disclosure)
    if stored["brief_stamp"] == stamp:
        return briefs.page(stored["brief"])
    page = _page(store, project_of(stored), disclosure)
    now = store.disclosure(visitor, token) or disclosure
    has_a_run_changed = not set(map(tuple, disclosure.runs)) <= set(map(tuple, now.runs))
    if has_a_run_changed:  # the page's trend may then show a reading that was never judged
        return brief(store, visitor, token)
    with suppress(StorageError), store.database.writing() as db:
        statement = "UPDATE project_links SET brief = ?, brief_stamp = ? WHERE token = ? AND NOT is_revoked"
        db.execute(statement, (page, stamp, token))
    return briefs.page(page)


def _stamp(disclosure: Disclosure) -> str:
    """A hash of all that the brief rests on. A stored brief is served only while its stamp matches."""
    parts = [briefs.EDITION, disclosure.link, disclosure.columns, disclosure.reasons, *map(tuple, disclosure.runs)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _page(store: Store, project: Project, disclosure: Disclosure) -> bytes:
    dataset, link = store.open_disclosed(disclosure).dataset, disclosure.opened
    trend = trend_section(timeline(store, replace(project, view=link.view)).shared(disclosure.columns))
    link = replace(link, view=link.view.with_models(dataset.model_names))
    return briefs.written(dataset, link, trend)
