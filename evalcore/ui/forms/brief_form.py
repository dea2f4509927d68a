"""What the brief holds, what it calls things, and the words for its sign-off."""

import re
from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.present.tasks import presenter_of
from evalcore.ui.components import text
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding
from evalcore.util.messages import _, worded
from evalcore.util.wording import quoted
from evalcore.view.choices import SECTIONS
from evalcore.view.kinds import Prose
from evalcore.view.view import View

_MOST_NAMED = 30
_MOST_CLASSES = 12


def contents(analysis: Analysis, columns: tuple[str, ...]) -> None:
    view = analysis.view
    shown = [key for key in SECTIONS if key not in view.hidden]
    tied = binding.to_view("hidden", shown, lambda keys: {"hidden": tuple(key for key in SECTIONS if key not in keys)})
    st.multiselect(
        _("Sections"),
        list(SECTIONS),
        format_func=labelled(SECTIONS),
        placeholder=_("Choose options"),
        wrap=True,
        **tied,
    )
    tables = [name for name in view.group_tables if name in columns]
    tied = binding.to_view("tables", tables, lambda names: {"tables": tuple(names), "by": None, "bins": None})
    st.multiselect(_("A table of the groups in"), columns, placeholder=_("No column"), wrap=True, **tied)


def names(analysis: Analysis, columns: tuple[str, ...]) -> None:
    view = analysis.view
    if analysis.prices is not None:
        st.text_input(
            _("Currency"), max_chars=8, placeholder=_("Such as $ or EUR"), width=200, **_to_text("currency", view)
        )
    rows_and_classes(analysis, "share")
    named = dict.fromkeys([*analysis.dataset.roles.truth[:1], *columns[:_MOST_NAMED]])
    with st.grid(2, min_column_width=150):
        for place, name in enumerate(named):
            with st.container(gap=None):
                text.soft(_("The column {column} is", column=quoted(name)))
                tied = binding.to_edit(f"label{place}", dict(view.labels).get(name, ""), partial(_labelled, name))
                st.text_input(
                    _("Name of column {number}", number=place + 1), max_chars=60, label_visibility="collapsed", **tied
                )


def rows_and_classes(analysis: Analysis, place: str) -> None:
    """One page can have these boxes in more than one `place`."""
    view, classes = analysis.view, presenter_of(analysis.changed(positive=None)).row_controls().true
    with st.grid(2, min_column_width=150):
        tied = binding.to_view(f"{place}.nouns", view.nouns or "", lambda nouns: {"nouns": nouns.strip() or None})
        st.text_input(_("The rows are"), max_chars=40, placeholder=worded(analysis.original.words.nouns), **tied)
        for code, label in enumerate(classes if len(classes) <= _MOST_CLASSES else ()):
            with st.container(gap=None):
                text.soft(_("The class {label} is", label=quoted(label)))
                tied = binding.to_edit(f"{place}.name{code}", dict(view.names).get(label, ""), partial(_named, label))
                st.text_input(
                    _("Name of class {number}", number=code + 1), max_chars=60, label_visibility="collapsed", **tied
                )


def _named(label: str, name: str, view: View) -> View:
    names = dict(view.names) | {label: name.strip()}
    return replace(view, names=tuple((label, name) for label, name in names.items() if name))


def sign_off(view: View) -> None:
    st.text_area(_("What is the model for?"), max_chars=Prose.LONGEST, height=68, **_to_text("purpose", view))
    st.text_area(_("What are its limits?"), max_chars=Prose.LONGEST, height=68, **_to_text("limits", view))
    st.text_input(_("The model's version"), max_chars=60, **_to_text("model_version", view))
    tied = binding.to_view("signers", ", ".join(view.signers), lambda typed: {"signers": _parts(typed)})
    st.text_input(_("Lines for signatures"), max_chars=200, placeholder=_("Model owner, Head of risk"), **tied)


def _parts(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split("[,，、]", typed))))


def _to_text(setting: str, view: View) -> binding.WidgetArguments:
    return binding.to_view(setting, getattr(view, setting) or "", lambda typed: {setting: typed.strip() or None})


def _labelled(column: str, name: str, view: View) -> View:
    labels = dict(view.labels) | {column: name.strip()}
    return replace(view, labels=tuple((column, name) for column, name in labels.items() if name))
