"""A model's first, second and third guesses, which look much like one column for each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.labels.class_columns import falls, is_ranked
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import place_of

_FEWEST_ROWS = 5  # two models may well disagree on fewer


@dataclass(frozen=True)
class Ranked:
    """The first guess and its score, and the columns of all the guesses."""

    answer: Column | None
    score: Column | None
    columns: frozenset[Column]


def ranked_guesses(columns: Sequence[Column], truth: TruthColumns) -> Ranked:
    if truth.is_quantity or truth.is_multilabel:
        return Ranked(None, None, frozenset())
    places = {column: place for column in columns if (place := profile(column).place) is not None}
    if any(place_of(label) is not None for label in truth.classes if not label.isdecimal()):
        places = {}  # the classes themselves are called first, second and third
    numbered = sorted(places, key=places.__getitem__)
    scores = [column for column in numbered if profile(column).role == "score" and column.sample.kind == "number"]
    answers = [column for column in numbered if _may_answer(column) and truth.has_labels_of(column)]
    if not (len(truth.classes) > 2 or falls(scores)) or not _never_agree(answers):
        answers = list(filter(_says_rank, answers))
    if not is_ranked(scores) and not (len(answers) > 1 and falls(scores)):
        scores = [column for column in scores if _says_rank(column) and not column.is_whole]

    def first_guess(guesses: list[Column]) -> Column | None:
        """Guesses are numbered from 0 or from 1."""
        return guesses[0] if guesses and places[guesses[0]] <= 1 else None

    return Ranked(first_guess(answers), first_guess(scores), frozenset([*answers, *scores]))


def _says_rank(column: Column) -> bool:
    return "rank" in profile(column).roles


def _may_answer(column: Column) -> bool:
    return profile(column).role in ("prediction", "label") or (profile(column).role is None and _says_rank(column))


def _never_agree(answers: Sequence[Column]) -> bool:
    """One model's first and second guesses always differ, while two models agree on some rows."""
    if len(answers) < 2 or len(answers[0]) < _FEWEST_ROWS:
        return False
    first, second = (np.array([*c.sample.levels.texts, ""])[c.sample.levels.codes] for c in answers[:2])
    return not ((first == second) & (first != "")).any()
