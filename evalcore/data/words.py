"""What the owner calls the rows and the classes."""

import re
from dataclasses import dataclass, replace

from evalcore.tables.conditions import Condition, spoken
from evalcore.util.messages import derived, message, message_in
from evalcore.util.wording import amount, counted, separated

ROWS = message("rows")
_TRANSLATED = {
    str(nouns): nouns  # those of the examples
    for nouns in (
        message_in("rows", "loans"),
        message_in("rows", "visits"),
        message_in("rows", "patients"),
        message_in("rows", "suspects"),
        message_in("rows", "payments"),
    )
}
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "analyses": "analysis"}
_ENDING_IN_IE = ("movies", "cookies", "selfies", "calories", "rookies", "zombies", "smoothies", "hoodies", "goalies")


@dataclass(frozen=True)
class Words:
    """`nouns` names several rows. `names` pairs a class, as the file spells it, with what to call it.

    `labels` does the same for columns. `singular` is set if the owner gave that form.
    """

    nouns: str = ROWS
    names: tuple[tuple[str, str], ...] = ()
    labels: tuple[tuple[str, str], ...] = ()
    currency: str = ""
    singular: str = ""

    @classmethod
    def of(cls, noun: str) -> "Words":
        nouns = cls.plural_of(noun)
        return cls(_TRANSLATED.get(nouns, nouns), singular="" if nouns == noun else noun)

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
        if self.nouns == ROWS:
            return message("row")
        return self.singular or derived(_singular_of, self.nouns)

    def count(self, size: float, adjective: str = "") -> str:
        """Such as “1,200 test payments”."""
        if self.nouns == ROWS and adjective:
            return counted("{count} {part} row", "{count} {part} rows", size, part=adjective)
        if self.nouns == ROWS:
            return counted("{count} row", "{count} rows", size)
        name = self.noun if size == 1 else self.nouns
        if adjective:
            return message("{count} {part} {nouns}", count=amount(size), part=adjective, nouns=name)
        return message("{count} {nouns}", count=amount(size), nouns=name)

    def name(self, label: str) -> str:
        names = dict(self.names)
        if label in names:
            return names[label]
        negated = label.removeprefix("not ")  # the rest, when one class is set against it
        return message("not {name}", name=names[negated]) if negated in names else label

    def column(self, name: str) -> str:
        return dict(self.labels).get(name, name)

    def conditions(self, conditions: tuple[Condition, ...]) -> str:
        return spoken(tuple(replace(one, column=self.column(one.column)) for one in conditions))

    def cost(self, value: float) -> str:
        return self.money(amount(value))

    def money(self, figure: str) -> str:
        """A sign such as $ goes before the figure, and a code such as EUR after it."""
        if self.currency[-1:].isalpha():
            return separated("\N{NO-BREAK SPACE}", [figure, self.currency])
        return separated("", [self.currency, figure]) if self.currency else figure


def _singular_of(nouns: str) -> str:
    noun = nouns if nouns.endswith(_ENDING_IN_IE) else re.sub("ies$", "y", nouns)
    return _IRREGULAR.get(nouns) or re.sub("(?:(?<=ss|[cs]h)|(?<=x))es$|s$", "", noun)
