"""The controls above the table of mistakes."""

from dataclasses import replace

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.mistakes import KINDS, RowFilter, shown_score
from evalcore.conditions import Condition, spoken
from evalcore.ui import filters, session, text

WRONG, SUSPECTS, ALL, REVIEWED = "Wrong rows", "Suspect labels", "All rows", "Reviewed"


def show(evaluation: Evaluation, *, has_reviews: bool) -> tuple[str, RowFilter]:
    rows = evaluation.rows
    lists = [WRONG, *[SUSPECTS] * rows.has_all_scores, ALL, *[REVIEWED] * has_reviews]
    if st.session_state.get("listing") not in lists:
        st.session_state.listing = WRONG
    listing = st.segmented_control("Show", lists, required=True, key="listing", label_visibility="collapsed") or WRONG
    chosen = RowFilter(wrong_only=listing == WRONG, suspects=listing == SUSPECTS)
    with st.grid(5, min_column_width=160, vertical_alignment="bottom", gap="xsmall"):
        if rows.classes:
            code = {label: place for place, label in enumerate(rows.classes)}
            true, predicted = (
                tuple(map(code.__getitem__, st.multiselect(label, rows.classes, placeholder="Any", select_all=False)))
                for label in ("True class", "Predicted class")
            )
            chosen = replace(chosen, true=true, predicted=predicted)
        if rows.task in KINDS:
            chosen = replace(chosen, kind=st.selectbox("Kind of error", KINDS[rows.task], None, placeholder="Any"))
        chosen = replace(chosen, search=st.text_input("Search", placeholder="Any text", icon=":material/search:"))
        with st.popover("More filters and order", width="stretch"):
            chosen = _more(evaluation, chosen)
    if ranges := [
        f"{word} {value:g}" for word, value in (("from", chosen.lowest), ("up to", chosen.highest)) if value is not None
    ]:
        text.soft(f"This table shows {'errors' if rows.task == 'regression' else 'scores'} {' '.join(ranges)}.")
    if chosen.where:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.soft(f"This table shows rows where {spoken(chosen.where)}.")
            st.button(
                "Narrow the whole dashboard",
                type="tertiary",
                icon=":material/filter_alt:",
                on_click=_narrow,
                args=(tuple(map(str, chosen.where)),),
            )
    return listing, chosen


def _narrow(conditions: tuple[str, ...]) -> None:
    session.narrow(conditions)
    st.session_state["table.column"] = None


def _more(evaluation: Evaluation, chosen: RowFilter) -> RowFilter:
    rows = evaluation.rows
    if rows.task == "multilabel":
        label = st.selectbox(
            "Only the label", rows.classes, None, placeholder="Any", disabled=bool(chosen.true or chosen.predicted)
        )
        if label is not None and not chosen.true and not chosen.predicted:
            chosen = replace(chosen, label=rows.classes.index(label))
    if shown_score(evaluation.summary, chosen.label) is not None:
        what = "Size of error" if rows.task == "regression" else "Score"
        with st.container(horizontal=True):
            lowest, highest = (st.number_input(f"{what} {end}", value=None, format="%g") for end in ("from", "up to"))
        chosen = replace(chosen, lowest=lowest, highest=highest)
    if evaluation.other_columns:
        written = filters.builder(evaluation, "table")
        chosen = replace(chosen, where=tuple(Condition.parse(one, evaluation.dataset.table) for one in written))
    sort = st.selectbox("Sort all the rows by", evaluation.row_columns, None, placeholder="Worst first")
    return replace(chosen, sort=sort, descending=st.toggle("Largest first", True))
