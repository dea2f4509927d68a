"""Every option is obeyed or refused. This refuses those that would have no effect."""

from collections.abc import Collection, Iterator, Sequence

from evalcore.analysis.evaluation import Evaluation
from evalcore.errors import InputError
from evalcore.table import Table
from evalcore.view import ANY
from evalcore.wording import joined, quoted

COSTS = ("cost_fp", "cost_fn")
AIMS = ("min_recall", "min_precision", "max_flagged")
COMPARING = ("baseline", "verdict_metric", "footing", "tuned")

_Refusal = tuple[Sequence[str], str]  # the options, and why they do not apply


def refuse(given: Collection[str], options: Sequence[str], reason: str) -> None:
    if found := [f"--{name.replace('_', '-')}" for name in options if name in given]:
        raise InputError(f"{joined(found)} cannot be used here: {reason}.")


def check_file_options(given: Collection[str], tables: Sequence[Table]) -> None:
    usable = {name for table in tables for name in table.options}
    reasons = {
        "sheet": "only a workbook has sheets",
        "encoding": "only a text file has an encoding",
        "header": "this format names its columns itself",
    }
    for name in reasons.keys() - usable:
        refuse(given, [name], reasons[name])
    if len(tables) == 1:
        refuse(given, ["id"], "it joins several files, and there is only one")


def check_options(given: Collection[str], each: Sequence[Evaluation]) -> None:
    """`each` holds an evaluation for each model."""
    for options, reason in _refusals(each):
        refuse(given, options, reason)
    for model, label, _ in each[0].view.thresholds:
        chosen = [one for one in each if model in (ANY, one.original.name)]
        if not any(label in (ANY, one.whole.classes[code]) for one in chosen for code, _ in one.thresholds):
            if label == ANY:
                chosen[0].require_binary_scores()
            raise InputError(
                f"--threshold cannot be used for {quoted(label)}: only the positive class (--positive), or a label "
                "with a score, has a threshold."
            )


def _refusals(each: Sequence[Evaluation]) -> Iterator[_Refusal]:
    first = each[0]
    view, task = first.view, first.task
    if task == "regression":
        labelling = ("positive", "average", "beta", "map", "keep", "match_case", "score_of")
        yield (*COSTS, "prevalence", *AIMS, *labelling), "a regression has no classes, false alarms or misses"
        if any(model.prediction and model.scores for model in first.dataset.roles.models):
            yield ["score"], "a regression has a prediction, and no score beside it"
    elif task == "binary":
        yield ["average"], "a binary task reports on its positive class. To average both, add --task multiclass"
    else:
        example = f"--positive {first.whole.classes[0]}"
        yield (*COSTS, "prevalence", *AIMS), f"it needs one class set against the rest. Name it, as in {example}"
    if not view.has_costs:
        yield COSTS, "both costs are needed, of a false alarm (--cost-fp) and of a miss (--cost-fn)"
    if not any(one.whole.scores for one in each):
        yield (*AIMS, *["prevalence"] * (not view.has_costs)), "it needs scores (--score)"
    if len(each) == 1:
        yield COMPARING, "it is for comparing models, and there is only one"
    if not any(one.thresholds for one in each):
        yield ["tuned"], "no model's answers come from a threshold"
    if view.by is None:
        yield ["bins"], "it cuts the column to group by (--by), and none is named"
