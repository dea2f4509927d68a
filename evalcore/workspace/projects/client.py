"""Pushing to, and asking, the server that EVALCORE_SERVER names, or else the local data folder."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalcore import settings
from evalcore.analysis.history.timeline import Timeline
from evalcore.errors import InputError
from evalcore.util.wording import listed, quoted
from evalcore.workspace import local_secret
from evalcore.workspace.access import LOCAL, Visitor
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.pushing import Pushed, push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.projects.wire import as_form, from_form
from evalcore.workspace.store import Store, the_store

_PATIENCE_SECONDS = 10, 900  # to connect, and for the answer


def send(data: Sequence[Any], options: Mapping[str, Any]) -> Pushed:
    fields, files = as_form(data, options)
    if not settings.server():
        address = the_store().noted_address or "http://localhost:8501"
        saved = push(the_store(), LOCAL, *from_form(fields, files), address, are_trusted=True)
        saved["url"] = local_secret.added_to(saved["url"])  # not the Markdown or the link, which others read
        return saved
    parts = [(name, (source.name, source.head(source.size))) for name, source in files]
    pushed: Pushed = _ask("POST", "push", data=fields, files=parts)
    return pushed


def fetch(name: str, group: tuple[str, ...]) -> Timeline:
    if not settings.server():
        return timeline_named(the_store(), LOCAL, name, group)
    return Timeline.from_wire(_ask("GET", "history", params={"project": name, "where": group}))


def timeline_named(store: Store, visitor: Visitor, name: str, group: tuple[str, ...]) -> Timeline:
    if (project := Projects(store).find(visitor, name)) is None:
        known = listed((one.name for one in Projects(store).all(visitor)), 10) or "none"
        raise InputError(f"There is no project {quoted(name)}. You have {known}.")
    return timeline(store, project, group)


def _ask(method: str, path: str, **content: Any) -> Any:
    import requests  # slow to import
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    server, token = settings.server(), settings.token()
    if not token.isascii() or not token.isprintable():
        raise InputError("EVALCORE_TOKEN holds characters that no token has. Copy it again.")
    retry = Retry(
        3, backoff_factor=0.5, allowed_methods=None, status_forcelist=(502, 503, 504)
    )  # a push can be repeated
    try:
        with requests.Session() as session:
            session.mount(server, HTTPAdapter(max_retries=retry))
            headers, address = {"Authorization": f"Bearer {token}".strip()}, f"{server}/api/{path}"
            answer = session.request(
                method, address, headers=headers, timeout=_PATIENCE_SECONDS, allow_redirects=False, **content
            )
    except requests.RequestException as error:
        raise InputError(f"Cannot reach {server}. Check EVALCORE_SERVER, and that the app is running.") from error
    if answer.headers.get("Content-Type") != "application/json":
        raise InputError(
            f"{server} answered with status {answer.status_code}, and not as evalcore does. Check "
            f"EVALCORE_SERVER, and any proxy's limit on uploads."
        )
    if not answer.ok:
        raise InputError(str(answer.json().get("error")))
    return answer.json()
