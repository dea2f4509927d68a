"""Opening an address in the user's browser."""

import tempfile
import time
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path

from evalcore import settings

_KEPT_SECONDS = 300  # for the browser to start
_PAGE = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={0}">'
    '<title>evalcore</title><p><a href="{0}">Open evalcore</a></p></html>'
)


def open_privately(address: str) -> None:
    """Everyone on a computer can read a browser's command line, so it gets a private file that leads to the address."""
    folder = settings.data_folder().absolute()
    with suppress(OSError):  # the caller also prints or returns the address
        for old in folder.glob("evalcore-open-*.html"):
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(suffix=".html", prefix="evalcore-open-", dir=folder, delete=False) as file:
            file.write(_PAGE.format(escape(address)).encode())
        webbrowser.open(Path(file.name).as_uri())
