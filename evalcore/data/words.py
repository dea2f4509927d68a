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
        """People type either form."""
        if noun in _IRREGULAR or not re.search("[a-z]$", noun) or re.search("[^su]s$", noun):
            return noun
        irregular = {one: many for many, one in _IRREGULAR.items()}
        return irregular.get(noun) or re.sub("(?<=[^aeiou])y$", "ie", noun) + (
            "es" if re.search("([sx]|[cs]h)$", noun) else "s"
        )

    @property
    def noun(self) -> str:
        return _IRREGULAR.get(self.nouns) or re.sub(
            "(?:(?<=ss|[cs]h)|(?<=x))es$|s$", "", re.sub("ies$", "y", self.nouns)
        )

    def count(self, size: float, adjective: str = "") -> str:
        """Such as “1,200 test payments”."""
        return plural(size, f"{adjective} {self.noun}".lstrip(), f"{adjective} {self.nouns}".lstrip())

    def name(self, label: str) -> str:
        names = dict(self.names)
        is_rest = label not in names and label.startswith("not ") and label[4:] in names
        return f"not {names[label[4:]]}" if is_rest else names.get(label, label)
