"""Columns that come one to a class, and which class each belongs to."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.data.roles import PREDICTED
from evalcore.errors import AmbiguousError, Notice
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, rough_classes, usual_positive
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import YES_AND_NO, Meaning, meaning
from evalcore.util.arrays import Floats, Ints
from evalcore.util.messages import message
from evalcore.util.wording import joined, listed, quoted

_BREAK = re.compile(r"""(?<=[\s_.:=(\[/"'-])|(?=[\s_.:=)\](/"'-])|(?<=[^\W\d])(?=\d)|(?<=[a-z])(?=[A-Z])""")
# A class is looked for between one of a header's first word breaks and one of its last, which bounds the work.
_FIRST_CUTS, _LAST_CUTS = 16, 6
_SUM_TOLERANCE = 0.03  # probabilities that were rounded do not sum to exactly one
_AGREEMENT = 0.95  # of the predictions must be the top class; ties and thresholds may change a few
_EXAMPLES = 3  # in a notice


@dataclass(frozen=True)
class Pattern:
    """The text round the class in a header: `prob_` and nothing, for prob_cat."""

    before: str
    after: str

    @property
    def meaning(self) -> Meaning:
        return meaning(f"{self.before} {self.after}")

    def middle(self, header: str) -> str | None:
        """What lies between `before` and `after`. None if the header does not fit, or nothing does."""
        if not header.startswith(self.before) or not header.endswith(self.after):
            return None
        return header[len(self.before) : len(header) - len(self.after)] or None

    @classmethod
    def shared_by(cls, headers: Sequence[str]) -> "Pattern":
        """The longest pattern that the headers share, cut between words."""
        if len(headers) < 2 or not all(headers):
            return cls("", "")
        before = os.path.commonprefix(list(headers))  # noqa: RUF071
        after = os.path.commonprefix([header[len(before) :][::-1] for header in headers])  # noqa: RUF071
        cuts = _cuts(headers[0])
        start = max(cut for cut in cuts if cut <= len(before) and all(cut < len(header) for header in headers))
        end = min(cut for cut in cuts if cut >= max(len(headers[0]) - len(after), start + 1))
        return cls(headers[0][:start], headers[0][end:])


def _cuts(header: str) -> list[int]:
    return sorted({0, len(header), *(match.start() for match in _BREAK.finditer(header))})


def _squashed(label: str) -> str:
    return re.sub(r"[\s_.]+|(?<=\w)-", "_", label.casefold())


class ClassNames:
    """Finds the classes that headers are named after, allowing for case and for `very_good` beside “very good”."""

    def __init__(self, classes: Iterable[str]) -> None:
        self.classes = list(classes)
        self._exact = set(self.classes)
        self._loose: dict[str, str] = {}
        if (yes := usual_positive(self.classes)) is not None:
            no = next(label for label in self.classes if label != yes)
            for no_word, yes_word in YES_AND_NO:
                if len(no_word) > 1 or no_word == "0":  # a single letter in a header could mean anything
                    self._loose |= {no_word: no, yes_word: yes}
        spelled_alike = Counter(map(_squashed, self.classes))
        self._loose |= {_squashed(label): label for label in self.classes if spelled_alike[_squashed(label)] == 1}

    def find(self, text: str) -> str | None:
        label = canonical(text)
        return label if label in self._exact else self._loose.get(_squashed(label))

    def readings(self, header: str) -> Iterator[tuple[Pattern, str]]:
        """Each way to read the header as a class with text round it."""
        cuts = _cuts(header)
        for start in cuts[:_FIRST_CUTS]:
            for end in cuts[-_LAST_CUTS:]:
                middle = header[start:end]
                if not middle or middle != middle.strip():
                    continue
                if (label := self.find(middle)) is not None:
                    yield Pattern(header[:start], header[end:]), label

    def largest_group(self, columns: Iterable[Column]) -> dict[str, Column]:
        """The column for each class, under the pattern that covers most classes."""
        return next(iter(self.groups(columns).values()), {})

    def groups(self, columns: Iterable[Column]) -> dict[Pattern, dict[str, Column]]:
        """For each pattern, its column for each class; the patterns that cover most classes come first."""
        by_pattern: dict[Pattern, dict[str, Column]] = defaultdict(dict)
        for column in columns:
            for pattern, label in self.readings(column.header):
                by_pattern[pattern].setdefault(label, column)
        return dict(sorted(by_pattern.items(), key=lambda item: (-len(item[1]), len(item[0].before + item[0].after))))

    def named_by(self, column: Column) -> str | None:
        """The class that a lone score is named after, as `prob_0` and `spam_score` are and `model_0_score` is not."""
        for pattern, group in self.groups([column]).items():
            if not pattern.meaning.rest or "=" in pattern.before:
                return next(iter(group))
        return None


def column_labels(columns: Sequence[Column]) -> list[str]:
    """The labels that a set of truth columns stands for."""
    pattern = Pattern.shared_by([column.name for column in columns])
    if pattern.meaning.role is None:
        return [canonical(column.name) for column in columns]
    return [canonical(pattern.middle(column.name) or column.name) for column in columns]


def by_name(columns: Sequence[Column], classes: Sequence[str], label_map: dict[str, str]) -> list[str | None]:
    """Each column's class, or None where its name gives none of these classes."""
    names = ClassNames(classes)
    group = names.largest_group(columns)
    class_of_column = {column.name: label for label, column in group.items()}
    shared = Pattern.shared_by([column.header for column in columns])
    for column in columns:
        for key in (column.name, shared.middle(column.header)):
            if key in label_map:
                class_of_column[column.name] = names.find(label_map[key]) or canonical(label_map[key])
                break
    return [class_of_column.get(column.name) for column in columns]


def score_classes(
    columns: Sequence[Column], classes: list[str], label_map: dict[str, str], evidence: "Evidence"
) -> tuple[list[str], list[Notice]]:
    """The class of each score column: by name, else by order where the data bears that out."""
    labels = by_name(columns, classes, label_map)
    shared = Pattern.shared_by([column.header for column in columns])
    middles = [canonical(shared.middle(column.header) or column.header) for column in columns]
    names = [column.name for column in columns]
    if is_ranked(columns) and names[0] not in label_map:
        raise AmbiguousError(
            message(
                "{columns} fall from left to right on every row, so they look like ranked guesses. Use only the first, "
                "as the predicted label's score, or say which class each is for.",
                columns=listed(names),
            ),
            score_of=[PREDICTED],
            map=[f"{names[0]}={classes[0]}"],
        )
    matched = [label for label in labels if label is not None]
    if len(set(matched)) == len(matched) and (None not in labels or set(matched) >= set(classes)):
        return [label or middle for label, middle in zip(labels, middles, strict=True)], []
    numbers_from_zero = list(map(str, range(len(columns))))
    if len(columns) == len(classes):
        is_numbered = numbers_from_zero in (rough_classes(classes), middles)
        order = evidence.order(columns, may_go_in_order=is_numbered)
        if order is not None:
            labels_in_order = [classes[code] for code in order]
            pairs = [
                message("{written} is {label}", written=quoted(name), label=quoted(label))
                for name, label in zip(names[:_EXAMPLES], labels_in_order, strict=False)
            ]
            notice = Notice(
                message("The score columns do not name the classes. Read so: {pairs}.", pairs=joined(pairs))
            )
            return labels_in_order, [notice]
    unmatched = [name for name, label in zip(names, labels, strict=True) if label is None] or names
    lacking = [label for label in classes if label not in matched] or classes
    raise AmbiguousError(
        message(
            "Cannot tell which class the scores in {columns} belong to; the classes are {classes}. Say which class "
            "each is for.",
            columns=listed(unmatched),
            classes=listed(classes),
        ),
        map=[f"{unmatched[0]}={lacking[0]}"],
    )


@dataclass(frozen=True)
class Evidence:
    """The class codes against which an order of the score columns is checked; −1 marks a gap."""

    truth: Ints
    predicted: Ints | None

    def order(self, columns: Sequence[Column], *, may_go_in_order: bool) -> list[int] | None:
        """Each column's class code, if the predictions bear it out, or the truth bears out the columns' own order."""
        scores = np.nan_to_num(np.column_stack([column.numbers() for column in columns]))
        if self.predicted is not None:
            order = _best_fit(scores, self.predicted)
            is_top_class = np.array(order)[scores.argmax(axis=1)] == self.predicted
            if is_top_class[self.predicted >= 0].mean() > _AGREEMENT:
                return order
        in_order = list(range(len(columns)))
        return in_order if may_go_in_order and _best_fit(scores, self.truth) == in_order else None


def _best_fit(scores: Floats, codes: Ints) -> list[int]:
    """The assignment of columns to classes under which each class's rows score highest in its own column.

    It is the linear assignment that maximises the sum, over the classes, of their rows' mean score in their column.
    """
    class_count = scores.shape[1]
    class_sizes = np.maximum(np.bincount(codes + 1, minlength=class_count + 1)[1:], 1)
    mean_scores = np.array([np.bincount(codes + 1, score, class_count + 1)[1:] for score in scores.T]) / class_sizes
    if (mean_scores.argmax(axis=1) == np.arange(class_count)).all():
        return list(range(class_count))
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    return linear_sum_assignment(mean_scores, maximize=True)[1].tolist()


def sample_matrix(columns: Sequence[Column]) -> Floats:
    values = np.column_stack([column.sample.numbers() for column in columns])
    return values[~np.isnan(values).any(axis=1)]


def sums_to_one(columns: Sequence[Column]) -> bool:
    totals = sample_matrix(columns).sum(axis=1)
    return len(totals) > 0 and any(np.allclose(totals, whole, rtol=_SUM_TOLERANCE) for whole in (1, 100))


def falls(columns: Sequence[Column]) -> bool:
    """Whether the numbers fall from left to right on every row."""
    if len(columns) < 2 or (len(columns) > 3 and not falls(columns[:3])):
        return False
    values = sample_matrix(columns)
    return len(values) > 1 and bool((values[:, :-1] >= values[:, 1:]).all())


def is_ranked(columns: Sequence[Column]) -> bool:
    """Whether numbered scores are those of the first, second and third guess."""
    if not columns or any(profile(column).place is None for column in columns):
        return False
    return (len(columns) > 2 or "rank" in profile(columns[0]).roles) and falls(columns)
