"""The candidates for the column with the right answers, each with the weight of its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalcore.reading.guessing.lone_score import cut_reproduces
from evalcore.reading.guessing.target import is_close
from evalcore.reading.labels.class_columns import ClassNames, Pattern, sample_matrix
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, rough_classes, usual_positive
from evalcore.tables.profile import profile
from evalcore.tables.table import folded
from evalcore.tables.vocabulary import OUTPUT_ROLES
from evalcore.util.arrays import correlation
from evalcore.util.wording import listed, quoted

_MOST_INPUTS = 200
_FEW_CLASSES = 20


# How much each kind of evidence weighs.
SETTLED, PLAIN_NAME, SHARED_SUBJECT, NAMED_BY_OUTPUT, PLAIN_LABEL, VAGUE_TRUTH, VAGUE_LABEL, VALUES = range(80, 0, -10)


@dataclass(frozen=True)
class Candidate:
    """`doubt` says what speaks against these columns, if the user must confirm them."""

    columns: Sequence[Column]
    doubt: str | None = None
    weight: float = SETTLED


def truth_candidates(columns: Sequence[Column], model_columns: Sequence[Column], *, apart: bool) -> Iterator[Candidate]:
    """The weightiest first. `columns` have no role yet, and `apart` means that they are a file of answers."""
    candidates = [column for column in columns if not profile(column).is_bookkeeping]
    outputs = [*model_columns, *(column for column in candidates if profile(column).role in OUTPUT_ROLES)]
    # Where the classes are real and fake, real_prob is no truth.
    named = [column for column in candidates if profile(column).role in ("truth", "label") and not column.looks_numeric]
    scores = {score for column in named[:5] for score in _score_columns(column, candidates)}
    inputs = [column for column in candidates if profile(column).role not in OUTPUT_ROLES and column not in scores]
    plain = _named(inputs, "truth", plainly=True)
    if apart and candidates and (len(candidates) == 1 or all(profile(c).holds_flags for c in candidates)):
        yield Candidate(plain if len(plain) == 1 else candidates)
    if plain:
        fitting = [column for column in plain if _shares_labels(column, outputs)]
        yield _one_of(fitting if len(fitting) == 1 and not profile(fitting[0]).holds_flags else plain, PLAIN_NAME)
    if (own := _beside_a_pipeline(candidates, model_columns)) is not None:
        yield own
    subjects = {profile(column).rest for column in outputs} - {()}
    paired = [column for column in inputs if profile(column).rest in subjects]
    if len(found := _named(paired, "truth", plainly=False)) == 1:  # actual_sales beside predicted_sales
        yield Candidate(found, weight=SHARED_SUBJECT)
    if by_output := _by_output_names(inputs, outputs):
        yield _one_of(by_output, NAMED_BY_OUTPUT)
    yield from _by_vague_name(inputs, outputs, candidates)
    yield replace(_by_values(inputs, outputs, paired), weight=VALUES)


def _by_vague_name(
    inputs: Sequence[Column], outputs: Sequence[Column], columns: Sequence[Column]
) -> Iterator[Candidate]:
    """A name such as `label`, `class` or `actual_amount`, which the prediction or an input may also have."""
    has_prediction = any(profile(column).role == "prediction" for column in outputs)
    for role, plainly, weight in (
        ("label", True, PLAIN_LABEL),
        ("truth", False, VAGUE_TRUTH),
        ("label", False, VAGUE_LABEL),
    ):
        found = _named(inputs, role, plainly=plainly)
        if role == "label" and found and not has_prediction:
            restating, found = found[0], [column for column in found if not restates_scores(column, columns)]
            if not found:
                said = f"{quoted(restating.name)} follows the scores on every row, so it looks like the prediction."
                yield Candidate([column for column in inputs if column is not restating][:1], said, weight)
        if len(found) > 1 and not all(profile(c).holds_flags for c in found):
            two_class = [column for column in found if len(outputs) == 1 and profile(column).holds_flags]
            found = [column for column in found if _shares_labels(column, outputs)] or two_class or found
        if found and (plainly or len(found) > 1 or _fits(found[0], outputs)):
            named = _named(inputs, "truth", plainly=False) if role == "label" else []
            rivals = [column for column in named if _shares_labels(column, outputs)]
            yield _one_of([*rivals, *found, *(_closer(found[0], inputs, outputs) if len(found) == 1 else [])], weight)


def _beside_a_pipeline(columns: Sequence[Column], given: Sequence[Column]) -> Candidate | None:
    """A pipeline puts out `label` and its `score`. The user's own column with the same labels is then the truth."""
    by_header = {folded(column.header): column for column in columns}
    label, score = by_header.get("label"), by_header.get("score") or by_header.get("confidence")
    if given or label is None or score is None or not profile(score).is_fraction or label.looks_numeric:
        return None
    if any(profile(column).role == "prediction" for column in columns):
        return None
    own = [
        c
        for c in columns
        if c not in (label, score) and len(profile(c).labels) <= _FEW_CLASSES and _shares_labels(c, [label])
    ]
    if len(own) != 1 or cut_reproduces(np.nan_to_num(score.sample.numbers()), own[0].sample.levels.codes == 0):
        return None
    is_pair = list(columns).index(score) == list(columns).index(label) + 1
    return Candidate(own, None if is_pair else either([own[0], label]), PLAIN_NAME)


def _is_scored_by(column: Column, output: Column) -> bool:
    """As a flag is by its probability, and Rent by SAS's P_Rent."""
    are_numbers = column.sample.kind == output.sample.kind == "number"
    return profile(column).holds_flags or (are_numbers and profile(output).words[0] == "p" and is_close(column, output))


def _closer(column: Column, inputs: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """Columns that suit the model's output where this one does not: `survived`, beside a ticket's `class`."""
    answers = [output for output in outputs if profile(output).role == "prediction"] or outputs
    if len(answers) != 1 or len(own := profile(column).labels) > _FEW_CLASSES:
        return []
    answer, others = answers[0], [other for other in inputs[:_MOST_INPUTS] if other is not column]
    if len(said := profile(answer).labels) <= _FEW_CLASSES:
        is_foreign = len(said) > 1 and not said <= own and len(said) != len(own)
        return [other for other in others if is_foreign and profile(other).labels == said]
    if answer.sample.kind != "number":
        return []
    if not profile(answer).is_fraction:
        return [other for other in others if other.sample.kind == "number" and is_close(other, answer)]
    if folded(column.header) not in ("class", "category") or _follows(answer, column):
        return []
    return [other for other in others if profile(other).holds_flags and _follows(answer, other)]


def _follows(score: Column, column: Column) -> bool:
    return abs(correlation(score.sample.numbers(), column.sample.levels.codes)) > 0.15


def _named(columns: Sequence[Column], role: str, *, plainly: bool) -> list[Column]:
    return [column for column in columns if profile(column).role == role and bool(profile(column).rest) != plainly]


def _one_of(found: Sequence[Column], weight: float) -> Candidate:
    """Columns with the same evidence are one truth if they are copies, or a flag for each label."""
    if all(profile(c).holds_flags for c in found) and len({profile(c).rest for c in found}) == len(found):
        pattern = Pattern.shared_by([column.header for column in found])
        if pattern.meaning.role is not None or not any(profile(c).role for c in found):
            return Candidate(found, weight=weight)
    is_one = all(column.texts.equals(found[0].texts) for column in found[1:])
    return Candidate(found[:1], None if is_one else either(found), weight)


def either(columns: Sequence[Column]) -> str:
    return f"The truth could be {listed((column.name for column in columns), last='or')}."


def _by_output_names(columns: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """The x of `Prediction (x)`, `x_pred` or `prob_x`."""
    inputs = {canonical(column.header): column for column in columns}
    found: set[Column] = set()
    for pattern, group in ClassNames(inputs).groups(outputs).items():
        if pattern.meaning.role in OUTPUT_ROLES and not pattern.meaning.rest:
            found |= {
                inputs[n] for n in group if pattern.meaning.role == "prediction" or _is_scored_by(inputs[n], group[n])
            }
    named = [column for column in columns if column in found]
    if plain := [column for column in named if not profile(column).rest]:
        return plain
    # A `label` beside a plain `score` suggests that `credit` and `credit_score` are both inputs.
    has_plain_output = any(not profile(column).rest for column in outputs)
    labels = _named(columns, "label", plainly=True) if has_plain_output else []
    return [*labels, *named] if named else []


def restates_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column is `score ≥ 0.5`, or the class with the highest score, on every row."""
    if len(column.sample.levels.values) > 1_000:
        return False
    classes = rough_classes(column.sample.levels.texts)
    scores = [
        other
        for other in columns
        if other is not column and profile(other).role == "score" and profile(other).is_fraction
    ]
    if len(classes) == 2:
        codes = column.levels.codes
        for score in (other.numbers() for other in scores if other.kind == "number"):
            known = (codes >= 0) & ~np.isnan(score) & (score != 0.5)
            agree = (codes[known] == codes[known][:1]) == (score[known] > 0.5)
            if agree.all() or not agree.any():
                return True
    return _is_top_class(column, scores)


def _is_top_class(column: Column, scores: Sequence[Column]) -> bool:
    classes = rough_classes(column.sample.levels.texts)
    group = next(iter(ClassNames(classes).groups(scores).values()), {})
    if len(group) < max(len(classes), 2) or len(values := sample_matrix(list(group.values()))) != len(column.sample):
        return False
    said = np.array([*map(canonical, column.sample.levels.texts), ""])[column.sample.levels.codes]
    return bool((np.array(list(group))[values.argmax(axis=1)] == said).all())


def _shares_labels(column: Column, outputs: Sequence[Column]) -> bool:
    def labels(one: Column) -> set[str]:
        return {label.casefold() for label in profile(one).labels}

    own = labels(column)
    return any(2 * len(own & labels(output)) > len(own) for output in outputs[:20] if profile(output).role != "score")


def _fits(column: Column, outputs: Sequence[Column]) -> bool:
    """Whether a column with a vague name, such as actual_amount, is of the kind that the model puts out."""
    if not outputs or _shares_labels(column, outputs) or len(profile(column).labels) <= 2 or len(outputs) > 2:
        return True
    return not column.looks_numeric or any(
        output.looks_numeric and not profile(output).is_fraction for output in outputs
    )


def _by_values(inputs: Sequence[Column], outputs: Sequence[Column], paired: Sequence[Column]) -> Candidate:
    """`paired` share their words with an output, as is_fraud does with fraud_score."""
    if not outputs and len(inputs) == 2:
        flags = [column for column in inputs if usual_positive(profile(column).labels) is not None]
        if len(flags) == 1 and all(profile(column).is_fraction for column in inputs if column not in flags):
            return Candidate(flags)
    some = inputs[:_MOST_INPUTS]
    worded = [column for column in some if not column.looks_numeric]
    answered = [c for c in worded if _shares_labels(c, outputs) or _has_own_scores(c, [*outputs, *some])]
    for found in (
        [column for column in inputs if len(inputs) == 1 and outputs and _fits(column, outputs)],
        [column for column in paired if profile(column).holds_flags],
        [column for column in answered if not profile(column).holds_flags],
        [column for column in answered if not _is_top_class(column, _score_columns(column, [*outputs, *some]))],
    ):
        if len(found) == 1:
            if not restates_scores(found[0], outputs):
                return Candidate(found)
            return Candidate([], f"{quoted(found[0].name)} follows the scores on every row.")
    subjects = {word for column in outputs for word in profile(column).rest}
    likely = (
        [c for c in some if _shares_labels(c, outputs)]
        or [c for c in some if profile(c).holds_flags]
        or [c for c in some if not subjects.isdisjoint(profile(c).words)]  # sale price beside predicted price
    )
    among = f" among {listed(column.name for column in (*inputs, *outputs))}" if inputs or outputs else ""
    hint = f" It may be {quoted(likely[0].name)}." if len(likely) == 1 else ""
    return Candidate(likely[:1], f"No column is clearly the truth{among}.{hint}")


def _has_own_scores(column: Column, columns: Sequence[Column]) -> bool:
    """prob_0 and prob_1 would fit any column of Yes and No, so those need their very words in the headers."""
    scores = _score_columns(column, columns)
    spelled = {word for score in scores for word in profile(score).words}
    return bool(scores) and (
        not profile(column).holds_flags or {label.casefold() for label in profile(column).labels} <= spelled
    )


def _score_columns(column: Column, columns: Sequence[Column]) -> list[Column]:
    """The scores named after a column's values, if each value has one."""
    if not 2 <= len(labels := profile(column).labels) <= len(columns):
        return []
    scores = list(next(iter(ClassNames(labels).groups(columns).values()), {}).values())
    is_complete = len(scores) == len(labels) and all(
        profile(score).is_fraction and not score.is_whole for score in scores[:5]
    )
    return scores if is_complete else []
