"""What guessing, intervals and a second model add to simpler work, within one process."""

from collections.abc import Callable, Iterator

import pandas as pd

import evalcore
from benchmarks.data import models_csv, shuffled_csv, standard_csv
from benchmarks.ratios import Ratio
from benchmarks.timing import in_turns, timed_once
from evalcore.workspace.ingest import load


def reading(rows: int, repeats: int) -> Iterator[Ratio]:
    csv = standard_csv(rows)
    yield Ratio("pandas.read_csv", *in_turns(repeats, _clock(lambda: pd.read_csv(csv)), _clock(lambda: load([csv]))))


def intervals(rows: int, repeats: int) -> Iterator[Ratio]:
    csv = standard_csv(rows)

    def intervals_alone() -> float:
        evaluation = load([csv])
        estimates = [evaluation.metric(key) for key in evaluation.catalogue]
        estimates += [
            evaluation.metric(k, label) for k in evaluation.class_catalogue for label in evaluation.rows.classes
        ]
        return timed_once(lambda: [estimate.interval for estimate in estimates])[0]

    intervals_alone()  # the first interval imports SciPy, which no later one pays for
    yield Ratio("reading the file", *in_turns(repeats, _clock(lambda: load([csv])), intervals_alone))


def compare(rows: int, repeats: int) -> Iterator[Ratio]:
    """From files to the JSON. The second file's rows are in another order, so they must be joined on the id."""
    csv, both, other = standard_csv(rows), models_csv(rows, 2), shuffled_csv(rows)
    evalcore.compare(both).to_dict()  # imports, so that neither side pays for them
    one, two_columns, two_files = in_turns(
        repeats,
        _clock(lambda: evalcore.evaluate(csv).to_dict()),
        _clock(lambda: evalcore.compare(both).to_dict()),
        _clock(lambda: evalcore.compare(csv, other).to_dict()),
    )
    yield Ratio("one model, for two in one file", one, two_columns)
    yield Ratio("one model, for two files joined", one, two_files)


def _clock(work: Callable[[], object]) -> Callable[[], float]:
    return lambda: timed_once(work)[0]
