"""Everything that the user has chosen about how to look at the predictions."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from evalcore.data.prices import CostRows
from evalcore.data.split import ALL, PARTS
from evalcore.errors import InputError
from evalcore.options import AVERAGES, BINS, FOOTINGS, PER_UNIT, number_or_column
from evalcore.util.wording import exact, listed, quoted

ANY = ""

# name: (what to call it, the test it must pass, that test in words)
_NUMBERS: dict[str, tuple[str, Callable[[float], bool], str]] = {
    "beta": ("Beta", lambda x: 0 < x <= 1000, "above 0 and at most 1,000"),
    "cost_fp": ("The cost of a false alarm", lambda x: 0 <= x < 1e100, "0 or more"),
    "cost_fn": ("The cost of a miss", lambda x: 0 <= x < 1e100, "0 or more"),
    "cost_over": ("The cost of each unit too high", lambda x: 0 <= x < 1e70, "0 or more"),
    "cost_under": ("The cost of each unit too low", lambda x: 0 <= x < 1e70, "0 or more"),
    "min_recall": ("The lowest recall", lambda x: 0 <= x <= 1, "between 0 and 1"),
    "min_precision": ("The lowest precision", lambda x: 0 <= x <= 1, "between 0 and 1"),
    "max_flagged": ("The most rows to flag", lambda x: 0 <= x < math.inf, "0 or more"),
    "prevalence": ("The expected positive rate", lambda x: 0 < x < 1, "above 0 and below 1"),
}
_CHOICES = {"average": AVERAGES, "footing": FOOTINGS, "bins": BINS, "per_unit": PER_UNIT, "part": (*PARTS, ALL)}
_COSTS = ("cost_fp", "cost_fn", "cost_over", "cost_under")


@dataclass(frozen=True)
class View:
    """One view is a URL, a set of command-line options and a cache key.

    `thresholds` holds (model, class, threshold), where an empty model or class means any. `searched` holds
    (model, class, objective) for those that a search found, and `tuned` says that the others were chosen on these very
    rows. `part` is the part of a split to report on, and `compared` names the models to compare. A cost is a number
    or the name of a column. `by` is a column to group by, and `bins` says how to cut it. `label` is the class, label
    or series that a chart of only one shows. With `least_cost`, each row gets the class of least expected cost.
    `targets` say what is good enough, and `nouns` and `names` what to call the rows
    and the classes.
    """

    model: str | None = None
    positive: str | None = None
    thresholds: tuple[tuple[str, str, float], ...] = ()
    searched: tuple[tuple[str, str, str], ...] = ()
    tuned: bool = False
    part: str | None = None
    per_unit: str | None = None
    compared: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    nouns: str | None = None
    names: tuple[tuple[str, str], ...] = ()
    where: tuple[str, ...] = ()
    average: str = "macro"
    beta: float = 1.0
    cost_fp: float | str | None = None
    cost_fn: float | str | None = None
    cost_over: float | str | None = None
    cost_under: float | str | None = None
    costs: CostRows = ()
    least_cost: bool = False
    min_recall: float | None = None
    min_precision: float | None = None
    max_flagged: float | None = None
    prevalence: float | None = None
    baseline: str | None = None
    verdict_metric: str | None = None
    footing: str = "own"
    by: str | None = None
    bins: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        for name, (label, is_valid, rule) in _NUMBERS.items():
            value = getattr(self, name)
            is_column = isinstance(value, str) and name in _COSTS
            if value is not None and not is_column and (isinstance(value, str) or not is_valid(value)):
                raise InputError(f"{label} must be a number {rule}, not {value}.")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (*choices, getattr(View, name)):
                raise InputError(f"The {name} must be {listed(choices, last='or')}, not {quoted(getattr(self, name))}.")
        if not all(math.isfinite(value) for _, _, value in self.thresholds):
            raise InputError("A threshold must be a finite number.")
        if any(len(row) != len(self.costs) or not all(0 <= x < 1e70 for x in row) for _, row in self.costs):
            raise InputError("The costs need a number of 0 or more for each pair of classes.")

    @property
    def has_costs(self) -> bool:
        return self.cost_fp is not None and self.cost_fn is not None

    @property
    def has_objective(self) -> bool:
        return self.has_costs or any(
            limit is not None for limit in (self.min_recall, self.min_precision, self.max_flagged)
        )

    def bins_of(self, column: str) -> str | None:
        return self.bins if column == self.by else None

    def threshold(self, model: str, label: str) -> float | None:
        chosen = {(whose, which): value for whose, which, value in self.thresholds}
        keys = ((model, label), (model, ANY), (ANY, label), (ANY, ANY))
        return next((chosen[key] for key in keys if key in chosen), None)

    def with_threshold(self, model: str, label: str, value: float, objective: "View | None" = None) -> "View":
        """This view with a threshold set by hand, or found for an objective."""
        kept = (entry for entry in self.thresholds if entry[:2] != (model, label))
        searched = [entry for entry in self.searched if entry[:2] != (model, label)]
        searched += [] if objective is None else [(model, label, urlencode(objective.to_query()))]
        return replace(self, thresholds=tuple(sorted([*kept, (model, label, float(value))])), searched=tuple(searched))

    def searched_for(self, model: str, label: str) -> "View | None":
        """The objective that this threshold was found for."""
        found = [entry[2] for entry in self.searched if entry[:2] == (model, label)]
        return View.from_query(dict(parse_qsl(found[0]))) if found else None

    def with_models(self, names: Mapping[str, str]) -> "View":
        """`names` gives today's name for each that a model has had. What is said of any other model is dropped."""
        names = {**names, ANY: ANY}
        thresholds = tuple((names[model], label, value) for model, label, value in self.thresholds if model in names)
        model, baseline = (names.get(name or ANY) or None for name in (self.model, self.baseline))
        return replace(
            self,
            thresholds=thresholds,
            searched=tuple((names[model], label, goal) for model, label, goal in self.searched if model in names),
            compared=tuple(names[name] for name in self.compared if name in names),
            model=model,
            baseline=baseline,
        )

    def for_any_run(self, model: str) -> "View":
        """What a project keeps of a view of this model: its thresholds, costs, targets, words and filters."""
        thresholds = {label: value for whose, label, value in sorted(self.thresholds) if whose in (ANY, model)}
        dropped = ("searched", "tuned", "compared", "baseline", "footing", "by", "bins", "label")
        defaults: dict[str, Any] = {name: getattr(View, name) for name in dropped}
        return replace(self, thresholds=tuple((ANY, *entry) for entry in sorted(thresholds.items())), **defaults)

    def to_query(self) -> dict[str, str]:
        query = {}
        for field in fields(self):
            if (value := getattr(self, field.name)) != field.default:
                if isinstance(value, tuple | bool):
                    query[field.name] = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
                else:
                    query[field.name] = value if isinstance(value, str) else exact(value)
        return query

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "View":
        chosen: dict[str, Any] = {field.name: query[field.name] for field in fields(cls) if field.name in query}
        try:
            for name in chosen.keys() & _NUMBERS.keys():
                chosen[name] = number_or_column(chosen[name])
            for name in ("tuned", "least_cost"):
                chosen[name] = json.loads(chosen.get(name, "false")) is True
            chosen["costs"] = tuple(
                (str(k), tuple(map(float, row))) for k, row in json.loads(chosen.get("costs", "[]"))
            )
            for name in ("where", "compared", "targets"):
                chosen[name] = tuple(map(str, json.loads(chosen.get(name, "[]"))))
            chosen["names"] = tuple((str(label), str(name)) for label, name in json.loads(chosen.get("names", "[]")))
            searched = json.loads(chosen.get("searched", "[]"))
            chosen["searched"] = tuple((str(model), str(label), str(goal)) for model, label, goal in searched)
            thresholds = json.loads(chosen.get("thresholds", "[]"))
            chosen["thresholds"] = tuple((str(model), str(label), float(value)) for model, label, value in thresholds)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError("The settings in this address are damaged. Check that it was copied whole.") from error
        return cls(**chosen)
