"""Every metric, defined once. Cards, tables, intervals, groups, comparison, the CLI and the report all read this."""

from functools import lru_cache

from evalcore.data.prices import Prices
from evalcore.data.words import Words
from evalcore.errors import InputError
from evalcore.metrics import tasks
from evalcore.metrics.loss_metric import CostMetric
from evalcore.metrics.metric import Metric
from evalcore.metrics.tasks.classification import f_score
from evalcore.tasks.predictions import COST_PER_ROW, Predictions
from evalcore.util.arrays import Floats
from evalcore.util.cache import cached_recently
from evalcore.util.discovery import modules_of
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted


def _depth(metrics: tuple[Metric, ...]) -> int:
    """How deep their most general task lies in the class hierarchy. It puts a task's inherited metrics first."""
    return min(len(task.__mro__) for metric in metrics for task in metric.tasks)


CATALOGUE: tuple[Metric, ...] = tuple(
    metric
    for metrics in sorted((module.METRICS for module in modules_of(tasks.__name__)), key=_depth)
    for metric in metrics
)


@cached_recently
def _costs(rows: Predictions, prices: Prices) -> Floats:
    return rows.row_costs(rows.decide({}), prices)


@lru_cache(maxsize=64)
def cost_per_row(prices: Prices, currency: str = "") -> CostMetric:
    return CostMetric(
        key=COST_PER_ROW,
        label=message("Cost per row"),
        meaning=message("What the mistakes cost, spread over all the rows."),
        tasks=(Predictions,),
        loss=lambda rows: _costs(rows, prices),
        better="lower",
        words=Words(currency=currency),
    )


def metrics_for(rows: Predictions, beta: float = 1, prices: Prices | None = None) -> dict[str, Metric]:
    metrics = [*CATALOGUE, f_score(beta)]
    if prices is not None:
        metrics.append(cost_per_row(prices, rows.words.currency))
    return {metric.key: metric.for_rows(rows) for metric in metrics if metric.applies(rows)}


def find_metric(key: str, available: dict[str, Metric]) -> Metric:
    if key not in available:
        raise InputError(
            message(
                "These predictions have no metric {name}. They have {metrics}.",
                name=quoted(key),
                metrics=listed(available, 30),
            )
        )
    return available[key]
