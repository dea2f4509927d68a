"""The parts of the Compare page."""

import streamlit as st

from evalcore.analysis.comparison.models import MOST_COMPARED, ModelComparison
from evalcore.analysis.errors.mistakes import RowFilter, Selection, narrowed
from evalcore.analysis.slices import Slice
from evalcore.present.sections.comparison import worse_slices_section
from evalcore.present.tasks import presenter_of_baseline
from evalcore.ui.components import text, widgets
from evalcore.ui.forms import cost_boxes
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels import row_panel, slice_list
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session
from evalcore.util.arrays import Bools
from evalcore.util.messages import _, message, message_in, worded
from evalcore.workspace.access import Access

_AWAITING_COSTS = "compare.costs"
_FOOTINGS = {
    "own": message("Each model's own"),
    "recall": message("The baseline's recall"),
    "flagged": message("The same number flagged"),
    "cost": message("Each model's least cost"),
}


def controls(comparison: ModelComparison, *, is_of_runs: bool = False) -> None:
    view = comparison.view
    labels = {key: worded(metric.label) for key, metric in comparison.catalogue.items() if key != "ece"}
    baseline = comparison.analyses[comparison.baseline]
    awaits_costs = not view.has_costs and binding.chosen(_AWAITING_COSTS, False, bool)

    def choose_footing(footing: str) -> None:
        lacks_costs = footing == "cost" and not view.has_costs
        session.choose({_AWAITING_COSTS: lacks_costs or None})
        if not lacks_costs:
            session.change(footing=footing)

    with st.grid(3, min_column_width=160):
        if not is_of_runs:
            st.selectbox(
                worded(message_in("model", "Baseline")),
                list(comparison.dataset.models),
                **binding.to_view("baseline", comparison.baseline),
            )
        deciding = binding.to_view("verdict_metric", comparison.deciding_metric.key)
        st.selectbox(_("Judge by"), list(labels), format_func=labels.__getitem__, **deciding)
        if comparison.footing.can_level:
            footing = binding.to_function(
                "footing", "cost" if awaits_costs else comparison.footing.kind, choose_footing
            )
            st.selectbox(_("Thresholds"), list(_FOOTINGS), format_func=lambda kind: worded(_FOOTINGS[kind]), **footing)
    if comparison.ranking:
        others = [name for name in comparison.ranking if name != comparison.baseline]
        chosen = binding.to_view("compared", comparison.challengers, lambda names: {"compared": tuple(names)})
        st.multiselect(_("Compare it with"), others, max_selections=MOST_COMPARED - 1, select_all=False, **chosen)
    thresholded = {entry[:2] for entry in view.thresholds}  # each is a model and a label
    has_typed_threshold = bool(thresholded - {entry[:2] for entry in view.searched})
    if not is_of_runs and (view.tuned or has_typed_threshold):
        meaning = _("Then chance would look like a difference, so metrics that depend on them are not tested.")
        st.checkbox(
            _("I set the thresholds by looking at these rows"), help=meaning, **binding.to_view("tuned", view.tuned)
        )
    if awaits_costs:
        text.callout(_("Say what each mistake costs. Until then, the comparison stays as it was."))
        cost_boxes.propose(baseline, cost_boxes.OF_FLAGS, footing="cost")
    elif comparison.footing.kind == "cost":
        cost_boxes.show(baseline, cost_boxes.OF_FLAGS)


def changes(opened: Access, comparison: ModelComparison) -> None:
    st.header(_("What it fixed and what it broke"), anchor=False)
    names = [verdict.model for verdict in comparison.verdicts]
    name = names[0]
    if len(names) > 1:
        name = st.selectbox(_("Model"), names, width=260, **binding.to_choice("compare.model", names[0], names))
    pairing, analysis, shows_rows = comparison.pairing(name), comparison.analyses[name], comparison.base.shows_rows

    def show_rows(is_wanted: Bools, row_filter: RowFilter, key: str) -> None:
        selection = narrowed(pairing.model, is_wanted, row_filter)
        row_panel.show(opened, analysis, selection, key, Selection(pairing.baseline, selection.indices, row_filter))

    presenter = presenter_of_baseline(comparison)
    text.answer(presenter.changes_sentence(comparison, name))
    if shows_rows:
        options = {message("Rows it fixed"): pairing.fixed, message("Rows it broke"): pairing.broke}
        tied = binding.to_choice("compare.rows", None, options)
        picked = st.pills(
            _("Show the rows"), list(options), format_func=labelled(list(options)), label_visibility="collapsed", **tied
        )
        if picked:
            show_rows(options[picked], RowFilter(), "changed")
    with widgets.computing():
        worse = worse_slices_section(comparison, name)

    def broken_rows(weak_slice: Slice, place: int) -> None:
        show_rows(pairing.broke, RowFilter(where=weak_slice.conditions), f"worse{place}")

    slice_list.show(worse, "worse", broken_rows if shows_rows else None)
    if presenter.compare_controls(comparison).has_matrix:
        widgets.on_demand(
            _("Change in the confusion matrix"), lambda: _confusion(comparison, name), key="confusion_change"
        )


def _confusion(comparison: ModelComparison, name: str) -> None:
    presenter, label = presenter_of_baseline(comparison), 0
    if classes := presenter.compare_controls(comparison).matrix_labels:
        tied = binding.to_view("label", comparison.view.label if comparison.view.label in classes else classes[0])
        label = classes.index(st.selectbox(_("Label"), classes, width=260, **tied))
    draw(presenter.matrix_change(comparison, name, label))


def each_class(comparison: ModelComparison) -> None:
    metrics = comparison.analyses[comparison.baseline].class_catalogue
    labels = {key: worded(metric.label) for key, metric in metrics.items() if key in comparison.catalogue}
    tied = binding.to_choice("compare.metric", "f1", labels)
    key = st.selectbox(_("Metric"), list(labels), format_func=labels.__getitem__, width=260, **tied)
    widgets.table(presenter_of_baseline(comparison).class_by_model(comparison, key), _("Each class under each model"))


def class_curves(comparison: ModelComparison) -> None:
    classes = comparison.rows.classes
    tied = binding.to_choice("compare.class", classes[0], classes)
    label = st.selectbox(_("Class to set against the rest"), classes, width=260, **tied)
    binary = comparison.changed(positive=label)
    widgets.charts(presenter_of_baseline(binary).compared_curves(binary))
