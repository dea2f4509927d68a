"""How good is this model?"""

import streamlit as st

from evalcore.present.cards import INTERVAL_NOTE, card, leading_keys, other_keys
from evalcore.present.figures.regression import density_note, regression_figures
from evalcore.present.summary import opening
from evalcore.present.threshold_text import cost_sentence
from evalcore.ui import aim_form, binding, class_table, frame, header, heatmap, text, widgets
from evalcore.view import AVERAGES

opened = frame.enter()
evaluation = header.show(opened, with_reading=True)
view = evaluation.view


def more_metrics() -> None:
    if evaluation.task != "regression":
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container(width=170):
                aim_form.beta(view)
            if evaluation.task != "binary":
                st.segmented_control(
                    "Average over the classes",
                    AVERAGES,
                    format_func=str.title,
                    required=True,
                    **binding.to_view("average", view.average),
                )
            elif evaluation.original.task == "binary" and evaluation.disclosure.rows:
                st.selectbox(
                    "Positive class",
                    evaluation.original.classes,
                    width=220,
                    **binding.to_view("positive", evaluation.positive),
                )
    widgets.cards(card(evaluation, key) for key in other_keys(evaluation))


with st.spinner("Working…"):
    said = opening(evaluation)
    leading = [card(evaluation, key) for key in leading_keys(evaluation)]
text.answer(f"{said.answer} {cost_sentence(evaluation)}")
if not opened.is_owner and len(opened.dataset.models) > 1:
    text.plain(opened.comparison(view).verdicts[0].sentence)
for warning in said.warnings:
    text.callout(warning, "warning")
widgets.cards(leading)
text.soft(INTERVAL_NOTE, *map(str, evaluation.notices))
widgets.on_demand("More metrics and settings", more_metrics, key="more_metrics")

if evaluation.task == "regression":
    widgets.charts(regression_figures(evaluation))
    text.soft(density_note(evaluation))
else:
    heatmap.show(opened, evaluation)
    st.header("Each label" if evaluation.task == "multilabel" else "Each class", anchor=False)
    with st.spinner("Working…"):
        class_table.show(evaluation)
frame.finish(frame.OVERVIEW, opened)
