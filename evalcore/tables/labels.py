"""One spelling and one order for labels."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

from evalcore.errors import InputError
from evalcore.tables.numbers import MISSING_NUMBERS, MISSING_WORDS, are_versions
from evalcore.tables.vocabulary import OPPOSITES
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted

_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,29})(\.\d{0,30}(e[+-]?\d\d?)?|e[+-]\d\d?|,0{1,2})?", re.IGNORECASE)
BOOLEANS = {"false": "0", "true": "1", "falsch": "0", "wahr": "1", "faux": "0", "vrai": "1"}


def canonical(text: str) -> str:
    """One spelling for 1, 1.0 and １. Leading zeros are kept."""
    text = unicodedata.normalize("NFKC", text).strip().strip("\u200b\ufeff")
    plain = text.replace("−", "-")
    if _PLAIN_NUMBER.fullmatch(plain):
        number = Decimal(plain.replace(",", "."))
        return str(int(number)) if number == int(number) else f"{number:f}".rstrip("0")
    return text


def is_numeric(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", label))


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers as numbers, then words, with class 2 before class 10."""

    def place(label: str) -> tuple[float, list[str], str]:
        padded = [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", label.casefold())]
        return float(label) if is_numeric(label) else float("inf"), padded, label

    return sorted(set(labels), key=place)


def spellings(texts: Collection[str]) -> dict[str, str]:
    return {text: text for text in texts} if are_versions(texts) else {text: canonical(text) for text in texts}


def rough_classes(texts: Collection[str]) -> list[str]:
    """The classes as far as one column can tell them, for guessing."""
    labels = {label.casefold(): label for label in spellings(texts).values()}
    real = {key: label for key, label in labels.items() if key not in MISSING_WORDS}
    plain = [label for key, label in real.items() if key not in MISSING_NUMBERS]
    if all(is_numeric(label) or label.casefold() in BOOLEANS for label in plain):
        return in_order(BOOLEANS.get(label.casefold(), label) for label in plain)
    return in_order(real.values())


def usual_positive(classes: Iterable[str]) -> str | None:
    labels = {label.casefold(): label for label in classes}
    if len(labels) != 2:
        return None
    if set(labels) <= BOOLEANS.keys():
        return next((label for key, label in labels.items() if BOOLEANS[key] == "1"), None)
    return next((labels[yes] for no, yes in OPPOSITES if set(labels) == {no, yes}), None)


def opposite(label: str) -> str:
    """The other class of a two-class file in which only one appears."""
    for pair in OPPOSITES:
        if label.casefold() in pair:
            other = pair[1 - pair.index(label.casefold())]
            if label.isupper():
                return other.upper()
            return other.title() if label.istitle() else other
    return message("not {name}", name=label)


def find_class(text: str, classes: Iterable[str]) -> str:
    """The class that the user means by `text`."""
    labels, wanted = list(classes), canonical(text)
    if wanted in labels:
        return wanted

    def loosely(label: str) -> str:
        return BOOLEANS.get(label.casefold(), label.casefold())

    matches = [label for label in labels if loosely(label) == loosely(wanted)]
    if len(matches) != 1:
        raise InputError(
            message(
                "There is no class {name}. The classes are {classes}.", name=quoted(text), classes=listed(labels, 12)
            )
        )
    return matches[0]
