"""While the owner reads one page of a large file, works out what the next ones will ask for."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.present.figures.comparison import curve_figures
from evalcore.present.sections.comparison import compared_keys
from evalcore.present.sections.overview import overview
from evalcore.present.slider import slider_data
from evalcore.stats.ranking import sides
from evalcore.util import progress
from evalcore.util.priority import give_way

_FEWEST_ROWS = 100_000
_DRAWING_SECONDS = 0.25  # the page just made is sent and drawn first
MANY_ROWS = 2_000_000
_busy, _searching = threading.Lock(), threading.Lock()


@contextmanager
def in_turn(analysis: Analysis) -> Iterator[None]:
    """Searches through very large files take turns. Side by side, they would keep the interpreter from all clicks."""
    if len(analysis.rows) <= MANY_ROWS:
        yield
        return
    while not _searching.acquire(timeout=0.1):
        progress.report(0, "Waiting for another large file")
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
        if len(analysis.dataset.table) > MANY_ROWS:
            give_way()
        time.sleep(_DRAWING_SECONDS)
        for task in _tasks(analysis):
            with suppress(InputError), in_turn(analysis):  # the page that needs the result will explain
                task()
    finally:
        _busy.release()


def _tasks(analysis: Analysis) -> Iterator[Callable[[], object]]:
    """Results are remembered on the rows, so computing one is all that it takes."""
    if analysis.positive is not None and analysis.rows.scores:
        yield lambda: slider_data(analysis)
        yield lambda: analysis.optimum().on_new_rows
        yield lambda: [side.order for side in sides(analysis.rows)]  # for a cost column
    yield lambda: [estimate.interval for estimate in map(analysis.metric, analysis.catalogue)]
    yield analysis.weak_slices
    if len(analysis.dataset.models) > 1:
        comparison = ModelComparison(analysis)
        yield lambda: [overview(other) for other in comparison.analyses.values()]
        yield lambda: list(map(comparison.differences, compared_keys(comparison)))
        yield lambda: curve_figures(comparison)
        yield lambda: comparison.worse_slices(comparison.verdicts[0].model)
