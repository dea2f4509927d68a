"""Starts the dashboard."""

import runpy
import secrets
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from evalcore import settings
from evalcore.errors import InputError
from evalcore.reading.formats.source import Source
from evalcore.util.languages import address_in
from evalcore.workspace import local_secret
from evalcore.workspace.access import LOCAL, Visitor
from evalcore.workspace.draft import Draft
from evalcore.workspace.opening import open_privately
from evalcore.workspace.store import Store


def launch(
    files: list[str], options: dict[str, Any], host: str, port: int, language: str | None, *, open_browser: bool
) -> int:
    _check_port(host, port)
    settings.oidc_provider()  # refuses incomplete settings before anything is saved
    store = Store(settings.data_folder())
    public = urlsplit(settings.public_url())
    name = "localhost" if host in (*settings.LOOPBACK, "0.0.0.0", "::") else host
    address = settings.public_url() or f"http://{name}:{port}"
    store.note_address(address)
    if files:
        is_local = host in settings.LOOPBACK and not settings.public_url()
        address += _saved(store, files, options, is_local)
    address = local_secret.added_to(address_in(language, address))
    del store  # its cache would hold a second copy of the data while the server runs
    print(f"evalcore is at {address}", flush=True)
    if open_browser:
        threading.Thread(target=_open_when_up, args=(name, port, address), daemon=True).start()
    flags = [
        ("server.address", host),
        ("server.port", port),
        ("server.headless", "true"),
        ("server.baseUrlPath", public.path),
        ("server.maxUploadSize", settings.UPLOAD_BYTES.value // settings.MB),
        ("logger.hideWelcomeMessage", "true"),
        ("browser.serverAddress", public.hostname or name),
        *(("server.allowedHosts", allowed) for allowed in settings.allowed_hosts(host)),
    ]
    sys.argv = ["streamlit", "run", str(_app_folder() / "serve.py"), *(f"--{flag}={value}" for flag, value in flags)]
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def _app_folder() -> Path:
    """Inside the installed package, or else at the top of a checkout."""
    package = Path(__file__).parent.parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: it may be in use. Choose another (--port).") from error


def _saved(store: Store, files: list[str], options: dict[str, Any], is_local: bool) -> str:
    """Saves the files, and returns their page's path. On a shared server, the first browser to open it owns them."""
    names = [options["truth_file"], *files, options["tune_on"], options["images"]]
    sources = [Source.from_path(Path(name)) for name in filter(None, names)]
    key = secrets.token_urlsafe(24)
    owner = LOCAL if is_local else Visitor.with_key(key)
    id, view = Draft("", sources, are_trusted=True).save_with(store, owner, options)
    store.remember_view(owner, id, view)
    query = {"e": id} if is_local else {"e": id, "claim": key}
    return "/overview?" + urlencode(query | view.to_query())


def _open_when_up(name: str, port: int, address: str) -> None:
    for _ in range(300):  # half a minute
        with suppress(OSError), socket.create_connection((name, port), timeout=1):
            open_privately(address)
            return
        time.sleep(0.1)
