"""Pushing to, and asking, the server that EVALCORE_SERVER names, or else the local data folder."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar, cast

from evalcore import settings
from evalcore.analysis.history.record import blank_record
from evalcore.analysis.history.timeline import Timeline
from evalcore.errors import InputError
from evalcore.util.wording import listed, quoted, shortened
from evalcore.workspace import local_secret
from evalcore.workspace.access import LOCAL, Visitor
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.pushing import Pushed, push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.projects.wire import as_form, from_form
from evalcore.workspace.store import Store, the_store

_PATIENCE_SECONDS = 10, 900  # to connect, and for the answer
_OUR_REFUSALS = 400, 401, 422
_Answer = TypeVar("_Answer")


def send(data: Sequence[Any], options: Mapping[str, Any]) -> Pushed:
    fields, files = as_form(data, options)
    if _is_local():
        address = the_store().noted_address or "http://localhost:8501"
        saved = push(the_store(), LOCAL, *from_form(fields, files), address, are_trusted=True)
        saved["url"] = local_secret.added_to(saved["url"])  # not the Markdown or the link, which others read
        return saved
    parts = [(name, (source.name, source.head(source.size))) for name, source in files]
    return _ask("POST", "push", _as_pushed, data=fields, files=parts)


def fetch(name: str, group: tuple[str, ...]) -> Timeline:
    if _is_local():
        return timeline_named(the_store(), LOCAL, name, group)
    return _ask("GET", "history", _as_timeline, params={"project": name, "where": group})


def timeline_named(store: Store, visitor: Visitor, name: str, group: tuple[str, ...]) -> Timeline:
    if (project := Projects(store).find(visitor, name)) is None:
        known = listed((one.name for one in Projects(store).all(visitor)), 10) or "none"
        raise InputError(f"There is no project {quoted(name)}. You have {known}.")
    return timeline(store, project, group)


def _is_local() -> bool:
    if settings.token() and not settings.server():
        raise InputError(
            "EVALCORE_TOKEN is set, but EVALCORE_SERVER is not. Set it to the app's address, or unset the token to "
            "use this computer's data folder."
        )
    return not settings.server()


def _as_pushed(sent: Any) -> Pushed:
    texts, lists = ("url", "run", "sentence", "markdown"), ("notices", "failures")
    parts = [*(sent[name] for name in texts), sent["link"] or "", sent["change"] or ""]
    parts += [text for name in lists for text in sent[name]]
    if not all(isinstance(sent[name], list) for name in lists) or not all(isinstance(part, str) for part in parts):
        raise TypeError
    return cast(Pushed, sent)


def _as_timeline(sent: Any) -> Timeline:
    history = Timeline.from_wire(sent)
    if not all(run.record.keys() >= blank_record().keys() for run in history.runs):
        raise TypeError
    return history


def _ask(method: str, path: str, read: Callable[[Any], _Answer], **content: Any) -> _Answer:
    """`read` checks the answer's shape, since a gateway may answer in the app's place."""
    import requests  # slow to import
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    server, token = settings.server(), settings.token()
    if not token.isascii() or not token.isprintable():
        raise InputError("EVALCORE_TOKEN holds characters that no token has. Copy it again.")
    retry = Retry(
        3, backoff_factor=0.5, allowed_methods=None, status_forcelist=(502, 503, 504)
    )  # a push can be repeated

    def with_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as a mere header, it would be replaced by the password of a .netrc entry."""
        request.headers["Authorization"] = f"Bearer {token}".strip()
        return request

    try:
        with requests.Session() as session:
            session.mount(server, HTTPAdapter(max_retries=retry))
            address = f"{server}/api/{path}"
            answer = session.request(
                method, address, auth=with_token, timeout=_PATIENCE_SECONDS, allow_redirects=False, **content
            )
    except requests.RequestException as error:
        raise InputError(f"Cannot reach {server}. Check EVALCORE_SERVER, and that the app is running.") from error
    sent = None
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        sent = answer.json()
        if answer.status_code == HTTPStatus.OK:
            return read(sent)
    raise InputError(_refusal(answer.status_code, sent))


def _refusal(status: int, sent: Any) -> str:
    error = sent.get("error") if isinstance(sent, dict) and len(sent) == 1 else None
    if isinstance(error, str) and error:
        return error if status in _OUR_REFUSALS else f"{settings.server()} answered with status {status}: {error}"
    said = "" if sent is None else f" It said: {shortened(json.dumps(sent), 200)}"
    return (
        f"{settings.server()} answered with status {status}, and not as evalcore does. Check EVALCORE_SERVER, and "
        f"any proxy's sign-in or limit on uploads.{said}"
    )
