"""What the scores are worth beyond one threshold: gains, calibration, top-k and abstaining."""

import streamlit as st

from evalcore.analysis.confidence import answering, top_k_accuracy
from evalcore.analysis.evaluation import Evaluation
from evalcore.metrics.catalogue import ACCURACY
from evalcore.present.cards import Card, card, interval_text
from evalcore.present.figures.curves import coverage_figure, gains_figure, model_colour, reliability_figure, swept
from evalcore.present.threshold_text import abstaining, calibration_sentence, gains_sentence, shown_reliability
from evalcore.ui import text, widgets


def gains(evaluation: Evaluation) -> None:
    text.answer(gains_sentence(evaluation))
    with st.container(width=720):
        widgets.chart(gains_figure(swept(evaluation, evaluation.rows)), "Gains")


def calibration(evaluation: Evaluation) -> None:
    if (error := evaluation.metric("ece")).value is None:
        text.callout(f"Calibration cannot be judged: {error.reason}. Add a column of probabilities between 0 and 1.")
        return
    text.answer(calibration_sentence(evaluation))
    widgets.cards(card(evaluation, key) for key in ("ece", "brier", "log_loss"))
    with st.container(width=720):
        found = shown_reliability(evaluation, evaluation.rows)
        widgets.chart(reliability_figure([("", model_colour(evaluation), found)]), "Reliability diagram")
        whose = "the positive class" if evaluation.task == "binary" else "the predicted class"
        text.soft(f"Rows are binned by the probability of {whose}. A calibrated model lies on the dotted line.")


def confidence(evaluation: Evaluation) -> None:
    if top := top_k_accuracy(evaluation.rows):
        meaning = "How often the true class is among the highest scores."
        widgets.cards(
            Card(
                f"Top-{k} accuracy",
                ACCURACY.text(e.value),
                interval_text(ACCURACY, e),
                "",
                "",
                meaning,
            )
            for k, e in top.items()
        )
    if (rows := answering(evaluation.rows)) is None:
        return
    share = st.slider("Answer only the most confident rows", 1, 100, 80, format="%d%%", width=720)
    sentence, point = abstaining(evaluation, rows, share / 100)
    text.answer(sentence)
    with st.container(width=720):
        widgets.chart(coverage_figure(swept(evaluation, rows), point), "Accuracy against the share of rows answered")
