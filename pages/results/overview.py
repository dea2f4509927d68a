"""How good is this model?"""

from functools import partial

import streamlit as st

from evalcore.options import AVERAGES
from evalcore.present.blocks import Findings, Folded, Matrix
from evalcore.present.sections.overview import overview
from evalcore.ui.components import widgets
from evalcore.ui.forms import objective_form
from evalcore.ui.panels import findings_panel, matrix_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding

opened = frame.enter()
analysis = header.show(opened, with_reading=True)


def settings() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=170):
            objective_form.beta(analysis.view)
        if analysis.positive is None:
            average = binding.to_view("average", analysis.view.average)
            st.segmented_control("Average over the classes", AVERAGES, format_func=str.title, required=True, **average)
        elif analysis.original.positive is not None and analysis.shows_rows:
            positive = binding.to_view("positive", analysis.positive)
            st.selectbox("Positive class", analysis.original.classes, width=220, **positive)


def with_settings(folded: Folded) -> None:
    def content() -> None:
        settings()
        draw(folded.blocks())

    if folded.key == "more_metrics" and analysis.rows.has_classes:
        widgets.on_demand("More metrics and settings", content, key=folded.key)
    else:
        draw([folded])


with st.spinner("Working…"):
    section = overview(analysis)
with findings_panel.drawn_last(opened, analysis) as findings:
    draw(section, {Findings: findings, Folded: with_settings, Matrix: partial(matrix_panel.show, opened, analysis)})
frame.finish(frame.OVERVIEW, opened)
