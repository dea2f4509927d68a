"""The plain pages that are served beside the dashboard."""

import asyncio
import gzip
from functools import cache
from html import escape
from urllib.parse import urlencode

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from evalcore.errors import InputError
from evalcore.present.html import page_script, plotly_script
from evalcore.server import api
from evalcore.server.compression import gzipped
from evalcore.server.identity import visitor_of
from evalcore.util.languages import LANGUAGES, current, preferred, speaking
from evalcore.util.messages import worded
from evalcore.workspace import local_secret
from evalcore.workspace.access import DeniedError, SignInError, Visitor
from evalcore.workspace.projects import links
from evalcore.workspace.store import the_store

_MESSAGE = (
    '<!doctype html><html lang="{language}"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<meta name="color-scheme" content="light dark"><title>evalcore</title>'
    '<main style="font:1.1rem/1.5 system-ui;max-width:36rem;margin:4rem auto;padding:1rem"><p>{text}</p></main></html>'
)
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin"}


def routes() -> list[Route]:
    base = f"/{str(st.get_option('server.baseUrlPath')).strip('/')}".rstrip("/")
    return [
        Route(f"{base}/brief", brief),
        Route(f"{base}/assets/{{name}}.js", script),
        Route(f"{base}/api/push", api.push, methods=["POST"]),
        Route(f"{base}/api/history", api.history),
        Route(f"{base}{local_secret.PROOF_PATH}", local_proof),
    ]


_being_fetched: dict[tuple[str, bool, str], asyncio.Future[bytes]] = {}


async def _fetched(visitor: Visitor, token: str) -> bytes:
    """Readers who ask at the same moment share one look into the store. Nothing is kept after it."""
    key = token, visitor.is_signed_in and visitor.may_upload, current.get()
    if key not in _being_fetched:
        _being_fetched[key] = asyncio.ensure_future(run_in_threadpool(lambda: links.brief(the_store(), visitor, token)))
        _being_fetched[key].add_done_callback(lambda _: _being_fetched.pop(key))
    return await asyncio.shield(_being_fetched[key])


async def brief(request: Request) -> Response:
    chosen = request.query_params.get("lang", "")
    with speaking(chosen if chosen in LANGUAGES else preferred(request.headers.get("Accept-Language", ""))):
        return await _brief(request)


async def _brief(request: Request) -> Response:
    token = request.query_params.get("link", "")
    try:
        return gzipped(request.headers, await _fetched(visitor_of(request), token), "text/html", _PRIVATE)
    except SignInError:  # the dashboard has the way to sign in
        query = {name: value for name, value in request.query_params.items() if name in ("link", "lang")}
        return RedirectResponse(f"overview?{urlencode(query)}", headers=_PRIVATE)
    except DeniedError as denial:
        return _refusal(denial.args[0], 404)
    except InputError as error:
        return _refusal(error.question.evidence, 409)


def _refusal(text: str, status: int) -> Response:
    return HTMLResponse(_MESSAGE.format(language=current.get(), text=escape(worded(text))), status, _PRIVATE)


def local_proof(request: Request) -> Response:
    return PlainTextResponse(local_secret.proof(request.query_params.get("challenge", "")), headers=_PRIVATE)


def script(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in ("page", "plotly"):
        return Response(status_code=404)
    return gzipped(request.headers, _script(name), "text/javascript", {"Cache-Control": "max-age=86400"})


@cache
def _script(name: str) -> bytes:
    return gzip.compress((page_script() if name == "page" else plotly_script()).encode(), 6)
