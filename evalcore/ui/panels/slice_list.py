"""Weak slices, each with its numbers, its picture and a way into its rows."""

from collections.abc import Callable

import streamlit as st

from evalcore.analysis.slices.findings import Slice
from evalcore.present.blocks import Section, WeakSlice
from evalcore.present.figures.intervals import weakness_figure
from evalcore.ui.components import text, widgets
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session

_SHOWN_AT_FIRST = 6


def show(section: Section, key: str, show_rows: Callable[[Slice, int], None] | None) -> None:
    """`show_rows` is None for a visitor who may not see rows."""
    slices = [block for block in section if isinstance(block, WeakSlice)]
    shown = slices if st.session_state.get(f"{key}.all") else slices[:_SHOWN_AT_FIRST]

    def draw_slice(block: WeakSlice) -> None:
        if block in shown:
            _slice(block, key, shown.index(block), show_rows)
        if block is slices[-1] and len(slices) > _SHOWN_AT_FIRST:
            st.toggle(f"Show all {len(slices)} slices", key=f"{key}.all")

    draw(section, {WeakSlice: draw_slice})


def _slice(block: WeakSlice, key: str, place: int, show_rows: Callable[[Slice, int], None] | None) -> None:
    weak_slice, conditions = block.slice, tuple(map(str, block.slice.conditions))
    with st.container(border=True):
        words, picture = st.columns([3, 2], vertical_alignment="center")
        with picture:
            widgets.chart(
                weakness_figure(weak_slice.weaknesses),
                "The rate in this slice and elsewhere",
                key=f"{key}.chart{place}",
            )
        with words:
            text.strong(weak_slice.description)
            text.plain(block.detail)
            text.pictures(block.pictures)
            if show_rows is None:
                return
            with st.container(horizontal=True, vertical_alignment="center"):
                narrow = binding.action(session.narrow, conditions)
                st.button(
                    "Narrow the dashboard to it", f"{key}.narrow{place}", icon=":material/filter_alt:", on_click=narrow
                )
                is_open = st.toggle("Show its rows", key=f"{key}.rows{hash(conditions)}")
        if is_open:
            show_rows(weak_slice, place)
