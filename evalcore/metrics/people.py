"""The figures by which groups of people are compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import BINARY
from evalcore.stats.estimate import Difference, Estimate
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.binary import Binary
from evalcore.tasks.predictions import Predictions
from evalcore.util.messages import message, message_in


@dataclass(frozen=True, eq=False)
class Measure:
    """`key` names it in JSON. A gap in one that `is_error` can be a finding."""

    metric: Metric
    key: str
    is_error: bool = False
    can_be_bounded: bool = True


def _share(key: str, label: str, top: Any) -> CountMetric:
    return CountMetric(
        key=key,
        label=label,
        meaning="",
        tasks=BINARY,
        top=top,
        bottom=lambda counts: counts.tp + counts.fp + counts.fn + counts.tn,
        is_proportion=True,
        per_class=True,
        is_share=True,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class _MeanProbability(Metric):
    def _estimate(self, summary: Summary[Binary], average: str, code: int | None) -> Estimate:
        rows = summary.rows.scored
        mean = rows.mean(rows.score)
        return Estimate(mean, lambda: self.clipped(sampling(rows).standard_error(rows.score).around(mean)))

    def _difference(self, pairing: Pairing[Binary], average: str, value: float) -> Difference:
        return Difference(value, reason=message("it is no measure of quality"))


_FLAGGED = _share("selection_rate", message("Share flagged"), lambda counts: counts.tp + counts.fp)
_NOT_FLAGGED = _share("not_flagged_rate", message("Share not flagged"), lambda counts: counts.tn + counts.fn)
_OBSERVED = _share("observed_rate", message_in("rate", "Observed"), lambda counts: counts.tp + counts.fn)
_EXPECTED = _MeanProbability(
    key="expected_rate",
    label=message_in("rate", "Expected"),
    meaning="",
    tasks=BINARY,
    is_share=True,
    needs_scores=True,
    needs=lambda rows: rows.are_probabilities,
)
_KEYS = {"fpr": "false_positive_rate", "fnr": "false_negative_rate"}


def measures_for(rows: Predictions, catalogue: Mapping[str, Metric]) -> dict[str, Measure]:
    """By the names that targets give them, in the order of a table's columns."""
    errors = {key: Measure(catalogue[key], _KEYS.get(key, key), is_error=True) for key in rows.error_metrics()}
    if not _FLAGGED.applies(rows):
        return errors
    rates = {"expected": _EXPECTED} if _EXPECTED.applies(rows) else {}
    return {
        "selection": Measure(_FLAGGED, _FLAGGED.key),
        "not_flagged": Measure(_NOT_FLAGGED, _NOT_FLAGGED.key, can_be_bounded=False),
        **errors,
        "precision": Measure(catalogue["precision"], "precision"),
        **{
            name: Measure(one, one.key, can_be_bounded=False) for name, one in (rates | {"observed": _OBSERVED}).items()
        },
    }
