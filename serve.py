"""The app behind its request guard, with sign-in from the environment. `evalcore app` runs this."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from evalcore.ui.server import RequestGuard, housekeeping, sign_in_secrets

app = st.App(
    Path(__file__).with_name("app.py"),
    secrets=sign_in_secrets(),
    lifespan=housekeeping,
    middleware=[Middleware(RequestGuard)],
)
