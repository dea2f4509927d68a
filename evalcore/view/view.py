"""Everything that the user has chosen about how to look at the predictions."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from evalcore.errors import InputError
from evalcore.util.messages import message, message_in
from evalcore.view.choices import ALL, AVERAGES, BINS, FOOTINGS, PART_NAMES, PARTS, PER_UNIT, SECTIONS
from evalcore.view.kinds import (
    ANY,
    LARGEST_UNIT_COST,
    Choice,
    Choices,
    ClassNames,
    Cost,
    CostMatrix,
    CostRows,
    Count,
    Cuts,
    Number,
    Prose,
    RuleText,
    Searches,
    Share,
    Switch,
    Text,
    Texts,
    Thresholds,
)
from evalcore.view.needs import EVERY_TASK, Need
from evalcore.view.objective import Objective
from evalcore.view.setting import Flag, Setting, Who

LARGEST_COST = 1e100  # of a false alarm or a miss. Its square must stay finite when it is summed over the rows
_ROWS_OF_PART = {part: message("{part} rows", part=name) for part, name in PART_NAMES.items()} | {
    ALL: message("all rows")
}
_AVERAGE_NAMES = {
    "macro": message_in("average", "macro"),
    "weighted": message_in("average", "weighted"),
    "micro": message_in("average", "micro"),
}


@dataclass(frozen=True)
class View:
    """One view is an address, a set of command-line options and a cache key.

    The JSON shows the effect of these settings and not their values, so none of them `is_in_json`.
    """

    model: str | None = Setting(
        Text(),
        message("Model"),
        needs=EVERY_TASK,
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=message_in("setting", "each run's first"),
    ).field(default=None)
    positive: str | None = Setting(
        Text(),
        message("Class set against the rest"),
        needs=(Need.CLASSES,),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    where: tuple[str, ...] = Setting(
        Texts(),
        message_in("setting", "Filter"),
        needs=EVERY_TASK,
        flag=Flag("view", "COND", "keeps matching rows: region=north, age>=40; can be repeated"),
        changed_by=Who.READERS_WITH_ROWS,
        is_in_json=False,
    ).field(default=())
    part: str | None = Setting(
        Choice((*PARTS, ALL), _ROWS_OF_PART),
        message("Part of the split"),
        needs=EVERY_TASK,
        is_in_json=False,
        unset=message_in("setting", "the usual one"),
    ).field(default=None)
    per_unit: str | None = Setting(
        Choice(
            PER_UNIT,
            {
                "mean": message_in("setting", "by the mean"),
                "max": message_in("setting", "by the highest"),
                "vote": message_in("setting", "by a vote"),
            },
        ),
        message("One decision for each unit"),
        needs=(Need.UNITS,),
        flag=Flag("set-up", None, "score one decision for each unit"),
        changed_by=Who.READERS_WITH_ROWS,
        is_in_json=False,
        unset=message_in("setting", "no"),
    ).field(default=None)
    # Which classes can have a threshold depends on the model, so `check_options` tests each one.
    thresholds: tuple[tuple[str, str, float], ...] = Setting(
        Thresholds(),
        message("Threshold"),
        needs=EVERY_TASK,
        flag=Flag("view", "X", "a score ≥ X is positive; also LABEL=X, MODEL=X", "threshold"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=message_in("setting", "the default"),
    ).field(default=())
    searched: tuple[tuple[str, str, str], ...] = Setting(
        Searches(),
        message("Thresholds that a search found"),
        needs=(Need.SCORES,),
        changed_by=Who.READERS_WITH_ROWS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=())
    average: str = Setting(
        Choice(AVERAGES, _AVERAGE_NAMES),
        message("Average over classes"),
        needs=(Need.AVERAGE,),
        flag=Flag("view", None, "how classes are averaged (default macro)"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=_AVERAGE_NAMES["macro"],
    ).field(default="macro")
    beta: float = Setting(
        Number(
            message_in("setting", "Beta"),
            message_in("allowed numbers", "above 0 and at most 1,000"),
            lambda beta: 0 < beta <= 1000,
        ),
        message_in("setting", "Beta"),
        needs=(Need.CLASSES,),
        flag=Flag("view", "B", "also report F-beta, in which recall matters B times as much"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset="1",
    ).field(default=1.0)
    cost_fp: float | str | None = Setting(
        Cost(message("The cost of a false alarm"), below=LARGEST_COST),
        message("Cost of a false alarm"),
        needs=(Need.POSITIVE_CLASS, Need.BOTH_FLAG_COSTS),
        flag=Flag("costs", "X", "the cost of a false alarm: a number or a column"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    cost_fn: float | str | None = Setting(
        Cost(message("The cost of a miss"), below=LARGEST_COST),
        message("Cost of a miss"),
        needs=(Need.POSITIVE_CLASS, Need.BOTH_FLAG_COSTS),
        flag=Flag("costs", "Y", "the cost of a miss: a number or a column"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    costs: CostRows = Setting(
        CostMatrix(),
        message("Costs for each true class"),
        needs=(Need.COST_MATRIX,),
        flag=Flag("costs", "FILE", "a cost for each pair of classes, with the truth on the rows"),
        is_in_json=False,
    ).field(default=())
    least_cost: bool = Setting(
        Switch(message("the class of least cost")),
        message("Answer on each row"),
        needs=(Need.EXPECTED_COSTS,),
        flag=Flag("costs", None, "give each row the class of least expected cost"),
        is_in_json=False,
        unset=message_in("setting", "the model's own"),
    ).field(default=False)
    cost_over: float | str | None = Setting(
        Cost(message("The cost of each unit too high"), below=LARGEST_UNIT_COST),
        message("Cost of each unit too high"),
        needs=(Need.SIZED_ERRORS, Need.BOTH_UNIT_COSTS),
        flag=Flag("costs", "X", "the cost of each unit too high: a number or a column"),
        is_in_json=False,
    ).field(default=None)
    cost_under: float | str | None = Setting(
        Cost(message("The cost of each unit too low"), below=LARGEST_UNIT_COST),
        message("Cost of each unit too low"),
        needs=(Need.SIZED_ERRORS, Need.BOTH_UNIT_COSTS),
        flag=Flag("costs", "Y", "the cost of each unit too low: a number or a column"),
        is_in_json=False,
    ).field(default=None)
    min_recall: float | None = Setting(
        Share(message("The lowest recall")),
        message("Lowest recall"),
        needs=(Need.POSITIVE_CLASS, Need.SCORES),
        flag=Flag("limits", "R", "the lowest recall to accept"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    min_precision: float | None = Setting(
        Share(message("The lowest precision")),
        message("Lowest precision"),
        needs=(Need.POSITIVE_CLASS, Need.SCORES),
        flag=Flag("limits", "P", "the lowest precision to accept"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    confidence: float | None = Setting(
        Share(
            message("The confidence"),
            message_in("allowed numbers", "from 0.5 to 0.999"),
            lambda share: 0.5 <= share <= 0.999,
        ),
        message("Confidence that the minimum holds"),
        needs=(Need.POSITIVE_CLASS, Need.SCORES, Need.MINIMUM),
        flag=Flag("limits", "P", "how likely the lowest recall or precision must be to hold on new rows"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
    ).field(default=None)
    max_flagged: float | None = Setting(
        Count(message("The most rows to flag")),
        message("Most rows to flag"),
        needs=(Need.POSITIVE_CLASS, Need.SCORES),
        flag=Flag("limits", "N", "the most rows to flag"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=message_in("setting", "no limit"),
    ).field(default=None)
    prevalence: float | None = Setting(
        Share(
            message("The expected positive rate"),
            message_in("allowed numbers", "above 0 and below 1"),
            lambda rate: 0 < rate < 1,
        ),
        message("Expected positive rate"),
        needs=(Need.POSITIVE_CLASS, Need.SCORES_OR_COSTS),
        flag=Flag("costs", "P", "the positive rate expected in production"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=message_in("setting", "the file's own"),
    ).field(default=None)
    rule: str | None = Setting(
        RuleText(),
        message("Decision rule"),
        needs=EVERY_TASK,
        flag=Flag("view", "RULE.json", "score the model under this rule, from evalcore rule"),
        is_in_json=False,
    ).field(default=None)
    correct_slices: bool = Setting(
        Switch(),
        message("A rule corrects the blind spots"),
        needs=EVERY_TASK,
        flag=Flag("ruling", None, "add a correction for each blind spot"),
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=False)
    baseline: str | None = Setting(
        Text(),
        message_in("setting", "Baseline"),
        needs=(Need.SEVERAL_MODELS,),
        flag=Flag("comparing", "MODEL", "the model to beat (default the first)"),
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)
    compared: tuple[str, ...] = Setting(
        Texts(),
        message("Models to compare"),
        needs=(Need.SEVERAL_MODELS,),
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=())
    verdict_metric: str | None = Setting(
        Text(),
        message("Metric that runs are judged by"),
        needs=(Need.SEVERAL_MODELS,),
        flag=Flag("comparing", "KEY", "the metric that the verdict rests on"),
        changed_by=Who.ALL_READERS,
        is_in_json=False,
        unset=message_in("setting", "the usual one"),
    ).field(default=None)
    footing: str | None = Setting(
        Choice(FOOTINGS),
        message("Thresholds to compare at"),
        needs=(Need.SEVERAL_MODELS,),
        flag=Flag("comparing", None, "each model's own threshold, or the same recall, flags or least cost"),
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)
    tuned: bool = Setting(
        Switch(),
        message("Thresholds were chosen on these rows"),
        needs=(Need.SEVERAL_MODELS, Need.GIVEN_THRESHOLD),
        flag=Flag("comparing", None, "the thresholds given were chosen on these rows, so are not to be tested"),
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=False)
    targets: tuple[str, ...] = Setting(
        Texts(),
        message("Targets"),
        needs=EVERY_TASK,
        flag=Flag(
            "wording",
            "COND",
            "what is good enough, as in recall>=0.8 or 'recall>=0.8 by region'; can be repeated",
            "target",
        ),
        is_in_json=False,
    ).field(default=())
    nouns: str | None = Setting(
        Text(),
        message("Word for the rows"),
        needs=EVERY_TASK,
        flag=Flag("wording", "WORD", "what to call the rows, such as payments", "noun"),
        is_in_json=False,
        unset=message_in("setting", "the usual one"),
    ).field(default=None)
    names: tuple[tuple[str, str], ...] = Setting(
        ClassNames(),
        message("Names of the classes"),
        needs=EVERY_TASK,
        flag=Flag("wording", "CLASS=WORDS", "what to call a class; can be repeated", "name"),
        is_in_json=False,
        unset=message_in("setting", "the file's own"),
    ).field(default=())
    labels: tuple[tuple[str, str], ...] = Setting(
        ClassNames(),
        message("Names of the columns"),
        needs=EVERY_TASK,
        flag=Flag("wording", "COL=WORDS", "what to call a column; can be repeated", "label"),
        is_in_json=False,
    ).field(default=())
    currency: str | None = Setting(
        Text(),
        message("Currency"),
        needs=EVERY_TASK,
        flag=Flag("wording", "SIGN", "the currency of the costs, such as $ or EUR"),
        is_in_json=False,
    ).field(default=None)
    protected: tuple[str, ...] = Setting(
        Texts(),
        message("Columns that describe people"),
        needs=EVERY_TASK,
        flag=Flag("people", "COL|none", "a column such as sex or age; can be repeated"),
        unset=message_in("setting", "those that are recognised"),
        is_in_json=False,
    ).field(default=())
    reference: tuple[tuple[str, str], ...] = Setting(
        ClassNames(),
        message("Reference groups"),
        needs=EVERY_TASK,
        flag=Flag("people", "COL=GROUP", "the group to hold the others against; can be repeated"),
        unset=message_in("setting", "the largest"),
        is_in_json=False,
    ).field(default=())
    favourable: str | None = Setting(
        Text(),
        message("Favourable outcome"),
        needs=(Need.POSITIVE_CLASS,),
        flag=Flag("people", "CLASS", "the answer that a person would want to get"),
        is_in_json=False,
    ).field(default=None)
    purpose: str | None = Setting(
        Prose(message_in("sign-off", "The purpose")),
        message_in("setting", "Purpose"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "TEXT", "what the model is for"),
        is_in_json=False,
    ).field(default=None)
    limits: str | None = Setting(
        Prose(message_in("sign-off", "The limits")),
        message_in("setting", "Limits"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "TEXT", "where the model should not be trusted"),
        is_in_json=False,
    ).field(default=None)
    model_version: str | None = Setting(
        Prose(message_in("sign-off", "The model version")),
        message("Version of the model"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "TEXT", "the model's version"),
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)
    signers: tuple[str, ...] = Setting(
        Texts(),
        message("Lines for signatures"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "ROLE", "adds a line for a signature; can be repeated", "signer"),
        is_in_json=False,
    ).field(default=())
    hidden: tuple[str, ...] = Setting(
        Choices(tuple(SECTIONS)),
        message("Sections left out"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "SECTION", "leaves a section out; can be repeated", "hide"),
        is_in_json=False,
    ).field(default=())
    tables: tuple[str, ...] = Setting(
        Texts(),
        message("Tables of groups"),
        needs=EVERY_TASK,
        flag=Flag("sign-off", "COL", "adds a table of a column's groups; can be repeated", "table"),
        is_in_json=False,
    ).field(default=())
    ignored: tuple[str, ...] = Setting(
        Texts(),
        message("Columns set aside"),
        needs=EVERY_TASK,
        flag=Flag("slicing", "COL", "leaves a column out of the search for slices; can be repeated", "ignore"),
        is_in_json=False,
    ).field(default=())
    included: tuple[str, ...] = Setting(
        Texts(),
        message("Columns brought back"),
        needs=EVERY_TASK,
        flag=Flag("slicing", "COL", "searches a column that looks like a leak or an id; can be repeated", "include"),
        is_in_json=False,
    ).field(default=())
    slices: tuple[str, ...] = Setting(
        Texts(),
        message("Your own slices"),
        needs=EVERY_TASK,
        flag=Flag("slicing", "COND", "a slice to examine, as in 'text~refund|return'; can be repeated", "slice"),
        is_in_json=False,
    ).field(default=())
    by: str | None = Setting(
        Text(),
        message("Column to group by"),
        needs=EVERY_TASK,
        flag=Flag("grouping", "COL", "also give the metrics for each value of a column"),
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)
    bins: str | None = Setting(
        Cuts(BINS),
        message("How to cut that column"),
        needs=(Need.GROUPS,),
        flag=Flag("grouping", None, "how to cut that column's numbers, dates or texts into groups"),
        changed_by=Who.READERS_WITH_ROWS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)
    label: str | None = Setting(
        Text(),
        message("Class, label or series that a chart of only one shows"),
        needs=EVERY_TASK,
        changed_by=Who.ALL_READERS,
        is_kept_by_project=False,
        is_in_json=False,
    ).field(default=None)

    def __post_init__(self) -> None:
        for name, value in self.chosen().items():
            SETTINGS[name].kind.check(name, value)

    def chosen(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        return {name: value for name in SETTINGS if (value := getattr(self, name)) != getattr(View, name)}

    @property
    def objective(self) -> Objective:
        return Objective(**{field.name: getattr(self, field.name) for field in fields(Objective)})

    @property
    def has_costs(self) -> bool:
        """Whether both a false alarm and a miss have one."""
        return self.objective.has_costs

    @property
    def group_tables(self) -> tuple[str, ...]:
        """The columns whose groups a brief shows. Until the owner chooses, it is the one that they last grouped by."""
        return self.tables or (() if self.by is None else (self.by,))

    def bins_of(self, column: str) -> str | None:
        return self.bins if column == self.by else None

    def threshold(self, model: str, label: str) -> float | None:
        """The most specific one that holds for this model and class."""
        thresholds = {(whose, which): value for whose, which, value in self.thresholds}
        keys = ((model, label), (model, ANY), (ANY, label), (ANY, ANY))
        return next((thresholds[key] for key in keys if key in thresholds), None)

    def with_threshold(self, model: str, label: str, value: float, objective: Objective | None = None) -> "View":
        """This view with a threshold set by hand, or found for an objective."""
        others = (entry for entry in self.thresholds if entry[:2] != (model, label))
        searched = [entry for entry in self.searched if entry[:2] != (model, label)]
        if objective is not None:
            searched.append((model, label, urlencode(View(**asdict(objective)).to_query())))
        thresholds = sorted([*others, (model, label, float(value))])
        return replace(self, thresholds=tuple(thresholds), searched=tuple(searched))

    def searched_for(self, model: str, label: str) -> Objective | None:
        """The objective that this threshold was found for."""
        for whose, which, query in self.searched:
            if (whose, which) == (model, label):
                return View.from_text(query).objective
        return None

    def with_models(self, names: Mapping[str, str]) -> "View":
        """`names` gives today's name for each that a model has had. What is said of any other model is dropped."""
        names = {**names, ANY: ANY}
        return replace(
            self,
            thresholds=tuple((names[model], label, cut) for model, label, cut in self.thresholds if model in names),
            searched=tuple((names[model], label, query) for model, label, query in self.searched if model in names),
            compared=tuple(names[name] for name in self.compared if name in names),
            model=names.get(self.model or ANY) or None,
            baseline=names.get(self.baseline or ANY) or None,
        )

    def for_any_run(self, model: str) -> "View":
        """What a project keeps of a view of this model."""
        kept = {name: value for name, value in self.chosen().items() if SETTINGS[name].is_kept_by_project}
        by_class = {label: value for whose, label, value in sorted(self.thresholds) if whose in (ANY, model)}
        return replace(View(**kept), thresholds=tuple((ANY, *entry) for entry in sorted(by_class.items())))

    @classmethod
    def from_text(cls, query: str) -> "View":
        return cls.from_query(dict(parse_qsl(query)))

    def for_fitting(self, model: str) -> "View":
        """The settings that have a bearing on this model's rule."""
        names = (*OBJECTIVE_SETTINGS, "positive", "where", "part", "per_unit", "ignored", "protected", "correct_slices")
        return View(
            **{name: getattr(self, name) for name in names},
            thresholds=tuple(entry for entry in self.thresholds if entry[0] in (ANY, model)),
            searched=tuple(entry for entry in self.searched if entry[0] == model),
        )

    def with_rule(self, rule: str | None, model: str) -> "View":
        """A rule takes the place of its model's thresholds."""
        thresholds, searched = (
            tuple(e for e in old if e[0] not in (ANY, model)) for old in (self.thresholds, self.searched)
        )
        return replace(self, rule=rule, thresholds=thresholds, searched=searched, least_cost=False)  # type: ignore[arg-type]

    def as_changed_by(self, who: Who, wanted: "View") -> "View":
        """This view, with those of the wanted settings that such a person may change."""
        allowed = (name for name, setting in SETTINGS.items() if who <= setting.changed_by)
        return replace(self, **{name: getattr(wanted, name) for name in allowed})

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self.chosen().items() if SETTINGS[name].is_in_json}

    def to_query(self) -> dict[str, str]:
        return {name: SETTINGS[name].kind.to_address(value) for name, value in self.chosen().items()}

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "View":
        try:
            values = {name: SETTINGS[name].kind.from_address(query[name]) for name in SETTINGS if name in query}
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(
                message("The settings in this address are damaged. Check that it was copied whole.")
            ) from error
        return cls(**values)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "View":
        """The settings among the API's keywords."""
        values = {name: options[option] for option, name in SETTING_OF_OPTION.items() if option in options}
        return cls(**{name: SETTINGS[name].kind.from_keyword(value) for name, value in values.items()})


SETTINGS: dict[str, Setting] = {field.name: field.metadata["setting"] for field in fields(View)}
SETTING_OF_OPTION = {setting.flag.name or name: name for name, setting in SETTINGS.items() if setting.flag}
OBJECTIVE_SETTINGS = (*(field.name for field in fields(Objective)), "costs", "cost_over", "cost_under")
