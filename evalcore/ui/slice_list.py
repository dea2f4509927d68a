"""Slices, each with its numbers, its picture and a way into its rows."""

from collections.abc import Callable

import streamlit as st

from evalcore.analysis.slices import Slice, Slices
from evalcore.predictions import Predictions
from evalcore.present.figures.intervals import weakness_figure
from evalcore.present.findings import slice_detail
from evalcore.ui import binding, session, text, widgets

_FIRST = 6


def show(slices: Slices, rows: Predictions, key: str, show_rows: Callable[[Slice, int], None] | None) -> None:
    """`show_rows` is None for a visitor who may not see rows."""
    area = st.container()
    wants_all = len(slices.found) > _FIRST and st.toggle(f"Show all {len(slices.found)} slices", key=f"{key}.all")
    for place, found in enumerate(slices.found if wants_all else slices.found[:_FIRST]):
        with area.container(border=True):
            words, picture = st.columns([3, 2], vertical_alignment="center")
            with picture:
                widgets.chart(
                    weakness_figure(found.weaknesses), "The rate in this slice and elsewhere", key=f"{key}.chart{place}"
                )
            with words:
                text.strong(found.description)
                text.plain(slice_detail(found, rows))
                if show_rows is None:
                    continue
                with st.container(horizontal=True, vertical_alignment="center"):
                    conditions = tuple(map(str, found.conditions))
                    st.button(
                        "Narrow the dashboard to it",
                        key=f"{key}.narrow{place}",
                        icon=":material/filter_alt:",
                        on_click=binding.action(session.narrow, conditions),
                    )
                    is_open = st.toggle("Show its rows", key=f"{key}.rows{hash(conditions)}")
            if is_open:
                show_rows(found, place)
