"""Where should the threshold go?"""

from functools import partial

import streamlit as st

from evalcore.present.cards import top_k_cards
from evalcore.present.sections.thresholds import abstaining, calibration, gains
from evalcore.tasks.predictions import Predictions
from evalcore.ui.components import browser, text, widgets
from evalcore.ui.forms import objective_form
from evalcore.ui.panels import slider_panel
from evalcore.ui.panels.drawing import draw, fold
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding, session

opened = frame.enter()
analysis = header.show(opened)
original = analysis.original
binary = analysis

if not original.has_classes:
    text.callout("These predictions have no classes, so they have no threshold. See their errors on the Overview.")
elif not original.scores:
    needed = (
        "with the probability of the positive class, such as “score”"
        if original.positive is not None
        else f"for each class, such as “prob_{original.classes[0]}”"
    )
    text.callout(f"A threshold needs the model's scores. Add a column {needed}, and upload the file again.")
    if opened.is_owner and opened.dataset.other_columns:
        st.page_link(
            frame.COLUMNS,
            label="Or point out a score column that is already there",
            icon=":material/tune:",
            query_params=session.onward_query(),
        )
else:
    if original.positive is None:
        scored = [original.classes[code] for code in sorted(original.scores)]
        if analysis.positive is not None:
            label = st.selectbox(
                "Class to set against the rest", scored, width=300, **binding.to_view("positive", analysis.positive)
            )
        else:
            question = "Label" if original.thresholded() else "Class to set against the rest"
            start = analysis.view.label if analysis.view.label in scored else scored[0]
            label = st.selectbox(question, scored, width=300, **binding.to_view("label", start))
        binary = analysis.changed(positive=label)
    with st.spinner("Working…"):
        slider_panel.show(binary)
    target, owners = slider_panel.target_of(binary)[:2], opened.audience.start
    if any(entry[:2] == target and entry not in owners.thresholds for entry in analysis.view.thresholds):
        with st.container(horizontal=True, vertical_alignment="center"):
            reset = binding.action(slider_panel.reset, *target, owners)
            st.button("Reset the threshold", icon=":material/undo:", on_click=reset)
            text.soft("This threshold now holds on every page.")
    elif binary.rule.is_at_best_f1:
        text.soft("The scores are not probabilities, so the threshold starts where F1 is best.")
    st.header("Find the best threshold for your costs or objective", anchor=False)
    with st.spinner("Searching…"):
        objective_form.show(binary)
    fold("Gains: how much the top scores catch", lambda: gains(binary), "gains")

all_classes = binary if original.positive is not None or original.thresholded() else analysis.changed(positive=None)


def confidence(answering: Predictions) -> None:
    widgets.cards(top_k_cards(all_classes.rows))
    tied = binding.to_choice("threshold.answered", 80, range(1, 101))
    share = st.slider("Answer only the most confident rows", 1, 100, format="%d%%", width=720, **tied)
    draw(abstaining(all_classes, answering, share / 100))


if (answering := all_classes.rows.answering()) is not None:
    widgets.on_demand(
        "Top-k accuracy, and answering only when confident", partial(confidence, answering), key="confidence"
    )
if "ece" in all_classes.catalogue:
    fold("Calibration: can the probabilities be believed?", lambda: calibration(all_classes), "calibration")
    if st.session_state.get("calibration"):
        browser.reveal("calibration", ".js-plotly-plot", "opened")
frame.finish(frame.THRESHOLD, opened)
