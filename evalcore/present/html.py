"""Sections as HTML: one file that needs no network, or a light page that fetches its scripts."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from evalcore.present.blocks import NO_FINDING, Folded, Matrix, Section, TextRows
from evalcore.present.cards import gauge_html, targets_html
from evalcore.present.exports import matrix_lines, table_files
from evalcore.present.figures.heatmap import PLAIN_NAMES, HeatmapOptions, confusion_heatmap, shades
from evalcore.present.figures.intervals import weakness_figure
from evalcore.present.figures.style import CONFIG, NEUTRAL, RIGHT, WRONG, tint
from evalcore.present.slider import asset
from evalcore.util.wording import amount, shortened
from evalcore.version import __version__

_TABLE_BYTES = 150_000  # with plotly's script, a report stays under 6 MB
_MOST_SLICES = 10

_environment = Environment(
    loader=PackageLoader("evalcore.present", "assets"), autoescape=True, undefined=StrictUndefined
)
_environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "ensure_ascii": False, "separators": (",", ":")}


def page_script() -> str:
    return asset("export.js") + asset("slider.js") + asset("report.js")


def plotly_script() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def page_html(title: str, section: Section, *, is_served: bool = False, is_fragment: bool = False) -> str:
    """A served page fetches its scripts, and has a way into the dashboard. A fragment, for a notebook, has none."""
    data: dict[str, Any] = {"figures": [], "sliders": [], "files": [], "config": CONFIG}

    def embed(kind: str, content: object) -> int:
        """Hands a figure, a slider or files to the page's script. Returns its number."""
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
        cells=_cells,
        matrix_lines=matrix_lines,
        table_files=table_files,
        gauge=gauge_html,
        no_finding=NO_FINDING,
        targets_html=targets_html,
        anchors=set(_anchors(section)),
        is_served=is_served,
        is_fragment=is_fragment,
        version=__version__,
        scripts=[] if is_served or is_fragment else [plotly_script(), page_script()],
    )


def _anchors(section: Section) -> Iterator[str | None]:
    for block in section:
        yield (
            block.key
            if isinstance(block, Folded)
            else "matrix"
            if isinstance(block, Matrix)
            else getattr(block, "anchor", None)
        )


def _cells(matrix: Matrix) -> list[list[tuple[str, str, str]]]:
    """Each cell's count, its name and its colour."""
    found = matrix.confusion
    shade = shades(found.counts, np.identity(len(found.labels), bool)[: found.shape[0]])
    return [
        [
            (
                amount(count) if count or len(found.labels) <= 4 else "",
                PLAIN_NAMES[truth][said] if matrix.is_two_sided and said < 2 else "",
                tint(
                    RIGHT if (tone := shade[truth, said]) > 0 else WRONG if tone else NEUTRAL,
                    round(0.07 + 0.43 * abs(tone), 2),
                ),
            )
            for said, count in enumerate(line)
        ]
        for truth, line in enumerate(found.counts.tolist())
    ]


def _fitting(lines: TextRows) -> TextRows:
    """The first lines of a table, with long cells cut."""
    kept, room = [], _TABLE_BYTES
    for line in lines:
        kept.append([shortened(cell, 200) for cell in line])
        if (room := room - len(escape("".join(kept[-1])).encode()) - 10 * len(line)) < 0:
            break
    return kept
