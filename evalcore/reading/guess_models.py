"""Which columns hold a model's answers and scores, and which of them belong together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.arrays import correlation, rank_correlation
from evalcore.errors import AmbiguousError
from evalcore.reading.class_columns import ClassNames, Pattern, is_ranked, sample_matrix, sums_to_one
from evalcore.reading.guess_truth import restates_scores
from evalcore.reading.label_sets import holds_flags, holds_lists
from evalcore.reading.lone_score import cut_reproduces
from evalcore.reading.target import Target, is_fraction
from evalcore.reading.vocabulary import Meaning, meaning
from evalcore.table import Column, folded
from evalcore.wording import listed

_OUTPUT_ROLES = ("prediction", "score")


@dataclass(frozen=True, eq=False)
class Output:
    """One column, or one for each class. `tag` holds the words that tell it from another model's."""

    columns: tuple[Column, ...]
    is_answer: bool
    tag: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def is_probability(self) -> bool:
        return all(map(is_fraction, self.columns[:5]))


Pair = tuple[Output | None, Output | None]  # answers, scores


def as_output(columns: Sequence[Column], target: Target, tag: tuple[str, ...] = ()) -> Output:
    if len(columns) > 1:
        return Output(tuple(columns), target.is_multilabel and all(map(holds_flags, columns)), tag)
    return Output(tuple(columns), target.is_multilabel or target.is_answer(columns[0]), tag)


def guess_models(columns: Sequence[Column], target: Target, given: Pair) -> list[Pair]:
    """The models among `columns`. What the user has `given` stands, and is completed only by what goes with it."""
    candidates = [column for column in columns if meaning(column.header).role != "id"]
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
    grouped = [] if target.is_quantity else _groups(columns, target)
    taken = {column for output in grouped for column in output.columns}
    rest = [column for column in columns if column not in taken]
    ranks = _lower_ranks(rest)
    lone = [
        as_output([column], target, _tag(found))
        for column in rest
        if column not in ranks and _is_output(column, found := meaning(column.header), target, columns)
    ]
    if target.is_multilabel:
        lone = [
            output for output in lone if meaning(output.names[0]).role != "score" and not is_fraction(output.columns[0])
        ]
    lone = _without_false_answers(lone, target, has_groups=bool(grouped))
    if grouped:  # beside a score for each class, a lone one is their maximum
        lone = [output for output in lone if output.is_answer]
    return [*grouped, *lone]


def _tag(found: Meaning) -> tuple[str, ...]:
    return () if "rank" in found.roles else found.rest


def _is_output(column: Column, found: Meaning, target: Target, columns: Sequence[Column]) -> bool:
    if found.role == "prediction":
        return column.kind != "date" and bool(len(column.sample.levels.values) or len(column.levels.values))
    if found.role == "score":
        return column.looks_numeric
    if target.is_quantity or target.is_multilabel:
        return False
    if found.role == "label" and (not found.rest or "rank" in found.roles):
        is_beside_prediction = any(meaning(other.header).role == "prediction" for other in columns)
        return not is_beside_prediction and (_has_same_labels(column, target) or restates_scores(column, columns))
    # A lone score may be named after its class and nothing else.
    return (
        len(target.classes) == 2 and ClassNames(target.classes).find(column.header) is not None and is_fraction(column)
    )


def _has_same_labels(column: Column, target: Target) -> bool:
    """A `label` beside `actual` is the prediction, unless it is a second copy of the truth."""
    names, truth = ClassNames(target.classes), target.columns[0]
    is_copy = np.array_equal(column.levels.codes, truth.levels.codes)
    return not is_copy and all(names.find(text) is not None for text in column.sample.levels.texts)


def _without_false_answers(lone: list[Output], target: Target, *, has_groups: bool) -> list[Output]:
    """A column named as a score is an answer only for a quantity, and only where no column is named as one."""
    is_named = [("prediction" in meaning(output.columns[0].header).roles) for output in lone]
    kept = []
    for output, named in zip(lone, is_named, strict=True):
        if output.is_answer and meaning(output.columns[0].header).role == "score":
            may_answer = (target.is_quantity or target.may_be_quantity) and not has_groups
            if not may_answer or (any(is_named) and not named):
                if target.is_quantity or (target.may_be_quantity and output.tag):
                    continue
                output = Output(output.columns, False, output.tag)
        kept.append(output)
    return kept


def _lower_ranks(columns: Sequence[Column]) -> set[Column]:
    """All but the first of ranked guesses such as pred_1, prob_1, pred_2, prob_2."""
    scores = [column for column in columns if meaning(column.header).role == "score" and is_fraction(column)]
    if len(scores) < 2 or not is_ranked(scores):
        return {c for c in columns if "rank" in meaning(c.header).roles and meaning(c.header).rest not in ((), ("1",))}
    answers = [column for column in columns if meaning(column.header).role in ("prediction", "label")]
    return {*scores[1:], *answers[1:]}


def _groups(columns: Sequence[Column], target: Target) -> list[Output]:
    numeric = [c for c in columns if c.sample.kind == "number" or (target.is_multilabel and holds_flags(c))]
    found: list[Output] = []
    taken: set[Column] = set()
    for pattern, named in ClassNames(target.classes).groups(numeric).items():
        if len(named) < 2 or taken & set(named.values()) or pattern.meaning.role in ("truth", "id"):
            continue
        members = _with_unseen_classes(pattern, list(named.values()), numeric)
        if _is_one_for_each_class(pattern, members, target):
            found.append(as_output(members, target, pattern.meaning.rest))
            taken |= set(members)
    if not target.is_multilabel:
        found += _unnamed_groups([column for column in numeric if column not in taken], target)
    return found


def _with_unseen_classes(pattern: Pattern, named: list[Column], numeric: Sequence[Column]) -> list[Column]:
    """A class that no row has can still have a score, which the others need to sum to one."""
    fitting = [c for c in numeric if c in named or (pattern.middle(c.header) and is_fraction(c) and not c.is_whole)]
    if len(fitting) > len(named) and not sums_to_one(named) and sums_to_one(fitting):
        return fitting
    return [column for column in numeric if column in named]


def _is_one_for_each_class(pattern: Pattern, members: list[Column], target: Target) -> bool:
    is_bare = not pattern.before and not pattern.after
    is_named = pattern.meaning.role in _OUTPUT_ROLES or is_bare
    if target.is_multilabel:
        return is_named or len(members) == len(target.classes)
    if "rank" in pattern.meaning.roles or is_ranked(members):
        return False
    if sums_to_one(members):
        return is_named or not all(map(holds_flags, members))
    if not is_named or len(members) < len(target.classes) or all(map(holds_flags, members)):
        return False
    # score_0 and score_1 that rise together are two versions of a model.
    return len(members) > 2 or correlation(*sample_matrix(members).T) < 0


def _unnamed_groups(numeric: Sequence[Column], target: Target) -> list[Output]:
    """Scores that sum to one but are not named after the truth's classes."""
    kin: dict[object, list[Column]] = defaultdict(list)
    family: object = None
    for column in numeric:
        found = meaning(column.header)
        if found.role in _OUTPUT_ROLES and not column.is_whole:
            family = (found.roles, column.header[:2])
        elif not (column.header.startswith("column ") and is_fraction(column)):  # Weka heads only the first
            family = None
        if family is not None:
            kin[family].append(column)
    bare = [
        column for column in numeric if not meaning(column.header).role and is_fraction(column) and not column.is_whole
    ]
    return [
        Output(tuple(members), False)
        for members in (list(kin.values()) or [bare])
        if len(members) >= max(2, len(target.classes)) and sums_to_one(members) and not is_ranked(members)
    ]


def _unnamed(columns: Sequence[Column], target: Target) -> list[Output]:
    """With no telling name: the column headed like the truth (in another file), or the only one there is."""
    headers = {folded(column.header) for column in target.columns}
    found = [column for column in columns if folded(column.header) in headers]
    if not found and len(columns) == 1 and _could_be_output(columns[0], target):
        found = list(columns)
    return [as_output(found, target)] if found else []


def _could_be_output(column: Column, target: Target) -> bool:
    if target.is_multilabel:
        return holds_lists(column)
    if target.is_quantity or (target.may_be_quantity and column.kind == "number"):
        if column.kind != "number":
            return False
        truth, values = target.columns[0].sample.numbers(), column.sample.numbers()
        return correlation(truth, values) > 0.3 and np.nanmean(np.abs(truth - values)) < np.nanstd(truth)
    return _has_same_labels(column, target) or (len(target.classes) <= 2 and is_fraction(column))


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

    if len(scores) > 50:
        raise AmbiguousError(
            f"Many columns could be scores: {listed(s.names[0] for s in scores)}. Name them (--score)."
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
