"""The live threshold slider, mounted in a page."""

from dataclasses import replace
from functools import cache

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.data.view import View
from evalcore.present.slider import asset, slider_data
from evalcore.ui.state import binding, session

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  showSlider(parentElement, data, (threshold) => setTriggerValue("threshold", threshold));
}
"""
_asset = cache(asset)


def with_threshold(
    view: View, model: str, label: str, is_multiclass: bool, value: float, objective: View | None = None
) -> View:
    """Among several classes, a threshold holds by showing that class against the rest."""
    view = view.with_threshold(model, label, value, objective)
    return replace(view, positive=label) if is_multiclass else view


def reset(model: str, label: str, start: View) -> None:
    """Back to the threshold of the view `start`, which for a link is its owner's."""

    def edit(view: View) -> View:
        others = [entry for entry in view.thresholds if entry[:2] != (model, label)]
        thresholds = tuple(sorted([*others, *(entry for entry in start.thresholds if entry[:2] == (model, label))]))
        searched = [entry for entry in view.searched if entry[:2] != (model, label)]
        searched += [entry for entry in start.searched if entry[:2] == (model, label)]
        return replace(view, thresholds=thresholds, searched=tuple(searched))

    session.update(edit)


def target_of(analysis: Analysis) -> tuple[str, str, bool]:
    return (
        analysis.original.name,
        str(analysis.positive),
        analysis.original.positive is None and not analysis.original.thresholded(),
    )


def show(analysis: Analysis) -> None:
    target = target_of(analysis)

    def released() -> None:
        if isinstance(value := st.session_state.get("slider", {}).get("threshold"), int | float):
            session.update(lambda view: with_threshold(view, *target, value))

    mount = st.components.v2.component(
        "threshold_slider", css=_asset("slider.css"), js=_asset("export.js") + _asset("slider.js") + _MOUNT
    )
    mount(key="slider", data=slider_data(analysis), on_threshold_change=binding.action(released))
