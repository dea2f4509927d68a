"""Where should the threshold go?"""

from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.present.sections.thresholds import gains
from evalcore.present.tasks import presenter_of
from evalcore.present.tasks.controls import Abstention
from evalcore.tasks.binary import Binary
from evalcore.ui.components import browser, text, widgets
from evalcore.ui.forms import objective_form
from evalcore.ui.panels import rule_panel, slider_panel
from evalcore.ui.panels.drawing import draw, fold
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, worded

opened = frame.enter()
analysis = header.show(opened)
all_classes = analysis.changed(positive=None)
controls = presenter_of(all_classes).threshold_controls()


def explain_why_there_is_no_threshold() -> None:
    text.callout(controls.problem)
    if controls.may_have_scores and opened.is_owner and opened.dataset.other_columns:
        st.page_link(
            frame.COLUMNS,
            label=_("Or point out a score column that is already there"),
            icon=":material/tune:",
            query_params=session.onward_query(),
        )


def chosen_class() -> Analysis[Binary]:
    """A class that is set against the rest on every page is chosen there too. Otherwise it is only this page's."""
    labels = controls.labels
    if not labels:
        return analysis.for_threshold()
    if analysis.view.positive is not None:
        tied = binding.to_view("positive", analysis.rows.classes[1])
        return analysis.against_rest(st.selectbox(_("Class to set against the rest"), labels, width=300, **tied))
    tied = binding.to_view("label", analysis.view.label if analysis.view.label in labels else labels[0])
    return analysis.against_rest(st.selectbox(worded(controls.question), labels, width=300, **tied))


def decision_rule(binary: Analysis[Binary]) -> None:
    """A rule is for all the classes, so one class's objective has no say in it."""
    whole = all_classes if controls.labels else analysis
    if whole.applied_rule is not None:
        rule_panel.in_force(whole)
    elif controls.shows_against_rest:
        rule_panel.offer(whole)
    else:
        rule_panel.offer(whole, objective_form.stated(binary))
    draw(presenter_of(all_classes if controls.shows_against_rest else binary).calibration_fold())


def set_the_threshold(binary: Analysis[Binary]) -> None:
    with st.spinner(_("Working…")):
        slider_panel.show(binary, controls)
    model, label, _threshold = slider_panel.target_of(binary, controls)
    start = opened.audience.start
    if any(entry[:2] == (model, label) and entry not in start.thresholds for entry in analysis.view.thresholds):
        with st.container(horizontal=True, vertical_alignment="center"):
            reset = binding.action(slider_panel.reset, model, label, start)
            st.button(_("Reset the threshold"), icon=":material/undo:", on_click=reset)
            text.soft(_("This threshold now holds on every page."))
    elif binary.rule.is_at_best_f1:
        text.soft(_("The scores are not probabilities, so the threshold starts where F1 is best."))
    is_stated_above = opened.is_owner and st.session_state.get(rule_panel.KEY) and binary.applied_rule is None
    if controls.shows_against_rest or not is_stated_above:
        st.header(_("Find the best threshold for your costs or objective"), anchor=False)
        with st.spinner(_("Searching…")):
            objective_form.show(binary, controls)
    fold(_("Gains: how much the top scores catch"), lambda: gains(binary), "gains")


def confidence(abstention: Abstention) -> None:
    draw(abstention.opening)
    tied = binding.to_choice("threshold.answered", 80, range(1, 101))
    share = st.slider(_("Answer only the most confident rows"), 1, 100, format="%d%%", width=720, **tied)
    draw(abstention.at_share(share / 100))


shown = analysis
if controls.problem:
    explain_why_there_is_no_threshold()
else:
    shown = binary = chosen_class()
    if opened.is_owner:
        title = _("Decision rule: calibrate the model, state your objective and export it")
        widgets.on_demand(title, partial(decision_rule, binary), key=rule_panel.KEY)
    set_the_threshold(binary)

presenter = presenter_of(all_classes if controls.shows_against_rest else shown)
abstention = presenter.abstention()
if abstention is not None:
    title = _("Top-k accuracy, and answering only when confident")
    widgets.on_demand(title, partial(confidence, abstention), key="confidence")
if not opened.is_owner and (calibration := presenter.calibration_fold()):
    draw(calibration)
    if st.session_state.get("calibration"):
        browser.reveal("calibration", ".js-plotly-plot", "opened")
frame.finish(frame.THRESHOLD, opened)
