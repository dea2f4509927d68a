"""The table behind the live threshold slider. Its script only looks these values up and draws them."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.thresholds.grid import GRID_SIZE
from evalcore.analysis.thresholds.sweep import Sweep, outcome, sweep, with_row_costs
from evalcore.metrics.tasks.classification import FALSE_ALARM_RATE, PRECISION, RECALL, f_score
from evalcore.present import formulas
from evalcore.present.blocks import SliderData
from evalcore.present.cards import interval_text, with_english
from evalcore.present.exports import EXPORT_WORDS
from evalcore.present.figures.heatmap import BINARY_NAMES
from evalcore.present.figures.style import MODEL_COLOURS, NEUTRAL, RIGHT, WRONG
from evalcore.present.working import CELLS, MEANINGS, SHOW_THE_WORKING, filled, names_in
from evalcore.stats.intervals import wilson
from evalcore.stats.sampling import sampling
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, ratio, roundest, spaced
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message, message_in
from evalcore.util.wording import amount, compact, counted, exact, number, percent, sentences, span, told_apart
from evalcore.view.objective import Objective

_TICKS, _BARS = 6, 40
_TICK_LEEWAY = 0.045  # the share of the slider by which a tick may move to reach a round number
_F_COLOUR, _RECALL_COLOUR = MODEL_COLOURS[1:3]
_MARK = "\x1f"
_UNDER_THE_RULE, _AS_GIVEN = message("Under the decision rule"), message("With the file's own predictions")
_WORDS = {
    "threshold": message("Threshold"),
    "thresholdHeading": message_in("heading", "Threshold"),
    "noThreshold": message_in("threshold", "none"),
    "scores": message("Scores"),
    "axis": message("Threshold, stretched where the outcome changes most"),
    "chart": message("Metrics against the threshold"),
    "chartDescription": message("The metrics and the scores at each threshold"),
    "matrix": message("Confusion matrix"),
    "working": SHOW_THE_WORKING,
    "meanings": MEANINGS,
}
Fields = dict[str, list[Any]]  # each has a value for every threshold


def asset(name: str) -> str:
    return (files("evalcore.present") / "assets" / name).read_text(encoding="utf-8")


def slider_data(analysis: Analysis[Binary], most: int = GRID_SIZE) -> SliderData:
    """`grid` has a column of values for each field, by rising threshold; `now` has the decisions in force."""
    rows, view = analysis.rows, analysis.view
    thresholds = analysis.grid(rows, most)
    thresholds = thresholds[spaced(len(thresholds), most + 1)]
    # Limits change no outcome, so objectives that differ only in them share one cached table.
    objective = replace(view.objective, min_recall=None, min_precision=None, max_flagged=None)
    if not objective.has_costs:
        objective = replace(objective, cost_fp=None, cost_fn=None)
    table = _table(rows, tuple(thresholds.tolist()), objective)
    threshold = analysis.threshold
    flagged = float(analysis.summary.row_counts.flagged[1])
    start = int(np.abs(np.array(table["flagged"]) - flagged).argmin())
    at = table["grid"]["value"][start] if threshold is None else threshold
    now = _fields(rows, outcome(analysis.summary, objective), np.array([at]), objective, table["ceiling"], None)
    if threshold is None:
        now |= {
            "lead": [_UNDER_THE_RULE if analysis.applied_rule else _AS_GIVEN],
            "threshold": [""],
        }
    elif analysis.rule.cross_fits:
        now["lead"] = [message("At a threshold near {threshold}, chosen on other rows", threshold=number(threshold))]
    if view.prevalence is None:  # the same intervals as on every other page
        for field, metric in (("precision", PRECISION), ("recall", RECALL), ("f", f_score(view.beta))):
            now[f"{field}_note"] = [interval_text(metric, metric.estimate(analysis.summary))]
    for_script = {name: part for name, part in table.items() if name not in ("ceiling", "flagged")}
    return for_script | {"now": now, "start": start, "words": _WORDS | EXPORT_WORDS}


@cached_recently
def _table(rows: Binary, grid: tuple[float, ...], objective: Objective) -> SliderData:
    thresholds = np.array(grid)
    unpriced = with_row_costs(sweep(rows, thresholds), rows, objective.cost_columns)
    swept = unpriced.priced(objective).at_prevalence(objective.prevalence)
    ceiling = _cost_ceiling(swept.cost)
    sizes = sampling(rows).threshold_sizes(thresholds, swept.counts) if objective.prevalence is None else None
    fields = _fields(rows, swept, thresholds, objective, ceiling, sizes)
    f_label = f_score(objective.beta).label
    cards = [(PRECISION.label, "precision"), (RECALL.label, "recall"), (f_label, "f"), (message("Flagged"), "flagged")]
    lines = [
        (PRECISION.label, "precision_at", RIGHT),
        (RECALL.label, "recall_at", _RECALL_COLOUR),
        (f_label, "f_at", _F_COLOUR),
    ]
    if objective.has_costs:
        cards.append((message("Total cost"), "cost"))
        lines.append((message("Cost (0 to {top})", top=compact(ceiling)), "cost_at", NEUTRAL))
    names = told_apart(rows.names[:2], 24)
    return {
        "grid": {name: column[::-1] for name, column in fields.items()},
        "ticks": _ticks(thresholds[::-1]),
        "cards": [(with_english(label), field) for label, field in cards],
        "lines": lines,
        "bars": _bars(unpriced),
        "plots": _plots(swept),
        "sentence": _sentence(rows, swept, objective),
        "truly": [message("Truly {label}", label=name) for name in names],
        "predicted": [message("Predicted {label}", label=name) for name in names],
        "workings": _workings(objective),
        "cellNames": BINARY_NAMES,
        "colours": [RIGHT, WRONG],
        "ceiling": ceiling,
        "flagged": unpriced.flagged_rows[::-1].tolist(),
    }


def _cost_ceiling(costs: Floats) -> float:
    """A round top for the cost axis. Costs near the least are what matters, so the curve may run off it."""
    cheaper_end = min(costs[0], costs[-1])  # flagging nothing or everything
    ceiling = 1.5 * max(cheaper_end, costs.min()) or costs.max() or 1.0
    return roundest(ceiling, ceiling, 1.3 * ceiling)


def _field(name: str) -> str:
    """Marks the place in a text where the script puts this field's value."""
    return f"{_MARK}{name}{_MARK}"


def _sentence(rows: Binary, swept: Sweep, objective: Objective) -> str:
    text = message(
        "{lead}, the model flags {rows} as {label}. It finds {found} of the {positives} true ones and raises {alarms}.",
        lead=_field("lead"),
        rows=_field("flagged_rows"),
        label=rows.label(1),
        found=_field("tp"),
        positives=amount(round(float(swept.counts.actual[0]), 9 if objective.prevalence is None else 0)),
        alarms=_field("alarms"),
    )
    if objective.prevalence is None:
        return text
    return sentences(text, message("(Restated for a positive rate of {rate}.)", rate=percent(objective.prevalence)))


def _workings(objective: Objective) -> dict[str, dict[str, list[str]]]:
    """For each card's field, the steps of its working and the fields of the cells to light."""
    keys = {"precision": PRECISION.key, "recall": RECALL.key, "f": f_score(objective.beta).key}
    by_field = {field: str(formulas.of_counts(key, objective.beta)) for field, key in keys.items()}
    by_field["flagged"] = "TP + FP"
    if objective.has_costs and objective.cost_columns == (None, None):
        by_field["cost"] = f"{objective.cost_fp:,.12g} × FP + {objective.cost_fn:,.12g} × FN"
    suffix = "" if objective.prevalence is None else "_unrounded"
    places = {name: _field(name.lower() + suffix) for name in CELLS}
    workings = {
        field: {
            "steps": [formula, filled(formula, places), _field(field)],
            "cells": [name.lower() for name in names_in(formula)],
        }
        for field, formula in by_field.items()
    }
    by_row = [message("cost of the false alarms + cost of the misses"), _field("cost")]
    return {"cost": {"steps": by_row, "cells": ["fp", "fn"]}} | workings


def _ticks(rising: Floats) -> list[tuple[float, str]]:
    """Round thresholds at their places along the slider, with room between them."""
    steps, ticks = np.linspace(0, 1, len(rising)), []
    for middle in np.linspace(0, 1, _TICKS):
        value = roundest(*np.interp(middle + np.array([-_TICK_LEEWAY, 0, _TICK_LEEWAY]), steps, rising).tolist())
        ticks.append((round(float(np.interp(value, rising, steps)), 4), f"{value:.4g}"))
    return list(dict.fromkeys(ticks))


def _plots(swept: Sweep) -> list[dict[str, Any]]:
    """A curve names the fields that hold its x and y, both from 0 to 1."""
    chance = round(float(np.nan_to_num(PRECISION.of(swept.counts)[-1])), 4)
    pr = {"curve": ["recall_at", "precision_at"], "guide": [0, chance, 1, chance]}
    roc = {"curve": ["alarms_at", "recall_at"], "guide": [0, 0, 1, 1]}
    return [
        {"title": message("Precision against recall"), "x": RECALL.label, "y": PRECISION.label, **pr},
        {"title": "ROC", "x": FALSE_ALARM_RATE.label, "y": RECALL.label, **roc},
    ]


def _fields(
    rows: Binary,
    swept: Sweep,
    thresholds: Floats,
    objective: Objective,
    ceiling: float,
    sizes: tuple[Floats, Floats] | None,
) -> Fields:
    """`sizes` are the effective sample sizes for the Wilson intervals of precision and recall, if they are wanted."""
    counts = swept.counts

    def shown(text: Callable[[float], str], values: Floats) -> list[str]:
        return list(map(text, values.tolist()))

    def drawn(values: Floats) -> list[float | None]:
        return [None if math.isnan(value) else value for value in np.clip(values, 0, 1).round(4).tolist()]

    fields: Fields = {"value": thresholds.tolist(), "threshold": shown(exact, thresholds)}
    fields["lead"] = [message("At a threshold of {threshold}", threshold=text) for text in fields["threshold"]]
    for place, (name, metric) in enumerate((("precision", PRECISION), ("recall", RECALL))):
        shares = metric.of(counts)
        intervals = [""] * len(shares)
        if sizes:
            lows, highs = wilson(np.nan_to_num(shares), sizes[place])
            intervals = [span(percent, low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)]
        reason = metric.undefined(message_in("class", "positive"))
        notes = [reason if np.isnan(share) else interval for share, interval in zip(shares, intervals, strict=True)]
        fields |= {name: shown(percent, shares), f"{name}_note": notes, f"{name}_at": drawn(shares)}
    decimals = 9 if objective.prevalence is None else 0  # restated rows are imaginary, so fractions of them say nothing
    fields |= {name: shown(amount, getattr(counts, name).round(decimals)) for name in ("tp", "fp", "fn", "tn")}
    if objective.prevalence is not None:  # but the working needs them, or 0 / (0 + 0) would give a recall
        fields |= {f"{name}_unrounded": shown(amount, getattr(counts, name)) for name in ("tp", "fp", "fn", "tn")}
    share_flagged = counts.flagged / (counts.flagged + counts.fn + counts.tn)
    fields |= {
        "f": shown(percent, f_score(objective.beta).of(counts)),
        "flagged": shown(amount, counts.flagged.round(decimals)),
        "flagged_rows": [rows.words.count(count) for count in counts.flagged.round(decimals).tolist()],
        "alarms": [
            counted("{count} false alarm", "{count} false alarms", count)
            for count in counts.fp.round(decimals).tolist()
        ],
        "flagged_note": [message("{share} of all", share=text) for text in shown(percent, share_flagged)],
        "alarms_at": drawn(FALSE_ALARM_RATE.of(counts)),
        "f_at": drawn(f_score(objective.beta).of(counts)),
    }
    if objective.has_costs:
        fields |= {
            "cost": shown(rows.words.cost, swept.cost),
            "cost_at": drawn(np.where(swept.cost > ceiling, np.nan, swept.cost / ceiling)),
        }
        fields["cost_note"] = [
            message("{cost} from misses", cost=text) for text in shown(rows.words.cost, swept.miss_cost)
        ]
    return fields


def _bars(swept: Sweep) -> dict[str, Any]:
    """How each class's scores lie along the slider, scaled to the class's own peak so that a rare one shows."""
    steps = spaced(len(swept.thresholds), _BARS + 1)
    densities = [(np.diff(total[steps]) / np.diff(steps))[::-1] for total in (swept.fp, swept.tp)]
    return {
        "edges": (1 - steps[::-1] / steps[-1]).round(4).tolist(),
        "heights": [
            np.sqrt(np.nan_to_num(ratio(density, _peak(density))).clip(max=1)).round(3).tolist()
            for density in densities
        ],
    }


def _peak(densities: Floats) -> float:
    """The bulk of a common class lies in one bar, which must not flatten the others."""
    return float(min(densities.max(), 4 * np.quantile(densities, 0.9) or np.inf))
