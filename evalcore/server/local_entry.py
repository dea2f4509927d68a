"""Trades the secret in an address for a cookie, so that it leaves the address bar before any page is drawn."""

from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from evalcore.server.identity import cookie_path
from evalcore.workspace import local_secret

_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


class LocalEntry:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "GET" and local_secret.PARAMETER in (request := Request(scope)).query_params:
            return await _without_secret(request)(scope, receive, send)
        return await self.app(scope, receive, send)


def _without_secret(request: Request) -> Response:
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != local_secret.PARAMETER])
    page = "./" + quote(request.scope["path"].rpartition("/")[2])  # relative, so that it leads to no other host
    response = RedirectResponse(f"{page}?{query}" if query else page, 303, {"Cache-Control": "no-store"})
    if local_secret.is_secret(request.query_params[local_secret.PARAMETER]):
        name, value = local_secret.cookie_name(), local_secret.cookie_value()
        response.set_cookie(name, value, _COOKIE_SECONDS, path=cookie_path(), httponly=True, samesite="lax")
    return response
