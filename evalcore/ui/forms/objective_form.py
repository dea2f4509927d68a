"""Stating an objective, and the threshold that meets it best."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.thresholds.objective import Optimum
from evalcore.present.sections.thresholds import best_threshold, every_label_sentence
from evalcore.present.tasks.controls import ThresholdControls
from evalcore.tasks.binary import Binary
from evalcore.tasks.multilabel import Multilabel
from evalcore.ui.components import text
from evalcore.ui.forms import cost_boxes, percentages
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels import slider_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message
from evalcore.view.view import View

BEST_F, LEAST_COST = message("Best F-score"), message("Least cost")
_RECALL, _PRECISION, _CAP = message("Reach a recall"), message("Keep a precision"), message("Flag at most N rows")
_LIMITS = {_RECALL: "min_recall", _PRECISION: "min_precision", _CAP: "max_flagged"}
_FLOORS = {"min_recall": message("Recall at least"), "min_precision": message("Precision at least")}
_OBJECTIVES = [BEST_F, LEAST_COST, *_LIMITS]
_NO_OBJECTIVE: dict[str, Any] = dict.fromkeys(("cost_fp", "cost_fn", "confidence", *_LIMITS.values()))
_EXAMPLE_FLOOR = 0.9
_CHOICE = "threshold.objective"

Edit = Callable[[View], View]
_LARGEST_CAP = 2**52  # the browser's numbers hold it exactly


def stated(analysis: Analysis[Binary]) -> Edit:
    """Draws the objective's controls, and gives the edit that adopts it.

    Looking at an objective changes nothing. It takes effect once a value is typed, or its threshold or rule is used.
    """
    in_force = _objective_in(analysis.view)
    tied = binding.to_choice(_CHOICE, in_force, _OBJECTIVES)
    objective = st.pills(_("Objective"), _OBJECTIVES, format_func=labelled(_OBJECTIVES), required=True, **tied)
    adopt = partial(_under, objective, _starting_values(analysis, objective))
    preview = replace(analysis, view=adopt(analysis.view))

    if objective == LEAST_COST:
        cost_boxes.show(preview, cost_boxes.OF_FLAGS, adopt)
    _limits(preview.view, objective, adopt)
    percentages.ask()
    _say_where_it_holds(objective, in_force)
    return adopt


def show(analysis: Analysis[Binary], controls: ThresholdControls) -> None:
    adopt = stated(analysis)
    preview = replace(analysis, view=adopt(analysis.view))
    optimum = preview.optimum()
    draw(best_threshold(preview))
    with st.container(horizontal=True, vertical_alignment="center"):
        # Never disabled: a value typed just before the click may have moved the best threshold.
        with_best = partial(_with_best, *slider_panel.target_of(analysis, controls))
        st.button(_("Use this threshold"), type="primary", on_click=binding.action(_use, adopt, with_best))
        if controls.is_for_each_label:
            use = binding.action(_use, adopt, _with_best_for_each_label)
            st.button(_("Meet this objective for every label"), on_click=use)
        if analysis.threshold in (optimum.neat(optimum.threshold), optimum.threshold):
            text.soft(_("This threshold is in use."))
    if "every_label" in st.session_state:
        text.callout(*st.session_state.pop("every_label"))


def _objective_in(view: View) -> str:
    if view.has_costs:
        return LEAST_COST
    return next((objective for objective, name in _LIMITS.items() if getattr(view, name) is not None), BEST_F)


def _starting_values(analysis: Analysis, objective: str) -> dict[str, Any]:
    values = {
        BEST_F: {},
        LEAST_COST: cost_boxes.starting_costs(analysis, cost_boxes.OF_FLAGS),
        _RECALL: {"min_recall": _EXAMPLE_FLOOR},
        _PRECISION: {"min_precision": _EXAMPLE_FLOOR},
        _CAP: {"max_flagged": float(max(1, analysis.rows.size // 20))},
    }
    return values[objective]


def _under(objective: str, starting_values: dict[str, Any], view: View) -> View:
    """The view with this objective in place of any other."""
    if _objective_in(view) == objective:
        return view
    footing = None if view.footing == "cost" else view.footing  # that footing needs the costs
    return replace(view, **{**_NO_OBJECTIVE, **starting_values}, footing=footing)


def _say_where_it_holds(objective: str, in_force: str) -> None:
    if objective == in_force == LEAST_COST:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.soft(_("These costs hold on every page."))
            st.button(_("Remove the costs"), type="tertiary", on_click=binding.action(_remove_costs))
    elif in_force == LEAST_COST:
        text.soft(_("This is only a preview. If you use it, it takes the place of your costs on every page."))
    elif objective not in (in_force, BEST_F):
        text.soft(_("This is only a preview. It takes effect once you type your own values, or use its result."))


def _remove_costs() -> None:
    session.update(partial(_under, BEST_F, {}))
    session.choose({_CHOICE: None})


def _limits(view: View, objective: str, adopt: Edit) -> None:
    def set_limit(name: str, value: float | None) -> None:
        def edit(view: View) -> View:
            view = replace(adopt(view), **{name: value})  # type: ignore[arg-type]
            return view if view.objective.has_minimum else replace(view, confidence=None)

        session.update(edit)

    with st.grid(4, min_column_width=150, vertical_alignment="bottom"):
        if objective == BEST_F:
            beta(view)
        for name, label in _FLOORS.items():
            if view.has_costs or getattr(view, name) is not None:
                percentages.box(label, getattr(view, name), partial(set_limit, name), placeholder=_("No floor"))
        if view.objective.has_minimum:
            percentages.box(
                message("Holds with confidence"),
                view.confidence,
                partial(set_limit, "confidence"),
                placeholder=_("On these rows only"),
                meaning=_("How likely the minimum must be to hold on new rows. 90 is usual."),
                may_be_all=False,
            )
        if view.has_costs or view.max_flagged is not None:
            cap = None if view.max_flagged is None else int(min(view.max_flagged, _LARGEST_CAP))
            tied = binding.to_function("max_flagged", cap, partial(set_limit, "max_flagged"))
            st.number_input(_("Rows flagged at most"), 0, value=None, placeholder=_("No cap"), **tied)
        percentages.box(
            message("Positives in real use"),
            view.prevalence,
            lambda share: session.change(prevalence=share),
            placeholder=_("As in this file"),
            meaning=_("Test sets are often balanced when life is not. This restates precision and cost on this page."),
            may_be_all=False,
        )


def _use(adopt: Edit, with_best: Edit) -> None:
    if not percentages.is_asking():
        session.update(lambda view: with_best(adopt(view)))


def _with_best(model: str, label: str, shows_against_rest: bool, view: View) -> View:
    optimum = session.access().analysis(view).changed(positive=label).optimum()
    return slider_panel.with_threshold(
        view, model, label, shows_against_rest, optimum.neat(optimum.threshold), optimum.objective
    )


def _with_best_for_each_label(view: View) -> View:
    analysis = session.access().analysis(view).changed(positive=None)
    rows = cast("Multilabel", analysis.rows)
    choices: dict[str, Optimum | None] = {}
    for code in rows.scores:
        label = rows.classes[code]
        choices[label] = analysis.changed(positive=label).optimum() if rows.is_true(code).any() else None
    for label, optimum in choices.items():
        if optimum is not None:
            view = view.with_threshold(rows.name, label, optimum.neat(optimum.threshold), optimum.objective)
    is_met = all(optimum is not None and optimum.is_met for optimum in choices.values())
    st.session_state.every_label = (every_label_sentence(choices), "info" if is_met else "warning")
    return view


def beta(view: View) -> None:
    meaning = _("How many times as much recall matters as precision. 1 gives F1.")
    st.number_input(
        _("F-score beta"),
        0.01,
        1000.0,
        step=0.5,
        format="%g",
        help=meaning,
        **binding.to_view("beta", max(0.01, float(view.beta))),
    )
