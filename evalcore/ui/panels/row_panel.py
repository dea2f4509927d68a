"""A page of rows, one row in full, and the review of those selected."""

import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import streamlit as st

from evalcore.analysis.errors.cases import text_columns
from evalcore.analysis.errors.mistakes import RowFilter, Selection
from evalcore.analysis.errors.reviews import CAUSES, Reviews, review_columns
from evalcore.analysis.errors.row_table import added_name, as_csv, row_table, verdict_columns
from evalcore.analysis.model import Analysis
from evalcore.present.cases import cases, neighbours_of
from evalcore.present.exports import as_markdown, text_lines
from evalcore.present.sections.mistakes import order_sentence, slices_holding
from evalcore.present.tasks import presenter_of
from evalcore.server import identity
from evalcore.stats.summary import Summary
from evalcore.tasks.predictions import PREDICTED
from evalcore.ui.components import browser, exports, text, widgets
from evalcore.ui.forms import review_form
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels import reviewer
from evalcore.ui.state import binding, session
from evalcore.util.arrays import Ints
from evalcore.util.messages import _, message, message_in, worded, worded_throughout
from evalcore.util.wording import amount, counted, number, sentences
from evalcore.workspace.access import Access
from evalcore.workspace.store import the_store

PAGE_ROWS = 24
_MOST_COLUMNS = 100
_BASELINE, _CAUSE = message("Baseline predicted"), message("Cause")
_TABLE = message("Table")


def reviews_of(opened: Access) -> Reviews:
    return the_store().reviews(identity.visitor(), opened.id) if opened.is_owner else {}


def show(opened: Access, analysis: Analysis, selection: Selection, key: str, other: Selection | None = None) -> None:
    """`other` is the same rows under the baseline model, whose answers are then shown too."""
    columns, summary, reviews = analysis.row_columns, selection.summary, reviews_of(opened)
    reviewer_area = st.container(gap=None)
    if not len(selection):
        with reviewer_area:
            reviewer.show(opened, analysis, selection, key, reviews, None)  # its last review may have emptied the list
        text.callout(_("No row matches. Loosen the filters to see more."))
        return

    baseline = None if other is None else other.summary
    leading = partial(_leading_columns, selection, baseline, reviews)
    selection = _in_chosen_order(selection, key, columns, leading)

    def everything() -> bytes:
        picked = selection.page(0, len(selection))
        return as_csv(row_table(summary, picked, columns, leading(picked), as_written=True))

    # A selection is by position, so any change in what is listed must start a new table.
    listing = f"{key}-{_digest((opened.id, analysis.view, selection.filter, len(selection)))}"
    owner = (opened.id, analysis.view)
    with st.container(horizontal=True, vertical_alignment="center"):
        shows_cases = _shows_cases(analysis, key)
        label = _("Review one by one") if opened.is_owner else _("Read one by one")
        begin = binding.action(st.session_state.update, {f"{key}.begin": True})
        st.button(label, f"{key}-review", icon=":material/keyboard:", on_click=begin)
    if st.session_state.pop(f"{key}.begin", False):
        reviewer.start(key, owner, selection, None, reviews)
    above = st.container(key=f"{key}-table", gap=None)
    with st.container(horizontal=True, vertical_alignment="center"):
        start = _page_start(len(selection), f"{listing}.page")
        picked = selection.page(start, start + PAGE_ROWS)
        first, last = amount(start + 1), amount(start + len(picked))
        extent = counted(
            "{first}–{last} of {count} row.", "{first}–{last} of {count} rows.", len(selection), first=first, last=last
        )
        text.soft(sentences(extent, order_sentence(analysis, selection.filter), _hint(opened, shows_cases)))
        widgets.download(_("Download CSV"), everything, "rows.csv", key=f"{key}-download")
    with reviewer_area:
        reviewer.show(opened, analysis, selection, key, reviews, baseline)
    if shows_cases:

        def open_case() -> None:
            for position in st.session_state.get(f"{key}-gallery", {}).get("open") or ():
                reviewer.start(key, owner, selection, min(int(position), len(selection) - 1), reviews)

        page_of_cases = reviewer.with_reviews(cases(analysis, summary, picked, selection.filter, baseline), reviews)
        with above:
            data = {
                "cases": worded_throughout(page_of_cases),
                "start": start,
                "opens": True,
                "words": reviewer.case_words(),
            }
            browser.mount_cases("gallery", f"{key}-gallery", data=data, on_open_change=binding.action(open_case))
        return

    shown_already = opened.dataset.columns_of(summary.rows.name)
    others_first = sorted(
        (name for name in columns if name not in shown_already), key=lambda name: name in opened.dataset.used
    )
    table, headings = _worded_table(summary, picked, others_first[:_MOST_COLUMNS], leading(picked))
    table_key = f"{listing}.{_digest(picked.tolist())}"
    with above:
        ticked = picked[_tickable_table(table, headings, selection.filter, key, table_key)]
    if len(ticked) and opened.is_owner:
        with st.bottom if key == "mistakes" else st.container():  # a long table would hide it
            review_form.show(opened, analysis, summary.rows.places(ticked).tolist(), reviews, table_key)
    if len(ticked) == 1:
        _detail(analysis, selection, int(ticked[0]))


def _leading_columns(
    selection: Selection, baseline: Summary | None, reviews: Reviews, picked: Ints
) -> dict[str, pa.Array]:
    """What stands before the file's own columns: the verdict, the cost, the baseline's answer and the review."""
    summary, prices = selection.summary, selection.filter.prices
    columns = verdict_columns(summary, picked, selection.filter)
    if prices is not None:
        columns[message("Cost")] = pa.array(summary.rows.take(picked).row_costs(summary.predicted[picked], prices))
    if baseline is not None:
        baseline_columns = verdict_columns(baseline, picked)
        if PREDICTED in baseline_columns:
            columns[_BASELINE] = baseline_columns[PREDICTED]
    if reviews:
        columns |= review_columns(summary.rows, picked, reviews)
    return columns


def _page_start(size: int, key: str) -> int:
    """Lets the user choose a page, and returns the position of its first row."""
    if size <= PAGE_ROWS:
        return 0
    page = st.pagination(math.ceil(size / PAGE_ROWS), max_visible_pages=5, width=250, key=key)
    return PAGE_ROWS * (page - 1)


def _hint(opened: Access, shows_cases: bool) -> str:
    if shows_cases:
        return _("Click one to open it.")
    return _("Tick rows to read or review them.") if opened.is_owner else _("Tick a row to read it whole.")


def _worded_table(
    summary: Summary, picked: Ints, columns: list[str], leading: dict[str, pa.Array]
) -> tuple[pa.Table, dict[str, str]]:
    """The table, and a worded heading for each column. The names stay English, since the address sorts by them."""
    cells, own_cells = dict(leading), summary.rows.own_cells()
    for name, own in {**own_cells, _BASELINE: own_cells.get(PREDICTED, ()), _CAUSE: CAUSES}.items():
        if name in cells and own:
            wordings = {text: worded(text) for text in own}
            cells[name] = pa.array([wordings.get(cell, cell) for cell in cells[name].to_pylist()], pa.string())
    table = row_table(summary, picked, columns, cells)
    added = (added_name(name, columns) for name in (*leading, *summary.rows.passages(picked[:0], columns)))
    headings = {name: name for name in table.column_names}
    return table, headings | {name: worded(name) for name in added}


def _tickable_table(
    table: pa.Table, headings: dict[str, str], row_filter: RowFilter, key: str, table_key: str
) -> list[int]:
    """Draws a page of rows, and returns the positions of those that are ticked."""
    titles = dict(headings)
    if row_filter.sort is not None and row_filter.sort in titles:
        titles[row_filter.sort] += " ↓" if row_filter.descending else " ↑"
    formats = {
        name: st.column_config.Column(title, width=110 if name == _CAUSE else None)
        for name, title in titles.items()
        if title != name or name == _CAUSE
    }
    from_menu = binding.action(_sort_from_menu, key, {heading: name for name, heading in headings.items()})
    browser.mount("menu_sort", f"{key}-menu", data={"table": f"{key}-table"}, on_sort_change=from_menu)
    # With columns selectable, a click on a header comes here, where all the rows can be sorted.
    state = st.dataframe(
        table,
        hide_index=True,
        height="content" if len(table) <= 10 or key == "mistakes" else 388,
        placeholder="",
        column_config=formats,
        on_select=binding.action(_sort, key, table_key, row_filter),
        selection_mode=["multi-row", "single-column"],
        key=table_key,
        alt=worded(message_in("table", "Rows")),
    )
    lines = [list(headings.values()), *text_lines(table)[1:]]
    exports.show(_("This page of rows"), files={"md": as_markdown(lines)})
    return state["selection"]["rows"]


def _digest(content: object) -> int:
    """Unlike `hash`, it outlasts a restart of the server, and so do the ticks and the form that are keyed by it."""
    return zlib.crc32(repr(content).encode(errors="replace"))


def _shows_cases(analysis: Analysis, key: str) -> bool:
    has_passages = analysis.rows.passages(np.empty(0, np.intp), analysis.row_columns)
    if analysis.dataset.pictures is None and not has_passages and not text_columns(analysis):
        return False
    ways = [message("Gallery") if analysis.dataset.pictures else message("Cards"), _TABLE]
    tied = binding.to_choice(f"{key}.as", ways[0], ways)
    way = st.segmented_control(
        _("Show as"), ways, format_func=labelled(ways), required=True, label_visibility="collapsed", **tied
    )
    return way != _TABLE


def _sort(key: str, table_key: str, current: RowFilter) -> None:
    """Clicks on one header go from descending to ascending, and back to the usual order."""
    for name in st.session_state.get(table_key, {}).get("selection", {}).get("columns", []):
        if name != current.sort:
            sort, ascending = name, None
        elif current.descending:
            sort, ascending = name, True
        else:
            sort, ascending = None, None
        session.choose({f"{key}.sort": sort, f"{key}.ascending": ascending})


def _sort_from_menu(key: str, names: dict[str, str]) -> None:
    """The menu is headed by its column's title. `names` holds the columns' names by their headings."""
    if asked := st.session_state.get(f"{key}-menu", {}).get("sort"):
        titles = (str(line).removesuffix(" ↓").removesuffix(" ↑") for line in asked["lines"])
        name = next((names[title] for title in titles if title in names), None)
        session.choose({f"{key}.sort": name, f"{key}.ascending": asked["ascending"] or None})


def _in_chosen_order(
    selection: Selection, key: str, columns: list[str], leading: Callable[[Ints], dict[str, pa.Array]]
) -> Selection:
    added = {added_name(name, columns): name for name in leading(selection.indices[:0])}
    sort = binding.chosen(f"{key}.sort", None, [*columns, *added])
    if selection.filter.is_random or sort is None:
        return selection
    row_filter = replace(selection.filter, sort=sort, descending=not binding.chosen(f"{key}.ascending", False, bool))
    sort_column = leading(selection.indices)[added[sort]] if sort in added else None
    return replace(selection, filter=row_filter, sort_column=sort_column)


def _detail(analysis: Analysis, selection: Selection, row: int) -> None:
    summary = selection.summary
    place = int(summary.rows.places(np.array([row]))[0])
    with st.container(border=True):
        st.subheader(_("Row {number}", number=amount(place + 1)), anchor=False)
        why, whole = st.columns([2, 3], gap="medium")
        with why:
            text.plain(presenter_of(analysis).row_sentence(summary, row))
            scores = presenter_of(analysis).top_scores(summary, row)
            if len(scores) > 1:
                widgets.table(
                    [[_("Top scores"), _("Score")], *([label, number(score)] for label, score in scores)],
                    _("Top scores"),
                )
            sentence, neighbours = neighbours_of(analysis, summary, row)
            if neighbours:
                text.plain(sentence)
                data = {"cases": worded_throughout(neighbours), "words": reviewer.case_words()}
                browser.mount_cases("gallery", f"near-{place}", data=data)
            with widgets.computing():
                text.plain(slices_holding(analysis, place))
        with whole, st.container(height=300 if len(analysis.row_columns) > 12 else "content", border=False):
            table = analysis.dataset.table
            text.fields({name: table[name].text(place) for name in analysis.row_columns})
