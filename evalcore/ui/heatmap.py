"""The confusion matrix, and the rows behind the cell that was clicked."""

import secrets
from dataclasses import replace

import streamlit as st

from evalcore.analysis.confusion import Confusion, confusion, label_confusion, most_confused
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.mistakes import RowFilter
from evalcore.present import tables
from evalcore.present.figures.heatmap import MOST_CLASSES, SHARES, HeatmapOptions, confusion_heatmap
from evalcore.store import Access
from evalcore.ui import binding, browser, row_panel, text, widgets
from evalcore.wording import quoted

_MOST_LISTED = 200


def show(opened: Access, evaluation: Evaluation) -> None:
    summary, classes = evaluation.summary, evaluation.rows.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Confusion matrix", anchor=False)
        label = None
        if evaluation.task == "multilabel":
            tied = binding.to_view("label", evaluation.view.label if evaluation.view.label in classes else classes[0])
            label = classes.index(st.selectbox("Label", classes, width=220, label_visibility="collapsed", **tied))
        options = _options(len(classes) if label is None else 2)
    found = (
        confusion(summary, most_confused([summary], MOST_CLASSES)) if label is None else label_confusion(summary, label)
    )
    whose = (opened.id, tuple(found.labels))
    owner, chosen, click = st.session_state.get("cell", (None, None, ""))
    chosen = chosen if owner == whose else None

    def choose() -> None:
        if at := st.session_state.get("cell_picker", {}).get("cell"):
            across, down = (min(max(int(place), 0), len(whose[1]) - 1) for place in at)
            st.session_state.cell = (whose, options.cell_at(across, down, len(whose[1])), secrets.token_hex(8))

    left, right = st.columns([3, 2], gap="medium")
    with left, st.container(gap=None):
        figure = confusion_heatmap(found, options, is_binary=evaluation.task != "multiclass", chosen=chosen)
        widgets.chart(figure, "Confusion matrix", key="heatmap")
        if evaluation.disclosure.rows:
            data = {"chart": "heatmap", "size": len(found.labels)}
            browser.mount("cell_picker", data=data, on_cell_change=binding.action(choose))
        text.soft(_caption(evaluation, found))
    with right:
        _beside(evaluation)
    if chosen is not None and evaluation.disclosure.rows:
        _cell_rows(opened, evaluation, found, chosen, label)
        browser.reveal("cell_rows", ":is(canvas, [role=status])", click)


def _options(size: int) -> HeatmapOptions:
    with st.popover("Display", icon=":material/tune:"):
        share = st.radio("Show", list(SHARES), key="heatmap.share", persist_state="session")
        swap = st.toggle("Truth on the columns", key="heatmap.swap", persist_state="session")
        reverse = st.toggle("Reverse the class order", key="heatmap.reverse", persist_state="session")
        hide = size > 2 and st.toggle("Hide the diagonal", key="heatmap.hide", persist_state="session")
    return HeatmapOptions(share, swap, reverse, hide)


def _caption(evaluation: Evaluation, found: Confusion) -> str:
    said = "Blue is right and orange is wrong, each on its own scale."
    if len(found.members[-1]) > 1:
        said += f" These are the {len(found.labels) - 1} most confused classes. The last cell holds all the rest."
    return said + (" Click a cell to see its rows." if evaluation.disclosure.rows else "")


def _beside(evaluation: Evaluation) -> None:
    if evaluation.task == "multilabel":
        widgets.table(
            tables.label_counts(evaluation, list(range(len(evaluation.rows.classes)))), "Each label's 2×2 table"
        )
    elif len(ranking := tables.confusion_ranking(evaluation, _MOST_LISTED)) > 1:
        text.strong("Commonest confusions")
        widgets.table(ranking, "Commonest confusions")


def _cell_rows(
    opened: Access, evaluation: Evaluation, found: Confusion, cell: tuple[int, int], label: int | None
) -> None:
    truth, predicted = cell
    with st.container(border=True, key="cell_rows"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.strong(
                f"Rows that are truly {quoted(found.labels[truth])} and predicted {quoted(found.labels[predicted])}"
            )
            st.button(
                "Close",
                type="tertiary",
                icon=":material/close:",
                on_click=binding.action(st.session_state.pop, "cell", None),
            )
        chosen = RowFilter(wrong_only=False, true=found.members[truth], predicted=found.members[predicted])
        row_panel.show(opened, evaluation, evaluation.select(replace(chosen, label=label)), "cell")
