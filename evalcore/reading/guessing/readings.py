"""Whole readings of a table compete. Each is a truth with its models, and earns points by its values and names.

The values say whether a pair can be a truth and an answer at all. Among the pairs that can, closeness counts for
little, since two models agree with each other more than with the truth. There the names decide.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalcore.errors import ONLY_METRICS, AmbiguousError
from evalcore.reading.experiment.model_columns import stays_the_same
from evalcore.reading.guessing.fit import Level
from evalcore.reading.guessing.lone_score import is_upper_half
from evalcore.reading.guessing.objections import objection
from evalcore.reading.guessing.proposals import Proposal
from evalcore.reading.guessing.relations import are_one_thing, is_witnessed
from evalcore.reading.guessing.truth import (
    FAMILY,
    NAMED_BY_OUTPUT,
    PLAIN_LABEL,
    PLAIN_TRUTH,
    SHARED_WORD,
    WEAK_TRUTH,
    Candidate,
)
from evalcore.reading.guessing.unnamed import digits_of, is_sideline, names_a_model
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import LATER_WORDS, METRIC_WORDS, MODEL_WORDS, OUTPUT_ROLES, VERSION_WORDS
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted, sentences

_POINTS_OF_LEVEL = {
    Level.UNRELATED: -2,
    Level.CONTRARY: 0,
    Level.RENAMED: 0,
    Level.WORDY: 2,
    Level.ALIKE: 2,
    Level.FITS: 4,
}
_WITNESS = 4.0  # an error column, a right-or-wrong column or the set-up bears the pair out
_SAME_WORDS = 2.0  # classes in words, which an input is unlikely to share with the answers
_CONVENTION = 2.0  # where no name tells, the truth comes first, or has fewer decimals
_NEIGHBOUR = 0.5  # the truth mostly stands beside the answers
_CLOSENESS = 1.0  # for perfect agreement
_LOOKS_PREDICTED = 3.0  # taken off
_NEARLY_EXACT = 0.8  # a skill that no input has, if no other column follows the answers
_LEAST_TAGGER_SKILL = 0.3
_CLEAR_LEAD = 1.25
_MOST_WITNESSED = 10  # models whose errors are sought in the other columns
_MOST_NAMED = 5  # in a question
_MOST_CANDIDATES = 200  # bounds the work on a wide table


@dataclass(frozen=True)
class Reading:
    """Unless it `is_sure`, the user must confirm it even if it has no rival. `doubt` says what speaks against it."""

    candidate: Candidate
    proposal: Proposal
    points: float
    is_sure: bool
    doubt: str = ""

    @property
    def column(self) -> Column:
        return self.candidate.columns[0]


def ranked_readings(
    candidates: Sequence[Candidate], columns: Sequence[Column], propose: Callable[[Candidate], Proposal]
) -> list[Reading]:
    """The best first. Columns that no name suggests are read only if the named ones leave a doubt."""
    readings: list[Reading] = []
    members: set[Column] = set()  # of a family of flags that fits, so that none is a truth by itself
    for candidate in candidates[:_MOST_CANDIDATES]:
        if candidate.points and (len(candidate.columns) > 1 or candidate.columns[0] not in members):
            readings.append(_scored(candidate, propose(candidate), columns))
            if candidate.points == FAMILY and readings[-1].proposal.fit.level is Level.FITS:
                members.update(candidate.columns)
    if not any(map(_is_decisive, readings)):
        has_named_truth = any(one.candidate.points > SHARED_WORD and not one.doubt for one in readings)
        has_pair = any(one.is_sure and one.proposal.fit.level >= Level.ALIKE for one in readings)
        least = Level.FITS if has_pair else Level.UNRELATED
        unnamed = [candidate for candidate in candidates if not candidate.points]
        for candidate in _nearest_outputs(unnamed, columns)[:_MOST_CANDIDATES]:
            proposal = propose(candidate)
            is_worth_a_look = not proposal.problem and (_has_named_output(proposal) or not has_named_truth)
            if is_worth_a_look and proposal.fit.level >= least and not _numbers_rows(candidate.columns[0]):
                readings.append(_scored(candidate, proposal, columns))
        is_only_fit = sum(one.proposal.fit.level is Level.FITS for one in readings) == 1
        readings = [_by_values(reading, columns, is_only_fit=is_only_fit) for reading in readings]
    return sorted(_with_twins_merged(readings), key=lambda reading: -reading.points)


def _numbers_rows(column: Column) -> bool:
    return column.kind == "number" and column.is_whole and bool((np.diff(column.sample.numbers()) > 0).all())


def _has_named_output(proposal: Proposal) -> bool:
    outputs = (*proposal.answers, *proposal.scores)
    return any(profile(column).role in OUTPUT_ROLES or names_a_model(column) for column in outputs)


def _nearest_outputs(candidates: list[Candidate], columns: Sequence[Column]) -> list[Candidate]:
    place = {column: number for number, column in enumerate(columns)}
    output = next((place[column] for column in columns if profile(column).role in OUTPUT_ROLES), 0)
    return sorted(candidates, key=lambda candidate: abs(place.get(candidate.columns[0], 0) - output))


def _is_decisive(reading: Reading) -> bool:
    """A plain name with the truth's labels or scale, however poor the model; or a vaguer one that also agrees."""
    level, name_points = reading.proposal.fit.level, reading.candidate.points
    is_named_enough = name_points >= WEAK_TRUTH or (name_points >= PLAIN_LABEL and level is Level.FITS)
    is_borne_out = level >= Level.WORDY and reading.points >= _POINTS_OF_LEVEL[level] + name_points
    return is_named_enough and is_borne_out and not _is_mostly_blank(reading.column)


def _is_mostly_blank(column: Column) -> bool:
    return 2 * column.sample.levels.sizes.sum() < len(column.sample)


def _scored(candidate: Candidate, proposal: Proposal, columns: Sequence[Column]) -> Reading:
    column = candidate.columns[0]
    points, is_sure = candidate.points + _POINTS_OF_LEVEL[proposal.fit.level], candidate.points > SHARED_WORD
    if proposal.problem or len(candidate.columns) > 1:
        return Reading(candidate, proposal, points, is_sure)
    if candidate.points < WEAK_TRUTH:
        is_place = column.header == "y" and any(other.header == "x" for other in columns)
        least = Level.FITS if is_place else Level.CONTRARY
        is_sure = is_sure and proposal.fit.level >= least and not _is_about_something_else(column, proposal)
    if doubt := objection(candidate, proposal, columns):
        return Reading(candidate, proposal, points - _LOOKS_PREDICTED, is_sure=False, doubt=doubt)
    if candidate.points < PLAIN_TRUTH and proposal.answers and stays_the_same(column, proposal.answers[0], columns):
        points, is_sure = points + _WITNESS, True
    has_prediction = any(profile(one).role == "prediction" for one in proposal.answers)
    if not has_prediction and len(proposal.scores) == 1 and _is_confidence_of(column, proposal.scores[0], columns):
        points -= _LOOKS_PREDICTED
    answers = [one for one in columns if (one.name,) in proposal.answers_of_each] or proposal.answers
    if any(is_witnessed(column, one, columns) for one in answers[:_MOST_WITNESSED]):  # which gives no direction
        points, is_sure = points + _WITNESS, is_sure or _has_named_output(proposal)
    return Reading(candidate, proposal, points, is_sure)


def _is_about_something_else(column: Column, proposal: Proposal) -> bool:
    """Whether the output's name says that it predicts another thing, or this thing at a later time."""
    output, own = (*proposal.answers, *proposal.scores)[0], set(profile(column).words)
    subject = {word for word in profile(output).rest if not VERSION_WORDS.fullmatch(word)} - own
    if not subject.isdisjoint(LATER_WORDS):
        return True
    is_named = profile(output).role == "prediction" and not MODEL_WORDS.fullmatch(" ".join(profile(output).rest))
    is_foreign = is_named and bool(subject) and own.isdisjoint(profile(output).rest)
    return is_foreign and (not profile(column).role or proposal.fit.level is not Level.FITS) and own != {"label"}


def _is_confidence_of(label: Column, score: Column, columns: Sequence[Column]) -> bool:
    """A pipeline puts out a `label`, and right after it the `score` of that label."""
    if label not in columns or list(columns[list(columns).index(label) + 1 :][:1]) != [score]:
        return False
    is_high = score.sample.kind == "number" and is_upper_half(score.sample.numbers())
    return profile(label).role == "label" and (is_high or len(profile(label).labels) > 2)


def _by_values(reading: Reading, columns: Sequence[Column], *, is_only_fit: bool) -> Reading:
    """With further points for a column whose name says little.

    An input that the model leans on agrees with it as well as the truth does, and the file may have no truth at all.
    So agreement alone puts a flag or a number first in the question, and never spares it.
    """
    column, proposal, fit = reading.column, reading.proposal, reading.proposal.fit
    is_judged = reading.candidate.points >= PLAIN_LABEL or len(reading.candidate.columns) > 1 or reading.doubt
    if is_judged or proposal.problem or is_sideline(column):
        return reading
    outputs = [*proposal.answers, *proposal.scores]
    rivals = (other for other in columns if other is not column and other not in outputs)
    is_alone = all(profile(c).is_bookkeeping or profile(c).role in OUTPUT_ROLES or names_a_model(c) for c in rivals)
    if fit.level < Level.WORDY:
        return replace(
            reading,
            is_sure=reading.is_sure or (fit.level is Level.RENAMED and is_alone and _has_named_output(proposal)),
        )
    points = reading.points + _CLOSENESS * max(fit.skill, 0)
    if proposal.answers and not _has_named_output(proposal) and not reading.candidate.points:  # either could be true
        is_usual = fit.level >= Level.ALIKE and _is_truth_by_convention(column, proposal, columns)
        return replace(reading, points=points + _CONVENTION * is_usual, is_sure=reading.is_sure or is_usual)
    place = list(columns).index(column)
    is_beside = any(other in outputs for other in columns[max(place - 1, 0) : place + 2])
    has_words = _has_own_words(column, proposal)
    is_suggested = fit.level is Level.FITS and (
        reading.candidate.points >= SHARED_WORD or profile(column).role == "label"
    )
    is_nearly_exact = is_only_fit and proposal.truth.is_quantity and fit.skill >= _NEARLY_EXACT
    is_likely = (is_alone or is_suggested or is_nearly_exact) and not _is_about_something_else(column, proposal)
    return replace(
        reading,
        points=points + _NEIGHBOUR * is_beside + _SAME_WORDS * has_words,
        is_sure=reading.is_sure or has_words or is_likely,
    )


def _has_own_words(column: Column, proposal: Proposal) -> bool:
    """Whether its classes are words that the answers have, or the scores' headers. Any flag says yes or no."""
    if column.looks_numeric or (proposal.truth.is_open_ended and proposal.fit.level < Level.FITS):
        return False
    if not profile(column).holds_flags:
        return bool(proposal.answers) or len(proposal.scores) > 1
    header_words = {word for score in proposal.scores for word in profile(score).words}
    return {label.casefold() for label in profile(column).labels} <= header_words


def _is_truth_by_convention(column: Column, proposal: Proposal, columns: Sequence[Column]) -> bool:
    """conlleval wants the true tags before the predicted ones, and measurements are rounded where estimates are not."""
    answers = proposal.answers[0]
    if proposal.truth.holds_tags:
        is_next = list(columns).index(answers) == list(columns).index(column) + 1
        # A second layer of true tags, for nested entities, has entities of its own and hardly agrees.
        is_tagger = proposal.fit.skill >= _LEAST_TAGGER_SKILL or len(answers.sample.levels.values) == 1
        return is_next and is_tagger and len(proposal.roles.models) == 1
    if column.sample.kind != "number" or answers.sample.kind != "number" or answers.sample.is_whole:
        return False
    return 2 * digits_of(column) <= digits_of(answers) and len(proposal.roles.models) == 1


def _with_twins_merged(readings: list[Reading]) -> list[Reading]:
    """Two columns that are one-to-one are one truth. It has the better name of the two, and the better fit."""
    merged: list[Reading] = []
    for reading in sorted(readings, key=lambda one: (-one.proposal.fit.level, -one.points)):
        for place, kept in enumerate(merged[:5]):
            is_single = len(reading.candidate.columns) == len(kept.candidate.columns) == 1
            if is_single and are_one_thing(reading.column, kept.column):
                gain = max(reading.candidate.points - kept.candidate.points, 0)
                is_sure = kept.is_sure or (reading.is_sure and not kept.doubt)
                candidate = replace(kept.candidate, points=kept.candidate.points + gain)
                merged[place] = replace(kept, candidate=candidate, points=kept.points + gain, is_sure=is_sure)
                break
        else:
            merged.append(reading)
    return merged


def _is_member(reading: Reading, family: Reading) -> bool:
    return reading.column in family.candidate.columns and family.candidate.points != PLAIN_TRUTH


def _hold_metrics(columns: Sequence[Column]) -> bool:
    """As a classification report, a table of results or a log of training does."""
    named = [column for column in columns if METRIC_WORDS.search(column.header)]
    return len(named) > 1 and 2 * len(named) >= len(columns)


def _is_named_and_fits(reading: Reading) -> bool:
    """Beside such a reading, one whose model is no better than chance does not win by its name."""
    is_named = profile(reading.column).role in ("truth", "label") or reading.candidate.points >= NAMED_BY_OUTPUT
    return is_named and reading.proposal.fit.level is Level.FITS and not reading.doubt


def leading(readings: Sequence[Reading]) -> list[Reading]:
    """The best, and those that come close to it."""
    return [reading for reading in readings if reading.points > readings[0].points - _CLEAR_LEAD]


def winner(readings: Sequence[Reading], columns: Sequence[Column]) -> Reading:
    """The best reading, if it is sure and clearly ahead. Otherwise it asks, with the likeliest truth first."""
    best = readings[0] if readings else None
    close = [reading for reading in leading(readings)[1:] if not _is_member(reading, readings[0])]
    if best is not None and best.candidate.points >= PLAIN_TRUTH:  # an input may follow a weak model more closely
        close = [one for one in close if one.is_sure or one.candidate.points > SHARED_WORD]
    if best is not None and best.candidate.points < PLAIN_LABEL:  # values alone never overrule an output's own name
        close += [one for one in readings[1:] if one.candidate.points == NAMED_BY_OUTPUT and one not in close]
    if best is not None and not best.proposal.problem and best.proposal.fit.level < Level.FITS:
        close += [one for one in readings[1:] if _is_named_and_fits(one) and one not in close]
    if best is not None and _is_mostly_blank(best.column):  # a few checked rows, beside a label for every row
        fuller = (one for one in readings[1:] if one.is_sure and not _is_mostly_blank(one.column))
        close += [one for one in fuller if one.proposal.fit.level is Level.FITS and one not in close]
    if best is not None and best.is_sure and not close:
        return best
    if _hold_metrics(columns) and not (best and best.is_sure):
        otherwise = message("If one of its columns does hold the right answers, choose it.")
        raise AmbiguousError(sentences(ONLY_METRICS, otherwise), truth=())
    offered = (best, *close) if best is not None and best.is_sure else readings
    likely = [one for one in offered if one and len(one.candidate.columns) == 1 and not one.doubt]
    names = [one.column.name for one in likely if one.is_sure or one.proposal.fit.level > Level.UNRELATED][:_MOST_NAMED]
    if best is not None and best.doubt:
        evidence = best.doubt
    elif len(names) > 1 and close and best is not None and (best.is_sure or best.proposal.fit.level is Level.FITS):
        evidence = message("The truth could be {columns}.", columns=listed(names, last="or"))
    elif names and any(one and len(one.candidate.columns) > 1 for one in (best, *close)):
        evidence = message("The truth could be {column} alone, or several labels.", column=quoted(names[0]))
    else:
        evidence = message(
            "No column is clearly the truth among {columns}.", columns=listed(column.name for column in columns)
        )
        if names:
            evidence = sentences(evidence, message("It may be {column}.", column=quoted(names[0])))
    raise AmbiguousError(sentences(evidence, message("Choose the column with the right answers.")), truth=names)
