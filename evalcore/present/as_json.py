"""Results as the released JSON."""

from dataclasses import asdict
from typing import Any

from evalcore.analysis.calibration import top_k_accuracy
from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import mean_and_spread, overfitting, run_values
from evalcore.analysis.findings import findings
from evalcore.analysis.forecasts import has_horizons, shares_below
from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import saving
from evalcore.analysis.slices.findings import Slices
from evalcore.analysis.targets import judge_targets, total_cost
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.data.split import VALIDATION
from evalcore.metrics.calibration import reliability
from evalcore.stats.summary import Summary
from evalcore.tables.labels import in_order
from evalcore.tables.table import HORIZON
from evalcore.tasks.forecast import has_levels
from evalcore.util.threads import each_of
from evalcore.util.wording import exact

_MOST_DENSE_CLASSES = 20


def metrics_json(analysis: Analysis, summary: Summary) -> dict[str, Any]:
    catalogue, average = analysis.catalogue, analysis.view.average
    keys = list(reversed(catalogue))  # the losses are then summed while the scores are sorted
    values = each_of(lambda key: catalogue[key].estimate(summary, average).to_dict(), keys, len(summary.rows))
    found = dict(reversed(list(zip(keys, values, strict=True))))
    if found.get("ece", {}).get("value") is not None:
        found["ece"]["if_calibrated"] = reliability(summary.rows).ece_if_calibrated
    return found


def confusion_json(summary: Summary) -> dict[str, dict[str, float]]:
    """By true and then predicted label. With sets of labels it gives each label's tp, fp, fn and tn."""
    classes, cells = summary.rows.classes, ("tp", "fp", "fn", "tn")
    if summary.predicted.ndim == 2:
        return {
            label: {c: _plain(getattr(summary.counts, c)[code]) for c in cells} for code, label in enumerate(classes)
        }
    if not summary.rows.has_classes:
        return {}
    answers = summary.rows.answers
    found = {label: dict.fromkeys(answers if len(answers) <= _MOST_DENSE_CLASSES else (), 0.0) for label in classes}
    for truth, predicted, count in zip(*summary.cells.answers, summary.cells.sample_weight, strict=True):
        found[classes[truth]][answers[predicted]] = count
    return {label: {other: _plain(count) for other, count in row.items()} for label, row in found.items()}


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)


def evaluation_json(analysis: Analysis) -> dict[str, Any]:
    rows, summary, per_class = analysis.rows, analysis.summary, analysis.class_catalogue
    found = {
        "task": rows.task,
        "rows": rows.size,
        "units": None if analysis.whole.units is None else rows.unit_count,
        "rows_excluded": rows.excluded,
        "unanswered": rows.size_of(rows.is_unanswered),
        "classes": rows.listed_classes if rows.positive is None else in_order(rows.classes),
        "positive": analysis.positive,
        "threshold": analysis.threshold,
        "notices": list(map(str, analysis.notices)),
        "metrics": metrics_json(analysis, summary),
        "confusion": confusion_json(summary),
        "per_class": {
            label: {key: metric.estimate(summary, code=code).to_dict() for key, metric in per_class.items()}
            for code, label in enumerate(rows.classes if per_class else ())
        },
    }
    if rows.truth.ndim == 2:
        found["thresholds"] = {rows.classes[code]: value for code, value in analysis.rule.thresholds}
    if analysis.dataset.split is not None:
        found["split"] = split_json(analysis, analysis.dataset.split.column)
    if analysis.view.targets:
        found["targets"] = targets_json(analysis)
    if analysis.prices is not None:
        found["cost"] = total_cost(summary, analysis.view).to_dict()
    if cheaper := saving(analysis):
        found["saving"] = asdict(cheaper)
    if has_levels(rows):
        found["quantiles"] = {exact(level): share for level, (share, _) in shares_below(rows).items()}
    if rows.naive is not None:
        found["season"] = analysis.dataset.roles.season
    if has_horizons(analysis):
        found["horizons"] = groups_json(analysis, HORIZON)
    if analysis.run_columns:
        found["runs"] = {column: runs_json(analysis, column) for column in analysis.run_columns}
    if top_k := top_k_accuracy(rows):
        found["top_k_accuracy"] = {str(k): estimate.to_dict() for k, estimate in top_k.items()}
    return found if analysis.view.by is None else found | {"groups": groups_json(analysis, analysis.view.by)}


def targets_json(analysis: Analysis) -> list[dict[str, str]]:
    return [
        {"target": str(one.target), "status": one.status, "sentence": one.sentence} for one in judge_targets(analysis)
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
            "confusion": confusion_json(part),
        }
        for group, part in analysis.groups(column)
    }


def threshold_json(analysis: Analysis) -> dict[str, Any]:
    optimum, view = analysis.optimum(), analysis.view
    applied = DecisionRule(((1, optimum.threshold),)).apply(analysis.rows)
    found = {
        "threshold": optimum.threshold,
        "met": optimum.is_met,
        "chosen_on": None if optimum.validation is None else VALIDATION,
        "good_range": list(optimum.good_range),
        "metrics": metrics_json(analysis, applied),
        "confusion": confusion_json(applied),
        "on_new_rows": optimum.on_new_rows and optimum.on_new_rows.to_dict(view),
    }
    if view.has_costs:
        found |= {
            "cost": float(optimum.outcome.cost[0]),
            "cost_in_force": float(outcome(analysis.summary, view).cost[0]),
        }
    return found if view.prevalence is None else found | {"at_prevalence": optimum.outcome.to_dict(view)}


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
