"""Whether a run can stand beside a project's others. A push and the Library both ask here."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError, ServerError, TooLargeError
from evalcore.tasks.predictions import Predictions
from evalcore.util.wording import listed, quoted
from evalcore.workers.pool import CrashError


@contextmanager
def as_misfit(project: str) -> Iterator[None]:
    """Says of an error in the input that it is why the file does not fit."""
    try:
        yield
    except (ServerError, TooLargeError, CrashError):  # these would be the same in any project
        raise
    except InputError as error:
        said = f"This file does not fit the project {quoted(project)}. {error.question.evidence}"
        raise type(error)(said, **error.question.options) from error


def check_fit(new: Analysis, last: Analysis | None) -> None:
    """`new` is under the view that the project will have."""
    if last is not None:
        _check_alike(new.original, last.original)
        if new.view.thresholds and last.original.has_scores and not new.original.has_scores:
            raise InputError("It has no scores, so the project's threshold means nothing.")
    new.metric(new.verdict_metric)  # a filter or a cost may name what is gone


def _check_alike(ours: Predictions, theirs: Predictions) -> None:
    if not ours.is_same_task(theirs):
        raise InputError(f"It reads as {ours.describe()}, and the project as {theirs.describe()}.")
    if ours.classes and not set(ours.classes) & set(theirs.classes):
        raise InputError(f"Its classes are {listed(ours.classes)}, and the project's are {listed(theirs.classes)}.")
    if ours.has_scores and theirs.has_scores and _scale(ours) != _scale(theirs):
        raise InputError(
            f"Its scores are on another scale: they are {_scale(ours)}, and the project's are {_scale(theirs)}. "
            "Rescale them, or start another project."
        )


def _scale(rows: Predictions) -> str:
    if rows.are_probabilities:
        return "between 0 and 1"
    return "logits" if rows.are_logits else "not all between 0 and 1"
