"""The confusion matrix, and the rows behind the cell that was clicked."""

import secrets
from dataclasses import replace

import streamlit as st

from evalcore.analysis.errors.confusion import Confusion
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.model import Analysis
from evalcore.present.blocks import Matrix
from evalcore.present.exports import matrix_lines
from evalcore.present.figures.heatmap import COST, SHARES, HeatmapOptions, confusion_heatmap
from evalcore.ui.components import browser, text, widgets
from evalcore.ui.panels import row_panel
from evalcore.ui.state import binding
from evalcore.util.wording import amount, quoted
from evalcore.workspace.access import Access


def show(opened: Access, analysis: Analysis, matrix: Matrix) -> None:
    found, label, classes = matrix.confusion, matrix.label, analysis.rows.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Confusion matrix", anchor="matrix")
        if label is not None:
            st.selectbox(
                "Label", classes, width=220, label_visibility="collapsed", **binding.to_view("label", classes[label])
            )
        options = _options(len(found.labels), found.costs is not None)
    whose = (opened.id, tuple(found.labels))
    owner, chosen, click = st.session_state.get("cell", (None, None, ""))
    chosen = chosen if owner == whose else None

    def choose() -> None:
        if at := st.session_state.get("cell_picker", {}).get("cell"):
            st.session_state.cell = (
                whose,
                options.cell_at(float(at[0]), float(at[1]), found.shape),
                secrets.token_hex(8),
            )

    left, right = st.columns([3, 2], gap="medium") if matrix.beside else (st.container(width=640), st.container())
    with left, st.container(gap=None):
        figure = confusion_heatmap(found, options, is_binary=matrix.is_two_sided, chosen=chosen)
        widgets.chart(figure, "Confusion matrix", key="heatmap", lines=matrix_lines(found))
        if analysis.shows_rows:
            data = {"chart": "heatmap", "cells": _spoken_cells(found, options)}
            browser.mount("cell_picker", data=data, on_cell_change=binding.action(choose))
        text.soft(_caption(analysis, found))
    with right:
        if matrix.beside is not None:
            text.strong(matrix.beside.title)
            widgets.table(matrix.beside.lines, matrix.beside.title)
    if chosen is not None and analysis.shows_rows:
        _cell_rows(opened, analysis, found, chosen, label)
        browser.reveal("cell_rows", ":is(canvas, .case, [role=status])", click)


def _spoken_cells(matrix: Confusion, options: HeatmapOptions) -> list[list[str]]:
    """What a screen reader says of each cell, line by line as they are drawn."""
    lines, columns = matrix.shape[::-1] if options.truth_on_columns else matrix.shape

    def spoken(line: int, column: int) -> str:
        truth, said = options.cell_at((column + 0.5) / columns, (line + 0.5) / lines, matrix.shape)
        return f"Truly {matrix.labels[truth]}, predicted {matrix.labels[said]}: {amount(matrix.counts[truth, said])}"

    return [[spoken(line, column) for column in range(columns)] for line in range(lines)]


def _options(size: int, has_costs: bool) -> HeatmapOptions:
    with st.popover("Display", icon=":material/tune:"):
        share = st.radio("Show", [*SHARES, *[COST] * has_costs], key="heatmap.share", persist_state="session")
        swap = st.toggle("Truth on the columns", key="heatmap.swap", persist_state="session")
        reverse = st.toggle("Reverse the class order", key="heatmap.reverse", persist_state="session")
        hide = size > 2 and st.toggle("Hide the diagonal", key="heatmap.hide", persist_state="session")
    return HeatmapOptions(share, swap, reverse, hide)


def _caption(analysis: Analysis, found: Confusion) -> str:
    said = "Blue is right and orange is wrong, each on its own scale."
    if len(found.members[found.shape[0] - 1]) > 1:
        said += (
            f" These are the {found.shape[0] - 1} most confused classes, and one more row and column holds the rest."
        )
    return said + (" Click a cell, or use the arrow keys and Enter, to see its rows." if analysis.shows_rows else "")


def _cell_rows(opened: Access, analysis: Analysis, found: Confusion, cell: tuple[int, int], label: int | None) -> None:
    truth, predicted = cell
    with st.container(border=True, key="cell_rows"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.strong(
                f"{analysis.rows.words.nouns.capitalize()} that are truly {quoted(found.labels[truth])} and "
                f"predicted {quoted(found.labels[predicted])}"
            )
            st.button(
                "Close",
                type="tertiary",
                icon=":material/close:",
                on_click=binding.action(st.session_state.pop, "cell", None),
            )
        chosen = RowFilter(wrong_only=False, true=found.members[truth], predicted=found.members[predicted])
        row_panel.show(opened, analysis, analysis.select(replace(chosen, label=label)), "cell")
