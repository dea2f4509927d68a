"""What this tab has open. It holds only an id and a view; the store is asked for the data on every run."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from evalcore.errors import InputError
from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.util.languages import LANGUAGES, current, preferred
from evalcore.util.messages import message
from evalcore.util.wording import sentences
from evalcore.view.view import View
from evalcore.workspace.access import Access, DeniedError, Visitor
from evalcore.workspace.projects.registry import Project, the_projects
from evalcore.workspace.store import the_store

_KEYS = ("e", "link", "project")  # the address's names for an evaluation, a share link and a project


@dataclass(frozen=True)
class Place:
    """What the address bar says: an owner's `id` or a link's `token`, and the view, if it gives one.

    `choices` holds the pages' own controls, such as `mistakes.search`. A share link does not keep them.
    """

    id: str | None = None
    token: str | None = None
    view: View | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    project: str | None = None  # where a project is open, and none of its runs

    @property
    def is_open(self) -> bool:
        return self.id is not None or self.token is not None

    def to_query(self) -> dict[str, str]:
        if self.token is not None:
            query = {"link": self.token}
            if self.view:  # a viewer's own view may be the default one, with no parameter to tell it from the owner's
                query |= {"own": "1"} | replace(self.view, rule=None).to_query()  # a rule may name unshared columns
        elif self.id is not None:
            query = {"e": self.id}
            if self.view:
                query |= self.view.to_query()
        elif self.project is not None:
            query = {"project": self.project}
        else:
            return {}
        return query | {name: json.dumps(value, ensure_ascii=False) for name, value in self.choices.items()}


def place() -> Place:
    here: Place = st.session_state.get("place", Place())
    return here


def go(new: Place) -> None:
    """The address follows when the page is next drawn."""
    st.session_state.update(place=new, has_moved=True)


def onward_query() -> dict[str, str]:
    """For a link to another page. In this tab it keeps the latest view, which a typed value may yet change."""
    return _query() | {"onward": "1"}


def _query() -> dict[str, str]:
    """The place, and the language if the visitor has chosen one."""
    return place().to_query() | ({"lang": st.session_state.language} if "language" in st.session_state else {})


def language() -> str:
    return str(st.session_state.get("language") or preferred(st.context.headers.get("Accept-Language", "")))


def speak(language: str) -> None:
    # The browser holds a choice as its wording, which is no option in the new language, so each is sent again.
    st.session_state.update({key: value for key, value in st.session_state.items() if isinstance(value, str)})
    st.session_state.language = language
    go(place())


def begin() -> None:
    """Takes the place from the address, or puts it back there: a page switch drops the parameters."""
    query = st.query_params.to_dict()
    if not query and "place" not in st.session_state:
        query = identity.address_before_sign_in()
    if query.get("lang") in LANGUAGES and not st.session_state.get("has_moved"):
        st.session_state.language = query["lang"]
    current.set(language())
    if "claim" in query:
        st.session_state.claim = query["claim"]
    if "claim" in st.session_state and identity.visitor().may_upload:
        the_store().hand_over(Visitor.with_key(st.session_state.claim), identity.visitor())
        del st.session_state.claim
    is_onward = "onward" in query and tuple(map(query.get, _KEYS)) == (place().id, place().token, place().project)
    if query.keys() & _KEYS and not (is_onward or st.session_state.get("has_moved")):
        _follow_address(_place_at(query))
    st.session_state.place = place()
    if st.query_params.to_dict() != _query():
        st.query_params.from_dict(_query())
    st.session_state.has_moved = False


def _follow_address(new: Place) -> None:
    """Back and Forward change the view as an edit does, so the Library follows them."""
    if new.id is not None and new.id == place().id and new.view != place().view:
        with suppress(DeniedError):
            the_store().remember_view(identity.visitor(), new.id, new.view or View())
    st.session_state.place = new


def _place_at(query: dict[str, str]) -> Place:
    token, view = query.get("link"), None
    choices: dict[str, Any] = {}
    try:
        view = View.from_query(query) if token is None or "own" in query else None
    except InputError as error:
        flash(error)
    for name, written in query.items():
        if "." in name:  # a page's control
            with suppress(ValueError, RecursionError):
                choices[name] = json.loads(written)
    if token is not None:
        return Place(None, token, view, choices)
    if "e" not in query:
        return Place(choices=choices, project=query["project"])
    if query.keys() - {"lang"} == {"e"}:  # the bare address of a run shows it under its project's view
        project = the_projects().of_run(identity.visitor(), query["e"])
        if project:
            view = project.view
    return Place(query["e"], None, view, choices)


def project() -> Project | None:
    """The one that is open, or that the open run belongs to."""
    id = place().project
    if id is not None:
        return the_projects().get(identity.visitor(), id)
    return the_projects().of_run(identity.visitor(), place().id)


def access() -> Access:
    return the_store().open(identity.visitor(), place().id, place().token)


def view_of(opened: Access) -> View:
    view = place().view or opened.audience.start
    return opened.audience.allowed(view.with_models(opened.dataset.model_names))


def _checked(opened: Access, view: View) -> View:
    analysis = opened.analysis(view.with_models(opened.dataset.model_names))
    analysis.rows  # noqa: B018 (there may be none, or no one decision for a unit)
    analysis.check_prices()
    analysis.check_own_slices()
    return analysis.view


def update(edit: Callable[[View], View]) -> None:
    """For callbacks. A view that cannot be shown is refused with a message, and the old one stays."""
    try:
        opened = access()
        view = _checked(opened, edit(view_of(opened)))
        if opened.is_owner:
            the_store().remember_view(identity.visitor(), opened.id, view)
    except (InputError, DeniedError) as error:
        flash(error)
    else:
        go(replace(place(), view=view))


def as_left(id: str, edit: Callable[[View], View] = lambda view: view) -> Place:
    """The owner's evaluation under its last view, less any setting that no longer fits the way the files are read."""
    opened = the_store().open(identity.visitor(), id)
    if place().id == id:
        last, choices = place().view or View(), place().choices
    else:
        last, choices = the_store().last_view(identity.visitor(), id), {}
    try:
        view = _checked(opened, edit(last))
    except InputError as error:
        view = _part_that_fits(opened, edit(last))
        removed = message("One of your settings no longer fits, and was removed.")
        flash(sentences(removed, error.question.evidence), "warning")
    the_store().remember_view(identity.visitor(), id, view)
    return Place(id, view=view, choices=choices)


def _part_that_fits(opened: Access, view: View) -> View:
    """Takes the settings on one by one. The two costs of a pair go together."""
    pairs = [("cost_fp", "cost_fn"), ("cost_over", "cost_under")]
    singles = [(name,) for name in vars(view) if not any(name in pair for pair in pairs)]
    fitting = View()
    for names in [*singles, *pairs]:
        with suppress(InputError):
            fitting = _checked(opened, replace(fitting, **{name: getattr(view, name) for name in names}))
    return fitting


def change(**fields: Any) -> None:
    update(lambda view: replace(view, **fields))


def narrow(conditions: tuple[str, ...]) -> None:
    update(lambda view: replace(view, where=tuple(dict.fromkeys((*view.where, *conditions)))))


def choose(choices: Mapping[str, Any]) -> None:
    """Sets pages' controls in the address. None takes one out."""
    merged = {**place().choices, **choices}
    go(replace(place(), choices={name: value for name, value in merged.items() if value is not None}))


def flash(news: str | InputError | DeniedError, kind: str = "error") -> None:
    """A message to show once, on the next page drawn."""
    if isinstance(news, Exception):
        news = news.question.evidence if isinstance(news, InputError) else news.args[0]
    st.session_state.flash = news, kind


def show_flash() -> None:
    if "flash" in st.session_state:
        text.callout(*st.session_state.flash)
        del st.session_state.flash


def attempt(action: Callable[..., object], *arguments: Any) -> bool:
    """Runs a store action from a callback, for this visitor. Returns whether it worked."""
    try:
        action(identity.visitor(), *arguments)
    except (InputError, DeniedError) as error:
        flash(error)
        return False
    return True
