"""The metrics of tagged words, which count whole entities as conlleval does."""

from dataclasses import dataclass
from functools import lru_cache

from evalcore.metrics.loss_metric import ShareMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Interval
from evalcore.stats.intervals import effective_size, share_interval, student
from evalcore.stats.sampling import sampling
from evalcore.tasks.predictions import Predictions
from evalcore.tasks.tagging import Tagging
from evalcore.util.arrays import Z95, Floats
from evalcore.util.messages import message


@dataclass(frozen=True, kw_only=True, eq=False)
class EntityMetric(ShareMetric):
    """1 − wrong entities / all entities, where both are counted on each entity's first word."""

    def _ends(self, rows: Predictions, raw_value: float) -> Interval:
        """Wilson's interval, at the size that gives the variance between sentences (Korn and Graubard, 1998)."""
        assert self.relative_to is not None
        entities = self.relative_to(rows)
        weights, squares = rows.sample_weight, rows.squared_weight
        size = float(entities.sum())
        if weights is not None and squares is not None:
            size = effective_size(float(entities @ weights), float(entities @ squares))
        if error := sampling(rows).standard_error(self._linearised(rows)).error:
            size = min(size, raw_value * (1 - raw_value) / error**2)
        return share_interval(raw_value, size * (Z95 / student(sampling(rows).degrees)) ** 2)


@lru_cache(maxsize=1024)
def entity_metrics(code: int | None = None) -> tuple[EntityMetric, EntityMetric, EntityMetric]:
    """Precision, recall and F1, for one type of entity or for all."""

    def true(rows: Tagging) -> Floats:
        return rows.is_true(code).astype(float)

    def predicted(rows: Tagging) -> Floats:
        return rows.is_predicted(code).astype(float)

    def mean_of_both(rows: Tagging) -> Floats:
        return (true(rows) + predicted(rows)) / 2

    return (
        EntityMetric(
            key="entity_precision",
            label=message("Entity precision"),
            meaning=message("Of the entities that the model marks, the share with the right words and the right type."),
            tasks=(Tagging,),
            loss=lambda rows: predicted(rows) - rows.is_found(code),
            relative_to=predicted,
            undefined=message("the model marks no entity"),
        ),
        EntityMetric(
            key="entity_recall",
            label=message("Entity recall"),
            meaning=message(
                "Of the true entities, the share that the model finds, with the right words and the right type."
            ),
            tasks=(Tagging,),
            loss=lambda rows: true(rows) - rows.is_found(code),
            relative_to=true,
            undefined=message("there is no true entity"),
        ),
        EntityMetric(
            key="entity_f1",
            label=message("Entity F1"),
            meaning=message("Entity precision and recall in one number."),
            reading=message("It is high only when both are."),
            tasks=(Tagging,),
            loss=lambda rows: mean_of_both(rows) - rows.is_found(code),
            relative_to=mean_of_both,
            undefined=message("there is no true or predicted entity"),
        ),
    )


METRICS: tuple[Metric, ...] = entity_metrics()
