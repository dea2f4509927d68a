"""What share of all the mistakes each cause explains, judging by a random sample of them."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalcore.analysis.errors.mistakes import RowFilter, Selection, select
from evalcore.analysis.errors.reviews import Review, Reviews
from evalcore.analysis.model import Analysis
from evalcore.metrics.loss_metric import LossMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Estimate
from evalcore.stats.intervals import effective_size, share_interval
from evalcore.stats.summary import Summary
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Bools, Ints
from evalcore.util.label_sets import with_rows

FEWEST_SAMPLED = 10
NO_CAUSE = "(no cause given)"


@dataclass(frozen=True)
class CauseEstimate:
    """`cured` is what the `metric` would be if the model were right on every mistake of this cause."""

    cause: str
    sampled: int
    share: Estimate
    metric: Metric
    cured: Estimate


def headline_key(rows: Predictions) -> str | None:
    """The leading metric of which it is known what curing some mistakes would do to it."""
    return next((key for key in rows.leading_metrics() if key in ("accuracy", "f1", "mae")), None)


def cause_estimates(analysis: Analysis, reviews: Reviews) -> list[CauseEstimate]:
    """Only the start of the random order counts, as far as it was reviewed: rows picked by eye would mislead."""
    rows, summary = analysis.rows, analysis.summary
    if (key := headline_key(rows)) is None:
        return []
    metric, wrong = analysis.catalogue[key], select(summary, RowFilter(is_random=True))
    first = wrong.page(0, 2 * len(reviews))
    causes = np.array([reviews.get(place, Review()).cause or NO_CAUSE for place in rows.places(first).tolist()])
    is_given = causes != NO_CAUSE
    ends = np.flatnonzero(is_given & (np.cumsum(is_given) >= 0.8 * np.arange(1, len(first) + 1)))
    if not len(ends) or ends[-1] + 1 < min(FEWEST_SAMPLED, len(wrong)):
        return []
    sample, causes = first[: ends[-1] + 1], causes[: ends[-1] + 1]
    weights = summary.errors[sample] * (1.0 if rows.sample_weight is None else rows.sample_weight[sample])
    unseen = 1 - len(sample) / len(wrong)
    size = effective_size(weights.sum(), float(weights @ weights)) / max(unseen, 1e-12)
    found = []
    for cause, count in Counter(causes.tolist()).most_common():
        share = float(weights[causes == cause].sum() / weights.sum())
        ends_of_share = share_interval(share, size)
        value, *reach = (
            _cured(analysis, metric, wrong, sample, causes == cause, x / (share or 1), share)
            for x in (share, *ends_of_share)
        )
        cured = Estimate(value, partial(tuple, sorted(reach)))  # type: ignore[arg-type]
        found.append(CauseEstimate(cause, count, Estimate(share, partial(share_interval, share, size)), metric, cured))
    return found


def _cured(
    analysis: Analysis, metric: Metric, wrong: Selection, sample: Ints, has_cause: Bools, factor: float, share: float
) -> float:
    """A binary model's misses and false alarms are cured at their own rates, since they move F1 differently."""
    rows, summary = analysis.rows, analysis.summary
    if isinstance(metric, LossMetric):  # a mean loss falls by the share that is cured
        return (metric.estimate(summary).value or 0) * (1 - share * factor)
    predicted, order = summary.predicted, wrong.page(0, len(wrong))
    kinds, _ = rows.strata()
    for kind in np.unique(kinds[order]):
        own, seen = order[kinds[order] == kind], has_cause[kinds[sample] == kind]
        right = own[: round(len(own) * factor * (seen.mean() if len(seen) else share))]
        predicted = with_rows(predicted, right, rows.truth[right])
    return metric.estimate(Summary(rows, predicted), analysis.view.average).value or 0
