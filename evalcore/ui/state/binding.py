"""Ties widgets to the address, so that only the user's own edit of a widget changes what it stands for.

A browser reports every widget that it remembers with every click, also those that it is not showing, and Streamlit
cannot tell an old value from an edit. So a widget is never told a new value. Whenever its value changes by other means,
or its page is entered anew, it is replaced by a widget with a new key, of which the browser remembers nothing.
"""

import datetime
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from evalcore.ui.state import session
from evalcore.util.languages import current
from evalcore.view.view import View

WidgetArguments = dict[str, Any]  # keywords to pass to a Streamlit widget


@dataclass
class _Binding:
    """`value` is what the widget with this `key` was last known to hold."""

    key: str
    value: Any
    apply: Callable[[Any], None]
    is_drawn: bool = True


def _bindings() -> dict[str, _Binding]:
    bindings: dict[str, _Binding] = st.session_state.setdefault("bindings", {})
    return bindings


def _forget(name: str) -> None:
    st.session_state.pop(_bindings().pop(name).key, None)


def current_page() -> str:
    return str(st.session_state.get("bound_page"))


@contextmanager
def drawing(page: str) -> Iterator[None]:
    """Surrounds each run of a page, and forgets the widgets that are no longer on the screen."""
    if (current_page(), st.session_state.get("bound_language")) != (page, current.get()):
        for name in list(_bindings()):
            _forget(name)
        st.session_state.update(bound_page=page, bound_language=current.get())
    for binding in _bindings().values():
        binding.is_drawn = False
    yield
    for name in [name for name, binding in _bindings().items() if not binding.is_drawn]:
        _forget(name)


def _apply_changes() -> None:
    for binding in _bindings().values():
        value = st.session_state.get(binding.key, binding.value)
        if value != binding.value:
            binding.apply(value)
            binding.value = value


def action(function: Callable[..., object], *arguments: Any, **keywords: Any) -> Callable[[], None]:
    """A callback, which must be safe to repeat.

    A box commits its text when it is left, so its change can arrive with the click, and is applied first.
    """

    def run() -> None:
        current.set(session.language())  # a callback runs before the page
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


def to_function(name: str, value: Any, apply: Callable[[Any], None]) -> WidgetArguments:
    """Arguments for a widget that shows `value`, and hands each edit to `apply`."""
    previous = _bindings().get(name)
    if previous is not None and previous.value == value and previous.key in st.session_state:
        key = previous.key
    else:
        if previous is not None:
            _forget(name)
        key = f"{name}.{secrets.token_hex(4)}"
        st.session_state[key] = value
    _bindings()[name] = _Binding(key, value, apply)
    # A value that persists is sent again until the browser has it. In a closed pop-up, that is once it opens.
    return {"key": key, "on_change": action(lambda: None), "persist_state": "session"}


def to_view(name: str, value: Any, to_fields: Callable[[Any], dict[str, Any]] | None = None) -> WidgetArguments:
    """Arguments that tie a widget to a field of the view, which stays the only record of its value."""

    def apply(new: Any) -> None:
        fields = to_fields(new) if to_fields else {name: new}
        session.change(**fields)

    return to_function(f"view.{name}", value, apply)


def to_edit(name: str, value: Any, edit: Callable[[Any, View], View]) -> WidgetArguments:
    """`to_view` for a widget that holds a part of a field."""
    return to_function(f"view.{name}", value, lambda new: session.update(lambda view: edit(new, view)))


def chosen(name: str, default: Any, valid: Collection[Any] | type) -> Any:
    """A page's own choice, as the address has it. `valid` is its type, or the options that it picks from."""
    value = session.place().choices.get(name, default)
    if isinstance(valid, type):
        return value if isinstance(value, valid) else default
    if isinstance(default, list):
        return [item for item in value if item in list(valid)] if isinstance(value, list) else default
    return value if value in list(valid) else default


def to_choice(name: str, default: Any, valid: Collection[Any] | type, resets: Collection[str] = ()) -> WidgetArguments:
    """Arguments that tie a widget to a choice in the address. A change also `resets` the choices that depend on it."""

    def apply(new: Any) -> None:
        session.choose(dict.fromkeys(resets) | {name: None if new == default else new})

    return to_function(name, chosen(name, default, valid), apply)


def to_day(name: str) -> WidgetArguments:
    """`to_choice` for a date, which the address holds as text."""
    try:
        day = datetime.date.fromisoformat(chosen(name, "", str))
    except ValueError:
        day = None
    return to_function(f"{name}.day", day, lambda new: session.choose({name: new and new.isoformat()}))
