"""The parts of the reading form for ordered classes and for forecasts."""

from dataclasses import replace

import streamlit as st

from evalcore.data.roles import NONE, Model, Roles
from evalcore.options import OPTIONS
from evalcore.ui.components import text
from evalcore.ui.forms.option_labels import NO_COLUMN, labelled
from evalcore.util.messages import _, message_in, worded


def order(roles: Roles, classes: list[str], key: str) -> Roles:
    ordered = [label for label in roles.order if label != NONE]
    if not st.toggle(_("The classes have an order"), bool(ordered), key=f"{key}.is_ordered"):
        return replace(roles, order=(NONE,) if roles.order else ())
    options = list(dict.fromkeys([*ordered, *classes]))
    chosen = st.multiselect(
        worded(OPTIONS["order"].label),
        options,
        options,
        placeholder=_("Choose options"),
        wrap=True,
        key=f"{key}.order",
        help=_("Clear them, and pick them from low to high."),
    )
    return replace(roles, order=tuple(chosen))


def quantiles(model: Model, names: list[str], key: str) -> tuple[tuple[float, str], ...]:
    levels = {name: level for level, name in model.quantiles if name in names}
    with st.expander(_("Quantiles, or a band"), expanded=bool(levels)):
        chosen = st.multiselect(
            _("Their columns, from low to high"),
            names,
            list(levels),
            placeholder=worded(message_in("nothing chosen", "None")),
            select_all=False,
            key=f"{key}.quantiles",
        )
        pairs = []
        for place, name in enumerate(chosen):
            text.soft(_("The level of {column}, in percent", column=name))
            # A new column starts at its place among levels spread evenly from 10% to 90%.
            usual = levels.get(name, 0.1 + 0.8 * place / max(len(chosen) - 1, 1))
            level = st.number_input(
                worded(message_in("quantile", "Level")),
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
            text.soft(_("An 80% band runs from 10 to 90. If its level is not known, use 0 and 100."))
    return tuple(sorted(pairs))


def time(roles: Roles, names: list[str], key: str, is_asked: bool) -> Roles:
    with st.expander(_("A forecast's time and series"), expanded=is_asked or roles.time not in (None, NONE)):
        options = list(dict.fromkeys([NONE, *names]))
        place = options.index(roles.time) if roles.time in options else None
        chosen = st.selectbox(
            worded(OPTIONS["time"].label),
            options,
            place,
            labelled(NO_COLUMN),
            placeholder=_("Work it out"),
            key=f"{key}.time",
        )
        series = st.multiselect(
            worded(OPTIONS["series"].label),
            names,
            [name for name in roles.series if name in names],
            placeholder=_("Work it out"),
            select_all=False,
            key=f"{key}.series",
        )
        season = st.number_input(
            worded(OPTIONS["season"].label), 1, 10**6, roles.season, placeholder=_("Work it out"), key=f"{key}.season"
        )
    return replace(roles, time=chosen, series=tuple(series), season=season)
