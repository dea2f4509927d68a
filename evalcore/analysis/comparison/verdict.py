"""Whether one model beats another, in a sentence."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import Difference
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
        return (1 if self.gain > 0 else -1) if self.difference.is_significant and self.gain else 0

    def __str__(self) -> str:
        metric, found = self.metric, self.difference
        label = f"{self.average} {mid_sentence(metric.label)}".lstrip()
        if found.value is None:
            return f"{label} is undefined ({found.reason})"
        if found.low is None or found.high is None:
            return f"{label} {metric.change_text(found.value)}"
        low, high = (metric.change_text(end, unit=False) for end in (found.low, found.high))
        return f"{label} {metric.change_text(found.value)} ({low} to {high})"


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
    other = contest(_COUNTERPARTS[key]) if key in _COUNTERPARTS else None
    evidence = f"{main}, with {other}" if other else str(main)
    if main.difference.p is None:
        why = "" if main.difference.value is None else f", but {main.difference.reason}"
        return Verdict(model, "untested", f"No verdict on {model} against {baseline}: {evidence}{why}.")
    if not main.sign:
        said = f"No clear difference between {model} and {baseline} on these {size}: {evidence}."
        if main.difference.p < 0.05 and not main.difference.is_significant:
            said += " With this many models, chance could give that."
        return Verdict(model, "unclear", said)
    gives_way = other is not None and (other.difference.value is None or other.gain * main.sign < 0)
    if gives_way and contest("f1").sign != main.sign:
        return _trade_off(model, baseline, evidence)
    referee = next((contest(name) for name in _REFEREES if name in keys and isinstance(main.metric, CountMetric)), None)
    if referee is not None and referee.sign == -main.sign:
        return _trade_off(model, baseline, f"{evidence}, but {referee}")
    outcome: Outcome = "better" if main.sign > 0 else "worse"
    return Verdict(model, outcome, f"{model} is {outcome} than {baseline}: {evidence}.")


def _trade_off(model: str, baseline: str, evidence: str) -> Verdict:
    said = f"{model} trades one kind of error for the other against {baseline}: {evidence}."
    return Verdict(model, "trade-off", said)
