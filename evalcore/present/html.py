"""Sections as HTML: one file that needs no network, or a light page that fetches its scripts."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import compress, repeat, zip_longest
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from evalcore.present.blocks import NO_FINDING, Folded, Matrix, Section, TextRows
from evalcore.present.cards import gauge_html, targets_html, term_in_english
from evalcore.present.exports import EXPORT_WORDS, matrix_lines, table_files
from evalcore.present.figures.heatmap import (
    MATRIX_HEADING,
    MOST_CLASSES_WITH_ZEROS,
    PLAIN_NAMES,
    HeatmapOptions,
    confusion_heatmap,
    shades,
)
from evalcore.present.figures.style import CONFIG, NEUTRAL, RIGHT, WRONG, tint
from evalcore.present.slider import asset
from evalcore.present.working import working_html
from evalcore.util.languages import LANGUAGES, current
from evalcore.util.messages import _, worded, worded_throughout
from evalcore.util.wording import amount, shortened
from evalcore.version import __version__

_TABLE_BYTES = 150_000  # with plotly's script, a report stays under 6 MB

_environment = Environment(
    loader=PackageLoader("evalcore.present", "assets"), autoescape=True, undefined=StrictUndefined, finalize=worded
)
_environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "ensure_ascii": False, "separators": (",", ":")}
_TAG_BYTES = 10  # around each cell


def page_script() -> str:
    return asset("export.js") + asset("slider.js") + asset("report.js")


def plotly_script() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def page_html(title: str, section: Section, *, is_served: bool = False, is_fragment: bool = False) -> str:
    """A served page fetches its scripts, and has a way into the dashboard. A fragment, for a notebook, has none."""
    data: dict[str, Any] = {
        "figures": [],
        "sliders": [],
        "files": [],
        "config": CONFIG,
        "words": worded_throughout(EXPORT_WORDS),
    }

    def embed(kind: str, content: object) -> int:
        """Hands a figure, a slider or files to the page's script. Returns its number."""
        data[kind].append(worded_throughout(content))
        return len(data[kind]) - 1

    return _environment.get_template("page.html").render(
        title=title,
        section=section,
        data=data,
        embed=embed,
        asset=asset,
        shortened=shortened,
        fitting=_fitting,
        heatmap=lambda matrix: confusion_heatmap(matrix.confusion, HeatmapOptions(), is_binary=matrix.is_two_sided),
        cells=_cells,
        matrix_lines=matrix_lines,
        table_files=table_files,
        gauge=gauge_html,
        no_finding=NO_FINDING,
        working_html=working_html,
        term_in_english=term_in_english,
        _=_,
        worded=worded,
        matrix_heading=MATRIX_HEADING,
        language=current.get(),
        languages=LANGUAGES,
        targets_html=targets_html,
        anchors=set(_anchors(section)),
        is_served=is_served,
        is_fragment=is_fragment,
        version=__version__,
        scripts=[] if is_served or is_fragment else [plotly_script(), page_script()],
    )


def _anchors(section: Section) -> Iterator[str | None]:
    for block in section:
        if isinstance(block, Folded):
            yield block.key
        elif isinstance(block, Matrix):
            yield "matrix"
        else:
            yield getattr(block, "anchor", None)


def _cells(matrix: Matrix) -> list[list[tuple[str, str, str]]]:
    """Each cell's count, its name and its colour."""
    confusion = matrix.confusion
    size = len(confusion.labels)
    shade = shades(confusion.counts, np.identity(size, bool)[: confusion.shape[0]])

    def cell(truth: int, predicted: int, count: float) -> tuple[str, str, str]:
        text = amount(count) if count or size <= MOST_CLASSES_WITH_ZEROS else ""
        name = PLAIN_NAMES[truth][predicted] if matrix.is_two_sided and predicted < 2 else ""
        return text, name, _cell_colour(shade[truth, predicted])

    return [
        [cell(truth, predicted, count) for predicted, count in enumerate(line)]
        for truth, line in enumerate(confusion.counts.tolist())
    ]


def _cell_colour(shade: float) -> str:
    if shade > 0:
        hue = RIGHT
    elif shade:
        hue = WRONG
    else:
        hue = NEUTRAL
    return tint(hue, round(0.07 + 0.43 * abs(shade), 2))


def _fitting(lines: TextRows) -> TextRows:
    """The first lines of a table, with long cells cut and without empty columns."""
    is_filled = [not place or any(cells) for place, cells in enumerate(zip_longest(*lines[1:]))] or repeat(True)
    first_lines, room = [], _TABLE_BYTES
    for line in lines:
        cells = [shortened(worded(cell), 200) for cell in compress(line, is_filled)]
        first_lines.append(cells)
        room -= len(escape("".join(cells)).encode()) + _TAG_BYTES * len(cells)
        if room < 0:
            break
    return first_lines
