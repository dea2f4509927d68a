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

# These bound the work on a wide table.
_MOST_INPUTS = 200
_MOST_OUTPUTS = 20
_MOST_NAMED = 5  # columns named like a truth, whose classes are looked for in the other headers
_SCORES_CHECKED = 5  # of a group; the first few stand for all
_MOST_CLASSES = 1_000

_FEW_CLASSES = 20  # up to this many labels, two columns are compared by their sets of labels
_FOLLOWING_CORRELATION = 0.15  # low, so that a weak model's score still follows its truth


# How much each kind of evidence weighs, from the user's own choice down to the values alone.
SETTLED = 80
PLAIN_NAME = 70  # actual
SHARED_SUBJECT = 60  # actual_sales beside predicted_sales
NAMED_BY_OUTPUT = 50  # sales beside sales_pred
PLAIN_LABEL = 40  # label
VAGUE_TRUTH = 30  # actual_amount
VAGUE_LABEL = 20  # ticket_class
VALUES = 10


@dataclass(frozen=True)
class Candidate:
    """`doubt` says what speaks against these columns, if the user must confirm them."""

    columns: Sequence[Column]
    doubt: str | None = None
    weight: float = SETTLED


def truth_candidates(columns: Sequence[Column], model_columns: Sequence[Column], *, apart: bool) -> Iterator[Candidate]:
    """The best first. `columns` have no role yet, and `apart` means that they are a file of answers."""
    candidates = [column for column in columns if not profile(column).is_bookkeeping]
    outputs = [*model_columns, *(column for column in candidates if profile(column).role in OUTPUT_ROLES)]
    # Where the classes are real and fake, real_prob is no truth.
    named = [column for column in candidates if profile(column).role in ("truth", "label") and not column.looks_numeric]
    scores = {score for column in named[:_MOST_NAMED] for score in _score_columns(column, candidates)}
    inputs = [column for column in candidates if profile(column).role not in OUTPUT_ROLES and column not in scores]
    plain = _named(inputs, "truth", plainly=True)
    if apart and candidates and (len(candidates) == 1 or all(profile(c).holds_flags for c in candidates)):
        yield Candidate(plain if len(plain) == 1 else candidates)
    if plain:
        fitting = [column for column in plain if _shares_labels(column, outputs)]
        yield _one_of(fitting if len(fitting) == 1 and not profile(fitting[0]).holds_flags else plain, PLAIN_NAME)
    if (beside_pipeline := _beside_a_pipeline(candidates, model_columns)) is not None:
        yield beside_pipeline
    subjects = {profile(column).rest for column in outputs} - {()}
    paired = [column for column in inputs if profile(column).rest in subjects]
    paired_truths = _named(paired, "truth", plainly=False)
    if len(paired_truths) == 1:
        yield Candidate(paired_truths, weight=SHARED_SUBJECT)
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
        named = _named(inputs, role, plainly=plainly)
        if role == "label" and named and not has_prediction:
            first = named[0]
            named = [column for column in named if not restates_scores(column, columns)]
            if not named:
                doubt = f"{quoted(first.name)} follows the scores on every row, so it looks like the prediction."
                yield Candidate([column for column in inputs if column is not first][:1], doubt, weight)
        named = _narrowed_by_outputs(named, outputs)
        if not named or not (plainly or len(named) > 1 or _fits(named[0], outputs)):
            continue
        rivals = []
        if role == "label":
            rivals = [column for column in _named(inputs, "truth", plainly=False) if _shares_labels(column, outputs)]
        closer = _closer(named[0], inputs, outputs) if len(named) == 1 else []
        yield _one_of([*rivals, *named, *closer], weight)


def _narrowed_by_outputs(named: list[Column], outputs: Sequence[Column]) -> list[Column]:
    """Of several columns, those that suit the outputs. Flags stay together, since each may be one label."""
    if len(named) <= 1 or all(profile(column).holds_flags for column in named):
        return named
    if sharing := [column for column in named if _shares_labels(column, outputs)]:
        return sharing
    flags = [column for column in named if profile(column).holds_flags]
    return flags if flags and len(outputs) == 1 else named


def _beside_a_pipeline(columns: Sequence[Column], model_columns: Sequence[Column]) -> Candidate | None:
    """A pipeline puts out `label` and its `score`. The user's own column with the same labels is then the truth."""
    by_header = {folded(column.header): column for column in columns}
    label, score = by_header.get("label"), by_header.get("score") or by_header.get("confidence")
    if model_columns or label is None or score is None or not profile(score).is_fraction or label.looks_numeric:
        return None
    if any(profile(column).role == "prediction" for column in columns):
        return None
    alike = [
        c
        for c in columns
        if c not in (label, score) and len(profile(c).labels) <= _FEW_CLASSES and _shares_labels(c, [label])
    ]
    if len(alike) != 1 or cut_reproduces(np.nan_to_num(score.sample.numbers()), alike[0].sample.levels.codes == 0):
        return None
    is_pair = list(columns).index(score) == list(columns).index(label) + 1
    return Candidate(alike, None if is_pair else either([alike[0], label]), PLAIN_NAME)


def _is_scored_by(column: Column, output: Column) -> bool:
    """Whether an output can be the score of a column: a flag's probability, or SAS's P_Rent for Rent."""
    are_numbers = column.sample.kind == output.sample.kind == "number"
    return profile(column).holds_flags or (are_numbers and profile(output).words[0] == "p" and is_close(column, output))


def _closer(column: Column, inputs: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """Columns that suit the model's output where this one does not: `survived`, beside a ticket's `class`."""
    answers = [output for output in outputs if profile(output).role == "prediction"] or outputs
    if len(answers) != 1:
        return []
    labels = profile(column).labels
    if len(labels) > _FEW_CLASSES:
        return []
    answer, others = answers[0], [other for other in inputs[:_MOST_INPUTS] if other is not column]
    predicted = profile(answer).labels
    if len(predicted) <= _FEW_CLASSES:
        is_foreign = len(predicted) > 1 and not predicted <= labels and len(predicted) != len(labels)
        return [other for other in others if profile(other).labels == predicted] if is_foreign else []
    if answer.sample.kind != "number":
        return []
    if not profile(answer).is_fraction:
        return [other for other in others if other.sample.kind == "number" and is_close(other, answer)]
    if folded(column.header) not in ("class", "category") or _follows(answer, column):
        return []
    return [other for other in others if profile(other).holds_flags and _follows(answer, other)]


def _follows(score: Column, column: Column) -> bool:
    return abs(correlation(score.sample.numbers(), column.sample.levels.codes)) > _FOLLOWING_CORRELATION


def _named(columns: Sequence[Column], role: str, *, plainly: bool) -> list[Column]:
    """The columns whose names suggest this role: `plainly` as `actual` does, or else with more words."""
    with_role = [column for column in columns if profile(column).role == role]
    if plainly:
        return [column for column in with_role if not profile(column).rest]
    return [column for column in with_role if profile(column).rest]


def _one_of(columns: Sequence[Column], weight: float) -> Candidate:
    """Columns with the same evidence are one truth if they are copies, or a flag for each label."""
    if all(profile(c).holds_flags for c in columns) and len({profile(c).rest for c in columns}) == len(columns):
        pattern = Pattern.shared_by([column.header for column in columns])
        if pattern.meaning.role is not None or not any(profile(c).role for c in columns):
            return Candidate(columns, weight=weight)
    are_copies = all(column.texts.equals(columns[0].texts) for column in columns[1:])
    return Candidate(columns[:1], None if are_copies else either(columns), weight)


def either(columns: Sequence[Column]) -> str:
    return f"The truth could be {listed((column.name for column in columns), last='or')}."


def _by_output_names(columns: Sequence[Column], outputs: Sequence[Column]) -> list[Column]:
    """The x of `Prediction (x)`, `x_pred` or `prob_x`."""
    inputs = {canonical(column.header): column for column in columns}
    mentioned: set[Column] = set()
    for pattern, group in ClassNames(inputs).groups(outputs).items():
        if pattern.meaning.role not in OUTPUT_ROLES or pattern.meaning.rest:
            continue
        for name, output in group.items():
            if pattern.meaning.role == "prediction" or _is_scored_by(inputs[name], output):
                mentioned.add(inputs[name])
    named = [column for column in columns if column in mentioned]
    if plain := [column for column in named if not profile(column).rest]:
        return plain
    # A `label` beside a plain `score` suggests that `credit` and `credit_score` are both inputs.
    if named and any(not profile(column).rest for column in outputs):
        return [*_named(columns, "label", plainly=True), *named]
    return named


def restates_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column is `score ≥ 0.5`, or the class with the highest score, on every row."""
    if len(column.sample.levels.values) > _MOST_CLASSES:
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
            decided = (codes >= 0) & ~np.isnan(score) & (score != 0.5)
            agree = (codes[decided] == codes[decided][:1]) == (score[decided] > 0.5)
            if agree.all() or not agree.any():
                return True
    return _is_top_class(column, scores)


def _is_top_class(column: Column, scores: Sequence[Column]) -> bool:
    """Whether the column names the class with the highest score, on every row of the sample."""
    levels = column.sample.levels
    classes = rough_classes(levels.texts)
    score_by_class = ClassNames(classes).largest_group(scores)
    if len(score_by_class) < max(len(classes), 2):
        return False
    values = sample_matrix(list(score_by_class.values()))
    if len(values) != len(column.sample):
        return False
    labels = np.array([*map(canonical, levels.texts), ""])[levels.codes]
    top_classes = np.array(list(score_by_class))[values.argmax(axis=1)]
    return bool((top_classes == labels).all())


def _shares_labels(column: Column, outputs: Sequence[Column]) -> bool:
    """Whether some output that is not a score has more than half of the column's labels."""
    labels = _folded_labels(column)
    answers = (output for output in outputs[:_MOST_OUTPUTS] if profile(output).role != "score")
    return any(2 * len(labels & _folded_labels(answer)) > len(labels) for answer in answers)


def _folded_labels(column: Column) -> set[str]:
    return {label.casefold() for label in profile(column).labels}


def _fits(column: Column, outputs: Sequence[Column]) -> bool:
    """Whether a column with a vague name, such as actual_amount, is of the kind that the model puts out."""
    if not outputs or _shares_labels(column, outputs) or len(profile(column).labels) <= 2 or len(outputs) > 2:
        return True
    return not column.looks_numeric or any(
        output.looks_numeric and not profile(output).is_fraction for output in outputs
    )


def _by_values(inputs: Sequence[Column], outputs: Sequence[Column], paired: Sequence[Column]) -> Candidate:
    """The last resort, where no name tells. `paired` share words with an output, as is_fraud and fraud_score do."""
    if not outputs and len(inputs) == 2:
        flags = [column for column in inputs if usual_positive(profile(column).labels) is not None]
        if len(flags) == 1 and all(profile(column).is_fraction for column in inputs if column not in flags):
            return Candidate(flags)
    tried = inputs[:_MOST_INPUTS]
    worded = [column for column in tried if not column.looks_numeric]
    answered = [c for c in worded if _shares_labels(c, outputs) or _has_own_scores(c, [*outputs, *tried])]
    for shortlist in (
        [column for column in inputs if len(inputs) == 1 and outputs and _fits(column, outputs)],
        [column for column in paired if profile(column).holds_flags],
        [column for column in answered if not profile(column).holds_flags],
        [column for column in answered if not _is_top_class(column, _score_columns(column, [*outputs, *tried]))],
    ):
        if len(shortlist) == 1:
            if not restates_scores(shortlist[0], outputs):
                return Candidate(shortlist)
            return Candidate([], f"{quoted(shortlist[0].name)} follows the scores on every row.")
    subjects = {word for column in outputs for word in profile(column).rest}
    likely = (
        [c for c in tried if _shares_labels(c, outputs)]
        or [c for c in tried if profile(c).holds_flags]
        or [c for c in tried if not subjects.isdisjoint(profile(c).words)]  # sale price beside predicted price
    )
    among = f" among {listed(column.name for column in (*inputs, *outputs))}" if inputs or outputs else ""
    hint = f" It may be {quoted(likely[0].name)}." if len(likely) == 1 else ""
    return Candidate(likely[:1], f"No column is clearly the truth{among}.{hint}")


def _has_own_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether each of the column's values has a score named after it.

    prob_0 and prob_1 would fit any column of Yes and No, so flags need their very words in the headers.
    """
    scores = _score_columns(column, columns)
    if not scores:
        return False
    header_words = {word for score in scores for word in profile(score).words}
    return not profile(column).holds_flags or _folded_labels(column) <= header_words


def _score_columns(column: Column, columns: Sequence[Column]) -> list[Column]:
    """The scores named after a column's values, if each value has one."""
    labels = profile(column).labels
    if not 2 <= len(labels) <= len(columns):
        return []
    scores = list(ClassNames(labels).largest_group(columns).values())
    is_complete = len(scores) == len(labels) and all(
        profile(score).is_fraction and not score.is_whole for score in scores[:_SCORES_CHECKED]
    )
    return scores if is_complete else []
