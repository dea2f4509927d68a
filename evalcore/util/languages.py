"""The languages that evalcore speaks, and the one that the present reader gets."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh-TW": "繁體中文"}  # each by its own name

current = ContextVar("language", default=ENGLISH)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = current.set(language)
    try:
        yield
    finally:
        current.reset(token)


def locale_of(language: str) -> str:
    """As gettext and Babel spell it."""
    return language.replace("-", "_")


@cache
def translations(language: str) -> gettext.NullTranslations:
    from babel.messages import mofile, pofile  # English needs none of Babel, which is slow to import

    compiled = io.BytesIO()
    with (files("evalcore") / "locale" / f"{locale_of(language)}.po").open("rb") as catalogue:
        mofile.write_mo(compiled, pofile.read_po(catalogue))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
