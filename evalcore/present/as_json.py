"""Results as the released JSON."""

from dataclasses import asdict
from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import mean_and_spread, overfitting, run_values
from evalcore.analysis.model import Analysis
from evalcore.analysis.slices.findings import Slices
from evalcore.analysis.targets import total_cost
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.metrics.calibration import reliability
from evalcore.present.findings import findings, judgements
from evalcore.present.tasks import presenter_of
from evalcore.stats.summary import Summary
from evalcore.util.threads import each_of
from evalcore.view.choices import VALIDATION


def metrics_json(analysis: Analysis, summary: Summary[Any]) -> dict[str, Any]:
    catalogue, average = analysis.catalogue, analysis.view.average
    keys = list(reversed(catalogue))  # the losses are then summed while the scores are sorted
    values = each_of(lambda key: catalogue[key].estimate(summary, average).to_dict(), keys, len(summary.rows))
    found = dict(reversed(list(zip(keys, values, strict=True))))
    if found.get("ece", {}).get("value") is not None:
        found["ece"]["if_calibrated"] = reliability(summary.rows).ece_if_calibrated
    return found


def evaluation_json(analysis: Analysis) -> dict[str, Any]:
    """Every task has the first keys, though some leave them empty."""
    rows, summary, view, presenter = analysis.rows, analysis.summary, analysis.view, presenter_of(analysis)
    result = {
        "task": rows.reported_task(),
        "rows": rows.size,
        "units": None if analysis.whole.units is None else rows.unit_count,
        "rows_excluded": rows.left_out.size,
        "unanswered": 0,
        "classes": [],
        "positive": None,
        "threshold": analysis.threshold,
        "notices": list(map(str, presenter.notices)),
        "metrics": metrics_json(analysis, summary),
        "confusion": presenter.confusion_json(summary),
        "per_class": {},
        **presenter.json(),
        **view.to_json(),
    }
    if analysis.dataset.split is not None:
        result["split"] = split_json(analysis, analysis.dataset.split.column)
    if view.targets:
        result["targets"] = targets_json(analysis)
    if analysis.prices is not None:
        result["cost"] = total_cost(summary, view).to_dict()
    if analysis.run_columns:
        result["runs"] = {column: runs_json(analysis, column) for column in analysis.run_columns}
    if view.by is not None:
        result["groups"] = groups_json(analysis, view.by)
    return result


def targets_json(analysis: Analysis) -> list[dict[str, str]]:
    return [
        {"target": str(judgement.target), "status": judgement.status, "sentence": judgement.sentence}
        for judgement in judgements(analysis)
    ]


def findings_json(analysis: Analysis) -> dict[str, Any]:
    found = [{"kind": finding.kind, "sentence": finding.sentence} for finding in findings(analysis)]
    return {"model": analysis.rows.name, "findings": found, "targets": targets_json(analysis)}


def split_json(analysis: Analysis, column: str) -> dict[str, Any]:
    keys, gap = analysis.leading_metrics, overfitting(analysis)
    parts = {
        part: {
            "rows": summary.rows.size,
            "metrics": {
                key: analysis.catalogue[key].estimate(summary, analysis.view.average).to_dict() for key in keys
            },
        }
        for part, summary in analysis.by_part().items()
    }
    is_overfitted = gap and gap.is_clear and gap.is_large
    return {"column": column, "reported": analysis.parts_shown, "parts": parts, "overfitted": is_overfitted}


def runs_json(analysis: Analysis, column: str) -> dict[str, Any]:
    each = {key: run_values(analysis, column, key) for key in analysis.leading_metrics}
    return {
        key: dict(zip(("mean", "sd"), mean_and_spread(values), strict=True), values=values)
        for key, values in each.items()
    }


def groups_json(analysis: Analysis, column: str) -> dict[str, Any]:
    return {
        group.label: {
            "rows": group.rows.size,
            "metrics": metrics_json(analysis, part),
            "confusion": presenter_of(analysis).confusion_json(part),
        }
        for group, part in analysis.groups(column)
    }


def threshold_json(analysis: Analysis) -> dict[str, Any]:
    optimum, objective = analysis.optimum(), analysis.view.objective
    applied = DecisionRule(((1, optimum.threshold),)).apply(analysis.rows)
    found = {
        "threshold": optimum.threshold,
        "met": optimum.is_met,
        "chosen_on": None if optimum.validation is None else VALIDATION,
        "good_range": list(optimum.good_range),
        "metrics": metrics_json(analysis, applied),
        "confusion": presenter_of(analysis).confusion_json(applied),
        "on_new_rows": optimum.on_new_rows and optimum.on_new_rows.to_dict(objective),
    }
    if objective.has_costs:
        found |= {
            "cost": float(optimum.outcome.cost[0]),
            "cost_in_force": float(outcome(analysis.for_threshold().summary, objective).cost[0]),
        }
    return found if objective.prevalence is None else found | {"at_prevalence": optimum.outcome.to_dict(objective)}


def slices_json(slices: Slices) -> dict[str, Any]:
    records = []
    for found in slices.found:
        main, *others = sorted(map(asdict, found.weaknesses), key=lambda weakness: -weakness["excess"])
        head = {"description": found.description, "columns": found.columns, "rows": found.size}
        tail = {"share_of_errors": found.share_of_errors, "where": list(map(str, found.conditions)), "also": others}
        records.append(head | main | tail)
    notice = {"notice": slices.notice} if slices.notice else {}
    return {"slices": records, "tried": slices.tried, "left_out": slices.left_out} | notice


def comparison_json(comparison: ModelComparison) -> dict[str, Any]:
    rows, costs, key = comparison.rows, comparison.costs, comparison.deciding_metric.key
    ranking = [{"model": name, **one.metric(key).to_dict()} for name, one in comparison.ranking.items()]
    return ({"ranking": ranking} if ranking else {}) | {
        "rows": rows.size,
        "units": None if comparison.base.whole.units is None else rows.unit_count,
        "rows_not_shared": comparison.left_out,
        "paired": comparison.is_paired,
        "models": {
            name: {
                "metrics": metrics_json(comparison.analyses[name], summary),
                "threshold": comparison.threshold(name),
            }
            | ({"cost": costs[name]} if costs else {})
            for name, summary in comparison.summaries.items()
        },
        "verdict": comparison.verdict,
        "verdict_metric": comparison.deciding_metric.key,
        "pairs": [
            {
                "baseline": comparison.baseline,
                "model": name,
                "outcome": next(verdict.outcome for verdict in comparison.verdicts if verdict.model == name),
                "fixed": rows.size_of(comparison.pairing(name).fixed) if comparison.is_paired else None,
                "broke": rows.size_of(comparison.pairing(name).broke) if comparison.is_paired else None,
                "differences": {key: comparison.differences(key)[name].to_dict() for key in comparison.catalogue},
            }
            for name in comparison.challengers
        ],
    }
