"""Which column holds the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import correlation
from evalcore.memo import remembered
from evalcore.reading.class_columns import ClassNames, Pattern, sample_matrix
from evalcore.reading.label_sets import holds_flags
from evalcore.reading.labels import canonical, rough_classes, usual_positive
from evalcore.reading.target import is_close, is_fraction
from evalcore.reading.vocabulary import OUTPUT_ROLES, is_bookkeeping, meaning
from evalcore.table import Column, folded
from evalcore.wording import listed, quoted

ASK = "Choose the column with the right answers (--truth)."
_MOST_INPUTS = 200
_FEW_CLASSES = 20


@dataclass(frozen=True)
class TruthGuess:
    """The likeliest columns, and the question to ask unless they are certain."""

    columns: Sequence[Column]
    doubt: str | None = None


def guess_truth(columns: Sequence[Column], model_columns: Sequence[Column], *, apart: bool) -> TruthGuess:
    """`columns` have no role yet, `model_columns` are known to be a model's, and `apart` means a file of answers."""
    candidates = [column for column in columns if not is_bookkeeping(column.header)]
    outputs = [*model_columns, *(column for column in candidates if _role(column) in OUTPUT_ROLES)]
    # Where the classes are real and fake, real_prob is no truth.
    named = [column for column in candidates if _role(column) in ("truth", "label") and not column.looks_numeric]
    scores = {score for column in named[:5] for score in _score_columns(column, candidates)}
    inputs = [column for column in candidates if _role(column) not in OUTPUT_ROLES and column not in scores]
    plain = _named(inputs, "truth", plainly=True)
    if apart and candidates and (len(candidates) == 1 or all(map(holds_flags, candidates))):
        return TruthGuess(plain if len(plain) == 1 else candidates)
    if plain:
        return _one_of(plain)
    subjects = {meaning(column.header).rest for column in outputs} - {()}
    paired = [column for column in inputs if meaning(column.header).rest in subjects]
    if len(found := _named(paired, "truth", plainly=False)) == 1:  # actual_sales beside predicted_sales
        return TruthGuess(found)
    return (
        _by_output_names(inputs, outputs)
        or _by_vague_name(inputs, outputs, candidates)
        or _by_values(inputs, outputs, paired)
    )


def _by_vague_name(inputs: Sequence[Column], outputs: Sequence[Column], columns: Sequence[Column]) -> TruthGuess | None:
    """A name such as `label`, `class` or `actual_amount`, which the prediction or an input may also have."""
    has_prediction = any(_role(column) == "prediction" for column in outputs)
    for role, plainly in (("label", True), ("truth", False), ("label", False)):
        found = _named(inputs, role, plainly=plainly)
        if role == "label" and found and not has_prediction:
            restating, found = found[0], [column for column in found if not restates_scores(column, columns)]
            if not found:
                said = f"{quoted(restating.name)} follows the scores on every row, so it looks like the prediction."
                return TruthGuess([column for column in inputs if column is not restating][:1], f"{said} {ASK}")
        if len(found) > 1 and not all(map(holds_flags, found)):
            two_class = [column for column in found if len(outputs) == 1 and holds_flags(column)]
            found = [column for column in found if _shares_labels(column, outputs)] or two_class or found
        if found and (plainly or len(found) > 1 or _fits(found[0], outputs)):
            named = _named(inputs, "truth", plainly=False) if role == "label" else []
            rivals = [column for column in named if _shares_labels(column, outputs)]
            return _one_of([*rivals, *found, *(_closer(found[0], inputs, outputs) if len(found) == 1 else [])])
    return None


def _closer(column: Column, inputs: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """Columns that suit the model's output where this one does not: `survived`, beside a ticket's `class`."""
    answers = [output for output in outputs if _role(output) == "prediction"] or outputs
    if len(answers) != 1 or len(own := _labels(column)) > _FEW_CLASSES:
        return []
    answer, others = answers[0], [other for other in inputs[:_MOST_INPUTS] if other is not column]
    if len(said := _labels(answer)) <= _FEW_CLASSES:
        is_foreign = len(said) > 1 and not said <= own and len(said) != len(own)
        return [other for other in others if is_foreign and _labels(other) == said]
    if answer.sample.kind != "number":
        return []
    if not is_fraction(answer):
        return [other for other in others if other.sample.kind == "number" and is_close(other, answer)]
    if folded(column.header) not in ("class", "category") or _follows(answer, column):
        return []
    return [other for other in others if holds_flags(other) and _follows(answer, other)]


def _follows(score: Column, column: Column) -> bool:
    return abs(correlation(score.sample.numbers(), column.sample.levels.codes)) > 0.15


def _role(column: Column) -> str | None:
    return meaning(column.header).role


def _named(columns: Sequence[Column], role: str, *, plainly: bool) -> list[Column]:
    return [column for column in columns if _role(column) == role and bool(meaning(column.header).rest) != plainly]


def _one_of(found: Sequence[Column]) -> TruthGuess:
    if len(found) == 1:
        return TruthGuess(found)
    if all(map(holds_flags, found)) and len({meaning(column.header).rest for column in found}) == len(found):
        pattern = Pattern.shared_by([column.header for column in found])
        if pattern.meaning.role is not None or not any(map(_role, found)):
            return TruthGuess(found)
    if all(column.texts.equals(found[0].texts) for column in found):
        return TruthGuess(found[:1])
    return TruthGuess(found[:1], f"The truth could be {listed((column.name for column in found), last='or')}. {ASK}")


def _by_output_names(columns: Sequence[Column], outputs: Sequence[Column]) -> TruthGuess | None:
    """The x of `Prediction (x)`, `x_pred` or `prob_x`."""
    inputs = {canonical(column.header): column for column in columns}
    found: set[Column] = set()
    for pattern, group in ClassNames(inputs).groups(outputs).items():
        if pattern.meaning.role in OUTPUT_ROLES and not pattern.meaning.rest:
            found |= {inputs[n] for n in group if pattern.meaning.role == "prediction" or holds_flags(inputs[n])}
    named = [column for column in columns if column in found]
    if plain := [column for column in named if not meaning(column.header).rest]:
        return _one_of(plain)
    # A `label` beside a plain `score` suggests that `credit` and `credit_score` are both inputs.
    has_plain_output = any(not meaning(column.header).rest for column in outputs)
    labels = _named(columns, "label", plainly=True) if has_plain_output else []
    return _one_of([*labels, *named]) if named else None


def restates_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column is `score ≥ 0.5`, or the class with the highest score, on every row."""
    if len(column.sample.levels.values) > 1_000:
        return False
    classes = rough_classes(column.sample.levels.texts)
    scores = [other for other in columns if other is not column and _role(other) == "score" and is_fraction(other)]
    if len(classes) == 2:
        codes = column.levels.codes
        for score in (other.numbers() for other in scores if other.kind == "number"):
            known = (codes >= 0) & ~np.isnan(score) & (score != 0.5)
            agree = (codes[known] == codes[known][:1]) == (score[known] > 0.5)
            if agree.all() or not agree.any():
                return True
    group = next(iter(ClassNames(classes).groups(scores).values()), {})
    if len(group) < max(len(classes), 2) or len(values := sample_matrix(list(group.values()))) != len(column.sample):
        return False
    said = np.array([*map(canonical, column.sample.levels.texts), ""])[column.sample.levels.codes]
    return bool((np.array(list(group))[values.argmax(axis=1)] == said).all())


@remembered(1)
def _labels(column: Column) -> set[str]:
    return set(rough_classes(column.sample.levels.texts))


def _shares_labels(column: Column, outputs: Sequence[Column]) -> bool:
    own = _labels(column)
    return any(2 * len(own & _labels(output)) > len(own) for output in outputs[:20] if _role(output) != "score")


def _fits(column: Column, outputs: Sequence[Column]) -> bool:
    """Whether a column with a vague name, such as actual_amount, is of the kind that the model puts out."""
    if not outputs or _shares_labels(column, outputs) or len(_labels(column)) <= 2 or len(outputs) > 2:
        return True
    return not column.looks_numeric or any(output.looks_numeric and not is_fraction(output) for output in outputs)


def _by_values(inputs: Sequence[Column], outputs: Sequence[Column], paired: Sequence[Column]) -> TruthGuess:
    """`paired` share their words with an output, as is_fraud does with fraud_score."""
    if not outputs and len(inputs) == 2:
        flags = [column for column in inputs if usual_positive(_labels(column)) is not None]
        if len(flags) == 1 and all(is_fraction(column) for column in inputs if column not in flags):
            return TruthGuess(flags)
    some = inputs[:_MOST_INPUTS]
    worded = [column for column in some if not column.looks_numeric and not holds_flags(column)]
    for found in (
        [column for column in inputs if len(inputs) == 1 and outputs and _fits(column, outputs)],
        [column for column in paired if holds_flags(column)],
        [column for column in worded if _shares_labels(column, outputs) or _score_columns(column, [*outputs, *some])],
    ):
        if len(found) == 1:
            if not restates_scores(found[0], outputs):
                return TruthGuess(found)
            return TruthGuess([], f"{quoted(found[0].name)} follows the scores on every row. {ASK}")
    likely = [c for c in some if _shares_labels(c, outputs)] or list(filter(holds_flags, some))
    among = f" among {listed(column.name for column in (*inputs, *outputs))}" if inputs or outputs else ""
    return TruthGuess(likely[:1], f"No column is clearly the truth{among}. {ASK}")


def _score_columns(column: Column, columns: Sequence[Column]) -> list[Column]:
    """The scores named after a column's values, if each value has one."""
    if not 2 <= len(labels := _labels(column)) <= len(columns):
        return []
    scores = list(next(iter(ClassNames(labels).groups(columns).values()), {}).values())
    is_complete = len(scores) == len(labels) and all(is_fraction(score) and not score.is_whole for score in scores[:5])
    return scores if is_complete else []
