"""What surrounds every page: navigation, the check on entry, and errors in words."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import streamlit as st

from evalcore.analysis.model import Analysis
from evalcore.errors import InputError, WithheldError
from evalcore.present.tasks import presenter_of
from evalcore.server import identity
from evalcore.ui.components import browser, text
from evalcore.ui.shell import prefetch
from evalcore.ui.state import binding, review_outbox, session, uploads
from evalcore.util.languages import LANGUAGES, current
from evalcore.util.messages import _, message_in, worded
from evalcore.util.priority import answering_a_click
from evalcore.view.view import View
from evalcore.workspace.access import Access, DeniedError, SignInError
from evalcore.workspace.store import the_store

ICON = str(Path(__file__).with_name("icon.svg"))
UPLOAD, COLUMNS, LIBRARY, HISTORY = (f"pages/data/{name}.py" for name in ("upload", "columns", "library", "history"))
OVERVIEW, THRESHOLD, MISTAKES, SLICES, COMPARE, SHARE = (
    f"pages/results/{name}.py" for name in ("overview", "threshold", "mistakes", "slices", "compare", "share")
)
_TITLES = {
    UPLOAD: message_in("page", "Upload"),
    LIBRARY: message_in("page", "Library"),
    HISTORY: message_in("page", "History"),
    COLUMNS: message_in("page", "Columns"),
    OVERVIEW: message_in("page", "Overview"),
    THRESHOLD: message_in("page", "Threshold"),
    MISTAKES: message_in("page", "Mistakes"),
    SLICES: message_in("page", "Slices"),
    COMPARE: message_in("page", "Compare"),
    SHARE: message_in("page", "Share"),
}
TARGET_MENU = "target_menu"
_WATCH_SECONDS = 5


def run() -> None:
    st.set_page_config(page_title="evalcore", page_icon=ICON, layout="wide", menu_items={})
    with answering_a_click(), explained_errors():
        session.begin()
        page = st.navigation(pages(), position="top")
        with binding.drawing(page.url_path):
            _language_switch()
            page.run()


def _language_switch() -> None:
    with st.container(horizontal=True, width="content", key="languages"):
        for code, name in LANGUAGES.items():
            if code != current.get():
                st.button(name, f"language.{code}", type="tertiary", on_click=binding.action(session.speak, code))


def _listed() -> list[str]:
    """The pages that this visitor has a use for."""
    place = session.place()
    listed = [] if place.token is not None else [UPLOAD, LIBRARY]
    with suppress(DeniedError, InputError):
        if session.project() is not None:
            listed.append(HISTORY)
        if place.is_open:
            with st.spinner(_("Opening…")):
                opened = session.access()
            analyses = (Analysis(opened.dataset, View(model=name)) for name in opened.dataset.models)
            offered = {
                OVERVIEW: True,
                THRESHOLD: any(presenter_of(analysis).offers_threshold_page() for analysis in analyses),
                MISTAKES: opened.audience.shows_rows,
                SLICES: bool(opened.dataset.other_columns),
                COMPARE: opened.is_owner or len(opened.dataset.models) > 1,
                SHARE: opened.is_owner,
            }
            return listed + [page for page, is_offered in offered.items() if is_offered]
    return listed


def pages() -> list[st.Page]:
    """Every page stays reachable, so that a deep link gets an explanation and not “page not found”."""
    listed = _listed()
    st.logo(ICON)
    return [
        st.Page(
            page,
            title=worded(title),
            default=page == UPLOAD,
            visibility="visible" if page in listed else "hidden",
        )
        for page, title in _TITLES.items()
    ]


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except DeniedError as denial:
        text.callout(denial.args[0], "warning")
        if session.place().token is None:
            text.plain(identity.local_advice())
        if identity.uses_sign_in() and (isinstance(denial, SignInError) or session.place().token is None):
            sign_in_button()
    except WithheldError as withheld:
        text.problem(withheld, "info")
    except InputError as error:
        text.problem(error)
        place = session.place()
        if place.view not in (None, View()) or place.choices:
            st.button(
                _("Go back to the default view"),
                on_click=binding.action(session.go, session.Place(place.id, place.token)),
            )


def sign_in_button() -> None:
    if not identity.visitor().is_signed_in:
        st.button(_("Sign in"), type="primary", on_click=st.login)
    else:
        email = identity.visitor().email
        text.soft(
            _("Signed in as {email}.", email=email) if email else _("Signed in as an address that is not verified.")
        )
        st.button(_("Sign out"), on_click=st.logout)


def _enter(*, keeps_draft: bool = False) -> None:
    if not keeps_draft:
        uploads.let_go()
    uploads.tell_of_reload()
    with st.container(gap=None):
        is_narrow = st.session_state.setdefault("is_narrow", "Mobi" in st.context.headers.get("User-Agent", ""))
        browser.mount(
            "habits",
            data={"isKnownNarrow": is_narrow, "language": current.get()},
            on_narrow_change=lambda: st.session_state.update(is_narrow=True),
        )
        if is_narrow:
            _pages_in_a_line()
        if session.place().token is not None:
            _watch()
        elif not identity.uses_sign_in():
            identity.keep_key()
        if identity.uses_sign_in():
            claim = {"claim": st.session_state.claim} if "claim" in st.session_state else {}
            identity.return_here_after_sign_in(session.place().to_query() | claim)
    if not st.session_state.get(TARGET_MENU):  # it would cover the message, and so shows it itself
        with st.bottom:  # in view, wherever on the page its cause lies
            session.show_flash()


def _pages_in_a_line() -> None:
    """On a phone, Streamlit folds its menu behind an arrow."""
    with st.container(horizontal=True, gap="xsmall", key="pages"):
        for page in _listed():
            st.page_link(page, query_params=session.onward_query() if session.place().to_query() else None)


@st.fragment(run_every=_WATCH_SECONDS)
def _watch() -> None:
    """Clears an idle tab once its link is revoked or has expired."""
    try:
        the_store().check(identity.visitor(), None, session.place().token)
        st.session_state.was_let_in = True
    except DeniedError:
        if st.session_state.pop("was_let_in", False):
            st.rerun()


def enter_as_uploader(*, keeps_draft: bool = False) -> None:
    if session.place().token is not None:
        open_page(OVERVIEW)
    _enter(keeps_draft=keeps_draft)
    if not identity.visitor().may_upload:
        st.title(_("How good is your model, really?"))
        is_refused = identity.visitor().is_signed_in
        raise SignInError(_("This address may not upload here.") if is_refused else _("Sign in to upload predictions."))


def enter(*, as_owner: bool = False, keeps_draft: bool = False) -> Access:
    """The open evaluation, checked anew."""
    if as_owner and session.place().token is not None:
        open_page(OVERVIEW)
    _enter(keeps_draft=keeps_draft)
    if not session.place().is_open:
        text.callout(_("Nothing is open yet. Upload a prediction file, or try an example."))
        st.page_link(UPLOAD, label=_("Go to Upload"), icon=":material/upload:")
        st.stop()
    opened = session.access()
    if opened.is_owner:
        review_outbox.mount(opened)
    return opened


def open_page(page: str, place: session.Place | None = None) -> NoReturn:
    session.go(place or session.place())
    st.switch_page(page)


def finish(current: str, opened: Access) -> None:
    """Each page ends with the way on."""
    questions = {
        OVERVIEW: _("How good is it?"),
        THRESHOLD: _("Where should the threshold go?"),
        MISTAKES: _("Which rows are wrong?"),
        SLICES: _("Where does it fail?"),
        COMPARE: _("Is another model better?"),
    }
    listed = _listed()
    with st.container(horizontal=True):
        for page, question in questions.items():
            if page != current and page in listed:
                st.page_link(page, label=question, icon=":material/arrow_forward:", query_params=session.onward_query())
    if opened.is_owner:
        prefetch.start(opened.analysis(session.view_of(opened)))
