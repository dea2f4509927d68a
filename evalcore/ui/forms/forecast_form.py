"""The parts of the reading form for ordered classes and for forecasts."""

from dataclasses import replace

import streamlit as st

from evalcore.data.roles import NONE, Model, Roles
from evalcore.options import OPTIONS
from evalcore.ui.components import text


def order(roles: Roles, classes: list[str], key: str) -> Roles:
    ordered = [label for label in roles.order if label != NONE]
    if not st.toggle("The classes have an order", bool(ordered), key=f"{key}.is_ordered"):
        return replace(roles, order=(NONE,) if roles.order else ())
    options = list(dict.fromkeys([*ordered, *classes]))
    chosen = st.multiselect(
        OPTIONS["order"].label,
        options,
        options,
        wrap=True,
        key=f"{key}.order",
        help="Clear them, and pick them from low to high.",
    )
    return replace(roles, order=tuple(chosen))


def quantiles(model: Model, names: list[str], key: str) -> tuple[tuple[float, str], ...]:
    levels = {name: level for level, name in model.quantiles if name in names}
    with st.expander("Quantiles, or a band", expanded=bool(levels)):
        chosen = st.multiselect(
            "Their columns, from low to high",
            names,
            list(levels),
            placeholder="None",
            select_all=False,
            key=f"{key}.quantiles",
        )
        pairs = []
        for place, name in enumerate(chosen):
            text.soft(f"The level of {name}, in percent")
            # A new column starts at its place among levels spread evenly from 10% to 90%.
            usual = levels.get(name, 0.1 + 0.8 * place / max(len(chosen) - 1, 1))
            level = st.number_input(
                "Level",
                0.0,
                100.0,
                round(100 * usual, 6),
                5.0,
                "%g",
                key=f"{key}.level.{name}",
                label_visibility="collapsed",
            )
            pairs.append((round(level / 100, 9), name))
        if chosen:
            text.soft("An 80% band runs from 10 to 90. If its level is not known, use 0 and 100.")
    return tuple(sorted(pairs))


def time(roles: Roles, names: list[str], key: str, is_asked: bool) -> Roles:
    with st.expander("A forecast's time and series", expanded=is_asked or roles.time not in (None, NONE)):
        options = list(dict.fromkeys([NONE, *names]))
        place = options.index(roles.time) if roles.time in options else None
        chosen = st.selectbox(OPTIONS["time"].label, options, place, placeholder="Work it out", key=f"{key}.time")
        series = st.multiselect(
            OPTIONS["series"].label,
            names,
            [name for name in roles.series if name in names],
            placeholder="Work it out",
            select_all=False,
            key=f"{key}.series",
        )
        season = st.number_input(
            OPTIONS["season"].label, 1, 10**6, roles.season, placeholder="Work it out", key=f"{key}.season"
        )
    return replace(roles, time=chosen, series=tuple(series), season=season)
