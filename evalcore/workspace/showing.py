"""Opening the dashboard on a result that a program holds."""

import atexit
import secrets
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode, urlsplit

from evalcore import settings
from evalcore.analysis.model import Analysis
from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.media.album import Album
from evalcore.reading.assemble import assemble
from evalcore.reading.formats.source import FileOptions, Source
from evalcore.util.cache import cached
from evalcore.workspace import local_secret
from evalcore.workspace.access import LOCAL, DeniedError
from evalcore.workspace.opening import open_privately
from evalcore.workspace.projects.wire import as_source
from evalcore.workspace.store import the_store
from evalcore.workspace.upload import Upload

_CONNECT_SECONDS = 1  # an app that is up accepts a connection at once
_PROOF_SECONDS = 10  # a busy one may be slow to answer
_LONGEST_PROOF = 100  # bytes read from what may be a stranger's server; a proof has 64
_POLL_SECONDS = 0.1


def show(analysis: Analysis, page: str, open_browser: bool) -> str:
    address = f"{_running_app()}/{page}?{urlencode({'e': _saved(analysis)} | analysis.view.to_query())}"
    address = local_secret.added_to(address)
    if open_browser:
        open_privately(address)
    return address


def _saved(analysis: Analysis) -> str:
    """The id under which the dataset is in the store. It is saved first, unless an earlier call did that."""
    dataset, store = analysis.dataset, the_store()
    ids = _ids_of(dataset)
    if ids:
        with suppress(DeniedError):  # it may have been deleted since
            store.check(LOCAL, ids[-1])
            return ids[-1]
    uploads = [Upload(as_source(table, table.name), FileOptions(), table) for table in dataset.files]
    if dataset.pictures is not None and any(dataset.pictures.album.names):
        uploads.append(_as_archive(dataset.pictures.album))
    album = Album.of_zip(uploads[-1].source.open) if uploads[-1].is_album else None
    as_stored = assemble(dataset.files, dataset.roles, album=album, asks=False)
    id = store.save(LOCAL, ", ".join(table.name for table in dataset.files), uploads, as_stored)
    ids.append(id)
    store.remember_view(LOCAL, id, analysis.view)
    return id


def _as_archive(album: Album) -> Upload:
    pictures = [Source.from_bytes(name, album.read(number)) for number, name in enumerate(album.names)]
    return Upload.of_pictures(Source.bundle("pictures", pictures))


@cached
def _ids_of(dataset: Dataset) -> list[str]:
    """The ids that a dataset was saved under. The list is kept with the dataset, and `_saved` adds to it."""
    return []


def _is_up(address: str) -> bool:
    parts = urlsplit(address)
    with suppress(OSError), socket.create_connection((parts.hostname, parts.port or 443), timeout=_CONNECT_SECONDS):
        return True
    return False


def _is_own(address: str) -> bool:
    """A colleague's app may have taken the port since, and must not be sent the secret."""
    parts, challenge = urlsplit(address), secrets.token_hex(16)
    if parts.hostname not in settings.LOOPBACK:
        return True  # it gets no secret
    local_secret.ensure()
    with suppress(OSError, HTTPException), closing(HTTPConnection(parts.netloc, timeout=_PROOF_SECONDS)) as connection:
        connection.request("GET", f"{parts.path}{local_secret.PROOF_PATH}?challenge={challenge}")
        return connection.getresponse().read(_LONGEST_PROOF) == local_secret.proof(challenge).encode()
    return False


def _running_app() -> str:
    """The app that was started on this data folder, or else a new one, which ends with this program."""
    address = the_store().noted_address
    if address and _is_up(address) and _is_own(address):
        return address
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "evalcore", "app", "--no-browser", "--port", str(port)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(process.terminate)
    address = f"http://localhost:{port}"
    while not _is_up(address):
        if process.poll() is not None:
            raise InputError("The dashboard did not start. Run “evalcore app” in a terminal to see why.")
        time.sleep(_POLL_SECONDS)
    return address
