"""Results of `evaluate` as the models of one comparison."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evalcore.analysis.model import Analysis
from evalcore.data.roles import NONE
from evalcore.errors import InputError
from evalcore.reading.calls import Call
from evalcore.results import Evaluation
from evalcore.util.wording import listed
from evalcore.workspace.ingest import given_options

_SHARED_ROLES = ("task", "positive", "weight", "count", "split", "unit", "missing", "keep")
_SHARED_SETTINGS = ("where", "cost_fp", "cost_fn", "cost_over", "cost_under")


def side_by_side(results: Sequence[Any], options: dict[str, Any]) -> Call:
    """One table with their truth and each one's outputs. They must be for the same rows."""
    if not all(isinstance(result, Evaluation) for result in results):
        raise InputError("Pass either results of evaluate or tables, and not both.")
    first = results[0].analysis
    roles, table = first.dataset.roles, first.dataset.table
    truth = [table[name].texts for name in roles.truth]
    kept = [
        column
        for column in table
        if column.name not in first.dataset.used or column.name in (*roles.truth, roles.weight, roles.count)
    ]
    names = [result.analysis.original.name for result in results]
    if len(set(names)) < len(names):
        names = [f"model {number}" for number in range(1, len(names) + 1)]
    models, thresholds = [], {}
    for name, analysis in zip(names, (result.analysis for result in results), strict=True):
        dataset, model = analysis.dataset, analysis.dataset.roles.models[0]
        if [dataset.table[column].texts for column in dataset.roles.truth] != truth:
            raise InputError("The results have other truths, so they are not for the same rows. Compare their tables.")
        if differing := [option for option, value in _stated(analysis).items() if value != _stated(first)[option]]:
            raise InputError(f"The results differ in {listed(differing)}. Evaluate both in the same way.")
        if analysis.view.rule is not None:
            raise InputError("A result under a rule cannot be compared this way. Pass the tables, and rule=.")
        own = [dataset.output_column(analysis.original.name, one) for one in (*model.prediction, *model.scores)]
        own = [replace(column, name=f"{name}: {column.name}".replace(",", " ").replace("=", " ")) for column in own]
        kept += own
        models.append(f"{name}={','.join(column.name for column in own)}")
        if analysis.is_threshold_chosen:
            thresholds[name] = analysis.threshold
    usual = _stated(first) | {role: getattr(roles, role) for role in ("truth", "extract", "unanswered")}
    usual |= {"model": models, "threshold": thresholds, "map": dict(roles.label_map), "model_by": NONE}
    stated = {name: value for name, value in usual.items() if value not in (None, (), {})}
    return [replace(table, columns=tuple(kept))], stated | given_options(options)


def _stated(analysis: Analysis) -> dict[str, Any]:
    """The options that all the models must share."""
    roles = {role: getattr(analysis.dataset.roles, role) for role in _SHARED_ROLES}
    return roles | {name: getattr(analysis.view, name) for name in _SHARED_SETTINGS}
