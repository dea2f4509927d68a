"""What this tab has open. It holds only an id and a view; the store is asked for the data on every run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from evalcore import settings
from evalcore.analysis.sweep import outcome
from evalcore.errors import InputError
from evalcore.store import Access, DeniedError, Store, Visitor
from evalcore.ui import identity
from evalcore.view import View

_store_at = cache(Store)


@dataclass(frozen=True)
class Place:
    """What the address bar says: an owner's `id` or a link's `token`, and the view, if it gives one."""

    id: str | None = None
    token: str | None = None
    view: View | None = None

    @property
    def is_open(self) -> bool:
        return self.id is not None or self.token is not None

    def to_query(self) -> dict[str, str]:
        if not self.is_open:
            return {}
        if self.token is None:
            return {"e": str(self.id)} | (self.view.to_query() if self.view else {})
        # A viewer's own view may be the default one, which has no parameters to tell it from the owner's.
        return {"link": self.token} | ({"own": "1"} | self.view.to_query() if self.view else {})


def store() -> Store:
    return _store_at(Path(settings.data_folder()))


def place() -> Place:
    found: Place = st.session_state.get("place", Place())
    return found


def go(new: Place) -> None:
    st.session_state.place = new
    if st.query_params.to_dict() != new.to_query():
        st.query_params.from_dict(new.to_query())


def begin() -> None:
    """Takes the place from the address, or puts it back there: a page switch drops the parameters."""
    query = st.query_params.to_dict()
    if not query and "place" not in st.session_state:
        query = identity.address_before_sign_in()
    if "claim" in query:
        st.session_state.claim = query["claim"]
    if "claim" in st.session_state and (visitor := identity.visitor()).may_upload:
        store().hand_over(Visitor.with_key(st.session_state.pop("claim")), visitor)
    if not query.keys() & {"e", "link"}:
        return go(place())
    token, view = query.get("link"), None
    try:
        view = View.from_query(query) if token is None or "own" in query else None
    except InputError as error:
        flash(str(error))
    return go(Place(None if token is not None else query["e"], token, view))


def access() -> Access:
    return store().open(identity.visitor(), place().id, place().token)


def view_of(opened: Access) -> View:
    return opened.allowed(place().view or (opened.link.view if opened.link else View()))


def _checked(opened: Access, view: View) -> View:
    evaluation = opened.evaluation(view)
    if evaluation.rows.task == "binary":
        outcome(evaluation.summary, evaluation.view)  # a cost column may have gaps
    return evaluation.view


def update(edit: Callable[[View], View]) -> None:
    """For callbacks. A view that cannot be shown is refused with a message, and the old one stays."""
    try:
        opened = access()
        view = _checked(opened, edit(view_of(opened)))
        if opened.is_owner:
            store().remember_view(identity.visitor(), opened.id, view)
    except (InputError, DeniedError) as error:
        return flash(str(error))
    return go(replace(place(), view=view))


def as_left(id: str) -> Place:
    """The owner's evaluation under its last view, if that still fits the way the files are read."""
    opened = store().open(identity.visitor(), id)
    view = place().view if place().id == id else store().last_view(identity.visitor(), id)
    try:
        return Place(id, view=view and _checked(opened, view))
    except InputError:
        return Place(id)


def change(**fields: Any) -> None:
    update(lambda view: replace(view, **fields))


def narrow(conditions: tuple[str, ...]) -> None:
    update(lambda view: replace(view, where=tuple(dict.fromkeys((*view.where, *conditions)))))


def flash(message: str) -> None:
    """An error to show once, at the top of the next page drawn."""
    st.session_state.flash = message


def attempt(action: Callable[..., object], *arguments: Any) -> None:
    """Runs a store action from a callback, for this visitor."""
    try:
        action(identity.visitor(), *arguments)
    except (InputError, DeniedError) as error:
        flash(str(error))


def bound(name: str, value: Any, to_fields: Callable[[Any], dict[str, Any]] | None = None) -> dict[str, Any]:
    """Arguments that tie a widget to a field of the view, which stays the only record of its value."""
    key = f"view.{name}"
    st.session_state[key] = value

    def changed() -> None:
        change(**(to_fields(st.session_state[key]) if to_fields else {name: st.session_state[key]}))

    return {"key": key, "on_change": changed}
