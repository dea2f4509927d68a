"""What programs call with a token: pushing a run, and reading a project's history."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message

from evalcore import settings
from evalcore.errors import InputError
from evalcore.reading.formats.source import Source
from evalcore.server.identity import uses_sign_in
from evalcore.util.wording import file_size
from evalcore.workspace.access import DeniedError, Visitor
from evalcore.workspace.projects import pushing, tokens
from evalcore.workspace.projects.client import timeline_named
from evalcore.workspace.projects.wire import from_form
from evalcore.workspace.store import the_store

_turns = asyncio.Semaphore(2)  # pushes that are in memory at once; the others wait on disk


def _for_bearers(
    handle: Callable[[Request, Visitor], Awaitable[Mapping[str, Any]]],
) -> Callable[[Request], Awaitable[Response]]:
    """The token is checked before any of the body is read."""

    @wraps(handle)
    async def answer(request: Request) -> Response:
        token, status = request.headers.get("Authorization", "").partition(" ")[2].strip(), 200
        try:
            visitor = await asyncio.to_thread(lambda: tokens.bearer(the_store(), token, needs_sign_in=uses_sign_in()))
            content = await handle(request, visitor)
        except DeniedError as denial:
            content, status = {"error": str(denial)}, 401
        except InputError as error:
            content, status = {"error": str(error)}, 422
        except (HTTPException, ClientDisconnect):
            content, status = {"error": "The form is damaged or cut short. Send it as multipart/form-data."}, 400
        return JSONResponse(content, status, {"Cache-Control": "no-store"})

    return answer


def _limited(request: Request) -> Request:
    room = limit = settings.UPLOAD_BYTES.value

    async def receive() -> Message:
        nonlocal room
        message = await request.receive()
        if (room := room - len(message.get("body", b""))) < 0:
            raise InputError(
                f"The push is over the server's limit of {file_size(limit)}. Send it as Parquet, or with fewer columns."
            )
        return message

    return Request(request.scope, receive)


@_for_bearers
async def push(request: Request, visitor: Visitor) -> Mapping[str, Any]:
    address = settings.public_url() or str(request.url.replace(query="")).removesuffix("/api/push")
    async with _limited(request).form(max_files=100) as form, _turns:
        items = [*request.query_params.multi_items(), *form.multi_items()]
        fields = [(name, value) for name, value in items if isinstance(value, str)]
        files = [
            (name.replace("-", "_"), Source.from_bytes(value.filename or name, await value.read()))
            for name, value in items
            if isinstance(value, UploadFile)
        ]
        return await asyncio.to_thread(pushing.push, the_store(), visitor, *from_form(fields, files), address)


@_for_bearers
async def history(request: Request, visitor: Visitor) -> Mapping[str, Any]:
    name, group = request.query_params.get("project", ""), tuple(request.query_params.getlist("where"))
    return (await asyncio.to_thread(timeline_named, the_store(), visitor, name, group)).to_wire()
