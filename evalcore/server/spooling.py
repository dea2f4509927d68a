"""Streamlit would hold each upload in memory, twice. A large one goes to disk, and Streamlit gets only its name."""

import re
import time
from weakref import WeakValueDictionary

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import runtime
from urllib3 import encode_multipart_formdata

from evalcore.errors import InputError
from evalcore.reading.formats.source import Source
from evalcore.server.forms import receive_form
from evalcore.workspace import memory
from evalcore.workspace.draft import Draft

_UPLOAD = re.compile(r"/_stcore/upload_file/([^/]+)/([^/]+)$")
_SMALL_BYTES = 2**15
_RECONNECT_SECONDS = 150  # Streamlit lets a page come back for two minutes
_IDLE_SECONDS = 30


class Held:
    """A page's files that are not saved yet. Streamlit keeps a closed page's state until other visitors push it out."""

    def __init__(self, session_id: str) -> None:
        self.sources: dict[str, Source] = {}
        self.draft: Draft | None = None
        self.used = self.connected = time.monotonic()
        _held[session_id] = self
        memory.ledger.register(self)

    @property
    def size(self) -> int:
        """Of a draft that nobody is working on."""
        draft = self.draft
        return 0 if draft is None or time.monotonic() < self.used + _IDLE_SECONDS else draft.size

    def shrink(self, size: int) -> int:
        """The draft's files are read again if someone comes back to it."""
        if freed := self.size * (size > 0):
            self.draft = None
        return freed


_held: WeakValueDictionary[str, Held] = WeakValueDictionary()


def forget_closed_pages() -> None:
    for session_id, held in list(_held.items()):
        if runtime.exists() and runtime.get_instance().is_active_session(session_id):
            held.connected = time.monotonic()
        elif time.monotonic() > held.connected + _RECONNECT_SECONDS:
            held.sources, held.draft = {}, None


class SpooledUploads:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = _UPLOAD.search(scope["path"]) if scope.get("method") in ("PUT", "DELETE") else None
        if found is None or (held := _held.get(found[1])) is None:
            return await self.app(scope, receive, send)
        request, file_id = Request(scope, receive), found[2]
        if scope["method"] == "DELETE":
            held.sources.pop(file_id, None)
        if scope["method"] == "DELETE" or int(request.headers.get("Content-Length", 2**62)) <= _SMALL_BYTES:
            return await self.app(scope, receive, send)
        # Streamlit checks the session and its token before a byte is written.
        answer = await self._as_empty_file(scope, "")
        if answer[0]["status"] == 204:
            try:
                _, ((_, source),) = await receive_form(request)
            except (ValueError, HTTPException, ClientDisconnect) as error:
                said, status = (str(error), 413) if isinstance(error, InputError) else ("The form is damaged.", 400)
                return await PlainTextResponse(said, status)(scope, receive, send)
            held.sources[file_id] = source
            answer = await self._as_empty_file(scope, source.name)
        for message in answer:
            await send(message)
        return None

    async def _as_empty_file(self, scope: Scope, name: str) -> list[Message]:
        body, kind = encode_multipart_formdata({"file": (name or "file", b"")})
        headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-type", b"content-length")]
        answer: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        async def send(message: Message) -> None:
            answer.append(message)

        await self.app({**scope, "headers": [*headers, (b"content-type", kind.encode())]}, receive, send)
        return answer
