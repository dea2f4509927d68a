"""The controls above the table of mistakes. What they hold is kept in the address."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.errors.reviews import Reviews, causes, mentioning
from evalcore.analysis.model import Analysis
from evalcore.present.tasks import presenter_of
from evalcore.present.tasks.controls import RowControls
from evalcore.tables.conditions import spoken
from evalcore.ui.components import text
from evalcore.ui.forms import filters
from evalcore.ui.state import binding
from evalcore.util.wording import quoted

WRONG, SAMPLE, SUSPECTS, ALL, REVIEWED = "Wrong rows", "Random sample", "Suspect labels", "All rows", "Reviewed"
KEY = "mistakes"


def show(analysis: Analysis, reviews: Reviews) -> tuple[str, RowFilter]:
    controls = presenter_of(analysis).row_controls()
    is_offered = {WRONG: True, SAMPLE: True, SUSPECTS: controls.has_suspects, ALL: True, REVIEWED: bool(reviews)}
    lists = [name for name in is_offered if is_offered[name]]
    tied = binding.to_choice(f"{KEY}.show", WRONG, lists)
    listing = st.segmented_control("Show", lists, required=True, label_visibility="collapsed", **tied) or WRONG
    row_filter = RowFilter(
        wrong_only=listing in (WRONG, SAMPLE), suspects=listing == SUSPECTS, is_random=listing == SAMPLE
    )
    cause_names = [cause for cause, _ in causes(reviews)]
    with st.grid(6 if cause_names else 5, min_column_width=140, vertical_alignment="bottom", gap="xsmall"):
        if controls.true:
            row_filter = replace(
                row_filter, true=_codes("true", controls.true), predicted=_codes("predicted", controls.predicted)
            )
        if kinds := controls.directions:
            tied = binding.to_choice(f"{KEY}.kind", None, kinds)
            row_filter = replace(row_filter, kind=st.selectbox("Kind of error", kinds, None, placeholder="Any", **tied))
        if cause_names:
            tied = binding.to_choice(f"{KEY}.cause", None, cause_names)
            if cause := st.selectbox("Cause given", cause_names, None, placeholder="Any", **tied):
                places = tuple(place for place, review in reviews.items() if review.cause == cause)
                row_filter = replace(row_filter, places=places)
        tied = binding.to_choice(f"{KEY}.search", "", str)
        search = st.text_input("Search", placeholder="Any text", icon=":material/search:", **tied) or ""
        row_filter = replace(row_filter, search=search, also_found=mentioning(reviews, search))
        with st.popover("More filters and order", width="stretch"):
            row_filter = _more(analysis, controls, row_filter)
    _say_hidden_filters(controls, row_filter)
    return listing, row_filter


def _codes(side: str, classes: tuple[str, ...]) -> tuple[int, ...]:
    tied = binding.to_choice(f"{KEY}.{side}", [], classes)
    labels = st.multiselect(f"{side.title()} class", classes, placeholder="Any", select_all=False, **tied)
    return tuple(map(classes.index, labels))


def _say_hidden_filters(controls: RowControls, row_filter: RowFilter) -> None:
    ends = (("from", row_filter.lowest), ("up to", row_filter.highest))
    if ranges := [f"{word} {value:g}" for word, value in ends if value is not None]:
        text.soft(f"{controls.score_noun} in this table: {' '.join(ranges)}.")
    if row_filter.label is not None:
        text.soft(f"This table is about the label {quoted(controls.labels[row_filter.label])} alone.")
    if row_filter.where:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.soft(f"This table shows rows where {spoken(row_filter.where)}.")
            narrow = binding.action(filters.narrow, KEY)
            st.button("Narrow the whole dashboard", type="tertiary", icon=":material/filter_alt:", on_click=narrow)


def _more(analysis: Analysis, controls: RowControls, row_filter: RowFilter) -> RowFilter:
    if controls.labels:
        names_classes = bool(row_filter.true or row_filter.predicted)
        tied = binding.to_choice(f"{KEY}.label", None, controls.labels)
        label = st.selectbox("Only the label", controls.labels, None, placeholder="Any", disabled=names_classes, **tied)
        if label is not None and not names_classes:
            row_filter = replace(row_filter, label=controls.labels.index(label))
    if analysis.rows.shown_score(row_filter.label) is not None:
        noun = controls.score_noun
        with st.container(horizontal=True):
            lowest, highest = (
                st.number_input(f"{noun} {end}", value=None, format="%g", **binding.to_choice(name, None, float))
                for end, name in (("from", f"{KEY}.lowest"), ("up to", f"{KEY}.highest"))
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
    if st.selectbox("Sort all the rows by", columns, None, placeholder="Worst first", **tied) is not None:
        st.toggle("Smallest first", **binding.to_choice(f"{KEY}.ascending", False, bool))
    return row_filter
