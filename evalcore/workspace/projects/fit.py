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
    """Rewords an error in the input as the reason why the file does not fit the project."""
    try:
        yield
    except (ServerError, TooLargeError, CrashError):  # these would be the same in any project
        raise
    except InputError as error:
        message = f"This file does not fit the project {quoted(project)}. {error.question.evidence}"
        raise type(error)(message, **error.question.options) from error


def check_fit(new: Analysis, last: Analysis | None) -> None:
    """`new` is under the view that the project will have."""
    if last is not None:
        _check_alike(new.original, last.original)
        if new.view.thresholds and last.original.has_scores and not new.original.has_scores:
            raise InputError("It has no scores, so the project's threshold means nothing.")
    new.metric(new.verdict_metric)  # a filter or a cost may name what is gone


def _check_alike(new: Predictions, last: Predictions) -> None:
    if not new.is_same_task(last):
        raise InputError(f"It reads as {new.describe()}, and the project as {last.describe()}.")
    if new.classes and not set(new.classes) & set(last.classes):
        raise InputError(f"Its classes are {listed(new.classes)}, and the project's are {listed(last.classes)}.")
    if new.has_scores and last.has_scores and _scale(new) != _scale(last):
        raise InputError(
            f"Its scores are on another scale: they are {_scale(new)}, and the project's are {_scale(last)}. "
            "Rescale them, or start another project."
        )


def _scale(rows: Predictions) -> str:
    if rows.are_probabilities:
        return "between 0 and 1"
    return "logits" if rows.are_logits else "not all between 0 and 1"
