"""Which spellings in a file are the same class, and which are gaps."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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
from evalcore.util.messages import message
from evalcore.util.wording import amount, joined, listed, percent, quoted, sentences, separated

NUMBERED = "LABEL_{}"  # as Hugging Face names a class that has no name
_FASTTEXT = "__label__"
_DECORATION = " \t\r\n.!。！*_`\"'“”‘’()[]{}<>:"
_WEKA_MISSING = re.compile(r"\d{1,9}:\?")
_SPELLINGS_OF_A_CLASS = 3  # the limit on classes applies only after spellings such as yes, Yes and YES are merged
_FEWEST_OTHER_CLASSES = 3  # beside fewer, a word such as None is as likely to be a gap as a class
_RARE_SHARE = 0.02  # of the rows; so rare an answer is taken for a refusal
_LONGEST_NUMBER = 19  # digits; a longer label is no class number
_EXAMPLES = 3  # in a notice


def distinct_labels(column: Column) -> list[str]:
    """The column's texts, if there are few enough to be classes."""
    if len(column.levels.values) > _SPELLINGS_OF_A_CLASS * settings.CLASSES.value:
        raise too_many_classes(column.name, len(column.levels.values))
    return column.levels.texts


def too_many_classes(name: str, count: int) -> InputError:
    return AmbiguousError(
        message(
            "Column {column} has {count} different values, over the limit of {limit} classes. If it is an id, choose "
            "another column; if it is a quantity, choose regression; if it lists labels, choose multilabel; otherwise "
            "raise {setting}.",
            column=quoted(name),
            count=amount(count),
            limit=amount(settings.CLASSES.value),
            setting=settings.CLASSES.variable,
        )
    )


def looks_like_id(name: str, task: str) -> InputError:
    return AmbiguousError(
        message(
            "Every row of {column} has its own value, so it looks like an id. Choose the column with the right "
            "answers, or confirm that this is it by naming the task.",
            column=quoted(name),
        ),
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
        """From the distinct texts of the truth and of the predictions."""
        truth = list(truth)
        renamed = {canonical(old).casefold(): canonical(new) for old, new in roles.label_map}
        versions = spellings(truth) if are_versions(truth) else {}
        true_labels = {text: versions.get(text) or canonical(text) for text in truth}
        predicted_labels = {
            text: versions.get(text) or renamed.get(canonical(text).casefold(), canonical(text)) for text in predicted
        }
        notices: list[Notice] = []
        gaps = _gaps(set(true_labels.values()), set(predicted_labels.values()), roles, notices)
        in_truth = [label for label in true_labels.values() if label not in gaps]
        in_predictions = [label for label in predicted_labels.values() if label not in gaps]
        merged = _booleans(in_truth, in_predictions)
        if not merged and not roles.match_case:
            merged = _cases(in_truth, in_predictions, notices)

        def classes_of(labels: dict[str, str]) -> dict[str, str | None]:
            return {text: None if label in gaps else merged.get(label, label) for text, label in labels.items()}

        true_book = classes_of(true_labels)
        classes = {label for label in true_book.values() if label}
        predicted_book = _without_decoration(classes_of(predicted_labels), classes, roles, notices)
        return cls(true_book, predicted_book, [*notices, *_near_twins(classes)])

    @property
    def true_classes(self) -> set[str]:
        return {label for label in self.truth.values() if label is not None}


def _gaps(truth: set[str], predicted: set[str], roles: Roles, notices: list[Notice]) -> set[str]:
    """The labels that stand for no value. It asks about a word, such as None, that could also be a class."""
    missing = {canonical(word).casefold() for word in roles.missing}
    stated_classes = {canonical(word).casefold() for word in roles.keep}
    labels = truth | predicted
    gaps = {label for label in labels if not label or label.casefold() in missing or _WEKA_MISSING.fullmatch(label)}
    undecided = {label for label in labels - gaps if label.casefold() not in stated_classes}
    plain = {label for label in undecided & (truth or predicted) if label.casefold() not in MISSING_NUMBERS}
    if plain and all(is_numeric(label) or label.casefold() in BOOLEANS for label in plain):
        gaps |= {label for label in undecided if label.casefold() in MISSING_NUMBERS}
    else:
        doubtful = sorted(label for label in undecided if label.casefold() in MISSING_WORDS)
        gaps |= set(doubtful) - truth  # what is never true is no class
        for label in sorted(truth.intersection(doubtful)):
            if label not in predicted or len(labels - gaps - set(doubtful)) < _FEWEST_OTHER_CLASSES:
                raise AmbiguousError(
                    message(
                        "{label} could be a class or a missing value. Say which: a missing value leaves its rows out.",
                        label=quoted(label),
                    ),
                    missing=[label],
                    keep=[label],
                )
            notices.append(
                Notice(
                    message("{label} is read as a class, since both truth and prediction have it.", label=quoted(label))
                )
            )
    if words := sorted(gaps - {""}):
        notices.append(Notice(message("Read {values} as missing.", values=listed(words))))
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
    """One spelling for labels that differ only in letter case.

    Single letters stay apart, and so do spellings of which both the truth and the predictions use two.
    """
    by_folded: dict[str, list[str]] = defaultdict(list)
    for label in dict.fromkeys((*truth, *predicted)):
        by_folded[label.casefold()].append(label)
    in_both = set(truth) & set(predicted)
    groups = [
        group
        for folded, group in by_folded.items()
        if len(group) > 1 and len(folded) > 1 and len(in_both & set(group)) < 2
    ]
    if groups:
        examples = joined([separated(" = ", map(quoted, group)) for group in groups[:_EXAMPLES]])
        notices.append(
            Notice(message("Labels that differ only in letter case are one class: {examples}.", examples=examples))
        )
    merged: dict[str, str] = {}
    for group in groups:
        spelling = next((label for label in group if label in in_both), group[0])
        merged |= dict.fromkeys(group, spelling)
    return merged


def _without_decoration(
    book: dict[str, str | None], classes: set[str], roles: Roles, notices: list[Notice]
) -> dict[str, str | None]:
    """Reads answers such as Yes., **yes**, ["B"] and LABEL_0 as the classes that they are."""
    fold = str if roles.match_case else str.casefold
    alike = Counter(map(fold, classes))
    # Where two of these give the same spelling, the later one wins.
    by_spelling = {fold(NUMBERED.format(label)): label for label in classes if label.isdecimal()}
    if (positive := usual_positive(classes)) is not None:
        by_spelling |= {fold(NUMBERED.format(1 if label == positive else 0)): label for label in classes}
    by_spelling |= {fold(label.removeprefix(_FASTTEXT)): label for label in classes if label.startswith(_FASTTEXT)}
    by_spelling |= {fold(_FASTTEXT + label): label for label in classes}
    by_spelling |= {fold(label): label for label in classes if alike[fold(label)] == 1}

    def class_of(label: str | None) -> str | None:
        if label is None or label in classes:
            return label
        bare = label.strip(_DECORATION)
        if not bare:
            return None
        return by_spelling.get(fold(label)) or by_spelling.get(fold(canonical(bare)), label)

    plain_book = {text: class_of(label) for text, label in book.items()}
    changes = [(text, label) for text, label in plain_book.items() if label and label != book[text]]
    if changes:
        pairs = [
            message("{written} is {label}", written=quoted(text), label=quoted(label))
            for text, label in changes[:_EXAMPLES]
        ]
        remark = message("Answers that differ from a class only in form count as that class.")
        notices.append(Notice(remark, message("{examples}.", examples=joined(pairs))))
    return plain_book


def _near_twins(classes: set[str]) -> list[Notice]:
    stripped = {label: label.strip(".!\"'。") for label in classes}
    twins = sorted((label, bare) for label, bare in stripped.items() if bare != label and bare in classes)
    return [
        Notice(message("{labels} differ only in punctuation, and are counted as two classes.", labels=listed(pair)))
        for pair in twins[:_EXAMPLES]
    ]


def check_overlap(truth: Column, prediction: Column, book: Codebook, *, may_shift: bool) -> None:
    """Two vocabularies for the same classes must never be scored as a model that is always wrong.

    `may_shift` also suspects as many classes on each side that only partly match, such as 0, 1, 2 against 1, 2, 3.
    """
    classes = book.true_classes
    answers = set(filter(None, map(book.predicted.get, prediction.levels.texts)))
    if not answers or usual_positive(classes | answers) is not None:
        return
    needs_mapping = classes.isdisjoint(answers)
    if may_shift and classes != answers and len(classes) == len(answers):
        is_one_renamed = len(classes) == 2 and not _is_rare(prediction, book, answers - classes)
        needs_mapping = needs_mapping or is_one_renamed or _are_off_by_one(classes, answers)
    if needs_mapping:
        raise _mapping_question(truth, prediction, book, in_order(classes), in_order(answers))


def _are_off_by_one(classes: set[str], answers: set[str]) -> bool:
    if not all(is_numeric(label) and len(label) <= _LONGEST_NUMBER and "." not in label for label in classes | answers):
        return False
    return any({str(int(label) + step) for label in classes} == answers for step in (-1, 1))


def _is_rare(prediction: Column, book: Codebook, labels: set[str]) -> bool:
    """Whether these answers are just a few refusals, and so not another name for a class."""
    is_odd = np.array([book.predicted[text] in labels for text in prediction.levels.texts])
    return prediction.levels.sizes[is_odd].sum() < _RARE_SHARE * len(prediction) and not all(map(is_numeric, labels))


def _mapping_question(
    truth: Column, prediction: Column, book: Codebook, classes: list[str], answers: list[str]
) -> InputError:
    """A mapping is suggested only if the rows bear it out."""
    evidence = message(
        "The truth has the labels {labels}, but the prediction has {predicted}.",
        labels=listed(classes),
        predicted=listed(answers),
    )
    if max(len(classes), len(answers)) <= MOST_MATCHED:
        true_codes, predicted_codes = (
            label_codes(truth, book.truth, classes),
            label_codes(prediction, book.predicted, answers),
        )
        has_both = (true_codes >= 0) & (predicted_codes >= 0)
        cells = predicted_codes[has_both].astype(np.intp) * len(classes) + true_codes[has_both]
        confusion = bincount(cells, None, len(answers) * len(classes)).reshape(len(answers), -1)
        match = best_match(confusion, confusion.sum()) if len(answers) <= len(classes) else None
        if match:
            pairs = [f"{answers[old]}={classes[new]}" for old, new in match if answers[old] != classes[new]]
            accuracy = percent(sum(confusion[pair] for pair in match) / confusion.sum())
            if pairs:
                request = message("Confirm the pairing that fits best, which makes {share} right.", share=accuracy)
                return AmbiguousError(sentences(evidence, request), map=pairs)
    return AmbiguousError(sentences(evidence, message("Say which predicted label means which true one.")), map=())


def label_codes(column: Column, book: dict[str, str | None], classes: Sequence[str]) -> Ints:
    """Each row's place in `classes`, or −1 if it has none."""
    code_of: dict[str | None, int] = {label: place for place, label in enumerate(classes)}
    lookup = [code_of.get(book[text], -1) for text in column.levels.texts]
    dtype = np.dtype(np.int8 if len(classes) <= np.iinfo(np.int8).max else np.int32)
    if lookup == list(range(len(lookup))):
        return column.levels.codes.astype(dtype, copy=False)
    return np.array([*lookup, -1], dtype)[column.levels.codes]


def without_missing(column: Column, missing: Sequence[str]) -> Column:
    """The column with blanks in place of `missing`: the words, or numbers such as −999, that stand for no value."""
    if not missing:
        return column
    gaps = {canonical(word).casefold() for word in missing}
    is_gap = np.array([*(canonical(text).casefold() in gaps for text in column.levels.texts), False])
    if not is_gap.any():
        return column
    return column.take(pa.array(np.arange(len(column)), mask=is_gap[column.levels.codes]))
