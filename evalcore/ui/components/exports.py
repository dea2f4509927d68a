"""Buttons that save a chart or a table. The browser makes the file, so that a click reruns nothing."""

import re
from functools import cache

import streamlit as st

from evalcore.present.slider import asset

_MOUNT = """
export default function ({ parentElement, data }) {
  const chart = () => figureSvg(document.querySelector(`.st-key-${data.chart} .js-plotly-plot`));
  showExports(parentElement, data.name, data.chart && chart, data.files);
}
"""


@cache
def _script() -> str:
    return asset("export.js") + _MOUNT


def css_name(key: str) -> str:
    """A key as Streamlit writes it in an element's class."""
    return re.sub(r"[^a-zA-Z0-9_-]", "-", key.strip())


def show(name: str, *, chart: str | None = None, files: dict[str, str] | None = None) -> None:
    """`chart` is the key of a plotly chart."""
    data = {"name": name, "chart": chart and css_name(chart), "files": files}
    st.components.v2.component("exports", js=_script())(data=data)
