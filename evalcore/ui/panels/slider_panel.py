"""The live threshold slider, mounted in a page."""

from dataclasses import replace
from functools import cache
from itertools import filterfalse

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.present.slider import asset, slider_data
from evalcore.present.tasks.controls import ThresholdControls
from evalcore.tasks.binary import Binary
from evalcore.ui.state import binding, session
from evalcore.util.messages import worded_throughout
from evalcore.view.objective import Objective
from evalcore.view.view import View

_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  showSlider(parentElement, data, (threshold) => setTriggerValue("threshold", threshold));
}
"""
_asset = cache(asset)


def with_threshold(
    view: View, model: str, label: str, shows_against_rest: bool, value: float, objective: Objective | None = None
) -> View:
    """Among several classes, a threshold holds by showing that class against the rest."""
    view = view.with_threshold(model, label, value, objective)
    return replace(view, positive=label) if shows_against_rest else view


def reset(model: str, label: str, start: View) -> None:
    """Back to the threshold of the view `start`, which for a link is its owner's."""

    def is_reset(entry: tuple[object, ...]) -> bool:
        return entry[:2] == (model, label)

    def edit(view: View) -> View:
        thresholds = [*filterfalse(is_reset, view.thresholds), *filter(is_reset, start.thresholds)]
        searched = [*filterfalse(is_reset, view.searched), *filter(is_reset, start.searched)]
        return replace(view, thresholds=tuple(sorted(thresholds)), searched=tuple(searched))

    session.update(edit)


def target_of(analysis: Analysis[Binary], controls: ThresholdControls) -> tuple[str, str, bool]:
    """The first arguments of `with_threshold`."""
    return analysis.original.name, analysis.rows.classes[1], controls.shows_against_rest


def show(analysis: Analysis[Binary], controls: ThresholdControls) -> None:
    target = target_of(analysis, controls)

    def released() -> None:
        value = st.session_state.get("slider", {}).get("threshold")
        if isinstance(value, int | float):
            session.update(lambda view: with_threshold(view, *target, value))

    mount = st.components.v2.component(
        "threshold_slider", css=_asset("slider.css"), js=_asset("export.js") + _asset("slider.js") + _MOUNT
    )
    mount(key="slider", data=worded_throughout(slider_data(analysis)), on_threshold_change=binding.action(released))
