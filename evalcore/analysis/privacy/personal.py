"""Columns that may identify a person. Links and reports leave them out unless the owner chooses them."""

import re

from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.util.cache import cached

_MOST_PLAIN_VALUES = 50  # a text column with more may name people, unless its header names a thing
_TEXTS_TRIED, _CHARACTERS_TRIED = 200, 200  # so that the patterns stay fast on any column
_MOST_LABEL_WORDS = 5  # a longer text is prose, which may mention anyone
_MOST_NAME_WORDS = 4
_FEWEST_NAMES, _FEWEST_CODES = 3, 10  # fewer distinct values are categories
_MOST_CATEGORIES = 12  # a column of so few whole numbers is no list of people
_NEARLY_ALL = 0.8
_PHONE_DIGITS, _SHORT_CODE_DIGITS = 9, 4
_PERSON_WORDS = """user customer client patient person people subject participant respondent member employee student
    applicant account author speaker annotator rater reviewer agent driver doctor physician owner sender recipient
    seller buyer player manager assignee rep representative operator nurse teacher analyst worker staff candidate
    contact by who kunde benutzer nutzer mitarbeiter cliente usuario paciente utilisateur"""
_PEOPLE = frozenset(_PERSON_WORDS.split())
_NUMBERED = frozenset({"no", "nr", "num", "number", "code", "ref", "hash", "handle", "full"})
_NAME = re.compile(
    r"(first|last|full|user|nick|sur|given|family|vor|nach)?names?|login|nom|prénom|prenom|nombre|apellidos?|nome"
)
_CONTACT = re.compile(
    r"e?mail|(tele|cell)?phone|tel|telefon|téléphone|teléfono|fax|address|addr|adresse|street|postcode|postal|zip"
    r"|zipcode|ssn|nino|passport|iban|ip|imei|mrn|dob|birth(date|day)?|geburtsdatum|lat(itude)?|lon(gitude)?|lng|url"
    rf"|({'|'.join(sorted(_PEOPLE))}|session|device|p|c|s)(id|no)"
)
_CHINESE = re.compile(
    "姓名|名字|電話|电话|手機|手机|地址|郵件|邮件|信箱|邮箱|身分證|身份证|生日|^(用戶|用户|客戶|客户|病人|患者)$"
)
# With one of these words a header names a kind or a thing: address_type, city_name.
_KINDS = frozenset({"type", "kind", "domain", "provider", "status", "count", "length", "country", "brand"})
_THING_WORDS = """city state region county language locale currency store shop site branch station product item category
    class label model task dataset topic department dept team segment channel version month day weekday week"""
_THINGS = _KINDS | frozenset(_THING_WORDS.split())
_CONTACT_VALUE = re.compile(
    r".+@.+\.\w+|https?://.+|(\d{1,3}\.){3}\d{1,3}|[\da-f]{0,4}(:[\da-f]{0,4}){4,7}|[\da-f-]{16,}"
    r"|(?=(\D*\d){7})[+(\d][\d ()./-]+",
    re.IGNORECASE,
)
_CODE = re.compile(r"[^\W\d]{0,12}[ _#-]?\d+")


def is_personal(table: Table, name: str) -> bool:
    return name not in table.derived and may_identify(table[name])


def is_made_from(name: str, source: str) -> bool:
    """Whether a column is another file's or model's version of the source, or the hour of its times."""
    return name.startswith(f"{source} (") or name == f"hour({source})"


@cached
def may_identify(column: Column) -> bool:
    return not profile(column).holds_flags and (_by_header(column) or _by_values(column))


def _by_header(column: Column) -> bool:
    """Whether the header names an id, a way to reach someone, a person, or a name that is not that of a thing."""
    without_digits = (word.rstrip("0123456789") for word in profile(column).words)
    parts = [word for word in without_digits if word]
    if _CHINESE.search(column.header) or profile(column).role == "id":
        return True
    if _KINDS.isdisjoint(parts) and any(map(_CONTACT.fullmatch, parts)):
        return True
    subject = [word for word in parts if word not in _NUMBERED and not _NAME.fullmatch(word)][-1:]
    if _PEOPLE.intersection(subject):
        return True
    return any(map(_NAME.fullmatch, parts)) and _THINGS.isdisjoint(subject)


def _holds_long_codes(column: Column) -> bool:
    """Whole numbers of one length: as long as a telephone's, or shorter ones that repeat and are not round."""
    texts = column.sample.levels.texts
    if not column.is_whole or len(set(map(len, texts))) != 1 or "year" in profile(column).words:
        return False
    is_repeated = _MOST_CATEGORIES < len(texts) <= _NEARLY_ALL * len(column.sample)
    are_round = all(text.endswith("0") for text in texts)
    return len(texts[0]) >= (_SHORT_CODE_DIGITS if is_repeated and not are_round else _PHONE_DIGITS)


def _by_values(column: Column) -> bool:
    """Whether the values look like ids, prose, contact details, names or codes."""
    traits, texts = profile(column), column.sample.levels.texts
    is_thing = not _THINGS.isdisjoint([word for word in traits.words if word not in ("name", *_NUMBERED)][-1:])
    if column.kind != "text":
        return column.kind == "number" and (traits.is_id or (not is_thing and _holds_long_codes(column)))
    sample = [text[:_CHARACTERS_TRIED] for text in texts[:_TEXTS_TRIED]]
    is_long = sum(len(text.split()) > _MOST_LABEL_WORDS for text in sample) > len(sample) / 2
    if traits.is_id or traits.is_free_text or is_long or any(map(_CONTACT_VALUE.fullmatch, sample)):
        return True
    are_names = len(sample) >= _FEWEST_NAMES and sum(map(_is_full_name, sample)) > _NEARLY_ALL * len(sample)
    are_codes = len(sample) >= _FEWEST_CODES and all(map(_CODE.fullmatch, sample))
    return not is_thing and (are_names or are_codes or len(texts) > _MOST_PLAIN_VALUES)


def _is_full_name(text: str) -> bool:
    """As in “Ada Lovelace” or “ada.lovelace”."""
    return (1 < len(text.split()) <= _MOST_NAME_WORDS and text.istitle()) or bool(
        re.fullmatch(r"[^\W\d_]+\.[^\W\d_]{3,}", text)
    )
