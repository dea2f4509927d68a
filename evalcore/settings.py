"""Every setting, each read from an environment variable when it is needed."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from evalcore.errors import InputError
from evalcore.util.messages import message


@dataclass(frozen=True)
class Limit:
    """A whole number from the environment. `unit` turns it into bytes or seconds."""

    variable: str
    default: int | Callable[[], int]
    unit: int = 1

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        if not text:
            text = str(self.default() if callable(self.default) else self.default)
        if not text.isdecimal():
            raise InputError(
                message("{variable} must be a whole number, not {value}.", variable=self.variable, value=repr(text))
            )
        return int(text) * self.unit


@cache
def _machine_bytes() -> int:
    """The machine's memory, or the container's if that has less."""
    import psutil

    files = (Path("/sys/fs/cgroup", name) for name in ("memory.max", "memory/memory.limit_in_bytes"))
    limits = [path.read_text().strip() for path in files if path.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])


LOOPBACK = ("localhost", "127.0.0.1", "::1")
MB = 2**20
UPLOAD_BYTES = Limit("EVALCORE_MAX_UPLOAD_MB", 1024, MB)
UNPACKED_BYTES = Limit("EVALCORE_MAX_UNPACKED_MB", 4096, MB)
COLUMNS = Limit("EVALCORE_MAX_COLUMNS", 10_000)
CLASSES = Limit("EVALCORE_MAX_CLASSES", 5_000)
CACHE_BYTES = Limit("EVALCORE_CACHE_MB", lambda: _machine_bytes() // 2 // MB, MB)
WORKERS = Limit("EVALCORE_WORKERS", 2)
WORKER_BYTES = Limit("EVALCORE_WORKER_MB", lambda: max(_machine_bytes() // 6 // MB, 512), MB)
WORKER_SECONDS = Limit("EVALCORE_WORKER_SECONDS", 180)
COMPUTE_SECONDS = Limit("EVALCORE_COMPUTE_SECONDS", 180)
OWNER_QUOTA_BYTES = Limit("EVALCORE_OWNER_QUOTA_MB", 10_240, MB)
TOTAL_QUOTA_BYTES = Limit("EVALCORE_TOTAL_QUOTA_MB", 51_200, MB)
RETENTION_SECONDS = Limit("EVALCORE_RETENTION_DAYS", 0, 86_400)


def data_folder() -> Path:
    return Path(os.environ.get("EVALCORE_DATA") or user_data_path("evalcore", appauthor=False))


def public_url() -> str:
    return os.environ.get("EVALCORE_PUBLIC_URL", "").rstrip("/")


def server() -> str:
    """Where `push` and `history` go. Empty means the local data folder."""
    return os.environ.get("EVALCORE_SERVER", "").strip().rstrip("/")


def token() -> str:
    return os.environ.get("EVALCORE_TOKEN", "").strip()


def allowed_users() -> list[str]:
    """Addresses and domains that may sign in. Empty means anyone whom the provider accepts."""
    return os.environ.get("EVALCORE_ALLOWED_USERS", "").replace(",", " ").casefold().split()


def oidc_provider() -> dict[str, str]:
    """The sign-in provider, under the names that Streamlit gives these settings. Empty without one."""
    variables = {
        "server_metadata_url": "EVALCORE_OIDC_METADATA_URL",
        "client_id": "EVALCORE_OIDC_CLIENT_ID",
        "client_secret": "EVALCORE_OIDC_CLIENT_SECRET",
    }
    if not any(map(os.environ.get, variables.values())):
        return {}
    if unset := [name for name in (*variables.values(), "EVALCORE_PUBLIC_URL") if not os.environ.get(name)]:
        raise InputError(message("Sign-in is only partly set up. Also set {variables}.", variables=", ".join(unset)))
    return {key: os.environ[name] for key, name in variables.items()}


def allowed_hosts(address: str) -> list[str]:
    """The names under which a server on this address answers. A list keeps other sites from rebinding one to it."""
    if public := urlsplit(public_url()).hostname:
        return [public, *LOOPBACK]
    return list(LOOPBACK) if address in LOOPBACK else ["*"]
