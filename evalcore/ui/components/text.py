"""Text that may come from a user. Streamlit's own elements read Markdown, so they would fetch its images."""

from collections.abc import Sequence
from html import escape
from typing import Literal

import streamlit as st

from evalcore.errors import InputError
from evalcore.present.blocks import Card
from evalcore.present.cards import gauge_html
from evalcore.present.figures.style import NEUTRAL, RIGHT, WRONG, tint
from evalcore.present.working import working_html
from evalcore.util.messages import _, worded, worded_throughout

_WRAP = "overflow-wrap:anywhere;margin:0"
_CALLOUTS = {"info": RIGHT, "warning": WRONG, "error": "#d1504f"}
_LONG_VALUE = 8  # characters; a card with more is marked, so that its style can make room


def _show(tag: str, style: str, *lines: str, role: str = "") -> None:
    body = "<br>".join(escape(worded(line)).replace("\n", "<br>") for line in lines if line)
    if body:
        role_attribute = f" role={role}" if role else ""
        st.html(f'<{tag} style="{_WRAP};{style}"{role_attribute}>{body}</{tag}>')


def title(text: str) -> None:
    _show("h1", "font-size:1.55rem;font-weight:700;line-height:1.25;padding:0", text)


def answer(text: str) -> None:
    _show("p", "font-size:1.2rem;line-height:1.45;max-width:62rem", text)


def strong(text: str) -> None:
    _show("p", "font-weight:600", text)


def plain(*lines: str) -> None:
    _show("p", "", *lines)


def soft(*lines: str) -> None:
    _show("p", "font-size:0.85rem;line-height:1.45;opacity:0.78", *lines)


def card_lines(card: Card) -> None:
    lines = [card.interval, card.baseline] if card.interval else [card.plain, card.baseline]
    body = "".join(f"<div>{escape(worded(line))}</div>" for line in lines if line)
    css_class = "long-value" if len(card.value) > _LONG_VALUE else ""
    style = f"{_WRAP};font-size:0.8rem;line-height:1.4;opacity:0.78"
    working = working_html(card.working()) if card.working else ""
    st.html(f'{gauge_html(card)}<div class="{css_class}" style="{style}">{body}</div>{working}')


def finding(sentence: str, tone: Literal["fault", "calm", "good"] = "fault") -> None:
    colour = {"fault": WRONG, "calm": NEUTRAL, "good": RIGHT}[tone]
    _show("p", f"padding:0.15rem 0.8rem;border-left:4px solid {colour}", sentence)


def callout(text: str, kind: str = "info") -> None:
    colour = _CALLOUTS[kind]
    box = f"padding:0.6rem 0.9rem;border-radius:0.4rem;border-left:4px solid {colour};background:{tint(colour, 0.13)}"
    _show("p", box, text, role="alert" if kind == "error" else "status")


def problem(error: InputError, kind: str = "error") -> None:
    callout(error.question.whole_evidence, kind)


def fields(values: dict[str, str]) -> None:
    pairs = "".join(
        f'<dt style="opacity:0.78">{escape(name)}</dt><dd style="margin:0;white-space:pre-wrap">{escape(value)}</dd>'
        for name, value in worded_throughout(values).items()
    )
    st.html(
        f'<dl style="{_WRAP};display:grid;grid-template-columns:fit-content(40%) 1fr;gap:0.15rem 1rem">{pairs}</dl>'
    )


def pictures(addresses: Sequence[str]) -> None:
    """A strip of thumbnails that evalcore has made."""
    if addresses:
        grid = "display:grid;gap:0.3rem;grid-template-columns:repeat(6,minmax(0,5.5rem))"
        st.html(f'<div style="{grid}">{"".join(map(_thumbnail, addresses))}</div>')


def _thumbnail(address: str) -> str:
    rendering = "pixelated" if address.startswith("data:image/png") else "auto"
    style = f"width:100%;aspect-ratio:1;object-fit:contain;image-rendering:{rendering}"
    description = escape(_("A typical mistake"))
    return f'<img src="{address}" alt="{description}" style="{style}">'


def trend(picture: str) -> None:
    if picture:
        description = escape(_("The trend"))
        st.html(f'<img src="{picture}" alt="{description}" width="160" height="40">', width=160)
