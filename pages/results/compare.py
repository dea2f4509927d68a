"""Is the new model better, and what did it break?"""

import streamlit as st

from evalcore.present import tables
from evalcore.present.figures.comparison import curve_figures
from evalcore.present.figures.intervals import differences_figure
from evalcore.ui import compare_panels, frame, header, model_list, session, text, widgets

opened = frame.enter(keeps_draft=True)
header.show(opened, with_model=False)
if len(opened.dataset.models) < 2:
    text.answer("There is one model here. Add another's predictions to see which is better, and what changed.")
    if opened.is_owner:
        model_list.add(opened)
        st.page_link(
            frame.COLUMNS,
            label="Or point out a second model in the same file",
            icon=":material/tune:",
            query_params=session.onward_query(),
        )
    st.stop()

comparison = opened.comparison(session.view_of(opened))
keys = tables.compared_keys(comparison)


def all_differences() -> None:
    for name in comparison.challengers:
        widgets.table(
            tables.difference_table(comparison, name, list(comparison.catalogue)), "Differences from the baseline"
        )
    widgets.table(tables.model_table(comparison, list(comparison.catalogue)), "Every metric for each model")


def edit_models() -> None:
    model_list.edit(opened)
    model_list.add(opened)


with st.spinner("Comparing…"):
    first, *others = comparison.verdicts
text.answer(first.sentence)
text.plain(*(verdict.sentence for verdict in others))
text.soft(tables.shared_rows_sentence(comparison))
compare_panels.controls(comparison)
widgets.table(tables.model_table(comparison, keys), "The models' metrics")
st.header("Differences from the baseline", anchor=False)
with st.container(width=860):
    widgets.chart(differences_figure(comparison, keys), "Differences with their paired intervals")
text.soft(tables.differences_note(comparison))
widgets.on_demand("Every metric, with its test", all_differences, key="all_differences")
if comparison.rows.task in ("multiclass", "multilabel"):
    widgets.on_demand("Each class under each model", lambda: compare_panels.each_class(comparison), key="each_class")
    if any(summary.rows.scores for summary in comparison.summaries.values()):
        widgets.on_demand("Curves for one class", lambda: compare_panels.class_curves(comparison), key="class_curves")
widgets.charts(curve_figures(comparison))
compare_panels.changes(opened, comparison)
if opened.is_owner:
    widgets.on_demand("Rename, remove or add models", edit_models, key="edit_models")
frame.finish(frame.COMPARE, opened)
