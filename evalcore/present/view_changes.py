"""What differs between two views that a project could have, in plain words."""

from collections.abc import Callable
from typing import Any

from evalcore.data.prices import CostRows
from evalcore.data.split import PART_NAMES
from evalcore.data.view import View
from evalcore.metrics.catalogue import CATALOGUE
from evalcore.util.wording import exact, joined, quoted

_UNITS = {"mean": "by the mean", "max": "by the highest", "vote": "by a vote"}
_METRICS = {metric.key: metric.label for metric in CATALOGUE}


def _cost(cost: float | str) -> str:
    return f"the column {quoted(cost)}" if isinstance(cost, str) else exact(cost)


def _share(share: float) -> str:
    return f"{100 * share:.10g}%"


def _each(texts: tuple[str, ...]) -> str:
    return joined([f"“{text}”" for text in texts])  # never cut short, since the change may lie at the end


def _thresholds(entries: tuple[tuple[str, str, float], ...]) -> str:
    return joined([f"{exact(value)} for {quoted(label)}" if label else exact(value) for _, label, value in entries])


def _matrix(costs: CostRows) -> str:
    return joined([f"{quoted(label)} ({', '.join(map(exact, row))})" for label, row in costs])


def _names(names: tuple[tuple[str, str], ...]) -> str:
    return joined([f"{quoted(name)} for {quoted(label)}" for label, name in names])


# field: (what to call it, a value in words, the words for its default)
_SETTINGS: dict[str, tuple[str, Callable[[Any], str], str]] = {
    "where": ("Filter", _each, "none"),
    "part": ("Part of the split", lambda part: f"{PART_NAMES.get(part, part)} rows", "the usual one"),
    "per_unit": ("One decision for each unit", _UNITS.__getitem__, "no"),
    "model": ("Model", quoted, "each run's first"),
    "positive": ("Class set against the rest", quoted, "none"),
    "thresholds": ("Threshold", _thresholds, "the default"),
    "verdict_metric": ("Metric that runs are judged by", lambda key: _METRICS.get(key, key), "the usual one"),
    "average": ("Average over classes", str, "macro"),
    "beta": ("Beta", exact, "1"),
    "cost_fp": ("Cost of a false alarm", _cost, "none"),
    "cost_fn": ("Cost of a miss", _cost, "none"),
    "cost_over": ("Cost of each unit too high", _cost, "none"),
    "cost_under": ("Cost of each unit too low", _cost, "none"),
    "costs": ("Costs for each true class", _matrix, "none"),
    "least_cost": ("Answer on each row", lambda _: "the class of least cost", "the model's own"),
    "min_recall": ("Lowest recall", _share, "none"),
    "min_precision": ("Lowest precision", _share, "none"),
    "max_flagged": ("Most rows to flag", exact, "no limit"),
    "prevalence": ("Expected positive rate", _share, "the file's own"),
    "targets": ("Targets", _each, "none"),
    "nouns": ("Word for the rows", quoted, "the usual one"),
    "names": ("Names of the classes", _names, "the file's own"),
}


def view_changes(old: View, new: View) -> list[str]:
    """A sentence for each setting, such as “Threshold: from 0.5 to 0.3.”"""
    return [
        f"{label}: from {_in_words(old, name)} to {_in_words(new, name)}."
        for name, (label, _, _) in _SETTINGS.items()
        if getattr(old, name) != getattr(new, name)
    ]


def _in_words(view: View, name: str) -> str:
    _, words, default = _SETTINGS[name]
    value = getattr(view, name)
    return default if value == getattr(View, name) else words(value)
