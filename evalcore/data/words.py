"""What the owner calls the rows and the classes."""

import re
from dataclasses import dataclass

from evalcore.util.wording import plural

_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "analyses": "analysis"}


@dataclass(frozen=True)
class Words:
    """`nouns` names several rows. `names` pairs a class, as the file spells it, with what to call it."""

    nouns: str = "rows"
    names: tuple[tuple[str, str], ...] = ()

    @classmethod
    def plural_of(cls, noun: str) -> str:
        """People type either form, so a noun that looks plural stays as it is."""
        if noun in _IRREGULAR or not re.search("[a-z]$", noun) or re.search("[^su]s$", noun):
            return noun
        irregular_plurals = {singular: many for many, singular in _IRREGULAR.items()}
        if noun in irregular_plurals:
            return irregular_plurals[noun]
        if re.search("([sx]|[cs]h)$", noun):
            return f"{noun}es"
        return re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"

    @property
    def noun(self) -> str:
        """The singular, as in query, batch and payment."""
        if self.nouns in _IRREGULAR:
            return _IRREGULAR[self.nouns]
        noun = re.sub("ies$", "y", self.nouns)
        return re.sub("(?:(?<=ss|[cs]h)|(?<=x))es$|s$", "", noun)

    def count(self, size: float, adjective: str = "") -> str:
        """Such as “1,200 test payments”."""
        return plural(size, f"{adjective} {self.noun}".lstrip(), f"{adjective} {self.nouns}".lstrip())

    def name(self, label: str) -> str:
        names = dict(self.names)
        if label in names:
            return names[label]
        negated = label.removeprefix("not ")  # the rest, when one class is set against it
        return f"not {names[negated]}" if negated in names else label
