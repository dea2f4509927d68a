"""Controls that build conditions on one column. What they hold is kept in the address."""

import datetime
from contextlib import suppress

import streamlit as st

from evalcore.analysis.groups.bands import category_bands
from evalcore.analysis.groups.splitting import in_reading_order
from evalcore.analysis.model import Analysis
from evalcore.errors import InputError
from evalcore.tables.conditions import MISSING, Condition
from evalcore.tables.profile import profile
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import exact
from evalcore.workspace.access import DeniedError

_MOST_OPTIONS = 300  # rarer values can still be typed
_ANY_DAY = {"min_value": datetime.date(1900, 1, 1), "max_value": datetime.date(2200, 1, 1), "format": "YYYY-MM-DD"}
_TESTS = {
    message_in("filter", "is"): "=",
    message_in("filter", "is not"): "!=",
    message_in("filter", "has the word"): "~",
}
_ENDS = {"from": ">=", "to": "<="}
_END_LABELS = {"from": message_in("range", "From"), "to": message_in("range", "To")}
_PARTS = ("test", "word", "values", *_ENDS)
_LONGEST_OPTION = 200  # characters; a longer value is free text, not a category


def builder(analysis: Analysis, key: str) -> None:
    columns, parts = analysis.other_columns, [f"{key}.{part}" for part in _PARTS]
    tied = binding.to_choice(f"{key}.column", None, columns, parts)
    name = st.selectbox(_("Column"), columns, None, labelled(columns), placeholder=_("Choose an option"), **tied)
    if name is None:
        return
    kind = analysis.dataset.table[name].kind
    if kind == "text":
        _text_controls(analysis, name, key)
        return
    with st.container(horizontal=True):
        for end, label in _END_LABELS.items():
            if kind == "date":
                tied = binding.to_day(f"{key}.{end}")
                st.date_input(worded(label), None, **_ANY_DAY, **tied)  # type: ignore[call-overload]
            else:
                st.number_input(
                    worded(label), value=None, format="%g", **binding.to_choice(f"{key}.{end}", None, float)
                )


def _text_controls(analysis: Analysis, column: str, key: str) -> None:
    tied = binding.to_choice(f"{key}.test", "is", _TESTS)
    test = st.segmented_control(
        worded(message_in("filter", "Test")),
        list(_TESTS),
        format_func=labelled(_TESTS),
        required=True,
        label_visibility="collapsed",
        **tied,
    )
    if test == "has the word":
        st.text_input(worded(message_in("filter", "Word")), **binding.to_choice(f"{key}.word", "", str))
        return
    common = category_bands(analysis.rows, analysis.dataset.table[column], _MOST_OPTIONS).values
    offered = in_reading_order(value for value in common if len(value) <= _LONGEST_OPTION)
    options = list(dict.fromkeys([*offered, MISSING, *_values(key)]))
    tied = binding.to_choice(f"{key}.values", [], options)
    st.multiselect(
        worded(message_in("filter", "Values")),
        options,
        format_func=labelled([MISSING]),
        placeholder=_("Choose or add options"),
        accept_new_options=True,
        select_all=False,
        **tied,
    )


def _values(key: str) -> list[str]:
    return [value for value in binding.chosen(f"{key}.values", [], list) if isinstance(value, str)]


def conditions(analysis: Analysis, key: str) -> tuple[Condition, ...]:
    """Empty until the controls are filled in."""
    name = binding.chosen(f"{key}.column", None, analysis.other_columns)
    if name is None:
        return ()
    column = analysis.dataset.table[name]
    if column.kind != "text":
        is_date = column.kind == "date"
        ends = {sign: binding.chosen(f"{key}.{end}", None, str if is_date else float) for end, sign in _ENDS.items()}
        return tuple(
            Condition(name, sign, bound if is_date else exact(bound))
            for sign, bound in ends.items()
            if bound is not None
        )
    operator = _TESTS[binding.chosen(f"{key}.test", "is", _TESTS)]
    if operator == "~":
        word = binding.chosen(f"{key}.word", "", str).strip()
        return (Condition(name, operator, word),) if word else ()
    return (Condition.one_of(column, operator, _values(key)),) if _values(key) else ()


def narrow(key: str) -> None:
    """For a callback: moves the controls' conditions to the whole dashboard."""
    with suppress(InputError, DeniedError):  # the page says why
        opened = session.access()
        stated = conditions(opened.analysis(session.view_of(opened)), key)
        if not stated:
            session.flash(message("Choose a column and a value to narrow the dashboard by."), "warning")
            return
        session.narrow(tuple(map(str, stated)))
        session.choose({f"{key}.{part}": None for part in ("column", *_PARTS)})


def columns_besides_ids(analysis: Analysis) -> list[str]:
    table = analysis.dataset.table
    return [name for name in analysis.other_columns if name in table.derived or not profile(table[name]).is_id]
