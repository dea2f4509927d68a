"""Where does the model fail?"""

import streamlit as st

from evalcore.analysis.mistakes import RowFilter
from evalcore.analysis.slices import Slice
from evalcore.present.findings import slice_rows_heading, slices_headline, slices_method
from evalcore.ui import binding, by_group, frame, header, row_panel, slice_list, text, widgets

opened = frame.enter()
evaluation = header.show(opened)


def wrong_rows(found: Slice, place: int) -> None:
    kind = found.kind_of_error
    text.strong(slice_rows_heading(found))
    row_panel.show(opened, evaluation, evaluation.select(RowFilter(where=found.conditions, kind=kind)), f"slice{place}")


tabs = ["Weak slices", "By group"]
weak, grouped = st.tabs(tabs, **binding.to_choice("slices.tab", tabs[0], tabs))
if weak.open:
    with weak:
        with widgets.progress_bar(), st.spinner("Searching…"):
            slices = evaluation.weak_slices()
        text.answer(slices_headline(slices))
        slice_list.show(slices, evaluation.rows, "weak", wrong_rows if evaluation.disclosure.rows else None)
        text.soft(*slices_method(slices))
else:
    with grouped:
        by_group.show(evaluation)
frame.finish(frame.SLICES, opened)
