"""Sentences that are worded when they are shown, so that one result serves readers in every language."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from string import Formatter
from typing import Any

from evalcore.util.languages import ENGLISH, LANGUAGES, current, speaking, translations

_HAN, _WIDE_MARKS, _LATIN = "[\u4e00-\u9fff]", "[，。、：；？！「」（）]", "[A-Za-z0-9%]"
_NO_SPACE = re.compile(f"{_HAN}{_HAN}|{_WIDE_MARKS}[\\w「（]|\\w{_WIDE_MARKS}")
_ONE_SPACE = re.compile(f"{_HAN}{_LATIN}|{_LATIN}{_HAN}")


class Message(str):
    """Its own text is the English, which the terminal, the API and JSON use.

    Joining or changing it as a string loses the other languages. Put it into another message instead.
    """

    translated: Callable[[], str]  # in the current language


def _message(english: str, translated: Callable[[], str]) -> str:
    made = Message(english)
    made.translated = translated
    return made


def message(template: str, /, **values: object) -> str:
    """`template` is a literal with named places, as for `str.format`. The values may be messages themselves."""
    return _message(template.format_map(values), partial(_filled, "gettext", (template,), values))


def message_in(context: str, template: str, /, **values: object) -> str:
    """For English words that mean different things in different places."""
    return _message(template.format_map(values), partial(_filled, "pgettext", (context, template), values))


def plural_message(one: str, many: str, size: int, values: Mapping[str, object]) -> str:
    english = (one if size == 1 else many).format_map(values)
    return _message(english, partial(_filled, "ngettext", (one, many, size), values))


def _filled(look_up: str, key: tuple[object, ...], values: Mapping[str, object]) -> str:
    return formatted(getattr(translations(current.get()), look_up)(*key), values)


def formatted(template: str, values: Mapping[str, object]) -> str:
    """Fills a template that is in the current language already."""
    text = ""
    for literal, name, *_rest in Formatter().parse(template):
        text = _spaced(text, literal)
        text = text if name is None else _spaced(text, str(worded_throughout(values[name])))
    return text


def _spaced(before: str, after: str) -> str:
    """Chinese takes a space only beside Latin letters and digits, and a template cannot know which a value holds."""
    seam = before.rstrip(" ")[-1:] + after.lstrip(" ")[:1]
    if _NO_SPACE.fullmatch(seam):
        return before.rstrip(" ") + after.lstrip(" ")
    return f"{before.rstrip(' ')} {after.lstrip(' ')}" if _ONE_SPACE.fullmatch(seam) else before + after


def derived(function: Callable[..., str], *arguments: object) -> str:
    """What a function makes of some messages, in whichever language. It must be one that can be pickled."""
    with speaking(ENGLISH):
        return _message(function(*arguments), partial(_applied, function, arguments))


def _applied(function: Callable[..., str], arguments: tuple[object, ...]) -> str:
    return function(*worded_throughout(arguments))


def worded(text: str) -> str:
    """In the current language. Users' own text stays as it is."""
    return text.translated() if isinstance(text, Message) and current.get() != ENGLISH else text


def worded_throughout(data: Any) -> Any:
    """Dictionaries, lists and tuples, with each message in them worded."""
    if current.get() == ENGLISH:
        return data
    if isinstance(data, dict):
        return {worded(key): worded_throughout(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(worded_throughout, data))
    return worded(data)


def _(template: str, /, **values: object) -> str:
    """Worded at once, for what is shown now and never kept."""
    return worded(message(template, **values))


def to_stored(text: str) -> str | dict[str, str]:
    """For JSON, in every language."""
    if not isinstance(text, Message):
        return text
    texts = {}
    for language in LANGUAGES:
        with speaking(language):
            texts[language] = worded(text)
    return texts


def from_stored(stored: str | Mapping[str, str]) -> str:
    return stored if isinstance(stored, str) else _message(stored[ENGLISH], partial(_looked_up, stored))


def _looked_up(texts: Mapping[str, str]) -> str:
    return texts.get(current.get(), texts[ENGLISH])
