"""Creating and revoking the tokens with which programs push runs."""

from functools import partial

import streamlit as st

from evalcore.server import identity
from evalcore.ui.components import text
from evalcore.ui.components.copy_box import copy_box
from evalcore.ui.forms.sharing import base_url, moment_text
from evalcore.ui.state import binding, session
from evalcore.util.messages import _
from evalcore.workspace.projects import tokens
from evalcore.workspace.store import the_store


def show() -> None:
    st.write(_("A program with a token can add runs to your projects, read their history and make their links."))
    with (
        st.form("token", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input(_("What is it for?"), max_chars=100, placeholder=_("Nightly job"), width=260)
        is_asked = st.form_submit_button(_("Create a token"))
    if is_asked:
        text.callout(_("Copy the token now. Only its hash is kept, so it cannot be shown again."))
        copy_box(tokens.create(the_store(), identity.visitor(), name.strip() or _("Token")), "new_token")
    st.code(
        f"export EVALCORE_SERVER={base_url()}\nexport EVALCORE_TOKEN=…\nevalcore push week.csv --project fraud", "sh"
    )
    for token in tokens.tokens(the_store(), identity.visitor()):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.plain(_("{name}, made {moment}", name=token.name, moment=moment_text(token.created)))
            revoke = binding.action(session.attempt, partial(tokens.revoke, the_store()), token.hash)
            st.button(_("Revoke"), key=f"revoke.{token.hash}", on_click=revoke)
