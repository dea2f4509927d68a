"""Streamlit sends its 9 MB of scripts as they are. They never change, so each is compressed once."""

import gzip
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

_FOLDER = files("streamlit") / "static" / "static"
_TYPES = {"js": "text/javascript", "css": "text/css"}
_CACHED_FOR_A_YEAR = {"Cache-Control": "public, immutable, max-age=31536000"}
_FILES = frozenset(
    f"{kind}/{file.name}" for kind in _TYPES for file in (_FOLDER / kind).iterdir() if file.name.endswith(kind)
)


def gzipped(request_headers: Headers, content: bytes, media_type: str, headers: Mapping[str, str]) -> Response:
    """A response from gzipped content, unpacked for a client that cannot."""
    if "gzip" not in request_headers.get("accept-encoding", ""):
        return Response(gzip.decompress(content), headers=headers, media_type=media_type)
    return Response(
        content, headers={**headers, "Content-Encoding": "gzip", "Vary": "Accept-Encoding"}, media_type=media_type
    )


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress((_FOLDER / name).read_bytes(), 6)


class CompressedStatics:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = scope.get("path", "").rpartition("/static/")[2]
        if scope.get("method") != "GET" or name not in _FILES:
            return await self.app(scope, receive, send)
        content = await run_in_threadpool(_compressed, name)
        media_type = _TYPES[name.partition("/")[0]]
        response = gzipped(Headers(scope=scope), content, media_type, _CACHED_FOR_A_YEAR)
        return await response(scope, receive, send)
