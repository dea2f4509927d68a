"""Small pieces that several pages use."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import pyarrow as pa
import streamlit as st

from evalcore.errors import InputError
from evalcore.present.blocks import Card, TextRows
from evalcore.present.cards import term_in_english, with_english
from evalcore.present.exports import table_files
from evalcore.present.figures.style import CONFIG, Figure
from evalcore.ui.components import browser, exports, text
from evalcore.ui.state import binding
from evalcore.util import progress
from evalcore.util.messages import _, message, worded, worded_throughout
from evalcore.workspace.stopping import limited

_QUIET_SECONDS = 0.4  # shorter work shows no bar, which would only flicker
_UPDATE_SECONDS = 0.2  # each update is a message to the browser
_LABEL_ROOM = 16  # Latin letters on a phone; a Chinese character takes two
_MOST_CARDS_IN_A_LINE = 5
_MOST_ROWS_UNSCROLLED = 16


def cards(shown: list[Card]) -> None:
    if not shown:
        return
    columns = len(shown) if len(shown) <= _MOST_CARDS_IN_A_LINE else 4
    grid = st.grid(columns, min_column_width=150, gap="xsmall", border=True)
    for card in shown:
        with grid.container(gap=None):
            english = term_in_english(card.label)
            fits = 2 * len(worded(card.label)) + len(english) <= _LABEL_ROOM  # Streamlit cuts off a longer label
            label = with_english(card.label) if fits else card.label
            st.metric(worded(label), worded(card.value), help=worded(card.help))
            if english and not fits:
                text.soft(english)
            text.card_lines(card)


def chart(figure: Figure, description: str, key: str | None = None, lines: TextRows | None = None) -> None:
    """`lines` are the numbers behind it, if they are worth saving as a table."""
    key = key or exports.key_for(description)
    with st.container(gap=None):
        st.plotly_chart(
            worded_throughout(figure),
            config=CONFIG,
            height=figure["layout"]["height"],
            alt=worded(description),
            key=key,
        )
        exports.show(description, chart=key, files=table_files(lines) if lines else None)


def charts(titled: dict[str, Figure]) -> None:
    if titled:
        grid = st.grid(len(titled), min_column_width=300)
        for title, figure in titled.items():
            with grid.container(gap=None):
                text.strong(title)
                chart(figure, title)


def table(rows: TextRows, description: str) -> None:
    header, *body = worded_throughout(rows)
    # Columns need distinct names, so a repeated one gets a space.
    names = [name if name not in header[:place] else f"{name} " for place, name in enumerate(header)]
    columns = {name: pa.array([row[place] for row in body], pa.string()) for place, name in enumerate(names)}
    with st.container(gap=None):
        st.dataframe(pa.table(columns), hide_index=True, alt=worded(description), height=table_height(len(body)))
        exports.show(description, files=table_files(rows))


def table_height(rows: int) -> int | Literal["content"]:
    return "content" if rows <= _MOST_ROWS_UNSCROLLED else 420


def on_demand(label: str, draw: Callable[[], None], *, key: str, expanded: bool = False) -> None:
    """A folded section that costs nothing until it is opened."""
    section = st.expander(worded(label), expanded=expanded, key=key, on_change="rerun")
    if section.open:
        with section, st.spinner(_("Working…")):
            draw()


def download(label: str, make: Callable[[], bytes | str], name: str, *, key: str) -> None:
    """The file is made in the run that the click starts, so it holds what was typed just before."""
    key = re.sub(r"\W", "-", key, flags=re.ASCII)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if not st.button(worded(label), key=key, icon=":material/download:"):
            return
        try:
            with st.spinner(_("Writing…")):
                content = make()
        except InputError as error:
            text.problem(error)
            return
        # Streamlit serves a download at a hash of its name and content, so the name must be unguessable.
        stem, extension = name.split(".", 1)
        unique = secrets.token_hex(8)
        file_key = f"file-{unique}"
        st.download_button(
            _("Save it again"),
            content,
            f"{stem}-{unique}.{extension}",
            key=file_key,
            on_click="ignore",
            type="tertiary",
        )
        browser.press(file_key)


@contextmanager
def progress_bar(below: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Shows how far the work is, once it has taken long enough to notice. `below` draws what goes under the bar."""
    slot = st.empty()
    next_update = time.monotonic() + _QUIET_SECONDS
    bar, shown_step = None, None

    def update(share: float, step: str) -> None:
        nonlocal next_update, bar, shown_step
        if time.monotonic() >= next_update or shown_step not in (None, step):
            if bar is None:
                with slot.container():
                    bar = st.empty()
                    below()
            bar.progress(min(share, 1.0), f"{worded(step)}…")
            next_update, shown_step = time.monotonic() + _UPDATE_SECONDS, step

    try:
        with progress.listening(update):
            yield
    except InputError:
        slot.empty()
        raise
    slot.empty()


@contextmanager
def computing() -> Iterator[None]:
    """A progress bar for statistics, with a Cancel that holds until the page or its settings change."""
    here = (binding.current_page(), st.query_params.to_dict())

    def cancel_or_resume() -> None:
        key = f"cancel.{secrets.token_hex(4)}"  # a page may have several
        if st.session_state.get("cancelled") != here:
            st.button(_("Cancel"), key, on_click=st.session_state.update, args=({"cancelled": here},))
            return
        text.soft(_("You cancelled this."))
        st.button(_("Go on"), key, on_click=st.session_state.update, args=({"cancelled": None},))
        st.stop()

    with progress_bar(cancel_or_resume), limited(message("Working it out"), share=0):
        yield
