"""Which spellings in a file are the same class, and which are gaps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore import settings
from evalcore.data.roles import Roles
from evalcore.errors import AmbiguousError, InputError, Notice
from evalcore.tables.column import Column
from evalcore.tables.labels import BOOLEANS, canonical, in_order, is_numeric, spellings, usual_positive
from evalcore.tables.numbers import MISSING_NUMBERS, MISSING_WORDS, are_versions
from evalcore.tasks.matching import MOST_MATCHED, best_match
from evalcore.util.arrays import Ints, bincount
from evalcore.util.wording import joined, listed, percent, quoted

NUMBERED = "LABEL_{}"  # as Hugging Face names a class that has no name
_DRESSING = " \t\r\n.!。！*_`\"'“”‘’()[]{}<>:"
_WEKA_MISSING = re.compile(r"\d{1,9}:\?")


def distinct_labels(column: Column) -> list[str]:
    """The column's texts, if there are few enough to be classes."""
    if len(column.levels.values) > 3 * settings.CLASSES.value:
        raise too_many_classes(column.name, len(column.levels.values))
    return column.levels.texts


def too_many_classes(name: str, count: int) -> InputError:
    return AmbiguousError(
        f"Column {quoted(name)} has {count:,} different values, over the limit of {settings.CLASSES.value:,} classes. "
        f"If it is an id, choose another column; if it is a quantity, choose regression; if it lists labels, "
        f"choose multilabel; otherwise raise "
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
        truth, predicted = list(truth), list(predicted)
        spelled = spellings(truth) if are_versions(truth) else {}
        actual = {text: spelled.get(text) or canonical(text) for text in truth}
        guessed = {
            text: spelled.get(text) or renamed.get(canonical(text).casefold(), canonical(text)) for text in predicted
        }
        notices: list[Notice] = []
        gaps = _gaps(set(actual.values()), set(guessed.values()), roles, notices)
        sides = [[label for label in side.values() if label not in gaps] for side in (actual, guessed)]
        same = _booleans(*sides) or ({} if roles.match_case else _cases(sides[0], sides[1], notices))
        books = [
            {text: None if label in gaps else same.get(label, label) for text, label in side.items()}
            for side in (actual, guessed)
        ]
        books[1] = _undressed(books[1], set(filter(None, books[0].values())), roles, notices)
        return cls(books[0], books[1], [*notices, *_near_twins(set(filter(None, books[0].values())))])

    @property
    def true_classes(self) -> set[str]:
        return {label for label in self.truth.values() if label is not None}


def _gaps(truth: set[str], predicted: set[str], roles: Roles, notices: list[Notice]) -> set[str]:
    missing, kept = ({canonical(word).casefold() for word in words} for words in (roles.missing, roles.keep))
    labels = truth | predicted
    gaps = {label for label in labels if not label or label.casefold() in missing or _WEKA_MISSING.fullmatch(label)}
    open_words = {label for label in labels - gaps if label.casefold() not in kept}
    plain = {label for label in open_words & (truth or predicted) if label.casefold() not in MISSING_NUMBERS}
    if plain and all(is_numeric(label) or label.casefold() in BOOLEANS for label in plain):
        gaps |= {label for label in open_words if label.casefold() in MISSING_NUMBERS}
    else:
        doubtful = sorted(label for label in open_words if label.casefold() in MISSING_WORDS)
        gaps |= set(doubtful) - truth  # what is never true is no class
        for label in sorted(truth.intersection(doubtful)):
            if label not in predicted or len(labels - gaps - set(doubtful)) < 3:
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
    if not {values[label] for label in truth or predicted} <= {"0", "1"}:
        return {}
    values = {label: value for label, value in values.items() if value in ("0", "1")}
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


def _undressed(
    book: dict[str, str | None], classes: set[str], roles: Roles, notices: list[Notice]
) -> dict[str, str | None]:
    """Answers such as Yes., **yes**, ["B"] and LABEL_0 as the classes that they are."""
    fold = str if roles.match_case else str.casefold
    alike = Counter(map(fold, classes))
    known = {fold(label): label for label in classes if alike[fold(label)] == 1}
    if (positive := usual_positive(classes)) is not None:
        known = {fold(NUMBERED.format(int(label == positive))): label for label in classes} | known
    known = {fold(NUMBERED.format(label)): label for label in classes if label.isdecimal()} | known

    def undressed(label: str | None) -> str | None:
        if label is None or label in classes:
            return label
        bare = label.strip(_DRESSING)
        return known.get(fold(label)) or known.get(fold(canonical(bare)), label) if bare else None

    found = {text: undressed(label) for text, label in book.items()}
    if changed := [
        f"{quoted(text)} is {quoted(label)}" for text, label in found.items() if label and label != book[text]
    ]:
        notices.append(
            Notice("Answers that differ from a class only in form count as that class.", f"{joined(changed[:3])}.")
        )
    return found


def _near_twins(classes: set[str]) -> list[Notice]:
    twins = sorted((label, bare) for label in classes if label != (bare := label.strip(".!\"'。")) and bare in classes)
    return [Notice(f"{listed(pair)} differ only in punctuation, and are counted as two classes.") for pair in twins[:3]]


def check_overlap(truth: Column, prediction: Column, book: Codebook, *, may_shift: bool) -> None:
    """Two vocabularies for the same classes must never be scored as a model that is always wrong.

    `may_shift` also suspects as many classes on each side that only partly match, such as 0, 1, 2 against 1, 2, 3.
    """
    classes, said = book.true_classes, set(filter(None, map(book.predicted.get, prediction.levels.texts)))
    if not said or usual_positive(classes | said) is not None:
        return
    is_apart = not classes & said
    if may_shift and classes != said and len(classes) == len(said):
        are_numbers = all(is_numeric(label) and len(label) < 20 and "." not in label for label in classes | said)
        is_shifted = are_numbers and any({str(int(label) + step) for label in classes} == said for step in (-1, 1))
        is_apart |= is_shifted or (len(classes) == 2 and not _is_rare(prediction, book, said - classes))
    if is_apart:
        raise _mapping_question(truth, prediction, book, in_order(classes), in_order(said))


def _is_rare(prediction: Column, book: Codebook, labels: set[str]) -> bool:
    """A few refusals beside one class are no second name for the other."""
    is_odd = np.array([book.predicted[text] in labels for text in prediction.levels.texts])
    return prediction.levels.sizes[is_odd].sum() < 0.02 * len(prediction) and not all(map(is_numeric, labels))


def _mapping_question(
    truth: Column, prediction: Column, book: Codebook, classes: list[str], said: list[str]
) -> InputError:
    """A mapping is suggested only if the rows bear it out."""
    seen = f"The truth has the labels {listed(classes)}, but the prediction has {listed(said)}."
    if max(len(classes), len(said)) <= MOST_MATCHED:
        ours, theirs = label_codes(truth, book.truth, classes), label_codes(prediction, book.predicted, said)
        known = (ours >= 0) & (theirs >= 0)
        cells = theirs[known].astype(np.intp) * len(classes) + ours[known]
        table = bincount(cells, None, len(said) * len(classes)).reshape(len(said), -1)
        if len(said) <= len(classes) and (match := best_match(table, table.sum())):
            pairs = [f"{said[old]}={classes[new]}" for old, new in match if said[old] != classes[new]]
            right = percent(sum(table[pair] for pair in match) / table.sum())
            if pairs:
                return AmbiguousError(
                    f"{seen} Confirm the pairing that fits best, which makes {right} right.", map=pairs
                )
    return AmbiguousError(f"{seen} Say which predicted label means which true one.", map=())


def label_codes(column: Column, book: dict[str, str | None], classes: Sequence[str]) -> Ints:
    code: dict[str | None, int] = {label: place for place, label in enumerate(classes)}
    lookup = [code.get(book[text], -1) for text in column.levels.texts]
    kind: type[np.signedinteger[Any]] = np.int8 if len(classes) < 128 else np.int32
    if lookup == list(range(len(lookup))):
        return column.levels.codes.astype(kind, copy=False)
    return np.array([*lookup, -1], kind)[column.levels.codes]


def without_missing(column: Column, missing: Sequence[str]) -> Column:
    """`missing` holds the words, or numbers such as −999, that stand for no value."""
    gaps = {canonical(word).casefold() for word in missing}
    is_gap = np.array([*(canonical(text).casefold() in gaps for text in (column.levels.texts if gaps else ())), False])
    if not is_gap.any():
        return column
    return column.take(pa.array(np.arange(len(column)), mask=is_gap[column.levels.codes]))
