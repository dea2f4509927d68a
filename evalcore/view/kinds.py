"""The kinds of value that a setting can hold. Each knows its checks, its text in an address and its words."""

import base64
import json
import math
import re
import zlib
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from evalcore.errors import InputError
from evalcore.util.messages import message, message_in
from evalcore.util.wording import exact, joined, listed, quoted

ANY = ""  # in a threshold: any model, or any class
CostRows = tuple[tuple[str, tuple[float, ...]], ...]  # each true class, and the cost of each answer in the same order
LARGEST_UNIT_COST = 1e70  # times the largest error allowed, its square must stay finite


def number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("it must be a whole number, 0 or more")
    return int(text)


def pair(text: str) -> tuple[str, str]:
    """Splits at the first = that is no part of a label such as <=50K."""
    parts = re.split(r"(?<![<>])=", text, maxsplit=1)
    if len(parts) != 2:
        raise ArgumentTypeError("write it as OLD=NEW")
    return parts[0], parts[1]


def several(value: object) -> tuple[str, ...]:
    """One value, or any number of them, as texts."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(str, value))
    return (str(value),)


class Text:
    """Any text, such as the name of a model, class or column. The other kinds override what differs."""

    repeats = False  # whether its flag can be given several times

    @property
    def choices(self) -> tuple[str, ...] | None:
        return None

    def check(self, name: str, value: Any) -> None:
        """Raises `InputError` for a value that the setting cannot have."""

    def from_flag(self, text: str) -> object:
        """The command line's text, as the API's keyword would be given."""
        return text

    def from_keyword(self, value: Any) -> Any:
        return value

    def to_address(self, value: Any) -> str:
        return str(value)

    def from_address(self, text: str) -> Any:
        return text

    def in_words(self, value: Any) -> str:
        return quoted(value)


@dataclass(frozen=True)
class Choice(Text):
    """One of a few `values`. `words` says how to put some of them in a sentence."""

    values: tuple[str, ...]
    words: Mapping[str, str] = field(default_factory=dict)

    @property
    def choices(self) -> tuple[str, ...]:
        return self.values

    def check(self, name: str, value: str) -> None:
        if value not in self.values:
            raise InputError(
                message(
                    "The {setting} must be {choices}, not {value}.",
                    setting=name,
                    choices=listed(self.values, last="or"),
                    value=quoted(value),
                )
            )

    def in_words(self, value: str) -> str:
        return self.words.get(value, value)


@dataclass(frozen=True)
class Number(Text):
    """A number that passes `is_valid`. An error says that the `subject` must be a number, and then the `rule`."""

    subject: str
    rule: str
    is_valid: Callable[[float], bool]

    def check(self, name: str, value: float | str) -> None:
        if isinstance(value, str) or not self.is_valid(value):
            raise InputError(
                message(
                    "{subject} must be a number {condition}, not {value}.",
                    subject=self.subject,
                    condition=self.rule,
                    value=value,
                )
            )

    def from_flag(self, text: str) -> float | str:
        return float(text)

    def to_address(self, value: float | str) -> str:
        return value if isinstance(value, str) else exact(value)

    def from_address(self, text: str) -> float | str:
        return number_or_column(text)  # `check` then names the setting that is no number

    def in_words(self, value: Any) -> str:
        return exact(value)


@dataclass(frozen=True)
class Share(Number):
    rule: str = message_in("allowed numbers", "between 0 and 1")
    is_valid: Callable[[float], bool] = lambda share: 0 <= share <= 1

    def in_words(self, value: float) -> str:
        return f"{100 * value:.10g}%"


@dataclass(frozen=True)
class Count(Number):
    rule: str = message_in("allowed numbers", "0 or more")
    is_valid: Callable[[float], bool] = lambda count: 0 <= count < math.inf

    def from_flag(self, text: str) -> int:
        return whole_number(text)


class Cost(Number):
    """An amount, or the name of the column that holds one for each row."""

    def __init__(self, subject: str, below: float) -> None:
        super().__init__(subject, message_in("allowed numbers", "0 or more"), lambda cost: 0 <= cost < below)

    def check(self, name: str, value: float | str) -> None:
        if not isinstance(value, str):
            super().check(name, value)

    def from_flag(self, text: str) -> float | str:
        return number_or_column(text)

    def in_words(self, value: float | str) -> str:
        return message("the column {column}", column=quoted(value)) if isinstance(value, str) else exact(value)


class _Json(Text):
    """A value that an address holds as JSON."""

    def to_address(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Switch(_Json):
    words: str = message_in("setting", "yes")

    def from_address(self, text: str) -> bool:
        return json.loads(text) is True

    def in_words(self, value: bool) -> str:
        return self.words


class Cuts(Choice):
    """A way to cut a column into groups. A page can also cut a text by one of the user's own slices, as ~refund."""

    def check(self, name: str, value: str) -> None:
        if not value.startswith("~"):
            super().check(name, value)


class Texts(_Json):
    repeats = True

    def from_keyword(self, value: object) -> tuple[str, ...]:
        return several(value)

    def from_address(self, text: str) -> tuple[str, ...]:
        return tuple(map(str, json.loads(text)))

    def in_words(self, value: tuple[str, ...]) -> str:
        return joined([message("“{text}”", text=text) for text in value])  # whole, since a change may lie at the end


class ClassNames(_Json):
    """Pairs of a class, as the file spells it, and what to call it."""

    repeats = True

    def from_flag(self, text: str) -> tuple[str, str]:
        return pair(text)

    def from_keyword(self, value: Any) -> tuple[tuple[str, str], ...]:
        return tuple((str(label), str(name)) for label, name in dict(value).items())

    def from_address(self, text: str) -> tuple[tuple[str, str], ...]:
        return tuple((str(label), str(name)) for label, name in json.loads(text))

    def in_words(self, value: tuple[tuple[str, str], ...]) -> str:
        return joined(
            [
                message_in("naming", "{name} for {label}", name=quoted(name), label=quoted(label))
                for label, name in value
            ]
        )


class Thresholds(_Json):
    """Triples of a model, a class and a threshold. Either name can be ANY."""

    repeats = True

    def check(self, name: str, value: tuple[tuple[str, str, float], ...]) -> None:
        if not all(math.isfinite(threshold) for _, _, threshold in value):
            raise InputError(message("A threshold must be a finite number."))

    def from_flag(self, text: str) -> tuple[str, float]:
        name, _, threshold = text.rpartition("=")
        try:
            return name, float(threshold)
        except ValueError:
            raise ArgumentTypeError("write it as 0.3, LABEL=0.3 or MODEL=0.3") from None

    def from_keyword(self, value: Any) -> tuple[tuple[str, str, float], ...]:
        """Each name is taken for a class. Only the files can tell that one is a model's."""
        named = dict(value) if isinstance(value, Mapping | list) else {ANY: value}
        return tuple((ANY, str(name), float(threshold)) for name, threshold in named.items())

    def from_address(self, text: str) -> tuple[tuple[str, str, float], ...]:
        return tuple((str(model), str(label), float(threshold)) for model, label, threshold in json.loads(text))

    def in_words(self, value: tuple[tuple[str, str, float], ...]) -> str:
        return joined(
            [
                message("{threshold} for {label}", threshold=exact(cut), label=quoted(label)) if label else exact(cut)
                for _, label, cut in value
            ]
        )


class Searches(_Json):
    """Triples of a model, a class and the objective that its threshold was found for, written as in an address."""

    def from_address(self, text: str) -> tuple[tuple[str, str, str], ...]:
        return tuple((str(model), str(label), str(objective)) for model, label, objective in json.loads(text))


class CostMatrix(_Json):
    def check(self, name: str, value: CostRows) -> None:
        for _, costs in value:
            if len(costs) != len(value) or not all(0 <= cost < LARGEST_UNIT_COST for cost in costs):
                raise InputError(message("The costs need a number of 0 or more for each pair of classes."))

    def from_address(self, text: str) -> CostRows:
        return tuple((str(label), tuple(map(float, costs))) for label, costs in json.loads(text))

    def in_words(self, value: CostRows) -> str:
        return joined(
            [
                message("{label} ({costs})", label=quoted(label), costs=", ".join(map(exact, costs)))
                for label, costs in value
            ]
        )


class RuleText(Text):
    """A decision rule as JSON. An address holds it compressed."""

    LONGEST = 1_000_000

    def check(self, name: str, value: str) -> None:
        if len(value) > self.LONGEST:
            raise InputError(message("The rule is too long. Export it again with evalcore rule."))

    def to_address(self, value: str) -> str:
        return base64.urlsafe_b64encode(zlib.compress(value.encode())).decode()

    def from_address(self, text: str) -> str:
        try:
            return zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), self.LONGEST + 1).decode()
        except zlib.error as error:
            raise ValueError(text) from error

    def in_words(self, value: str) -> str:
        return message("rule {checksum}", checksum=f"{zlib.crc32(value.encode()):08x}")


@dataclass(frozen=True)
class Prose(Text):
    """Short enough for a sign-off to fit its two pages. An error calls it the `subject`."""

    subject: str

    LONGEST = 600

    def check(self, name: str, value: str) -> None:
        if len(value) > self.LONGEST:
            raise InputError(
                message("{subject} can have at most {most} characters.", subject=self.subject, most=self.LONGEST)
            )


@dataclass(frozen=True)
class Choices(Texts):
    values: tuple[str, ...]

    def check(self, name: str, value: tuple[str, ...]) -> None:
        if unknown := [one for one in value if one not in self.values]:
            raise InputError(
                message(
                    "There is no {value}. Choose among {choices}.",
                    value=quoted(unknown[0]),
                    choices=listed(self.values, 20),
                )
            )
