"""The languages that evalcore speaks, and the one that the present reader gets."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.resources import files

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh-TW": "繁體中文"}  # each by its own name
_MOST_PREFERENCES = 10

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


def preferred(accept_language: str) -> str:
    """The first in a browser's list that evalcore speaks. Hong Kong's Chinese has Taiwan's script, and so gets it."""
    for tag in (entry.partition(";")[0].strip() for entry in accept_language.split(",")[:_MOST_PREFERENCES]):
        if tag.partition("-")[0] in (ENGLISH, ""):
            return ENGLISH
        if match := next((language for language in LANGUAGES if _script(language) == _script(tag)), None):
            return match
    return ENGLISH


def _script(tag: str) -> tuple[str, str | None] | None:
    from babel import Locale, UnknownLocaleError

    with suppress(ValueError, UnknownLocaleError):
        locale = Locale.parse(tag, sep="-")
        return locale.language, locale.script
    return None


def address_in(language: str | None, address: str) -> str:
    return f"{address}{'&' if '?' in address else '?'}lang={language}" if language else address
