"""Sections as one HTML file that needs no network."""

from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evalcore.present.blocks import Section, TextRows
from evalcore.present.figures.heatmap import HeatmapOptions, confusion_heatmap
from evalcore.present.figures.intervals import weakness_figure
from evalcore.present.figures.style import CONFIG
from evalcore.present.slider import asset
from evalcore.util.wording import shortened

_TABLE_BYTES = 300_000  # with plotly's script, a report stays under 6 MB
_MOST_SLICES = 10

_environment = Environment(
    loader=PackageLoader("evalcore.present", "assets"), autoescape=True, undefined=StrictUndefined
)
_environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "ensure_ascii": False, "separators": (",", ":")}


def page_html(title: str, section: Section) -> str:
    data: dict[str, Any] = {"figures": [], "sliders": [], "config": CONFIG}

    def embed(kind: str, content: object) -> int:
        """Hands a figure or a slider to the page's script. Returns its number."""
        data[kind].append(content)
        return len(data[kind]) - 1

    return _environment.get_template("page.html").render(
        title=title,
        section=section,
        data=data,
        embed=embed,
        asset=asset,
        shortened=shortened,
        fitting=_fitting,
        most_slices=_MOST_SLICES,
        weakness_figure=weakness_figure,
        heatmap=lambda matrix: confusion_heatmap(matrix.confusion, HeatmapOptions(), is_binary=matrix.is_two_sided),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def _fitting(lines: TextRows) -> TextRows:
    """The first lines of a table, with long cells cut."""
    kept, room = [], _TABLE_BYTES
    for line in lines:
        kept.append([shortened(cell, 200) for cell in line])
        if (room := room - len(escape("".join(kept[-1])).encode()) - 10 * len(line)) < 0:
            break
    return kept
