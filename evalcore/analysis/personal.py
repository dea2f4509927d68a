"""Columns that may identify a person. Links and reports leave them out unless the owner chooses them."""

import re

from evalcore.analysis.slices.facets import is_free_text
from evalcore.analysis.slices.screening import is_id
from evalcore.memo import remembered
from evalcore.reading.label_sets import holds_flags
from evalcore.reading.vocabulary import meaning, words
from evalcore.table import Column

_MOST_PLAIN_VALUES = 50
_PERSON_WORDS = """user customer client patient person people subject participant respondent member employee student
    applicant account author speaker annotator rater reviewer agent driver doctor physician owner sender recipient
    seller buyer player who kunde benutzer nutzer mitarbeiter cliente usuario paciente utilisateur"""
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


@remembered(1)
def why_personal(column: Column) -> str | None:
    """What the column seems to hold, as in “it looks like names”; None if it is safe to share."""
    if holds_flags(column):
        return None
    return _by_header(column.header) or _by_values(column)


def _by_header(header: str) -> str | None:
    parts = {re.sub(r"\d+$", "", word) for word in words(header)}
    if _CHINESE.search(header) or (not parts & _KINDS and any(map(_CONTACT.fullmatch, parts))):
        return "contact details or ids"
    if meaning(header).role == "id" or (parts & _PEOPLE and parts <= _PEOPLE | _NUMBERED):
        return "ids"
    return "names" if not parts & _THINGS and any(map(_NAME.fullmatch, parts)) else None


def _holds_long_codes(column: Column) -> bool:
    """Whole numbers of one length: as long as a telephone's, or shorter ones that repeat and are not round."""
    texts = column.sample.levels.texts
    if not column.is_whole or len(set(map(len, texts))) != 1 or "year" in words(column.header):
        return False
    is_repeated = 12 < len(texts) <= 0.8 * len(column.sample) and not all(text.endswith("0") for text in texts)
    return len(texts[0]) >= (4 if is_repeated else 9)


def _by_values(column: Column) -> str | None:
    if column.kind == "date":
        return None
    if is_id(column):
        return "ids"
    texts, is_thing = column.sample.levels.texts, bool(_THINGS & set(words(column.header)))
    if column.kind == "number":
        return "contact details or ids" if not is_thing and _holds_long_codes(column) else None
    some = [text[:200] for text in texts[:200]]
    if any(map(_CONTACT_VALUE.fullmatch, some)):
        return "contact details or ids"
    if is_free_text(column) or sum(len(text.split()) > 5 for text in some) > len(some) / 2:
        return "free text"
    if is_thing:
        return None
    if len(some) >= 3 and sum(1 < len(text.split()) <= 4 and text.istitle() for text in some) > 0.8 * len(some):
        return "names"
    is_coded = len(some) >= 10 and all(map(_CODE.fullmatch, some))
    return "ids" if is_coded or len(texts) > _MOST_PLAIN_VALUES else None
