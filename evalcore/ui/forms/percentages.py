"""Percentages as people type them. Some write 0.9 for 90%, and others mean 0.9%, so such a value is asked about."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from evalcore.ui.components import text
from evalcore.ui.state import binding
from evalcore.util.messages import _

_KEY = "percentage_in_doubt"


@dataclass(frozen=True)
class _Doubt:
    label: str
    typed: float
    apply: Callable[[float], None]
    page: str


def box(
    label: str,
    share: float | None,
    apply: Callable[[float | None], None],
    *,
    placeholder: str,
    meaning: str | None = None,
    may_be_all: bool = True,
) -> None:
    """`apply` gets the share from 0 to 1, or None once the box is emptied.

    `label` is a message not yet worded, since its English is the box's key.
    """

    def edit(typed: float | None) -> None:
        if typed is None:
            apply(None)
        else:
            take(label, typed, apply, may_be_all=may_be_all)

    tied = binding.to_function(label, None if share is None else round(100 * share, 10), edit)
    heading = _("{label} (%)", label=label)
    st.number_input(heading, 0.0, 100.0, None, step=1.0, format="%g", placeholder=placeholder, help=meaning, **tied)


def take(label: str, typed: float, apply: Callable[[float], None], *, may_be_all: bool) -> None:
    """For a callback. If the value `may_be_all`, a typed 1 could mean 100%, and is asked about too."""
    st.session_state.pop(_KEY, None)
    if 0 < typed < 1 or (typed == 1 and may_be_all):
        st.session_state[_KEY] = _Doubt(label, typed, apply, binding.current_page())
    else:
        apply(_share(typed))


def is_asking() -> bool:
    return _KEY in st.session_state and st.session_state[_KEY].page == binding.current_page()


def ask() -> None:
    """Shows the question about what was last typed, if there is one."""
    if not is_asking():
        return
    doubt: _Doubt = st.session_state[_KEY]
    typed, large, small = f"{doubt.typed:g}", f"{100 * doubt.typed:g}%", f"{doubt.typed:g}%"
    question = _(
        "{label}: does {typed} mean {large} or {small}?", label=doubt.label, typed=typed, large=large, small=small
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text.callout(question, "warning")
        for written, share in ((large, doubt.typed), (small, _share(doubt.typed))):
            st.button(written, on_click=binding.action(_answer, doubt, share))


def _answer(doubt: _Doubt, share: float) -> None:
    doubt.apply(share)
    st.session_state.pop(_KEY, None)


def _share(percentage: float) -> float:
    return round(percentage / 100, 12)
