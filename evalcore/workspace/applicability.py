"""Every option is obeyed or refused. This refuses those that would have no effect."""

from collections.abc import Collection, Iterator, Sequence

from evalcore.analysis.model import Analysis
from evalcore.data.view import ANY, View
from evalcore.errors import InputError
from evalcore.options import COMPARING, LIMITS
from evalcore.tables.table import Table
from evalcore.util.wording import joined, quoted

_COSTS = ("cost_fp", "cost_fn")
_LIMITS, _COMPARING = ([option.name for option in group] for group in (LIMITS, COMPARING))

_Refusal = tuple[Sequence[str], str]  # the options, and why they do not apply


def refuse(given: Collection[str], options: Sequence[str], reason: str) -> None:
    if found := [f"--{name.replace('_', '-')}" for name in options if name in given]:
        raise InputError(f"{joined(found)} cannot be used here: {reason}.")


def check_file_options(given: Collection[str], tables: Sequence[Table]) -> None:
    usable = {name for table in tables for name in table.options}
    reasons = {
        "sheet": "only a workbook has sheets",
        "encoding": "only a text file has an encoding",
        "matrix": "only a text file or a workbook can hold one",
        "header": "this format names its columns itself",
    }
    for name in reasons.keys() - usable:
        refuse(given, [name], reasons[name])
    if len(tables) == 1 + ("tune_on" in given):
        refuse(given, ["id"], "it joins several files, and there is only one")


def check_options(given: Collection[str], each: Sequence[Analysis]) -> None:
    """`each` holds an evaluation for each model."""
    for options, reason in _refusals(each):
        refuse(given, options, reason)
    for one in each:
        if one.prices is not None and one.positive is None:
            one.rows.row_costs(one.summary.predicted, one.prices)  # refuses a class or a row that has no cost
    for model, label, _ in each[0].view.thresholds:
        chosen = [one for one in each if model in (ANY, one.original.name)]
        if not any(label in (ANY, one.whole.classes[code]) for one in chosen for code, _ in one.rule.thresholds):
            if label == ANY:
                chosen[0].optimum()  # says what a threshold needs
            raise InputError(
                f"--threshold cannot be used for {quoted(label)}: only the positive class (--positive), or a label "
                "with a score, has a threshold."
            )


def check_comparing(given: Collection[str], view: View) -> None:
    if view.footing != "cost":
        refuse(given, _LIMITS, "in a comparison it limits the search for the least cost (--footing cost)")
    if not view.has_costs:
        refuse(given, ["prevalence"], "in a comparison it restates only the costs (--cost-fp and --cost-fn)")


def _refusals(each: Sequence[Analysis]) -> Iterator[_Refusal]:
    first = each[0]
    view = first.view
    if not first.whole.has_classes:
        labelling = ("positive", "average", "beta", "map", "keep", "match_case", "score_of")
        yield (
            (*_COSTS, "prevalence", *_LIMITS, *labelling),
            f"{first.whole.task} has no classes, false alarms or misses",
        )
        if any(model.prediction and model.scores for model in first.dataset.roles.models):
            yield ["score"], "a regression has a prediction, and no score beside it"
    elif first.positive is not None:
        yield ["average"], "a binary task reports on its positive class. To average both, add --task multiclass"
    else:
        example = f"--positive {first.whole.classes[0]}"
        yield (*_COSTS, "prevalence", *_LIMITS), f"it needs one class set against the rest. Name it, as in {example}"
    if first.whole.classes:
        yield ("cost_over", "cost_under"), "it is for a regression"
    elif first.prices is None:
        yield (
            ("cost_over", "cost_under"),
            "both costs are needed, of too high (--cost-over) and of too low (--cost-under)",
        )
    if view.costs and not (first.prices and first.prices.matrix):
        yield ["costs"], "it needs one of several classes for each row, with none set against the rest"
    if all(one.whole.predicted is one.original.predicted or one.positive for one in each):
        yield ["least_cost"], "it needs a cost for each pair of classes (--costs), and a probability for each class"
    if not any(one.whole.quantiles for one in each):
        yield ("level", "quantile", "lower", "upper"), "it needs one forecast of numbers, with a band"
    if first.whole.steps is None:
        yield ("series", "season"), "it is for a forecast with a time (--time)"
    if not view.has_costs:
        yield _COSTS, "both costs are needed, of a false alarm (--cost-fp) and of a miss (--cost-fn)"
    if not any(one.whole.scores for one in each):
        yield (*_LIMITS, *["prevalence"] * (not view.has_costs)), "it needs scores (--score)"
    if len(each) == 1:
        yield _COMPARING, "it is for comparing models, and there is only one"
    if not view.thresholds:
        yield ["tuned"], "no threshold is given (--threshold)"
    if not any(
        one.original.predicted is not None and one.original.predicted.ndim == 1 and one.original.classes for one in each
    ):
        yield ["unanswered"], "only a predicted class can count as wrong when it is missing"
    if first.whole.units is None:
        yield ["per_unit"], "no column says which rows belong together (--unit)"
    if view.by is None:
        yield ["bins"], "it cuts the column to group by (--by), and none is named"
