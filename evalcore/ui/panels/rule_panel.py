"""The decision rule: what it would gain, one click to apply or remove it, and its files."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.rules.sources import may_be_used, tests_of
from evalcore.analysis.slices import Slice
from evalcore.errors import InputError
from evalcore.present.rule_export import rule_text
from evalcore.present.sections.rule import odd_inputs, rule_section, steps, under_fitted_rule
from evalcore.present.tasks import presenter_of
from evalcore.ui.components import text, widgets
from evalcore.ui.forms.objective_form import Edit
from evalcore.ui.panels.drawing import draw
from evalcore.ui.shell import frame
from evalcore.ui.state import binding, session
from evalcore.util.messages import _
from evalcore.view.view import View

KEY = "rule"  # of the fold
_FORMS = {"JSON": "rule.json", "Python": "rule.py", "SQL": "rule.sql"}


def offer(analysis: Analysis, adopt: Edit = lambda view: view) -> None:
    """`adopt` gives a view the objective that is being looked at."""
    preview = replace(analysis, view=adopt(analysis.view))
    if preview.scope.columns:
        meaning = _("Each is kept only if it gains on held-out rows. None uses a protected column or a likely leak.")
        tied = binding.to_view("correct_slices", analysis.view.correct_slices)
        st.toggle(_("Correct the blind spots too"), help=meaning, **tied)
    try:
        with widgets.computing():
            section = rule_section(preview)
    except InputError as error:
        text.problem(error, "info")
        return
    draw(section)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            _("Apply the rule"), type="primary", on_click=binding.action(session.update, partial(_applied, adopt))
        )
        _downloads(preview)


def in_force(analysis: Analysis) -> None:
    assert analysis.applied_rule is not None
    fitting = analysis.as_rule_was_fitted
    if fitting is None:
        text.plain(*steps(analysis.applied_rule))
        text.soft(_("It was fitted on other rows."), odd_inputs(analysis.applied_rule))
    else:
        draw(rule_section(fitting))
    text.soft(_("This rule holds on every page, and in the links that you make."))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(_("Remove the rule"), icon=":material/undo:", on_click=binding.action(session.update, _removed))
        if fitting is not None:
            _downloads(fitting)


def may_correct(weak: Slice) -> bool:
    opened = session.access()
    if not opened.is_owner or weak.blind_spot is None or session.view_of(opened).rule is not None:
        return False
    table = opened.dataset.table
    may_use_columns = all(may_be_used(table, condition.column) for condition in weak.conditions)
    return may_use_columns and tests_of(weak.conditions, table) is not None


def open_with_corrections() -> None:
    opened = session.access()
    session.change(correct_slices=True)
    st.session_state[KEY] = True
    is_on_overview = presenter_of(opened.analysis(session.view_of(opened))).has_rule_on_overview
    frame.open_page(frame.OVERVIEW if is_on_overview else frame.THRESHOLD)


def _downloads(analysis: Analysis) -> None:
    for label, name in _FORMS.items():
        widgets.download(label, partial(rule_text, analysis, name), name, key=name)


def _applied(adopt: Edit, view: View) -> View:
    if view.rule is not None and session.access().analysis(view).applied_rule is not None:
        return view
    return under_fitted_rule(session.access().analysis(adopt(view))).view


def _removed(view: View) -> View:
    """A threshold that was set before the rule comes back. One set since was for the rule's probabilities."""
    analysis = session.access().analysis(view)
    if analysis.applied_rule is None:
        return view
    view, fitting = view.with_rule(None, analysis.original.name), analysis.as_rule_was_fitted
    if fitting is None:
        return view
    return replace(
        view,
        thresholds=(*view.thresholds, *fitting.view.thresholds),
        searched=(*view.searched, *fitting.view.searched),
    )
