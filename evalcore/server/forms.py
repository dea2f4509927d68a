"""A request's form, with its files written to disk as they arrive."""

import asyncio
import os
from pathlib import Path

from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File
from starlette.exceptions import HTTPException
from starlette.requests import Request

from evalcore import settings
from evalcore.errors import InputError, ServerError, TooLargeError
from evalcore.reading.formats.source import Source
from evalcore.util import priority
from evalcore.util.wording import file_size
from evalcore.workspace import incoming
from evalcore.workspace.database import storage_errors
from evalcore.workspace.projects.wire import Fields, Files

_MOST_FILES = 100
_MOST_WAITING = 10  # files of the largest size, on disk and not yet saved
_BATCH_BYTES = settings.MB
_FRAME_BYTES = 2**16  # the form's own headers

_arriving: dict[Request, int] = {}  # the size of each form that is still being received


def _text(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")


async def receive_form(request: Request) -> tuple[Fields, Files]:
    limit = settings.UPLOAD_BYTES.value
    scratch = incoming.Scratch()
    _arriving[request] = min(int(request.headers.get("Content-Length", limit)), limit)
    try:
        waiting_bytes = sum(_arriving.values()) + await asyncio.to_thread(incoming.size)
        if waiting_bytes > _MOST_WAITING * max(limit, 2**30):
            raise ServerError("Too many files are waiting to be read on this server. Try again in a few minutes.")
        return await _received(request, limit, scratch)
    except BaseException as error:
        scratch.remove()
        if isinstance(error, FormParserError | ValueError) and not isinstance(error, InputError):
            raise HTTPException(400) from None
        raise
    finally:
        del _arriving[request]


async def _received(request: Request, limit: int, scratch: incoming.Scratch) -> tuple[Fields, Files]:
    fields, files = list[Field](), list[File]()

    def add(file: File) -> None:
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        files.append(file)
        if len(files) > _MOST_FILES:
            raise InputError(f"A form can hold {_MOST_FILES} files.")

    def write(content: bytes) -> None:
        if len(content) > _BATCH_BYTES:
            priority.wait_for_clicks()
        parser.write(content)

    options = {"UPLOAD_DIR": str(scratch.path), "UPLOAD_DELETE_TMP": False}
    headers = {"Content-Type": request.headers.get("Content-Type", "application/x-www-form-urlencoded").encode()}
    parser = create_form_parser(headers, fields.append, add, config=options)
    size, batch = 0, bytearray()
    with storage_errors():
        async for chunk in request.stream():
            size += len(chunk)
            if size > limit + _FRAME_BYTES:
                raise TooLargeError(
                    f"The upload is over the server's limit of {file_size(limit)}. Send it as Parquet, or with fewer "
                    "columns."
                )
            batch += chunk
            if len(batch) > _BATCH_BYTES or not chunk:
                await asyncio.to_thread(write, bytes(batch))
                batch.clear()
        parser.finalize()
    named = [(_text(file.field_name), _as_source(file, scratch)) for file in files]
    return [(_text(field.field_name), _text(field.value)) for field in fields], named


def _as_source(file: File, scratch: incoming.Scratch) -> Source:
    on_disk = Path(os.fsdecode(file.actual_file_name or b""))
    return scratch.source(on_disk.name, _text(file.file_name or file.field_name))
