"""The app behind its request guard, with sign-in from the environment. `evalcore app` runs this."""

import streamlit as st
from starlette.middleware import Middleware

from evalcore.server.compression import CompressedStatics
from evalcore.server.guard import RequestGuard, housekeeping, sign_in_secrets
from evalcore.server.local_entry import LocalEntry
from evalcore.server.routes import routes
from evalcore.server.spooling import SpooledUploads
from evalcore.ui.shell import frame


def dashboard() -> None:
    """Streamlit finds the pages beside the file that defines this function."""
    frame.run()


app = st.App(
    dashboard,
    secrets=sign_in_secrets(),
    lifespan=housekeeping,
    routes=routes(),
    middleware=[
        Middleware(RequestGuard),
        Middleware(LocalEntry),
        Middleware(SpooledUploads),
        Middleware(CompressedStatics),
    ],
)
