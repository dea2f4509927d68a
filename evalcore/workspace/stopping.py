"""The server's time limit on guessing and on statistics."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalcore import settings
from evalcore.errors import ServerError
from evalcore.util import progress
from evalcore.util.messages import message

CHECKING = message("Checking the rows")


@contextmanager
def limited(step: str = CHECKING, share: float = 0.9) -> Iterator[None]:
    """Surrounds work that only computes. By default that is the guessing, which is the last step of an upload."""
    limit = settings.COMPUTE_SECONDS
    try:
        with progress.stoppable(step, share, limit.value):
            yield
    except progress.OutOfTimeError:
        raise ServerError(
            message(
                "The work was stopped at this server's limit of {seconds} s ({variable}). Try again, or keep fewer "
                "columns.",
                seconds=limit.value,
                variable=limit.variable,
            )
        ) from None
