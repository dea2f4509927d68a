"""Which columns hold a model's answers and scores, and which of them belong together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalcore.data.roles import PREDICTED
from evalcore.errors import AmbiguousError
from evalcore.reading.guessing.lone_score import cut_reproduces, is_upper_half
from evalcore.reading.guessing.ranked import ranked_guesses
from evalcore.reading.guessing.target import Target, is_close
from evalcore.reading.guessing.truth import restates_scores
from evalcore.reading.labels.class_columns import Pattern, is_ranked, sample_matrix, sums_to_one
from evalcore.reading.labels.label_sets import holds_lists
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, folded
from evalcore.tables.vocabulary import ABOUT_WORDS, OUTPUT_ROLES
from evalcore.util.arrays import correlation, rank_correlation
from evalcore.util.wording import listed


@dataclass(frozen=True, eq=False)
class Output:
    """One column, or one for each class. `tag` holds the words that tell it from another model's."""

    columns: tuple[Column, ...]
    is_answer: bool
    tag: tuple[str, ...] = ()
    score_of: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def is_probability(self) -> bool:
        return all(profile(c).is_fraction for c in self.columns[:5])


Pair = tuple[Output | None, Output | None]  # answers, scores


def as_output(columns: Sequence[Column], target: Target, tag: tuple[str, ...] = ()) -> Output:
    if len(columns) > 1:
        return Output(tuple(columns), target.is_multilabel and all(profile(c).holds_flags for c in columns), tag)
    return Output(tuple(columns), target.is_multilabel or target.is_answer(columns[0]), tag)


def guess_models(columns: Sequence[Column], target: Target, given: Pair) -> list[Pair]:
    """The models among `columns`. What the user has `given` stands, and is completed only by what goes with it."""
    # calls_pred beside calls is the prediction of another target.
    subjects = {profile(column).rest for column in columns if profile(column).role not in OUTPUT_ROLES}
    subjects -= {(), *(profile(column).rest for column in target.columns)}
    is_about_others = any(profile(c).rest == profile(target.columns[0]).rest != () for c in columns) or any(given)
    candidates = [
        column
        for column in columns
        if not profile(column).is_bookkeeping
        and not (is_about_others and profile(column).role == "prediction" and profile(column).rest in subjects)
    ]
    outputs = _outputs(candidates, target) or ([] if any(given) else _unnamed(candidates, target))
    answers = [given[0]] if given[0] else [output for output in outputs if output.is_answer]
    scores = [given[1]] if given[1] else _distinct([output for output in outputs if not output.is_answer])
    is_alone = len(answers) == 1 and sum(not output.is_answer for output in outputs) + bool(given[1]) <= 1
    pairs: list[Pair] = []
    for answer in answers:
        partners = [score for score in scores if _belong_together(answer, score, is_alone)]
        partners.sort(key=lambda score: (score.tag != answer.tag, not score.is_probability))
        if len(partners) > 1 and any(given) and partners[0].tag != answer.tag:
            partners = []
        pairs.append((answer, partners[0] if partners else None))
    taken = [score for _, score in pairs]
    spare = [score for score in scores if score not in taken]
    if given[0]:
        return pairs
    if given[1]:
        matched = [pair for pair in pairs if pair[1]]
        return matched if len(matched) == 1 else [(None, given[1])]
    # Beside a model, a credit_score of 300–850 is an input.
    is_model_found = bool(pairs) or any(score.is_probability or not score.tag for score in spare)
    return pairs + [(None, score) for score in spare if score.is_probability or not score.tag or not is_model_found]


def _outputs(columns: Sequence[Column], target: Target) -> list[Output]:
    ranked = ranked_guesses(columns, target)
    rest = [column for column in columns if column not in ranked.columns]
    grouped = [] if target.is_quantity else _groups(rest, target)
    taken = {column for output in grouped for column in output.columns}
    rest = [column for column in rest if column not in taken]
    lone = _named_outputs(rest, target, has_groups=bool(grouped))
    if ranked.score:
        lone.append(Output((ranked.score,), False, score_of=PREDICTED))
    if ranked.answer:
        lone.append(Output((ranked.answer,), True))
    if not any(output.is_answer for output in lone) and not (target.is_quantity or target.is_multilabel):
        scores = [output.columns[0] for output in lone]
        lone += [Output((c,), True) for c in rest if c not in scores and _is_unnamed_answer(c, target, scores, columns)]
    # Beside a score for each class, a lone one is their maximum.
    return [*grouped, *(output for output in lone if output.is_answer or not grouped)]


def _named_outputs(columns: Sequence[Column], target: Target, *, has_groups: bool) -> list[Output]:
    found = [column for column in columns if _is_named_as_output(column, target)]
    if has_groups or not all(_is_about_output(column, target) for column in found):
        found = [column for column in found if not _is_about_output(column, target)]
    outputs = [as_output([column], target, profile(column).rest) for column in found]
    outputs = _without_false_answers(outputs, target, has_groups=has_groups)
    scores = [output for output in outputs if not output.is_answer]
    if len(scores) == 1 and target.names.named_by(scores[0].columns[0]):  # the 1 of prob_1 is no model's number
        return [replace(output, tag=()) if output is scores[0] else output for output in outputs]
    return outputs


def _is_named_as_output(column: Column, target: Target) -> bool:
    role = profile(column).role
    if role == "prediction":
        has_values = bool(len(column.sample.levels.values) or len(column.levels.values))
        return has_values and column.kind != "date" and not (target.is_multilabel and profile(column).is_fraction)
    if target.is_multilabel:
        return False
    if role == "score":
        return column.looks_numeric
    # A lone score may be named after its class and nothing else.
    return len(target.classes) == 2 and target.names.find(column.header) is not None and profile(column).is_fraction


def _is_about_output(column: Column, target: Target) -> bool:
    """As yhat_lower and prediction_time are, unless a time is what the model predicts."""
    about = set(profile(column).words).intersection(ABOUT_WORDS.get(profile(column).role or "", ()))
    return any(word not in profile(target.columns[0]).words and target.names.find(word) is None for word in about)


def _is_unnamed_answer(column: Column, target: Target, scores: Sequence[Column], columns: Sequence[Column]) -> bool:
    """A `label` beside `actual` is the prediction, and so is any column of classes beside a confidence."""
    found = profile(column)
    is_label = found.role == "label" and not found.rest
    if is_label and (_has_same_labels(column, target) or restates_scores(column, columns)):
        return True
    if len(scores) != 1 or not profile(scores[0]).is_fraction or not is_upper_half(scores[0].sample.numbers()):
        return False
    if is_label:  # its classes may be spelled another way, such as LABEL_0
        return len(column.sample.levels.values) <= len(target.classes) and not _copies_truth(column, target)
    return not column.looks_numeric and _has_same_labels(column, target)


def _has_same_labels(column: Column, target: Target) -> bool:
    return target.has_labels_of(column) and not _copies_truth(column, target)


def _copies_truth(column: Column, target: Target) -> bool:
    """Whether each of the column's values goes with one class, and each class with one value."""
    ours, truth = column.levels, target.columns[0].levels
    pairs = np.unique(ours.codes.astype(np.int64) * (len(truth.values) + 1) + truth.codes)
    return len(pairs) == len(np.unique(ours.codes)) == len(np.unique(truth.codes))


def _without_false_answers(lone: list[Output], target: Target, *, has_groups: bool) -> list[Output]:
    """A column named as a score is an answer only for a quantity, and only where no column is named as one."""
    has_named = any("prediction" in profile(output.columns[0]).roles for output in lone)
    score_may_answer = (target.is_quantity or target.may_be_quantity) and len(target.classes) != 2 and not has_groups
    kept = []
    for output in lone:
        found = profile(output.columns[0])
        is_outranked = has_named and "prediction" not in found.roles
        if not output.is_answer or found.role != "score" or (score_may_answer and not is_outranked):
            kept.append(output)
        elif not target.is_quantity and not (score_may_answer and output.tag):
            kept.append(Output(output.columns, False, output.tag))
    return kept


def _groups(columns: Sequence[Column], target: Target) -> list[Output]:
    numeric = [c for c in columns if (target.is_multilabel and profile(c).holds_flags) or _has_numbers(c)]
    found: list[Output] = []
    taken: set[Column] = set()
    for pattern, named in target.names.groups(numeric).items():
        if len(named) < 2 or taken & set(named.values()) or pattern.meaning.role in ("truth", "id"):
            continue
        members = _with_unseen_classes(pattern, list(named.values()), numeric)
        numbered = [column for column in numeric if (pattern.middle(column.header) or "").isdecimal()]
        are_versions = len(members) == 2 < len(numbered) and not sums_to_one(members)  # score_0 up to score_9
        if not are_versions and _is_one_for_each_class(pattern, members, target):
            found.append(as_output(members, target, pattern.meaning.rest))
            taken |= set(members)
    if not target.is_multilabel:
        found += _unnamed_groups([column for column in numeric if column not in taken], target)
    return found


def _has_numbers(column: Column) -> bool:
    return column.is_typed_number or (column.looks_numeric and column.sample.kind == "number")


def _with_unseen_classes(pattern: Pattern, named: list[Column], numeric: Sequence[Column]) -> list[Column]:
    """A class that no row has can still have a score, which the others need to sum to one."""
    known = set(named)
    fitting = [
        c for c in numeric if c in known or (pattern.middle(c.header) and profile(c).is_fraction and not c.is_whole)
    ]
    if len(fitting) > len(named) and not sums_to_one(named) and sums_to_one(fitting):
        return fitting
    return [column for column in numeric if column in known]


def _is_one_for_each_class(pattern: Pattern, members: list[Column], target: Target) -> bool:
    is_bare = not pattern.before and not pattern.after
    is_named = pattern.meaning.role in OUTPUT_ROLES or is_bare
    if target.is_multilabel:
        return is_named or len(members) == len(target.classes)
    if "rank" in pattern.meaning.roles or is_ranked(members):
        return False
    if pattern.meaning.role == "prediction" and all(c.is_whole and target.has_labels_of(c) for c in members):
        return sums_to_one(members)  # else the answers of numbered models
    if sums_to_one(members):
        return is_named or not all(profile(c).holds_flags for c in members)
    if not is_named or len(members) < len(target.classes) or all(profile(c).holds_flags for c in members):
        return False
    # score_0 and score_1 that rise together are two versions of a model.
    return len(members) > 2 or correlation(*sample_matrix(members).T) < 0


def _unnamed_groups(numeric: Sequence[Column], target: Target) -> list[Output]:
    """Scores that sum to one but are not named after the truth's classes."""
    kin: dict[object, list[Column]] = defaultdict(list)
    family: object = None
    for column in numeric:
        found = profile(column)
        if found.role in OUTPUT_ROLES and not column.is_whole:
            family = (found.roles, re.sub(r"\d", "", column.header)[:2])
        elif not (column.header.startswith("column ") and profile(column).is_fraction):  # Weka heads only the first
            family = None
        if family is not None:
            kin[family].append(column)
    families = list(kin.values()) or [
        [
            column
            for column in numeric
            if not profile(column).role and profile(column).is_fraction and not column.is_whole
        ]
    ]
    return [
        Output(tuple(members), False)
        for members in families
        if len(members) >= max(2, len(target.classes)) and sums_to_one(members) and not is_ranked(members)
    ]


def _unnamed(columns: Sequence[Column], target: Target) -> list[Output]:
    """With no telling name: the column headed like the truth in another file, or the only one that could be it."""
    headers, beside = ({folded(column.header) for column in some} for some in (target.columns, columns))
    if headers == {"y"} and "ds" in beside:  # Nixtla heads each forecast with its model's name alone
        numbers = [c for c in columns if c.kind == "number" and c.header not in ("ds", "cutoff", INDEX)]
        return [Output((c,), True, (c.name,)) for c in numbers if "cutoff" in beside or is_close(target.columns[0], c)]
    found = [column for column in columns if folded(column.header) in headers]
    if not found and len(columns) == 1 and _could_be_output(columns[0], target):
        found = list(columns)
    if not found:  # in any language, the one column that holds the truth's own labels
        found = [c for c in columns[:200] if target.is_answered_by(c) and not _copies_truth(c, target)]
        found = found if len(found) == 1 and not found[0].looks_numeric else []
    return [as_output(found, target)] if found else []


def _could_be_output(column: Column, target: Target) -> bool:
    if target.is_multilabel:
        return holds_lists(column)
    if target.is_quantity or (target.may_be_quantity and column.kind == "number"):
        return column.kind == "number" and is_close(target.columns[0], column)
    return target.has_labels_of(column) or (len(target.classes) <= 2 and profile(column).is_fraction)


def _distinct(scores: list[Output]) -> list[Output]:
    """Drops a logit that lies beside its own probability."""

    def is_logit_of(score: Output, other: Output) -> bool:
        if score.is_probability or not other.is_probability or len(score.columns) != len(other.columns):
            return False
        if len(score.columns) > 1:
            return score.tag == other.tag or "raw" in score.names[0].casefold()
        if score.columns[0].sample.kind != "number":
            return False
        return abs(rank_correlation(score.columns[0].sample.numbers(), other.columns[0].sample.numbers())) > 0.995

    if len(scores) > 200:
        raise AmbiguousError(
            f"Many columns could be scores: {listed(s.names[0] for s in scores)}. Name them.", score=()
        )
    return [score for score in scores if not any(is_logit_of(score, other) for other in scores)]


def _belong_together(answer: Output, score: Output, is_alone: bool) -> bool:
    if answer.tag == score.tag:
        return True
    if answer.tag and score.tag and not is_alone:
        return False
    if len(score.columns) > 1 or len(answer.columns) > 1 or score.columns[0].sample.kind != "number":
        return is_alone or len(score.columns) > 1
    codes, values = answer.columns[0].sample.levels.codes, score.columns[0].sample.numbers()
    known = (codes >= 0) & ~np.isnan(values)
    if cut_reproduces(values[known], codes[known] == 0):
        return True
    if not is_alone or not score.is_probability:
        return False
    return not score.tag or codes.max() == 0 or abs(correlation(values[known], codes[known])) > 0.5
