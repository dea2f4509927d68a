"""Changing how a saved evaluation's files are read."""

import secrets
from dataclasses import replace

import streamlit as st

from evalcore.reading.guessing.target import seeks_one_class
from evalcore.server import identity
from evalcore.ui.forms import reading_form
from evalcore.ui.shell import frame
from evalcore.ui.state import session, uploads
from evalcore.util.messages import _
from evalcore.workspace.draft import Draft
from evalcore.workspace.store import the_store

opened = frame.enter(as_owner=True, keeps_draft=True)
st.title(_("How to read the files"), anchor=False)
draft = uploads.current()
if draft is None or draft.id != opened.id or draft.result is not None:
    saved = the_store().uploads(identity.visitor(), opened.id)
    sources = [upload.source for upload in saved]
    roles, positive = opened.dataset.roles, session.view_of(opened).positive
    if seeks_one_class(roles.task) and positive is not None:  # as the results show it
        roles = replace(roles, positive=positive)
    draft = uploads.keep(Draft(secrets.token_hex(4), sources, roles, opened.id, saved))
reading_form.show(draft)
st.page_link(
    frame.OVERVIEW, label=_("Back, with no change"), icon=":material/arrow_back:", query_params=session.onward_query()
)
