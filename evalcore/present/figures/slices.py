"""The small chart beside each slice."""

from collections.abc import Sequence

from evalcore.analysis.slices import BlindSpot, Lag, Weakness
from evalcore.analysis.slices.results import CELL
from evalcore.present.blind_spots import figures
from evalcore.present.figures.style import (
    NEUTRAL,
    WRONG,
    Figure,
    axis,
    figure,
    label_axis,
    line,
    literal,
    tint,
    values,
    whiskers,
)
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import capitalized

_KINDS = {
    "misses": message("Misses here"),
    "false alarms": message("False alarms here"),
    "errors": message("Errors here"),
    "no class": message("No class here"),
    "cost": message("Cost here"),
    CELL: message("In this cell here"),
}
_ROOM_FOR_TAGS = 1.35  # of the longest bar


def weakness_figure(weaknesses: tuple[Weakness, ...]) -> Figure:
    labels, rates, lows, highs, texts = [], [], [], [], []
    for weakness in weaknesses:
        labels += [_KINDS.get(weakness.kind, _("Error here")), _("elsewhere")]
        rates += [weakness.rate, weakness.rate_elsewhere]
        lows += [weakness.low, None]
        highs += [weakness.high, None]
        texts += [weakness.text(weakness.rate), weakness.text(weakness.rate_elsewhere)]
    return _bars(labels, rates, texts, lows, highs)


def lag_figure(lag: Lag, model: str, baseline: str) -> Figure:
    sizes, no_ends = [lag.model, lag.baseline], [None, None]
    return _bars([model, baseline], sizes, list(map(lag.metric.text, sizes)), no_ends, no_ends)


def _bars(
    labels: list[str], sizes: list[float], texts: list[str], lows: Sequence[float | None], highs: Sequence[float | None]
) -> Figure:
    """In pairs, of which the first is the one that stands out."""
    places = list(range(len(labels)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values(sizes),
        "y": places,
        "marker": {"color": [tint(WRONG, 0.75), tint(NEUTRAL, 0.5)] * (len(labels) // 2)},
        "error_x": whiskers(sizes, lows, highs, NEUTRAL),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    ends = [max(high or size, 0) for high, size in zip(highs, sizes, strict=True)]
    shown = [f" {worded(text)}" for text in texts]
    tags = line(ends, places, NEUTRAL, mode="text", text=shown, textposition="middle right", hoverinfo="skip")
    start = min(0, *sizes)
    x = axis("", visible=False, range=[start, start + _ROOM_FOR_TAGS * (max(ends) - start)])
    y = label_axis("", labels, range=[len(labels) - 0.5, -0.5])
    return figure([bars, tags], x, y, 24 + 28 * len(labels), bargap=0.25)


def blind_spot_figure(spot: BlindSpot, measure: str) -> Figure:
    """Expected against observed: for the slice's low, middle and high scores, or else for all its rows."""
    parts = spot.thirds or (spot.whole,)
    low, middle, high = message_in("scores", "Low"), message_in("scores", "Middle"), message_in("scores", "High")
    names = {1: [message_in("scores", "All")], 2: [low, high], 3: [low, middle, high]}[len(parts)]
    places, observed = list(range(len(parts))), [part.observed for part in parts]
    expected_texts, observed_texts = zip(*(figures(spot, part) for part in parts), strict=True)
    expected_line = line(
        places,
        [part.expected for part in parts],
        NEUTRAL,
        _("Expected"),
        mode="lines+markers",
        line={"color": NEUTRAL, "width": 2, "dash": "dot"},
        marker={"size": 8, "symbol": "circle-open", "line": {"width": 2}},
        hovertext=[_("Expected: {value}", value=text) for text in expected_texts],
        hoverinfo="text",
    )
    observed_line = line(
        places,
        observed,
        WRONG,
        _("Observed"),
        mode="lines+markers",
        marker={"size": 8},
        error_y=whiskers(observed, [part.low for part in parts], [part.high for part in parts], tint(WRONG, 0.6)),
        hovertext=[_("Observed: {value}", value=text) for text in observed_texts],
        hoverinfo="text",
    )
    across = _("The model's predictions here") if spot.outcome == "value" else _("The model's scores here")
    x = label_axis(across if spot.thirds else "", names)
    scale = {} if spot.outcome == "value" else {"tickformat": "~%", "rangemode": "tozero"}
    title = worded(measure).removeprefix("the ")
    y = axis(literal(capitalized(title), 24), nticks=5, **scale)
    return figure([expected_line, observed_line], x, y, 230)
