"""What share of all the mistakes each cause explains, judging by a random sample of them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.errors.mistakes import RowFilter, Selection, select
from evalcore.analysis.errors.reviews import CAUSES, Review, Reviews
from evalcore.analysis.model import Analysis
from evalcore.metrics.loss_metric import LossMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.stats.intervals import effective_size, share_interval
from evalcore.stats.summary import Summary
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Ints
from evalcore.util.label_sets import with_rows
from evalcore.util.messages import message

FEWEST_SAMPLED = 10  # mistakes; fewer say next to nothing about a share
_LEAST_REVIEWED = 0.8  # of the sample must have a cause, so that skipping hard cases cannot skew it much
_NONE_UNSEEN = 1e-12  # keeps the size finite when every mistake was reviewed
NO_CAUSE = message("(no cause given)")


@dataclass(frozen=True)
class CauseEstimate:
    """`cured` is what the `metric` would be if the model were right on every mistake of this cause."""

    cause: str
    sampled: int
    share: Estimate
    metric: Metric
    cured: Estimate


def headline_key(rows: Predictions) -> str | None:
    """The first leading metric for which the effect of curing some mistakes can be worked out."""
    return next((key for key in rows.leading_metrics() if key in ("accuracy", "f1", "entity_f1", "mae")), None)


def cause_estimates(analysis: Analysis, reviews: Reviews) -> list[CauseEstimate]:
    """Each cause's share of the mistakes, the commonest first.

    A share has Wilson's interval. Its size is Kish's effective size over 1 − sampled / all mistakes, which is the
    finite population correction.
    """
    rows, summary = analysis.rows, analysis.summary
    if (key := headline_key(rows)) is None:
        return []
    metric, wrong = analysis.catalogue[key], select(summary, RowFilter(is_random=True))
    sample, causes = _reviewed_sample(rows, wrong, reviews)
    if not len(sample) or len(sample) < min(FEWEST_SAMPLED, len(wrong)):
        return []
    weights = summary.errors[sample] * (1.0 if rows.sample_weight is None else rows.sample_weight[sample])
    unseen = 1 - len(sample) / len(wrong)
    size = effective_size(weights.sum(), float(weights @ weights)) / max(unseen, _NONE_UNSEEN)

    def estimate(cause: str, count: int) -> CauseEstimate:
        has_cause = causes == cause
        share = float(weights[has_cause].sum() / weights.sum())
        share_ends = share_interval(share, size)

        def cured_at(true_share: float) -> float:
            return _cured(analysis, metric, wrong, sample, has_cause, true_share / (share or 1), share)

        low, high = sorted(map(cured_at, share_ends))
        cured = Estimate(cured_at(share), lambda: (low, high))
        return CauseEstimate(cause, count, Estimate(share, lambda: share_ends), metric, cured)

    messages = {cause: cause for cause in (NO_CAUSE, *CAUSES)}  # an array keeps only their English
    return [estimate(messages.get(cause, cause), count) for cause, count in Counter(causes.tolist()).most_common()]


def _reviewed_sample(rows: Predictions, wrong: Selection, reviews: Reviews) -> tuple[Ints, Array]:
    """The longest start of the random order that was mostly reviewed, and each of its rows' causes.

    Other reviews do not count, since rows picked by eye would mislead.
    """
    first = wrong.page(0, 2 * len(reviews))  # no longer start can be mostly reviewed
    causes = np.array([reviews.get(place, Review()).cause or NO_CAUSE for place in rows.places(first).tolist()])
    has_cause = causes != NO_CAUSE
    is_mostly_reviewed = np.cumsum(has_cause) >= _LEAST_REVIEWED * np.arange(1, len(first) + 1)
    ends = np.flatnonzero(has_cause & is_mostly_reviewed)
    length = ends[-1] + 1 if len(ends) else 0
    return first[:length], causes[:length]


def _cured(
    analysis: Analysis, metric: Metric, wrong: Selection, sample: Ints, has_cause: Bools, factor: float, share: float
) -> float:
    """The metric if `factor` times the cause's observed `share` of the mistakes were right.

    A binary model's misses and false alarms are cured at their own rates, since they move F1 differently.
    """
    rows, summary = analysis.rows, analysis.summary
    if isinstance(metric, LossMetric):  # a mean loss falls by the share that is cured
        perfect = metric.finish(0)
        return perfect + ((metric.estimate(summary).value or 0) - perfect) * (1 - share * factor)
    predicted, order = summary.predicted, wrong.page(0, len(wrong))
    kinds, _ = rows.strata()
    for kind in np.unique(kinds[order]):
        mistakes, sampled = order[kinds[order] == kind], has_cause[kinds[sample] == kind]
        share_of_kind = sampled.mean() if len(sampled) else share
        right = mistakes[: round(len(mistakes) * factor * share_of_kind)]
        predicted = with_rows(predicted, right, rows.truth[right])
    return metric.estimate(Summary(rows, predicted), analysis.view.average).value or 0
