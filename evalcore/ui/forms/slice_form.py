"""The owner's say in the search for slices: which columns it uses, and which slices to examine in any case."""

import re
from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.tables.conditions import Condition
from evalcore.tables.profile import profile
from evalcore.ui.components import text
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.view.view import View

_WORDS, _COLUMN = "slices.words", "slices.column"


def columns(analysis: Analysis) -> None:
    left_out = analysis.weak_slices().left_out
    tied = binding.to_edit("ignored", list(left_out), partial(_with_set_aside, left_out=list(left_out)))
    offered = analysis.searched_columns
    st.multiselect(
        _("Columns that are set aside"),
        offered,
        format_func=labelled(offered),
        placeholder=_("Choose options"),
        select_all=False,
        **tied,
    )
    text.soft(_("Add a column to leave it out of the search. Remove one to bring it back."))


def _with_set_aside(chosen: list[str], view: View, left_out: list[str]) -> View:
    """A column that the user had set aside or brought back is left to the search again when they undo that."""
    added = [name for name in chosen if name not in left_out]
    removed = [name for name in left_out if name not in chosen]
    ignored = [*view.ignored, *(name for name in added if name not in view.included)]
    included = [*view.included, *(name for name in removed if name not in view.ignored)]
    return replace(
        view,
        ignored=tuple(dict.fromkeys(name for name in ignored if name not in removed)),
        included=tuple(dict.fromkeys(name for name in included if name not in added)),
    )


def text_columns(analysis: Analysis) -> list[str]:
    table = analysis.dataset.table
    return [name for name in analysis.other_columns if name not in table.derived and profile(table[name]).is_free_text]


def own_slices(analysis: Analysis) -> None:
    if names := text_columns(analysis):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if len(names) > 1:
                st.selectbox(
                    worded(message_in("which column", "Text")),
                    names,
                    width=220,
                    **binding.to_choice(_COLUMN, names[0], names),
                )
            tied = binding.to_choice(_WORDS, "", str)
            st.text_input(_("Words, or a pattern"), placeholder=_("refund, money back"), width=320, **tied)
            st.button(_("Keep this slice"), on_click=binding.action(_keep, names))
        text.soft(
            _("A text needs any one of the words. Write a regular expression between slashes, as in /order \\d+/.")
        )
    for place, kept in enumerate(analysis.view.slices):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.plain(kept)
            remove = binding.action(session.update, partial(_without, kept))
            st.button(_("Remove"), f"slices.remove{place}", type="tertiary", icon=":material/close:", on_click=remove)


def _keep(names: list[str]) -> None:
    typed = binding.chosen(_WORDS, "", str).strip()
    if not typed:
        session.flash(message("Type the words or the pattern that the slice's texts have."), "warning")
        return
    wanted = (
        typed
        if typed.startswith("/")
        else "|".join(word.strip() for word in re.split("[,，、|]", typed) if word.strip())
    )
    kept = str(Condition(binding.chosen(_COLUMN, names[0], names), "~", wanted or typed))
    session.update(lambda view: replace(view, slices=tuple(dict.fromkeys((*view.slices, kept)))))
    if kept in (session.place().view or View()).slices:  # a pattern that was refused stays in its box
        session.choose({_WORDS: None})


def _without(kept: str, view: View) -> View:
    return replace(view, slices=tuple(other for other in view.slices if other != kept))
