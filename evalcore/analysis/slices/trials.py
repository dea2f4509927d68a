"""Each of a model's outcomes, with the bounded sample of rows on which it is examined."""

from dataclasses import dataclass

import numpy as np

from evalcore.analysis.slices.expectation import Expectation
from evalcore.analysis.slices.misfit import Misfit
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.stats.subsample import Subsample
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached, cached_property

# Half of the largest sample shows a blind spot that holds 0.2% of the loss by over five standard errors.
_MOST_ROWS = 80_000
_FEWEST_ROWS, _ROWS_FOR_ALL = 24_000, 240_000  # many outcomes share the larger number
_PLENTY = 10_000  # rows of the rarer side of a flag, with which the search can do without half of them


@dataclass(frozen=True, eq=False)
class Trial:
    """If the sample `is_plentiful`, only its first half picks the slices."""

    outcome: Outcome
    sample: Subsample
    is_plentiful: bool

    @cached_property
    def misfit(self) -> Misfit:
        return Misfit.of(self.outcome, self.sample)

    @cached_property
    def expectation(self) -> Expectation:
        """With the weights that make the sample stand for all the rows."""
        return Expectation.of(self.outcome, self.sample).evenly_weighted()

    @cached_property
    def first_half(self) -> Floats:
        return self.sample.first_half()


@cached
def trials_of_scores(rows: Predictions) -> list[Trial]:
    return _trials(rows, rows.outcomes())


@cached
def trials_of_answers(rows: Predictions) -> list[Trial]:
    return _trials(rows, rows.outcomes_of_answers())


def _trials(rows: Predictions, outcomes: list[Outcome]) -> list[Trial]:
    most = int(np.clip(_ROWS_FOR_ALL // max(len(outcomes), 1), _FEWEST_ROWS, _MOST_ROWS))
    trials = []
    for outcome in outcomes:
        known = np.ones(len(rows), bool) if outcome.known is None else outcome.known
        strata = [known & outcome.actual, known & ~outcome.actual] if outcome.is_share else [known]
        sample = Subsample.drawn(rows, strata, most)
        if can_be_tested(outcome, sample):
            is_plentiful = len(sample) >= most and min(map(np.count_nonzero, strata)) >= _PLENTY
            trials.append(Trial(outcome, sample, bool(is_plentiful)))
    return trials


def can_be_tested(outcome: Outcome, sample: Subsample) -> bool:
    """Whether there are rows for two sides, and anything left for a slice to explain."""
    if sample.size < 2 * SMALLEST_GROUP:
        return False
    actual = outcome.actual[sample.members]
    surprises = actual if outcome.is_share else actual - outcome.stated[sample.members]
    return bool(surprises.min() != surprises.max())
