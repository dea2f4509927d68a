"""Which spellings are the same class, which are gaps, and which class is the positive one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from evalcore import settings
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.reading.vocabulary import OPPOSITES
from evalcore.roles import Roles
from evalcore.table import Column
from evalcore.table.numbers import MISSING_NUMBERS, MISSING_WORDS
from evalcore.wording import joined, listed, quoted

_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,29})(\.\d{0,30}(e[+-]?\d\d?)?|e[+-]\d\d?|,0{1,2})?", re.IGNORECASE)
_BOOLEANS = {"false": "0", "true": "1", "falsch": "0", "wahr": "1", "faux": "0", "vrai": "1"}


def canonical(text: str) -> str:
    """One spelling for 1, 1.0 and １. Leading zeros are kept."""
    text = unicodedata.normalize("NFKC", text).strip().strip("\u200b\ufeff")
    if _PLAIN_NUMBER.fullmatch(plain := text.replace("−", "-")):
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


def distinct_labels(column: Column) -> list[str]:
    """The column's texts, if there are few enough to be classes."""
    if len(column.levels.values) > 3 * settings.CLASSES.value:
        raise too_many_classes(column.name, len(column.levels.values))
    return column.levels.texts


def too_many_classes(name: str, count: int) -> InputError:
    return AmbiguousError(
        f"Column {quoted(name)} has {count:,} different values, over the limit of {settings.CLASSES.value:,} classes. "
        f"If it is an id, choose another column; if it is a quantity, choose regression; otherwise raise "
        f"{settings.CLASSES.variable}."
    )


def looks_like_id(name: str, task: str) -> InputError:
    return AmbiguousError(
        f"Every row of {quoted(name)} has its own value, so it looks like an id. Choose the column with the "
        f"right answers (--truth), or confirm that this is it (--task {task})."
    )


def rough_classes(texts: Iterable[str]) -> list[str]:
    """The classes as far as one column can tell them, for guessing."""
    labels = {label.casefold(): label for label in map(canonical, texts)}
    real = {key: label for key, label in labels.items() if key not in MISSING_WORDS}
    plain = [label for key, label in real.items() if key not in MISSING_NUMBERS]
    if all(is_numeric(label) or label.casefold() in _BOOLEANS for label in plain):
        return in_order(_BOOLEANS.get(label.casefold(), label) for label in plain)
    return in_order(real.values())


@dataclass(frozen=True)
class Codebook:
    """The class for each spelling in the truth and in the predictions; None for a gap."""

    truth: dict[str, str | None]
    predicted: dict[str, str | None]
    notices: list[Notice]

    @classmethod
    def of(cls, truth: Iterable[str], predicted: Iterable[str], roles: Roles) -> "Codebook":
        renamed = {canonical(old).casefold(): canonical(new) for old, new in roles.label_map}
        actual = {text: canonical(text) for text in truth}
        guessed = {text: renamed.get(canonical(text).casefold(), canonical(text)) for text in predicted}
        notices: list[Notice] = []
        gaps = _gaps(set(actual.values()), set(guessed.values()), roles, notices)
        sides = [[label for label in side.values() if label not in gaps] for side in (actual, guessed)]
        same = _booleans(*sides) or ({} if roles.match_case else _cases(sides[0], sides[1], notices))
        books = [
            {text: None if label in gaps else same.get(label, label) for text, label in side.items()}
            for side in (actual, guessed)
        ]
        return cls(
            books[0],
            books[1],
            [*notices, *_near_twins({*filter(None, books[0].values()), *filter(None, books[1].values())})],
        )

    @property
    def true_classes(self) -> set[str]:
        return {label for label in self.truth.values() if label is not None}


def _gaps(truth: set[str], predicted: set[str], roles: Roles, notices: list[Notice]) -> set[str]:
    missing, kept = ({canonical(word).casefold() for word in words} for words in (roles.missing, roles.keep))
    labels = truth | predicted
    gaps = {label for label in labels if not label or label.casefold() in missing}
    open_words = {label for label in labels - gaps if label.casefold() not in kept}
    plain = {label for label in open_words if label.casefold() not in MISSING_NUMBERS}
    if plain and all(is_numeric(label) or label.casefold() in _BOOLEANS for label in plain):
        gaps |= open_words - plain
    else:
        doubtful = sorted(label for label in open_words if label.casefold() in MISSING_WORDS)
        for label in doubtful:
            if label not in truth & predicted or len(labels - gaps - set(doubtful)) < 3:
                raise AmbiguousError(
                    f"{quoted(label)} could be a class or a missing value. Say which: "
                    f"--missing {label} leaves those rows out, and --keep {label} makes it a class."
                )
            notices.append(Notice(f"{quoted(label)} is read as a class, since both truth and prediction have it."))
    if words := sorted(gaps - {""}):
        notices.append(Notice(f"Read {listed(words)} as missing."))
    return gaps


def _booleans(truth: list[str], predicted: list[str]) -> dict[str, str]:
    """TRUE, True and 1 are one class in a two-class file, spelled as the truth first spells it."""
    values = {label: _BOOLEANS.get(label.casefold(), label) for label in (*truth, *predicted)}
    if not set(values.values()) <= {"0", "1"}:
        return {}
    if any(label in ("0", "1") for label in truth):
        return values
    spelling = {value: label for label, value in reversed(values.items())}
    return {label: spelling[value] for label, value in values.items()}


def _cases(truth: list[str], predicted: list[str], notices: list[Notice]) -> dict[str, str]:
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    for label in (*truth, *predicted):
        spellings[label.casefold()][label] = None
    in_both = set(truth) & set(predicted)
    merged = [
        list(group) for key, group in spellings.items() if len(group) > 1 < len(key) and len(in_both & set(group)) < 2
    ]
    if merged:
        pairs = joined([" = ".join(map(quoted, group)) for group in merged[:3]])
        notices.append(Notice(f"Labels that differ only in letter case are one class: {pairs}."))
    return {label: next((one for one in group if one in in_both), group[0]) for group in merged for label in group}


def _near_twins(classes: set[str]) -> list[Notice]:
    twins = sorted((label, bare) for label in classes if label != (bare := label.strip(".!\"'。")) and bare in classes)
    return [Notice(f"{listed(pair)} differ only in punctuation, and are counted as two classes.") for pair in twins[:3]]


def check_overlap(truth: set[str], predicted: set[str], task: str | None) -> None:
    """Two vocabularies for the same classes must never be scored as a model that is always wrong."""
    everything = truth | predicted
    if not truth or not predicted or usual_positive(everything) is not None:
        return
    is_apart = not truth & predicted
    if task != "multiclass" and truth != predicted and len(truth) == len(predicted):
        is_apart |= len(truth) == 2 or (
            all(label.isdecimal() and len(label) < 20 for label in everything)
            and any({str(int(label) + step) for label in truth} == predicted for step in (-1, 1))
        )
    if is_apart:
        strange, own = in_order(predicted - truth), in_order(truth - predicted)
        raise AmbiguousError(
            f"The truth has the labels {listed(in_order(truth))}, but the prediction has {listed(in_order(predicted))}."
            f" Say which predicted label means which true one, as in --map {strange[0]}={own[0]}."
        )


def usual_positive(classes: Iterable[str]) -> str | None:
    labels = {label.casefold(): label for label in classes}
    if len(labels) != 2:
        return None
    if set(labels) <= _BOOLEANS.keys():
        return next((label for key, label in labels.items() if _BOOLEANS[key] == "1"), None)
    return next((labels[yes] for no, yes in OPPOSITES if set(labels) == {no, yes}), None)


def opposite(label: str) -> str:
    """The other class of a two-class file in which only one appears."""
    for pair in OPPOSITES:
        if label.casefold() in pair:
            other = pair[1 - pair.index(label.casefold())]
            return other.upper() if label.isupper() else other.title() if label.istitle() else other
    return f"not {label}"


def find_class(text: str, classes: Iterable[str]) -> str:
    """The class that the user means by `text`."""
    labels, wanted = list(classes), canonical(text)
    if wanted in labels:
        return wanted

    def loosely(label: str) -> str:
        return _BOOLEANS.get(label.casefold(), label.casefold())

    found = [label for label in labels if loosely(label) == loosely(wanted)]
    if len(found) != 1:
        raise InputError(f"There is no class {quoted(text)}. The classes are {listed(labels, 12)}.")
    return found[0]
