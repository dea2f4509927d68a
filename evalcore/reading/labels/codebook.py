"""Which spellings in a file are the same class, and which are gaps."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from evalcore import settings
from evalcore.data.column import Column
from evalcore.data.labels import BOOLEANS, canonical, in_order, is_numeric, usual_positive
from evalcore.data.numbers import MISSING_NUMBERS, MISSING_WORDS
from evalcore.data.roles import Roles
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.util.wording import joined, listed, quoted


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
        "right answers, or confirm that this is it by naming the task.",
        truth=(),
        task=[task],
    )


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
    if plain and all(is_numeric(label) or label.casefold() in BOOLEANS for label in plain):
        gaps |= open_words - plain
    else:
        doubtful = sorted(label for label in open_words if label.casefold() in MISSING_WORDS)
        for label in doubtful:
            if label not in truth & predicted or len(labels - gaps - set(doubtful)) < 3:
                raise AmbiguousError(
                    f"{quoted(label)} could be a class or a missing value. Say which: "
                    "a missing value leaves its rows out.",
                    missing=[label],
                    keep=[label],
                )
            notices.append(Notice(f"{quoted(label)} is read as a class, since both truth and prediction have it."))
    if words := sorted(gaps - {""}):
        notices.append(Notice(f"Read {listed(words)} as missing."))
    return gaps


def _booleans(truth: list[str], predicted: list[str]) -> dict[str, str]:
    """TRUE, True and 1 are one class in a two-class file, spelled as the truth first spells it."""
    values = {label: BOOLEANS.get(label.casefold(), label) for label in (*truth, *predicted)}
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


def check_overlap(truth: set[str], predicted: set[str], *, may_shift: bool) -> None:
    """Two vocabularies for the same classes must never be scored as a model that is always wrong.

    `may_shift` also suspects as many classes on each side that only partly match, such as 0, 1, 2 against 1, 2, 3.
    """
    everything = truth | predicted
    if not truth or not predicted or usual_positive(everything) is not None:
        return
    is_apart = not truth & predicted
    if may_shift and truth != predicted and len(truth) == len(predicted):
        is_apart |= len(truth) == 2 or (
            all(label.isdecimal() and len(label) < 20 for label in everything)
            and any({str(int(label) + step) for label in truth} == predicted for step in (-1, 1))
        )
    if is_apart:
        strange, own = in_order(predicted - truth), in_order(truth - predicted)
        raise AmbiguousError(
            f"The truth has the labels {listed(in_order(truth))}, but the prediction has {listed(in_order(predicted))}."
            " Say which predicted label means which true one.",
            map=[f"{strange[0]}={own[0]}"],
        )
