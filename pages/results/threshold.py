"""Where should the threshold go?"""

import streamlit as st

from evalcore.ui import aim_form, binding, frame, header, score_panels, session, slider, text, widgets

opened = frame.enter()
evaluation = header.show(opened)
original = evaluation.original
binary = evaluation

if original.task == "regression":
    text.callout("A regression predicts a quantity, so it has no threshold. See its errors on the Overview.")
elif not original.scores:
    needed = (
        "with the probability of the positive class, such as “score”"
        if original.task == "binary"
        else f"for each class, such as “prob_{original.classes[0]}”"
    )
    text.callout(f"A threshold needs the model's scores. Add a column {needed}, and upload the file again.")
    if opened.is_owner:
        st.page_link(
            frame.COLUMNS,
            label="Or point out a score column that is already there",
            icon=":material/tune:",
            query_params=session.onward_query(),
        )
else:
    if original.task != "binary":
        scored = [original.classes[code] for code in sorted(original.scores)]
        if evaluation.positive is not None:
            label = st.selectbox(
                "Class to set against the rest", scored, width=300, **binding.to_view("positive", evaluation.positive)
            )
        else:
            question = "Label" if original.task == "multilabel" else "Class to set against the rest"
            start = evaluation.view.label if evaluation.view.label in scored else scored[0]
            label = st.selectbox(question, scored, width=300, **binding.to_view("label", start))
        binary = evaluation.changed(positive=label)
    with st.spinner("Working…"):
        slider.show(binary)
    target, owners = slider.target_of(binary)[:2], evaluation.disclosure.owner_view
    if any(entry[:2] == target and entry not in owners.thresholds for entry in evaluation.view.thresholds):
        with st.container(horizontal=True, vertical_alignment="center"):
            reset = binding.action(slider.reset, *target, owners)
            st.button("Reset the threshold", icon=":material/undo:", on_click=reset)
            text.soft("This threshold now holds on every page.")
    elif binary.is_at_best_f1:
        text.soft("The scores are not probabilities, so the threshold starts where F1 is best on these rows.")
    widgets.on_demand("Find the best threshold for your costs or aim", lambda: aim_form.show(binary), key="aim")
    widgets.on_demand("Gains: how much the top scores catch", lambda: score_panels.gains(binary), key="gains")

all_classes = evaluation.changed(positive=None) if original.task == "multiclass" else binary
if all_classes.task == "multiclass" and all_classes.rows.predicted_score is not None:
    widgets.on_demand(
        "Top-k accuracy, and answering only when confident",
        lambda: score_panels.confidence(all_classes),
        key="confidence",
    )
if "ece" in all_classes.catalogue:
    widgets.on_demand(
        "Calibration: can the probabilities be believed?",
        lambda: score_panels.calibration(all_classes),
        key="calibration",
    )
frame.finish(frame.THRESHOLD, opened)
