"""The table behind the live threshold slider. Its script only looks these values up and draws them."""

from importlib.resources import files
from typing import Any

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.thresholds.grid import GRID_SIZE
from evalcore.analysis.thresholds.sweep import Sweep, cost_columns, outcome, sweep, with_row_costs
from evalcore.data.predictions import Predictions
from evalcore.data.view import View
from evalcore.metrics.catalogue import FALSE_ALARM_RATE, PRECISION, RECALL, f_score
from evalcore.present.cards import interval_text
from evalcore.present.figures.heatmap import BINARY_NAMES
from evalcore.present.figures.style import RIGHT, WRONG
from evalcore.stats.intervals import wilson
from evalcore.stats.sampling import sampling
from evalcore.util.arrays import Floats, ratio, roundest, spaced
from evalcore.util.cache import cached_recently
from evalcore.util.wording import amount, compact, exact, number, percent, plural, quoted, told_apart


def asset(name: str) -> str:
    return (files("evalcore.present") / "assets" / name).read_text(encoding="utf-8")


def slider_data(analysis: Analysis, most: int = GRID_SIZE) -> dict[str, Any]:
    """`grid` has a column of values for each field, by rising threshold; `now` has the decisions in force."""
    rows, view = analysis.rows, analysis.view
    thresholds = analysis.grid(rows, most)
    thresholds = thresholds[spaced(len(thresholds), most + 1)]
    costs = {"cost_fp": view.cost_fp, "cost_fn": view.cost_fn} if view.has_costs else {}
    terms = View(beta=view.beta, prevalence=view.prevalence, **costs)  # type: ignore[arg-type]
    table = _table(rows, tuple(thresholds.tolist()), terms, tuple(analysis.histogram_edges(thresholds)))
    threshold = analysis.threshold
    flagged = float(analysis.summary.row_counts.flagged[1])
    start = int(np.abs(np.array(table["flagged"]) - flagged).argmin())
    at = table["grid"]["value"][start] if threshold is None else threshold
    now = _fields(outcome(analysis.summary, view), np.array([at]), terms, table["scales"], None)
    if threshold is None:
        now |= {"lead": ["With the file's own predictions"], "threshold": [""]}
    elif analysis.rule.cross_fits:
        now["lead"] = [f"At a threshold near {number(threshold)}, chosen on other rows"]
    if view.prevalence is None:  # the same intervals as on every other page
        for field, metric in (("precision", PRECISION), ("recall", RECALL), ("f", f_score(view.beta))):
            now[f"{field}_note"] = [interval_text(metric, metric.estimate(analysis.summary))]
    return {name: part for name, part in table.items() if name not in ("scales", "flagged")} | {
        "now": now,
        "start": start,
    }


@cached_recently
def _table(rows: Predictions, grid: tuple[float, ...], terms: View, bar_edges: tuple[float, ...]) -> dict[str, Any]:
    thresholds = np.array(grid)
    plain = with_row_costs(sweep(rows, thresholds), rows, cost_columns(terms))
    found = plain.priced(terms).at_prevalence(terms.prevalence)
    edges = np.array(bar_edges)
    # Costs near the least are what matters, so the curve may run off the top.
    ceiling = max(1.5 * min(found.cost[0], found.cost[-1]), 1.5 * found.cost.min()) or found.cost.max() or 1.0
    ceiling = roundest(ceiling, ceiling, 1.3 * ceiling)
    scales = (float(edges[-1]), float(edges[0]), float(ceiling))
    sizes = sampling(rows).threshold_sizes(thresholds, found.counts) if terms.prevalence is None else None
    fields = _fields(found, thresholds, terms, scales, sizes)
    cards = [("Precision", "precision"), ("Recall", "recall"), (f_score(terms.beta).label, "f")]
    cards += [("Rows flagged", "flagged"), *[("Total cost", "cost")] * terms.has_costs]
    return {
        "grid": {name: column[::-1] for name, column in fields.items()},
        "ticks": [f"{value:.3g}" for value in thresholds[::-1][spaced(len(thresholds), 5)]],
        "cards": cards,
        "plots": _plots(rows, found, edges, ceiling if terms.has_costs else None),
        "sentence": _sentence(rows, found, terms),
        "classes": told_apart(rows.classes, 24),
        "cellNames": BINARY_NAMES,
        "colours": [RIGHT, WRONG],
        "scales": scales,
        "flagged": plain.flagged_rows[::-1].tolist(),
    }


def _sentence(rows: Predictions, found: Sweep, terms: View) -> list[str | list[str]]:
    """Text, with a field's name in a list wherever its value goes."""
    positives = amount(round(float(found.counts.actual[0]), 9 if terms.prevalence is None else 0))
    restated = "" if terms.prevalence is None else f" (Restated for a positive rate of {percent(terms.prevalence)}.)"
    return [
        *(["lead"], ", the model flags ", ["flagged_rows"], f" as {quoted(rows.classes[1])}. "),
        *("It finds ", ["tp"], f" of the {positives} true ones and raises ", ["alarms"], f".{restated}"),
    ]


def _plots(rows: Predictions, found: Sweep, edges: Floats, cost_ceiling: float | None) -> list[dict[str, Any]]:
    """A curve names the fields that hold its x and y, both from 0 to 1."""
    scores = [f"{value:,.5g}" for value in np.linspace(edges[-1], edges[0], 3)]
    shares = {"xTicks": ["0%", "50%", "100%"], "yTicks": ["0%", "50%", "100%"]}
    chance = round(float(np.nan_to_num(PRECISION.of(found.counts)[-1])), 4)
    histogram = {
        "at": "position",
        "bars": _bars(rows, edges),
        "sides": told_apart(rows.classes, 12),
    }
    pr = {"curve": ["recall_at", "precision_at"], "guide": [0, chance, 1, chance]}
    roc = {"curve": ["alarms_at", "recall_at"], "guide": [0, 0, 1, 1]}
    plots: list[dict[str, Any]] = [
        {"title": "Scores of each true class", "x": "Score", "xTicks": scores, **histogram},
        {"title": "Precision and recall", "x": "Recall", "y": "Precision", **shares, **pr},
        {"title": "ROC", "x": "False-alarm rate", "y": "Recall", **shares, **roc},
    ]
    if cost_ceiling is not None:
        ticks = {"xTicks": scores, "yTicks": [compact(cost_ceiling * share) for share in (0, 0.5, 1)]}
        plots.insert(0, {"title": "Total cost", "x": "Threshold", "curve": ["position", "cost_at"], **ticks})
    return plots


def _fields(
    found: Sweep,
    thresholds: Floats,
    terms: View,
    scales: tuple[float, float, float],
    sizes: tuple[Floats, Floats] | None,
) -> dict[str, list[Any]]:
    counts = found.counts

    def shown(text: Any, values: Floats) -> list[str]:
        return list(map(text, values.tolist()))

    def drawn(values: Floats) -> list[float | None]:
        return [None if value != value else value for value in np.clip(values, 0, 1).round(4).tolist()]

    fields: dict[str, list[Any]] = {"value": thresholds.tolist(), "threshold": shown(exact, thresholds)}
    fields["lead"] = [f"At a threshold of {text}" for text in fields["threshold"]]
    for place, (name, metric) in enumerate((("precision", PRECISION), ("recall", RECALL))):
        shares = metric.of(counts)
        low, high = (shown(percent, end) for end in wilson(np.nan_to_num(shares), sizes[place] if sizes else 1))
        reason = metric.undefined.replace("{class}", "positive")
        notes = [
            reason if np.isnan(share) else f"{a} to {b}" * bool(sizes)
            for share, a, b in zip(shares, low, high, strict=True)
        ]
        fields |= {name: shown(percent, shares), f"{name}_note": notes, f"{name}_at": drawn(shares)}
    decimals = 9 if terms.prevalence is None else 0  # restated rows are imaginary, so fractions of them say nothing
    fields |= {name: shown(amount, getattr(counts, name).round(decimals)) for name in ("tp", "fp", "fn", "tn")}
    share_flagged = counts.flagged / (counts.flagged + counts.fn + counts.tn)
    fields |= {
        "f": shown(percent, f_score(terms.beta).of(counts)),
        "flagged": shown(amount, counts.flagged.round(decimals)),
        "flagged_rows": [plural(count, "row") for count in counts.flagged.round(decimals).tolist()],
        "alarms": [plural(count, "false alarm") for count in counts.fp.round(decimals).tolist()],
        "flagged_note": [f"{text} of all" for text in shown(percent, share_flagged)],
        "alarms_at": drawn(FALSE_ALARM_RATE.of(counts)),
        "position": drawn((thresholds - scales[0]) / (scales[1] - scales[0])),
    }
    if terms.has_costs:
        fields |= {
            "cost": shown(amount, found.cost),
            "cost_at": drawn(np.where(found.cost > scales[2], np.nan, found.cost / scales[2])),
        }
        fields["cost_note"] = [f"{text} from misses" for text in shown(amount, found.miss_cost)]
    return fields


def _bars(rows: Predictions, edges: Floats) -> dict[str, Any]:
    """Each class's density, scaled to its own peak so that a rare class shows."""
    found = sweep(rows, np.concatenate([[np.inf], edges[1:-1], [-np.inf]]))
    densities = [(np.diff(total) / -np.diff(edges))[::-1] for total in (found.fp, found.tp)]
    return {
        "edges": ((edges[::-1] - edges[-1]) / (edges[0] - edges[-1])).round(4).tolist(),
        "heights": [np.nan_to_num(ratio(density, density.max())).round(3).tolist() for density in densities],
    }
