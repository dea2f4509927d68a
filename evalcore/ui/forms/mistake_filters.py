"""The controls above the table of mistakes. What they hold is kept in the address."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import CAUSES, Reviews, causes, mentioning
from evalcore.analysis.model import Analysis
from evalcore.present.tasks import presenter_of
from evalcore.present.tasks.controls import RowControls
from evalcore.tables.conditions import spoken
from evalcore.ui.components import text
from evalcore.ui.forms import filters
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding
from evalcore.util.messages import _, message
from evalcore.util.wording import quoted

WRONG = message("Wrong rows")
SAMPLE = message("Random sample")
SUSPECTS = message("Suspect labels")
ALL = message("All rows")
REVIEWED = message("Reviewed")
KEY = "mistakes"


def show(analysis: Analysis, reviews: Reviews) -> tuple[str, RowFilter]:
    controls = presenter_of(analysis).row_controls()
    is_offered = {WRONG: True, SAMPLE: True, SUSPECTS: controls.has_suspects, ALL: True, REVIEWED: bool(reviews)}
    lists = [name for name in is_offered if is_offered[name]]
    tied = binding.to_choice(f"{KEY}.show", WRONG, lists)
    chosen = st.segmented_control(
        _("Show"), lists, format_func=labelled(lists), required=True, label_visibility="collapsed", **tied
    )
    listing = chosen or WRONG
    row_filter = RowFilter(
        wrong_only=listing in (WRONG, SAMPLE), suspects=listing == SUSPECTS, is_random=listing == SAMPLE
    )
    cause_names = [cause for cause, _count in causes(reviews)]
    with st.grid(6 if cause_names else 5, min_column_width=140, vertical_alignment="bottom", gap="xsmall"):
        if controls.true:
            true = _codes(_("True class"), "true", controls.true)
            predicted = _codes(_("Predicted class"), "predicted", controls.predicted)
            row_filter = replace(row_filter, true=true, predicted=predicted)
        if kinds := controls.directions:
            tied = binding.to_choice(f"{KEY}.kind", None, kinds)
            kind = st.selectbox(_("Kind of error"), kinds, None, labelled(kinds), placeholder=_("Any"), **tied)
            row_filter = replace(row_filter, kind=kind)
        if cause_names:
            tied = binding.to_choice(f"{KEY}.cause", None, cause_names)
            cause = st.selectbox(_("Cause given"), cause_names, None, labelled(CAUSES), placeholder=_("Any"), **tied)
            if cause:
                places = tuple(place for place, review in reviews.items() if review.cause == cause)
                row_filter = replace(row_filter, places=places)
        tied = binding.to_choice(f"{KEY}.search", "", str)
        search = st.text_input(_("Search"), placeholder=_("Any text"), icon=":material/search:", **tied) or ""
        row_filter = replace(row_filter, search=search, also_found=mentioning(reviews, search))
        with st.popover(_("More filters and order"), width="stretch"):
            row_filter = _more(analysis, controls, row_filter)
    _say_hidden_filters(controls, row_filter)
    return listing, row_filter


def _codes(heading: str, side: str, classes: tuple[str, ...]) -> tuple[int, ...]:
    tied = binding.to_choice(f"{KEY}.{side}", [], classes)
    labels = st.multiselect(
        heading, classes, format_func=labelled(classes), placeholder=_("Any"), select_all=False, **tied
    )
    return tuple(map(classes.index, labels))


def _say_hidden_filters(controls: RowControls, row_filter: RowFilter) -> None:
    score = controls.score_noun
    low, high = ("" if value is None else f"{value:g}" for value in (row_filter.lowest, row_filter.highest))
    if low and high:
        text.soft(_("{score} in this table: from {low} up to {high}.", score=score, low=low, high=high))
    elif low:
        text.soft(_("{score} in this table: from {low}.", score=score, low=low))
    elif high:
        text.soft(_("{score} in this table: up to {high}.", score=score, high=high))
    if row_filter.label is not None:
        text.soft(_("This table is about the label {label} alone.", label=quoted(controls.labels[row_filter.label])))
    if row_filter.where:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.soft(_("This table shows rows where {conditions}.", conditions=spoken(row_filter.where)))
            narrow = binding.action(filters.narrow, KEY)
            st.button(_("Narrow the whole dashboard"), type="tertiary", icon=":material/filter_alt:", on_click=narrow)


def _more(analysis: Analysis, controls: RowControls, row_filter: RowFilter) -> RowFilter:
    if controls.labels:
        names_classes = bool(row_filter.true or row_filter.predicted)
        tied = binding.to_choice(f"{KEY}.label", None, controls.labels)
        label = st.selectbox(
            _("Only the label"), controls.labels, None, placeholder=_("Any"), disabled=names_classes, **tied
        )
        if label is not None and not names_classes:
            row_filter = replace(row_filter, label=controls.labels.index(label))
    if analysis.rows.shown_score(row_filter.label) is not None:
        score = controls.score_noun
        ends = {f"{KEY}.lowest": _("{score} from", score=score), f"{KEY}.highest": _("{score} up to", score=score)}
        with st.container(horizontal=True):
            lowest, highest = (
                st.number_input(heading, value=None, format="%g", **binding.to_choice(name, None, float))
                for name, heading in ends.items()
            )
        row_filter = replace(row_filter, lowest=lowest, highest=highest)
    if analysis.other_columns:
        filters.builder(analysis, KEY)
        row_filter = replace(row_filter, where=filters.conditions(analysis, KEY))
    columns = list(analysis.row_columns)
    sort = binding.chosen(f"{KEY}.sort", None, str)
    if sort and sort not in columns:  # a click on a header can sort by a column that evalcore adds
        columns.append(sort)
    tied = binding.to_choice(f"{KEY}.sort", None, columns, [f"{KEY}.ascending"])
    if (
        st.selectbox(_("Sort all the rows by"), columns, None, labelled(columns), placeholder=_("Worst first"), **tied)
        is not None
    ):
        st.toggle(_("Smallest first"), **binding.to_choice(f"{KEY}.ascending", False, bool))
    return row_filter
