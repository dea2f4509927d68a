"""While the owner reads one page of a large file, works out what the next ones will ask for."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from evalcore.analysis.comparison import Comparison
from evalcore.analysis.evaluation import Evaluation
from evalcore.errors import InputError
from evalcore.metrics.ranking import sides
from evalcore.present import tables
from evalcore.present.figures.comparison import curve_figures
from evalcore.present.slider import slider_data
from evalcore.present.summary import opening

_FEWEST_ROWS = 100_000
_DRAWING_SECONDS = 0.25  # the page just made is sent and drawn first
_busy = threading.Lock()


def start(evaluation: Evaluation) -> None:
    """One at a time on the whole server; a request that finds it busy is dropped, since nothing depends on it."""
    if len(evaluation.rows) >= _FEWEST_ROWS and _busy.acquire(blocking=False):
        threading.Thread(target=_work, args=(evaluation,), daemon=True).start()


def _work(evaluation: Evaluation) -> None:
    try:
        time.sleep(_DRAWING_SECONDS)
        for task in _tasks(evaluation):
            with suppress(InputError):  # the page that needs the result will explain
                task()
    finally:
        _busy.release()


def _tasks(evaluation: Evaluation) -> Iterator[Callable[[], object]]:
    """Results are remembered on the rows, so computing one is all that it takes."""
    if evaluation.task == "binary" and evaluation.rows.scores:
        yield lambda: slider_data(evaluation)
        yield evaluation.on_new_rows
        yield lambda: [side.order for side in sides(evaluation.rows)]  # for a cost column
    yield lambda: [estimate.interval for estimate in map(evaluation.metric, evaluation.catalogue)]
    yield evaluation.weak_slices
    if len(evaluation.dataset.models) > 1:
        comparison = Comparison(evaluation.dataset, evaluation.view)
        yield lambda: [opening(other) for other in comparison.evaluations.values()]
        yield lambda: list(map(comparison.differences, tables.compared_keys(comparison)))
        yield lambda: curve_figures(comparison)
        yield lambda: comparison.worse_slices(comparison.verdicts[0].model)
