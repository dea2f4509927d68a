"""Numbers and lists as they read in a sentence."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache
from typing import Literal

from evalcore.util.languages import ENGLISH, current, locale_of
from evalcore.util.messages import Message, derived, formatted, message, message_in, plural_message

NOTHING = "–"
COMMA, SEMICOLON = message_in("list", ", "), message_in("list", "; ")  # for `separated`


class _Figure(Message):
    """Digits with English separators."""

    def translated(self) -> str:
        return self.translate(_separators(current.get()))


@cache
def _separators(language: str) -> dict[int, str]:
    from babel import numbers

    locale = locale_of(language)
    return {ord(","): numbers.get_group_symbol(locale), ord("."): numbers.get_decimal_symbol(locale)}


def number(value: float | None) -> str:
    """Three significant digits, or the whole number with thousands separators."""
    if value is None or not math.isfinite(value):
        return NOTHING
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e15:
        return _Figure(f"{value:.2e}")
    size = float(f"{size:.3g}")
    return _Figure(f"{value:,.{max(0, 2 - math.floor(math.log10(size)))}f}")


def amount(value: float) -> str:
    """A count, which weights may have made fractional."""
    rounding_error = 1e-9 * max(1, abs(value))
    is_whole = abs(value - round(value)) < rounding_error
    return _Figure(f"{round(value):,}") if is_whole and rounding_error < 1e6 else number(value)


def compact(value: float) -> str:
    """For an axis with little room: 1.5k, 20M."""
    power = min(max(int(math.log10(value or 1) // 3), 0), 4)
    return f"{value / 1000**power:.3g}{('', 'k', 'M', 'B', 'T')[power]}"


def percent(share: float | None) -> str:
    """Three significant digits, and more where three would round a share up to 100%."""
    if share is None or not math.isfinite(share):
        return NOTHING
    decimals = _decimals_short_of_one(share)
    return _Figure(f"{100 * share:.{decimals - 2}f}%" if decimals else f"{number(100 * share)}%")


def near_one(value: float | None) -> str:
    """`number`, with more digits where three would pass a value off as a perfect 1."""
    decimals = 0 if value is None else _decimals_short_of_one(value)
    return _Figure(f"{value:.{decimals}f}") if decimals else number(value)


def _decimals_short_of_one(value: float) -> int:
    return math.ceil(-math.log10(1 - value)) if 0.9995 <= value < 1 - 1e-12 else 0


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def rounded(threshold: float) -> str:
    """As it was typed, or to four digits if it is longer than anyone would type."""
    return (
        exact(threshold)
        if float(f"{threshold:.7g}") == threshold
        else exact(float(f"{threshold:.{4 + _decimals_short_of_one(threshold)}g}"))
    )


def counted(one: str, many: str, count: float, /, **values: object) -> str:
    """A message whose form depends on a number, which goes where it says {count}."""
    size = int(count) if count % 1 == 0 else 2
    return plural_message(one, many, size, {"count": amount(count), **values})


def sentences(*parts: str) -> str:
    """Whole sentences, one after another. Empty ones are left out."""
    first, *others = [part for part in parts if part] or [""]
    for other in others:
        first = message("{sentence} {next_sentence}", sentence=first, next_sentence=other)
    return first


def separated(separator: str, parts: Iterable[str]) -> str:
    """Parts that no grammar links, such as lines, or facts between dots. The separator may be a message."""
    return derived(_separated, separator, list(parts))


def _separated(separator: str, parts: list[str]) -> str:
    return separator.join(parts)


def capitalized(text: str) -> str:
    return derived(_capitalized, text)


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def month_name(day: date) -> str:
    """Such as Mar 2024."""
    return derived(_month_name, day)


def _month_name(day: date) -> str:
    from babel.dates import format_skeleton

    return format_skeleton("yMMM", day, locale=locale_of(current.get()))


def shortened(text: str, most: int = 60) -> str:
    return derived(_shortened, text, most) if isinstance(text, Message) else _shortened(text, most)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def told_apart(texts: Sequence[str], most: int) -> list[str]:
    """Shortened texts that still differ. Long ones lose the words that they all start with, and then their middle."""
    long = [text for text in texts if len(text) > most]
    start = os.path.commonprefix(long) if len(set(long)) > 1 else ""  # noqa: RUF071
    gaps = re.finditer(r"(?<!\d)[/.:-]|[ _>]", start[:-1] if start in long else start)  # a date stays whole
    cut = max((gap.end() for gap in gaps), default=0)
    short_texts = []
    for text in texts:
        if len(text) > most and cut:
            text = "…" + text[cut:]
        short_texts.append(text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}")
    repeats = Counter(short_texts)
    return [
        f"{text} ({place + 1})" if repeats[text] > 1 and len(texts[place]) > most else text
        for place, text in enumerate(short_texts)
    ]


def quoted(text: str) -> str:
    return message("“{text}”", text=shortened(text))


def listed(texts: Iterable[str], most: int = 6, last: Literal["and", "or"] = "and") -> str:
    """Quoted names, such as “a”, “b” and 3 more."""
    everything = list(texts)
    parts = [quoted(text) for text in everything[:most]]
    if len(everything) > most:
        parts.append(message("{count} more", count=amount(len(everything) - most)))
    return joined(parts, last)


def joined(parts: list[str], last: Literal["and", "or"] = "and") -> str:
    return derived(_joined, list(parts), last)


def _joined(parts: list[str], last: Literal["and", "or"]) -> str:
    if current.get() == ENGLISH:  # without the comma that Babel puts before the last part
        return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)
    from babel.lists import format_list

    places = {str(place): part for place, part in enumerate(parts)}
    style: Literal["standard", "or"] = "standard" if last == "and" else "or"
    return formatted(format_list([f"{{{place}}}" for place in places], style, locale_of(current.get())), places)


def file_size(size: float) -> str:
    if size >= 2**30:
        unit, scale = "GB", 2**30
    elif size >= 2**20:
        unit, scale = "MB", 2**20
    else:
        unit, scale = "KB", 2**10
    return f"{round(size / scale, 1):g} {unit}"


def mid_sentence(label: str) -> str:
    """A label as it reads inside a sentence: “precision”, but “ROC AUC” and “Brier score”."""
    return derived(_mid_sentence, label)


def _mid_sentence(label: str) -> str:
    is_name = (
        label[1:2].isupper() or not label[1:2].isalpha() or label.startswith(("Brier", "Cohen", "Hamming", "Matthews"))
    )
    return label if is_name else label[0].lower() + label[1:]


def span(text: Callable[[float], str], low: float | None, high: float | None) -> str:
    """An interval, of which an end may be open."""
    if low is None:
        return "" if high is None else message("{value} or less", value=text(high))
    if high is None:
        return message("{value} or more", value=text(low))
    return message("{low} to {high}", low=text(low), high=text(high))
