"""Is the new model better, and what did it break?"""

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.shared import comparison_of
from evalcore.present.sections.comparison import differences, verdicts
from evalcore.present.tasks import presenter_of_baseline
from evalcore.reading.experiment.rivals import files_as_models
from evalcore.ui.components import text, widgets
from evalcore.ui.forms import model_list, run_forms
from evalcore.ui.panels import compare_panels
from evalcore.ui.panels.drawing import draw
from evalcore.ui.shell import frame, header
from evalcore.ui.state import session
from evalcore.util.messages import _

opened = frame.enter(keeps_draft=True)
header.show(opened, with_model=False)
analysis = opened.analysis(session.view_of(opened))
if opened.is_owner:
    analysis = run_forms.rival_runs(opened, analysis) or Analysis(files_as_models(opened.dataset), analysis.view)
if len(analysis.dataset.models) < 2:
    text.answer(_("There is one model here. Add another's predictions to see which is better, and what changed."))
    if opened.is_owner:
        model_list.add(opened)
    if opened.is_owner and opened.dataset.other_columns:
        st.page_link(
            frame.COLUMNS,
            label=_("Or point out a second model in the same file"),
            icon=":material/tune:",
            query_params=session.onward_query(),
        )
    st.stop()

comparison, is_of_runs = comparison_of(analysis), analysis.dataset is not opened.dataset


def edit_models() -> None:
    model_list.edit(opened, frame.COMPARE)
    model_list.add(opened)


def show_figures() -> None:
    draw(differences(comparison))
    if not comparison.is_paired:
        return
    controls = presenter_of_baseline(comparison).compare_controls(comparison)
    if controls.classes:
        widgets.on_demand(
            _("Each class under each model"), lambda: compare_panels.each_class(comparison), key="each_class"
        )
    if controls.has_class_curves:
        widgets.on_demand(
            _("Curves for one class"), lambda: compare_panels.class_curves(comparison), key="class_curves"
        )
    compare_panels.changes(opened, comparison)


with st.spinner(_("Comparing…")):
    draw(verdicts(comparison))
compare_panels.controls(comparison, is_of_runs=is_of_runs)
if comparison.shows_figures:
    show_figures()
if opened.is_owner and not is_of_runs and not opened.dataset.is_long:
    widgets.on_demand(_("Rename, remove or add models"), edit_models, key="edit_models")
frame.finish(frame.COMPARE, opened)
