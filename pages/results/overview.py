"""How good is this model?"""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore.present.blocks import Findings, Folded, Matrix, SeriesChart
from evalcore.present.cards import AVERAGE_NAMES
from evalcore.present.sections.overview import overview
from evalcore.present.sections.slices import confusions_section
from evalcore.present.tasks import presenter_of
from evalcore.server import identity
from evalcore.ui.components import text, widgets
from evalcore.ui.forms import cost_form, objective_form, people_form
from evalcore.ui.panels import findings_panel, matrix_panel, rule_panel
from evalcore.ui.panels.drawing import draw
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding, uploads
from evalcore.util.messages import _, worded
from evalcore.util.wording import capitalized
from evalcore.view.choices import AVERAGES
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store

opened = frame.enter()
analysis = header.show(opened, with_reading=True)
presenter = presenter_of(analysis)
below_matrix: list[DeltaGenerator] = []


def average_name(average: str) -> str:
    return worded(capitalized(AVERAGE_NAMES[average]))


def settings() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=170):
            objective_form.beta(analysis.view)
        if analysis.obeys("average"):
            average = binding.to_view("average", analysis.view.average)
            st.segmented_control(
                _("Average over the classes"), AVERAGES, format_func=average_name, required=True, **average
            )
        if analysis.shows_rows and (classes := presenter.positive_choices()):
            positive = binding.to_view("positive", classes[-1])
            st.selectbox(_("Positive class"), analysis.original.classes, width=220, **positive)


def with_settings(folded: Folded) -> None:
    def content() -> None:
        settings()
        draw(folded.blocks())

    if folded.key == "more_metrics" and analysis.obeys("beta"):
        widgets.on_demand(_("More metrics and settings"), content, key=folded.key)
    elif folded.key == "people_gaps" and opened.is_owner:
        people_form.favourable(analysis)
        widgets.on_demand(
            _("Choose the columns and reference groups"), partial(people_form.references, analysis), key="people_form"
        )
        draw([folded])
    else:
        draw([folded])


def with_series(block: SeriesChart) -> None:
    names, label = block.names, analysis.view.label
    if len(names) > 1:
        st.selectbox(_("Series"), names, width=260, **binding.to_view("label", label if label in names else names[0]))
    widgets.charts(block.figures())


def with_confusions(block: Matrix) -> None:
    """Keeps a place for what the commonest confusions have in common, which takes a search."""
    matrix_panel.show(opened, analysis, block)
    below_matrix.append(st.container())


def take_order() -> None:
    saved = the_store().uploads(identity.visitor(), opened.id)
    draft = Draft("", [], opened.dataset.roles, opened.id, saved)
    roles = replace(opened.dataset.roles, order=presenter.suggested_order())
    frame.open_page(frame.OVERVIEW, uploads.save(draft, list(draft.saved), roles, lambda view: view))


if opened.is_owner and presenter.suggested_order():
    with st.container(horizontal=True, vertical_alignment="center"):
        text.callout(_("These classes look like ratings or grades, where a near miss counts for less than a far one."))
        if st.button(_("Treat them as ordered")):
            take_order()
with st.spinner(_("Working…")):
    section = overview(analysis)
with findings_panel.drawn_last(opened, analysis) as findings:
    draw(
        section,
        {
            Findings: findings,
            Folded: with_settings,
            Matrix: with_confusions,
            SeriesChart: with_series,
        },
    )
    if opened.is_owner and (control := presenter.cost_control()) is not None:
        widgets.on_demand(_("What each mistake costs"), partial(cost_form.show, analysis, control), key="cost_form")
    if opened.is_owner and presenter.has_rule_on_overview:
        panel = rule_panel.offer if analysis.applied_rule is None else rule_panel.in_force
        widgets.on_demand(
            _("Decision rule: recalibrate it and export it"), partial(panel, analysis), key=rule_panel.KEY
        )
for place in below_matrix:
    if confusions := confusions_section(analysis):
        with place:
            text.strong(_("What the commonest confusions have in common"))
            draw(confusions)
frame.finish(frame.OVERVIEW, opened)
