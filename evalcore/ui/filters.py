"""Controls that build conditions on one column."""

import datetime

import streamlit as st

from evalcore.analysis.evaluation import Evaluation
from evalcore.conditions import MISSING, Condition
from evalcore.table import Column
from evalcore.wording import exact

_MOST_OPTIONS = 300
_ANY_DAY = {"min_value": datetime.date(1900, 1, 1), "max_value": datetime.date(2200, 1, 1), "format": "YYYY-MM-DD"}


def builder(evaluation: Evaluation, key: str) -> tuple[str, ...]:
    """The conditions as text; none until the controls are filled in."""
    evaluation.disclosure.require_rows()
    name = st.selectbox("Column", evaluation.other_columns, index=None, key=f"{key}.column")
    if name is None:
        return ()
    column, key = evaluation.dataset.table[name], f"{key}.{name}"
    found = _text_conditions(evaluation, column, key) if column.kind == "text" else _range(column, key)
    return tuple(str(Condition(name, operator, value)) for operator, value in found)


def _range(column: Column, key: str) -> list[tuple[str, str]]:
    found = []
    with st.container(horizontal=True):
        for operator, label in ((">=", "From"), ("<=", "To")):
            if column.kind == "date":
                day = st.date_input(label, None, key=f"{key}{operator}", **_ANY_DAY)  # type: ignore[call-overload]
                found += [] if day is None else [(operator, day.isoformat())]
            elif (bound := st.number_input(label, value=None, format="%g", key=f"{key}{operator}")) is not None:
                found.append((operator, exact(bound)))
    return found


def _text_conditions(evaluation: Evaluation, column: Column, key: str) -> list[tuple[str, str]]:
    operators = {"is": "=", "is not": "!=", "has the word": "~"}
    operator = operators[
        st.segmented_control(
            "Test", list(operators), default="is", required=True, key=f"{key}.test", label_visibility="collapsed"
        )
    ]
    if operator == "~":
        word = st.text_input("Word", key=f"{key}.word").strip()
        return [(operator, word)] if word else []
    options = [*evaluation.common_values(column.name, _MOST_OPTIONS), MISSING]
    values = st.multiselect("Values", options, accept_new_options=True, select_all=False, key=f"{key}.values")
    return [(operator, "|".join(values))] if values else []
