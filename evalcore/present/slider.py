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
from evalcore.present.blocks import SliderData
from evalcore.present.cards import interval_text
from evalcore.present.figures.heatmap import BINARY_NAMES
from evalcore.present.figures.style import MODEL_COLOURS, NEUTRAL, RIGHT, WRONG
from evalcore.stats.intervals import wilson
from evalcore.stats.sampling import sampling
from evalcore.tasks.binary import Binary
from evalcore.util.arrays import Floats, ratio, roundest, spaced
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message_in
from evalcore.util.wording import amount, compact, exact, number, percent, plural, told_apart
from evalcore.view.objective import Objective

_TICKS, _BARS = 6, 40
_TICK_LEEWAY = 0.045  # the share of the slider by which a tick may move to reach a round number
_F_COLOUR, _RECALL_COLOUR = MODEL_COLOURS[1:3]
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
            "lead": ["Under the decision rule" if analysis.applied_rule else "With the file's own predictions"],
            "threshold": [""],
        }
    elif analysis.rule.cross_fits:
        now["lead"] = [f"At a threshold near {number(threshold)}, chosen on other rows"]
    if view.prevalence is None:  # the same intervals as on every other page
        for field, metric in (("precision", PRECISION), ("recall", RECALL), ("f", f_score(view.beta))):
            now[f"{field}_note"] = [interval_text(metric, metric.estimate(analysis.summary))]
    for_script = {name: part for name, part in table.items() if name not in ("ceiling", "flagged")}
    return for_script | {"now": now, "start": start}


@cached_recently
def _table(rows: Binary, grid: tuple[float, ...], objective: Objective) -> SliderData:
    thresholds = np.array(grid)
    unpriced = with_row_costs(sweep(rows, thresholds), rows, objective.cost_columns)
    swept = unpriced.priced(objective).at_prevalence(objective.prevalence)
    ceiling = _cost_ceiling(swept.cost)
    sizes = sampling(rows).threshold_sizes(thresholds, swept.counts) if objective.prevalence is None else None
    fields = _fields(rows, swept, thresholds, objective, ceiling, sizes)
    f_label = f_score(objective.beta).label
    cards = [("Precision", "precision"), ("Recall", "recall"), (f_label, "f"), ("Flagged", "flagged")]
    lines = [
        ("Precision", "precision_at", RIGHT),
        ("Recall", "recall_at", _RECALL_COLOUR),
        (f_label, "f_at", _F_COLOUR),
    ]
    if objective.has_costs:
        cards.append(("Total cost", "cost"))
        lines.append((f"Cost (0 to {compact(ceiling)})", "cost_at", NEUTRAL))
    return {
        "grid": {name: column[::-1] for name, column in fields.items()},
        "ticks": _ticks(thresholds[::-1]),
        "cards": cards,
        "lines": lines,
        "bars": _bars(unpriced),
        "plots": _plots(swept),
        "sentence": _sentence(rows, swept, objective),
        "classes": told_apart(rows.names[:2], 24),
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


def _sentence(rows: Binary, swept: Sweep, objective: Objective) -> list[str | list[str]]:
    """Text, with a field's name in a list wherever its value goes."""
    positives = amount(round(float(swept.counts.actual[0]), 9 if objective.prevalence is None else 0))
    restated = (
        "" if objective.prevalence is None else f" (Restated for a positive rate of {percent(objective.prevalence)}.)"
    )
    return [
        *(["lead"], ", the model flags ", ["flagged_rows"], f" as {rows.label(1)}. "),
        *("It finds ", ["tp"], f" of the {positives} true ones and raises ", ["alarms"], f".{restated}"),
    ]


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
        {"title": "Precision against recall", "x": "Recall", "y": "Precision", **pr},
        {"title": "ROC", "x": "False-alarm rate", "y": "Recall", **roc},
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
    fields["lead"] = [f"At a threshold of {text}" for text in fields["threshold"]]
    for place, (name, metric) in enumerate((("precision", PRECISION), ("recall", RECALL))):
        shares = metric.of(counts)
        intervals = [""] * len(shares)
        if sizes:
            lows, highs = wilson(np.nan_to_num(shares), sizes[place])
            intervals = [
                f"{low} to {high}" for low, high in zip(shown(percent, lows), shown(percent, highs), strict=True)
            ]
        reason = metric.undefined(message_in("class", "positive"))
        notes = [reason if np.isnan(share) else interval for share, interval in zip(shares, intervals, strict=True)]
        fields |= {name: shown(percent, shares), f"{name}_note": notes, f"{name}_at": drawn(shares)}
    decimals = 9 if objective.prevalence is None else 0  # restated rows are imaginary, so fractions of them say nothing
    fields |= {name: shown(amount, getattr(counts, name).round(decimals)) for name in ("tp", "fp", "fn", "tn")}
    share_flagged = counts.flagged / (counts.flagged + counts.fn + counts.tn)
    fields |= {
        "f": shown(percent, f_score(objective.beta).of(counts)),
        "flagged": shown(amount, counts.flagged.round(decimals)),
        "flagged_rows": [rows.words.count(count) for count in counts.flagged.round(decimals).tolist()],
        "alarms": [plural(count, "false alarm") for count in counts.fp.round(decimals).tolist()],
        "flagged_note": [f"{text} of all" for text in shown(percent, share_flagged)],
        "alarms_at": drawn(FALSE_ALARM_RATE.of(counts)),
        "f_at": drawn(f_score(objective.beta).of(counts)),
    }
    if objective.has_costs:
        fields |= {
            "cost": shown(rows.words.cost, swept.cost),
            "cost_at": drawn(np.where(swept.cost > ceiling, np.nan, swept.cost / ceiling)),
        }
        fields["cost_note"] = [f"{text} from misses" for text in shown(rows.words.cost, swept.miss_cost)]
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
