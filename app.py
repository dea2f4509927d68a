"""Page setup and navigation."""

import streamlit as st

from evalcore.ui import frame, session

st.set_page_config(page_title="evalcore", page_icon=frame.ICON, layout="wide", menu_items={})
with frame.explained_errors():
    session.begin()
    st.navigation(frame.pages(), position="top").run()
