"""Whether one model beats another, in a sentence."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from evalcore.metrics.count_metric import CountMetric
from evalcore.metrics.metric import Metric
from evalcore.stats.estimate import SIGNIFICANCE, Difference
from evalcore.util.messages import message
from evalcore.util.wording import mid_sentence, sentences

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

    @property
    def _label(self) -> str:
        name = mid_sentence(self.metric.label)
        averaged = {
            "macro": message("macro {metric}", metric=name),
            "weighted": message("weighted {metric}", metric=name),
            "micro": message("micro {metric}", metric=name),
        }
        return averaged.get(self.average, name)

    @property
    def text(self) -> str:
        """Such as “recall +2.10 points (+0.500 to +3.70)”."""
        metric, difference = self.metric, self.difference
        if difference.value is None:
            return message("{metric} is undefined ({reason})", metric=self._label, reason=difference.reason)
        change = metric.change_text(difference.value)
        if difference.low is None or difference.high is None:
            return message("{metric} {change}", metric=self._label, change=change)
        low, high = (metric.change_text(end, unit=False) for end in (difference.low, difference.high))
        return message("{metric} {change} ({low} to {high})", metric=self._label, change=change, low=low, high=high)

    def __str__(self) -> str:
        return self.text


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
    evidence = main.text
    if counterpart:
        evidence = message("{result}, with {counterpart}", result=evidence, counterpart=counterpart.text)
    values = {"model": model, "baseline": baseline, "evidence": evidence}
    if main.difference.p is None:
        if main.difference.value is None:
            sentence = message("No verdict on {model} against {baseline}: {evidence}.", **values)
        else:
            sentence = message(
                "No verdict on {model} against {baseline}: {evidence}, but {reason}.",
                reason=main.difference.reason,
                **values,
            )
        return Verdict(model, "untested", sentence)
    if not main.sign:
        sentence = message(
            "No clear difference between {model} and {baseline} on these {rows}: {evidence}.", rows=size, **values
        )
        if main.difference.p < SIGNIFICANCE and not main.difference.is_significant:
            sentence = sentences(sentence, message("With this many models, chance could give that."))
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
            evidence = message("{result}, but {other_result}", result=evidence, other_result=referee.text)
            return _trade_off(model, baseline, evidence)
    if main.sign > 0:
        return Verdict(model, "better", message("{model} is better than {baseline}: {evidence}.", **values))
    return Verdict(model, "worse", message("{model} is worse than {baseline}: {evidence}.", **values))


def _trade_off(model: str, baseline: str, evidence: str) -> Verdict:
    sentence = message(
        "{model} trades one kind of error for the other against {baseline}: {evidence}.",
        model=model,
        baseline=baseline,
        evidence=evidence,
    )
    return Verdict(model, "trade-off", sentence)
