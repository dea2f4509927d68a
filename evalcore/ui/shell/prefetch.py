"""While the owner reads one page of a large file, works out what the next ones will ask for."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.present.sections.comparison import compared_keys
from evalcore.present.sections.overview import overview
from evalcore.present.tasks import presenter_of, presenter_of_baseline
from evalcore.util import progress
from evalcore.util.messages import message

_FEWEST_ROWS = 100_000  # a smaller file's pages are quick without help
_DRAWING_SECONDS = 0.25  # the page just made is sent and drawn first
MANY_ROWS = 2_000_000
_DONE = object()
_busy, _searching = threading.Lock(), threading.Lock()


@contextmanager
def in_turn(analysis: Analysis) -> Iterator[None]:
    """Searches through very large files take turns. Side by side, they would keep the interpreter from all clicks."""
    if len(analysis.rows) <= MANY_ROWS:
        yield
        return
    while not _searching.acquire(timeout=0.1):
        progress.report(0, message("Waiting for another large file"))
    try:
        yield
    finally:
        _searching.release()


def start(analysis: Analysis) -> None:
    """One at a time on the whole server; a request that finds it busy is dropped, since nothing depends on it."""
    if len(analysis.rows) >= _FEWEST_ROWS and _busy.acquire(blocking=False):
        threading.Thread(target=_work, args=(analysis,), daemon=True).start()


def _work(analysis: Analysis) -> None:
    try:
        time.sleep(_DRAWING_SECONDS)
        for steps in (presenter_of(analysis).slow_steps(), _steps(analysis), _comparison_steps(analysis)):
            with suppress(InputError):  # the page that needs the result will explain
                while _take_step(analysis, steps):
                    pass
    finally:
        _busy.release()


def _take_step(analysis: Analysis, steps: Iterator[object]) -> bool:
    """Does the next step, and returns whether there was one."""
    with in_turn(analysis):
        return next(steps, _DONE) is not _DONE


def _steps(analysis: Analysis) -> Iterator[object]:
    """Results are remembered on the rows, so computing one is all that it takes."""
    yield [estimate.interval for estimate in map(analysis.metric, analysis.catalogue)]
    yield analysis.weak_slices()


def _comparison_steps(analysis: Analysis) -> Iterator[object]:
    if len(analysis.dataset.models) < 2:
        return
    comparison = ModelComparison(analysis)
    yield [overview(other) for other in comparison.analyses.values()]
    yield list(map(comparison.differences, compared_keys(comparison)))
    yield presenter_of_baseline(comparison).compared_curves(comparison)
    yield comparison.worse_slices(comparison.verdicts[0].model)
