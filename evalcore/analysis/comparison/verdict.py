"""Whether one model beats another, in a sentence."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import SIGNIFICANCE, Difference
from evalcore.util.wording import mid_sentence

Outcome = Literal["better", "worse", "trade-off", "unclear", "untested"]

# Each of these can be won by flagging everything, or nothing, at the other's expense.
_COUNTERPARTS = {
    "recall": "precision",
    "fnr": "precision",
    "npv": "precision",
    "precision": "recall",
    "specificity": "recall",
    "fpr": "recall",
}
# One answer for every row can win F1 or accuracy too, but not these. The first that the task has is used.
_REFEREES = ("kappa", "hamming_loss")


@dataclass(frozen=True)
class Contest:
    """`gain` is above zero where the model is ahead of the baseline. `average` is set for a metric over classes."""

    metric: Metric
    difference: Difference
    gain: float
    average: str = ""

    @property
    def sign(self) -> int:
        """1 or −1 for a clear win or loss, else 0."""
        if not self.difference.is_significant or not self.gain:
            return 0
        return 1 if self.gain > 0 else -1

    def __str__(self) -> str:
        metric, difference = self.metric, self.difference
        label = f"{self.average} {mid_sentence(metric.label)}".lstrip()
        if difference.value is None:
            return f"{label} is undefined ({difference.reason})"
        if difference.low is None or difference.high is None:
            return f"{label} {metric.change_text(difference.value)}"
        low, high = (metric.change_text(end, unit=False) for end in (difference.low, difference.high))
        return f"{label} {metric.change_text(difference.value)} ({low} to {high})"


@dataclass(frozen=True)
class Verdict:
    model: str
    outcome: Outcome
    sentence: str


def judge(
    model: str, baseline: str, size: str, key: str, contest: Callable[[str], Contest], keys: Collection[str]
) -> Verdict:
    """`contest` gives the result on any of the metrics in `keys`. `size` words the number of rows."""
    main = contest(key)
    counterpart = contest(_COUNTERPARTS[key]) if key in _COUNTERPARTS else None
    evidence = f"{main}, with {counterpart}" if counterpart else str(main)
    if main.difference.p is None:
        why = "" if main.difference.value is None else f", but {main.difference.reason}"
        return Verdict(model, "untested", f"No verdict on {model} against {baseline}: {evidence}{why}.")
    if not main.sign:
        sentence = f"No clear difference between {model} and {baseline} on these {size}: {evidence}."
        if main.difference.p < SIGNIFICANCE and not main.difference.is_significant:
            sentence += " With this many models, chance could give that."
        return Verdict(model, "unclear", sentence)
    costs_its_counterpart = counterpart is not None and (
        counterpart.difference.value is None or counterpart.gain * main.sign < 0
    )
    if costs_its_counterpart and contest("f1").sign != main.sign:
        return _trade_off(model, baseline, evidence)
    referee_key = next((name for name in _REFEREES if name in keys), None)
    if referee_key is not None and isinstance(main.metric, CountMetric):
        referee = contest(referee_key)
        if referee.sign == -main.sign:
            return _trade_off(model, baseline, f"{evidence}, but {referee}")
    outcome: Outcome = "better" if main.sign > 0 else "worse"
    return Verdict(model, outcome, f"{model} is {outcome} than {baseline}: {evidence}.")


def _trade_off(model: str, baseline: str, evidence: str) -> Verdict:
    sentence = f"{model} trades one kind of error for the other against {baseline}: {evidence}."
    return Verdict(model, "trade-off", sentence)
