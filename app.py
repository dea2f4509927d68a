"""The dashboard, for `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from evalcore.server.compression import CompressedStatics
from evalcore.server.local_entry import LocalEntry
from evalcore.server.routes import routes
from evalcore.ui.shell import frame


def dashboard() -> None:
    frame.run()


if st.runtime.exists():  # run as a script, as in the tests
    dashboard()
else:  # given a function, Streamlit does not first look for the page among the files of pages/
    app = st.App(dashboard, routes=routes(), middleware=[Middleware(LocalEntry), Middleware(CompressedStatics)])
