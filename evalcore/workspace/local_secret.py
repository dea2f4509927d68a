"""The secret that tells the data folder's own user from other people on the same computer.

The addresses that the command line prints carry it. It lies in a file that only that user can read.
"""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from evalcore import settings

PARAMETER = "secret"
PROOF_PATH = "/api/local"
_FILE = "evalcore.secret"
_SECRET_BYTES = 24  # 192 random bits cannot be guessed


def _read() -> str:
    """Empty if there is none yet."""
    with suppress(OSError, UnicodeError):
        return (settings.data_folder() / _FILE).read_text("ascii").strip()
    return ""


def ensure() -> str:
    """Makes the secret if there is none. Empty if it cannot be written: the app must start even on a full disk."""
    path = settings.data_folder() / _FILE
    with suppress(OSError):
        if not _read():
            _create(path)
        path.chmod(0o600)  # a copy from a backup may be open to all
    return _read()


def _create(path: Path) -> None:
    """The file appears whole. Of two programs that start together, the first one's stays."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=_FILE, dir=path.parent)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(secrets.token_hex(_SECRET_BYTES))
        try:
            os.link(draft, path)
        except OSError:
            if not _read():  # the disk has no hard links, or the file is empty
                Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def added_to(address: str) -> str:
    """The address with the secret in its query. Only an address on this computer gets it."""
    parts = urlsplit(address)
    if parts.hostname not in settings.LOOPBACK or settings.public_url():
        return address
    secret = ensure()
    if not secret:
        return address
    query = f"{PARAMETER}={secret}"
    if parts.query:
        query = f"{parts.query}&{query}"
    return parts._replace(path=parts.path or "/", query=query).geturl()


def is_secret(text: str) -> bool:
    return _is_same(text, _read())


def _derived(purpose: str) -> str:
    """HMAC-SHA256(secret, purpose): it shows that one knows the secret, without giving it away."""
    secret = _read()
    return hmac.new(secret.encode(), purpose.encode(errors="replace"), "sha256").hexdigest() if secret else ""


def cookie_name() -> str:
    """One for each data folder, since a browser shares its cookies between all the ports of localhost."""
    return f"evalcore_local_{_derived('cookie name')[:12]}"


def cookie_value() -> str:
    return _derived("cookie value")


def is_cookie_value(text: str) -> bool:
    return _is_same(text, cookie_value())


def proof(challenge: str) -> str:
    """By this a program knows that the app on some port is its user's own, before it sends a browser there."""
    return _derived(f"proof {challenge}")


def _is_same(offered: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
