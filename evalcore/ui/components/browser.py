"""Small scripts that do in the browser what Streamlit has no element for."""

import secrets
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st


@cache
def _source(name: str, extension: str = "js") -> str:
    return (files("evalcore.ui.components") / "scripts" / f"{name}.{extension}").read_text(encoding="utf-8")


def mount(name: str, key: str | None = None, **settings: Any) -> None:
    st.components.v2.component(name, js=_source(name))(key=key or name, **settings)


def mount_cases(name: str, key: str, **settings: Any) -> None:
    """A script that draws cases."""
    component = st.components.v2.component(name, js=_source("cases") + _source(name), css=_source("cases", "css"))
    component(key=key, **settings)


def press(key: str) -> None:
    """Presses the button that has this key."""
    mount("act_once", f"press-{key}", data={"act": "press", "key": key, "part": "button", "id": secrets.token_hex(8)})


def reveal(key: str, part: str, occasion: str) -> None:
    """Scrolls the container with this key into view once `part` of it is drawn, and only once for each occasion."""
    mount("act_once", f"reveal-{key}", data={"act": "reveal", "key": key, "part": part, "id": occasion})
