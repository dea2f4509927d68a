"""What the values say against a column as the truth, whatever it is called."""

from collections.abc import Sequence

from evalcore.reading.experiment.model_columns import stays_the_same
from evalcore.reading.guessing.fit import Level, answer_fit
from evalcore.reading.guessing.proposals import Proposal
from evalcore.reading.guessing.relations import (
    FEWEST_FOR_A_CUT,
    are_one_thing,
    has_error_column,
    is_blend,
    is_cut_of,
    is_top_class,
    is_vote,
    restates_scores,
)
from evalcore.reading.guessing.truth import PLAIN_TRUTH, Candidate, is_result
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import OUTPUT_ROLES
from evalcore.util.messages import message
from evalcore.util.wording import quoted

_MOST_COLUMNS = 100  # bounds the work on a wide table
_FEWEST_PLACEHOLDERS = 20  # rows; fewer may all be of one class by chance


def objection(candidate: Candidate, proposal: Proposal, columns: Sequence[Column]) -> str:
    """A sentence, or nothing. A plain name such as `actual` outweighs the relations that a true column can have too."""
    column, is_plain = candidate.columns[0], candidate.points >= PLAIN_TRUTH
    if _is_placeholder(column, proposal, is_meant=is_plain or any(map(is_result, columns))):
        return message(
            "{column} is 0 on every row, so it may only stand in for answers that are withheld.",
            column=quoted(column.name),
        )
    if candidate.points and proposal.fit.level < Level.FITS and _predicts_another_thing(column, proposal, columns):
        output = (*proposal.answers, *proposal.scores)[0]
        return message(
            "{output} does not follow {column}, and seems to predict something else.",
            output=quoted(output.name),
            column=quoted(column.name),
        )
    if is_plain:
        return ""
    if is_an_estimate(column, columns):
        return message("{column} has a band of its own, so it looks like an estimate.", column=quoted(column.name))
    if passed_over := _predictions_passed_over(proposal, columns):
        name = quoted(passed_over[0].name)
        if not candidate.points:
            return message("No column clearly holds the right answers for {output}.", output=name)
        return message(
            "{output} does not follow {column}, and seems to predict something else.",
            output=name,
            column=quoted(column.name),
        )
    if _follows_from(column, proposal, columns):
        return message(
            "{column} follows from the model's output on every row, so it looks like the prediction.",
            column=quoted(column.name),
        )
    if proposal.answers and stays_the_same(proposal.answers[0], column, columns):
        return message(
            "{column} changes from one model to the next, so it looks like the prediction.", column=quoted(column.name)
        )
    return ""


def is_an_estimate(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it has a band beside the model's, as Prophet's trend has, or is an end of one.

    A lone band may be the model's own.
    """
    own = [word for word in profile(column).words if word not in ("lower", "upper")]
    subjects = [profile(other).words[:-1] for other in columns if profile(other).words[-1:] == ["upper"]]
    return profile(column).role != "truth" and own in subjects and len(subjects) > 1


def _predictions_passed_over(proposal: Proposal, columns: Sequence[Column]) -> list[Column]:
    """The columns that are named as predictions, if none of them suits the truth and its models are all unnamed."""
    used = {name for model in proposal.roles.models for name in (*model.prediction, *model.scores)}
    outputs = [column for column in columns if column.name in used]
    if not outputs or any(profile(column).role in OUTPUT_ROLES for column in outputs):
        return []
    named = [column for column in columns if any(word.startswith("pred") for word in profile(column).words)]
    return [] if any(answer_fit(proposal.truth, column).level >= Level.ALIKE for column in named) else named


def _is_placeholder(column: Column, proposal: Proposal, *, is_meant: bool) -> bool:
    """A test of false alarms has no positives either, but its outputs are flags or probabilities.

    The column `is_meant` as the truth if its name is plain, or if the file has errors worked out from it.
    """
    if profile(column).labels != {"0"} or len(column) < _FEWEST_PLACEHOLDERS or len(column.levels.values) > 1:
        return False
    return not is_meant or not all(profile(output).is_fraction for output in (*proposal.answers, *proposal.scores))


def _predicts_another_thing(column: Column, proposal: Proposal, columns: Sequence[Column]) -> bool:
    """Whether the output is a quantity where classes are wanted, or the file has its errors from another column."""
    output = (*proposal.answers, *proposal.scores)[0]
    if not proposal.answers and profile(output).role == "prediction" and not profile(output).is_fraction:
        may_be_logit = output.sample.kind != "number" or (output.sample.numbers() < 0).any()
        return len(proposal.scores) == 1 and not may_be_logit
    if not any(map(is_result, columns)) or has_error_column(column, output, columns):
        return False
    others = (other for other in columns[:_MOST_COLUMNS] if other not in (column, output) and not is_result(other))
    return any(has_error_column(other, output, columns) and not are_one_thing(other, column) for other in others)


def _follows_from(column: Column, proposal: Proposal, columns: Sequence[Column]) -> bool:
    """Whether it is a cut through the scores, or the answers blended, rounded or put to a vote."""
    answers = [one for one in columns if (one.name,) in proposal.answers_of_each]
    if len(answers) > 1 or any(profile(one).role == "prediction" for one in answers):
        return is_blend(column, answers) or is_vote(column, answers)
    if profile(column).role == "truth" and len(column) < FEWEST_FOR_A_CUT:
        return False
    if len(proposal.scores) > 1 and profile(column).role != "truth":
        return is_top_class(column, proposal.scores)
    if profile(column).role == "truth":
        return len(proposal.scores) == 1 and restates_scores(column, proposal.scores)
    return restates_scores(column, columns) or any(is_cut_of(column, score) for score in proposal.scores)
