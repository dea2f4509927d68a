"""Results as the released JSON."""

from dataclasses import asdict
from typing import Any

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.experiment import mean_and_spread, overfitting, run_values
from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import saving_row_by_row
from evalcore.analysis.slices import Slice, Slices
from evalcore.analysis.targets import total_cost
from evalcore.analysis.thresholds.promises import USUAL_CONFIDENCE
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.analysis.thresholds.sweep import outcome
from evalcore.metrics.calibration import reliability
from evalcore.present.findings import findings, judgements
from evalcore.present.sections.people import fairness_json, widenings_json
from evalcore.present.tasks import presenter_of
from evalcore.stats.summary import Summary
from evalcore.util.threads import each_of
from evalcore.view.choices import VALIDATION

JsonObject = dict[str, Any]  # ready for json.dumps


def metrics_json(analysis: Analysis, summary: Summary[Any]) -> JsonObject:
    catalogue, average = analysis.catalogue, analysis.view.average
    keys = list(reversed(catalogue))  # the losses are then summed while the scores are sorted
    estimates = each_of(lambda key: catalogue[key].estimate(summary, average).to_dict(), keys, len(summary.rows))
    by_key = dict(zip(keys, estimates, strict=True))
    metrics = {key: by_key[key] for key in catalogue}
    if "ece" in metrics and metrics["ece"].get("value") is not None:
        metrics["ece"]["if_calibrated"] = reliability(summary.rows).ece_if_calibrated
    return metrics


def baselines_json(analysis: Analysis) -> dict[str, float | None]:
    keys = [key for key, metric in analysis.catalogue.items() if metric.has_baseline]
    return dict(zip(keys, each_of(analysis.baseline, keys, len(analysis.rows)), strict=True))


def evaluation_json(analysis: Analysis) -> JsonObject:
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
        "baselines": baselines_json(analysis),
        "confusion": presenter.confusion_json(summary),
        "per_class": {},
        **presenter.json(),
        **view.to_json(),
        **fairness_json(analysis),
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


def findings_json(analysis: Analysis) -> JsonObject:
    records = [{"kind": finding.kind, "sentence": finding.sentence} for finding in findings(analysis)]
    return {"model": analysis.rows.name, "findings": records, "targets": targets_json(analysis)}


def split_json(analysis: Analysis, column: str) -> JsonObject:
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


def runs_json(analysis: Analysis, column: str) -> JsonObject:
    metrics = {}
    for key in analysis.leading_metrics:
        values = run_values(analysis, column, key)
        mean, deviation = mean_and_spread(values)
        metrics[key] = {"mean": mean, "sd": deviation, "values": values}
    return metrics


def groups_json(analysis: Analysis, column: str) -> JsonObject:
    return {
        group.label: {
            "rows": group.rows.size,
            "metrics": metrics_json(analysis, part),
            "confusion": presenter_of(analysis).confusion_json(part),
        }
        for group, part in analysis.groups(column)
    }


def threshold_json(analysis: Analysis) -> JsonObject:
    optimum, objective = analysis.optimum(), analysis.view.objective
    applied = DecisionRule(((1, optimum.threshold),)).apply(analysis.rows)
    result = {
        "threshold": optimum.threshold,
        "met": optimum.is_met,
        "chosen_on": None if optimum.validation is None else VALIDATION,
        "good_range": list(optimum.good_range),
        "metrics": metrics_json(analysis, applied),
        "confusion": presenter_of(analysis).confusion_json(applied),
        "on_new_rows": optimum.on_new_rows and optimum.on_new_rows.to_dict(objective),
    }
    if objective.has_costs:
        result |= {
            "cost": float(optimum.outcome.cost[0]),
            "cost_in_force": float(outcome(analysis.for_threshold().summary, objective).cost[0]),
        }
    if objective.has_minimum:
        sure = optimum.with_confidence(objective.confidence or USUAL_CONFIDENCE)
        result["promise"] = {
            "chance": optimum.chance,
            "confidence": sure.objective.confidence,
            "threshold": sure.threshold if sure.is_met else None,
            "rows_needed": None if sure.is_met else sure.rows_needed,
        }
    if saving := saving_row_by_row(analysis.for_threshold()):
        result["cost_row_by_row"] = saving.after * analysis.rows.total_weight
    if objective.prevalence is not None:
        result["at_prevalence"] = optimum.outcome.to_dict(objective)
    return result


def slices_json(slices: Slices, classes: tuple[str, ...]) -> JsonObject:
    records = [_slice_json(weak, classes) for weak in slices.found]
    result: JsonObject = {"slices": records, "tried": slices.tried, "left_out": slices.left_out}
    if slices.leaks:
        result["leaks"] = [leak.column for leak in slices.leaks]
    if slices.own:
        result["own_slices"] = [_slice_json(weak, classes) for weak in slices.own]
    if slices.notice:
        result["notice"] = slices.notice
    return result


def _slice_json(weak_slice: Slice, classes: tuple[str, ...]) -> JsonObject:
    weaknesses, spot = list(map(asdict, weak_slice.weaknesses)), weak_slice.blind_spot
    if spot is None:
        weaknesses.sort(key=lambda weakness: -weakness["excess"])
    result = {
        "description": weak_slice.description,
        "diagnosis": weak_slice.diagnosis,
        "gain": spot and spot.gain,
        "columns": weak_slice.columns,
        "rows": weak_slice.size,
        **(weaknesses[0] if weaknesses else {}),
        "share_of_errors": weak_slice.share_of_errors,
        "where": list(map(str, weak_slice.conditions)),
        "also": weaknesses[1:],
    }
    if spot is not None:
        result["blind_spot"] = {
            "outcome": spot.outcome,
            "class": None if spot.code is None else classes[spot.code],
            "pattern": spot.pattern,
            **asdict(spot.whole),
            "by_score": list(map(asdict, spot.thirds)),
            "as_stated": spot.is_as_stated,
            "held_out": spot.is_held_out,
            "apart": spot.is_apart,
            "loss": spot.loss,
        }
    return result


def comparison_json(comparison: ModelComparison) -> JsonObject:
    rows, deciding_key = comparison.rows, comparison.deciding_metric.key
    result: JsonObject = {}
    if comparison.ranking:
        result["ranking"] = [
            {"model": name, **analysis.metric(deciding_key).to_dict()} for name, analysis in comparison.ranking.items()
        ]
    return result | {
        "rows": rows.size,
        "units": None if comparison.base.whole.units is None else rows.unit_count,
        "rows_not_shared": comparison.left_out,
        "paired": comparison.is_paired,
        "models": {name: _model_json(comparison, name) for name in comparison.summaries},
        "verdict": comparison.verdict,
        "verdict_metric": deciding_key,
        "pairs": [_pair_json(comparison, name) for name in comparison.challengers],
        **widenings_json(comparison),
    }


def _model_json(comparison: ModelComparison, name: str) -> JsonObject:
    metrics = metrics_json(comparison.analyses[name], comparison.summaries[name])
    result: JsonObject = {"metrics": metrics, "threshold": comparison.threshold(name)}
    if costs := comparison.costs:
        result["cost"] = costs[name]
    return result


def _pair_json(comparison: ModelComparison, challenger: str) -> JsonObject:
    fixed = broke = None
    if comparison.is_paired:
        pairing = comparison.pairing(challenger)
        fixed, broke = comparison.rows.size_of(pairing.fixed), comparison.rows.size_of(pairing.broke)
    return {
        "baseline": comparison.baseline,
        "model": challenger,
        "outcome": next(verdict.outcome for verdict in comparison.verdicts if verdict.model == challenger),
        "fixed": fixed,
        "broke": broke,
        "differences": {key: comparison.differences(key)[challenger].to_dict() for key in comparison.catalogue},
    }
