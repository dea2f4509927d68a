"""One palette and one layout. Colours are chosen to read on light and dark, and to differ without red or green."""

import html
import math
from collections.abc import Iterable
from typing import Any
from unicodedata import east_asian_width

from evalcore.util.messages import worded, worded_throughout
from evalcore.util.wording import shortened, told_apart

# Plotly's JSON, for a whole figure and for its parts.
Figure = dict[str, Any]
Trace = dict[str, Any]
Axis = dict[str, Any]
ErrorBars = dict[str, Any]

RIGHT, WRONG, NEUTRAL = "#2f80c9", "#e5771c", "#8a919c"
MODEL_COLOURS = (RIGHT, "#b0529e", "#1a9e7c", "#c79a12", "#7466d4", "#d1504f", "#3aa7c4", "#8f6a4a", "#76962b", NEUTRAL)
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
# The dashboard's own font, and then the system's. None is fetched.
FONTS = '"Source Sans", system-ui, "PingFang TC", "Microsoft JhengHei", "Noto Sans CJK TC", sans-serif'


def tint(colour: str, alpha: float) -> str:
    return f"rgba({int(colour[1:3], 16)},{int(colour[3:5], 16)},{int(colour[5:7], 16)},{alpha})"


def _room(text: str, most: int) -> int:
    """How many characters of such a text fit in the width of `most` letters. A Chinese one is two wide."""
    width = len(text) + sum(east_asian_width(character) in ("W", "F") for character in text)
    return most if width <= most else most * len(text) // width


def literal(text: str, most: int = 60) -> str:
    """A message or users' text, kept from being read as plotly's markup or as a template."""
    text = " ".join(worded(text).split())
    return html.escape(shortened(text, _room(text, most)), quote=False).replace("%{", "%&#123;")


def values(numbers: Iterable[Any]) -> list[float | None]:
    """Numbers for JSON, no longer than a picture needs."""
    return [float(f"{number:.8g}") if number is not None and math.isfinite(number) else None for number in numbers]


def axis(title: str, **settings: object) -> Axis:
    return {
        "title": {"text": title, "standoff": 14},
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
    } | settings


def share_axis(title: str) -> Axis:
    return axis(title, tickformat=".0%", range=[-0.02, 1.02])


def label_axis(title: str, labels: list[str], most: int = 24, **settings: object) -> Axis:
    """Labels at whole-number positions, so that “1”, “2”, “10” stay names and two long ones cannot merge."""
    labels = list(map(worded, labels))
    room = min((_room(label, most) for label in labels), default=most)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(literal, told_apart(labels, room)))}
    return axis(title, showgrid=False, range=[-0.5, len(labels) - 0.5], **ticks) | settings


def line(x: Iterable[Any], y: Iterable[Any], colour: str, name: str = "", **settings: object) -> Trace:
    trace = {"type": "scatter", "mode": "lines", "x": values(x), "y": values(y), "name": literal(name, 30)}
    return trace | {"line": {"color": colour, "width": 2.5}, "showlegend": bool(name)} | settings


def guide(x: Iterable[Any], y: Iterable[Any], name: str = "") -> Trace:
    return line(x, y, NEUTRAL, name, hoverinfo="skip") | {"line": {"color": NEUTRAL, "width": 1.5, "dash": "dot"}}


def with_fewer_ticks(labels: Axis, every: int) -> Axis:
    """Keeps one label in `every`, counted back from the last."""
    return labels | {part: labels[part][::-every][::-1] for part in ("tickvals", "ticktext")}


def whiskers(middle: Iterable[Any], low: Iterable[Any], high: Iterable[Any], colour: str) -> ErrorBars:
    below, above = [], []
    for value, start, end in zip(middle, low, high, strict=True):
        has_interval = None not in (value, start, end)
        below.append(value - start if has_interval else None)
        above.append(end - value if has_interval else None)
    return {
        "type": "data",
        "array": values(above),
        "arrayminus": values(below),
        "color": colour,
        "thickness": 2,
        "width": 0,
    }


def figure(traces: list[Trace], x: Axis, y: Axis, height: int = 340, **layout: object) -> Figure:
    """Each message in it is worded now, so a figure must never be cached."""
    frame = {
        "height": height,
        "font": {"family": FONTS},
        "margin": {"l": 8, "r": 12, "t": 12, "b": 8},
        "xaxis": x,
        "yaxis": y,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hovermode": "closest",
        "dragmode": False,
    }
    return {"data": worded_throughout(traces), "layout": worded_throughout(frame | layout)}
