"""Making, listing and revoking share links."""

import time
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

import streamlit as st

from evalcore import settings
from evalcore.analysis.disclosure import SMALLEST_GROUP
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.sweep import cost_columns
from evalcore.errors import InputError
from evalcore.store import Access, Link
from evalcore.ui import identity, session, text
from evalcore.ui.copy_box import copy_box
from evalcore.view import View
from evalcore.wording import exact, listed

_LIFETIMES = {"In a day": 1, "In 7 days": 7, "In 30 days": 30, "In a year": 365, "Never": None}


def base_url() -> str:
    return settings.public_url() or (st.context.url or "http://localhost/").rpartition("/")[0]


def is_local_only() -> bool:
    return urlsplit(base_url()).hostname in settings.LOOPBACK


def moment_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M UTC")


def new_link(opened: Access, evaluation: Evaluation, title: str, note: str) -> None:
    days = _LIFETIMES[st.selectbox("The link expires", list(_LIFETIMES), len(_LIFETIMES) - 1, width=260)]
    columns = None
    if st.toggle("Include single rows", key="share_rows"):
        priced = [name for name in evaluation.other_columns if name in cost_columns(evaluation.view)]
        columns = tuple(st.multiselect("Columns to include", evaluation.other_columns, priced, placeholder="None"))
        text.soft("Viewers can read and download every row's truth, prediction and scores, and these columns.")
    else:
        text.soft(
            f"Viewers see no row, and no group of under {SMALLEST_GROUP} rows. They do see the names of larger groups."
        )
    needs_sign_in = identity.uses_sign_in() and st.toggle("Only for people who sign in with an allowed address")
    if st.button("Create a link", type="primary", icon=":material/link:"):
        expires = None if days is None else time.time() + 86_400 * days
        try:
            session.store().share(
                identity.visitor(), opened.id, Link(title, evaluation.view, note, columns, expires, needs_sign_in)
            )
        except InputError as error:
            text.callout(str(error), "error")


def links(opened: Access) -> None:
    for link in session.store().links(identity.visitor(), opened.id):
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    text.strong(link.title)
                    text.soft(_view_text(link.view), _terms(link))
                if link.is_revoked or link.is_expired:
                    st.badge("Revoked" if link.is_revoked else "Expired", color="gray")
                    continue
                st.button(
                    "Revoke",
                    key=f"revoke.{link.token}",
                    on_click=session.attempt,
                    args=(session.store().revoke, opened.id, link.token),
                )
            copy_box(f"{base_url()}/overview?link={link.token}", f"copy.{link.token}")


def _view_text(view: View) -> str:
    parts = [view.model or "", *(f"threshold {exact(value)}" for _, _, value in view.thresholds[:3]), *view.where]
    return " · ".join(filter(None, [*parts, "with costs" * view.has_costs]))


def _terms(link: Link) -> str:
    rows = (
        "no rows"
        if link.columns is None
        else f"rows with {listed(link.columns, 4)}"
        if link.columns
        else "rows, with no other column"
    )
    parts = [
        f"Made {moment_text(link.created)}",
        rows,
        "never expires" if link.expires is None else f"expires {moment_text(link.expires)}",
    ]
    return " · ".join(parts + ["needs sign-in"] * link.needs_sign_in)


def pass_on() -> None:
    """For a viewer: the address of the view that they have reached."""
    with st.popover("Share this view", icon=":material/link:"):
        page = (st.context.url or "").rpartition("/")[2]
        copy_box(f"{base_url()}/{page}?{urlencode(session.place().to_query())}", "pass_on")
