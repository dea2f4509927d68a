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
from evalcore.options import check_language
from evalcore.util.languages import address_in
from evalcore.util.wording import listed, quoted, shortened
from evalcore.workspace import local_secret
from evalcore.workspace.access import LOCAL, Visitor
from evalcore.workspace.projects.history import timeline
from evalcore.workspace.projects.pushing import Pushed, push
from evalcore.workspace.projects.registry import Projects
from evalcore.workspace.projects.wire import as_form, from_form
from evalcore.workspace.store import Store, the_store

_PATIENCE_SECONDS = 10, 900  # to connect, and for the answer
# With these statuses, evalcore's own message says it all.
_OUR_REFUSALS = HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.UNPROCESSABLE_ENTITY
# A proxy gives these while the app restarts. Trying again is safe, since a repeated push makes no second run.
_PASSING_FAULTS = HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT
_RETRIES, _BACKOFF_SECONDS = 3, 0.5
_LONGEST_QUOTE = 200  # characters of an answer that is not evalcore's
_Answer = TypeVar("_Answer")


def send(data: Sequence[object], options: Mapping[str, Any]) -> Pushed:
    check_language(language := options.get("language"))
    pushed = _sent(data, {name: value for name, value in options.items() if name != "language"})
    pushed["url"] = address_in(language, pushed["url"])
    pushed["link"] = pushed["link"] and address_in(language, pushed["link"])
    return pushed


def _sent(data: Sequence[object], options: Mapping[str, Any]) -> Pushed:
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
    projects = Projects(store)
    project = projects.find(visitor, name)
    if project is None:
        names = listed((other.name for other in projects.all(visitor)), 10) or "none"
        raise InputError(f"There is no project {quoted(name)}. You have {names}.")
    return timeline(store, project, group)


def _is_local() -> bool:
    if settings.token() and not settings.server():
        raise InputError(
            "EVALCORE_TOKEN is set, but EVALCORE_SERVER is not. Set it to the app's address, or unset the token to "
            "use this computer's data folder."
        )
    return not settings.server()


def _as_pushed(body: Any) -> Pushed:
    texts, lists = ("url", "run", "sentence", "markdown"), ("notices", "failures")
    parts = [*(body[name] for name in texts), body["link"] or "", body["change"] or ""]
    parts += [text for name in lists for text in body[name]]
    if not all(isinstance(body[name], list) for name in lists) or not all(isinstance(part, str) for part in parts):
        raise TypeError
    return cast(Pushed, body)


def _as_timeline(body: Any) -> Timeline:
    history = Timeline.from_wire(body)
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
    retry = Retry(_RETRIES, backoff_factor=_BACKOFF_SECONDS, allowed_methods=None, status_forcelist=_PASSING_FAULTS)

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
    body = None
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        body = answer.json()
        if answer.status_code == HTTPStatus.OK:
            return read(body)
    raise InputError(_refusal(answer.status_code, body))


def _refusal(status: int, body: object) -> str:
    error = body.get("error") if isinstance(body, dict) and len(body) == 1 else None
    if isinstance(error, str) and error:
        return error if status in _OUR_REFUSALS else f"{settings.server()} answered with status {status}: {error}"
    quote = "" if body is None else f" It said: {shortened(json.dumps(body), _LONGEST_QUOTE)}"
    return (
        f"{settings.server()} answered with status {status}, and not as evalcore does. Check EVALCORE_SERVER, and "
        f"any proxy's sign-in or limit on uploads.{quote}"
    )
