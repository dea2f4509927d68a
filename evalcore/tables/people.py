"""Columns that put people into groups which the law, or common decency, protects."""

import re

from evalcore.tables.column import Column
from evalcore.tables.vocabulary import words

_NAMES = """sex gender male female race ethnicity ethnic religion disability disabled nationality marital marriage
    married pregnant pregnancy dob birthdate birthyear birth born caste geschlecht sexo sexe género raza"""
_WORDS = frozenset(_NAMES.split())
_CHINESE = re.compile("性別|性别|種族|种族|族裔|族群|民族|宗教|國籍|国籍|婚姻|身心障礙|残疾")
# With one of these, an age is that of a thing.
_THING_NAMES = """account car vehicle house housing building property loan policy device machine equipment tree days
    months credit file store asset"""
_THINGS = frozenset(_THING_NAMES.split())
_SEXES, _MOST_SEXES = (("male", "female"), ("man", "woman"), ("男", "女"), ("男性", "女性")), 6
_OF_A_CONTEST = frozenset({"id", "date", "time", "distance", "length", "number", "no", "track"})  # as in race_id


def is_age(column: Column) -> bool:
    return _names_an_age(column.header)


def _names_an_age(header: str) -> bool:
    named = set(words(header))
    return ("age" in named and named.isdisjoint(_THINGS)) or bool(re.search("年齡|年龄|年紀|年纪", header))


def names_people(header: str) -> bool:
    named = set(words(header))
    if "race" in named and not named.isdisjoint(_OF_A_CONTEST):
        return False
    if "birth" in named and not named.isdisjoint({"weight", "rate"}):
        return False
    return _names_an_age(header) or not named.isdisjoint(_WORDS) or bool(_CHINESE.search(header))


def _holds_sexes(column: Column) -> bool:
    """Looks at a sample alone, since every column is asked."""
    if column.is_typed_number or len(column.sample.levels.values) > _MOST_SEXES:
        return False
    values = {text.casefold() for text in column.sample.levels.texts}
    return any(values.issuperset(pair) for pair in _SEXES)


def is_protected(column: Column) -> bool:
    return names_people(column.header) or _holds_sexes(column)
