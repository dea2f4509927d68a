"""What programs call with a token: pushing a run, and reading a project's history."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from evalcore import settings
from evalcore.errors import InputError, ServerError
from evalcore.server.forms import receive_form
from evalcore.server.identity import uses_sign_in
from evalcore.util import progress
from evalcore.workspace import incoming
from evalcore.workspace.access import DeniedError, Visitor
from evalcore.workspace.projects import pushing, tokens
from evalcore.workspace.projects.client import timeline_named
from evalcore.workspace.projects.wire import from_form
from evalcore.workspace.store import the_store

_turns = asyncio.Semaphore(3)  # pushes that hold a thread at once; the others wait on disk


def _for_bearers(
    handle: Callable[[Request, Visitor], Awaitable[Mapping[str, object]]],
) -> Callable[[Request], Awaitable[Response]]:
    """The token is checked before any of the body is read."""

    @wraps(handle)
    async def answer(request: Request) -> Response:
        token = request.headers.get("Authorization", "").partition(" ")[2].strip()
        status = 200
        try:
            visitor = await asyncio.to_thread(lambda: tokens.bearer(the_store(), token, needs_sign_in=uses_sign_in()))
            with incoming.cleared_afterwards():
                content = await handle(request, visitor)
        except DeniedError as denial:
            content, status = {"error": str(denial)}, 401
        except ServerError as error:
            content, status = {"error": str(error)}, 500  # not 503, after which a client would drop the message
        except InputError as error:
            content, status = {"error": str(error)}, 422
        except (HTTPException, ClientDisconnect):
            content, status = {"error": "The form is damaged or cut short. Send it as multipart/form-data."}, 400
        return JSONResponse(content, status, {"Cache-Control": "no-store"})

    return answer


@_for_bearers
async def push(request: Request, visitor: Visitor) -> Mapping[str, object]:
    address = settings.public_url() or str(request.url.replace(query="")).removesuffix("/api/push")
    fields, files = await receive_form(request)
    fields = [*request.query_params.multi_items(), *fields]
    files = [(name.replace("-", "_"), source) for name, source in files]
    is_abandoned = False

    def stop_if_abandoned(share: float, step: str) -> None:
        if is_abandoned:
            raise ClientDisconnect

    def work() -> pushing.Pushed:
        with progress.listening(stop_if_abandoned):
            return pushing.push(the_store(), visitor, *from_form(fields, files), address)

    async with _turns:
        done = asyncio.ensure_future(asyncio.to_thread(work))
        while not done.done():
            is_abandoned = await request.is_disconnected()
            await asyncio.wait([done], timeout=0.2)
        return done.result()


@_for_bearers
async def history(request: Request, visitor: Visitor) -> Mapping[str, object]:
    name, group = request.query_params.get("project", ""), tuple(request.query_params.getlist("where"))
    return (await asyncio.to_thread(timeline_named, the_store(), visitor, name, group)).to_wire()
