"""Which columns describe people, which group is the reference, and which outcome is the favourable one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.analysis.people.columns import protected_columns
from evalcore.analysis.people.tables import Members, people_of
from evalcore.data.roles import NONE
from evalcore.ui.components import text
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding
from evalcore.util.messages import _, message_in, worded
from evalcore.view.view import View


def columns(analysis: Analysis) -> None:
    chosen = protected_columns(analysis)
    offered = [name for name in columns_besides_ids(analysis) if name in analysis.searched_columns]
    if offered or chosen:
        tied = binding.to_view("protected", chosen, lambda names: {"protected": tuple(names) or (NONE,)})
        meaning = _("Such as sex or age. The Overview and the brief compare their groups.")
        choices = list(dict.fromkeys([*chosen, *offered]))
        st.multiselect(
            _("Columns that describe people"),
            choices,
            placeholder=worded(message_in("nothing chosen", "None")),
            help=meaning,
            **tied,
        )


def favourable(analysis: Analysis) -> None:
    if people_of(analysis).outcome is not None:
        rows = analysis.rows
        chosen = people_of(analysis).favourable
        st.selectbox(
            _("Which answer is the favourable one for a person?"),
            rows.classes[:2],
            None,
            format_func=labelled({label: rows.words.name(label) for label in rows.classes[:2]}),
            placeholder=_("Not stated"),
            width=380,
            **binding.to_view("favourable", chosen),
        )


def references(analysis: Analysis) -> None:
    columns(analysis)
    with st.grid(3, min_column_width=180):
        for place, table in enumerate(people_of(analysis).tables):
            labels = [one.group.label for one in table.members if _may_be_reference(one) or one is table.reference]
            tied = binding.to_edit(f"reference{place}", table.reference.group.label, partial(_with, table.name))
            with st.container(gap=None):
                text.soft(_("The reference for {column}", column=table.name))
                heading = _("Reference group {number}", number=place + 1)
                st.selectbox(heading, labels, format_func=labelled(labels), label_visibility="collapsed", **tied)


def _may_be_reference(one: Members) -> bool:
    return one.is_named and not one.is_too_small


def _with(column: str, label: str, view: View) -> View:
    return replace(view, reference=tuple((dict(view.reference) | {column: label}).items()))
