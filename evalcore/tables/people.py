"""Columns that put people into groups which the law, or common decency, protects."""

import re

from evalcore.tables.column import Column
from evalcore.tables.profile import profile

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
    words = set(profile(column).words)
    return ("age" in words and words.isdisjoint(_THINGS)) or bool(re.search("年齡|年龄|年紀|年纪", column.header))


def _holds_sexes(column: Column) -> bool:
    if column.kind != "text" or len(column.sample.levels.values) > _MOST_SEXES:
        return False
    values = {text.casefold() for text in column.sample.levels.texts}
    return any(values.issuperset(pair) for pair in _SEXES)


def is_protected(column: Column) -> bool:
    words = set(profile(column).words)
    if "race" in words and not words.isdisjoint(_OF_A_CONTEST):
        return False
    if "birth" in words and not words.isdisjoint({"weight", "rate"}):
        return False
    return (
        _holds_sexes(column) or is_age(column) or not words.isdisjoint(_WORDS) or bool(_CHINESE.search(column.header))
    )
