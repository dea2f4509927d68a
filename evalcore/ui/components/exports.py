"""Buttons that save a chart or a table. The browser makes the file, so that a click reruns nothing."""

import re
from functools import cache

import streamlit as st

from evalcore.present.exports import EXPORT_WORDS
from evalcore.present.slider import asset
from evalcore.util.messages import worded, worded_throughout

_MOUNT = """
export default function ({ parentElement, data }) {
  const chart = () => figureSvg(document.querySelector(`.st-key-${data.chart} .js-plotly-plot`));
  showExports(parentElement, data.words, data.name, data.chart && chart, data.files);
}
"""


@cache
def _script() -> str:
    return asset("export.js") + _MOUNT


def key_for(title: str) -> str:
    """In a class, all Chinese titles of one length would be the same row of dashes."""
    return title if title.isascii() else title.encode("punycode").decode()


def css_name(key: str) -> str:
    """A key as Streamlit writes it in an element's class."""
    return re.sub(r"[^a-zA-Z0-9_-]", "-", key.strip())


def show(name: str, *, chart: str | None = None, files: dict[str, str] | None = None) -> None:
    """`chart` is the key of a plotly chart."""
    data = {
        "name": worded(name),
        "words": worded_throughout(EXPORT_WORDS),
        "chart": chart and css_name(chart),
        "files": files,
    }
    st.components.v2.component("exports", js=_script())(data=data)
