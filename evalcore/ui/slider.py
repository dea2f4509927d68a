"""The live threshold slider, mounted in a page."""

from dataclasses import replace
from functools import cache

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.present.slider import asset, slider_data
from evalcore.ui import session
from evalcore.view import View

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  showSlider(parentElement, data, (threshold) => setTriggerValue("threshold", threshold));
}
"""
_asset = cache(asset)


def apply_threshold(model: str, label: str, is_multiclass: bool, value: float | None) -> None:
    """Among several classes, a threshold holds by showing that class against the rest."""

    def edit(view: View) -> View:
        view = view.with_threshold(model, label, value)
        return replace(view, positive=label) if is_multiclass and value is not None else view

    session.update(edit)


def target_of(evaluation: Evaluation) -> tuple[str, str, bool]:
    return evaluation.original.name, str(evaluation.positive), evaluation.original.task == "multiclass"


def show(evaluation: Evaluation) -> None:
    target = target_of(evaluation)

    def released() -> None:
        if isinstance(value := st.session_state.slider.get("threshold"), int | float):
            apply_threshold(*target, value)

    mount = st.components.v2.component("threshold_slider", css=_asset("slider.css"), js=_asset("slider.js") + _MOUNT)
    mount(key="slider", data=slider_data(evaluation), on_threshold_change=released)
