"""The app behind its request guard, with sign-in from the environment. `evalcore app` runs this."""

import streamlit as st
from starlette.middleware import Middleware

from evalcore.server.guard import RequestGuard, housekeeping, sign_in_secrets
from evalcore.ui.shell import frame


def dashboard() -> None:
    """Streamlit finds the pages beside the file that defines this function."""
    frame.run()


app = st.App(dashboard, secrets=sign_in_secrets(), lifespan=housekeeping, middleware=[Middleware(RequestGuard)])
