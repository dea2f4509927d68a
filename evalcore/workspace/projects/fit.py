"""Whether a run can stand beside a project's others. A push and the Library both ask here."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError, ServerError, TooLargeError
from evalcore.util.messages import message
from evalcore.util.wording import quoted, sentences
from evalcore.workers.pool import CrashError


@contextmanager
def as_misfit(project: str) -> Iterator[None]:
    """Rewords an error in the input as the reason why the file does not fit the project."""
    try:
        yield
    except (ServerError, TooLargeError, CrashError):  # these would be the same in any project
        raise
    except InputError as error:
        misfit = message("This file does not fit the project {project}.", project=quoted(project))
        raise type(error)(sentences(misfit, error.question.evidence), **error.question.options) from error


def check_fit(new: Analysis, last: Analysis | None) -> None:
    """`new` is under the view that the project will have."""
    if last is not None and (reason := new.original.misfit(last.original, new.view)):
        raise InputError(reason)
    new.metric(new.verdict_metric)  # a filter or a cost may name what is gone
