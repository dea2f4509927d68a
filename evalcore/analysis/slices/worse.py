"""Where a model loses to its baseline, by the loss that the verdict rests on."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evalcore.analysis.slices.expectation import Expectation
from evalcore.analysis.slices.facets import facets_of
from evalcore.analysis.slices.population import ROWS, SMALLEST_GROUP, SummedPopulation, side_codes
from evalcore.analysis.slices.pruning import without_redundant
from evalcore.analysis.slices.rates import slice_of, weakness
from evalcore.analysis.slices.results import Lag, Slice, Slices
from evalcore.analysis.slices.scope import READING_SHARE, Scope, screened
from evalcore.analysis.slices.search import Candidate, Search, contains
from evalcore.analysis.slices.trials import can_be_tested
from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.loss_metric import LossMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import ACCURACY, LOG_LOSS
from evalcore.stats.sampling import sampling
from evalcore.stats.subsample import Subsample
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.decisions import ErrorKind
from evalcore.util.arrays import Z95, Bools, Floats, Ints, spaced
from evalcore.util.cache import cached_recently

WEIGHT, ADDED, SQUARES = 1, 2, 3  # the totals after ROWS: of w, of w d and of (w d)², where d is the added loss
_MOST_ROWS = 120_000
_MOST_PAIRS = 120
_TINY = 1e-300


class AddedLoss(SummedPopulation):
    """The loss that a model adds to its baseline's on each member of a sample. Only rows where it is not 0 count."""

    def __init__(self, sample: Subsample, added: Floats) -> None:
        self.rows, self.members = sample.rows, sample.members
        self.added = added / (np.abs(added).max() or 1)
        row_weights = sample.row_weights / sample.row_weights.max()
        weights = row_weights * sample.counts
        self.amounts = np.array(
            [sample.counts * (added != 0), weights, weights * self.added, weights * row_weights * self.added**2]
        )

    def is_testable(self, inside: Floats, outside: Floats) -> Bools:
        return (inside[ROWS] >= SMALLEST_GROUP) & (outside[WEIGHT] > inside[WEIGHT] / len(self.members))

    def evidence(self, inside: Floats, outside: Floats) -> Floats:
        """The smaller z of two tests: that loss is added inside, and that more is added there than outside.

        A sum's variance is taken as the sum of its squares, as in a test that flips the signs, so no wild row passes.
        """
        inside, outside = np.broadcast_arrays(inside, outside)
        is_open = self.is_testable(inside, outside)
        size = np.divide(inside[WEIGHT], outside[WEIGHT], out=np.zeros(is_open.shape), where=is_open)
        squares, other_squares = (np.maximum(side[SQUARES], _TINY) for side in (inside, outside))
        above_zero = inside[ADDED] / np.sqrt(squares)
        above_others = (inside[ADDED] - size * outside[ADDED]) / np.sqrt(squares + size**2 * other_squares)
        return np.where(is_open, np.maximum(np.minimum(above_zero, above_others), 0), 0)

    def test(self, inside: Bools, among: Bools | None = None, enough: float = Z95) -> float:
        here = self.totals(inside if among is None else inside & among)
        z = float(self.evidence(here, (self.whole if among is None else self.totals(among)) - here))
        if z < enough:
            return z
        sides = partial(side_codes, inside, among)
        return z / math.sqrt(sampling(self.rows).gap_design_effect(self.members, self.added, sides, SMALLEST_GROUP))

    def rate(self, inside: Bools) -> float:
        totals = self.totals(inside)
        return float(totals[ADDED] / totals[WEIGHT])

    def signals(self, most: int) -> tuple[Ints, Floats]:
        picked = np.flatnonzero(self.added)
        picked = picked[spaced(len(picked), most)]
        return self.members[picked], self.added[None, picked]


def worse_slices(pairing: Pairing, metric: Metric, average: str, scope: Scope) -> Slices:
    return _worse_slices(pairing, metric, average, scope.with_measured_pictures(pairing.model.rows.table))


@cached_recently
def _worse_slices(pairing: Pairing, metric: Metric, average: str, scope: Scope) -> Slices:
    """Those that add most loss come first."""
    rows, differ = pairing.model.rows, pairing.fixed | pairing.broke
    columns = screened([rows, pairing.baseline.rows], scope)
    codes, kinds = rows.strata()
    is_rarest = codes == np.bincount(codes, minlength=kinds).argmin()
    sample = Subsample.drawn(rows, [differ, is_rarest & ~differ, ~is_rarest & ~differ], _MOST_ROWS)
    population = AddedLoss(sample, _added_losses(pairing, metric, average, sample))
    facets = facets_of(rows, columns.columns, [population]) if population.added.any() else []
    if not facets:
        return columns.with_found([], [])
    search = Search(population, facets, 1, _MOST_PAIRS)
    candidates = without_redundant(search, search.run(READING_SHARE, 1 - READING_SHARE))
    candidates.sort(key=lambda candidate: -population.totals(search.holds(candidate.parts))[ADDED])
    slices = (_as_slice(pairing, metric, average, candidate) for candidate in candidates)
    return columns.with_found([weak for weak in slices if weak is not None], [search])


def _added_losses(pairing: Pairing[Any], metric: Metric, average: str, sample: Subsample) -> Floats:
    def losses(summary: Summary[Any]) -> Floats:
        if isinstance(metric, CountMetric):
            return metric.row_losses(summary, average, priced_on=pairing.baseline)[sample.members]
        if isinstance(metric, LossMetric) and metric.is_mean_of_losses and not metric.needs_scores:
            return metric.row_losses(summary)[sample.members]
        if metric.needs_scores:
            return _score_losses(summary, sample, as_stated=isinstance(metric, LossMetric))
        return summary.errors[sample.members].astype(float)

    return np.nan_to_num(losses(pairing.model) - losses(pairing.baseline))


def _score_losses(summary: Summary, sample: Subsample, *, as_stated: bool) -> Floats:
    """Log loss, or NaN without a score. A ranking has no loss on each row, so its scores are recalibrated for one."""
    losses = np.zeros(len(sample))
    outcomes = summary.rows.outcomes()
    for outcome in [outcome for outcome in outcomes if outcome.kind == "class"] or outcomes:
        known = np.ones(len(sample), bool) if outcome.known is None else outcome.known[sample.members]
        part = sample.part(known)
        if can_be_tested(outcome, part):
            expected = outcome.stated[part.members] if as_stated else Expectation.of(outcome, part).mean
            losses[known] += outcome.row_losses(part.members, expected, np.zeros(len(part)))
            losses[~known] = np.nan
    return losses


def _as_slice(pairing: Pairing, metric: Metric, average: str, candidate: Candidate) -> Slice | None:
    """None if the metric itself does not bear the slice out. Where it is undefined, accuracy speaks in its place.

    Scores that are too high or too low for a whole slice harm a ranking only outside it, so log loss may show those.
    """
    rows, inside = pairing.model.rows, contains(candidate.parts, slice(None))
    members = np.flatnonzero(inside)
    both = [
        Summary(side.rows.take(members), side.predicted[members], side.thresholds)
        for side in (pairing.model, pairing.baseline)
    ]
    stand_in = LOG_LOSS if metric.needs_scores else ACCURACY
    for judge in (metric, stand_in) if stand_in.applies(rows) else (metric,):
        model, baseline = (judge.estimate(summary, average).value for summary in both)
        if model is None or baseline is None or model == baseline:
            continue
        if judge.gain(baseline, model) > 0:
            if judge.needs_scores:
                continue
            return None
        broken = ErrorKind("broken", np.ones(len(rows), bool), pairing.broke)
        weak = slice_of(
            rows, candidate.conditions, inside, broken, weakness(rows, broken, inside, candidate.p_adjusted)
        )
        return replace(weak, lag=Lag(judge, model, baseline))
    return None
