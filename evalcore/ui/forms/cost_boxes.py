"""A pair of costs, each a fixed amount or a column."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.ui.forms.filters import columns_besides_ids
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.view.view import View

# The view's fields, with their labels.
OF_FLAGS = {"cost_fp": message("A false alarm costs"), "cost_fn": message("A miss costs")}
OF_ERRORS = {"cost_over": message("Each unit too high costs"), "cost_under": message("Each unit too low costs")}
_EXAMPLES = {"cost_fp": 1.0, "cost_fn": 5.0, "cost_over": 1.0, "cost_under": 1.0}
_FIXED = message("A fixed amount")


def starting_costs(analysis: Analysis, labels: Mapping[str, str]) -> dict[str, Any]:
    """Those last stated in this tab, or else by a link's owner, or else examples."""
    key = f"costs.{session.place().id}.{next(iter(labels))}"
    in_view = {name: getattr(analysis.view, name) for name in labels}
    owners_view = _owners_view()
    owners = {name: getattr(owners_view, name) for name in labels}
    if None not in in_view.values():
        st.session_state[key] = in_view
    elif None not in owners.values():
        st.session_state.setdefault(key, owners)
    return dict(st.session_state.get(key, {name: _EXAMPLES[name] for name in labels}))


def _owners_view() -> View:
    return session.access().audience.start


def propose(analysis: Analysis, labels: Mapping[str, str], **settings: Any) -> None:
    """Boxes for a view without costs. Theirs take effect, with the further `settings`, once edited or confirmed."""
    costs = starting_costs(analysis, labels)

    def adopt(view: View) -> View:
        lacking = {name: cost for name, cost in costs.items() if getattr(view, name) is None}
        return replace(view, **lacking, **settings)

    show(analysis.changed(**costs), labels, adopt)
    st.button(_("Use these costs"), on_click=binding.action(session.update, adopt))


def show(analysis: Analysis, labels: Mapping[str, str], adopt: Callable[[View], View] = lambda view: view) -> None:
    """`adopt` is applied to the view before any edit."""
    table = analysis.dataset.table
    offered = columns_besides_ids(analysis) if analysis.shows_rows else ()
    columns = [name for name in offered if name not in table.derived and table[name].kind == "number"]
    with st.grid(4, min_column_width=150):
        for name, label in labels.items():
            _cost(name, label, getattr(analysis.view, name), columns, adopt)


def _cost(name: str, label: str, cost: float | str, columns: list[str], adopt: Callable[[View], View]) -> None:
    def with_cost(new: Any, view: View) -> View:
        return replace(adopt(view), **{name: new})

    def with_source(option: str, view: View) -> View:
        return with_cost(_EXAMPLES[name] if option == _FIXED else option, view)

    columns_in_use = [source for source in (cost, getattr(_owners_view(), name)) if isinstance(source, str)]
    sources = {column: message("The row's {column}", column=column) for column in (*columns, *columns_in_use)}
    st.selectbox(
        worded(label),
        list(dict.fromkeys([_FIXED, *sources])),
        format_func=labelled(sources | {_FIXED: _FIXED}),
        **binding.to_edit(f"{name}.source", cost if isinstance(cost, str) else _FIXED, with_source),
    )
    if not isinstance(cost, str):
        st.number_input(
            worded(message_in("cost", "Amount")),
            0.0,
            step=1.0,
            format="%g",
            **binding.to_edit(name, float(cost), with_cost),
        )
