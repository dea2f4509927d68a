"""Streamlit would hold each upload in memory, twice. A large one goes to disk, and Streamlit gets only its name."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from urllib3 import encode_multipart_formdata

from evalcore.errors import InputError
from evalcore.server.forms import receive_form
from evalcore.server.held import Held, of_session

_UPLOAD = re.compile(r"/_stcore/upload_file/([^/]+)/([^/]+)$")
_SMALL_BYTES = 2**15


class SpooledUploads:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = _UPLOAD.search(scope["path"]) if scope.get("method") in ("PUT", "DELETE") else None
        held = of_session(address[1]) if address else None
        if address is None or held is None:
            return await self.app(scope, receive, send)
        file_id = address[2]
        if scope["method"] == "DELETE":
            held.sources.pop(file_id, None)
            held.sendings.pop(file_id, None)
            return await self.app(scope, receive, send)
        held.begin_sending(file_id)
        try:
            return await self._put(held, file_id, scope, receive, send)
        finally:
            held.end_sending(file_id)

    async def _put(self, held: Held, file_id: str, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        length = request.headers.get("Content-Length")
        if length is not None and int(length) <= _SMALL_BYTES:
            return await self.app(scope, receive, send)
        # Streamlit checks the session and its token before a byte is written.
        answer = await self._as_empty_file(scope, "")
        if answer[0]["status"] == 204:
            try:
                _, ((_, source),) = await receive_form(request)
            except (ValueError, HTTPException, ClientDisconnect) as error:
                if isinstance(error, InputError):
                    refusal = PlainTextResponse(str(error), 413)
                else:
                    refusal = PlainTextResponse("The form is damaged.", 400)
                return await refusal(scope, receive, send)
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
