"""A link's page in every language, as it is stored, so that no reader waits for theirs."""

import gzip
import io
from zipfile import ZipFile

from evalcore.dataset import Dataset
from evalcore.present.blocks import Section
from evalcore.util.languages import LANGUAGES, current, speaking
from evalcore.version import __version__
from evalcore.workspace.access import Link, brief_html

EDITION = f"{__version__} {' '.join(LANGUAGES)}"  # a brief of any other is written again


def written(dataset: Dataset, link: Link, trend: Section | None = None) -> bytes:
    stored = io.BytesIO()
    with ZipFile(stored, "w") as archive:
        for language in LANGUAGES:
            with speaking(language):
                archive.writestr(language, gzip.compress(brief_html(dataset, link, trend).encode(), 6))
    return stored.getvalue()


def page(stored: bytes) -> bytes:
    """Gzipped, in the current language."""
    with ZipFile(io.BytesIO(stored)) as archive:
        return archive.read(current.get())
