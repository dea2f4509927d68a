"""Questions on a file that holds evidence against its reading. A saved evaluation is not asked again."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np

from evalcore.data.roles import NONE, Roles
from evalcore.errors import AmbiguousError, InputError
from evalcore.options import UNANSWERED
from evalcore.reading.joining import is_counter
from evalcore.reading.labels.codebook import Codebook
from evalcore.reading.labels.extraction import BY_CLASS, class_finder, wordings
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, Table
from evalcore.tasks.classification import Classification
from evalcore.tasks.predictions import Predictions
from evalcore.util.label_sets import combinations_of
from evalcore.util.messages import message
from evalcore.util.wording import SEMICOLON, amount, counted, listed, percent, quoted, separated

_WEIGHT_NAME = re.compile(r"(sample|sampling|case|instance|survey|row|example) ?(weights?|wt)|樣本權重|样本权重")
_COUNT_NAME = re.compile(r"counts?|cnt|n|freq|frequency|n rows|num rows|rows|anzahl|人數|人数|次數|次数|筆數|數量|数量")
_WITHHELD = ("-1", "-100")  # what benchmarks write in place of a hidden answer
_FEWEST_CELLS = 3  # a two-class confusion matrix may leave out one empty cell
_CELLS_TO_A_CLASS = 1.5  # a confusion matrix without its empty cells still has well over its diagonal
_CELLS_BEYOND_CHANCE = 9  # so many cases hardly ever all have a different pair of truth and prediction
_MOST_OF_A_GRID = 0.6  # of all combinations; the empty ones may be left out
_HASH_MULTIPLIER = 1_000_003  # a prime, to spread the combinations of codes
_MOST_CLASSES = 200  # bounds the pattern that finds a class in a sentence
_OFTEN_BLANK, _FEWEST_BLANKS = 0.05, 5  # of the rows, and rows
_WORDY_SHARE = 0.02  # of the answers; fewer sentences are not worth a question
_WORDINGS_TRIED, _WORDINGS_SHOWN = 200, 5  # the commonest are often bare classes, which are not shown


def check_truth(truth: Sequence[Column], roles: Roles) -> None:
    labels = profile(truth[0]).labels if len(truth) == 1 else set()
    if len(labels) == 1 and labels <= set(_WITHHELD) - set(roles.keep) and len(truth[0].levels.values) == 1:
        raise InputError(
            message(
                "{column} is {value} on every row, as in a test set whose answers are withheld. Use rows that have "
                "answers, or keep it as a real class.",
                column=quoted(truth[0].name),
                value=min(labels),
            ),
            keep=sorted(labels),
        )


def check_blanks(truth: Column, answers: Column) -> None:
    """Where both are often blank, a blank may mean that no label applies, and leaving those rows out would flatter."""
    shares = [np.mean(column.sample.levels.codes < 0) for column in (truth, answers)]
    are_both_blank = (truth.sample.levels.codes < 0) & (answers.sample.levels.codes < 0)
    are_words = not truth.looks_numeric and not profile(truth).holds_flags
    if are_words and min(shares) >= _OFTEN_BLANK and are_both_blank.sum() >= _FEWEST_BLANKS:
        raise AmbiguousError(
            message(
                "{truth} and {answers} are both often blank. If a blank means that no label applies, the task is "
                "multilabel. If it means that nothing is known, the task is one of classes. Choose the task.",
                truth=quoted(truth.name),
                answers=quoted(answers.name),
            ),
            task=("multilabel", "multiclass" if len(profile(truth).labels) > 2 else "binary"),
        )


def counts_in(table: Table, used: Collection[str], roles: Roles) -> str | None:
    """The column that says how many rows each line stands for, where the table's shape shows that one does."""
    others = [column for column in table if column.name not in used and column.header != INDEX]
    keys = [table[name] for name in used]
    has_scores = bool(roles.models[0].scores)
    if len(keys) == 2 and not has_scores and (count := _count_of_matrix(keys, others)):
        return count.name
    named = [column for column in others if _is_named(column, _COUNT_NAME) and _could_count(column)]
    if has_scores:  # rows with scores differ anyway, so the name must say it all
        named = [column for column in named if profile(column).words not in (["n"], ["rows"])]
    if len(named) != 1:
        return None
    inputs = [column for column in others if column not in named]
    ids = [column for column in inputs if profile(column).role == "id" or profile(column).is_id]
    parts = [*keys, *(column for column in inputs if column not in ids)]
    if _differ(parts) and (not ids or _fill_a_grid(parts)):
        raise AmbiguousError(
            message(
                "No two lines are alike, so {column} may say how many rows each stands for. Confirm it, or say that "
                "there is no such column.",
                column=quoted(named[0].name),
            ),
            count=(named[0].name, NONE),
        )
    return None


def _count_of_matrix(keys: Sequence[Column], others: Sequence[Column]) -> Column | None:
    """Beside its counts, a matrix in long form may number its cells or give their shares."""
    if len(others) > 1:
        if len(keys[0]) > _MOST_CLASSES**2 or not _fill_a_grid(keys):
            return None
        named = [column for column in others if _is_named(column, _COUNT_NAME)]
        is_beyond_chance = len(keys[0]) >= _CELLS_BEYOND_CHANCE
        others = named or [column for column in others if is_beyond_chance and not is_counter(column)]
        others = list(filter(_could_count, others))
    return others[0] if len(others) == 1 and _is_confusion_matrix(keys, others[0]) else None


def _fill_a_grid(columns: Sequence[Column]) -> bool:
    return len(columns[0]) >= _MOST_OF_A_GRID * math.prod(len(column.levels.values) for column in columns)


def _is_confusion_matrix(keys: Sequence[Column], count: Column) -> bool:
    """Whether each line is one pair of a truth and a prediction, the two `keys`, with its count."""
    lines = len(count)
    if not _could_count(count) or not _differ(keys) or lines < _FEWEST_CELLS:
        return False
    sizes = [len(column.levels.values) for column in keys]
    return lines == sizes[0] * sizes[1] or _is_named(count, _COUNT_NAME) or lines > _CELLS_TO_A_CLASS * max(sizes)


def _is_named(column: Column, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(" ".join(profile(column).words) or column.header))


def _could_count(column: Column) -> bool:
    """A blank or a stray word must not turn a table of counts into that many single rows."""
    column_profile = profile(column)
    is_flag = column_profile.holds_flags and not _is_named(column, _COUNT_NAME)
    if column_profile.role == "id" or is_flag or not column.looks_numeric:
        return False
    if column.kind != "number":
        texts = column.sample.levels.texts
        return 2 * sum(text.isdecimal() and text[0] != "0" for text in texts) > len(texts)
    values = column.numbers()
    values = values[np.isfinite(values)]
    return bool(((values >= 0) & (values % 1 == 0)).all())


def _differ(columns: Sequence[Column]) -> bool:
    """Whether no two rows have the same values."""
    return len(combinations_of([c.levels.codes + 1 for c in columns], _HASH_MULTIPLIER)[1]) == len(columns[0])


def check_weights(table: Table, used: Collection[str]) -> None:
    for column in table:
        if (
            column.name not in used
            and _is_named(column, _WEIGHT_NAME)
            and column.kind == "number"
            and len(column.levels.values) > 1
        ):
            raise AmbiguousError(
                message(
                    "{column} may weigh the rows, or may only have served in training. Confirm it, or say that there "
                    "are no weights.",
                    column=quoted(column.name),
                ),
                weight=(column.name, NONE),
            )


def check_wordings(answers: Column, truth: Column) -> None:
    """Sentences that name a class must not pass as that many wrong answers."""
    classes, levels = sorted(profile(truth).labels), answers.sample.levels
    if answers.looks_numeric or not classes or len(classes) > _MOST_CLASSES:
        return
    book = Codebook.of(classes, levels.texts, Roles(keep=(*classes, *levels.texts)))
    find_class = class_finder(classes)
    blank_or_class = {None, *book.true_classes}
    is_wordy = np.array(
        [book.predicted[text] not in blank_or_class and bool(find_class(text)) for text in levels.texts], bool
    )
    share = levels.sizes[is_wordy].sum() / len(answers.sample)
    if share >= _WORDY_SHARE:
        common = [
            wording for wording in wordings(answers, BY_CLASS, classes, _WORDINGS_TRIED) if wording[0] not in classes
        ]
        examples = [
            counted(
                "{answer} → {label} ({count} row)",
                "{answer} → {label} ({count} rows)",
                size,
                answer=quoted(text),
                label=label,
            )
            for text, label, size in common[:_WORDINGS_SHOWN]
        ]
        raise AmbiguousError(
            message(
                "About {share} of the answers in {column} are sentences that name a class. Taking the class out of "
                "each gives {examples}. Say whether to do that.",
                share=percent(share),
                column=quoted(answers.name),
                examples=separated(SEMICOLON, examples),
            ),
            extract=(BY_CLASS, NONE),
        )


def check_answered(rows: Predictions) -> None:
    if not isinstance(rows, Classification) or not rows.other_answers or rows.predicted is None:
        return
    size = rows.size_of(rows.predicted >= len(rows.classes))
    if 2 * size > rows.size:
        raise AmbiguousError(
            counted(
                "{unanswered} of {count} row have no class as their answer, but {answers}. Check the columns and the "
                "labels, or say whether rows without an answer are wrong or are skipped.",
                "{unanswered} of {count} rows have no class as their answer, but {answers}. Check the columns and the "
                "labels, or say whether rows without an answer are wrong or are skipped.",
                rows.size,
                unanswered=amount(size),
                answers=listed(rows.other_answers, 3, "or"),
            ),
            unanswered=UNANSWERED,
        )
