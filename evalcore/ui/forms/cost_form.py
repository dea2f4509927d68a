"""Stating what mistakes cost, among several classes or in a regression. A binary task has the Threshold page."""

import numpy as np
import pandas as pd
import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.data.prices import Prices
from evalcore.errors import InputError
from evalcore.present.tasks.controls import ClassCosts, CostControl, UnitCosts
from evalcore.reading.cost_matrix import read_costs
from evalcore.ui.components import text
from evalcore.ui.forms import cost_boxes
from evalcore.ui.state import binding, session, uploads
from evalcore.util.arrays import Floats
from evalcore.util.messages import _
from evalcore.view.kinds import CostRows
from evalcore.workspace import isolated

_MOST_CLASSES = 40  # the costs travel in the address
_NO_COSTS = {"costs": (), "least_cost": False, "cost_over": None, "cost_under": None}


def show(analysis: Analysis, control: CostControl) -> None:
    match control:
        case UnitCosts():
            _unit_costs(analysis)
        case ClassCosts(classes) if len(classes) > _MOST_CLASSES:
            st.write(
                _(
                    "This page takes costs for up to {most} classes. The command line takes any number.",
                    most=_MOST_CLASSES,
                )
            )
        case ClassCosts():
            _matrix(analysis, control)
    if analysis.prices is not None:
        st.button(_("Remove the costs"), type="tertiary", on_click=binding.action(session.change, **_NO_COSTS))


def _unit_costs(analysis: Analysis) -> None:
    if analysis.prices is None:
        st.write(_("Say what each unit too high and too low costs. Verdicts, slices and mistakes then go by cost."))
        cost_boxes.propose(analysis, cost_boxes.OF_ERRORS)
    else:
        cost_boxes.show(analysis, cost_boxes.OF_ERRORS)


def _matrix(analysis: Analysis, control: ClassCosts) -> None:
    classes = control.classes
    current = 1 - np.identity(len(classes)) if analysis.prices is None else analysis.prices.between(classes)
    st.write(_("Each line is a true class, and each column an answer. Verdicts, slices and mistakes then go by cost."))
    with st.form(f"costs.{hash((classes, analysis.view.costs))}", border=False):
        columns = {
            str(n): st.column_config.NumberColumn(
                _("Says {label}", label=name), min_value=0, required=True, format="plain"
            )
            for n, name in enumerate(classes)
        }
        frame = pd.DataFrame(current, pd.Index(classes, name=_("Truly")), list(columns))
        typed = st.data_editor(
            frame, column_config=columns, disabled=["_index"], alt=_("The cost of each answer for each true class")
        )
        file = st.file_uploader(_("Or upload the same table"), max_upload_size=5)
        is_stated = st.form_submit_button(_("Use these costs"), type="primary")
    if is_stated:
        try:
            if file:
                costs = _for_classes(isolated.run(read_costs, uploads.source_of(file)), classes)
            else:
                costs = _rows(classes, typed.to_numpy(float))
        except InputError as error:
            text.problem(error)
        else:
            session.change(costs=costs)
            st.rerun()
    if control.has_least_cost:
        st.toggle(
            _("Give each row the class of least expected cost"),
            **binding.to_view("least_cost", analysis.view.least_cost),
        )


def _for_classes(costs: CostRows, classes: tuple[str, ...]) -> CostRows:
    """The part of an uploaded matrix that is about these classes, in their order."""
    return _rows(classes, Prices(matrix=costs).between(classes))


def _rows(classes: tuple[str, ...], costs: Floats) -> CostRows:
    return tuple(zip(classes, map(tuple, costs.tolist()), strict=True))
