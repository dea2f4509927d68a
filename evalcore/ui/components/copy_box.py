"""A line of text with a copy button that is always visible. Streamlit's own shows only on hover."""

import streamlit as st

from evalcore.util.messages import _

_HTML = '<div class="line"><input readonly><button type="button"></button></div>'
_CSS = """
.line { display: flex; gap: 0.5rem; }
input, button { padding: 0.5rem 0.8rem; font: inherit; border-radius: var(--st-base-radius); border: 0; }
input { flex: 1; min-width: 8rem; color: inherit; background: var(--st-secondary-background-color); }
button { min-width: 5.2rem; color: white; background: var(--st-primary-color); cursor: pointer; }
"""
_SCRIPT = """
export default function ({ parentElement, data }) {
  const [input, button] = parentElement.querySelectorAll("input, button");
  input.value = data.text;
  input.ariaLabel = data.name;
  button.textContent = data.copy;
  button.onclick = async () => {
    input.select();
    // The clipboard API exists only on https and localhost.
    await (navigator.clipboard?.writeText(data.text) ?? document.execCommand("copy"));
    button.textContent = data.copied;
  };
}
"""


def copy_box(text: str, key: str) -> None:
    mount = st.components.v2.component("copy_box", html=_HTML, css=_CSS, js=_SCRIPT)
    data = {"text": text, "name": _("Text to copy"), "copy": _("Copy"), "copied": _("Copied")}
    mount(key=key.replace("__", "_-"), data=data)
