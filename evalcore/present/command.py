"""The command that gives an evaluation's figures again."""

import shlex
from collections.abc import Iterator
from typing import Any

from evalcore.analysis.model import Analysis
from evalcore.data.roles import Model, Roles
from evalcore.errors import flag_of
from evalcore.util.wording import exact

Flag = tuple[str, Any]  # an option and its value, which is True for a switch
_PLAIN_ROLES = [
    "task",
    "weight",
    "count",
    "split",
    "unit",
    "model_by",
    "match_case",
    "unanswered",
    "extract",
    "time",
    "season",
]
_PLAIN_SETTINGS = [
    "average",
    "beta",
    "per_unit",
    "cost_fp",
    "cost_fn",
    "cost_over",
    "cost_under",
    "prevalence",
    "least_cost",
    "favourable",
]


def command(analysis: Analysis) -> str:
    """A rule and a matrix of costs are named as files, which the owner must export."""
    dataset = analysis.dataset
    roles = dataset.roles
    files = [table.origin.name if table.origin else table.name for table in dataset.files]
    flags = [*_roles(analysis, roles), *_settings(analysis)]
    flags += dict.fromkeys(option for table in dataset.files if table.origin for option in table.origin.options)
    if roles.tune_on:
        flags.append(("tune_on", files.pop()))
    elif not roles.stacked and len(files) > 1:  # only this model's file, beside any that holds the truth
        own = files[_model_of(analysis).file]
        flags += [("truth_file", files[0]), *(("id", name) for name in roles.id)] if own != files[0] else []
        files = [own]
    words = ["evalcore", "evaluate", *(f"./{name}" if name.startswith("-") else name for name in files)]
    for option, value in flags:
        text = exact(value) if isinstance(value, float) else str(value)
        flag = flag_of(option)
        words += [flag] if value is True else [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join(words)


def _model_of(analysis: Analysis) -> Model:
    """Models that share their columns have one entry among the roles."""
    models = analysis.dataset.roles.models
    return next((one for one in models if one.name == analysis.original.name), models[0])


def _roles(analysis: Analysis, roles: Roles) -> Iterator[Flag]:
    is_long = analysis.dataset.is_long
    model = _model_of(analysis)
    if not roles.truth:
        yield from (("correct", name) for name in model.prediction)
    else:
        lists = {"truth": roles.truth, "prediction": model.prediction, "score": model.scores, "series": roles.series}
        yield from ((option, name) for option, names in lists.items() for name in names)
    yield from ((option, word) for option in ("missing", "keep") for word in getattr(roles, option))
    stated = {option: getattr(roles, option) for option in _PLAIN_ROLES} | {
        "score_of": model.score_of if len(model.scores) == 1 else None,
        "positive": analysis.view.positive or roles.positive,
        "model": analysis.original.name if is_long else None,
        "order": ",".join(roles.order),
    }
    skipped = {"task"} if not roles.truth else set()
    skipped |= {"split"} if roles.tune_on or roles.stacked else set()
    skipped |= set() if model.prediction else {"unanswered"}
    yield from ((option, value) for option, value in stated.items() if value and option not in skipped)
    yield from (("map", f"{old}={new}") for old, new in roles.label_map)
    for level, name in model.quantiles:
        yield {0: ("lower", name), 1: ("upper", name)}.get(level, ("quantile", f"{exact(level)}={name}"))  # type: ignore[call-overload]


def _settings(analysis: Analysis) -> Iterator[Flag]:
    view, rows, split = analysis.view, analysis.whole, analysis.dataset.split
    chosen = view.chosen()
    yield from ((name, chosen[name]) for name in _PLAIN_SETTINGS if name in chosen)
    yield from (("where", text) for text in view.where)
    if split is not None and view.part is not None and analysis.parts_shown != [split.reported]:
        yield "where", f"{split.column}={'|'.join(split.parts[part].value for part in analysis.parts_shown)}"
    for code, _ in analysis.rule.thresholds:
        if (value := view.threshold(rows.name, rows.classes[code])) is not None:
            yield "threshold", value if rows.decisions_per_row == 1 else f"{rows.classes[code]}={exact(value)}"
    yield from (("protected", name) for name in view.protected)
    yield from (("reference", f"{name}={group}") for name, group in view.reference)
    yield from (("target", text) for text in view.targets)
    if view.costs:
        yield "costs", "costs.csv"
    if analysis.applied_rule is not None:
        yield "rule", "rule.json"
