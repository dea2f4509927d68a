"""Weak slices, each with its numbers, its picture and a way into its rows."""

from collections.abc import Callable
from itertools import count

import streamlit as st

from evalcore.analysis.slices import Slice
from evalcore.present.blocks import Folded, Section, WeakSlice
from evalcore.ui.components import text, widgets
from evalcore.ui.panels import rule_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, worded


def show(section: Section, key: str, show_rows: Callable[[Slice, int], None] | None) -> None:
    """`show_rows` is None for a visitor who may not see rows."""
    places = count()

    def draw_blocks(blocks: Section) -> None:
        draw(blocks, {WeakSlice: lambda block: _slice(block, key, next(places), show_rows), Folded: draw_folded})

    def draw_folded(folded: Folded) -> None:
        widgets.on_demand(folded.title, lambda: draw_blocks(folded.blocks()), key=folded.key)

    draw_blocks(section)


def _slice(block: WeakSlice, key: str, place: int, show_rows: Callable[[Slice, int], None] | None) -> None:
    weak_slice, conditions = block.slice, tuple(map(str, block.slice.conditions))
    with st.container(border=True):
        words, picture = st.columns([3, 2], vertical_alignment="center")
        if block.figure is not None:
            with picture:
                widgets.chart(block.figure(), block.chart_title, key=f"{key}.chart{place}")
        with words:
            text.strong(weak_slice.description)
            lead, *details = worded(block.detail).splitlines()
            text.plain(lead)
            text.soft(*details)
            text.pictures(block.pictures)
            if show_rows is None or not weak_slice.size:
                return
            with st.container(horizontal=True, vertical_alignment="center"):
                narrow = binding.action(session.narrow, conditions)
                st.button(
                    _("Narrow the dashboard to it"),
                    f"{key}.narrow{place}",
                    icon=":material/filter_alt:",
                    on_click=narrow,
                )
                if rule_panel.may_correct(weak_slice) and st.button(_("Correct it"), f"{key}.correct{place}"):
                    rule_panel.open_with_corrections()
                is_open = st.toggle(_("Show its rows"), key=f"{key}.rows{place}.{hash(conditions)}")
        if is_open:
            show_rows(weak_slice, place)
