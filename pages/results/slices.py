"""Where does the model fail?"""

import secrets
from functools import partial

import streamlit as st

from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.slices import Slice
from evalcore.present.sections.slices import slice_rows_heading, weak_slices_section
from evalcore.ui.components import browser, text, widgets
from evalcore.ui.forms import slice_form
from evalcore.ui.panels import by_group, row_panel, slice_list
from evalcore.ui.shell import frame, header
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, worded

WEAK = message("Weak slices")

opened = frame.enter()
analysis = header.show(opened)


def wrong_rows(weak_slice: Slice, place: int) -> None:
    kind = weak_slice.kind_of_error
    text.strong(slice_rows_heading(weak_slice))
    row_panel.show(
        opened, analysis, analysis.select(RowFilter(where=weak_slice.conditions, kind=kind)), f"slice{place}"
    )


# Streamlit knows a tab by its label, while the address holds the English.
tabs = {worded(WEAK): None, worded(by_group.TAB): by_group.TAB}
open_tab = worded(WEAK if binding.chosen("slices.tab", None, [by_group.TAB]) is None else by_group.TAB)
tied = binding.to_function("slices.tab", open_tab, lambda label: session.choose({"slices.tab": tabs.get(label)}))
weak, grouped = st.tabs(list(tabs), key=tied["key"], on_change=tied["on_change"])
if weak.open:
    with weak:
        with widgets.computing(), st.spinner(_("Searching…")):
            section = weak_slices_section(analysis)
        slice_list.show(section, "weak", wrong_rows if analysis.shows_rows else None)
        if opened.is_owner and analysis.searched_columns:
            widgets.on_demand(_("Set columns aside"), partial(slice_form.columns, analysis), key="set_aside")
            if st.session_state.pop("go_to_columns", False):
                browser.reveal("set_aside", "input", secrets.token_hex(8))
        if opened.is_owner and (slice_form.text_columns(analysis) or analysis.view.slices):
            widgets.on_demand(_("Define your own slices"), partial(slice_form.own_slices, analysis), key="own_slices")
else:
    with grouped:
        by_group.show(analysis)
frame.finish(frame.SLICES, opened)
