"""Every option is obeyed or refused. This refuses those that would have no effect."""

from collections.abc import Collection, Sequence

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError, flag_of
from evalcore.options import LIMITS, OPTIONS, Option
from evalcore.tables.table import Table
from evalcore.util.messages import message
from evalcore.util.wording import joined, quoted
from evalcore.view.kinds import ANY
from evalcore.view.view import SETTING_OF_OPTION, View

_LIMITS = [option.name for option in LIMITS]


def refuse(given: Collection[str], options: Sequence[str], reason: str) -> None:
    if flags := [flag_of(name) for name in options if name in given]:
        raise InputError(message("{flags} cannot be used here: {reason}.", flags=joined(flags), reason=reason))


def check_file_options(given: Collection[str], tables: Sequence[Table]) -> None:
    usable = {name for table in tables for name in table.options}
    reasons = {
        "sheet": message("only a workbook has sheets"),
        "encoding": message("only a text file has an encoding"),
        "matrix": message("only a text file or a workbook can hold one"),
        "header": message("this format names its columns itself"),
    }
    for name in reasons.keys() - usable:
        refuse(given, [name], reasons[name])
    if len(tables) == 1 + ("tune_on" in given):
        refuse(given, ["id"], message("it joins several files, and there is only one"))


def check_options(given: Collection[str], each: Sequence[Analysis]) -> None:
    """`each` holds an evaluation for each model. An option stands if it has an effect on any of them."""
    reasons = {name: _why_not(option, each) for name, option in OPTIONS.items() if name in given}
    if reason := next(filter(None, reasons.values()), None):
        refuse(given, [name for name in reasons if reasons[name] == reason], reason)
    first = each[0]
    if not first.obeys("positive") and any(model.prediction and model.scores for model in first.dataset.roles.models):
        refuse(given, ["score"], message("a regression has a prediction, and no score beside it"))
    for analysis in each:
        analysis.check_prices()
    for model, label, _ in first.view.thresholds:
        _check_threshold([analysis for analysis in each if model in (ANY, analysis.original.name)], label)


def _why_not(option: Option, each: Sequence[Analysis]) -> str | None:
    if option.needs and option.name not in SETTING_OF_OPTION:  # it acts on the files, before any view
        each = [Analysis(analysis.dataset, View(model=analysis.view.model)) for analysis in each]
    lacking = (need for need in option.needs if not any(need in analysis.offers for analysis in each))
    return next(map(each[0].whole.why_not, lacking), None)


def _check_threshold(each: Sequence[Analysis], label: str) -> None:
    thresholded = {analysis.whole.classes[code] for analysis in each for code, _ in analysis.rule.thresholds}
    if label in thresholded or (label == ANY and thresholded):
        return
    if label == ANY:
        each[0].for_threshold()  # says what a threshold needs
    raise InputError(
        message(
            "--threshold cannot be used for {label}: only the positive class (--positive), or a label with a score, "
            "has a threshold.",
            label=quoted(label),
        )
    )


def check_comparing(given: Collection[str], view: View) -> None:
    if view.footing != "cost" and not (view.footing is None and view.has_costs and not view.thresholds):
        refuse(given, _LIMITS, message("in a comparison it limits the search for the least cost (--footing cost)"))
    if not view.has_costs:
        refuse(given, ["prevalence"], message("in a comparison it restates only the costs (--cost-fp and --cost-fn)"))
