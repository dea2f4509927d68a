"""Making, listing and revoking share links."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlencode, urlsplit

import streamlit as st

from evalcore import settings
from evalcore.analysis.model import Analysis
from evalcore.analysis.privacy.audience import default_columns, is_answer
from evalcore.analysis.privacy.personal import is_made_from, is_personal
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.errors import InputError
from evalcore.server import identity
from evalcore.ui.components import text, widgets
from evalcore.ui.components.copy_box import copy_box
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import exact, listed, shortened
from evalcore.view.view import View
from evalcore.workspace.access import Access, Link, Visitor, brief_html
from evalcore.workspace.store import the_store

_COLUMNS = "share.columns"
_LIFETIMES = {
    message("In a day"): 1,
    message("In 7 days"): 7,
    message("In 30 days"): 30,
    message("In a year"): 365,
    message_in("expiry", "Never"): None,
}


def base_url() -> str:
    return settings.public_url() or (st.context.url or "http://localhost/").rpartition("/")[0]


def is_local_only() -> bool:
    return urlsplit(base_url()).hostname in settings.LOOPBACK


def moment_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M UTC")


def columns_to_share(analysis: Analysis, earlier: Sequence[Link] = ()) -> tuple[str, ...]:
    """What the newest of the `earlier` links left out stays out, until the owner chooses it."""
    dataset, columns = analysis.dataset, analysis.other_columns
    if not columns:
        return ()
    usual = list(default_columns(dataset))
    if earlier and earlier[0].columns is not None:
        usual = [name for name in usual if name in earlier[0].columns]
    before = binding.chosen(_COLUMNS, usual, columns)

    def choose(names: list[str]) -> None:
        removed = set(before) - set(names)
        session.choose(
            {_COLUMNS: [name for name in names if not any(is_made_from(name, source) for source in removed)]}
        )

    tied = binding.to_function(_COLUMNS, before, choose)
    chosen = st.multiselect(
        _("Columns that readers get"),
        analysis.other_columns,
        placeholder=worded(message_in("nothing chosen", "None")),
        wrap=True,
        help=_("Readers see groups and weak slices of these columns, and their cells if you include rows."),
        **tied,
    )
    personal = [name for name in analysis.other_columns if is_personal(dataset.table, name)]
    if left_out := [name for name in personal if name not in chosen]:
        text.soft(
            _(
                "Left out, since they look like ids, contact details, names or free text: {columns}.",
                columns=listed(left_out, 20),
            )
        )
    if answers := [name for name in columns if name not in (*chosen, *personal) and is_answer(dataset, name)]:
        text.soft(
            _("Left out, since they hold answers or another model's output: {columns}.", columns=listed(answers, 20))
        )
    if risky := [name for name in personal if name in chosen]:
        warning = _("Through {columns}, readers may learn about single people.", columns=listed(risky))
        text.callout(warning, "warning")
    return tuple(chosen)


def expiry() -> float | None:
    tied = binding.to_choice("share.expires", "Never", _LIFETIMES)
    lifetime = st.selectbox(
        _("The link expires"), list(_LIFETIMES), format_func=labelled(_LIFETIMES.keys()), width=260, **tied
    )
    days = _LIFETIMES[lifetime]
    return None if days is None else time.time() + 86_400 * days


def needs_sign_in() -> bool:
    if not identity.uses_sign_in():
        return False
    tied = binding.to_choice("share.sign_in", False, bool)
    return st.toggle(_("Only for people who sign in with an allowed address"), **tied)


def new_link(opened: Access, view: View, title: str, note: str, columns: tuple[str, ...]) -> Link:
    """Returns the link that the controls describe."""
    expires = expiry()
    with_rows = st.toggle(_("Include single rows"), **binding.to_choice("share.rows", False, bool))
    if with_rows:
        text.soft(_("Viewers can read and download every row's truth, prediction and scores, and the columns above."))
        if opened.dataset.pictures:
            text.soft(_("They also see each row's picture."))
    else:
        text.soft(
            _(
                "Viewers see no row, and no group of under {fewest} rows. They do see the names of larger groups.",
                fewest=SMALLEST_GROUP,
            )
        )
    link = Link(title, view, note, columns, expires, needs_sign_in(), with_rows)
    if st.button(_("Create a link"), type="primary", icon=":material/link:"):
        _create(opened, link)
    return link


def _create(opened: Access, link: Link) -> None:
    """A second press with nothing changed makes no second link, which could be overlooked when the first is revoked."""
    days = link.expires and round((link.expires - time.time()) / 86_400)
    request = id(opened.dataset), opened.dataset.roles, replace(link, expires=days)
    last_request, token = st.session_state.get("link_made", (None, None))
    live = [other.token for other in the_store().links(identity.visitor(), opened.id) if not other.is_revoked]
    if last_request == request and token in live:
        text.soft(_("This link has been made already. It is the first one below."))
        return
    try:
        with st.spinner(_("Writing the brief…")):
            made = the_store().share(identity.visitor(), opened.id, link)
            st.session_state.link_made = request, made.token
    except InputError as error:
        text.problem(error)


def preview(opened: Access, link: Link) -> None:
    text.strong(_("What the reader gets, on a phone"))
    try:
        with st.spinner(_("Writing the brief…")), widgets.computing():
            page = brief_html(opened.dataset, link)
    except InputError as error:
        text.problem(error, "warning")
    else:
        with st.container(border=True, width=420):
            st.iframe(page, height=720, alt=_("The brief that the link opens"))


def links(existing: list[Link], revoke: Callable[[Visitor, str, str], None], id: str) -> None:
    for link in existing:
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    text.strong(link.title)
                    text.soft(shortened(link.note), _view_text(link.view), _terms(link))
                if link.is_revoked or link.is_expired:
                    st.badge(_("Revoked") if link.is_revoked else _("Expired"), color="gray")
                    continue
                st.button(
                    _("Revoke"),
                    key=f"revoke.{link.token}",
                    on_click=binding.action(session.attempt, revoke, id, link.token),
                )
            copy_box(f"{base_url()}/brief?link={link.token}", f"copy.{link.token}")


def _view_text(view: View) -> str:
    thresholds = [_("threshold {value}", value=exact(value)) for _model, _label, value in view.thresholds[:3]]
    parts = [view.model or "", *thresholds, *view.where]
    if view.has_costs:
        parts.append(_("with costs"))
    return " · ".join(filter(None, parts))


def _terms(link: Link) -> str:
    parts = [
        _("Made {moment}", moment=moment_text(link.created)),
        _contents(link),
        _("never expires") if link.expires is None else _("expires {moment}", moment=moment_text(link.expires)),
    ]
    if link.needs_sign_in:
        parts.append(_("needs sign-in"))
    return " · ".join(parts)


def _contents(link: Link) -> str:
    if link.columns is None:
        return _("rows, with the usual columns") if link.with_rows else _("no rows, with the usual columns")
    if not link.columns:
        return _("rows, with no other column") if link.with_rows else _("no rows, with no other column")
    if link.with_rows:
        return _("rows, with {columns}", columns=listed(link.columns, 4))
    return _("no rows, with {columns}", columns=listed(link.columns, 4))


def pass_on() -> None:
    """For a viewer: the address of the view that they have reached."""
    with st.popover(_("Share this view"), icon=":material/link:", wrap=True):
        page = (st.context.url or "").rpartition("/")[2]
        copy_box(f"{base_url()}/{page}?{urlencode(session.place().to_query())}", "pass_on")
