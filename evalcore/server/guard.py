"""What stands round the app when `evalcore app` serves it."""

import asyncio
import base64
import gc
import hashlib
import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from evalcore import settings
from evalcore.errors import InputError
from evalcore.server import held
from evalcore.util.languages import preferred, speaking
from evalcore.util.messages import _
from evalcore.workspace import incoming, isolated
from evalcore.workspace.store import the_store

_log = logging.getLogger(__name__)
_SWEEP_SECONDS = 300
_FORGET_SECONDS = 15
# Streamlit's page has one script of its own inline.
_INLINE_SCRIPTS = " ".join(
    f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"
    for script in re.findall(rb"(?s)<script>(.*?)</script>", (files("streamlit") / "static/index.html").read_bytes())
)
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' blob: 'wasm-unsafe-eval' {_INLINE_SCRIPTS}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


class RequestGuard:
    """Refuses unknown hosts and origins, hides Streamlit's usage metrics, and adds security headers."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(event: Message) -> None:
            if event["type"] == "http.response.start":
                MutableHeaders(scope=event).update(_HEADERS)
            await send(event)

        if scope["type"] == "lifespan" or _is_welcome(scope):
            await self.app(scope, receive, send_with_headers)
        else:
            with speaking(preferred(Headers(scope=scope).get("accept-language", ""))):
                refusal = PlainTextResponse(_("evalcore does not serve this address. See EVALCORE_PUBLIC_URL."), 403)
            await (refusal if scope["type"] == "http" else WebSocketClose())(scope, receive, send)


def _is_welcome(scope: Scope) -> bool:
    headers, allowed = Headers(scope=scope), st.get_option("server.allowedHosts")
    try:
        host, origin = urlsplit("//" + headers.get("host", "")), urlsplit(headers.get("origin", ""))
    except ValueError:
        return False
    # Streamlit would ask an outside service for this machine's address before refusing a strange origin.
    is_own_page = not origin.netloc or origin.netloc in (host.netloc, urlsplit(settings.public_url()).netloc)
    return is_own_page and ("*" in allowed or host.hostname in allowed) and "/_stcore/metrics" not in scope["path"]


def sign_in_secrets() -> dict[str, Any] | None:
    provider = settings.oidc_provider()
    if not provider:
        return None
    app_settings = {
        "redirect_uri": f"{settings.public_url()}/oauth2callback",
        "cookie_secret": the_store().cookie_secret(),
    }
    return {"auth": provider | app_settings}


async def _repeat(chore: Callable[[], None], seconds: float) -> None:
    """No error ends it, since nothing would start it again."""
    while True:
        try:
            await asyncio.to_thread(chore)
        except InputError as error:
            _log.warning("Housekeeping failed, and will be tried again. %s", error)
        except Exception:
            _log.exception("Housekeeping failed, and will be tried again.")
        await asyncio.sleep(seconds)


@asynccontextmanager
async def housekeeping(app: object) -> AsyncIterator[None]:
    """Applies the retention period and frees what nobody uses, even while nobody visits."""

    incoming.remove_stale()
    isolated.readers.warm_up()
    gc.freeze()  # every collection would go through the modules, while all clicks wait
    tasks = [
        asyncio.create_task(_repeat(lambda: the_store().sweep(), _SWEEP_SECONDS)),
        asyncio.create_task(_repeat(held.forget_closed_pages, _FORGET_SECONDS)),
    ]
    yield
    for task in tasks:
        task.cancel()
