"""A section's blocks as Streamlit elements."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.present.blocks import Cards, Charts, Folded, Section, Sentence, Targets, TextTable
from evalcore.present.cards import interval_text, targets_html
from evalcore.present.exports import table_files
from evalcore.ui.components import exports, text, widgets
from evalcore.util.messages import _, worded, worded_throughout

_MOST_IN_ORDER = 20  # past this, a table's weakest lines come first
_SENTENCES: dict[str, Callable[[str], object]] = {
    "answer": text.answer,
    "plain": text.plain,
    "soft": text.soft,
    "strong": text.strong,
    "note": text.callout,
    "warning": partial(text.callout, kind="warning"),
}


def draw(section: Section, custom: Mapping[type, Callable[[Any], None]] | None = None) -> None:
    """`custom` holds the page's way to draw some kinds of block, with its controls."""
    for block in section:
        match block:
            case object() if custom and type(block) in custom:
                custom[type(block)](block)
            case Sentence(sentence, "heading", anchor):
                st.header(worded(sentence), anchor=anchor or False)
            case Targets(judgements):
                st.html(targets_html(judgements))
            case Sentence(sentence, style):
                _SENTENCES[style](sentence)
            case Cards(cards):
                widgets.cards(cards)
            case TextTable() if block.estimates:
                _sortable(block)
            case TextTable(title, lines):
                widgets.table(lines, title)
            case Charts(figures, note, True):
                widgets.charts(figures())
                text.soft(note())
            case Charts(figures, note):
                with st.container(width=860):
                    for title, figure in figures().items():
                        widgets.chart(figure, title)
                    text.soft(note())
            case Folded(key, title, blocks):
                widgets.on_demand(title, partial(_draw_made, blocks), key=key)


def _draw_made(blocks: Callable[[], Section]) -> None:
    draw(blocks())


def fold(title: str, blocks: Callable[[], Section], key: str) -> None:
    draw([Folded(key, title, blocks)])


def _sortable(table: TextTable) -> None:
    """A name and a number of rows, then a value and an interval for each metric."""
    (name, size), body = worded_throughout(table.lines[0][:2]), table.lines[1:]
    columns: dict[str, object] = {name: [worded(line[0]) for line in body], size: table.sizes}
    formats = {size: st.column_config.NumberColumn(format="localized")}
    order = []
    for metric, estimates in table.estimates.items():
        scale, label = 100 if metric.is_share else 1, worded(metric.label)
        interval = _("{metric} interval", metric=label)
        columns[label] = [float("nan") if estimate.value is None else scale * estimate.value for estimate in estimates]
        columns[interval] = [worded(estimate.reason or interval_text(metric, estimate)) for estimate in estimates]
        formats[label] = st.column_config.NumberColumn(
            format="%.1f%%" if metric.is_share else "%.4f", help=worded(metric.help)
        )
        formats[interval] = st.column_config.TextColumn(_("95% interval"))
        if metric.key.endswith("f1") and len(body) > _MOST_IN_ORDER:
            order.append(label)
    frame = pd.DataFrame(columns)
    area = st.container(gap=None)
    area.dataframe(
        frame.sort_values(order),
        hide_index=True,
        column_config=formats,
        placeholder="–",
        height=widgets.table_height(len(body)),
        alt=worded(table.title),
    )
    with area:
        exports.show(table.title, files=table_files(table.lines))
