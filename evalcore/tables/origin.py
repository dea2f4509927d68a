"""The file that a table was read from."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """`name` is the one that its owner knows it by. `options` are those that overruled how it is read."""

    name: str
    path: Path
    changed: int
    options: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, name: str, path: Path | None, options: dict[str, object]) -> "Origin | None":
        if path is None or not path.is_file():
            return None
        stated = tuple((option, str(value)) for option, value in options.items() if value is not None)
        return cls(name, path.absolute(), path.stat().st_mtime_ns, stated)

    @property
    def sha256(self) -> str | None:
        """None if the file has changed since it was read."""
        with suppress(OSError):
            if self.path.stat().st_mtime_ns == self.changed:
                return _digest(self.path, self.changed)
        return None


@lru_cache(maxsize=256)
def _digest(path: Path, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
