"""Changing how a saved evaluation's files are read."""

import secrets

import streamlit as st

from evalcore.ui import frame, identity, reading_form, session, uploads

opened = frame.enter(as_owner=True, keeps_draft=True)
st.title("How to read the files", anchor=False)
draft = uploads.current()
if draft is None or draft.id != opened.id:
    saved = session.store().uploads(identity.visitor(), opened.id)
    sources = [upload.source for upload in saved]
    draft = st.session_state.draft = uploads.Draft(
        secrets.token_hex(4), sources, opened.dataset.roles, opened.id, saved
    )
reading_form.show(draft)
st.page_link(
    frame.OVERVIEW, label="Back, with no change", icon=":material/arrow_back:", query_params=session.place().to_query()
)
