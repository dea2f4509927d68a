"""The columns that say which model, seed or fold made each line of a file in long form."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from evalcore.data.roles import MOST_MODELS, NONE
from evalcore.errors import AmbiguousError
from evalcore.reading.arrays.outputs import LARGEST
from evalcore.reading.experiment.long_form import (
    FEWEST_CASES,
    MOST_INPUTS,
    ROUNDING,
    agrees,
    is_varied,
    joint_codes,
    same_rows,
)
from evalcore.reading.experiment.splits import parts_of
from evalcore.reading.experiment.units import unit_noun
from evalcore.reading.guessing.relations import are_one_thing
from evalcore.reading.joining import is_counter
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import FILE, INDEX
from evalcore.tables.vocabulary import (
    CORRECT_WORDS,
    CUTOFF_HEADERS,
    ERROR_WORDS,
    FOLD_HEADERS,
    HORIZON_HEADERS,
    MODEL_HEADERS,
    MODEL_WORDS,
    OUTPUT_ROLES,
    PERSON_NOUNS,
    SEED_HEADERS,
    TARGET_HEADERS,
    words,
)
from evalcore.util.arrays import Ints, correlation, first_seen
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted

_HASH = re.compile("[a-fA-F]+")
_MOST_RUNS = 200  # a column with more values is unlikely to number seeds or folds
_FEWEST_ROWS_TO_A_VALUE = 5  # on average; with fewer, the column is more like an id
_NEARLY_EQUAL = 0.95  # the smallest model's rows, as a share of the largest's; a model may lack a few
_OTHER_SCALES = 0.3  # of the variance lies between quantities that have different units
_MOST_DISTINCT = 0.75  # of one model's rows, if its cases come twice but for some gaps
_MOST_SEARCHED_ROWS, _MOST_ROWS_WITH_GAPS = 2_000_000, 100_000  # the second search tries more columns


def _headed(columns: Iterable[Column], pattern: re.Pattern[str], most: int) -> list[Column]:
    """The columns whose header fits the pattern, and that split the rows into 2 to `most` groups."""
    named = [column for column in columns if pattern.fullmatch(" ".join(profile(column).words))]
    return [
        column for column in named if 1 < len(column.levels.values) <= min(most, len(column) / _FEWEST_ROWS_TO_A_VALUE)
    ]


def guess_runs(columns: Sequence[Column]) -> tuple[str, ...]:
    """The names of the column of seeds and the column of folds, in that order, where the table has them."""
    names = []
    for pattern in (SEED_HEADERS, FOLD_HEADERS):
        if headed := [column for column in _headed(columns, pattern, _MOST_RUNS) if not _names_experiments(column)]:
            names.append(headed[0].name)
    return tuple(names)


def _names_experiments(column: Column) -> bool:
    """Runs of one model differ by a number or a hash. Runs called adam_small and sgd_large are different models."""
    if column.is_typed_number or profile(column).words[:1] != ["run"]:
        return False
    parts = (re.split(r"[\W_]+", text) for text in column.levels.texts)
    return len({tuple(part for part in own if part.isalpha() and not _HASH.fullmatch(part)) for own in parts}) > 1


def guess_model_column(columns: Sequence[Column], truth: Sequence[Column], runs: Sequence[str]) -> str | None:
    """The column that says which model made each row. Its values have the same rows, unlike a column of car models."""
    seeds = [column for column in columns if column.name in runs]
    listing = list(filter(_lists_models, columns[:MOST_INPUTS]))
    for column in dict.fromkeys([*_headed(columns, MODEL_HEADERS, MOST_MODELS), *listing]):
        if same_rows([column], seeds, columns, truth) is not None:
            return _with_settings(column, columns, truth, seeds)
        sizes, is_named = column.levels.sizes, profile(column).words[:1] in (["model"], ["algorithm"], ["classifier"])
        if column in listing or (is_named and sizes.min() >= _NEARLY_EQUAL * sizes.max()):
            raise _may_name_models(column)
    _check_one_target(columns, truth)
    for column in filter(_names_experiments, _headed(columns, SEED_HEADERS, _MOST_RUNS)):
        if same_rows([column], seeds, columns, truth) is not None:
            return column.name
    if (first := next(_settings(columns, truth, seeds, _splits_evenly), None)) is not None:
        return _with_settings(first, columns, truth, seeds)
    if truth and len(truth[0]) <= _MOST_ROWS_WITH_GAPS and _has_repeats_within([], columns, truth):
        for column in _settings(columns, truth, seeds, _has_few_values):
            raise _may_name_models(column)
    return None


def _lists_models(column: Column) -> bool:
    """Whether most of its values are kinds of model, such as XGBoost."""
    if column.is_typed_number or not _has_few_values(column):
        return False
    named = [bool(MODEL_WORDS.fullmatch(" ".join(words(text)))) for text in column.sample.levels.texts]
    return sum(named) > 1 and 2 * sum(named) > len(named) and len(column) >= _FEWEST_ROWS_TO_A_VALUE * len(named)


def _may_name_models(column: Column) -> AmbiguousError:
    return AmbiguousError(
        message(
            "{column} may say which model made each row, but its values do not have the same rows. Confirm it, or say "
            "that it only describes the cases.",
            column=quoted(column.name),
        ),
        model_by=(column.name, NONE),
    )


def _with_settings(first: Column, columns: Sequence[Column], truth: Sequence[Column], runs: Sequence[Column]) -> str:
    """In a grid of tuning values, several columns name a model together. Their names are joined by commas."""
    if not _has_repeats_within([first, *runs], columns, truth):
        return first.name
    further = list(_settings(columns, truth, [first, *runs], _has_few_values))
    together = ",".join(column.name for column in (first, *further))
    if not all(map(_splits_evenly, further)):
        raise AmbiguousError(
            message(
                "For each {column}, many cases come again under {others}. Say which columns together name a model.",
                column=quoted(first.name),
                others=listed(one.name for one in further),
            ),
            model_by=(together, first.name),
        )
    return together


def _has_repeats_within(within: Sequence[Column], columns: Sequence[Column], truth: Sequence[Column]) -> bool:
    """A quick test that most long files fail. A forecast's times come again by design."""
    if not truth or any(CUTOFF_HEADERS.fullmatch(one.header) or HORIZON_HEADERS.match(one.header) for one in columns):
        return False
    own = np.flatnonzero(within[0].levels.codes == 0) if within else np.arange(len(truth[0]))
    keys = [one for one in columns[:MOST_INPUTS] if profile(one).role == "id" and one.header != INDEX]
    cases = joint_codes([column.levels.codes[own] for column in (*within, *truth, *keys)])
    return int(cases.max()) + 1 <= _MOST_DISTINCT * len(own)


def stays_the_same(truth: Column, answers: Column, columns: Sequence[Column]) -> bool:
    """Whether several models or seeds have the same cases with the same `truth`, while their `answers` differ."""
    for by in (*_headed(columns, MODEL_HEADERS, MOST_MODELS), *_headed(columns, SEED_HEADERS, _MOST_RUNS)):
        row = same_rows([by], [], [column for column in columns if column not in (truth, answers)], [truth])
        if row is not None and not agrees(answers, first_seen(row)[1][row]):
            return is_varied(truth.levels.codes[by.levels.codes == 0])
    return False


def _check_one_target(columns: Sequence[Column], truth: Sequence[Column]) -> None:
    """Errors in degrees and in dollars have no mean."""
    if len(truth) != 1 or truth[0].sample.kind != "number" or truth[0].sample.is_whole:
        return
    for column in _headed(columns, TARGET_HEADERS, MOST_MODELS):
        if column.kind == "text" and _share_explained(truth[0].sample, column.sample) > _OTHER_SCALES:
            raise AmbiguousError(
                message(
                    "{column} seems to name several quantities ({names}), whose errors cannot be added up. Score each "
                    "as a model of its own, or say that they are one quantity.",
                    column=quoted(column.name),
                    names=listed(column.levels.texts, 3),
                ),
                model_by=(column.name, NONE),
            )


def _share_explained(numbers: Column, groups: Column) -> float:
    """The share of the numbers' variance that lies between the groups' means."""
    is_known = np.abs(numbers.numbers()) < LARGEST
    values, codes = numbers.numbers()[is_known], groups.levels.codes[is_known].astype(np.intp) + 1
    means = np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)
    return correlation(values, means[codes]) ** 2


def _settings(
    columns: Sequence[Column], truth: Sequence[Column], within: Sequence[Column], may_be: Callable[[Column], bool]
) -> Iterator[Column]:
    """Whatever they are called: those under each of whose values the same cases come again, as under tuning values.

    A patient's visits, or several draws for one question, are no models. They are left to be read as units.
    """
    if not truth or not _may_repeat(truth[0]):
        return
    units = {unit_noun(c) for c in columns if unit_noun(c) and len(c.sample.levels.values) >= FEWEST_CASES}
    if not units.isdisjoint(PERSON_NOUNS):
        return
    for column in columns[:MOST_INPUTS]:
        is_unit = unit_noun(column) in {*units, *PERSON_NOUNS}
        if column in within or profile(column).role == "id" or is_unit or not may_be(column):
            continue
        is_draw = bool(units) and column.kind == "number" and column.is_whole
        is_time = column.kind == "date" or CUTOFF_HEADERS.fullmatch(column.header) or column.header == FILE
        may_be_setting = not (is_draw or is_time or parts_of(column)) and _has_varied_truth(column, within, truth[0])
        row = same_rows([column], within, columns, truth) if may_be_setting else None
        others = (other for other in columns[:MOST_INPUTS] if other is not column)
        if row is not None and _are_copies(row, [other for other in others if not are_one_thing(other, truth[0])]):
            yield column


def _are_copies(row: Ints, columns: Sequence[Column]) -> bool:
    """In a designed experiment, other cases have the same truths in the same order. Their inputs and ids differ."""
    originals = first_seen(row)[1][row]
    inputs = [
        column
        for column in columns
        if profile(column).role not in OUTPUT_ROLES
        and (ERROR_WORDS | CORRECT_WORDS).isdisjoint(profile(column).words)
        and not (column.kind == "number" and is_counter(column))
    ]
    differing = [column for column in inputs if not agrees(column, originals)]
    return 2 * len(differing) <= len(inputs) and not any(profile(column).is_id for column in differing)


def _may_repeat(truth: Column) -> bool:
    """Whether the table is small enough to search, and the first row's truth comes again."""
    if not FEWEST_CASES * 2 <= len(truth) <= _MOST_SEARCHED_ROWS:
        return False
    return not truth.is_typed_number or np.isclose(truth.numbers(), truth.numbers()[0], ROUNDING, 0, True).sum() > 1


def _has_few_values(column: Column) -> bool:
    return 1 < len(column.sample.levels.values) <= MOST_MODELS


def _splits_evenly(column: Column) -> bool:
    if not _has_few_values(column):
        return False
    sizes = column.levels.sizes
    return bool(sizes.min() == sizes.max() >= FEWEST_CASES and sizes.sum() == len(column))


def _has_varied_truth(column: Column, within: Sequence[Column], truth: Column) -> bool:
    """Sorted or alternating classes would come in the same order under any even split."""
    firsts = [column.levels.codes == 0]
    firsts += [firsts[0] & (other.levels.codes == 0) for other in within[:1]]
    return any(is_varied(truth.levels.codes[is_first]) for is_first in firsts)
