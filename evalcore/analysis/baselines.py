"""The best that an answer which ignores the row can score."""

from dataclasses import dataclass

from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.data.prices import Prices
from evalcore.metrics.metric import Metric
from evalcore.tasks.predictions import Predictions
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import capitalized

_ROUNDING = 1e-12  # what rounding leaves of a value that is exactly zero


@dataclass(frozen=True)
class Baseline:
    """`action` words the guess, as in “flagging everything”. `value` is None where the metric is undefined for it."""

    action: str
    value: float | None

    @property
    def title(self) -> str:
        return capitalized(self.action)


@cached
def best_baseline(rows: Predictions, metric: Metric, average: str, prices: Prices | None) -> Baseline | None:
    guesses = rows.blind_guesses(metric.key, prices)
    if metric.needs_scores:  # the guesses differ only in their answers
        guesses = [(message("always giving the base rate"), guess) for _, guess in guesses[:1]]
    baselines = [Baseline(action, _value(guess, metric, average)) for action, guess in guesses]
    defined = (baseline for baseline in baselines if baseline.value is not None)
    return max(defined, key=lambda baseline: metric.gain(0, baseline.value or 0), default=next(iter(baselines), None))


def _value(guess: Predictions, metric: Metric, average: str) -> float | None:
    summary = DecisionRule().apply(guess)
    value = metric.estimate(summary, average).value
    scale = guess.mean(summary.errors) if metric.better == "zero" else 1
    return value if value is None or abs(value) > _ROUNDING * (scale or 1) else 0.0
