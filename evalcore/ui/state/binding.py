"""Ties widgets to the address, and runs what a click asks for on the values that are on the screen."""

import datetime
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import streamlit as st

from evalcore.data.view import View
from evalcore.ui.state import session


@dataclass
class _Binding:
    applied: Any
    apply: Callable[[Any], None]


def _apply_changes() -> None:
    for key, binding in st.session_state.get("bindings", {}).items():
        if (value := st.session_state.get(key, binding.applied)) != binding.applied:
            binding.apply(value)
            binding.applied = value


def action(function: Callable[..., object], *arguments: Any, **keywords: Any) -> Callable[[], None]:
    """A callback, which must be safe to repeat.

    A box commits its text when it is left, so its change can arrive with the click, and is applied first.
    """

    def run() -> None:
        _apply_changes()
        function(*arguments, **keywords)

    def run_to_the_end() -> None:
        try:
            run()
        except Exception:
            raise
        except BaseException:  # the next event has arrived, and Streamlit would leave this one half done
            run()
            raise

    return run_to_the_end


def _tied(key: str, value: Any, apply: Callable[[Any], None]) -> dict[str, Any]:
    if key not in st.session_state or st.session_state[key] != value:  # setting it would wipe what is being typed
        st.session_state[key] = value
    st.session_state.setdefault("bindings", {})[key] = _Binding(value, apply)
    return {"key": key, "on_change": action(lambda: None)}


def to_view(name: str, value: Any, to_fields: Callable[[Any], dict[str, Any]] | None = None) -> dict[str, Any]:
    """Arguments that tie a widget to a field of the view, which stays the only record of its value."""
    return _tied(f"view.{name}", value, lambda new: session.change(**(to_fields(new) if to_fields else {name: new})))


def to_edit(name: str, value: Any, edit: Callable[[Any, View], View]) -> dict[str, Any]:
    """`to_view` for a widget that holds a part of a field."""
    return _tied(f"view.{name}", value, lambda new: session.update(lambda view: edit(new, view)))


def chosen(name: str, default: Any, valid: Collection[Any] | type) -> Any:
    """A page's own choice, as the address has it. `valid` is its type, or the options that it picks from."""
    value = session.place().choices.get(name, default)
    if isinstance(valid, type):
        return value if isinstance(value, valid) else default
    if isinstance(default, list):
        return [item for item in value if item in list(valid)] if isinstance(value, list) else default
    return value if value in list(valid) else default


def to_choice(name: str, default: Any, valid: Collection[Any] | type, resets: Collection[str] = ()) -> dict[str, Any]:
    """Arguments that tie a widget to a choice in the address. A change also `resets` the choices that depend on it."""

    def apply(new: Any) -> None:
        session.choose(dict.fromkeys(resets) | {name: None if new == default else new})

    return _tied(name, chosen(name, default, valid), apply)


def to_day(name: str) -> dict[str, Any]:
    """`to_choice` for a date, which the address holds as text."""
    try:
        day = datetime.date.fromisoformat(chosen(name, "", str))
    except ValueError:
        day = None
    return _tied(f"{name}.day", day, lambda new: session.choose({name: new and new.isoformat()}))
