"""The outputs that have one column for each class, found by their headers' template and their sums."""

import re
from collections import defaultdict
from collections.abc import Sequence

from evalcore.reading.guessing.fit import Level, score_fit
from evalcore.reading.guessing.output import Output, as_output
from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.labels.class_columns import Pattern, is_ranked, sample_matrix, sums_to_one
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import (
    OUTPUT_ROLES,
    words,
)
from evalcore.util.arrays import correlation


def class_groups(columns: Sequence[Column], truth: TruthColumns) -> list[Output]:
    numeric = [c for c in columns if (truth.is_multilabel and profile(c).holds_flags) or _has_numbers(c)]
    groups: list[Output] = []
    taken: set[Column] = set()
    for pattern, named in truth.names.groups(numeric).items():
        if len(named) < 2 or taken & set(named.values()) or pattern.meaning.role in ("truth", "id"):
            continue
        members = _with_unseen_classes(pattern, list(named.values()), numeric)
        numbered = [column for column in numeric if (pattern.middle(column.header) or "").isdecimal()]
        are_versions = len(members) == 2 < len(numbered) and not sums_to_one(members)  # score_0 up to score_9
        if not are_versions and _is_one_for_each_class(pattern, members, truth):
            groups.append(as_output(members, truth, pattern.meaning.rest))
            taken |= set(members)
    if not truth.is_multilabel:
        groups += _unnamed_groups([column for column in numeric if column not in taken], truth)
    return groups


def _has_numbers(column: Column) -> bool:
    return column.is_typed_number or (column.looks_numeric and column.sample.kind == "number")


def _with_unseen_classes(pattern: Pattern, named: list[Column], numeric: Sequence[Column]) -> list[Column]:
    """A class that no row has can still have a score, which the others need to sum to one."""
    members = set(named)
    fitting = [c for c in numeric if c in members or (pattern.middle(c.header) and _holds_probabilities(c))]
    if len(fitting) > len(named) and not sums_to_one(named) and sums_to_one(fitting):
        return fitting
    return [column for column in numeric if column in members]


def _holds_probabilities(column: Column) -> bool:
    return profile(column).is_fraction and not column.is_whole


def _is_one_for_each_class(pattern: Pattern, members: list[Column], truth: TruthColumns) -> bool:
    is_bare = not pattern.before and not pattern.after
    is_named = pattern.meaning.role in OUTPUT_ROLES or is_bare
    if truth.is_multilabel:
        return is_named or len(members) == len(truth.classes)
    if "rank" in pattern.meaning.roles or is_ranked(members):
        return False
    if pattern.meaning.role == "prediction" and all(c.is_whole and truth.has_labels_of(c) for c in members):
        return sums_to_one(members)  # else the answers of numbered models
    if sums_to_one(members):
        return is_named or not all(profile(c).holds_flags for c in members)
    if not is_named or len(members) < len(truth.classes) or all(profile(c).holds_flags for c in members):
        return False
    if words(pattern.before) == ["p"] and score_fit(truth, members).level is not Level.FITS:  # such as pixels
        return False
    # score_0 and score_1 that rise together are two versions of a model.
    return len(members) > 2 or correlation(*sample_matrix(members).T) < 0


def _unnamed_groups(numeric: Sequence[Column], truth: TruthColumns) -> list[Output]:
    """Scores that sum to one but are not named after the truth's classes."""
    # A family's headers have the same roles and, digits aside, start with the same two letters.
    by_family: dict[object, list[Column]] = defaultdict(list)
    family: object = None
    for column in numeric:
        if profile(column).role in OUTPUT_ROLES and not column.is_whole:
            family = (profile(column).roles, re.sub(r"\d", "", column.header)[:2])
        elif not (column.header.startswith("column ") and profile(column).is_fraction):  # Weka heads only the first
            family = None
        if family is not None:
            by_family[family].append(column)
    families = list(by_family.values())
    if not families:
        families = [[column for column in numeric if not profile(column).role and _holds_probabilities(column)]]
    return [
        Output(tuple(members), is_answer=False)
        for members in families
        if len(members) >= max(2, len(truth.classes)) and sums_to_one(members) and not is_ranked(members)
    ]
