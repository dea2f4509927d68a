"""Which columns hold a model's answers and scores, and which of them belong together."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from evalcore.data.roles import PREDICTED
from evalcore.errors import AmbiguousError
from evalcore.reading.guessing.class_groups import class_groups
from evalcore.reading.guessing.fit import Level, answer_fit, score_fit
from evalcore.reading.guessing.lone_score import cut_reproduces, is_upper_half
from evalcore.reading.guessing.output import Output, as_output
from evalcore.reading.guessing.ranked import ranked_guesses
from evalcore.reading.guessing.relations import are_one_thing, is_cut_of, repeated_probabilities, restates_scores
from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.guessing.truth import subject_of
from evalcore.reading.guessing.unnamed import could_be_outputs, errs_like, named_as_models, nixtlas, outputs_by_values
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import (
    ABOUT_WORDS,
    EARLIER_WORDS,
    MODEL_WORDS,
    OUTPUT_ROLES,
    ROLE_OF_WORD,
    SIDE_WORDS,
    TRIVIAL_WORDS,
    VAGUE_OUTPUT_WORDS,
    VERSION_WORDS,
    meaning,
    words,
)
from evalcore.util.arrays import correlation
from evalcore.util.messages import message
from evalcore.util.wording import listed

_MOST_SCORES = 200  # each is compared with every other
_PARTNER_CORRELATION = 0.5  # a score with a name of its own must clearly follow the answers


class ModelOutputs(NamedTuple):
    """One model's answers and scores. Either may be missing."""

    answers: Output | None
    scores: Output | None


def guess_models(columns: Sequence[Column], truth: TruthColumns, stated: ModelOutputs) -> list[ModelOutputs]:
    """The models among `columns`. What the user has `stated` stands, and is completed only by what goes with it."""
    is_stated = bool(stated.answers or stated.scores)
    candidates = _candidates(columns, truth, is_stated=is_stated)
    outputs = _outputs(candidates, truth)
    if not is_stated and not outputs and (forecasts := nixtlas(columns, truth)):
        return [ModelOutputs(Output((column,), is_answer=True), None) for column in forecasts]
    if not is_stated:
        outputs = _with_unnamed(outputs, candidates, columns, truth)
    outputs = _best_fitting(_without_likely_inputs(outputs, truth), truth)
    guessed_scores = [output for output in outputs if not output.is_answer]
    answers = [stated.answers] if stated.answers else [output for output in outputs if output.is_answer]
    has_lone_scores = bool(guessed_scores) and all(len(score.columns) == 1 for score in guessed_scores)
    if has_lone_scores and any(_estimates_a_quantity(answer, truth) for answer in answers):
        guessed_scores = []
    scores = [stated.scores] if stated.scores else _distinct(guessed_scores)
    score_count = len(guessed_scores) + (1 if stated.scores else 0)
    is_alone = len(answers) == 1 and score_count <= 1
    models = [ModelOutputs(answer, _partner(answer, scores, is_alone, is_stated)) for answer in answers]
    if stated.answers:
        return models
    if stated.scores:
        matched = [model for model in models if model.scores]
        return matched if len(matched) == 1 else [ModelOutputs(None, stated.scores)]
    paired = [model.scores for model in models]
    unpaired = [score for score in scores if score not in paired]
    # Beside a model, a credit_score of 300–850 is an input.
    likely = [score for score in unpaired if score.is_probability or not score.tag]
    if models or likely:
        unpaired = likely
    if models or not all(map(_may_be_input, unpaired)):
        unpaired = [score for score in unpaired if not _may_be_input(score)]
    alone = [score for score in unpaired if _stands_alone(score, truth, is_rival=bool(models))]
    templates = {_template(score) for score in alone if _names_model(score)}  # prob_elo, beside prob_xgboost
    siblings = [score for score in unpaired if score.is_probability and _template(score) in templates]
    return models + [ModelOutputs(None, score) for score in unpaired if score in alone or score in siblings]


def _template(output: Output) -> tuple[str, ...]:
    """The header's words, with one gap where the model's name stands."""
    parts = ["" if word in output.tag else word for word in profile(output.columns[0]).words]
    return tuple(part for part, _ in groupby(parts))


def _estimates_a_quantity(answers: Output, truth: TruthColumns) -> bool:
    """Then a probability beside it is that of some other event."""
    column = answers.columns[0]
    if not truth.may_be_quantity or len(truth.classes) <= 2 or column.sample.kind != "number":
        return False
    with suppress(AmbiguousError):  # in doubt, the score speaks for classes
        return _level(answers, truth) >= Level.ALIKE and truth.estimates_a_quantity(column)
    return False


def _stands_alone(score: Output, truth: TruthColumns, *, is_rival: bool) -> bool:
    """Whether a score without answers is a model. One that is named after something else must follow the truth."""
    if is_rival and len(score.columns) == 1 and len(truth.classes) > 2:
        return False
    level = score_fit(truth, score.columns).level
    is_own = _names_model(score) or all(map(VERSION_WORDS.fullmatch, score.tag)) or len(score.columns) > 1
    if is_own or (score.is_probability and not is_rival):
        return level > Level.UNRELATED or not is_rival
    return level is Level.FITS or (not is_rival and not set(score.tag).isdisjoint(profile(truth.columns[0]).words))


def _may_be_input(score: Output) -> bool:
    """Such as a satisfaction_score. A probability, or the score of a model or version, is none."""
    header_words = profile(score.columns[0]).words
    said = {word.removesuffix("s") for word in header_words if ROLE_OF_WORD.get(word) in OUTPUT_ROLES}
    is_vague = said in ({"score"}, {"confidence"})
    is_version = all(VERSION_WORDS.fullmatch(word) for word in score.tag)
    return len(score.columns) == 1 and is_vague and not is_version and not _names_model(score)


def _with_unnamed(
    outputs: list[Output], candidates: Sequence[Column], columns: Sequence[Column], truth: TruthColumns
) -> list[Output]:
    """Adds the columns that bear a model's name. If no named output suits the truth, values alone may show one."""
    taken = {column for output in outputs for column in output.columns}
    spare = [column for column in candidates if column not in taken]
    subject = subject_of(truth.columns[0])
    is_predicted_by_name = bool(subject) and any(subject_of(output.columns[0]) == subject for output in outputs)
    if is_predicted_by_name or any(not one.is_answer or _level(one, truth) >= Level.WORDY for one in outputs):
        named = named_as_models(spare, truth, Level.FITS)
        return outputs + [as_output([column], truth, (column.name,)) for column in named]
    named = named_as_models(spare, truth, Level.ALIKE)
    if [profile(column).words for column in named] == [["baseline"]]:  # alone, it is as often a first measurement
        raise could_be_outputs(named)
    predicted = {subject_of(column) for column in columns if profile(column).role == "prediction"} - {frozenset()}
    spare = [column for column in spare if subject_of(column) not in predicted]  # those are other truths
    found = outputs_by_values(spare, truth, may_ask=not outputs and not named)
    if named:
        found = [c for c in spare if c in named or (c in found and errs_like(c, named[0], truth))]
    if truth.is_multilabel and len(found) > 1:
        return [as_output(found, truth)]
    return [as_output([column], truth, (column.name,)) for column in found] or outputs


def _level(answers: Output, truth: TruthColumns) -> Level:
    return answer_fit(truth, answers.columns[0]).level if len(answers.columns) == 1 else Level.FITS


def _without_likely_inputs(outputs: list[Output], truth: TruthColumns) -> list[Output]:
    """An `output`, `estimate` or `score` that does not follow the truth is no model, beside one that does."""
    has_other_scores = sum(not output.is_answer for output in outputs) > 1
    vague_words = {*VAGUE_OUTPUT_WORDS, "score", *(["confidence"] if has_other_scores else [])}

    def fits(output: Output) -> bool:
        return (_level(output, truth) if output.is_answer else score_fit(truth, output.columns).level) is Level.FITS

    def is_doubtful(output: Output) -> bool:
        said = {word for word in profile(output.columns[0]).words if ROLE_OF_WORD.get(word) in OUTPUT_ROLES}
        is_vague = bool(said) and said <= vague_words and not output.tag
        return is_vague and len(output.columns) == 1 and not fits(output) and not _may_be_confidence(output, truth)

    doubtful = list(filter(is_doubtful, outputs))
    others = [output for output in outputs if output not in doubtful]
    return others if doubtful and any(map(fits, others)) else outputs


def _may_be_confidence(score: Output, truth: TruthColumns) -> bool:
    """The confidence in a chosen label need not follow the truth. Of two labels, the chosen one has half or more."""
    column = score.columns[0].sample
    if score.is_answer or column.kind != "number":
        return not score.is_answer
    return is_upper_half(column.numbers()) if len(truth.classes) == 2 else not truth.is_quantity


def _best_fitting(outputs: list[Output], truth: TruthColumns) -> list[Output]:
    """Beside answers in the truth's own labels or on its scale, those in others are not this truth's.

    Beside a `predicted_x` for the truth `x`, or beside answers that agree with the truth, another column must name a
    model or be named in the same way. The x of `predicted_x` gives way only to a model's name.
    """
    levels = {output: _level(output, truth) for output in outputs if output.is_answer}
    needed = min(max(levels.values(), default=Level.UNRELATED), Level.ALIKE)
    kept = [output for output in levels if levels[output] >= needed or levels[output] is Level.CONTRARY]
    subject = set(profile(truth.columns[0]).rest) if len(truth.columns) == 1 else set()
    if subject and any(subject <= set(output.tag) for output in kept):
        kept = [o for o in kept if subject <= set(o.tag) or levels[o] is Level.FITS or _names_model(o) or not o.tag]
    if own := [output for output in kept if subject and set(output.tag) == subject]:
        kept = [output for output in kept if subject <= set(output.tag) or _is_plainly_a_model(output)]
    surest = own or [output for output in kept if levels[output] is Level.FITS]
    if templates := {_template(output) for output in surest}:
        kept = [output for output in kept if _template(output) in templates or _is_plainly_a_model(output, subject)]
    kept = [output for output in kept if not _is_vaguely_named(output)] or kept
    sidelines = SIDE_WORDS - subject - EARLIER_WORDS  # those also name a naive model
    kept = [output for output in kept if sidelines.isdisjoint(output.tag)] or kept
    return [output for output in outputs if output in kept or not output.is_answer]


def _names_model(output: Output) -> bool:
    return bool(MODEL_WORDS.fullmatch(" ".join(words(" ".join(output.tag)))))


def _is_plainly_a_model(output: Output, subject: Collection[str] = ()) -> bool:
    """Whether its name adds nothing but a kind of model, a version or a trivial rival to what it predicts."""
    own = [word for word in output.tag if word not in subject]
    is_version = all(VERSION_WORDS.fullmatch(word) for word in own)
    return is_version or _names_model(output) or not TRIVIAL_WORDS.isdisjoint(own)


def _is_vaguely_named(output: Output) -> bool:
    """Such as wind_output or estimated_salary, which are as often inputs."""
    said = {word for word in profile(output.columns[0]).words if ROLE_OF_WORD.get(word) == "prediction"}
    return bool(said) and said <= VAGUE_OUTPUT_WORDS and bool(output.tag) and not _names_model(output)


def _candidates(columns: Sequence[Column], truth: TruthColumns, *, is_stated: bool) -> list[Column]:
    """Leaves out bookkeeping, and predictions of something else, such as calls_pred beside calls."""
    subject = subject_of(truth.columns[0])
    others = {subject_of(column) for column in columns if profile(column).role not in OUTPUT_ROLES}
    others = {other for other in others if other and not other <= subject and not meaning(" ".join(other)).role}
    others -= {subject_of(column) for column in truth.columns}
    candidates = [column for column in columns if not profile(column).is_bookkeeping]
    is_subject_named = bool(subject) and any(subject_of(column) >= subject for column in columns)
    if truth.is_multilabel or not (is_subject_named or is_stated):
        return candidates
    return [c for c in candidates if not (profile(c).role == "prediction" and subject_of(c) in others)]


def _partner(answer: Output, scores: list[Output], is_alone: bool, is_stated: bool) -> Output | None:
    """The scores that go with these answers: preferably those with the same tag, and then probabilities."""
    partners = [score for score in scores if _belong_together(answer, score, is_alone)]
    if not partners:
        return None
    best = min(partners, key=lambda score: (score.tag != answer.tag, not score.is_probability, _may_be_input(score)))
    if is_stated and len(partners) > 1 and best.tag != answer.tag:
        return None
    return best


def _outputs(columns: Sequence[Column], truth: TruthColumns) -> list[Output]:
    ranked = ranked_guesses(columns, truth)
    rest = [column for column in columns if column not in ranked.columns]
    grouped = [] if truth.is_quantity else class_groups(rest, truth)
    taken = {column for output in grouped for column in output.columns}
    rest = [column for column in rest if column not in taken]
    lone = _named_outputs(rest, truth, has_groups=bool(grouped))
    if ranked.score:
        lone.append(Output((ranked.score,), is_answer=False, score_of=PREDICTED))
    if ranked.answer:
        lone.append(Output((ranked.answer,), is_answer=True))
    if not any(output.is_answer for output in lone) and not (truth.is_quantity or truth.is_multilabel):
        scores = [output.columns[0] for output in lone]
        answers = [c for c in rest if c not in scores and _is_unnamed_answer(c, truth, scores, columns)]
        lone += [Output((c,), is_answer=True, tag=profile(c).rest if profile(c).role else ()) for c in answers]
    # Beside a score for each class, a lone one is their maximum.
    return [*grouped, *(output for output in lone if output.is_answer or not grouped)]


def _named_outputs(columns: Sequence[Column], truth: TruthColumns, *, has_groups: bool) -> list[Output]:
    named = [column for column in columns if _is_named_as_output(column, truth)]
    if has_groups or not all(_is_about_output(column, truth) for column in named):
        named = [column for column in named if not _is_about_output(column, truth)]
    named = [column for column in named if not _is_raw_response(column)] or named
    outputs = [as_output([column], truth, profile(column).rest) for column in named]
    outputs = _without_false_answers(outputs, truth, has_groups=has_groups)
    scores = [output for output in outputs if not output.is_answer]
    if len(scores) == 1 and truth.names.named_by(scores[0].columns[0]):  # the 1 of prob_1 is no model's number
        return [replace(output, tag=()) if output is scores[0] else output for output in outputs]
    return outputs


def _is_named_as_output(column: Column, truth: TruthColumns) -> bool:
    role = profile(column).role
    if role == "prediction":
        has_values = bool(len(column.sample.levels.values) or len(column.levels.values))
        return has_values and column.kind != "date" and not (truth.is_multilabel and profile(column).is_fraction)
    if truth.is_multilabel:
        return False
    if role == "score":
        return column.looks_numeric
    # A lone score may be named after its class and nothing else.
    return len(truth.classes) == 2 and truth.names.find(column.header) is not None and profile(column).is_fraction


def _is_raw_response(column: Column) -> bool:
    """A language model's reply that is mostly a number, but not always. The answer was taken from it."""
    return "response" in profile(column).words and column.looks_numeric and column.sample.kind != "number"


def _is_about_output(column: Column, truth: TruthColumns) -> bool:
    """Whether a column only describes an output, as yhat_lower does, or prediction_time unless the truth is a time."""
    about = set(profile(column).words).intersection(ABOUT_WORDS.get(profile(column).role or "", ()))
    return any(word not in profile(truth.columns[0]).words and truth.names.find(word) is None for word in about)


def _is_unnamed_answer(
    column: Column, truth: TruthColumns, scores: Sequence[Column], columns: Sequence[Column]
) -> bool:
    """Whether a column is the prediction though its name does not say so.

    A `label` beside `actual` is the prediction, and so is any column of classes beside a confidence.
    """
    column_profile = profile(column)
    tags = [(), *(profile(score).rest for score in scores)]  # bert_label beside bert_score
    is_label = column_profile.role == "label" and column_profile.rest in tags
    least = Level.FITS if scores else Level.ALIKE  # beside a score, it may be an input
    agrees = is_label and _has_same_labels(column, truth) and answer_fit(truth, column).level >= least
    if agrees or (is_label and restates_scores(column, columns)):
        return True
    if len(scores) != 1 or not profile(scores[0]).is_fraction or not is_upper_half(scores[0].sample.numbers()):
        return False
    if is_label:  # its classes may be spelled another way, such as LABEL_0
        return len(column.sample.levels.values) <= len(truth.classes) and not are_one_thing(column, truth.columns[0])
    return not column.looks_numeric and _has_same_labels(column, truth)


def _has_same_labels(column: Column, truth: TruthColumns) -> bool:
    return truth.has_labels_of(column) and not are_one_thing(column, truth.columns[0])


def _without_false_answers(lone: list[Output], truth: TruthColumns, *, has_groups: bool) -> list[Output]:
    """A column named as a score is an answer only for a quantity, and only where no column is named as one."""
    has_named = any("prediction" in profile(output.columns[0]).roles for output in lone)
    score_may_answer = (truth.is_quantity or truth.may_be_quantity) and len(truth.classes) != 2 and not has_groups
    outputs = []
    for output in lone:
        column_profile = profile(output.columns[0])
        is_outranked = has_named and "prediction" not in column_profile.roles
        is_decision = "prediction" in column_profile.roles and column_profile.holds_flags  # such as logit_pred_class
        may_answer = is_decision or column_profile.role != "score" or (score_may_answer and not is_outranked)
        if may_answer or not output.is_answer:
            outputs.append(output)
        elif not truth.is_quantity and not (score_may_answer and output.tag):
            outputs.append(Output(output.columns, is_answer=False, tag=output.tag))
    return outputs


def _distinct(scores: list[Output]) -> list[Output]:
    """Drops a logit, or a confidence, that lies beside its own probability."""

    def are_logits_of(score: Output, other: Output) -> bool:
        if score.is_probability or not other.is_probability or len(score.columns) != len(other.columns):
            return False
        return score.tag == other.tag or "raw" in score.names[0].casefold()

    if len(scores) > _MOST_SCORES:
        raise AmbiguousError(
            message("Many columns could be scores: {columns}. Name them.", columns=listed(s.names[0] for s in scores)),
            score=(),
        )
    repeats = repeated_probabilities([score.columns[0] for score in scores if len(score.columns) == 1])
    groups = [score for score in scores if len(score.columns) > 1]
    logits = [group for group in groups if any(are_logits_of(group, other) for other in groups)]
    return [score for score in scores if score.columns[0] not in repeats and score not in logits]


def _belong_together(answer: Output, score: Output, is_alone: bool) -> bool:
    """Whether both are one model's. `is_alone` means that the file has no other answers or scores."""
    if answer.tag == score.tag:
        return True
    are_named_apart = bool(answer.tag and score.tag) and not is_alone
    if len(score.columns) > 1 or len(answer.columns) > 1 or score.columns[0].sample.kind != "number":
        return not are_named_apart and (is_alone or len(score.columns) > 1)
    codes, values = answer.columns[0].sample.levels.codes, score.columns[0].sample.numbers()
    has_both = (codes >= 0) & ~np.isnan(values)
    if cut_reproduces(values[has_both], codes[has_both] == 0):  # which outweighs names, but for another model's
        if not are_named_apart:
            return True
        # A similar model's score may give the answers on a sample too.
        return score.is_probability and not _names_model(answer) and is_cut_of(answer.columns[0], score.columns[0])
    if not is_alone or not score.is_probability:
        return False
    return (
        not score.tag or codes.max() == 0 or abs(correlation(values[has_both], codes[has_both])) > _PARTNER_CORRELATION
    )
