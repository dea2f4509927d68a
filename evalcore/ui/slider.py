"""The live threshold slider, mounted in a page."""

from dataclasses import replace
from functools import cache

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present.slider import asset, slider_data
from evalcore.ui import binding, session
from evalcore.view import View

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  showSlider(parentElement, data, (threshold) => setTriggerValue("threshold", threshold));
}
"""
_asset = cache(asset)


def with_threshold(view: View, model: str, label: str, is_multiclass: bool, value: float) -> View:
    """Among several classes, a threshold holds by showing that class against the rest."""
    view = view.with_threshold(model, label, value)
    return replace(view, positive=label) if is_multiclass else view


def reset(model: str, label: str, start: View) -> None:
    """Back to the threshold of the view `start`, which for a link is its owner's."""

    def edit(view: View) -> View:
        others = [entry for entry in view.thresholds if entry[:2] != (model, label)]
        thresholds = tuple(sorted([*others, *(entry for entry in start.thresholds if entry[:2] == (model, label))]))
        return replace(view, thresholds=thresholds, tuned=start.tuned or not set(thresholds) <= set(start.thresholds))

    session.update(edit)


def target_of(evaluation: Evaluation) -> tuple[str, str, bool]:
    return evaluation.original.name, str(evaluation.positive), evaluation.original.task == "multiclass"


def show(evaluation: Evaluation) -> None:
    target = target_of(evaluation)

    def released() -> None:
        if isinstance(value := st.session_state.get("slider", {}).get("threshold"), int | float):
            session.update(lambda view: with_threshold(view, *target, value))

    mount = st.components.v2.component("threshold_slider", css=_asset("slider.css"), js=_asset("slider.js") + _MOUNT)
    mount(key="slider", data=slider_data(evaluation), on_threshold_change=binding.action(released))
