"""Giving ticked rows a cause, a note or a correction, and what the reviews add up to."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from evalcore.analysis.errors.reviews import CAUSES, Review, Reviews, causes, corrected, reviewed_table
from evalcore.analysis.errors.row_table import as_csv
from evalcore.analysis.model import Analysis
from evalcore.present.cards import estimate_text, metric_label
from evalcore.present.sections.mistakes import causes_section
from evalcore.present.tasks import presenter_of
from evalcore.present.tasks.controls import NumberBox, OneClass, SomeLabels
from evalcore.server import identity
from evalcore.tasks.multilabel import NO_LABEL
from evalcore.ui.components import text, widgets
from evalcore.ui.forms.option_labels import labelled
from evalcore.ui.panels.drawing import draw
from evalcore.ui.state import binding, session
from evalcore.util.messages import _, message, message_in, worded
from evalcore.util.wording import amount, counted, percent
from evalcore.workspace.access import Access
from evalcore.workspace.store import the_store


def show(opened: Access, analysis: Analysis, places: list[int], reviews: Reviews, table_key: str) -> None:
    """With several rows the form starts blank, and what is left blank stays as it is."""
    saved = reviews.get(places[0], Review()) if len(places) == 1 else Review()
    # A blank form keeps what was typed into it while more rows are ticked.
    key = f"review.{opened.id}.{places[0] if saved != Review() else ''}"
    # The form's starting values are kept with it, since another tab may change the review before this one saves.
    start: Review = st.session_state.setdefault(f"{key}.start", saved)
    typed: Review = st.session_state.get(f"{key}.typed", start)

    def keep() -> None:
        """Streamlit forgets a widget that is not drawn, such as on the way to another page."""
        if f"{key}.note" in st.session_state:
            cause, note, correction = (
                st.session_state.get(f"{key}.{name}") for name in ("cause", "note", "correction")
            )
            cause = {worded(known): str(known) for known in CAUSES}.get(cause or "", cause)
            st.session_state[f"{key}.typed"] = Review(cause, (note or "").strip() or None, _as_json(correction))

    def save() -> None:
        keep()
        if (entered := st.session_state.get(f"{key}.typed")) is not None:  # otherwise it is saved already
            write({name: value for name, value in vars(entered).items() if value != getattr(start, name)})

    def write(changes: dict[str, str | None]) -> None:
        if session.attempt(the_store().review, opened.id, places, changes):
            st.session_state[table_key] = {"selection": {"rows": [], "columns": []}}
            for name in ("start", "typed", "cause", "note", "correction"):
                st.session_state.pop(f"{key}.{name}", None)

    _start_on(typed.cause, f"{key}.cause")
    _start_on(typed.note, f"{key}.note")
    # No `st.form`, which would keep what is typed in the browser, and lose it on the way to another page.
    with st.container(border=True, key=f"review_form.{key}"):
        text.strong(counted("Review {count} row", "Review {count} rows", len(places)))
        if len(places) > 1 and (reviewed := sum(place in reviews for place in places)):
            text.soft(
                _(
                    "{count} of them already had a review. What you fill in here replaces that part of it.",
                    count=amount(reviewed),
                )
            )
        with st.grid(3):
            known_causes = the_store().causes(identity.visitor(), opened.id)

            st.selectbox(
                _("Cause"),
                list(dict.fromkeys(filter(None, [*known_causes, start.cause, typed.cause]))),
                None,
                labelled(CAUSES),
                placeholder=_("Choose, or type your own"),
                accept_new_options=True,
                key=f"{key}.cause",
                on_change=keep,
            )
            _correction(analysis, json.loads(typed.correction or "null"), f"{key}.correction", keep)
            st.text_input(_("Note"), max_chars=2_000, key=f"{key}.note", on_change=keep)
        # On the right, where the open list of causes does not cover it.
        with st.container(horizontal=True, horizontal_alignment="right"):
            st.button(_("Save the review"), type="primary", on_click=binding.action(save))
            if any(place in reviews for place in places):
                st.button(_("Clear it"), on_click=binding.action(write, vars(Review())))


def _start_on(value: object, key: str) -> None:
    """A blank needs no setting, which after a restart of the server would wipe what is in the form."""
    if value is not None:
        st.session_state.setdefault(key, value)


def _as_json(correction: object) -> str | None:
    if isinstance(correction, list):
        return json.dumps([label for label in correction if label != NO_LABEL]) if correction else None
    return None if correction is None else json.dumps(correction)


def _correction(analysis: Analysis, answer: Any, key: str, keep: Callable[[], None]) -> None:
    match presenter_of(analysis.changed(positive=None)).correction_control():
        case NumberBox():
            _start_on(answer if isinstance(answer, float) else None, key)
            st.number_input(_("Corrected value"), value=None, format="%g", key=key, on_change=keep)
        case OneClass(classes):
            _start_on(answer if answer in classes else None, key)
            st.selectbox(
                _("Corrected label"),
                classes,
                None,
                labelled(classes),
                placeholder=_("Unchanged"),
                key=key,
                on_change=keep,
            )
        case SomeLabels(labels):
            if isinstance(answer, list):
                _start_on([label for label in answer if label in labels] or [NO_LABEL], key)
            st.multiselect(
                _("Corrected labels"),
                [*labels, NO_LABEL],
                format_func=labelled([NO_LABEL]),
                placeholder=_("Unchanged"),
                select_all=False,
                key=key,
                on_change=keep,
            )
        case None:
            st.session_state[key] = None


def totals(analysis: Analysis, reviews: Reviews) -> None:
    st.header(_("Your reviews"), anchor=False)
    draw(estimated := causes_section(analysis, reviews))
    if not estimated:
        text.soft(_("Give a cause to ten cases or more of the random sample, to estimate what each cause explains."))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        given = causes(reviews)
        total = sum(count for _cause, count in given)
        if given and not estimated:
            header = [message("Cause"), message_in("how many", "Rows"), message_in("proportion", "Share")]
            widgets.table([header, *([cause, amount(n), percent(n / total)] for cause, n in given)], message("Causes"))
        label = counted("Export {count} reviewed row", "Export {count} reviewed rows", len(reviews))
        widgets.download(
            label, lambda: as_csv(reviewed_table(analysis.changed(where=()), reviews)), "reviewed.csv", key="reviews"
        )
    summary, count = corrected(analysis, reviews)
    with right:
        if not count:
            text.soft(_("Give a row a corrected label to see the metrics with your corrections beside the originals."))
            return
        with_corrections = counted("With {count} correction", "With {count} corrections", count)
        rows = [[message("Metric"), message("As labelled"), with_corrections]]
        for metric in map(analysis.catalogue.__getitem__, analysis.leading_metrics):
            both = (metric.estimate(side, analysis.view.average) for side in (analysis.summary, summary))
            rows.append([metric_label(analysis, metric), *(estimate_text(metric, estimate) for estimate in both)])
        widgets.table(rows, message("Metrics with corrections"))
        text.soft(
            _(
                "Correcting only the rows that the model got wrong flatters it: wrong labels that it agrees with stay "
                "unnoticed. Every other page keeps the original labels."
            )
        )
